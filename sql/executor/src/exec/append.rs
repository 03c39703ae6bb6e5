//! Reads the partitions or children of a table, or the sides of a union: one after another, or merged to keep an order.

use std::rc::Rc;

use tuplock_base::Result;
use tuplock_planner::{Append, Operator, Pruning, Slot, SortKeys};
use tuplock_types::Datum;

use super::sort::{self, heap};
use super::{Bound, Execution, Output, Rows};

pub async fn run(out: Output<'_>, operator: &Operator, append: &Append, bound: Bound) -> Result<()> {
    let members: Vec<&Operator> = match &append.pruning {
        Some(pruning) => remaining(out.execution, pruning).await?.into_iter().map(|it| &*append.members[it]).collect(),
        None => append.members.iter().map(Rc::as_ref).collect(),
    };
    if !append.merge_keys.is_empty() {
        return Box::pin(merge(out, operator, members, &append.merge_keys, bound)).await;
    }
    for member in members {
        out.forward(out.execution.open_bounded(member, bound)).await?;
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
struct Head<'a> {
    rows: Rows<'a>,
    slots: Vec<Slot>,
    row: Vec<Datum>,
}

impl Head<'_> {
    async fn advance(&mut self, execution: &Rc<Execution>, keys: &SortKeys) -> Result<bool> {
        let found = self.rows.next(execution).await?;
        if found {
            execution.eval_all(keys.iter().map(|(key, _)| key), &mut self.row).await?;
            self.row.extend(execution.values(&self.slots));
        }
        Ok(found)
    }
}

async fn merge(
    out: Output<'_>,
    operator: &Operator,
    members: Vec<&Operator>,
    keys: &SortKeys,
    bound: Bound,
) -> Result<()> {
    let (execution, orders, mut heads) = (out.execution, sort::orders(keys), Vec::new());
    for member in members {
        let own = member.sources.iter().filter(|it| !operator.sources.contains(it));
        let slots = execution.shared.layout.slots_of(&operator.sources.iter().chain(own).copied().collect::<Vec<_>>());
        let mut head = Head { rows: execution.open_bounded(member, bound), slots, row: Vec::new() };
        if head.advance(execution, keys).await? {
            heads.push(head);
        }
    }
    let compare = |a: &Head<'_>, b: &Head<'_>| sort::compare(&a.row, &b.row, &orders);
    heap::build(&mut heads, compare);
    while let Some(least) = heads.first_mut() {
        execution.restore(&least.slots, &least.row[keys.len()..]);
        out.emit().await?;
        if least.advance(execution, keys).await? {
            heap::sift_down(&mut heads, 0, compare);
        } else {
            heap::pop(&mut heads, compare);
        }
    }
    Ok(())
}
