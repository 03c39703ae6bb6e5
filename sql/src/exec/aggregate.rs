//! Grouping and aggregates. Groups come out in the order of their keys.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use tuplock_base::{Result, bail};
use tuplock_types::{Accumulator, Builtin, Call, Datum, Type};

use super::{Execution, Output, shape};
use crate::plan::{AggregatePlan, Aggregation};
use crate::tree::Routine;

struct Group {
    /// Stands for them all in expressions of the keys.
    first_row: Vec<Datum>,
    states: Vec<State>,
}

struct State {
    accumulator: Box<dyn Accumulator>,
    /// With `DISTINCT` or `ORDER BY`, the inputs wait here: the sort keys, then the arguments.
    held: Vec<Vec<Datum>>,
}

/// One aggregate of the query, for all groups.
struct Aggregator<'a> {
    plan: &'a AggregatePlan,
    types: Vec<Type>,
    execution: &'a Rc<Execution>,
}

pub async fn run(out: Output<'_>, plan: &Aggregation) -> Result<()> {
    let execution = out.execution;
    let aggregators: Vec<_> = plan.aggregates.iter().map(|plan| Aggregator::new(execution, plan)).collect();
    let slots = execution.slots(&plan.input);
    let new_group = || {
        Ok::<_, tuplock_base::Error>(Group {
            first_row: execution.save(&slots),
            states: aggregators.iter().map(Aggregator::start).collect::<Result<_>>()?,
        })
    };
    let (mut groups, mut positions) = (Vec::new(), FxHashMap::<Vec<Datum>, usize>::default());
    if plan.keys.is_empty() {
        positions.insert(Vec::new(), 0);
        groups.push(new_group()?);
    }
    let (mut key, mut args) = (Vec::new(), Vec::new());
    let mut rows = execution.open(&plan.input);
    while rows.next(execution).await? {
        execution.eval_all(&plan.keys, &mut key).await?;
        let position = positions.get(&key).copied().unwrap_or(groups.len());
        if position == groups.len() {
            positions.insert(key.clone(), position);
            groups.push(new_group()?);
        }
        for (aggregator, state) in aggregators.iter().zip(&mut groups[position].states) {
            aggregator.add(state, &mut args).await?;
        }
    }
    let mut positions: Vec<_> = positions.into_iter().collect();
    positions.sort_unstable();
    for (_, position) in positions {
        execution.breathe().await?;
        let Group { first_row, states } = &mut groups[position];
        let results = aggregators.iter().zip(states).map(|(aggregator, state)| aggregator.finish(state));
        execution.load(plan.source, &results.collect::<Result<Vec<_>>>()?);
        execution.restore(&slots, first_row);
        out.emit().await?;
    }
    Ok(())
}

impl<'a> Aggregator<'a> {
    fn new(execution: &'a Rc<Execution>, plan: &'a AggregatePlan) -> Self {
        Aggregator { plan, types: plan.call.args.iter().map(|arg| arg.ty).collect(), execution }
    }

    fn call(&self) -> Call<'_> {
        Call { env: &*self.execution.backend, args: &self.types, result: self.plan.call.ty }
    }

    fn start(&self) -> Result<State> {
        let Routine::Builtin(Builtin::Aggregate(aggregate)) = self.plan.call.routine else {
            bail!(INTERNAL_ERROR, "not an aggregate");
        };
        Ok(State { accumulator: (aggregate.start)(), held: Vec::new() })
    }

    async fn add(&self, state: &mut State, values: &mut Vec<Datum>) -> Result<()> {
        let AggregatePlan { call, args, order_by, filter } = self.plan;
        if !self.execution.passes(filter.as_slice()).await? {
            return Ok(());
        }
        self.execution.eval_all(order_by.iter().map(|(key, _)| key).chain(args), values).await?;
        if call.routine.is_strict() && values[order_by.len()..].iter().any(Datum::is_null) {
            return Ok(());
        }
        if call.distinct || !order_by.is_empty() {
            state.held.push(values.clone());
            return Ok(());
        }
        state.accumulator.add(values, &self.call())
    }

    fn finish(&self, state: &mut State) -> Result<Datum> {
        let AggregatePlan { call, order_by, .. } = self.plan;
        if call.distinct {
            state.held.sort();
            state.held.dedup();
        }
        state.held.sort_by(|a, b| shape::compare(a, b, order_by.iter().map(|(_, order)| *order)));
        for values in std::mem::take(&mut state.held) {
            state.accumulator.add(&values[order_by.len()..], &self.call())?;
        }
        state.accumulator.finish(&self.call())
    }
}
