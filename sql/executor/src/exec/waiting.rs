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
        Form::Call(Routine::User(function)) => Ok(routines(backend)
            .call(backend, FunctionCall { oid: function.oid, args, types: &operation.args, view })
            .await?
            .pop()
            .unwrap_or_default()),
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
