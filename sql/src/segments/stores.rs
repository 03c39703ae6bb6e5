//! A table's heaps and indexes, on every node under one id.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use tuplock_base::Result;
use tuplock_storage::{Heap, StoreId};
use tuplock_types::Datum;

use super::Policy;
use crate::backend::Backend;
use crate::catalog::Relation;
use crate::catalog::relation::Statistics;
use crate::table::{View, WritePlan, WritePlans, Writers};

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

/// Puts rows that no plan routes, as those of `COPY`, on their segments.
pub struct Loader<'a> {
    backend: &'a Backend,
    table: &'a Relation,
    writers: Vec<Writers<'a>>,
}

impl<'a> Loader<'a> {
    /// Nothing, unless `backend` is a dispatcher.
    pub async fn open(
        backend: &'a Backend,
        plans: (&'a WritePlan, &'a WritePlans),
        view: &'a View,
        events: &'a RefCell<Vec<crate::constraints::Event>>,
    ) -> Result<Option<Loader<'a>>> {
        let (Some(views), table) = (&view.segments, &plans.0.relation) else { return Ok(None) };
        backend.assign_dxid()?;
        let (workers, owner) = (backend.workers(), tuplock_lockmgr::Owner::Transaction);
        backend.lock_on(workers, backend.relation_tag(table.oid), crate::locks::WRITE, owner).await?;
        let writers = workers.iter().zip(views.iter()).map(|(worker, view)| Writers::open(worker, plans, view, events));
        Ok(Some(Loader { backend, table, writers: writers.collect::<Result<_>>()? }))
    }

    pub async fn insert(&self, row: &[Datum], freeze: bool) -> Result<()> {
        let insert = async |writers: &Writers<'_>| {
            let mut row = row.to_vec();
            let writer = writers.route(&mut row).await?;
            let tid = writer.insert(&mut row).await?;
            if freeze {
                writer.table.heap.freeze_new_row(&writer.table.backend.xact, tid);
            }
            Ok(())
        };
        let work =
            self.backend.owners(self.table, row).map(|it| (&*self.backend.workers()[it], insert(&self.writers[it])));
        self.backend.dispatch(work).await.map(drop)
    }

    pub fn close(self) {
        self.writers.into_iter().for_each(Writers::close);
    }
}
