//! What `EXPLAIN ANALYZE` counts while a plan runs.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use crate::{Append, Bitmap, Operator};

/// The executor counts the first five for every operator. The others are for an operator to report.
#[derive(Clone, Copy)]
pub enum Counter {
    Loops,
    Rows,
    /// Microseconds before the first row of each loop.
    StartupTime,
    TotalTime,
    RemovedByFilter,
    /// Rows that failed the `on` of a join.
    RemovedByJoinFilter,
    /// Rows that an index found although they fail its conditions.
    RemovedByRecheck,
    /// Pages of heaps and indexes, each as often as it was visited.
    PageVisits,
    /// What the operator and those below it have logged.
    LogRecords,
    LogBytes,
    IndexSearches,
    HeapFetches,
    /// The heap pages of a bitmap scan.
    HeapBlocks,
    /// The most bytes that were kept at one time.
    Memory,
    /// The size of a hash join's table, and its size before it grew.
    Buckets,
    OriginalBuckets,
    Batches,
    OriginalBatches,
    /// Sorts that kept only as many rows as a limit asks for.
    BoundedSorts,
    /// The batches of an incremental sort, and the bytes of all of them together.
    SortGroups,
    SortGroupMemory,
    /// The runs of equal leading keys that it has sorted alone.
    PresortedGroups,
    BoundedPresortedGroups,
    CacheHits,
    CacheMisses,
    CacheEvictions,
    Conflicts,
    RemovedByConflictFilter,
    /// What the actions of a `MERGE` did.
    Inserted,
    Updated,
    Deleted,
}

/// The counts of one operator, over all its loops.
#[derive(Default)]
pub struct Meter([Cell<u64>; Counter::Deleted as usize + 1]);

/// The meters of one run of a plan, by the address of what each measures.
#[derive(Default)]
pub struct Meters {
    operators: RefCell<BTreeMap<*const Operator, Rc<Meter>>>,
    bitmaps: RefCell<BTreeMap<*const Bitmap, Rc<Meter>>>,
    members: RefCell<BTreeMap<*const Append, Vec<usize>>>,
}

impl Meter {
    pub fn get(&self, counter: Counter) -> u64 {
        self.0[counter as usize].get()
    }

    pub fn add(&self, counter: Counter, amount: u64) {
        self.0[counter as usize].update(|it| it + amount);
    }

    /// Keeps the greatest of the values that a counter is given.
    pub fn peak(&self, counter: Counter, value: u64) {
        self.0[counter as usize].update(|it| it.max(value));
    }
}

impl Meters {
    pub fn of(&self, operator: &Operator) -> Rc<Meter> {
        self.operators.borrow_mut().entry(operator).or_default().clone()
    }

    /// Notes which members are left after the pruning that can be done before the plan runs.
    pub fn keep_members(&self, append: &Append, positions: Vec<usize>) {
        self.members.borrow_mut().insert(append, positions);
    }

    pub(super) fn members_of(&self, append: &Append) -> Vec<usize> {
        let kept = self.members.borrow().get(&std::ptr::from_ref(append)).cloned();
        kept.unwrap_or_else(|| (0..append.members.len()).collect())
    }

    pub fn of_bitmap(&self, bitmap: &Bitmap) -> Rc<Meter> {
        self.bitmaps.borrow_mut().entry(bitmap).or_default().clone()
    }
}
