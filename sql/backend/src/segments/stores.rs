//! A table's heaps and indexes, on every node under one id.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use tuplock_base::Result;
use tuplock_catalog::Relation;
use tuplock_catalog::distribution::Policy;
use tuplock_catalog::relation::Statistics;
use tuplock_storage::{Heap, StoreId};
use tuplock_types::Datum;

use crate::backend::Backend;

impl Backend {
    /// Returns this node's.
    pub fn create_heap(&self) -> Arc<Heap> {
        let heap = self.xact.create_heap();
        self.workers().iter().for_each(|worker| _ = worker.xact.create_heap_as(heap.id()));
        heap
    }

    pub fn create_btree(&self) -> StoreId {
        let id = self.xact.create_btree().id();
        self.workers().iter().for_each(|worker| _ = worker.xact.create_btree_as(id));
        id
    }

    pub async fn copy_store(&self, source: StoreId) -> Result<StoreId> {
        let id = self.xact.node().new_store_id();
        for node in self.with_workers() {
            node.xact.copy_store(source, id).await?;
        }
        Ok(id)
    }

    pub fn drop_store(&self, id: StoreId) {
        self.with_workers().for_each(|node| node.xact.drop_store(id));
    }

    /// Of all its heaps together.
    pub fn heap_pages(&self, table: &Relation) -> Result<u32> {
        self.with_workers().map(|node| Ok(node.heap(table)?.page_count())).sum()
    }

    /// The segments that get a new row.
    pub fn owners(&self, table: &Relation, row: &[Datum]) -> Range<usize> {
        let segments = self.workers().len();
        let owner = match table.policy() {
            Policy::Replicated => return 0..segments,
            Policy::Random => self.session.random.borrow_mut().usize(..segments),
            Policy::Hashed(key) => Policy::owner(key.iter().map(|column| &row[*column]), segments),
        };
        owner..owner + 1
    }

    /// Does `work` wherever tables have their rows: here, or on each segment in turn. What it counts of `counted` on
    /// the segments is added up.
    pub async fn on_sites<T>(
        self: &Rc<Self>,
        counted: &[&Relation],
        mut work: impl AsyncFnMut(&Rc<Backend>) -> Result<T>,
    ) -> Result<Vec<T>> {
        if !self.is_dispatcher() {
            return Ok(vec![work(self).await?]);
        }
        let (mut results, mut sums) = (Vec::new(), vec![Statistics::default(); counted.len()]);
        for worker in self.workers() {
            results.extend(self.dispatch([(&**worker, work(worker))]).await?);
            for (sum, own) in sums.iter_mut().zip(counted.iter().map(|it| *it.statistics.lock())) {
                let tuples = sum.tuples.into_iter().chain(own.tuples).reduce(|a, b| a + b);
                *sum = Statistics { pages: sum.pages + own.pages, tuples };
            }
        }
        counted.iter().zip(sums).try_for_each(|(relation, sum)| self.set_statistics(relation, sum).map(drop))?;
        Ok(results)
    }
}
