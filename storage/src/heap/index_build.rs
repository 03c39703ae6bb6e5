//! The scan that feeds a new index.
//!
//! An index has one entry per HOT chain, pointing at its root. But the chains were made before this index existed, so
//! their versions may differ in its key. The entry gets the key of the newest version, and if a snapshot may still see
//! an older one the chain is *broken*: such snapshots must not use the index (`indcheckxmin`).

use std::ops::Range;
use std::sync::Arc;

use tuplock_base::{Result, Tid, Xid};
use tuplock_lockmgr::ProcEvent;

use super::page::MAX_TUPLES;
use super::visibility::Liveness;
use super::{Heap, Horizon, Relation, Row, RowBuffer, Visibility};
use crate::wait::{Purpose, RowWait};
use crate::{Snapshot, WaitPolicy, Xact};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Uniqueness {
    Unique,
    NotUnique,
}

/// A row version to be indexed.
#[derive(Clone, Copy, Debug)]
pub struct BuildEntry<'a> {
    pub row: Row<'a>,
    /// Where its index entry must point.
    pub root: Tid,
    /// A version that is not alive is indexed for old snapshots only, and takes no part in the uniqueness check.
    pub alive: bool,
}

#[derive(Debug)]
enum Build {
    Blocking(Uniqueness),
    Concurrent(Snapshot),
    AtStart,
}

enum Verdict {
    Alive,
    ForOldSnapshots,
    Skip,
    BrokenChain,
    WaitFor(Xid),
}

#[derive(Debug)]
pub struct BuildScan {
    heap: Arc<Heap>,
    build: Build,
    pages: Range<u32>,
    buffer: RowBuffer,
    /// `root` and `alive` for each row in the buffer.
    entries: Vec<(Tid, bool)>,
    handed_out: usize,
    broken_chains: bool,
}

impl BuildScan {
    /// Scans every version that any snapshot may see, for a build under ShareLock.
    pub fn blocking(heap: Arc<Heap>, uniqueness: Uniqueness) -> BuildScan {
        BuildScan::new(heap, Build::Blocking(uniqueness))
    }

    /// Scans what `snapshot` sees, for both passes of a concurrent build. The second pass inserts, with the unique
    /// check, each entry that the index does not yet [`contain`](crate::BTree::contains).
    pub fn concurrent(heap: Arc<Heap>, snapshot: Snapshot) -> BuildScan {
        BuildScan::new(heap, Build::Concurrent(snapshot))
    }

    /// Scans for recovery, when the only running transactions are prepared ones. It waits for none of them, because
    /// their HOT updates have left the keys of all existing indexes as they were.
    pub fn at_start(heap: Arc<Heap>) -> BuildScan {
        BuildScan::new(heap, Build::AtStart)
    }

    fn new(heap: Arc<Heap>, build: Build) -> BuildScan {
        let (pages, buffer) = (0..heap.page_count(), RowBuffer::default());
        BuildScan { heap, build, pages, buffer, entries: Vec::new(), handed_out: 0, broken_chains: false }
    }

    pub fn found_broken_chains(&self) -> bool {
        self.broken_chains
    }

    pub async fn next(&mut self, xact: &Xact, relation: Relation<'_>) -> Result<Option<BuildEntry<'_>>> {
        xact.proc().breathe().await?;
        while self.handed_out == self.entries.len() {
            if self.pages.start == 0 {
                xact.proc().note(ProcEvent::Scan(relation.oid));
            }
            let Some(number) = self.pages.next() else { return Ok(None) };
            while let Err((tid, xid)) = self.read_page(xact, number) {
                let wait =
                    RowWait { relation: relation.name, tid, purpose: Purpose::CheckUnique, policy: WaitPolicy::Block };
                wait.for_xact(xact, xid).await?;
            }
        }
        let (root, alive) = self.entries[self.handed_out];
        self.handed_out += 1;
        Ok(self.buffer.get(self.handed_out - 1).map(|row| BuildEntry { row, root, alive }))
    }

    /// Fails with a tuple whose writer must be waited for first.
    fn read_page(&mut self, xact: &Xact, number: u32) -> Result<(), (Tid, Xid)> {
        self.buffer.clear();
        self.entries.clear();
        self.handed_out = 0;
        let page = self.heap.pages.read(xact, number);
        let mut roots = [None; MAX_TUPLES + 1];
        for (root, _) in page.items() {
            page.hot_chain(xact, root).for_each(|(item, _)| roots[usize::from(item)] = Some(root));
        }
        for (item, tuple) in page.tuples() {
            let tid = Tid { page: number, item };
            let verdict = match &self.build {
                Build::Concurrent(snapshot) if tuple.is_visible(xact, Visibility::Snapshot(snapshot)) => Verdict::Alive,
                Build::Concurrent(_) => Verdict::Skip,
                Build::AtStart if tuple.is_hot_updated() => Verdict::Skip,
                Build::AtStart => Verdict::Alive,
                Build::Blocking(uniqueness) => {
                    let unique = *uniqueness == Uniqueness::Unique;
                    match (tuple.liveness(xact, Horizon::Shared), tuple.is_hot_updated()) {
                        (Liveness::Dead, _) => Verdict::Skip,
                        (Liveness::InsertInProgress(xid), _) if unique && !xact.is_ours(xid) => Verdict::WaitFor(xid),
                        (Liveness::Live | Liveness::InsertInProgress(_), _) => Verdict::Alive,
                        (Liveness::DeleteInProgress(xid), hot) if (unique || hot) && !xact.is_ours(xid) => {
                            Verdict::WaitFor(xid)
                        }
                        (Liveness::DeleteInProgress(_) | Liveness::RecentlyDead(_), true) => Verdict::BrokenChain,
                        (Liveness::DeleteInProgress(_) | Liveness::RecentlyDead(_), false) => Verdict::ForOldSnapshots,
                    }
                }
            };
            match (&verdict, roots[usize::from(item)]) {
                (&Verdict::WaitFor(xid), _) => return Err((tid, xid)),
                (Verdict::BrokenChain, _) => self.broken_chains = true,
                (Verdict::Skip, _) | (_, None) => {}
                (Verdict::Alive | Verdict::ForOldSnapshots, Some(root)) => {
                    page.copy_out(tid, tuple, &mut self.buffer);
                    self.entries.push((Tid { page: number, item: root }, matches!(verdict, Verdict::Alive)));
                }
            }
        }
        Ok(())
    }
}
