//! Finds the partitions or children that are read with a table.
//!
//! The binder has locked only the table that is named. The planner locks those below it, with their indexes, and
//! leaves out the partitions that the conditions rule out. Each is scanned into the slots of the named table.

use std::collections::BTreeSet;
use std::sync::Arc;

use tuplock_analyze::{RelationLock, Stop, sort_keys};
use tuplock_base::{Oid, Result};
use tuplock_catalog::tree::{Expr, Form, Source, Var};
use tuplock_catalog::{ColumnMap, ConstraintKind, IndexState, Relation};
use tuplock_lockmgr::LockMode;
use tuplock_settings::ConstraintExclusion;

use super::item::{Item, ItemKind};
use super::table::Table;
use crate::PartitionLevel;
use crate::implication::{contradict_each_other, refutes};
use crate::planner::Planner;
use crate::prune::Test;

/// Finds and locks the tables below an item, if it has any.
pub fn expand(planner: &Planner<'_>, item: &mut Item) -> Result<(), Stop> {
    let Some(table) = item.table().filter(|it| it.is_parent) else { return Ok(()) };
    let mut family = Family { planner, table, members: Vec::new(), levels: Vec::new() };
    if !table.relation.is_partitioned() {
        family.add_children()?;
    } else if planner.expands(&table.written) {
        let conditions = item.restrictions.iter().filter(|_| planner.settings.enable_partition_pruning);
        family.add_partitions(&table.relation, &conditions.map(|it| &it.expr).collect::<Vec<_>>())?;
    }
    let Family { members, levels, .. } = family;
    let member = |table| Item::of(item.relation, ItemKind::Table(Box::new(table)), item.sources.clone());
    (item.members, item.partition_levels) = (Some(members.into_iter().map(member).collect()), levels);
    Ok(())
}

struct Family<'a> {
    planner: &'a Planner<'a>,
    table: &'a Table,
    members: Vec<Table>,
    levels: Vec<PartitionLevel>,
}

impl Family<'_> {
    fn add_children(&mut self) -> Result<(), Stop> {
        let (planner, mut children) = (self.planner, vec![self.table.relation.clone()]);
        let (mut seen, mut next) = (BTreeSet::new(), 0);
        while let Some(parent) = children.get(next).map(|it| it.oid) {
            for oid in planner.first_sight(parent).child_oids(parent).filter(|it| seen.insert(*it)) {
                children.extend(self.lock_child(oid)?);
            }
            next += 1;
        }
        for child in children {
            if planner.context.is_temporary_of_another(&child) {
                planner.expansion.borrow_mut().locks.retain(|(oid, _)| *oid != child.oid);
                planner.context.unlock(child.oid, self.mode());
                continue;
            }
            self.open(&child)?;
            self.members.push(self.table.member(planner, child)?);
        }
        Ok(())
    }

    fn add_partitions(&mut self, parent: &Arc<Relation>, conditions: &[&Expr]) -> Result<(), Stop> {
        let (planner, root) = (self.planner, &self.table.relation);
        let Some(key) = parent.partition_key() else {
            self.members.push(self.table.member(planner, parent.clone())?);
            return Ok(());
        };
        let columns = ColumnMap::new(parent, root);
        let keys =
            key.keys.iter().zip(sort_keys::of_partition_key(&planner.catalog(), parent)?).map(|(it, collator)| {
                let mut key = planner.on_source(&columns.expr(it), root, self.table.written.source)?;
                sort_keys::wrap(&mut key, collator);
                Ok(key)
            });
        let level = PartitionLevel {
            table: parent.oid,
            strategy: key.strategy,
            keys: keys.collect::<Result<_>>()?,
            bounds: planner.first_sight(parent.oid).bounds(parent.oid),
        };
        let mut values = Vec::new();
        let test = Test::new(conditions.iter().copied(), &level.keys, &mut |value| {
            values.push(value.as_compared_const()?.into_owned());
            Some(values.len() - 1)
        });
        let partitions = level.partitions(&test, &values);
        self.levels.push(level);
        for partition in partitions {
            let is_detached =
                planner.expansion.borrow().snapshot.as_ref().is_some_and(|it| partition.is_detached_for(it));
            if !is_detached && let Some(partition) = self.lock_child(partition.oid)? {
                self.open(&partition)?;
                self.add_partitions(&partition, conditions)?;
            }
        }
        Ok(())
    }

    fn mode(&self) -> LockMode {
        self.table.written.mode
    }

    /// Returns `None` if the child has been dropped.
    fn lock_child(&self, oid: Oid) -> Result<Option<Arc<Relation>>, Stop> {
        self.lock(oid)?;
        let child = self.planner.catalog().relation(oid).cloned();
        match child {
            Some(_) => self.planner.expansion.borrow_mut().locks.push((oid, self.mode())),
            None => self.planner.context.unlock(oid, self.mode()),
        }
        Ok(child)
    }

    /// Checks that a child still has its parent's columns, and locks its indexes.
    fn open(&self, child: &Relation) -> Result<(), Stop> {
        ColumnMap::checked(&self.table.relation, child)?;
        let catalog = self.planner.catalog();
        let mut live = catalog.indexes(child.oid).filter(|(_, index)| index.state > IndexState::Dead);
        live.try_for_each(|(index, _)| self.lock(index.oid))
    }

    fn lock(&self, oid: Oid) -> Result<(), Stop> {
        if !self.planner.context.lock_if_free(oid, self.mode())? {
            return Err(Stop::MustWait(RelationLock { oid, mode: self.mode(), at: None }));
        }
        self.planner.refresh_catalog();
        Ok(())
    }
}

/// Returns whether no row can pass an item's restrictions. A table is then still locked, with its indexes. But it is not
/// scanned, so a serializable transaction takes no predicate lock on it.
pub fn is_excluded(planner: &Planner<'_>, item: &Item) -> Result<bool> {
    if item.restrictions.iter().any(|it| it.is_false()) {
        return Ok(true);
    }
    let applies = match planner.settings.constraint_exclusion {
        ConstraintExclusion::Off => false,
        ConstraintExclusion::Partition => item.member.is_some(),
        ConstraintExclusion::On => true,
    };
    let known = item.restrictions.iter().filter(|_| applies).map(|it| &it.expr);
    let known: Vec<&Expr> = known.filter(|it| it.is_immutable()).collect();
    if known.is_empty() || contradict_each_other(&known) {
        return Ok(!known.is_empty());
    }
    let Some(table) = item.table().filter(|it| !it.is_parent && it.relation.is_table()) else { return Ok(false) };
    let (relation, catalog) = (&table.relation, planner.catalog());
    let to_root = ColumnMap::new(relation, table.top());
    for constraint in catalog.constraints(relation.oid).filter(|it| it.validated && it.enforced) {
        let test = match &constraint.kind {
            ConstraintKind::Check(test) if test.as_const().is_none() => test.clone(),
            // A row whose fields are all null passes `NOT NULL`.
            &ConstraintKind::NotNull { column } if !relation.columns[column].ty.base().is_row() => {
                let (var, column) = (Var { source: Source::ROW, column }, &relation.columns[column]);
                Expr::test(Form::IsNotNull, Expr::var(var, column.ty, column.typmod))
            }
            _ => continue,
        };
        if refutes(&known, &planner.on_source(&to_root.expr(&test), table.top(), table.written.source)?) {
            return Ok(true);
        }
    }
    Ok(false)
}
