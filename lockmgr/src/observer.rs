//! Watching a backend, and deciding when it may go on.
//!
//! Every layer tells a backend's [`Observer`] what it does to state that others share, and asks it at each
//! [`SchedulePoint`] whether to give way. Without an observer each of these costs one load and a branch.

use std::sync::Arc;

use tuplock_base::{Oid, Tid};

use crate::{LockMode, LockTag, PredicateTarget};

pub trait Observer: Send + Sync {
    fn note(&self, event: ProcEvent<'_>);

    /// Whether the backend pauses here. If it does, its future is pending and wakes nobody.
    fn pauses_at(&self, _point: SchedulePoint) -> bool {
        false
    }

    /// This is asked whenever a paused backend is polled, which may be for the sake of another backend of its session.
    fn resumes_at(&self, _point: SchedulePoint) -> bool {
        true
    }

    /// May replace a value that is not the same in every run.
    fn draw(&self, _source: Draw, fresh: i64) -> i64 {
        fresh
    }

    /// May steer the plans of the current statement.
    fn steering(&self) -> Steering {
        Steering::default()
    }
}

/// Where a value comes from. Times are microseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Draw {
    Sequence(Oid),
    Random,
    /// The bits of a UUID or a salt.
    Entropy,
    TransactionTime,
    StatementTime,
    ClockTime,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Steering {
    /// The planner's `enable_` settings that are to count as off, such as `seqscan`.
    pub avoids: [&'static [&'static str]; 3],
    /// A table that is to count as having [`Steering::ROWS_PER_PAGE`].
    pub large_table: Option<Oid>,
}

impl Steering {
    pub const ROWS_PER_PAGE: f64 = 1e6;
}

/// What a backend is about to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SchedulePoint {
    /// Bind and run a query, perhaps inside a routine or a foreign key's check.
    Query,
    /// Ask for a mode that it does not hold, and wait if need be.
    LockRequest {
        tag: LockTag,
        mode: LockMode,
    },
    /// Lock, change or store a row, check a unique key, or use a sequence. Reading under a snapshot is none of these,
    /// since it gives the same rows whenever it is done.
    RowAccess,
    Commit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProcEvent<'a> {
    /// A message from the client begins.
    Statement(&'a Arc<str>),
    /// The backend changes the catalog or maintains a table. No further event describes how.
    Command,
    /// The backend looks at, or signals, other sessions or their transactions.
    Introspection,

    Granted(LockTag, LockMode),
    Blocked(LockTag, LockMode),
    /// The request is blocked, and the backend will not wait.
    Refused(LockTag, LockMode),
    /// A withdrawn request counts as released too.
    Released(LockTag, LockMode),
    /// The backend is the victim of a deadlock, and still has its locks.
    Deadlock,
    Savepoint,
    /// This comes before the locks are released.
    End(Ending),

    Snapshot,
    /// The backend takes the snapshot that will serve its whole transaction.
    TransactionSnapshot,
    /// The backend reads a whole table, in the order of storage.
    Scan(Oid),
    /// The backend reads the keys of an index from `low` up to but not including `high`.
    Lookup {
        table: Oid,
        index: Oid,
        low: &'a [u8],
        high: Option<&'a [u8]>,
        in_key_order: bool,
    },
    /// The backend reads a row of this table by its tid.
    Fetch(Oid),
    /// The query's result may depend on the order in which it meets rows, as with `LIMIT`.
    PicksByOrder,
    /// A query starts.
    Plan {
        /// Two plans of it have the same number if they meet rows in the same order. It is zero if all its plans do.
        row_order: u64,
        /// The plan joins or groups rows.
        combines_rows: bool,
    },
    /// The query takes an exclusive lock on the row of this table that has a given key, and reads nothing else. It waits
    /// for as long as it must, and changes no key.
    TakesRowByKey(Oid),
    /// What the query does may depend on which of two times is the earlier.
    ComparesTimes,
    /// The query does more with a random number than store it.
    DecidesByChance,
    /// The query does more with the value of a sequence than store it.
    UsesSequenceValue,
    /// The backend hands its transaction over, or takes a prepared one in order to end it.
    TwoPhase,

    /// The backend is about to lock or change a row version. `mode` is the tuple lock's mode for that strength.
    RowRequest {
        table: Oid,
        tid: Tid,
        mode: LockMode,
    },
    /// The backend has stamped that version with its lock.
    RowLocked,
    /// The backend has inserted, updated or deleted a row.
    Changed {
        table: Oid,
        old: Option<Tid>,
        new: Option<Tid>,
    },
    /// This is sent for each index, when a version has just been stored.
    KeyAdded(ObservedKey<'a>),
    /// This is sent for each index, when a version has just been updated or deleted.
    KeyRetired(ObservedKey<'a>),
    /// The backend has looked for another row with a unique key.
    UniqueCheck {
        table: Oid,
        key: &'a [u8],
        rival: Option<Tid>,
    },
    Sequence(Oid),

    /// The backend begins to take part in `SERIALIZABLE`'s search for conflicts.
    Serializable,
    /// The backend holds this lock, which covers what it reads.
    PredicateLock(PredicateTarget),
    /// This is sent for a target that the backend changes, and for each target that contains it.
    PredicateCheck(PredicateTarget),
    /// The backend has met another transaction's predicate lock or change.
    PredicateConflict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Commit,
    Abort,
    ReleaseSavepoint,
    RollBackToSavepoint,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ObservedKey<'a> {
    pub table: Oid,
    pub index: Oid,
    pub is_unique: bool,
    /// The bytes are not computed for an index on expressions.
    pub bytes: Option<&'a [u8]>,
}
