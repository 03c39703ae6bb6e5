//! Waiting for another transaction, by asking for a lock that it holds until it ends and letting go at once.
//!
//! A subtransaction that commits gives up the lock on its xid, but its row locks pass to its parent. So a waiter that
//! wakes to find the xid still running goes on to wait for the top-level transaction. From then on, not even a rollback
//! to an outer savepoint will wake it.

use tuplock_base::{Result, Tid, Xid, bail};
use tuplock_lockmgr::{LockMode, LockTag, Owner};

use crate::Xact;
use crate::heap::InProgress;

/// What to do about a row that someone else has locked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum WaitPolicy {
    Block,
    /// SKIP LOCKED.
    Skip,
    /// NOWAIT.
    Error,
}

/// Why a transaction is waited for, as errors and log lines tell it.
#[derive(Clone, Copy, Debug)]
pub enum Purpose {
    Update,
    Delete,
    Lock,
    LockUpdated,
    RecheckUpdated,
    InsertIndex,
    CheckUnique,
    CheckExclusion,
}

/// A lock that is held for less than a statement.
pub struct HeldLock<'a> {
    xact: &'a Xact,
    tag: LockTag,
    mode: LockMode,
}

impl HeldLock<'_> {
    pub async fn acquire(xact: &Xact, tag: LockTag, mode: LockMode) -> Result<HeldLock<'_>> {
        xact.locker().acquire(tag, mode, Owner::Transaction).await?;
        Ok(HeldLock { xact, tag, mode })
    }
}

impl Drop for HeldLock<'_> {
    fn drop(&mut self) {
        self.xact.locker().release(self.tag, self.mode, Owner::Transaction);
    }
}

/// The waits on behalf of one row.
#[derive(Clone, Copy, Debug)]
pub struct RowWait<'a> {
    pub relation: &'a str,
    pub tid: Tid,
    pub purpose: Purpose,
    pub policy: WaitPolicy,
}

impl RowWait<'_> {
    fn context(&self) -> String {
        let RowWait { relation, tid, .. } = self;
        let doing = match self.purpose {
            Purpose::Update => format!("updating tuple {tid}"),
            Purpose::Delete => format!("deleting tuple {tid}"),
            Purpose::Lock => format!("locking tuple {tid}"),
            Purpose::LockUpdated => format!("locking updated version {tid} of tuple"),
            Purpose::RecheckUpdated => format!("rechecking updated tuple {tid}"),
            Purpose::InsertIndex => format!("inserting index tuple {tid}"),
            Purpose::CheckUnique => format!("checking uniqueness of tuple {tid}"),
            Purpose::CheckExclusion => format!("checking exclusion constraint on tuple {tid}"),
        };
        format!("while {doing} in relation \"{relation}\"")
    }

    /// Returns `None` if the policy was to skip. PostgreSQL gives this wait no context.
    pub async fn for_tuple_lock<'x>(
        &self,
        xact: &'x Xact,
        tag: LockTag,
        mode: LockMode,
    ) -> Result<Option<HeldLock<'x>>> {
        match self.policy {
            WaitPolicy::Block => HeldLock::acquire(xact, tag, mode).await.map(Some),
            WaitPolicy::Skip | WaitPolicy::Error => self.without_waiting(xact, tag, mode),
        }
    }

    /// Returns once `xid` has ended, or with false if the policy was to skip.
    pub async fn for_xact(&self, xact: &Xact, xid: Xid) -> Result<bool> {
        if self.policy == WaitPolicy::Block {
            return xact.wait_for_xid(xid, Some(&|| self.context())).await.map(|()| true);
        }
        let mut next = Some(xid);
        while let Some(xid) = next {
            if self.without_waiting(xact, LockTag::Transaction(xid), LockMode::Share)?.is_none() {
                return Ok(false);
            }
            next = xact.top_if_running(xid);
        }
        Ok(true)
    }

    /// Returns once it is decided whether a tuple is live.
    pub(crate) async fn for_decision(&self, xact: &Xact, decider: InProgress) -> Result<()> {
        match decider {
            InProgress::Xact(xid) => self.for_xact(xact, xid).await.map(drop),
            InProgress::Speculation { xid, token } => {
                HeldLock::acquire(xact, LockTag::SpeculativeToken { xid, token }, LockMode::Share).await.map(drop)
            }
        }
    }

    fn without_waiting<'x>(&self, xact: &'x Xact, tag: LockTag, mode: LockMode) -> Result<Option<HeldLock<'x>>> {
        if xact.locker().try_acquire(tag, mode, Owner::Transaction)?.is_some() {
            return Ok(Some(HeldLock { xact, tag, mode }));
        }
        if self.policy == WaitPolicy::Error {
            xact.locker().log_lock_failure(tag, mode);
            bail!(LOCK_NOT_AVAILABLE, "could not obtain lock on row in relation \"{}\"", self.relation);
        }
        Ok(None)
    }
}

impl Xact {
    /// Returns once `xid`, which is not ours, has ended. `context` goes on the wait's errors and log lines.
    pub async fn wait_for_xid(&self, xid: Xid, context: Option<&dyn Fn() -> String>) -> Result<()> {
        let mut next = Some(xid);
        while let Some(xid) = next {
            let (locker, tag) = (self.locker(), LockTag::Transaction(xid));
            match context {
                Some(context) => locker.acquire_with_context(tag, LockMode::Share, Owner::Transaction, context).await?,
                None => locker.acquire(tag, LockMode::Share, Owner::Transaction).await?,
            };
            locker.release(tag, LockMode::Share, Owner::Transaction);
            next = self.top_if_running(xid);
        }
        Ok(())
    }

    /// Makes the last wait of a concurrent index build. It waits in turn for each transaction in this database that has
    /// a snapshot with an xmin of `limit` or older, and skips one that has dropped its snapshot by then.
    pub async fn wait_for_older_snapshots(&self, limit: Xid) -> Result<()> {
        let older = || self.node().procs.read(self.proc()).older_snapshots(&self.backend, limit);
        for vxid in older() {
            if older().contains(&vxid) {
                self.locker().wait_for_virtual_xid(vxid).await?;
            }
        }
        Ok(())
    }

    /// Whom to wait for next, now that the lock on `xid` is free.
    fn top_if_running(&self, xid: Xid) -> Option<Xid> {
        self.node().procs.read(self.proc()).top_of(xid).filter(|&top| top != xid)
    }
}
