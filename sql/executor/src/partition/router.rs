//! Takes new rows down to their partitions. Each partition is locked when the first row reaches it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use tuplock_analyze::deparse;
use tuplock_backend::{Backend, ReadView};
use tuplock_base::{Error, Oid, Result, error};
use tuplock_catalog::{Relation, locks};
use tuplock_types::Datum;

use super::{Level, PartitionCheck, violation};
use crate::table::describe_key;

/// A router serves one statement, which keeps to the bounds that it has once seen.
#[derive(Default)]
pub struct Router(RefCell<BTreeMap<Oid, Rc<Stop>>>);

/// A table that rows have reached.
struct Stop {
    table: Arc<Relation>,
    level: Option<Level>,
    /// The root may itself be a partition. And while the statement waited for a default partition, a new one may have
    /// been attached that takes some of its rows.
    check: Option<PartitionCheck>,
}

impl Router {
    /// The partition that stores a row of `root`.
    pub(crate) async fn route(
        &self,
        backend: &Rc<Backend>,
        view: &ReadView,
        root: &Relation,
        row: &[Datum],
    ) -> Result<Oid> {
        let mut oid = root.oid;
        loop {
            let known = self.0.borrow().get(&oid).cloned();
            let stop = match known {
                Some(stop) => stop,
                None => self.reach(backend, root, oid).await?,
            };
            if let Some(check) = &stop.check
                && !check.admits(backend, row).await?
            {
                return Err(violation(backend, &stop.table, root, row));
            }
            let Some(level) = &stop.level else { return Ok(oid) };
            let key = level.key(backend, row).await?;
            // Under REPEATABLE READ a partition takes rows until its detach has ended.
            let is_attached = |it: &&Arc<Relation>| !(view.follows_updates && it.is_detached_for(&view.snapshot));
            let found = level.find(&key).filter(is_attached);
            oid = found.ok_or_else(|| no_partition(backend, &stop.table, &key))?.oid;
        }
    }

    async fn reach(&self, backend: &Backend, root: &Relation, oid: Oid) -> Result<Rc<Stop>> {
        backend.lock_relation(oid, locks::WRITE).await?;
        let catalog = backend.catalog();
        let table = catalog.open(oid)?.clone();
        let level = Level::new(backend, &catalog, &table, root)?;
        let is_checked = table.is_default_partition() || oid == root.oid && table.as_partition().is_some();
        let check = if is_checked { Some(PartitionCheck::new(backend, oid, root).await?) } else { None };
        Ok(self.0.borrow_mut().entry(oid).or_insert(Rc::new(Stop { table, level, check })).clone())
    }
}

fn no_partition(backend: &Backend, table: &Relation, key: &[Datum]) -> Error {
    let keys = table.partition_key().into_iter().flat_map(|it| &it.keys);
    let parts = keys.zip(key).map(|(key, value)| (deparse::index_key(backend, table, key), key.ty, value));
    let mut error = error!(CHECK_VIOLATION, "no partition of relation \"{}\" found for row", table.name);
    error.detail = describe_key(backend, table, parts).map(|key| {
        format!("Partition key of the failing row contains{}.", key["Key".len()..].replacen(")=(", ") = (", 1))
    });
    error.table(backend.catalog().name_of(table.schema), &table.name)
}
