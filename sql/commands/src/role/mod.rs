//! Roles.
//!
//! Whoever makes an object depend on a role holds AccessShareLock on it, and `DROP ROLE` takes AccessExclusiveLock
//! before it looks for such objects. So nothing ever refers to a role that is gone.

mod attributes;
mod dependents;
pub mod membership;
pub mod password;

use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_catalog::Role;
use tuplock_syntax::ast::RoleSpec;

pub use attributes::{alter, create, require_ordinary_name};
pub use dependents::{drop, drop_owned, reassign_owned};

use crate::role_lookup::resolve;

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

/// Checks the connection limit of a role or a database, where -1 means no limit.
pub fn connection_limit(written: i64) -> Result<Option<u32>> {
    match u32::try_from(written) {
        Ok(limit) => Ok(Some(limit)),
        Err(_) if written == -1 => Ok(None),
        Err(_) => bail!(INVALID_PARAMETER_VALUE, "invalid connection limit: {written}"),
    }
}
