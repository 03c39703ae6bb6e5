//! Building an index in bulk: collect the entries, sort them, and fill the leaves in order.

use tuplock_base::{Result, Tid, error};

use super::load::Loader;
use super::{BTree, IndexFormat, Insertion, NewKey, entry, split};
use crate::{Uniqueness, Xact, sort_distinct_by};

pub struct IndexBuilder {
    entries: Vec<Unsorted>,
    tails: Tails,
}

const HEAD_BYTES: usize = 16;
/// How many entries are added under one latch.
const BATCH: usize = 32;

/// An entry to be sorted. Its first bytes decide most comparisons, and are all there is of a short entry.
struct Unsorted {
    head: [u8; HEAD_BYTES],
    head_length: u8,
    tail: u32,
    size: u16,
    uniqueness: Uniqueness,
}

/// The bytes that do not fit into the entries' heads, by number. Tail 0 is empty.
struct Tails {
    bytes: Vec<u8>,
    bounds: Vec<usize>,
}

impl Tails {
    fn add(&mut self, tail: &[u8]) -> Result<u32> {
        if tail.is_empty() {
            return Ok(0);
        }
        self.bytes.extend_from_slice(tail);
        self.bounds.push(self.bytes.len());
        (self.bounds.len() - 2).try_into().map_err(|_| error!(PROGRAM_LIMIT_EXCEEDED, "too many index entries"))
    }

    fn get(&self, number: u32) -> &[u8] {
        &self.bytes[self.bounds[number as usize]..self.bounds[number as usize + 1]]
    }
}

impl IndexBuilder {
    /// Reserves room for about `expected` entries.
    pub fn new(expected: usize) -> IndexBuilder {
        IndexBuilder { entries: Vec::with_capacity(expected), tails: Tails { bytes: Vec::new(), bounds: vec![0, 0] } }
    }

    /// An entry is `Unique` if the index is, its row is alive, and no null makes its key distinct.
    pub fn add(&mut self, key: NewKey<'_>, root: Tid, uniqueness: Uniqueness) -> Result<()> {
        let (entry, mut head) = (entry(key.bytes, root), [0; HEAD_BYTES]);
        let (first, rest) = entry.split_at(entry.len().min(HEAD_BYTES));
        head[..first.len()].copy_from_slice(first);
        self.entries.push(Unsorted {
            head,
            head_length: first.len() as u8,
            tail: self.tails.add(rest)?,
            size: key.size,
            uniqueness,
        });
        Ok(())
    }

    /// Fills `index`, which nobody else uses yet. It stops at the least key that two `Unique` entries share, and
    /// reports the root of one of them.
    pub async fn finish(self, xact: &Xact, index: &BTree, format: &dyn IndexFormat) -> Result<Insertion> {
        let IndexBuilder { mut entries, tails } = self;
        let (head, rest) =
            (|it: &Unsorted| u128::from_be_bytes(it.head), |it: &Unsorted| (it.head_length, tails.get(it.tail)));
        sort_distinct_by(xact.proc(), &mut entries, |a, b| head(a).cmp(&head(b)).then_with(|| rest(a).cmp(&rest(b))))
            .await?;
        let (mut bytes, mut last_unique, mut loader) = (Vec::new(), Vec::new(), Loader::new(format));
        for batch in entries.chunks(BATCH) {
            xact.proc().breathe().await?;
            let mut tree = index.tree.write(xact.proc());
            for unsorted in batch {
                bytes.clear();
                bytes.extend_from_slice(&unsorted.head);
                bytes.truncate(unsorted.head_length.into());
                bytes.extend_from_slice(tails.get(unsorted.tail));
                let (key, root) = split(&bytes);
                if unsorted.uniqueness == Uniqueness::Unique {
                    if !last_unique.is_empty() && split(&last_unique).0 == key {
                        return Ok(Insertion::Conflict(root));
                    }
                    last_unique.clone_from(&bytes);
                }
                index.log_entry(xact, key, root);
                loader.push(&mut tree, &bytes, unsorted.size);
            }
        }
        loader.finish(&mut index.tree.write(xact.proc()));
        Ok(Insertion::Done)
    }
}
