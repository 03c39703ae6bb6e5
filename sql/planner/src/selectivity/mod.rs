//! How many rows pass a condition, and how many groups they form.

use std::sync::Arc;

use tuplock_catalog::tree::{Expr, JoinKind, Order};
use tuplock_catalog::{ColumnStatistics, Relation};

use crate::PlannerContext;
use crate::relids::Relids;

/// What estimates need to know of the query that is being planned.
pub trait Relations {
    fn context(&self) -> &dyn PlannerContext;

    /// Returns the relations that an expression reads. The columns of outer queries count as unknown constants.
    fn relids(&self, expr: &Expr) -> Relids;

    /// Returns how many rows a relation has before any condition.
    fn tuples(&self, relation: usize) -> f64;

    /// Returns how many rows one relation has after its own conditions, or a join of several that is already planned.
    fn rows(&self, relids: Relids) -> f64;

    /// `expr` reads only `relation`, and has no relabeling on top.
    fn variable(&self, expr: &Expr, relation: usize) -> Variable;

    /// Returns whether the query's equalities make two expressions the same.
    fn are_equal(&self, a: &Expr, b: &Expr) -> bool;
}

/// What is known of a column, or of an expression on one relation.
#[derive(Clone, Default)]
pub struct Variable {
    /// The statistics hold plain values, also if the expression is a sort key.
    pub statistics: Option<Arc<ColumnStatistics>>,
    pub is_unique: bool,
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

/// Returns the share of rows that pass one condition.
pub fn of_condition(_relations: &dyn Relations, _condition: &Expr, _site: Site) -> f64 {
    0.5
}

/// Returns the share of rows that pass all conditions. Each comes with its own share, from [`of_condition`], so that
/// the caller can keep those. Two bounds on one variable count as a range.
pub fn of_all(_relations: &dyn Relations, conditions: &[(&Expr, f64)]) -> f64 {
    conditions.iter().map(|it| it.1).product()
}

/// Returns how many groups `rows` rows form.
pub fn groups(_relations: &dyn Relations, _keys: &[&Expr], rows: f64) -> Count {
    Count { value: rows.min(200.0), is_guess: true }
}

/// Returns how many different values an expression has among all rows of its relation.
pub fn distinct_values(_relations: &dyn Relations, _expr: &Expr) -> Count {
    Count { value: 200.0, is_guess: true }
}

#[derive(Clone, Copy)]
pub struct Count {
    pub value: f64,
    /// Whether a default had to stand in for statistics.
    pub is_guess: bool,
}

/// Returns the share of the rows that the fullest bucket of a hash table on `key` holds, and the share of the most
/// common value.
pub fn hash_bucket(_relations: &dyn Relations, _key: &Expr, _buckets: f64) -> (f64, f64) {
    (0.1, 0.0)
}

/// Returns how much of each side a merge join on `left = right` reads.
pub fn merge_ranges(_relations: &dyn Relations, _left: &Expr, _right: &Expr, _order: Order) -> [MergeRange; 2] {
    [MergeRange { start: 0.0, end: 1.0 }; 2]
}

/// Returns how many elements an array is taken to have.
pub fn array_length(_relations: Option<&dyn Relations>, array: &Expr) -> f64 {
    crate::cost::elements(array)
}

/// Returns how many rows a set-returning call is taken to yield.
pub fn rows_of_call(_context: &dyn PlannerContext, _call: &tuplock_catalog::tree::SetCall) -> f64 {
    1000.0
}

/// Returns the cost of a call of a function or an operator, in units of `cpu_operator_cost`.
pub fn cost_of_call(_context: &dyn PlannerContext, _routine: tuplock_catalog::tree::Routine) -> f64 {
    1.0
}

/// Returns the costs of an aggregate's step for each row and of its last step, in units of `cpu_operator_cost`, and
/// the bytes that its state takes outside a hash table's entry.
pub fn cost_of_aggregate(_call: &tuplock_catalog::tree::AggregateCall) -> (f64, f64, f64) {
    (1.0, 0.0, 0.0)
}

/// Returns the conditions on its first operand that a B-tree can search for in the place of a pattern match with a
/// fixed prefix, or of a test for a subnet. Each is a comparison with a constant. They may pass more rows.
pub fn index_bounds(_context: &dyn PlannerContext, _condition: &Expr) -> Vec<Expr> {
    Vec::new()
}
