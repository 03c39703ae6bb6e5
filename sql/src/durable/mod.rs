//! What a server keeps in its data directory, and when it writes that. `tuplock_storage::durable` has the files.
//!
//! Rows are logged by their heaps. All else is JSON: the catalog's objects, sequences, and a few facts about the
//! server. Indexes are not stored, but built at each start.

mod commit;
mod open;
mod prepared;
mod stored;

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::watch;
use tuplock_base::{Error, Oid, Pid, Result, Severity};
use tuplock_lockmgr::{LogRecord, LogSink, WaitEvent};
use tuplock_storage::durable::{Batch, DataDirectory, DiskSettings, Host};

pub use open::open;
use stored::Fact;
pub use stored::Stored;

use crate::backend::Backend;
use crate::catalog::overlay::Cluster;
use crate::catalog::sequence::{Counter, Sequence};
use crate::engine::Engine;
use crate::settings::ServerSettings;

pub struct Durable {
    pub directory: DataDirectory,
    /// The catalog after every commit that is in the log, though some of those may not be flushed or visible yet.
    logged: Mutex<Cluster>,
    is_new: bool,
    reporter: Arc<Reporter>,
}

struct Reporter {
    settings: Arc<ServerSettings>,
    log: Option<LogSink>,
    failure: watch::Sender<Option<Error>>,
}

impl Host for Reporter {
    fn settings(&self) -> DiskSettings {
        self.settings.values().disk
    }

    fn report(&self, error: &Error) {
        LogRecord::new(Pid::default(), error, None).write(self.log.as_ref());
        if error.severity == Severity::Fatal {
            self.failure.send_replace(Some(error.clone()));
        }
    }
}

impl Durable {
    pub fn log_counter(&self, database: Oid, sequence: &Sequence, counter: Counter) -> Result<()> {
        let mut changes = Batch::default();
        stored::put_counter(&mut changes, database, sequence, counter)?;
        self.directory.append(changes, |_| Ok(()))
    }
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

    /// Ready if the log can no longer be written. The server must stop then.
    pub async fn disk_failure(&self) -> Error {
        if let Some(durable) = &self.durable
            && let Ok(failure) = durable.reporter.failure.subscribe().wait_for(Option::is_some).await
            && let Some(failure) = &*failure
        {
            return failure.clone();
        }
        std::future::pending().await
    }

    /// For a clean stop, once all sessions have ended.
    pub fn close(self: &Arc<Self>) -> Result<()> {
        self.durable.as_ref().map_or(Ok(()), |durable| open::close(self, durable))
    }
}
