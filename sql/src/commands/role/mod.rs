//! Roles.
//!
//! Whoever makes an object depend on a role holds AccessShareLock on it, and `DROP ROLE` takes AccessExclusiveLock
//! before it looks for such objects. So nothing ever refers to a role that is gone.

use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::RoleSpec;

use crate::backend::Backend;
use crate::catalog::{Catalog, Namespace};

fn missing(name: &str) -> Error {
    error!(UNDEFINED_OBJECT, "role \"{name}\" does not exist")
}

pub fn named(catalog: &Catalog, name: &str) -> Result<Oid> {
    catalog.role_named(name).map(|role| role.oid).ok_or_else(|| missing(name))
}

/// `PUBLIC` is no role.
pub fn resolve(backend: &Backend, role: &RoleSpec) -> Result<Oid> {
    match role {
        RoleSpec::Named(name) => named(&backend.catalog(), name),
        RoleSpec::CurrentUser => Ok(backend.current_user()),
        RoleSpec::SessionUser => Ok(backend.session_user()),
        RoleSpec::Public => Err(missing("public")),
    }
}

/// Whether it is part of the system, and so can never be dropped.
fn is_pinned(role: Oid) -> bool {
    role < Oid::FIRST_USER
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

/// Of a role or a database, where -1 is no limit.
pub fn connection_limit(written: i64) -> Result<Option<u32>> {
    match u32::try_from(written) {
        Ok(limit) => Ok(Some(limit)),
        Err(_) if written == -1 => Ok(None),
        Err(_) => bail!(INVALID_PARAMETER_VALUE, "invalid connection limit: {written}"),
    }
}
