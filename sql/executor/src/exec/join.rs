//! Nested loop and hash joins.

use std::cmp::Reverse;

use tuplock_base::Result;
use tuplock_planner::{Join, JoinType};
use tuplock_types::Datum;

use super::Output;
use super::hash_table::HashTable;

pub async fn nested_loop(out: Output<'_>, join: &Join) -> Result<()> {
    let (execution, Join { outer, inner, on, .. }, kind) = (out.execution, join, join.kind);
    let inner_slots = execution.slots(inner);
    let mut outer_rows = execution.open(outer);
    while outer_rows.next(execution).await? {
        let mut matched = false;
        let mut inner_rows = execution.open(inner);
        while !(matched && join.stops_at_a_match()) && inner_rows.next(execution).await? {
            if execution.passes(on).await? {
                matched = true;
                if kind != JoinType::Anti {
                    out.emit().await?;
                }
            }
        }
        if !matched && kind.keeps_outer() {
            execution.clear(&inner_slots);
            out.emit().await?;
        }
    }
    Ok(())
}

pub async fn hash(out: Output<'_>, join: &Join) -> Result<()> {
    let (execution, kind) = (out.execution, join.kind);
    let mut outer_rows = execution.open(&join.outer);
    let mut has_outer = outer_rows.next(execution).await?;
    if !has_outer && !kind.keeps_inner() {
        return Ok(());
    }
    let inner_slots = execution.slots(&join.inner);
    let (mut table, mut key) = (HashTable::new(join.keys.len(), inner_slots.len()), Vec::new());
    let mut inner_rows = execution.open(&join.inner);
    while inner_rows.next(execution).await? {
        execution.eval_all(join.keys.iter().map(|key| &key.inner), &mut key).await?;
        table.push(&key, inner_slots.iter().map(|slot| execution.get(*slot)));
    }
    table.seal(&execution.backend.proc).await?;
    key.resize(join.keys.len(), Datum::Null);
    let (mut was_matched, proc) = (vec![false; table.len()], &*execution.backend.proc);
    let only_column = if let [key] = &join.keys[..] { key.outer.slot() } else { None };
    while has_outer && (table.len() > 0 || kind.keeps_outer()) {
        match only_column {
            Some(slot) => key[0].assign(&execution.frame.borrow()[slot.0]),
            None => execution.eval_all(join.keys.iter().map(|key| &key.outer), &mut key).await?,
        }
        let (mut search, mut matched) = (table.search(&key), false);
        while let Some(number) = table.next_match(&mut search, &key) {
            // The outer row has paid for its first match.
            if matched || !join.on.is_empty() {
                proc.breathe().await?;
            }
            execution.restore(&inner_slots, table.row(number));
            if join.on.is_empty() || execution.passes(&join.on).await? {
                (matched, was_matched[number]) = (true, true);
                if kind != JoinType::Anti && (out.filter.is_empty() || execution.passes(out.filter).await?) {
                    out.offer().await;
                }
                if join.stops_at_a_match() {
                    break;
                }
            }
        }
        if !matched && kind.keeps_outer() {
            execution.clear(&inner_slots);
            out.emit().await?;
        }
        has_outer = outer_rows.next(execution).await?;
    }
    if kind.keeps_inner() {
        execution.clear(&execution.slots(&join.outer));
        // The order decides in which `MERGE` locks these rows. PostgreSQL goes by bucket, and in each from the newest.
        let mut unmatched = Vec::new();
        for number in (0..table.len()).filter(|number| !was_matched[*number]) {
            proc.breathe().await?;
            let bucket =
                if join.keys.is_empty() { number } else { table.postgres_bucket(number, join.inner.estimate.rows) };
            unmatched.push((bucket, Reverse(number)));
        }
        execution.sort_by(&mut unmatched, Ord::cmp).await?;
        for (_, Reverse(number)) in unmatched {
            proc.breathe().await?;
            execution.restore(&inner_slots, table.row(number));
            out.emit().await?;
        }
    }
    Ok(())
}
