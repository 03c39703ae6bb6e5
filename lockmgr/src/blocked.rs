//! A wait with its reasons: who is in the way, and by which statement. It is built from the lock's queue and its
//! members' [origins](crate::lock_origins) while the lock is latched, so that no member can have left.

use smallvec::{SmallVec, smallvec};
use tuplock_base::Xid;

use crate::lock_origins::{Goal, LockOrigin, SentStatement, SessionIdentity};
use crate::queue::{Lock, ProcLock};
use crate::shared_locker::SharedLocker;
use crate::{Instant, LockManager, LockMode, LockTag};

/// Only this many of the waiters ahead are named, so that a long queue does not make a far longer list.
const NAMED_AHEAD: usize = 4;

/// Hears of one backend's waits. That backend makes the calls, with no latch held.
pub trait WaitListener: Send + Sync {
    fn wait_begins(&self, blocked: Blocked);

    fn wait_ends(&self, outcome: WaitOutcome);

    /// Reports a deadlock whose victim is this backend. Its wait comes first, and each wait has one blocker.
    fn deadlock(&self, cycle: Vec<Blocked>);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitOutcome {
    Granted,
    Timeout,
    Deadlock,
    Cancelled,
}

#[derive(Clone, Debug)]
pub struct Blocked {
    pub waiter: SessionIdentity,
    pub statement: Option<SentStatement>,
    pub tag: LockTag,
    pub mode: LockMode,
    /// The goal is set only for a lock that stands for a row.
    pub goal: Option<Goal>,
    pub since: Instant,
    /// The waiter's place in the queue, from 0.
    pub place: usize,
    pub blockers: Vec<LockBlocker>,
}

#[derive(Clone, Debug)]
pub struct LockBlocker {
    pub identity: SessionIdentity,
    /// A blocker that does not hold the lock is only ahead in the queue, and its origin is its own request.
    pub holds: bool,
    /// The candidate origins. The first that applies is the right one.
    pub candidates: SmallVec<[LockOrigin; 1]>,
}

impl WaitOutcome {
    pub fn name(self) -> &'static str {
        ["granted", "timeout", "deadlock", "cancelled"][self as usize]
    }
}

impl Blocked {
    /// Describes a wait with no blockers yet. A request that has failed at once has no `place`.
    fn new(lock: &Lock, place: Option<usize>, backend: &SharedLocker, tag: LockTag, mode: LockMode) -> Blocked {
        let since = place.map_or_else(|| backend.proc.clock().now(), |place| lock.queue()[place].since);
        let is_for_row =
            matches!(tag, LockTag::Tuple { .. } | LockTag::Transaction(_) | LockTag::SpeculativeToken { .. });
        let (place, origins) = (place.unwrap_or(0), backend.proc.origins());
        let (statement, goal) = (origins.current(), origins.goal.clone().filter(|_| is_for_row));
        Blocked { waiter: origins.identity.clone(), statement, tag, mode, goal, since, place, blockers: Vec::new() }
    }

    /// Describes the wait at a place in the queue. `holders` must include every member that holds anything.
    fn at<'a>(tag: LockTag, lock: &Lock, place: usize, holders: impl Iterator<Item = &'a ProcLock>) -> Blocked {
        let (backend, mode) = (&lock.queue()[place].backend, lock.queue()[place].mode);
        let mut blocked = Blocked::new(lock, Some(place), backend, tag, mode);
        let holders = holders.filter(|it| mode.conflicts_with_any(it.held) && !it.backend.is(backend));
        let holders: SmallVec<[_; 2]> = holders.collect();
        let ahead = lock.queue()[..place].iter().rev().filter(|it| mode.conflicts_with(it.mode));
        let ahead = ahead.filter(|it| !holders.iter().any(|holder| holder.backend.is(&it.backend))).take(NAMED_AHEAD);
        let holding = holders.iter().filter_map(|holder| blocked.holder(holder));
        blocked.blockers = holding.chain(ahead.map(|it| LockBlocker::ahead(&it.backend, it.mode))).collect();
        blocked
    }

    /// Describes one edge of a cycle.
    pub(crate) fn by(
        lock: &Lock,
        (tag, mode): (LockTag, LockMode),
        waiter: &SharedLocker,
        blocker: &SharedLocker,
    ) -> Blocked {
        let mut blocked = Blocked::new(lock, lock.place_of(waiter), waiter, tag, mode);
        let holder = lock.members().iter().find(|it| it.backend.is(blocker)).and_then(|it| blocked.holder(it));
        blocked.blockers.extend(holder.or_else(|| Some(LockBlocker::ahead(blocker, lock.waiter(blocker)?.mode))));
        blocked
    }

    /// Returns the member as a blocker if it holds a mode that conflicts.
    fn holder(&self, ProcLock { backend, held }: &ProcLock) -> Option<LockBlocker> {
        let held = held.iter().filter(|held| held.conflicts_with(self.mode)).last()?;
        // The holder of a tuple lock is only the first in the queue for the row.
        if let LockTag::Tuple { .. } = self.tag {
            return Some(LockBlocker::ahead(backend, held));
        }
        let origins = backend.proc.origins();
        let candidates = match (&self.goal, self.tag) {
            (Some(goal), _) => origins.origins_of_row(goal),
            (_, LockTag::VirtualXid(_)) => SmallVec::new(),
            _ => smallvec![origins.origin_of_lock(self.tag, self.mode, held)],
        };
        Some(LockBlocker { identity: origins.identity.clone(), holds: true, candidates })
    }
}

impl LockBlocker {
    fn ahead(backend: &SharedLocker, mode: LockMode) -> LockBlocker {
        let origins = backend.proc.origins();
        let origin = LockOrigin { if_same_row: None, mode: Some(mode), statement: origins.current() };
        LockBlocker { identity: origins.identity.clone(), holds: false, candidates: smallvec![origin] }
    }
}

impl LockManager {
    /// Returns all waits at one instant, by tag and then in the order of the queue.
    pub fn blocked(&self) -> Vec<Blocked> {
        let (partitions, mut all) = (self.table.observe(), Vec::new());
        for (&tag, lock) in partitions.iter().flat_map(|locks| locks.iter()).filter(|(_, it)| !it.queue().is_empty()) {
            let holders: Vec<_> = lock.members().iter().filter(|member| !member.held.is_empty()).collect();
            all.extend((0..lock.queue().len()).map(|place| Blocked::at(tag, lock, place, holders.iter().copied())));
        }
        drop(partitions);
        all.sort_by_key(|it| it.tag);
        all
    }

    /// Returns `None` if the backend's lock has been granted already.
    pub(crate) fn why_blocked(&self, backend: &SharedLocker, tag: LockTag) -> Option<Blocked> {
        let locks = self.table.partition(tag).read(&backend.proc);
        let lock = locks.get(&tag)?;
        Some(Blocked::at(tag, lock, lock.place_of(backend)?, lock.members().iter()))
    }

    /// Describes a running top-level transaction as the blocker of a backend that wants one of its rows.
    pub fn holder_of_row(&self, xid: Xid, goal: &Goal) -> Option<LockBlocker> {
        let tag = LockTag::Transaction(xid);
        let locks = self.table.partition(tag).observe();
        let owner = locks.get(&tag)?.members().iter().find(|it| it.held.contains(LockMode::Exclusive))?;
        let origins = owner.backend.proc.origins();
        Some(LockBlocker { identity: origins.identity.clone(), holds: true, candidates: origins.origins_of_row(goal) })
    }
}
