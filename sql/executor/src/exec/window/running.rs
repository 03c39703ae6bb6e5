//! The state of an aggregate over a frame that moves on.

use tuplock_base::{Result, bail};
use tuplock_catalog::NameScope;
use tuplock_catalog::aggregate::StateUse;
use tuplock_planner::{StepsPlan, UserAggregatePlan};
use tuplock_types::{Accumulator, Datum};

use crate::exec::aggregate::{Aggregator, Transition};

pub enum Running<'a> {
    BuiltIn(Box<dyn Accumulator>),
    Defined(&'a StepsPlan, Transition),
}

impl<'a> Running<'a> {
    /// `start_moves` says whether rows leave the frame.
    pub fn new(aggregator: &Aggregator<'a>, start_moves: bool) -> Result<Running<'a>> {
        let plan = aggregator.plan;
        let Some(UserAggregatePlan { oid, plain, moving }) = plan.defined.as_deref() else {
            return aggregator.accumulator().map(Running::BuiltIn);
        };
        let is_repeatable = |steps: &&StepsPlan| steps.finish_modifies == StateUse::ReadOnly;
        let prefers_moving = !is_repeatable(&plain) || start_moves && !plan.call.is_volatile();
        let Some(steps) = moving.iter().filter(|_| prefers_moving).chain([plain]).find(is_repeatable) else {
            let (backend, catalog) = (&aggregator.execution.backend, aggregator.execution.backend.catalog());
            let name = catalog.function(*oid).map(|it| backend.function_signature(&catalog, it)).unwrap_or_default();
            bail!(FEATURE_NOT_SUPPORTED, "aggregate function {name} does not support use as a window function");
        };
        Ok(Running::Defined(steps, Transition::new(steps)))
    }

    pub async fn add(&mut self, aggregator: &Aggregator<'_>, args: &[Datum]) -> Result<()> {
        match self {
            Running::BuiltIn(accumulator) => accumulator.add(args, &aggregator.call()),
            Running::Defined(steps, state) => Box::pin(state.add(aggregator.execution, steps, args)).await,
        }
    }

    /// Takes back rows. If that is impossible, it returns false and the state is unusable.
    pub async fn remove(&mut self, aggregator: &Aggregator<'_>, rows: &[Option<Vec<Datum>>]) -> Result<bool> {
        match self {
            Running::BuiltIn(accumulator) => Ok(rows.iter().flatten().all(|args| accumulator.remove(args))),
            Running::Defined(steps, state) => {
                for args in rows.iter().flatten() {
                    if !Box::pin(state.remove(aggregator.execution, steps, args)).await? {
                        return Ok(false);
                    }
                }
                Ok(true)
            }
        }
    }

    pub async fn finish(&self, aggregator: &Aggregator<'_>) -> Result<Datum> {
        match self {
            Running::BuiltIn(accumulator) => accumulator.finish(&aggregator.call()),
            Running::Defined(steps, state) => Box::pin(state.finish(aggregator.execution, steps, Vec::new())).await,
        }
    }
}
