//! The operators that compute, drop and count rows, and know nothing of tables.

use std::rc::Rc;

use tuplock_base::{Error, Result, SqlState};
use tuplock_catalog::tree::Source;
use tuplock_planner::{Operator, Program, Slot};
use tuplock_types::Datum;

use super::{Bound, Execution, Output};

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

pub async fn gate(out: Output<'_>, input: &Operator, conditions: &[Program], bound: Bound) -> Result<()> {
    if out.execution.passes(conditions).await? {
        out.forward(out.execution.open_bounded(input, bound)).await?;
    }
    Ok(())
}

pub async fn project(out: Output<'_>, input: &Operator, columns: &[(Slot, Program)], bound: Bound) -> Result<()> {
    let mut rows = out.execution.open_bounded(input, bound);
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

pub async fn unique(out: Output<'_>, input: &Operator, keys: &[Program]) -> Result<()> {
    let mut rows = out.execution.open(input);
    let (mut last, mut key) = (None, Vec::new());
    while rows.next(out.execution).await? {
        out.execution.eval_all(keys, &mut key).await?;
        if last.as_ref() != Some(&key) {
            key = last.replace(key).unwrap_or_default();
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
    let bound = (left != u64::MAX && ties.is_empty()).then(|| left.saturating_add(skip) as usize);
    let mut rows = execution.open_bounded(input, bound);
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
