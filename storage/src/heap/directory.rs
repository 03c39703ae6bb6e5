//! A heap's pages by number. They lie in chunks of doubling size that never move, so finding one takes no latch.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use tuplock_base::{Result, error, memory};
use tuplock_lockmgr::{ExclusiveGuard, Latch, SharedGuard};

use super::page::Page;
use crate::Xact;

#[derive(Debug, Default)]
pub(super) struct Directory {
    chunks: [OnceLock<Box<[Latch<Page>]>>; 32],
    len: AtomicU32,
}

impl Directory {
    pub fn len(&self) -> u32 {
        self.len.load(SeqCst)
    }

    pub fn contains(&self, number: u32) -> bool {
        number < self.len()
    }

    /// Adds an empty page, and returns its number.
    pub fn extend(&self) -> Result<u32> {
        memory::require_room(0)?;
        let extended = self.len.try_update(SeqCst, SeqCst, |len| len.checked_add(1));
        extended.map_err(|len| error!(PROGRAM_LIMIT_EXCEEDED, "cannot extend relation beyond {len} blocks"))
    }

    pub fn duplicate(&self) -> Directory {
        let page = |latch: &Latch<Page>| Latch::new("BufferContent", latch.observe().clone());
        let chunk = |chunk: &OnceLock<Box<[Latch<Page>]>>| match chunk.get() {
            Some(pages) => OnceLock::from(pages.iter().map(page).collect::<Box<_>>()),
            None => OnceLock::new(),
        };
        Directory { chunks: self.chunks.each_ref().map(chunk), len: AtomicU32::new(self.len()) }
    }

    /// Nobody else may be using the heap.
    pub fn truncate(&self, xact: &Xact, len: u32) {
        for number in len..self.len.swap(len, SeqCst) {
            *self.write(xact, number) = Page::default();
        }
    }

    /// `number` must be that of a page which exists, or once did.
    pub fn read(&self, xact: &Xact, number: u32) -> SharedGuard<'_, Page> {
        self.latch(number).read(xact.proc())
    }

    /// Latches a page for a reader that is not a backend.
    pub fn observe(&self, number: u32) -> Option<SharedGuard<'_, Page>> {
        self.contains(number).then(|| self.latch(number).observe())
    }

    pub fn write(&self, xact: &Xact, number: u32) -> ExclusiveGuard<'_, Page> {
        self.latch(number).write(xact.proc())
    }

    /// Latches `number` and, if given, a different page, the lower one first.
    pub fn write_pair(
        &self,
        xact: &Xact,
        number: u32,
        other: Option<u32>,
    ) -> (ExclusiveGuard<'_, Page>, Option<ExclusiveGuard<'_, Page>>) {
        let lower = other.filter(|&other| other < number).map(|other| self.write(xact, other));
        let page = self.write(xact, number);
        (page, lower.or_else(|| other.map(|other| self.write(xact, other))))
    }

    fn latch(&self, number: u32) -> &Latch<Page> {
        let position = number as usize + 1;
        let chunk = position.ilog2() as usize;
        let allocate = || (0..1usize << chunk).map(|_| Latch::new("BufferContent", Page::default())).collect();
        &self.chunks[chunk].get_or_init(allocate)[position - (1 << chunk)]
    }
}
