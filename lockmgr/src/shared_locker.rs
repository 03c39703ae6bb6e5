//! The part of a backend's locking state that other backends can see.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tuplock_base::{Pid, VirtualXid, Xid};

use crate::fast_path::{FastPath, Slots};
use crate::wakeup::Followers;
use crate::{LockTag, Proc};

pub(crate) struct SharedLocker {
    /// The first half of the backend's virtual xids. No two live backends share a number.
    pub number: u32,
    pub proc: Arc<Proc>,
    pub fast_path: FastPath,
    /// The ids of the prepared transaction that this backend stands in for, if it does.
    pub prepared: OnceLock<(VirtualXid, Xid)>,
    /// The lock that the backend waits for. It changes only while that lock's partition is latched.
    awaited: Mutex<Option<LockTag>>,
    /// The backends to wake next. They are kept here from a grant until this backend notices it.
    followers: Mutex<Followers>,
}

impl SharedLocker {
    pub fn new(number: u32, proc: Arc<Proc>, fast_path: FastPath) -> Arc<SharedLocker> {
        let (prepared, awaited, followers) = Default::default();
        Arc::new(SharedLocker { number, proc, fast_path, prepared, awaited, followers })
    }

    pub fn pid(&self) -> Pid {
        self.proc.pid()
    }

    pub fn is(&self, other: &SharedLocker) -> bool {
        std::ptr::eq(self, other)
    }

    /// The second half of the virtual xid is 0 between transactions.
    pub fn virtual_xid(&self, slots: &Slots) -> VirtualXid {
        let own = VirtualXid { backend: self.number, local: slots.transaction.map_or(0, |lock| lock.local) };
        self.prepared.get().map_or(own, |(virtual_xid, _)| *virtual_xid)
    }

    pub fn awaited(&self) -> Option<LockTag> {
        *self.awaited.lock()
    }

    pub fn start_waiting(&self, tag: LockTag) {
        *self.awaited.lock() = Some(tag);
    }

    /// Stops the backend from showing as waiting, however long its thread takes to run it. The event is cleared first,
    /// since the backend may move on to its next wait as soon as `awaited` is empty.
    pub fn stop_waiting(&self, followers: Followers) {
        self.proc.clear_wait_event();
        *self.followers.lock() = followers;
        *self.awaited.lock() = None;
    }

    pub fn take_followers(&self) -> Followers {
        std::mem::take(&mut self.followers.lock())
    }
}
