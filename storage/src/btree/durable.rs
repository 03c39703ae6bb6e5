//! A B-tree's keys in a data directory. They are stored if recovery could not rebuild them without expressions.
//!
//! Each key is an entry under the tid that it points at. Removals are not logged. Instead, whoever puts a new row at a
//! tid replaces its key, or deletes it if a partial index leaves the row out, and recovery drops the keys of tids that
//! have no row. So a stored key never comes to stand for another row than its own.

use std::collections::BTreeMap;
use std::ops::Bound::Included;
use std::sync::atomic::Ordering::Relaxed;

use tuplock_base::{Result, Tid, error};

use super::{BTree, Entry, IndexBuilder, IndexFormat, NewKey, split};
use crate::durable::{Batch, EntryChange, Kind, Space, changes, id_of, tid_of};
use crate::{Heap, Uniqueness, Xact};

/// The id of an empty entry which says that all keys are stored. No tid has it.
const WHOLE: u64 = 0;

/// The keys of all B-trees, as recovery has read them.
#[derive(Default)]
pub struct StoredKeys(BTreeMap<Space, BTreeMap<u64, Box<[u8]>>>);

impl StoredKeys {
    pub fn add(&mut self, space: Space, id: u64, key: &[u8]) {
        self.0.entry(space).or_default().insert(id, key.into());
    }

    pub fn spaces(&self) -> impl Iterator<Item = Space> {
        self.0.keys().copied()
    }

    /// Adds what [`Xact::logged_keys`] gave for a prepared transaction, and lets `xact`, which has become that
    /// transaction, log it when it commits.
    pub fn add_prepared(&mut self, xact: &Xact, logged: &[u8]) -> Result<()> {
        for change in changes(logged) {
            let (space, change) =
                change.ok_or_else(|| error!(DATA_CORRUPTED, "a prepared transaction has an invalid index entry"))?;
            match change {
                EntryChange::Put(id, key) => self.add(space, id, key),
                EntryChange::Delete(id) => _ = self.0.entry(space).or_default().remove(&id),
                EntryChange::Clear => _ = self.0.remove(&space),
            }
            xact.changes().add(space, change);
        }
        Ok(())
    }
}

impl Xact {
    /// Returns the part of this transaction's changes that is to B-trees.
    pub fn logged_keys(&self) -> Batch {
        let (all, mut keys) = (self.changes(), Batch::default());
        let of_btrees = changes(all.bytes()).flatten().filter(|(space, _)| space.kind == Kind::Entries);
        of_btrees.for_each(|(space, change)| keys.add(space, change));
        keys
    }

    /// Whether a commit has something to log. The second pass of a concurrent index build does, and has no xid.
    pub fn has_changes(&self) -> bool {
        !self.changes().is_empty()
    }
}

impl BTree {
    pub fn is_kept(&self) -> bool {
        self.is_kept.load(Relaxed)
    }

    /// Makes the index log its new entries from now on.
    pub fn keep(&self) {
        self.is_kept.store(true, Relaxed);
    }

    /// Whether the keys were neither stored nor computable. Such an index must be neither searched nor added to.
    pub fn is_lost(&self) -> bool {
        self.is_lost.load(Relaxed)
    }

    pub fn set_lost(&self, is_lost: bool) {
        self.is_lost.store(is_lost, Relaxed);
    }

    /// Adds all keys to `changes`. Nobody else may be adding any.
    pub async fn dump(&self, xact: &Xact, changes: &mut Batch) -> Result<()> {
        if self.is_lost() {
            return Ok(());
        }
        let (space, mut resume) = (xact.node().keys_of(self.id), Some(Entry::new()));
        changes.put(space, WHOLE, &[]);
        while let Some(low) = resume {
            xact.proc().breathe().await?;
            let tree = self.tree.read(xact.proc());
            let (_, leaf) = tree.leaf(Included(&low));
            resume = tree.leaf_after(&low).map(|(end, _)| end.into());
            let entries = leaf.entries(leaf.rank(&low)..leaf.len());
            entries.map(split).for_each(|(key, root)| changes.put(space, id_of(root), &[key]));
        }
        Ok(())
    }

    pub(super) fn log_entry(&self, xact: &Xact, key: &[u8], root: Tid) {
        if self.is_kept() {
            xact.changes().put(xact.node().keys_of(self.id), id_of(root), &[key]);
        }
    }

    /// Takes the place of [`BTree::insert`] for a row that a partial index leaves out.
    pub fn leave_out(&self, xact: &Xact, root: Tid) {
        if self.is_kept() {
            xact.changes().delete(xact.node().keys_of(self.id), id_of(root));
        }
    }

    /// Fills this empty B-tree once `heap` has all its rows back, and has `cleanup` delete the keys of rows that are
    /// gone. The index is lost if its keys were not stored.
    pub async fn restore(
        &self,
        xact: &Xact,
        heap: &Heap,
        format: &dyn IndexFormat,
        stored: &mut StoredKeys,
        cleanup: &mut Batch,
    ) -> Result<()> {
        let space = xact.node().keys_of(self.id);
        let mut keys = stored.0.remove(&space).unwrap_or_default();
        if keys.remove(&WHOLE).is_none() {
            self.set_lost(true);
            return Ok(());
        }
        let mut builder = IndexBuilder::new(keys.len());
        for (id, key) in keys {
            match tid_of(id).filter(|root| heap.is_root(xact, *root)) {
                Some(root) => builder.add(NewKey::new(&key, format.tuple_size(&key)), root, Uniqueness::NotUnique)?,
                None => cleanup.delete(space, id),
            }
        }
        builder.finish(xact, self, format).await.map(drop)
    }
}
