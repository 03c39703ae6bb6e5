//! Statements that have no plan: DDL and maintenance.

use std::rc::Rc;

use tuplock_base::{Error, Result};
use tuplock_syntax::ast::Statement;
use tuplock_types::Datum;

use crate::backend::Backend;
use crate::client::Field;

pub enum Outcome {
    /// The tag is the statement's own.
    Done,
    /// As `SELECT 3` or `COPY 3`.
    Tagged(String),
    /// In the columns that [`fields`] gives.
    Rows(Vec<Vec<Datum>>),
}

/// The columns of a command that returns rows.
pub fn fields(_statement: &Statement) -> Option<Vec<Field>> {
    None
}

/// Runs a command in the current transaction. The session has dealt with those that are about itself.
pub async fn run(_backend: &Rc<Backend>, statement: &Statement) -> Result<Outcome> {
    Err(Error::unsupported(statement.tag()))
}

/// Carries out the `ON COMMIT` of temporary tables.
pub async fn before_commit(_backend: &Rc<Backend>) -> Result<()> {
    Ok(())
}

/// Drops a session's temporary objects, in the current transaction: at its end, and for `DISCARD TEMP`.
pub async fn drop_temporary(_backend: &Rc<Backend>) -> Result<()> {
    Ok(())
}
