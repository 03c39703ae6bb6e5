//! Snapshots, and the horizon that they hold back.
//!
//! A snapshot is the set of transactions that had ended when it was taken: all below `xmin`, none from `xmax` on, and
//! between the two all but those listed. With 7 and 9 running, and 8 and 10 ended, it is `7:11:7,9`.
//!
//! While a snapshot exists its backend publishes an xmin no newer than the snapshot's. The oldest such xmin in a
//! database is its *horizon*: a row version deleted below the horizon is invisible to everyone, and may be removed.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use smallvec::SmallVec;
use tuplock_base::{CommandId, Xid};

use crate::proc_array::{ProcArray, ProcArrayEntry};

/// A snapshot is cheap to clone. It counts towards `backend_xmin` until its last clone is dropped.
#[derive(Clone, Debug)]
pub struct Snapshot {
    taken: Rc<Taken>,
    command: CommandId,
}

#[derive(Debug)]
struct Taken {
    xmin: Xid,
    xmax: Xid,
    running: SmallVec<[Xid; 8]>,
    registry: Rc<Snapshots>,
}

/// What another backend needs to have the same snapshot.
#[derive(Clone, Debug)]
pub struct SnapshotImage {
    xmax: Xid,
    running: SmallVec<[Xid; 8]>,
}

impl Snapshot {
    pub fn image(&self) -> SnapshotImage {
        SnapshotImage { xmax: self.taken.xmax, running: self.taken.running.clone() }
    }

    #[inline]
    pub fn xmin(&self) -> Xid {
        self.taken.xmin
    }

    pub fn xmax(&self) -> Xid {
        self.taken.xmax
    }

    /// The xids below `xmax` that were running, in order. Those of subtransactions are among them.
    pub fn running(&self) -> &[Xid] {
        &self.taken.running
    }

    /// Of its own transaction's changes, a snapshot sees those of the commands before this one.
    pub fn command(&self) -> CommandId {
        self.command
    }

    /// The same view of other transactions, for a later command of this one.
    pub fn at_command(&self, command: CommandId) -> Snapshot {
        Snapshot { taken: self.taken.clone(), command }
    }

    /// Whether `xid` had committed or aborted when the snapshot was taken.
    #[inline]
    pub fn had_ended(&self, xid: Xid) -> bool {
        let taken = &*self.taken;
        xid < taken.xmin || (xid < taken.xmax && taken.running.binary_search(&xid).is_err())
    }
}

impl Drop for Taken {
    fn drop(&mut self) {
        self.registry.unregister(self.xmin);
    }
}

/// One backend's snapshots, and what it knows of the horizon.
#[derive(Debug)]
pub(crate) struct Snapshots {
    backend: Arc<ProcArrayEntry>,
    /// The xmins are in order, oldest first.
    xmins: RefCell<Vec<Xid>>,
    /// An old horizon is merely cautious, so it is computed again at most once per snapshot.
    horizon: Cell<Xid>,
    horizon_is_fresh: Cell<bool>,
}

impl Snapshots {
    pub fn new(backend: Arc<ProcArrayEntry>) -> Rc<Snapshots> {
        let (xmins, horizon, horizon_is_fresh) = Default::default();
        Rc::new(Snapshots { backend, xmins, horizon, horizon_is_fresh })
    }

    pub fn take(self: &Rc<Self>, procs: &ProcArray, command: CommandId) -> Snapshot {
        let (xmax, running) = procs.in_progress();
        self.register(SnapshotImage { xmax, running: running.collect() }, command)
    }

    pub fn register(self: &Rc<Self>, SnapshotImage { xmax, running }: SnapshotImage, command: CommandId) -> Snapshot {
        let xmin = running.first().copied().unwrap_or(xmax);
        let mut xmins = self.xmins.borrow_mut();
        let position = xmins.partition_point(|&other| other <= xmin);
        if position == 0 {
            self.backend.xmin.set(Some(xmin));
        }
        xmins.insert(position, xmin);
        self.expire_horizon();
        Snapshot { taken: Rc::new(Taken { xmin, xmax, running, registry: self.clone() }), command }
    }

    fn unregister(&self, xmin: Xid) {
        let mut xmins = self.xmins.borrow_mut();
        if let Some(position) = xmins.iter().rposition(|&other| other == xmin) {
            xmins.remove(position);
            if position == 0 {
                self.backend.xmin.set(xmins.first().copied());
            }
        }
    }

    pub fn expire_horizon(&self) {
        self.horizon_is_fresh.set(false);
    }

    pub fn is_behind_horizon(&self, xid: Xid, compute_horizon: impl FnOnce() -> Xid) -> bool {
        if xid >= self.horizon.get() && !self.horizon_is_fresh.replace(true) {
            self.horizon.set(compute_horizon().max(self.horizon.get()));
        }
        xid < self.horizon.get()
    }
}
