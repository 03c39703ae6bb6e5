//! A node's heaps and B-trees, by id. They stand where PostgreSQL has files.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::RwLock;
use tuplock_base::{Result, error};

use crate::{BTree, Heap, Node};

/// Names a heap or a B-tree on one node, and is never used again. A relation gets a new one when it is rewritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StoreId(pub u64);

#[derive(Clone, Debug)]
pub(crate) enum Store {
    Heap(Arc<Heap>),
    BTree(Arc<BTree>),
}

pub(crate) struct Stores {
    by_id: RwLock<BTreeMap<StoreId, Store>>,
    last_id: AtomicU64,
    /// The node that this one is a copy of. Each of its stores is copied when it is first asked for.
    original: Option<Arc<Node>>,
}

impl Stores {
    pub fn after(last: StoreId) -> Stores {
        Stores { by_id: RwLock::default(), last_id: AtomicU64::new(last.0), original: None }
    }

    pub fn copy_of(node: &Arc<Node>) -> Stores {
        Stores { original: Some(node.clone()), ..Stores::after(node.stores.last_id()) }
    }

    pub fn last_id(&self) -> StoreId {
        StoreId(self.last_id.load(Relaxed))
    }

    pub fn new_id(&self) -> StoreId {
        StoreId(self.last_id.fetch_add(1, Relaxed) + 1)
    }

    pub fn add(&self, id: StoreId, store: Store) {
        self.by_id.write().insert(id, store);
    }

    pub fn get(&self, id: StoreId) -> Result<Store> {
        if let Some(store) = self.by_id.read().get(&id) {
            return Ok(store.clone());
        }
        let original = self.original.as_ref().ok_or_else(|| error!(INTERNAL_ERROR, "store {} does not exist", id.0))?;
        let copy = match original.stores.get(id)? {
            Store::Heap(heap) => Store::Heap(Arc::new(heap.duplicate())),
            Store::BTree(btree) => Store::BTree(Arc::new(btree.duplicate())),
        };
        Ok(self.by_id.write().entry(id).or_insert(copy).clone())
    }

    pub fn remove(&self, ids: &[StoreId]) {
        for id in ids {
            // Freeing a large store takes a while, so it happens after the map is released.
            let store = self.by_id.write().remove(id);
            drop(store);
        }
    }

    pub fn heaps(&self) -> Vec<Arc<Heap>> {
        let as_heap = |store: &Store| match store {
            Store::Heap(heap) => Some(heap.clone()),
            Store::BTree(_) => None,
        };
        self.by_id.read().values().filter_map(as_heap).collect()
    }
}
