//! `UNION`, `INTERSECT`, `EXCEPT`, and the union that drives a recursive CTE.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use tuplock_base::Result;
use tuplock_catalog::tree::SetOperator;
use tuplock_planner::{Operand, SetOperationPlan};
use tuplock_types::Datum;

use super::Output;
use super::cte::Cte;

pub async fn run(out: Output<'_>, plan: &SetOperationPlan) -> Result<()> {
    let execution = out.execution;
    let mut seen = FxHashSet::default();
    let mut is_new = |row: &Vec<Datum>| plan.all || seen.insert(row.clone());
    match plan.operator {
        // Where PostgreSQL's order is not that of a hash table, it is sorted.
        SetOperator::Union if !plan.all => {
            let mut distinct = BTreeSet::new();
            for side in [&plan.left, &plan.right] {
                let hold_back = |row: &Vec<Datum>| {
                    distinct.insert(row.clone());
                    false
                };
                emit_some(out, plan, side, hold_back).await?;
            }
            for row in distinct {
                execution.breathe().await?;
                execution.load(plan.source, &row);
                out.emit().await?;
            }
            Ok(())
        }
        SetOperator::Union => {
            emit_some(out, plan, &plan.left, &mut is_new).await?;
            emit_some(out, plan, &plan.right, &mut is_new).await
        }
        SetOperator::RecursiveUnion { cte } => {
            let mut side = &plan.left;
            loop {
                let mut round = Vec::new();
                let keep = |row: &Vec<Datum>| is_new(row).then(|| round.push(row.clone())).is_some();
                emit_some(out, plan, side, keep).await?;
                if round.is_empty() {
                    return Ok(());
                }
                execution.ctes.borrow_mut().insert(cte, Cte::of_rows(round));
                side = &plan.right;
            }
        }
        SetOperator::Intersect | SetOperator::Except => {
            let mut counts = FxHashMap::<Vec<Datum>, u64>::default();
            let count = |row: &Vec<Datum>| {
                *counts.entry(row.clone()).or_default() += 1;
                false
            };
            emit_some(out, plan, &plan.right, count).await?;
            let keep = |row: &Vec<Datum>| {
                // With ALL, each row on the right pairs off with one on the left.
                let pair = counts.get_mut(row).filter(|count| **count > 0).map(|count| *count -= u64::from(plan.all));
                pair.is_some() == (plan.operator == SetOperator::Intersect) && is_new(row)
            };
            emit_some(out, plan, &plan.left, keep).await
        }
    }
}

async fn emit_some(
    out: Output<'_>,
    plan: &SetOperationPlan,
    side: &Operand,
    mut keep: impl FnMut(&Vec<Datum>) -> bool,
) -> Result<()> {
    let execution = out.execution;
    let mut rows = execution.open(&side.root);
    while rows.next(execution).await? {
        let row = execution.save(&side.output);
        if keep(&row) {
            execution.load(plan.source, &row);
            out.emit().await?;
        }
    }
    Ok(())
}
