//! Reads the partitions or children of a table: one after another, or merged to keep an order.

use std::rc::Rc;

use tuplock_base::Result;
use tuplock_catalog::tree::Order;
use tuplock_planner::{Append, Operator, Program, Pruning};
use tuplock_types::Datum;

use super::{Execution, Output, Rows, shape};

pub async fn run(out: Output<'_>, append: &Append) -> Result<()> {
    let members: Vec<&Operator> = match &append.pruning {
        Some(pruning) => remaining(out.execution, pruning).await?.into_iter().map(|it| &*append.members[it]).collect(),
        None => append.members.iter().map(Rc::as_ref).collect(),
    };
    if !append.merge_keys.is_empty() {
        return merge(out, members, &append.merge_keys).await;
    }
    for member in members {
        out.execution.open(member).pass_through().await?;
    }
    Ok(())
}

/// The positions of the members that can have rows this time.
pub async fn remaining(execution: &Rc<Execution>, pruning: &Pruning) -> Result<Vec<usize>> {
    let (mut values, mut positions, mut pending) = (Vec::new(), Vec::new(), vec![pruning.root]);
    execution.eval_all(&pruning.values, &mut values).await?;
    while let Some(table) = pending.pop() {
        match pruning.levels.get(&table) {
            Some((level, test)) => pending.extend(level.partitions(test, &values).iter().map(|it| it.oid)),
            None => positions.extend(pruning.positions.get(&table)),
        }
    }
    positions.sort_unstable();
    Ok(positions)
}

/// All members fill the same slots, so each one's next row is kept aside, behind its keys.
async fn merge(out: Output<'_>, members: Vec<&Operator>, keys: &[(Program, Order)]) -> Result<()> {
    let execution = out.execution;
    let slots = members.first().map(|it| execution.slots(it)).unwrap_or_default();
    let mut waiting: Vec<Rows<'_>> = members.into_iter().rev().map(|it| execution.open(it)).collect();
    // The first row comes last.
    let mut heads: Vec<(Vec<Datum>, Rows<'_>)> = Vec::new();
    loop {
        while let Some(mut rows) = waiting.pop() {
            if rows.next(execution).await? {
                let mut head = Vec::new();
                execution.eval_all(keys.iter().map(|(key, _)| key), &mut head).await?;
                head.extend(execution.save(&slots));
                let place =
                    heads.partition_point(|(it, _)| shape::compare(it, &head, keys.iter().map(|it| it.1)).is_gt());
                heads.insert(place, (head, rows));
            }
        }
        let Some((head, rows)) = heads.pop() else { return Ok(()) };
        execution.restore(&slots, &head[keys.len()..]);
        out.emit().await?;
        waiting.push(rows);
    }
}
