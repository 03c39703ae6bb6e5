//! The proof that a statement gets the same plan whatever the values of its parameters are.
//!
//! It holds only for plain statements on one table. A value can reach the plan in three ways: the planner computes with
//! it, an estimate looks it up in the statistics, or it agrees with or contradicts another value. Each is ruled out.

use tuplock_catalog::tree::{Action, Comparison, Expr, ExprKind, Form, From, Node, Query, Routine, Table};
use tuplock_catalog::{Catalog, ColumnStatistics, Index, IndexState, Relation};
use tuplock_types::Type;

/// The input of any other may depend on the time, as `'now'` does.
const CONSTANT_TYPES: [Type; 8] =
    [Type::BOOL, Type::INT2, Type::INT4, Type::INT8, Type::NUMERIC, Type::TEXT, Type::VARCHAR, Type::BPCHAR];

pub struct Proof<'a> {
    pub table: &'a Table,
    /// An `INSERT` only writes the table.
    pub is_scanned: bool,
    /// The proof does not hold if one of these parameters is null, since the planner would drop the call on it.
    pub operands: Vec<usize>,
}

pub fn prove<'a>(catalog: &Catalog, query: &'a Query) -> Option<Proof<'a>> {
    let (table, is_scanned, filter) = match &query.from {
        From::Table(table) => (table, true, &query.filter),
        From::Modify(modify) => match (&modify.action, &modify.input) {
            (Action::Update(_) | Action::Delete, From::Table(table)) => (table, true, &modify.filter),
            (Action::Insert(_, None), From::Nothing | From::Values { .. }) => (&modify.target, false, &None),
            _ => return None,
        },
        _ => return None,
    };
    let relation = catalog.relation(table.oid)?;
    let indexes: Vec<&Index> =
        catalog.indexes(table.oid).map(|it| it.1).filter(|it| it.state > IndexState::Dead).collect();
    let is_plain_table = relation.has_heap()
        && table.sample.is_none()
        && !catalog.has_children(table.oid)
        && relation.parents.is_empty()
        && catalog.extended_statistics(table.oid).next().is_none()
        && indexes.iter().all(|it| it.predicate.is_none() && it.key_columns().is_some() && it.usable_after.is_none());
    let conditions = filter.clone().map(Expr::into_conjuncts).unwrap_or_default();
    if !is_plain_table || !is_plain(query) || !(Scan { relation, indexes }).is_estimated_alike(&conditions) {
        return None;
    }
    let mut operands = Vec::new();
    Node::Query(query).walk(&mut |node| {
        if let Node::Expr(expr @ Expr { kind: ExprKind::Apply(Form::Call(_), _), .. }) = node {
            operands.extend(expr.args().iter().filter_map(as_parameter));
        }
    });
    Some(Proof { table, is_scanned, operands })
}

fn as_parameter(expr: &Expr) -> Option<usize> {
    if let ExprKind::Param(position) = expr.without_relabeling().kind { Some(position) } else { None }
}

fn has_parameter(expr: &Expr) -> bool {
    Node::Expr(expr).any(|it| matches!(it, Node::Expr(it) if matches!(it.kind, ExprKind::Param(_))))
}

/// Returns whether the planner would compute nothing with constants in the places of the parameters.
fn is_plain(query: &Query) -> bool {
    let is_plain = |expr: &Expr| match &expr.kind {
        ExprKind::Subquery(_) | ExprKind::Apply(Form::Call(Routine::User(_)), _) => false,
        ExprKind::Const(value) => value.is_null() || CONSTANT_TYPES.contains(&expr.ty),
        ExprKind::Apply(..) if !has_parameter(expr) || as_parameter(expr).is_some() => true,
        // A constant truth value or range changes the form of the expression around it.
        ExprKind::Apply(_, args)
            if args
                .iter()
                .any(|it| as_parameter(it).is_some() && (it.ty == Type::BOOL || it.ty.range_type().is_some())) =>
        {
            false
        }
        ExprKind::Apply(Form::And | Form::Spelled(_), _) => true,
        // With no column in it, the planner would compute it, which could fail where no row is met.
        ExprKind::Apply(Form::Call(_) | Form::Cast(_), _) => !Node::Expr(expr).vars().is_empty(),
        ExprKind::Apply(..) => false,
        _ => true,
    };
    let keys = query.order_by.iter().map(|it| &it.target).chain(query.distinct.iter().flatten());
    query.ctes.is_empty()
        && query.grouping.is_none()
        && query.windows.is_empty()
        && query.set_calls.is_empty()
        && !keys.map(|it| &query.targets[*it].expr).chain(&query.limit).chain(&query.offset).any(has_parameter)
        && !Node::Query(query).any(|it| matches!(it, Node::Expr(it) if !is_plain(it)))
}

struct Scan<'a> {
    relation: &'a Relation,
    indexes: Vec<&'a Index>,
}

impl Scan<'_> {
    fn is_estimated_alike(&self, conditions: &[Expr]) -> bool {
        let compared: Vec<_> = conditions.iter().map(|it| self.as_comparison(it)).collect();
        let finds_one_row =
            compared.iter().flatten().any(|&(column, it)| it == Comparison::Eq && self.is_unique(column));
        let columns =
            |condition: &Expr| Node::Expr(condition).vars().into_iter().map(|it| it.column).collect::<Vec<_>>();
        // Two values for one thing may be the same, or leave no row.
        let is_equality = |it: &&Expr| it.as_comparison().is_some_and(|it| it.0 == Comparison::Eq);
        let mut equated: Vec<usize> = conditions.iter().filter(is_equality).flat_map(columns).collect();
        equated.sort_unstable();
        let is_alike =
            |(condition, compared): (&Expr, &Option<(usize, Comparison)>)| match (compared, columns(condition)) {
                (_, read) if read.is_empty() || read.iter().any(|it| *it >= self.relation.columns.len()) => false,
                // The estimate cannot fall below one row.
                (_, read) if finds_one_row && !read.iter().any(|it| self.is_indexed(*it)) => true,
                (&Some((column, Comparison::Eq | Comparison::Ne)), _) => {
                    self.is_unique(column)
                        || self.statistics(column).is_none_or(|it| it.common.is_empty())
                        || !has_parameter(condition) && condition.is_immutable()
                }
                // With statistics, even a constant bound is estimated by the ends of an index, which move.
                (Some((column, _)), _) => self.statistics(*column).is_none(),
                (None, read) => {
                    let is_flag =
                        matches!(condition.kind, ExprKind::Var(_) | ExprKind::Apply(Form::IsNull | Form::IsNotNull, _));
                    !has_parameter(condition) && (is_flag || read.iter().all(|it| self.statistics(*it).is_none()))
                }
            };
        equated.windows(2).all(|pair| pair[0] != pair[1]) && conditions.iter().zip(&compared).all(is_alike)
    }

    /// Returns the column that a condition compares with something that is the same for all rows, and how.
    fn as_comparison(&self, condition: &Expr) -> Option<(usize, Comparison)> {
        let (comparison, left, right) = condition.as_comparison()?;
        let (column, other) = if Node::Expr(right).vars().is_empty() { (left, right) } else { (right, left) };
        // A column that is widened has no estimate of its own.
        let var =
            column.without_relabeling().as_var().filter(|_| column.as_var().is_some() || column.ty == Type::TEXT)?;
        (Node::Expr(other).vars().is_empty() && !other.is_volatile()).then_some((var.column, comparison))
    }

    fn statistics(&self, column: usize) -> Option<&ColumnStatistics> {
        self.relation.columns.get(column)?.statistics.as_deref()
    }

    /// A table that is taken to be empty is estimated by its statistics, even on a unique column.
    fn is_unique(&self, column: usize) -> bool {
        let is_key = |it: &&Index| matches!(&it.keys[..], [only] if only.expr.as_row_column() == Some(column));
        self.statistics(column).is_none_or(|it| it.common.is_empty())
            && self.indexes.iter().any(|it| it.unique && it.state == IndexState::Valid && is_key(it))
    }

    fn is_indexed(&self, column: usize) -> bool {
        self.indexes.iter().flat_map(|it| &it.keys).any(|key| key.expr.as_row_column() == Some(column))
    }
}
