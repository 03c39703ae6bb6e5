//! The inner rows of a hash join.
//!
//! The table has a hash function and a size of its own, which are faster than PostgreSQL's. Only the order in which
//! the rows are linked is the same, and that decides the order of the matches.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use tuplock_base::Result;
use tuplock_lockmgr::Proc;
use tuplock_types::Datum;

use crate::exec::RowSet;

/// Rows are numbered from 1, so that 0 can end a chain.
#[derive(Clone, Copy, Default)]
struct Link(u32);

pub struct HashTable {
    key_width: usize,
    /// Each row's key, and then its other values.
    rows: RowSet,
    /// Each row's hash, and the next row in its bucket.
    chains: Vec<(u32, Link)>,
    buckets: Vec<Link>,
    /// The rows of the current batch, in the order in which they were linked.
    pub linked: Vec<u32>,
}

/// How far a search has got.
pub struct Search {
    hash: u32,
    next: Link,
}

#[inline]
fn hash(key: &[Datum]) -> u32 {
    let mut hasher = FxHasher::default();
    key.iter().for_each(|value| value.hash(&mut hasher));
    hasher.finish() as u32
}

impl HashTable {
    pub fn new(key_width: usize, row_width: usize) -> HashTable {
        let (chains, buckets, linked) = Default::default();
        HashTable { key_width, rows: RowSet::new(key_width + row_width), chains, buckets, linked }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn push(&mut self, key: &[Datum], row: impl Iterator<Item = Datum>) {
        self.chains.push((hash(key), Link::default()));
        self.rows.push(key.iter().cloned().chain(row));
    }

    /// Makes these rows the ones that a search finds, the last of them first.
    pub async fn link(&mut self, proc: &Proc, rows: Vec<u32>) -> Result<()> {
        self.buckets = vec![Link::default(); (2 * rows.len()).next_power_of_two()];
        for &number in &rows {
            proc.breathe().await?;
            if !self.key(number as usize).iter().any(Datum::is_null) {
                let bucket = self.bucket(self.chains[number as usize].0);
                self.chains[number as usize].1 = std::mem::replace(&mut self.buckets[bucket], Link(number + 1));
            }
        }
        self.linked = rows;
        Ok(())
    }

    #[inline]
    pub fn search(&self, key: &[Datum]) -> Search {
        let hash = hash(key);
        Search { hash, next: self.buckets[self.bucket(hash)] }
    }

    /// The number of the next row with the key that the search began with.
    #[inline]
    pub fn next_match(&self, search: &mut Search, key: &[Datum]) -> Option<usize> {
        loop {
            let number = (search.next.0 as usize).checked_sub(1)?;
            let (hash, next) = self.chains[number];
            search.next = next;
            if hash == search.hash && self.key(number) == key {
                return Some(number);
            }
        }
    }

    #[inline]
    pub fn row(&self, number: usize) -> &[Datum] {
        &self.rows.row(number)[self.key_width..]
    }

    #[inline]
    pub fn key(&self, number: usize) -> &[Datum] {
        &self.rows.row(number)[..self.key_width]
    }

    pub fn bytes(&self) -> u64 {
        self.rows.bytes() + (size_of_val(&self.chains[..]) + size_of_val(&self.buckets[..])) as u64
    }

    #[inline]
    fn bucket(&self, hash: u32) -> usize {
        hash as usize & (self.buckets.len() - 1)
    }
}
