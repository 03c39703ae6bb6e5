//! Finds and drops the objects that are named together with their table, such as triggers and policies.

use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, SqlState, bail, error};
use tuplock_catalog::{Namespace, Object, Relation, locks};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::{DropBehavior, TriggerName};

#[derive(Clone, Copy)]
pub struct TablePart {
    pub noun: &'static str,
    pub namespace: fn(Oid) -> Namespace,
    /// Sees the table, the name and the mode before the object is looked for.
    pub check: fn(&Backend, &Relation, &str, LockMode) -> Result<()>,
}

impl TablePart {
    pub fn missing(self, name: &str, table: &Relation) -> Error {
        error!(UNDEFINED_OBJECT, "{} \"{name}\" for table \"{}\" does not exist", self.noun, table.name)
    }

    /// Locks the object itself in `mode`, and its table only against being dropped.
    pub async fn open_owned(self, backend: &Backend, name: &TriggerName, mode: LockMode) -> Result<Object> {
        let table = backend.open_relation(&name.table, locks::SELECT, |_, _| Ok(())).await?;
        (self.check)(backend, &table, &name.name, mode)?;
        let Some(object) = backend.lock_named((self.namespace)(table.oid), &name.name, mode).await? else {
            backend.unlock_relation(table.oid, locks::SELECT);
            return Err(self.missing(&name.name, &table));
        };
        if !backend.catalog().has_privileges_of(backend.current_user(), table.owner) {
            bail!(INSUFFICIENT_PRIVILEGE, "must be owner of relation {}", table.name);
        }
        Ok(object)
    }

    pub async fn drop(self, backend: &Backend, name: &TriggerName, if_exists: bool) -> Result<()> {
        let missing = match self.open_owned(backend, name, locks::DROP).await {
            Ok(object) => return crate::drop::objects(backend, &[object.oid()], DropBehavior::Restrict).await,
            Err(error) if if_exists && error.code == SqlState::UNDEFINED_OBJECT => {
                format!("{} \"{}\" for relation \"{}\" does not exist", self.noun, name.name, name.table)
            }
            Err(error)
                if if_exists && [SqlState::UNDEFINED_TABLE, SqlState::INVALID_SCHEMA_NAME].contains(&error.code) =>
            {
                error.to_string()
            }
            Err(error) => return Err(error),
        };
        backend.notice(Error::notice(format!("{missing}, skipping")));
        Ok(())
    }
}
