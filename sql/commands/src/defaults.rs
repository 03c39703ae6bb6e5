//! The settings that sessions start with: `ALTER SYSTEM`, `ALTER DATABASE SET` and `ALTER ROLE SET`.

use tuplock_backend::catalog_row::duplicate_row;
use tuplock_backend::{Backend, durable};
use tuplock_base::{Error, Oid, Result, Severity, bail};
use tuplock_catalog::{Database, Namespace, Object, Part, Role};
use tuplock_lockmgr::{LockMode, Owner};
use tuplock_settings::Privilege;
use tuplock_syntax::ast::Set;

use crate::lookup::missing_database;
use crate::role_lookup;

/// A change to a list of stored settings.
#[derive(Clone)]
enum Change {
    Set { name: String, value: String },
    Reset(String),
    ResetAll,
}

impl Change {
    fn written(backend: &Backend, set: &Set) -> Result<Change> {
        Ok(match set {
            Set::Value { name, values } => {
                Change::Set { name: name.clone(), value: tuplock_settings::join_arguments(name, values)? }
            }
            Set::Current(name) => Change::Set { name: name.clone(), value: backend.session.examine_setting(name)?.1 },
            Set::Default(name) | Set::Reset(name) => Change::Reset(name.clone()),
            Set::ResetAll => Change::ResetAll,
            Set::Transaction(_) | Set::SessionCharacteristics(_) | Set::TransactionSnapshot(_) => {
                return Err(Error::unsupported("storing SET TRANSACTION for later sessions"));
            }
        })
    }

    /// The list after this change. `RESET ALL` leaves the settings that the user could not have made.
    fn apply(self, backend: &Backend, mut list: Vec<(String, String)>) -> Result<Vec<(String, String)>> {
        let validate = |name: &str, value| backend.session.settings.validate(name, value, backend.session.privilege());
        match &self {
            Change::Set { name, value } => {
                let name = validate(name, Some(value.as_str()))?;
                if ["role", "session_authorization"].contains(&name.as_str()) && value != "none" {
                    let missing = role_lookup::named(&backend.catalog(), value).err();
                    missing.into_iter().for_each(|error| backend.notice(error.severity(Severity::Notice)));
                }
                match list.iter_mut().find(|(stored, _)| *stored == name) {
                    Some((_, stored)) => stored.clone_from(value),
                    None => list.push((name, value.clone())),
                }
            }
            Change::Reset(name) => {
                let name = validate(name, None)?;
                list.retain(|(stored, _)| *stored != name);
            }
            Change::ResetAll if backend.session.privilege() == Privilege::Superuser => list.clear(),
            Change::ResetAll => {
                list.retain(|(name, _)| backend.session.settings.validate(name, None, Privilege::Ordinary).is_err())
            }
        }
        Ok(list)
    }
}

pub async fn alter_system(backend: &Backend, set: &Set) -> Result<()> {
    backend.transaction.block.forbid("ALTER SYSTEM")?;
    let (server, privilege) = (&backend.engine.settings, backend.session.privilege());
    match Change::written(backend, set)? {
        Change::Set { name, value } => server.alter(&name, Some(&value), privilege),
        Change::Reset(name) => server.alter(&name, None, privilege),
        Change::ResetAll => server.reset_all(privilege),
    }?;
    durable::log_settings(backend).await
}

/// A list of stored settings, after a `SET` or `RESET` clause.
pub fn changed(backend: &Backend, list: &[(String, String)], set: &Set) -> Result<Vec<(String, String)>> {
    Change::written(backend, set)?.apply(backend, list.to_vec())
}

pub async fn alter_database(backend: &Backend, name: &str, set: &Set) -> Result<()> {
    let oid = backend.catalog().database_named(name).ok_or_else(|| missing_database(name))?.oid;
    role_lookup::depend_on_shared(backend, Namespace::Databases, oid).await?;
    set_for_database(backend, oid, set).await?;
    backend.xact.locker().release(
        backend.object_tag(Namespace::Databases, oid),
        LockMode::AccessShare,
        Owner::Transaction,
    );
    Ok(())
}

/// The caller has locked the database.
pub async fn set_for_database(backend: &Backend, oid: Oid, set: &Set) -> Result<()> {
    let catalog = backend.catalog();
    let Some(object @ Object::Database(database)) = catalog.get(oid) else {
        bail!(INTERNAL_ERROR, "cache lookup failed for database {oid}");
    };
    catalog.require_owner_of(backend.current_user(), object)?;
    let settings = Change::written(backend, set)?.apply(backend, database.settings.clone())?;
    let edit = move |it: &mut Database| it.settings.clone_from(&settings);
    let stored = backend.editor().edit(oid, Part::Settings, edit).await;
    if database.settings.is_empty() { stored.map_err(|it| of_insert(it, oid, Oid::INVALID)) } else { stored }
}

/// `database` is [`Oid::INVALID`] for all of them.
pub async fn set_for_role(backend: &Backend, role: &Role, database: Oid, set: &Set) -> Result<()> {
    let here = role.settings.iter().filter(|it| it.0 == database);
    let list: Vec<_> = here.map(|(_, name, value)| (name.clone(), value.clone())).collect();
    let is_first = list.is_empty();
    let stored =
        store_for_role(backend, role.oid, database, Change::written(backend, set)?.apply(backend, list)?).await;
    if is_first { stored.map_err(|it| of_insert(it, database, role.oid)) } else { stored }
}

/// The first setting inserts a row, so a transaction that is overtaken finds a duplicate and not an updated row.
fn of_insert(error: tuplock_base::Error, database: Oid, role: Oid) -> tuplock_base::Error {
    if error.code != tuplock_base::SqlState::INTERNAL_ERROR {
        return error;
    }
    let index = ("pg_db_role_setting", "pg_db_role_setting_databaseid_rol_index");
    duplicate_row(index, &format!("(setdatabase, setrole)=({database}, {role})"))
}

async fn store_for_role(backend: &Backend, role: Oid, database: Oid, list: Vec<(String, String)>) -> Result<()> {
    let edit = move |role: &mut Role| {
        role.settings.retain(|it| it.0 != database);
        role.settings.extend(list.iter().map(|(name, value)| (database, name.clone(), value.clone())));
    };
    backend.editor().edit(role, Part::SettingsIn(database), edit).await
}

/// Removes what roles have set for a database that is dropped.
pub async fn forget_database(backend: &Backend, database: Oid) -> Result<()> {
    let catalog = backend.catalog();
    for role in catalog.shared.iter().filter_map(Object::as_role) {
        if role.settings.iter().any(|it| it.0 == database) {
            store_for_role(backend, role.oid, database, Vec::new()).await?;
        }
    }
    Ok(())
}
