//! A node: one lock table, one sequence of xids, and the stores that they govern.

use std::sync::Arc;

use tuplock_base::{MultiXactId, Oid, Pid, Result, Xid, bail};
use tuplock_lockmgr::{Latch, LockManager, Proc};

use crate::durable::{Batch, Kind, Space};
use crate::heap::Oldest;
use crate::multixact::MultiXacts;
use crate::proc_array::ProcArray;
use crate::store::{Store, Stores};
use crate::{BTree, BackendXids, Heap, Member, StoreId, XidStatus};

/// A heap that keeps this many aborted xids or multixacts in memory is due for a vacuum.
const BACKLOG_LIMIT: usize = 20_000;

#[derive(Clone, Copy, Debug)]
pub struct NodeConfig {
    /// Nodes are numbered as in [`Space::node`].
    pub number: u16,
    pub first_xid: Xid,
    pub first_multixact: MultiXactId,
    pub last_store: StoreId,
}

impl Default for NodeConfig {
    /// The defaults are about where a new PostgreSQL cluster stands.
    fn default() -> NodeConfig {
        NodeConfig { number: 0, first_xid: Xid(750), first_multixact: MultiXactId(1), last_store: StoreId(0) }
    }
}

impl NodeConfig {
    /// Reads what [`Node::log_counters`] wrote.
    pub fn stored(number: u16, value: &[u8]) -> Option<NodeConfig> {
        let &[xid, multixact, store, ..] = value.as_chunks().0 else { return None };
        let [xid, multixact, store] = [xid, multixact, store].map(u64::from_le_bytes);
        let (first_xid, first_multixact) = (Xid(xid), MultiXactId(multixact));
        Some(NodeConfig { number, first_xid, first_multixact, last_store: StoreId(store) })
    }
}

/// What `pg_control_checkpoint` reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counters {
    pub next_xid: Xid,
    pub next_multixact: MultiXactId,
    pub next_multixact_offset: u64,
}

pub struct Node {
    number: u16,
    locks: Arc<LockManager>,
    pub(crate) procs: Latch<ProcArray>,
    pub(crate) multixacts: Latch<MultiXacts>,
    pub(crate) stores: Stores,
}

impl Node {
    pub fn new(locks: Arc<LockManager>, config: NodeConfig) -> Arc<Node> {
        Arc::new(Node {
            number: config.number,
            locks,
            procs: Latch::new("ProcArray", ProcArray::new(config.first_xid)),
            multixacts: Latch::new("MultiXactGen", MultiXacts::new(config.first_multixact)),
            stores: Stores::after(config.last_store),
        })
    }

    /// Makes a node with the same rows and ids, and no backends. The original must be idle, and stay so.
    pub fn copy(self: &Arc<Self>, locks: Arc<LockManager>) -> Arc<Node> {
        Arc::new(Node {
            number: self.number,
            locks,
            procs: Latch::new("ProcArray", self.procs.observe().without_backends()),
            multixacts: Latch::new("MultiXactGen", self.multixacts.observe().clone()),
            stores: Stores::copy_of(self),
        })
    }

    /// `gp_segment_id`: -1 for the coordinator or the only node.
    pub fn id(&self) -> i32 {
        i32::from(self.number) - 1
    }

    pub fn locks(&self) -> &Arc<LockManager> {
        &self.locks
    }

    pub fn heap(&self, id: StoreId) -> Result<Arc<Heap>> {
        match self.stores.get(id)? {
            Store::Heap(heap) => Ok(heap),
            Store::BTree(_) => bail!(INTERNAL_ERROR, "store {} is not a heap", id.0),
        }
    }

    pub fn btree(&self, id: StoreId) -> Result<Arc<BTree>> {
        match self.stores.get(id)? {
            Store::BTree(btree) => Ok(btree),
            Store::Heap(_) => bail!(INTERNAL_ERROR, "store {} is not a B-tree", id.0),
        }
    }

    /// Returns `None` for an xid that is in the future, or so old that its status is forgotten.
    pub fn xid_status(&self, xid: Xid) -> Option<XidStatus> {
        let procs = self.procs.observe();
        procs.remembers(xid).then(|| procs.status(xid))
    }

    pub fn backend_xids(&self, pid: Pid) -> BackendXids {
        self.procs.observe().xids_of(pid)
    }

    /// `pg_get_multixact_members`, with its errors.
    pub fn multixact_members(&self, number: u32) -> Result<Vec<Member>> {
        self.multixacts.observe().members_by_number(number)
    }

    pub fn counters(&self) -> Counters {
        let (next_multixact, next_multixact_offset) = self.multixacts.observe().next();
        Counters { next_xid: self.procs.observe().next_xid(), next_multixact, next_multixact_offset }
    }

    /// Returns a fresh id for something that is stored like a heap or a B-tree, but is neither.
    pub fn new_store_id(&self) -> StoreId {
        self.stores.new_id()
    }

    /// Where a data directory has the rows of a heap.
    pub fn rows_of(&self, heap: StoreId) -> Space {
        Space { kind: Kind::Rows, node: self.number, number: heap.0 }
    }

    /// Where a data directory has the keys of a B-tree.
    pub fn keys_of(&self, btree: StoreId) -> Space {
        Space { kind: Kind::Entries, ..self.rows_of(btree) }
    }

    /// Keeps the ids that are handed out so far from being used again after a restart.
    pub fn log_counters(&self, changes: &mut Batch) {
        let Counters { next_xid, next_multixact, .. } = self.counters();
        let counters = [next_xid.0, next_multixact.0, self.stores.last_id().0].map(u64::to_le_bytes);
        changes.put(Space { kind: Kind::Counters, node: self.number, number: 0 }, 0, &[counters.as_flattened()]);
    }

    /// Whether `heap` should be vacuumed, however few dead rows it has, so that the node can forget old aborted xids
    /// and multixacts. This takes the place of PostgreSQL's vacuum against wraparound, and goes for every heap:
    /// temporary ones and those of templates too.
    pub fn is_held_back_by(&self, heap: &Heap) -> bool {
        let needed = heap.oldest_needed();
        self.counters().next_multixact.0.saturating_sub(needed.multixact.0) > BACKLOG_LIMIT as u64
            || self.procs.observe().aborts_since(needed.xid).nth(BACKLOG_LIMIT).is_some()
    }

    /// Nothing older than this will be written into a tuple of `database` from now on.
    pub(crate) fn oldest_in_use(&self, proc: &Proc, database: Oid) -> Oldest {
        let mut multixacts = self.multixacts.write(proc);
        let procs = self.procs.read(proc);
        let multixact = multixacts.oldest_running(|xid| procs.status(xid) == XidStatus::InProgress);
        Oldest { xid: procs.horizon(database), multixact }
    }

    /// Drops the aborted xids and the multixacts that every heap has been vacuumed past.
    pub(crate) fn forget_settled(&self, proc: &Proc) {
        if let Some(needed) = self.stores.heaps().iter().map(|heap| heap.oldest_needed()).reduce(Oldest::min) {
            self.multixacts.write(proc).forget_below(needed.multixact);
            self.procs.write(proc).forget_aborts_below(needed.xid);
        }
    }
}
