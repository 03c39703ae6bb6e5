//! The fast path: locks that a backend records privately, because almost nobody will ever ask about them.
//!
//! Every statement takes a weak lock on each of its tables and indexes. Weak locks do not conflict with each other, so
//! while nobody wants a strong one they need not meet in the lock table. Each backend keeps them in a few slots of its
//! own, under a latch that others rarely touch. The rare strong request pays for everyone:
//!
//! ```text
//! weak request                         strong request
//!   latch my slots                       1. add one to the relation's strong count
//!   is the strong count zero?            2. for each backend: latch its slots, and move
//!     yes: fill a slot, done                its locks on the relation to the lock table
//!     no:  go to the lock table          3. go to the lock table
//! ```
//!
//! The two sides latch the same slots, so one comes first. If it is the weak side, step 2 finds its lock. If not, the
//! weak side sees the count of step 1. Either way both end up in the lock table, which judges the conflict. The count
//! falls when the strong lock is released or its request fails.
//!
//! A transaction's lock on its own virtual xid is kept here too, and moves when someone first waits for it.
//!
//! Invariant: a lock moves with its slots latched, so whoever finds it gone from them finds it in the lock table.

use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;
use tuplock_base::{Oid, Result};

// The model checker compiles this file a second time, under a parent that supplies its own versions of these two.
use super::{AtomicU32, Latch};
use crate::mode::ModeSet;
use crate::{LockMode, Proc};

const SLOTS_PER_GROUP: usize = 16;
const MAX_GROUPS: usize = 1024;
const STRONG_COUNTS: usize = 1024;

/// How many strong locks are held or asked for, by hash of the relation. A collision only costs speed.
///
/// The slots' latches order the accesses that matter, so the counts themselves need no ordering.
pub(crate) struct StrongLocks(Box<[AtomicU32]>);

impl StrongLocks {
    pub fn new() -> StrongLocks {
        StrongLocks((0..STRONG_COUNTS).map(|_| AtomicU32::new(0)).collect())
    }

    fn count(&self, database: Oid, relation: Oid) -> &AtomicU32 {
        &self.0[database.0.wrapping_mul(613).wrapping_add(relation.0) as usize % STRONG_COUNTS]
    }

    /// Closes the fast path to a relation, and hands the locks that `backends` hold through it to `into_table`.
    /// Even if that fails, [`StrongLocks::end`] must follow.
    pub fn begin<'a, B>(
        &self,
        proc: &Proc,
        database: Oid,
        relation: Oid,
        backends: impl Iterator<Item = (B, &'a FastPath)>,
        mut into_table: impl FnMut(B, ModeSet) -> Result<()>,
    ) -> Result<()> {
        self.count(database, relation).fetch_add(1, Relaxed);
        for (backend, fast_path) in backends.filter(|(_, fast_path)| fast_path.database == database) {
            let mut slots = fast_path.slots.write(proc);
            if let (group, Some(index)) = slots.find(relation) {
                into_table(backend, group[index].modes)?;
                group.remove(index);
            }
        }
        Ok(())
    }

    /// Undoes `locks` calls of [`StrongLocks::begin`], whose locks have left the lock table.
    pub fn end(&self, database: Oid, relation: Oid, locks: u32) {
        self.count(database, relation).fetch_sub(locks, Relaxed);
    }
}

/// One backend's fast path. It serves only relations of the backend's own database.
pub(crate) struct FastPath {
    pub database: Oid,
    pub slots: Latch<Slots>,
}

impl FastPath {
    pub fn new(database: Oid, max_locks_per_transaction: u32) -> FastPath {
        let groups = (max_locks_per_transaction as usize).div_ceil(SLOTS_PER_GROUP).min(MAX_GROUPS).next_power_of_two();
        let slots = Slots { groups: vec![Group::default(); groups].into(), transaction: None };
        FastPath { database, slots: Latch::new("LockFastPath", slots) }
    }

    /// Grants a weak lock, unless the relation's group is full or a strong lock may exist.
    #[inline]
    pub fn try_grant(&self, proc: &Proc, strong: &StrongLocks, relation: Oid, mode: LockMode) -> bool {
        let mut slots = self.slots.write(proc);
        strong.count(self.database, relation).load(Relaxed) == 0 && slots.grant(relation, mode)
    }
}

#[derive(Clone, Copy)]
struct Slot {
    relation: Oid,
    modes: ModeSet,
}

/// A relation can lie in only one group, so a search stays short however many slots there are.
type Group = SmallVec<[Slot; SLOTS_PER_GROUP]>;

/// A running transaction's exclusive lock on its virtual xid.
#[derive(Clone, Copy)]
pub(crate) struct VirtualXidLock {
    pub local: u32,
    pub in_table: bool,
}

pub(crate) struct Slots {
    /// The number of groups is a power of two.
    groups: Box<[Group]>,
    pub transaction: Option<VirtualXidLock>,
}

impl Slots {
    /// Returns the relation's group, and the relation's place in it if it has one.
    #[inline]
    fn find(&mut self, relation: Oid) -> (&mut Group, Option<usize>) {
        let mask = self.groups.len() - 1;
        let group = &mut self.groups[relation.0 as usize & mask];
        let index = group.iter().position(|slot| slot.relation == relation);
        (group, index)
    }

    /// As on PostgreSQL, a full group refuses even another mode on a relation that it has.
    #[inline]
    fn grant(&mut self, relation: Oid, mode: LockMode) -> bool {
        match self.find(relation) {
            (group, _) if group.len() == SLOTS_PER_GROUP => return false,
            (group, Some(index)) => group[index].modes |= mode.into(),
            (group, None) => group.push(Slot { relation, modes: mode.into() }),
        }
        true
    }

    /// Releases those of `modes` that are here, and returns the rest, which are in the lock table.
    #[inline]
    pub fn release(&mut self, relation: Oid, modes: ModeSet) -> ModeSet {
        let (group, Some(index)) = self.find(relation) else { return modes };
        let here = group[index].modes;
        if (here - modes).is_empty() {
            group.swap_remove(index);
        } else {
            group[index].modes = here - modes;
        }
        modes - here
    }

    /// Within a group the newest comes first, as in PostgreSQL's `pg_locks`.
    pub fn locks(&self) -> impl Iterator<Item = (Oid, LockMode)> {
        let slots = self.groups.iter().flat_map(|group| group.iter().rev());
        slots.flat_map(|slot| slot.modes.iter().map(|mode| (slot.relation, mode)))
    }
}
