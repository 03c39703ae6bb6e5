//! Costs in PostgreSQL's units, where reading one page in sequence costs 1: those of expressions, and of the operators
//! that do not depend on tables.

use std::iter::Sum;
use std::ops::{Add, AddAssign};

use tuplock_catalog::tree::{Expr, ExprKind, Form};
use tuplock_settings::PlannerSettings;
use tuplock_types::{Cast, Category, Coercion};

use crate::planner::Planner;
use crate::selectivity::{self, clamp_rows};
use crate::{Estimate, comparison, list};

pub const PAGE_BYTES: f64 = 8192.0;

/// The cost of an expression.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub startup: f64,
    pub per_row: f64,
}

/// The cost of the aggregates of a query.
#[derive(Clone, Copy, Default)]
pub struct AggregateCost {
    pub for_row: Cost,
    pub for_group: Cost,
    pub states: usize,
    pub state_bytes: f64,
}

impl Add for Cost {
    type Output = Cost;

    fn add(self, other: Cost) -> Cost {
        Cost { startup: self.startup + other.startup, per_row: self.per_row + other.per_row }
    }
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Cost) {
        *self = *self + other;
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Cost>>(costs: I) -> Cost {
        costs.fold(Cost::default(), Cost::add)
    }
}

impl Cost {
    pub fn per_row(per_row: f64) -> Cost {
        Cost { startup: 0.0, per_row }
    }
}

impl Estimate {
    /// Adds the cost of something that is done for `rows` rows.
    pub(crate) fn plus(self, cost: Cost, rows: f64) -> Estimate {
        Estimate { startup: self.startup + cost.startup, cost: self.cost + cost.startup + cost.per_row * rows, ..self }
    }

    /// Counts the operator as turned off unless its setting is on.
    pub(crate) fn unless(self, is_enabled: bool) -> Estimate {
        Estimate { disabled: self.disabled + u32::from(!is_enabled), ..self }
    }

    pub(crate) fn run(self) -> f64 {
        self.cost - self.startup
    }

    pub(crate) fn bytes(self) -> f64 {
        bytes_of(self.rows, self.width)
    }
}

impl Planner<'_> {
    pub(crate) fn cost_of(&self, expr: &Expr) -> Cost {
        let (form, args) = match &expr.kind {
            ExprKind::Apply(form, args) => (form, args),
            ExprKind::Subquery(subquery) => return self.cost_of_subquery(subquery.query.output),
            _ => return Cost::default(),
        };
        let (unit, mut startup) = (self.settings.cpu_operator_cost, 0.0);
        let calls = match form {
            Form::Call(routine) | Form::IsDistinct(routine) | Form::NullIf(routine) => {
                selectivity::cost_of_call(self.context, *routine)
            }
            Form::Any(_) | Form::All(_)
                if args[1].without_sort_key().as_const().is_some() && list::is_searchable(form, &args[0], &args[1]) =>
            {
                startup = unit * selectivity::array_length(None, &args[1]);
                2.0
            }
            Form::Any(routine) | Form::All(routine) => {
                selectivity::cost_of_call(self.context, *routine) * selectivity::array_length(None, &args[1]) / 2.0
            }
            Form::Cast(coercion) => calls_of_cast(&args[0], expr, *coercion),
            Form::Greatest | Form::Least => 1.0,
            Form::Keyword(_) => return Cost::per_row(unit),
            Form::RowComparison => {
                return comparison::row_pairs(expr).into_iter().flatten().map(|it| self.cost_of(it)).sum();
            }
            _ => 0.0,
        };
        args.iter().map(|arg| self.cost_of(arg)).sum::<Cost>() + Cost { startup, per_row: calls * unit }
    }
}

fn calls_of_cast(from: &Expr, to: &Expr, coercion: Coercion) -> f64 {
    let is_text = |expr: &Expr| expr.ty.category() == Category::String;
    let conversion = match Cast::find(from.ty, to.ty, Coercion::Explicit) {
        // PostgreSQL has an operator for the two types.
        _ if coercion == Coercion::Comparison => 0.0,
        Some(cast) if cast.is_binary_coercible() => 0.0,
        _ if is_text(from) != is_text(to) => 2.0,
        _ => 1.0,
    };
    conversion + f64::from(!to.typmod.is_none() && to.typmod != from.typmod)
}

pub fn aligned(bytes: f64) -> f64 {
    (bytes / 8.0).ceil() * 8.0
}

pub fn bytes_of(rows: f64, width: f64) -> f64 {
    rows * (aligned(width) + 24.0)
}

pub fn work_memory(settings: &PlannerSettings) -> f64 {
    settings.work_mem as f64 * 1024.0
}

pub fn hash_memory(settings: &PlannerSettings) -> f64 {
    crate::hash_size::hash_memory(settings) as f64
}

/// Returns the cost of writing rows out, or of reading them back, if they do not fit in memory.
pub fn spill(settings: &PlannerSettings, input: Estimate) -> f64 {
    if input.bytes() > work_memory(settings) {
        settings.seq_page_cost * (input.bytes() / PAGE_BYTES).ceil()
    } else {
        0.0
    }
}

pub fn materialized(settings: &PlannerSettings, input: Estimate) -> Estimate {
    let cost = input.cost + 2.0 * settings.cpu_operator_cost * input.rows + spill(settings, input);
    Estimate { cost, ..input }.unless(settings.enable_material)
}

/// Returns the costs of sorting alone: before the first row, and after it.
fn sorting(settings: &PlannerSettings, rows: f64, width: f64, limit: Option<f64>) -> (f64, f64) {
    let (memory, comparison, bytes) = (work_memory(settings), 2.0 * settings.cpu_operator_cost, bytes_of(rows, width));
    let rows = rows.max(2.0);
    let limit = limit.filter(|it| *it > 0.0 && *it < rows);
    let startup = if limit.map_or(bytes, |it| bytes_of(it, width)) > memory {
        let tapes = (memory / (34.0 * PAGE_BYTES)).floor().clamp(6.0, 500.0);
        let passes = ((bytes / memory).ln() / tapes.ln()).ceil().max(1.0);
        let page = settings.seq_page_cost * 0.75 + settings.random_page_cost * 0.25;
        comparison * rows * rows.log2() + 2.0 * (bytes / PAGE_BYTES).ceil() * passes * page
    } else {
        let heap = 2.0 * limit.unwrap_or(rows);
        comparison * rows * if rows > heap || bytes > memory { heap } else { rows }.log2()
    };
    (startup, settings.cpu_operator_cost * rows)
}

/// No more than `limit` rows of the result are read.
pub fn sorted(settings: &PlannerSettings, input: Estimate, limit: Option<f64>) -> Estimate {
    let (startup, run) = sorting(settings, input.rows, input.width, limit);
    Estimate { startup: input.cost + startup, cost: input.cost + startup + run, ..input }.unless(settings.enable_sort)
}

/// The input comes in `groups` runs, each of which is sorted by itself.
pub fn incrementally_sorted(settings: &PlannerSettings, input: Estimate, groups: f64, limit: Option<f64>) -> Estimate {
    let rows = input.rows.max(2.0);
    let ((first, rest), reading) = (sorting(settings, rows / groups, input.width, limit), input.run() / groups);
    let startup = first + input.startup + reading;
    let overhead = settings.cpu_tuple_cost * (rows + 2.0 * groups);
    Estimate { startup, cost: startup + rest + (first + rest + reading) * (groups - 1.0) + overhead, ..input }
}

/// Returns the bytes that a group takes in a hash table.
pub fn group_bytes(width: f64, aggregates: &AggregateCost) -> f64 {
    let state = aggregates.state_bytes;
    let chunk = if state > 0.0 { 8.0 + (state.max(8.0).log2().ceil()).exp2() } else { 0.0 };
    16.0 + aligned(16.0 + width) + 16.0 * aggregates.states as f64 + chunk
}

/// The rows come in the order of `keys` keys, if there are any.
pub fn grouped(
    settings: &PlannerSettings,
    input: Estimate,
    keys: usize,
    groups: f64,
    calls: &AggregateCost,
) -> Estimate {
    let for_rows =
        calls.for_row.startup + (calls.for_row.per_row + settings.cpu_operator_cost * keys as f64) * input.rows;
    let cost = input.cost + for_rows + calls.for_group.startup + calls.for_group.per_row * groups;
    let startup = if keys == 0 { cost } else { input.startup };
    Estimate { rows: groups, startup, cost: cost + settings.cpu_tuple_cost * groups, ..input }
}

pub fn hash_grouped(
    settings: &PlannerSettings,
    input: Estimate,
    keys: usize,
    groups: f64,
    calls: &AggregateCost,
) -> Estimate {
    let cost = grouped(settings, input, keys, groups, calls).cost;
    let startup = cost - (calls.for_group.per_row + settings.cpu_tuple_cost) * groups;
    let (written, read) = hash_spill(settings, input, groups, group_bytes(input.width, calls));
    let estimate = Estimate { rows: groups, startup: startup + written, cost: cost + written + read, ..input };
    estimate.unless(settings.enable_hashagg)
}

/// If groups of so many bytes do not fit, returns the memory that is left to them, and into how many partitions the
/// other rows are written.
pub fn spill_limits(settings: &PlannerSettings, bytes: f64) -> Option<(f64, f64)> {
    let memory = Some(hash_memory(settings)).filter(|memory| bytes > *memory)?;
    let wanted = (1.0 + 1.5 * bytes / memory).min((memory / 4.0 - PAGE_BYTES) / PAGE_BYTES);
    let partitions = wanted.clamp(4.0, 1024.0).floor().log2().ceil().exp2();
    let buffers = PAGE_BYTES * (1.0 + partitions);
    Some((if memory > 4.0 * buffers { memory - buffers } else { memory * 0.75 }, partitions))
}

/// Returns the costs of writing and of reading the rows whose groups find no room in the hash table.
pub fn hash_spill(settings: &PlannerSettings, input: Estimate, groups: f64, entry: f64) -> (f64, f64) {
    let Some((limit, partitions)) = spill_limits(settings, groups * entry) else { return (0.0, 0.0) };
    let batches = (groups * entry / limit).max(groups / (limit / entry).floor().max(1.0)).ceil().max(1.0);
    let depth = (batches.ln() / partitions.ln()).ceil();
    let pages = 2.0 * depth * input.bytes() / PAGE_BYTES;
    (
        pages * settings.random_page_cost + depth * input.rows * 2.0 * settings.cpu_tuple_cost,
        pages * settings.seq_page_cost,
    )
}

/// An unknown offset or count is taken to be a tenth of the rows.
pub fn limited(input: Estimate, offset: Option<Option<f64>>, count: Option<Option<f64>>) -> Estimate {
    let rows_of = |given: Option<f64>| given.unwrap_or_else(|| clamp_rows(input.rows / 10.0));
    let cost_of = |rows: f64| if input.rows > 0.0 { input.run() * rows / input.rows } else { 0.0 };
    let mut estimate = input;
    if let Some(skipped) = offset.map(|it| rows_of(it).min(input.rows)) {
        estimate.startup += cost_of(skipped);
        estimate.rows = (input.rows - skipped).max(1.0);
    }
    if let Some(taken) = count.map(|it| rows_of(it).min(estimate.rows)) {
        estimate.cost = if input.rows > 0.0 { estimate.startup + cost_of(taken) } else { input.cost };
        estimate.rows = taken.max(1.0);
    }
    estimate
}

/// An append of one member is only that member.
pub fn appended(settings: &PlannerSettings, members: &[Estimate], is_ordered: bool, is_merged: bool) -> Estimate {
    let sum = |part: fn(&Estimate) -> f64| members.iter().map(part).sum::<f64>();
    let (rows, count) = (sum(|it| it.rows), members.len() as f64);
    let startup = if is_ordered { sum(|it| it.startup) } else { members.first().map_or(0.0, |it| it.startup) };
    let width = (sum(|it| it.width * it.rows) / rows.max(1.0)).round();
    let all = Estimate {
        rows,
        width,
        startup,
        cost: sum(|it| it.cost),
        disabled: members.iter().map(|it| it.disabled).sum(),
    };
    let step = if is_merged { 2.0 * settings.cpu_operator_cost * count.log2() } else { 0.0 };
    let own = Cost { startup: step * count, per_row: step + settings.cpu_tuple_cost / 2.0 };
    if members.len() > 1 { all.plus(own, rows) } else { all }
}
