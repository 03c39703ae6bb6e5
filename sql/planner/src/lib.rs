//! From a typed tree to a plan: the order of the joins, and which index reads each table.
//!
//! The plan decides in which order rows are locked, so it is chosen as PostgreSQL chooses its own, from the same
//! statistics and at the same costs. Each query goes through four stages:
//!
//! 1. `prepare` merges its subqueries into it and simplifies its joins.
//! 2. `search` finds the paths for its relations and joins, with the help of [`selectivity`].
//! 3. `build` makes operators of those that are left.
//! 4. `upper` adds grouping, windows, sorts and limits, and keeps the best plans.
//!
//! A plan has no tuples that flow between its nodes. Each column that the statement reads has one slot in a frame
//! (see [`Layout`]). A scan fills the slots of its table, and any expression above it reads them there.

mod build;
mod comparison;
mod context;
mod cost;
pub mod explain;
pub mod fold;
mod hash_size;
pub mod implication;
mod layout;
mod list;
mod modify;
mod narrowing;
mod node;
pub mod operation;
mod outcome;
mod planner;
mod prepare;
mod program;
mod prune;
pub mod relids;
mod rescan;
mod search;
pub mod selectivity;
pub mod size;
mod spread;
mod subquery;
mod upper;
mod user_aggregate;
mod uses;

use std::collections::BTreeMap;
use std::rc::Rc;

use tuplock_analyze::{Stop, sort_keys};
use tuplock_base::Result;
use tuplock_catalog::tree::{Expr, Node, NodeMut, Query, Source};

pub use context::PlannerContext;
pub use hash_size::{HashSize, hash_memory};
pub use implication::{check_excludes_null, implies};
pub use layout::{Layout, Slot};
pub use modify::*;
pub use node::*;
pub use operation::Operation;
pub use planner::Expansion;
pub use prepare::drop_unread_ctes;
pub use program::{Op, Program};
pub use prune::{PartitionLevel, Pruning};
pub use rescan::{Part, Rescans};
pub use spread::Spread;
pub use user_aggregate::{Step, StepsPlan, UserAggregatePlan};

use outcome::Demand;
use planner::Planner;

/// A plan for a whole statement. It holds no state of any one execution.
pub struct Plan {
    pub root: Rc<Operator>,
    /// The slots that hold each result row.
    pub output: Vec<Slot>,
    pub shared: Rc<Shared>,
}

/// What all operators and expressions of a statement share.
#[derive(Default)]
pub struct Shared {
    pub layout: Layout,
    /// Subqueries in expressions, and CTEs, by their output.
    pub subplans: BTreeMap<Source, Subplan>,
    pub rescans: Rescans,
    /// The relations in the order of PostgreSQL's range table, for `EXPLAIN`. Some are not in the plan, and some have
    /// no name.
    pub names: Vec<(Source, String)>,
}

/// How much of a result is likely to be read.
#[derive(Clone, Copy)]
pub enum Reading {
    Whole,
    /// A cursor may stop early, so the first rows count for more.
    ByCursor,
}

/// Plans a query that has been through the rewriter. The caller holds the locks on its tables.
pub fn plan(
    context: &dyn PlannerContext,
    mut query: Query,
    reading: Reading,
    expansion: &mut Expansion,
) -> Result<Plan, Stop> {
    sort_keys::add(&context.catalog(), None, NodeMut::Query(&mut query))?;
    prepare::add_presence_columns(&mut query);
    let planner = Planner::new(context, &[Node::Query(&query)], std::mem::take(expansion));
    let output = planner.slots(query.output, query.width);
    let fraction = match (reading, planner.settings.cursor_tuple_fraction) {
        (Reading::Whole, _) | (_, 1.0) => 0.0,
        (Reading::ByCursor, share) => share.max(f64::MIN_POSITIVE),
    };
    let outcome = planner.query(query, &Demand { fraction, ..Demand::default() });
    *expansion = planner.expansion.take();
    let root = outcome?.best(fraction).root.clone();
    planner.choose_subplans(&root);
    let mut shared = planner.into_shared();
    shared.rescans = Rescans::of(&root, &shared);
    Ok(Plan { root, output, shared: Rc::new(shared) })
}

/// Compiles expressions that stand outside any query, as defaults and constraints do.
pub fn expressions(context: &dyn PlannerContext, exprs: Vec<Expr>) -> Result<(Vec<Program>, Rc<Shared>)> {
    let planner = Planner::new(context, &exprs.iter().map(Node::Expr).collect::<Vec<_>>(), Expansion::default());
    let compile = |mut expr| {
        fold_constants(context, &mut expr)?;
        planner.program(expr).map_err(Stop::expect_failed)
    };
    let programs = exprs.into_iter().map(compile).collect::<Result<_>>()?;
    Ok((programs, Rc::new(planner.into_shared())))
}

/// Computes the parts of an expression that depend on no row.
pub fn fold_constants(context: &dyn PlannerContext, expr: &mut Expr) -> Result<()> {
    sort_keys::add(&context.catalog(), None, NodeMut::Expr(expr))?;
    fold::constants(context, NodeMut::Expr(expr))
}
