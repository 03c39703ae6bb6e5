//! Drives several sessions through an isolation spec.
//!
//! A [`Spec`] is read from PostgreSQL's isolation spec format. [`run`] plays it on any [`Server`] and prints what
//! PostgreSQL's `isolationtester` would. [`Expected`] compares that with the output on file.

mod embedded;
mod expected;
mod remote;
mod runner;
mod script;
mod server;
mod spec;

pub use embedded::run_embedded;
pub use expected::{Expected, find_specs};
pub use remote::Remote;
pub use runner::{RunError, STEP_TIMEOUT, run};
pub use script::{Answer, InputError, Place, Psql, Script, sql_files};
pub use server::{Connection, Event, Message, Server};
pub use spec::{Blocker, Session, Spec, SpecError, Step, StepId, Turn};
