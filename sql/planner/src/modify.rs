//! Plans `INSERT`, `UPDATE`, `DELETE` and `MERGE`.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_analyze::Stop;
use tuplock_analyze::collations;
use tuplock_base::{Oid, Result, bail, error};
use tuplock_catalog::tree::{
    self, Action, Arbiter, Assignments, Expr, MergeCase, Modify, PolicyCheck, Results, Source, SystemColumn, Table,
};
use tuplock_catalog::{IndexState, Relation};

use crate::implication::implies;
use crate::{Operator, Planner, Program, Slot, Spread};

pub struct ModifyPlan {
    pub input: Rc<Operator>,
    pub relation: Arc<Relation>,
    /// The indexes that the change keeps up to date, or will once they are built.
    pub indexes: Vec<Oid>,
    pub target: Source,
    pub alias: Option<String>,
    /// The slot in which the input says which row to change.
    pub tid: Slot,
    /// The slot in which the input says which partition or child has that row.
    pub table: Option<Slot>,
    pub action: ActionPlan,
    pub results: Results,
    /// The conditions of views with a check option, each with the name of its view.
    pub checks: Vec<(String, Vec<Program>)>,
    pub policy_checks: Vec<PolicyCheck<Vec<Program>>>,
    pub view_row: Vec<Program>,
    pub spread: Spread,
}

pub enum ActionPlan {
    Change(Change),
    Upsert(AssignmentPlan, OnConflictPlan),
    Merge { matches: Program, clauses: Vec<MergeClausePlan> },
}

pub enum Change {
    Insert(AssignmentPlan),
    Update(AssignmentPlan),
    Delete,
}

pub struct AssignmentPlan {
    pub shared: Vec<(Slot, Program)>,
    pub columns: Vec<(usize, Program)>,
}

pub struct OnConflictPlan {
    /// The indexes in which a duplicate is a conflict and not an error.
    pub arbiters: Vec<Oid>,
    /// Whether the statement chose the arbiters. If not, they are all the unique indexes.
    pub names_arbiter: bool,
    pub excluded: Source,
    pub update: Option<(AssignmentPlan, Vec<Program>)>,
}

pub struct MergeClausePlan {
    pub when: MergeCase,
    pub condition: Vec<Program>,
    pub change: Option<Change>,
}

impl Planner<'_> {
    pub(super) fn modify(&self, modify: Modify, input: Rc<Operator>, spread: Spread) -> Result<ModifyPlan, Stop> {
        let (Modify { target, action, results, view_row, checks, policy_checks, .. }, catalog) =
            (modify, self.catalog());
        let compile = |PolicyCheck { row, policy, condition }| {
            Ok(PolicyCheck { row, policy, condition: self.conditions(Some(condition))? })
        };
        let policy_checks = policy_checks.into_iter().map(compile).collect::<Result<_, Stop>>()?;
        let checks =
            checks.into_iter().map(|it| Ok((it.view, self.conditions(it.condition)?))).collect::<Result<_, Stop>>()?;
        let action = match action {
            Action::Insert(insert, None) => ActionPlan::Change(Change::Insert(self.assignments(insert.values)?)),
            Action::Insert(insert, Some(tree::OnConflict { arbiter, excluded, update })) => {
                let arbiters = self.arbiters(&target, &arbiter)?;
                let is_exclusion =
                    |oid: &Oid| catalog.relation(*oid).and_then(|it| it.as_index()).is_some_and(|it| it.is_exclusion());
                if update.is_some() && arbiters.iter().any(is_exclusion) {
                    let error =
                        error!(WRONG_OBJECT_TYPE, "ON CONFLICT DO UPDATE not supported with exclusion constraints");
                    return Err(error.into());
                }
                let update =
                    update.map(|(values, filter)| Ok::<_, Stop>((self.assignments(values)?, self.conditions(filter)?)));
                let on_conflict = OnConflictPlan {
                    arbiters,
                    names_arbiter: arbiter != Arbiter::Any,
                    excluded,
                    update: update.transpose()?,
                };
                ActionPlan::Upsert(self.assignments(insert.values)?, on_conflict)
            }
            Action::Update(values) => ActionPlan::Change(Change::Update(self.assignments(values)?)),
            Action::Delete => ActionPlan::Change(Change::Delete),
            Action::Merge(merge) => {
                let clauses =
                    merge.clauses.into_iter().map(|clause| self.merge_clause(clause)).collect::<Result<_, Stop>>()?;
                ActionPlan::Merge { matches: self.program(merge.matches)?, clauses }
            }
        };
        Ok(ModifyPlan {
            input,
            relation: catalog.open(target.oid)?.clone(),
            indexes: catalog
                .indexes(target.oid)
                .filter(|(_, it)| it.state > IndexState::Dead)
                .map(|it| it.0.oid)
                .collect(),
            view_row: self.programs(view_row)?,
            tid: self.system_slot(target.source, SystemColumn::Ctid),
            table: self.table_slot(&target),
            target: target.source,
            alias: target.alias,
            action,
            results,
            checks,
            policy_checks,
            spread,
        })
    }

    fn merge_clause(&self, clause: tree::MergeClause) -> Result<MergeClausePlan, Stop> {
        let change = match clause.action {
            tree::MergeAction::Insert(insert) => Some(Change::Insert(self.assignments(insert.values)?)),
            tree::MergeAction::Update(values) => Some(Change::Update(self.assignments(values)?)),
            tree::MergeAction::Delete => Some(Change::Delete),
            tree::MergeAction::Nothing => None,
        };
        Ok(MergeClausePlan { when: clause.when, condition: self.conditions(clause.condition)?, change })
    }

    fn assignments(&self, mut assignments: Assignments) -> Result<AssignmentPlan, Stop> {
        assignments.columns.sort_by_key(|(column, _)| *column);
        let shared = assignments.shared.into_iter().map(|(var, expr)| Ok((self.slot(var), self.program(expr)?)));
        let shared = shared.collect::<Result<_, Stop>>()?;
        let columns = assignments.columns.into_iter().map(|(column, expr)| Ok((column, self.program(expr)?)));
        Ok(AssignmentPlan { shared, columns: columns.collect::<Result<_, Stop>>()? })
    }

    fn arbiters(&self, target: &Table, arbiter: &Arbiter) -> Result<Vec<Oid>> {
        let catalog = self.catalog();
        let (mut arbiters, table) = (Vec::new(), catalog.open(target.oid)?);
        for (relation, index) in catalog.indexes(target.oid).filter(|(_, index)| index.unique || index.is_exclusion()) {
            let constraint = catalog.constraint_of_index(relation.oid);
            let decides = match arbiter {
                Arbiter::Any => index.state >= IndexState::Ready,
                Arbiter::Constraint(oid) => constraint.is_some_and(|it| it.oid == *oid),
                Arbiter::Keys { keys, predicate, demands } => {
                    let own = index.keys.iter().map(|key| self.on_source(&key.expr, table, target.source));
                    let own: Vec<Expr> = own.collect::<Result<_>>()?;
                    let partial =
                        index.predicate.as_ref().map(|it| self.on_source(it, table, target.source)).transpose()?;
                    let is_met = |demand: &tree::KeyDemand| {
                        index.keys.iter().zip(&own).any(|(key, expr)| {
                            *expr == keys[demand.key]
                                && demand.collation.is_none_or(|it| {
                                    it == key
                                        .collation
                                        .unwrap_or_else(|| collations::of_expression(&catalog, table, &key.expr))
                                })
                                && demand
                                    .operator_class
                                    .is_none_or(|it| key.class(index.method).is_ok_and(|class| class.is_like(it)))
                        })
                    };
                    index.state == IndexState::Valid
                        && !index.is_exclusion()
                        && demands.iter().all(is_met)
                        && own.iter().all(|key| keys.contains(key))
                        && keys.iter().all(|key| own.contains(key))
                        && partial.is_none_or(|partial| implies(&predicate.iter().collect::<Vec<_>>(), &partial))
                }
            };
            arbiters.extend(decides.then_some(relation.oid));
        }
        if arbiters.is_empty() && *arbiter != Arbiter::Any {
            bail!(
                INVALID_COLUMN_REFERENCE,
                "there is no unique or exclusion constraint matching the ON CONFLICT specification"
            );
        }
        Ok(arbiters)
    }
}
