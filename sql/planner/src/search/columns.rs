//! Which columns and placeholders each scan and join must pass on.

use super::item::ItemKind;
use super::level::{Base, Column, Level, Placed};
use super::path::{Rel, Target};
use crate::cost::Cost;
use crate::relids::Relids;
use crate::{WHOLE_ROW, size};
use std::rc::Rc;
use tuplock_catalog::tree::{Expr, ExprKind, Node, Source, SystemColumn, Var};
use tuplock_types::Type;

impl Level<'_> {
    /// Visits each column of this query's relations and placeholders that a tree reads.
    pub(super) fn each_column<'t>(&self, tree: Node<'t>, visit: &mut impl FnMut(&'t Expr)) {
        tree.walk(&mut |node| {
            if let Node::Expr(expr @ Expr { kind: ExprKind::Var(var), .. }) = node
                && !self.relids_of(var.source).is_empty()
            {
                visit(expr);
            }
        });
    }

    /// Notes that an expression is computed at the join of `readers`, or else after all joins.
    pub(super) fn need(&mut self, expr: &Expr, readers: Option<Relids>) {
        let mut columns = std::mem::take(&mut self.columns);
        self.each_column(Node::Expr(expr), &mut |expr| {
            let ExprKind::Var(var) = expr.kind else { return };
            let position = columns.iter().position(|it| it.var == var).unwrap_or_else(|| {
                let width = size::type_width(expr.ty, expr.typmod) as f64;
                columns.push(Column { expr: expr.clone(), var, readers: Relids::NONE, is_output: false, width });
                columns.len() - 1
            });
            columns[position].readers |= readers.unwrap_or_default();
            columns[position].is_output |= readers.is_none();
        });
        self.columns = columns;
    }

    /// A statement that may have to recheck a row needs to know which row of each relation it was joined with.
    pub(super) fn need_row_identities(&mut self, target: Option<Source>) {
        let is_locked = |base: &Base| base.item.table().is_some_and(|it| it.written.row_lock.is_some());
        if target.is_none() && !self.bases.iter().any(is_locked) {
            return;
        }
        for relation in self.all.iter() {
            let item = &self.bases[relation].item;
            let source = item.sources[0];
            let columns = match &item.kind {
                ItemKind::SingleRow => Vec::new(),
                ItemKind::Table(table) => {
                    let which = self.planner.expands(&table.written).then_some(SystemColumn::TableOid);
                    [SystemColumn::Ctid].into_iter().chain(which).map(|it| Expr::system_column(source, it)).collect()
                }
                _ => vec![Expr { kind: ExprKind::Var(Var { source, column: WHOLE_ROW }), ..Expr::null(Type::RECORD) }],
            };
            columns.iter().for_each(|column| self.need(column, None));
        }
    }

    /// Returns what a path for these relations yields: those of `inputs` that are still needed, and the placeholders
    /// that are computed there. A scan has no inputs.
    pub(super) fn target(&self, relids: Relids, inputs: &[&Rel]) -> Rc<Target> {
        let is_needed = |column: &Column| column.is_output || !column.readers.is_within(relids);
        let mut columns: Vec<usize> = inputs.iter().flat_map(|it| &it.target.columns).copied().collect();
        columns.retain(|it| is_needed(&self.columns[*it]));
        if inputs.is_empty() {
            let is_own = |it: &usize| self.relation_of(self.columns[*it].var.source) == relids.first();
            columns.extend((0..self.columns.len()).filter(is_own));
        }
        let mut cost = Cost::default();
        for placed in self.computed_at(relids, inputs.iter().map(|it| it.relids)) {
            let is_it = |it: &Column| it.var.source == placed.placeholder.source && is_needed(it);
            if let Some(position) = self.columns.iter().position(is_it) {
                columns.push(position);
                cost += self.planner.cost_of(&placed.placeholder.expr);
            }
        }
        let width = columns.iter().fold(0.0, |width, it| width + self.columns[*it].width);
        Rc::new(Target { columns, width, cost })
    }

    /// Returns the placeholders that can be computed for `relids`, and for none of its inputs.
    pub fn computed_at(
        &self,
        relids: Relids,
        inputs: impl Iterator<Item = Relids> + Clone,
    ) -> impl Iterator<Item = &Placed> {
        let is_new = move |it: &&Placed| it.at.is_within(relids) && !inputs.clone().any(|input| it.at.is_within(input));
        self.placeholders.iter().filter(is_new)
    }
}
