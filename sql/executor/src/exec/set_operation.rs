//! `INTERSECT`, `EXCEPT`, and the union that drives a recursive CTE.

use std::borrow::Cow;
use std::rc::Rc;

use rustc_hash::FxHashSet;
use tuplock_base::{Result, bail};
use tuplock_catalog::tree::{SetOperator, Source};
use tuplock_planner::explain::Counter;
use tuplock_planner::{Operand, Operator, Part, SetMethod, SetOperationPlan, hash_memory};
use tuplock_types::Datum;

use super::group_table::GroupTable;
use super::materialize::Store;
use super::{Execution, Output, RowSet, Rows};

/// What PostgreSQL counts for a group when it limits the first size of the table.
const GROUP_BYTES: usize = 32;

/// How often a row is on the left and on the right.
type Counts = [u64; 2];

struct Hashed {
    table: GroupTable,
    counts: Vec<Counts>,
    order: Vec<u32>,
    /// The first row of each group, if the table holds sort keys in the place of values.
    rows: Vec<Vec<Datum>>,
}

pub async fn run(out: Output<'_>, operator: &Operator, plan: &SetOperationPlan) -> Result<()> {
    match (plan.operator, &plan.method) {
        (SetOperator::RecursiveUnion { cte }, _) => recursive(out, operator, plan, cte).await,
        (SetOperator::Union, _) => bail!(INTERNAL_ERROR, "a union must be planned as an append"),
        (_, SetMethod::Sorted) => sorted(out, plan).await,
        (_, SetMethod::Hashed { groups }) => {
            let hashed = match out.execution.kept(operator) {
                Some(hashed) => hashed,
                None => out.execution.keep(operator, count(out.execution, operator, plan, *groups).await?),
            };
            for group in hashed.order.iter().map(|it| *it as usize) {
                let row = hashed.rows.get(group).map_or(hashed.table.key(group), Vec::as_slice);
                emit(out, plan, row, hashed.counts[group]).await?;
            }
            Ok(())
        }
    }
}

async fn emit(out: Output<'_>, plan: &SetOperationPlan, row: &[Datum], [left, right]: Counts) -> Result<()> {
    let copies = match (plan.operator, plan.all) {
        (SetOperator::Intersect, true) => left.min(right),
        (SetOperator::Intersect, false) => u64::from(right > 0),
        (_, true) => left.saturating_sub(right),
        (_, false) => u64::from(right == 0),
    };
    out.execution.breathe().await?;
    for _ in 0..copies {
        out.execution.breathe().await?;
        out.execution.load_present(plan.source, row);
        out.emit().await?;
    }
    Ok(())
}

/// The right side is not read if the left is empty.
async fn count(execution: &Rc<Execution>, operator: &Operator, plan: &SetOperationPlan, groups: f64) -> Result<Hashed> {
    let most = hash_memory(&execution.backend.session.settings.planner()) / GROUP_BYTES;
    let mut table = GroupTable::new(plan.left.output.len(), groups.min(most as f64), execution.kept.note(operator, 0));
    let (mut left, mut counts) = (Side::open(execution, &plan.left), Vec::<Counts>::new());
    let mut rows = Vec::new();
    while left.advance().await? {
        match table.find_or_add(&key(plan, &left.row)) {
            (_, true) => {
                counts.push([1, 0]);
                rows.extend((!plan.collators.is_empty()).then(|| left.row.clone()));
            }
            (group, false) => counts[group][0] += 1,
        }
    }
    execution.kept.set_note(operator, 0, table.size());
    if !counts.is_empty() {
        let mut right = Side::open(execution, &plan.right);
        while right.advance().await? {
            table.find(&key(plan, &right.row)).into_iter().for_each(|group| counts[group][1] += 1);
        }
    }
    Ok(Hashed { order: table.order(execution).await?, table, counts, rows })
}

/// Returns what tells a row from the others.
fn key<'a>(plan: &SetOperationPlan, row: &'a [Datum]) -> Cow<'a, [Datum]> {
    match plan.collators.is_empty() {
        true => row.into(),
        false => plan.collators.iter().zip(row).map(|(collator, value)| collator.key(value).into_owned()).collect(),
    }
}

/// Each side is read one row past its current group, and the right only as far as the left goes.
async fn sorted(out: Output<'_>, plan: &SetOperationPlan) -> Result<()> {
    let mut left = Side::open(out.execution, &plan.left);
    if !left.advance().await? {
        return Ok(());
    }
    let (mut right, mut other) = (Side::open(out.execution, &plan.right), None);
    right.advance().await?;
    while let Some((row, count)) = left.group().await? {
        while other.as_ref().is_none_or(|(other, _)| *other < row) {
            other = right.group().await?;
            if other.is_none() {
                break;
            }
        }
        let on_the_right = other.take_if(|(other, _)| *other == row).map_or(0, |(_, count)| count);
        emit(out, plan, &row, [count, on_the_right]).await?;
    }
    Ok(())
}

async fn recursive(out: Output<'_>, operator: &Operator, plan: &SetOperationPlan, cte: Source) -> Result<()> {
    let (execution, mut seen) = (out.execution, FxHashSet::<Vec<Datum>>::default());
    let mut is_new = |row: &[Datum]| {
        let key = key(plan, row);
        !seen.contains(&*key) && seen.insert(key.into_owned())
    };
    let mut side = Side::open(execution, &plan.left);
    for is_first in (0..).map(|round: u64| round == 0) {
        let mut round = RowSet::new(plan.left.output.len());
        while side.advance().await? {
            if plan.all || is_new(&side.row) {
                execution.load_present(plan.source, &side.row);
                round.push(side.row.drain(..));
                out.emit().await?;
            }
        }
        // The recursive side runs at least once, even on no rows.
        if round.len() == 0 && !is_first {
            break;
        }
        out.peak(Counter::Memory, round.bytes());
        execution.ctes.borrow_mut().insert(cte, Rc::new(Store::of_rows(round)));
        execution.forget(execution.shared.rescans.outdated_by(Part::Operator(operator)));
        side = Side::open(execution, &plan.right);
    }
    Ok(())
}

struct Side<'a> {
    execution: &'a Rc<Execution>,
    operand: &'a Operand,
    rows: Rows<'a>,
    has_row: bool,
    row: Vec<Datum>,
}

impl<'a> Side<'a> {
    fn open(execution: &'a Rc<Execution>, operand: &'a Operand) -> Side<'a> {
        Side { execution, operand, rows: execution.open(&operand.root), has_row: false, row: Vec::new() }
    }

    async fn advance(&mut self) -> Result<bool> {
        self.has_row = self.rows.next(self.execution).await?;
        self.row.clear();
        self.row.extend(self.execution.values(&self.operand.output));
        Ok(self.has_row)
    }

    /// Returns the current row and how often it occurs, and moves on to the next that differs.
    async fn group(&mut self) -> Result<Option<(Vec<Datum>, u64)>> {
        if !self.has_row {
            return Ok(None);
        }
        let (first, mut count) = (std::mem::take(&mut self.row), 1);
        while self.advance().await? && self.row == first {
            count += 1;
        }
        Ok(Some((first, count)))
    }
}
