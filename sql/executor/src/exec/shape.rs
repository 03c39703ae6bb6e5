//! The operators that compute, order and count rows, and know nothing of tables.

use std::cmp::Ordering;
use std::rc::Rc;

use rustc_hash::FxHashSet;
use tuplock_base::{Error, Result, SqlState};
use tuplock_catalog::tree::{Order, Source};
use tuplock_planner::{Operator, Program, Slot};
use tuplock_types::Datum;

use super::{Execution, Output};

pub async fn values(out: Output<'_>, source: Source, rows: &[Vec<Program>]) -> Result<()> {
    let mut values = Vec::new();
    for row in rows {
        out.execution.breathe().await?;
        out.execution.eval_all(row, &mut values).await?;
        out.execution.load(source, &values);
        out.emit().await?;
    }
    Ok(())
}

pub async fn gate(out: Output<'_>, input: &Operator, conditions: &[Program]) -> Result<()> {
    if out.execution.passes(conditions).await? {
        let mut rows = out.execution.open(input);
        while rows.next(out.execution).await? {
            out.emit().await?;
        }
    }
    Ok(())
}

pub async fn project(out: Output<'_>, input: &Operator, columns: &[(Slot, Program)]) -> Result<()> {
    let mut rows = out.execution.open(input);
    while rows.next(out.execution).await? {
        out.execution.assign(columns).await?;
        out.emit().await?;
    }
    Ok(())
}

impl Execution {
    pub(super) async fn assign(self: &Rc<Self>, columns: &[(Slot, Program)]) -> Result<()> {
        for (slot, program) in columns {
            let value = self.eval(program).await?;
            self.set(*slot, value);
        }
        Ok(())
    }
}

pub async fn sort(out: Output<'_>, input: &Operator, keys: &[(Program, Order)]) -> Result<()> {
    let execution = out.execution;
    let slots = execution.slots(input);
    let mut rows = execution.open(input);
    // Each entry is the keys, then the row. The first key decides most comparisons, so it is moved to where it is at hand.
    let mut entries = Vec::new();
    while rows.next(execution).await? {
        let mut entry = Vec::with_capacity(keys.len() + slots.len());
        execution.eval_all(keys.iter().map(|(key, _)| key), &mut entry).await?;
        entry.extend(slots.iter().map(|slot| execution.get(*slot)));
        entries.push((std::mem::take(&mut entry[0]), entry.into_boxed_slice()));
    }
    let orders: Vec<Order> = keys.iter().map(|(_, order)| *order).collect();
    let by_keys = |a: &(Datum, Box<[Datum]>), b: &(Datum, Box<[Datum]>)| {
        compare_values(&a.0, &b.0, orders[0]).then_with(|| compare(&a.1[1..], &b.1[1..], orders[1..].iter().copied()))
    };
    execution.sort_by(&mut entries, by_keys).await?;
    for (_, entry) in entries {
        execution.breathe().await?;
        execution.restore(&slots, &entry[keys.len()..]);
        out.emit().await?;
    }
    Ok(())
}

/// Compares as many leading values as there are orders.
pub fn compare(a: &[Datum], b: &[Datum], orders: impl Iterator<Item = Order>) -> Ordering {
    let mut outcomes = a.iter().zip(b).zip(orders).map(|((a, b), order)| compare_values(a, b, order));
    outcomes.find(|outcome| outcome.is_ne()).unwrap_or(Ordering::Equal)
}

#[inline]
fn compare_values(a: &Datum, b: &Datum, order: Order) -> Ordering {
    match (a.is_null(), b.is_null()) {
        (false, false) if order.descending => b.compare(a),
        (false, false) => a.compare(b),
        (a, b) if order.nulls_first => b.cmp(&a),
        (a, b) => a.cmp(&b),
    }
}

pub async fn unique(out: Output<'_>, input: &Operator, keys: &[Program]) -> Result<()> {
    let mut rows = out.execution.open(input);
    let (mut seen, mut key) = (FxHashSet::default(), Vec::new());
    while rows.next(out.execution).await? {
        out.execution.eval_all(keys, &mut key).await?;
        if !seen.contains(&key) {
            seen.insert(key.clone());
            out.emit().await?;
        }
    }
    Ok(())
}

/// Asks for no row past the last that it needs, so that none is locked in vain.
pub async fn limit(
    out: Output<'_>,
    input: &Operator,
    offset: &Option<Program>,
    count: &Option<Program>,
    ties: &[Program],
) -> Result<()> {
    let execution = out.execution;
    let mut skip =
        row_count(execution, offset, "OFFSET", SqlState::INVALID_ROW_COUNT_IN_RESULT_OFFSET_CLAUSE).await?.unwrap_or(0);
    let mut left =
        row_count(execution, count, "LIMIT", SqlState::INVALID_ROW_COUNT_IN_LIMIT_CLAUSE).await?.unwrap_or(u64::MAX);
    let mut rows = execution.open(input);
    let (mut last, mut key) = (Vec::new(), Vec::new());
    while (left > 0 || !last.is_empty()) && rows.next(execution).await? {
        if skip > 0 {
            skip -= 1;
            continue;
        }
        execution.eval_all(ties, &mut key).await?;
        if left == 0 && key != last {
            break;
        }
        left = left.saturating_sub(1);
        std::mem::swap(&mut key, &mut last);
        out.emit().await?;
    }
    Ok(())
}

async fn row_count(
    execution: &Rc<Execution>,
    count: &Option<Program>,
    clause: &str,
    code: SqlState,
) -> Result<Option<u64>> {
    let Some(count) = count else { return Ok(None) };
    let Datum::Int(count) = execution.eval(count).await? else { return Ok(None) };
    u64::try_from(count).map(Some).map_err(|_| Error::new(code, format!("{clause} must not be negative")))
}
