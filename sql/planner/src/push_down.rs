//! Spares a subquery that was not [merged](super::pull_up) the rows that the outer query rejects and the columns that
//! nothing reads, as PostgreSQL does.
//!
//! This decides which rows are locked. `SELECT * FROM (SELECT * FROM t FOR UPDATE) s WHERE id = 5` locks one row.

use tuplock_analyze::barrier;
use tuplock_catalog::tree::{Expr, ExprKind, From, Node, NodeMut, Query, SetOperator, Source, SubqueryKind, Var};

/// Moves a condition into a subquery or a set operation, if it can. Returns true if no one else need test it.
pub fn condition(from: &mut From, condition: &Expr) -> bool {
    // A subquery that runs only once counts as a value.
    let runs_for_each_row = |node: &Node<'_>| {
        matches!(node, Node::Expr(Expr { kind: ExprKind::Subquery(it), .. })
            if it.test.is_some() || !Node::Query(&it.query).outer_sources().is_empty())
    };
    match from {
        _ if Node::Expr(condition).any(runs_for_each_row) => false,
        From::Query { query, .. } => into_query(query, query.output, condition),
        From::SetOperation(it) if matches!(it.operator, SetOperator::Union | SetOperator::Intersect) => {
            if !condition.is_volatile() {
                into_query(&mut it.left, it.source, condition);
                into_query(&mut it.right, it.source, condition);
            }
            false
        }
        _ => false,
    }
}

/// `condition` reads the query's targets as the columns of `source`.
fn into_query(query: &mut Query, source: Source, condition: &Expr) -> bool {
    let is_plain = query.keeps_rows() && query.distinct.is_none();
    let has_simple_groups = query.grouping.as_ref().is_none_or(|it| !it.keys.is_empty() && it.sets.is_none());
    let is_stopped =
        query.offset.as_ref().is_some_and(|it| !barrier::is_fence(it) || !barrier::is_leakproof(condition));
    let needs_all_rows = query.limit.is_some() || is_stopped || query.is_call || query.modify().is_some();
    let mut read = Node::Expr(condition).vars().into_iter().filter(|var| var.source == source);
    if needs_all_rows
        || !has_simple_groups
        || condition.is_volatile() && !is_plain
        || !read.all(|var| is_known_early(query, var.column))
    {
        return false;
    }
    let mut moved = condition.clone();
    NodeMut::Expr(&mut moved)
        .substitute(&mut |var| (var.source == source).then(|| query.targets[var.column].expr.clone()));
    let terms = query.filter.take().into_iter().chain([moved]).flat_map(Expr::into_conjuncts);
    query.filter = Expr::all(terms.collect());
    true
}

/// Returns whether a target can be computed from an input row, and is the same for all the rows that make one result.
fn is_known_early(query: &Query, target: usize) -> bool {
    let expr = &query.targets[target].expr;
    let later = query.grouping.iter().map(|it| it.source).chain(query.set_calls.iter().flatten().map(|it| it.source));
    let mut later = later.chain(query.windows.iter().map(|it| it.source));
    let reads = Node::Expr(expr).outer_sources();
    !expr.is_volatile()
        && !expr.has_subquery()
        && !later.any(|source| reads.contains(&source))
        && query.distinct.as_ref().is_none_or(|targets| targets.contains(&target))
        && query.windows.iter().all(|window| window.calls.is_empty() || window.partition_by.contains(expr))
}

/// Puts nulls in the place of the subqueries' columns that nothing reads, unless they are volatile.
pub fn drop_unread_columns(statement: &mut Query) {
    let has_subquery = |node: &Node<'_>| match node {
        Node::From(from) => matches!(from, From::Query { .. }),
        Node::Expr(expr) => matches!(expr.kind, ExprKind::Subquery(_)),
        Node::Query(_) => false,
    };
    // A column that goes may have been the last to read another.
    let mut has_changed = Node::Query(statement).any(has_subquery);
    while std::mem::take(&mut has_changed) {
        let mut read = Node::Query(statement).vars();
        read.sort_unstable_by_key(|var| (var.source, var.column));
        let is_read =
            |source, column| read.binary_search_by_key(&(source, column), |it: &Var| (it.source, it.column)).is_ok();
        NodeMut::Query(statement).walk(&mut |node| match node {
            NodeMut::From(From::Query { query, .. }) => has_changed |= drop_unread(query, query.output, &is_read),
            NodeMut::From(From::SetOperation(it)) if it.all && it.operator == SetOperator::Union => {
                has_changed |= drop_unread(&mut it.left, it.source, &is_read);
                has_changed |= drop_unread(&mut it.right, it.source, &is_read);
            }
            NodeMut::Expr(Expr { kind: ExprKind::Subquery(it), .. }) if it.kind == SubqueryKind::Exists => {
                drop_all(&mut it.query)
            }
            _ => {}
        });
    }
}

fn drop_unread(query: &mut Query, source: Source, is_read: &impl Fn(Source, usize) -> bool) -> bool {
    let mut has_changed = false;
    if query.distinct.is_none() && !query.is_call {
        for (column, target) in query.targets.iter_mut().enumerate() {
            let is_needed = is_read(source, column) || query.order_by.iter().any(|key| key.target == column);
            if !is_needed && target.expr.as_const().is_none() && !target.expr.is_volatile() {
                (target.expr, has_changed) = (Expr::null(target.expr.ty), true);
            }
        }
    }
    has_changed
}

/// `EXISTS` does not even compute a volatile column.
fn drop_all(query: &mut Query) {
    let locks = Node::From(&query.from).tables().iter().any(|table| table.row_lock.is_some());
    if query.keeps_rows()
        && query.offset.is_none()
        && !query.with_ties
        && !locks
        && !matches!(query.from, From::SetOperation(_))
    {
        (query.order_by, query.distinct) = Default::default();
        query.targets.iter_mut().for_each(|target| target.expr = Expr::null(target.expr.ty));
    }
}
