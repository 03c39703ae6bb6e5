//! A backend's handle on the lock manager: taking locks, and letting them go when their owner ends.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use tuplock_base::{Oid, Result, VirtualXid, Xid, bail};

use crate::fast_path::{Slots, VirtualXidLock};
use crate::held::{HeldLocks, Hold, HoldScope};
use crate::lock_origins::LockOrigins;
use crate::mode::ModeSet;
use crate::queue::IfBlocked;
use crate::request::{PendingRequest, WaitContext};
use crate::shared_locker::SharedLocker;
use crate::{Ending, LockManager, LockMode, LockTag, Proc, ProcEvent, SchedulePoint};

/// Whose end releases a lock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// The innermost open subtransaction, or the transaction if there is none.
    Transaction,
    /// The open (sub)transaction at this depth, where 0 is the top. It is for the lock on an xid, which an outer level
    /// may get only when an inner one first writes.
    Level(u32),
    /// The session. As on PostgreSQL, an aborted transaction also ends these locks, except the advisory ones.
    Session,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Acquired {
    Newly,
    /// The backend had this very mode before, so what the mode protects cannot have changed since.
    AlreadyHeld,
}

/// Locks are counted: one that is acquired twice is held until it is released twice, or until its owner ends.
/// A backend makes one request at a time. Dropping the locker releases everything.
pub struct Locker {
    manager: Arc<LockManager>,
    backend: Arc<SharedLocker>,
    held: RefCell<HeldLocks>,
    /// How many subtransactions are open.
    depth: Cell<u32>,
    last_local_xid: Cell<u32>,
}

impl Locker {
    pub fn new(manager: Arc<LockManager>, proc: Arc<Proc>, database: Oid) -> Locker {
        let (backend, last_local_xid) = manager.join(&proc, database);
        let (held, depth) = Default::default();
        Locker { manager, backend, held, depth, last_local_xid: last_local_xid.into() }
    }

    pub fn proc(&self) -> &Arc<Proc> {
        &self.backend.proc
    }

    pub fn manager(&self) -> &Arc<LockManager> {
        &self.manager
    }

    /// Waits for the lock if need be. A request that fails, or whose future is dropped, leaves nothing behind.
    #[inline]
    pub fn acquire(&self, tag: LockTag, mode: LockMode, owner: Owner) -> impl Future<Output = Result<Acquired>> {
        self.acquire_in(tag, mode, owner, None)
    }

    /// Like [`Locker::acquire`]. `context`, such as `while updating tuple (0,2) in relation "acc"`, goes on the errors
    /// and log lines of the wait, and is formatted only for them.
    pub fn acquire_with_context<'a>(
        &'a self,
        tag: LockTag,
        mode: LockMode,
        owner: Owner,
        context: &'a dyn Fn() -> String,
    ) -> impl Future<Output = Result<Acquired>> {
        self.acquire_in(tag, mode, owner, Some(context))
    }

    /// This future lies within every caller's, and few requests wait, so the state of a wait is boxed.
    #[expect(clippy::manual_async_fn, reason = "an async fn would store its arguments twice")]
    fn acquire_in(
        &self,
        tag: LockTag,
        mode: LockMode,
        owner: Owner,
        context: WaitContext<'_>,
    ) -> impl Future<Output = Result<Acquired>> {
        async move {
            if self.proc().observer().is_some() && !self.holds(tag, mode) {
                self.proc().schedule_point(SchedulePoint::LockRequest { tag, mode }).await;
            }
            if let Some(acquired) = self.acquire_privately(tag, mode, owner) {
                return Ok(acquired);
            }
            let queued = PendingRequest::submit(&self.manager, &self.backend, tag, mode, IfBlocked::Wait, context)?
                .map(|request| Box::pin(request.wait()));
            if let Some(wait) = queued {
                wait.await?;
            }
            Ok(self.record_grant(tag, mode, owner))
        }
    }

    /// Returns `None` if [`Locker::acquire`] would have waited, or found a deadlock at once. A holder still goes ahead
    /// of the waiters that it blocks. The only error is a full lock table.
    pub fn try_acquire(&self, tag: LockTag, mode: LockMode, owner: Owner) -> Result<Option<Acquired>> {
        if let Some(acquired) = self.acquire_privately(tag, mode, owner) {
            return Ok(Some(acquired));
        }
        if PendingRequest::submit(&self.manager, &self.backend, tag, mode, IfBlocked::GiveUp, None)?.is_some() {
            return Ok(None);
        }
        Ok(Some(self.record_grant(tag, mode, owner)))
    }

    /// Whether an observer wants others to go first. Ask this before a [`Locker::try_acquire`] that may lead to a wait.
    #[inline]
    pub fn should_give_way(&self, tag: LockTag, mode: LockMode) -> bool {
        let point = SchedulePoint::LockRequest { tag, mode };
        self.proc().observer().is_some_and(|observer| !self.holds(tag, mode) && observer.pauses_at(point))
    }

    /// Whether the backend holds the mode, for any owner.
    pub fn holds(&self, tag: LockTag, mode: LockMode) -> bool {
        self.held.borrow().contains(tag, mode)
    }

    /// Tells the log, if `log_lock_failures` is on, who made [`Locker::try_acquire`] fail. PostgreSQL does this only
    /// for the NOWAIT of a row lock.
    pub fn log_lock_failure(&self, tag: LockTag, mode: LockMode) {
        if self.proc().wait_settings().log_lock_failures {
            crate::report::log_failure(&self.manager.table, self.proc(), tag, mode);
        }
    }

    /// Tries the two ways to a lock that avoid the lock table.
    #[inline]
    fn acquire_privately(&self, tag: LockTag, mode: LockMode, owner: Owner) -> Option<Acquired> {
        let fast_path = || self.manager.try_fast_path(&self.backend, tag, mode);
        let acquired = self.held.borrow_mut().add(tag, mode, self.scope(owner), fast_path);
        if acquired == Some(Acquired::Newly) {
            self.proc().note(ProcEvent::Granted(tag, mode));
        }
        acquired
    }

    fn record_grant(&self, tag: LockTag, mode: LockMode, owner: Owner) -> Acquired {
        self.held.borrow_mut().add(tag, mode, self.scope(owner), || true);
        self.proc().note(ProcEvent::Granted(tag, mode));
        Acquired::Newly
    }

    /// Undoes one acquisition by this owner. Returns false if there was none.
    #[inline]
    pub fn release(&self, tag: LockTag, mode: LockMode, owner: Owner) -> bool {
        let Some(lost) = self.held.borrow_mut().remove(tag, mode, self.scope(owner)) else { return false };
        if !lost.is_empty() {
            self.give_up(&mut self.backend.fast_path.slots.write(self.proc()), tag, lost);
            self.proc().write_origins(|origins| origins.release(tag, mode));
        }
        true
    }

    /// `pg_advisory_unlock_all()`: the transaction's own advisory locks stay.
    pub fn release_session_advisory_locks(&self) {
        self.release_all(|tag, hold| hold.scope == HoldScope::Session && is_advisory(tag));
    }

    /// Takes the lock on a new virtual xid, unless a transaction is running already.
    pub fn begin_transaction(&self) -> VirtualXid {
        let mut slots = self.backend.fast_path.slots.write(self.proc());
        slots.transaction.get_or_insert_with(|| {
            self.last_local_xid.update(|last| last.checked_add(1).unwrap_or(1));
            VirtualXidLock { local: self.last_local_xid.get(), in_table: false }
        });
        self.backend.virtual_xid(&slots)
    }

    /// Like [`Locker::abort_transaction`], this also ends any open subtransactions.
    pub fn commit_transaction(&self) {
        self.proc().note(ProcEvent::End(Ending::Commit));
        self.end_transaction(|_, hold| hold.scope != HoldScope::Session);
    }

    pub fn abort_transaction(&self) {
        self.proc().note(ProcEvent::End(Ending::Abort));
        self.end_transaction(|tag, hold| hold.scope != HoldScope::Session || !is_advisory(tag));
    }

    pub fn begin_subtransaction(&self) {
        self.proc().note(ProcEvent::Savepoint);
        self.depth.update(|depth| depth + 1);
    }

    /// The innermost subtransaction's locks pass to its parent, except the one on its xid: whoever waits for that
    /// wakes, and goes on to wait for the top-level xid.
    pub fn commit_subtransaction(&self) {
        let Some((ending, parent)) = self.leave_subtransaction() else { return };
        self.proc().note(ProcEvent::End(Ending::ReleaseSavepoint));
        self.release_all(|tag, hold| hold.scope == ending && matches!(tag, LockTag::Transaction(_)));
        self.held.borrow_mut().reassign(ending, parent);
        self.proc().write_origins(LockOrigins::release_savepoint);
    }

    /// Releases what the innermost subtransaction acquired.
    pub fn abort_subtransaction(&self) {
        let Some((ending, _)) = self.leave_subtransaction() else { return };
        self.proc().note(ProcEvent::End(Ending::RollBackToSavepoint));
        self.release_all(|_, hold| hold.scope == ending);
        self.proc().write_origins(LockOrigins::roll_back_to_savepoint);
    }

    /// Lists the locks that go with the transaction if it is prepared.
    pub fn transaction_locks(&self) -> Result<Vec<(LockTag, LockMode)>> {
        let mut locks = Vec::new();
        for (tag, holds) in self.held.borrow().iter() {
            let modes: ModeSet = holds.iter().filter(|it| it.scope != HoldScope::Session).map(|it| it.mode).collect();
            if !modes.is_empty() && holds.iter().any(|hold| hold.scope == HoldScope::Session) {
                bail!(
                    FEATURE_NOT_SUPPORTED,
                    "cannot PREPARE while holding both session-level and transaction-level locks on the same object"
                );
            }
            locks.extend(modes.iter().map(|mode| (tag, mode)));
        }
        Ok(locks)
    }

    /// Makes this new locker stand in for a prepared transaction. It takes the locks while the original backend still
    /// has them, so no waiter finds them free when that backend lets go.
    pub fn stand_in_for(&self, vxid: VirtualXid, xid: Xid, locks: &[(LockTag, LockMode)]) -> Result<()> {
        self.backend.prepared.get_or_init(|| (vxid, xid));
        locks.iter().try_for_each(|&(tag, mode)| {
            self.record_grant(tag, mode, Owner::Transaction);
            self.manager.force(&self.backend, tag, mode)
        })
    }

    /// Returns once that transaction has ended. A prepared transaction has not ended.
    pub async fn wait_for_virtual_xid(&self, vxid: VirtualXid) -> Result<()> {
        let pass = async |tag| {
            self.acquire(tag, LockMode::Share, Owner::Transaction).await?;
            self.release(tag, LockMode::Share, Owner::Transaction);
            Result::Ok(())
        };
        if self.manager.expose_virtual_xid(self.proc(), vxid)? {
            pass(LockTag::VirtualXid(vxid)).await?;
        }
        match self.manager.prepared_xid(self.proc(), vxid) {
            Some(xid) => pass(LockTag::Transaction(xid)).await,
            None => Ok(()),
        }
    }

    /// Lists the other transactions that hold the lock in a mode that conflicts with `mode`; waiters do not count. A
    /// concurrent index build waits for each of them instead of asking for the lock, and so blocks nobody.
    pub fn conflicting_virtual_xids(&self, tag: LockTag, mode: LockMode) -> Vec<VirtualXid> {
        self.manager.conflicting_virtual_xids(self.backend.pid(), tag, mode)
    }

    fn scope(&self, owner: Owner) -> HoldScope {
        match owner {
            Owner::Transaction => HoldScope::Level(self.depth.get()),
            Owner::Level(depth) => HoldScope::Level(depth.min(self.depth.get())),
            Owner::Session => HoldScope::Session,
        }
    }

    /// Returns the scope that ends, and its parent.
    fn leave_subtransaction(&self) -> Option<(HoldScope, HoldScope)> {
        let parent = self.depth.get().checked_sub(1)?;
        Some((HoldScope::Level(self.depth.replace(parent)), HoldScope::Level(parent)))
    }

    fn release_all(&self, ends: impl Fn(LockTag, Hold) -> bool) {
        let mut slots = self.backend.fast_path.slots.write(self.proc());
        self.held.borrow_mut().remove_all(ends, |tag, lost| self.give_up(&mut slots, tag, lost));
        let held = self.held.borrow();
        self.proc().write_origins(|origins| origins.keep_locks(|tag, mode| held.contains(tag, mode)));
    }

    #[inline]
    fn give_up(&self, slots: &mut Slots, tag: LockTag, modes: ModeSet) {
        if let Some(observer) = self.proc().observer() {
            modes.iter().for_each(|mode| observer.note(ProcEvent::Released(tag, mode)));
        }
        self.manager.release(&self.backend, slots, tag, modes);
    }

    /// The virtual xid is released last, so whoever waited for it finds the transaction's other locks gone.
    fn end_transaction(&self, ends: impl Fn(LockTag, Hold) -> bool) {
        self.depth.set(0);
        self.release_all(ends);
        self.proc().write_origins(LockOrigins::end_transaction);
        let mut slots = self.backend.fast_path.slots.write(self.proc());
        let tag = LockTag::VirtualXid(self.backend.virtual_xid(&slots));
        if slots.transaction.take().is_some_and(|lock| lock.in_table) {
            self.manager.table.release(&self.backend, tag, LockMode::Exclusive.into());
        }
    }
}

impl Drop for Locker {
    fn drop(&mut self) {
        self.end_transaction(|_, _| true);
        self.manager.leave(&self.backend, self.last_local_xid.get());
    }
}

fn is_advisory(tag: LockTag) -> bool {
    matches!(tag, LockTag::Advisory { .. })
}
