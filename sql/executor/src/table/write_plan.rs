//! All that must happen when a row of one table changes, worked out once from the catalog.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_analyze::sort_keys;
use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, error};
use tuplock_catalog::key_triggers::KeyEvent;
use tuplock_catalog::tree::{Expr, Node};
use tuplock_catalog::{ColumnDefault, ColumnMap, Constraint, ConstraintKind, IndexState, Relation, Timing};
use tuplock_planner::{ActionPlan, AssignmentPlan, Change};
use tuplock_storage::{ChangedColumns, LockStrength};
use tuplock_syntax::ast::TriggerEvent;
use tuplock_types::{Datum, Type};

use super::IndexKeys;
use super::describe::describe_row;
use crate::exec::RowExpressions;
use crate::trigger::Triggers;

pub struct WritePlan {
    pub relation: Arc<Relation>,
    /// As [`super::Table::root`].
    pub(super) root: Option<Rc<ColumnMap>>,
    pub(super) types: Vec<Type>,
    pub(super) has_toast: bool,
    pub triggers: Option<Triggers>,
    /// What the statement may do to the table, in the order of its `BEFORE` triggers.
    pub(crate) events: Vec<TriggerEvent>,
    /// The columns that its updates set.
    pub assigned: Vec<usize>,
    /// What it would do to a row that is there, as an error puts it.
    pub(super) participle: &'static str,
    /// By column: what a change of its value amounts to.
    significance: Vec<ChangedColumns>,
    /// The indexes to lock, which include any that a concurrent build has only just begun.
    pub live_indexes: Vec<Oid>,
    /// The indexes to add entries to, each with its constraint if that is deferrable.
    pub(super) indexes: Vec<(IndexKeys, Option<Arc<Constraint>>)>,
    pub(super) foreign_keys: Vec<Arc<Constraint>>,
    pub(super) referenced_by: Vec<Arc<Constraint>>,
    generated: Vec<usize>,
    /// The checks are in the order of their names, as PostgreSQL tests them.
    checks: Vec<Arc<Constraint>>,
    /// The expressions of `generated`, and then those of `checks`.
    expressions: RowExpressions,
}

impl WritePlan {
    pub fn new(backend: &Backend, relation: &Arc<Relation>) -> Result<WritePlan> {
        relation.require_not_foreign()?;
        let catalog = backend.catalog();
        let mut significance = vec![ChangedColumns::Unindexed; relation.columns.len()];
        let (mut live_indexes, mut indexes) = (Vec::new(), Vec::new());
        for (own, index) in catalog.indexes(relation.oid).filter(|(_, index)| index.state > IndexState::Dead) {
            live_indexes.push(own.oid);
            for column in index.columns_read().into_iter().filter(|_| !index.method.summarizes) {
                significance[column] = significance[column].max(ChangedColumns::Indexed);
            }
            let could_be_referenced = index.key_columns().filter(|_| index.unique && index.predicate.is_none());
            could_be_referenced.into_iter().flatten().for_each(|column| significance[column] = ChangedColumns::Key);
            if index.state >= IndexState::Ready {
                let deferrable = catalog.constraint_of_index(own.oid).filter(|it| it.timing != Timing::NotDeferrable);
                indexes.push((IndexKeys::new(backend, own)?, deferrable.cloned()));
            }
        }
        let mut constraints: Vec<_> = catalog.constraints(relation.oid).filter(|it| it.enforced).cloned().collect();
        let is_checked_here =
            |it: &&Arc<Constraint>| it.as_foreign_key().is_some() && !catalog.is_for_referenced_partition(it);
        let foreign_keys = constraints.iter().filter(is_checked_here).cloned().collect();
        constraints.sort_by(|a, b| a.name.cmp(&b.name));
        constraints.retain(|it| matches!(it.kind, ConstraintKind::Check(_)));
        let conditions = constraints
            .iter()
            .filter_map(|it| if let ConstraintKind::Check(expr) = &it.kind { Some(expr) } else { None });
        let (mut generated, mut exprs) = (Vec::new(), Vec::new());
        for (position, column) in relation.live_columns() {
            let reads = |condition: &Expr| Node::Expr(condition).vars().iter().any(|var| var.column == position);
            exprs.push(match &column.default {
                // A virtual column that no constraint needs fails only when it is read.
                Some(ColumnDefault::Virtual(_)) if !column.not_null && !conditions.clone().any(reads) => {
                    Expr::null(column.ty)
                }
                Some(ColumnDefault::Stored(expr) | ColumnDefault::Virtual(expr)) => expr.clone().in_table(relation.oid),
                _ => continue,
            });
            generated.push(position);
        }
        exprs.extend(conditions.map(|it| it.clone().in_table(relation.oid)));
        Ok(WritePlan {
            relation: relation.clone(),
            triggers: Triggers::of(backend, relation)?,
            events: vec![TriggerEvent::Insert],
            assigned: Vec::new(),
            participle: "updated",
            root: None,
            has_toast: relation.toast_oids().is_some(),
            types: relation.columns.iter().map(|column| column.ty).collect(),
            significance,
            live_indexes,
            indexes,
            foreign_keys,
            referenced_by: catalog
                .foreign_keys_to(relation.oid)
                .filter(|(it, _)| it.enforced && (it.parent.is_none() || catalog.is_for_referenced_partition(it)))
                .map(|(it, _)| it.clone())
                .collect(),
            generated,
            checks: constraints,
            expressions: RowExpressions::new(backend, sort_keys::on_rows(&catalog, relation, exprs)?)?,
        })
    }

    /// Adapts the plan to a statement that names `root`, a table above this one.
    pub(super) fn below(self, root: &Arc<Relation>) -> Result<WritePlan> {
        Ok(WritePlan { root: Some(Rc::new(ColumnMap::checked(root, &self.relation)?)), ..self })
    }

    /// Adapts the plan to a statement that does more than insert.
    pub(crate) fn for_action(mut self, action: &ActionPlan) -> WritePlan {
        let mut add = |event, values: Option<&AssignmentPlan>| {
            self.events.push(event);
            self.assigned.extend(values.iter().flat_map(|it| &it.columns).map(|(column, _)| *column));
        };
        let (changes, upsert): (Vec<&Change>, _) = match action {
            ActionPlan::Change(Change::Insert(_)) => return self,
            ActionPlan::Change(change) => (vec![change], None),
            ActionPlan::Upsert(_, on_conflict) => (Vec::new(), Some(&on_conflict.update)),
            ActionPlan::Merge { clauses, .. } => (clauses.iter().filter_map(|it| it.change.as_ref()).collect(), None),
        };
        upsert.into_iter().flatten().for_each(|(values, _)| add(TriggerEvent::Update, Some(values)));
        for change in changes {
            match change {
                Change::Insert(_) => add(TriggerEvent::Insert, None),
                Change::Update(values) => add(TriggerEvent::Update, Some(values)),
                Change::Delete => add(TriggerEvent::Delete, None),
            }
        }
        let own = &self.events[usize::from(upsert.is_none())..];
        self.events = [TriggerEvent::Insert, TriggerEvent::Update, TriggerEvent::Delete]
            .into_iter()
            .filter(|it| own.contains(it))
            .collect();
        self.participle = match action {
            ActionPlan::Merge { .. } => "updated or deleted",
            ActionPlan::Change(Change::Delete) => "deleted",
            _ => "updated",
        };
        self
    }

    /// Whether the trigger by which PostgreSQL makes a check is enabled.
    pub(super) fn fires(&self, backend: &Backend, constraint: &Constraint, event: KeyEvent) -> bool {
        self.relation.key_firing(constraint.oid, event).is_enabled(backend.session.settings.values().is_replica)
    }

    /// The row lock for an update that assigns to these columns, before it is known which of them will change.
    pub(super) fn lock_mode(&self, columns: impl Iterator<Item = usize>) -> LockStrength {
        self.most_significant(columns).strength()
    }

    pub(super) fn compare(&self, old: &[Datum], new: &[Datum]) -> ChangedColumns {
        self.most_significant(
            (0..old.len())
                .filter(|it| self.significance[*it] != ChangedColumns::Unindexed && !old[*it].is_identical(&new[*it])),
        )
    }

    fn most_significant(&self, columns: impl Iterator<Item = usize>) -> ChangedColumns {
        columns.map(|column| self.significance[column]).max().unwrap_or(ChangedColumns::Unindexed)
    }

    /// Computes the generated columns of a new row.
    pub async fn generate(&self, backend: &Rc<Backend>, row: &mut [Datum]) -> Result<()> {
        for (position, column) in self.generated.iter().enumerate() {
            row[*column] = Box::pin(self.expressions.eval(backend, position, row)).await?;
        }
        Ok(())
    }

    /// Tests a generated row against `NOT NULL` and `CHECK`, and then takes its virtual values out.
    pub async fn check(&self, backend: &Rc<Backend>, row: &mut [Datum]) -> Result<()> {
        let (relation, table) = (&self.relation, &self.relation.name);
        if let Some((_, column)) =
            relation.live_columns().find(|(position, column)| column.not_null && row[*position].is_null())
        {
            let name = &column.name;
            let error = error!(
                NOT_NULL_VIOLATION,
                "null value in column \"{name}\" of relation \"{table}\" violates not-null constraint"
            );
            return Err(self.violation(backend, error, row).column(name));
        }
        for (position, check) in (self.generated.len()..).zip(&self.checks) {
            if Box::pin(self.expressions.eval(backend, position, row)).await? == Datum::Bool(false) {
                let error = error!(
                    CHECK_VIOLATION,
                    "new row for relation \"{table}\" violates check constraint \"{}\"", check.name
                );
                return Err(self.violation(backend, error, row).constraint(&check.name));
            }
        }
        for column in
            self.generated.iter().filter(|it| matches!(relation.columns[**it].default, Some(ColumnDefault::Virtual(_))))
        {
            row[*column] = Datum::Null;
        }
        Ok(())
    }

    fn violation(&self, backend: &Backend, mut error: Error, row: &[Datum]) -> Error {
        error.detail = match &self.root {
            Some(columns) => describe_row(backend, &columns.from, &columns.original(row)),
            None => describe_row(backend, &self.relation, row),
        };
        error.table(backend.catalog().name_of(self.relation.schema), &self.relation.name)
    }
}
