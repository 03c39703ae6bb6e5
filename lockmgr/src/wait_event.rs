//! What a backend waits for, as `pg_stat_activity` shows it.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitEvent {
    /// A heavyweight lock of this `locktype`.
    Lock(&'static str),
    /// A contended [`Latch`](crate::Latch) of this name.
    LWLock(&'static str),
    PgSleep,
    /// A vacuum or an analysis sleeps for its cost delay.
    VacuumDelay,
    /// `tuplock.next_schedule()` waits for the search.
    NextSchedule,
    /// A vacuum pauses between its tries for the lock that it needs to shorten a table.
    VacuumTruncate,
    /// `pg_terminate_backend` with a timeout waits for its target to end.
    BackendTermination,
    /// A commit waits for the log to be flushed.
    WalSync,
    CheckpointDone,
    /// A `DEFERRABLE` transaction waits before its first query.
    SafeSnapshot,
    /// A coordinator waits for its segments.
    Dispatch,
    GlobalDeadlockDetectorMain,
    ClientRead,
    ClientWrite,
}

impl WaitEvent {
    /// The `wait_event_type` column.
    pub fn class(self) -> &'static str {
        match self {
            WaitEvent::Lock(_) => "Lock",
            WaitEvent::LWLock(_) => "LWLock",
            WaitEvent::PgSleep | WaitEvent::VacuumDelay | WaitEvent::VacuumTruncate => "Timeout",
            WaitEvent::GlobalDeadlockDetectorMain => "Activity",
            WaitEvent::WalSync => "IO",
            WaitEvent::BackendTermination
            | WaitEvent::CheckpointDone
            | WaitEvent::SafeSnapshot
            | WaitEvent::Dispatch => "IPC",
            WaitEvent::ClientRead | WaitEvent::ClientWrite => "Client",
            WaitEvent::NextSchedule => "Extension",
        }
    }

    /// The `wait_event` column.
    pub fn name(self) -> &'static str {
        match self {
            WaitEvent::Lock(name) | WaitEvent::LWLock(name) => name,
            WaitEvent::PgSleep => "PgSleep",
            WaitEvent::VacuumDelay => "VacuumDelay",
            WaitEvent::NextSchedule => "NextSchedule",
            WaitEvent::VacuumTruncate => "VacuumTruncate",
            WaitEvent::BackendTermination => "BackendTermination",
            WaitEvent::Dispatch => "Dispatch/Result",
            WaitEvent::GlobalDeadlockDetectorMain => "GlobalDeadLockDetectorMain",
            WaitEvent::WalSync => "WalSync",
            WaitEvent::CheckpointDone => "CheckpointDone",
            WaitEvent::SafeSnapshot => "SafeSnapshot",
            WaitEvent::ClientRead => "ClientRead",
            WaitEvent::ClientWrite => "ClientWrite",
        }
    }
}
