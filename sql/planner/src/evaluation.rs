//! When a query computes each of its expressions, and how often. That shows if one is volatile, or fails.
//!
//! As on PostgreSQL, what a sort or a window has computed as its key is not computed again by a later step, and
//! everything else is computed once for each place in which it is written.

use tuplock_catalog::tree::{AggregateCall, Expr, ExprKind, NodeMut, Order, Query, SetCall, SortKey, Source, Var};

/// What comes after the sort and after `DISTINCT`, and so is computed only for the rows that are read.
#[derive(Default)]
pub struct Postponed {
    pub targets: Vec<usize>,
    pub set_calls: Vec<Vec<SetCall>>,
}

pub fn postpone(query: &mut Query) -> Postponed {
    if query.order_by.is_empty() {
        // A `DISTINCT ON` sorts anyway, but only an `ORDER BY` postpones anything.
        let keys = query.distinct.iter().flatten().filter(|_| query.has_distinct_on());
        query.order_by = keys.map(|&target| SortKey { target, order: Order::ASCENDING }).collect();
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
    if query.distinct.is_some() {
        // A row that is dropped as a duplicate can still fail.
        targets.retain(|target| {
            query.targets[*target].expr.is_volatile() || reads_sets(&query.targets[*target].expr, &set_calls)
        });
    }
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
pub fn wasted_by_sets(targets: &[Expr], set_calls: &[Vec<SetCall>]) -> Vec<Expr> {
    let is_one_step = targets.iter().all(|target| target.as_var().is_some() || !reads_sets(target, set_calls));
    targets.iter().filter(|target| is_one_step && target.is_volatile()).cloned().collect()
}

/// Takes the volatile keys out of the windows. Each is to be computed first, into a column past the targets.
pub fn take_window_keys(query: &mut Query) -> Vec<(Var, Expr)> {
    let mut taken = Vec::new();
    loop {
        let used = query.windows.iter().filter(|window| !window.calls.is_empty());
        let Some((key, _)) = used.flat_map(|window| window.sort_keys()).find(|(key, _)| key.is_volatile()) else {
            return taken;
        };
        let var = Var { source: query.output, column: query.targets.len() + taken.len() };
        let mut nodes: Vec<NodeMut<'_>> =
            query.targets.iter_mut().map(|target| NodeMut::Expr(&mut target.expr)).collect();
        query.windows.iter_mut().for_each(|window| NodeMut::of_window(window, &mut nodes));
        for node in nodes {
            if let NodeMut::Expr(expr) = node {
                read_from(expr, &key, var);
            }
        }
        taken.push((var, key));
    }
}

/// Makes `expr` read `var` wherever it would compute `computed`.
fn read_from(expr: &mut Expr, computed: &Expr, var: Var) {
    if expr == computed {
        expr.kind = ExprKind::Var(var);
    } else if let ExprKind::Apply(_, args) = &mut expr.kind {
        args.iter_mut().for_each(|arg| read_from(arg, computed, var));
    }
}

/// The binder makes one call of aggregates or window functions that are written alike. This gives each place that
/// reads a volatile one a call of its own again.
pub fn repeat_volatile_calls(query: &mut Query) {
    let has_volatile = |calls: &[AggregateCall]| calls.iter().any(AggregateCall::is_volatile);
    if let Some(grouping) = query.grouping.as_ref().filter(|it| has_volatile(&it.aggregates)) {
        let calls = repeated(grouping.source, grouping.aggregates.clone(), query);
        query.grouping.iter_mut().for_each(|grouping| grouping.aggregates.clone_from(&calls));
    }
    for position in 0..query.windows.len() {
        let window = &query.windows[position];
        if has_volatile(&window.calls) {
            query.windows[position].calls = repeated(window.source, window.calls.clone(), query);
        }
    }
}

/// Returns the calls in the order of their readers, which are changed to match.
fn repeated(source: Source, calls: Vec<AggregateCall>, query: &mut Query) -> Vec<AggregateCall> {
    let mut order: Vec<usize> = Vec::new();
    NodeMut::Query(query).walk(&mut |node| {
        if let NodeMut::Expr(Expr { kind: ExprKind::Var(var), .. }) = node
            && var.source == source
        {
            let earlier = order.iter().position(|call| *call == var.column && !calls[*call].is_volatile());
            order.extend(earlier.is_none().then_some(var.column));
            var.column = earlier.unwrap_or(order.len() - 1);
        }
    });
    let unread = (0..calls.len()).filter(|call| !order.contains(call));
    order.iter().copied().chain(unread).map(|call| calls[call].clone()).collect()
}
