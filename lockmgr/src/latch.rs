//! Latches, which PostgreSQL calls lightweight locks: they guard a shared structure for a few instructions.
//!
//! A latch has no deadlock detection and no timeout, and waiting for one blocks the thread. So it is never held
//! across an `await`, never taken twice, and several are always taken in one agreed order.

use std::ops::{Deref, DerefMut};

pub use parking_lot::RwLockReadGuard as SharedGuard;
use parking_lot::{RwLock, RwLockWriteGuard};
use tuplock_base::CriticalSection;

use crate::{Proc, WaitEvent};

/// Most holders are gone within this many tries, which cost far less than going to sleep.
const SPINS: u32 = 64;

#[derive(Debug)]
pub struct Latch<T> {
    name: &'static str,
    lock: RwLock<T>,
}

/// A panic while this is held may leave the structure half changed, and so stops the server.
pub struct ExclusiveGuard<'a, T> {
    _section: CriticalSection,
    guard: RwLockWriteGuard<'a, T>,
}

impl<T> Deref for ExclusiveGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.guard
    }
}

impl<T> DerefMut for ExclusiveGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.guard
    }
}

impl<T> Latch<T> {
    /// `name` is PostgreSQL's for the corresponding LWLock, such as `ProcArray` or `BufferContent`.
    pub const fn new(name: &'static str, value: T) -> Latch<T> {
        Latch { name, lock: RwLock::new(value) }
    }

    #[inline]
    pub fn read(&self, proc: &Proc) -> SharedGuard<'_, T> {
        self.lock.try_read().unwrap_or_else(|| self.contend(proc, || self.lock.try_read(), || self.lock.read()))
    }

    #[inline]
    pub fn write(&self, proc: &Proc) -> ExclusiveGuard<'_, T> {
        let guard =
            self.lock.try_write().unwrap_or_else(|| self.contend(proc, || self.lock.try_write(), || self.lock.write()));
        ExclusiveGuard { _section: CriticalSection::enter(), guard }
    }

    /// Latches for a reader that is not a backend, and so has nowhere to show a wait event.
    pub fn observe(&self) -> SharedGuard<'_, T> {
        self.lock.read()
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.lock.get_mut()
    }

    #[cold]
    fn contend<G>(&self, proc: &Proc, attempt: impl Fn() -> Option<G>, sleep: impl FnOnce() -> G) -> G {
        for _ in 0..SPINS {
            std::hint::spin_loop();
            if let Some(guard) = attempt() {
                return guard;
            }
        }
        let _published = proc.publish(WaitEvent::LWLock(self.name));
        sleep()
    }
}
