//! From a typed tree to a plan: the order of the joins, and which index reads each table.
//!
//! The plan decides in which order rows are locked, so it aims to be the one that PostgreSQL would usually choose:
//! [`cost`] uses PostgreSQL's cost units and its guesses for tables without column statistics.
//!
//! A plan has no tuples that flow between its nodes. Each column that the statement reads has one slot in a frame
//! (see [`Layout`]). A scan fills the slots of its table, and any expression above it reads them there.

mod append;
mod context;
pub mod cost;
mod equivalence;
mod evaluation;
mod exclusion;
pub mod explain;
pub mod fold;
pub mod implication;
mod join;
mod layout;
mod list;
mod min_max;
mod modify;
mod node;
pub mod operation;
mod outer_join;
mod program;
mod prune;
mod pull_up;
mod push_down;
pub mod relids;
mod scan;
mod select;
pub mod selectivity;
pub mod size;
mod spread;
mod uses;
mod window;

use std::collections::BTreeMap;
use std::rc::Rc;

use tuplock_analyze::{Stop, sort_keys};
use tuplock_base::Result;
use tuplock_catalog::Catalog;
use tuplock_catalog::tree::{Expr, NodeMut, Query, Source};

pub use append::{Expansion, Pruning};
pub use context::PlannerContext;
pub use implication::{check_excludes_null, implies};
pub use layout::{Layout, Slot};
pub use modify::*;
pub use node::*;
pub use operation::Operation;
pub use program::{Op, Program};
pub use pull_up::drop_unread_ctes;
pub use spread::Spread;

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
    /// The relations in the order of PostgreSQL's range table, for `EXPLAIN`. Some are not in the plan, and some have
    /// no name.
    pub names: Vec<(Source, String)>,
}

struct Planner<'a> {
    context: &'a dyn PlannerContext,
    catalog: Rc<Catalog>,
    shared: Shared,
    expansion: &'a mut Expansion,
    /// Conditions that the statement does not spell out, for pruning, subqueries and the keys of system relations.
    implied: Vec<Expr>,
    /// The tables that stand alone in a side of `UNION ALL`.
    union_members: Vec<Source>,
}

/// Plans a query that has been through the rewriter. The caller holds the locks on its tables.
pub fn plan(context: &dyn PlannerContext, mut query: Query, expansion: &mut Expansion) -> Result<Plan, Stop> {
    let mut planner = Planner::new(context, expansion);
    sort_keys::add(&planner.catalog, None, NodeMut::Query(&mut query))?;
    pull_up::flatten(&mut query);
    push_down::drop_unread_columns(&mut query);
    fold::constants(context, NodeMut::Query(&mut query))?;
    let output = planner.shared.layout.slots(query.output, query.width);
    let root = planner.query(query)?;
    Ok(Plan { root, output, shared: Rc::new(planner.shared) })
}

/// Compiles expressions that stand outside any query, as defaults and constraints do.
pub fn expressions(context: &dyn PlannerContext, exprs: Vec<Expr>) -> Result<(Vec<Program>, Rc<Shared>)> {
    let mut expansion = Expansion::default();
    let mut planner = Planner::new(context, &mut expansion);
    let compile = |mut expr| {
        fold_constants(context, &mut expr)?;
        planner.program(expr).map_err(Stop::expect_failed)
    };
    let programs = exprs.into_iter().map(compile).collect::<Result<_>>()?;
    Ok((programs, Rc::new(planner.shared)))
}

/// Computes the parts of an expression that depend on no row.
pub fn fold_constants(context: &dyn PlannerContext, expr: &mut Expr) -> Result<()> {
    sort_keys::add(&context.catalog(), None, NodeMut::Expr(expr))?;
    fold::constants(context, NodeMut::Expr(expr))
}

impl<'a> Planner<'a> {
    fn new(context: &'a dyn PlannerContext, expansion: &'a mut Expansion) -> Planner<'a> {
        Planner {
            context,
            expansion,
            implied: Vec::new(),
            union_members: Vec::new(),
            catalog: context.catalog(),
            shared: Shared::default(),
        }
    }
}
