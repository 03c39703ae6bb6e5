//! Turns a set-returning SQL function in `FROM` into a subquery.

use tuplock_base::Oid;
use tuplock_catalog::Function;
use tuplock_catalog::tree::{Alias, Expr, From, Node, NodeMut, Query, SetCall, Source, StoredQuery, Target};
use tuplock_syntax::ast::Volatility;
use tuplock_types::{Cast, Coercion, Type, Typmod};

use super::{body, during_inlining, pass_arguments};
use crate::rewrite::{MAX_SOURCES, Requirement, rewrite};
use crate::{Analysis, Stop, bind};

/// Functions that are nested deeper than this are called.
const MAX_DEPTH: usize = 32;

struct Inliner<'i, 'a> {
    analysis: &'i mut Analysis<'a>,
    requirements: Vec<Requirement>,
    /// The functions that are being inlined.
    callers: Vec<Oid>,
}

/// Inlines the calls in a rewritten query, and returns the privileges that their tables need. `analysis` must go on
/// from the query's last source.
pub fn sets(analysis: &mut Analysis<'_>, query: &mut Query) -> Result<Vec<Requirement>, Stop> {
    let mut inliner = Inliner { analysis, requirements: Vec::new(), callers: Vec::new() };
    inliner.node(NodeMut::Query(query))?;
    Ok(inliner.requirements)
}

impl Inliner<'_, '_> {
    fn node(&mut self, mut node: NodeMut<'_>) -> Result<(), Stop> {
        if let NodeMut::From(from) = &mut node
            && let From::Functions { calls, ordinality: None, alias } = &mut **from
            && let [call] = &calls[..]
            && let Some(function) = call.routine.oid().and_then(|oid| self.analysis.catalog.function(oid)).cloned()
            && let Some(mut query) = self.query_of(&function, call)?
        {
            self.callers.push(function.oid);
            self.node(NodeMut::Query(&mut query))?;
            self.callers.pop();
            **from = From::Query { query: Box::new(query), alias: std::mem::take(alias) };
            return Ok(());
        }
        node.children().into_iter().try_for_each(|child| self.node(child))
    }

    fn query_of(&mut self, function: &Function, call: &SetCall) -> Result<Option<Query>, Stop> {
        let is_plain = function.returns_set && !function.strict && function.volatility != Volatility::Volatile;
        let has_room = self.callers.len() < MAX_DEPTH && self.analysis.sources < MAX_SOURCES;
        if !is_plain
            || !has_room
            || function.result == Type::VOID
            || self.callers.contains(&function.oid)
            || call.args.iter().any(|arg| arg.is_volatile() || arg.has_subquery())
        {
            return Ok(None);
        }
        let Some(StoredQuery { mut query, sources }) = body(self.analysis, function, &call.args)? else {
            return Ok(None);
        };
        // The call reports a change in a function that is not volatile, and a result that does not fit.
        if Node::Query(&query).any(|node| matches!(node, Node::From(From::Modify(_)))) || !fits(&query, call) {
            return Ok(None);
        }
        let first = self.analysis.sources;
        self.analysis.sources += sources;
        NodeMut::Query(&mut query).renumber(&|source| Source(first + source.0));
        let adopted = self.adopt(query, function, call);
        adopted.map_err(|stop| stop.map_error(|error| during_inlining(error, function)))
    }

    fn adopt(&mut self, mut query: Query, function: &Function, call: &SetCall) -> Result<Option<Query>, Stop> {
        // Binding has locked the tables of a body that is kept as text.
        if !function.body.queries().is_empty() {
            Node::Query(&query).tables().into_iter().try_for_each(|it| self.analysis.lock(it.oid, it.mode, None))?;
        }
        let requirements = rewrite(self.analysis, &mut query)?;
        self.analysis.upgrades.iter().for_each(|it| it.apply(&self.analysis.catalog, &mut query));
        pass_arguments(NodeMut::Query(&mut query), &call.args);
        let needs_cast = |(column, (ty, typmod)): (&Target, (Type, Typmod))| {
            column.expr.ty != ty || !typmod.is_none() && column.expr.typmod != typmod
        };
        // The values are sorted and told apart as they are before the cast.
        if (!query.order_by.is_empty() || query.distinct.is_some() || matches!(query.from, From::SetOperation(_)))
            && query.columns().iter().zip(columns(call)).any(needs_cast)
        {
            let targets = (0..query.width).map(|it| Target::new(&query.targets[it].name, query.column(it))).collect();
            let names = query.columns().iter().map(|it| it.name.clone()).collect();
            let alias = Alias { name: "*SELECT*".into(), columns: names };
            query = Query::new(self.analysis.new_source(), From::Query { query: Box::new(query), alias }, targets);
        }
        for (target, (ty, typmod)) in query.targets.iter_mut().zip(columns(call)) {
            if needs_cast((target, (ty, typmod))) {
                let value = std::mem::replace(&mut target.expr, Expr::null(ty));
                let Some(cast) = bind::cast(self.analysis.context, value, ty, typmod, Coercion::Assignment)? else {
                    return Ok(None);
                };
                target.expr = cast;
            }
        }
        let output = query.output;
        NodeMut::Query(&mut query).renumber(&|source| if source == output { call.source } else { source });
        self.requirements.extend(requirements);
        Ok(Some(query))
    }
}

fn columns(call: &SetCall) -> impl Iterator<Item = (Type, Typmod)> {
    let typmod = |column: usize| call.spread.as_ref().map_or(Typmod::NONE, |it| it.fields[column].typmod);
    call.columns.iter().enumerate().map(move |(column, ty)| (*ty, typmod(column)))
}

/// Returns whether the query's columns are those of the call, and not one column that holds a whole row.
fn fits(query: &Query, call: &SetCall) -> bool {
    let is_assignable = |from: Type, to: Type| Cast::find(from, to, Coercion::Assignment).is_some();
    let is_whole = match (&call.spread, query.columns()) {
        (Some(spread), _) if spread.ty.is_domain() => true,
        (Some(_), [only]) => only.expr.ty.base().is_row(),
        _ => false,
    };
    !is_whole
        && query.width == call.columns.len()
        && query.columns().iter().zip(&call.columns).all(|(column, ty)| is_assignable(column.expr.ty, *ty))
}
