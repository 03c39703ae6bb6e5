//! Estimates in PostgreSQL's cost units, where reading one page in sequence costs 1.

use tuplock_catalog::tree::{Comparison, Expr, ExprKind, Form, Node, Routine};
use tuplock_catalog::{Catalog, Relation};
use tuplock_types::{Datum, Type, Typmod};

use crate::{Estimate, Op, Program};

pub const TUPLE: f64 = 0.01;
pub const OPERATOR: f64 = 0.0025;
/// This is added to a plan that an `enable_*` setting turns off, so that it is used only if there is no other.
pub const DISABLED: f64 = 1e10;
/// How many different values a column is taken to have.
pub const DISTINCT_VALUES: f64 = 200.0;
/// The share of rows that a bound on one side is taken to pass, and bounds on both sides.
pub const OPEN_RANGE: f64 = 1.0 / 3.0;
pub const CLOSED_RANGE: f64 = 0.005;

/// The size of a table.
#[derive(Clone, Copy)]
pub struct Size {
    pub pages: f64,
    pub rows: f64,
    /// Whether the rows were ever counted.
    pub measured: bool,
}

impl Size {
    /// Scales the last count to the pages that it has now. A table never counted is taken to have ten or more.
    pub fn of(relation: &Relation, pages: u32) -> Size {
        let statistics = *relation.statistics.lock();
        let pages = f64::from(if statistics.tuples.is_none() { pages.max(10) } else { pages });
        let density = match statistics.tuples {
            Some(tuples) if statistics.pages > 0 => tuples / f64::from(statistics.pages),
            _ => (8168
                / (28 + relation.live_columns().map(|(_, column)| width(column.ty, column.typmod)).sum::<usize>()))
            .max(1) as f64,
        };
        Size { pages, rows: (pages * density).round(), measured: statistics.tuples.is_some() }
    }

    /// Returns how many pages are read to fetch rows that lie anywhere, given that a page stays in memory.
    pub fn pages_for(self, rows: f64) -> f64 {
        let pages = self.pages.max(1.0);
        (2.0 * pages * rows / (2.0 * pages + rows)).ceil().min(pages)
    }
}

/// Returns how many bytes a value is taken to need.
pub fn width(ty: Type, typmod: Typmod) -> usize {
    let declared = usize::try_from(typmod.0 - 4).ok().map(|characters| characters * 4 + 4);
    match (usize::try_from(ty.length()), ty, declared) {
        (Ok(fixed), ..) => fixed,
        (_, Type::BPCHAR, Some(most)) => most,
        (_, Type::VARCHAR, Some(most)) => most.min(32 + (most.clamp(32, 1000) - 32) / 2),
        _ => 32,
    }
}

pub fn unless(enabled: bool) -> f64 {
    if enabled { 0.0 } else { DISABLED }
}

pub fn at_least_one(rows: f64) -> f64 {
    rows.round().clamp(1.0, 1e100)
}

/// Returns the cost of running a program once.
pub fn of_program(catalog: &Catalog, expr: &Expr, ops: &[Op]) -> f64 {
    let of_op = |op: &Op| match op {
        Op::Apply(operation) | Op::Wait(operation) if operation.is_call() => OPERATOR,
        Op::Subplan(_) if !Node::Expr(expr).outer_sources().is_empty() => TUPLE,
        _ => 0.0,
    };
    ops.iter().map(of_op).sum::<f64>() + OPERATOR * further_calls(catalog, expr)
}

/// Returns how many calls PostgreSQL counts beyond those that are made here.
fn further_calls(catalog: &Catalog, expr: &Expr) -> f64 {
    let is_widened = |arg: &&Expr| arg.ty == Type::INT8 && arg.without_relabeling().ty != Type::INT8;
    let own = match &expr.kind {
        ExprKind::Apply(Form::Call(Routine::User(it)), _) => {
            catalog.function(it.oid).map_or(0.0, |it| f64::from(it.cost) - 1.0)
        }
        ExprKind::Apply(Form::Call(Routine::System(it)), _) if it.signature.name.ends_with("_is_visible") => 9.0,
        ExprKind::Apply(Form::Call(Routine::System(_)), args) => args.iter().filter(is_widened).count() as f64,
        _ => 0.0,
    };
    own + expr.args().iter().map(|arg| further_calls(catalog, arg)).sum::<f64>()
}

/// Returns the cost of handling one row and testing it.
pub fn per_row(conditions: &[Program]) -> f64 {
    TUPLE + conditions.iter().map(|it| it.cost).sum::<f64>()
}

pub fn sorted(input: Estimate) -> Estimate {
    let rows = input.rows.max(2.0);
    let startup = input.cost + 2.0 * OPERATOR * rows * rows.log2();
    Estimate { rows: input.rows, startup, cost: startup + OPERATOR * rows, ..Estimate::default() }
}

/// Returns the share of rows that pass a condition. `distinct` tells how many different values an operand has.
pub fn selectivity(condition: &Expr, distinct: &impl Fn(&Expr) -> f64) -> f64 {
    let ExprKind::Apply(form, args) = &condition.kind else { return 0.5 };
    let parts = || args.iter().map(|arg| selectivity(arg, distinct));
    let equal = || 1.0 / args.iter().map(distinct).fold(1.0, f64::max);
    match form {
        Form::And => parts().product(),
        Form::Or => parts().fold(0.0, |either, part| either + part - either * part),
        Form::Not => 1.0 - parts().product::<f64>(),
        Form::IsNull => CLOSED_RANGE,
        Form::IsNotNull => 1.0 - CLOSED_RANGE,
        Form::Any(routine) if routine.comparison() == Some(Comparison::Eq) => {
            (equal() * args.last().map_or(1.0, elements)).min(1.0)
        }
        Form::Call(routine) => match routine.comparison() {
            Some(Comparison::Eq) => equal(),
            Some(Comparison::Ne) => 1.0 - equal(),
            _ => OPEN_RANGE,
        },
        _ => 0.5,
    }
}

/// Returns how many elements an array is taken to have.
pub fn elements(array: &Expr) -> f64 {
    match &array.kind {
        ExprKind::Const(Datum::Array(array)) => array.values().len() as f64,
        ExprKind::Apply(Form::Array, elements) => elements.len() as f64,
        _ => 10.0,
    }
}
