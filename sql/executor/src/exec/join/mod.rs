//! Joins. Each method yields its rows in PostgreSQL's order, and reads its inputs just as far.

mod batches;
mod hash;
mod merge;
mod skew;
mod table;

use tuplock_base::Result;
use tuplock_planner::explain::Counter;
use tuplock_planner::{Join, JoinMethod, JoinType, Operator, Part};

use super::{Output, Rows};

pub fn open<'a>(out: Output<'a>, operator: &'a Operator, join: &'a Join) -> Rows<'a> {
    match &join.method {
        JoinMethod::NestedLoop => Rows::new(nested_loop(out, operator, join)),
        JoinMethod::Hash => Rows::new(hash::run(out, operator, join)),
        JoinMethod::Merge(orders) => Rows::new(merge::run(out, join, orders)),
    }
}

async fn nested_loop(out: Output<'_>, operator: &Operator, join: &Join) -> Result<()> {
    let execution = out.execution;
    let inner_slots = if join.kind.keeps_outer() { execution.slots(&join.inner) } else { Vec::new() };
    let outdated = execution.shared.rescans.outdated_by(Part::Operator(operator));
    let mut outer_rows = execution.open(&join.outer);
    while outer_rows.next(execution).await? {
        execution.forget(outdated);
        let (mut inner_rows, mut matched) = (execution.open(&join.inner), false);
        while !(matched && join.stops_at_a_match()) && inner_rows.next(execution).await? {
            if join.on.is_empty() || matches(out, join).await? {
                matched = true;
                if yields_pair(join.kind) {
                    out.emit().await?;
                }
            }
        }
        if !matched && join.kind.keeps_outer() {
            execution.clear(&inner_slots);
            out.emit().await?;
        }
    }
    Ok(())
}

/// Tests the conditions other than the keys on the pair of rows in the frame.
async fn matches(out: Output<'_>, join: &Join) -> Result<bool> {
    let passes = out.execution.passes(&join.on).await?;
    out.count(Counter::RemovedByJoinFilter, u64::from(!passes));
    Ok(passes)
}

/// Returns whether the pairs that match are rows of the result.
#[inline]
fn yields_pair(kind: JoinType) -> bool {
    !matches!(kind, JoinType::Anti | JoinType::RightAnti)
}
