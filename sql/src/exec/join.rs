//! Nested loop and hash joins.

use rustc_hash::FxHashMap;
use tuplock_base::Result;
use tuplock_types::Datum;

use super::Output;
use crate::plan::{HashJoin, Operator, Program};
use crate::tree::JoinKind;

impl JoinKind {
    /// Whether an outer row with no match is in the result.
    fn keeps_outer(self) -> bool {
        matches!(self, JoinKind::Left | JoinKind::Full | JoinKind::Anti)
    }

    fn keeps_inner(self) -> bool {
        matches!(self, JoinKind::Right | JoinKind::Full)
    }

    fn stops_at_a_match(self) -> bool {
        matches!(self, JoinKind::Semi | JoinKind::Anti)
    }
}

pub async fn nested_loop(
    out: Output<'_>,
    kind: JoinKind,
    outer: &Operator,
    inner: &Operator,
    on: &[Program],
) -> Result<()> {
    let execution = out.execution;
    let inner_slots = execution.slots(inner);
    let mut outer_rows = execution.open(outer);
    while outer_rows.next(execution).await? {
        let mut matched = false;
        let mut inner_rows = execution.open(inner);
        while !(matched && kind.stops_at_a_match()) && inner_rows.next(execution).await? {
            if execution.passes(on).await? {
                matched = true;
                if kind != JoinKind::Anti {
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

struct Entry {
    row: Vec<Datum>,
    matched: bool,
}

pub async fn hash(out: Output<'_>, join: &HashJoin) -> Result<()> {
    let (execution, kind) = (out.execution, join.kind);
    let mut outer_rows = execution.open(&join.outer);
    let mut has_outer = outer_rows.next(execution).await?;
    if !has_outer && !kind.keeps_inner() {
        return Ok(());
    }
    let inner_slots = execution.slots(&join.inner);
    let (mut entries, mut buckets) = (Vec::new(), FxHashMap::<Vec<Datum>, Vec<usize>>::default());
    let mut key = Vec::new();
    let mut inner_rows = execution.open(&join.inner);
    while inner_rows.next(execution).await? {
        execution.eval_all(join.keys.iter().map(|key| &key.inner), &mut key).await?;
        if !key.iter().any(Datum::is_null) {
            buckets.entry(key.clone()).or_default().push(entries.len());
        }
        entries.push(Entry { row: execution.save(&inner_slots), matched: false });
    }
    if !join.keys.is_empty() {
        // PostgreSQL finds the matches in a bucket newest first.
        buckets.values_mut().for_each(|bucket| bucket.reverse());
    }
    let only_column = if let [key] = &join.keys[..] { key.outer.slot() } else { None };
    while has_outer && (!entries.is_empty() || kind.keeps_outer()) {
        let bucket = match only_column {
            Some(slot) => buckets.get(std::slice::from_ref(&execution.frame.borrow()[slot.0])),
            None => {
                execution.eval_all(join.keys.iter().map(|key| &key.outer), &mut key).await?;
                buckets.get(&key)
            }
        };
        let mut matched = false;
        for position in bucket.map_or(&[][..], Vec::as_slice) {
            execution.breathe().await?;
            execution.restore(&inner_slots, &entries[*position].row);
            if join.on.is_empty() || execution.passes(&join.on).await? {
                (matched, entries[*position].matched) = (true, true);
                if kind != JoinKind::Anti && (out.filter.is_empty() || execution.passes(out.filter).await?) {
                    out.offer().await;
                }
                if kind.stops_at_a_match() {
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
        for entry in entries.iter().filter(|entry| !entry.matched) {
            execution.restore(&inner_slots, &entry.row);
            out.emit().await?;
        }
    }
    Ok(())
}
