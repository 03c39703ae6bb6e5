//! B-tree indexes: ordered sets of a key and the tid of a HOT chain's root.
//!
//! A key is bytes that compare as its columns do, and no key is a prefix of another. An *entry* is the key followed by
//! the tid, so equal keys are in heap order, and all entries with given leading columns share a prefix.
//!
//! An index knows nothing of visibility: it has entries for dead and uncommitted rows too, and the heap decides.
//! Whoever finds that an entry leads only to dead tuples removes it, so a much-updated row or the head of a job queue
//! does not wait for vacuum to be fast again.
//!
//! The pages hold the entries that PostgreSQL's would, because plans depend on the size of an index, and predicate locks
//! on which keys share a leaf.

mod bottom_up;
mod build;
mod deduplicate;
mod durable;
mod ends;
mod format;
mod load;
mod page;
mod scan;
mod split_point;
mod tree;
mod unique;

use std::ops::Bound::Included;
use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;
use smallvec::SmallVec;
use tuplock_base::{Oid, Result, Tid};
use tuplock_lockmgr::{Latch, PredicateTarget};

pub use self::build::IndexBuilder;
pub use self::durable::StoredKeys;
pub use self::format::{IndexFormat, IndexOptions, NewKey};
pub use self::scan::{HeapVisit, IndexScan, KeyFilter, ScanCounts, ScanDirection, Verdict};
use self::tree::{Moved, Tree};
pub use self::unique::{Insertion, UniqueCheck};
use crate::serializable::SerializableReader;
use crate::{StoreId, Xact};

const TID_BYTES: usize = 6;
/// No column of a key starts with this byte, nor does a tid. So it sorts after all that can follow some whole columns.
pub const PAST: u8 = u8::MAX;

/// An entry, or a bound among entries.
pub type Entry = SmallVec<[u8; 32]>;

fn entry(key: &[u8], tid: Tid) -> Entry {
    let mut entry = Entry::from_slice(key);
    entry.extend_from_slice(&tid.page.to_be_bytes());
    entry.extend_from_slice(&tid.item.to_be_bytes());
    entry
}

fn split(entry: &[u8]) -> (&[u8], Tid) {
    let (key, &[a, b, c, d, e, f]) = entry.split_last_chunk::<TID_BYTES>().expect("an entry ends in a tid");
    (key, Tid { page: u32::from_be_bytes([a, b, c, d]), item: u16::from_be_bytes([e, f]) })
}

/// Returns the least string that is greater than `entry`.
fn just_after(entry: &[u8]) -> Entry {
    entry.iter().copied().chain([0]).collect()
}

/// What the catalog says about an index, as far as a scan needs it.
#[derive(Clone, Copy, Debug)]
pub struct IndexFacts {
    pub oid: Oid,
    pub is_unique: bool,
}

#[derive(Debug)]
pub struct BTree {
    id: StoreId,
    tree: Latch<Tree>,
    /// What serializable readers lock, once there has been one. This mutex is taken only while `tree` is latched.
    locked_as: Mutex<Option<PredicateTarget>>,
    is_kept: AtomicBool,
    is_lost: AtomicBool,
}

impl BTree {
    pub(crate) fn new(id: StoreId) -> BTree {
        let (locked_as, is_kept, is_lost) = Default::default();
        BTree { id, tree: Latch::new("BufferContent", Tree::default()), locked_as, is_kept, is_lost }
    }

    pub fn id(&self) -> StoreId {
        self.id
    }

    pub fn contains(&self, xact: &Xact, key: &[u8], root: Tid) -> bool {
        self.tree.read(xact.proc()).contains(&entry(key, root))
    }

    /// The count includes the metapage and the deleted pages, so it never shrinks.
    pub fn page_count(&self) -> u32 {
        self.tree.observe().page_count()
    }

    /// The count includes dead entries. It looks at every leaf.
    pub fn entry_count(&self) -> u64 {
        self.tree.observe().entry_count()
    }

    /// The number of levels above the leaves that a search goes through.
    pub fn height(&self) -> u32 {
        self.tree.observe().height()
    }

    /// Copies the index for a [copy](crate::Node::copy) of its node.
    pub(crate) fn duplicate(&self) -> BTree {
        let mut copy = BTree::new(self.id);
        copy.tree.get_mut().clone_from(&self.tree.observe());
        copy
    }

    pub(crate) fn copy_from(&self, xact: &Xact, source: &BTree) {
        let tree = source.tree.read(xact.proc()).clone();
        *self.tree.write(xact.proc()) = tree;
        self.set_lost(source.is_lost());
    }

    /// Removes every entry whose tid is dead, and the empty leaves. No entry with such a tid can be added meanwhile.
    pub(crate) async fn remove_all(&self, xact: &Xact, is_dead: impl Fn(Tid) -> bool) -> Result<()> {
        let (mut resume, next_xid) = (Some(Entry::new()), xact.node().procs.read(xact.proc()).next_xid());
        while let Some(low) = resume {
            xact.proc().breathe().await?;
            let mut tree = self.tree.write(xact.proc());
            resume = tree.leaf_after(&low).map(|(end, _)| end.into());
            let moved = tree.vacuum_leaf(&low, |entry| is_dead(split(entry).1), next_xid);
            if let Some((from, to)) = self.locked_pages(moved) {
                xact.node().locks().predicates().transfer(xact.proc(), from, to);
            }
        }
        Ok(())
    }

    /// This is the last step of a vacuum.
    pub(crate) fn recycle_pages(&self, xact: &Xact) {
        self.tree.write(xact.proc()).recycle(|xid| xact.is_behind_horizon(xid));
    }

    /// `tree` is this index's, and stays latched until the page is read.
    fn lock_page(&self, tree: &Tree, reader: &SerializableReader<'_>, facts: IndexFacts, page: u32) -> Result<()> {
        let index = PredicateTarget { relation: facts.oid, ..reader.table };
        *self.locked_as.lock() = Some(index);
        // An index that never had an entry has no leaf yet.
        reader.lock(if tree.page_count() == 1 { index } else { index.page(page) })
    }

    /// Returns the page where `entry` belongs, if any serializable transaction has read this index.
    fn page_of(&self, tree: &Tree, entry: &[u8]) -> Option<PredicateTarget> {
        self.locked_as.lock().map(|index| index.page(tree.leaf(Included(entry)).1.number))
    }

    /// Predicate locks follow their keys. This returns from where to where, if there can be any.
    fn locked_pages(&self, moved: Option<Moved>) -> Option<(PredicateTarget, PredicateTarget)> {
        let Moved { from, to } = moved?;
        self.locked_as.lock().map(|index| (index.page(from), index.page(to)))
    }
}
