//! How far the vacuum of a heap has come, for `pg_stat_progress_vacuum`.

use tuplock_base::Pid;

use super::Heap;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum VacuumPhase {
    #[default]
    ScanningHeap,
    VacuumingIndexes,
    VacuumingHeap,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct VacuumProgress {
    pub phase: VacuumPhase,
    pub pages: u32,
    pub scanned_pages: u32,
    pub vacuumed_pages: u32,
    pub dead_items: usize,
    pub indexes: usize,
    pub vacuumed_indexes: usize,
}

/// Shows a vacuum's progress until it is dropped.
pub(super) struct ShownProgress<'a>(&'a Heap);

impl ShownProgress<'_> {
    pub fn start(heap: &Heap, pid: Pid, pages: u32) -> ShownProgress<'_> {
        *heap.progress.lock() = Some((pid, VacuumProgress { pages, ..VacuumProgress::default() }));
        ShownProgress(heap)
    }

    pub fn update(&self, change: impl FnOnce(&mut VacuumProgress)) {
        if let Some((_, progress)) = &mut *self.0.progress.lock() {
            change(progress);
        }
    }
}

impl Drop for ShownProgress<'_> {
    fn drop(&mut self) {
        *self.0.progress.lock() = None;
    }
}

impl Heap {
    /// Returns the backend that is vacuuming the heap, and how far it has come.
    pub fn vacuum_progress(&self) -> Option<(Pid, VacuumProgress)> {
        *self.progress.lock()
    }
}
