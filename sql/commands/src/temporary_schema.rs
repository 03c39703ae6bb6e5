//! The schema of a session's temporary objects.

use tuplock_backend::Backend;
use tuplock_base::{Oid, Result, bail};
use tuplock_catalog::{NameScope, Privileges, Schema, bootstrap};

pub fn own_schema(backend: &Backend) -> Option<Oid> {
    backend.session.temp_schema.may_exist().then(|| Some(backend.find_schema(&backend.catalog(), "pg_temp")?.oid))?
}

/// Returns the session's temporary schema, and creates it if need be.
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
    backend.session.temp_schema.note_creation();
    backend
        .editor()
        .create(Schema {
            oid,
            name: backend.temp_schema_name(),
            owner: bootstrap::SUPERUSER,
            acl: None,
            facet_grants: Vec::new(),
            comment: None,
        })
        .await?;
    Ok(oid)
}
