//! A data directory: an ordered map of bytes that survives a crash. `docs/storage.md` describes its files.
//!
//! The server works in memory, and reads the directory only when it starts. A transaction collects its changes in a
//! [`Batch`] and appends that to the log when it commits, so nothing on disk ever has to be undone. A checkpoint merges
//! the last one with the logs written since. It reads no table and takes no lock, and recovery does the same merge.
//!
//! - A batch is in the log before anyone sees its transaction as committed. So whatever builds on a transaction comes
//!   after it, and every prefix of the log is a state that the server could have had.
//! - A frame is flushed before the next is written. So only the last can be torn, and a bad one before it is damage.
//! - After a failed write or flush nobody knows what the log holds, so nothing more is written.

mod batch;
mod checkpoint;
mod control;
mod disk;
mod files;
mod frame;
mod log;
mod merge;

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use parking_lot::Mutex;
use tuplock_base::{Error, Result, error, memory};

pub use self::batch::{Batch, Kind, Space};
pub(crate) use self::batch::{EntryChange, changes, id_of, tid_of};
use self::checkpoint::Checkpointer;
pub use self::control::FORMAT;
pub use self::disk::{Disk, File, Folder};
use self::files::Files;
use self::log::Log;

/// The settings that a directory obeys.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct DiskSettings {
    pub fsync: bool,
    /// The size is in bytes.
    pub max_wal_size: u64,
    pub checkpoint_timeout: Duration,
}

/// The server, as its directory sees it.
pub trait Host: Send + Sync {
    fn settings(&self) -> DiskSettings;

    /// Reports a failure that no session is there to hear. After a fatal one, nothing more can be committed.
    fn report(&self, error: &Error);
}

/// Who writes the log and the checkpoints.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WriterMode {
    Threads,
    /// The callers that wait do the writing, so that a run on the simulated clock stays on one thread.
    Callers,
}

/// A directory that has been read, and not yet changed.
pub struct Opened {
    files: Files,
    contents: merge::Merge,
}

pub struct DataDirectory {
    log: Arc<Log>,
    checkpointer: Arc<Checkpointer>,
    writers: WriterMode,
    threads: Mutex<Vec<JoinHandle<()>>>,
}

impl Opened {
    /// Sets up an empty folder, with `salt` to tell its files from any other's.
    pub fn new(disk: Arc<dyn Disk>, salt: u32) -> Result<Opened> {
        let files = Files::open(disk, salt)?;
        Ok(Opened { contents: merge::Merge::read(&files)?, files })
    }

    /// Visits every entry of these kinds, in the order of spaces and then of ids.
    pub fn read(&self, up_to: Kind, visit: impl FnMut(Space, u64, &[u8]) -> Result<()>) -> Result<()> {
        self.contents.visit(&self.files, up_to, visit)
    }

    /// Makes reads see these changes too. The caller must log them.
    pub fn amend(&mut self, changes: &Batch) {
        self.contents.amend(changes);
    }

    /// Drops a torn tail and what an interrupted checkpoint left, and starts to log.
    pub fn start(self, host: Arc<dyn Host>, writers: WriterMode) -> Result<DataDirectory> {
        let Opened { mut files, contents } = self;
        // An older tuplock would misread what is logged from now on.
        if std::mem::replace(&mut files.control.format, FORMAT) != FORMAT {
            files.write_control(files.control)?;
        }
        files.remove_before(files.base)?;
        let log = Arc::new(Log::resume(files.clone(), contents.end, host.clone())?);
        let checkpointer = Arc::new(Checkpointer::new(files, log.clone(), host, contents.log_bytes)?);
        let mut threads = Vec::new();
        if writers == WriterMode::Threads {
            let (log, (first, second)) = (log.clone(), (checkpointer.clone(), checkpointer.clone()));
            threads.push(spawn("log", move || log.run(|written| first.note_logged(written)))?);
            threads.push(spawn("checkpointer", move || second.run())?);
        }
        Ok(DataDirectory { log, checkpointer, writers, threads: Mutex::new(threads) })
    }
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<JoinHandle<()>> {
    let thread = thread::Builder::new().name(format!("tuplock {name}")).spawn(memory::inherit(work));
    thread.map_err(|error| error!(INSUFFICIENT_RESOURCES, "could not start a thread: {error}"))
}

impl DataDirectory {
    /// Gives the batch its place in the log, and has it written soon. `finish` may add to the batch, and no other batch
    /// can take a place meanwhile.
    pub fn append(&self, batch: Batch, finish: impl FnOnce(&mut Batch)) -> Result<()> {
        self.log.append(batch, finish)
    }

    /// Returns when all that was appended before the call is on disk. Callers that ask together share one flush.
    pub async fn flush(&self) -> Result<()> {
        let flushed = self.log.ask();
        if self.writers == WriterMode::Callers {
            yield_once().await;
            self.flush_here()?;
            self.checkpointer.work();
        }
        flushed.await.unwrap_or_else(|_| Err(closed()))
    }

    /// Flushes on the caller's thread, for when no session is there to be held up.
    pub fn flush_here(&self) -> Result<()> {
        self.log.write().map(|written| self.checkpointer.note_logged(written))
    }

    /// Returns when a checkpoint holds all that was appended before the call.
    pub async fn checkpoint(&self) -> Result<()> {
        let finished = self.checkpointer.ask();
        if self.writers == WriterMode::Callers {
            self.checkpointer.work();
        }
        finished.await.unwrap_or_else(|_| Err(closed()))
    }

    /// Writes what is left and records where the log ends, so that no damage to it can pass for a torn tail.
    pub fn close(&self) -> Result<()> {
        self.checkpointer.stop();
        self.log.stop();
        for thread in self.threads.lock().drain(..) {
            let _ = thread.join();
        }
        self.log.seal()
    }
}

impl Drop for DataDirectory {
    fn drop(&mut self) {
        let _ = self.close();
    }
}

fn closed() -> Error {
    error!(ADMIN_SHUTDOWN, "the data directory is closed")
}

/// Lets the thread's other sessions join the flush.
async fn yield_once() {
    let mut has_yielded = false;
    poll_fn(|context| {
        context.waker().wake_by_ref();
        if std::mem::replace(&mut has_yielded, true) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await
}
