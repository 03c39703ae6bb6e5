//! Vacuum: giving back what no snapshot can see any more.
//!
//! 1. Prune every page, and note its dead line pointers. Settle and freeze the tuples that stay.
//! 2. Remove the index entries that point at those line pointers.
//! 3. Only then free the line pointers, so that no entry ever leads to a stranger's row.
//!
//! Xids and multixact ids have 64 bits and never wrap, so nothing *has* to be frozen. What must not grow is the node's
//! memory of aborted xids and of multixacts. To *settle* a tuple is to set its hint bits, after which it needs neither;
//! the node forgets what every heap has settled. Freezing is kept for what users can see of it: an ended xmax becomes
//! 0, and `relfrozenxid` advances.

use std::sync::Arc;

use tuplock_base::{MultiXactId, Result, Tid, Xid};

use super::page::{Freeze, LinePointer, Page};
use super::progress::{ShownProgress, VacuumPhase};
use super::visibility::Liveness;
use super::xmax::{Claims, Holder, Xmax};
use super::{CostDelay, Heap, Horizon, Throttle};
use crate::xact::Fate;
use crate::{BTree, Xact};

/// `IndexCleanup::Auto` leaves the indexes alone if less than one page in this many has a dead line pointer.
const BYPASS_RATIO: u64 = 50;
/// Truncation is worth its lock if it frees this many pages, or one page in `TRUNCATE_RATIO`.
const TRUNCATE_PAGES: u32 = 1000;
const TRUNCATE_RATIO: u32 = 16;

/// A lower bound on some xids and multixacts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Oldest {
    pub xid: Xid,
    pub multixact: MultiXactId,
}

impl Oldest {
    pub fn min(self, other: Oldest) -> Oldest {
        Oldest { xid: self.xid.min(other.xid), multixact: self.multixact.min(other.multixact) }
    }

    fn include(&mut self, holder: Holder) {
        match holder {
            Holder::Single(xid) => self.xid = self.xid.min(xid),
            Holder::Multi(id) => self.multixact = self.multixact.min(id),
        }
    }

    fn is_after(self, holder: Holder) -> bool {
        match holder {
            Holder::Single(xid) => xid < self.xid,
            Holder::Multi(id) => id < self.multixact,
        }
    }
}

/// How far back a heap's tuples reach.
#[derive(Clone, Copy, Debug)]
pub(super) struct Marks {
    /// The oldest ids whose status the tuples may still ask the node for.
    pub needed: Oldest,
    /// The oldest ids that are written in the tuples: `relfrozenxid` and `relminmxid`.
    pub unfrozen: Oldest,
}

/// VACUUM's `INDEX_CLEANUP`. Without it dead line pointers stay, though their tuples go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndexCleanup {
    Auto,
    On,
    Off,
}

#[derive(Clone, Copy, Debug)]
pub struct VacuumOptions {
    /// `vacuum_freeze_min_age`. FREEZE makes it 0.
    pub freeze_min_age: u64,
    /// `vacuum_multixact_freeze_min_age`. FREEZE makes it 0.
    pub multixact_freeze_min_age: u64,
    pub index_cleanup: IndexCleanup,
    pub horizon: Horizon,
    pub cost: CostDelay,
    /// Only an aggressive vacuum pays for all-visible pages, which PostgreSQL otherwise skips.
    pub is_aggressive: bool,
}

impl VacuumOptions {
    pub const PLAIN: VacuumOptions = VacuumOptions {
        freeze_min_age: 50_000_000,
        multixact_freeze_min_age: 5_000_000,
        index_cleanup: IndexCleanup::Auto,
        horizon: Horizon::Shared,
        cost: CostDelay::NONE,
        is_aggressive: false,
    };
    pub const FREEZE: VacuumOptions =
        VacuumOptions { freeze_min_age: 0, multixact_freeze_min_age: 0, is_aggressive: true, ..Self::PLAIN };
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct VacuumReport {
    pub removed_tuples: u64,
    /// The new `reltuples`.
    pub live_tuples: u64,
    /// These tuples are dead, but not yet removable.
    pub recently_dead_tuples: u64,
    /// Whether the vacuum went through the indexes.
    pub cleaned_indexes: bool,
    /// So many pages at the end are empty that PostgreSQL would try for the lock to [`Heap::truncate_empty_tail`].
    pub worth_truncating: bool,
}

/// The first pass's settings and findings.
pub(super) struct Sweep {
    horizon: Horizon,
    freeze_below: Oldest,
    pub marks: Marks,
    pub report: VacuumReport,
}

impl Sweep {
    pub fn new(xact: &Xact, options: VacuumOptions) -> Sweep {
        let in_use = xact.oldest_in_use();
        let freeze_below = Oldest {
            xid: Xid(in_use.xid.0.saturating_sub(options.freeze_min_age)),
            multixact: MultiXactId(in_use.multixact.0.saturating_sub(options.multixact_freeze_min_age)),
        };
        Sweep {
            horizon: options.horizon,
            freeze_below,
            marks: Marks { needed: in_use, unfrozen: in_use },
            report: VacuumReport::default(),
        }
    }

    /// Counts, settles and freezes the tuples of a page.
    pub fn settle(&mut self, xact: &Xact, page: &mut Page) {
        let mut freezes = Vec::new();
        for (item, tuple) in page.tuples() {
            match tuple.liveness(xact, self.horizon) {
                Liveness::Live | Liveness::DeleteInProgress(_) => self.report.live_tuples += 1,
                Liveness::RecentlyDead(_) | Liveness::Dead => self.report.recently_dead_tuples += 1,
                Liveness::InsertInProgress(_) => {}
            }
            match tuple.inserter_fate(xact) {
                _ if tuple.is_frozen() => {}
                Fate::Committed if tuple.xmin < self.freeze_below.xid => freezes.push((item, Freeze::Xmin)),
                _ => self.marks.unfrozen.include(Holder::Single(tuple.xmin)),
            }
            match (Claims::on(tuple, xact).xmax, tuple.raw_xmax()) {
                (Some(xmax), _) => self.keep(xact, xmax),
                (None, Some(ended)) if self.freeze_below.is_after(ended.holder) => freezes.push((item, Freeze::Xmax)),
                (None, Some(ended)) => self.marks.unfrozen.include(ended.holder),
                (None, None) => {}
            }
        }
        freezes.into_iter().for_each(|(item, freeze)| page.freeze(item, freeze));
    }

    /// Notes an xmax that still counts. Even an aborted member of it will be asked about again.
    fn keep(&mut self, xact: &Xact, xmax: Xmax) {
        for holder in xmax.members(xact).iter().map(|member| Holder::Single(member.xid)).chain([xmax.holder]) {
            self.marks.needed.include(holder);
            self.marks.unfrozen.include(holder);
        }
    }
}

impl Heap {
    /// The caller holds ShareUpdateExclusiveLock, and `indexes` are all that have entries for this heap.
    pub async fn vacuum(&self, xact: &Xact, indexes: &[Arc<BTree>], options: VacuumOptions) -> Result<VacuumReport> {
        let mut sweep = Sweep::new(xact, options);
        let page_count = self.page_count();
        let dead_root = if indexes.is_empty() { LinePointer::Unused } else { LinePointer::Dead };
        let mut dead = Vec::new();
        let mut throttle = Throttle::new(xact.proc(), options.cost);
        let progress = ShownProgress::start(self, xact.proc().pid(), page_count);
        for number in 0..page_count {
            xact.proc().breathe().await?;
            let is_free = !options.is_aggressive && self.pages.read(xact, number).is_all_visible();
            throttle.charge(u32::from(!is_free)).await?;
            let mut page = self.pages.write(xact, number);
            sweep.report.removed_tuples += page.prune(xact, options.horizon, &dead_root).tuples as u64;
            sweep.settle(xact, &mut page);
            page.mark_if_all_visible(xact, options.horizon);
            let dead_items = page.items().filter(|(_, pointer)| matches!(pointer, LinePointer::Dead));
            dead.extend(dead_items.map(|(item, _)| Tid { page: number, item }));
            self.free_space.lock().record(number, page.free_space());
            progress.update(|it| (it.scanned_pages, it.dead_items) = (number + 1, dead.len()));
        }
        let dead_pages = dead.chunk_by(|a, b| a.page == b.page).count() as u64;
        let clean_up = match options.index_cleanup {
            _ if indexes.is_empty() => true,
            IndexCleanup::Auto => dead_pages >= u64::from(page_count) / BYPASS_RATIO,
            choice => choice == IndexCleanup::On,
        };
        if clean_up && !dead.is_empty() {
            self.free_line_pointers(xact, indexes, &std::mem::take(&mut dead), options, &progress).await?;
            sweep.report.cleaned_indexes = !indexes.is_empty();
        }
        indexes.iter().for_each(|index| index.recycle_pages(xact));
        self.free_space.lock().advertise();
        self.finish_sweep(xact, &sweep, dead.len() as u64);
        let empty = page_count.saturating_sub(self.pages_in_use(xact));
        let worth_truncating = empty > 0 && empty >= TRUNCATE_PAGES.min(page_count / TRUNCATE_RATIO);
        Ok(VacuumReport { worth_truncating, ..sweep.report })
    }

    /// `dead` is in order.
    async fn free_line_pointers(
        &self,
        xact: &Xact,
        indexes: &[Arc<BTree>],
        dead: &[Tid],
        VacuumOptions { horizon, cost, .. }: VacuumOptions,
        progress: &ShownProgress<'_>,
    ) -> Result<()> {
        let mut throttle = Throttle::new(xact.proc(), cost);
        progress.update(|it| (it.phase, it.indexes) = (VacuumPhase::VacuumingIndexes, indexes.len()));
        for index in indexes {
            throttle.charge(index.page_count()).await?;
            index.remove_all(xact, |tid| dead.binary_search(&tid).is_ok()).await?;
            progress.update(|it| it.vacuumed_indexes += 1);
        }
        for tids in dead.chunk_by(|a, b| a.page == b.page) {
            progress.update(|it| (it.phase, it.vacuumed_pages) = (VacuumPhase::VacuumingHeap, tids[0].page));
            xact.proc().breathe().await?;
            throttle.charge(1).await?;
            let mut page = self.pages.write(xact, tids[0].page);
            page.reclaim(tids.iter().map(|tid| (tid.item, LinePointer::Unused)), 1);
            page.mark_if_all_visible(xact, horizon);
            self.free_space.lock().record(tids[0].page, page.free_space());
        }
        Ok(())
    }

    pub(super) fn finish_sweep(&self, xact: &Xact, sweep: &Sweep, dead_line_pointers: u64) {
        *self.marks.lock() = sweep.marks;
        let mut stats = self.stats.lock();
        stats.live_tuples = sweep.report.live_tuples;
        stats.dead_tuples = sweep.report.recently_dead_tuples + dead_line_pointers;
        stats.inserts_since_vacuum = 0;
        drop(stats);
        self.forget_target_pages();
        xact.node().forget_settled(xact.proc());
    }

    /// Gives back the empty pages at the end. The caller holds AccessExclusiveLock.
    pub fn truncate_empty_tail(&self, xact: &Xact) {
        let pages = self.pages_in_use(xact);
        self.pages.truncate(xact, pages);
        self.free_space.lock().truncate(pages);
        self.forget_target_pages();
    }

    fn pages_in_use(&self, xact: &Xact) -> u32 {
        (0..self.page_count()).rfind(|&number| !self.pages.read(xact, number).is_empty()).map_or(0, |last| last + 1)
    }

    /// `relfrozenxid` and `relminmxid`.
    pub fn frozen_below(&self) -> (Xid, MultiXactId) {
        let Oldest { xid, multixact } = self.marks.lock().unfrozen;
        (xid, multixact)
    }

    pub(crate) fn oldest_needed(&self) -> Oldest {
        self.marks.lock().needed
    }

    /// Call this before an xid from before a restart is written into a tuple.
    pub(super) fn mark_needed(&self, xid: Xid) {
        let Marks { needed, unfrozen } = &mut *self.marks.lock();
        [needed, unfrozen].into_iter().for_each(|oldest| oldest.include(Holder::Single(xid)));
    }

    /// Call this before tuples of `source` are copied here.
    pub(super) fn inherit_marks(&self, source: &Heap) {
        let theirs = *source.marks.lock();
        let mut marks = self.marks.lock();
        *marks = Marks { needed: marks.needed.min(theirs.needed), unfrozen: marks.unfrozen.min(theirs.unfrozen) };
    }
}
