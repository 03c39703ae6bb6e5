//! The shared lock table: every [`Lock`] that is held or awaited outside the fast path, found by its tag.
//!
//! It is split into partitions, each under its own latch, so that unrelated locks do not contend. Whoever needs the
//! whole table latches the partitions in order.

use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rustc_hash::{FxBuildHasher, FxHashMap};
use tuplock_base::{Result, error};

use crate::mode::ModeSet;
use crate::queue::{Admission, IfBlocked, Lock};
use crate::shared_locker::SharedLocker;
use crate::{ExclusiveGuard, Latch, LockMode, LockTag, Proc, SharedGuard};

const PARTITIONS: usize = 16;

pub(crate) type Locks = FxHashMap<LockTag, Lock>;

/// Partitions are aligned so that no two latches share a cache line.
#[repr(align(64))]
struct Partition(Latch<Locks>);

pub(crate) struct LockTable {
    partitions: [Partition; PARTITIONS],
    /// How many more tags the table may take. Nothing is allocated ahead of need.
    room: AtomicU64,
}

fn partition_of(tag: LockTag) -> usize {
    // The middle bits choose the partition, because the maps use the two ends of the same hash.
    (FxBuildHasher.hash_one(tag) >> 32) as usize % PARTITIONS
}

impl LockTable {
    pub fn new(capacity: u64) -> LockTable {
        let partitions = std::array::from_fn(|_| Partition(Latch::new("LockManager", Locks::default())));
        LockTable { partitions, room: AtomicU64::new(capacity) }
    }

    pub fn partition(&self, tag: LockTag) -> &Latch<Locks> {
        &self.partitions[partition_of(tag)].0
    }

    pub fn ask(&self, backend: &Arc<SharedLocker>, tag: LockTag, mode: LockMode, wait: IfBlocked) -> Result<Admission> {
        let mut locks = self.partition(tag).write(&backend.proc);
        Ok(self.find_or_add(&mut locks, tag)?.request(tag, backend, mode, wait))
    }

    /// Records modes that `holder` has held on the fast path until now.
    pub fn adopt(&self, proc: &Proc, holder: &Arc<SharedLocker>, tag: LockTag, modes: ModeSet) -> Result<()> {
        self.find_or_add(&mut self.partition(tag).write(proc), tag)?.grant(holder, modes);
        Ok(())
    }

    pub fn release(&self, backend: &SharedLocker, tag: LockTag, modes: ModeSet) {
        if let Entry::Occupied(mut lock) = self.partition(tag).write(&backend.proc).entry(tag) {
            lock.get_mut().release(backend, modes);
            if lock.get().members().is_empty() {
                lock.remove();
                self.room.fetch_add(1, Relaxed);
            }
        }
    }

    fn find_or_add<'a>(&self, locks: &'a mut Locks, tag: LockTag) -> Result<&'a mut Lock> {
        match locks.entry(tag) {
            Entry::Occupied(lock) => Ok(lock.into_mut()),
            Entry::Vacant(place) => match self.room.try_update(Relaxed, Relaxed, |room| room.checked_sub(1)) {
                Ok(_) => Ok(place.insert(Lock::default())),
                Err(_) => Err(error!(OUT_OF_MEMORY, "out of shared memory")
                    .hint("You might need to increase \"max_locks_per_transaction\".")),
            },
        }
    }

    pub fn freeze(&self, proc: &Proc) -> FrozenTable<'_> {
        FrozenTable(self.partitions.each_ref().map(|partition| partition.0.write(proc)))
    }

    pub fn observe(&self) -> [SharedGuard<'_, Locks>; PARTITIONS] {
        self.partitions.each_ref().map(|partition| partition.0.observe())
    }
}

/// The whole table, latched exclusively.
pub(crate) struct FrozenTable<'a>([ExclusiveGuard<'a, Locks>; PARTITIONS]);

impl FrozenTable<'_> {
    pub fn get(&self, tag: LockTag) -> Option<&Lock> {
        self.0[partition_of(tag)].get(&tag)
    }

    pub fn get_mut(&mut self, tag: LockTag) -> Option<&mut Lock> {
        self.0[partition_of(tag)].get_mut(&tag)
    }
}
