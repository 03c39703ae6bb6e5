//! What a server keeps in its data directory, and when it writes that. `tuplock_storage::durable` has the files.
//!
//! Rows are logged by their heaps, and the keys of indexes that compute expressions by their B-trees. Other indexes are
//! built at each start. All else is JSON, in the form of [`tuplock_catalog::stored`]: objects, sequences,
//! statistics, and a few facts about the server.

pub mod commit;
pub mod prepared;
pub mod stored;

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::watch;
use tuplock_base::{Error, Oid, Result, Severity};
use tuplock_catalog::{ClusterCatalog, Counter, Persistence, Relation, Sequence, Statistics};
use tuplock_lockmgr::WaitEvent;
use tuplock_settings::ServerSettings;
use tuplock_storage::durable::{Batch, DataDirectory, DiskSettings, Host, Opened, WriterMode};

use stored::Fact;
pub use stored::StartupState;

use crate::backend::Backend;
use crate::engine::Engine;
use crate::log::ServerLog;

pub struct Durable {
    pub directory: DataDirectory,
    /// The catalog after every commit that is in the log, though some of those may not be flushed or visible yet.
    logged: Mutex<ClusterCatalog>,
    is_new: bool,
    reporter: Arc<Reporter>,
}

struct Reporter {
    settings: Arc<ServerSettings>,
    log: ServerLog,
    failure: watch::Sender<Option<Error>>,
}

impl Host for Reporter {
    fn settings(&self) -> DiskSettings {
        self.settings.values().disk
    }

    fn report(&self, error: &Error) {
        self.log.write(error);
        if error.severity == Severity::Fatal {
            self.failure.send_replace(Some(error.clone()));
        }
    }
}

impl Durable {
    /// Starts to log, and appends what the start itself has changed.
    pub fn start(engine: &Engine, opened: Opened, first_changes: Batch, is_new: bool) -> Result<Durable> {
        let (settings, log) = (engine.settings.clone(), engine.log.clone());
        let reporter = Arc::new(Reporter { settings, log, failure: Default::default() });
        let writers = if engine.clock.is_simulated() { WriterMode::Callers } else { WriterMode::Threads };
        let directory = opened.start(reporter.clone(), writers)?;
        directory.append(first_changes, |_| {})?;
        Ok(Durable { directory, logged: Mutex::new(engine.catalog.cluster()), is_new, reporter })
    }

    pub fn log_counter(&self, database: Oid, sequence: &Sequence, counter: Counter) -> Result<()> {
        let mut changes = Batch::default();
        stored::put_counter(&mut changes, database, sequence, counter);
        self.directory.append(changes, |_| {})
    }
}

/// Sets `relpages` and `reltuples` in place, outside any transaction, and says whether that changed them.
pub fn set_statistics(backend: &Backend, relation: &Relation, counted: Statistics) -> Result<bool> {
    let has_changed = std::mem::replace(&mut *relation.statistics.lock(), counted) != counted;
    if let Some(durable) = backend.engine.durable.as_ref().filter(|_| has_changed) {
        // Statistics that are not committed yet, as those of a new store, are logged with the relation.
        let committed = durable.logged.lock().catalog(backend.database);
        if committed.relation(relation.oid).is_some_and(|it| Arc::ptr_eq(&it.statistics, &relation.statistics))
            && relation.persistence != Persistence::Temporary
        {
            let put = |changes: &mut Batch| stored::put_statistics(changes, backend.database, relation);
            durable.directory.append(Batch::default(), put)?;
        }
    }
    Ok(has_changed)
}

/// Stores all that `ALTER SYSTEM` has written.
pub async fn log_settings(backend: &Backend) -> Result<()> {
    let Some(Durable { directory, .. }) = &backend.engine.durable else { return Ok(()) };
    directory.append(Batch::default(), |changes| Fact::Settings.put(changes, &backend.engine.settings.altered()))?;
    backend.proc.wait_uninterrupted(WaitEvent::WalSync, directory.flush()).await
}

impl Engine {
    /// Whether this is a first start, as every start in memory is.
    pub fn is_new(&self) -> bool {
        self.durable.as_ref().is_none_or(|it| it.is_new)
    }

    /// Ends the first start. Without this, the next one begins afresh, so a set-up that fails leaves nothing behind.
    pub fn finish_setup(&self) -> Result<()> {
        let Some(Durable { directory, .. }) = self.durable.as_ref().filter(|it| it.is_new) else { return Ok(()) };
        directory.append(Batch::default(), |changes| Fact::Segments.put(changes, &(self.nodes().count() - 1)))?;
        directory.flush_here()
    }

    /// Returns when the log can no longer be written. The server must stop then.
    pub async fn disk_failure(&self) -> Error {
        if let Some(durable) = &self.durable
            && let Ok(failure) = durable.reporter.failure.subscribe().wait_for(Option::is_some).await
            && let Some(failure) = &*failure
        {
            return failure.clone();
        }
        std::future::pending().await
    }
}
