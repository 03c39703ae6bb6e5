//! Which transactions are running, how the others ended, and how far back each backend still looks.
//!
//! There is no commit log. An xid that was handed out is *running* or *aborted* if it is listed as such, and
//! *committed* otherwise. An aborted xid is listed until vacuum has settled every tuple that names it, so memory stays
//! flat.
//!
//! A subtransaction that commits goes on running: its fate is its parent's. One that aborts is aborted at once.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

use tuplock_base::{Oid, Pid, VirtualXid, Xid};
use tuplock_lockmgr::NO_PID;

/// Xids whose low 32 bits are below this have a special meaning to clients.
const FIRST_NORMAL_XID: u32 = 3;
/// This many aborted xids are remembered even when no tuple needs them, for users who ask about a recent one.
const ABORTS_KEPT: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum XidStatus {
    InProgress,
    Committed,
    Aborted,
}

/// What a transaction does, where that lets others ignore its snapshots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatusFlag {
    /// A plain VACUUM. It holds back no horizon, and no concurrent index build waits for its snapshots.
    Vacuum,
    /// A concurrent build of an index with no expression and no predicate, which reads no other table. Other
    /// concurrent builds do not wait for its snapshots.
    SafeIndexBuild,
}

/// `backend_xid` and `backend_xmin` of `pg_stat_activity`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BackendXids {
    pub xid: Option<Xid>,
    pub xmin: Option<Xid>,
}

/// An `Option<Xid>` that one backend writes and all may read.
#[derive(Debug, Default)]
pub(crate) struct PublishedXid(AtomicU64);

impl PublishedXid {
    pub fn get(&self) -> Option<Xid> {
        Some(Xid(self.0.load(SeqCst))).filter(|xid| xid.0 != 0)
    }

    pub fn set(&self, xid: Option<Xid>) {
        self.0.store(xid.map_or(0, |xid| xid.0), SeqCst);
    }
}

/// What a backend tells the others about its transaction.
#[derive(Debug, Default)]
pub(crate) struct ProcArrayEntry {
    pub pid: Pid,
    pub database: Oid,
    pub xid: PublishedXid,
    /// The oldest xmin of the backend's snapshots. It is first set under the latch, so no horizon can pass it unseen.
    pub xmin: PublishedXid,
    virtual_xid: AtomicU64,
    vacuuming: AtomicBool,
    building_safe_index: AtomicBool,
}

impl ProcArrayEntry {
    pub fn new(pid: Pid, database: Oid) -> ProcArrayEntry {
        ProcArrayEntry { pid, database, ..ProcArrayEntry::default() }
    }

    pub fn begin(&self, vxid: VirtualXid) {
        self.virtual_xid.store(u64::from(vxid.backend) << 32 | u64::from(vxid.local), SeqCst);
    }

    pub fn declare(&self, activity: Option<StatusFlag>) {
        self.vacuuming.store(activity == Some(StatusFlag::Vacuum), SeqCst);
        self.building_safe_index.store(activity == Some(StatusFlag::SafeIndexBuild), SeqCst);
    }

    pub fn virtual_xid(&self) -> VirtualXid {
        let packed = self.virtual_xid.load(SeqCst);
        VirtualXid { backend: (packed >> 32) as u32, local: packed as u32 }
    }
}

#[derive(Debug)]
pub(crate) struct ProcArray {
    backends: Vec<Arc<ProcArrayEntry>>,
    next_xid: Xid,
    /// Just past the newest xid that has ended: a snapshot's xmax.
    ended_below: Xid,
    /// Each running xid, with that of its top-level transaction.
    running: BTreeMap<Xid, Xid>,
    aborted: BTreeSet<Xid>,
    /// Below this, an aborted xid may be missing from `aborted`.
    forgotten_below: Xid,
}

fn first_normal_from(xid: u64) -> Xid {
    Xid(xid + u64::from(FIRST_NORMAL_XID.saturating_sub(xid as u32)))
}

impl ProcArray {
    pub fn new(first_xid: Xid) -> ProcArray {
        let first = first_normal_from(first_xid.0);
        ProcArray {
            backends: Vec::new(),
            next_xid: first,
            ended_below: first,
            running: BTreeMap::new(),
            aborted: BTreeSet::new(),
            forgotten_below: Xid(0),
        }
    }

    pub fn without_backends(&self) -> ProcArray {
        ProcArray { backends: Vec::new(), running: self.running.clone(), aborted: self.aborted.clone(), ..*self }
    }

    pub fn add(&mut self, backend: Arc<ProcArrayEntry>) {
        self.backends.push(backend);
    }

    pub fn remove(&mut self, backend: &Arc<ProcArrayEntry>) {
        self.backends.retain(|other| !Arc::ptr_eq(other, backend));
    }

    pub fn next_xid(&self) -> Xid {
        self.next_xid
    }

    /// Hands out an xid, to a subtransaction of `top` if that is given.
    pub fn assign(&mut self, top: Option<Xid>) -> Xid {
        let xid = self.next_xid;
        self.next_xid = first_normal_from(xid.0 + 1);
        self.running.insert(xid, top.unwrap_or(xid));
        xid
    }

    /// Lists again the xids of a transaction that was prepared before a restart. The top-level one is the first.
    pub fn revive(&mut self, xids: &[Xid]) {
        self.running.extend(xids.iter().map(|&xid| (xid, xids[0])));
    }

    /// Ends a transaction and its subtransactions in one step, so no snapshot sees only some of them.
    pub fn end(&mut self, xids: &[Xid], status: XidStatus) {
        for xid in xids {
            self.running.remove(xid);
            self.ended_below = self.ended_below.max(first_normal_from(xid.0 + 1));
        }
        if status == XidStatus::Aborted {
            self.aborted.extend(xids);
        }
    }

    pub fn status(&self, xid: Xid) -> XidStatus {
        if self.running.contains_key(&xid) {
            XidStatus::InProgress
        } else if self.aborted.contains(&xid) {
            XidStatus::Aborted
        } else {
            XidStatus::Committed
        }
    }

    pub fn remembers(&self, xid: Xid) -> bool {
        (self.forgotten_below..self.next_xid).contains(&xid) || self.running.contains_key(&xid)
    }

    /// The top-level transaction of an xid that is still running.
    pub fn top_of(&self, xid: Xid) -> Option<Xid> {
        self.running.get(&xid).copied()
    }

    /// Returns the top-level transaction of a running xid, if that transaction is prepared or about to be.
    pub fn prepared_top_of(&self, xid: Xid) -> Option<Xid> {
        self.top_of(xid).filter(|&top| self.backends.iter().any(|it| it.pid == NO_PID && it.xid.get() == Some(top)))
    }

    /// A snapshot's xmax, and the xids below it that are running, in order.
    pub fn in_progress(&self) -> (Xid, impl Iterator<Item = Xid>) {
        (self.ended_below, self.running.range(..self.ended_below).map(|(&xid, _)| xid))
    }

    /// Every xid below this that touched `database` has ended, and all of its snapshots, present and future, see so.
    pub fn horizon(&self, database: Oid) -> Xid {
        self.horizon_among(|it| it.database == database)
    }

    pub fn horizon_among(&self, counts: impl Fn(&ProcArrayEntry) -> bool) -> Xid {
        let watchers = self.backends.iter().filter(|it| counts(it));
        let oldest = |it: &Arc<ProcArrayEntry>| [it.xid.get(), it.xmin.get().filter(|_| !it.vacuuming.load(SeqCst))];
        watchers.flat_map(oldest).flatten().fold(self.ended_below, Xid::min)
    }

    /// The transactions in the database of `asker` that have a snapshot whose xmin is `limit` or older.
    pub fn older_snapshots(&self, asker: &ProcArrayEntry, limit: Xid) -> Vec<VirtualXid> {
        let others = self.backends.iter().filter(|it| it.database == asker.database && it.pid != asker.pid);
        others
            .filter(|it| !it.vacuuming.load(SeqCst) && !it.building_safe_index.load(SeqCst))
            .filter(|it| it.xmin.get().is_some_and(|xmin| xmin <= limit))
            .map(|it| it.virtual_xid())
            .collect()
    }

    pub fn xids_of(&self, pid: Pid) -> BackendXids {
        let backend = self.backends.iter().find(|it| it.pid == pid);
        backend.map(|it| BackendXids { xid: it.xid.get(), xmin: it.xmin.get() }).unwrap_or_default()
    }

    /// The backend whose top-level transaction is `xid`.
    pub fn pid_of(&self, xid: Xid) -> Option<Pid> {
        self.backends.iter().find(|it| it.xid.get() == Some(xid)).map(|it| it.pid)
    }

    pub fn aborts_since(&self, xid: Xid) -> impl Iterator<Item = &Xid> {
        self.aborted.range(xid..)
    }

    /// Call this once no tuple depends on the status of an xid below `limit`.
    pub fn forget_aborts_below(&mut self, limit: Xid) {
        while self.aborted.len() > ABORTS_KEPT
            && let Some(&oldest) = self.aborted.first().filter(|&&oldest| oldest < limit)
        {
            self.aborted.remove(&oldest);
            self.forgotten_below = self.forgotten_below.max(Xid(oldest.0 + 1));
        }
    }
}
