//! `ALTER DATABASE`. Only a rename needs the database to itself.

use tuplock_backend::Backend;
use tuplock_base::{Result, bail, error};
use tuplock_catalog::{Database, Namespace};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::{DatabaseChange, NamedOption};

use super::options::{self, Options};
use crate::lookup::{may_create_database, missing_database};
use crate::{defaults, owner, role_lookup};

pub async fn alter(backend: &Backend, name: &str, change: &DatabaseChange) -> Result<()> {
    match change {
        DatabaseChange::Rename(to) => rename(backend, name, to).await,
        DatabaseChange::RefreshCollationVersion => super::find_owned(backend, name)
            .map(|_| backend.notice(tuplock_base::Error::notice("version has not changed"))),
        DatabaseChange::Options(options) => set_options(backend, name, options).await,
        DatabaseChange::Set(set) => defaults::alter_database(backend, name, set).await,
        DatabaseChange::Owner(new_owner) => {
            let (new_owner, catalog) = (role_lookup::resolve(backend, new_owner)?, backend.catalog());
            let database = catalog.find(Namespace::Databases, name).ok_or_else(|| missing_database(name))?;
            owner::set_owner(backend, database, new_owner).await
        }
    }
}

async fn rename(backend: &Backend, name: &str, to: &str) -> Result<()> {
    backend.lock_named(Namespace::Databases, name, LockMode::AccessExclusive).await?;
    let oid = super::find_owned(backend, name)?.oid;
    if !may_create_database(backend) {
        bail!(INSUFFICIENT_PRIVILEGE, "permission denied to rename database");
    }
    super::require_free_name(backend, to)?;
    if oid == backend.database {
        bail!(FEATURE_NOT_SUPPORTED, "current database cannot be renamed");
    }
    super::await_sessions(backend, oid, "database").await?;
    let to = to.to_owned();
    backend.editor().edit_still(oid, move |database: &mut Database| database.name.clone_from(&to)).await
}

async fn set_options(backend: &Backend, name: &str, list: &[NamedOption]) -> Result<()> {
    let options = Options::new(list, options::OF_ALTER)?;
    if let Some(tablespace) = options.get("tablespace") {
        if list.len() > 1 {
            return Err(error!(FEATURE_NOT_SUPPORTED, "option \"tablespace\" cannot be specified with other options")
                .at(tablespace.at));
        }
        return set_tablespace(backend, name, &options).await;
    }
    let given = |name: &str| list.iter().any(|option| option.name == name);
    let is_template = given("is_template").then_some(options.flag("is_template")?.unwrap_or(false));
    let allows_connections = given("allow_connections").then_some(options.flag("allow_connections")?.unwrap_or(true));
    let connection_limit = given("connection_limit").then_some(options.connection_limit()?);
    let oid = super::find_owned(backend, name)?.oid;
    if allows_connections == Some(false) && oid == backend.database {
        bail!(INVALID_PARAMETER_VALUE, "cannot disallow connections for current database");
    }
    let edit = move |database: &mut Database| {
        database.is_template = is_template.unwrap_or(database.is_template);
        database.allows_connections = allows_connections.unwrap_or(database.allows_connections);
        database.connection_limit = connection_limit.unwrap_or(database.connection_limit);
    };
    backend.editor().edit_still(oid, edit).await
}

async fn set_tablespace(backend: &Backend, name: &str, options: &Options<'_>) -> Result<()> {
    backend.transaction.block.forbid("ALTER DATABASE SET TABLESPACE")?;
    backend.lock_named(Namespace::Databases, name, LockMode::AccessExclusive).await?;
    let oid = super::find_owned(backend, name)?.oid;
    if oid == backend.database {
        bail!(OBJECT_IN_USE, "cannot change the tablespace of the currently open database");
    }
    let chosen = options.tablespace(backend)?;
    backend.editor().edit_still(oid, move |it: &mut Database| it.tablespace = chosen.unwrap_or(it.tablespace)).await
}
