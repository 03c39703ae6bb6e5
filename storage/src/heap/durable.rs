//! A heap's rows in a data directory. Each live row is an entry under its tid, so it comes back where it was.
//!
//! Locks, dead versions and pruning are not logged: a restart would discard them anyway. Nor is anything that is done
//! to a heap before it is [kept](Heap::keep), which spares temporary and unlogged tables, and rewrites that fail.

use std::sync::atomic::Ordering::Relaxed;

use tuplock_base::{CommandId, Error, Result, Tid, Xid, error};

use super::page::{MAX_TUPLE_SIZE, MAX_TUPLES};
use super::tuple::Tuple;
use super::{Heap, Visibility};
use crate::Xact;
use crate::durable::{Batch, Space};

pub(super) fn id_of(tid: Tid) -> u64 {
    u64::from(tid.page) << 16 | u64::from(tid.item)
}

pub(super) fn tid_of(id: u64) -> Option<Tid> {
    Some(Tid { page: (id >> 16).try_into().ok()?, item: id as u16 })
}

fn put_row(changes: &mut Batch, space: Space, tid: Tid, tuple: &Tuple, bytes: &[u8]) {
    changes.put(space, id_of(tid), &[&tuple.xmin.0.to_le_bytes(), &tuple.size.to_le_bytes(), bytes]);
}

pub(super) fn read_row(id: u64, value: &[u8]) -> Option<(Tid, Tuple, &[u8])> {
    let tid = tid_of(id)?;
    let (xmin, rest) = value.split_first_chunk()?;
    let (size, bytes) = rest.split_first_chunk()?;
    let mut tuple = Tuple::new(Xid(u64::from_le_bytes(*xmin)), CommandId::default(), u16::from_le_bytes(*size));
    tuple.freeze_xmin();
    let fits = (1..=MAX_TUPLES).contains(&tid.item.into()) && usize::from(tuple.size) <= MAX_TUPLE_SIZE;
    fits.then_some((tid, tuple, bytes))
}

impl Heap {
    pub fn is_kept(&self) -> bool {
        self.is_kept.load(Relaxed)
    }

    /// From now on its changes are logged.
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
        self.put_back(xact, tid, tuple, bytes)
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

    /// After the last row, lets inserts find the room between them.
    pub fn finish_restoring(&self, xact: &Xact) {
        let mut free_space = self.free_space.lock();
        (0..self.page_count()).for_each(|number| free_space.record(number, self.pages.read(xact, number).free_space()));
        free_space.advertise();
    }
}
