//! Speculative insertion, for `INSERT ... ON CONFLICT`.
//!
//! The inserter has found no conflict, but another may be about to insert the same key. So it inserts a tuple that it
//! can take back, then its index entries, and confirms the tuple only if none of those met a rival. Meanwhile it holds
//! a lock on a *token*, and whoever meets the tuple waits for that lock instead of the whole transaction. Two inserters
//! that meet each other therefore both back off and try again, where plain inserts could deadlock.

use tuplock_base::{CommandId, Result, Tid, Xid};
use tuplock_lockmgr::{LockMode, LockTag};

use super::page::tuple_size;
use super::stats::RowChange;
use super::tuple::Tuple;
use super::{Heap, NewRow, Relation};
use crate::Xact;
use crate::wait::HeldLock;

/// A tuple that is yet to be confirmed or taken back. Only an error that aborts its transaction may just drop it.
#[must_use]
pub struct Speculation<'a> {
    heap: &'a Heap,
    xact: &'a Xact,
    xid: Xid,
    tid: Tid,
    _token_lock: HeldLock<'a>,
}

impl Heap {
    pub async fn insert_speculatively<'a>(
        &'a self,
        xact: &'a Xact,
        relation: Relation<'_>,
        command: CommandId,
        row: NewRow<'_>,
    ) -> Result<Speculation<'a>> {
        let (xid, token) = (xact.assign_xid()?, xact.next_speculative_token());
        let lock = HeldLock::acquire(xact, LockTag::SpeculativeToken { xid, token }, LockMode::Exclusive).await?;
        let mut tuple = Tuple::new(xid, command, tuple_size(row)?);
        tuple.set_speculative_token(token);
        let tid = self.place(xact, relation, tuple, row.bytes)?;
        self.count(xact, RowChange::Insert);
        Ok(Speculation { heap: self, xact, xid, tid, _token_lock: lock })
    }
}

impl Speculation<'_> {
    pub fn tid(&self) -> Tid {
        self.tid
    }

    /// Makes the tuple an ordinary one.
    pub fn confirm(self) {
        self.heap.pages.write(self.xact, self.tid.page).link(self.tid.item, None);
    }

    /// Makes the tuple dead to everyone at once. Its index entries are removed later, like any dead ones.
    pub fn abort(self) {
        self.heap.pages.write(self.xact, self.tid.page).revoke(self.tid.item, self.xid);
        self.heap.count(self.xact, RowChange::Delete);
        self.heap.log_delete(self.xact, self.tid);
    }
}
