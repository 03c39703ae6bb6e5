//! `CREATE ROLE` and `ALTER ROLE`.
//!
//! A role with CREATEROLE manages the roles on which it has the ADMIN option, and gets that on each one it creates.

use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_catalog::{Namespace, Part, Role, bootstrap};
use tuplock_syntax::ast::{AlterRole, CreateRole, RoleOption, RoleSpec, Set};
use tuplock_types::Type;

use super::membership::{self, Options};
use super::{denied, may_create_roles, password, require_may_manage};
use crate::defaults;
use crate::lookup::missing_database;

const RESERVED_PREFIX: &str = "pg_";

pub async fn create(backend: &Backend, statement: &CreateRole) -> Result<()> {
    let CreateRole { name, options } = statement;
    let mut role = Role { name: name.clone(), inherit: true, ..Role::default() };
    apply(backend, &mut role, options)?;
    if !may_create_roles(backend) {
        return Err(denied("create role", "Only roles with the CREATEROLE attribute may create roles."));
    }
    if let Some((attribute, _)) = options.iter().filter_map(|it| withheld(backend, it)).find(|(_, on)| *on) {
        let detail =
            format!("Only roles with the {attribute} attribute may create roles with the {attribute} attribute.");
        return Err(denied("create role", detail));
    }
    require_free_name(backend, name)?;
    set_password(backend, &mut role, options).await?;
    let oid = backend.engine.new_oid();
    backend.editor().create(Role { oid, ..role }).await?;

    for option in options {
        let RoleOption::InRole(groups) = option else { continue };
        for group in groups {
            membership::grant(backend, crate::role_lookup::resolve(backend, group)?, &[oid], None, Options::default())
                .await?;
        }
    }
    if !backend.is_superuser() {
        membership::make_creator_admin(backend, oid).await?;
    }
    membership::grant(backend, oid, &listed(backend, options, members)?, None, Options::default()).await?;
    membership::grant(backend, oid, &listed(backend, options, admins)?, None, Options::ADMIN).await
}

pub async fn alter(backend: &Backend, statement: &AlterRole) -> Result<()> {
    match statement {
        AlterRole::Options { role, options } => set_options(backend, &*open(backend, role)?, options).await,
        AlterRole::DropMembers { role, members } => {
            let role = open(backend, role)?;
            require_may_change_members(backend, &role)?;
            membership::remove(backend, role.oid, &super::resolve_all(backend, members)?).await
        }
        AlterRole::Rename { from, to } => rename(backend, from, to).await,
        AlterRole::Set { role, database, set } => set_default(backend, role.as_ref(), database.as_deref(), set).await,
    }
}

fn open(backend: &Backend, role: &RoleSpec) -> Result<Arc<Role>> {
    if let RoleSpec::Named(name) = role {
        require_unreserved(name, "Cannot alter reserved roles.")?;
    }
    super::get(backend, crate::role_lookup::resolve(backend, role)?)
}

async fn set_options(backend: &Backend, role: &Role, options: &[RoleOption]) -> Result<()> {
    let mut changed = role.clone();
    apply(backend, &mut changed, options)?;
    require_may_set(backend, role, options)?;
    if role.oid == bootstrap::SUPERUSER && !changed.superuser {
        return Err(error!(FEATURE_NOT_SUPPORTED, "permission denied to alter role")
            .detail("The bootstrap superuser must have the SUPERUSER attribute."));
    }
    set_password(backend, &mut changed, options).await?;
    let edit = move |role: &mut Role| {
        let Role { name, member_of, settings, comment, .. } = std::mem::take(role);
        *role = Role { name, member_of, settings, comment, ..changed.clone() };
    };
    backend.editor().edit(role.oid, Part::Main, edit).await?;
    match listed(backend, options, members)?.as_slice() {
        [] => Ok(()),
        added => membership::grant(backend, role.oid, added, None, Options::default()).await,
    }
}

fn require_may_set(backend: &Backend, role: &Role, options: &[RoleOption]) -> Result<()> {
    for option in options {
        match option {
            RoleOption::Members(_) => require_may_change_members(backend, role)?,
            RoleOption::Password(_) if role.oid == backend.current_user() => {}
            RoleOption::Password(_) if !role.superuser && require_may_manage(backend, role, "alter").is_err() => {
                let detail = "To change another role's password, the current user must have the CREATEROLE attribute \
                              and the ADMIN option on the role.";
                return Err(denied("alter role", detail));
            }
            RoleOption::Superuser(_) if !role.superuser => {}
            _ => require_may_manage(backend, role, "alter")?,
        }
        if let Some((attribute, _)) = withheld(backend, option) {
            let detail = format!("Only roles with the {attribute} attribute may change the {attribute} attribute.");
            return Err(denied("alter role", detail));
        }
    }
    Ok(())
}

fn require_may_change_members(backend: &Backend, role: &Role) -> Result<()> {
    if role.superuser {
        return require_may_manage(backend, role, "alter");
    }
    if !backend.catalog().is_admin_of(backend.current_user(), role.oid) {
        let detail = format!("Only roles with the ADMIN option on role \"{}\" may add or drop members.", role.name);
        return Err(denied("alter role", detail));
    }
    Ok(())
}

/// The attribute and value that `option` sets, if the current user lacks that attribute and so cannot pass it on.
fn withheld(backend: &Backend, option: &RoleOption) -> Option<(&'static str, bool)> {
    let user = backend.catalog().role(backend.current_user()).cloned().unwrap_or_default();
    match *option {
        _ if user.superuser => None,
        RoleOption::Superuser(on) => Some(("SUPERUSER", on)),
        RoleOption::CreateDb(on) if !user.create_database => Some(("CREATEDB", on)),
        RoleOption::Replication(on) if !user.replication => Some(("REPLICATION", on)),
        RoleOption::BypassRls(on) if !user.bypass_row_security => Some(("BYPASSRLS", on)),
        _ => None,
    }
}

fn apply(backend: &Backend, role: &mut Role, options: &[RoleOption]) -> Result<()> {
    for option in options {
        match option {
            RoleOption::Superuser(on) => role.superuser = *on,
            RoleOption::CreateDb(on) => role.create_database = *on,
            RoleOption::CreateRole(on) => role.create_role = *on,
            RoleOption::Inherit(on) => role.inherit = *on,
            RoleOption::Login(on) => role.login = *on,
            RoleOption::Replication(on) => role.replication = *on,
            RoleOption::BypassRls(on) => role.bypass_row_security = *on,
            RoleOption::ConnectionLimit(limit) => role.connection_limit = super::connection_limit((*limit).into())?,
            RoleOption::ValidUntil(text) => role.valid_until = Some(Type::TIMESTAMPTZ.input(text, backend)?),
            RoleOption::Password(_) | RoleOption::InRole(_) | RoleOption::Members(_) | RoleOption::Admins(_) => {}
        }
    }
    Ok(())
}

/// This is separate from [`apply`] because hashing is slow, and so comes after the checks of permission.
async fn set_password(backend: &Backend, role: &mut Role, options: &[RoleOption]) -> Result<()> {
    for option in options {
        match option {
            RoleOption::Password(Some(written)) => role.password = password::stored_form(backend, written).await?,
            RoleOption::Password(None) => role.password = None,
            _ => {}
        }
    }
    Ok(())
}

fn members(option: &RoleOption) -> &[RoleSpec] {
    if let RoleOption::Members(roles) = option { roles } else { &[] }
}

fn admins(option: &RoleOption) -> &[RoleSpec] {
    if let RoleOption::Admins(roles) = option { roles } else { &[] }
}

fn listed(backend: &Backend, options: &[RoleOption], pick: fn(&RoleOption) -> &[RoleSpec]) -> Result<Vec<Oid>> {
    options.iter().flat_map(pick).map(|role| crate::role_lookup::resolve(backend, role)).collect()
}

async fn rename(backend: &Backend, from: &str, to: &str) -> Result<()> {
    let role = super::get(backend, crate::role_lookup::named(&backend.catalog(), from)?)?;
    if role.oid == backend.session.session_user() {
        bail!(FEATURE_NOT_SUPPORTED, "session user cannot be renamed");
    }
    if role.oid == backend.current_user() {
        bail!(FEATURE_NOT_SUPPORTED, "current user cannot be renamed");
    }
    require_ordinary_name(from)?;
    require_free_name(backend, to)?;
    require_may_manage(backend, &role, "rename")?;
    let to = to.to_owned();
    backend.editor().edit(role.oid, Part::Main, move |role: &mut Role| role.name.clone_from(&to)).await
}

fn require_free_name(backend: &Backend, name: &str) -> Result<()> {
    require_ordinary_name(name)?;
    if backend.catalog().role_named(name).is_some() {
        bail!(DUPLICATE_OBJECT, "role \"{name}\" already exists");
    }
    Ok(())
}

pub fn require_ordinary_name(name: &str) -> Result<()> {
    require_unreserved(name, "Role names starting with \"pg_\" are reserved.")
}

fn require_unreserved(name: &str, detail: &str) -> Result<()> {
    if name.starts_with(RESERVED_PREFIX) {
        return Err(error!(RESERVED_NAME, "role name \"{name}\" is reserved").detail(detail));
    }
    Ok(())
}

/// Runs `ALTER ROLE SET`. With no role, the setting is for all roles.
async fn set_default(backend: &Backend, role: Option<&RoleSpec>, database: Option<&str>, set: &Set) -> Result<()> {
    let role = role.map(|role| open(backend, role)).transpose()?;
    if let Some(role) = &role {
        crate::role_lookup::depend_on_shared(backend, Namespace::Roles, role.oid).await?;
        if role.oid != backend.current_user() {
            require_may_manage(backend, role, "alter")?;
        }
    }
    let mut scope = Oid::INVALID;
    if let Some(name) = database {
        scope = backend.catalog().database_named(name).ok_or_else(|| missing_database(name))?.oid;
        crate::role_lookup::depend_on_shared(backend, Namespace::Databases, scope).await?;
    }
    match (role, database) {
        (Some(role), _) => defaults::set_for_role(backend, &*super::get(backend, role.oid)?, scope, set).await,
        (None, Some(_)) => defaults::set_for_database(backend, scope, set).await,
        (None, None) if backend.is_superuser() => {
            Err(Error::unsupported("ALTER ROLE ALL without IN DATABASE").hint("Use ALTER SYSTEM."))
        }
        (None, None) => {
            Err(denied("alter setting", "Only roles with the SUPERUSER attribute may alter settings globally."))
        }
    }
}
