//! When a query computes each of its expressions, and how often. That shows if one is volatile, or fails.
//!
//! As on PostgreSQL, what a sort or a window has computed as its key is not computed again by a later step, and
//! everything else is computed once for each place in which it is written.

use tuplock_catalog::tree::{
    AggregateCall, DistinctOn, Expr, ExprKind, Node, NodeMut, Query, SetCall, Source, Var, Window,
};

use crate::prepare::{Sources, single_row};

/// What comes after the sort and after `DISTINCT`, and so is computed only for the rows that are read.
#[derive(Default)]
pub struct Postponed {
    pub targets: Vec<usize>,
    pub set_calls: Vec<Vec<SetCall>>,
}

/// A key of a grouping or a window that is volatile. It is computed first, into the one column of a source of its own.
pub struct EarlyKey {
    pub source: Source,
    pub expr: Expr,
    pub is_for_grouping: bool,
}

/// Makes the query compute each volatile expression as often as PostgreSQL does.
pub fn prepare(query: &mut Query, run_conditions: &mut [Expr], sources: &Sources) -> Vec<EarlyKey> {
    if let Some(grouping) = query.grouping.take_if(|it| !it.is_written() && it.aggregates.is_empty()) {
        // With only `HAVING` there is one group, whatever the rows are.
        (query.from, query.filter) = (single_row(sources.add()), grouping.having);
    }
    if let Some(DistinctOn { written_sort_keys }) = query.distinct_on {
        query.order_by.truncate(written_sort_keys);
    }
    keep_calls_that_are_read(query, run_conditions);
    let mut taken = Vec::new();
    loop {
        let of_grouping = query.grouping.iter().flat_map(|it| &it.keys).find(|key| key.is_volatile()).cloned();
        let of_windows = query.windows.iter().filter(|window| !window.calls.is_empty()).flat_map(Window::sort_keys);
        let is_for_grouping = of_grouping.is_some();
        let Some(expr) = of_grouping.or_else(|| of_windows.map(|it| it.0).find(Expr::is_volatile)) else {
            return taken;
        };
        let source = sources.add();
        let var = Var { source, column: 0 };
        taken.push(EarlyKey { source, expr: expr.clone(), is_for_grouping });
        // Keys that are written alike are computed apart, each for one target.
        let mut alike = query.grouping.iter_mut().flat_map(|it| &mut it.keys).filter(|it| **it == expr);
        if let (Some(key), Some(_)) = (alike.next(), alike.next()) {
            let target = query.targets.iter_mut().map(|it| &mut it.expr).find(|it| **it == expr);
            target.into_iter().chain([key]).for_each(|it| read_from(it, &expr, var));
            continue;
        }
        let mut nodes: Vec<NodeMut<'_>> = query.targets.iter_mut().map(|it| NodeMut::Expr(&mut it.expr)).collect();
        query.windows.iter_mut().for_each(|window| NodeMut::of_window(window, &mut nodes));
        if let Some(grouping) = query.grouping.as_mut().filter(|_| is_for_grouping) {
            nodes.extend(grouping.keys.iter_mut().chain(&mut grouping.having).map(NodeMut::Expr));
        }
        for node in nodes {
            if let NodeMut::Expr(reader) = node {
                read_from(reader, &expr, var);
            }
        }
    }
}

/// Returns the expressions of a query whose `FROM` and `WHERE` have been taken out, in PostgreSQL's order.
pub fn after_joins(query: &Query) -> Vec<&Expr> {
    fn add<'a>(node: Node<'a>, exprs: &mut Vec<&'a Expr>) {
        match node {
            Node::Expr(expr) => exprs.push(expr),
            _ => node.children().into_iter().for_each(|child| add(child, exprs)),
        }
    }
    let mut exprs = Vec::new();
    if let Some(grouping) = &query.grouping {
        for target in &query.targets {
            let calls = Node::Expr(&target.expr).vars().into_iter().filter(|it| it.source == grouping.source);
            exprs.extend(calls.flat_map(|it| &grouping.aggregates[it.column].args).chain([&target.expr]));
        }
    }
    add(Node::Query(query), &mut exprs);
    exprs
}

/// A target is postponed if it is volatile, yields rows or `is_costly`, unless it is a key.
pub fn postpone(query: &mut Query, is_costly: impl Fn(&Expr) -> bool) -> Postponed {
    if query.order_by.is_empty() {
        return Postponed::default();
    }
    let is_key = |target: &usize| {
        query.order_by.iter().map(|key| &key.target).chain(query.distinct.iter().flatten()).any(|it| it == target)
    };
    let (keys, mut targets): (Vec<_>, Vec<_>) = (0..query.targets.len()).partition(is_key);
    let (key_exprs, grouped): (Vec<Expr>, _) =
        (keys.iter().map(|key| query.targets[*key].expr.clone()).collect(), query.grouped_sets());
    let mut set_calls: Vec<Vec<SetCall>> = Vec::new();
    if SetCall::read_by(&query.set_calls, &key_exprs).iter().all(|call| grouped.contains(&call.source)) {
        set_calls.extend(
            query.set_calls.iter_mut().map(|level| level.extract_if(.., |it| !grouped.contains(&it.source)).collect()),
        );
        query.set_calls.retain(|level| !level.is_empty());
    }
    set_calls.retain(|level| !level.is_empty());
    targets.retain(|target| {
        let expr = &query.targets[*target].expr;
        let is_key = query.grouping.as_ref().is_some_and(|it| it.keys.contains(expr));
        !is_key && (expr.is_volatile() || reads_sets(expr, &set_calls) || is_costly(expr))
    });
    for (key, expr) in keys.into_iter().zip(key_exprs).filter(|(_, expr)| expr.is_volatile()) {
        let var = Var { source: query.output, column: key };
        targets.iter().for_each(|target| read_from(&mut query.targets[*target].expr, &expr, var));
        set_calls.iter_mut().flatten().flat_map(|call| &mut call.args).for_each(|arg| read_from(arg, &expr, var));
    }
    Postponed { targets, set_calls }
}

fn reads_sets(expr: &Expr, set_calls: &[Vec<SetCall>]) -> bool {
    !SetCall::read_by(set_calls, std::slice::from_ref(expr)).is_empty()
}

/// Targets that are computed in one step with sets are computed once more, in the round that finds the sets at their
/// end. So `SELECT nextval('s'), generate_series(1, 2)` draws three numbers.
pub fn wasted_by_sets<'a>(targets: impl Iterator<Item = &'a Expr> + Clone, set_calls: &[Vec<SetCall>]) -> Vec<Expr> {
    let is_one_step = targets.clone().all(|target| target.as_var().is_some() || !reads_sets(target, set_calls));
    targets.filter(|target| is_one_step && target.is_volatile()).cloned().collect()
}

/// Makes `expr` read `var` wherever it would compute `computed`.
fn read_from(expr: &mut Expr, computed: &Expr, var: Var) {
    if expr == computed {
        expr.kind = ExprKind::Var(var);
    } else if let ExprKind::Apply(_, args) = &mut expr.kind {
        args.iter_mut().for_each(|arg| read_from(arg, computed, var));
    }
}

/// Drops the calls of aggregates and window functions that nothing reads any more. The binder makes one call of those
/// that are written alike, so this also gives each place that reads a volatile one a call of its own again.
fn keep_calls_that_are_read(query: &mut Query, run_conditions: &mut [Expr]) {
    for position in 0..query.windows.len() {
        let (source, calls) = (query.windows[position].source, query.windows[position].calls.clone());
        let readers = run_conditions.iter_mut().map(NodeMut::Expr).chain([NodeMut::Query(query)]);
        query.windows[position].calls = in_order_of_readers(source, calls, readers);
    }
    if let Some((source, calls)) = query.grouping.as_ref().map(|it| (it.source, it.aggregates.clone())) {
        let calls = in_order_of_readers(source, calls, [NodeMut::Query(query)].into_iter());
        query.grouping.iter_mut().for_each(|grouping| grouping.aggregates.clone_from(&calls));
    }
}

/// The readers are changed to match.
fn in_order_of_readers<'a>(
    source: Source,
    calls: Vec<AggregateCall>,
    readers: impl Iterator<Item = NodeMut<'a>>,
) -> Vec<AggregateCall> {
    let mut order: Vec<usize> = Vec::new();
    let mut renumber = |node: &mut NodeMut<'_>| {
        if let NodeMut::Expr(Expr { kind: ExprKind::Var(var), .. }) = node
            && var.source == source
        {
            let earlier = order.iter().position(|call| *call == var.column && !calls[*call].is_volatile());
            order.extend(earlier.is_none().then_some(var.column));
            var.column = earlier.unwrap_or(order.len() - 1);
        }
    };
    readers.for_each(|reader| reader.walk(&mut renumber));
    let unread = (0..calls.len()).filter(|call| !order.contains(call) && calls[*call].is_volatile());
    order.iter().copied().chain(unread).map(|call| calls[call].clone()).collect()
}
