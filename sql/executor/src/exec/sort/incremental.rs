//! Sorts rows that are in the order of their first keys already, a batch at a time.
//!
//! Rows that agree in those keys are a *run*. A batch has at least 32 rows and ends with a run. If that makes it longer
//! than 64, the rows so far are sorted, and then each run among them is sorted again alone, the last together with the
//! rest of its rows. These are PostgreSQL's steps, which decide how far the input is read and the order of ties.

use tuplock_base::Result;
use tuplock_catalog::tree::Order;
use tuplock_planner::explain::Counter;
use tuplock_planner::{Operator, Slot, SortKeys};
use tuplock_types::Datum;

use super::{Sorter, orders};
use crate::exec::{Bound, Output, Rows};

const SMALLEST_BATCH: usize = 32;
const LARGEST_BATCH: usize = 64;

struct Sort<'a> {
    out: Output<'a>,
    keys: &'a SortKeys,
    orders: Vec<Order>,
    presorted: usize,
    slots: Vec<Slot>,
    rows: Rows<'a>,
    /// The keys of the input's row, which is in the frame and in no batch yet. They are empty after the last.
    key: Vec<Datum>,
    /// How many more rows are wanted.
    bound: Bound,
}

pub async fn run(out: Output<'_>, input: &Operator, keys: &SortKeys, presorted: usize, bound: Bound) -> Result<()> {
    let (slots, rows) = (out.execution.slots(input), out.execution.open(input));
    let mut sort = Sort { out, keys, orders: orders(keys), presorted, slots, rows, key: Vec::new(), bound };
    sort.read().await?;
    while !sort.key.is_empty() {
        sort.batch().await?;
    }
    Ok(())
}

impl Sort<'_> {
    async fn batch(&mut self) -> Result<()> {
        let small_bound = self.bound.filter(|it| *it < SMALLEST_BATCH);
        let (mut batch, mut count, mut run) = (Sorter::new(&self.orders, self.slots.len(), small_bound), 0, Vec::new());
        while count < small_bound.unwrap_or(SMALLEST_BATCH).max(1) && !self.key.is_empty() || self.continues(&run) {
            self.key[..self.presorted].clone_into(&mut run);
            self.add(&mut batch, 0).await?;
            count += 1;
            if count > LARGEST_BATCH {
                return self.run_by_run(batch).await;
            }
            self.read().await?;
        }
        self.sort(&mut batch, [Counter::SortGroups, Counter::BoundedSorts]).await?;
        self.emit(&batch, count).await
    }

    async fn run_by_run(&mut self, mut batch: Sorter) -> Result<()> {
        self.sort(&mut batch, [Counter::SortGroups, Counter::BoundedSorts]).await?;
        let (execution, presorted, keys) = (self.out.execution, self.presorted, self.orders.len());
        let rows: Vec<&[Datum]> = batch.rows().collect();
        let mut runs = rows.chunk_by(|a, b| a[..presorted] == b[..presorted]).peekable();
        while let Some(run) = runs.next() {
            let (mut sorter, mut count) =
                (Sorter::new(&self.orders[presorted..], self.slots.len(), self.bound), run.len());
            for row in run {
                sorter.push(&row[presorted..keys], row[keys..].iter().cloned());
                if sorter.is_overfull() {
                    sorter.make_heap(execution).await?;
                }
            }
            if runs.peek().is_none() {
                // PostgreSQL loses count of the rows that it has taken over if it has yielded others in between.
                count = if run.len() == rows.len() { count } else { 0 };
                self.read().await?;
                while self.continues(&run[0][..presorted]) {
                    self.add(&mut sorter, presorted).await?;
                    self.read().await?;
                    count += 1;
                }
            }
            self.sort(&mut sorter, [Counter::PresortedGroups, Counter::BoundedPresortedGroups]).await?;
            self.emit(&sorter, count).await?;
        }
        Ok(())
    }

    async fn read(&mut self) -> Result<()> {
        self.key.clear();
        if self.rows.next(self.out.execution).await? {
            self.out.execution.eval_all(self.keys.iter().map(|(key, _)| key), &mut self.key).await?;
        }
        Ok(())
    }

    fn continues(&self, run: &[Datum]) -> bool {
        self.key.get(..self.presorted) == Some(run)
    }

    async fn add(&self, sorter: &mut Sorter, first_key: usize) -> Result<()> {
        sorter.push(&self.key[first_key..], self.out.execution.values(&self.slots));
        if sorter.is_overfull() { sorter.make_heap(self.out.execution).await } else { Ok(()) }
    }

    async fn sort(&self, sorter: &mut Sorter, [all, bounded]: [Counter; 2]) -> Result<()> {
        self.out.count(all, 1);
        self.out.count(bounded, sorter.has_used_heap().into());
        self.out.count(Counter::SortGroupMemory, sorter.bytes());
        self.out.peak(Counter::Memory, sorter.bytes());
        sorter.sort(self.out.execution).await
    }

    async fn emit(&mut self, sorted: &Sorter, count: usize) -> Result<()> {
        let ahead = self.out.execution.save(&self.slots);
        self.out.replay(&self.slots, sorted.values()).await?;
        self.out.execution.restore(&self.slots, &ahead);
        self.bound = self.bound.map(|it| it.saturating_sub(count));
        Ok(())
    }
}
