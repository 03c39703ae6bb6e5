//! A backend's transaction and its subtransactions, which keep rows, catalog and settings in step.
//!
//! Commands and sessions end them through `tuplock_commands::transaction`, which knows what statements leave behind.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use tuplock_base::{Result, Xid, bail};
use tuplock_catalog::overlay;
use tuplock_catalog::statistics::{self, DATABASE};
use tuplock_lockmgr::{Instant, ProcEvent, Timeout};
use tuplock_storage::{Snapshot, Xact};
use tuplock_types::Datum;

use crate::backend::Backend;

pub struct Transaction {
    running: Cell<bool>,
    started: Cell<Instant>,
    /// It holds more than the current statement: it began with `BEGIN`, or with an earlier statement of the message.
    pub is_block: Cell<bool>,
    /// It is a block only because a routine is running.
    pub is_routine_block: Cell<bool>,
    /// Its statement cannot run in a block, so no other may join it.
    pub must_commit: Cell<bool>,
    has_read: Cell<bool>,
    /// From `REPEATABLE READ` up, the first snapshot, which all statements use.
    snapshot: RefCell<Option<Snapshot>>,
    /// See [`Backend::hold_snapshot`].
    held: RefCell<Option<Snapshot>>,
    /// The snapshots of `pg_export_snapshot`, by name.
    pub exported: RefCell<Vec<(String, Snapshot)>>,
    /// `pg_stat_activity` as the transaction first read it.
    pub seen_activity: RefCell<Option<Vec<Vec<Datum>>>>,
    /// What `age(xid)` counts from, once it has been called.
    pub latest_xid: Cell<Option<Xid>>,
    subtransactions: RefCell<Vec<overlay::Mark>>,
}

/// Lets go of the snapshot when it is dropped, if the transaction has not ended before.
pub struct HeldSnapshot<'a>(&'a Transaction);

impl Drop for HeldSnapshot<'_> {
    fn drop(&mut self) {
        self.0.held.take();
    }
}

impl Transaction {
    pub fn new(now: Instant) -> Transaction {
        Transaction {
            running: Cell::new(false),
            started: Cell::new(now),
            is_block: Cell::new(false),
            must_commit: Cell::new(false),
            is_routine_block: Cell::new(false),
            has_read: Cell::new(false),
            snapshot: RefCell::default(),
            exported: RefCell::default(),
            seen_activity: RefCell::default(),
            latest_xid: Cell::new(None),
            held: Default::default(),
            subtransactions: RefCell::default(),
        }
    }

    pub fn is_running(&self) -> bool {
        self.running.get()
    }

    pub fn started(&self) -> Instant {
        self.started.get()
    }

    /// Whether it has taken a snapshot, after which its isolation level is fixed.
    pub fn has_read(&self) -> bool {
        self.has_read.get()
    }

    pub fn snapshot(&self) -> Option<Snapshot> {
        self.snapshot.borrow().clone()
    }

    pub fn fix_snapshot(&self, snapshot: Snapshot) {
        self.has_read.set(true);
        self.snapshot.replace(Some(snapshot));
    }

    /// How many subtransactions are open.
    pub fn depth(&self) -> usize {
        self.subtransactions.borrow().len()
    }
}

impl Backend {
    pub fn begin(&self) {
        let now = self.session.statement_start.get();
        for node in self.with_workers() {
            node.transaction.running.set(true);
            node.transaction.started.set(now);
            node.xact.begin();
        }
        self.session.settings.begin();
        self.session.activity.status.lock().transaction_start = Some(now);
        if let Some(timeout) = self.session.settings.timeouts().transaction {
            self.proc.set_deadline(Timeout::Transaction, Some(now + timeout));
        }
    }

    /// Shows a transaction that is logged to everyone, and releases its locks.
    pub fn publish(&self) {
        self.overlay.commit(&self.engine.catalog, &self.xact, |publish| self.commit_everywhere(publish));
        self.after_commit();
    }

    /// For the session, a prepare is as good as a commit.
    pub fn after_commit(&self) {
        self.session.settings.commit();
        self.count(DATABASE, statistics::Event::Commit, 0);
        self.finish();
    }

    pub fn release_snapshots(&self) {
        self.transaction.exported.take().into_iter().for_each(|(name, _snapshot)| self.engine.exported.withdraw(&name));
        for node in self.with_workers() {
            node.transaction.snapshot.take();
            node.transaction.held.take();
        }
    }

    /// Does nothing between transactions.
    pub fn roll_back(&self) {
        if self.transaction.is_running() {
            self.notifications().abort(0);
            self.with_workers().for_each(|node| drop(node.transaction.subtransactions.take()));
            self.release_snapshots();
            self.overlay.roll_back_to(&self.engine.catalog, overlay::Mark::default());
            self.workers().iter().for_each(|worker| worker.xact.abort());
            self.xact.abort();
            self.session.settings.abort();
            self.count(DATABASE, statistics::Event::Rollback, 0);
            self.finish();
        }
    }

    fn finish(&self) {
        self.notifications().finish(self);
        if let deadlocks @ 1.. = self.proc.take_deadlocks() {
            self.count(DATABASE, statistics::Event::Deadlock, deadlocks.into());
        }
        for node in self.with_workers() {
            node.transaction.running.set(false);
            node.transaction.has_read.set(false);
        }
        self.forget_dxid();
        self.transaction.seen_activity.take();
        self.transaction.latest_xid.take();
        self.session.acting_as.set(None);
        self.session.restricted_to.set(None);
        self.session.activity.status.lock().transaction_start = None;
        self.proc.set_deadline(Timeout::Transaction, None);
        self.engine.bell.ring();
    }

    pub fn enter_level(&self) {
        self.session.settings.begin_subtransaction();
        for node in self.with_workers() {
            node.xact.begin_subtransaction();
            node.transaction.subtransactions.borrow_mut().push(self.overlay.mark());
        }
    }

    pub fn release_level(&self) {
        if self.transaction.subtransactions.borrow_mut().pop().is_some() {
            self.end_on_workers(Xact::commit_subtransaction);
            self.xact.commit_subtransaction();
            self.session.settings.commit_subtransaction();
        }
        self.notifications().release_to(self.transaction.depth());
    }

    pub fn roll_back_level(&self) {
        self.notifications().abort(self.transaction.depth().max(1));
        if let Some(catalog) = self.transaction.subtransactions.borrow_mut().pop() {
            self.overlay.roll_back_to(&self.engine.catalog, catalog);
            self.end_on_workers(Xact::abort_subtransaction);
            self.xact.abort_subtransaction();
            self.session.settings.abort_subtransaction();
            self.session.acting_as.set(None);
        }
    }

    fn end_on_workers(&self, end: fn(&Xact)) {
        for worker in self.workers() {
            worker.transaction.subtransactions.borrow_mut().pop();
            end(&worker.xact);
        }
    }

    /// Starts a command, which sees all that this transaction did before, and of others what its isolation level says.
    pub fn view(&self) -> Result<View> {
        self.transaction.has_read.set(true);
        if !self.session.settings.transaction().isolation.keeps_snapshot() {
            return self.latest_view();
        }
        self.xact.next_command()?;
        let mut first = self.transaction.snapshot.borrow_mut();
        if first.is_none() {
            self.proc.note(ProcEvent::TransactionSnapshot);
        }
        let snapshot =
            first.get_or_insert_with(|| self.first_snapshot(|| self.xact.snapshot())).at_command(self.xact.command());
        Ok(View { snapshot, crosscheck: None, follows_updates: false, segments: self.distributed_view(Backend::view)? })
    }

    /// A command has a snapshot even if it reads no rows, and even while it waits for its locks. That holds back vacuum,
    /// and makes a concurrent index build wait for it.
    pub fn hold_snapshot(&self) -> Result<HeldSnapshot<'_>> {
        self.transaction.held.replace(Some(self.view()?.snapshot));
        Ok(HeldSnapshot(&self.transaction))
    }

    /// Starts a command that sees all that is committed, whatever the isolation level.
    pub fn latest_view(&self) -> Result<View> {
        self.xact.next_command()?;
        self.proc.note(ProcEvent::Snapshot);
        let follows_updates = !self.session.settings.transaction().isolation.keeps_snapshot();
        let snapshot = self.xact.snapshot();
        Ok(View { snapshot, crosscheck: None, follows_updates, segments: self.distributed_view(Backend::latest_view)? })
    }

    pub fn require_writable(&self, command: &str) -> Result<()> {
        if self.session.settings.transaction().read_only {
            bail!(READ_ONLY_SQL_TRANSACTION, "cannot execute {command} in a read-only transaction");
        }
        Ok(())
    }

    pub fn require_no_block(&self, command: &str) -> Result<()> {
        if self.transaction.is_routine_block.get() {
            bail!(ACTIVE_SQL_TRANSACTION, "{command} cannot be executed from a function");
        }
        if self.transaction.is_block.get() {
            bail!(ACTIVE_SQL_TRANSACTION, "{command} cannot run inside a transaction block");
        }
        self.transaction.must_commit.set(true);
        Ok(())
    }
}

/// What one command sees.
#[derive(Clone)]
pub struct View {
    pub snapshot: Snapshot,
    /// A row that this does not see counts as concurrently updated.
    pub crosscheck: Option<Snapshot>,
    /// Whether a row that was updated meanwhile is taken as it is now, as under `READ COMMITTED`. If not, that is a
    /// serialization failure.
    pub follows_updates: bool,
    /// A dispatcher's has the view of each segment.
    pub segments: Option<Rc<[View]>>,
}
