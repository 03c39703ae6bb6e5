//! How the executor calls what users define. A routine can run any statement, even a command, so the code that does
//! that lies above this crate, and is reached through one trait.

pub mod fold;
pub mod result;
pub mod value;

use std::cell::OnceCell;
use std::rc::Rc;

use futures_util::future::LocalBoxFuture;
use tuplock_analyze::UserCall;
use tuplock_backend::{Backend, ReadView};
use tuplock_base::{Oid, Result};
use tuplock_catalog::Function;
use tuplock_syntax::ast;
use tuplock_types::{Datum, Type};

pub use fold::fold_immutable;
pub use value::{Output, Value, convert, record, require_columns, spread};

use crate::trigger::Invocation;

pub type Pending<'a, T> = LocalBoxFuture<'a, Result<T>>;

/// A call of a function in an expression or in `FROM`.
#[derive(Clone, Copy)]
pub struct FunctionCall<'a> {
    pub oid: Oid,
    pub args: &'a [Datum],
    pub types: &'a [Type],
    /// The collation of the arguments, unless it is the default.
    pub collation: Option<Oid>,
    /// What the calling statement sees.
    pub view: Option<&'a ReadView>,
}

pub trait Routines {
    /// Returns the function's one value, or those of its set.
    fn call<'a>(&self, backend: &'a Rc<Backend>, call: FunctionCall<'a>) -> Pending<'a, Vec<Datum>>;

    fn start_set<'a>(
        &self,
        backend: &'a Rc<Backend>,
        call: FunctionCall<'a>,
        reader: Reader,
    ) -> Pending<'a, Box<dyn ValueSet>>;

    /// Returns the row that the trigger's function returned, or null.
    fn fire<'a>(&self, backend: &'a Rc<Backend>, invocation: &'a Invocation<'a>) -> Pending<'a, Datum>;

    /// Calls the function of an event trigger.
    fn fire_event<'a>(&self, backend: &'a Rc<Backend>, function: Oid, event: &'a str, tag: &'a str) -> Pending<'a, ()>;

    /// Returns the values of the procedure's outputs.
    fn call_procedure<'a>(&self, backend: &'a Rc<Backend>, call: &'a UserCall) -> Pending<'a, Vec<Datum>>;

    /// Runs `DO`.
    fn run_block<'a>(
        &self,
        backend: &'a Rc<Backend>,
        language: Option<&'a str>,
        code: &'a ast::Source,
    ) -> Pending<'a, ()>;

    /// Checks the body of a new function, under its own settings.
    fn validate<'a>(&self, backend: &'a Rc<Backend>, function: &'a Function) -> Pending<'a, ()>;
}

/// The values of a set-returning function, which it may make only as they are asked for.
pub trait ValueSet {
    fn next<'a>(&'a mut self, backend: &'a Rc<Backend>) -> Pending<'a, Option<Datum>>;
}

#[derive(Default)]
struct Installed(OnceCell<&'static dyn Routines>);

/// This must be called before the first statement of the backend's session.
pub fn install(backend: &Backend, routines: &'static dyn Routines) {
    backend.session.attached.get::<Installed>().0.get_or_init(|| routines);
}

pub fn routines(backend: &Backend) -> &'static dyn Routines {
    *backend.session.attached.get::<Installed>().0.get().expect("whoever makes a backend installs its routines")
}

/// Where the call stands.
#[derive(Clone, Copy, PartialEq)]
pub enum Reader {
    SelectList,
    From,
}
