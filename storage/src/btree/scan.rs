//! Index scans.
//!
//! A scan remembers no place in the tree, only the range of entries that it has yet to return. It copies them out a
//! batch at a time and shrinks the range, so splits and removals between batches cannot mislead it. An entry added
//! meanwhile may be missed, but its row is newer than the scan's snapshot.
//!
//! A batch stays within one leaf, so a serializable reader locks no page before it gets there. Such a lock stands for
//! every key in the page's range, present or not.

use std::ops::Bound::{Excluded, Included};
use std::sync::Arc;

use smallvec::SmallVec;
use tuplock_base::{Result, Tid};
use tuplock_lockmgr::ProcEvent;

use super::page::Page;
use super::tree::Tree;
use super::{BTree, Entry, IndexFacts, PAST, just_after, split};
use crate::heap::Probe;
use crate::serializable::SerializableReader;
use crate::{Heap, Relation, Row, RowBuffer, Visibility, Xact};

/// Batches start small, for lookups and LIMIT, and grow.
const FIRST_BATCH: usize = 4;
const LARGEST_BATCH: usize = 256;
/// A scan that skips more often than this on one leaf expects to need the next leaf too.
const FEW_SKIPS: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScanDirection {
    Forward,
    Backward,
}

/// Whether a scan must ask the heap who can see a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeapVisit {
    Always,
    /// The scan is index-only.
    UnlessAllVisible,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Match,
    Miss,
    /// Nothing matches from here to this string. A forward scan goes on at it, and a backward scan below it.
    SkipTo(Entry),
    End,
}

/// Tests the entries of a range before the heap is visited.
pub trait KeyFilter {
    /// `entry` may also be the bound between two pages, which can lack the last columns.
    fn judge(&self, entry: &[u8], direction: ScanDirection) -> Verdict;

    /// Tells `note` ranges of keys that hold all matches.
    fn ranges(&self, note: &mut dyn FnMut(&[u8], &[u8]));
}

/// The work that a scan has done, as PostgreSQL would count it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ScanCounts {
    /// The descents from the root.
    pub searches: u64,
    pub heap_fetches: u64,
    /// The pages that were read, of the index and of the heap.
    pub pages: u64,
}

/// How a scan gets to the leaf of its next batch.
#[derive(Clone, Copy)]
enum Approach {
    FromRoot,
    /// It looks at this neighbour first, and starts from the root if that is not the leaf.
    By(u32),
    Stay,
}

/// What is left of a search.
struct Remainder<'a> {
    direction: ScanDirection,
    /// The range runs from `edge`, which moves, to `stop`. Only the lower of the two is included.
    edge: Option<Entry>,
    stop: Entry,
    filter: Option<&'a dyn KeyFilter>,
    approach: Approach,
    is_on_first_leaf: bool,
    skips: u32,
}

pub struct IndexScan<'a> {
    index: Arc<BTree>,
    facts: IndexFacts,
    heap: Arc<Heap>,
    left: Remainder<'a>,
    /// The batch is reversed, so the next entry is its last.
    batch: SmallVec<[Entry; FIRST_BATCH]>,
    batch_size: usize,
    buffer: RowBuffer,
    /// The heap page of the last fetch. It is pruned only on arrival.
    heap_page: Option<u32>,
    pub counts: ScanCounts,
}

impl<'a> IndexScan<'a> {
    /// Makes a scan of the entries from `low` up to but not including `high` that pass `filter`. To take in all keys that
    /// start with some columns, `high` is those followed by [`PAST`].
    pub fn new(
        (index, facts): (Arc<BTree>, IndexFacts),
        heap: Arc<Heap>,
        (low, high): (Entry, Entry),
        filter: Option<&'a dyn KeyFilter>,
        direction: ScanDirection,
    ) -> IndexScan<'a> {
        let (edge, stop) = if direction == ScanDirection::Forward { (low, high) } else { (high, low) };
        let (edge, approach) = (Some(edge), Approach::FromRoot);
        let left = Remainder { direction, edge, stop, filter, approach, is_on_first_leaf: true, skips: 0 };
        let (batch, buffer, counts) = Default::default();
        IndexScan { index, facts, heap, left, batch, batch_size: FIRST_BATCH, buffer, heap_page: None, counts }
    }

    /// Finds the next visible row, if there is one. Of each HOT chain it finds at most one version.
    pub async fn advance(
        &mut self,
        xact: &Xact,
        relation: Relation<'_>,
        visibility: Visibility<'_>,
        visit: HeapVisit,
    ) -> Result<bool> {
        self.announce(xact, relation, self.facts.is_unique);
        while !self.is_done() {
            xact.proc().breathe().await?;
            let Some(entry) = self.next_entry(xact, relation, visibility)? else { continue };
            let (_, root) = split(&entry);
            if visit == HeapVisit::UnlessAllVisible
                && self.heap.read_if_all_visible(xact, relation, root, visibility, &mut self.buffer)?
            {
                return Ok(true);
            }
            let last_page = self.heap_page.replace(root.page);
            self.counts.heap_fetches += 1;
            self.counts.pages += u64::from(last_page != Some(root.page));
            match self.heap.probe(xact, relation, (root, last_page), visibility, &mut self.buffer)? {
                Probe::Found(()) => return Ok(true),
                Probe::Nothing => {}
                Probe::Dead => self.kill(xact, relation, &entry),
            }
        }
        Ok(false)
    }

    /// Returns the row that [`IndexScan::advance`] has found.
    pub fn row(&self) -> Option<Row<'_>> {
        self.buffer.get(0)
    }

    /// Adds the tids of all entries to `roots` without reading the heap. A bitmap scan sorts them for
    /// [`Heap::fetch_from_roots`].
    pub async fn collect_roots(
        &mut self,
        xact: &Xact,
        relation: Relation<'_>,
        visibility: Visibility<'_>,
        roots: &mut Vec<Tid>,
    ) -> Result<()> {
        self.announce(xact, relation, false);
        while !self.is_done() {
            xact.proc().breathe().await?;
            roots.extend(self.next_entry(xact, relation, visibility)?.map(|entry| split(&entry).1));
        }
        Ok(())
    }

    pub(crate) fn is_done(&self) -> bool {
        self.batch.is_empty() && self.left.edge.is_none()
    }

    /// Tells an observer of the ranges, before the first of them is read.
    #[inline]
    fn announce(&self, xact: &Xact, relation: Relation<'_>, in_key_order: bool) {
        let (Some(observer), Some(edge), 0) = (xact.proc().observer(), &self.left.edge, self.counts.searches) else {
            return;
        };
        let mut note = |low: &[u8], high: &[u8]| {
            let (table, index, high) = (relation.oid, self.facts.oid, Some(high).filter(|high| *high != [PAST]));
            observer.note(ProcEvent::Lookup { table, index, low, high, in_key_order });
        };
        match self.left.filter {
            Some(filter) => filter.ranges(&mut note),
            None => note(edge.min(&self.left.stop), edge.max(&self.left.stop)),
        }
    }

    /// Reads at most one leaf, so it may find no entry before the scan is done.
    pub(crate) fn next_entry(
        &mut self,
        xact: &Xact,
        relation: Relation<'_>,
        visibility: Visibility<'_>,
    ) -> Result<Option<Entry>> {
        if self.batch.is_empty()
            && let Some(edge) = self.left.edge.take()
        {
            let (tree, reader) = (self.index.tree.read(xact.proc()), xact.reader(relation, visibility));
            let is_forward = self.left.direction == ScanDirection::Forward;
            let (start, leaf) = tree.leaf(if is_forward { Included(&edge) } else { Excluded(&edge) });
            let passed = self.left.arrive(&tree, leaf, &mut self.counts);
            if let Some(reader) = &reader {
                let mut pages = passed.into_iter().chain([leaf.number]);
                pages.try_for_each(|page| self.index.lock_page(&tree, reader, self.facts, page))?;
            }
            if let Some(edge) = self.left.read(leaf, edge, &mut self.batch, self.batch_size) {
                self.left.leave(&tree, start, edge, reader.as_ref());
            }
            self.batch.reverse();
            self.batch_size = (self.batch_size * 4).min(LARGEST_BATCH);
        }
        Ok(self.batch.pop())
    }

    /// Since the batch was read, vacuum may have freed the tid and a new row with the same key taken it. So the heap is
    /// asked again, under the index's latch.
    fn kill(&self, xact: &Xact, relation: Relation<'_>, entry: &[u8]) {
        let mut tree = self.index.tree.write(xact.proc());
        if self.heap.is_dead(xact, relation, split(entry).1) {
            tree.remove(entry);
        }
    }
}

impl Remainder<'_> {
    /// Counts the way to `leaf`. Returns the number of a leaf that was looked at in vain.
    fn arrive(&mut self, tree: &Tree, leaf: &Page, counts: &mut ScanCounts) -> Option<u32> {
        let passed = match std::mem::replace(&mut self.approach, Approach::Stay) {
            Approach::Stay => return None,
            Approach::FromRoot => None,
            Approach::By(neighbour) => Some(neighbour),
        };
        (self.is_on_first_leaf, self.skips) = (passed != Some(leaf.number), 0);
        counts.pages += u64::from(passed.is_some());
        if self.is_on_first_leaf {
            counts.searches += 1;
            counts.pages += u64::from(tree.height()) + 1;
        }
        passed.filter(|_| self.is_on_first_leaf)
    }

    #[inline]
    fn judge(&self, entry: &[u8]) -> Verdict {
        match self.is_beyond_stop(entry) {
            true => Verdict::End,
            false => self.filter.map_or(Verdict::Match, |filter| filter.judge(entry, self.direction)),
        }
    }

    #[inline]
    fn is_beyond_stop(&self, entry: &[u8]) -> bool {
        (*entry < *self.stop) != (self.direction == ScanDirection::Forward)
    }

    /// Copies up to `count` matches. If it runs off the leaf, it returns the last string that it skipped to.
    fn read(
        &mut self,
        leaf: &Page,
        mut edge: Entry,
        batch: &mut SmallVec<[Entry; FIRST_BATCH]>,
        count: usize,
    ) -> Option<Entry> {
        let is_forward = self.direction == ScanDirection::Forward;
        let first = |edge: &[u8]| leaf.rank(edge).wrapping_sub(usize::from(!is_forward));
        let mut index = first(&edge);
        while index < leaf.len() {
            // Going backward, PostgreSQL still yields the rows of each posting list in the order of the heap.
            let together = (if is_forward { index } else { leaf.tuple(index).first })..index + 1;
            let entry = leaf.get(together.start);
            index = if is_forward { together.end } else { together.start.wrapping_sub(1) };
            match self.judge(entry) {
                Verdict::Match => batch.extend(leaf.entries(together).map(Entry::from)),
                Verdict::Miss => {}
                Verdict::SkipTo(target) => (index, edge, self.skips) = (first(&target), target, self.skips + 1),
                Verdict::End => return None,
            }
            if batch.len() >= count {
                self.edge = Some(if is_forward { just_after(entry) } else { entry.into() });
                return None;
            }
        }
        Some(edge)
    }

    /// Decides where to go from the leaf whose lower bound is `start`. Only a forward scan can tell by the bound that the
    /// neighbour has no match, because PostgreSQL's pages know only their upper bounds.
    fn leave(&mut self, tree: &Tree, start: &[u8], edge: Entry, reader: Option<&SerializableReader<'_>>) {
        let (edge, is_skip, neighbour) = match self.direction {
            ScanDirection::Forward => {
                // The head of a job queue has many empty leaves, which matter only to a reader that must lock them.
                let next =
                    if reader.is_some() { tree.leaf_after(start) } else { tree.filled_leaf_after(start, &self.stop) };
                let Some((end, next)) = next else { return };
                let edge = match self.judge(end) {
                    Verdict::End => return,
                    Verdict::SkipTo(target) => target.max(edge),
                    Verdict::Match | Verdict::Miss => edge.max(end.into()),
                };
                let is_skip = !edge.starts_with(end);
                (edge, is_skip, next)
            }
            ScanDirection::Backward if start.is_empty() => return,
            ScanDirection::Backward => {
                let is_skip = *edge < *start;
                (edge.min(start.into()), is_skip, tree.leaf(Excluded(start)).1)
            }
        };
        if is_skip && self.is_beyond_stop(&edge) {
            return;
        }
        let starts_over = is_skip && self.is_on_first_leaf && self.skips <= FEW_SKIPS;
        self.approach = if starts_over { Approach::FromRoot } else { Approach::By(neighbour.number) };
        self.edge = Some(edge);
    }
}
