//! Logs a transaction. It stays invisible, and keeps its locks, until that is flushed.

use std::collections::BTreeSet;
use std::sync::Arc;

use tuplock_base::{Oid, Result};
use tuplock_catalog::object::is_temporary;
use tuplock_catalog::{ClusterCatalog, Object, Persistence, Relation};
use tuplock_lockmgr::WaitEvent;
use tuplock_storage::durable::Batch;

use super::Durable;
use super::stored::{self, Fact};
use crate::backend::Backend;
use crate::engine::Engine;

impl Durable {
    pub async fn commit(&self, backend: &Backend) -> Result<()> {
        if backend.with_workers().all(|node| node.xact.top_xid().is_none() && !node.xact.has_changes()) {
            return Ok(());
        }
        let (engine, mut changes, touched) = (&backend.engine, backend.xact.take_changes(), backend.overlay.touched());
        // One entry of the log has the changes on all segments, so a crash keeps all or none.
        backend.workers().iter().for_each(|worker| changes.extend(worker.xact.take_changes()));
        if touched.is_empty() {
            self.append(engine, changes)?;
        } else {
            keep_new_stores(backend, &touched, &mut changes).await?;
            // Two transactions can change different parts of one object. The later entry must have both.
            let mut logged = self.logged.lock();
            let mut after = logged.clone();
            backend.overlay.apply_to(&mut after);
            log_objects(&logged, &after, &touched, &mut changes);
            Fact::NextOid.put(&mut changes, &engine.next_oid());
            self.append(engine, changes)?;
            *logged = after;
        }
        if !backend.session.settings.values().synchronous_commit {
            return Ok(());
        }
        backend.proc.wait_uninterrupted(WaitEvent::WalSync, self.directory.flush()).await
    }

    /// The counters are read in the log's order, so those that come last are the highest.
    pub fn append(&self, engine: &Engine, changes: Batch) -> Result<()> {
        self.directory.append(changes, |changes| engine.nodes().for_each(|node| node.log_counters(changes)))
    }
}

/// A store is logged whole by the transaction that makes it a permanent relation's.
pub(crate) async fn keep_new_stores(
    backend: &Backend,
    touched: &BTreeSet<(Oid, Oid)>,
    changes: &mut Batch,
) -> Result<()> {
    let mut cluster = backend.engine.catalog.cluster();
    backend.overlay.apply_to(&mut cluster);
    for (database, oid) in touched {
        if let Some(relation) = cluster.catalog(*database).relation(*oid)
            && relation.persistence == Persistence::Permanent
        {
            keep(backend, relation, changes).await?;
        }
    }
    Ok(())
}

/// Adds the relation's rows or keys to `changes`, unless they are logged already, and has them logged from now on.
pub async fn keep(backend: &Backend, relation: &Relation, changes: &mut Batch) -> Result<()> {
    for node in backend.with_workers() {
        if relation.has_heap() {
            let heap = node.heap(relation)?;
            if !heap.is_kept() {
                heap.dump(&node.xact, changes).await?;
                heap.keep();
            }
        } else if has_stored_keys(relation) {
            let btree = node.btree(relation)?;
            if !btree.is_kept() {
                btree.dump(&node.xact, changes).await?;
                btree.keep();
            }
        }
    }
    Ok(())
}

pub fn log_objects(
    before: &ClusterCatalog,
    after: &ClusterCatalog,
    touched: &BTreeSet<(Oid, Oid)>,
    changes: &mut Batch,
) {
    for &(database, oid) in touched {
        let (old, new) = (before.catalog(database), after.catalog(database));
        match (old.get(oid), new.get(oid)) {
            (_, Some(object)) if is_temporary(&new, object) => {}
            (old, Some(object)) if stored::is_as_built(object) && old.is_none_or(stored::is_as_built) => {}
            (Some(Object::Relation(old)), Some(object @ Object::Relation(new)))
                if !Arc::ptr_eq(&old.statistics, &new.statistics) =>
            {
                // What was logged in place for the old statistics must not hide the new ones.
                stored::put_statistics(changes, database, new);
                stored::put_object(changes, database, object);
            }
            (_, Some(object)) => stored::put_object(changes, database, object),
            (Some(Object::Database(_)), None) => {
                changes.delete(stored::objects_of(Oid::INVALID), oid.0.into());
                changes.clear(stored::objects_of(oid));
                changes.clear(stored::sequences_of(oid));
            }
            (Some(object), None) => {
                let home = if object.namespace().is_shared() { Oid::INVALID } else { database };
                changes.delete(stored::objects_of(home), oid.0.into());
            }
            (None, None) => {}
        }
    }
}

pub fn has_stored_keys(relation: &Relation) -> bool {
    let Some(index) = relation.as_index().filter(|_| relation.store.is_some()) else { return false };
    index.method.has_entries && (index.predicate.is_some() || index.key_columns().is_none())
}
