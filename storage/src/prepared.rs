//! Prepared transactions: ones that have left their backend, and wait for any other to commit or abort them.
//!
//! Nothing about the rows changes. The xids go on running, so the row locks hold and the changes stay invisible. A
//! [`StandIn`] takes over from the backend: it holds the locks, and holds back the horizon.

use std::sync::Arc;

use tuplock_base::{Result, VirtualXid, Xid};
use tuplock_lockmgr::{LockMode, LockTag, Locker, NO_PID, PredicateTarget, Proc, ProcKind, Serializable};

use crate::proc_array::ProcArrayEntry;
use crate::xact::TransactionState;
use crate::{Node, StoreId, Xact};

/// All that a transaction has on a node, its rows aside.
#[derive(Clone, Debug)]
pub struct Holdings {
    pub xid: Xid,
    pub subtransactions: Vec<Xid>,
    pub created: Vec<StoreId>,
    pub dropped: Vec<StoreId>,
    pub locks: Vec<(LockTag, LockMode)>,
    /// Only a serializable transaction has these.
    pub predicate_locks: Option<Vec<PredicateTarget>>,
}

/// A backend with no session. Dropping it releases the locks.
pub struct StandIn {
    node: Arc<Node>,
    backend: Arc<ProcArrayEntry>,
    locker: Locker,
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.node.procs.write(self.locker.proc()).remove(&self.backend);
    }
}

pub struct PreparedXact {
    stand_in: StandIn,
    transaction: TransactionState,
    serializable: Option<Serializable>,
}

impl Xact {
    /// Gives the transaction an xid if it has none. No subtransaction may be open.
    pub fn holdings(&self) -> Result<Holdings> {
        let xid = self.assign_top_xid()?;
        let (created, dropped) = self.created_and_dropped();
        let (locks, predicate_locks) = (self.locker().transaction_locks()?, self.predicate_locks());
        Ok(Holdings { xid, subtransactions: self.xids().split_off(1), created, dropped, locks, predicate_locks })
    }

    /// Does the part of preparing that can fail. Until [`Xact::prepare`], both backends hold the locks.
    pub fn stand_in(&self, holdings: &Holdings) -> Result<StandIn> {
        let (node, database) = (self.node().clone(), self.backend.database);
        let proc = Proc::new(NO_PID, ProcKind::Client, self.proc().clock().clone(), None);
        proc.inherit_origins(self.proc());
        let locker = Locker::new(node.locks().clone(), proc, database);
        locker.stand_in_for(self.virtual_xid(), holdings.xid, &holdings.locks)?;
        let backend = Arc::new(ProcArrayEntry::new(NO_PID, database));
        backend.xid.set(Some(holdings.xid));
        node.procs.write(self.proc()).add(backend.clone());
        Ok(StandIn { node, backend, locker })
    }

    /// Leaves the transaction, without ending it.
    pub fn prepare(&self, stand_in: StandIn) -> PreparedXact {
        let serializable = self.leave_serializable(stand_in.locker.proc());
        let transaction = self.exchange(TransactionState::default());
        self.backend.xid.set(None);
        self.locker().commit_transaction();
        PreparedXact { stand_in, transaction, serializable }
    }

    /// Swaps this backend's transaction, which has done nothing, for a prepared one in order to end it. Drop the
    /// stand-in after that.
    pub fn resume(&self, prepared: PreparedXact) -> StandIn {
        self.exchange(prepared.transaction);
        prepared.serializable.into_iter().for_each(|it| self.enter_serializable(it, self.snapshot()));
        prepared.stand_in
    }

    /// Becomes a transaction that was prepared before a restart, so that its rows can be put back and it can be
    /// prepared again. It has no locks until then.
    pub fn restore(&self, holdings: &Holdings) {
        let xids: Vec<Xid> = [holdings.xid].into_iter().chain(holdings.subtransactions.iter().copied()).collect();
        let virtual_xid = VirtualXid { backend: u32::MAX, local: holdings.xid.0 as u32 };
        self.node().procs.write(self.proc()).revive(&xids);
        self.backend.xid.set(Some(holdings.xid));
        self.backend.begin(virtual_xid);
        if let Some(targets) = &holdings.predicate_locks {
            let transaction = self.node().locks().predicates().restore(self.proc(), virtual_xid, &xids, targets);
            self.enter_serializable(transaction, self.snapshot());
        }
        self.exchange(TransactionState::restored(xids, holdings));
    }
}
