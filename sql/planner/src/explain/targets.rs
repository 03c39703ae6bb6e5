//! The target lists that PostgreSQL would have. Here rows do not flow between operators, but these lists are the
//! `Output` of `VERBOSE`, and they decide on parentheses and on which `Result` and `Subquery Scan` nodes exist.

use std::collections::BTreeMap;

use tuplock_catalog::tree::{AggregateCall, Expr, ExprKind, Form, Node, NodeMut, Source, SystemColumn, Var};
use tuplock_types::{Coercion, Type, Typmod};

use super::written::Written;
use crate::{Layout, Operator, OperatorKind, Slot};

/// The column that stands for the whole row of a source.
pub const WHOLE_ROW: usize = usize::MAX;

/// What the columns that operators compute are made of.
pub struct Definitions<'a> {
    written: &'a Written<'a>,
    /// The columns that only name an expression, as those of the current query's output do.
    pub aliases: BTreeMap<(Source, usize), &'a Expr>,
    /// What each call and each placeholder reads.
    operands: BTreeMap<(Source, usize), Vec<&'a Expr>>,
}

impl<'a> Definitions<'a> {
    pub fn new(written: &'a Written<'a>) -> Definitions<'a> {
        Definitions { written, aliases: BTreeMap::new(), operands: BTreeMap::new() }
    }

    pub fn add(&mut self, var: Var, operands: impl IntoIterator<Item = &'a Expr>) {
        self.operands.insert((var.source, var.column), operands.into_iter().collect());
    }

    pub fn add_calls(&mut self, source: Source, calls: impl IntoIterator<Item = &'a AggregateCall>) {
        for (column, call) in calls.into_iter().enumerate() {
            let keys = call.order_by.iter().map(|it| &it.0);
            self.add(Var { source, column }, call.args.iter().chain(keys).chain(&call.filter));
        }
    }

    /// Replaces the aliases in an expression, and drops the types of its columns, which lists of columns do not know.
    pub fn expand(&self, expr: &Expr) -> Expr {
        let alias = |var: Var| self.aliases.get(&(var.source, var.column)).map(|it| self.expand(it));
        if let Some(var) = expr.as_var() {
            return alias(var).unwrap_or_else(|| column(var));
        }
        let mut expr = expr.clone();
        NodeMut::Expr(&mut expr).substitute(&mut |var| match alias(var)? {
            // Inside an expression, a column needs its type.
            it if it.as_var().is_some() => self.typed(var),
            it => Some(it),
        });
        expr
    }

    fn typed(&self, var: Var) -> Option<Expr> {
        let expr = *self.aliases.get(&(var.source, var.column))?;
        expr.as_var().and_then(|var| self.typed(var)).or_else(|| Some(expr.clone()))
    }

    /// Expands a key to sort or group by, without what was added only to compare it.
    pub fn key(&self, key: &Expr) -> Expr {
        let key = self.expand(key);
        match (&key.kind, key.args()) {
            (ExprKind::Apply(Form::SortKey(_) | Form::Cast(Coercion::Comparison), _), [inner]) => self.key(inner),
            (ExprKind::Apply(Form::Cast(Coercion::Implicit), _), [inner]) if key.without_relabeling() == inner => {
                self.key(inner)
            }
            _ => key,
        }
    }

    /// Adds to `list` what `input` must yield for `expr` to be computed: its columns, and any of `whole`.
    pub fn add_operands(&self, list: &mut Vec<Expr>, expr: &Expr, input: &Operator, whole: &[Expr]) {
        match &expr.kind {
            ExprKind::Var(var) if self.aliases.contains_key(&(var.source, var.column)) => {
                self.add_operands(list, &self.expand(expr), input, whole)
            }
            ExprKind::Var(var) if input.sources.contains(&var.source) => add(list, [column(*var)]),
            ExprKind::Var(var) if whole.contains(&column(*var)) => add(list, [column(*var)]),
            ExprKind::Var(var) => {
                let operands = self.operands.get(&(var.source, var.column)).into_iter().flatten();
                operands.for_each(|it| self.add_operands(list, it, input, whole))
            }
            ExprKind::Const(_) => {}
            _ if whole.contains(expr) => add(list, [expr.clone()]),
            _ if let Some(source) = self.written.whole_row(expr).filter(|it| input.sources.contains(it)) => {
                add(list, [column(Var { source, column: WHOLE_ROW })])
            }
            ExprKind::Subquery(subquery) => {
                subquery.test.iter().for_each(|it| self.add_operands(list, it, input, whole));
                let outer = Node::Query(&subquery.query).outer_sources();
                let read = Node::Query(&subquery.query).vars().into_iter().filter(|it| outer.contains(&it.source));
                read.for_each(|var| self.add_operands(list, &column(var), input, whole))
            }
            _ => expr.args().iter().for_each(|it| self.add_operands(list, it, input, whole)),
        }
    }

    pub fn operands(&self, exprs: &[Expr], input: &Operator, whole: &[Expr]) -> Vec<Expr> {
        let mut list = Vec::new();
        exprs.iter().for_each(|expr| self.add_operands(&mut list, expr, input, whole));
        list
    }
}

pub fn column(var: Var) -> Expr {
    Expr::var(var, Type::UNKNOWN, Typmod::NONE)
}

pub fn first_columns(source: Source, count: usize) -> Vec<Expr> {
    (0..count).map(|position| column(Var { source, column: position })).collect()
}

/// Adds the expressions that the list lacks.
pub fn add(list: &mut Vec<Expr>, exprs: impl IntoIterator<Item = Expr>) {
    for expr in exprs {
        if !list.contains(&expr) {
            list.push(expr);
        }
    }
}

/// Returns the column of `source` that has this slot.
pub fn var_at(layout: &Layout, source: Source, slot: Slot) -> Option<Var> {
    layout.columns(source).iter().find(|it| it.1 == slot).map(|it| Var { source, column: it.0 })
}

/// Returns whether all these are ordinary columns of the operator's own.
pub fn are_own_columns(targets: &[Expr], operator: &Operator) -> bool {
    let is_own = |var: Var| operator.sources.contains(&var.source) && var.column < SystemColumn::Ctid.position();
    targets.iter().all(|it| it.as_var().is_some_and(is_own))
}

/// Returns the operators from the top of a query down to its joins.
pub fn spine(root: &Operator) -> impl Iterator<Item = &Operator> {
    use OperatorKind::*;
    std::iter::successors(Some(root), |operator| match operator.kind {
        Subquery { .. } | Append(_) | Join(_) | SetOperation(_) | Modify(_) => None,
        _ => operator.inputs().first().copied(),
    })
}
