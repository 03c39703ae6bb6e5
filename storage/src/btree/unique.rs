//! Inserting into an index, and what makes one unique.
//!
//! A unique index may hold many entries with one key, so long as at most one leads to a live row. The inserter looks at
//! each under the index's latch, and adds its own before letting go, so of two inserters the second always meets the
//! first. If the rival row's insert or delete is still in progress there is no telling yet: the inserter waits for that
//! transaction, with no entry of its own in the index, and starts again.

use smallvec::SmallVec;
use tuplock_base::{Result, Tid};
use tuplock_lockmgr::{ProcEvent, SchedulePoint};

use super::tree::{NewEntry, Tree};
use super::{BTree, Entry, IndexFormat, NewKey, PAST, entry, split};
use crate::heap::{InProgress, Probe};
use crate::wait::{Purpose, RowWait};
use crate::{Heap, Relation, WaitPolicy, Xact};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UniqueCheck {
    /// There is no check if the index is not unique, or if the key's nulls make it distinct.
    None,
    /// Waits until it is known whether there is a live rival, and adds the entry only if there is none.
    Wait,
    /// Never waits and always adds the entry, but reports a row that is or may become a rival. Deferred constraints and
    /// speculative insertion use this.
    Partial,
    /// Like `Wait`, for an entry that `Partial` added. It adds nothing.
    Recheck,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Insertion {
    Done,
    /// The tid of the rival row's version.
    Conflict(Tid),
}

/// Another row with the same key that is live, or will be if `decider` ends the right way.
struct Rival {
    tid: Tid,
    decider: Option<InProgress>,
}

/// Looks for another live row with the key, and removes the dead entries that it passes.
fn find_rival(
    tree: &mut Tree,
    xact: &Xact,
    (heap, table): (&Heap, Relation<'_>),
    key: &[u8],
    own_root: Option<Tid>,
) -> Option<Rival> {
    let mut past = Entry::from_slice(key);
    past.push(PAST);
    let same_key = tree.between(key, &past).map(split);
    let mut dead = SmallVec::<[Tid; 4]>::new();
    let rival = same_key.filter(|&(_, root)| Some(root) != own_root).find_map(|(_, root)| {
        match heap.probe_dirty(xact, table, root) {
            Probe::Found((tid, decider)) => return Some(Rival { tid, decider }),
            Probe::Dead => dead.push(root),
            Probe::Nothing => {}
        }
        None
    });
    dead.into_iter().for_each(|root| tree.remove(&entry(key, root)));
    xact.proc().note(ProcEvent::UniqueCheck { table: table.oid, key, rival: rival.as_ref().map(|rival| rival.tid) });
    rival
}

impl BTree {
    /// Adds the entry for the row at `root` in `table`.
    pub async fn insert(
        &self,
        xact: &Xact,
        format: &dyn IndexFormat,
        table: (&Heap, Relation<'_>),
        NewKey { bytes: key, size, is_unchanged }: NewKey<'_>,
        root: Tid,
        check: UniqueCheck,
    ) -> Result<Insertion> {
        loop {
            xact.proc().schedule_point(SchedulePoint::RowAccess).await;
            let decider = {
                let mut tree = self.tree.write(xact.proc());
                let rival = (check != UniqueCheck::None).then(|| find_rival(&mut tree, xact, table, key, Some(root)));
                // A concurrent build or a deferred check may come with a row that is itself gone by now.
                let is_live = || matches!(table.0.probe_now(xact, table.1, root), Probe::Found(_));
                let entry = entry(key, root);
                let before_write = |tree: &Tree| xact.before_write(table.1, || self.page_of(tree, &entry));
                let add = |tree: &mut Tree| {
                    before_write(tree)?;
                    let new = NewEntry { entry: &entry, size, is_checked: check != UniqueCheck::None, is_unchanged };
                    let moved = tree.insert(new, format, &|root| table.0.is_dead(xact, table.1, root));
                    if let Some((from, to)) = self.locked_pages(moved) {
                        xact.node().locks().predicates().split_page(xact.proc(), from, to);
                    }
                    self.log_entry(xact, key, root);
                    Ok(())
                };
                match rival.flatten() {
                    Some(Rival { tid, .. }) if check == UniqueCheck::Partial => {
                        return add(&mut tree).map(|()| Insertion::Conflict(tid));
                    }
                    Some(Rival { decider: Some(decider), .. }) => decider,
                    // If this transaction had looked and found the key free, this fails as a serialization failure.
                    Some(Rival { tid, decider: None }) if is_live() => {
                        return before_write(&tree).map(|()| Insertion::Conflict(tid));
                    }
                    _ if check == UniqueCheck::Recheck => return Ok(Insertion::Done),
                    _ => return add(&mut tree).map(|()| Insertion::Done),
                }
            };
            let wait = RowWait {
                relation: format.name(),
                tid: root,
                purpose: Purpose::InsertIndex,
                policy: WaitPolicy::Block,
            };
            wait.for_decision(xact, decider).await?;
        }
    }

    /// Lists the rows that have an entry with this key, whether or not they are live.
    pub fn roots_with_key(&self, xact: &Xact, key: &[u8]) -> Vec<Tid> {
        let past = [key, &[PAST]].concat();
        self.tree.read(xact.proc()).between(key, &past).map(|entry| split(entry).1).collect()
    }

    /// The check that `ON CONFLICT` makes before it inserts: the live row with this key, once that is decided. It need
    /// not be visible to the caller's snapshot.
    ///
    /// `inspect` sees each row that has the key, before any wait for it.
    pub async fn find_conflict(
        &self,
        xact: &Xact,
        table: (&Heap, Relation<'_>),
        key: &[u8],
        inspect: impl AsyncFn(Tid) -> Result<()>,
    ) -> Result<Option<Tid>> {
        loop {
            xact.proc().schedule_point(SchedulePoint::RowAccess).await;
            let rival = find_rival(&mut self.tree.write(xact.proc()), xact, table, key, None);
            if let Some(rival) = &rival {
                inspect(rival.tid).await?;
            }
            let Some(Rival { tid, decider: Some(decider) }) = rival else { return Ok(rival.map(|rival| rival.tid)) };
            let wait =
                RowWait { relation: table.1.name, tid, purpose: Purpose::InsertIndex, policy: WaitPolicy::Block };
            wait.for_decision(xact, decider).await?;
        }
    }
}
