//! `TRUNCATE`. A table gets a new, empty heap, so even an older snapshot finds no rows, and a rollback brings back the old.

use std::rc::Rc;
use std::sync::Arc;

use parking_lot::Mutex;
use tuplock_base::{Error, Result, bail, error};
use tuplock_storage::Heap;
use tuplock_syntax::ast::{self, DropBehavior, SequenceOption};

use super::index::build::{self, Rows};
use super::sequence;
use crate::backend::Backend;
use crate::catalog::acl::Privileges;
use crate::catalog::overlay::Part;
use crate::catalog::relation::Statistics;
use crate::catalog::{Catalog, Object, Relation};
use crate::locks;

pub async fn run(
    backend: &Rc<Backend>,
    names: &[ast::Relation],
    restart_identity: bool,
    behavior: DropBehavior,
) -> Result<()> {
    let check = |catalog: &Catalog, relation: &Relation| {
        if !relation.is_table() {
            bail!(WRONG_OBJECT_TYPE, "\"{}\" is not a table", relation.name);
        }
        catalog.require_any(backend.current_user(), relation, Privileges::TRUNCATE)
    };
    let mut tables: Vec<Arc<Relation>> = Vec::new();
    for ast::Relation { name, .. } in names {
        let table = backend.open_relation(name, locks::TRUNCATE, check).await?;
        if !tables.iter().any(|it| it.oid == table.oid) {
            tables.push(table);
        }
    }
    while let Some((referencing, referenced)) = referencing_table(&backend.catalog(), &tables) {
        let name = &referencing.name;
        if behavior != DropBehavior::Cascade {
            return Err(error!(
                FEATURE_NOT_SUPPORTED,
                "cannot truncate a table referenced in a foreign key constraint"
            )
            .detail(format!("Table \"{name}\" references \"{referenced}\"."))
            .hint(format!("Truncate table \"{name}\" at the same time, or use TRUNCATE ... CASCADE.")));
        }
        backend.lock_relation(referencing.oid, locks::TRUNCATE).await?;
        backend.notice(Error::notice(format!("truncate cascades to table \"{name}\"")));
        check(&backend.catalog(), &referencing)?;
        tables.extend(backend.catalog().relation(referencing.oid).cloned());
    }
    tables.iter().try_for_each(|table| backend.require_unused(table, "TRUNCATE"))?;
    for table in tables.iter().filter(|_| restart_identity) {
        restart_sequences(backend, table).await?;
    }
    for table in &tables {
        empty(backend, table).await?;
    }
    Ok(())
}

/// A table outside `tables` with a foreign key into them, and the name of the one that it references.
fn referencing_table(catalog: &Catalog, tables: &[Arc<Relation>]) -> Option<(Arc<Relation>, String)> {
    tables.iter().find_map(|table| {
        let (key, _) =
            catalog.foreign_keys_to(table.oid).find(|(key, _)| !tables.iter().any(|it| it.oid == key.table))?;
        Some((catalog.relation(key.table)?.clone(), table.name.clone()))
    })
}

async fn restart_sequences(backend: &Backend, table: &Relation) -> Result<()> {
    let catalog = backend.catalog();
    for sequence in catalog.referrers(table.oid).filter_map(Object::as_relation).filter(|it| it.as_sequence().is_some())
    {
        backend.lock_relation(sequence.oid, locks::TRUNCATE).await?;
        catalog.require_owner(backend.current_user(), sequence)?;
        sequence::alter(backend, sequence.oid, &[SequenceOption::Restart(None)]).await?;
    }
    Ok(())
}

pub async fn empty(backend: &Rc<Backend>, table: &Relation) -> Result<()> {
    backend.xact.before_discarding(table.oid)?;
    swap_heap(backend, table, &backend.xact.create_heap(), Statistics::default()).await?;
    build::all_again(backend, table.oid, Rows::Trusted).await
}

/// Puts `heap` in the place of a table's own, and builds its indexes again. The caller holds the strongest lock.
pub async fn replace_heap(backend: &Rc<Backend>, table: &Relation, heap: &Heap) -> Result<()> {
    swap_heap(backend, table, heap, Statistics::default()).await?;
    build::all_again(backend, table.oid, Rows::Unchecked).await
}

/// The first half of [`replace_heap`].
pub async fn swap_heap(backend: &Backend, table: &Relation, heap: &Heap, statistics: Statistics) -> Result<()> {
    let (store, statistics) = (heap.id(), Arc::new(Mutex::new(statistics)));
    backend.xact.widen_predicate_locks(table.oid, table.oid);
    table.store.into_iter().for_each(|old| backend.xact.drop_store(old));
    let swap = move |it: &mut Relation| (it.store, it.statistics) = (Some(store), Arc::clone(&statistics));
    backend.editor().edit(table.oid, Part::Main, swap).await
}
