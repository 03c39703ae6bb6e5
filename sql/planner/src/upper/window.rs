//! A query's windows: one operator for each, over a sort unless the rows are in its order already.

use std::cmp::Reverse;
use std::rc::Rc;

use tuplock_analyze::Stop;
use tuplock_base::Result;
use tuplock_catalog::tree::{Expr, FrameUnit, Node, Order, Query, Routine, Side, Window};
use tuplock_types::{Builtin, Datum, WindowKind};

use super::{Candidate, Candidates, Sorting, Steps};
use crate::cost::Cost;
use crate::search::{Level, common_prefix};
use crate::selectivity::{self, clamp_rows};
use crate::{Estimate, Operator, OperatorKind, WindowPlan};

pub struct WindowStep {
    window: Window,
    pub sorting: Sorting,
}

/// Returns the windows that are in use, in the order in which PostgreSQL computes them, which shows in the order of the
/// rows. Those that share a sort come together, and one that is in the order of the result tends to come last.
pub fn in_order(level: &mut Level<'_>, query: &Query) -> Vec<WindowStep> {
    let mut windows = query.windows.clone();
    if windows.len() > 1 {
        let own = windows.iter().flat_map(|it| it.order_by.iter().map(|(key, _)| key).chain(&it.partition_by));
        let sorted = query.order_by.iter().map(|key| &query.targets[key.target].expr);
        let all: Vec<Expr> = sorted.chain(query.grouping.iter().flat_map(|it| &it.keys)).chain(own).cloned().collect();
        let rank =
            |(key, order): (Expr, Order)| (all.iter().position(|it| *it == key), order.descending, order.nulls_first);
        windows.sort_by_cached_key(|window| Reverse(window.sort_keys().into_iter().map(rank).collect::<Vec<_>>()));
    }
    windows.retain(|window| !window.calls.is_empty());
    let step = |mut window: Window| {
        let sorting = level.sorting_by(&window.sort_keys());
        // A key with one value makes one partition.
        window.partition_by.retain(|key| sorting.exprs.contains(key));
        WindowStep { window, sorting }
    };
    windows.into_iter().map(step).collect()
}

impl Steps<'_> {
    pub(super) fn windows(
        &self,
        plans: &Candidates,
        windows: &[WindowStep],
        run_conditions: &[Expr],
    ) -> Result<Candidates, Stop> {
        let (mut all, first) = (self.candidates(), &windows[0].sorting.keys);
        let is_cheapest = |plan: &Candidate| plans.cheapest().is_some_and(|it| std::ptr::eq(it, plan));
        for plan in
            plans.all.iter().filter(|it| is_cheapest(it) || first.is_empty() || common_prefix(&it.order, first) > 0)
        {
            let (mut plan, mut lower) = (plan.clone(), Vec::new());
            for (position, WindowStep { window, sorting }) in windows.iter().enumerate() {
                let is_own = |it: &&Expr| Node::Expr(it).vars().iter().any(|var| var.source == window.source);
                let own: Vec<Expr> = run_conditions.iter().filter(is_own).cloned().collect();
                let is_top = position + 1 == windows.len();
                plan = self.sorted(plan, sorting, None)?;
                let mut operator = self.window(plan.root, window, own.clone(), is_top)?;
                // A lower window must pass on the rows that fail, since the windows above count them.
                match is_top {
                    true => operator.filter = self.planner.programs(std::mem::take(&mut lower))?,
                    false => lower.extend(own),
                }
                plan.root = operator.into();
            }
            all.add(plan);
        }
        Ok(all)
    }

    fn window(
        &self,
        input: Rc<Operator>,
        window: &Window,
        run_conditions: Vec<Expr>,
        is_top: bool,
    ) -> Result<Operator, Stop> {
        let (planner, frame) = (self.planner, window.frame.clone().unwrap_or_default());
        let offsets = [
            planner.optional_program(frame.start.offset.clone())?,
            planner.optional_program(frame.end.offset.clone())?,
        ];
        let (sources, estimate) =
            ([&input.sources[..], &[window.source]].concat(), self.window_estimate(input.estimate, window));
        let plan = WindowPlan {
            input,
            window: window.clone(),
            partition_by: planner.programs(window.partition_by.clone())?,
            order_by: planner.programs(window.order_by.iter().map(|(key, _)| key.clone()))?,
            frame: frame.with(offsets),
            calls: window
                .calls
                .iter()
                .map(|call| planner.aggregate_call(call.clone(), false))
                .collect::<Result<_, Stop>>()?,
            run_conditions: planner.programs(run_conditions)?,
            is_top,
        };
        Ok(Operator::new(OperatorKind::Window(Box::new(plan)), sources, estimate))
    }

    fn window_estimate(&self, input: Estimate, window: &Window) -> Estimate {
        let (planner, settings) = (self.planner, self.level.settings);
        let operands =
            window.calls.iter().flat_map(|it| it.args.iter().chain(&it.filter)).map(|it| planner.cost_of(it));
        let calls: f64 = window.calls.iter().map(|it| selectivity::cost_of_call(planner.context, it.routine)).sum();
        let operators = calls + (window.partition_by.len() + window.order_by.len()) as f64;
        let mut estimate = input.plus(
            operands.sum::<Cost>() + Cost::per_row(settings.cpu_tuple_cost + settings.cpu_operator_cost * operators),
            input.rows,
        );
        estimate.width += window.calls.iter().map(|it| self.level.width(&Expr::null(it.ty))).sum::<f64>();
        let ahead = self.rows_before_first(window, input.rows);
        if ahead > 1.0 {
            estimate.startup += estimate.run() / input.rows * (ahead - 1.0);
        }
        estimate
    }

    /// Returns how many rows a window must read before it can yield its first.
    fn rows_before_first(&self, window: &Window, rows: f64) -> f64 {
        let partition = rows / self.groups(&window.partition_by, rows);
        let peers = if window.order_by.is_empty() {
            1.0
        } else {
            partition / self.groups(window.order_by.iter().map(|it| &it.0), partition)
        };
        let only_counts = window.calls.iter().all(|call| {
            matches!(call.routine, Routine::Builtin(Builtin::Window(it)) if !it.kind.reads_frame() && !matches!(it.kind, WindowKind::Lag | WindowKind::Lead))
        });
        let frame = window.frame.clone().unwrap_or_default();
        let distance = |offset: &Expr| match offset.as_const() {
            Some(Datum::Int(count)) => *count as f64,
            _ => partition / peers / 3.0,
        };
        let ahead = match (frame.end.side, &frame.end.offset, frame.unit) {
            _ if only_counts => 1.0,
            (Side::Following, None, _) => partition,
            (Side::Following, Some(offset), FrameUnit::Rows) => distance(offset) + 1.0,
            (Side::Following, Some(offset), _) => peers * (distance(offset) + 1.0),
            (Side::Preceding, ..) | (.., FrameUnit::Rows) => 1.0,
            _ if window.order_by.is_empty() => partition,
            _ => peers,
        };
        // One more row shows that the peers or the partition have ended.
        let has_keys = !window.partition_by.is_empty() || !window.order_by.is_empty();
        clamp_rows((ahead + f64::from(has_keys)).min(partition))
    }
}
