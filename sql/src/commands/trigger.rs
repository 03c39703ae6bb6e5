//! `CREATE`, `ALTER` and `DROP TRIGGER`, and turning triggers on and off.

use std::sync::Arc;

use tuplock_base::{Error, Result};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::{self, Firing, TriggerChoice, TriggerName};

use crate::backend::Backend;
use crate::catalog::{Relation, object::Trigger};

pub async fn create(_: &Backend, _: &ast::CreateTrigger) -> Result<()> {
    Err(Error::unsupported("CREATE TRIGGER"))
}

pub async fn rename(_: &Backend, _: &TriggerName, _: &str) -> Result<()> {
    Err(Error::unsupported("ALTER TRIGGER"))
}

pub async fn drop(_: &Backend, _: &TriggerName, _: bool) -> Result<()> {
    Err(Error::unsupported("DROP TRIGGER"))
}

pub async fn open_owned(_: &Backend, _: &TriggerName, _: LockMode) -> Result<Arc<Trigger>> {
    Err(Error::unsupported("triggers"))
}

pub async fn enable(_: &Backend, _: &Relation, _: &TriggerChoice, _: Firing) -> Result<()> {
    Err(Error::unsupported("triggers"))
}
