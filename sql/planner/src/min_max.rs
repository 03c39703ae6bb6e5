//! `SELECT max(id) FROM t` reads one end of an index, and so a serializable transaction locks only that.

use tuplock_analyze::Stop;
use tuplock_base::Result;
use tuplock_catalog::tree::*;
use tuplock_types::{Builtin, Type};

use crate::Planner;

impl Planner<'_> {
    /// Turns a query's only aggregate into `(SELECT id ... ORDER BY id DESC LIMIT 1)`, if that needs no sort.
    pub(super) fn read_extreme_from_index(&mut self, query: &mut Query) -> Result<(), Stop> {
        let (Some(grouping), From::Table(_)) = (&query.grouping, &query.from) else { return Ok(()) };
        let [AggregateCall { routine: Routine::Builtin(Builtin::Aggregate(function)), args, filter: None, ty, .. }] =
            &grouping.aggregates[..]
        else {
            return Ok(());
        };
        let descending = function.signature.name == "max";
        if !descending && function.signature.name != "min" || grouping.is_written() || !args[0].is_immutable() {
            return Ok(());
        }
        let (value, source) = (args[0].without_relabeling().clone(), grouping.source);
        let present = Expr::test(Form::IsNotNull, value.clone());
        let first = Query {
            filter: Expr::all([present].into_iter().chain(query.filter.clone()).collect()),
            order_by: vec![SortKey { target: 0, order: Order { descending, nulls_first: descending } }],
            limit: Some(Expr::constant(1.into(), Type::INT8)),
            ..Query::new(source, query.from.clone(), vec![Target::new("", value)])
        };
        if !self.input(&mut first.clone(), Vec::new())?.1 {
            return Ok(());
        }
        let kind = ExprKind::Subquery(Box::new(Subquery { kind: SubqueryKind::Scalar, query: first, test: None }));
        let extreme = Expr { kind, ..Expr::null(*ty) };
        (query.from, query.filter) = (From::Nothing, query.grouping.take().and_then(|it| it.having));
        NodeMut::Query(query).substitute(&mut |var| (var.source == source).then(|| extreme.clone()));
        Ok(())
    }
}
