//! An ordered set of byte strings, packed into leaves of a few kilobytes.
//!
//! The levels above the leaves are a `BTreeMap` from each leaf's lower bound to the leaf. The first leaf's bound is the
//! empty string, so every string has exactly one leaf where it belongs.

use std::collections::BTreeMap;
use std::ops::Bound::{Excluded, Included, Unbounded};

use smallvec::SmallVec;

/// Short bounds lie in the map itself, which spares a descent most of its cache misses.
type LowerBound = SmallVec<[u8; 24]>;

/// A leaf is split before its entries take more bytes than this.
const LEAF_BYTES: usize = 2048;
/// A build leaves room for some inserts, as on PostgreSQL.
const BUILT_BYTES: usize = LEAF_BYTES / 10 * 9;

#[derive(Clone, Debug, Default)]
struct Leaf {
    bytes: Vec<u8>,
    /// Where each entry ends, and so the next begins.
    ends: Vec<u32>,
}

impl Leaf {
    /// Makes a leaf with all the memory that it will need for entries like this one.
    fn for_entries_like(entry: &[u8]) -> Leaf {
        Leaf { bytes: Vec::with_capacity(LEAF_BYTES), ends: Vec::with_capacity(LEAF_BYTES / entry.len().max(1)) }
    }

    fn len(&self) -> usize {
        self.ends.len()
    }

    fn start(&self, index: usize) -> usize {
        index.checked_sub(1).map_or(0, |previous| self.ends[previous] as usize)
    }

    #[inline]
    fn get(&self, index: usize) -> &[u8] {
        &self.bytes[self.start(index)..self.ends[index] as usize]
    }

    /// How many entries are less than `probe`.
    fn rank(&self, probe: &[u8]) -> usize {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if self.get(middle) < probe { (middle + 1, high) } else { (low, middle) };
        }
        low
    }

    fn search(&self, entry: &[u8]) -> Result<usize, usize> {
        let index = self.rank(entry);
        if index < self.len() && self.get(index) == entry { Ok(index) } else { Err(index) }
    }

    fn insert(&mut self, index: usize, entry: &[u8]) {
        let start = self.start(index);
        self.bytes.extend_from_slice(entry);
        self.bytes[start..].rotate_right(entry.len());
        self.ends.insert(index, start as u32);
        self.ends[index..].iter_mut().for_each(|end| *end += entry.len() as u32);
    }

    fn remove(&mut self, index: usize) {
        let range = self.start(index)..self.ends.remove(index) as usize;
        self.ends[index..].iter_mut().for_each(|end| *end -= range.len() as u32);
        self.bytes.drain(range);
    }

    fn extend<'a>(&mut self, entries: impl Iterator<Item = &'a [u8]>) {
        for entry in entries {
            self.bytes.extend_from_slice(entry);
            self.ends.push(self.bytes.len() as u32);
        }
    }

    fn entries(&self, range: std::ops::Range<usize>) -> impl DoubleEndedIterator<Item = &[u8]> {
        range.map(|index| self.get(index))
    }

    fn split_off(&mut self, index: usize) -> Leaf {
        let mut right = Leaf::for_entries_like(self.get(0));
        right.extend(self.entries(index..self.len()));
        self.bytes.truncate(self.start(index));
        self.ends.truncate(index);
        right
    }
}

#[derive(Clone, Debug)]
pub(super) struct Tree {
    /// Only the first leaf may be empty.
    leaves: BTreeMap<LowerBound, Leaf>,
    len: u64,
    peak_len: u64,
}

impl Default for Tree {
    fn default() -> Tree {
        Tree { leaves: BTreeMap::from([Default::default()]), len: 0, peak_len: 0 }
    }
}

impl Tree {
    pub fn len(&self) -> u64 {
        self.len
    }

    pub fn peak_len(&self) -> u64 {
        self.peak_len
    }

    /// Yields the leaves from the one where `probe` belongs, backwards.
    fn leaves_back_from<'a>(&'a self, probe: &[u8]) -> impl Iterator<Item = (&'a LowerBound, &'a Leaf)> + use<'a> {
        self.leaves.range::<[u8], _>((Unbounded, Included(probe))).rev()
    }

    fn leaf_mut(&mut self, probe: &[u8]) -> (&[u8], &mut Leaf) {
        let leaf = self.leaves.range_mut::<[u8], _>((Unbounded, Included(probe))).next_back();
        leaf.map(|(bound, leaf)| (&**bound, leaf)).expect("the first leaf takes every string")
    }

    pub fn contains(&self, entry: &[u8]) -> bool {
        self.ascending_from(entry).next() == Some(entry)
    }

    /// How many entries there are from `low` up to but not including `high`.
    pub fn count(&self, low: &[u8], high: Option<&[u8]>) -> u64 {
        let later = self.leaves.range::<[u8], _>((Excluded(low), high.map_or(Unbounded, Excluded)));
        let count = |leaf: &Leaf| high.map_or(leaf.len(), |high| leaf.rank(high)) - leaf.rank(low);
        self.leaves_back_from(low).take(1).chain(later).map(|(_, leaf)| count(leaf) as u64).sum()
    }

    /// Yields the entries from `low` on.
    pub fn ascending_from<'a>(&'a self, low: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        let first = self.leaves_back_from(low).take(1).flat_map(|(_, leaf)| leaf.entries(leaf.rank(low)..leaf.len()));
        // Most searches end in the first leaf, so the second descent is put off until it is needed.
        let later = std::iter::once(()).flat_map(move |()| self.leaves.range::<[u8], _>((Excluded(low), Unbounded)));
        first.chain(later.flat_map(|(_, leaf)| leaf.entries(0..leaf.len())))
    }

    /// Yields the entries below `high`, or all of them, greatest first.
    pub fn descending_below<'a>(&'a self, high: Option<&'a [u8]>) -> impl Iterator<Item = &'a [u8]> {
        let leaves = self.leaves.range::<[u8], _>((Unbounded, high.map_or(Unbounded, Excluded))).rev();
        leaves.flat_map(move |(_, leaf)| leaf.entries(0..high.map_or(leaf.len(), |high| leaf.rank(high))).rev())
    }

    pub fn insert(&mut self, entry: &[u8]) {
        let (_, leaf) = self.leaf_mut(entry);
        let Err(index) = leaf.search(entry) else { return };
        if leaf.bytes.len() + entry.len() <= LEAF_BYTES || leaf.len() == 0 {
            leaf.insert(index, entry);
        } else {
            // Keys that arrive in order leave full leaves behind.
            let split = if index == leaf.len() { index } else { leaf.len() / 2 };
            let mut right = leaf.split_off(split);
            if index <= split && index < leaf.len() + right.len() {
                leaf.insert(index, entry);
            } else {
                right.insert(index - split, entry);
            }
            self.leaves.insert(right.get(0).into(), right);
        }
        self.len += 1;
        self.peak_len = self.peak_len.max(self.len);
    }

    /// Appends an entry that is greater than all others.
    pub fn push(&mut self, entry: &[u8]) {
        let has_room = |leaf: &&mut Leaf| leaf.bytes.len() + entry.len() <= BUILT_BYTES;
        match self.leaves.values_mut().next_back().filter(has_room) {
            Some(leaf) => leaf.extend(std::iter::once(entry)),
            None => {
                let mut leaf = Leaf::for_entries_like(entry);
                leaf.extend(std::iter::once(entry));
                self.leaves.insert(entry.into(), leaf);
            }
        }
        self.len += 1;
        self.peak_len = self.peak_len.max(self.len);
    }

    pub fn remove(&mut self, entry: &[u8]) {
        let (bound, leaf) = self.leaf_mut(entry);
        let Ok(index) = leaf.search(entry) else { return };
        leaf.remove(index);
        if leaf.bytes.len() < LEAF_BYTES / 4 && !bound.is_empty() {
            let bound = bound.to_vec();
            self.merge_left(&bound);
        }
        self.len -= 1;
    }

    /// Moves a sparse leaf's entries into the leaf before it, if they fit with room to spare.
    fn merge_left(&mut self, bound: &[u8]) {
        let sizes: usize = self.leaves_back_from(bound).take(2).map(|(_, leaf)| leaf.bytes.len()).sum();
        if (self.leaves[bound].len() == 0 || sizes <= LEAF_BYTES * 3 / 4)
            && let Some(leaf) = self.leaves.remove(bound)
        {
            self.leaf_mut(bound).1.extend(leaf.entries(0..leaf.len()));
        }
    }
}
