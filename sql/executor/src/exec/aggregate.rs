//! Grouping and aggregates. Groups come out in the order of their keys.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use tuplock_base::{Result, error};
use tuplock_catalog::tree::{GroupingSets, Routine};
use tuplock_planner::{AggregatePlan, Aggregation};
use tuplock_types::{Accumulator, Builtin, Call, Datum, SortedGroup, Type};

use super::{Execution, Output, shape};

struct Group {
    /// Stands for them all in expressions of the keys.
    first_row: Vec<Datum>,
    states: Vec<State>,
}

struct State {
    /// An ordered-set aggregate has none.
    accumulator: Option<Box<dyn Accumulator>>,
    /// With `DISTINCT` or `ORDER BY`, the inputs wait here: the sort keys, then the arguments.
    held: Vec<Vec<Datum>>,
}

/// One aggregate of the query, for all groups.
pub(super) struct Aggregator<'a> {
    pub plan: &'a AggregatePlan,
    types: Vec<Type>,
    pub execution: &'a Rc<Execution>,
}

pub async fn run(out: Output<'_>, plan: &Aggregation) -> Result<()> {
    let execution = out.execution;
    let aggregators: Vec<_> = plan.aggregates.iter().map(|plan| Aggregator::new(execution, plan)).collect();
    let (slots, all_keys) = (execution.slots(&plan.input), [(0..plan.keys.len()).collect()]);
    let sets: &[Vec<usize>] = plan.sets.as_ref().map_or(&all_keys, |it| &it.sets);
    let new_group =
        || Group { first_row: execution.save(&slots), states: aggregators.iter().map(Aggregator::start).collect() };
    // A group is known by the keys, null where its set lacks them, and by the number of its set.
    let (mut groups, mut positions) = (Vec::new(), FxHashMap::<(Vec<Datum>, usize), usize>::default());
    for (number, _) in sets.iter().enumerate().filter(|(_, set)| set.is_empty()) {
        positions.insert((vec![Datum::Null; plan.keys.len()], number), groups.len());
        groups.push(new_group());
    }
    let (mut keys, mut name, mut args) = (Vec::new(), (Vec::new(), 0), Vec::new());
    let (mut plain, mut others) = (Vec::new(), Vec::new());
    for (column, aggregator) in aggregators.iter().enumerate() {
        match aggregator.plain_input() {
            Some(slots) => plain.push((column, slots, aggregator.call())),
            None => others.push((column, aggregator)),
        }
    }
    let (mut rows, mut found) = (execution.open(&plan.input), Vec::new());
    while rows.next(execution).await? {
        // With no keys, every row is in the same groups.
        let searched = if plan.keys.is_empty() && !found.is_empty() { &[] } else { sets };
        if !searched.is_empty() {
            execution.eval_all(&plan.keys, &mut keys).await?;
            found.clear();
        }
        for (number, set) in searched.iter().enumerate() {
            name.0.clear();
            name.0.resize(keys.len(), Datum::Null);
            name.1 = number;
            set.iter().for_each(|key| name.0[*key] = keys[*key].clone());
            found.push(positions.get(&name).copied().unwrap_or_else(|| {
                positions.insert(name.clone(), groups.len());
                groups.push(new_group());
                groups.len() - 1
            }));
        }
        for (column, aggregator) in &others {
            if aggregator.inputs(&mut args).await? {
                found.iter().try_for_each(|group| aggregator.add(&mut groups[*group].states[*column], &args))?;
            }
        }
        found.iter().try_for_each(|group| add_plain(&plain, &execution.frame.borrow(), &mut groups[*group].states))?;
    }
    let mut positions: Vec<_> = positions.into_iter().collect();
    execution.sort_by(&mut positions, Ord::cmp).await?;
    for ((keys, number), position) in positions {
        execution.breathe().await?;
        let Group { first_row, states } = &mut groups[position];
        execution.restore(&slots, first_row);
        if let Some(GroupingSets { source, calls, .. }) = &plan.sets {
            let left_out = |bits, key| bits << 1 | i64::from(!sets[number].contains(key));
            let masks = calls.iter().map(|args| Datum::Int(args.iter().fold(0, left_out)));
            execution.load(*source, &masks.chain(keys).collect::<Vec<_>>());
        }
        let mut results = Vec::with_capacity(states.len());
        for (aggregator, state) in aggregators.iter().zip(states) {
            results.push(aggregator.finish(state).await?);
        }
        plan.source.into_iter().for_each(|source| execution.load(source, &results));
        out.emit().await?;
    }
    Ok(())
}

fn add_plain(aggregates: &[(usize, Range<usize>, Call<'_>)], frame: &[Datum], states: &mut [State]) -> Result<()> {
    for (column, slots, call) in aggregates {
        let values = &frame[slots.clone()];
        if let Some(accumulator) = &mut states[*column].accumulator
            && !matches!(values, [Datum::Null])
        {
            accumulator.add(values, call)?;
        }
    }
    Ok(())
}

impl<'a> Aggregator<'a> {
    pub fn new(execution: &'a Rc<Execution>, plan: &'a AggregatePlan) -> Self {
        Aggregator { plan, types: plan.call.args.iter().map(|arg| arg.ty).collect(), execution }
    }

    /// Where the frame has the arguments of a call such as `count(*)` or `sum(column)`, which needs nothing computed.
    fn plain_input(&self) -> Option<Range<usize>> {
        let AggregatePlan { call, args, order_by, filter, .. } = self.plan;
        let takes_each = filter.is_none() && order_by.is_empty() && !call.distinct && !call.routine.is_ordered_set();
        match &args[..] {
            _ if !takes_each || !call.routine.is_strict() => None,
            [] => Some(0..0),
            [only] => only.slot().map(|slot| slot.0..slot.0 + 1),
            _ => None,
        }
    }

    pub fn call(&self) -> Call<'_> {
        Call { env: &*self.execution.backend, args: &self.types, result: self.plan.call.ty }
    }

    pub(crate) fn accumulator(&self) -> Result<Box<dyn Accumulator>> {
        self.start().accumulator.ok_or_else(|| error!(INTERNAL_ERROR, "not an aggregate"))
    }

    fn start(&self) -> State {
        let accumulator = match self.plan.call.routine {
            Routine::Builtin(Builtin::Aggregate(aggregate)) => Some((aggregate.start)()),
            _ => None,
        };
        State { accumulator, held: Vec::new() }
    }

    /// Computes what the row in the frame contributes, and says whether it counts.
    pub async fn inputs(&self, values: &mut Vec<Datum>) -> Result<bool> {
        let AggregatePlan { call, args, order_by, sorted_args, filter, .. } = self.plan;
        if !self.execution.passes(filter.as_slice()).await? {
            return Ok(false);
        }
        let (args, first) = if call.routine.is_ordered_set() { (&[][..], 0) } else { (&args[..], order_by.len()) };
        self.execution.eval_all(args, values).await?;
        for (position, ((key, _), arg)) in order_by.iter().zip(sorted_args).enumerate() {
            let value = match arg {
                Some(arg) => values[position + arg].clone(),
                None => self.execution.eval(key).await?,
            };
            values.insert(position, value);
        }
        Ok(!call.routine.is_strict() || !values[first..].iter().any(Datum::is_null))
    }

    fn add(&self, state: &mut State, values: &[Datum]) -> Result<()> {
        match &mut state.accumulator {
            Some(it) if !self.plan.call.distinct && self.plan.order_by.is_empty() => it.add(values, &self.call())?,
            _ => state.held.push(values.to_vec()),
        }
        Ok(())
    }

    async fn finish(&self, state: &mut State) -> Result<Datum> {
        let (AggregatePlan { call, args, order_by, .. }, mut held) = (self.plan, std::mem::take(&mut state.held));
        if call.distinct {
            self.execution.sort_by(&mut held, Ord::cmp).await?;
            // Where a value has a sort key, every argument is among the keys.
            let has_sort_key = call.order_by.iter().any(|(key, _)| key.is_sort_key());
            held.dedup_by(|a, b| if has_sort_key { a[..order_by.len()] == b[..order_by.len()] } else { a == b });
        }
        let compare = |a: &[Datum], b: &[Datum]| shape::compare(a, b, order_by.iter().map(|(_, order)| *order));
        self.execution.sort_by(&mut held, |a, b| compare(a, b)).await?;
        if let Routine::Builtin(Builtin::OrderedSet(aggregate)) = call.routine {
            let mut direct = Vec::new();
            self.execution.eval_all(args, &mut direct).await?;
            return (aggregate.finish)(&SortedGroup {
                direct: &direct,
                rows: &held,
                compare: &compare,
                result: call.ty,
            });
        }
        let mut accumulator = state.accumulator.take().map_or_else(|| self.accumulator(), Ok)?;
        for values in held {
            self.execution.breathe().await?;
            accumulator.add(&values[order_by.len()..], &self.call())?;
        }
        accumulator.finish(&self.call())
    }
}
