//! The steps of a user's aggregate, for the types of one call.

use std::rc::Rc;

use tuplock_base::{Error, Oid, Result, error};
use tuplock_catalog::aggregate::{Aggregate, StateUse, Steps};
use tuplock_catalog::tree::{AggregateCall, Expr, Form, Routine};
use tuplock_catalog::{Catalog, Function};
use tuplock_types::{CallSite, Datum, Type, Typmod, builtins, concrete_type, resolve_function};

use crate::selectivity::{cost_of_call, state_bytes};
use crate::{Operation, PlannerContext};

pub struct UserAggregatePlan {
    pub oid: Oid,
    pub plain: StepsPlan,
    pub moving: Option<StepsPlan>,
}

pub struct StepsPlan {
    pub initial: Datum,
    pub transition: Step,
    pub inverse: Option<Step>,
    /// It takes the state, the direct arguments, and nulls for the rest.
    pub finish: Option<Step>,
    pub finish_modifies: StateUse,
    /// The estimated size of the state outside a hash table's entry.
    pub state_bytes: f64,
}

pub struct Step {
    pub function: Oid,
    pub is_strict: bool,
    pub operation: Operation,
}

fn definition<'c>(catalog: &'c Catalog, call: &AggregateCall) -> Option<(&'c Function, &'c Aggregate)> {
    let function = catalog.function(call.routine.oid()?)?;
    Some((function, function.as_aggregate()?))
}

/// The direct arguments, then the aggregated ones.
fn argument_types(call: &AggregateCall) -> Vec<Type> {
    let sorted = call.order_by.iter().map(|it| &it.0).filter(|_| call.routine.is_ordered_set());
    call.args.iter().chain(sorted).map(|it| it.ty).collect()
}

fn state_type(function: &Function, steps: &Steps, call: &AggregateCall) -> Result<Type> {
    concrete_type(&function.input_types(), &argument_types(call), steps.state)
}

/// Returns `None` for a built-in aggregate. A call of one that only has the steps of a built-in aggregate becomes a
/// call of that.
pub fn plan(context: &dyn PlannerContext, call: &mut AggregateCall) -> Result<Option<Rc<UserAggregatePlan>>> {
    let catalog = context.catalog();
    let Some((function, aggregate)) = definition(&catalog, call) else { return Ok(None) };
    catalog.require_execute(context.current_user(), function)?;
    if let Some(name) = aggregate.plain.built_in_twin() {
        call.routine = built_in(name, call)?;
        return Ok(None);
    }
    let plan = |steps| steps_plan(context, function, steps, call);
    let (plain, moving) = (plan(&aggregate.plain)?, aggregate.moving.as_ref().map(plan).transpose()?);
    Ok(Some(Rc::new(UserAggregatePlan { oid: function.oid, plain, moving })))
}

fn built_in(name: &str, call: &AggregateCall) -> Result<Routine> {
    let types = argument_types(call);
    let found =
        resolve_function(CallSite { name, args: &types, arg_names: &[] }, builtins(name).map(Routine::Builtin))?;
    let takes_them = found.args.iter().zip(&types).all(|(it, ty)| it.ty == *ty || it.ty.compares_directly_with(*ty));
    if !takes_them || found.result != call.ty || found.candidate.is_ordered_set() != call.routine.is_ordered_set() {
        return Err(Error::unsupported(format!("the steps of {name} in an aggregate with other arguments")));
    }
    Ok(found.candidate)
}

fn steps_plan(
    context: &dyn PlannerContext,
    function: &Function,
    steps: &Steps,
    call: &AggregateCall,
) -> Result<StepsPlan> {
    let (catalog, state, types) = (context.catalog(), state_type(function, steps, call)?, argument_types(call));
    let (direct, aggregated) = types.split_at(if call.routine.is_ordered_set() { call.args.len() } else { 0 });
    let step = |oid: Oid, inputs: &[Type], result: Type| -> Result<Step> {
        let missing = || error!(INTERNAL_ERROR, "cache lookup failed for function {oid}");
        let routine = Routine::by_oid(&catalog, oid).ok_or_else(missing)?;
        let declared = catalog.function(oid).map_or_else(|| routine.signature().args.to_vec(), |it| it.input_types());
        let argument = |(position, given): (usize, &Type)| {
            Expr::null(declared.get(position).copied().filter(|it| !it.is_pseudo()).unwrap_or(*given))
        };
        let args = [state].iter().chain(inputs).enumerate().map(argument).collect();
        let operation = Operation::new(&Expr::apply(Form::Call(routine), args, result))?.ok_or_else(missing)?;
        Ok(Step { function: oid, is_strict: routine.is_strict(), operation })
    };
    let finish_inputs = if steps.finish_takes_extra { &types[..] } else { direct };
    Ok(StepsPlan {
        initial: steps.initial.as_ref().map_or(Ok(Datum::Null), |text| state.input(text, context))?,
        transition: step(steps.transition, aggregated, state)?,
        inverse: steps.inverse.map(|oid| step(oid, aggregated, state)).transpose()?,
        finish: steps.finish.map(|oid| step(oid, finish_inputs, call.ty)).transpose()?,
        finish_modifies: steps.finish_modifies,
        state_bytes: size_of_state(steps, state),
    })
}

fn size_of_state(steps: &Steps, state: Type) -> f64 {
    /// `array_append` keeps its array in a memory context of its own.
    const ARRAY_APPEND: (Oid, f64) = (Oid(378), 1024.0);
    match steps.space {
        ..=0 if state == Type::INTERNAL => 8192.0,
        ..=0 if steps.transition == ARRAY_APPEND.0 => ARRAY_APPEND.1,
        ..=0 => state_bytes(state, Typmod::NONE),
        declared => declared.into(),
    }
}

/// Like [`crate::selectivity::cost_of_aggregate`], if the call is of a user's aggregate.
pub fn cost(context: &dyn PlannerContext, call: &AggregateCall) -> Option<(f64, f64, f64)> {
    let catalog = context.catalog();
    let (function, Aggregate { plain, .. }) = definition(&catalog, call)?;
    let cost = |oid| Routine::by_oid(&catalog, oid).map_or(1.0, |it| cost_of_call(context, it));
    let bytes = size_of_state(plain, state_type(function, plain, call).ok()?);
    Some((cost(plain.transition), plain.finish.map_or(0.0, cost), bytes))
}
