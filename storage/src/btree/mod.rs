//! B-tree indexes: ordered sets of a key and the tid of a HOT chain's root.
//!
//! A key is bytes that compare as its columns do, and no key is a prefix of another. An *entry* is the key followed by
//! the tid, so equal keys are in heap order, and all entries with given leading columns share a prefix.
//!
//! An index knows nothing of visibility: it has entries for dead and uncommitted rows too, and the heap decides.
//! Whoever finds that an entry leads only to dead tuples removes it, so a much-updated row or the head of a job queue
//! does not wait for vacuum to be fast again.

mod build;
mod durable;
mod ends;
mod pages;
mod scan;
mod tree;
mod unique;

use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;
use smallvec::SmallVec;
use tuplock_base::{Result, Tid};
use tuplock_lockmgr::Latch;

pub use self::build::IndexBuilder;
pub use self::durable::StoredKeys;
pub use self::pages::IndexFacts;
use self::pages::Pages;
pub use self::scan::{IndexScan, ScanDirection};
use self::tree::Tree;
pub use self::unique::{Insertion, UniqueCheck};
use crate::{StoreId, Xact};

const TID_BYTES: usize = 6;
/// How many entries vacuum or a dump looks at before it lets others have the index.
const BATCH: usize = 256;
/// What a PostgreSQL B-tree page holds, at its default fillfactor.
const PAGE_BYTES: u64 = 8152 * 9 / 10;

type Entry = SmallVec<[u8; 32]>;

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

/// What an entry takes on PostgreSQL's page, with its header and line pointer.
fn item_bytes(key_width: u32) -> u64 {
    (u64::from(key_width) + 8).next_multiple_of(8) + 4
}

/// About how large PostgreSQL's index would be, for the planner's costs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BTreeShape {
    pub entries: u64,
    /// The count includes the metapage.
    pub pages: u64,
    /// The levels above the leaves.
    pub height: u32,
}

#[derive(Debug)]
pub struct BTree {
    id: StoreId,
    tree: Latch<Tree>,
    /// This mutex is taken only while `tree` is latched.
    pages: Mutex<Option<Pages>>,
    is_kept: AtomicBool,
    is_lost: AtomicBool,
}

impl BTree {
    pub(crate) fn new(id: StoreId) -> BTree {
        let (pages, is_kept, is_lost) = Default::default();
        BTree { id, tree: Latch::new("BufferContent", Tree::default()), pages, is_kept, is_lost }
    }

    pub fn id(&self) -> StoreId {
        self.id
    }

    pub fn contains(&self, xact: &Xact, key: &[u8], root: Tid) -> bool {
        self.tree.read(xact.proc()).contains(&entry(key, root))
    }

    /// `key_width` is the average length of a key as PostgreSQL stores it. Its indexes never shrink, so this goes by
    /// the most entries there have been.
    pub fn shape(&self, key_width: u32) -> BTreeShape {
        let tree = self.tree.observe();
        let per_page = (PAGE_BYTES / item_bytes(key_width)).max(2);
        let mut level = tree.peak_len().div_ceil(per_page);
        let mut shape = BTreeShape { entries: tree.len(), pages: 1 + level, height: 0 };
        while level > 1 {
            level = level.div_ceil(per_page);
            shape.pages += level;
            shape.height += 1;
        }
        shape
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

    /// Removes every entry whose tid is dead. No entry with such a tid can be added meanwhile.
    pub(crate) async fn remove_all(&self, xact: &Xact, is_dead: impl Fn(Tid) -> bool) -> Result<()> {
        let mut resume = Some(Entry::new());
        while let Some(low) = resume {
            xact.proc().breathe().await?;
            let mut tree = self.tree.write(xact.proc());
            let batch: Vec<&[u8]> = tree.ascending_from(&low).take(BATCH).collect();
            resume = batch.last().map(|last| just_after(last));
            let dead: Vec<Entry> = batch.into_iter().filter(|entry| is_dead(split(entry).1)).map(Entry::from).collect();
            dead.iter().for_each(|entry| tree.remove(entry));
        }
        Ok(())
    }
}
