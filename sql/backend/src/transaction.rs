//! A backend's transaction and its subtransactions, which keep rows, catalog and settings in step.
//!
//! Commands and sessions end them through `tuplock_commands::transaction`, which knows what statements leave behind.

use std::cell::{Cell, RefCell};

use tuplock_base::{Result, Xid, bail};
use tuplock_catalog::overlay;
use tuplock_catalog::statistics::{self, DATABASE};
use tuplock_lockmgr::{Instant, Timeout};
use tuplock_storage::{Snapshot, Xact};
use tuplock_types::Datum;

use crate::backend::Backend;
use crate::block::BlockState;
use crate::notify::Notifications;
use crate::snapshots::TransactionSnapshots;

/// What a backend knows of its transaction beyond the xids and locks, which [`Xact`] has.
pub struct Transaction {
    pub block: BlockState,
    pub snapshots: TransactionSnapshots,
    running: Cell<bool>,
    started: Cell<Instant>,
    /// How far the catalog's changes had come when each open subtransaction began.
    subtransactions: RefCell<Vec<overlay::Mark>>,
    seen_activity: RefCell<Option<Vec<Vec<Datum>>>>,
    latest_xid: Cell<Option<Xid>>,
}

impl Transaction {
    pub(crate) fn new(now: Instant) -> Transaction {
        let (block, snapshots, running, subtransactions, seen_activity, latest_xid) = Default::default();
        Transaction { block, snapshots, running, started: Cell::new(now), subtransactions, seen_activity, latest_xid }
    }

    pub fn is_running(&self) -> bool {
        self.running.get()
    }

    pub fn started(&self) -> Instant {
        self.started.get()
    }

    /// From `REPEATABLE READ` up, this is the snapshot that all statements use, once the first has taken it.
    pub fn snapshot(&self) -> Option<Snapshot> {
        self.snapshots.first()
    }

    /// How many subtransactions are open.
    pub fn depth(&self) -> usize {
        self.subtransactions.borrow().len()
    }

    /// The rows of `pg_stat_activity` as the transaction first read them.
    pub fn seen_activity(&self, read: impl FnOnce() -> Result<Vec<Vec<Datum>>>) -> Result<Vec<Vec<Datum>>> {
        let rows = self.seen_activity.take().map_or_else(read, Ok)?;
        Ok(self.seen_activity.borrow_mut().insert(rows).clone())
    }

    pub fn forget_activity(&self) {
        self.seen_activity.take();
    }

    /// What `age(xid)` counts from. It stays the same all through the transaction, so that ages can be compared.
    pub fn stable_latest_xid(&self, xact: &Xact) -> Xid {
        let latest = self.latest_xid.get().or(xact.top_xid()).unwrap_or_else(|| xact.node().counters().next_xid);
        self.latest_xid.set(Some(latest));
        latest
    }

    pub(crate) fn begin(&self, now: Instant) {
        self.running.set(true);
        self.started.set(now);
    }

    pub(crate) fn finish(&self) {
        self.running.set(false);
        self.snapshots.forget_reads();
        self.subtransactions.borrow_mut().clear();
        self.forget_activity();
        self.latest_xid.take();
    }

    pub(crate) fn push_level(&self, mark: overlay::Mark) {
        self.subtransactions.borrow_mut().push(mark);
    }

    pub(crate) fn pop_level(&self) -> Option<overlay::Mark> {
        self.subtransactions.borrow_mut().pop()
    }
}

impl Backend {
    /// Begins a transaction, which counts as having started with the current statement.
    pub fn begin(&self) {
        self.begin_at(self.session.statement_start());
    }

    pub fn begin_at(&self, now: Instant) {
        self.participants().begin(now);
        self.session.settings.begin();
        self.session.activity.status.lock().transaction_start = Some(now);
        if let Some(timeout) = self.session.settings.timeouts().transaction {
            self.proc.set_deadline(Timeout::Transaction, Some(now + timeout));
        }
    }

    /// Shows a transaction that is logged to everyone, and releases its locks.
    pub fn publish(&self) {
        self.overlay.commit(&self.xact, |publish| self.participants().commit(publish));
        self.after_commit();
    }

    /// This also follows a prepare, which ends the transaction for its session as a commit does.
    pub(crate) fn after_commit(&self) {
        self.session.settings.commit();
        self.finish(statistics::Metric::Commit);
    }

    pub fn release_snapshots(&self) {
        self.transaction.snapshots.withdraw_exported(&self.engine.exported);
        self.participants().release_snapshots();
    }

    /// Aborts the transaction, if one is running.
    pub fn roll_back(&self) {
        if self.transaction.is_running() {
            Notifications::of(self).abort(0);
            self.release_snapshots();
            self.overlay.roll_back_to(overlay::Mark::default());
            self.participants().abort();
            self.session.settings.abort();
            self.session.pending.abort(0);
            self.finish(statistics::Metric::Rollback);
        }
    }

    fn finish(&self, ending: statistics::Metric) {
        Notifications::of(self).finish(self);
        if let deadlocks @ 1.. = self.proc.take_deadlocks() {
            self.session.count(DATABASE, statistics::Metric::Deadlock, deadlocks.into());
        }
        self.session.flush_counts(Some((ending, 0)));
        self.participants().finish();
        self.session.security.end_transaction();
        self.session.activity.status.lock().transaction_start = None;
        self.proc.set_deadline(Timeout::Transaction, None);
        self.engine.bell.ring();
    }

    pub fn enter_level(&self) {
        self.session.settings.begin_subtransaction();
        self.participants().enter_level(self.overlay.mark());
    }

    pub fn release_level(&self) {
        if self.transaction.pop_level().is_some() {
            self.participants().end_level(Xact::commit_subtransaction);
            self.session.settings.commit_subtransaction();
        }
        Notifications::of(self).release_to(self.transaction.depth());
        self.session.pending.release_to(self.transaction.depth());
    }

    pub fn roll_back_level(&self) {
        Notifications::of(self).abort(self.transaction.depth().max(1));
        self.session.pending.abort(self.transaction.depth().max(1));
        if let Some(catalog) = self.transaction.pop_level() {
            self.overlay.roll_back_to(catalog);
            self.participants().end_level(Xact::abort_subtransaction);
            self.session.settings.abort_subtransaction();
            self.session.security.abort_subtransaction();
        }
    }

    pub fn require_writable(&self, command: &str) -> Result<()> {
        if self.session.settings.transaction().read_only {
            bail!(READ_ONLY_SQL_TRANSACTION, "cannot execute {command} in a read-only transaction");
        }
        Ok(())
    }
}
