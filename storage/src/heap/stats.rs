//! Running estimates of a heap's contents, for the planner and for background vacuum. A transaction keeps its own
//! tallies, and adds them when it ends.

use std::sync::Arc;

use parking_lot::Mutex;
use tuplock_base::{Result, Tid};

use super::page::LinePointer;
use super::visibility::Liveness;
use super::{Heap, Horizon, RowBuffer};
use crate::{Xact, XidStatus};

/// The counters of `pg_stat_user_tables` that drive vacuum and analyze.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HeapStats {
    pub live_tuples: u64,
    pub dead_tuples: u64,
    pub changes_since_analyze: u64,
    pub inserts_since_vacuum: u64,
}

pub(super) type SharedStats = Mutex<HeapStats>;

#[derive(Clone, Copy, Debug)]
pub(super) enum RowChange {
    Insert,
    Update,
    Delete,
}

/// How often each [`RowChange`] happened to each heap, in one transaction or subtransaction.
#[derive(Debug, Default)]
pub(crate) struct Tallies(Vec<(Arc<SharedStats>, [u64; 3])>);

impl Tallies {
    fn of(&mut self, stats: &Arc<SharedStats>) -> &mut [u64; 3] {
        let index = self.0.iter().rposition(|(other, _)| Arc::ptr_eq(other, stats)).unwrap_or_else(|| {
            self.0.push((stats.clone(), [0; 3]));
            self.0.len() - 1
        });
        &mut self.0[index].1
    }

    pub fn absorb(&mut self, child: Tallies) {
        for (stats, counts) in child.0 {
            self.of(&stats).iter_mut().zip(counts).for_each(|(total, count)| *total += count);
        }
    }

    pub fn report(self, status: XidStatus) {
        for (stats, [inserts, updates, deletes]) in self.0 {
            let mut stats = stats.lock();
            stats.inserts_since_vacuum += inserts;
            if status == XidStatus::Committed {
                stats.live_tuples = (stats.live_tuples + inserts).saturating_sub(deletes);
                stats.dead_tuples += updates + deletes;
                stats.changes_since_analyze += inserts + updates + deletes;
            } else {
                stats.dead_tuples += inserts + updates;
            }
        }
    }
}

impl Heap {
    pub fn stats(&self) -> HeapStats {
        *self.stats.lock()
    }

    /// Puts the rows of a page that count for ANALYZE in `rows`, and returns how many dead ones it has. It prunes
    /// nothing. Of the changes in progress only the caller's own count.
    pub fn sample_page(&self, xact: &Xact, number: u32, rows: &mut RowBuffer) -> u64 {
        let page = self.pages.read(xact, number);
        let mut dead = page.items().filter(|(_, pointer)| matches!(pointer, LinePointer::Dead)).count() as u64;
        rows.clear();
        for (item, tuple) in page.tuples() {
            match tuple.liveness(xact, Horizon::Shared) {
                Liveness::InsertInProgress(xid) if !xact.is_ours(xid) => {}
                Liveness::DeleteInProgress(xid) if xact.is_ours(xid) => dead += 1,
                Liveness::RecentlyDead(_) | Liveness::Dead => dead += 1,
                _ => page.copy_out(Tid { page: number, item }, tuple, rows),
            }
        }
        dead
    }

    pub fn reset_stats(&self) {
        *self.stats.lock() = HeapStats::default();
    }

    /// Takes the estimates of ANALYZE, less the transaction's own changes, which are added when it ends.
    pub fn note_sampled(&self, xact: &Xact, live: u64, dead: u64) {
        let mut own = [0; 3];
        xact.for_all_tallies(|tallies| {
            for (_, counts) in tallies.0.iter().filter(|it| Arc::ptr_eq(&it.0, &self.stats)) {
                own.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
            }
        });
        let ([inserts, updates, deletes], mut stats) = (own, self.stats.lock());
        stats.live_tuples = (live + deletes).saturating_sub(inserts);
        stats.dead_tuples = dead.saturating_sub(updates + deletes);
    }

    pub fn note_analyzed(&self) {
        self.stats.lock().changes_since_analyze = 0;
    }

    /// Counts the pages on which every tuple is frozen, and none is locked or deleted.
    pub async fn all_frozen_pages(&self, xact: &Xact) -> Result<u32> {
        let mut count = 0;
        for number in 0..self.page_count() {
            xact.proc().breathe().await?;
            let page = self.pages.read(xact, number);
            count += u32::from(page.tuples().all(|(_, tuple)| tuple.is_frozen() && tuple.raw_xmax().is_none()));
        }
        Ok(count)
    }

    pub(super) fn count(&self, xact: &Xact, event: RowChange) {
        if xact.is_counting.get() {
            xact.tallies().of(&self.stats)[event as usize] += 1;
        }
    }

    pub(super) fn count_reclaimed(&self, tuples: usize) {
        let mut stats = self.stats.lock();
        stats.dead_tuples = stats.dead_tuples.saturating_sub(tuples as u64);
    }
}
