//! Building an index in bulk: collect the entries, sort them, and fill the leaves in order.

use std::ops::Range;

use tuplock_base::{Result, Tid};

use super::{BTree, Insertion, entry, split};
use crate::{Uniqueness, Xact};

#[derive(Debug, Default)]
pub struct IndexBuilder {
    bytes: Vec<u8>,
    entries: Vec<(Range<usize>, Uniqueness)>,
}

impl IndexBuilder {
    /// An entry is `Unique` if the index is, its row is alive, and no null makes its key distinct.
    pub fn add(&mut self, key: &[u8], root: Tid, uniqueness: Uniqueness) {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(&entry(key, root));
        self.entries.push((start..self.bytes.len(), uniqueness));
    }

    /// Fills `index`, which nobody else uses yet. It stops at the least key that two `Unique` entries share, and
    /// reports the root of one of them.
    pub async fn finish(self, xact: &Xact, index: &BTree) -> Result<Insertion> {
        let IndexBuilder { bytes, mut entries } = self;
        entries.sort_unstable_by_key(|(range, _)| &bytes[range.clone()]);
        let mut last_unique_key = None;
        for (range, uniqueness) in entries {
            xact.proc().breathe().await?;
            let (key, root) = split(&bytes[range.clone()]);
            if uniqueness == Uniqueness::Unique && last_unique_key.replace(key) == Some(key) {
                return Ok(Insertion::Conflict(root));
            }
            index.tree.write(xact.proc()).insert(&bytes[range]);
        }
        Ok(Insertion::Done)
    }
}
