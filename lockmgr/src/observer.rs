//! Watching a backend, and deciding when it may go on.
//!
//! Every layer tells a backend's [`Observer`] what it does to state that others share, and asks it at each
//! [`SchedulePoint`] whether to give way. Without an observer each of these costs one load and a branch.

use std::sync::Arc;

use tuplock_base::{Oid, Tid};

use crate::{LockMode, LockTag, PredicateTarget};

pub trait Observer: Send + Sync {
    fn note(&self, event: Event<'_>);

    /// If so, the backend's future is pending, and wakes nobody.
    fn pauses_at(&self, _point: SchedulePoint) -> bool {
        false
    }

    /// Is asked whenever a paused backend is polled, which may be for the sake of another of its session's.
    fn resumes_at(&self, _point: SchedulePoint) -> bool {
        true
    }

    /// May put another value in the place of a sequence's next one, or with [`Oid::INVALID`] of a random one.
    fn draw(&self, _source: Oid, fresh: i64) -> i64 {
        fresh
    }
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
pub enum Event<'a> {
    /// A message from the client begins.
    Statement(&'a Arc<str>),
    /// It changes the catalog or maintains a table, which no further event describes.
    Command,
    /// It looks at, or signals, other sessions or their transactions.
    Introspection,

    Granted(LockTag, LockMode),
    Blocked(LockTag, LockMode),
    /// Blocked, and not willing to wait.
    Refused(LockTag, LockMode),
    /// Also for a request that is withdrawn.
    Released(LockTag, LockMode),
    /// It is the victim, and still has its locks.
    Deadlock,
    Savepoint,
    /// Comes before the locks go.
    End(Ending),

    Snapshot,
    /// It takes the snapshot that will serve its whole transaction.
    TransactionSnapshot,
    /// It reads a whole table, in the order of storage.
    Scan(Oid),
    /// It reads the keys of an index from `low` up to but not including `high`.
    Lookup {
        table: Oid,
        index: Oid,
        low: &'a [u8],
        high: Option<&'a [u8]>,
        in_key_order: bool,
    },
    /// It reads a row of this table by its tid.
    Fetch(Oid),
    /// The query's result may depend on the order in which it meets rows, as with `LIMIT`.
    PicksByOrder,

    /// It is about to lock or change a row version. `mode` is that of the tuple lock which goes with the strength.
    RowRequest {
        table: Oid,
        tid: Tid,
        mode: LockMode,
    },
    /// It has stamped that version with its lock.
    RowLocked,
    /// It has inserted, updated or deleted a row.
    Changed {
        table: Oid,
        old: Option<Tid>,
        new: Option<Tid>,
    },
    /// For each index, of a version that it has just stored.
    KeyAdded(IndexKey<'a>),
    /// For each index, of a version that it has just updated or deleted.
    KeyRetired(IndexKey<'a>),
    /// It has looked for another row with a unique key.
    UniqueCheck {
        table: Oid,
        key: &'a [u8],
        rival: Option<Tid>,
    },
    Sequence(Oid),

    /// It begins to take part in `SERIALIZABLE`'s search for conflicts.
    Serializable,
    /// The lock that covers what it reads.
    PredicateLock(PredicateTarget),
    /// For a target that it changes, and for each that contains that one.
    PredicateCheck(PredicateTarget),
    /// It has met another's predicate lock or change.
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
pub struct IndexKey<'a> {
    pub table: Oid,
    pub index: Oid,
    pub is_unique: bool,
    /// Not computed for an index on expressions.
    pub bytes: Option<&'a [u8]>,
}
