//! What is counted for the server as a whole, and not for a database.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use tuplock_lockmgr::Instant;

/// A record names its row by a page and an item.
const TID_BYTES: usize = 6;

#[derive(Clone, Default)]
pub struct ServerCounts {
    pub log: LogUsage,
    /// The pages of the notification queue that have been begun.
    pub notify_pages: i64,
    pub requested_checkpoints: i64,
    pub finished_checkpoints: i64,
    /// In microseconds.
    pub checkpoint_time: i64,
    /// When each group of counts was last reset, by the name that its reset function takes.
    pub resets: BTreeMap<&'static str, Instant>,
}

/// A record for each changed row of a permanent table, whether or not there is a data directory to write it to.
#[derive(Clone, Copy, Default)]
pub struct LogUsage {
    pub records: i64,
    pub bytes: i64,
}

/// A session's [`LogUsage`]. Only that session adds to it.
#[derive(Default)]
pub struct LogCounter {
    records: AtomicI64,
    bytes: AtomicI64,
}

impl LogCounter {
    pub fn add_record(&self, row_bytes: usize) {
        self.records.store(self.records.load(Relaxed) + 1, Relaxed);
        self.bytes.store(self.bytes.load(Relaxed) + (TID_BYTES + row_bytes) as i64, Relaxed);
    }

    pub fn get(&self) -> LogUsage {
        LogUsage { records: self.records.load(Relaxed), bytes: self.bytes.load(Relaxed) }
    }
}

impl std::ops::Add for LogUsage {
    type Output = LogUsage;

    fn add(self, other: LogUsage) -> LogUsage {
        LogUsage { records: self.records + other.records, bytes: self.bytes + other.bytes }
    }
}

impl std::ops::Sub for LogUsage {
    type Output = LogUsage;

    fn sub(self, other: LogUsage) -> LogUsage {
        LogUsage { records: self.records - other.records, bytes: self.bytes - other.bytes }
    }
}
