//! The skew table of a hash join that has several batches.
//!
//! The rows for the most common keys of the outer side stay in memory, whatever their batch, so they are joined in the
//! first. Whenever those rows take more than their share of the memory, the rarest key gives up its place.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tuplock_catalog::{ColumnStatistics, Coverage};
use tuplock_planner::{HashSize, Join, Operator, OperatorKind, Scan};
use tuplock_types::key_hash;

/// Keys that together have a smaller share of the outer rows are not worth it.
const LEAST_SHARE: f64 = 0.01;
const KEY_BYTES: usize = 16;

#[derive(Default)]
pub struct Skew {
    /// The hash of each key and its rows, the most common key first.
    keys: Vec<(u32, Vec<u32>)>,
    ranks: FxHashMap<u32, usize>,
    pub bytes: usize,
}

/// Returns the scan that the join's only outer key is a column of, and that column.
pub fn outer_column(join: &Join) -> Option<(&Scan, usize)> {
    let [key] = &join.keys[..] else { return None };
    let (var, mut pending) = (key.outer.expr.without_relabeling().as_var()?, vec![&*join.outer]);
    while let Some(operator) = pending.pop() {
        match &operator.kind {
            OperatorKind::Scan(scan) if scan.source == var.source => return Some((scan, var.column)),
            _ => pending.extend(Operator::inputs(operator)),
        }
    }
    None
}

fn statistics(join: &Join) -> Option<&Arc<ColumnStatistics>> {
    let (scan, column) = outer_column(join)?;
    let coverage = if scan.root.is_some() { Coverage::Inherited } else { Coverage::Own };
    scan.named().columns.get(column)?.statistics_of(coverage)
}

impl Skew {
    pub fn new(join: &Join, size: HashSize) -> Skew {
        let Some(statistics) = (size.batches > 1).then(|| statistics(join)).flatten() else { return Skew::default() };
        let (common, mut skew) = (&statistics.common[..statistics.common.len().min(size.common_keys)], Skew::default());
        if common.iter().map(|it| f64::from(it.1)).sum::<f64>() < LEAST_SHARE {
            return skew;
        }
        for hash in common.iter().map(|(key, _)| key_hash(std::slice::from_ref(key))) {
            if *skew.ranks.entry(hash).or_insert(skew.keys.len()) == skew.keys.len() {
                skew.keys.push((hash, Vec::new()));
            }
        }
        skew.bytes = 32 * (common.len() + 1).next_power_of_two() + 4 * common.len() + KEY_BYTES * skew.keys.len();
        skew
    }

    /// Returns the place of a key among the common ones.
    #[inline]
    pub fn rank(&self, hash: u32) -> Option<usize> {
        self.ranks.get(&hash).copied()
    }

    pub fn push(&mut self, rank: usize, row: u32, bytes: usize) {
        self.keys[rank].1.push(row);
        self.bytes += bytes;
    }

    /// Returns the rows of the rarest key, the newest first.
    pub fn drop_rarest(&mut self, bytes: &[u32]) -> Vec<u32> {
        let (hash, mut rows) = self.keys.pop().unwrap_or_default();
        let freed = KEY_BYTES + rows.iter().map(|row| bytes[*row as usize] as usize).sum::<usize>();
        self.bytes = if self.keys.is_empty() { 0 } else { self.bytes - freed };
        self.ranks.remove(&hash);
        rows.reverse();
        rows
    }

    pub fn rows(&self) -> impl Iterator<Item = u32> {
        self.keys.iter().flat_map(|(_, rows)| rows).copied()
    }
}
