//! Reads a table together with its partitions or children.
//!
//! The binder has locked only the table that is named. The planner locks those below it, with their indexes, and
//! leaves out the partitions that the conditions rule out. Each is scanned into the slots of the named table.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use tuplock_analyze::{RelationLock, Stop};
use tuplock_base::{Oid, Result};
use tuplock_catalog::partition::Strategy;
use tuplock_catalog::tree::{Expr, Node, SystemColumn, Table, Var};
use tuplock_catalog::{Bounds, Catalog, ColumnMap, IndexState, Relation};
use tuplock_lockmgr::LockMode;
use tuplock_storage::Snapshot;
use tuplock_types::{Datum, Type};

use crate::prune::Test;
use crate::scan::{Demand, Scanned};
use crate::{Append, Estimate, Operator, OperatorKind, Planner, Program, cost};

/// What outlasts one attempt to plan. Like the binder, the planner stops at a lock that is not free, and starts over
/// after the wait. But it keeps to the children that it had found, as PostgreSQL does.
#[derive(Default)]
pub struct Expansion {
    pub snapshot: Option<Snapshot>,
    /// The parents, each with the catalog as it was once that parent was locked.
    pub parents: BTreeMap<Oid, Rc<Catalog>>,
    /// The locks on the tables below the parents, in the order in which they were taken.
    pub locks: Vec<(Oid, LockMode)>,
}

/// The tables that are read for one in `FROM`.
#[derive(Default)]
pub struct Family {
    pub members: Vec<Scanned>,
    levels: Vec<Level>,
}

/// A partitioned table in a [`Family`].
#[derive(Clone)]
pub struct Level {
    pub table: Oid,
    pub strategy: Strategy,
    pub keys: Vec<Expr>,
    pub bounds: Bounds,
}

/// Rules out more members when the scan starts, by values that the planner did not know.
pub struct Pruning {
    pub root: Oid,
    pub values: Vec<Program>,
    pub levels: BTreeMap<Oid, (Level, Test)>,
    pub positions: BTreeMap<Oid, usize>,
}

impl Level {
    pub fn partitions(&self, test: &Test, values: &[Datum]) -> Vec<Arc<Relation>> {
        test.partitions((self.strategy, self.keys.len()), &self.bounds, values)
    }
}

impl Planner<'_> {
    /// Returns whether rows of `table` may come from other tables.
    pub(super) fn expands(&self, table: &Table) -> bool {
        self.expansion.parents.contains_key(&table.oid) && !table.only
    }

    /// Returns the slot of its `tableoid`, if that can differ from row to row.
    pub(super) fn table_slot(&mut self, table: &Table) -> Option<crate::Slot> {
        let var = Var { source: table.source, column: SystemColumn::TableOid.position() };
        self.expands(table).then(|| self.shared.layout.slot(var))
    }

    /// Returns `None` for a table that is read alone. One that its constraints rule out is a family with no members.
    pub(super) fn family(
        &mut self,
        table: &Table,
        root: &Arc<Relation>,
        conditions: &[Program],
    ) -> Result<Option<Family>, Stop> {
        let Some(mut family) = self.lock_family(table, root, conditions)? else {
            return Ok(self.is_excluded(table.source, root, None, conditions)?.then(Family::default));
        };
        for member in std::mem::take(&mut family.members) {
            if !self.is_excluded(table.source, &member.relation, Some(root), conditions)? {
                family.members.push(member);
            }
        }
        Ok(Some(family))
    }

    fn lock_family(
        &mut self,
        table: &Table,
        root: &Arc<Relation>,
        conditions: &[Program],
    ) -> Result<Option<Family>, Stop> {
        let mut family = Family::default();
        if !self.expands(table) {
            return Ok(root.is_partitioned().then_some(family));
        }
        if root.is_partitioned() {
            let implied = self.implied.iter().filter(|_| self.prunes()).cloned();
            let own = conditions.iter().filter(|_| self.prunes()).map(|it| it.expr.clone());
            let conditions: Vec<Expr> = own.chain(implied).collect();
            self.add_partitions(table, root, root, &conditions, &mut family)?;
            return Ok(Some(family));
        }
        let mut children = vec![root.clone()];
        let (mut seen, mut next) = (std::collections::BTreeSet::new(), 0);
        while let Some(parent) = children.get(next).map(|it| it.oid) {
            for oid in self.first_sight(parent).child_oids(parent).filter(|it| seen.insert(*it)) {
                children.extend(self.lock_child(oid, table.mode)?);
            }
            next += 1;
        }
        for child in children {
            if self.context.is_temporary_of_another(&child) {
                self.expansion.locks.retain(|(oid, _)| *oid != child.oid);
                self.context.unlock(child.oid, table.mode);
                continue;
            }
            ColumnMap::checked(root, &child)?;
            self.lock_indexes(child.oid, table.mode)?;
            family.members.push(self.consider_alone(table, &child, Some(root))?);
        }
        Ok(Some(family))
    }

    fn prunes(&self) -> bool {
        self.context.settings().enable_partition_pruning
    }

    fn first_sight(&mut self, parent: Oid) -> Rc<Catalog> {
        self.expansion.parents.entry(parent).or_insert_with(|| self.catalog.clone()).clone()
    }

    fn add_partitions(
        &mut self,
        table: &Table,
        root: &Arc<Relation>,
        parent: &Arc<Relation>,
        conditions: &[Expr],
        family: &mut Family,
    ) -> Result<(), Stop> {
        let Some(key) = parent.partition_key() else {
            family.members.push(self.consider_alone(table, parent, Some(root))?);
            return Ok(());
        };
        let columns = ColumnMap::new(parent, root);
        let keys =
            key.keys.iter().map(|it| self.on_source(&columns.expr(it), root, table.source)).collect::<Result<_>>()?;
        let level = Level {
            table: parent.oid,
            strategy: key.strategy,
            keys,
            bounds: self.first_sight(parent.oid).bounds(parent.oid),
        };
        let mut values = Vec::new();
        let test = Test::new(conditions, &level.keys, &mut |value| {
            values.push(value.as_const()?.clone());
            Some(values.len() - 1)
        });
        let partitions = level.partitions(&test, &values);
        family.levels.push(level);
        for partition in partitions {
            if !self.expansion.snapshot.as_ref().is_some_and(|it| partition.is_detached_for(it))
                && let Some(partition) = self.lock_child(partition.oid, table.mode)?
            {
                ColumnMap::checked(root, &partition)?;
                self.lock_indexes(partition.oid, table.mode)?;
                self.add_partitions(table, root, &partition, conditions, family)?;
            }
        }
        Ok(())
    }

    /// Returns `None` if the child has been dropped.
    fn lock_child(&mut self, oid: Oid, mode: LockMode) -> Result<Option<Arc<Relation>>, Stop> {
        self.lock(oid, mode)?;
        let child = self.catalog.relation(oid).cloned();
        match child {
            Some(_) => self.expansion.locks.push((oid, mode)),
            None => self.context.unlock(oid, mode),
        }
        Ok(child)
    }

    fn lock_indexes(&mut self, table: Oid, mode: LockMode) -> Result<(), Stop> {
        let catalog = self.catalog.clone();
        let mut live = catalog.indexes(table).filter(|(_, index)| index.state > IndexState::Dead);
        live.try_for_each(|(index, _)| self.lock(index.oid, mode))
    }

    fn lock(&mut self, oid: Oid, mode: LockMode) -> Result<(), Stop> {
        if !self.context.lock_if_free(oid, mode)? {
            return Err(Stop::MustWait(RelationLock { oid, mode, at: None }));
        }
        self.catalog = self.context.catalog();
        Ok(())
    }

    /// Does for a family what [`Planner::scan`] does for one table.
    pub(super) fn append(
        &mut self,
        table: &Scanned,
        family: &Family,
        conditions: &[Program],
        demand: Demand<'_>,
    ) -> Result<(Rc<Operator>, bool), Stop> {
        let scans = family.members.iter().map(|member| self.scan(member, conditions, demand));
        let (mut members, orders): (Vec<_>, Vec<bool>) = scans.collect::<Result<Vec<_>, _>>()?.into_iter().unzip();
        let ordered = !demand.order.is_empty() && orders.iter().all(|it| *it);
        if members.is_empty() {
            let conditions = vec![self.program(Expr::constant(false.into(), Type::BOOL))?];
            let input = Operator::new(OperatorKind::One, Vec::new(), Estimate::default());
            let nothing = OperatorKind::Gate { input, conditions };
            return Ok((Operator::new(nothing, vec![table.source], Estimate::default()), ordered));
        }
        if members.len() == 1 {
            return Ok((members.remove(0), ordered));
        }
        let (mut merge_keys, mut oids): (_, Vec<_>) =
            (Vec::new(), family.members.iter().map(|it| it.relation.oid).collect());
        match (family.levels.as_slice(), demand.order) {
            _ if !ordered => {}
            // Ranges follow each other, so one that is never reached is not even started.
            ([Level { strategy: Strategy::Range, keys, .. }], [(first, order), rest @ ..])
                if keys[0] == *first
                    && (keys.len() == 1 || rest.is_empty())
                    && !family.members.iter().any(|it| it.relation.is_default_partition()) =>
            {
                if order.descending {
                    members.reverse();
                    oids.reverse();
                }
            }
            (_, order) => {
                for (key, order) in order {
                    merge_keys.push((self.program(key.clone())?, *order));
                }
            }
        }
        let sum = |part: fn(&Estimate) -> f64| members.iter().map(|it| part(&it.estimate)).sum::<f64>();
        let startup = if merge_keys.is_empty() { members[0].estimate.startup } else { sum(|it| it.startup) };
        let estimate = Estimate { rows: sum(|it| it.rows), startup, cost: sum(|it| it.cost), ..Estimate::default() }
            .plus(cost::TUPLE / 2.0);
        let append = Append {
            members,
            merge_keys,
            pruning: self.pruning(table, family, conditions, oids)?,
            union_conditions: None,
        };
        Ok((Operator::new(OperatorKind::Append(append), vec![table.source], estimate), ordered))
    }

    fn pruning(
        &mut self,
        table: &Scanned,
        family: &Family,
        conditions: &[Program],
        members: Vec<Oid>,
    ) -> Result<Option<Pruning>, Stop> {
        let mut values: Vec<Expr> = Vec::new();
        let mut number = |value: &Expr| {
            if value.is_volatile() || Node::Expr(value).outer_sources().contains(&table.source) {
                return None;
            }
            values.iter().position(|it| it == value).or_else(|| {
                values.push(value.clone());
                Some(values.len() - 1)
            })
        };
        let test = |it: &Level| {
            (it.table, (it.clone(), Test::new(conditions.iter().map(|it| &it.expr), &it.keys, &mut number)))
        };
        let levels = family.levels.iter().map(test).collect();
        if !self.prunes() || values.iter().all(|it| it.as_const().is_some()) {
            return Ok(None);
        }
        let positions = members.into_iter().zip(0..).collect();
        Ok(Some(Pruning { root: table.relation.oid, values: self.programs(values)?, levels, positions }))
    }
}
