//! Binds `SELECT`: its targets, and the clauses that refer to them.

use tuplock_base::{Result, error};
use tuplock_catalog::tree::{DistinctOn, Grouping, Node, Order, Query, SetCall, SortKey, Target};
use tuplock_syntax::ast::{self, ExprKind as Syntax, Literal};
use tuplock_types::Type;

use super::composite::fields_of;
use super::from::Locking;
use super::grouping_sets::{GroupKey, read_keys_from_sets};
use super::{Binder, Clause, column_name};
use crate::{Stop, fail};

const MAX_TARGETS: usize = 1664;

impl Binder<'_, '_> {
    pub(super) fn select(
        &mut self,
        select: &ast::Select,
        order_by: &[ast::SortKey],
        locking: Locking<'_>,
    ) -> Result<Query, Stop> {
        let from = self.items(&select.from, locking)?;
        self.named_windows(&select.windows)?;
        let targets = self.targets(&select.targets, Clause::Select)?;
        let mut query = Query::new(self.analysis.new_source(), from, targets);
        query.filter = self.optional_condition(select.filter.as_ref(), Clause::Where)?;
        let having = self.optional_condition(select.having.as_ref(), Clause::Having)?;
        self.order_by(&mut query, order_by)?;
        let mut keys = Vec::new();
        let group_by =
            select.group_by.iter().map(|it| self.group_item(&mut query, it, &mut keys)).collect::<Result<_, _>>()?;
        let (keys, key_targets): (Vec<_>, Vec<_>) = keys.into_iter().map(|key| (key.expr, key.target)).unzip();
        match &select.distinct {
            Some(ast::Distinct::Rows) => self.distinct(&mut query, order_by)?,
            Some(ast::Distinct::On(keys)) => self.distinct_on(&mut query, keys)?,
            None => {}
        }
        query.set_calls = std::mem::take(&mut self.level.set_calls);
        query.windows = std::mem::take(&mut self.level.windows);
        let sets = self.grouping_sets(group_by, select.distinct_sets, &keys)?;
        if self.level.aggregates.is_some() || having.is_some() || !keys.is_empty() || sets.is_some() {
            let (source, aggregates) =
                self.level.aggregates.take().unwrap_or_else(|| (self.analysis.new_source(), Vec::new()));
            query.grouping = Some(Grouping { keys, source, aggregates, having, sets });
            self.check_grouping(&query)?;
            read_keys_from_sets(&mut query, &key_targets);
        }
        Ok(query)
    }

    pub(super) fn targets(&mut self, targets: &[ast::Target], clause: Clause) -> Result<Vec<Target>, Stop> {
        let mut bound = Vec::with_capacity(targets.len());
        for target in targets {
            self.within(clause, |binder| binder.target(target, &mut bound))?;
            if bound.len() > MAX_TARGETS {
                fail!(TOO_MANY_COLUMNS, "target lists can have at most {MAX_TARGETS} entries");
            }
        }
        Ok(bound)
    }

    fn target(&mut self, ast::Target { expr, alias }: &ast::Target, bound: &mut Vec<Target>) -> Result<(), Stop> {
        let name = alias.as_deref().or_else(|| column_name(expr)).unwrap_or("?column?");
        match &expr.kind {
            Syntax::Star(qualifier) => bound.extend(self.star(qualifier, expr.at)?),
            Syntax::Indirection { expr, path } if path.last() == Some(&ast::Indirection::Star) => {
                let row = self.indirection(expr, path)?;
                bound.extend(fields_of(&self.analysis.catalog, self.spelled_out(row))?)
            }
            Syntax::Column(names) => bound.push(Target { name: name.into(), ..self.column(names, expr.at)? }),
            _ => bound.push(Target::new(name, self.expr(expr)?)),
        }
        Ok(())
    }

    /// Returns the target that a key means by its name or number.
    fn named_target(&self, query: &Query, key: &ast::Expr, construct: &str) -> Result<Option<usize>> {
        match &key.kind {
            Syntax::Column(names) if names.len() == 1 => {
                let mut found = (0..query.width).filter(|target| query.targets[*target].name == names[0]);
                let first = found.next();
                if first.is_some_and(|first| found.any(|other| query.targets[other].expr != query.targets[first].expr))
                {
                    return Err(error!(AMBIGUOUS_COLUMN, "{construct} \"{}\" is ambiguous", names[0]).at(key.at));
                }
                Ok(first)
            }
            Syntax::Literal(Literal::Integer(number)) if (1..=query.width as i64).contains(number) => {
                Ok(Some(*number as usize - 1))
            }
            Syntax::Literal(Literal::Integer(number)) => {
                Err(error!(INVALID_COLUMN_REFERENCE, "{construct} position {number} is not in select list").at(key.at))
            }
            Syntax::Literal(_) => Err(error!(SYNTAX_ERROR, "non-integer constant in {construct}").at(key.at)),
            _ => Ok(None),
        }
    }

    /// Returns the target that a sort key means. An expression that is not among them becomes one, outside the result.
    fn sorted_target(&mut self, query: &mut Query, key: &ast::Expr, construct: &str) -> Result<usize, Stop> {
        let target = match self.named_target(query, key, construct)? {
            Some(target) => target,
            None => {
                let expr = self.within(Clause::OrderBy, |binder| binder.expr(key))?;
                query.targets.iter().position(|target| target.expr.is_same(&expr)).unwrap_or_else(|| {
                    query.targets.push(Target::new("?column?", expr));
                    query.targets.len() - 1
                })
            }
        };
        self.settle_target(query, target)?;
        Ok(target)
    }

    pub(super) fn order_by(&mut self, query: &mut Query, keys: &[ast::SortKey]) -> Result<(), Stop> {
        for key in keys {
            let target = self.sorted_target(query, &key.expr, "ORDER BY")?;
            let ty = query.targets[target].expr.ty;
            if !self.analysis.catalog.holds_throughout(ty, Type::has_ordering) {
                return Err(lacks_ordering(key, ty).into());
            }
            query.order_by.push(SortKey { target, order: order_of(key, ty)? });
        }
        Ok(())
    }

    /// Here, unlike in `ORDER BY`, a column of the input wins over a target of the same name.
    pub(super) fn group_key(&mut self, query: &mut Query, key: &ast::Expr) -> Result<GroupKey, Stop> {
        let is_input =
            matches!(&key.kind, Syntax::Column(names) if self.level.column(&names[0]).is_ok_and(|it| it.is_some()));
        let named = if is_input { None } else { self.named_target(query, key, "GROUP BY")? };
        let expr = match named {
            Some(target) => {
                self.settle_target(query, target)?;
                query.targets[target].expr.clone()
            }
            None => self.within(Clause::GroupBy, |binder| binder.settled_expr(key))?,
        };
        let sets = SetCall::read_by(&self.level.set_calls, std::slice::from_ref(&expr));
        let parts = || sets.iter().flat_map(|call| &call.args).chain([&expr]);
        let reads: Vec<_> = parts().flat_map(|part| Node::Expr(part).outer_sources()).collect();
        if self.level.has_grouped(&reads) {
            return Err(error!(GROUPING_ERROR, "aggregate functions are not allowed in GROUP BY").at(key.at).into());
        }
        if let Some(at) = self.level.window_call_in(parts()) {
            return Err(error!(WINDOWING_ERROR, "window functions are not allowed in GROUP BY").at(at).into());
        }
        expr.ty.require_equality().map_err(|error| error.at(key.start()))?;
        Ok(GroupKey { target: named.or_else(|| query.targets.iter().position(|it| it.expr.is_same(&expr))), expr })
    }

    fn distinct(&mut self, query: &mut Query, order_by: &[ast::SortKey]) -> Result<()> {
        if let Some(extra) = query.order_by.iter().position(|key| key.target >= query.width) {
            let message = "for SELECT DISTINCT, ORDER BY expressions must appear in select list";
            return Err(error!(INVALID_COLUMN_REFERENCE, "{message}").at(order_by[extra].expr.start()));
        }
        for target in 0..query.width {
            self.settle_target(query, target)?;
            query.targets[target].expr.ty.require_equality()?;
        }
        query.distinct = Some((0..query.width).collect());
        Ok(())
    }

    fn distinct_on(&mut self, query: &mut Query, keys: &[ast::Expr]) -> Result<(), Stop> {
        let targets: Vec<usize> =
            keys.iter().map(|key| self.sorted_target(query, key, "DISTINCT ON")).collect::<Result<_, _>>()?;
        let leading = query.order_by.iter().take_while(|key| targets.contains(&key.target)).count();
        query.distinct_on = Some(DistinctOn { written_sort_keys: query.order_by.len() });
        let has_others = leading < query.order_by.len();
        let mut unsorted = Vec::new();
        for (key, target) in keys.iter().zip(targets.iter().copied()) {
            query.targets[target].expr.ty.require_equality()?;
            if query.order_by[..leading].iter().any(|it| it.target == target) {
                continue;
            }
            if has_others {
                return Err(error!(
                    INVALID_COLUMN_REFERENCE,
                    "SELECT DISTINCT ON expressions must match initial ORDER BY expressions"
                )
                .at(key.start())
                .into());
            }
            unsorted.push(SortKey { target, order: Order::ASCENDING });
        }
        query.distinct = Some(targets);
        // The planner must know whether `ORDER BY` was written, and adds the sort itself if it can tell that one is due.
        if leading > 0 || !query.has_distinct_on() {
            query.order_by.extend(unsorted);
        }
        Ok(())
    }
}

pub fn order_of(key: &ast::SortKey, ty: Type) -> Result<Order> {
    if ty.has_ordering() { Ok(order(key.direction, key.nulls)) } else { Err(lacks_ordering(key, ty)) }
}

fn lacks_ordering(key: &ast::SortKey, ty: Type) -> tuplock_base::Error {
    error!(UNDEFINED_FUNCTION, "could not identify an ordering operator for type {ty}")
        .hint("Use an explicit ordering operator or modify the query.")
        .at(key.expr.start())
}

/// Nulls count as the greatest values, unless the key says where they go.
pub fn order(direction: Option<ast::Direction>, nulls: Option<ast::NullsOrder>) -> Order {
    let descending = direction == Some(ast::Direction::Descending);
    Order { descending, nulls_first: nulls.map_or(descending, |nulls| nulls == ast::NullsOrder::First) }
}
