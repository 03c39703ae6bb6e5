//! Index scans.
//!
//! A scan remembers no place in the tree, only the range of entries that it has yet to return. It copies them out a
//! batch at a time and shrinks the range, so splits, merges and removals between batches cannot mislead it. An entry
//! added meanwhile may be missed, but its row is newer than the scan's snapshot.

use std::ops::Bound;
use std::sync::Arc;

use smallvec::SmallVec;
use tuplock_base::{Result, Tid};
use tuplock_lockmgr::ProcEvent;

use super::{BTree, Entry, IndexFacts, just_after, split};
use crate::heap::Probe;
use crate::serializable::SerializableReader;
use crate::{Heap, Relation, Row, RowBuffer, Visibility, Xact};

/// Batches start small, for lookups and LIMIT, and grow to about a page of PostgreSQL's.
const FIRST_BATCH: usize = 4;
const LARGEST_BATCH: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScanDirection {
    Forward,
    Backward,
}

/// Returns the least string above all that start with `prefix`, if there is one.
fn past_prefix(prefix: &[u8]) -> Option<Entry> {
    let last = prefix.iter().rposition(|&byte| byte != u8::MAX)?;
    let mut past = Entry::from_slice(&prefix[..=last]);
    past[last] += 1;
    Some(past)
}

#[derive(Debug)]
pub struct IndexScan {
    index: Arc<BTree>,
    facts: IndexFacts,
    heap: Arc<Heap>,
    direction: ScanDirection,
    /// What is left runs from `low` up to but not including `high`. With no `low` it is empty, with no `high` endless.
    low: Option<Entry>,
    high: Option<Entry>,
    /// The batch is reversed, so the next entry is its last.
    batch: SmallVec<[Entry; FIRST_BATCH]>,
    batch_size: usize,
    buffer: RowBuffer,
}

impl IndexScan {
    /// Makes a scan that returns nothing until it is given a range.
    pub fn new(index: Arc<BTree>, facts: IndexFacts, heap: Arc<Heap>, direction: ScanDirection) -> IndexScan {
        let (batch, buffer) = Default::default();
        IndexScan { index, facts, heap, direction, low: None, high: None, batch, batch_size: FIRST_BATCH, buffer }
    }

    /// Starts over, on a range of keys. A bound may be just the leading columns of a key: `Included` then takes in all
    /// keys that start so, and `Excluded` leaves them all out.
    pub fn seek(&mut self, lower: Bound<&[u8]>, upper: Bound<&[u8]>) {
        self.low = match lower {
            Bound::Included(prefix) => Some(prefix.into()),
            Bound::Excluded(prefix) => past_prefix(prefix),
            Bound::Unbounded => Some(Entry::new()),
        };
        self.high = match upper {
            Bound::Included(prefix) => past_prefix(prefix),
            Bound::Excluded(prefix) => Some(prefix.into()),
            Bound::Unbounded => None,
        };
        self.batch.clear();
        self.batch_size = FIRST_BATCH;
    }

    /// Starts over, on the keys with these leading columns.
    pub fn seek_prefix(&mut self, prefix: &[u8]) {
        self.seek(Bound::Included(prefix), Bound::Included(prefix));
    }

    /// Returns the next visible row. Of each HOT chain it returns at most one version.
    pub async fn next(
        &mut self,
        xact: &Xact,
        relation: Relation<'_>,
        visibility: Visibility<'_>,
    ) -> Result<Option<Row<'_>>> {
        self.announce(xact, relation, self.facts.is_unique);
        while let Some(entry) = self.next_entry(xact, relation, visibility)? {
            let (_, root) = split(&entry);
            xact.proc().breathe().await?;
            match self.heap.probe(xact, relation, root, visibility, &mut self.buffer)? {
                Probe::Found(()) => return Ok(self.buffer.get(0)),
                Probe::Nothing => {}
                Probe::Dead => self.kill(xact, relation, &entry),
            }
        }
        Ok(None)
    }

    /// Returns the next entry's tid without reading the heap. A bitmap scan sorts these for [`Heap::fetch_from_root`].
    pub fn next_root(
        &mut self,
        xact: &Xact,
        relation: Relation<'_>,
        visibility: Visibility<'_>,
    ) -> Result<Option<Tid>> {
        self.announce(xact, relation, false);
        Ok(self.next_entry(xact, relation, visibility)?.map(|entry| split(&entry).1))
    }

    /// Tells an observer of a range, before the first of it is read.
    #[inline]
    fn announce(&self, xact: &Xact, relation: Relation<'_>, in_key_order: bool) {
        if let (Some(observer), Some(low), FIRST_BATCH) = (xact.proc().observer(), &self.low, self.batch_size) {
            let (table, index, high) = (relation.oid, self.facts.oid, self.high.as_deref());
            observer.note(ProcEvent::Lookup { table, index, low, high, in_key_order });
        }
    }

    fn next_entry(&mut self, xact: &Xact, relation: Relation<'_>, visibility: Visibility<'_>) -> Result<Option<Entry>> {
        while self.batch.is_empty()
            && let Some(low) = self.low.take()
        {
            self.read_batch(xact, xact.reader(relation, visibility), low)?;
        }
        Ok(self.batch.pop())
    }

    /// The batch of a serializable reader stays within one page, so it locks no page before it gets there.
    fn read_batch(&mut self, xact: &Xact, reader: Option<SerializableReader<'_>>, low: Entry) -> Result<()> {
        let (tree, high) = (self.index.tree.read(xact.proc()), self.high.as_deref());
        let lock_page = |limit| reader.map(|it| self.index.lock_page(&tree, &it, self.facts, limit)).transpose();
        let last_of_full = |batch: &[Entry]| batch.get(self.batch_size - 1).cloned();
        match self.direction {
            ScanDirection::Forward => {
                let page_end = lock_page(Bound::Included(&low))?.and_then(|page| page.end);
                let page_end = page_end.filter(|end| high.is_none_or(|high| **end < *high));
                let stop = page_end.as_deref().or(high);
                let entries = tree.ascending_from(&low).take_while(|&entry| stop.is_none_or(|stop| entry < stop));
                self.batch.extend(entries.take(self.batch_size).map(Entry::from));
                self.low = last_of_full(&self.batch).map(|last| just_after(&last)).or(page_end);
            }
            ScanDirection::Backward => {
                let page = lock_page(high.map_or(Bound::Unbounded, Bound::Excluded))?;
                let page_start = page.map(|page| page.start).filter(|start| *start > low);
                let stop = page_start.as_deref().unwrap_or(&low);
                let entries = tree.descending_below(high).take_while(|&entry| entry >= stop);
                self.batch.extend(entries.take(self.batch_size).map(Entry::from));
                if let Some(rest) = last_of_full(&self.batch).or(page_start) {
                    (self.low, self.high) = (Some(low), Some(rest));
                }
            }
        }
        self.batch.reverse();
        self.batch_size = (self.batch_size * 4).min(LARGEST_BATCH);
        Ok(())
    }

    /// Since the batch was read, vacuum may have freed the tid and a new row with the same key taken it. So the heap is
    /// asked again, under the index's latch.
    fn kill(&self, xact: &Xact, relation: Relation<'_>, entry: &[u8]) {
        let mut tree = self.index.tree.write(xact.proc());
        if self.heap.probe_now(xact, relation, split(entry).1) == Probe::Dead {
            tree.remove(entry);
        }
    }
}
