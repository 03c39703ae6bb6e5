//! Prepared transactions in the log.
//!
//! A prepare stores the transaction apart, and changes nothing else. Its commit is logged like any other, and removes
//! that entry. A start puts the transaction together again in a backend, and prepares it from there.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use tuplock_base::{Result, Xid};
use tuplock_lockmgr::{LockMode, LockTag, WaitEvent};
use tuplock_storage::durable::{Batch, Kind, Opened, Space};
use tuplock_storage::{Holdings, PreparedTuple, StoredKeys};

use super::commit::{keep, keep_new_stores};
use super::open::worker;
use super::schema::StoredForm;
use super::stored::{self, Fact};
use super::{Durable, indexes};
use crate::backend::Backend;
use crate::catalog::overlay::PreparedChanges;
use crate::catalog::{Object, Persistence, Relation};
use crate::engine::Engine;
use crate::two_phase::{Decision, Label};

const PREPARED: Space = Space::of(Kind::Prepared, 0);
const KEYS: Space = Space::of(Kind::PreparedEntries, 0);
/// The ids of a transaction's tuples in unlogged tables, which are stored only from a clean stop to the next start.
const UNLOGGED: Range<u64> = 1 << 62..1 << 63;

pub(super) struct Entry {
    pub label: Label,
    pub holdings: Holdings,
    pub catalog: PreparedChanges,
}

pub struct StoredTransaction {
    entry: Entry,
    tuples: Vec<Vec<u8>>,
    /// The keys that it has added to B-trees, as a batch.
    keys: Vec<u8>,
}

/// A stored transaction that has its rows back, and not yet its locks.
pub struct Restoring(Entry, Rc<Backend>);

fn removal(backend: &Backend, xid: Xid) -> Batch {
    let mut changes = Batch::default();
    changes.delete(PREPARED, xid.0);
    changes.delete(KEYS, xid.0);
    changes.clear(backend.xact.prepared_rows(xid));
    changes
}

/// Does now what the commit would otherwise have to, and could fail at.
async fn complete_changes(backend: &Backend, xid: Xid) -> Result<()> {
    let mut changes = removal(backend, xid);
    keep_new_stores(backend, &backend.overlay.touched(), &mut changes).await?;
    backend.xact.add_changes(changes);
    Ok(())
}

impl Durable {
    pub async fn prepare(
        &self,
        backend: &Backend,
        label: &Label,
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
        let mut entry = Entry { label: label.clone(), holdings: holdings.clone(), catalog: catalog.clone() };
        entry.catalog.differences.retain(|it| !it.before.as_ref().is_some_and(stored::is_built_in));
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

/// For a clean stop. It ends the prepared transactions in memory, so the server must do nothing after it.
pub async fn dump_unlogged(engine: &Arc<Engine>, changes: &mut Batch) -> Result<()> {
    let mut resumed = Vec::new();
    for label in engine.prepared.all() {
        let backend = worker(engine, label.database);
        backend.begin();
        let finishing = engine.prepared.resume(&backend, &label.gid)?;
        let (holdings, catalog, mut id) = (backend.xact.holdings()?, backend.catalog(), UNLOGGED.start);
        let relations = catalog.local.iter().filter_map(Object::as_relation);
        for relation in relations.filter(|it| it.persistence == Persistence::Unlogged) {
            if relation.has_heap() {
                backend.heap(relation)?.dump_prepared(&backend.xact, &holdings, changes, &mut id).await?;
            } else {
                keep(&backend, relation, changes).await?;
            }
        }
        // None may end before all are stored, since one can hold another's rows.
        resumed.push((backend, finishing));
    }
    Ok(())
}

/// `cleanup` removes what a crash must not bring back, and the locks that were handed on to a transaction while it was
/// being finished.
pub fn read(opened: &Opened, cleanup: &mut Batch) -> Result<Vec<StoredTransaction>> {
    let mut all = BTreeMap::<u64, StoredTransaction>::new();
    opened.read(Kind::PreparedEntries, |space, id, value| {
        match space.kind {
            Kind::Prepared => {
                let entry = Entry::from_bytes(value)?;
                all.insert(id, StoredTransaction { entry, tuples: Vec::new(), keys: Vec::new() });
            }
            Kind::PreparedRows => {
                let owner = all.get_mut(&space.number);
                if owner.is_none() || UNLOGGED.contains(&id) {
                    cleanup.delete(space, id);
                }
                owner.into_iter().for_each(|it| it.tuples.push(value.to_vec()));
            }
            Kind::PreparedEntries => all.get_mut(&id).into_iter().for_each(|it| it.keys = value.to_vec()),
            _ => {}
        }
        Ok(())
    })?;
    Ok(all.into_values().collect())
}

impl Entry {
    /// The relations to which it has given a new store.
    fn new_relations(&self) -> impl Iterator<Item = &Arc<Relation>> {
        let relations =
            self.catalog.differences.iter().filter_map(|it| it.after.as_ref().and_then(Object::as_relation));
        relations.filter(|it| it.store.is_some_and(|store| self.holdings.created.contains(&store)))
    }
}

/// Comes before the indexes are built, so that those have entries for these rows too.
pub fn restore_rows(
    engine: &Arc<Engine>,
    all: Vec<StoredTransaction>,
    stored_keys: &mut StoredKeys,
) -> Result<Vec<Restoring>> {
    let (mut restoring, mut claims) = (Vec::new(), Vec::new());
    for StoredTransaction { entry, tuples, keys } in &all {
        let backend = worker(engine, entry.label.database);
        backend.begin();
        backend.xact.restore(&entry.holdings);
        backend.overlay.resume(&engine.catalog, entry.catalog.clone());
        stored_keys.add_prepared(&backend.xact, keys)?;
        for (relation, store) in entry.new_relations().filter_map(|it| Some((it, it.store?))) {
            if relation.has_heap() { _ = backend.xact.restore_heap(store) } else { backend.xact.restore_btree(store) }
        }
        for value in tuples {
            let tuple = PreparedTuple::read(value)?;
            let heap = engine.node.heap(tuple.store)?;
            heap.restore_prepared_tuple(&backend.xact, &tuple)?;
            claims.push((backend.clone(), heap, tuple));
        }
        restoring.push(backend);
    }
    claims.into_iter().for_each(|(backend, heap, tuple)| heap.restore_prepared_claim(&backend.xact, &tuple));
    Ok(all.into_iter().zip(restoring).map(|(stored, backend)| Restoring(stored.entry, backend)).collect())
}

impl Restoring {
    pub async fn prepare(self, keys: &mut StoredKeys) -> Result<()> {
        let Restoring(entry, backend) = self;
        for index in entry.new_relations().filter(|it| it.as_index().is_some()) {
            indexes::restore(&backend, index, keys, &mut Batch::default()).await?;
            indexes::compute_if_lost(&backend, index).await?;
        }
        complete_changes(&backend, entry.label.xid).await?;
        // It is there whatever the limit has become.
        let place = backend.engine.prepared.reserve(&entry.label, usize::MAX)?;
        place.fill(&backend, backend.xact.stand_in(&entry.holdings)?, entry.catalog);
        Ok(())
    }
}
