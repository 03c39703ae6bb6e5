//! `CLUSTER`, and `VACUUM FULL`, which is the same rewrite in the order that the rows already have.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, Tid, bail, error};
use tuplock_catalog::{Catalog, NameScope, Relation, RelationKind, Statistics, locks};
use tuplock_executor::IndexKeys;
use tuplock_executor::partition::descendants;
use tuplock_executor::portal::require_unused;
use tuplock_executor::table::Table;
use tuplock_storage::{HeapScan, Visibility};
use tuplock_syntax::ast::{self, QualifiedName};

use crate::index::build::{self, Rows};
use crate::lookup::full_name;
use crate::{index, options, transaction, truncate};

pub async fn cluster(backend: &Rc<Backend>, statement: &ast::Cluster) -> Result<()> {
    let mut verbose = false;
    for option in &statement.options {
        match option.name.as_str() {
            "verbose" => verbose = options::flag(option)?,
            _ => return Err(options::unrecognized("CLUSTER", option)),
        }
    }
    let inform = |report: Error| _ = verbose.then(|| backend.inform(report));
    match &statement.table {
        Some(name) => named(backend, name, statement.index.as_deref(), &inform).await,
        None => all(backend, &inform).await,
    }
}

async fn named(backend: &Rc<Backend>, name: &QualifiedName, index: Option<&str>, inform: &dyn Fn(Error)) -> Result<()> {
    let user = backend.current_user();
    let table = backend
        .open_relation(name, locks::REWRITE, |catalog, it| crate::lookup::require_maintainable(catalog, user, it))
        .await?;
    if backend.is_temporary_of_another(&table) {
        bail!(FEATURE_NOT_SUPPORTED, "cannot cluster temporary tables of other sessions");
    }
    let (catalog, name) = (backend.catalog(), &table.name);
    let index = match index {
        Some(index) => index::open_of(backend, &table, index, locks::REWRITE).await?,
        None => clustered_index(&catalog, table.oid)
            .cloned()
            .ok_or_else(|| error!(UNDEFINED_OBJECT, "there is no previously clustered index for table \"{name}\""))?,
    };
    if !table.is_partitioned() {
        return by_index(backend, &table, index.oid, inform).await;
    }
    backend.transaction.block.forbid("CLUSTER")?;
    index::require_clusterable(&index)?;
    let mut partitions = Vec::new();
    for own in descendants(backend, index.oid).iter().filter(|it| !it.is_partitioned()) {
        let table = catalog.open(own.require_index()?.table)?;
        partitions.extend(super::permits(backend, table, "cluster").then_some((table.oid, own.oid)));
    }
    for (table, index) in partitions {
        transaction::commit_and_begin(backend).await?;
        let _snapshot = backend.hold_snapshot()?;
        backend.lock_relation(table, locks::REWRITE).await?;
        let catalog = backend.catalog();
        if let Some(table) = catalog
            .relation(table)
            .filter(|it| catalog.relation(index).is_some() && super::permits(backend, it, "cluster"))
        {
            by_index(backend, table, index, inform).await?;
        }
    }
    Ok(())
}

/// Clusters every table that was clustered before, each in a transaction of its own.
async fn all(backend: &Rc<Backend>, inform: &dyn Fn(Error)) -> Result<()> {
    backend.transaction.block.forbid("CLUSTER")?;
    let is_wanted = |catalog: &Catalog, table: &Relation| {
        clustered_index(catalog, table.oid).is_some()
            && super::permits(backend, table, "cluster")
            && !backend.is_temporary_of_another(table)
    };
    let listed = backend.catalog();
    for oid in listed.relations().filter(|it| is_wanted(&listed, it)).map(|it| it.oid).collect::<Vec<_>>() {
        transaction::commit_and_begin(backend).await?;
        let _snapshot = backend.hold_snapshot()?;
        backend.lock_relation(oid, locks::REWRITE).await?;
        let catalog = backend.catalog();
        if let Some(table) = catalog.relation(oid).filter(|it| is_wanted(&catalog, it))
            && let Some(index) = clustered_index(&catalog, oid)
        {
            by_index(backend, table, index.oid, inform).await?;
        }
    }
    Ok(())
}

fn clustered_index(catalog: &Catalog, table: Oid) -> Option<&Arc<Relation>> {
    catalog.indexes(table).find(|(_, index)| index.clustered).map(|(relation, _)| relation)
}

async fn by_index(backend: &Rc<Backend>, table: &Arc<Relation>, index: Oid, inform: &dyn Fn(Error)) -> Result<()> {
    backend.lock_relation(index, locks::REWRITE).await?;
    let catalog = backend.catalog();
    let index = catalog.open(index)?;
    index::mark_clustered(backend, table, Some(index)).await?;
    // PostgreSQL plans a query to choose between the index and a sort.
    for (other, _) in catalog.indexes(table.oid) {
        backend.lock_relation(other.oid, locks::SELECT).await?;
    }
    inform(Error::notice(format!("clustering \"{}\" using sequential scan and sort", full_name(backend, table))));
    rewrite(backend, table, Some(index)).await?.into_iter().for_each(inform);
    Ok(())
}

/// Copies the rows that some snapshot may still see to a new heap. Returns what `VERBOSE` says of that.
pub async fn rewrite(
    backend: &Rc<Backend>,
    relation: &Arc<Relation>,
    index: Option<&Arc<Relation>>,
) -> Result<Option<Error>> {
    require_unused(backend, relation, if index.is_some() { "CLUSTER" } else { "VACUUM" })?;
    if let RelationKind::MaterializedView { populated: false, .. } = relation.kind {
        return Ok(None);
    }
    let (heap, old_pages) = (backend.stores().create_heap(), backend.stores().heap_pages(relation)?);
    let (mut stored, mut kept, mut dead, mut pages) = (0, 0, 0, 0);
    let on_site = async |site: &Rc<Backend>| {
        let (table, heap) = (Table::open(site, relation)?, site.xact.node().heap(heap.id())?);
        let (versions, order) = ordered(site, &table, index).await?;
        dead += heap.rewrite_from(&site.xact, table.facts(), &table.heap, &order).await?.recently_dead_tuples;
        (stored, kept, pages) = (stored + versions, kept + order.len(), pages + heap.page_count());
        Ok(())
    };
    build::computing_keys(backend, relation, backend.on_sites(on_site)).await?;
    truncate::swap_heap(backend, relation, &heap, Statistics::counted(pages, kept as f64)).await?;
    build::all_again(backend, relation.oid, Rows::Trusted).await?;
    let name = full_name(backend, relation);
    let found =
        format!("\"{name}\": found {} removable, {kept} nonremovable row versions in {old_pages} pages", stored - kept);
    let detail = format!("{dead} dead row versions cannot be removed yet.");
    Ok(Some(Error::notice(found).detail(detail)))
}

/// How many row versions there are, and those to keep.
async fn ordered(backend: &Rc<Backend>, table: &Table<'_>, index: Option<&Arc<Relation>>) -> Result<(usize, Vec<Tid>)> {
    let keys = index.map(|index| IndexKeys::new(backend, index)).transpose()?;
    let (mut scan, mut stored, mut kept) = (HeapScan::new(table.heap.clone()), 0, Vec::new());
    while let Some(row) = scan.next(&backend.xact, table.facts(), Visibility::Any).await? {
        stored += 1;
        if table.heap.is_visible(&backend.xact, row.tid, Visibility::NotDead) {
            let key = match &keys {
                Some(keys) => keys.key(backend, &table.decode(row).values).await?,
                None => None,
            };
            kept.push((key.map(|key| key.bytes), row.tid));
        }
    }
    tuplock_storage::sort_distinct_by(&backend.proc, &mut kept, Ord::cmp).await?;
    Ok((stored, kept.into_iter().map(|(_, tid)| tid).collect()))
}
