//! `ALTER DEFAULT PRIVILEGES`, and its effect on a new object.

use tuplock_backend::Backend;
use tuplock_base::{Result, bail};
use tuplock_catalog::default_privileges::{Class, DefaultPrivileges, Scope};
use tuplock_catalog::{Facet, Grants, Namespace, Privileges, names};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::{self, ObjectKind, RoleSpec};

use crate::grant::{self, Request};
use crate::role_lookup;

pub async fn alter(backend: &Backend, statement: &ast::Grant, roles: &[RoleSpec], schemas: &[String]) -> Result<()> {
    if statement.privileges.iter().any(|it| !it.columns.is_empty()) {
        bail!(INVALID_GRANT_OPERATION, "default privileges cannot be set for columns");
    }
    let (class, valid) = match statement.kind {
        ObjectKind::Sequence => (Class::Sequences, Privileges::ALL),
        ObjectKind::Function => (Class::Functions, Privileges::ALL),
        ObjectKind::Schema => (Class::Schemas, Privileges::ALL),
        ObjectKind::Type => (Class::Types, Privileges::ALL),
        ObjectKind::LargeObject => (Class::LargeObjects, Privileges::ALL),
        _ => (Class::Relations, Privileges::OF_TABLE),
    };
    let request = Request::of(backend, statement)?;
    if !valid.contains(request.privileges.unwrap_or_default()) {
        bail!(INVALID_GRANT_OPERATION, "invalid privilege type USAGE for relation");
    }
    for owner in if roles.is_empty() { &[RoleSpec::CurrentUser] } else { roles } {
        let (catalog, owner) = (backend.catalog(), role_lookup::resolve(backend, owner)?);
        if !catalog.has_privileges_of(backend.current_user(), owner) {
            bail!(INSUFFICIENT_PRIVILEGE, "permission denied to change default privileges");
        }
        if schemas.is_empty() {
            change(backend, Scope { owner, schema: None, class }, &request).await?;
        }
        for name in schemas {
            let schema = catalog.schema_named(name).ok_or_else(|| names::missing_schema(name))?;
            if matches!(class, Class::Schemas | Class::LargeObjects) {
                let words = class.facts().1.to_uppercase();
                bail!(INVALID_GRANT_OPERATION, "cannot use IN SCHEMA clause when using GRANT/REVOKE ON {words}");
            }
            change(backend, Scope { owner, schema: Some(schema.oid), class }, &request).await?;
        }
    }
    Ok(())
}

/// The catalog has a row only while the grants differ from those that are built in.
pub async fn change(backend: &Backend, scope: Scope, request: &Request) -> Result<()> {
    let (catalog, built_in) = (backend.catalog(), scope.built_in());
    let old = scope.find(&catalog);
    let mut grants =
        old.map_or_else(|| Grants::new(&catalog, scope.owner, built_in.clone()), |it| Grants::of(&catalog, it));
    request.apply(&mut grants, scope.owner, request.privileges.unwrap_or(Privileges::ALL) & scope.class.facts().2)?;
    grants.list.sort_by_key(|grant| grant.grantee);
    let mut mentioned = role_lookup::mentioned(&grants.list);
    match old {
        None if grants.list == built_in => return Ok(()),
        Some(old) if grants.list == built_in => return backend.editor().remove(old.oid()).await,
        Some(old) => {
            mentioned = &mentioned - &role_lookup::mentioned(old.grants().unwrap_or_default());
            grant::store(backend, old, Facet::Whole, grants.list).await?
        }
        None => {
            let (oid, name, acl) = (backend.engine.new_oid(), scope.key(), Some(grants.list));
            backend.editor().create(DefaultPrivileges { oid, name, scope, acl }).await?;
            role_lookup::depend_on(backend, [scope.owner]).await?;
            if let Some(schema) = scope.schema {
                backend.lock(backend.object_tag(Namespace::Schemas, schema), LockMode::AccessShare).await?;
                if backend.catalog().get(schema).is_none() {
                    bail!(UNDEFINED_OBJECT, "referenced schema was concurrently dropped");
                }
            }
        }
    }
    role_lookup::depend_on(backend, mentioned).await
}
