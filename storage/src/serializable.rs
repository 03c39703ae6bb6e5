//! What a serializable transaction tells the predicate lock manager about its reads and writes.
//!
//! | It                       | Locks, or else checks the locks on                                                 |
//! |--------------------------|------------------------------------------------------------------------------------|
//! | scans a heap             | the table                                                                          |
//! | scans an index           | each leaf page on its way, which covers the keys that are missing, and each row    |
//! | inserts a row            | the table, and in each index the page where the key belongs                        |
//! | updates or deletes a row | the old version, its page and the table, and the index pages of any new entries    |
//!
//! A reader also names the writer of each change that it passes over. Reader and writer each do their part under the
//! latch of the page or the index, so one of them always finds the other.

use std::cell::Ref;
use std::sync::Arc;

use tuplock_base::{Oid, Result, Tid, Xid};
use tuplock_lockmgr::{Declaration, OwnLock, PredicateLimits, PredicateTarget, Proc, Safety, Serializable};

use crate::xact::Fate;
use crate::{Relation, Snapshot, Visibility, Xact, XidStatus};

pub(crate) struct Serial {
    transaction: Serializable,
    snapshot: Snapshot,
}

/// A serializable transaction that is reading one table. It is not kept across a wait.
pub(crate) struct SerializableReader<'a> {
    pub xact: &'a Xact,
    serial: Ref<'a, Serial>,
    pub table: PredicateTarget,
}

impl SerializableReader<'_> {
    pub fn lock(&self, target: PredicateTarget) -> Result<()> {
        self.serial.transaction.lock(target)
    }

    /// Nobody else can change a version that this transaction made.
    pub fn lock_tuple(&self, tid: Tid, xmin: Xid) -> Result<()> {
        if self.xact.is_ours(xmin) { Ok(()) } else { self.lock(self.table.tuple(tid)) }
    }

    /// Call this for each tuple looked at. `writer` inserted a tuple that is not seen, or deleted one that is.
    #[inline]
    pub fn pass(&self, writer: Option<Xid>) -> Result<()> {
        let Serial { transaction, snapshot } = &*self.serial;
        transaction.check_read()?;
        let is_concurrent =
            |&xid: &Xid| !snapshot.had_ended(xid) && matches!(self.xact.fate(xid), Fate::Running | Fate::Committed);
        writer.filter(is_concurrent).map_or(Ok(()), |xid| transaction.read_past(xid))
    }
}

impl Relation<'_> {
    pub(crate) fn target(&self) -> PredicateTarget {
        PredicateTarget::relation(self.database, self.oid)
    }
}

impl Xact {
    /// Makes the transaction serializable, and returns the snapshot that it is to read by, which `take` makes.
    pub fn serializable_snapshot(
        &self,
        read_only: bool,
        limits: PredicateLimits,
        take: impl FnOnce() -> Snapshot,
    ) -> Snapshot {
        let (snapshot, transaction) = self.declare_serializable(read_only, limits, take);
        if let Some(transaction) = transaction {
            self.xids().into_iter().for_each(|xid| transaction.add_xid(xid));
            self.enter_serializable(transaction, snapshot.clone());
        }
        snapshot
    }

    /// Waits for a snapshot that needs no predicate locks and can never fail, as `READ ONLY DEFERRABLE` does.
    pub async fn safe_snapshot(&self, limits: PredicateLimits) -> Result<Snapshot> {
        loop {
            let (snapshot, transaction) = self.declare_serializable(true, limits, || self.snapshot());
            let Some(transaction) = transaction else { return Ok(snapshot) };
            if transaction.await_safety().await? == Safety::Safe {
                return Ok(snapshot);
            }
        }
    }

    fn declare_serializable(
        &self,
        read_only: bool,
        limits: PredicateLimits,
        take: impl FnOnce() -> Snapshot,
    ) -> (Snapshot, Option<Serializable>) {
        let declaration = Declaration { virtual_xid: self.virtual_xid(), read_only, limits };
        self.node().locks().predicates().begin(self.proc(), declaration, || {
            let snapshot = take();
            (snapshot.clone(), snapshot.xmin())
        })
    }

    pub(crate) fn enter_serializable(&self, transaction: Serializable, snapshot: Snapshot) {
        self.serial.replace(Some(Serial { transaction, snapshot }));
    }

    pub(crate) fn leave_serializable(&self, stand_in: &Arc<Proc>) -> Option<Serializable> {
        let mut transaction = self.serial.take()?.transaction;
        transaction.pass_to(stand_in);
        Some(transaction)
    }

    pub(crate) fn predicate_locks(&self) -> Option<Vec<PredicateTarget>> {
        self.serial.borrow().as_ref().map(|serial| serial.transaction.locks())
    }

    /// This is the last step that can fail a commit.
    pub fn check_serializable(&self) -> Result<()> {
        self.serial.borrow().as_ref().map_or(Ok(()), |serial| serial.transaction.prepare())
    }

    pub(crate) fn end_serializable(&self, status: XidStatus) {
        if let Some(serial) = self.serial.take().filter(|_| status == XidStatus::Committed) {
            let next_xid = self.node().procs.read(self.proc()).next_xid();
            serial.transaction.commit(next_xid);
        }
    }

    pub(crate) fn announce_xid(&self, xid: Xid) {
        self.serial.borrow().iter().for_each(|serial| serial.transaction.add_xid(xid));
    }

    /// Returns `None` if this read need not be recorded. Checks of constraints, which use no snapshot, never are.
    #[inline]
    pub(crate) fn reader(&self, relation: Relation<'_>, visibility: Visibility<'_>) -> Option<SerializableReader<'_>> {
        let serial = Ref::filter_map(self.serial.borrow(), Option::as_ref).ok()?;
        if serial.transaction.is_safe() {
            drop(serial);
            self.serial.take();
            return None;
        }
        let counts = !relation.private && matches!(visibility, Visibility::Snapshot(_));
        counts.then(|| SerializableReader { xact: self, serial, table: relation.target() })
    }

    /// Call this before each change to `relation` or its indexes. `target` says where, if anyone may have read there.
    #[inline]
    pub(crate) fn before_write(
        &self,
        relation: Relation<'_>,
        target: impl FnOnce() -> Option<PredicateTarget>,
    ) -> Result<()> {
        let serial = self.serial.borrow();
        let Some(serial) = serial.as_ref().filter(|_| !relation.private) else { return Ok(()) };
        let own = if self.depth() == 0 { OwnLock::Release } else { OwnLock::Keep };
        serial.transaction.write(target(), own)
    }

    /// Call this before a table is emptied or dropped, which conflicts with all who have read any of it.
    pub fn before_discarding(&self, table: Oid) -> Result<()> {
        let table = PredicateTarget::relation(self.backend.database, table);
        self.serial.borrow().as_ref().map_or(Ok(()), |serial| serial.transaction.write_all(table))
    }

    /// Call this before the pages and tids of `relation`, which is `table` or an index of it, lose their meaning.
    /// Whoever has read any of them is taken to have read the whole table. This goes for every isolation level.
    pub fn widen_predicate_locks(&self, relation: Oid, table: Oid) {
        let [old, new] = [relation, table].map(|oid| PredicateTarget::relation(self.backend.database, oid));
        self.node().locks().predicates().transfer(self.proc(), old, new);
    }
}
