//! Temporary tables: a schema for each session that has any, `ON COMMIT`, and the clean-up when the session ends.

use std::rc::Rc;

use tuplock_base::{Oid, Result, bail, error};

use super::{drop, truncate};
use crate::backend::Backend;
use crate::catalog::acl::Privileges;
use crate::catalog::relation::OnCommit;
use crate::catalog::{Catalog, Object, Relation, RelationKind, Schema, bootstrap};
use crate::locks;

pub fn is_temporary_schema(schema: &Schema) -> bool {
    schema.name.starts_with("pg_temp_")
}

/// Whether an object is a temporary schema, or is in one.
pub fn is_temporary(catalog: &Catalog, object: &Object) -> bool {
    match object.as_schema() {
        Some(schema) => is_temporary_schema(schema),
        None => object.references().first().and_then(|it| catalog.get(*it)).is_some_and(|it| is_temporary(catalog, it)),
    }
}

fn own_schema(backend: &Backend) -> Option<Oid> {
    backend.session.has_temp_schema.get().then(|| Some(backend.find_schema(&backend.catalog(), "pg_temp")?.oid))?
}

/// The session's own, made if need be.
pub async fn schema(backend: &Backend) -> Result<Oid> {
    let catalog = backend.catalog();
    if let Some(database) = catalog.database(backend.database)
        && !catalog.database_privileges(backend.current_user(), database).contains(Privileges::TEMPORARY)
    {
        bail!(INSUFFICIENT_PRIVILEGE, "permission denied to create temporary tables in database \"{}\"", database.name);
    }
    if let Some(oid) = own_schema(backend) {
        return Ok(oid);
    }
    let oid = backend.engine.new_oid();
    backend.session.has_temp_schema.set(true);
    backend
        .editor()
        .create(Schema { oid, name: backend.temp_schema_name(), owner: bootstrap::SUPERUSER, acl: None, comment: None })
        .await?;
    Ok(oid)
}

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
            OnCommit::DeleteRows if table.has_heap() && backend.heap_pages(table)? > 0 => {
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
