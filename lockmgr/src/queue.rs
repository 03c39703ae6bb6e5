//! One lock: who holds it, who waits for it, and the rules of its queue.
//!
//! 1. A request is granted if it conflicts with no other backend's held mode *and with no waiter's*. Otherwise it
//!    joins the end of the queue. This keeps a stream of readers from starving an `ALTER TABLE`, and it is why every
//!    reader stalls behind one that waits.
//! 2. A backend that already holds the lock goes ahead of the first waiter that it blocks, since that waiter cannot
//!    move before it ends. Rule 1 then applies to the shorter queue in front of it.
//! 3. If that waiter also holds a mode that blocks the request, neither could ever move: the request fails at once.
//! 4. When a holder or a waiter leaves, the queue is read from the front, and each waiter that now passes rule 1 is
//!    granted. The backend that leaves does the granting, so nobody can slip in before a waiter wakes.
//!
//! ```text
//! A holds AccessShare      queue: B wants AccessExclusive, C wants AccessShare      (C is behind B by rule 1)
//! A asks for RowExclusive  granted at once, ahead of B (rule 2)
//! B times out              C is granted (rule 4)
//! ```
//!
//! Invariant: no waiter passes rule 1. Every waiter thus has a blocker, and no wake-up is ever owed.

use std::sync::Arc;

use smallvec::SmallVec;

use crate::mode::ModeSet;
use crate::shared_locker::SharedLocker;
use crate::wakeup::{Followers, wake_in_turn};
use crate::{Instant, LockMode, LockTag};

/// A backend that holds the lock, waits for it, or both. PostgreSQL calls this a PROCLOCK.
pub(crate) struct ProcLock {
    pub backend: Arc<SharedLocker>,
    pub held: ModeSet,
}

#[derive(Clone)]
pub(crate) struct Waiter {
    pub backend: Arc<SharedLocker>,
    pub mode: LockMode,
    pub since: Instant,
    /// What the backend held in the lock table when it arrived. Rules 2 and 3 go by this, as on PostgreSQL, so a
    /// deadlock over a lock that left the fast path later is left to the detector.
    held: ModeSet,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum IfBlocked {
    Wait,
    GiveUp,
}

pub(crate) enum Admission {
    Granted,
    Queued,
    /// The request is blocked, and the backend will not wait.
    Refused,
    /// Rule 3 applies, because of this waiter.
    Deadlock(Waiter),
}

#[derive(Default)]
pub(crate) struct Lock {
    /// The members are in order of arrival, as `pg_blocking_pids` and the log list them.
    members: SmallVec<[ProcLock; 2]>,
    queue: Vec<Waiter>,
}

impl Lock {
    pub fn members(&self) -> &[ProcLock] {
        &self.members
    }

    pub fn queue(&self) -> &[Waiter] {
        &self.queue
    }

    pub fn waiter(&self, backend: &SharedLocker) -> Option<&Waiter> {
        self.queue.iter().find(|waiter| waiter.backend.is(backend))
    }

    pub fn place_of(&self, backend: &SharedLocker) -> Option<usize> {
        self.queue.iter().position(|waiter| waiter.backend.is(backend))
    }

    /// Yields the other backends whose held modes block a request. These are the deadlock detector's hard edges.
    pub fn holders_blocking(&self, backend: &SharedLocker, mode: LockMode) -> impl Iterator<Item = &Arc<SharedLocker>> {
        let blocking = self.members.iter().filter(move |member| mode.conflicts_with_any(member.held));
        blocking.map(|member| &member.backend).filter(move |holder| !holder.is(backend))
    }

    pub fn request(&mut self, tag: LockTag, backend: &Arc<SharedLocker>, mode: LockMode, wait: IfBlocked) -> Admission {
        let member = self.members.iter().find(|member| member.backend.is(backend));
        let held = member.map_or(ModeSet::EMPTY, |member| member.held);
        let place = self.queue.iter().position(|waiter| waiter.mode.conflicts_with_any(held));
        let (ahead, behind) = self.queue.split_at(place.unwrap_or(self.queue.len()));

        if self.can_grant(backend, mode, ahead.iter().map(|waiter| waiter.mode).collect()) {
            self.grant(backend, mode.into());
            return Admission::Granted;
        }
        if wait == IfBlocked::GiveUp {
            return Admission::Refused;
        }
        if let Some(rival) = behind.first().filter(|rival| mode.conflicts_with_any(rival.held)) {
            return Admission::Deadlock(rival.clone());
        }
        let since = backend.proc.clock().now();
        self.queue.insert(ahead.len(), Waiter { backend: backend.clone(), mode, since, held });
        self.grant(backend, ModeSet::EMPTY);
        backend.start_waiting(tag);
        Admission::Queued
    }

    /// Applies rule 1.
    fn can_grant(&self, backend: &SharedLocker, mode: LockMode, wanted_ahead: ModeSet) -> bool {
        !mode.conflicts_with_any(wanted_ahead) && self.holders_blocking(backend, mode).next().is_none()
    }

    /// Makes the backend a member that holds these modes, without asking whether it may.
    pub fn grant(&mut self, backend: &Arc<SharedLocker>, modes: ModeSet) {
        match self.members.iter_mut().find(|member| member.backend.is(backend)) {
            Some(member) => member.held |= modes,
            None => self.members.push(ProcLock { backend: backend.clone(), held: modes }),
        }
    }

    /// The backend neither holds nor wants these modes any longer. A waiter that gives up need not know whether it was
    /// granted in the meantime.
    pub fn release(&mut self, backend: &SharedLocker, modes: ModeSet) {
        if self.waiter(backend).is_some_and(|waiter| modes.contains(waiter.mode)) {
            self.queue.retain(|waiter| !waiter.backend.is(backend));
            backend.stop_waiting(Followers::default());
        }
        if let Some(index) = self.members.iter().position(|member| member.backend.is(backend)) {
            self.members[index].held = self.members[index].held - modes;
            if self.members[index].held.is_empty() && self.waiter(backend).is_none() {
                self.members.remove(index);
            }
        }
        self.wake();
    }

    /// Takes the same waiters in another order.
    pub fn reorder(&mut self, queue: Vec<Waiter>) {
        self.queue = queue;
        self.wake();
    }

    /// Applies rule 4.
    fn wake(&mut self) {
        let mut wanted_ahead = ModeSet::EMPTY;
        let mut queue = std::mem::take(&mut self.queue);
        let can_go = |Waiter { backend, mode, .. }: &mut Waiter| {
            let can_go = self.can_grant(backend, *mode, wanted_ahead);
            match can_go {
                true => self.grant(backend, (*mode).into()),
                false => wanted_ahead |= (*mode).into(),
            }
            can_go
        };
        let granted: SmallVec<[_; 2]> = queue.extract_if(.., can_go).collect();
        self.queue = queue;
        wake_in_turn(&granted);
    }
}

/// Yields the waiters in front of `waiter` that it may not pass. These are the deadlock detector's soft edges.
pub(crate) fn waiters_blocking<'a>(
    queue: &'a [Waiter],
    waiter: &Waiter,
) -> impl Iterator<Item = &'a Arc<SharedLocker>> {
    let ahead = queue.iter().take_while(|other| !other.backend.is(&waiter.backend));
    ahead.filter(|other| waiter.mode.conflicts_with(other.mode)).map(|other| &other.backend)
}
