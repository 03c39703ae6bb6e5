//! Reading a heap: page by page, or by tid.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use tuplock_base::{Pid, Result, Tid};
use tuplock_lockmgr::ProcEvent;

use super::page::Page;
use super::tuple::Tuple;
use super::xmax::Claims;
use super::{Heap, Relation, Row, RowBuffer, Visibility};
use crate::serializable::SerializableReader;
use crate::xact::Fate;
use crate::{Member, Snapshot, Xact};

/// A sequential scan of the pages that the heap had when it began.
#[derive(Debug)]
pub struct HeapScan {
    heap: Arc<Heap>,
    /// The pages that are left, once the scan has begun.
    pages: Option<Range<u32>>,
    /// The only pages that a scan of a range of tids wants.
    wanted: Option<RangeInclusive<u32>>,
    buffer: RowBuffer,
    handed_out: usize,
}

impl HeapScan {
    pub fn new(heap: Arc<Heap>) -> HeapScan {
        HeapScan { pages: None, wanted: None, heap, buffer: RowBuffer::default(), handed_out: 0 }
    }

    /// Makes the scan for a range of tids. As on PostgreSQL, it takes no predicate lock.
    pub fn of_pages(heap: Arc<Heap>, pages: RangeInclusive<u32>) -> HeapScan {
        HeapScan { wanted: Some(pages), ..HeapScan::new(heap) }
    }

    /// Returns the next visible row. Visibility is judged, and system columns are read, a page at a time.
    pub async fn next(
        &mut self,
        xact: &Xact,
        relation: Relation<'_>,
        visibility: Visibility<'_>,
    ) -> Result<Option<Row<'_>>> {
        while self.handed_out == self.buffer.len() {
            if !self.next_page(xact, relation, visibility).await? {
                return Ok(None);
            }
        }
        Ok(self.next_on_page())
    }

    /// Reads a page for [`HeapScan::next_on_page`], which needs no `await` per row. Returns false at the heap's end.
    pub async fn next_page(&mut self, xact: &Xact, relation: Relation<'_>, visibility: Visibility<'_>) -> Result<bool> {
        self.buffer.clear();
        self.handed_out = 0;
        if self.pages.is_none() {
            xact.proc().note(ProcEvent::Scan(relation.oid));
            if let (None, Some(reader)) = (&self.wanted, xact.reader(relation, visibility)) {
                reader.lock(reader.table)?;
            }
            let (first, last) = self.wanted.clone().map_or((0, u32::MAX), RangeInclusive::into_inner);
            self.pages = Some(first..self.heap.page_count().min(last.saturating_add(1)));
        }
        let Some(number) = self.pages.as_mut().and_then(Range::next) else { return Ok(false) };
        xact.proc().breathe().await?;
        let page = self.heap.read_pruned(xact, relation, number);
        if let Some(reader) = xact.reader(relation, visibility) {
            page.tuples().try_for_each(|(_, tuple)| reader.pass(tuple.last_writer(xact, visibility)))?;
        }
        page.copy_all_out(number, |tuple| tuple.is_visible(xact, visibility), &mut self.buffer);
        Ok(true)
    }

    #[inline]
    pub fn next_on_page(&mut self) -> Option<Row<'_>> {
        let row = self.buffer.get(self.handed_out)?;
        self.handed_out += 1;
        Some(row)
    }

    /// The row that was last handed out.
    pub fn current(&self) -> Option<Row<'_>> {
        self.buffer.get(self.handed_out.checked_sub(1)?)
    }
}

/// A row of `pgrowlocks`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LockedRow {
    pub tid: Tid,
    /// Xmax: an xid, or else a multixact.
    pub locker: u32,
    pub multi: bool,
    /// Every member, ended or not. Only a running top-level transaction has a pid; the others show 0.
    pub members: Vec<(Member, Pid)>,
}

impl Page {
    /// Copies out a tuple that was reached by its tid, if it is visible, and says whether it was.
    #[inline]
    pub(super) fn read(
        &self,
        xact: &Xact,
        reader: Option<&SerializableReader<'_>>,
        (tid, tuple): (Tid, &Tuple),
        visibility: Visibility<'_>,
        buffer: &mut RowBuffer,
    ) -> Result<bool> {
        let is_visible = tuple.is_visible(xact, visibility);
        if let Some(reader) = reader {
            reader.pass(tuple.last_writer(xact, visibility))?;
            if is_visible {
                reader.lock_tuple(tid, tuple.xmin)?;
            }
        }
        if is_visible {
            self.copy_out(tid, tuple, buffer);
        }
        Ok(is_visible)
    }
}

impl Heap {
    /// Returns the row version at exactly `tid`, which may be any value at all.
    pub fn fetch<'b>(
        &self,
        xact: &Xact,
        relation: Relation<'_>,
        tid: Tid,
        visibility: Visibility<'_>,
        buffer: &'b mut RowBuffer,
    ) -> Result<Option<Row<'b>>> {
        buffer.clear();
        if let Visibility::Snapshot(_) = visibility {
            xact.proc().note(ProcEvent::Fetch(relation.oid));
        }
        if let Some(page) = self.pages.contains(tid.page).then(|| self.pages.read(xact, tid.page))
            && let Some(tuple) = page.tuple(tid.item)
        {
            page.read(xact, xact.reader(relation, visibility).as_ref(), (tid, tuple), visibility, buffer)?;
        }
        Ok(buffer.get(0))
    }

    /// Whether [`Heap::fetch`] would find a row.
    pub fn is_visible(&self, xact: &Xact, tid: Tid, visibility: Visibility<'_>) -> bool {
        self.pages.contains(tid.page)
            && self.pages.read(xact, tid.page).tuple(tid.item).is_some_and(|tuple| tuple.is_visible(xact, visibility))
    }

    /// Returns the visible version in the HOT chain that an index entry points at.
    pub fn fetch_from_root<'b>(
        &self,
        xact: &Xact,
        relation: Relation<'_>,
        root: Tid,
        visibility: Visibility<'_>,
        buffer: &'b mut RowBuffer,
    ) -> Result<Option<Row<'b>>> {
        self.probe(xact, relation, (root, None), visibility, buffer)?;
        Ok(buffer.get(0))
    }

    /// Puts the visible versions of several HOT chains in `buffer`. Their `roots` are all on one page.
    pub fn fetch_from_roots(
        &self,
        xact: &Xact,
        relation: Relation<'_>,
        roots: &[Tid],
        visibility: Visibility<'_>,
        buffer: &mut RowBuffer,
    ) -> Result<()> {
        buffer.clear();
        let Some(first) = roots.first().filter(|it| self.pages.contains(it.page)) else { return Ok(()) };
        let (page, reader) = (self.read_pruned(xact, relation, first.page), xact.reader(relation, visibility));
        for root in roots {
            for (item, tuple) in page.hot_chain(xact, root.item) {
                if page.read(xact, reader.as_ref(), (Tid { item, ..*root }, tuple), visibility, buffer)? {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Lists the rows that `snapshot` sees and that a running transaction has locked, or another is changing.
    pub async fn row_locks(&self, xact: &Xact, snapshot: &Snapshot) -> Result<Vec<LockedRow>> {
        let with_pid =
            |member: Member| (member, xact.node().procs.read(xact.proc()).pid_of(member.xid).unwrap_or(Pid(0)));
        let mut locks = Vec::new();
        for number in 0..self.page_count() {
            xact.proc().breathe().await?;
            let page = self.pages.read(xact, number);
            for (item, tuple) in page.tuples().filter(|(_, it)| it.is_visible(xact, Visibility::Snapshot(snapshot))) {
                let claims = Claims::on(tuple, xact);
                let changed_by_us = claims.update().is_some_and(|update| update.fate == Fate::Ours);
                if let Some(xmax) = claims.xmax.filter(|_| claims.any_running() && !changed_by_us) {
                    let (tid, locker) = (Tid { page: number, item }, tuple.header().xmax);
                    let members = xmax.members(xact).into_iter().map(with_pid).collect();
                    locks.push(LockedRow { tid, locker, multi: xmax.is_multi(), members });
                }
            }
        }
        Ok(locks)
    }
}
