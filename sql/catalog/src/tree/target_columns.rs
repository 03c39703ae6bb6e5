//! Which columns of its target a statement reads and sets. To read any takes the `SELECT` privilege, and brings in the
//! table's policies for `SELECT`.

use super::{Action, Arbiter, Expr, ExprKind, Form, MergeAction, Node, OnConflict, Query, Routine};
use crate::{Catalog, Privileges};

/// The name of the internal function that stands for `WHERE CURRENT OF`.
pub const CURRENT_OF: &str = "current of";

impl Query {
    /// The result has repeats, and is empty for a query that changes nothing.
    pub fn target_columns_read(&self, catalog: &Catalog) -> Vec<usize> {
        let Some(modify) = self.modify() else { return Vec::new() };
        let (results, mut columns) = (modify.results, Vec::new());
        let conflict = if let Action::Insert(_, conflict) = &modify.action { conflict.as_ref() } else { None };
        if let Some(OnConflict { arbiter: Arbiter::Constraint(oid), .. }) = conflict {
            columns.extend(catalog.constraint(*oid).into_iter().flat_map(|it| catalog.columns_of(it)));
        }
        let rows = [modify.target.source, results.row, results.old, results.new];
        let is_own = |source| rows.contains(&source) || conflict.is_some_and(|it| it.excluded == source);
        let mut read = Node::Query(self).vars();
        // The cursor's condition mentions a column only to stay with its table.
        if let Some(cursor @ Expr { kind: ExprKind::Apply(Form::Call(Routine::System(function)), _), .. }) =
            &modify.filter
            && function.signature.name == CURRENT_OF
            && let Some(position) = read.iter().position(|it| Node::Expr(cursor).vars().contains(it))
        {
            read.remove(position);
        }
        columns.extend(read.into_iter().filter(|var| is_own(var.source)).map(|var| var.column));
        columns
    }
}

impl Action {
    /// Each column that it gives a value, with the privilege that this takes.
    pub fn columns_set(&self) -> impl Iterator<Item = (Privileges, usize)> {
        let (insert, update) = (Privileges::INSERT, Privileges::UPDATE);
        let assignments = match self {
            Action::Insert(new, Some(OnConflict { update: Some((values, _)), .. })) => {
                vec![(insert, &new.values), (update, values)]
            }
            Action::Insert(new, _) => vec![(insert, &new.values)],
            Action::Update(values) => vec![(update, values)],
            Action::Delete => Vec::new(),
            Action::Merge(merge) => {
                let each = merge.clauses.iter().filter_map(|clause| match &clause.action {
                    MergeAction::Insert(new) => Some((insert, &new.values)),
                    MergeAction::Update(values) => Some((update, values)),
                    MergeAction::Delete | MergeAction::Nothing => None,
                });
                each.collect()
            }
        };
        assignments.into_iter().flat_map(|(privilege, values)| values.columns.iter().map(move |it| (privilege, it.0)))
    }
}
