//! Runs an operator under a meter, for `EXPLAIN ANALYZE`.

use std::rc::Rc;

use tuplock_backend::Backend;
use tuplock_base::Result;
use tuplock_catalog::tree::{Expr, ExprKind, Node};
use tuplock_planner::explain::{Counter, Meter, Meters};
use tuplock_planner::{Append, Operator, OperatorKind, Plan};
use tuplock_types::Datum;

use super::{Bound, Execution, Output, append};

/// The operator runs without its filter, which is tested here to count the rows that it removes.
pub async fn run(execution: &Rc<Execution>, operator: &Operator, bound: Bound, meter: Rc<Meter>) -> Result<()> {
    let (clock, out) = (&execution.backend.engine.clock, Output { execution, filter: &[], meter: Some(&meter) });
    let (mut rows, mut is_first) = (execution.start(operator, bound, out), true);
    let logged = &execution.backend.session.activity.logged;
    meter.add(Counter::Loops, 1);
    loop {
        let (asked, logged_before) = (clock.now(), logged.get());
        let found = loop {
            match rows.next(execution).await? {
                true if !execution.passes(&operator.filter).await? => meter.add(Counter::RemovedByFilter, 1),
                found => break found,
            }
        };
        let spent = (clock.now().unix_micros() - asked.unix_micros()).max(0) as u64;
        meter.add(Counter::TotalTime, spent);
        meter.add(Counter::StartupTime, if std::mem::take(&mut is_first) { spent } else { 0 });
        let usage = logged.get() - logged_before;
        meter.add(Counter::LogRecords, usage.records as u64);
        meter.add(Counter::LogBytes, usage.bytes as u64);
        if !found {
            return Ok(());
        }
        meter.add(Counter::Rows, 1);
        out.offer().await;
    }
}

/// Prunes the partitions that the parameters and stable functions alone rule out, which `EXPLAIN` does not show.
pub async fn prune_at_start(backend: &Rc<Backend>, plan: &Plan, parameters: Vec<Datum>, meters: &Meters) -> Result<()> {
    let is_known = |expr: &Expr| match expr.kind {
        ExprKind::Param(number) => number < parameters.len(),
        ExprKind::Var(_) | ExprKind::Subquery(_) => false,
        _ => true,
    };
    let execution = Execution::new(backend, &plan.shared, parameters.clone(), Some(backend.view()?));
    let mut pending: Vec<&Operator> = plan.shared.subplans.values().map(|it| &*it.root).chain([&*plan.root]).collect();
    while let Some(operator) = pending.pop() {
        pending.extend(operator.inputs());
        if let OperatorKind::Append(append @ Append { pruning: Some(pruning), .. }) = &operator.kind
            && !pruning
                .values
                .iter()
                .any(|it| Node::Expr(&it.expr).any(|it| matches!(it, Node::Expr(it) if !is_known(it))))
        {
            meters.keep_members(append, append::remaining(&execution, pruning).await?);
        }
    }
    Ok(())
}

impl Output<'_> {
    /// Adds to one of the operator's counters, if it is being measured.
    #[inline]
    pub fn count(self, counter: Counter, amount: u64) {
        if let Some(meter) = self.meter {
            meter.add(counter, amount);
        }
    }

    /// Like [`Output::count`], for a counter that keeps the greatest of its values.
    #[inline]
    pub fn peak(self, counter: Counter, value: u64) {
        if let Some(meter) = self.meter {
            meter.peak(counter, value);
        }
    }
}
