//! A request to the lock table, from its submission until it is granted or withdrawn.
//!
//! A waiter sleeps for `deadlock_timeout` first, since most waits end sooner and a deadlock check stops the whole lock
//! table. It then checks once, and sleeps on. Once is enough: only a new wait can close a cycle, and that waiter's own
//! check is still to come.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;

use futures_util::future::select;
use tuplock_base::{Error, Result, SqlState};

use crate::deadlock::{self, CycleWait, Verdict};
use crate::queue::{Admission, IfBlocked, Waiter};
use crate::report::{self, WaitProgress};
use crate::shared_locker::SharedLocker;
use crate::{Blocked, Instant, Interrupt, LockManager, LockMode, LockTag, ProcEvent, Timeout, WaitEvent, WaitOutcome};

/// Says what a wait is for, in the words of a CONTEXT line.
pub(crate) type WaitContext<'a> = Option<&'a dyn Fn() -> String>;

/// Dropping a request withdraws it, and wakes whoever stood behind it.
pub(crate) struct PendingRequest<'a> {
    manager: &'a LockManager,
    backend: &'a Arc<SharedLocker>,
    tag: LockTag,
    mode: LockMode,
    context: WaitContext<'a>,
}

impl<'a> PendingRequest<'a> {
    /// Returns the request if it was not granted at once.
    pub fn submit(
        manager: &'a LockManager,
        backend: &'a Arc<SharedLocker>,
        tag: LockTag,
        mode: LockMode,
        if_blocked: IfBlocked,
        context: WaitContext<'a>,
    ) -> Result<Option<PendingRequest<'a>>> {
        let request = PendingRequest { manager, backend, tag, mode, context };
        match manager.request(backend, tag, mode, if_blocked).map_err(|error| request.explain(error))? {
            Admission::Granted => {
                request.keep();
                Ok(None)
            }
            outcome @ (Admission::Queued | Admission::Refused) => {
                let event = if let Admission::Queued = outcome { ProcEvent::Blocked } else { ProcEvent::Refused };
                backend.proc.note(event(tag, mode));
                Ok(Some(request))
            }
            Admission::Deadlock(rival) => {
                backend.proc.note(ProcEvent::Blocked(tag, mode));
                let reasons = request.reasons_against(&rival);
                if let Some((listener, own)) = backend.proc.listener().zip(reasons.first()) {
                    listener.wait_begins(own.clone());
                    listener.wait_ends(WaitOutcome::Deadlock);
                }
                request.become_victim(reasons);
                let ours = CycleWait { backend: backend.clone(), tag, mode };
                let theirs = CycleWait { backend: rival.backend, tag, mode: rival.mode };
                Err(request.explain(report::deadlock(&[ours, theirs])))
            }
        }
    }

    /// Waits in the queue until the lock is granted.
    pub async fn wait(self) -> Result<()> {
        let proc = &self.backend.proc;
        if let Some(listener) = proc.listener()
            && let Some(blocked) = self.manager.why_blocked(self.backend, self.tag)
        {
            listener.wait_begins(blocked);
        }
        let slept = self.sleep().await;
        if let Some(listener) = proc.listener() {
            listener.wait_ends(match &slept {
                Ok(()) => WaitOutcome::Granted,
                Err(error) if error.code == SqlState::DEADLOCK_DETECTED => WaitOutcome::Deadlock,
                Err(_) => proc.why_interrupted(),
            });
        }
        slept.map_err(|error| self.explain(error))?;
        proc.set_deadline(Timeout::Lock, None);
        self.backend.take_followers().wake_after_turn();
        self.keep();
        Ok(())
    }

    async fn sleep(&self) -> Result<()> {
        let proc = &self.backend.proc;
        let (settings, start) = (proc.wait_settings(), proc.clock().now());
        let event = WaitEvent::Lock(self.tag.locktype());
        proc.set_deadline(Timeout::Lock, settings.lock_timeout.map(|timeout| start + timeout));

        let time_to_check = proc.clock().sleep_until(start + settings.deadlock_timeout);
        proc.wait(event, select(self.granted(), time_to_check)).await?;
        if self.is_granted() {
            return Ok(());
        }

        let verdict = deadlock::check(&self.manager.table, self.backend);
        proc.check_interrupts()?;
        match verdict {
            Verdict::Deadlock(cycle, reasons) => {
                self.become_victim(reasons);
                self.log(WaitProgress::DetectedDeadlock, start);
                return Err(report::deadlock(&cycle));
            }
            Verdict::Reordered => self.log(WaitProgress::AvoidedDeadlock, start),
            Verdict::BlockedByAutovacuum(worker) if worker.prevents_wraparound() => {}
            Verdict::BlockedByAutovacuum(worker) => worker.interrupt(Interrupt::Cancel),
            Verdict::NoDeadlock => {}
        }
        if !self.is_granted() {
            self.log(WaitProgress::StillWaiting, start);
            proc.wait(event, self.granted()).await?;
        }
        self.log(WaitProgress::Acquired, start);
        Ok(())
    }

    /// Describes the two edges of a deadlock that is found at once.
    fn reasons_against(&self, rival: &Waiter) -> Vec<Blocked> {
        let locks = self.manager.table.partition(self.tag).read(&self.backend.proc);
        let edges = [(self.mode, self.backend, &rival.backend), (rival.mode, &rival.backend, self.backend)];
        let explain = |lock| edges.map(|(mode, waiter, blocker)| Blocked::by(lock, (self.tag, mode), waiter, blocker));
        locks.get(&self.tag).into_iter().flat_map(explain).collect()
    }

    fn become_victim(&self, cycle: Vec<Blocked>) {
        let proc = &self.backend.proc;
        proc.note(ProcEvent::Deadlock);
        proc.lose_deadlock();
        if let Some(listener) = proc.listener() {
            listener.deadlock(cycle);
        }
    }

    /// A backend that has not left the queue by itself can only have left it by a grant.
    fn is_granted(&self) -> bool {
        self.backend.awaited().is_none()
    }

    /// This future needs no waker of its own, since a grant wakes whatever is in `Proc::wait`.
    fn granted(&self) -> impl Future<Output = ()> + Unpin {
        poll_fn(|_| if self.is_granted() { Poll::Ready(()) } else { Poll::Pending })
    }

    /// The lock is now the caller's to release.
    fn keep(self) {
        std::mem::forget(self);
    }

    fn log(&self, progress: WaitProgress, start: Instant) {
        let proc = &self.backend.proc;
        if proc.wait_settings().log_lock_waits {
            let waited = proc.clock().now() - start;
            let line = report::wait(&self.manager.table, proc, self.tag, self.mode, progress, waited);
            proc.log(&self.explain(line));
        }
    }

    fn explain(&self, error: Error) -> Error {
        match self.context {
            Some(context) => error.context(context()),
            None => error,
        }
    }
}

impl Drop for PendingRequest<'_> {
    fn drop(&mut self) {
        let PendingRequest { manager, backend, tag, mode, .. } = *self;
        backend.proc.set_deadline(Timeout::Lock, None);
        backend.proc.note(ProcEvent::Released(tag, mode));
        manager.release(backend, &mut backend.fast_path.slots.write(&backend.proc), tag, mode.into());
        drop(backend.take_followers());
    }
}
