//! One call of an aggregate.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use tuplock_base::{Result, error};
use tuplock_catalog::tree::{Order, Routine};
use tuplock_planner::AggregatePlan;
use tuplock_types::{Accumulator, Builtin, Call, Datum, SortedGroup, Type};

use crate::exec::{Execution, sort};

pub struct State {
    /// An ordered-set aggregate has none.
    accumulator: Option<Box<dyn Accumulator>>,
    /// With `DISTINCT` or `ORDER BY`, the inputs wait here: the sort keys, then the arguments. Of presorted inputs,
    /// only the last is held.
    held: Cell<Vec<Vec<Datum>>>,
}

/// One aggregate of the query, for all groups.
pub struct Aggregator<'a> {
    pub plan: &'a AggregatePlan,
    types: Vec<Type>,
    pub execution: &'a Rc<Execution>,
}

impl State {
    /// Adds the arguments that [`Aggregator::plain_input`] has found.
    #[inline]
    pub fn add_plain(&mut self, values: &[Datum], call: &Call<'_>) -> Result<()> {
        match &mut self.accumulator {
            Some(accumulator) if !matches!(values, [Datum::Null]) => accumulator.add(values, call),
            _ => Ok(()),
        }
    }
}

impl<'a> Aggregator<'a> {
    pub fn new(execution: &'a Rc<Execution>, plan: &'a AggregatePlan) -> Self {
        Aggregator { plan, types: plan.call.args.iter().map(|arg| arg.ty).collect(), execution }
    }

    /// Where the frame has the arguments of a call such as `count(*)` or `sum(column)`, which needs nothing computed.
    pub(super) fn plain_input(&self) -> Option<Range<usize>> {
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

    pub(super) fn start(&self) -> State {
        let accumulator = match self.plan.call.routine {
            Routine::Builtin(Builtin::Aggregate(aggregate)) => Some((aggregate.start)()),
            _ => None,
        };
        State { accumulator, held: Cell::default() }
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

    pub(super) fn add(&self, state: &mut State, values: &[Datum]) -> Result<()> {
        let (AggregatePlan { call, order_by, .. }, held) = (self.plan, state.held.get_mut());
        let Some(accumulator) = state.accumulator.as_mut().filter(|_| !self.sorts()) else {
            held.push(values.to_vec());
            return Ok(());
        };
        if call.distinct {
            if held.last().is_some_and(|last| self.are_duplicates(last, values)) {
                return Ok(());
            }
            *held = vec![values.to_vec()];
        }
        accumulator.add(&values[order_by.len()..], &self.call())
    }

    /// The state stays usable, since a hashed group may be yielded again.
    pub(super) async fn finish(&self, state: &State) -> Result<Datum> {
        match &state.accumulator {
            Some(accumulator) if !self.sorts() => accumulator.finish(&self.call()),
            _ => {
                let mut held = state.held.take();
                let result = Box::pin(self.finish_sorted(&mut held)).await;
                state.held.set(held);
                result
            }
        }
    }

    async fn finish_sorted(&self, held: &mut Vec<Vec<Datum>>) -> Result<Datum> {
        let AggregatePlan { call, args, order_by, .. } = self.plan;
        let mut orders = sort::orders(order_by);
        if call.distinct {
            orders.resize(self.compared_values(), Order::ASCENDING);
        }
        let compare = |a: &[Datum], b: &[Datum]| sort::compare(a, b, &orders);
        self.execution.sort_by(held, |a, b| compare(a, b)).await?;
        if call.distinct {
            held.dedup_by(|a, b| self.are_duplicates(a, b));
        }
        if let Routine::Builtin(Builtin::OrderedSet(aggregate)) = call.routine {
            let mut direct = Vec::new();
            self.execution.eval_all(args, &mut direct).await?;
            return (aggregate.finish)(&SortedGroup {
                direct: &direct,
                rows: held,
                compare: &compare,
                result: call.ty,
            });
        }
        let mut accumulator = self.accumulator()?;
        for values in held {
            self.execution.breathe().await?;
            accumulator.add(&values[order_by.len()..], &self.call())?;
        }
        accumulator.finish(&self.call())
    }

    #[inline]
    fn sorts(&self) -> bool {
        !self.plan.is_presorted && (self.plan.call.distinct || !self.plan.order_by.is_empty())
    }

    fn are_duplicates(&self, a: &[Datum], b: &[Datum]) -> bool {
        let count = self.compared_values();
        a[..count] == b[..count]
    }

    /// Returns how many of an input's values tell it from another. Where a value has a sort key, every argument is
    /// among the keys.
    fn compared_values(&self) -> usize {
        let AggregatePlan { call, args, order_by, .. } = self.plan;
        order_by.len() + if call.order_by.iter().any(|(key, _)| key.is_sort_key()) { 0 } else { args.len() }
    }
}
