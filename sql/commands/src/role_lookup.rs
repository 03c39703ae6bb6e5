//! Finds the roles that a command names, and keeps them from being dropped.

use std::collections::BTreeSet;

use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_catalog::{Catalog, Grant, Namespace};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::RoleSpec;

/// Refuses `PUBLIC`, which is not a role.
pub fn resolve(backend: &Backend, role: &RoleSpec) -> Result<Oid> {
    match role {
        RoleSpec::Named(name) => named(&backend.catalog(), name),
        RoleSpec::CurrentUser => Ok(backend.current_user()),
        RoleSpec::SessionUser => Ok(backend.session.session_user()),
        RoleSpec::Public => Err(missing("public")),
    }
}

pub fn named(catalog: &Catalog, name: &str) -> Result<Oid> {
    catalog.role_named(name).map(|role| role.oid).ok_or_else(|| missing(name))
}

pub fn missing(name: &str) -> Error {
    error!(UNDEFINED_OBJECT, "role \"{name}\" does not exist")
}

/// Keeps roles from being dropped until this transaction has committed what refers to them.
pub async fn depend_on(backend: &Backend, roles: impl IntoIterator<Item = Oid>) -> Result<()> {
    for role in roles.into_iter().filter(|role| !is_pinned(*role)) {
        depend_on_shared(backend, Namespace::Roles, role).await?;
    }
    Ok(())
}

/// Locks a role or a database against being dropped, and fails if that has just happened.
pub async fn depend_on_shared(backend: &Backend, namespace: Namespace, oid: Oid) -> Result<()> {
    backend.lock(backend.object_tag(namespace, oid), LockMode::AccessShare).await?;
    if backend.catalog().get(oid).is_none() {
        let noun = if namespace == Namespace::Roles { "role" } else { "database" };
        bail!(UNDEFINED_OBJECT, "{noun} {oid} was concurrently dropped");
    }
    Ok(())
}

/// Whether it is part of the system, and so can never be dropped.
pub fn is_pinned(role: Oid) -> bool {
    role < Oid::FIRST_USER
}

pub fn mentioned(list: &[Grant]) -> BTreeSet<Oid> {
    list.iter().flat_map(|grant| [grant.grantee, grant.grantor]).collect()
}
