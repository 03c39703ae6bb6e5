//! Merges subqueries into the query around them, where PostgreSQL does.
//!
//! Beyond speed this decides behaviour. A row that changed during a wait is rechecked against the one row that it
//! was joined with, while a subquery that stayed a subquery runs again in full.

use tuplock_base::Oid;
use tuplock_catalog::tree::{
    Action, Alias, Expr, ExprKind, Form, From, JoinKind, Node, NodeMut, Query, Source, SubqueryKind, SystemColumn, Var,
};
use tuplock_types::Type;

pub fn flatten(query: &mut Query) {
    NodeMut::Query(query).walk(&mut |node| {
        if let NodeMut::Query(query) = node {
            inline_ctes(query);
        }
    });
    add_presence_columns(query);
    flatten_below(NodeMut::Query(query));
}

/// Gives each subquery in `FROM` whose [presence](Expr::presence) is read a column for that.
fn add_presence_columns(statement: &mut Query) {
    let (mut read, mut added) = (Vec::new(), Vec::new());
    Node::Query(statement).walk(&mut |node| {
        if let Node::Expr(Expr { kind: ExprKind::Var(var), .. }) = node
            && var.column == SystemColumn::TableOid.position()
        {
            read.push(*var);
        }
    });
    if read.is_empty() {
        return;
    }
    NodeMut::Query(statement).walk(&mut |node| {
        if let NodeMut::From(From::Query { query, .. }) = node
            && let Some(var) = read.iter().find(|it| it.source == query.output)
        {
            query.add_columns(vec![Expr::constant(Oid::INVALID.into(), Type::OID)]);
            added.push((*var, query.column(query.width - 1)));
        }
    });
    NodeMut::Query(statement).substitute(&mut |var| added.iter().find(|it| it.0 == var).map(|it| it.1.clone()));
}

/// Flattens the innermost queries first, so that what is pulled up is already flat.
fn flatten_below(node: NodeMut<'_>) {
    let NodeMut::Query(query) = node else { return node.children().into_iter().for_each(flatten_below) };
    NodeMut::Query(query).children().into_iter().for_each(flatten_below);
    let (from, filter) = match &mut query.from {
        From::Modify(modify) if matches!(modify.action, Action::Merge(_)) => return,
        From::Modify(modify) => (&mut modify.input, &mut modify.filter),
        from => (from, &mut query.filter),
    };
    let mut merged = Vec::new();
    let mut terms: Vec<Expr> = filter.take().into_iter().flat_map(Expr::into_conjuncts).collect();
    terms.retain_mut(|term| !join_subquery(from, term));
    crate::outer_join::reduce(from, &terms.iter().collect::<Vec<_>>());
    merge_subqueries(from, Side::Preserved, &mut terms, &mut merged);
    *filter = Expr::all(terms);
    // The last comes first, since a lateral subquery's columns may read those of an earlier one.
    for (source, columns) in merged.into_iter().rev() {
        NodeMut::Query(query).substitute(&mut |var: Var| (var.source == source).then(|| columns[var.column].clone()));
    }
}

/// A CTE that nothing reads and that changes nothing is not even planned.
pub fn drop_unread_ctes(query: &mut Query) {
    NodeMut::Query(query).walk(&mut |node| {
        let NodeMut::Query(query) = node else { return };
        for position in (0..query.ctes.len()).rev() {
            let body = &query.ctes[position].query;
            if body.modify().is_none() && readers(query, body.output) == 0 {
                query.ctes.remove(position);
            }
        }
    });
}

fn readers(query: &Query, output: Source) -> usize {
    let mut count = 0;
    Node::Query(query)
        .walk(&mut |node| count += usize::from(matches!(node, Node::From(From::Cte { cte, .. }) if *cte == output)));
    count
}

/// A CTE that is read once, has no effects and is not recursive is just a subquery.
fn inline_ctes(query: &mut Query) {
    let mut position = query.ctes.len();
    while position > 0 {
        position -= 1;
        let cte = &query.ctes[position];
        let (output, readers) = (cte.query.output, readers(query, cte.query.output));
        let has_effects = Node::Query(&cte.query).any(|node| match node {
            Node::From(From::Modify(_)) => true,
            Node::From(From::Table(table)) => table.row_lock.is_some(),
            node => node.is_volatile(),
        });
        if readers != 1 || cte.materialized == Some(true) || has_effects || cte.query.last_round().is_some() {
            continue;
        }
        let mut body = Some(query.ctes.remove(position).query);
        NodeMut::Query(query).walk(&mut |node| {
            if let NodeMut::From(from) = node
                && let From::Cte { source, cte, alias } = from
                && let Some(mut body) = body.take_if(|_| *cte == output)
            {
                body.output = *source;
                **from = From::Query { query: Box::new(body), alias: std::mem::take(alias) };
            }
        });
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Preserved,
    /// An outer join may show its columns as null.
    Nullable,
}

/// Replaces each simple subquery in `from` with what it reads. Its conditions go to `terms`, and what its columns
/// stand for goes to `merged`.
fn merge_subqueries(from: &mut From, side: Side, terms: &mut Vec<Expr>, merged: &mut Vec<(Source, Vec<Expr>)>) {
    match from {
        From::Join(join) if join.kind == JoinKind::Inner => {
            merge_subqueries(&mut join.left, side, terms, merged);
            merge_subqueries(&mut join.right, side, terms, merged);
        }
        From::Join(join) if join.kind != JoinKind::Full => {
            let (preserved, nullable) = match join.kind {
                JoinKind::Right => (&mut join.right, &mut join.left),
                _ => (&mut join.left, &mut join.right),
            };
            merge_subqueries(preserved, side, terms, merged);
            let mut on: Vec<Expr> = join.on.take().into_iter().collect();
            merge_subqueries(nullable, Side::Nullable, &mut on, merged);
            join.on = Expr::all(on);
        }
        From::Query { query, .. } if can_merge(query, side) => {
            terms.extend(query.filter.take().into_iter().flat_map(Expr::into_conjuncts));
            merged.push((query.output, query.targets.drain(..).map(|target| target.expr).collect()));
            *from = query.from.take();
        }
        _ => {}
    }
}

fn can_merge(query: &Query, side: Side) -> bool {
    let sources = query.from.sources();
    let can_move = |expr: &Expr| match side {
        // A copy of a subquery would run, and lock, once more.
        Side::Preserved => !expr.is_volatile() && !expr.has_subquery(),
        Side::Nullable => expr.as_var().is_some_and(|var| sources.contains(&var.source)),
    };
    query.is_simple()
        && !matches!(query.from, From::SetOperation(_))
        && query.targets.iter().all(|target| can_move(&target.expr))
        && !query.filter.as_ref().is_some_and(Expr::is_volatile)
        && !query.has_locking_clause
        && !query.is_call
}

/// Turns a term that is `IN`, `EXISTS` or `NOT EXISTS` into a join with `from`, and says whether it did.
fn join_subquery(from: &mut From, term: &mut Expr) -> bool {
    let own = from.sources();
    let reads_own = |node: Node<'_>| node.outer_sources().iter().any(|source| own.contains(source));
    let (kind, inner) = match &mut term.kind {
        ExprKind::Apply(Form::Not, args) => (JoinKind::Anti, &mut args[0].kind),
        other => (JoinKind::Semi, other),
    };
    let ExprKind::Subquery(subquery) = inner else { return false };
    let query = &mut subquery.query;
    let (right, on) = match (subquery.kind, &subquery.test) {
        (SubqueryKind::Any, Some(test))
            if kind == JoinKind::Semi && !test.is_volatile() && reads_own(Node::Expr(test)) =>
        {
            let query = std::mem::replace(query, Query::new(query.output, From::Nothing, Vec::new()));
            let alias = Alias { name: "ANY_subquery".into(), columns: Vec::new() };
            (From::Query { query: Box::new(query), alias }, subquery.test.take())
        }
        (SubqueryKind::Exists, _) => {
            let correlates = query.filter.as_ref().is_some_and(|it| !it.is_volatile() && reads_own(Node::Expr(it)));
            let locks = Node::From(&query.from).tables().iter().any(|table| table.row_lock.is_some());
            if !query.is_simple() || !correlates || locks || reads_own(Node::From(&query.from)) {
                return false;
            }
            (query.from.take(), query.filter.take())
        }
        _ => return false,
    };
    *from = From::join(kind, from.take(), right, on);
    true
}
