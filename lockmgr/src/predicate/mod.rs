//! Serializable snapshot isolation: predicate locks, and the conflicts that they reveal.
//!
//! Transactions that run on snapshots can go wrong in one way only. R reads something that a concurrent W changes, and
//! does not see the change, so R must come before W in any serial order: a *conflict* `R -> W`. Conflicts are harmless
//! until they close a cycle, and every cycle contains a *dangerous structure*, `in -> pivot -> out`, in which `out` is
//! the first to commit. So we look for those, and fail one of the three. Some of them are part of no cycle, and fail for
//! nothing.
//!
//! A conflict is found by whoever comes second. A reader meets the change that it cannot see, and names its xid to
//! [`Serializable::read_past`]. A writer meets the `SIReadLock` that a reader has left with [`Serializable::lock`]. Such
//! a lock blocks nobody: it is only a record of what was read.
//!
//! ```text
//! A: SELECT count(*) FROM on_call       A locks the table
//! B: SELECT count(*) FROM on_call       B locks the table
//! A: DELETE its own row                 B -> A
//! B: DELETE its own row                 A -> B
//! A: COMMIT                             A -> B -> A, and A is the first to commit: B is doomed
//! B: COMMIT                             40001
//! ```
//!
//! - Nobody fails before `out` has committed, or prepared to, so a retry of the victim cannot meet the same fate.
//! - The victim is the pivot if that can still be stopped. Another session is not interrupted but *doomed*, and fails at
//!   its next read, write or commit.
//! - A transaction's locks and conflicts outlive its commit, until all that ran beside it have ended.
//! - A lock may be traded for a coarser one, and old transactions for a summary, but nothing that still matters is
//!   dropped. Saving memory can thus cause a needless failure, never an anomaly.
//! - A read-only `in` is in danger only if `out` committed before its snapshot. Once that can no longer turn out so, its
//!   snapshot is *safe* and it stops taking part. `DEFERRABLE` waits for that.
//!
//! `locks.rs` has the locks, `conflict.rs` the rules, `graph.rs` the life of a transaction and `summary.rs` what is left
//! of the oldest. One latch guards them all, which other transactions never touch.

mod conflict;
mod graph;
mod locks;
mod summary;

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;

use tuplock_base::{Pid, Result, VirtualXid, Xid};

use self::graph::{Id, Moment, SerializableXact, Verdicts, XactGraph};
pub use self::locks::PredicateTarget;
use self::summary::SUMMARY;
use crate::{ExclusiveGuard, Latch, Proc, ProcEvent, WaitEvent};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PredicateLimits {
    /// A transaction with more locks than this within one page locks the page instead.
    pub per_page: u32,
    pub per_relation: u32,
    /// How many things all transactions together may have locked.
    pub targets: usize,
    /// With more transactions than this, the oldest committed one is summarized.
    pub transactions: usize,
}

/// What a transaction has declared by the time of its snapshot.
#[derive(Clone, Copy, Debug)]
pub struct Declaration {
    pub virtual_xid: VirtualXid,
    pub read_only: bool,
    pub limits: PredicateLimits,
}

/// Whether a read-only transaction's snapshot can show it an anomaly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Safety {
    Safe,
    Unsafe,
}

/// What becomes of a writer's own lock on the tuple that it changes. Its row lock keeps other writers away just as
/// well, unless a rollback to a savepoint takes that back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OwnLock {
    Release,
    Keep,
}

/// An `SIReadLock` in `pg_locks`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PredicateLock {
    pub target: PredicateTarget,
    /// `None` for the summary of old transactions.
    pub virtual_transaction: Option<VirtualXid>,
    pub pid: Pid,
}

pub struct PredicateManager {
    graph: Latch<XactGraph>,
}

impl PredicateManager {
    pub(crate) fn new() -> Arc<PredicateManager> {
        Arc::new(PredicateManager { graph: Latch::new("SerializableXactHash", XactGraph::new()) })
    }

    /// `snapshot` takes the transaction's snapshot and returns it with its xmin, while no commit can be recorded. There is no
    /// [`Serializable`] if the snapshot is safe from the start.
    pub fn begin<S>(
        self: &Arc<Self>,
        proc: &Arc<Proc>,
        declaration: Declaration,
        snapshot: impl FnOnce() -> (S, Xid),
    ) -> (S, Option<Serializable>) {
        proc.note(ProcEvent::Serializable);
        let mut graph = self.graph.write(proc);
        let (snapshot, xmin) = snapshot();
        let id = graph.begin(proc.pid(), declaration, xmin);
        (snapshot, id.map(|id| self.wrap(&graph, proc, id, declaration.limits)))
    }

    /// Restores a transaction that was prepared before a restart. Its conflicts are lost, so it counts as a pivot.
    pub fn restore(
        self: &Arc<Self>,
        proc: &Arc<Proc>,
        virtual_xid: VirtualXid,
        xids: &[Xid],
        locks: &[PredicateTarget],
    ) -> Serializable {
        let mut graph = self.graph.write(proc);
        let (virtual_xid, prepared, blank) =
            (Some(virtual_xid), graph.tick(), SerializableXact::new(xids[0], Moment::LONG_AGO));
        let id = graph.add(SerializableXact { virtual_xid, prepared, has_written: true, ..blank });
        xids.iter().for_each(|&xid| graph.add_xid(id, xid));
        locks.iter().for_each(|&target| graph.locks.grant(id, target));
        graph.link(id, SUMMARY);
        self.wrap(&graph, proc, id, PredicateLimits::default())
    }

    fn wrap(self: &Arc<Self>, graph: &XactGraph, proc: &Arc<Proc>, id: Id, limits: PredicateLimits) -> Serializable {
        Serializable { manager: self.clone(), proc: proc.clone(), id, verdicts: graph.get(id).verdicts.clone(), limits }
    }

    /// Copies the locks of an index page, some of whose entries have moved to `new`.
    pub fn split_page(&self, proc: &Proc, old: PredicateTarget, new: PredicateTarget) {
        self.graph.write(proc).locks.copy(old, new);
    }

    /// Moves the locks on `old`, and on all within it, to `new`. That is for an index page that joins its neighbour, and
    /// for an index or heap that is replaced, which leaves its readers with a lock on the table.
    pub fn transfer(&self, proc: &Proc, old: PredicateTarget, new: PredicateTarget) {
        self.graph.write(proc).locks.transfer(old, new);
    }

    /// Lists the locks by target, then by order of arrival.
    pub fn locks(&self) -> Vec<PredicateLock> {
        let graph = self.graph.observe();
        let describe = |(target, id)| {
            let holder = graph.get(id);
            PredicateLock { target, virtual_transaction: holder.virtual_xid, pid: holder.pid }
        };
        graph.locks.all().map(describe).collect()
    }

    /// Lists the backends whose transactions a `DEFERRABLE` transaction waits for.
    pub fn safe_snapshot_blockers(&self, pid: Pid) -> Vec<Pid> {
        let graph = self.graph.observe();
        let waiter = graph.running().map(|(_, it)| it).find(|it| it.pid == pid && it.sleeper.is_some());
        waiter.iter().flat_map(|it| &it.threats).map(|&id| graph.get(id).pid).collect()
    }
}

/// One serializable transaction. Dropping it, other than by [`Serializable::commit`], rolls it back.
pub struct Serializable {
    manager: Arc<PredicateManager>,
    proc: Arc<Proc>,
    id: Id,
    verdicts: Arc<Verdicts>,
    limits: PredicateLimits,
}

impl Serializable {
    fn graph(&self) -> ExclusiveGuard<'_, XactGraph> {
        self.manager.graph.write(&self.proc)
    }

    /// Records an xid of this transaction before anything is written under it. The top-level xid must come first.
    pub fn add_xid(&self, xid: Xid) {
        self.graph().add_xid(self.id, xid);
    }

    /// A transaction whose snapshot is safe has nothing more to report, and can be dropped.
    pub fn is_safe(&self) -> bool {
        self.verdicts.safety.get() == Some(&Safety::Safe)
    }

    /// Makes a read-only transaction wait for the writers that were running at its snapshot.
    pub async fn await_safety(&self) -> Result<Safety> {
        self.graph().get_mut(self.id).sleeper = Some(self.proc.clone());
        let known = poll_fn(|_| self.verdicts.safety.get().copied().map_or(Poll::Pending, Poll::Ready));
        self.proc.wait(WaitEvent::SafeSnapshot, known).await
    }

    /// Records a read. The only error is a full table of locks.
    pub fn lock(&self, target: PredicateTarget) -> Result<()> {
        let locks = &mut self.graph().locks;
        locks.acquire(self.id, target, self.limits)?;
        if let Some(observer) = self.proc.observer() {
            observer.note(ProcEvent::PredicateLock(locks.cover(self.id, target).unwrap_or(target)));
        }
        Ok(())
    }

    pub fn locks(&self) -> Vec<PredicateTarget> {
        self.graph().locks.of(self.id)
    }

    /// Hands the transaction to the backend that stands in for it once it is prepared.
    pub fn pass_to(&mut self, proc: &Arc<Proc>) {
        self.graph().get_mut(self.id).pid = proc.pid();
        self.proc = proc.clone();
    }

    /// Call this before looking at any row.
    #[inline]
    pub fn check_read(&self) -> Result<()> {
        self.fail_if_doomed("conflict out checking")
    }

    /// Records that the transaction has met a change by `writer`, which had not ended at its snapshot.
    pub fn read_past(&self, writer: Xid) -> Result<()> {
        self.proc.note(ProcEvent::PredicateConflict);
        self.graph().read_past(self.id, writer)
    }

    /// Checks a coming change to `target`, and so to the page and the relation that hold it. `None` stands for a place
    /// that nobody has read.
    pub fn write(&self, target: Option<PredicateTarget>, own: OwnLock) -> Result<()> {
        self.fail_if_doomed("conflict in checking")?;
        let Some(target) = target else { return Ok(()) };
        let mut graph = self.graph();
        let readers: Vec<Id> = target.and_coarser().flat_map(|it| graph.locks.holders(it)).copied().collect();
        if let Some(observer) = self.proc.observer() {
            let conflict = readers.iter().any(|reader| *reader != self.id).then_some(ProcEvent::PredicateConflict);
            target.and_coarser().map(ProcEvent::PredicateCheck).chain(conflict).for_each(|event| observer.note(event));
        }
        graph.overwrite(self.id, readers)?;
        if own == OwnLock::Release && target.item.is_some() {
            graph.locks.release(self.id, target);
        }
        Ok(())
    }

    /// Checks a coming change that empties or drops a relation.
    pub fn write_all(&self, relation: PredicateTarget) -> Result<()> {
        let mut graph = self.graph();
        let readers = graph.locks.within(relation).map(|(_, id)| id).collect();
        graph.overwrite(self.id, readers)
    }

    /// Makes the last check. From here on the transaction cannot fail, so others fail in its place.
    pub fn prepare(&self) -> Result<()> {
        let mut graph = self.graph();
        self.fail_if_doomed("commit attempt")?;
        graph.prepare(self.id)
    }

    /// Follows [`Serializable::prepare`], once new snapshots see the transaction as committed. `next_xid` is the first
    /// xid that has not been handed out.
    pub fn commit(self, next_xid: Xid) {
        self.graph().commit(self.id, next_xid);
    }

    #[inline]
    fn fail_if_doomed(&self, during: &str) -> Result<()> {
        if self.verdicts.is_doomed() {
            return Err(conflict::failure(format_args!("identification as a pivot, during {during}")));
        }
        Ok(())
    }
}

impl Drop for Serializable {
    fn drop(&mut self) {
        self.graph().roll_back(self.id);
    }
}
