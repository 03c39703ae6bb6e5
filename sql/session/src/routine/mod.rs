//! Calls the functions and procedures that users define.
//!
//! A routine's statements are ordinary [`Prepared`](tuplock_executor::prepared::Prepared) ones whose parameters are its
//! variables, so they lock, wait and plan again as a client's do. Each statement of a `VOLATILE` routine takes a
//! snapshot. Those of any other share the snapshot of the statement that called it, and may change nothing.

pub mod interpreter;
mod procedure;
mod set;
mod sql_function;
mod statement;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use futures_util::future::LocalBoxFuture;
use tuplock_backend::counted_work::FunctionTimer;
use tuplock_backend::{Backend, ReadView};
use tuplock_base::{Oid, Result, bail, error};
use tuplock_catalog::{Function, FunctionBody};
use tuplock_executor::routine::FunctionCall;
use tuplock_executor::{Deferred, Invocation};
use tuplock_syntax::ast::Volatility;
use tuplock_types::{Datum, Type};

pub use procedure::{Transactions, anonymous_block, call_cursor, call_procedure};
pub use statement::{Arguments, Plans, Runner};

use crate::plpgsql;

/// Routines may nest this deep, which is about what PostgreSQL's stack allows.
const MAX_DEPTH: usize = 1000;

/// What a backend knows of the routines that it runs.
#[derive(Default)]
pub struct RoutineState {
    pub trigger_depth: Cell<u32>,
    depth: Cell<usize>,
    /// The address of the stack at the outermost call.
    stack_start: Cell<usize>,
    /// A generation of the catalog, and the routines that were compiled under it.
    compiled: RefCell<(u64, BTreeMap<FunctionAndTrigger, Compiled>)>,
    pub plpgsql: plpgsql::Activity,
}

type FunctionAndTrigger = (Oid, Option<Oid>);

#[derive(Clone)]
enum Compiled {
    Sql(Rc<sql_function::Body>),
    Plpgsql(Rc<plpgsql::Compiled>),
}

/// One call of a routine.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub backend: &'a Rc<Backend>,
    pub function: &'a Function,
    /// Each input parameter has one argument. An event trigger has its event and its tag here.
    pub args: &'a [Datum],
    pub types: &'a [Type],
    /// The collation of the arguments, unless it is the default.
    pub collation: Option<Oid>,
    /// The read view of the calling statement.
    pub view: Option<&'a ReadView>,
    pub trigger: Option<&'a Invocation<'a>>,
    pub transactions: Transactions,
}

/// Calls a function in an expression or in `FROM`, and returns its one value or the values of its set.
pub async fn call(
    backend: &Rc<Backend>,
    FunctionCall { oid, args, types, collation, view }: FunctionCall<'_>,
) -> Result<Vec<Datum>> {
    let function = &*open(backend, oid)?;
    backend.catalog().require_execute(backend.current_user(), function)?;
    if [Type::TRIGGER, Type::EVENT_TRIGGER].contains(&function.result) {
        let error = error!(FEATURE_NOT_SUPPORTED, "trigger functions can only be called as triggers");
        return Err(error.context(format_args!("compilation of PL/pgSQL function \"{}\" near line 1", function.name)));
    }
    if function.strict && args.iter().any(Datum::is_null) {
        return Ok(Vec::from_iter((!function.returns_set).then_some(Datum::Null)));
    }
    Call { backend, function, args, types, collation, view, trigger: None, transactions: Transactions::Fixed }
        .run()
        .await
}

pub fn open(backend: &Backend, oid: Oid) -> Result<Arc<Function>> {
    backend
        .catalog()
        .function(oid)
        .cloned()
        .ok_or_else(|| error!(INTERNAL_ERROR, "cache lookup failed for function {oid}"))
}

/// Checks the body of a new function, under its own settings.
pub async fn validate(backend: &Rc<Backend>, function: &Function) -> Result<()> {
    with_settings(backend, function, async {
        match &function.body {
            FunctionBody::Plpgsql(text) => plpgsql::compile(backend, function, text).map(drop),
            FunctionBody::Sql(text) => sql_function::validate(backend, function, text).await,
            FunctionBody::Return(_)
            | FunctionBody::Atomic(_)
            | FunctionBody::Constructor
            | FunctionBody::Aggregate(_) => Ok(()),
        }
    })
    .await
}

impl<'a> Call<'a> {
    pub fn run(mut self) -> LocalBoxFuture<'a, Result<Vec<Datum>>> {
        if self.function.security_definer || !self.function.settings.is_empty() {
            self.transactions = Transactions::Fixed;
        }
        if let FunctionBody::Constructor = self.function.body {
            return Box::pin(std::future::ready(self.function.result.construct(self.args).map(|it| vec![it])));
        }
        Box::pin(self.enter(async move {
            let values = match self.compiled()? {
                Compiled::Sql(body) => Box::pin(body.run(&self)).await,
                Compiled::Plpgsql(compiled) => Box::pin(compiled.run(&self)).await,
            };
            values.inspect(|_| self.backend.session.pending.count_call(self.function))
        }))
    }

    /// Does some of the routine's work, with its privileges and settings.
    fn enter<T>(self, work: impl Future<Output = Result<T>>) -> impl Future<Output = Result<T>> {
        let Call { backend, function, .. } = self;
        nested(backend, async move {
            let _user = backend.session.security.act_as(function.security_definer.then_some(function.owner));
            let timer = FunctionTimer::start(backend, function);
            with_settings(backend, function, work).await.inspect(|_| timer.into_iter().for_each(|it| it.stop(backend)))
        })
    }

    fn compiled(&self) -> Result<Compiled> {
        let (backend, function) = (self.backend, self.function);
        let (cache, key) = (&RoutineState::of(backend).compiled, (function.oid, self.trigger.map(|it| it.trigger.oid)));
        if cache.borrow().0 != backend.session.seen_catalog_generation() {
            cache.replace((backend.session.seen_catalog_generation(), BTreeMap::new()));
        }
        if let Some(compiled) = cache.borrow().1.get(&key).filter(|_| function.oid != Oid::INVALID) {
            return Ok(compiled.clone());
        }
        let compiled = match &function.body {
            FunctionBody::Plpgsql(text) => {
                let compiled = plpgsql::compile(backend, function, text);
                Compiled::Plpgsql(Rc::new(if function.oid == Oid::INVALID {
                    compiled
                } else {
                    compiled.map_err(|it| it.within_query(text))
                }?))
            }
            _ => Compiled::Sql(Rc::new(sql_function::Body::new(backend, function)?)),
        };
        cache.borrow_mut().1.insert(key, compiled.clone());
        Ok(compiled)
    }

    pub fn runner(&self) -> Result<Runner<'a>> {
        let view = match (self.function.volatility, self.view) {
            (Volatility::Volatile, _) => None,
            (_, Some(view)) => Some(view.clone()),
            (_, None) => Some(self.backend.view()?),
        };
        Ok(Runner { backend: self.backend, view, collation: self.collation })
    }
}

/// Runs the statements of a routine apart from the statement that calls it.
pub async fn nested<T>(backend: &Backend, body: impl Future<Output = Result<T>>) -> Result<T> {
    let routines = RoutineState::of(backend);
    let depth = routines.depth.get();
    let stack = std::ptr::from_ref(&std::hint::black_box(0u8)).addr();
    if depth == 0 {
        routines.stack_start.set(stack);
    }
    if depth >= MAX_DEPTH || stack.abs_diff(routines.stack_start.get()) > crate::STACK_SIZE / 2 {
        bail!(STATEMENT_TOO_COMPLEX, "stack depth limit exceeded");
    }
    routines.depth.set(depth + 1);
    let _block = backend.transaction.block.enter_routine();
    let outcome = Deferred::of(backend).apart(body).await;
    routines.depth.set(depth);
    outcome
}

/// Runs `body` with the function's `SET` clauses in force.
async fn with_settings<T>(backend: &Backend, function: &Function, body: impl Future<Output = Result<T>>) -> Result<T> {
    if function.settings.is_empty() {
        return body.await;
    }
    let saved = backend.session.settings.local_entries(function.settings.iter().map(|(name, _)| name.as_str()));
    let set = |(name, value): &(String, String)| {
        tuplock_backend::set::set_setting(backend, name, Some(value), tuplock_settings::Scope::Local)
    };
    let outcome = match function.settings.iter().try_for_each(set) {
        Ok(()) => body.await,
        Err(error) => Err(error),
    };
    backend.session.settings.restore_local(saved);
    backend.apply_settings();
    outcome
}

impl RoutineState {
    #[inline]
    pub fn of(backend: &Backend) -> &RoutineState {
        backend.attached.get()
    }
}
