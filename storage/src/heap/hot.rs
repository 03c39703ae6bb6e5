//! HOT chains, and the pruning of their dead tuples.
//!
//! An update that changes no indexed column, and finds room on the same page, makes a *heap-only* tuple with no index
//! entries. The indexes keep pointing at the chain's *root*, and readers walk from there. Dead tuples can then be
//! removed by looking at the page alone, which any reader does when it finds one nearly full:
//!
//! ```text
//! before   1: dead -> 2: dead -> 3: live       4: dead
//! after    1: redirect to 3,  2: unused,  3: live,  4: dead line pointer
//! ```
//!
//! A root's line pointer must stay until vacuum has removed the index entries that point at it.

use tuplock_base::{Result, Tid, Xid};
use tuplock_lockmgr::SharedGuard;

use super::page::{LinePointer, MAX_TUPLES, PAGE_SIZE, Page};
use super::tuple::{Hint, Tuple};
use super::visibility::{Dirty, InProgress, Liveness};
use super::{Heap, Horizon, Relation, RowBuffer, Visibility};
use crate::Xact;

/// A reader prunes a page that has less room than this, or than the fillfactor reserves.
const PRUNE_BELOW: usize = PAGE_SIZE / 10;

/// What an index entry leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Probe<T> {
    Found(T),
    Nothing,
    /// The entry leads to nothing that any transaction could see, now or later, so it can go.
    Dead,
}

impl Page {
    /// Yields the tuples of the chain with this root, oldest first, or nothing if the item is not a root.
    pub fn hot_chain<'a>(&'a self, xact: &'a Xact, root: u16) -> impl Iterator<Item = (u16, &'a Tuple)> {
        let first = match self.item(root) {
            LinePointer::Normal(tuple) if !tuple.is_heap_only() => Some((root, tuple)),
            &LinePointer::Redirect(item) => self.tuple(item).map(|tuple| (item, tuple)),
            _ => None,
        };
        let next = move |&(_, tuple): &(u16, &Tuple)| {
            let item = tuple.successor().filter(|_| tuple.is_hot_updated())?.item;
            let next = self.tuple(item).filter(|next| next.is_heap_only() && Some(next.xmin) == tuple.updater(xact))?;
            Some((item, next))
        };
        std::iter::successors(first, next).take(MAX_TUPLES)
    }

    fn is_dead_chain(&self, xact: &Xact, horizon: Horizon, root: u16) -> bool {
        self.hot_chain(xact, root).all(|(_, tuple)| tuple.liveness(xact, horizon) == Liveness::Dead)
    }

    /// Removes dead tuples, and returns how many. A chain with none left gets `dead_root` for its root.
    pub fn prune(&mut self, xact: &Xact, horizon: Horizon, dead_root: &LinePointer) -> Pruned {
        // Each tuple is judged only once, since a transaction may end while we work.
        let mut is_dead = [false; MAX_TUPLES + 1];
        let mut prune_xid: Option<Xid> = None;
        for (item, tuple) in self.tuples() {
            match tuple.liveness(xact, horizon) {
                Liveness::Dead => is_dead[usize::from(item)] = true,
                Liveness::RecentlyDead(xid) | Liveness::DeleteInProgress(xid) => {
                    prune_xid = Some(prune_xid.map_or(xid, |oldest| oldest.min(xid)));
                }
                Liveness::Live | Liveness::InsertInProgress(_) => {}
            }
        }
        let mut changes = Vec::new();
        let mut chain = Vec::new();
        for (root, pointer) in self.items() {
            if matches!(pointer, LinePointer::Normal(it) if !is_dead[usize::from(root)] && !it.is_hot_updated()) {
                continue;
            }
            chain.clear();
            chain.extend(self.hot_chain(xact, root));
            // What an aborted update made hangs on to a live tuple, and is no part of its chain.
            chain.retain(|&(item, tuple)| item == root || !tuple.has(Hint::XminAborted));
            // If a version is dead, so are all before it, even those whose deleter has a newer xid.
            let dead = chain.iter().rposition(|&(item, _)| is_dead[usize::from(item)]).map_or(0, |last| last + 1);
            chain[..dead].iter().for_each(|&(item, _)| is_dead[usize::from(item)] = true);
            match chain.get(dead) {
                Some(&(survivor, _)) if dead > 0 => changes.push((root, LinePointer::Redirect(survivor))),
                None if dead > 0 || matches!(pointer, LinePointer::Redirect(_)) => {
                    changes.push((root, dead_root.clone()))
                }
                _ => {}
            }
        }
        let dead_roots = changes.iter().filter(|(_, pointer)| matches!(pointer, LinePointer::Dead)).count();
        let heap_only = self.tuples().filter(|(item, tuple)| tuple.is_heap_only() && is_dead[usize::from(*item)]);
        changes.extend(heap_only.map(|(item, _)| (item, LinePointer::Unused)));
        if !changes.is_empty() {
            self.reclaim(changes, 0);
        }
        self.pruned(prune_xid);
        Pruned { tuples: is_dead.iter().filter(|&&dead| dead).count(), dead_roots }
    }
}

pub(super) struct Pruned {
    pub tuples: usize,
    /// Line pointers that became dead, and so are still vacuum's to free.
    pub dead_roots: usize,
}

impl Heap {
    /// Latches a page for reading, after pruning it if it is short of room and that promises to make some.
    pub(super) fn read_pruned(&self, xact: &Xact, relation: Relation<'_>, number: u32) -> SharedGuard<'_, Page> {
        let page = self.pages.read(xact, number);
        let is_short = || page.has_overflowed() || page.free_space() < relation.reserve().max(PRUNE_BELOW);
        if !page.prune_xid().is_some_and(|xid| is_short() && relation.horizon().is_past(xact, xid)) {
            return page;
        }
        drop(page);
        let pruned = self.pages.write(xact, number).prune(xact, relation.horizon(), &LinePointer::Dead);
        self.count_reclaimed(pruned.tuples.saturating_sub(pruned.dead_roots));
        self.pages.read(xact, number)
    }

    /// Returns what `accept` makes of the first tuple that it wants in the chain at `root`. A reader that is
    /// still on its `last_page` does not prune that again.
    pub(super) fn search_chain<T>(
        &self,
        xact: &Xact,
        relation: Relation<'_>,
        (root, last_page): (Tid, Option<u32>),
        mut accept: impl FnMut(&Page, Tid, &Tuple) -> Option<T>,
    ) -> Probe<T> {
        if !self.pages.contains(root.page) {
            return Probe::Dead;
        }
        let page = match last_page == Some(root.page) {
            true => self.pages.read(xact, root.page),
            false => self.read_pruned(xact, relation, root.page),
        };
        let found =
            page.hot_chain(xact, root.item).find_map(|(item, tuple)| accept(&page, Tid { item, ..root }, tuple));
        match found {
            Some(found) => Probe::Found(found),
            None if page.is_dead_chain(xact, relation.horizon(), root.item) => Probe::Dead,
            None => Probe::Nothing,
        }
    }

    /// Copies the chain's first visible tuple into `buffer`.
    pub(crate) fn probe(
        &self,
        xact: &Xact,
        relation: Relation<'_>,
        (root, last_page): (Tid, Option<u32>),
        visibility: Visibility<'_>,
        buffer: &mut RowBuffer,
    ) -> Result<Probe<()>> {
        buffer.clear();
        let reader = xact.reader(relation, visibility);
        let read = |page: &Page, tid, tuple: &Tuple| {
            page.read(xact, reader.as_ref(), (tid, tuple), visibility, buffer)
                .map(|seen| seen.then_some(()))
                .transpose()
        };
        Ok(match self.search_chain(xact, relation, (root, last_page), read) {
            Probe::Found(outcome) => Probe::Found(outcome?),
            Probe::Nothing => Probe::Nothing,
            Probe::Dead => Probe::Dead,
        })
    }

    /// Whether an index entry that points at `root` can go.
    pub(crate) fn is_dead(&self, xact: &Xact, relation: Relation<'_>, root: Tid) -> bool {
        self.search_chain(xact, relation, (root, Some(root.page)), |_, _, _| None::<()>) == Probe::Dead
    }

    /// Finds the chain's tuple that is live or may turn out to be, and in the latter case who decides.
    pub(crate) fn probe_dirty(
        &self,
        xact: &Xact,
        relation: Relation<'_>,
        root: Tid,
    ) -> Probe<(Tid, Option<InProgress>)> {
        self.search_chain(xact, relation, (root, None), |_, tid, tuple| match tuple.dirty(xact) {
            Dirty::Gone => None,
            Dirty::Live => Some((tid, None)),
            Dirty::Undecided(decider) => Some((tid, Some(decider))),
        })
    }

    /// Finds the chain's tuple that is live at this instant.
    pub(crate) fn probe_now(&self, xact: &Xact, relation: Relation<'_>, root: Tid) -> Probe<Tid> {
        self.search_chain(xact, relation, (root, None), |_, tid, tuple| {
            tuple.is_visible(xact, Visibility::Now).then_some(tid)
        })
    }
}
