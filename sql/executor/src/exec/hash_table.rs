//! The inner rows of a hash join, in a few flat arrays, so that a row costs no allocation.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;
use tuplock_base::Result;
use tuplock_lockmgr::Proc;
use tuplock_types::Datum;

/// Rows are numbered from 1, so that 0 can end a chain.
#[derive(Clone, Copy, Default)]
struct Link(u32);

pub struct HashTable {
    key_width: usize,
    width: usize,
    /// Each row's key, and then its other values.
    values: Vec<Datum>,
    /// Each row's hash, and the next row in its bucket.
    chains: Vec<(u32, Link)>,
    buckets: Vec<Link>,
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
        let (values, chains, buckets) = Default::default();
        HashTable { key_width, width: key_width + row_width, values, chains, buckets }
    }

    pub fn len(&self) -> usize {
        self.chains.len()
    }

    pub fn push(&mut self, key: &[Datum], row: impl Iterator<Item = Datum>) {
        self.chains.push((hash(key), Link::default()));
        self.values.extend_from_slice(key);
        self.values.extend(row);
    }

    /// Call this after the last row. PostgreSQL finds the matches for a key newest first, and with no key oldest first.
    pub(crate) async fn seal(&mut self, proc: &Proc) -> Result<()> {
        let count = self.len();
        self.buckets = vec![Link::default(); (2 * count).next_power_of_two()];
        for turn in 0..count {
            proc.breathe().await?;
            let number = if self.key_width == 0 { count - 1 - turn } else { turn };
            if !self.key(number).iter().any(Datum::is_null) {
                let bucket = self.bucket(self.chains[number].0);
                self.chains[number].1 = std::mem::replace(&mut self.buckets[bucket], Link(number as u32 + 1));
            }
        }
        Ok(())
    }

    #[inline]
    pub fn search(&self, key: &[Datum]) -> Search {
        let hash = hash(key);
        Search { hash, next: self.buckets[self.bucket(hash)] }
    }

    /// The number of the next row with the key that the search began with.
    #[inline]
    pub(crate) fn next_match(&self, search: &mut Search, key: &[Datum]) -> Option<usize> {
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
        &self.values[number * self.width..][self.key_width..self.width]
    }

    /// The bucket that PostgreSQL has a row in, if its planner expected this many rows.
    pub(crate) fn postgres_bucket(&self, number: usize, expected: f64) -> usize {
        const MIN_BUCKETS: usize = 1024;
        const MAX_EXPECTED: f64 = 262_144.0;
        let buckets = self.len().max(expected.min(MAX_EXPECTED) as usize).max(MIN_BUCKETS).next_power_of_two();
        let hash = self.key(number).iter().fold(0, |all: u32, it| all.rotate_left(1) ^ it.seeded_hash(0) as u32);
        hash as usize & (buckets - 1)
    }

    #[inline]
    fn key(&self, number: usize) -> &[Datum] {
        &self.values[number * self.width..][..self.key_width]
    }

    #[inline]
    fn bucket(&self, hash: u32) -> usize {
        hash as usize & (self.buckets.len() - 1)
    }
}
