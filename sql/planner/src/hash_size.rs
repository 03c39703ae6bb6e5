//! The sizes that PostgreSQL gives its hash tables. They go into the costs, and decide the order of the rows.

use tuplock_settings::PlannerSettings;

use crate::cost::{self, AggregateCost};
use crate::{Aggregation, Estimate, GroupingMethod, selectivity};

const POINTER: usize = 8;
const PAGE: usize = 8192;
const FEWEST_BUCKETS: usize = 1024;
/// The most pointers that one allocation can hold.
const MOST_BUCKETS: usize = 1 << 26;
const ROW_HEADERS: usize = 32;
/// What a common key costs besides its row, and the percentage of the memory that is set aside for those keys.
const COMMON_KEY_BYTES: usize = 84;
const COMMON_KEY_SHARE: usize = 2;

/// The size of a hash join's table.
#[derive(Clone, Copy)]
pub struct HashSize {
    pub buckets: usize,
    /// The rows are divided into this many batches, which are joined one after another.
    pub batches: usize,
    /// The bytes that one batch may take.
    pub memory: usize,
    /// For how many of the outer side's most common keys there is room.
    pub common_keys: usize,
}

/// Returns the bytes that one hash table may take.
pub fn hash_memory(settings: &PlannerSettings) -> usize {
    (settings.work_mem as f64 * settings.hash_mem_multiplier * 1024.0) as usize
}

impl HashSize {
    /// `spares_common_keys` sets memory aside for the most common keys of the outer side.
    pub fn new(settings: &PlannerSettings, inner: Estimate, spares_common_keys: bool) -> HashSize {
        let (memory, rows) = (hash_memory(settings), if inner.rows > 0.0 { inner.rows } else { 1000.0 });
        let row = ROW_HEADERS + (inner.width as usize).next_multiple_of(POINTER);
        let common_keys =
            if spares_common_keys { memory / (row + COMMON_KEY_BYTES) * COMMON_KEY_SHARE / 100 } else { 0 };
        let (room, bytes) = (memory - common_keys * (row + COMMON_KEY_BYTES), rows * row as f64);
        let most = 1 << (room / POINTER).min(MOST_BUCKETS).ilog2();
        let buckets = (rows.ceil() as usize).min(most).max(FEWEST_BUCKETS).next_power_of_two();
        if bytes + (buckets * POINTER) as f64 <= room as f64 {
            return HashSize { buckets, batches: 1, memory, common_keys };
        }
        let buckets = (room / (row + POINTER)).next_power_of_two().min(most);
        let batches = ((bytes / (room - buckets * POINTER) as f64).ceil() as usize).clamp(2, most).next_power_of_two();
        let mut size = HashSize { buckets, batches, memory, common_keys };
        // Each batch needs buffers too, so past some point a larger table takes less memory in all.
        while size.batches > 1 && size.buckets < MOST_BUCKETS && size.batches >= size.memory / PAGE {
            size = HashSize {
                buckets: 2 * size.buckets,
                batches: size.batches / 2,
                memory: 2 * size.memory,
                common_keys: 2 * size.common_keys,
            };
        }
        size
    }

    pub fn memory_for_common_keys(self) -> usize {
        self.memory * COMMON_KEY_SHARE / 100
    }

    /// Returns whether twice the memory costs less than the buffers for twice the batches.
    pub fn prefers_more_memory(self) -> bool {
        self.memory <= 2 * self.batches * PAGE
    }
}

impl Aggregation {
    /// Returns the most groups that one of its hash tables has room for at the start.
    pub fn most_expected_groups(&self, settings: &PlannerSettings) -> f64 {
        let of_call = |it: &crate::AggregatePlan| match &it.defined {
            Some(defined) => defined.plain.state_bytes,
            None => selectivity::cost_of_aggregate(&it.call).2,
        };
        let state_bytes = self.aggregates.iter().map(of_call).sum();
        let calls = AggregateCost { states: self.aggregates.len(), state_bytes, ..AggregateCost::default() };
        let (entry, mut tables, mut all) = (cost::group_bytes(self.input.estimate.width, &calls), 0.0, 0.0);
        for rollup in &self.rollups {
            if let GroupingMethod::Hashed { groups } = rollup.method {
                (tables, all) = (tables + 1.0, all + groups);
            }
        }
        let memory = cost::spill_limits(settings, all * entry).map_or(cost::hash_memory(settings), |it| it.0);
        (memory / tables / entry / 2.0).floor()
    }
}
