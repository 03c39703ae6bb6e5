//! Fills an index from its table.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_base::{Oid, Result, Tid, error};
use tuplock_catalog::{IndexState, Part, Relation, RelationKind, Statistics, locks};
use tuplock_executor::IndexKeys;
use tuplock_executor::table::Table;
use tuplock_storage::{BuildScan, IndexBuilder, Insertion, RowBuffer, Uniqueness, Visibility};
use tuplock_types::Datum;

use crate::counts::{self, Built};
use crate::owner::as_owner;
use crate::table::partition;

/// What is known of a table's rows when its indexes are built again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rows {
    /// The rows have only been moved. Uniqueness is not checked, so an invalid unique index stays invalid.
    Trusted,
    Unchecked,
}

/// Builds an empty index while the caller's lock keeps writers out of the table.
pub async fn blocking(backend: &Rc<Backend>, table: &Arc<Relation>, index: &Arc<Relation>) -> Result<()> {
    if table.is_partitioned() {
        return partition::index::descend(backend, index, partition::index::Fill::Now).await;
    }
    if !fill_blocking(backend, table, index, Rows::Unchecked).await? {
        return Ok(());
    }
    let builder = backend.xact.assign_top_xid()?;
    edit(backend, index, move |it| it.usable_after = Some(builder)).await
}

/// An index may call any function of its table's owner, which must not get the privileges of whoever maintains it.
pub async fn computing_keys<T>(
    backend: &Backend,
    table: &Relation,
    work: impl Future<Output = Result<T>>,
) -> Result<T> {
    as_owner(backend, table, Box::pin(work)).await
}

/// Returns whether the build met a broken HOT chain.
async fn fill_blocking(
    backend: &Rc<Backend>,
    table: &Arc<Relation>,
    index: &Arc<Relation>,
    rows: Rows,
) -> Result<bool> {
    let unique = if index.as_index().is_some_and(|it| it.unique) { Uniqueness::Unique } else { Uniqueness::NotUnique };
    let on_site = async |site: &Rc<Backend>| {
        let mut scan = BuildScan::blocking(site.heap(table)?, unique);
        fill(site, table, index, &mut scan, rows).await.map(|built| (built, scan.found_broken_chains()))
    };
    let (built, found_broken_chains): (Vec<Built>, Vec<bool>) =
        computing_keys(backend, table, backend.on_sites(on_site)).await?.into_iter().unzip();
    counts::after_build(backend, table, index, &built).await?;
    Ok(found_broken_chains.contains(&true))
}

/// Rebuilds a table's indexes as `REINDEX TABLE` does, with the same locks.
pub async fn all_again(backend: &Rc<Backend>, table: Oid, rows: Rows) -> Result<()> {
    backend.lock_relation(table, locks::CREATE_INDEX).await?;
    for (index, _) in backend.catalog().indexes(table).filter(|(_, index)| index.state > IndexState::Dead) {
        again(backend, index.oid, rows).await?;
    }
    Ok(())
}

/// Locks an index and builds it in a new store from the table's current definition. The caller has locked the table.
pub async fn again(backend: &Rc<Backend>, index: Oid, rows: Rows) -> Result<()> {
    backend.lock_relation(index, locks::REWRITE).await?;
    let store = backend.stores().create_btree();
    backend.catalog().open(index)?.store.into_iter().for_each(|old| backend.stores().drop_store(old));
    let statistics = counts::for_new_store(backend, backend.catalog().open(index)?, Statistics::default());
    let renew = move |it: &mut Relation| (it.store, it.statistics) = (Some(store), Arc::clone(&statistics));
    backend.editor().edit_still(index, renew).await?;
    let catalog = backend.catalog();
    let relation = catalog.open(index)?;
    let index = relation.require_index()?;
    let table = catalog.open(index.table)?;
    backend.xact.widen_predicate_locks(relation.oid, table.oid);
    let found_broken_chains = fill_blocking(backend, table, relation, rows).await?;
    if rows == Rows::Trusted && (index.unique || index.is_exclusion()) {
        return Ok(());
    }
    // Any chain that is broken for a valid index was already broken when the index was first built.
    let usable_after = match (found_broken_chains, index.state) {
        (false, _) => None,
        (true, IndexState::Valid) => index.usable_after,
        (true, _) => Some(backend.xact.assign_top_xid()?),
    };
    edit(backend, relation, move |it| (it.state, it.usable_after) = (IndexState::Valid, usable_after)).await
}

/// Fills an index after a restart, within a transaction that is running. It takes no locks, and waits for nobody.
pub async fn refill(backend: &Rc<Backend>, index: &Arc<Relation>) -> Result<()> {
    let catalog = backend.catalog();
    let table = catalog.open(index.require_index()?.table)?;
    let on_site = async |site: &Rc<Backend>| {
        let mut scan = BuildScan::at_start(site.heap(table)?);
        load(site, table, &IndexKeys::new(site, index)?, &mut scan, Rows::Trusted).await
    };
    computing_keys(backend, table, backend.on_sites(on_site)).await.map(drop)
}

/// Changes what `pg_index` says of an index.
pub async fn edit(
    backend: &Backend,
    index: &Relation,
    edit: impl Fn(&mut tuplock_catalog::Index) + 'static,
) -> Result<()> {
    let edit = move |relation: &mut Relation| {
        if let RelationKind::Index(index) = &mut relation.kind {
            edit(index);
        }
    };
    backend.editor().edit(index.oid, Part::Definition, edit).await
}

/// Fills an empty index with the rows of `scan`.
pub async fn fill(
    backend: &Rc<Backend>,
    relation: &Arc<Relation>,
    index: &Arc<Relation>,
    scan: &mut BuildScan,
    rows: Rows,
) -> Result<Built> {
    let built = load(backend, relation, &IndexKeys::folded(backend, index).await?, scan, rows).await?;
    backend.heap(relation)?.forget_target_pages();
    Ok(built)
}

async fn load(
    backend: &Rc<Backend>,
    relation: &Arc<Relation>,
    keys: &IndexKeys,
    scan: &mut BuildScan,
    rows: Rows,
) -> Result<Built> {
    let (table, index) = (Table::open(backend, relation)?, &keys.relation);
    let (mut builder, mut count, mut entries) = (IndexBuilder::new(table.heap.stats().live_tuples as usize), 0.0, 0.0);
    let (mut read, mut values) = (index.require_index()?.columns_read(), vec![Datum::Null; relation.columns.len()]);
    read.sort_unstable();
    read.dedup();
    read.retain(|column| *column < values.len());
    while let Some(entry) = scan.next(&backend.xact, table.facts()).await? {
        count += f64::from(entry.alive);
        table.decode_columns(entry.row, &read, &mut values);
        if let Some(key) = keys.key(backend, &values).await? {
            if rows == Rows::Unchecked {
                keys.require_room(backend, relation, &key, entry.root)?;
            }
            entries += 1.0;
            let is_checked = key.is_unique && entry.alive && rows == Rows::Unchecked;
            builder.add(
                key.to_add(),
                entry.root,
                if is_checked { Uniqueness::Unique } else { Uniqueness::NotUnique },
            )?;
        }
    }
    if let Insertion::Conflict(root) = builder.finish(&backend.xact, &*backend.btree(index)?, &keys.format).await? {
        return Err(duplicated(backend, &table, keys, root).await);
    }
    if keys.is_exclusion() && rows == Rows::Unchecked {
        Box::pin(keys.check_all_rows(backend, &table)).await?;
    }
    Ok(Built { rows: count, entries })
}

async fn duplicated(backend: &Rc<Backend>, table: &Table<'_>, keys: &IndexKeys, root: Tid) -> tuplock_base::Error {
    let (name, mut buffer) = (&keys.relation.name, RowBuffer::default());
    let row = table.heap.fetch_from_root(&backend.xact, table.facts(), root, Visibility::Now, &mut buffer);
    let key = match row.ok().flatten().map(|row| table.decode(row)) {
        Some(row) => keys.describe(backend, table.relation, &row.values).await.ok().flatten(),
        None => None,
    };
    error!(UNIQUE_VIOLATION, "could not create unique index \"{name}\"")
        .detail(key.map_or("Duplicate keys exist.".into(), |key| format!("{key} is duplicated.")))
        .table(backend.catalog().name_of(table.relation.schema), &table.relation.name)
        .constraint(name)
}
