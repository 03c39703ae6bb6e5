//! Which page a new tuple goes to.
//!
//! A backend keeps inserting into its *target page* while that has room beyond the fillfactor's reserve. Then it asks
//! the free space map, and failing that extends the heap. A backend with no target yet tries the map, then the last
//! page.

use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;
use tuplock_base::{Result, Tid};
use tuplock_lockmgr::{ExclusiveGuard, ProcEvent};

use super::page::{LINE_POINTER_SIZE, MAX_TUPLE_SIZE, MAX_TUPLES, PAGE_SIZE, Page};
use super::tuple::Tuple;
use super::{Heap, Relation};
use crate::{StoreId, Xact};

/// A page with this much room counts as empty: it takes a large tuple whatever the fillfactor.
const NEARLY_EMPTY: usize = MAX_TUPLE_SIZE - MAX_TUPLES / 8 * LINE_POINTER_SIZE;
/// Nobody tells a backend that a heap is gone, so it starts afresh when it has targets in this many.
const MAX_TARGETS: usize = 4096;

impl Relation<'_> {
    /// The room on each page that is kept for updates.
    pub(super) fn reserve(&self) -> usize {
        PAGE_SIZE * 100usize.saturating_sub(self.fillfactor.into()) / 100
    }
}

/// One backend's target page in each heap, with the heap's epoch at the time.
#[derive(Debug, Default)]
pub(crate) struct TargetPages(FxHashMap<StoreId, (u32, u32)>);

impl TargetPages {
    fn get(&self, heap: &Heap) -> Option<u32> {
        let &(page, epoch) = self.0.get(&heap.id)?;
        (epoch == heap.target_epoch.load(Relaxed)).then_some(page)
    }

    fn set(&mut self, heap: &Heap, page: u32) {
        if self.0.len() >= MAX_TARGETS {
            self.0.clear();
        }
        self.0.insert(heap.id, (page, heap.target_epoch.load(Relaxed)));
    }
}

impl Heap {
    /// Makes every backend choose its target page afresh, as PostgreSQL does when the table's catalog entry changes.
    pub fn forget_target_pages(&self) {
        self.target_epoch.fetch_add(1, Relaxed);
    }

    pub(super) fn place(&self, xact: &Xact, relation: Relation<'_>, tuple: Tuple, bytes: &[u8]) -> Result<Tid> {
        let (number, mut page) = self.page_with_room(xact, relation, tuple.size)?;
        xact.before_write(relation, || Some(relation.target()))?;
        let tid = Tid { page: number, item: page.add(tuple.clone(), bytes) };
        drop(page);
        xact.proc().note(ProcEvent::Changed { table: relation.oid, old: None, new: Some(tid) });
        self.log_insert(xact, tid, &tuple, bytes);
        Ok(tid)
    }

    /// The caller must hold no page's latch.
    pub(super) fn page_with_room(
        &self,
        xact: &Xact,
        relation: Relation<'_>,
        size: u16,
    ) -> Result<(u32, ExclusiveGuard<'_, Page>)> {
        let size = usize::from(size);
        let wanted = (size + relation.reserve()).min(NEARLY_EMPTY).max(size);
        let mut targets = xact.target_pages.borrow_mut();
        let target = targets.get(self);
        let mut candidate =
            target.or_else(|| self.free_space.lock().search(wanted)).or_else(|| self.page_count().checked_sub(1));
        loop {
            let number = candidate.map_or_else(|| self.pages.extend(), Ok)?;
            let page = self.pages.write(xact, number);
            let free = page.free_space();
            if free >= wanted {
                if target != Some(number) {
                    targets.set(self, number);
                }
                return Ok((number, page));
            }
            drop(page);
            candidate = self.free_space.lock().record_and_search(number, free, wanted);
        }
    }
}
