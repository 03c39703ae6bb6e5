//! PostgreSQL's lock manager: modes, queues, the fast path and the deadlock detector.

mod clock;
mod interrupt;
mod latch;
mod log;
mod mode;
mod proc;
mod tag;
mod wait_event;

pub use clock::{Clock, Instant, Sleep, Stuck};
pub use interrupt::{Interrupt, Timeout};
pub use latch::{ExclusiveGuard, Latch, SharedGuard};
pub use log::{LogRecord, LogSink};
pub use mode::LockMode;
pub use proc::{Proc, ProcKind, SchedulePoint, Scheduler, WaitSettings};
pub use tag::{AdvisoryKey, LockTag, TagColumns};
pub use wait_event::WaitEvent;
