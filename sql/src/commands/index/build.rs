//! Fills an index from its table.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_base::{Result, Tid, error};
use tuplock_storage::{BuildScan, IndexBuilder, Insertion, RowBuffer, Uniqueness, Visibility};

use crate::backend::Backend;
use crate::catalog::overlay::Part;
use crate::catalog::relation::Statistics;
use crate::catalog::{IndexState, Relation, RelationKind};
use crate::table::{IndexKeys, Table};

/// Builds an empty index while the caller's lock keeps writers out of the table.
pub async fn blocking(backend: &Rc<Backend>, table: &Arc<Relation>, index: &Arc<Relation>) -> Result<()> {
    let unique = index.as_index().is_some_and(|it| it.unique);
    let mut scan =
        BuildScan::blocking(backend.heap(table)?, if unique { Uniqueness::Unique } else { Uniqueness::NotUnique });
    fill(backend, table, index, &mut scan).await?;
    if !scan.found_broken_chains() {
        return Ok(());
    }
    let builder = backend.xact.assign_top_xid()?;
    edit(backend, index, move |it| it.usable_after = Some(builder)).await
}

/// Gives an index a new store, built from the table as the catalog has it now. The caller has locked both.
pub async fn again(backend: &Rc<Backend>, index: &Relation) -> Result<()> {
    let store = backend.xact.create_btree().id();
    index.store.into_iter().for_each(|old| backend.xact.drop_store(old));
    backend.editor().edit(index.oid, Part::Main, move |it: &mut Relation| it.store = Some(store)).await?;
    edit(backend, index, |it| it.state = IndexState::Valid).await?;
    let catalog = backend.catalog();
    let index = catalog.open(index.oid)?;
    blocking(backend, catalog.open(index.as_index().map_or(index.oid, |it| it.table))?, index).await
}

/// Changes what `pg_index` says of an index.
pub async fn edit(
    backend: &Backend,
    index: &Relation,
    edit: impl Fn(&mut crate::catalog::Index) + 'static,
) -> Result<()> {
    let edit = move |relation: &mut Relation| {
        if let RelationKind::Index(index) = &mut relation.kind {
            edit(index);
        }
    };
    backend.editor().edit(index.oid, Part::Definition, edit).await
}

/// Fills an empty index with the rows of `scan`. As on PostgreSQL, that also counts the table for the planner.
pub async fn fill(
    backend: &Rc<Backend>,
    relation: &Arc<Relation>,
    index: &Arc<Relation>,
    scan: &mut BuildScan,
) -> Result<()> {
    let (table, keys) = (Table::open(backend, relation)?, IndexKeys::new(backend, index)?);
    let (mut builder, mut rows) = (IndexBuilder::default(), 0.0);
    while let Some(entry) = scan.next(&backend.xact, table.facts()).await? {
        rows += f64::from(entry.alive);
        if let Some(key) = keys.key(backend, &table.decode(entry.row).values).await? {
            builder.add(
                &key.bytes,
                entry.root,
                if key.is_unique && entry.alive { Uniqueness::Unique } else { Uniqueness::NotUnique },
            );
        }
    }
    if let Insertion::Conflict(root) = builder.finish(&backend.xact, &*backend.btree(index)?).await? {
        return Err(duplicated(backend, &table, &keys, root).await);
    }
    let mut statistics = relation.statistics.lock();
    // An empty table that was never counted is likely to fill up soon.
    if rows > 0.0 || statistics.tuples.is_some() {
        *statistics = Statistics { pages: table.heap.page_count(), tuples: Some(rows) };
    }
    Ok(())
}

async fn duplicated(backend: &Rc<Backend>, table: &Table<'_>, keys: &IndexKeys, root: Tid) -> tuplock_base::Error {
    let (name, mut buffer) = (&keys.relation.name, RowBuffer::default());
    let row = table
        .heap
        .fetch_from_root(&backend.xact, table.facts(), root, Visibility::Now, &mut buffer)
        .map(|row| table.decode(row));
    let key = match row {
        Some(row) => keys.describe(backend, table.relation, &row.values).await.ok().flatten(),
        None => None,
    };
    error!(UNIQUE_VIOLATION, "could not create unique index \"{name}\"")
        .detail(key.map_or("Duplicate keys exist.".into(), |key| format!("{key} is duplicated.")))
        .table(backend.catalog().name_of(table.relation.schema), &table.relation.name)
        .constraint(name)
}
