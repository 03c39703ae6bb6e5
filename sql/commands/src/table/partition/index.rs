//! Indexes of partitioned tables. Such an index stores nothing. It is valid once each partition has a valid index
//! attached to it, and its unique keys hold because each contains the partition key.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_backend::catalog_row::CatalogRow;
use tuplock_base::{Oid, Result, bail, error};
use tuplock_catalog::{Catalog, ColumnMap, Constraint, Index, IndexKey, IndexState, NameScope, Part, Relation, locks};
use tuplock_executor::partition::lock_descendants;
use tuplock_syntax::ast::QualifiedName;

use crate::index::{self, Definition, build};
use crate::table;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fill {
    Now,
    /// The statement will rewrite the partitions, and build their indexes then.
    Later,
}

pub fn require_key_in(table: &Relation, index: &Index, is_primary: bool) -> Result<()> {
    let kind = match index.unique {
        true if is_primary => "PRIMARY KEY",
        true => "UNIQUE",
        false => "EXCLUDE",
    };
    let Some(partition_key) = table.partition_key().filter(|_| index.unique || index.is_exclusion()) else {
        return Ok(());
    };
    for (position, key) in partition_key.keys.iter().enumerate() {
        let Some(column) = key.as_row_column() else {
            return Err(error!(FEATURE_NOT_SUPPORTED, "unsupported {kind} constraint with partition key definition")
                .detail(format!("{kind} constraints cannot be used when partition keys include expressions.")));
        };
        table::exclusion::require_equality_on(table, index, column)?;
        let own = table.columns[column].collation();
        let is_collated_alike =
            |it: &IndexKey| it.collation.unwrap_or(own) == partition_key.collation(position).unwrap_or(own);
        if !index.keys.iter().any(|it| it.expr.as_row_column() == Some(column) && is_collated_alike(it)) {
            let (column, table) = (&table.columns[column].name, &table.name);
            return Err(error!(
                FEATURE_NOT_SUPPORTED,
                "unique constraint on partitioned table must include all partitioning columns"
            )
            .detail(format!(
                "{kind} constraint on table \"{table}\" lacks column \"{column}\" which is part of the partition key."
            )));
        }
    }
    Ok(())
}

/// Gives each partition its part of a new index.
pub async fn descend(backend: &Rc<Backend>, parent: &Relation, fill: Fill) -> Result<()> {
    let (table, mut is_valid) = (parent.require_index()?.table, true);
    lock_descendants(backend, table, locks::CREATE_INDEX).await?;
    CatalogRow::of_relation(table).await_in_place(backend).await?;
    for partition in backend.catalog().bounds(table).partitions().filter(|it| !it.is_being_detached()) {
        if partition.is_foreign() {
            table::foreign::require_may_skip(&backend.catalog(), parent.require_index()?)?;
            continue;
        }
        let found = find_match(backend, parent, partition, locks::CREATE_INDEX, IndexState::Live).await?;
        let own = provide(backend, parent, partition, found, fill).await?;
        is_valid &= state(&backend.catalog(), own) == Some(IndexState::Valid);
    }
    if is_valid { Ok(()) } else { invalidate(backend, parent).await }
}

/// `ON ONLY` leaves an index incomplete until the partitions' indexes are attached.
pub async fn leave_incomplete(backend: &Backend, parent: &Relation) -> Result<()> {
    let table = parent.require_index()?.table;
    CatalogRow::of_relation(table).await_in_place(backend).await?;
    if backend.catalog().has_children(table) { invalidate(backend, parent).await } else { Ok(()) }
}

async fn invalidate(backend: &Backend, index: &Relation) -> Result<()> {
    build::edit(backend, index, |it| it.state = IndexState::Ready).await
}

fn state(catalog: &Catalog, index: Oid) -> Option<IndexState> {
    Some(catalog.relation(index)?.as_index()?.state)
}

/// Gives a new partition the indexes of its table.
pub async fn pass_on_all(backend: &Rc<Backend>, table: Oid, partition: Oid) -> Result<()> {
    let catalog = backend.catalog();
    let partition = catalog.open(partition)?;
    for (parent, _) in catalog.indexes(table).filter(|_| !partition.is_foreign()) {
        let found = find_match(backend, parent, partition, locks::SELECT, IndexState::Valid).await?;
        found.into_iter().for_each(|index| backend.unlock_relation(index, locks::SELECT));
        provide(backend, parent, partition, found, Fill::Now).await?;
    }
    Ok(())
}

/// Finds a suitable index of the partition that is not attached yet. That index stays locked.
async fn find_match(
    backend: &Backend,
    parent: &Relation,
    partition: &Relation,
    mode: tuplock_lockmgr::LockMode,
    least: IndexState,
) -> Result<Option<Oid>> {
    let catalog = backend.catalog();
    for (relation, index) in
        catalog.indexes(partition.oid).filter(|(it, index)| it.parents.is_empty() && index.state >= least)
    {
        backend.lock_relation(relation.oid, mode).await?;
        if is_alike(&catalog, parent.require_index()?, index)? && has_constraint_for(&catalog, parent.oid, relation.oid)
        {
            return Ok(Some(relation.oid));
        }
        backend.unlock_relation(relation.oid, mode);
    }
    Ok(None)
}

/// The direction of a key does not count.
fn is_alike(catalog: &Catalog, parent: &Index, own: &Index) -> Result<bool> {
    let table = catalog.open(own.table)?;
    let wanted = ColumnMap::new(catalog.open(parent.table)?, table).index(parent);
    let keys = |index: &Index| {
        let collation = |key: &IndexKey| {
            key.collation.unwrap_or_else(|| tuplock_analyze::collations::of_expression(catalog, table, &key.expr))
        };
        index.keys.iter().map(|it| (it.expr.clone(), it.operator_class, collation(it))).collect::<Vec<_>>()
    };
    Ok((wanted.method, keys(&wanted), &wanted.exclusion) == (own.method, keys(own), &own.exclusion)
        && (&wanted.included, &wanted.predicate, wanted.unique, wanted.nulls_distinct)
            == (&own.included, &own.predicate, own.unique, own.nulls_distinct))
}

fn has_constraint_for(catalog: &Catalog, parent: Oid, own: Oid) -> bool {
    let kind = |index| catalog.constraint_of_index(index).map(|it| std::mem::discriminant(&it.kind));
    kind(parent).is_none() || kind(parent) == kind(own)
}

/// Attaches the index that was found, or else a new one.
async fn provide(
    backend: &Rc<Backend>,
    parent: &Relation,
    partition: &Relation,
    found: Option<Oid>,
    fill: Fill,
) -> Result<Oid> {
    if let Some(own) = found {
        return link(backend, parent.oid, own).await.map(|()| own);
    }
    let (catalog, model) = (backend.catalog(), parent.require_index()?);
    let partition = catalog.open(partition.oid)?;
    let moved = ColumnMap::new(catalog.open(model.table)?, partition).index(model);
    let index = Index { table: partition.oid, state: IndexState::Valid, clustered: false, usable_after: None, ..moved };
    let constraint = catalog.constraint_of_index(parent.oid);
    let own = index::add(backend, partition, Definition::like(backend, partition, parent, index)?).await?;
    if let Some(constraint) = constraint {
        table::constraint::require_free_name(backend, partition, &own.name)?;
        let (oid, name, kind) = (backend.engine.new_oid(), own.name.clone(), constraint.kind.on_index(own.oid));
        backend
            .editor()
            .create(Constraint {
                oid,
                name,
                table: partition.oid,
                kind,
                comment: None,
                parent: None,
                ..Constraint::clone(constraint)
            })
            .await?;
    }
    link(backend, parent.oid, own.oid).await?;
    match fill {
        _ if partition.is_partitioned() => Box::pin(descend(backend, &own, fill)).await?,
        Fill::Now => Box::pin(build::blocking(backend, partition, &own)).await?,
        Fill::Later => {}
    }
    Ok(own.oid)
}

async fn link(backend: &Backend, parent: Oid, own: Oid) -> Result<()> {
    backend.lock_relation(parent, locks::ATTACH).await?;
    set_parent(backend, own, Some(parent)).await
}

async fn set_parent(backend: &Backend, index: Oid, parent: Option<Oid>) -> Result<()> {
    let catalog = backend.catalog();
    backend
        .editor()
        .edit(index, Part::Definition, move |it: &mut Relation| it.parents = parent.into_iter().collect())
        .await?;
    let Some(constraint) = catalog.constraint_of_index(index) else { return Ok(()) };
    let parent = parent.and_then(|it| catalog.constraint_of_index(it)).map(|it| it.oid);
    backend
        .editor()
        .edit(constraint.oid, Part::Main, move |it: &mut Constraint| {
            (it.parent, it.only_inherited) = (parent, parent.is_some())
        })
        .await
}

/// The indexes of a table that is detached become its own.
pub async fn detach(backend: &Backend, table: Oid) -> Result<()> {
    for (index, _) in backend.catalog().indexes(table).filter(|(it, _)| !it.parents.is_empty()) {
        backend.lock_relation(index.oid, locks::ALTER).await?;
        set_parent(backend, index.oid, None).await?;
    }
    Ok(())
}

pub async fn attach(backend: &Backend, parent: &Relation, name: &QualifiedName) -> Result<()> {
    let Some(model) = parent.as_index().filter(|_| parent.is_partitioned()) else {
        return Err(error!(
            WRONG_OBJECT_TYPE,
            "ALTER action ATTACH PARTITION cannot be performed on relation \"{}\"", parent.name
        )
        .detail(parent.wrong_kind_detail()));
    };
    backend.lock_relation(model.table, locks::SELECT).await?;
    let lock_table = async |it: &Arc<Relation>| match it.as_index() {
        Some(index) => backend.lock_relation(index.table, locks::SELECT).await,
        None => bail!(INVALID_OBJECT_DEFINITION, "\"{}\" is not an index", it.name),
    };
    let found =
        backend.try_open_relation(name, locks::ALTER, tuplock_backend::locking::OnBusy::Wait, lock_table).await?;
    let (own, catalog) = (found.ok_or_else(|| backend.not_found(name))?, backend.catalog());
    let (index, name, parent_name) = (own.require_index()?, &own.name, &parent.name);
    let (partition, table) = (catalog.open(index.table)?, catalog.name_of(model.table));
    let refusal = format!("cannot attach index \"{name}\" as a partition of index \"{parent_name}\"");
    let wrong_state = |detail: String| Err(error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "{refusal}").detail(detail));
    let unlike = |detail: String| Err(error!(INVALID_OBJECT_DEFINITION, "{refusal}").detail(detail));
    if own.parents != [parent.oid] {
        if catalog.indexes(partition.oid).any(|(it, _)| it.parents == [parent.oid]) {
            return wrong_state(format!("Another index is already attached for partition \"{}\".", partition.name));
        } else if !own.parents.is_empty() {
            return wrong_state(format!("Index \"{name}\" is already attached to another index."));
        } else if partition.parents != [model.table] {
            return wrong_state(format!("Index \"{name}\" is not an index on any partition of table \"{table}\"."));
        } else if !is_alike(&catalog, model, index)? {
            return unlike("The index definitions do not match.".into());
        } else if catalog.constraint_of_index(parent.oid).is_some() && catalog.constraint_of_index(own.oid).is_none() {
            return unlike(format!(
                "The index \"{parent_name}\" belongs to a constraint in table \"{table}\" but no constraint exists for index \"{name}\"."
            ));
        }
        link(backend, parent.oid, own.oid).await?;
    }
    validate(backend, parent.oid).await
}

/// Makes an index valid if it is now complete, and then tries the one above it.
async fn validate(backend: &Backend, mut oid: Oid) -> Result<()> {
    loop {
        let catalog = backend.catalog();
        let relation = catalog.open(oid)?;
        let index = relation.require_index()?;
        let valid = catalog.child_oids(oid).filter(|it| state(&catalog, *it) == Some(IndexState::Valid));
        if index.state == IndexState::Valid || valid.count() != catalog.child_oids(index.table).count() {
            return Ok(());
        }
        build::edit(backend, relation, |it| it.state = IndexState::Valid).await?;
        let Some(above) = catalog.ancestors(relation).next() else { return Ok(()) };
        for locked in [above.oid, above.require_index()?.table] {
            backend.lock_relation(locked, locks::ALTER).await?;
        }
        oid = above.oid;
    }
}
