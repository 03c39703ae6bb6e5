//! `CREATE SCHEMA` and `ALTER SCHEMA`. Neither locks the schema, so neither waits for those who use it.

use tuplock_backend::Backend;
use tuplock_base::{Error, Result, error};
use tuplock_catalog::default_privileges::Class;
use tuplock_catalog::object::is_temporary_schema;
use tuplock_catalog::{Namespace, Part, Schema, bootstrap, names};
use tuplock_syntax::ast::{CreateSchema, SchemaChange};

use crate::initial_privileges::for_new;
use crate::lookup::already_exists;
use crate::{owner, role_lookup};

pub async fn create(backend: &Backend, statement: &CreateSchema) -> Result<()> {
    let (catalog, user) = (backend.catalog(), backend.current_user());
    let owner = statement.owner.as_ref().map_or(Ok(user), |owner| role_lookup::resolve(backend, owner))?;
    let name = statement.name.as_deref().unwrap_or(catalog.name_of(owner));
    catalog.require_create_on_database(user)?;
    catalog.require_can_set_role(user, owner)?;
    require_unreserved(name)?;
    if catalog.schema_named(name).is_some() {
        return already_exists(backend, taken(name), statement.if_not_exists);
    }
    let acl = for_new(backend, Class::Schemas, owner, None).await?;
    let schema = Schema { oid: backend.engine.new_oid(), name: name.into(), owner, acl, comment: None };
    backend.editor().create(schema).await?;
    role_lookup::depend_on(backend, [owner]).await
}

pub async fn alter(backend: &Backend, name: &str, change: &SchemaChange) -> Result<()> {
    let (catalog, user) = (backend.catalog(), backend.current_user());
    let schema = catalog.find(Namespace::Schemas, name).ok_or_else(|| names::missing_schema(name))?;
    let to = match change {
        SchemaChange::Owner(to) => return owner::set_owner(backend, schema, role_lookup::resolve(backend, to)?).await,
        SchemaChange::Rename(to) => to.clone(),
    };
    if catalog.schema_named(&to).is_some() {
        return Err(taken(&to));
    }
    catalog.require_owner_of(user, schema)?;
    catalog.require_create_on_database(user)?;
    require_unreserved(&to)?;
    if bootstrap::is_system_schema(schema.oid()) || schema.as_schema().is_some_and(|it| is_temporary_schema(it)) {
        return Err(Error::unsupported("renaming a system schema"));
    }
    backend.editor().edit(schema.oid(), Part::Main, move |schema: &mut Schema| schema.name.clone_from(&to)).await
}

fn taken(name: &str) -> Error {
    error!(DUPLICATE_SCHEMA, "schema \"{name}\" already exists")
}

fn require_unreserved(name: &str) -> Result<()> {
    if name.starts_with("pg_") {
        return Err(error!(RESERVED_NAME, "unacceptable schema name \"{name}\"")
            .detail("The prefix \"pg_\" is reserved for system schemas."));
    }
    Ok(())
}
