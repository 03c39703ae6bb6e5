//! Rows of one width in one array, so that to keep a row costs no allocation.

use tuplock_planner::Slot;
use tuplock_types::Datum;

use super::Execution;

pub struct RowSet {
    width: usize,
    len: usize,
    values: Vec<Datum>,
}

impl RowSet {
    pub fn new(width: usize) -> RowSet {
        RowSet { width, len: 0, values: Vec::new() }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn row(&self, number: usize) -> &[Datum] {
        &self.values[number * self.width..][..self.width]
    }

    pub fn last(&self) -> Option<&[Datum]> {
        self.len.checked_sub(1).map(|number| self.row(number))
    }

    pub fn iter(&self) -> impl Iterator<Item = &[Datum]> {
        (0..self.len).map(|number| self.row(number))
    }

    #[inline]
    pub fn push(&mut self, row: impl IntoIterator<Item = Datum>) {
        self.values.extend(row);
        self.len += 1;
        debug_assert_eq!(self.values.len(), self.len * self.width);
    }

    pub fn replace(&mut self, number: usize, row: impl IntoIterator<Item = Datum>) {
        self.values[number * self.width..][..self.width].iter_mut().zip(row).for_each(|(old, new)| *old = new);
    }

    pub fn remove_first(&mut self, count: usize) {
        self.values.drain(..count * self.width);
        self.len -= count;
    }

    /// Returns the size of the array, without what its values point to.
    pub fn bytes(&self) -> u64 {
        size_of_val(&self.values[..]) as u64
    }
}

impl Execution {
    #[inline]
    pub(super) fn values<'a>(&'a self, slots: &'a [Slot]) -> impl Iterator<Item = Datum> + 'a {
        slots.iter().map(|slot| self.get(*slot))
    }
}
