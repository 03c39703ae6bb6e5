//! Databases.
//!
//! A login briefly takes RowExclusiveLock on its database. A command that needs a database to itself takes a lock that
//! keeps logins out, and then gives the sessions that are already inside five seconds to leave.

mod alter;
mod create;
mod locale;
mod options;

use std::sync::Arc;
use std::time::Duration;

use tuplock_backend::{Activity, Backend};
use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_catalog::{Database, Namespace, Object};
use tuplock_lockmgr::{Interrupt, LockMode, ProcKind, WaitEvent};

pub use alter::alter;
pub use create::create;

use crate::lookup::missing_database;

const PATIENCE: Duration = Duration::from_secs(5);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// What to do about the sessions in a database that is to be dropped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Others {
    Await,
    Terminate,
}

pub async fn drop(backend: &Backend, name: &str, if_exists: bool, others: Others) -> Result<()> {
    backend.transaction.block.forbid("DROP DATABASE")?;
    let Some(object) = backend.lock_named(Namespace::Databases, name, LockMode::AccessExclusive).await? else {
        if !if_exists {
            return Err(missing_database(name));
        }
        backend.notice(Error::notice(format!("database \"{name}\" does not exist, skipping")));
        return Ok(());
    };
    let oid = object.oid();
    backend.catalog().require_owner_of(backend.current_user(), &object)?;
    if object.as_database().is_some_and(|database| database.is_template) {
        bail!(WRONG_OBJECT_TYPE, "cannot drop a template database");
    }
    if oid == backend.database {
        bail!(OBJECT_IN_USE, "cannot drop the currently open database");
    }
    if others == Others::Terminate {
        terminate_sessions(backend, oid)?;
    }
    await_sessions(backend, oid, "database").await?;
    backend.editor().remove(oid).await?;
    crate::defaults::forget_database(backend, oid).await?;
    let contents = backend.engine.catalog.cluster().catalog(oid);
    contents.relations().filter_map(|relation| relation.store).for_each(|store| backend.stores().drop_store(store));
    Ok(())
}

fn require_free_name(backend: &Backend, name: &str) -> Result<()> {
    if backend.catalog().database_named(name).is_some() {
        bail!(DUPLICATE_DATABASE, "database \"{name}\" already exists");
    }
    Ok(())
}

/// A session whose login still waits for the lock on the database does not count.
fn other_sessions(backend: &Backend, database: Oid) -> Vec<Arc<Activity>> {
    let is_at_the_door =
        |it: &Activity| it.proc.wait_event() == Some(WaitEvent::Lock("object")) && it.status().query_start.is_none();
    let mut sessions = backend.engine.sessions.all();
    sessions.retain(|it| it.database == database && it.proc.pid() != backend.proc.pid() && !is_at_the_door(it));
    sessions
}

/// Describes the sessions and prepared transactions that are in the way, if there are any.
fn users(sessions: usize, prepared: usize) -> Option<String> {
    let who = match (sessions, prepared) {
        (0, 0) => return None,
        (1, 0) => "is 1 other session".into(),
        (_, 0) => format!("are {sessions} other sessions"),
        (0, 1) => "is 1 prepared transaction".into(),
        (0, _) => format!("are {prepared} prepared transactions"),
        _ => format!("are {sessions} other session(s) and {prepared} prepared transaction(s)"),
    };
    Some(format!("There {who} using the database."))
}

/// Ends either all other sessions in the database or none.
fn terminate_sessions(backend: &Backend, database: Oid) -> Result<()> {
    if let Some(detail) = users(0, backend.engine.prepared.count_in(database)) {
        let catalog = backend.catalog();
        let name = catalog.name_of(database);
        return Err(error!(OBJECT_IN_USE, "database \"{name}\" is being used by prepared transactions").detail(detail));
    }
    let sessions = other_sessions(backend, database);
    for session in sessions.iter().filter(|it| it.proc.kind() == ProcKind::Client) {
        tuplock_backend::signal::require_may_terminate(backend, session)?;
    }
    sessions.iter().for_each(|session| session.proc.interrupt(Interrupt::Terminate));
    Ok(())
}

/// Background vacuum is told to leave. `noun` is what the error calls the database.
async fn await_sessions(backend: &Backend, database: Oid, noun: &str) -> Result<()> {
    let clock = &backend.engine.clock;
    let deadline = clock.now() + PATIENCE;
    loop {
        backend.proc.check_interrupts()?;
        let sessions = other_sessions(backend, database);
        let Some(detail) = users(sessions.len(), backend.engine.prepared.count_in(database)) else { return Ok(()) };
        if clock.now() >= deadline {
            let catalog = backend.catalog();
            let name = catalog.name_of(database);
            return Err(error!(OBJECT_IN_USE, "{noun} \"{name}\" is being accessed by other users").detail(detail));
        }
        let workers = sessions.iter().filter(|it| it.proc.kind() == ProcKind::Autovacuum);
        workers.for_each(|worker| worker.proc.interrupt(Interrupt::Terminate));
        clock.sleep_until(clock.now() + POLL_INTERVAL).await;
    }
}

/// A database that the current user owns, with no lock on it.
fn find_owned(backend: &Backend, name: &str) -> Result<Arc<Database>> {
    let catalog = backend.catalog();
    let database = catalog.database_named(name).ok_or_else(|| missing_database(name))?;
    catalog.require_owner_of(backend.current_user(), &Object::Database(database.clone()))?;
    Ok(database.clone())
}
