//! Looking at the locks from outside: `pg_locks` and `pg_blocking_pids`.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use tuplock_base::{Pid, VirtualXid};

use crate::fast_path::Slots;
use crate::queue::{Lock, Waiter, waiters_blocking};
use crate::shared_locker::SharedLocker;
use crate::{Instant, LockManager, LockMode, LockTag};

/// A row of `pg_locks`. [`LockTag::locktype`] and [`LockTag::columns`] give its first ten columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LockStatus {
    pub tag: LockTag,
    /// The second half of the virtual xid is 0 for a session that is between transactions.
    pub virtual_transaction: VirtualXid,
    pub pid: Pid,
    pub mode: LockMode,
    pub fast_path: bool,
    /// A lock that is granted has no start of a wait.
    pub wait_start: Option<Instant>,
}

impl LockStatus {
    pub fn granted(&self) -> bool {
        self.wait_start.is_none()
    }
}

/// One backend's wait for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blocking {
    pub waiter: Pid,
    pub holder: Pid,
    pub tag: LockTag,
    /// The mode that the waiter wants.
    pub mode: LockMode,
    pub blockage: Blockage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blockage {
    /// The blocker holds a mode that conflicts.
    Held,
    /// The blocker holds a mode that conflicts, and the waiter holds the lock too, in another mode.
    Upgrade,
    /// The blocker only stands ahead in the queue.
    Queue,
}

impl LockManager {
    /// Lists all waits at one instant, by tag. Of those ahead in a queue only the nearest counts, and only for a waiter
    /// that no holder blocks, so that a long queue does not make a far longer list.
    pub fn blockings(&self) -> Vec<Blocking> {
        let (partitions, mut all) = (self.table.observe(), Vec::new());
        for (&tag, lock) in partitions.iter().flat_map(|locks| locks.iter()).filter(|(_, it)| !it.queue().is_empty()) {
            let holders: Vec<_> = lock.members().iter().filter(|member| !member.held.is_empty()).collect();
            for (place, Waiter { backend, mode, .. }) in lock.queue().iter().enumerate() {
                let blocking =
                    |holder, blockage| Blocking { waiter: backend.pid(), holder, tag, mode: *mode, blockage };
                let held =
                    if holders.iter().any(|it| it.backend.is(backend)) { Blockage::Upgrade } else { Blockage::Held };
                let (before, blockers) = (all.len(), holders.iter().filter(|it| mode.conflicts_with_any(it.held)));
                all.extend(blockers.filter(|it| !it.backend.is(backend)).map(|it| blocking(it.backend.pid(), held)));
                if all.len() == before {
                    let ahead = lock.queue()[..place].iter().rfind(|it| mode.conflicts_with(it.mode));
                    all.extend(ahead.map(|it| blocking(it.backend.pid(), Blockage::Queue)));
                }
            }
        }
        drop(partitions);
        all.sort_by_key(|it| it.tag);
        all
    }

    /// Lists every lock that is held or awaited, all at one instant. Fast-path locks come first, by backend. The rest
    /// follow by tag, then by their backends' order of arrival.
    pub fn locks(&self) -> Vec<LockStatus> {
        let seats = self.seats.observe();
        let fast_paths: Vec<_> = seats.backends().map(|backend| (backend, backend.fast_path.slots.observe())).collect();
        let partitions = self.table.observe();

        let mut rows = Vec::new();
        let mut virtual_xids = BTreeMap::new();
        for (backend, slots) in &fast_paths {
            virtual_xids.insert(backend.number, backend.virtual_xid(slots));
            rows.extend(fast_path_rows(backend, slots));
        }
        let first_of_table = rows.len();
        for (&tag, lock) in partitions.iter().flat_map(|locks| locks.iter()) {
            rows.extend(table_rows(tag, lock, &virtual_xids));
        }
        drop((partitions, fast_paths));
        rows[first_of_table..].sort_by_key(|row| row.tag);
        rows
    }

    pub fn virtual_xid_of(&self, pid: Pid) -> Option<VirtualXid> {
        let seats = self.seats.observe();
        let backend = seats.backends().find(|backend| backend.pid() == pid)?;
        Some(backend.virtual_xid(&backend.fast_path.slots.observe()))
    }

    /// Lists the backends that `pid` waits for, in their order of arrival: those that hold a conflicting mode, and
    /// those that want one and stand ahead. The list is empty from the moment that the lock is granted.
    pub fn blocking_pids(&self, pid: Pid) -> Vec<Pid> {
        let backend = self.seats.observe().backends().find(|backend| backend.pid() == pid).cloned();
        backend.and_then(|backend| self.blockers(&backend)).unwrap_or_default()
    }

    fn blockers(&self, backend: &SharedLocker) -> Option<Vec<Pid>> {
        let tag = backend.awaited()?;
        let locks = self.table.partition(tag).observe();
        let lock = locks.get(&tag)?;
        let waiter = lock.waiter(backend)?;
        let blockers = lock.holders_blocking(backend, waiter.mode).chain(waiters_blocking(lock.queue(), waiter));
        let blockers: FxHashSet<_> = blockers.map(|blocker| blocker.number).collect();
        let members = lock.members().iter().map(|member| &member.backend);
        Some(members.filter(|it| blockers.contains(&it.number)).map(|it| it.pid()).collect())
    }

    pub(crate) fn conflicting_virtual_xids(&self, asker: Pid, tag: LockTag, mode: LockMode) -> Vec<VirtualXid> {
        let mut found = Vec::new();
        for row in self.locks() {
            let conflicts = row.tag == tag && row.granted() && row.pid != asker && mode.conflicts_with(row.mode);
            if conflicts && row.virtual_transaction.local != 0 && !found.contains(&row.virtual_transaction) {
                found.push(row.virtual_transaction);
            }
        }
        found
    }
}

fn fast_path_rows(backend: &SharedLocker, slots: &Slots) -> impl Iterator<Item = LockStatus> {
    let (database, virtual_transaction) = (backend.fast_path.database, backend.virtual_xid(slots));
    let relations = slots.locks().map(move |(relation, mode)| (LockTag::Relation { database, relation }, mode));
    let own = slots.transaction.filter(|lock| !lock.in_table);
    let own = own.map(|_| (LockTag::VirtualXid(virtual_transaction), LockMode::Exclusive));
    relations.chain(own).map(move |(tag, mode)| LockStatus {
        tag,
        virtual_transaction,
        pid: backend.pid(),
        mode,
        fast_path: true,
        wait_start: None,
    })
}

/// `virtual_xids` has an entry for each backend number.
fn table_rows(tag: LockTag, lock: &Lock, virtual_xids: &BTreeMap<u32, VirtualXid>) -> impl Iterator<Item = LockStatus> {
    let waiters: FxHashMap<_, _> = lock.queue().iter().map(|waiter| (waiter.backend.number, waiter)).collect();
    lock.members().iter().flat_map(move |member| {
        let held = member.held.iter().map(|mode| (mode, None));
        let awaited = waiters.get(&member.backend.number).map(|waiter| (waiter.mode, Some(waiter.since)));
        held.chain(awaited).map(move |(mode, wait_start)| LockStatus {
            tag,
            virtual_transaction: virtual_xids[&member.backend.number],
            pid: member.backend.pid(),
            mode,
            fast_path: false,
            wait_start,
        })
    })
}
