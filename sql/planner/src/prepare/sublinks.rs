//! Turns `IN`, `EXISTS` and `NOT EXISTS` in conditions into semi joins and anti joins.

use tuplock_base::Result;
use tuplock_catalog::tree::{
    Alias, Expr, ExprKind, Form, From, Grouping, JoinKind, Node, NodeMut, Query, Source, Subquery, SubqueryKind,
};
use tuplock_types::{Array, Datum};

use super::{Sources, conjunction, filtered, join, leaves, single_row};
use crate::{PlannerContext, fold};

struct Joiner<'a> {
    context: &'a dyn PlannerContext,
    sources: &'a Sources,
    /// The relations of the query, with those that have been pulled up so far.
    own: Vec<Source>,
}

pub fn pull_up(
    context: &dyn PlannerContext,
    sources: &Sources,
    from: &mut From,
    filter: &mut Option<Expr>,
) -> Result<()> {
    if !filter.iter().any(Expr::has_subquery) && !has_subquery_in_join(from) {
        return Ok(());
    }
    let mut joiner = Joiner { context, sources, own: from.sources() };
    *from = filtered(from.take(), filter.take());
    joiner.below(from)?;
    if let From::Join(holder) = from
        && holder.right == From::Nothing
    {
        *filter = holder.on.take();
        *from = holder.left.take();
    }
    Ok(())
}

fn has_subquery_in_join(from: &From) -> bool {
    let From::Join(join) = from else { return false };
    join.on.iter().any(Expr::has_subquery) || has_subquery_in_join(&join.left) || has_subquery_in_join(&join.right)
}

impl Joiner<'_> {
    fn below(&mut self, from: &mut From) -> Result<()> {
        let From::Join(it) = from else { return Ok(()) };
        self.below(&mut it.left)?;
        self.below(&mut it.right)?;
        let side = match it.kind {
            JoinKind::Left => &mut it.right,
            JoinKind::Right => &mut it.left,
            JoinKind::Inner => {
                // The new joins stand above this one, which keeps its other terms.
                let (on, own) = (it.on.take(), from.sources());
                let rest = self.terms(on, &mut [(from, &own)])?;
                set_condition(from, own.len(), rest);
                return Ok(());
            }
            _ => return Ok(()),
        };
        let available = side.sources();
        it.on = self.terms(it.on.take(), &mut [(side, &available)])?;
        Ok(())
    }

    /// Joins each term that it can to the first side that has all that the term reads. Returns the other terms.
    fn terms(&mut self, condition: Option<Expr>, sides: &mut [(&mut From, &[Source])]) -> Result<Option<Expr>> {
        let mut rest = Vec::new();
        'terms: for mut term in condition.into_iter().flat_map(Expr::into_conjuncts) {
            if let Some(list) = self.as_list(&term)? {
                rest.push(list);
                continue;
            }
            for (side, available) in sides.iter_mut() {
                let Some((kind, mut right, on)) = self.take_subquery(&mut term, available) else { continue };
                self.own.extend(right.sources());
                self.below(&mut right)?;
                let inner = right.sources();
                let on = match kind {
                    JoinKind::Semi => self.terms(on, &mut [(side, available), (&mut right, &inner)])?,
                    _ => self.terms(on, &mut [(&mut right, &inner)])?,
                };
                **side = join(kind, side.take(), right, on);
                continue 'terms;
            }
            rest.push(term);
        }
        Ok(conjunction(rest))
    }

    fn take_subquery(&self, term: &mut Expr, available: &[Source]) -> Option<(JoinKind, From, Option<Expr>)> {
        let own = |node: Node<'_>| node.outer_sources().into_iter().filter(|it| self.own.contains(it)).collect();
        let is_available = |read: &Vec<Source>| read.iter().all(|it| available.contains(it));
        let links = |condition: &Expr| {
            let read: Vec<Source> = own(Node::Expr(condition));
            !read.is_empty() && is_available(&read) && !condition.is_volatile()
        };
        let (kind, inner) = match &mut term.kind {
            ExprKind::Apply(Form::Not, args) => (JoinKind::Anti, &mut args[0].kind),
            other => (JoinKind::Semi, other),
        };
        let ExprKind::Subquery(subquery) = inner else { return None };
        let Subquery { kind: subquery_kind, query, test } = &mut **subquery;
        if kind == JoinKind::Semi && test.as_ref().is_some_and(links) && is_available(&own(Node::Query(query))) {
            let query = std::mem::replace(query, Query::new(query.output, From::Nothing, Vec::new()));
            let alias = Alias { name: "ANY_subquery".into(), columns: Vec::new() };
            return Some((kind, From::Query { query: Box::new(query), alias }, test.take()));
        }
        let is_joinable = *subquery_kind == SubqueryKind::Exists
            && query.ctes.is_empty()
            && query.filter.as_ref().is_some_and(links)
            && own(Node::From(&query.from)).is_empty()
            && simplify_exists(self.context, query);
        if !is_joinable {
            return None;
        }
        let right = if query.from == From::Nothing { single_row(self.sources.add()) } else { query.from.take() };
        Some((kind, right, query.filter.take()))
    }

    /// `a IN (VALUES (1), (2))` is `a IN (1, 2)`.
    fn as_list(&self, term: &Expr) -> Result<Option<Expr>> {
        let ExprKind::Subquery(subquery) = &term.kind else { return Ok(None) };
        let Subquery { query, test: Some(test), .. } = &**subquery else { return Ok(None) };
        let (From::Values { rows, .. }, ExprKind::Apply(Form::Call(routine), args)) = (&query.from, &test.kind) else {
            return Ok(None);
        };
        let is_bare = query.is_simple() && query.filter.is_none() && query.width == 1 && rows.len() > 1;
        let (true, [operand, column]) = (is_bare && query.targets[0].expr.as_var().is_some(), &args[..]) else {
            return Ok(None);
        };
        let mut values = Vec::new();
        for row in rows {
            let mut value = column.clone();
            NodeMut::Expr(&mut value).substitute(&mut |var| (var.source == query.output).then(|| row[0].clone()));
            fold::level(self.context, &mut value)?;
            let ExprKind::Const(value) = value.kind else { return Ok(None) };
            values.push(value);
        }
        let list = column.ty.array().map(|ty| Expr::constant(Array::new(column.ty, values).into(), ty));
        Ok(list.map(|list| Expr::apply(Form::Any(*routine), vec![operand.clone(), list], term.ty)))
    }
}

/// Gives a condition to the join of this many sources, which the joins that have been added have on their left.
fn set_condition(from: &mut From, sources: usize, condition: Option<Expr>) {
    let is_it = from.sources().len() == sources;
    match from {
        From::Join(join) if is_it => join.on = condition,
        From::Join(join) => set_condition(&mut join.left, sources, condition),
        _ => {}
    }
}

/// `EXISTS` needs no columns, groups or order. Drops them and returns true, unless something else decides whether there
/// is a row.
pub fn simplify_exists(context: &dyn PlannerContext, query: &mut Query) -> bool {
    let only_groups =
        |it: &Grouping| it.aggregates.is_empty() && it.sets.is_none() && it.having.is_none() && !it.keys.is_empty();
    let lets_a_row_pass = |limit: &Expr| {
        let mut limit = limit.clone();
        fold::level(context, &mut limit).is_ok() && matches!(limit.as_const(), Some(Datum::Null | Datum::Int(1..)))
    };
    let locks = leaves(&query.from).iter().any(|it| matches!(it, From::Table(table) if table.row_lock.is_some()));
    let is_simple = query.grouping.iter().all(only_groups)
        && !query.calls_windows()
        && query.set_calls.is_empty()
        && query.offset.is_none()
        && query.limit.iter().all(lets_a_row_pass)
        && !(locks || query.has_locking_clause)
        && !matches!(query.from, From::SetOperation(_));
    if is_simple {
        let (ctes, filter) = (std::mem::take(&mut query.ctes), query.filter.take());
        *query = Query { ctes, filter, ..Query::new(query.output, query.from.take(), Vec::new()) };
    }
    is_simple
}
