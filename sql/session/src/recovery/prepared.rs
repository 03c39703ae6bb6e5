//! Rebuilds each stored prepared transaction in a backend, and prepares it again from there.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use tuplock_backend::durable::commit::keep;
use tuplock_backend::durable::prepared::complete_changes;
use tuplock_backend::{Backend, Engine, two_phase};
use tuplock_base::Result;
use tuplock_catalog::{Object, Persistence, PreparedRecord, StoredForm};
use tuplock_storage::durable::{Batch, Kind, Opened};
use tuplock_storage::{PreparedTuple, StoredKeys};

use super::{indexes, worker};

/// The ids of a transaction's tuples in unlogged tables, which are stored only from a clean stop to the next start.
const UNLOGGED: Range<u64> = 1 << 62..1 << 63;

pub struct StoredTransaction {
    entry: PreparedRecord,
    tuples: Vec<Vec<u8>>,
    /// The keys that the transaction has added to B-trees, encoded as a batch.
    keys: Vec<u8>,
}

/// A stored transaction that has its rows back, and not yet its locks.
pub struct Restoring(PreparedRecord, Rc<Backend>);

/// Stores prepared transactions' unlogged rows at a clean stop. It ends them in memory, so nothing may run after it.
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
        // No transaction may end before all are stored, since one can hold another's rows.
        resumed.push((backend, finishing));
    }
    Ok(())
}

/// Reads the stored prepared transactions. `cleanup` removes what a crash must not bring back, and the locks that were
/// handed on to a transaction while it was being finished.
pub fn read(opened: &Opened, cleanup: &mut Batch) -> Result<Vec<StoredTransaction>> {
    let mut all = BTreeMap::<u64, StoredTransaction>::new();
    opened.read(Kind::PreparedEntries, |space, id, value| {
        match space.kind {
            Kind::Prepared => {
                let entry = PreparedRecord::from_bytes(value)?;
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

/// This runs before the indexes are built, so that they get entries for these rows too.
pub fn restore_rows(
    engine: &Arc<Engine>,
    all: Vec<StoredTransaction>,
    stored_keys: &mut StoredKeys,
) -> Result<Vec<Restoring>> {
    let (mut restoring, mut claims) = (Vec::new(), Vec::new());
    for StoredTransaction { entry, tuples, keys } in &all {
        let backend = worker(engine, entry.label.database);
        backend.begin();
        two_phase::restore(&backend, entry);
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
        // The transaction is restored even if the limit on prepared transactions has been lowered since.
        let place = backend.engine.prepared.reserve(&entry.label, usize::MAX)?;
        place.fill(&backend, backend.xact.stand_in(&entry.holdings)?, entry.catalog);
        Ok(())
    }
}
