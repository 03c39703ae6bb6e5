//! Copies of an idle server, each in a few microseconds.
//!
//! The catalog is immutable and can be shared, except for the counters of sequences and the statistics of tables. A
//! copier has a catalog with cells of its own for those, and sets them back for each copy. Heaps and indexes are copied
//! when they are first used.

use std::sync::Arc;

use parking_lot::Mutex;
use tuplock_backend::Engine;
use tuplock_base::Oid;
use tuplock_catalog::{ClusterCatalog, Counter, Object, Relation, RelationKind, Statistics};

pub struct Copier {
    original: Arc<Engine>,
    cluster: ClusterCatalog,
    statistics: Vec<(Arc<Mutex<Statistics>>, Statistics)>,
    counters: Vec<(Arc<Mutex<Counter>>, Counter)>,
}

impl Copier {
    /// Prepares to copy `original`, which nothing may change from now on.
    pub fn new(original: &Arc<Engine>) -> Copier {
        let (mut cluster, mut statistics, mut counters) = (original.catalog.cluster(), Vec::new(), Vec::new());
        for (database, shared) in cluster.databases.clone() {
            let mut objects = shared.clone();
            for relation in shared.iter().filter_map(Object::as_relation).filter(|it| it.oid >= Oid::FIRST_USER) {
                let mut relation = Relation::clone(relation);
                statistics.push(detach(&mut relation.statistics));
                if let RelationKind::Sequence(sequence) = &mut relation.kind {
                    counters.push(detach(&mut sequence.counter));
                }
                objects.put(relation.into());
            }
            cluster.databases.insert(database, objects);
        }
        Copier { original: original.clone(), cluster, statistics, counters }
    }

    /// Returns a new copy, with a simulated clock of its own. The previous copy must not be used any more.
    pub fn fresh(&self) -> Arc<Engine> {
        self.statistics.iter().for_each(|(cell, value)| *cell.lock() = *value);
        self.counters.iter().for_each(|(cell, value)| *cell.lock() = *value);
        Arc::new(self.original.copy(self.cluster.clone()))
    }
}

/// Puts a new cell in the place of a shared one, and returns it with its value.
fn detach<T: Copy>(cell: &mut Arc<Mutex<T>>) -> (Arc<Mutex<T>>, T) {
    let value = *cell.lock();
    *cell = Arc::new(Mutex::new(value));
    (cell.clone(), value)
}
