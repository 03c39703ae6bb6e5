//! The merge join.
//!
//! PostgreSQL marks the first inner row with a key, and goes back there for the next outer row with that key. Here
//! the rows from the mark on are kept instead. Each side is read only when the other cannot go on without it.

use std::collections::VecDeque;

use tuplock_base::Result;
use tuplock_catalog::tree::Order;
use tuplock_planner::{Join, Slot};
use tuplock_types::Datum;

use super::{matches, yields_pair};
use crate::exec::sort::compare;
use crate::exec::{Output, RowSet, Rows};

struct Inner<'a> {
    out: Output<'a>,
    join: &'a Join,
    orders: &'a [Order],
    slots: Vec<Slot>,
    /// There is none once no further row can match.
    input: Option<Rows<'a>>,
    /// Each row has its key in front. Those before `mark` are done with.
    rows: RowSet,
    mark: usize,
    /// For each row from the mark on.
    was_matched: VecDeque<bool>,
    key: Vec<Datum>,
}

pub async fn run(out: Output<'_>, join: &Join, orders: &[Order]) -> Result<()> {
    let (execution, kind, slots) = (out.execution, join.kind, out.execution.slots(&join.inner));
    let (input, rows) = (Some(execution.open(&join.inner)), RowSet::new(orders.len() + slots.len()));
    let mut inner =
        Inner { out, join, orders, slots, input, rows, mark: 0, was_matched: VecDeque::new(), key: Vec::new() };
    let never_matches = join.on.iter().any(|it| it.expr.as_const().is_some_and(|value| !value.is_true()));
    let (mut outer, mut key) = (execution.open(&join.outer), Vec::new());
    while outer.next(execution).await? {
        execution.eval_all(join.keys.iter().map(|key| &key.outer), &mut key).await?;
        let mut matched = false;
        if is_past_all_matches(&key, orders) && !kind.keeps_outer() {
            break;
        }
        if !key.iter().any(Datum::is_null) {
            let is_behind =
                |own: &[Datum]| never_matches || own.iter().any(Datum::is_null) || compare(own, &key, orders).is_lt();
            while inner.reaches(0).await? && is_behind(inner.key(0)) {
                inner.pass().await?;
            }
            if inner.was_matched.is_empty() && !kind.keeps_outer() {
                return Ok(());
            }
            let mut position = 0;
            while !(matched && join.stops_at_a_match()) && inner.reaches(position).await? && inner.key(position) == key
            {
                execution.breathe().await?;
                inner.restore(position);
                if join.on.is_empty() || matches(out, join).await? {
                    (matched, inner.was_matched[position]) = (true, true);
                    if yields_pair(kind) {
                        out.emit().await?;
                    }
                }
                position += 1;
            }
        }
        if !matched && kind.keeps_outer() {
            execution.clear(&inner.slots);
            out.emit().await?;
        }
    }
    while kind.keeps_inner() && inner.reaches(0).await? {
        inner.pass().await?;
    }
    Ok(())
}

/// Returns whether all later rows of its side begin with a null too.
fn is_past_all_matches(key: &[Datum], orders: &[Order]) -> bool {
    key.first().is_some_and(Datum::is_null) && !orders[0].nulls_first
}

impl Inner<'_> {
    /// Returns whether there is a row this far from the mark, and reads it if it is the next.
    async fn reaches(&mut self, position: usize) -> Result<bool> {
        let execution = self.out.execution;
        if position < self.was_matched.len() {
            return Ok(true);
        }
        let Some(input) = &mut self.input else { return Ok(false) };
        self.rows.last().into_iter().for_each(|last| execution.restore(&self.slots, &last[self.orders.len()..]));
        let mut found = input.next(execution).await?;
        if found {
            execution.eval_all(self.join.keys.iter().map(|key| &key.inner), &mut self.key).await?;
            found = self.join.kind.keeps_inner() || !is_past_all_matches(&self.key, self.orders);
        }
        if !found {
            self.input = None;
            return Ok(false);
        }
        if 2 * self.mark >= self.rows.len() {
            self.rows.remove_first(std::mem::take(&mut self.mark));
        }
        self.rows.push(self.key.drain(..).chain(execution.values(&self.slots)));
        self.was_matched.push_back(false);
        Ok(true)
    }

    fn key(&self, position: usize) -> &[Datum] {
        &self.rows.row(self.mark + position)[..self.orders.len()]
    }

    fn restore(&self, position: usize) {
        self.out.execution.restore(&self.slots, &self.rows.row(self.mark + position)[self.orders.len()..]);
    }

    /// Moves the mark past a row that no further outer row can match.
    async fn pass(&mut self) -> Result<()> {
        let execution = self.out.execution;
        execution.breathe().await?;
        if self.was_matched.pop_front() == Some(false) && self.join.kind.keeps_inner() {
            let outer_slots = execution.slots(&self.join.outer);
            let outer = execution.save(&outer_slots);
            execution.clear(&outer_slots);
            self.restore(0);
            self.out.emit().await?;
            execution.restore(&outer_slots, &outer);
        }
        self.mark += 1;
        Ok(())
    }
}
