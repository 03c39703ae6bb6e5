//! How an action reaches a table's partitions and children.
//!
//! Most are simply repeated on each. A new column or constraint is passed on level by level, because a child may have
//! it already. What is dropped goes from the children that have it from nowhere else.

use std::collections::BTreeMap;
use std::sync::Arc;

use tuplock_base::{Error, Oid, Result, SqlState, bail, error};
use tuplock_catalog::{Catalog, ColumnDefault, ColumnMap, Constraint, ConstraintKind, Part, Relation};
use tuplock_executor::partition::{lock_children, lock_descendants};
use tuplock_executor::portal::require_unused;
use tuplock_syntax::ast::{self, AlterAction, ColumnChange};

use super::{Alteration, Pass, Step, column};
use crate::drop::{self, Target};
use crate::table::inheritance::{self, ONLY_HINT};
use crate::table::{self, partition};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// The statement names the table itself.
    Named,
    /// The statement names the table with `ONLY`.
    Only,
    /// The statement names an ancestor of the table.
    Below,
}

impl<'a> Alteration<'a> {
    fn has_children(&self) -> bool {
        self.backend.catalog().has_children(self.before.oid)
    }

    /// Whether `ONLY` keeps the statement from some table.
    pub(super) fn leaves_children(&self) -> bool {
        self.reach == Reach::Only && self.has_children()
    }

    /// Locks the tables below the named one, unless there is an `ONLY`.
    pub(super) async fn descendants(&self) -> Result<Vec<Arc<Relation>>> {
        if self.reach != Reach::Named {
            return Ok(Vec::new());
        }
        lock_descendants(self.backend, self.before.oid, self.mode).await
    }

    /// Repeats an action on the tables below. Call it before any change is made.
    pub(super) async fn repeat_below(&mut self, action: &'a AlterAction) -> Result<()> {
        use ColumnChange::*;
        let (name, change) = match action {
            AlterAction::AlterColumn { column, change } => (column, change),
            AlterAction::AddConstraint(_) => return self.descendants().await.map(|_| ()),
            _ => return Ok(()),
        };
        if !matches!(
            change,
            Type { .. }
                | SetDefault(_)
                | DropDefault
                | SetStatistics(_)
                | SetStorage(_)
                | SetExpression(_)
                | DropExpression { .. }
        ) {
            return Ok(());
        }
        let (below, catalog) = (self.descendants().await?, self.backend.catalog());
        let is_inherited = self.reach != Reach::Below && catalog.column_inheritances(&self.before, &name.name) > 0;
        match change {
            Type { .. } if is_inherited => {
                return Err(
                    error!(INVALID_TABLE_DEFINITION, "cannot alter inherited column \"{}\"", name.name).at(name.at)
                );
            }
            Type { .. } if self.leaves_children() => {
                bail!(
                    INVALID_TABLE_DEFINITION,
                    "type of inherited column \"{}\" must be changed in child tables too",
                    name.name
                )
            }
            Type { .. } => {
                if let Some(child) =
                    shared_with_outsider(&catalog, &self.before, &below, |it| it.column_named(&name.name).is_some())
                {
                    bail!(
                        INVALID_TABLE_DEFINITION,
                        "cannot alter inherited column \"{}\" of relation \"{}\"",
                        name.name,
                        child.name
                    );
                }
            }
            DropExpression { .. } if self.leaves_children() => {
                bail!(FEATURE_NOT_SUPPORTED, "ALTER TABLE / DROP EXPRESSION must be applied to child tables too")
            }
            DropExpression { .. } if is_inherited => {
                bail!(INVALID_TABLE_DEFINITION, "cannot drop generation expression from inherited column")
            }
            _ => {}
        }
        self.steps.extend(below.iter().map(|child| (child.oid, Pass::Prepare, Step::Prepare(action))));
        Ok(())
    }

    async fn queue_for_children(&mut self, pass: Pass, step: impl Fn() -> Step<'a>) -> Result<()> {
        let children = lock_children(self.backend, self.before.oid, self.mode).await?;
        self.steps.extend(children.iter().map(|child| (child.oid, pass, step())));
        Ok(())
    }

    pub(super) async fn pass_on_column(&mut self, position: usize) -> Result<()> {
        let table = self.relation()?;
        if self.leaves_children() {
            bail!(INVALID_TABLE_DEFINITION, "column must be added to child tables too");
        }
        if table.has_heap()
            && self.has_children()
            && matches!(table.columns[position].default, Some(ColumnDefault::Identity { .. }))
        {
            bail!(INVALID_TABLE_DEFINITION, "cannot recursively add identity column to table that has child tables");
        }
        self.queue_for_children(Pass::AddColumn, || Step::InheritColumn(table.clone(), position)).await
    }

    pub(super) async fn inherit_column(&mut self, parent: &Arc<Relation>, position: usize) -> Result<()> {
        let (table, mut new) = (self.relation()?, inheritance::inherited_column(parent, &parent.columns[position]));
        if let Some(own) = table.column_named(&new.name) {
            inheritance::require_same_type(&table, &table.columns[own], &new).map_err(|mut error| {
                let is_of_collation = error.code == SqlState::COLLATION_MISMATCH;
                error.detail = inheritance::collation_conflict(&self.backend.catalog(), &new, &table.columns[own])
                    .filter(|_| is_of_collation);
                error
            })?;
            self.backend.notice(Error::notice(format!(
                "merging definition of column \"{}\" for child \"{}\"",
                new.name, table.name
            )));
            return Ok(());
        }
        inheritance::move_expression(&mut new, &ColumnMap::new(parent, &table));
        self.backend
            .editor()
            .edit(table.oid, Part::Main, move |it: &mut Relation| it.columns.push(new.clone()))
            .await?;
        self.fill(table.columns.len()).await?;
        self.pass_on_column(table.columns.len()).await
    }

    pub(super) async fn pass_on_constraint(&mut self, constraint: &Arc<Constraint>) -> Result<()> {
        if !constraint.is_inheritable() {
            return Ok(());
        }
        let (catalog, is_not_null) =
            (self.backend.catalog(), matches!(constraint.kind, ConstraintKind::NotNull { .. }));
        if self.reach == Reach::Only {
            if catalog
                .children(self.before.oid)
                .all(|child| is_not_null && catalog.counterpart(constraint, child).is_some())
            {
                return Ok(());
            }
            let mut error = error!(INVALID_TABLE_DEFINITION, "constraint must be added to child tables too");
            error.hint = is_not_null.then(|| ONLY_HINT.into());
            return Err(error);
        }
        let pass = if is_not_null { Pass::NotNull } else { Pass::OtherConstraint };
        self.queue_for_children(pass, || Step::InheritConstraint(constraint.clone())).await
    }

    pub(super) async fn inherit_constraint(&mut self, constraint: &Constraint) -> Result<()> {
        if let Some(own) = inheritance::uninherited_not_null(&self.backend.catalog(), constraint, &*self.relation()?) {
            return Err(super::constraint::no_inherit_is_fixed(&own.name, &self.before.name));
        }
        let Some(copy) = inheritance::pass_on(self.backend, constraint, self.before.oid).await? else {
            inheritance::report_merge(self.backend, constraint);
            return Ok(());
        };
        let table = self.relation()?;
        let is_filled = matches!(copy.kind, ConstraintKind::NotNull { column } if column >= self.before.columns.len() && !table.columns[column].missing.is_null());
        if copy.validated && !is_filled {
            self.verify(&table, &copy);
        }
        self.pass_on_constraint(&Arc::new(copy)).await
    }

    /// Makes an inherited `CHECK` the table's own too, if `written` is the same. Returns false if none matches.
    pub(super) async fn merge_check(&mut self, written: &ast::Constraint) -> Result<bool> {
        let (backend, table, catalog) = (self.backend, self.relation()?, self.backend.catalog());
        let existing = written.name.as_ref().and_then(|name| catalog.constraint_named(table.oid, name));
        let Some(existing) = existing.filter(|it| it.only_inherited && table.as_partition().is_none()) else {
            return Ok(false);
        };
        let (ast::ConstraintKind::Check(new), ConstraintKind::Check(old)) = (&written.kind, &existing.kind) else {
            return Ok(false);
        };
        if tuplock_analyze::bind::standalone(backend.as_ref(), new, Some(&table), tuplock_analyze::bind::Clause::Check)?
            != *old
        {
            return Ok(false);
        }
        let conflict = match () {
            () if written.no_inherit => Some("inherited"),
            () if existing.enforced && !existing.validated && !written.not_valid => Some("NOT VALID"),
            () if existing.enforced && !written.enforced => Some("NOT ENFORCED"),
            () => None,
        };
        if let Some(conflict) = conflict {
            bail!(
                INVALID_OBJECT_DEFINITION,
                "constraint \"{}\" conflicts with {conflict} constraint on relation \"{}\"",
                existing.name,
                table.name
            );
        }
        inheritance::report_merge(backend, existing);
        if written.enforced && !existing.enforced {
            let enforce = |it: &mut Constraint| (it.enforced, it.validated) = (true, true);
            backend.editor().edit(existing.oid, Part::Main, enforce).await?;
            self.verify(&table, existing);
        }
        inheritance::set_only_inherited(backend, existing.oid, false).await.map(|()| true)
    }

    /// Validates the counterparts of a `CHECK` or `NOT NULL`.
    pub(super) async fn validate_below(&mut self, constraint: &Constraint) -> Result<()> {
        if !constraint.is_inheritable() {
            return Ok(());
        }
        if self.leaves_children() {
            bail!(INVALID_TABLE_DEFINITION, "constraint must be validated on child tables too");
        }
        let (below, catalog) = (self.descendants().await?, self.backend.catalog());
        let counterparts = below.iter().filter_map(|child| catalog.counterpart(constraint, child));
        self.steps.extend(counterparts.map(|it| (it.table, Pass::Rest, Step::Validate(it.name.clone()))));
        Ok(())
    }

    /// The tables that lose a column or constraint along with this one. `state` says of a child how many parents it has
    /// that from, and whether it has it only from them. With `ONLY`, these are the children that must now own it.
    async fn losers(&self, state: impl Fn(&Catalog, &Relation) -> Option<(usize, bool)>) -> Result<Vec<Arc<Relation>>> {
        let (mut losers, mut lost, mut next) = (vec![self.relation()?], BTreeMap::<Oid, usize>::new(), 0);
        while let Some(parent) = losers.get(next).filter(|_| next == 0 || self.reach != Reach::Only).map(|it| it.oid) {
            for child in lock_children(self.backend, parent, self.mode).await? {
                require_unused(self.backend, &child, "ALTER TABLE")?;
                let count = *lost.entry(child.oid).and_modify(|it| *it += 1).or_insert(1);
                if state(&self.backend.catalog(), &child)
                    .is_some_and(|it| it.1 && (it.0 == count || self.reach == Reach::Only))
                {
                    losers.push(child);
                }
            }
            next += 1;
        }
        Ok(losers.split_off(1))
    }

    /// The values stay in the heap, unread, until the next rewrite.
    pub(super) async fn drop_column(&self, name: &str, behavior: ast::DropBehavior) -> Result<()> {
        let (backend, table) = (self.backend, self.relation()?);
        let position = column::find(&table, name, "drop")?;
        if backend.catalog().column_inheritances(&table, name) > 0 {
            bail!(INVALID_TABLE_DEFINITION, "cannot drop inherited column \"{name}\"");
        }
        partition::key::require_outside(&table, position, "drop")?;
        table::distribution::require_no_key(&table, position)?;
        if table.is_partitioned() && self.leaves_children() {
            return Err(error!(
                INVALID_TABLE_DEFINITION,
                "cannot drop column from only the partitioned table when partitions exist"
            )
            .hint(ONLY_HINT));
        }
        let state = |catalog: &Catalog, child: &Relation| {
            Some((catalog.column_inheritances(child, name), child.columns[child.column_named(name)?].only_inherited))
        };
        let mut targets = Vec::new();
        for child in self.losers(state).await? {
            let own = child.require_column(name)?;
            if self.reach == Reach::Only {
                table::column::edit(backend, child.oid, own, |it| it.only_inherited = false).await?;
            } else {
                partition::key::require_outside(&child, own, "drop")?;
                targets.push(Target::Column(child.oid, own));
            }
        }
        targets.push(Target::Column(table.oid, position));
        drop::targets(backend, &targets, behavior).await
    }

    /// The counterparts of a constraint that go with it.
    pub(super) async fn dropped_below(&self, constraint: &Constraint) -> Result<Vec<Arc<Constraint>>> {
        if self.before.is_partitioned() {
            for partition in lock_descendants(self.backend, self.before.oid, self.mode).await? {
                require_unused(self.backend, &partition, "ALTER TABLE")?;
            }
        }
        if !constraint.is_inheritable() {
            return Ok(Vec::new());
        }
        let state = |catalog: &Catalog, child: &Relation| {
            catalog.counterpart(constraint, child).map(|it| (catalog.constraint_inheritances(it), it.only_inherited))
        };
        let (losers, catalog) = (self.losers(state).await?, self.backend.catalog());
        let counterparts = losers.iter().filter_map(|child| catalog.counterpart(constraint, child).cloned());
        if self.reach != Reach::Only {
            return Ok(counterparts.collect());
        }
        for own in counterparts {
            inheritance::set_only_inherited(self.backend, own.oid, false).await?;
        }
        Ok(Vec::new())
    }

    /// Identity belongs to a partitioned table as a whole. `action` is as in "cannot add identity to a column".
    pub(super) fn require_whole_for_identity(&self, action: &str) -> Result<()> {
        if self.before.is_partitioned() && self.reach == Reach::Only {
            return Err(
                error!(INVALID_TABLE_DEFINITION, "cannot {action} of only the partitioned table").hint(ONLY_HINT)
            );
        }
        if self.before.as_partition().is_some() {
            bail!(INVALID_TABLE_DEFINITION, "cannot {action} of a partition");
        }
        Ok(())
    }

    pub(super) async fn share_identities(&self) -> Result<()> {
        if self.before.is_partitioned() {
            self.descendants().await?;
            partition::share_identities(self.backend, self.before.oid, &self.backend.catalog().family(self.before.oid))
                .await?;
        }
        Ok(())
    }
}

/// Finds a table among `below` that also inherits something from a parent outside the family of `root`.
pub fn shared_with_outsider<'r>(
    catalog: &Catalog,
    root: &Relation,
    below: &'r [Arc<Relation>],
    has_it: impl Fn(&Relation) -> bool,
) -> Option<&'r Arc<Relation>> {
    let family: std::collections::BTreeSet<Oid> = below.iter().map(|it| it.oid).chain([root.oid]).collect();
    below.iter().find(|child| catalog.parents(child).any(|parent| !family.contains(&parent.oid) && has_it(parent)))
}
