//! `TRUNCATE`. A table gets a new, empty heap, so even an older snapshot finds no rows, and a rollback brings back the old.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_catalog::{Catalog, NameScope, Object, Privileges, Relation, Statistics, locks};
use tuplock_executor::partition::lock_descendants;
use tuplock_executor::portal::require_unused;
use tuplock_executor::trigger::{Change, Triggers};
use tuplock_storage::Heap;
use tuplock_syntax::ast::{self, DropBehavior, SequenceOption};

use crate::counts;
use crate::index::build::{self, Rows};
use crate::sequence;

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
    let (mut tables, mut listed) = (Vec::new(), BTreeSet::new());
    for ast::Relation { name, only } in names {
        let table = backend.open_relation(name, locks::TRUNCATE, check).await?;
        if *only && table.is_partitioned() {
            return Err(error!(WRONG_OBJECT_TYPE, "cannot truncate only a partitioned table")
                .hint("Do not specify the ONLY keyword, or use TRUNCATE ONLY on the partitions directly."));
        }
        let below = if *only { Vec::new() } else { lock_descendants(backend, table.oid, locks::TRUNCATE).await? };
        let (others, below): (Vec<_>, Vec<_>) = below.into_iter().partition(|it| backend.is_temporary_of_another(it));
        others.iter().for_each(|it| backend.unlock_relation(it.oid, locks::TRUNCATE));
        tables.extend([table].into_iter().chain(below).filter(|it| listed.insert(it.oid)));
    }
    let mut next = 0;
    while next < tables.len() {
        // Each round finds the tables that refer to those of the last, and a cascade locks them oldest first.
        let (catalog, mut round) = (backend.catalog(), Vec::new());
        for referenced in &tables[next..] {
            let found = referencing_tables(&catalog, referenced.oid).into_iter().filter(|it| listed.insert(it.oid));
            round.extend(found.map(|referencing| (referencing, referenced.clone())));
        }
        next = tables.len();
        if behavior == DropBehavior::Cascade {
            round.sort_by_key(|(referencing, _)| referencing.oid);
        }
        for (referencing, referenced) in round {
            let (name, referenced) = (&referencing.name, &referenced.name);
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
    }
    tables.iter().try_for_each(|table| require_unused(backend, table, "TRUNCATE"))?;
    for table in tables.iter().filter(|_| restart_identity) {
        restart_sequences(backend, table).await?;
    }
    let (mut triggers, mut events) = (Vec::new(), Vec::new());
    for table in &tables {
        table.require_not_foreign()?;
        triggers.extend(Triggers::of(backend, table)?);
    }
    for triggers in &triggers {
        triggers.before_statement(backend, ast::TriggerEvent::Truncate, &[]).await?;
    }
    for table in tables.iter().filter(|it| it.has_heap()) {
        empty(backend, table).await?;
    }
    for triggers in &triggers {
        let change = Change { event: ast::TriggerEvent::Truncate, old: None, new: None, assigned: &[] };
        events.extend(triggers.after(backend, change, None).await?.into_iter().map(Into::into));
    }
    if events.is_empty() { Ok(()) } else { tuplock_executor::constraints::end_of_statement(backend, events).await }
}

/// The tables with a foreign key into this one, and their partitions.
pub fn referencing_tables(catalog: &Catalog, table: Oid) -> Vec<Arc<Relation>> {
    let keys = catalog.foreign_keys_to(table).filter_map(|(key, _)| catalog.relation(key.table));
    let all = keys.flat_map(|it| if it.is_partitioned() { catalog.family(it.oid) } else { vec![it.oid] });
    all.filter_map(|oid| catalog.relation(oid).cloned()).collect()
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
    backend.session.pending.truncate(table.oid, backend.transaction.depth());
    swap_heap(backend, table, &backend.stores().create_heap(), Statistics::default()).await?;
    build::all_again(backend, table.oid, Rows::Trusted).await
}

/// Puts `heap` in the place of a table's own, and builds its indexes again. The caller holds the strongest lock.
pub async fn replace_heap(backend: &Rc<Backend>, table: &Relation, heap: &Heap) -> Result<()> {
    swap_heap(backend, table, heap, Statistics::default()).await?;
    build::all_again(backend, table.oid, Rows::Unchecked).await
}

/// The first half of [`replace_heap`].
pub async fn swap_heap(backend: &Backend, table: &Relation, heap: &Heap, statistics: Statistics) -> Result<()> {
    let (store, statistics) = (heap.id(), counts::for_new_store(backend, table, statistics));
    backend.xact.widen_predicate_locks(table.oid, table.oid);
    table.store.into_iter().for_each(|old| backend.stores().drop_store(old));
    let swap = move |it: &mut Relation| (it.store, it.statistics) = (Some(store), Arc::clone(&statistics));
    backend.editor().edit_still(table.oid, swap).await
}
