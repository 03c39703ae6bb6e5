//! PostgreSQL's lock manager: modes, queues, the fast path and the deadlock detector. It knows no SQL and no tuples.
//!
//! A node has one [`LockManager`]. Each of its backends has a [`Proc`], through which it waits, and a [`Locker`],
//! through which it locks. [`Locker::acquire`] names a [`LockTag`] and a [`LockMode`], and stops at the first of these
//! steps that grants the lock:
//!
//! | Step | File | |
//! |---|---|---|
//! | 1 | `held.rs` | The backend has this mode already, and counts it once more. |
//! | 2 | `fast_path.rs` | A weak lock on a relation goes into a private slot, unless someone wants a strong one. |
//! | 3 | `table.rs`, `queue.rs` | The shared lock table grants it if no holder and no earlier waiter conflicts. |
//! | 4 | `request.rs`, `proc.rs` | It waits, until a backend that leaves grants it or a timeout or interrupt fails it. |
//! | 5 | `deadlock.rs` | After `deadlock_timeout` it looks for a cycle, and reorders queues or fails if there is one. |
//!
//! A lock lasts until its [`Owner`] ends. `status.rs` shows all this to `pg_locks`, and `report.rs` to the log.
//! `lock_origins.rs` remembers which statement took each lock, and `blocked.rs` explains a wait with that.
//!
//! The locks of `SERIALIZABLE` block nobody, and share none of this. They are in `predicate/`.

mod blocked;
mod clock;
mod deadlock;
mod fast_path;
mod global;
mod held;
mod interrupt;
mod latch;
mod lock_origins;
mod locker;
mod log;
mod manager;
mod mode;
mod observer;
mod password;
mod predicate;
mod proc;
mod queue;
mod report;
mod request;
mod shared_locker;
mod status;
mod table;
mod tag;
#[cfg(test)]
mod tests;
mod time_slice;
mod wait_event;
mod wakeup;

// `fast_path` takes its atomics and its latch from its parent, so that a model checker can supply others.
use std::sync::atomic::AtomicU32;

pub use blocked::{Blocked, LockBlocker, WaitListener, WaitOutcome};
pub use clock::{Clock, Instant, Sleep, Stuck};
pub use global::{GlobalEdge, Reduction, reduce};
pub use interrupt::{Interrupt, Timeout};
pub use latch::{ExclusiveGuard, Latch, SharedGuard};
pub use lock_origins::{Goal, LockOrigin, SentStatement, SessionIdentity};
pub use locker::{Acquired, Locker, Owner};
pub use log::{LogLayout, LogRecord, LogSink, LogVerbosity, Logger};
pub use manager::{LockLimits, LockManager};
pub use mode::LockMode;
pub use observer::{Draw, Ending, ObservedKey, Observer, ProcEvent, SchedulePoint, Steering};
pub use password::without_passwords;
pub use predicate::{
    Declaration, OwnLock, PredicateLimits, PredicateLock, PredicateManager, PredicateTarget, Safety, Serializable,
};
pub use proc::{Proc, ProcKind, WaitSettings};
pub use status::{Blockage, Blocking, LockStatus};
pub use tag::{AdvisoryKey, LockTag, TagColumns};
pub use wait_event::WaitEvent;

/// The pid of a transaction that has no backend, such as a prepared one.
pub const NO_PID: tuplock_base::Pid = tuplock_base::Pid(0);
