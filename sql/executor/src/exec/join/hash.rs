//! The hash join.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

use tuplock_base::Result;
use tuplock_planner::explain::Counter;
use tuplock_planner::{HashSize, Join, JoinType, Operator, Slot};
use tuplock_types::Datum;

use super::batches::Batches;
use super::table::HashTable;
use super::{matches, skew, yields_pair};
use crate::exec::{Output, RowSet, Rows};

/// The number of the note which says that the last run had an outer row.
const HAD_OUTER_ROW: usize = 0;

struct Inner {
    table: HashTable,
    batches: Batches,
}

struct Joiner<'a> {
    out: Output<'a>,
    operator: &'a Operator,
    join: &'a Join,
    outer_slots: Vec<Slot>,
    inner_slots: Vec<Slot>,
    /// For each inner row, if the kind of join cares.
    was_matched: Vec<bool>,
    /// The outer rows of later batches.
    waiting: BTreeMap<usize, RowSet>,
}

pub async fn run(out: Output<'_>, operator: &Operator, join: &Join) -> Result<()> {
    let (execution, kind) = (out.execution, join.kind);
    let (outer_slots, inner_slots) = (execution.slots(&join.outer), execution.slots(&join.inner));
    let mut joiner =
        Joiner { out, operator, join, outer_slots, inner_slots, was_matched: Vec::new(), waiting: BTreeMap::new() };
    let mut outer = execution.open(&join.outer);
    if let Some(inner) = execution.kept::<Inner>(operator) {
        return joiner.batch(&inner, 0, outer, false).await;
    }
    // If the first outer row is cheap to get, and there is none, the table need not be built.
    let is_cheap = join.outer.estimate.startup < join.inner.estimate.cost;
    let starts_outside =
        !kind.keeps_inner() && (kind.keeps_outer() || is_cheap && execution.kept.note(operator, HAD_OUTER_ROW) == 0);
    if starts_outside && !outer.next(execution).await? {
        return Ok(());
    }
    let mut inner = joiner.build().await?;
    if inner.table.len() == 0 && !kind.keeps_outer() {
        if starts_outside {
            execution.kept.set_note(operator, HAD_OUTER_ROW, 1);
        }
        if inner.batches.size.batches == 1 {
            execution.keep(operator, inner);
        }
        return Ok(());
    }
    if inner.batches.size.batches == 1 {
        let inner: Rc<Inner> = execution.keep(operator, inner);
        return joiner.batch(&inner, 0, outer, starts_outside).await;
    }
    joiner.batch(&inner, 0, outer, starts_outside).await?;
    let slots = joiner.outer_slots.clone();
    while let Some(batch) = joiner.waiting.keys().next().copied().into_iter().chain(inner.batches.first_waiting()).min()
    {
        let rows = inner.batches.take(execution, &inner.table, batch).await?;
        inner.table.link(&execution.backend.proc, rows).await?;
        out.peak(Counter::Batches, inner.batches.size.batches as u64);
        let waiting = joiner.waiting.remove(&batch);
        let outer = Rows::new(out.unfiltered().replay(&slots, waiting.iter().flat_map(RowSet::iter)));
        joiner.batch(&inner, batch, outer, false).await?;
    }
    Ok(())
}

impl Joiner<'_> {
    async fn build(&self) -> Result<Inner> {
        let (out, execution, join) = (self.out, self.out.execution, self.join);
        let (mut table, mut key) = (HashTable::new(join.keys.len(), self.inner_slots.len()), Vec::new());
        let mut rows = execution.open(&join.inner);
        while rows.next(execution).await? {
            execution.eval_all(join.keys.iter().map(|key| &key.inner), &mut key).await?;
            if join.kind.keeps_inner() || !key.iter().any(Datum::is_null) {
                table.push(&key, execution.values(&self.inner_slots));
            }
        }
        let is_on_column = skew::outer_column(join).is_some();
        let size = HashSize::new(&execution.backend.session.settings.planner(), join.inner.estimate, is_on_column);
        let (batches, first) = Batches::new(execution, join, &table, size).await?;
        table.link(&execution.backend.proc, first).await?;
        out.peak(Counter::OriginalBuckets, size.buckets as u64);
        out.peak(Counter::Buckets, batches.size.buckets as u64);
        out.peak(Counter::OriginalBatches, size.batches as u64);
        out.peak(Counter::Batches, batches.size.batches as u64);
        out.peak(Counter::Memory, table.bytes());
        Ok(Inner { table, batches })
    }

    /// `is_on_row` says that the first outer row has been read.
    async fn batch(&mut self, inner: &Inner, batch: usize, mut outer: Rows<'_>, is_on_row: bool) -> Result<()> {
        let (out, execution, join, Inner { table, batches }) = (self.out, self.out.execution, self.join, inner);
        let (kind, proc, mut key) = (join.kind, &*execution.backend.proc, vec![Datum::Null; join.keys.len()]);
        let only_column = if let [key] = &join.keys[..] { key.outer.slot() } else { None };
        if kind.keeps_inner() || kind == JoinType::RightSemi {
            self.was_matched.resize(table.len(), false);
        }
        let mut has_outer = is_on_row || outer.next(execution).await?;
        if batch == 0 {
            execution.kept.set_note(self.operator, HAD_OUTER_ROW, has_outer.into());
        }
        while has_outer {
            match only_column {
                Some(slot) => key[0].assign(&execution.frame.borrow()[slot.0]),
                None => execution.eval_all(join.keys.iter().map(|key| &key.outer), &mut key).await?,
            }
            let own = batches.batch_of(&key);
            if own != batch {
                let rows = self.waiting.entry(own).or_insert_with(|| RowSet::new(self.outer_slots.len()));
                rows.push(execution.values(&self.outer_slots));
                has_outer = outer.next(execution).await?;
                continue;
            }
            let (mut search, mut matched) = (table.search(&key), false);
            while let Some(number) = table.next_match(&mut search, &key) {
                if kind == JoinType::RightSemi && self.was_matched[number] {
                    proc.breathe().await?;
                    continue;
                }
                // The outer row has paid for its first match.
                if matched || !join.on.is_empty() {
                    proc.breathe().await?;
                }
                execution.restore(&self.inner_slots, table.row(number));
                if join.on.is_empty() || matches(out, join).await? {
                    matched = true;
                    self.was_matched.get_mut(number).into_iter().for_each(|it| *it = true);
                    if yields_pair(kind) && (out.filter.is_empty() || execution.passes(out.filter).await?) {
                        out.offer().await;
                    }
                    if join.stops_at_a_match() {
                        break;
                    }
                }
            }
            if !matched && kind.keeps_outer() {
                execution.clear(&self.inner_slots);
                out.emit().await?;
            }
            has_outer = outer.next(execution).await?;
        }
        if kind.keeps_inner() { self.unmatched(inner).await } else { Ok(()) }
    }

    /// PostgreSQL goes by bucket, and in each from the row that was linked last.
    async fn unmatched(&self, Inner { table, batches }: &Inner) -> Result<()> {
        let (execution, mut rows) = (self.out.execution, Vec::new());
        for (turn, number) in table.linked.iter().map(|it| *it as usize).enumerate() {
            execution.breathe().await?;
            if !self.was_matched[number] {
                rows.push((batches.bucket_of(table.key(number)), Reverse(turn), number));
            }
        }
        tuplock_storage::sort_distinct_by(&execution.backend.proc, &mut rows, Ord::cmp).await?;
        execution.clear(&self.outer_slots);
        self.out.replay(&self.inner_slots, rows.iter().map(|it| table.row(it.2))).await
    }
}
