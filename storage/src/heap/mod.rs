//! The heap: a table's row versions, on pages that fill as PostgreSQL's do.
//!
//! A row is never overwritten. An insert adds a *tuple* stamped with its xid as xmin; a delete stamps xmax; an update
//! does both, and points the old tuple's ctid at the new one. A lock stamps xmax too, flagged as a lock only.
//!
//! Every change to a page is one of the few `&mut self` methods of [`page::Page`].

mod directory;
mod durable;
mod exclusion;
mod free_space;
mod glance;
mod hot;
mod index_build;
mod modify;
mod page;
mod placement;
mod prepared;
mod progress;
mod rewrite;
mod row_lock;
mod rows;
mod scan;
mod speculative;
mod stats;
mod throttle;
mod tuple;
mod update_chain;
mod vacuum;
mod visibility;
mod visibility_map;
mod xmax;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32};

use parking_lot::Mutex;
use tuplock_base::{CommandId, Oid, Pid, Result};

pub use self::exclusion::Contender;
pub(crate) use self::hot::Probe;
pub use self::index_build::{BuildEntry, BuildScan, Uniqueness};
pub use self::modify::{ChangeTarget, ChangedColumns, Updated};
pub(crate) use self::placement::TargetPages;
pub use self::prepared::PreparedTuple;
pub use self::progress::{VacuumPhase, VacuumProgress};
pub use self::row_lock::{Follow, LockRequest, Locked};
pub use self::rows::{NewRow, Row, RowBuffer, SystemColumns};
pub use self::scan::{HeapScan, LockedRow};
pub use self::speculative::Speculation;
pub use self::stats::HeapStats;
pub(crate) use self::stats::Tallies;
pub use self::throttle::{CostDelay, Throttle};
pub(crate) use self::vacuum::Oldest;
pub use self::vacuum::{IndexCleanup, VacuumOptions, VacuumReport};
pub(crate) use self::visibility::InProgress;
pub use self::visibility::{Horizon, Visibility};
pub use self::xmax::LockStrength;
use self::{directory::Directory, free_space::FreeSpaceMap, stats::SharedStats, vacuum::Marks};
use crate::{StoreId, Xact};

/// What the catalog says about a heap's table, as far as locks, messages and placement need it.
#[derive(Clone, Copy, Debug)]
pub struct Relation<'a> {
    pub database: Oid,
    pub oid: Oid,
    pub name: &'a str,
    /// The percentage of a page that inserts may fill.
    pub fillfactor: u8,
    /// No other session can read a private table, so it needs no predicate locks.
    pub private: bool,
}

/// How an attempt to update, delete or lock a row version ended: PostgreSQL's `TM_Result`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Outcome<T> {
    Done(T),
    /// This transaction has already updated or deleted the version in the command `cmax`, which is the asking command
    /// or one that it set off.
    SelfModified {
        cmax: CommandId,
    },
    /// A committed transaction has replaced the version, or the crosscheck snapshot does not see it.
    Updated,
    /// A committed transaction has deleted the version.
    Deleted,
    /// The version is locked, and the policy was to skip.
    WouldBlock,
    /// The asking command cannot see the version, as when that very command inserted it. Only `ON CONFLICT DO UPDATE`
    /// can rightly get here.
    Invisible,
}

#[derive(Debug)]
pub struct Heap {
    id: StoreId,
    pages: Directory,
    free_space: Mutex<FreeSpaceMap>,
    /// A backend's target page is valid only while this number stays the same.
    target_epoch: AtomicU32,
    stats: Arc<SharedStats>,
    marks: Mutex<Marks>,
    progress: Mutex<Option<(Pid, VacuumProgress)>>,
    /// Whether the heap's rows are in the data directory.
    is_kept: AtomicBool,
}

impl Heap {
    pub(crate) fn new(id: StoreId, oldest: Oldest) -> Heap {
        Heap {
            id,
            pages: Directory::default(),
            free_space: Mutex::default(),
            target_epoch: AtomicU32::new(0),
            stats: Arc::default(),
            marks: Mutex::new(Marks { needed: oldest, unfrozen: oldest }),
            progress: Mutex::default(),
            is_kept: AtomicBool::new(false),
        }
    }

    pub fn id(&self) -> StoreId {
        self.id
    }

    pub fn page_count(&self) -> u32 {
        self.pages.len()
    }

    /// Copies the heap for a [copy](crate::Node::copy) of its node.
    pub(crate) fn duplicate(&self) -> Heap {
        let marks = *self.marks.lock();
        Heap {
            pages: self.pages.duplicate(),
            free_space: Mutex::new(self.free_space.lock().clone()),
            stats: Arc::new(Mutex::new(self.stats())),
            marks: Mutex::new(marks),
            ..Heap::new(self.id, marks.needed)
        }
    }

    /// Makes this new heap a copy of `source`, tids included.
    pub(crate) async fn copy_from(&self, xact: &Xact, source: &Heap) -> Result<()> {
        self.inherit_marks(source);
        for number in 0..source.page_count() {
            xact.proc().breathe().await?;
            let page = source.pages.read(xact, number).clone();
            *self.pages.write(xact, self.pages.extend()?) = page;
        }
        *self.free_space.lock() = source.free_space.lock().clone();
        *self.stats.lock() = source.stats();
        Ok(())
    }
}
