//! `OWNER TO`. Nobody can give an object to a role that they could not become, or that could not have made it.

use tuplock_backend::Backend;
use tuplock_base::{Oid, Result, Severity, bail, error};
use tuplock_catalog::{NameScope, Object, Part, Privileges, Relation, grants, locks};
use tuplock_settings::{Privilege, Scope};
use tuplock_syntax::ast::RoleSpec;

use crate::lookup::may_create_database;
use crate::role_lookup;

/// Runs a security-restricted operation: with the owner's privileges, with a search path that the caller has no say in,
/// and with no lasting change to the session.
pub async fn as_owner<T>(backend: &Backend, relation: &Relation, work: impl Future<Output = Result<T>>) -> Result<T> {
    let leave = become_owner(backend, relation)?;
    let outcome = work.await;
    leave();
    outcome
}

/// Begins what [`as_owner`] does. The caller must end it with the function that this returns.
pub fn become_owner(backend: &Backend, relation: &Relation) -> Result<impl FnOnce()> {
    let (settings, restriction) = (&backend.session.settings, backend.session.security.restrict_to(relation.owner));
    settings.begin_subtransaction();
    let leave = move || {
        settings.abort_subtransaction();
        drop(restriction);
        backend.apply_settings();
    };
    if let Err(error) = settings.set("search_path", Some("pg_catalog, pg_temp"), Scope::Local, Privilege::Ordinary) {
        leave();
        return Err(error);
    }
    backend.apply_settings();
    Ok(leave)
}

/// `ALTER TABLE OWNER TO`. The caller holds the lock.
pub async fn set_relation_owner(backend: &Backend, relation: &Relation, new_owner: &RoleSpec) -> Result<()> {
    let (new_owner, catalog, name) = (role_lookup::resolve(backend, new_owner)?, backend.catalog(), &relation.name);
    let relation = catalog.open(relation.oid)?;
    if relation.owner == new_owner {
        return Ok(());
    }
    if relation.as_index().is_some() {
        let warning = error!(WRONG_OBJECT_TYPE, "cannot change owner of index \"{name}\"");
        backend.notice(warning.hint("Change the ownership of the index's table instead.").severity(Severity::Warning));
        return Ok(());
    }
    if let Some((table, _)) = relation.as_sequence().and_then(|sequence| sequence.owned_by) {
        return Err(error!(FEATURE_NOT_SUPPORTED, "cannot change owner of sequence \"{name}\"")
            .detail(format!("Sequence \"{name}\" is linked to table \"{}\".", catalog.name_of(table))));
    }
    set_owner(backend, &Object::Relation(relation.clone()), new_owner).await
}

pub async fn set_large_object_owner(backend: &Backend, number: &str, new_owner: &RoleSpec) -> Result<()> {
    let new_owner = role_lookup::resolve(backend, new_owner)?;
    set_owner(backend, &crate::address::lock_large_object(backend, number, locks::ALTER).await?, new_owner).await
}

/// Changes an object's owner, after checking that the current user may do so.
pub async fn set_owner(backend: &Backend, object: &Object, new_owner: Oid) -> Result<()> {
    if object.owner() == Some(new_owner) {
        return Ok(());
    }
    if !backend.is_superuser() {
        require_may_give(backend, object, new_owner)?;
    }
    transfer(backend, object.oid(), new_owner).await
}

/// Changes an object's owner with no checks. A table takes its indexes and its own sequences along.
pub async fn transfer(backend: &Backend, oid: Oid, new_owner: Oid) -> Result<()> {
    hand_over(backend, oid, new_owner).await?;
    role_lookup::depend_on(backend, [new_owner]).await?;
    let catalog = backend.catalog();
    if let Some(multirange) = catalog.get(oid).and_then(|it| it.as_data_type()?.ty.multirange_type()) {
        hand_over(backend, multirange.oid(), new_owner).await?;
    }
    let relations = catalog.referrers(oid).filter_map(Object::as_relation);
    let sequences = relations.filter(|it| it.as_sequence().and_then(|it| it.owned_by).is_some_and(|by| by.0 == oid));
    for part in catalog.indexes(oid).map(|(index, _)| index).chain(sequences) {
        backend.lock_relation(part.oid, locks::ALTER).await?;
        hand_over(backend, part.oid, new_owner).await?;
    }
    Ok(())
}

fn require_may_give(backend: &Backend, object: &Object, new_owner: Oid) -> Result<()> {
    let (catalog, user) = (backend.catalog(), backend.current_user());
    catalog.require_owner_of(user, object)?;
    catalog.require_can_set_role(user, new_owner)?;
    let may_create_in = |schema| {
        catalog.schema(schema).map_or(Ok(()), |it| catalog.require_on_schema(new_owner, it, Privileges::CREATE))
    };
    match object {
        Object::Database(_) if !may_create_database(backend) => {
            bail!(INSUFFICIENT_PRIVILEGE, "permission denied to change owner of database")
        }
        Object::Schema(_) => catalog.require_create_on_database(user),
        Object::Relation(relation) => match catalog.schema(relation.schema) {
            Some(schema) if schema.name != backend.temp_schema_name() => {
                catalog.require_on_schema(new_owner, schema, Privileges::CREATE)
            }
            _ => Ok(()),
        },
        Object::Collation(it) => may_create_in(it.schema),
        Object::DataType(it) => may_create_in(it.schema),
        Object::Function(it) => may_create_in(it.schema),
        Object::Auxiliary(it) if let Some(wrapper) = it.as_server().and_then(|it| catalog.auxiliary(it.wrapper)) => {
            catalog.require_use(new_owner, wrapper)
        }
        Object::Auxiliary(it) if let Some(publication) = it.as_publication() => {
            let has_schemas = catalog.memberships(it.oid).any(|(_, it)| catalog.schema(it.object).is_some());
            if (publication.all_tables || has_schemas) && !catalog.is_superuser(new_owner) {
                bail!(INSUFFICIENT_PRIVILEGE, "permission denied to change owner of publication \"{}\"", it.name);
            }
            catalog.require_create_on_database(new_owner)
        }
        Object::Auxiliary(it) => it.schema.map_or(Ok(()), may_create_in),
        Object::TextSearch(it) => may_create_in(it.schema),
        _ => Ok(()),
    }
}

async fn hand_over(backend: &Backend, oid: Oid, new_owner: Oid) -> Result<()> {
    let edit = move |object: &mut Object| {
        let (Some(owner), acl) = object.access_mut() else { return };
        if let Some(Some(list)) = acl {
            grants::change_owner(list, *owner, new_owner);
        }
        let old = std::mem::replace(owner, new_owner);
        for (_, list) in object.facet_grants_mut().into_iter().flatten() {
            grants::change_owner(list, old, new_owner);
        }
    };
    backend.editor().edit(oid, Part::Main, edit).await
}
