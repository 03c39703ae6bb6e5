//! Groups rows that come in the order of their keys. A group is yielded when the first row of the next is read.

use tuplock_base::Result;
use tuplock_planner::{GroupingMethod, Rollup};
use tuplock_types::Datum;

use super::{Grouper, Groups, keys_of};
use crate::exec::sort::Sorter;

pub struct Sorted<'a> {
    rollup: &'a Rollup,
    /// All the aggregation's keys and the row, for the first row of the longest set's current group.
    first: Option<(Vec<Datum>, Vec<Datum>)>,
}

impl<'a> Sorted<'a> {
    pub fn new(rollup: &'a Rollup) -> Sorted<'a> {
        Sorted { rollup, first: None }
    }

    pub fn groups(&self, grouper: &Grouper<'_>) -> Vec<Groups> {
        self.rollup.sets.iter().map(|_| Groups { states: grouper.start().collect(), current: 0 }).collect()
    }

    #[inline]
    pub fn continues(&self, keys: &[Datum]) -> bool {
        self.first.as_ref().is_some_and(|(first, _)| keys_of(self.rollup, first).eq(keys_of(self.rollup, keys)))
    }

    /// Yields the groups that the row in the frame is not in.
    pub async fn begin_group(&mut self, grouper: &Grouper<'_>, groups: &mut [Groups], keys: &[Datum]) -> Result<()> {
        let (execution, rollup) = (grouper.out.execution, self.rollup);
        let row = execution.save(&grouper.slots);
        if let Some((first_keys, first_row)) = &self.first {
            let shared = keys_of(rollup, first_keys).zip(keys_of(rollup, keys)).take_while(|(a, b)| a == b).count();
            for ((set, _), group) in rollup.sets.iter().zip(groups).filter(|((_, length), _)| *length > shared) {
                grouper.emit(*set, first_keys, first_row, &group.states).await?;
                group.states.clear();
                group.states.extend(grouper.start());
            }
            execution.restore(&grouper.slots, &row);
        }
        self.first = Some((keys.to_vec(), row));
        Ok(())
    }

    /// With no rows, only a set that has no keys has a group.
    pub async fn end(self, grouper: &Grouper<'_>, groups: &[Groups]) -> Result<()> {
        let (plan, has_rows) = (grouper.plan, self.first.is_some());
        let nulls = |count| vec![Datum::Null; count];
        let (keys, row) = self.first.unwrap_or_else(|| (nulls(plan.keys.len()), nulls(grouper.slots.len())));
        for ((set, _), group) in self.rollup.sets.iter().zip(groups) {
            let is_total = plan.sets.as_ref().map_or(plan.keys.is_empty(), |it| it.sets[*set].is_empty());
            if has_rows || is_total {
                grouper.emit(*set, &keys, &row, &group.states).await?;
            }
        }
        Ok(())
    }
}

/// The rows for a rollup that needs another order, each behind all the aggregation's keys.
pub struct Resort<'a> {
    rollup: &'a Rollup,
    sorter: Sorter,
}

impl<'a> Resort<'a> {
    pub fn new(grouper: &Grouper<'_>, rollup: &'a Rollup) -> Resort<'a> {
        let orders = if let GroupingMethod::Sorted(orders) = &rollup.method { &orders[..] } else { &[] };
        Resort { rollup, sorter: Sorter::new(orders, grouper.plan.keys.len() + grouper.slots.len(), None) }
    }

    pub fn push(&mut self, grouper: &Grouper<'_>, keys: &[Datum]) {
        let own: Vec<Datum> = keys_of(self.rollup, keys).cloned().collect();
        self.sorter.push(&own, keys.iter().cloned().chain(grouper.out.execution.values(&grouper.slots)));
    }

    /// Hands the rows on to the `next` rollup in the order of this one.
    pub async fn run(mut self, grouper: &Grouper<'_>, mut next: Option<&mut Resort<'_>>) -> Result<()> {
        let (execution, mut sorted) = (grouper.out.execution, Sorted::new(self.rollup));
        let (mut groups, mut values) = (sorted.groups(grouper), Vec::new());
        self.sorter.sort(execution).await?;
        for (keys, row) in self.sorter.values().map(|it| it.split_at(grouper.plan.keys.len())) {
            execution.breathe().await?;
            execution.restore(&grouper.slots, row);
            if !sorted.continues(keys) {
                sorted.begin_group(grouper, &mut groups, keys).await?;
            }
            next.iter_mut().for_each(|it| it.push(grouper, keys));
            grouper.add_others(&mut groups, &mut values).await?;
            grouper.add_plain(&mut groups)?;
        }
        sorted.end(grouper, &groups).await
    }
}
