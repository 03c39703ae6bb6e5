//! Who waits for whom, on every node.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use rustc_hash::FxHashMap;
use tuplock_base::Pid;
use tuplock_lockmgr::{Blockage, Blocking, LockMode, LockTag, Proc};

use crate::activity::Activity;
use crate::engine::Engine;

/// A session's process on one node.
#[derive(Clone)]
pub struct Party {
    pub pid: Pid,
    pub session: Arc<Activity>,
    /// Its distributed transaction when the waits were read, or 0 if it had none.
    pub dxid: u64,
}

pub struct Wait {
    pub node: i32,
    pub waiter: Party,
    pub holder: Party,
    pub tag: LockTag,
    pub mode: LockMode,
    pub blockage: Blockage,
}

impl Party {
    pub fn session_id(&self) -> i32 {
        self.session.distributed.session_id
    }
}

impl Wait {
    /// Whether Cloudberry makes an edge of it.
    pub fn is_reported(&self) -> bool {
        self.blockage == Blockage::Held
    }

    /// Whether Cloudberry takes its lock to be held until the holder's transaction ends.
    pub fn is_solid(&self) -> bool {
        matches!(self.tag, LockTag::Transaction(_) | LockTag::Relation { .. })
    }
}

impl Engine {
    /// A session's process on each node, in the order of the nodes.
    pub fn procs_of(&self, pid: Pid) -> Vec<Arc<Proc>> {
        let procs = |it: Arc<Activity>| [std::slice::from_ref(&it.proc), &it.distributed.workers].concat();
        self.sessions.get(pid).map_or(Vec::new(), procs)
    }
}

/// Every process, on any node, by its pid.
pub fn parties(engine: &Engine) -> FxHashMap<Pid, Party> {
    let mut parties = FxHashMap::default();
    for session in engine.sessions.all() {
        let dxid = session.distributed.dxid.load(SeqCst);
        for pid in session.distributed.workers.iter().chain([&session.proc]).map(|proc| proc.pid()) {
            parties.insert(pid, Party { pid, session: session.clone(), dxid });
        }
    }
    parties
}

/// The coordinator's waits come first. Nodes are read in turn, so a wait counts only if both its transactions
/// lasted all that time.
pub fn waits(engine: &Engine) -> Vec<Wait> {
    let before = parties(engine);
    let found: Vec<_> = engine.nodes().map(|node| (node.id(), node.locks().blockings())).collect();
    let party = |pid| before.get(&pid).filter(|it| it.dxid == it.session.distributed.dxid.load(SeqCst)).cloned();
    let wait = |node, Blocking { waiter, holder, tag, mode, blockage }| {
        Some(Wait { node, waiter: party(waiter)?, holder: party(holder)?, tag, mode, blockage })
    };
    found.into_iter().flat_map(|(node, all)| all.into_iter().filter_map(move |it| wait(node, it))).collect()
}
