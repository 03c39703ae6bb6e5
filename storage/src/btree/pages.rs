//! The leaf pages that PostgreSQL's index would have, as ranges of keys. They exist only for predicate locks.
//!
//! A lock on a page stands for every key in its range, present or not. An index begins as page 1, and it is the
//! serializable reader who, before it locks a page, splits one that has too many entries or merges an empty one into the
//! next. Locks follow their keys either way. So an index that no such reader uses has no pages to keep up.

use std::collections::BTreeMap;
use std::ops::Bound::{self, Excluded, Included, Unbounded};

use tuplock_base::{Oid, Result};
use tuplock_lockmgr::PredicateTarget;

use super::tree::Tree;
use super::{BTree, Entry, PAGE_BYTES, TID_BYTES, item_bytes, split};
use crate::serializable::SerializableReader;

/// A page is split when its items take more than this.
const FULL_PAGE_BYTES: u64 = 8152;
/// The first split makes page 2 and then the root, which gets this number.
const ROOT_PAGE: u32 = 3;

/// What the catalog says about an index.
#[derive(Clone, Copy, Debug)]
pub struct IndexFacts {
    pub oid: Oid,
    /// See [`BTree::shape`].
    pub key_width: u32,
    pub is_unique: bool,
}

#[derive(Debug)]
pub(super) struct Pages {
    index: PredicateTarget,
    /// Each page's number, by the least string that belongs on it. The first page's is the empty string.
    numbers: BTreeMap<Entry, u32>,
    last_number: u32,
}

/// A page covers the keys from `start` up to but not including `end`.
pub(super) struct LeafPage {
    number: u32,
    pub start: Entry,
    pub end: Option<Entry>,
}

impl Pages {
    /// Finds the last page whose start is within `limit`.
    fn find(&self, limit: Bound<&[u8]>) -> LeafPage {
        let found = self.numbers.range::<[u8], _>((Unbounded, limit)).next_back();
        let (start, &number) = found.or(self.numbers.first_key_value()).expect("there is always a page");
        let end = self.numbers.range::<[u8], _>((Excluded(&start[..]), Unbounded)).next().map(|(end, _)| end.clone());
        LeafPage { number, start: start.clone(), end }
    }

    fn merge_into_next(&mut self, reader: &SerializableReader<'_>, page: LeafPage) {
        let Some(next) = page.end.and_then(|end| self.numbers.remove(&end)) else { return };
        self.numbers.insert(page.start, next);
        let predicates = reader.xact.node().locks().predicates();
        predicates.transfer(reader.xact.proc(), self.index.page(page.number), self.index.page(next));
    }

    /// The last page, where ascending keys arrive, is left nearly full. Any other is halved.
    fn split_if_full(&mut self, reader: &SerializableReader<'_>, tree: &Tree, page: &LeafPage, item: u64) {
        let mut left: u64 = items(tree, page, item).map(|(_, bytes)| bytes).sum();
        if left <= FULL_PAGE_BYTES {
            return;
        }
        let fill = if page.end.is_some() { PAGE_BYTES.min(left / 2) } else { PAGE_BYTES };
        let mut filled = 0;
        for (start, bytes) in items(tree, page, item) {
            if filled > 0 && filled + bytes > fill {
                self.last_number += if self.last_number + 1 == ROOT_PAGE { 2 } else { 1 };
                self.numbers.insert(start.into(), self.last_number);
                let (old, new) = (self.index.page(page.number), self.index.page(self.last_number));
                reader.xact.node().locks().predicates().split_page(reader.xact.proc(), old, new);
                left -= std::mem::take(&mut filled);
                if left <= FULL_PAGE_BYTES {
                    return;
                }
            }
            filled += bytes;
        }
    }
}

/// Yields, for each entry of a page, the string that would separate it from the one before, and its size. PostgreSQL
/// stores a key once, however many tids have it.
fn items<'a>(tree: &'a Tree, page: &'a LeafPage, item: u64) -> impl Iterator<Item = (&'a [u8], u64)> {
    let entries = tree.ascending_from(&page.start).take_while(|&it| page.end.as_deref().is_none_or(|end| it < end));
    entries.scan(None, move |last_key, entry| {
        let (key, _) = split(entry);
        Some(if last_key.replace(key) == Some(key) { (entry, TID_BYTES as u64) } else { (key, item) })
    })
}

impl BTree {
    /// Locks the last page that starts within `limit`. `tree` is this index's, and stays latched until the page is read.
    pub(super) fn lock_page(
        &self,
        tree: &Tree,
        reader: &SerializableReader<'_>,
        facts: IndexFacts,
        limit: Bound<&[u8]>,
    ) -> Result<LeafPage> {
        let (index, item) = (PredicateTarget { relation: facts.oid, ..reader.table }, item_bytes(facts.key_width));
        let mut pages = self.pages.lock();
        let pages = pages.get_or_insert_with(|| Pages { index, numbers: [(Entry::new(), 1)].into(), last_number: 1 });
        pages.index = index;
        loop {
            let page = pages.find(limit);
            let count = tree.count(&page.start, page.end.as_deref());
            if count == 0 && page.end.is_some() {
                pages.merge_into_next(reader, page);
                continue;
            }
            let page = if count * item > FULL_PAGE_BYTES {
                pages.split_if_full(reader, tree, &page, item);
                pages.find(limit)
            } else {
                page
            };
            // An index that never had an entry has no page yet.
            reader.lock(if tree.peak_len() == 0 { index } else { index.page(page.number) })?;
            return Ok(page);
        }
    }

    /// Returns the page where `entry` belongs, if any serializable transaction has read this index.
    pub(super) fn page_of(&self, entry: &[u8]) -> Option<PredicateTarget> {
        self.pages.lock().as_ref().map(|pages| pages.index.page(pages.find(Included(entry)).number))
    }
}
