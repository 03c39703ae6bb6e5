//! A transaction on all nodes at once.
//!
//! Its snapshot is one on each node, taken together, and its commit is published on each node together. So a reader
//! sees all of another transaction or none of it, which is what Cloudberry's distributed snapshots achieve.

use std::rc::Rc;
use std::sync::atomic::Ordering::SeqCst;

use tuplock_base::{Result, Xid};
use tuplock_lockmgr::{LockMode, LockTag, Owner};

use crate::backend::Backend;
use crate::transaction::View;

impl Backend {
    /// Gives the transaction its distributed id, if this is a dispatcher and it has none.
    pub fn assign_dxid(&self) -> Result<()> {
        let dxid = &self.session.activity.membership.dxid;
        if let Some(cluster) = self.engine.cluster.as_ref().filter(|_| self.is_dispatcher() && dxid.load(SeqCst) == 0) {
            let id = cluster.last_dxid.fetch_add(1, SeqCst) + 1;
            self.xact.locker().try_acquire(LockTag::DistributedXid(Xid(id)), LockMode::Exclusive, Owner::Level(0))?;
            dxid.store(id, SeqCst);
        }
        Ok(())
    }

    pub fn forget_dxid(&self) {
        if self.is_dispatcher() {
            self.session.activity.membership.dxid.store(0, SeqCst);
        }
    }

    /// What `take` gives on each segment, at one instant.
    #[inline]
    pub fn distributed_view(&self, take: fn(&Backend) -> Result<View>) -> Result<Option<Rc<[View]>>> {
        let Some(cluster) = self.engine.cluster.as_ref().filter(|_| self.is_dispatcher()) else { return Ok(None) };
        let _gate = cluster.gate.read();
        self.workers().iter().map(|worker| take(worker)).collect::<Result<_>>().map(Some)
    }

    /// Commits on every node. `publish` runs when all have, and before any lock goes. The coordinator's go last.
    pub fn commit_everywhere(&self, publish: impl FnOnce()) {
        fn commit(workers: &[Rc<Backend>], publish: &mut dyn FnMut()) {
            match workers.split_first() {
                Some((first, rest)) => first.xact.commit(|| commit(rest, publish)),
                None => publish(),
            }
        }
        let Some(cluster) = self.engine.cluster.as_ref().filter(|_| self.is_dispatcher()) else {
            return self.xact.commit(publish);
        };
        let has_written = self.workers().iter().any(|worker| worker.xact.top_xid().is_some());
        let mut pending = Some((publish, has_written.then(|| cluster.gate.write())));
        self.xact.commit(|| {
            commit(self.workers(), &mut || pending.take().into_iter().for_each(|(publish, _gate)| publish()))
        });
    }
}
