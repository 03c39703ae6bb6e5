//! Rewriting a heap for VACUUM FULL and CLUSTER.
//!
//! Tuples move with their xmin and xmax, and the recently dead come along, so a snapshot from before the rewrite sees
//! what it saw before. Update chains are linked up again, but none is HOT: the indexes are built anew afterwards.

use rustc_hash::FxHashMap;
use tuplock_base::{Result, Tid};

use super::page::Freeze;
use super::tuple::{Successor, Tuple};
use super::vacuum::Sweep;
use super::{Heap, Relation, VacuumOptions, VacuumReport};
use crate::Xact;

impl Heap {
    /// Fills this new heap with the tuples of `old` at the tids in `order`, and freezes what it can. The caller holds
    /// AccessExclusiveLock, and got the tids from a scan with [`Visibility::NotDead`](crate::Visibility::NotDead).
    pub async fn rewrite_from(
        &self,
        xact: &Xact,
        relation: Relation<'_>,
        old: &Heap,
        order: &[Tid],
    ) -> Result<VacuumReport> {
        self.inherit_marks(old);
        let mut sweep = Sweep::new(xact, VacuumOptions::FREEZE);
        // Only a version that is not yet behind the horizon can have a predecessor that somebody sees.
        let mut moved = FxHashMap::default();
        let mut links = Vec::new();
        for &from in order {
            xact.proc().breathe().await?;
            let page = old.pages.read(xact, from.page);
            let Some(tuple) = page.tuple(from.item) else { continue };
            let mut copy = tuple.clone();
            copy.root = None;
            copy.set_successor(None);
            let to = self.append(xact, relation, copy, page.bytes(tuple))?;
            if !xact.is_behind_horizon(tuple.xmin) {
                moved.insert((from, tuple.xmin), to);
            }
            links.extend(tuple.successor().zip(tuple.updater(xact)).map(|successor| (to, successor)));
        }
        for (tid, successor) in links {
            self.pages.write(xact, tid.page).link(tid.item, moved.get(&successor).copied().map(Successor::Indexed));
        }
        for number in 0..self.page_count() {
            xact.proc().breathe().await?;
            sweep.settle(xact, &mut self.pages.write(xact, number));
        }
        self.finish_sweep(xact, &sweep, 0);
        Ok(sweep.report)
    }

    /// Shows the rows of a heap that this transaction has created and filled to every snapshot, however old. Nobody
    /// else can reach the heap unless the transaction commits.
    pub async fn freeze_new(&self, xact: &Xact) -> Result<()> {
        for number in 0..self.page_count() {
            xact.proc().breathe().await?;
            let mut page = self.pages.write(xact, number);
            let items: Vec<u16> = page.tuples().map(|(item, _)| item).collect();
            items.into_iter().for_each(|item| page.freeze(item, Freeze::Xmin));
        }
        Ok(())
    }

    /// Unlike an insert this never goes back to an earlier page, which would spoil the order.
    fn append(&self, xact: &Xact, relation: Relation<'_>, tuple: Tuple, bytes: &[u8]) -> Result<Tid> {
        let has_room =
            |&last: &u32| self.pages.read(xact, last).free_space() >= usize::from(tuple.size) + relation.reserve();
        let page = self.page_count().checked_sub(1).filter(has_room).map_or_else(|| self.pages.extend(), Ok)?;
        Ok(Tid { page, item: self.pages.write(xact, page).add(tuple, bytes) })
    }
}
