//! The reasons for which a backend stops what it is doing, their errors, and which is reported when several apply.

use std::sync::atomic::{AtomicBool, AtomicI64, AtomicUsize, Ordering};

use tuplock_base::{Error, Result, Severity, SqlState};

use crate::{Clock, Instant, ProcKind, WaitOutcome};

/// A request from outside the backend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interrupt {
    /// Fails the running statement.
    Cancel,
    /// Fails the running statement for the global deadlock detector.
    GlobalDeadlock,
    /// Ends the session.
    Terminate,
    /// The client has gone.
    Disconnect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timeout {
    Statement,
    /// The lock manager sets this one itself, for each wait.
    Lock,
    Transaction,
    IdleInTransaction,
    IdleSession,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Cause {
    Asked(Interrupt),
    Expired(Timeout),
}

/// The causes are in order of precedence.
#[rustfmt::skip]
const CAUSES: [(Cause, Severity, SqlState, &str); 9] = {
    use {Cause::*, Interrupt::*, Severity::{Error, Fatal}, Timeout::*};
    [
        (Asked(Terminate), Fatal, SqlState::ADMIN_SHUTDOWN, "terminating connection due to administrator command"),
        (Asked(Disconnect), Fatal, SqlState::CONNECTION_FAILURE, "connection to client lost"),
        (Expired(Lock), Error, SqlState::LOCK_NOT_AVAILABLE, "canceling statement due to lock timeout"),
        (Expired(Statement), Error, SqlState::QUERY_CANCELED, "canceling statement due to statement timeout"),
        (Asked(GlobalDeadlock), Error, SqlState::QUERY_CANCELED,
            "canceling statement due to user request: \"cancelled by global deadlock detector\""),
        (Asked(Cancel), Error, SqlState::QUERY_CANCELED, "canceling statement due to user request"),
        (Expired(IdleInTransaction), Fatal, SqlState::IDLE_IN_TRANSACTION_SESSION_TIMEOUT,
            "terminating connection due to idle-in-transaction timeout"),
        (Expired(Transaction), Fatal, SqlState::TRANSACTION_TIMEOUT,
            "terminating connection due to transaction timeout"),
        (Expired(IdleSession), Fatal, SqlState::IDLE_SESSION_TIMEOUT,
            "terminating connection due to idle-session timeout"),
    ]
};

const OUTCOMES: [WaitOutcome; 3] = [WaitOutcome::Cancelled, WaitOutcome::Timeout, WaitOutcome::Deadlock];
const NEVER: i64 = i64::MAX;

/// One backend's pending interrupts and its deadlines. Anyone may raise an interrupt; the rest is the backend's own.
#[derive(Debug)]
pub(crate) struct Interrupts {
    asked: [AtomicBool; 4],
    deadlines: [AtomicI64; 5],
    /// How the statement's last interrupt or timeout ended a wait, as an index into [`OUTCOMES`].
    outcome: AtomicUsize,
}

impl Interrupts {
    pub fn new() -> Interrupts {
        let (asked, outcome) = Default::default();
        Interrupts { asked, deadlines: [const { AtomicI64::new(NEVER) }; 5], outcome }
    }

    pub fn raise(&self, interrupt: Interrupt) {
        self.asked[interrupt as usize].store(true, Ordering::Release);
    }

    pub fn clear_cancels(&self) {
        self.clear(Interrupt::Cancel);
        self.clear(Interrupt::GlobalDeadlock);
        self.outcome.store(0, Ordering::Relaxed);
    }

    pub fn outcome(&self) -> WaitOutcome {
        OUTCOMES[self.outcome.load(Ordering::Relaxed)]
    }

    fn clear(&self, interrupt: Interrupt) {
        self.asked[interrupt as usize].store(false, Ordering::Release);
    }

    #[inline]
    pub fn any_raised(&self) -> bool {
        self.asked.iter().any(|asked| asked.load(Ordering::Acquire))
    }

    #[inline]
    pub fn any_deadline(&self) -> bool {
        self.deadlines.iter().any(|deadline| deadline.load(Ordering::Relaxed) != NEVER)
    }

    pub fn set_deadline(&self, timeout: Timeout, deadline: Option<Instant>) {
        self.deadlines[timeout as usize].store(deadline.map_or(NEVER, Instant::unix_micros), Ordering::Relaxed);
    }

    pub fn deadline(&self, timeout: Timeout) -> Option<Instant> {
        let micros = self.deadlines[timeout as usize].load(Ordering::Relaxed);
        (micros != NEVER).then_some(Instant::from_unix_micros(micros))
    }

    /// Returns the first deadline whose error is at least as severe as `least`.
    pub fn next_deadline(&self, least: Severity) -> Option<Instant> {
        let deadlines = CAUSES.iter().filter_map(|&(cause, severity, ..)| match cause {
            Cause::Expired(timeout) if severity >= least => self.deadline(timeout),
            _ => None,
        });
        deadlines.min()
    }

    /// Fails with the foremost cause that is at least as severe as `least`. Each is reported once.
    #[cold]
    pub fn take(&self, clock: &Clock, least: Severity, kind: ProcKind) -> Result<()> {
        let now = clock.now();
        let due = CAUSES.iter().find(|&&(cause, severity, ..)| severity >= least && self.is_due(cause, now));
        let Some(&(cause, severity, code, message)) = due else { return Ok(()) };
        match cause {
            Cause::Asked(interrupt) => self.clear(interrupt),
            Cause::Expired(timeout) => self.set_deadline(timeout, None),
        }
        // The statement is over, and what else would have cancelled it must not cancel the next.
        self.clear_cancels();
        let outcome = match cause {
            Cause::Expired(_) => 1,
            Cause::Asked(Interrupt::GlobalDeadlock) => 2,
            Cause::Asked(_) => 0,
        };
        self.outcome.store(outcome, Ordering::Relaxed);
        self.set_deadline(Timeout::Lock, None);
        if self.is_due(Cause::Expired(Timeout::Statement), now) {
            self.set_deadline(Timeout::Statement, None);
        }
        let message = match (kind, cause) {
            (ProcKind::Autovacuum, Cause::Asked(Interrupt::Cancel)) => "canceling autovacuum task",
            (ProcKind::Autovacuum, Cause::Asked(Interrupt::Terminate)) => {
                "terminating autovacuum process due to administrator command"
            }
            _ => message,
        };
        Err(Error::new(code, message).severity(severity))
    }

    fn is_due(&self, cause: Cause, now: Instant) -> bool {
        let expired = |timeout, by| self.deadline(timeout).is_some_and(|deadline| deadline <= by);
        match cause {
            Cause::Asked(interrupt) => self.asked[interrupt as usize].load(Ordering::Acquire),
            // Of the lock and statement timeouts, the one that expired first is reported. Only a simulated clock
            // makes them tie, and there too the statement began before its wait did.
            Cause::Expired(Timeout::Lock) => {
                self.deadline(Timeout::Lock).is_some_and(|lock| lock <= now && !expired(Timeout::Statement, lock))
            }
            Cause::Expired(timeout) => expired(timeout, now),
        }
    }
}
