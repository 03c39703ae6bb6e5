//! The steps of an expression that may wait: calls of users' functions and of some of the server's, and domains' checks.

use std::rc::Rc;

use tuplock_backend::system::Body;
use tuplock_backend::{Backend, ReadView};
use tuplock_base::Result;
use tuplock_catalog::tree::{Form, Routine};
use tuplock_planner::Operation;
use tuplock_types::Datum;

use super::DomainChecks;
use crate::routine::{FunctionCall, routines};

pub async fn wait(
    operation: &Operation,
    backend: &Rc<Backend>,
    args: &[Datum],
    view: Option<&ReadView>,
) -> Result<Datum> {
    if operation.checks_domains {
        let value = operation.apply(backend.as_ref(), args)?;
        return DomainChecks::of(backend).run(backend, operation.ty, &value).await.map(|()| value);
    }
    match operation.form {
        _ if let Some(Routine::User(function)) = operation.form.routine() => {
            let collation = operation.collator.map(|it| it.collation);
            let call = FunctionCall { oid: function.oid, args, types: &operation.args, collation, view };
            with_user_function(&operation.form, backend, call).await
        }
        Form::Call(Routine::System(function))
            if let Some(Body::Waits(body)) = Body::of(function)
                && !(function.signature.strict && args.iter().any(Datum::is_null)) =>
        {
            body(backend, args).await
        }
        Form::Call(Routine::System(function)) if let Some(Body::Typed(body)) = Body::of(function) => {
            body(backend, &operation.args, args).await
        }
        _ => Ok(Datum::Null),
    }
}

/// Calls a user's function, once or as the operator of a construct.
async fn with_user_function(form: &Form, backend: &Rc<Backend>, call: FunctionCall<'_>) -> Result<Datum> {
    let value = |mut values: Vec<Datum>| values.pop().unwrap_or_default();
    let once = || routines(backend).call(backend, call);
    Ok(match (form, call.args) {
        (Form::IsDistinct(_), [a, b]) if a.is_null() || b.is_null() => (a.is_null() != b.is_null()).into(),
        (Form::IsDistinct(_), _) => value(once().await?).non_null().map(|it| !it.is_true()).into(),
        (Form::NullIf(_), [a, b]) if a.is_null() || b.is_null() => a.clone(),
        (Form::NullIf(_), [a, _]) => (!value(once().await?).is_true()).then(|| a.clone()).into(),
        (Form::Any(_) | Form::All(_), [operand, Datum::Array(array)]) => {
            let decisive = matches!(form, Form::Any(_));
            let mut result = Datum::Bool(!decisive);
            for element in array.values() {
                let pair = [operand.clone(), element.clone()];
                match value(routines(backend).call(backend, FunctionCall { args: &pair, ..call }).await?) {
                    Datum::Bool(holds) if holds == decisive => return Ok(decisive.into()),
                    Datum::Null => result = Datum::Null,
                    _ => {}
                }
            }
            result
        }
        (Form::Any(_) | Form::All(_), _) => Datum::Null,
        _ => value(once().await?),
    })
}
