//! The interface through which the executor and the commands call routines.

use std::rc::Rc;

use tuplock_analyze::UserCall;
use tuplock_backend::Backend;
use tuplock_base::Oid;
use tuplock_catalog::Function;
use tuplock_executor::routine::{FunctionCall, Pending, Routines, ValueSet};
use tuplock_executor::{Invocation, Reader};
use tuplock_syntax::ast;
use tuplock_types::Datum;

use super::procedure::{Transactions, anonymous_block, call_procedure};
use super::set::Set;
use super::{Call, RoutineState, call, open, validate};

pub struct Interpreter;

impl Routines for Interpreter {
    fn call<'a>(&self, backend: &'a Rc<Backend>, called: FunctionCall<'a>) -> Pending<'a, Vec<Datum>> {
        Box::pin(call(backend, called))
    }

    fn start_set<'a>(
        &self,
        backend: &'a Rc<Backend>,
        call: FunctionCall<'a>,
        reader: Reader,
    ) -> Pending<'a, Box<dyn ValueSet>> {
        Box::pin(async move { Ok(Box::new(Set::start(backend, call, reader).await?) as _) })
    }

    fn fire<'a>(&self, backend: &'a Rc<Backend>, invocation: &'a Invocation<'a>) -> Pending<'a, Datum> {
        Box::pin(async move {
            let (function, trigger) = (&*open(backend, invocation.trigger.function)?, Some(invocation));
            let call = Call {
                backend,
                function,
                args: &[],
                types: &[],
                collation: None,
                view: None,
                trigger,
                transactions: Transactions::Fixed,
            };
            let depth = &RoutineState::of(backend).trigger_depth;
            depth.update(|depth| depth + 1);
            let outcome = call.run().await;
            depth.update(|depth| depth - 1);
            Ok(outcome?.pop().unwrap_or_default())
        })
    }

    fn fire_event<'a>(&self, backend: &'a Rc<Backend>, function: Oid, event: &'a str, tag: &'a str) -> Pending<'a, ()> {
        Box::pin(async move {
            let (function, args) = (&*open(backend, function)?, &[event, tag].map(Datum::text));
            let transactions = Transactions::Fixed;
            Call { backend, function, args, types: &[], collation: None, view: None, trigger: None, transactions }
                .run()
                .await
                .map(drop)
        })
    }

    fn call_procedure<'a>(&self, backend: &'a Rc<Backend>, call: &'a UserCall) -> Pending<'a, Vec<Datum>> {
        Box::pin(call_procedure(backend, call, Transactions::here(backend)))
    }

    fn run_block<'a>(
        &self,
        backend: &'a Rc<Backend>,
        language: Option<&'a str>,
        code: &'a ast::Source,
    ) -> Pending<'a, ()> {
        Box::pin(anonymous_block(backend, language, code, Transactions::here(backend)))
    }

    fn validate<'a>(&self, backend: &'a Rc<Backend>, function: &'a Function) -> Pending<'a, ()> {
        Box::pin(validate(backend, function))
    }
}

impl ValueSet for Set {
    fn next<'a>(&'a mut self, backend: &'a Rc<Backend>) -> Pending<'a, Option<Datum>> {
        Box::pin(Set::next(self, backend))
    }
}
