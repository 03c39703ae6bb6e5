//! Prepared transactions in the log.
//!
//! A prepare stores the transaction apart, and changes nothing else. Its commit is logged like any other, and removes
//! that entry. A start puts the transaction together again in a backend, and prepares it from there.

use tuplock_base::{Result, Xid};
use tuplock_catalog::{PreparedChanges, PreparedInfo, PreparedRecord};
use tuplock_lockmgr::{LockMode, LockTag, WaitEvent};
use tuplock_storage::Holdings;
use tuplock_storage::durable::{Batch, Kind, Space};

use super::Durable;
use super::commit::keep_new_stores;
use super::stored::{self, Fact};
use crate::backend::Backend;
use crate::two_phase::Decision;

const PREPARED: Space = Space::of(Kind::Prepared, 0);
const KEYS: Space = Space::of(Kind::PreparedEntries, 0);
fn removal(backend: &Backend, xid: Xid) -> Batch {
    let mut changes = Batch::default();
    changes.delete(PREPARED, xid.0);
    changes.delete(KEYS, xid.0);
    changes.clear(backend.xact.prepared_rows(xid));
    changes
}

/// Does now what the commit would otherwise have to, and could fail at.
pub async fn complete_changes(backend: &Backend, xid: Xid) -> Result<()> {
    let mut changes = removal(backend, xid);
    keep_new_stores(backend, &backend.overlay.touched(), &mut changes).await?;
    backend.xact.add_changes(changes);
    Ok(())
}

impl Durable {
    pub async fn prepare(
        &self,
        backend: &Backend,
        label: &PreparedInfo,
        holdings: &Holdings,
        catalog: &PreparedChanges,
    ) -> Result<()> {
        complete_changes(backend, label.xid).await?;
        let mut stores = holdings.created.clone();
        for (tag, mode) in &holdings.locks {
            if let (LockTag::Relation { relation, .. }, LockMode::RowShare | LockMode::RowExclusive) = (tag, mode) {
                stores.extend(backend.catalog().relation(*relation).and_then(|it| it.store));
            }
        }
        stores.sort_unstable();
        stores.dedup();
        let (engine, mut changes, mut count) = (&backend.engine, Batch::default(), 0);
        for heap in stores.into_iter().filter_map(|it| engine.node.heap(it).ok()).filter(|it| it.is_kept()) {
            heap.dump_prepared(&backend.xact, holdings, &mut changes, &mut count).await?;
        }
        let entry = PreparedRecord { label: label.clone(), holdings: holdings.clone(), catalog: catalog.clone() };
        stored::put(&mut changes, PREPARED, label.xid.0, &entry);
        changes.put(KEYS, label.xid.0, &[backend.xact.logged_keys().bytes()]);
        self.directory.append(changes, |changes| {
            engine.node.log_counters(changes);
            Fact::NextOid.put(changes, &engine.next_oid());
        })?;
        backend.proc.wait_uninterrupted(WaitEvent::WalSync, self.directory.flush()).await
    }

    /// Either decision is flushed, whatever `synchronous_commit` says.
    pub async fn finish_prepared(&self, backend: &Backend, xid: Xid, decision: Decision) -> Result<()> {
        match decision {
            Decision::Commit => self.commit(backend).await?,
            Decision::Rollback => self.append(&backend.engine, removal(backend, xid))?,
        }
        backend.proc.wait_uninterrupted(WaitEvent::WalSync, self.directory.flush()).await
    }
}
