//! Spares a subquery that was not [merged](super::pull_up) the rows that the outer query rejects and the columns that
//! nothing reads.
//!
//! This decides which rows are locked. `SELECT * FROM (SELECT * FROM t FOR UPDATE) s WHERE id = 5` locks one row.

use tuplock_analyze::barrier;
use tuplock_catalog::tree::{
    Comparison, Expr, FrameExclusion, FrameUnit, From, Node, NodeMut, Query, Routine, SetOperation, SetOperator, Side,
    Source, Window,
};
use tuplock_types::{Builtin, WindowKind};

use super::{Sources, conjunction, runs_subquery_for_each_row};
use crate::comparison::compared;

/// What has become of a condition on a subquery's columns.
pub enum Pushed {
    No,
    Yes,
    /// A window can stop as soon as this condition on one of its calls fails. The original may still be needed.
    Stops {
        condition: Expr,
        is_enough: bool,
    },
}

/// `condition` reads the query's targets as the columns of `source`.
pub fn push_down(query: &mut Query, source: Source, condition: &Expr, sources: &Sources) -> Pushed {
    if !accepts_conditions(query, source, condition) {
        return Pushed::No;
    }
    if !reads_early_columns(query, source, condition) {
        return run_condition(query, source, condition).unwrap_or(Pushed::No);
    }
    let mut moved = condition.clone();
    NodeMut::Expr(&mut moved).substitute(&mut |var| {
        let mut column = (var.source == source).then(|| query.targets[var.column].expr.clone())?;
        if column.has_subquery() {
            sources.renumber(NodeMut::Expr(&mut column));
        }
        Some(column)
    });
    let place = query.grouping.as_mut().map_or(&mut query.filter, |it| &mut it.having);
    *place = conjunction(place.take().into_iter().chain([moved]));
    Pushed::Yes
}

/// Moves a condition into both sides of a set operation, and returns whether it could.
pub fn push_into_operands(operation: &mut SetOperation, condition: &Expr, sources: &Sources) -> bool {
    let source = operation.source;
    operands_accept(operation, source, condition)
        && [&mut operation.left, &mut operation.right]
            .into_iter()
            .all(|side| matches!(push_down(side, source, condition, sources), Pushed::Yes))
}

fn operands_accept(operation: &SetOperation, source: Source, condition: &Expr) -> bool {
    let accepts =
        |side: &Query| accepts_conditions(side, source, condition) && reads_early_columns(side, source, condition);
    matches!(operation.operator, SetOperator::Union | SetOperator::Intersect)
        && accepts(&operation.left)
        && accepts(&operation.right)
}

fn accepts_conditions(query: &Query, source: Source, condition: &Expr) -> bool {
    let is_stopped =
        query.offset.as_ref().is_some_and(|it| !barrier::is_fence(it) || !barrier::is_leakproof(condition));
    let needs_all_rows = query.limit.is_some() || is_stopped || query.is_call || query.modify().is_some();
    let changes_rows = query.distinct.is_some() || query.calls_windows() || !query.set_calls.is_empty();
    let is_refused_below = matches!(&query.from, From::SetOperation(it) if !operands_accept(it, source, condition));
    !(needs_all_rows
        || is_refused_below
        || changes_rows && condition.is_volatile()
        || query.grouping.as_ref().is_some_and(|it| it.sets.is_some())
        || runs_subquery_for_each_row(condition))
}

/// Returns whether each column that a condition reads is known before windows, sets and `DISTINCT ON`, and is the same
/// for all the rows that those take together.
fn reads_early_columns(query: &Query, source: Source, condition: &Expr) -> bool {
    Node::Expr(condition).vars().into_iter().filter(|var| var.source == source).all(|var| {
        let Some(expr) = query.targets.get(var.column).map(|it| &it.expr) else { return false };
        let reads = Node::Expr(expr).outer_sources();
        !expr.is_volatile()
            && !query.set_calls.iter().flatten().any(|it| reads.contains(&it.source))
            && query.distinct.as_ref().is_none_or(|targets| targets.contains(&var.column))
            && query.windows.iter().all(|window| window.calls.is_empty() || window.partition_by.contains(expr))
    })
}

/// `row_number() <= 3` stays false once it is false.
fn run_condition(query: &Query, source: Source, condition: &Expr) -> Option<Pushed> {
    let (comparison, left, right) = condition.as_comparison()?;
    let is_own = |expr: &Expr| expr.as_var().is_some_and(|var| var.source == source);
    let (comparison, column, limit) =
        if is_own(left) { (comparison, left, right) } else { (comparison.commuted(), right, left) };
    let call = &query.targets.get(column.as_var().filter(|_| is_own(column))?.column)?.expr;
    let window = query.windows.iter().find(|it| call.as_var().is_some_and(|var| var.source == it.source))?;
    let is_fixed = Node::Expr(limit).vars().is_empty() && !limit.is_volatile();
    if !is_fixed || query.distinct.is_some() || !query.set_calls.is_empty() {
        return None;
    }
    let (rises, falls) = monotony(window, call.as_var()?.column)?;
    let (bound, is_enough) = match comparison {
        Comparison::Lt | Comparison::Le if rises => (comparison, true),
        Comparison::Gt | Comparison::Ge if falls => (comparison, true),
        Comparison::Eq if rises && falls => (comparison, true),
        Comparison::Eq if rises => (Comparison::Le, false),
        Comparison::Eq if falls => (Comparison::Ge, false),
        _ => return None,
    };
    let condition = match is_own(left) {
        true => compared(bound, call.clone(), limit.clone()),
        false => compared(bound.commuted(), limit.clone(), call.clone()),
    };
    Some(Pushed::Stops { condition: condition?, is_enough })
}

/// Returns whether a call's value never falls within a partition, and whether it never rises.
fn monotony(window: &Window, call: usize) -> Option<(bool, bool)> {
    let call = window.calls.get(call).filter(|it| !it.is_volatile() && !it.args.iter().any(Expr::has_subquery))?;
    match call.routine {
        Routine::Builtin(Builtin::Window(function)) => {
            let is_ranking =
                !function.kind.reads_frame() && !matches!(function.kind, WindowKind::Lag | WindowKind::Lead);
            is_ranking.then_some((true, false))
        }
        Routine::Builtin(Builtin::Aggregate(function)) if function.signature.name == "count" => {
            let frame = window.frame.clone().unwrap_or_default();
            if frame.exclude != FrameExclusion::NoOthers {
                return None;
            }
            let from_start = frame.start.side == Side::Preceding && frame.start.offset.is_none();
            let to_end = frame.end.side == Side::Following && frame.end.offset.is_none();
            let is_whole = window.order_by.is_empty() && frame.unit == FrameUnit::Range;
            Some((from_start || is_whole, to_end || is_whole))
        }
        _ => None,
    }
}

/// Puts nulls in the place of the columns that nothing reads, unless they are volatile.
pub fn drop_unread_columns(query: &mut Query, is_read: impl Fn(usize) -> bool) {
    if query.distinct.is_some() || query.is_call || matches!(query.from, From::SetOperation(_)) {
        return;
    }
    let keys = query.grouping.as_ref().map_or(&[][..], |it| &it.keys);
    let sets: Vec<Source> = query.set_calls.iter().flatten().map(|it| it.source).collect();
    for (column, target) in query.targets.iter_mut().enumerate() {
        let is_needed = is_read(column)
            || query.order_by.iter().any(|key| key.target == column)
            || keys.contains(&target.expr)
            || query.windows.iter().any(|it| it.sort_keys().iter().any(|key| key.0 == target.expr))
            || Node::Expr(&target.expr).vars().iter().any(|it| sets.contains(&it.source));
        if !is_needed && !target.expr.is_volatile() {
            target.expr = Expr::null(target.expr.ty);
        }
    }
}
