//! The pages of a B-tree, level by level. They split where PostgreSQL's would, and get the same numbers.
//!
//! Each level is a `BTreeMap` from a page's lower bound to the page. The first page's bound is the empty string, so every
//! string has exactly one page where it belongs. A search goes straight to the map of the leaves: the inner pages, whose
//! entries are the bounds of their children, are kept only for the size and height of the index.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound::{self, Excluded, Included, Unbounded};

use smallvec::SmallVec;
use tuplock_base::{Tid, Xid};

use super::format::{Columns, IndexFormat, Pivot};
use super::page::{HEADER_SIZE, Page};
use super::split;
use super::split_point::Overflow;

/// Short bounds lie in the map itself, which spares a descent most of its cache misses.
type LowerBound = SmallVec<[u8; 24]>;

/// The keys of the leaf `from`, or some of them, now belong on the leaf `to`.
#[derive(Clone, Copy)]
pub(super) struct Moved {
    pub from: u32,
    pub to: u32,
}

/// An entry to be inserted.
#[derive(Clone, Copy)]
pub(super) struct NewEntry<'a> {
    pub entry: &'a [u8],
    /// The size of PostgreSQL's tuple.
    pub size: u16,
    /// The key must be unique, so an equal one can only be that of an old version.
    pub is_checked: bool,
    /// It is for a new version of a row whose key stays the same.
    pub is_unchanged: bool,
}

impl NewEntry<'_> {
    /// Whether equal keys on its page are likely to be those of old versions.
    pub fn is_version(self) -> bool {
        self.is_checked || self.is_unchanged
    }
}

#[derive(Clone, Debug)]
pub(super) struct Tree {
    /// The leaves come first, and the root's level last.
    levels: Vec<BTreeMap<LowerBound, Page>>,
    /// This counts the metapage, and the first leaf only once that has had an entry.
    page_count: u32,
    /// A deleted page is not used again until the transactions up to this xid have ended.
    deleted: Vec<(u32, Xid)>,
    free: BTreeSet<u32>,
}

impl Default for Tree {
    fn default() -> Tree {
        let levels = vec![BTreeMap::from([(LowerBound::new(), Page::new(1))])];
        Tree { levels, page_count: 1, deleted: Vec::new(), free: BTreeSet::new() }
    }
}

impl Tree {
    pub fn page_count(&self) -> u32 {
        self.page_count
    }

    pub fn entry_count(&self) -> u64 {
        self.levels[0].values().map(|leaf| leaf.len() as u64).sum()
    }

    /// A search starts at the lowest level that has only one page.
    pub fn height(&self) -> u32 {
        self.levels.iter().take_while(|level| level.len() > 1).count() as u32
    }

    /// Returns the last leaf whose lower bound is within `limit`, and that bound.
    pub fn leaf(&self, limit: Bound<&[u8]>) -> (&[u8], &Page) {
        let leaves = &self.levels[0];
        let found = leaves.range::<[u8], _>((Unbounded, limit)).next_back().or_else(|| leaves.first_key_value());
        found.map(|(bound, leaf)| (&**bound, leaf)).expect("there is always a leaf")
    }

    /// Returns the leaf after the one where `probe` belongs, and its lower bound.
    pub fn leaf_after(&self, probe: &[u8]) -> Option<(&[u8], &Page)> {
        self.page_after(0, probe)
    }

    /// Like [`Tree::leaf_after`], but passes over empty leaves, and gives up at `high`.
    pub fn filled_leaf_after(&self, probe: &[u8], high: &[u8]) -> Option<(&[u8], &Page)> {
        let later = self.levels[0].range::<[u8], _>((Excluded(probe), Unbounded)).map(|(bound, leaf)| (&**bound, leaf));
        later.take_while(|(bound, _)| *bound < high).find(|(_, leaf)| leaf.len() > 0)
    }

    fn page_after(&self, level: usize, probe: &[u8]) -> Option<(&[u8], &Page)> {
        self.levels[level].range::<[u8], _>((Excluded(probe), Unbounded)).next().map(|(bound, page)| (&**bound, page))
    }

    fn page_mut(&mut self, level: usize, probe: &[u8]) -> &mut Page {
        let found = self.levels[level].range_mut::<[u8], _>((Unbounded, Included(probe))).next_back();
        found.expect("the first page takes every string").1
    }

    /// Returns the page that a build is filling.
    pub fn last_page(&mut self, level: usize) -> &mut Page {
        self.page_count = self.page_count.max(2);
        self.levels[level].values_mut().next_back().expect("no level is empty")
    }

    pub fn contains(&self, entry: &[u8]) -> bool {
        self.leaf(Included(entry)).1.search(entry).is_ok()
    }

    /// Yields the entries from `low` up to but not including `high`.
    pub fn between<'a>(&'a self, low: &'a [u8], high: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        let (_, first) = self.leaf(Included(low));
        // Most searches end in the first leaf, so the second descent is put off until it is needed.
        let later = std::iter::once(()).flat_map(move |()| self.levels[0].range::<[u8], _>((Excluded(low), Unbounded)));
        let later =
            later.take_while(move |(bound, _)| ***bound < *high).flat_map(|(_, leaf)| leaf.entries(0..leaf.len()));
        first.entries(first.rank(low)..first.len()).chain(later).take_while(move |entry| *entry < high)
    }

    /// Yields the entries below `high`, greatest first.
    pub fn descending_below<'a>(&'a self, high: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        let leaves = self.levels[0].range::<[u8], _>((Unbounded, Excluded(high))).rev();
        leaves.flat_map(move |(_, leaf)| leaf.entries(0..leaf.rank(high)).rev())
    }

    /// A full leaf asks `is_dead` about the tids of its entries, if it is likely to have old versions.
    pub fn insert(
        &mut self,
        new: NewEntry<'_>,
        format: &dyn IndexFormat,
        is_dead: &dyn Fn(Tid) -> bool,
    ) -> Option<Moved> {
        let NewEntry { entry, size, is_checked, is_unchanged } = new;
        self.page_count = self.page_count.max(2);
        let leaf = self.page_mut(0, entry);
        let index = leaf.search(entry).err()?;
        if leaf.has_room_for(size) {
            leaf.insert(index, entry, size);
            return None;
        }
        let (columns, key) = (Columns::of(format), split(entry).0);
        let has_duplicate = leaf.has_key(index, key) || index > 0 && leaf.has_key(index - 1, key);
        let mut may_deduplicate = has_duplicate || is_unchanged || !is_checked;
        if may_deduplicate && new.is_version() {
            may_deduplicate = leaf.delete_bottom_up(size, is_dead);
        }
        if may_deduplicate && columns.options.deduplicates {
            leaf.deduplicate(new);
        }
        let (new, from) = (leaf.insert(leaf.rank(entry), entry, size), leaf.number);
        if leaf.used() <= leaf.capacity() {
            return None;
        }
        let end = self.leaf_after(entry).map(|(end, _)| end);
        let at = Overflow::new(self.leaf(Included(entry)).1, new, columns).split_leaf(end);
        let (pivot, to) = self.split(0, entry, at, columns);
        self.insert_pivot(1, pivot, columns);
        Some(Moved { from, to })
    }

    fn insert_pivot(&mut self, level: usize, Pivot { bound, size }: Pivot, columns: Columns<'_>) {
        let page = self.page_mut(level, &bound);
        let new = page.insert(page.rank(&bound), &bound, size);
        if page.used() > page.capacity() {
            let at = Overflow::new(page, new, columns).split_inner();
            let (pivot, _) = self.split(level, &bound, at, columns);
            self.insert_pivot(level + 1, pivot, columns);
        }
    }

    /// Splits the page where `probe` belongs before its entry `at`. Returns the pivot, which the caller is to add to the
    /// level above, and the new page's number.
    pub fn split(&mut self, level: usize, probe: &[u8], at: usize, columns: Columns<'_>) -> (Pivot, u32) {
        let number = self.allocate();
        let left = self.page_mut(level, probe);
        let mut right = left.split_off(at, number);
        let pivot = match level {
            0 => columns.pivot(left.get(at - 1), right.get(0), right.key_size(0)),
            _ => Pivot { bound: right.get(0).into(), size: right.key_size(0) },
        };
        left.high_key = Some(pivot.size);
        // The first entry of an inner page needs no key, since the page's own bound is that of its first child.
        if level > 0 {
            right.remove(0);
            right.insert(0, &[], HEADER_SIZE);
        }
        self.levels[level].insert(pivot.bound[..].into(), right);
        if level + 1 == self.levels.len() {
            let mut root = Page::new(self.allocate());
            root.insert(0, &[], HEADER_SIZE);
            self.levels.push(BTreeMap::from([(LowerBound::new(), root)]));
        }
        (pivot, number)
    }

    fn allocate(&mut self) -> u32 {
        self.free.pop_first().unwrap_or_else(|| {
            self.page_count += 1;
            self.page_count - 1
        })
    }

    pub fn remove(&mut self, entry: &[u8]) {
        let leaf = self.page_mut(0, entry);
        if let Ok(index) = leaf.search(entry) {
            leaf.remove(index);
        }
    }

    /// Removes the dead entries of the leaf where `probe` belongs, and deletes the leaf if that leaves it empty.
    pub fn vacuum_leaf(&mut self, probe: &[u8], is_dead: impl Fn(&[u8]) -> bool, next_xid: Xid) -> Option<Moved> {
        let leaf = self.page_mut(0, probe);
        for index in (0..leaf.len()).rev() {
            if is_dead(leaf.get(index)) {
                leaf.remove(index);
            }
        }
        if leaf.len() > 0 {
            return None;
        }
        let bound = LowerBound::from(self.leaf(Included(probe)).0);
        self.delete(0, &bound, next_xid)
    }

    /// Hands a page's range to the next page. That must have the same parent, unless the parent goes too.
    fn delete(&mut self, level: usize, bound: &[u8], next_xid: Xid) -> Option<Moved> {
        let end = LowerBound::from(self.page_after(level, bound)?.0);
        let parent = self.page_mut(level + 1, bound);
        match parent.search(&end) {
            Ok(next_child) => parent.remove(next_child),
            Err(_) if parent.len() == 1 => _ = self.delete(level + 1, bound, next_xid)?,
            Err(_) => return None,
        }
        let next = self.levels[level].remove(&end)?;
        let to = next.number;
        let from = self.levels[level].insert(bound.into(), next)?.number;
        self.deleted.push((from, next_xid));
        Some(Moved { from, to })
    }

    /// Lets splits use the deleted pages that no scan can be on its way to.
    pub fn recycle(&mut self, is_behind_horizon: impl Fn(Xid) -> bool) {
        self.free.extend(self.deleted.extract_if(.., |(_, xid)| is_behind_horizon(*xid)).map(|(number, _)| number));
    }
}
