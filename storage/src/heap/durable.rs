//! A heap's rows in a data directory. Each live row is an entry under its tid, so it comes back where it was.
//! The root of its HOT chain comes back too, since stored index entries point there.
//!
//! Locks, dead versions and pruning are not logged: a restart would discard them anyway. Nor is anything that is done
//! to a heap before it is [kept](Heap::keep), which spares temporary and unlogged tables, and rewrites that fail.

use std::num::NonZeroU16;
use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;
use tuplock_base::{CommandId, Error, Result, Tid, Xid, error};

use super::page::{LinePointer, MAX_TUPLE_SIZE, MAX_TUPLES};
use super::tuple::Tuple;
use super::{Heap, Horizon, Visibility};
use crate::Xact;
use crate::durable::{Batch, Space, id_of, tid_of};

/// This bit is set in the stored size of a heap-only tuple. The item of its root then follows the size.
const HEAP_ONLY: u16 = 1 << 15;

/// What is stored of a tuple before its values.
pub(super) fn stored_header(tuple: &Tuple) -> SmallVec<[u8; 12]> {
    let mut header = SmallVec::from_slice(&tuple.xmin.0.to_le_bytes());
    header.extend((tuple.size | tuple.root.map_or(0, |_| HEAP_ONLY)).to_le_bytes());
    header.extend(tuple.root.into_iter().flat_map(|root| root.get().to_le_bytes()));
    header
}

fn put_row(changes: &mut Batch, space: Space, tid: Tid, tuple: &Tuple, bytes: &[u8]) {
    changes.put(space, id_of(tid), &[&stored_header(tuple), bytes]);
}

pub(super) fn read_row(id: u64, value: &[u8]) -> Option<(Tid, Tuple, &[u8])> {
    let is_item = |item: &u16| (1..=MAX_TUPLES).contains(&usize::from(*item));
    let tid = tid_of(id).filter(|tid| is_item(&tid.item))?;
    let (xmin, rest) = value.split_first_chunk()?;
    let (size, mut bytes) = rest.split_first_chunk().map(|(size, rest)| (u16::from_le_bytes(*size), rest))?;
    let mut tuple = Tuple::new(Xid(u64::from_le_bytes(*xmin)), CommandId::default(), size & !HEAP_ONLY);
    tuple.freeze_xmin();
    if size & HEAP_ONLY != 0 {
        let (root, rest) = bytes.split_first_chunk()?;
        (tuple.root, bytes) = (NonZeroU16::new(Some(u16::from_le_bytes(*root)).filter(is_item)?), rest);
    }
    (usize::from(tuple.size) <= MAX_TUPLE_SIZE).then_some((tid, tuple, bytes))
}

impl Heap {
    pub fn is_kept(&self) -> bool {
        self.is_kept.load(Relaxed)
    }

    /// Makes the heap log its changes from now on.
    pub fn keep(&self) {
        self.is_kept.store(true, Relaxed);
    }

    /// Adds all live rows to `changes`. Nobody else may be changing the heap.
    pub async fn dump(&self, xact: &Xact, changes: &mut Batch) -> Result<()> {
        let space = xact.node().rows_of(self.id);
        for number in 0..self.page_count() {
            xact.proc().breathe().await?;
            let page = self.pages.read(xact, number);
            for (item, tuple) in page.tuples().filter(|(_, tuple)| tuple.is_visible(xact, Visibility::Now)) {
                put_row(changes, space, Tid { page: number, item }, tuple, page.bytes(tuple));
            }
        }
        Ok(())
    }

    pub(super) fn log_insert(&self, xact: &Xact, tid: Tid, tuple: &Tuple, bytes: &[u8]) {
        if self.is_kept() {
            put_row(&mut xact.changes(), xact.node().rows_of(self.id), tid, tuple, bytes);
        }
    }

    pub(super) fn log_delete(&self, xact: &Xact, tid: Tid) {
        if self.is_kept() {
            xact.changes().delete(xact.node().rows_of(self.id), id_of(tid));
        }
    }

    /// Puts back a stored row, frozen.
    pub fn restore_row(&self, xact: &Xact, id: u64, value: &[u8]) -> Result<()> {
        let (tid, tuple, bytes) = read_row(id, value).ok_or_else(|| self.invalid_row())?;
        self.stats.lock().live_tuples += 1;
        self.put_back(xact, tid, tuple, bytes)?;
        self.put_back_root(xact, tid)
    }

    /// Restores the root of a HOT chain whose only remaining version is at `tid`.
    pub(super) fn put_back_root(&self, xact: &Xact, tid: Tid) -> Result<()> {
        let mut page = self.pages.write(xact, tid.page);
        let Some(root) = page.tuple(tid.item).and_then(|it| it.root) else { return Ok(()) };
        page.restore_root(root.get(), tid.item).ok_or_else(|| self.invalid_row())
    }

    /// Whether an index entry may point here.
    pub(crate) fn is_root(&self, xact: &Xact, tid: Tid) -> bool {
        self.pages.contains(tid.page)
            && match self.pages.read(xact, tid.page).item(tid.item) {
                LinePointer::Normal(tuple) => !tuple.is_heap_only(),
                LinePointer::Redirect(_) => true,
                LinePointer::Dead | LinePointer::Unused => false,
            }
    }

    pub(super) fn put_back(&self, xact: &Xact, tid: Tid, tuple: Tuple, bytes: &[u8]) -> Result<()> {
        while !self.pages.contains(tid.page) {
            self.pages.extend()?;
        }
        self.pages.write(xact, tid.page).restore(tid.item, tuple, bytes).ok_or_else(|| self.invalid_row())
    }

    fn invalid_row(&self) -> Error {
        error!(DATA_CORRUPTED, "store {} has an invalid row", self.id.0)
    }

    /// Lets inserts find the room between the restored rows, and rebuilds the visibility map. Call this after the last one.
    pub fn finish_restoring(&self, xact: &Xact) {
        let mut free_space = self.free_space.lock();
        for number in 0..self.page_count() {
            let mut page = self.pages.write(xact, number);
            page.mark_if_all_visible(xact, Horizon::Shared);
            free_space.record(number, page.free_space());
        }
        free_space.advertise();
    }
}
