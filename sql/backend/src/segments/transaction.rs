//! A transaction on all nodes at once.
//!
//! Its snapshot is one on each node, taken together, and its commit is published on each node together. So a reader
//! sees all of another transaction or none of it, which is what Cloudberry's distributed snapshots achieve.

use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use tuplock_base::{Result, Xid};
use tuplock_catalog::overlay::Mark;
use tuplock_lockmgr::{Instant, LockMode, LockTag, Owner};
use tuplock_storage::{StatusFlag, Xact};

use super::Cluster;
use crate::backend::Backend;
use crate::snapshots::ReadView;

/// The backends that take part in a transaction: a dispatcher and its workers, or else one backend alone.
#[derive(Clone, Copy)]
pub struct Participants<'a>(pub(super) &'a Backend);

impl<'a> Participants<'a> {
    /// Shows a statement as the one that each of them runs.
    pub fn start_query(self, text: Arc<str>) {
        self.0.workers().iter().for_each(|worker| worker.proc.start_query(text.clone()));
        self.0.proc.start_query(text);
    }

    pub fn declare(self, flag: StatusFlag) {
        self.xacts().for_each(|xact| xact.declare(flag));
    }

    pub(crate) fn xacts(self) -> impl Iterator<Item = &'a Xact> {
        self.0.with_workers().map(|node| &node.xact)
    }

    pub(crate) fn begin(self, now: Instant) {
        for node in self.0.with_workers() {
            node.transaction.begin(now);
            node.xact.begin();
        }
    }

    pub(crate) fn enter_level(self, mark: Mark) {
        for node in self.0.with_workers() {
            node.xact.begin_subtransaction();
            node.transaction.push_level(mark);
        }
    }

    /// The caller has taken its own level off already.
    pub(crate) fn end_level(self, end: fn(&Xact)) {
        for worker in self.0.workers() {
            worker.transaction.pop_level();
            end(&worker.xact);
        }
        end(&self.0.xact);
    }

    pub(crate) fn release_snapshots(self) {
        self.0.with_workers().for_each(|node| node.transaction.snapshots.release());
    }

    pub(crate) fn abort(self) {
        self.0.workers().iter().for_each(|worker| worker.xact.abort());
        self.0.xact.abort();
    }

    pub(crate) fn finish(self) {
        self.0.with_workers().for_each(|node| node.transaction.finish());
        if self.0.is_dispatcher() {
            self.0.session.activity.distributed.dxid.store(0, SeqCst);
        }
    }

    #[inline]
    fn cluster(self) -> Option<&'a Cluster> {
        self.0.engine.cluster.as_ref().filter(|_| self.0.is_dispatcher())
    }

    /// Gives the transaction its distributed id, if this is a dispatcher and it has none.
    pub fn assign_dxid(self) -> Result<()> {
        let dxid = &self.0.session.activity.distributed.dxid;
        if let Some(cluster) = self.cluster().filter(|_| dxid.load(SeqCst) == 0) {
            let id = cluster.last_dxid.fetch_add(1, SeqCst) + 1;
            self.0.xact.locker().try_acquire(LockTag::DistributedXid(Xid(id)), LockMode::Exclusive, Owner::Level(0))?;
            dxid.store(id, SeqCst);
        }
        Ok(())
    }

    /// What `take` gives on each segment, at one instant.
    #[inline]
    pub(crate) fn views(self, take: fn(&Backend) -> Result<ReadView>) -> Result<Option<Rc<[ReadView]>>> {
        let Some(cluster) = self.cluster() else { return Ok(None) };
        let _gate = cluster.gate.read();
        self.0.workers().iter().map(|worker| take(worker)).collect::<Result<_>>().map(Some)
    }

    /// Commits on every node. `publish` runs when all have, and before any lock goes. The coordinator's locks go last.
    pub(crate) fn commit(self, publish: impl FnOnce()) {
        fn commit(workers: &[Rc<Backend>], publish: &mut dyn FnMut()) {
            match workers.split_first() {
                Some((first, rest)) => first.xact.commit(|| commit(rest, publish)),
                None => publish(),
            }
        }
        let Some(cluster) = self.cluster() else {
            return self.0.xact.commit(publish);
        };
        let has_written = self.0.workers().iter().any(|worker| worker.xact.top_xid().is_some());
        let mut pending = Some((publish, has_written.then(|| cluster.gate.write())));
        self.0.xact.commit(|| {
            commit(self.0.workers(), &mut || pending.take().into_iter().for_each(|(publish, _gate)| publish()))
        });
    }
}
