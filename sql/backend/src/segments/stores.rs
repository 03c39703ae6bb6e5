//! A table's heaps and indexes, on every node under one id.

use std::sync::Arc;

use tuplock_base::Result;
use tuplock_catalog::Relation;
use tuplock_storage::{Heap, StoreId};

use crate::backend::Backend;

/// The stores that a backend reaches: its own node's, and for a dispatcher also those of the segments.
#[derive(Clone, Copy)]
pub struct AllStores<'a>(pub(super) &'a Backend);

impl<'a> AllStores<'a> {
    /// The backends through which the stores are reached, one for each node.
    pub fn holders(self) -> impl Iterator<Item = &'a Backend> + Clone {
        self.0.with_workers()
    }

    /// Returns the heap on the backend's own node.
    pub fn create_heap(self) -> Arc<Heap> {
        let heap = self.0.xact.create_heap();
        self.0.workers().iter().for_each(|worker| _ = worker.xact.create_heap_as(heap.id()));
        heap
    }

    pub fn create_btree(self) -> StoreId {
        let id = self.0.xact.create_btree().id();
        self.0.workers().iter().for_each(|worker| _ = worker.xact.create_btree_as(id));
        id
    }

    pub async fn copy_store(self, source: StoreId) -> Result<StoreId> {
        let id = self.0.xact.node().new_store_id();
        for node in self.0.with_workers() {
            node.xact.copy_store(source, id).await?;
        }
        Ok(id)
    }

    pub fn drop_store(self, id: StoreId) {
        self.0.with_workers().for_each(|node| node.xact.drop_store(id));
    }

    /// Counts the pages of all of a table's heaps together.
    pub fn heap_pages(self, table: &Relation) -> Result<u32> {
        self.0.with_workers().map(|node| Ok(node.heap(table)?.page_count())).sum()
    }

    /// Returns the pages of all of an index's B-trees together, and the height of its tallest tree.
    pub fn index_shape(self, index: &Relation) -> Result<(u32, u32)> {
        self.0.with_workers().try_fold((0, 0), |(pages, height), node| {
            let btree = node.btree(index)?;
            Ok((pages + btree.page_count(), height.max(btree.height())))
        })
    }
}
