//! Tells a panic that harms only its session from one that may have left shared state half changed.

use std::cell::Cell;
use std::thread;

thread_local! {
    static WAS_INTERRUPTED: Cell<bool> = const { Cell::new(false) };
}

/// A guard that lives while state that other sessions rely on is being changed.
#[must_use]
pub struct CriticalSection {
    /// The cleanup after a panic enters sections too, and those do not count as interrupted.
    began_in_panic: bool,
}

impl CriticalSection {
    #[inline]
    pub fn enter() -> CriticalSection {
        CriticalSection { began_in_panic: thread::panicking() }
    }

    /// Whether a panic on this thread has ever cut a critical section short.
    pub fn was_interrupted() -> bool {
        WAS_INTERRUPTED.get()
    }
}

impl Drop for CriticalSection {
    #[inline]
    fn drop(&mut self) {
        if thread::panicking() && !self.began_in_panic {
            WAS_INTERRUPTED.set(true);
        }
    }
}
