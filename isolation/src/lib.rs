//! Drives sessions: through an isolation spec, through every interleaving, or through a migration.
//!
//! A [`Spec`] is read from PostgreSQL's isolation spec format. [`run`] plays it on any [`SpecServer`] and prints what
//! PostgreSQL's `isolationtester` would. [`Expected`] compares that with the output on file.
//!
//! An [`Explorer`] searches for deadlocks and anomalies, and a [`Tracer`] reports what a migration locks. Both read
//! their [`Script`]s as psql does.

mod embedded;
mod expected;
mod explore;
mod layout;
mod prose;
mod remote;
mod runner;
mod sandbox;
mod script;
mod server;
mod spec;
mod trace;

pub use embedded::{Setup, run_embedded};
pub use expected::{Expected, find_specs};
pub use explore::{Exploration, Explorer, Find, Program, ProgramFailure, Seat};
pub use remote::Remote;
pub use runner::{RunError, STEP_TIMEOUT, run};
pub use script::{
    InputError, Loader, Psql, PsqlAnswer, Script, ScriptPlace, load_statistics, scripts_and_folders, sql_files,
};
pub use server::{Diagnostic, Response, SpecConnection, SpecServer};
pub use spec::{Marker, PermutationStep, Spec, SpecError, SpecSession, Step, StepId};
pub use trace::{Trace, Tracer};
