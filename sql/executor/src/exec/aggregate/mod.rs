//! Grouping.
//!
//! One pass over the input serves the rollup that it is sorted for, and fills all hash tables. Each further rollup
//! sorts the rows again. The hashed groups come last.

mod call;
mod defined;
mod hashed;
mod sorted;

use std::ops::Range;

use tuplock_base::Result;
use tuplock_catalog::tree::GroupingSets;
use tuplock_planner::{Aggregation, GroupingMethod, Operator, Rollup, Slot};
use tuplock_types::{Call, Datum};

pub(super) use self::call::Aggregator;
use self::call::State;
pub(super) use self::defined::Transition;
use self::hashed::Hashed;
use self::sorted::{Resort, Sorted};
use super::Output;

/// What all the ways of grouping share.
struct Grouper<'a> {
    out: Output<'a>,
    plan: &'a Aggregation,
    slots: Vec<Slot>,
    aggregators: &'a [Aggregator<'a>],
    /// The aggregates that read their argument straight from the frame, and the positions of the others.
    plain: Vec<(usize, Range<usize>, Call<'a>)>,
    others: Vec<usize>,
    /// Each aggregate has the position of the state that it reads, which is its own unless it shares one.
    state_of: Vec<usize>,
}

/// The aggregates of one grouping set, for each group that is not finished.
struct Groups {
    states: Vec<State>,
    /// Where the states of the current row's group begin.
    current: usize,
}

pub async fn run(out: Output<'_>, operator: &Operator, plan: &Aggregation) -> Result<()> {
    let execution = out.execution;
    let aggregators: Vec<_> = plan.aggregates.iter().map(|plan| Aggregator::new(execution, plan)).collect();
    let grouper = Grouper::new(out, plan, &aggregators);
    if let Some(kept) = execution.kept::<(Vec<Hashed>, Vec<Groups>)>(operator) {
        return hashed::emit(&grouper, &kept.0, &kept.1).await;
    }
    let mut rollups = plan.rollups.iter().filter(|it| !it.is_hashed()).peekable();
    let mut first = rollups.next_if(|it| matches!(it.method, GroupingMethod::Presorted)).map(Sorted::new);
    let mut next = rollups.next().map(|it| Resort::new(&grouper, it));
    let mut tables = hashed::tables(&grouper, operator);
    // The hashed sets come first here.
    let mut groups: Vec<Groups> = tables.iter().map(|_| Groups { states: Vec::new(), current: 0 }).collect();
    groups.extend(first.iter().flat_map(|it| it.groups(&grouper)));
    let (mut rows, mut keys, mut values) = (execution.open(&plan.input), Vec::new(), Vec::new());
    while rows.next(execution).await? {
        if !plan.keys.is_empty() {
            execution.eval_all(&plan.keys, &mut keys).await?;
        }
        if let Some(first) = first.as_mut().filter(|it| !it.continues(&keys)) {
            first.begin_group(&grouper, &mut groups[tables.len()..], &keys).await?;
        }
        next.iter_mut().for_each(|it| it.push(&grouper, &keys));
        tables.iter_mut().zip(&mut groups).for_each(|(table, groups)| table.find(&grouper, groups, &keys));
        if !grouper.others.is_empty() {
            grouper.add_others(&mut groups, &mut values).await?;
        }
        grouper.add_plain(&mut groups)?;
    }
    if let Some(first) = first {
        first.end(&grouper, &groups.split_off(tables.len())).await?;
    }
    while let Some(resort) = next {
        next = rollups.next().map(|it| Resort::new(&grouper, it));
        Box::pin(resort.run(&grouper, next.as_mut())).await?;
    }
    if tables.is_empty() {
        return Ok(());
    }
    hashed::finish(&grouper, operator, &mut tables).await?;
    let kept = execution.keep(operator, (tables, groups));
    hashed::emit(&grouper, &kept.0, &kept.1).await
}

impl<'a> Grouper<'a> {
    fn new(out: Output<'a>, plan: &'a Aggregation, aggregators: &'a [Aggregator<'a>]) -> Grouper<'a> {
        let (mut plain, mut others, mut state_of) = (Vec::new(), Vec::new(), Vec::new());
        for (column, aggregator) in aggregators.iter().enumerate() {
            let earlier = if aggregator.plan.defined.is_some() { &aggregators[..column] } else { &[] };
            state_of.push(earlier.iter().position(|it| it.shares_state_with(aggregator)).unwrap_or(column));
            match aggregator.plain_input() {
                _ if state_of[column] != column => {}
                Some(slots) => plain.push((column, slots, aggregator.call())),
                None => others.push(column),
            }
        }
        Grouper { out, plan, slots: out.execution.slots(&plan.input), aggregators, plain, others, state_of }
    }

    fn start(&self) -> impl Iterator<Item = State> {
        self.aggregators.iter().map(Aggregator::start)
    }

    /// Adds the row in the frame to its group in each set.
    #[inline]
    fn add_plain(&self, sets: &mut [Groups]) -> Result<()> {
        let frame = self.out.execution.frame.borrow();
        for Groups { states, current } in sets {
            for (column, slots, call) in &self.plain {
                states[*current + column].add_plain(&frame[slots.clone()], call)?;
            }
        }
        Ok(())
    }

    async fn add_others(&self, sets: &mut [Groups], values: &mut Vec<Datum>) -> Result<()> {
        for &column in &self.others {
            let aggregator = &self.aggregators[column];
            if !aggregator.inputs(values).await? {
                continue;
            }
            if let Some(defined) = &aggregator.plan.defined {
                for Groups { states, current } in sets.iter_mut() {
                    Box::pin(aggregator.add_defined(&defined.plain, &mut states[*current + column], values)).await?;
                }
            } else {
                sets.iter_mut().try_for_each(|it| aggregator.add(&mut it.states[it.current + column], values))?;
            }
        }
        Ok(())
    }

    /// Yields a group of the grouping set at `set`. Its first row stands for all of them in expressions of the keys.
    async fn emit(&self, set: usize, keys: &[Datum], first_row: &[Datum], states: &[State]) -> Result<()> {
        let execution = self.out.execution;
        execution.breathe().await?;
        execution.restore(&self.slots, first_row);
        if let Some(GroupingSets { source, calls, sets, .. }) = &self.plan.sets {
            let left_out = |bits, key| bits << 1 | i64::from(!sets[set].contains(key));
            let masks = calls.iter().map(|args| Datum::Int(args.iter().fold(0, left_out)));
            let mut shown: Vec<Datum> = masks.collect();
            for (position, key) in keys.iter().enumerate() {
                shown.push(match self.plan.key_values.get(position) {
                    _ if !sets[set].contains(&position) => Datum::Null,
                    Some(value) => execution.eval(value).await?,
                    None => key.clone(),
                });
            }
            execution.load(*source, &shown);
        }
        if let Some(source) = self.plan.source {
            let mut results = Vec::with_capacity(self.aggregators.len());
            for (aggregator, state) in self.aggregators.iter().zip(&self.state_of) {
                results.push(aggregator.finish(&states[*state]).await?);
            }
            execution.load(source, &results);
        }
        self.out.emit().await
    }
}

/// Returns a rollup's keys, out of all the aggregation's.
#[inline]
fn keys_of<'k>(rollup: &'k Rollup, keys: &'k [Datum]) -> impl Iterator<Item = &'k Datum> {
    rollup.keys.iter().map(|key| &keys[*key])
}
