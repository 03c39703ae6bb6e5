//! The privileges that a new object starts with.

use tuplock_backend::Backend;
use tuplock_base::{Oid, Result};
use tuplock_catalog::Acl;
use tuplock_catalog::default_privileges::{Class, Scope};

use crate::role_lookup::{self, mentioned};

/// The grants of an object that `owner` is creating. Their roles cannot be dropped meanwhile.
pub async fn for_new(backend: &Backend, class: Class, owner: Oid, schema: Option<Oid>) -> Result<Acl> {
    let acl = Scope { owner, schema, class }.initial_acl(&backend.catalog());
    role_lookup::depend_on(backend, mentioned(acl.as_deref().unwrap_or_default())).await?;
    Ok(acl)
}
