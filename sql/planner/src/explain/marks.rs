//! The extra targets by which PostgreSQL finds a row again, to lock it, change it or recheck it.

use tuplock_catalog::tree::{Expr, Form, Source, SystemColumn, Var};
use tuplock_types::{Field, Type};

use super::shape::Shaper;
use super::step::first_child;
use super::targets::{WHOLE_ROW, add, column};
use crate::{ActionPlan, Change, ModifyPlan, Operator, OperatorKind, Program};

fn system_column(source: Source, which: SystemColumn) -> Expr {
    column(Var { source, column: which.position() })
}

impl<'a> Shaper<'a> {
    /// Returns the marks of the relations that a query joins, except for the one that it changes.
    pub fn marks(&self, input: &Operator, changed: Option<Source>, locked: &[Source]) -> Vec<Expr> {
        let mut found = Vec::new();
        relations(input, &mut found);
        found.retain(|(source, _)| Some(*source) != changed);
        found.sort_by_key(|(source, _)| {
            (locked.iter().position(|it| it == source).unwrap_or(usize::MAX), self.rank(*source))
        });
        found.into_iter().flat_map(|(_, marks)| marks).collect()
    }

    /// Returns what the input of a change must yield.
    pub fn change_targets(&mut self, modify: &'a ModifyPlan, returning: &[Expr]) -> Vec<Expr> {
        let expand = |program: &Program| self.definitions.expand(&program.expr);
        let (mut targets, mut read): (Vec<Expr>, Vec<Expr>) = Default::default();
        match &modify.action {
            ActionPlan::Change(Change::Insert(values)) | ActionPlan::Upsert(values, _) => {
                let value = |(position, it): (usize, &tuplock_catalog::Column)| {
                    let null = Expr { typmod: it.typmod, ..Expr::null(it.ty) };
                    let null = if it.dropped { Expr::null(Type::INT4) } else { null };
                    values.columns.iter().find(|it| it.0 == position).map_or(null, |it| expand(&it.1))
                };
                return modify.relation.columns.iter().enumerate().map(value).collect();
            }
            ActionPlan::Change(Change::Update(values)) => {
                targets.extend(values.columns.iter().map(|it| expand(&it.1)));
                targets.extend(values.shared.iter().map(|it| expand(&it.1)));
            }
            ActionPlan::Change(Change::Delete) => {}
            ActionPlan::Merge { matches, .. } => {
                read.extend(action_programs(modify).into_iter().map(expand));
                let joined = self.definitions.operands(&[expand(matches)], &modify.input, &[]);
                self.fetched = self.definitions.operands(&read, &modify.input, &[]);
                self.fetched.retain(|it| !joined.contains(it));
            }
        }
        let is_empty = modify.input.inputs().first().is_some_and(|it| matches!(it.kind, OperatorKind::One));
        let identity = |all: &[SystemColumn]| all.iter().map(|it| system_column(modify.target, *it)).collect();
        let (first, last): (Vec<Expr>, Vec<Expr>) = match modify.table {
            _ if !modify.relation.is_table() => (vec![view_row(modify)], Vec::new()),
            Some(_) if is_empty => (Vec::new(), vec![Expr::null(Type::OID), Expr::null(Type::TID)]),
            Some(_) => (Vec::new(), identity(&[SystemColumn::TableOid, SystemColumn::Ctid])),
            None => (identity(&[SystemColumn::Ctid]), Vec::new()),
        };
        let of_others = |exprs: &[Expr]| {
            let mut columns = self.definitions.operands(exprs, &modify.input, &[]);
            columns.retain(|it| it.as_var().is_some_and(|var| var.source != modify.target));
            columns
        };
        let (read, returned) = (of_others(&read), of_others(returning));
        targets.extend(first);
        add(&mut targets, read);
        targets.extend(self.marks(&modify.input, Some(modify.target), &[]));
        add(&mut targets, returned);
        self.late = last.clone();
        targets.extend(last);
        targets
    }
}

fn view_row(modify: &ModifyPlan) -> Expr {
    let values: Vec<Expr> =
        modify.view_row.iter().take(modify.relation.columns.len()).map(|it| it.expr.clone()).collect();
    if values.iter().all(|it| it.as_var().is_some_and(|var| var.source == modify.target)) {
        return column(Var { source: modify.target, column: WHOLE_ROW });
    }
    Expr::apply(Form::Row(Field::numbered(values.iter().map(|it| it.ty))), values, Type::RECORD)
}

/// Returns the expressions that the node which changes rows computes itself.
pub fn action_programs(modify: &ModifyPlan) -> Vec<&Program> {
    fn assigned(values: &crate::AssignmentPlan) -> impl Iterator<Item = &Program> {
        values.columns.iter().map(|it| &it.1).chain(values.shared.iter().map(|it| &it.1))
    }
    let mut programs = Vec::new();
    match &modify.action {
        ActionPlan::Change(_) => {}
        ActionPlan::Upsert(_, plan) => {
            programs.extend(plan.update.iter().flat_map(|(values, filter)| assigned(values).chain(filter)))
        }
        ActionPlan::Merge { clauses, .. } => {
            for clause in clauses {
                programs.extend(&clause.condition);
                if let Some(Change::Insert(values) | Change::Update(values)) = &clause.change {
                    programs.extend(assigned(values));
                }
            }
        }
    }
    programs
}

fn relations(operator: &Operator, found: &mut Vec<(Source, Vec<Expr>)>) {
    use OperatorKind::*;
    let scan = match &operator.kind {
        Scan(scan) => Some(scan),
        Append(_) => first_child(operator),
        Values { rows, .. } if rows.len() < 2 => return,
        Values { .. } | Functions { .. } | CteScan { .. } | Subquery { .. } => None,
        _ => return operator.inputs().into_iter().for_each(|input| relations(input, found)),
    };
    let Some(&source) = operator.sources.first() else { return };
    let (tid, table) = (system_column(source, SystemColumn::Ctid), system_column(source, SystemColumn::TableOid));
    found.push(match scan {
        Some(scan) if scan.root.is_some() => (source, vec![tid, table]),
        Some(_) => (source, vec![tid]),
        None => (source, vec![column(Var { source, column: WHOLE_ROW })]),
    });
}
