//! Set-returning functions, in `FROM` and in the select list.

use std::rc::Rc;

use tuplock_backend::Backend;
use tuplock_backend::system::Body;
use tuplock_base::{Result, bail};
use tuplock_catalog::tree::{Routine, SetCall, Source};
use tuplock_planner::{Operator, Program, SetCallPlan};
use tuplock_types::{Builtin, Call, Datum, Record, Rows, Type};

use super::{DomainChecks, Execution, Output, RowSet};
use crate::routine::{FunctionCall, Reader, ValueSet, routines};

enum Values {
    Builtin(Box<dyn Iterator<Item = Result<Vec<Datum>>>>),
    User(Box<dyn ValueSet>),
}

/// Calls that may be read again are run to their end at once, and their rows are kept.
pub async fn in_from(
    out: Output<'_>,
    operator: &Operator,
    calls: &[SetCallPlan],
    ordinality: Option<Source>,
) -> Result<()> {
    let execution = out.execution;
    if !execution.shared.rescans.keeps(operator) {
        return in_step(out, calls, ordinality, Reader::From).await;
    }
    let slots = execution.slots(operator);
    let kept = match execution.kept::<RowSet>(operator) {
        Some(kept) => kept,
        None => {
            let mut rows = super::Rows::new(in_step(out.unfiltered(), calls, ordinality, Reader::From));
            let mut all = RowSet::new(slots.len());
            while rows.next(execution).await? {
                all.push(execution.values(&slots));
            }
            execution.keep(operator, all)
        }
    };
    out.replay(&slots, kept.iter()).await
}

pub async fn in_targets(out: Output<'_>, input: &Operator, calls: &[SetCallPlan], wasted: &[Program]) -> Result<()> {
    let mut rows = out.execution.open(input);
    while rows.next(out.execution).await? {
        in_step(out, calls, None, Reader::SelectList).await?;
        out.execution.eval_all(wasted, &mut Vec::new()).await?;
    }
    Ok(())
}

/// The calls run in step until the longest ends. The shorter ones are padded with nulls.
async fn in_step(out: Output<'_>, calls: &[SetCallPlan], ordinality: Option<Source>, reader: Reader) -> Result<()> {
    let execution = out.execution;
    let mut running = Vec::new();
    for call in calls {
        running.push(start(execution, call, reader).await?);
    }
    for number in 1.. {
        execution.breathe().await?;
        let mut any = false;
        for (values, plan) in running.iter_mut().zip(calls) {
            let row = match values {
                Values::Builtin(rows) => rows.next().transpose()?,
                Values::User(set) => next_row(execution, set.as_mut(), &plan.call).await?,
            };
            any |= row.is_some();
            execution.load_present(plan.call.source, &row.unwrap_or_default());
        }
        if !any {
            break;
        }
        ordinality.into_iter().for_each(|source| execution.fill(source, |_| Datum::Int(number)));
        out.emit().await?;
    }
    Ok(())
}

async fn next_row(execution: &Execution, set: &mut dyn ValueSet, call: &SetCall) -> Result<Option<Vec<Datum>>> {
    Ok(match set.next(&execution.backend).await? {
        Some(Datum::Record(mut row)) if call.columns.len() > 1 || call.spread.is_some() => {
            // A view does not show the fields that a row type has gained since it was made.
            let width = call.columns.len();
            if row.fields().len() > width && call.spread.as_ref().is_some_and(|it| it.ty.base().is_composite()) {
                row = Record::new(row.fields()[..width].into(), row.values()[..width].to_vec())?.into();
            }
            Some(crate::routine::value::spread(&execution.backend, &row, &call.columns).await?)
        }
        value => value.map(|value| vec![value]),
    })
}

async fn start(execution: &Rc<Execution>, plan: &SetCallPlan, reader: Reader) -> Result<Values> {
    let (call, mut args) = (&plan.call, Vec::new());
    execution.eval_all(&plan.args, &mut args).await?;
    if let Routine::User(function) = call.routine {
        let (backend, types) = (&execution.backend, call.args.iter().map(|arg| arg.ty).collect::<Vec<_>>());
        let collation = call.args.first().and_then(|it| it.collator()).map(|it| it.collation);
        return routines(backend)
            .start_set(
                backend,
                FunctionCall {
                    oid: function.oid,
                    args: &args,
                    types: &types,
                    collation,
                    view: execution.view.as_ref(),
                },
                reader,
            )
            .await
            .map(Values::User);
    }
    if call.routine.is_strict() && args.iter().any(Datum::is_null) {
        return Ok(Values::Builtin(Box::new(std::iter::empty())));
    }
    match call.routine {
        Routine::Builtin(builtin) => {
            let types: Vec<Type> = call.args.iter().map(|arg| arg.ty).collect();
            let (width, is_wide) = (call.columns.len(), call.columns.len() > 1 || call.spread.is_some());
            let mut result = if is_wide { Type::RECORD } else { call.columns[0] };
            if let Some(spread) = &call.spread {
                result = spread.ty;
                args.push(Record::new(spread.fields.clone(), vec![Datum::Null; width])?.into());
            }
            let collator = call.args.first().and_then(|it| it.collator());
            let context = Call { env: &*execution.backend, args: &types, result, collator };
            let mut rows: Rows = match builtin {
                Builtin::Set(function) => (function.implementation)(&args, &context)?,
                Builtin::Scalar(function) => Box::new(std::iter::once((function.implementation)(&args, &context))),
                _ => bail!(INTERNAL_ERROR, "not a set-returning function"),
            };
            // Rows of a type that the caller has chosen, as opposed to those with output parameters.
            if result.is_row() && (call.spread.is_some() || !is_wide) {
                rows = checked(&execution.backend, call, rows, result).await?;
            }
            Ok(Values::Builtin(Box::new(rows.fuse().map(move |row| match row? {
                Datum::Record(record) if is_wide => Ok(record.values().to_vec()),
                value => Ok(vec![value]),
            }))))
        }
        Routine::System(function) if let Some(Body::Rows(_, body)) = Body::of(function) => {
            Ok(Values::Builtin(Box::new(body(&execution.backend, &args).await?.into_iter().map(Ok))))
        }
        _ => bail!(INTERNAL_ERROR, "not a set-returning function"),
    }
}

/// Checks the rows of a built-in function against the columns of the call, and against their domains.
async fn checked(backend: &Rc<Backend>, call: &SetCall, rows: Rows, ty: Type) -> Result<Rows> {
    let (rows, domains) = (rows.collect::<Result<Vec<_>>>()?, DomainChecks::of(backend));
    // The domains have already accepted what comes from an array.
    let is_new = call.args[0].ty.base().element().is_none();
    for row in &rows {
        if let (Datum::Record(record), Some(_)) = (row, &call.spread) {
            crate::routine::value::require_columns(record, &call.columns, |cast| cast.is_binary_coercible())?;
        }
        if is_new {
            domains.run(backend, ty, row).await?;
        }
    }
    Ok(Box::new(rows.into_iter().map(Ok)))
}
