//! What a step did to shared state. Two steps whose footprints do not conflict give the same result in either order.

use std::hash::BuildHasher;
use std::sync::Arc;

use rustc_hash::FxBuildHasher;
use tuplock_base::{Oid, Tid};
use tuplock_lockmgr::LockMode::{self, AccessExclusive, AccessShare, RowExclusive, Share};
use tuplock_lockmgr::{LockTag, PredicateTarget};

/// Uses of a thing conflict as lock modes do.
pub const READ: LockMode = AccessShare;
pub const WRITE: LockMode = AccessExclusive;
/// Changes to different parts of a thing commute with each other, but not with a reading of the whole.
pub const WRITE_PART: LockMode = RowExclusive;
pub const READ_WHOLE: LockMode = Share;

/// A node, and an entry of its lock table.
pub type NodeLock = (usize, LockTag);

/// A node, a table, and a place in it there.
pub type Version = (usize, Oid, Tid);

#[derive(Clone, Copy, Hash)]
pub enum Thing {
    Lock(NodeLock),
    /// The graph that the deadlock detector searches.
    Waits,
    /// A row version's locks, and whether their holders run.
    Version(Version),
    /// Whether a row's key-share lockers run. Their locks pass along its versions, so the first version names it.
    Sharers(Version),
    /// The order in which sessions get a row that is only taken by its key.
    Queue(Version),
    /// Which row has a unique key of this table, by the key's hash, and whether that is decided.
    Key(Oid, u64),
    /// Like `Key`, for all keys of the table.
    Keys(Oid),
    /// Where the table's next row version goes.
    Placement(Oid),
    Sequence(Oid),
    Clock,
    NextXid,
    /// The names and entries of the catalog that transactions are changing.
    Claims,
    /// What serializable transactions have read, and the conflicts among them.
    Predicate(PredicateTarget),
    Conflicts,
    /// What a new snapshot sees: of everything, of a table, and through an index.
    Database,
    Table(Oid),
    Index(Oid),
}

/// What is read under a snapshot.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Read {
    Database,
    Table(Oid),
    Range { table: Oid, range: Arc<KeyRange> },
}

/// The keys from `low` up to but not including `high`.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct KeyRange {
    pub index: Oid,
    pub low: Vec<u8>,
    pub high: Option<Vec<u8>>,
}

#[derive(Clone, Default)]
pub struct Footprint {
    /// Nothing is known of an opaque step, so it conflicts with every other.
    pub is_opaque: bool,
    /// The uses are sorted by the hash of the thing. A collision only costs runs.
    uses: Vec<(u64, LockMode)>,
    /// The index keys of the rows that the step commits.
    entries: Vec<(Oid, Arc<[u8]>)>,
    ranges: Vec<Arc<KeyRange>>,
}

pub fn hash(value: impl std::hash::Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

impl Footprint {
    pub fn add(&mut self, thing: Thing, mode: LockMode) {
        self.insert((hash(thing), mode));
    }

    fn insert(&mut self, usage: (u64, LockMode)) {
        if let Err(place) = self.uses.binary_search(&usage) {
            self.uses.insert(place, usage);
        }
    }

    pub fn add_entry(&mut self, index: Oid, key: &[u8]) {
        self.entries.push((index, key.into()));
    }

    pub fn add_read(&mut self, read: &Read) {
        match read {
            Read::Database => self.add(Thing::Database, READ_WHOLE),
            Read::Table(table) => self.add(Thing::Table(*table), READ_WHOLE),
            Read::Range { range, .. } => {
                self.add(Thing::Index(range.index), READ_WHOLE);
                if self.ranges.last() != Some(range) {
                    self.ranges.push(range.clone());
                }
            }
        }
    }

    pub fn absorb(&mut self, other: &Footprint) {
        self.is_opaque |= other.is_opaque;
        other.uses.iter().for_each(|usage| self.insert(*usage));
        self.entries.extend_from_slice(&other.entries);
        self.ranges.extend_from_slice(&other.ranges);
    }

    pub fn conflicts_with(&self, other: &Footprint) -> bool {
        let clashes = |&(thing, mode): &(u64, LockMode)| {
            let same = other.uses[other.uses.partition_point(|it| it.0 < thing)..].iter();
            same.take_while(|it| it.0 == thing).any(|it| mode.conflicts_with(it.1))
        };
        self.is_opaque || other.is_opaque || self.uses.iter().any(clashes) || self.sees(other) || other.sees(self)
    }

    fn sees(&self, writer: &Footprint) -> bool {
        self.ranges.iter().any(|range| {
            let has = |key: &[u8]| *key >= *range.low && range.high.as_deref().is_none_or(|high| key < high);
            writer.entries.iter().any(|(index, key)| *index == range.index && has(key))
        })
    }
}
