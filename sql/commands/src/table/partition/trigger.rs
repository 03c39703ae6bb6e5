//! A row trigger of a partitioned table fires through a copy on each partition.

use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_base::{Oid, Result, bail, error};
use tuplock_catalog::tree::{Expr, ExprKind, NodeMut};
use tuplock_catalog::{Catalog, ColumnMap, Part, Relation, Trigger, locks};
use tuplock_executor::partition::{lock_children, lock_descendants};
use tuplock_syntax::ast::{self, DropBehavior};

use crate::{drop, trigger};

const NO_TRANSITION_TABLES: &str = "ROW triggers with transition tables are not supported";

/// The rows in a transition table have the columns of the table that the statement names.
pub fn check_transition_tables(statement: &ast::CreateTrigger, table: &Relation) -> Result<()> {
    if !statement.for_each_row || statement.old_table.is_none() && statement.new_table.is_none() {
        return Ok(());
    }
    if table.is_partitioned() {
        return Err(error!(FEATURE_NOT_SUPPORTED, "\"{}\" is a partitioned table", table.name)
            .detail(format!("{NO_TRANSITION_TABLES} on partitioned tables.")));
    }
    if !table.parents.is_empty() {
        let kind = if table.as_partition().is_some() { "partitions" } else { "inheritance children" };
        bail!(FEATURE_NOT_SUPPORTED, "{NO_TRANSITION_TABLES} on {kind}");
    }
    Ok(())
}

/// Checks the triggers of a table that is to get a parent.
pub fn require_no_transition_tables(catalog: &Catalog, parent: &Relation, table: &Relation) -> Result<()> {
    let mut own = catalog.triggers(table.oid);
    let Some(trigger) = own.find(|it| it.for_each_row && (it.old_table.is_some() || it.new_table.is_some())) else {
        return Ok(());
    };
    let (role, place) = match parent.is_partitioned() {
        true => ("a partition", "on partitions"),
        false => ("an inheritance child", "in inheritance hierarchies"),
    };
    Err(error!(
        FEATURE_NOT_SUPPORTED,
        "trigger \"{}\" prevents table \"{}\" from becoming {role}", trigger.name, table.name
    )
    .detail(format!("{NO_TRANSITION_TABLES} {place}.")))
}

/// Gives each partition a copy of a trigger that was just created or replaced.
pub async fn descend(backend: &Backend, oid: Oid, or_replace: bool) -> Result<()> {
    let catalog = backend.catalog();
    let is_copied =
        |it: &&Arc<Trigger>| it.for_each_row && catalog.relation(it.table).is_some_and(|it| it.is_partitioned());
    let Some(parent) = catalog.get(oid).and_then(|it| it.as_trigger()).filter(is_copied) else { return Ok(()) };
    for partition in lock_children(backend, parent.table, locks::TRIGGER).await? {
        Box::pin(copy(backend, parent, &partition, or_replace)).await?;
    }
    Ok(())
}

/// Gives a new partition copies of its table's row triggers.
pub async fn pass_on_all(backend: &Backend, table: Oid, partition: Oid) -> Result<()> {
    let catalog = backend.catalog();
    for parent in catalog.triggers(table).filter(|it| it.for_each_row) {
        copy(backend, parent, catalog.open(partition)?, false).await?;
    }
    Ok(())
}

async fn copy(backend: &Backend, parent: &Trigger, partition: &Relation, or_replace: bool) -> Result<()> {
    let map = ColumnMap::new(backend.catalog().open(parent.table)?, partition);
    let mut copy = Trigger {
        table: partition.oid,
        columns: map.columns(&parent.columns),
        parent: Some(parent.oid),
        comment: None,
        ..parent.clone()
    };
    if let Some(condition) = &mut copy.condition {
        NodeMut::Expr(condition).walk(&mut |node| {
            if let NodeMut::Expr(Expr { kind: ExprKind::Var(var), .. }) = node
                && [Trigger::OLD, Trigger::NEW].contains(&var.source)
            {
                var.column = map.column(var.column);
            }
        });
    }
    descend(backend, trigger::add(backend, copy, or_replace).await?, or_replace).await
}

/// A detached table loses the copies.
pub async fn detach(backend: &Backend, partition: Oid) -> Result<()> {
    for copy in backend.catalog().triggers(partition).filter(|it| it.parent.is_some()) {
        backend.editor().edit(copy.oid, Part::Main, |it: &mut Trigger| it.parent = None).await?;
        drop::objects(backend, &[copy.oid], DropBehavior::Restrict).await?;
    }
    Ok(())
}

/// Finds a trigger's copies at every level, and locks their tables.
pub async fn copies(
    backend: &Backend,
    original: &Trigger,
    mode: tuplock_lockmgr::LockMode,
) -> Result<Vec<Arc<Trigger>>> {
    if !backend.catalog().open(original.table)?.is_partitioned() {
        return Ok(Vec::new());
    }
    let (below, catalog) = (lock_descendants(backend, original.table, mode).await?, backend.catalog());
    let is_copy = |it: &&Arc<Trigger>| original.for_each_row && it.name == original.name && it.parent.is_some();
    Ok(below.iter().filter_map(|table| catalog.triggers(table.oid).find(is_copy).cloned()).collect())
}
