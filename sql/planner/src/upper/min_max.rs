//! `SELECT max(id) FROM t` can read one end of an index, and then a serializable transaction locks only that.

use std::rc::Rc;

use tuplock_analyze::Stop;
use tuplock_base::Result;
use tuplock_catalog::Catalog;
use tuplock_catalog::tree::{
    AggregateCall, Expr, ExprKind, Form, From, NodeMut, Order, Query, Routine, SortKey, Source, Subquery, SubqueryKind,
    Target,
};
use tuplock_types::{Builtin, oids, operators};

use super::limit::one;
use super::{Candidate, Candidates, Steps};
use crate::outcome::Demand;
use crate::prepare::{conjunction, is_union_all};
use crate::search::Keys;
use crate::{Estimate, Operator, OperatorKind, Subplan, SubplanUse};

/// Returns a query such as `SELECT id ... ORDER BY id DESC LIMIT 1` for each aggregate, if all have one.
pub fn queries(catalog: &Catalog, query: &Query) -> Option<Vec<Query>> {
    let grouping =
        query.grouping.as_ref().filter(|it| !it.is_written() && !it.aggregates.is_empty() && !query.calls_windows())?;
    let mut from = &query.from;
    while let From::Join(holder) = from {
        from = (holder.right == From::Nothing).then_some(&holder.left)?;
    }
    (matches!(from, From::Table(_)) || matches!(from, From::SetOperation(it) if is_union_all(it))).then_some(())?;
    let first_row = |call: &AggregateCall| {
        let ([value], None, []) = (&call.args[..], &call.filter, &call.order_by[..]) else { return None };
        let descending = takes_greatest(catalog, call)?;
        let (collator, value) = (value.collator().unwrap_or_default(), value.without_locale());
        let mut targets = vec![Target::new("", value.without_relabeling().clone())];
        if !collator.is_natural() {
            targets.push(targets[0].clone());
            tuplock_analyze::sort_keys::wrap(&mut targets[1].expr, collator);
        }
        (value.is_immutable() && !value.ty.base().is_row()).then(|| Query {
            width: 1,
            filter: conjunction(
                [Expr::test(Form::IsNotNull, value.without_relabeling().clone())]
                    .into_iter()
                    .chain(query.filter.clone()),
            ),
            order_by: vec![SortKey { target: targets.len() - 1, order: Order { descending, nulls_first: descending } }],
            limit: Some(one()),
            ..Query::new(grouping.source, query.from.clone(), targets)
        })
    };
    grouping.aggregates.iter().map(first_row).collect()
}

/// Returns `None` unless the aggregate takes the least or the greatest of its values.
fn takes_greatest(catalog: &Catalog, call: &AggregateCall) -> Option<bool> {
    let name = match call.routine {
        Routine::Builtin(Builtin::Aggregate(function)) => function.signature.name,
        Routine::User(function) if call.args[0].ty.base() == call.ty.base() => {
            let declared = catalog.function(function.oid)?.as_aggregate()?.sort_operator?;
            let is_declared =
                |name: &&str| operators(name).iter().any(|it| oids::operator(&it.signature) == Some(declared));
            ["<", ">"].into_iter().find(is_declared)?
        }
        _ => return None,
    };
    match name {
        "min" | "bool_and" | "every" | "<" => Some(false),
        "max" | "bool_or" | ">" => Some(true),
        _ => None,
    }
}

impl Steps<'_> {
    /// Adds the plan that takes the first row of each query, if none of them needs a sort.
    pub(super) fn add_extremes(&self, queries: Vec<Query>, all: &mut Candidates) -> Result<(), Stop> {
        let (planner, Some(grouping)) = (self.planner, &self.query.grouping) else { return Ok(()) };
        let mut subplans = Vec::new();
        for query in queries {
            let Some(found) = self.presorted(query)? else { return Ok(()) };
            subplans.push(found);
        }
        let startup: f64 = subplans.iter().map(|it| it.1.root.estimate.cost).sum();
        let disabled = subplans.iter().map(|it| it.1.root.estimate.disabled).sum();
        let estimate =
            Estimate { rows: 1.0, width: 0.0, startup, cost: startup + planner.settings.cpu_tuple_cost, disabled };
        let one = Rc::new(Operator::new(OperatorKind::One, Vec::new(), estimate));
        all.add(Candidate { root: one.clone(), order: Keys::new() });
        let Some(kept) = all.all.iter_mut().find(|it| Rc::ptr_eq(&it.root, &one)) else { return Ok(()) };
        let mut columns = Vec::new();
        for ((source, subplan), call) in subplans.into_iter().zip(&grouping.aggregates) {
            planner.keep_subplan(source, subplan);
            let subquery = Subquery {
                kind: SubqueryKind::Scalar,
                query: Query::new(source, From::Nothing, Vec::new()),
                test: None,
            };
            columns.push((columns.len(), Expr { kind: ExprKind::Subquery(Box::new(subquery)), ..Expr::null(call.ty) }));
        }
        let filter = planner.conditions(grouping.having.clone())?;
        kept.root = Operator { filter, ..planner.project_at(one, grouping.source, columns, estimate)? }.into();
        Ok(())
    }

    /// No row is null, so an index serves wherever it has its nulls.
    fn presorted(&self, query: Query) -> Result<Option<(Source, Subplan)>, Stop> {
        for is_turned in [false, true] {
            let mut query = query.clone();
            query.order_by[0].order.nulls_first ^= is_turned;
            self.planner.sources.renumber(NodeMut::Query(&mut query));
            let (source, demand) = (query.output, Demand { refuses_sort: true, ..Demand::default() });
            if let (Some(subplan), _) = self.planner.unnumbered_subplan(query, &demand, SubplanUse::Scalar)? {
                return Ok(Some((source, subplan)));
            }
        }
        Ok(None)
    }
}
