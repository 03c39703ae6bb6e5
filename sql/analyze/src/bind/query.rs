//! Binds a query: its body, which may be `VALUES` or a set operation, then `LIMIT` and the locking clauses.

use tuplock_base::{Result, bail, error};
use tuplock_catalog::tree::*;
use tuplock_storage::{LockStrength, WaitPolicy};
use tuplock_syntax::ast::{self, QueryBody};
use tuplock_types::Type;

use super::from::Locking;
use super::scope::Item;
use super::{Binder, Clause};
use crate::{Stop, fail};

impl Binder<'_, '_> {
    pub(super) fn query(&mut self, query: &ast::Query) -> Result<Query, Stop> {
        self.query_under(query, Locking::Own(&query.locking))
    }

    pub(super) fn query_under(&mut self, query: &ast::Query, locking: Locking<'_>) -> Result<Query, Stop> {
        let mut bound = self.untyped_query(query, locking)?;
        for column in 0..bound.targets.len() {
            self.settle_target(&mut bound, column)?;
        }
        Ok(bound)
    }

    /// Leaves literals in the result without a type, for an `INSERT` or a set operation to give them one.
    pub(super) fn untyped_query(&mut self, query: &ast::Query, locking: Locking<'_>) -> Result<Query, Stop> {
        self.nested(|binder| {
            let ctes = binder.with(query.with.as_ref())?;
            let mut bound = match &query.body {
                QueryBody::Select(select) => binder.select(select, &query.order_by, locking)?,
                QueryBody::Values(rows) => binder.values(rows)?,
                QueryBody::SetOperation { op, all, left, right } => {
                    let operands = [(binder.operand_query(left)?, &**left), (binder.operand_query(right)?, &**right)];
                    binder.set_operation(*op, *all, operands)?
                }
            };
            if !matches!(query.body, QueryBody::Select(_)) {
                binder.order_result(&mut bound, &query.order_by)?;
            }
            bound.ctes = ctes;
            bound.offset = binder.row_count(query.offset.as_deref(), Clause::Offset)?;
            bound.limit = binder.row_count(query.limit.as_deref(), Clause::Limit)?;
            bound.with_ties = query.with_ties;
            if query.with_ties
                && query.limit.as_ref().is_some_and(|it| matches!(it.kind, ast::ExprKind::Literal(ast::Literal::Null)))
            {
                fail!(
                    INVALID_ROW_COUNT_IN_LIMIT_CLAUSE,
                    "row count cannot be null in FETCH FIRST ... WITH TIES clause"
                );
            }
            for (position, clause) in query.locking.iter().enumerate() {
                binder.locking_clause(&mut bound, clause, position)?;
            }
            Ok(bound)
        })
    }

    pub(super) fn settle_target(&mut self, query: &mut Query, target: usize) -> Result<()> {
        let expr = &mut query.targets[target].expr;
        if expr.ty == Type::UNKNOWN {
            *expr = self.coerce((expr.clone(), 0), Type::TEXT)?;
        }
        Ok(())
    }

    fn values(&mut self, rows: &[Vec<ast::Expr>]) -> Result<Query, Stop> {
        let mut columns: Vec<Vec<_>> = Vec::new();
        for (number, row) in rows.iter().enumerate() {
            let values = self.within(Clause::Values, |binder| binder.expanded(row))?;
            if number == 0 {
                columns.resize_with(values.len(), Vec::new);
            } else if values.len() != columns.len() {
                return Err(uneven_values(row).into());
            }
            columns.iter_mut().zip(values).for_each(|(column, value)| column.push(value));
        }
        let source = self.analysis.new_source();
        let (mut rows, mut targets) = (vec![Vec::new(); rows.len()], Vec::new());
        for (column, values) in columns.into_iter().enumerate() {
            let (values, ty, typmod) = self.unify("VALUES", values)?;
            rows.iter_mut().zip(values).for_each(|(row, value)| row.push(value));
            targets.push(Target::new(format!("column{}", column + 1), Expr::var(Var { source, column }, ty, typmod)));
        }
        Ok(Query::new(self.analysis.new_source(), From::Values { source, rows }, targets))
    }

    pub(super) fn operand_query(&mut self, query: &ast::Query) -> Result<Query, Stop> {
        if let Some(clause) = query.locking.first() {
            fail!(FEATURE_NOT_SUPPORTED, "{} is not allowed with UNION/INTERSECT/EXCEPT", clause.strength.as_str());
        }
        self.untyped_query(query, Locking::Own(&[]))
    }

    pub(super) fn set_operation(
        &mut self,
        op: ast::SetOperator,
        all: bool,
        [(mut left, left_text), (mut right, right_text)]: [(Query, &ast::Query); 2],
    ) -> Result<Query> {
        let (operator, word) = match op {
            ast::SetOperator::Union => (SetOperator::Union, "UNION"),
            ast::SetOperator::Intersect => (SetOperator::Intersect, "INTERSECT"),
            ast::SetOperator::Except => (SetOperator::Except, "EXCEPT"),
        };
        if left.width != right.width {
            return Err(error!(SYNTAX_ERROR, "each {word} query must have the same number of columns")
                .at(column_start(right_text, 0)));
        }
        let (source, mut targets) = (self.analysis.new_source(), Vec::new());
        for (column, (left, right)) in left.targets.iter_mut().zip(&mut right.targets).take(left.width).enumerate() {
            let values = vec![
                (left.expr.clone(), column_start(left_text, column)),
                (right.expr.clone(), column_start(right_text, column)),
            ];
            let (exprs, ty, typmod) = self.unify(word, values)?;
            [&mut left.expr, &mut right.expr].into_iter().zip(exprs).for_each(|(place, expr)| *place = expr);
            if !all || operator != SetOperator::Union {
                ty.require_equality()?;
            }
            targets.push(Target::new(&left.name, Expr::var(Var { source, column }, ty, typmod)));
        }
        let from = From::SetOperation(Box::new(SetOperation { source, operator, all, left, right }));
        Ok(Query::new(self.analysis.new_source(), from, targets))
    }

    /// Binds `ORDER BY` on `VALUES` or a set operation, where only the result's columns are in scope.
    fn order_result(&mut self, query: &mut Query, keys: &[ast::SortKey]) -> Result<(), Stop> {
        if keys.is_empty() {
            return Ok(());
        }
        self.level.items.push(Item::of_columns(None, query.targets.clone()));
        self.order_by(query, keys)?;
        if query.targets.len() > query.width && matches!(query.from, From::SetOperation(_)) {
            return Err(error!(FEATURE_NOT_SUPPORTED, "invalid UNION/INTERSECT/EXCEPT ORDER BY clause")
                .detail("Only result column names can be used, not expressions or functions.")
                .hint("Add the expression/function to every SELECT, or move the UNION into a FROM clause.")
                .into());
        }
        Ok(())
    }

    fn row_count(&mut self, count: Option<&ast::Expr>, clause: Clause) -> Result<Option<Expr>, Stop> {
        let Some(count) = count else { return Ok(None) };
        let bound = self.within(clause, |binder| binder.argument_of(clause.name(), count, Type::INT8))?;
        if self.level.provides(&Node::Expr(&bound).outer_sources()) {
            return Err(error!(INVALID_COLUMN_REFERENCE, "argument of {} must not contain variables", clause.name())
                .at(count.start())
                .into());
        }
        Ok(Some(bound))
    }

    fn locking_clause(&mut self, query: &mut Query, clause: &ast::LockingClause, position: usize) -> Result<()> {
        let mode = match clause.strength {
            ast::LockStrength::KeyShare => LockStrength::KeyShare,
            ast::LockStrength::Share => LockStrength::Share,
            ast::LockStrength::NoKeyUpdate => LockStrength::NoKeyUpdate,
            ast::LockStrength::Update => LockStrength::Update,
        };
        let wait = match clause.wait {
            ast::LockWait::Block => WaitPolicy::Block,
            ast::LockWait::SkipLocked => WaitPolicy::Skip,
            ast::LockWait::NoWait => WaitPolicy::Error,
        };
        let mut lock = RowLock { mode, wait, rank: (position as u32).saturating_mul(1 << 16) };
        let words = lock.clause();
        if let From::Values { .. } = query.from {
            bail!(FEATURE_NOT_SUPPORTED, "{words} cannot be applied to VALUES");
        }
        query.require_lockable(lock)?;
        query.has_locking_clause = true;
        if clause.of.is_empty() {
            return query.from.lock_rows(&mut lock);
        }
        for name in &clause.of {
            let outcome = match self.named_item(&mut query.from, &name.name) {
                _ if name.schema.is_some() => {
                    Err(error!(SYNTAX_ERROR, "{words} must specify unqualified relation names"))
                }
                Some(From::Functions { .. }) => {
                    Err(error!(FEATURE_NOT_SUPPORTED, "{words} cannot be applied to a function"))
                }
                Some(From::Join(_)) => Err(error!(FEATURE_NOT_SUPPORTED, "{words} cannot be applied to a join")),
                Some(From::Cte { .. }) => {
                    Err(error!(FEATURE_NOT_SUPPORTED, "{words} cannot be applied to a WITH query"))
                }
                Some(from) => from.lock_rows(&mut lock),
                None => Err(error!(
                    UNDEFINED_TABLE,
                    "relation \"{}\" in {words} clause not found in FROM clause", name.name
                )),
            };
            outcome.map_err(|error| error.at(name.at))?;
        }
        Ok(())
    }

    fn named_item<'f>(&self, from: &'f mut From, name: &str) -> Option<&'f mut From> {
        let own = match from {
            From::Join(join)
                if [&join.spelling.alias, &join.spelling.using_alias].iter().any(|it| it.as_deref() == Some(name)) =>
            {
                name
            }
            From::Join(join) => {
                return self.named_item(&mut join.left, name).or_else(|| self.named_item(&mut join.right, name));
            }
            From::Table(table) => table.alias.as_deref().unwrap_or(self.analysis.catalog.name_of(table.oid)),
            From::Query { alias, .. } | From::Cte { alias, .. } | From::Functions { alias, .. } => &alias.name,
            _ => return None,
        };
        (own == name).then_some(from)
    }
}

pub fn uneven_values(row: &[ast::Expr]) -> tuplock_base::Error {
    error!(SYNTAX_ERROR, "VALUES lists must all be the same length").at(row.first().map_or(0, ast::Expr::start))
}

/// Returns where the text has a column of a query's result.
pub fn column_start(query: &ast::Query, column: usize) -> u32 {
    match &query.body {
        QueryBody::Select(select) => {
            select.targets.get(column).or(select.targets.last()).map_or(0, |it| it.expr.start())
        }
        QueryBody::Values(rows) => rows.first().and_then(|row| row.get(column)).map_or(0, ast::Expr::start),
        QueryBody::SetOperation { left, .. } => column_start(left, column),
    }
}
