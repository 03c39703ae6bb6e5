//! Fills the indexes at a start.
//!
//! A start must run no user's code: a function that fails by now would cost a unique index its entries. So only an index
//! of plain columns is built from its table, and one with an expression or a predicate has its keys stored.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_backend::durable::commit::has_stored_keys;
use tuplock_base::Result;
use tuplock_catalog::{IndexState, Relation};
use tuplock_executor::table::KeyFormat;
use tuplock_storage::StoredKeys;
use tuplock_storage::durable::Batch;

/// Refills an index. It stays lost if its keys should be stored and are not. `cleanup` removes dead rows' keys.
pub async fn restore(
    backend: &Rc<Backend>,
    relation: &Arc<Relation>,
    keys: &mut StoredKeys,
    cleanup: &mut Batch,
) -> Result<()> {
    let index = relation.require_index()?;
    if index.state < IndexState::Ready || !index.method.has_entries {
        return Ok(());
    }
    if !has_stored_keys(relation) {
        return tuplock_commands::refill_index(backend, relation).await;
    }
    let catalog = backend.catalog();
    for node in backend.stores().holders() {
        let heap = node.heap(catalog.open(index.table)?)?;
        node.btree(relation)?.restore(&node.xact, &heap, &KeyFormat::new(&catalog, relation)?, keys, cleanup).await?;
    }
    Ok(())
}

/// Computes the keys of a lost index: one that format 1 did not store, or one whose unlogged table a crash has emptied.
/// If that fails it stays lost, and its table takes no new rows.
pub async fn compute_if_lost(backend: &Rc<Backend>, index: &Arc<Relation>) -> Result<()> {
    if !backend.btree(index)?.is_lost() {
        return Ok(());
    }
    match tuplock_commands::refill_index(backend, index).await {
        Ok(()) => backend.stores().holders().try_for_each(|node| node.btree(index).map(|it| it.set_lost(false)))?,
        Err(error) => backend.proc.log(&error.context(format_args!("computing the keys of index \"{}\"", index.name))),
    }
    Ok(())
}
