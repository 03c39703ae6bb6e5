//! Temporary tables: a schema for each session that has any, `ON COMMIT`, and the clean-up when the session ends.

use std::rc::Rc;

use tuplock_backend::Backend;
use tuplock_base::{Result, error};
use tuplock_catalog::{Catalog, Object, OnCommit, Relation, RelationKind, locks};

use crate::temporary_schema::own_schema;
use crate::{drop, truncate};

/// Carries out `ON COMMIT`.
pub async fn before_commit(backend: &Rc<Backend>) -> Result<()> {
    let Some(schema) = own_schema(backend) else { return Ok(()) };
    let (catalog, mut dropped) = (backend.catalog(), Vec::new());
    for table in catalog.referrers(schema).filter_map(Object::as_relation) {
        let RelationKind::Table(definition) = &table.kind else { continue };
        if definition.on_commit == OnCommit::DeleteRows {
            require_emptied_together(&catalog, table)?;
        }
        match definition.on_commit {
            OnCommit::Drop => dropped.push(table.oid),
            OnCommit::DeleteRows if table.has_heap() && backend.stores().heap_pages(table)? > 0 => {
                backend.lock_relation(table.oid, locks::TRUNCATE).await?;
                Box::pin(truncate::empty(backend, table)).await?;
            }
            OnCommit::DeleteRows | OnCommit::PreserveRows => {}
        }
    }
    Box::pin(drop::quietly(backend, &dropped)).await
}

/// Emptying a table must leave no rows that refer to it.
fn require_emptied_together(catalog: &Catalog, table: &Relation) -> Result<()> {
    let is_emptied =
        |it: &Relation| matches!(&it.kind, RelationKind::Table(it) if it.on_commit == OnCommit::DeleteRows);
    let Some(other) = truncate::referencing_tables(catalog, table.oid).into_iter().find(|it| !is_emptied(it)) else {
        return Ok(());
    };
    Err(error!(FEATURE_NOT_SUPPORTED, "unsupported ON COMMIT and foreign key combination").detail(format!(
        "Table \"{}\" references \"{}\", but they do not have the same ON COMMIT setting.",
        other.name, table.name
    )))
}

/// Drops the session's temporary objects in the current transaction: at its end, and for `DISCARD TEMP`.
pub async fn drop_temporary(backend: &Rc<Backend>) -> Result<()> {
    drop::quietly(backend, own_schema(backend).as_slice()).await
}
