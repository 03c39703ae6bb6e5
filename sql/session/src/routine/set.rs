//! Calls a function that returns a set. As on PostgreSQL, an SQL function may compute each value only on demand, so the
//! rows past a `LIMIT` raise no errors and take no locks.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_base::Result;
use tuplock_catalog::{Function, FunctionBody};
use tuplock_executor::Reader;
use tuplock_executor::routine::FunctionCall;
use tuplock_types::Datum;

use super::sql_function::Results;
use super::{Call, Compiled, Transactions, call, open};

pub enum Set {
    Made(std::vec::IntoIter<Datum>),
    OnDemand(Arc<Function>, Box<Results>),
}

impl Set {
    pub async fn start(backend: &Rc<Backend>, called: FunctionCall<'_>, reader: Reader) -> Result<Set> {
        let FunctionCall { oid, args, types, collation, view } = called;
        let function = open(backend, oid)?;
        let own = Call {
            backend,
            function: &function,
            args,
            types,
            collation,
            view,
            trigger: None,
            transactions: Transactions::Fixed,
        };
        let is_sql = function.returns_set && !matches!(function.body, FunctionBody::Plpgsql(_));
        // A function in `FROM` runs to completion.
        if is_sql
            && reader == Reader::SelectList
            && !(function.strict && args.iter().any(Datum::is_null))
            && let Ok(Compiled::Sql(body)) = own.compiled()
        {
            backend.catalog().require_execute(backend.current_user(), &function)?;
            let results = Box::pin(own.enter(body.start(&own))).await?;
            return Ok(results.map_or(Set::Made(Default::default()), |it| Set::OnDemand(function, Box::new(it))));
        }
        Ok(Set::Made(call(backend, called).await?.into_iter()))
    }

    pub async fn next(&mut self, backend: &Rc<Backend>) -> Result<Option<Datum>> {
        match self {
            Set::Made(values) => Ok(values.next()),
            Set::OnDemand(function, results) => {
                let own = Call {
                    backend,
                    function,
                    args: &[],
                    types: &[],
                    collation: None,
                    view: None,
                    trigger: None,
                    transactions: Transactions::Fixed,
                };
                let value = Box::pin(own.enter(results.next(&own))).await?;
                if value.is_none() {
                    backend.session.pending.count_call(function);
                    *self = Set::Made(Default::default());
                }
                Ok(value)
            }
        }
    }
}
