//! `REFRESH MATERIALIZED VIEW`.
//!
//! The plain form fills a new heap, and keeps even readers out. `CONCURRENTLY` deletes and inserts the rows that differ,
//! as an ordinary writer would, so readers go on and see the old rows until it commits.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use tuplock_backend::{Backend, ReadView};
use tuplock_base::{Result, bail, error};
use tuplock_catalog::tree::StoredQuery;
use tuplock_catalog::{IndexState, Part, Relation, RelationKind, locks};
use tuplock_executor::{WritePlan, Writer};
use tuplock_storage::{HeapScan, Visibility};
use tuplock_syntax::ast;
use tuplock_types::{Datum, Record, Type, row};

use crate::lookup::require_maintainable;
use crate::owner::as_owner;
use crate::{table_as, truncate};

pub async fn run(backend: &Rc<Backend>, statement: &ast::Refresh) -> Result<()> {
    // The query does not see what is committed while this waits for its lock.
    let (view, user) = (backend.view()?, backend.current_user());
    let mode = if statement.concurrently { locks::REFRESH_CONCURRENTLY } else { locks::REWRITE };
    let relation =
        backend.open_relation(&statement.name, mode, |catalog, it| require_maintainable(catalog, user, it)).await?;
    let RelationKind::MaterializedView { query, populated } = &relation.kind else {
        bail!(FEATURE_NOT_SUPPORTED, "\"{}\" is not a materialized view", relation.name);
    };
    if !statement.concurrently {
        return replace_rows(backend, &relation, statement.with_data.then_some((query, &view))).await.map(drop);
    }
    if !populated {
        bail!(FEATURE_NOT_SUPPORTED, "CONCURRENTLY cannot be used when the materialized view is not populated");
    }
    if !statement.with_data {
        bail!(SYNTAX_ERROR, "CONCURRENTLY and WITH NO DATA options cannot be used together");
    }
    if key_columns(backend, &relation).is_empty() {
        let name = backend.catalog().qualified_name(&relation);
        return Err(error!(
            OBJECT_NOT_IN_PREREQUISITE_STATE,
            "cannot refresh materialized view \"{name}\" concurrently"
        )
        .hint("Create a unique index with no WHERE clause on one or more columns of the materialized view."));
    }
    backend.editor().touch(relation.oid).await?;
    as_owner(backend, &relation, async {
        let rows = table_as::plan(backend, query).await?.start_in(backend, Vec::new(), view)?.collect().await?;
        // A function in the query may have dropped the index.
        let key = key_columns(backend, &relation);
        if key.is_empty() {
            bail!(
                FEATURE_NOT_SUPPORTED,
                "could not find suitable unique index on materialized view \"{}\"",
                relation.name
            );
        }
        merge(backend, &relation, &key, rows).await
    })
    .await
}

/// Gives a materialized view a new heap, with the rows of its query or with none. Returns how many.
pub async fn replace_rows(
    backend: &Rc<Backend>,
    relation: &Arc<Relation>,
    source: Option<(&StoredQuery, &ReadView)>,
) -> Result<u64> {
    backend.lock_relation(relation.oid, locks::REFRESH_CONCURRENTLY).await?;
    let (heap, is_populated) = (backend.stores().create_heap(), source.is_some());
    let count = as_owner(backend, relation, async {
        let Some((query, view)) = source else { return Ok(0) };
        let running = table_as::plan(backend, query).await?.start_in(backend, Vec::new(), view.clone())?;
        // Under another oid the relation has no indexes.
        let transient = Relation { oid: backend.engine.new_oid(), store: Some(heap.id()), ..(**relation).clone() };
        table_as::load(backend, &Arc::new(transient), running, view).await
    })
    .await?;
    // An older snapshot sees the new rows, which is better than none.
    for node in backend.stores().holders() {
        node.xact.node().heap(heap.id())?.freeze_new(&node.xact).await?;
    }
    let mark = move |it: &mut Relation| {
        if let RelationKind::MaterializedView { populated, .. } = &mut it.kind {
            *populated = is_populated;
        }
    };
    backend.editor().edit(relation.oid, Part::Main, mark).await?;
    truncate::replace_heap(backend, relation, &heap).await?;
    Ok(count)
}

/// The columns of all the unique indexes by which an old row can be matched with a new one.
fn key_columns(backend: &Backend, relation: &Relation) -> Vec<usize> {
    let catalog = backend.catalog();
    let indexes = catalog.indexes(relation.oid).map(|(_, index)| index);
    let usable = indexes.filter(|it| it.unique && it.state == IndexState::Valid && it.predicate.is_none());
    usable.filter_map(|index| index.key_columns()).flatten().collect()
}

/// An old row stays if a new one is identical to it, and its key has no null.
async fn merge(backend: &Rc<Backend>, relation: &Arc<Relation>, key: &[usize], rows: Vec<Vec<Datum>>) -> Result<()> {
    let (mut counts, mut kept) = (FxHashMap::<Vec<u8>, usize>::default(), FxHashSet::default());
    for row in &rows {
        backend.proc.breathe().await?;
        *counts.entry(row::to_bytes(row).to_vec()).or_default() += 1;
    }
    let is_repeated = |row: &&Vec<Datum>| counts.get(&row::to_bytes(row)[..]).is_some_and(|count| *count > 1);
    if let Some(row) = rows.iter().filter(|row| !row.iter().any(Datum::is_null)).find(is_repeated) {
        let name = &relation.name;
        let error = error!(
            CARDINALITY_VIOLATION,
            "new data for materialized view \"{name}\" contains duplicate rows without any null columns"
        );
        return Err(error.detail(format!("Row: {}", row_text(backend, relation, row)?)));
    }
    // PostgreSQL reads and changes the view with statements of its own, which take the usual locks.
    for mode in [locks::SELECT, locks::WRITE] {
        backend.lock_relation(relation.oid, mode).await?;
        for (index, _) in backend.catalog().indexes(relation.oid).filter(|(_, index)| index.state > IndexState::Dead) {
            backend.lock_relation(index.oid, mode).await?;
        }
    }
    let (plan, view, events) = (WritePlan::new(backend, relation)?, backend.view()?, RefCell::default());
    let writer = Writer::open(backend, &plan, &view, &events)?;
    let (table, mut scan) = (&writer.table, HeapScan::new(writer.table.heap.clone()));
    while let Some(stored) = scan.next(&backend.xact, table.facts(), Visibility::Snapshot(&view.snapshot)).await? {
        let old = table.decode(stored);
        match counts.get_key_value(&row::to_bytes(&old.values)[..]) {
            Some((image, _)) if key.iter().all(|column| !old.values[*column].is_null()) => _ = kept.insert(&image[..]),
            _ => _ = writer.delete(&old).await?,
        }
    }
    for mut row in rows {
        backend.proc.breathe().await?;
        if !kept.contains(&row::to_bytes(&row)[..]) {
            writer.insert(&mut row).await?;
        }
    }
    writer.close();
    Ok(())
}

fn row_text(backend: &Backend, relation: &Relation, row: &[Datum]) -> Result<String> {
    let fields = relation.columns.iter().map(|it| tuplock_types::Field::new(&it.name, it.ty));
    Type::RECORD.to_text(&Datum::Record(Record::new(fields.collect(), row.to_vec())?.into()), backend)
}
