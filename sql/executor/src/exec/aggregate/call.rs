//! One call of an aggregate.

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

use tuplock_base::{Result, error};
use tuplock_catalog::aggregate::StateUse;
use tuplock_catalog::tree::{Expr, Order, Routine};
use tuplock_planner::{AggregatePlan, StepsPlan};
use tuplock_types::{Accumulator, Builtin, Call, Datum, SortedGroup, Type};

use super::Transition;
use crate::exec::{Execution, sort};

pub struct State {
    /// An ordered-set aggregate has none.
    accumulator: Option<Box<dyn Accumulator>>,
    /// A user's aggregate has this instead, from its first row on.
    transition: Cell<Option<Box<Transition>>>,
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
        let collator = self.plan.call.args.first().and_then(Expr::collator);
        Call { env: &*self.execution.backend, args: &self.types, result: self.plan.call.ty, collator }
    }

    pub(crate) fn accumulator(&self) -> Result<Box<dyn Accumulator>> {
        self.start().accumulator.ok_or_else(|| error!(INTERNAL_ERROR, "not an aggregate"))
    }

    pub(super) fn start(&self) -> State {
        let accumulator = match self.plan.call.routine {
            Routine::Builtin(Builtin::Aggregate(aggregate)) => Some((aggregate.start)()),
            _ => None,
        };
        State { accumulator, transition: Cell::default(), held: Cell::default() }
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
        if call.distinct && self.repeats(held, values) {
            return Ok(());
        }
        accumulator.add(&values[order_by.len()..], &self.call())
    }

    /// Returns whether a presorted input is like the last one, and holds it otherwise.
    fn repeats(&self, held: &mut Vec<Vec<Datum>>, values: &[Datum]) -> bool {
        let repeats = held.last().is_some_and(|last| self.are_duplicates(last, values));
        if !repeats {
            *held = vec![values.to_vec()];
        }
        repeats
    }

    /// Like [`Self::add`], for a user's aggregate.
    pub(super) async fn add_defined(&self, steps: &StepsPlan, state: &mut State, values: &[Datum]) -> Result<()> {
        let (AggregatePlan { call, order_by, .. }, held) = (self.plan, state.held.get_mut());
        if self.sorts() {
            held.push(values.to_vec());
        } else if !call.distinct || !self.repeats(held, values) {
            let transition = state.transition.get_mut().get_or_insert_with(|| Transition::new(steps).into());
            let first = if call.routine.is_ordered_set() { 0 } else { order_by.len() };
            transition.add(self.execution, steps, &values[first..]).await?;
        }
        Ok(())
    }

    async fn finish_defined(&self, steps: &StepsPlan, state: &State) -> Result<Datum> {
        let mut transition = state.transition.take().unwrap_or_else(|| Transition::new(steps).into());
        if self.sorts() {
            let mut held = state.held.take();
            self.sort(&mut held).await?;
            for values in held {
                self.execution.breathe().await?;
                transition.add(self.execution, steps, &values[self.plan.order_by.len()..]).await?;
            }
        }
        let mut direct = Vec::new();
        if self.plan.call.routine.is_ordered_set() {
            self.execution.eval_all(&self.plan.args, &mut direct).await?;
        }
        let result = transition.finish(self.execution, steps, direct).await;
        state.transition.set(Some(transition));
        result
    }

    /// Whether two users' aggregates take the same steps over the same rows, and so need only one state.
    pub(super) fn shares_state_with(&self, other: &Aggregator<'_>) -> bool {
        let (Some(own), Some(others)) = (&self.plan.defined, &other.plan.defined) else { return false };
        let ([own, others], a, b) = ([&own.plain, &others.plain], &self.plan.call, &other.plan.call);
        (&a.args, &a.order_by, a.distinct, &a.filter) == (&b.args, &b.order_by, b.distinct, &b.filter)
            && (a.routine.is_ordered_set(), self.sorts()) == (b.routine.is_ordered_set(), other.sorts())
            && (own.transition.function, own.transition.operation.ty)
                == (others.transition.function, others.transition.operation.ty)
            && own.initial.is_identical(&others.initial)
            && ![own.finish_modifies, others.finish_modifies].contains(&StateUse::ReadWrite)
            && !a.is_volatile()
    }

    /// The state stays usable, since a hashed group may be yielded again.
    pub(super) async fn finish(&self, state: &State) -> Result<Datum> {
        match &state.accumulator {
            Some(accumulator) if !self.sorts() => accumulator.finish(&self.call()),
            _ if let Some(defined) = &self.plan.defined => Box::pin(self.finish_defined(&defined.plain, state)).await,
            _ => {
                let mut held = state.held.take();
                let result = Box::pin(self.finish_sorted(&mut held)).await;
                state.held.set(held);
                result
            }
        }
    }

    /// Sorts the inputs and drops those that `DISTINCT` leaves out. Returns the order.
    async fn sort(&self, held: &mut Vec<Vec<Datum>>) -> Result<Vec<Order>> {
        let AggregatePlan { call, order_by, .. } = self.plan;
        let mut orders = sort::orders(order_by);
        if call.distinct {
            orders.resize(self.compared_values(), Order::ASCENDING);
        }
        // An ordered-set aggregate needs the values that it sorts, so their sort keys are made for each comparison.
        let collators: Vec<_> = call.order_by.iter().map(|it| it.0.collator().unwrap_or_default()).collect();
        let is_natural = collators.iter().all(|it| it.is_natural());
        let keys =
            |row: &[Datum]| Vec::from_iter(collators.iter().zip(row).map(|(it, value)| it.key(value).into_owned()));
        let compare = |a: &[Datum], b: &[Datum]| match is_natural {
            true => sort::compare(a, b, &orders),
            false => sort::compare(&keys(a), &keys(b), &orders),
        };
        self.execution.sort_by(held, |a, b| compare(a, b)).await?;
        if call.distinct {
            held.dedup_by(|a, b| self.are_duplicates(a, b));
        }
        Ok(orders)
    }

    async fn finish_sorted(&self, held: &mut Vec<Vec<Datum>>) -> Result<Datum> {
        let (AggregatePlan { call, args, order_by, .. }, orders) = (self.plan, self.sort(held).await?);
        let compare = |a: &[Datum], b: &[Datum]| sort::compare(a, b, &orders);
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
