//! Roles.
//!
//! Whoever makes an object depend on a role holds AccessShareLock on it, and `DROP ROLE` takes AccessExclusiveLock
//! before it looks for such objects. So nothing ever refers to a role that is gone.

mod attributes;
mod dependents;
pub mod membership;
pub mod password;

use std::sync::Arc;

use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::RoleSpec;

pub use attributes::{alter, create, require_ordinary_name};
pub use dependents::{drop, drop_owned, reassign_owned};

use crate::backend::Backend;
use crate::catalog::{Catalog, Namespace, Role};

pub fn missing(name: &str) -> Error {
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

fn resolve_all(backend: &Backend, roles: &[RoleSpec]) -> Result<Vec<Oid>> {
    roles.iter().map(|role| resolve(backend, role)).collect()
}

fn get(backend: &Backend, oid: Oid) -> Result<Arc<Role>> {
    backend.catalog().role(oid).cloned().ok_or_else(|| error!(UNDEFINED_OBJECT, "role {oid} was concurrently dropped"))
}

fn denied(deed: &str, detail: impl Into<String>) -> Error {
    error!(INSUFFICIENT_PRIVILEGE, "permission denied to {deed}").detail(detail)
}

pub fn may_create_roles(backend: &Backend) -> bool {
    backend.catalog().role(backend.current_user()).is_some_and(|role| role.superuser || role.create_role)
}

/// Fails unless the current user may alter, rename or drop the role, which `verb` says.
fn require_may_manage(backend: &Backend, role: &Role, verb: &str) -> Result<()> {
    let detail = if role.superuser && !backend.is_superuser() {
        format!("Only roles with the SUPERUSER attribute may {verb} roles with the SUPERUSER attribute.")
    } else if !may_create_roles(backend) || !backend.catalog().is_admin_of(backend.current_user(), role.oid) {
        let name = &role.name;
        format!(
            "Only roles with the CREATEROLE attribute and the ADMIN option on role \"{name}\" may {verb} this role."
        )
    } else {
        return Ok(());
    };
    Err(denied(&format!("{verb} role"), detail))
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
