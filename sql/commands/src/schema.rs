//! `CREATE SCHEMA` and `ALTER SCHEMA`. Neither locks the schema, so neither waits for those who use it.

use std::rc::Rc;

use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_catalog::default_privileges::Class;
use tuplock_catalog::object::is_temporary_schema;
use tuplock_catalog::{Namespace, Part, Schema, bootstrap, names};
use tuplock_settings::{Privilege, Scope};
use tuplock_syntax::ast::{CreateSchema, SchemaChange, Statement};
use tuplock_syntax::quote_identifier;

use crate::initial_privileges::for_new;
use crate::lookup::already_exists;
use crate::{owner, role_lookup};

pub async fn create(backend: &Rc<Backend>, statement: &CreateSchema) -> Result<()> {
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
    let schema = Schema {
        oid: backend.engine.new_oid(),
        name: name.into(),
        owner,
        acl,
        facet_grants: Vec::new(),
        comment: None,
    };
    backend.editor().create(schema).await?;
    role_lookup::depend_on(backend, [owner]).await?;
    if statement.elements.is_empty() { Ok(()) } else { fill(backend, name, owner, &statement.elements).await }
}

/// Runs the elements as the schema's owner, with the schema at the front of the search path.
async fn fill(backend: &Rc<Backend>, schema: &str, owner: Oid, elements: &[Statement]) -> Result<()> {
    let mut elements = elements.iter().map(|it| placed(it.clone(), schema)).collect::<Result<Vec<_>>>()?;
    elements.sort_by_key(|(rank, _)| *rank);
    let (session, outer) = (&backend.session, backend.session.settings.values().search_path.clone());
    let path: Vec<_> = [schema].into_iter().chain(outer.iter().map(String::as_str)).map(quote_identifier).collect();
    let _user = session.security.act_as((owner != backend.current_user()).then_some(owner));
    session.settings.begin_subtransaction();
    let outcome = async {
        session.settings.set("search_path", Some(&path.join(", ")), Scope::Local, Privilege::Ordinary)?;
        backend.apply_settings();
        for (_, element) in &elements {
            crate::run(backend, element, None).await?;
        }
        Ok(())
    };
    let outcome = outcome.await;
    session.settings.abort_subtransaction();
    backend.apply_settings();
    outcome
}

/// Puts an element in the schema, and ranks it after the kinds that it may need.
fn placed(mut element: Statement, schema: &str) -> Result<(u8, Statement)> {
    let (rank, name) = match &mut element {
        Statement::CreateSequence(it) => (0, &mut it.name),
        Statement::CreateTable(it) => (1, &mut it.table.name),
        Statement::CreateView(it) => (2, &mut it.name),
        Statement::CreateIndex(it) if it.concurrently => {
            bail!(ACTIVE_SQL_TRANSACTION, "CREATE INDEX CONCURRENTLY cannot be executed from a function")
        }
        Statement::CreateIndex(it) => (3, &mut it.table.name),
        Statement::CreateTrigger(it) => (4, &mut it.table),
        _ => return Ok((5, element)),
    };
    if let Some(other) = name.schema.replace(schema.into()).filter(|it| it != schema) {
        bail!(
            INVALID_SCHEMA_DEFINITION,
            "CREATE specifies a schema ({other}) different from the one being created ({schema})"
        );
    }
    Ok((rank, element))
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
