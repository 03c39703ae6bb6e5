//! Transactions, snapshots, heap pages, row locks and B-trees. Nothing here knows an SQL type: a row and an index key
//! are bytes.
//!
//! A [`Node`] owns the shared state and each of its backends has an [`Xact`]. To learn how rows are locked, read
//! `heap/xmax.rs` (what a row lock is), `heap/row_lock.rs` (who waits, and for what), `heap/modify.rs` and
//! `heap/update_chain.rs`, in that order. `heap/visibility.rs` is MVCC.
//!
//! Latches are taken in this order, and never held across a wait: an index, heap pages by ascending number, the
//! multixacts, the predicate locks, the proc array.

mod btree;
pub mod durable;
mod heap;
mod multixact;
mod node;
mod prepared;
mod proc_array;
mod serializable;
mod snapshot;
mod sort;
mod store;
mod wait;
mod xact;

pub use btree::{
    BTree, Entry, HeapVisit, IndexBuilder, IndexFacts, IndexFormat, IndexOptions, IndexScan, Insertion, KeyFilter,
    NewKey, PAST, ScanCounts, ScanDirection, StoredKeys, UniqueCheck, Verdict,
};
pub use heap::{
    BuildEntry, BuildScan, ChangeTarget, ChangedColumns, Contender, Follow, Heap, HeapScan, HeapStats, Horizon,
    IndexCleanup, LockRequest, LockStrength, Locked, LockedRow, NewRow, Outcome, PreparedTuple, Relation, Row,
    RowBuffer, Speculation, SystemColumns, Uniqueness, Updated, VacuumOptions, VacuumReport, Visibility,
};
pub use heap::{CostDelay, Throttle, VacuumPhase, VacuumProgress};
pub use multixact::{Member, MemberStatus};
pub use node::{Counters, Node, NodeConfig};
pub use prepared::{Holdings, PreparedXact, StandIn};
pub use proc_array::{BackendXids, StatusFlag, XidStatus};
pub use snapshot::{Snapshot, SnapshotImage};
pub use sort::{sort_by, sort_distinct_by};
pub use store::StoreId;
pub use wait::{HeldLock, Purpose, RowWait, WaitPolicy};
pub use xact::Xact;

#[cfg(test)]
mod tests;
