//! Plans a query's windows: one operator for each, over a sort unless the rows are in its order already.

use std::cmp::Reverse;
use std::rc::Rc;

use tuplock_analyze::Stop;
use tuplock_base::Result;
use tuplock_catalog::tree::{Expr, Order, Query, Window};

use crate::{Operator, OperatorKind, Planner, WindowPlan, cost};

/// Takes the windows that are in use, in the order in which PostgreSQL computes them, which shows in the order of the
/// rows. Those that share a sort come together, and one that is in the order of the result tends to come last.
pub fn in_order(query: &mut Query) -> Vec<Window> {
    let mut windows = std::mem::take(&mut query.windows);
    if windows.len() > 1 {
        let own = windows.iter().flat_map(|it| it.order_by.iter().map(|(key, _)| key).chain(&it.partition_by));
        let sorted = query.order_by.iter().map(|key| &query.targets[key.target].expr);
        let all: Vec<Expr> = sorted.chain(query.grouping.iter().flat_map(|it| &it.keys)).chain(own).cloned().collect();
        let rank =
            |(key, order): (Expr, Order)| (all.iter().position(|it| *it == key), order.descending, order.nulls_first);
        windows.sort_by_cached_key(|window| Reverse(window.sort_keys().into_iter().map(rank).collect::<Vec<_>>()));
    }
    windows.retain(|window| !window.calls.is_empty());
    windows
}

impl Planner<'_> {
    /// `order` is the order of the rows. It is updated if they are sorted.
    pub(super) fn window(
        &mut self,
        mut input: Rc<Operator>,
        window: Window,
        order: &mut Vec<(Expr, Order)>,
    ) -> Result<Rc<Operator>, Stop> {
        let wanted = window.sort_keys();
        if !order.starts_with(&wanted) {
            let keys = wanted.iter().map(|(key, order)| Ok((self.program(key.clone())?, *order)));
            let (keys, sources, estimate) =
                (keys.collect::<Result<_, Stop>>()?, input.sources.clone(), cost::sorted(input.estimate));
            (input, *order) =
                (Operator::new(OperatorKind::Sort { input, keys, presorted: 0 }, sources, estimate), wanted);
        }
        let partition_by = self.programs(window.partition_by.clone())?;
        let order_by = self.programs(window.order_by.iter().map(|(key, _)| key.clone()))?;
        let frame = window.frame.clone().unwrap_or_default();
        let offsets =
            [self.optional_program(frame.start.offset.clone())?, self.optional_program(frame.end.offset.clone())?];
        let calls: Vec<_> =
            window.calls.iter().map(|call| self.aggregate_call(call.clone())).collect::<Result<_, Stop>>()?;
        let steps = partition_by.len() + order_by.len() + calls.len();
        let estimate = input.estimate.plus(cost::TUPLE + cost::OPERATOR * steps as f64);
        let sources = [&input.sources[..], &[window.source]].concat();
        let plan = WindowPlan {
            input,
            window,
            partition_by,
            order_by,
            frame: frame.with(offsets),
            calls,
            run_conditions: Vec::new(),
            is_top: false,
        };
        Ok(Operator::new(OperatorKind::Window(Box::new(plan)), sources, estimate))
    }
}
