//! How many rows pass a condition, and how many groups they form.
//!
//! These are PostgreSQL's estimates, since the smallest difference can tip the choice between two plans. A column's
//! rows fall in three parts: the nulls, the most common values, and the rest, which the histogram describes. A
//! condition is tried on each common value, and its share of the rest is read off the histogram. A column with no
//! statistics gets a fixed default for each kind of operator.

mod arrays;
mod calls;
mod comparison;
mod condition;
mod extended;
mod groups;
mod histogram;
mod join;
mod network;
mod operand;
mod operator;
mod pattern;
mod prefix;
mod ranges;
mod scalar;

use std::sync::Arc;

use tuplock_catalog::tree::{Expr, JoinKind};
use tuplock_catalog::{ColumnStatistics, Relation};

use crate::PlannerContext;
use crate::relids::Relids;

pub use calls::{array_length, cost_of_aggregate, cost_of_call, rows_of_call, state_bytes};
pub use condition::{of_all, of_condition};
pub use extended::Extended;
pub use groups::{distinct_values, groups, hash_bucket};
pub use join::merge_ranges;
pub use prefix::index_bounds;

/// The shares of rows that are taken to pass where statistics cannot tell.
const DEFAULT_EQUAL: f64 = 0.005;
const DEFAULT_INEQUALITY: f64 = 1.0 / 3.0;
const DEFAULT_RANGE: f64 = 0.005;
const DEFAULT_CONTAINS: f64 = 0.005;
const DEFAULT_OVERLAPS: f64 = 0.01;
const DEFAULT_NULL: f64 = 0.005;

/// What estimates need to know of the query that is being planned.
pub trait Relations {
    fn context(&self) -> &dyn PlannerContext;

    /// Returns the relations that an expression reads. The columns of outer queries count as unknown constants.
    fn relids(&self, expr: &Expr) -> Relids;

    /// Returns how many rows a relation has before any condition.
    fn tuples(&self, relation: usize) -> f64;

    /// Returns how many pages a relation has. Only a comparison with `ctid` asks.
    fn pages(&self, relation: usize) -> f64;

    /// Returns how many rows one relation has after its own conditions, or a join of several that is already planned.
    fn rows(&self, relids: Relids) -> f64;

    /// `expr` reads only `relation`, and has no relabeling on top.
    fn variable(&self, expr: &Expr, relation: usize) -> Variable;

    /// Returns false if no table can have a statistics object. It is cheap.
    fn has_extended_statistics(&self) -> bool;

    /// Returns the statistics objects of a relation that `ANALYZE` has filled.
    fn extended_statistics(&self, relation: usize) -> Vec<Extended>;

    /// Returns whether the query's equalities make two expressions the same.
    fn are_equal(&self, a: &Expr, b: &Expr) -> bool;
}

/// What is known of a column, or of an expression on one relation.
#[derive(Clone, Default)]
pub struct Variable {
    /// The statistics hold plain values, also if the expression is a sort key.
    pub statistics: Option<Arc<ColumnStatistics>>,
    /// A column of a `VALUES` list also counts as unique.
    pub is_unique: bool,
    /// A policy or a `security_barrier` view hides some of the rows that the statistics describe.
    pub has_hidden_rows: bool,
    /// A table, and a B-tree with this first key and no predicate, whose ends are the least and the greatest value.
    pub index: Option<(Arc<Relation>, Arc<Relation>)>,
}

/// Where a condition is tested.
#[derive(Clone, Copy)]
pub enum Site {
    /// On the rows of whichever one relation it reads. A condition on several counts as that of an inner join.
    Any,
    /// On the rows of this relation. The columns of all others count as unknown constants.
    Scan(usize),
    Join(JoinSite),
}

#[derive(Clone, Copy)]
pub struct JoinSite {
    /// How the pairs are counted, which may differ from the join as written. It is never `Right`.
    pub kind: JoinKind,
    /// The kind of the join as written, and its sides.
    pub written: JoinKind,
    pub left: Relids,
    pub right: Relids,
    /// The least that must be joined on the right before this join.
    pub least_right: Relids,
}

/// The shares of one side of a merge join that lie before its first match, and up to its last.
#[derive(Clone, Copy)]
pub struct MergeRange {
    pub start: f64,
    pub end: f64,
}

/// Rounds a number of rows, which is never taken to be less than one.
pub fn clamp_rows(rows: f64) -> f64 {
    if rows.is_nan() { 1e100 } else { rows.round_ties_even().clamp(1.0, 1e100) }
}

#[derive(Clone, Copy)]
pub struct Count {
    pub value: f64,
    /// Whether a default had to stand in for statistics.
    pub is_guess: bool,
}

/// Keeps a share between none and all, whatever imported statistics say.
fn share(value: f64) -> f64 {
    if value.is_nan() { 0.0 } else { value.clamp(0.0, 1.0) }
}

/// Returns the share of rows that pass at least one of two independent tests.
fn either(a: f64, b: f64) -> f64 {
    a + b - a * b
}
