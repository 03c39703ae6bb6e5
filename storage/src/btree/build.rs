//! Building an index in bulk: collect the entries, sort them, and fill the leaves in order.

use std::ops::Range;

use tuplock_base::{Result, Tid};

use super::{BTree, Insertion, entry, split};
use crate::{Uniqueness, Xact};

#[derive(Debug, Default)]
pub struct IndexBuilder {
    bytes: Vec<u8>,
    /// Each begins with its first bytes as a number, which decides most comparisons.
    entries: Vec<(u128, Range<usize>, Uniqueness)>,
}

impl IndexBuilder {
    /// An entry is `Unique` if the index is, its row is alive, and no null makes its key distinct.
    pub fn add(&mut self, key: &[u8], root: Tid, uniqueness: Uniqueness) {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(&entry(key, root));
        let (mut head, length) = ([0; 16], (self.bytes.len() - start).min(16));
        head[..length].copy_from_slice(&self.bytes[start..start + length]);
        self.entries.push((u128::from_be_bytes(head), start..self.bytes.len(), uniqueness));
    }

    /// Fills `index`, which nobody else uses yet. It stops at the least key that two `Unique` entries share, and
    /// reports the root of one of them.
    pub async fn finish(self, xact: &Xact, index: &BTree) -> Result<Insertion> {
        let IndexBuilder { bytes, mut entries } = self;
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| bytes[a.1.clone()].cmp(&bytes[b.1.clone()])));
        let mut last_unique_key = None;
        for (_, range, uniqueness) in entries {
            xact.proc().breathe().await?;
            let (key, root) = split(&bytes[range.clone()]);
            if uniqueness == Uniqueness::Unique && last_unique_key.replace(key) == Some(key) {
                return Ok(Insertion::Conflict(root));
            }
            index.tree.write(xact.proc()).push(&bytes[range]);
        }
        Ok(Insertion::Done)
    }
}
