//! Which partition a row belongs in, and which partitions a query can find rows in.
//!
//! Both are searches in a table's [`Bounds`], so neither looks at the partitions that it passes over. Neither locks
//! those, and that is why a statement that names a key does not wait for DDL on some other partition.

mod children;
mod router;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::{Arc, Weak};

use tuplock_analyze::sort_keys;
use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, error};
use tuplock_catalog::partition::Strategy;
use tuplock_catalog::{Bounds, Catalog, ColumnMap, Relation, locks};
use tuplock_types::{Collator, Datum};

pub use children::{descendants, lock_children, lock_descendants};
pub use router::Router;

use crate::exec::RowExpressions;
use crate::table::describe_row;

/// One partitioned table, ready to place rows.
struct Level {
    strategy: Strategy,
    bounds: Bounds,
    keys: RowExpressions,
    collators: Vec<Collator>,
}

impl Level {
    /// The rows must have the columns of `layout`. Returns `None` if the table is not partitioned.
    fn new(backend: &Backend, catalog: &Catalog, table: &Arc<Relation>, layout: &Relation) -> Result<Option<Level>> {
        let Some(key) = table.partition_key() else { return Ok(None) };
        let columns = ColumnMap::new(table, layout);
        let keys = sort_keys::on_rows(catalog, layout, key.keys.iter().map(|it| columns.expr(it)).collect())?;
        let (keys, collators) = (RowExpressions::new(backend, keys)?, sort_keys::of_partition_key(catalog, table)?);
        Ok(Some(Level { strategy: key.strategy, bounds: catalog.bounds(table.oid), keys, collators }))
    }

    fn find(&self, key: &[Datum]) -> Option<&Arc<Relation>> {
        if self.collators.iter().all(|it| it.is_natural()) {
            return self.bounds.find(self.strategy, key);
        }
        let keys: Vec<_> = self.collators.iter().zip(key).map(|(it, value)| it.key(value).into_owned()).collect();
        self.bounds.find(self.strategy, &keys)
    }

    async fn key(&self, backend: &Rc<Backend>, row: &[Datum]) -> Result<Vec<Datum>> {
        let mut key = Vec::with_capacity(self.collators.len());
        for position in 0..self.collators.len() {
            key.push(self.keys.eval(backend, position, row).await?);
        }
        Ok(key)
    }
}

/// A partition's constraint: at each level above it, a row must go the way that leads to it.
pub struct PartitionCheck(Vec<(Level, Oid)>);

/// The partitions whose constraints a backend has worked out, each as it was then.
#[derive(Default)]
struct KnownChecks(RefCell<BTreeMap<Oid, Weak<Relation>>>);

impl PartitionCheck {
    /// The rows must have the columns of `layout`.
    pub async fn new(backend: &Backend, partition: Oid, layout: &Relation) -> Result<PartitionCheck> {
        lock_ancestors(backend, partition).await?;
        PartitionCheck::of(backend, partition, layout)
    }

    /// Takes no locks.
    pub fn of(backend: &Backend, partition: Oid, layout: &Relation) -> Result<PartitionCheck> {
        let (catalog, mut levels, mut child) = (backend.catalog(), Vec::new(), partition);
        for parent in catalog.ancestors(catalog.open(partition)?) {
            levels.extend(Level::new(backend, &catalog, parent, layout)?.map(|level| (level, child)));
            child = parent.oid;
        }
        Ok(PartitionCheck(levels))
    }

    pub async fn admits(&self, backend: &Rc<Backend>, row: &[Datum]) -> Result<bool> {
        for (level, child) in &self.0 {
            if level.find(&level.key(backend, row).await?).is_none_or(|it| it.oid != *child) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// PostgreSQL locks a partition's parent to work out its constraint, and then remembers that until the partition
/// changes. So a session's first write to a partition waits for DDL on the parent, and its later ones do not.
pub async fn lock_ancestors(backend: &Backend, mut partition: Oid) -> Result<()> {
    let known = &backend.attached.get::<KnownChecks>().0;
    while let Some(table) = backend.catalog().relation(partition).filter(|it| it.as_partition().is_some()).cloned() {
        if known.borrow().get(&partition).is_some_and(|it| it.as_ptr() == Arc::as_ptr(&table)) {
            break;
        }
        partition = table.parents[0];
        backend.lock_relation(partition, locks::SELECT).await?;
        let mut known = known.borrow_mut();
        if known.len().is_power_of_two() {
            known.retain(|_, it| it.strong_count() > 0);
        }
        known.insert(table.oid, Arc::downgrade(&table));
    }
    Ok(())
}

/// The error for a row of `shown_as` that does not belong in `partition`.
pub fn violation(backend: &Backend, partition: &Relation, shown_as: &Relation, row: &[Datum]) -> Error {
    let mut error =
        error!(CHECK_VIOLATION, "new row for relation \"{}\" violates partition constraint", partition.name);
    error.detail = describe_row(backend, shown_as, row);
    error.table(backend.catalog().name_of(partition.schema), &partition.name)
}
