//! When the counts in `pg_class` change. `ANALYZE`, `VACUUM` and index builds set them in place, whatever becomes of
//! their transaction.

use std::sync::Arc;

use parking_lot::Mutex;
use tuplock_backend::Backend;
use tuplock_backend::catalog_row::CatalogRow;
use tuplock_backend::durable::set_statistics;
use tuplock_base::Result;
use tuplock_catalog::{IndexState, Relation, Statistics};
use tuplock_storage::VacuumReport;
use tuplock_types::parse_bool;

/// What an index build met on one node.
pub struct Built {
    pub rows: f64,
    pub entries: f64,
}

/// With `tuplock.plan_from_statistics`, only `ANALYZE` replaces imported counts.
fn keeps_imported(backend: &Backend, relation: &Relation) -> bool {
    relation.statistics.lock().is_imported && backend.session.settings.planner().plan_from_statistics
}

/// Returns the counts for the store that takes the place of the relation's own.
pub fn for_new_store(backend: &Backend, relation: &Relation, fresh: Statistics) -> Arc<Mutex<Statistics>> {
    Arc::new(Mutex::new(if keeps_imported(backend, relation) { *relation.statistics.lock() } else { fresh }))
}

pub async fn set_for_table(backend: &Backend, table: &Relation, rows: f64) -> Result<()> {
    let mut counted = Statistics::counted(backend.stores().heap_pages(table)?, rows);
    for node in backend.stores().holders() {
        let heap = node.heap(table)?;
        let all_visible = heap.all_visible_pages();
        counted.all_visible += all_visible;
        if all_visible > 0 {
            counted.all_frozen += heap.all_frozen_pages(&node.xact).await?.min(all_visible);
        }
    }
    if set(backend, table, counted)? {
        for node in backend.stores().holders() {
            node.heap(table)?.forget_target_pages();
        }
    }
    Ok(())
}

pub fn set_for_index(backend: &Backend, index: &Relation, entries: f64) -> Result<()> {
    set(backend, index, Statistics::counted(backend.stores().index_shape(index)?.0, entries)).map(drop)
}

/// Returns whether that changed them.
pub fn set(backend: &Backend, relation: &Relation, counted: Statistics) -> Result<bool> {
    let is_fixed = keeps_imported(backend, relation) && backend.plans_from_dump(relation);
    let has_changed = !is_fixed && set_statistics(backend, relation, counted)?;
    // A relation that is still being built is in nobody else's plans.
    if has_changed && backend.engine.catalog.has_counts_of(backend.database, relation) {
        backend.engine.catalog.invalidate_plans();
    }
    Ok(has_changed)
}

pub async fn after_build(backend: &Backend, table: &Relation, index: &Relation, built: &[Built]) -> Result<()> {
    CatalogRow::of_relation(table.oid).await_in_place(backend).await?;
    let (rows, entries) = (built.iter().map(|it| it.rows).sum(), built.iter().map(|it| it.entries).sum());
    // What is empty and was never counted is likely to fill up soon.
    let takes = |relation: &Relation, count: f64| {
        !keeps_imported(backend, relation) && (count > 0.0 || relation.statistics.lock().tuples.is_some())
    };
    // Without background vacuum, nobody expects the counts of a table to change unasked.
    let is_tended = backend.session.settings.values().vacuum.autovacuum
        && table.option("autovacuum_enabled").and_then(parse_bool) != Some(false);
    if is_tended && takes(table, rows) {
        set_for_table(backend, table, rows).await?;
    }
    if takes(index, entries) { set_for_index(backend, index, entries) } else { Ok(()) }
}

pub async fn after_vacuum(backend: &Backend, table: &Relation, reports: &[VacuumReport]) -> Result<()> {
    CatalogRow::of_relation(table.oid).await_in_place(backend).await?;
    let live = reports.iter().map(|it| it.live_tuples).sum::<u64>();
    let left = live + reports.iter().map(|it| it.recently_dead_tuples).sum::<u64>();
    let has_cleaned = reports.iter().any(|it| it.cleaned_indexes);
    for (index, definition) in backend.catalog().indexes(table.oid) {
        // A B-tree or a hash index is only read, and so counted, if entries must be removed from it.
        let is_read = has_cleaned || !matches!(definition.method.name, "btree" | "hash");
        if definition.state < IndexState::Ready || !is_read || keeps_imported(backend, index) {
            continue;
        }
        if definition.method.has_entries {
            let entries = backend.stores().holders().map(|node| Ok(node.btree(index)?.entry_count()));
            set_for_index(backend, index, entries.sum::<Result<u64>>()?.min(left) as f64)?;
        } else if definition.predicate.is_none() {
            set_for_index(backend, index, left as f64)?;
        }
    }
    if keeps_imported(backend, table) { Ok(()) } else { set_for_table(backend, table, live as f64).await }
}
