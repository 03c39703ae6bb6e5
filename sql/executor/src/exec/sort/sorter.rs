//! Sorts rows, and leaves ties as PostgreSQL does when it has enough memory.
//!
//! That is by its quicksort, unless only the first few rows are wanted and more than twice as many arrive. Then it
//! keeps the best so far in a heap. `ORDER BY priority LIMIT 5 FOR UPDATE` picks its rows that way.

use std::cmp::Ordering;

use tuplock_base::Result;
use tuplock_catalog::tree::Order;
use tuplock_types::Datum;

use super::{compare, compare_values, heap};
use crate::exec::{Bound, Execution, RowSet};

/// PostgreSQL ignores a larger bound.
const LARGEST_BOUND: usize = i32::MAX as usize / 2;

pub struct Sorter {
    rows: Keyed,
    entries: Vec<Entry>,
    bound: Bound,
    /// The entries are a heap, with the worst first.
    is_heap: bool,
}

/// Each row begins with its keys.
struct Keyed {
    orders: Vec<Order>,
    rows: RowSet,
}

/// The first key decides most comparisons, so a copy is kept at hand.
struct Entry {
    first: Datum,
    number: usize,
}

impl Keyed {
    #[inline]
    fn compare(&self, a: &Entry, b: &Entry) -> Ordering {
        match &self.orders[..] {
            [] => Ordering::Equal,
            [only] => compare_values(&a.first, &b.first, *only),
            [first, rest @ ..] => compare_values(&a.first, &b.first, *first)
                .then_with(|| compare(&self.rows.row(a.number)[1..], &self.rows.row(b.number)[1..], rest)),
        }
    }
}

impl Sorter {
    /// A row has `width` values besides its keys.
    pub fn new(orders: &[Order], width: usize, bound: Bound) -> Sorter {
        let rows = Keyed { orders: orders.to_vec(), rows: RowSet::new(orders.len() + width) };
        Sorter { rows, entries: Vec::new(), bound: bound.filter(|it| (1..=LARGEST_BOUND).contains(it)), is_heap: false }
    }

    /// The values are not asked for if the row is beyond the bound.
    #[inline]
    pub fn push(&mut self, keys: &[Datum], values: impl Iterator<Item = Datum>) {
        let (Keyed { orders, rows }, row) = (&mut self.rows, keys.iter().cloned().chain(values));
        if !self.is_heap {
            self.entries.push(Entry { first: keys.first().cloned().unwrap_or_default(), number: rows.len() });
            rows.push(row);
        } else if let Some(worst) = self.entries.first_mut()
            && compare(keys, rows.row(worst.number), orders).is_lt()
        {
            worst.first = keys[0].clone();
            rows.replace(worst.number, row);
            heap::sift_down(&mut self.entries, 0, |a, b| self.rows.compare(b, a));
        }
    }

    /// If this is true after a row, [`Sorter::make_heap`] must be called before the next.
    #[inline]
    pub fn is_overfull(&self) -> bool {
        self.bound.is_some_and(|bound| self.entries.len() > 2 * bound)
    }

    pub async fn make_heap(&mut self, execution: &Execution) -> Result<()> {
        let worst_first = |a: &Entry, b: &Entry| self.rows.compare(b, a);
        for entry in std::mem::take(&mut self.entries) {
            execution.breathe().await?;
            if Some(self.entries.len()) != self.bound {
                heap::push(&mut self.entries, entry, worst_first);
            } else if worst_first(&entry, &self.entries[0]).is_gt() {
                self.entries[0] = entry;
                heap::sift_down(&mut self.entries, 0, worst_first);
            }
        }
        self.is_heap = true;
        Ok(())
    }

    pub async fn sort(&mut self, execution: &Execution) -> Result<()> {
        if !self.is_heap {
            return execution.sort_by(&mut self.entries, |a, b| self.rows.compare(a, b)).await;
        }
        let mut rest = std::mem::take(&mut self.entries);
        while let Some(worst) = heap::pop(&mut rest, |a, b| self.rows.compare(b, a)) {
            execution.breathe().await?;
            self.entries.push(worst);
        }
        self.entries.reverse();
        Ok(())
    }

    /// Returns each row, with its keys in front.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[Datum]> {
        self.entries.iter().map(|entry| self.rows.rows.row(entry.number))
    }

    /// Returns each row, without its keys.
    pub fn values(&self) -> impl Iterator<Item = &[Datum]> {
        self.rows().map(|row| &row[self.rows.orders.len()..])
    }

    pub fn has_used_heap(&self) -> bool {
        self.is_heap
    }

    pub fn bytes(&self) -> u64 {
        self.rows.rows.bytes() + size_of_val(&self.entries[..]) as u64
    }
}
