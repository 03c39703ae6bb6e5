//! `COPY` between a table and the client. The server's files and programs are out of reach.

mod fields;
mod from;
mod input;
mod options;
mod to;

use std::rc::Rc;
use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_base::{Error, Result, bail, error};
use tuplock_catalog::{NameScope, Relation};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::{CopyDirection, CopyEndpoint, CopyStatement, CopySubject, QualifiedName};

use crate::Outcome;

pub async fn run(backend: &Rc<Backend>, statement: &CopyStatement) -> Result<Outcome> {
    if statement.endpoint != CopyEndpoint::Client {
        let hint = "COPY with STDIN or STDOUT works, and so does psql's \\copy.";
        return Err(Error::unsupported("COPY with a file or a program on the server").hint(hint));
    }
    let count = match (&statement.subject, statement.direction) {
        (CopySubject::Table { name, columns }, CopyDirection::From) => {
            from::run(backend, statement, name, columns).await?
        }
        _ => to::run(backend, statement).await?,
    };
    Ok(Outcome::Tagged(format!("COPY {count}")))
}

/// Privileges are checked only once the lock is held.
async fn open(backend: &Backend, name: &QualifiedName, mode: LockMode) -> Result<Arc<Relation>> {
    let relation = backend.open_relation(name, mode, |_, _| Ok(())).await?;
    if relation.as_index().is_some() {
        let error = error!(WRONG_OBJECT_TYPE, "cannot open relation \"{}\"", relation.name);
        return Err(error.detail(relation.wrong_kind_detail()));
    }
    if backend.is_temporary_of_another(&relation) {
        bail!(FEATURE_NOT_SUPPORTED, "cannot access temporary tables of other sessions");
    }
    Ok(relation)
}

/// The positions of the named columns, or of all that are not generated.
fn columns_of(table: &Relation, names: &[String]) -> Result<Vec<usize>> {
    if names.is_empty() {
        return Ok(table
            .live_columns()
            .filter(|(_, column)| !column.is_generated())
            .map(|(position, _)| position)
            .collect());
    }
    let mut positions = Vec::new();
    for name in names {
        let position = table.require_column(name)?;
        if table.columns[position].is_generated() {
            let error = error!(INVALID_COLUMN_REFERENCE, "column \"{name}\" is a generated column");
            return Err(error.detail("Generated columns cannot be used in COPY."));
        }
        if positions.contains(&position) {
            bail!(DUPLICATE_COLUMN, "column \"{name}\" specified more than once");
        }
        positions.push(position);
    }
    Ok(positions)
}

/// What a file in the binary format begins with.
const SIGNATURE: &[u8] = b"PGCOPY\n\xff\r\n\0";
