//! Runs plans.
//!
//! Each operator is one `async fn` with plain loops, boxed once when it is opened. It hands over a row by filling
//! its slots in the frame and awaiting [`Output::emit`], which suspends it until its reader wants the next (see
//! [`rows`]). So rows are made one at a time, on demand, and any step of any operator can wait for a lock.

mod aggregate;
mod append;
mod catalog_rows;
mod cte;
mod domain;
mod eval;
mod group_table;
mod instead;
mod join;
mod kept;
mod load;
mod lock_rows;
mod materialize;
mod measure;
mod memoize;
mod merge;
mod modify;
mod motion;
mod policy_checks;
mod recheck;
mod row_expressions;
mod row_set;
mod rows;
mod scan;
mod set_calls;
mod set_operation;
mod shape;
mod sort;
mod subplan;
pub mod targets;
mod upsert;
mod waiting;
mod window;

use std::cell::{Cell, OnceCell, RefCell};
use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::rc::Rc;

use tuplock_backend::{Backend, ReadView};
use tuplock_base::{Oid, Result, error};
use tuplock_catalog::tree::{Source, SystemColumn};
use tuplock_planner::explain::Meters;
use tuplock_planner::{Operator, OperatorKind, Plan, Shared, Slot};
use tuplock_types::Datum;

pub use domain::DomainChecks;
pub use measure::prune_at_start;
pub use row_expressions::RowExpressions;
use row_set::RowSet;
use rows::{Output, Rows};
use targets::Targets;

use crate::active::{ActiveQueries, Use};
use crate::constraints::QueuedEvent;
use crate::prepared::RunningProducts;
use crate::table::RowVersion;

/// How many rows a reader takes at most, if a `LIMIT` says so. A sort then keeps no more than those.
type Bound = Option<usize>;

/// The state of one run of a plan.
struct Execution {
    backend: Rc<Backend>,
    shared: Rc<Shared>,
    parameters: Vec<Datum>,
    /// There is none where only expressions run.
    view: Option<ReadView>,
    /// Only a statement that changes rows has these.
    targets: Option<Rc<Targets>>,
    frame: RefCell<Vec<Datum>>,
    stack: RefCell<Vec<Datum>>,
    /// Tells a reader that its operator has stopped at a row, and not at a wait.
    has_row: Cell<bool>,
    kept: kept::Kept,
    ctes: RefCell<BTreeMap<Source, Rc<materialize::Store>>>,
    /// Checks that are due at the end of the statement.
    events: RefCell<Vec<QueuedEvent>>,
    /// On a segment, this is its part of a change.
    share: Option<Box<motion::Share>>,
    /// On a dispatcher, this is the segment whose copy of a replicated table is to be changed.
    pinned: Cell<Option<(Source, usize)>>,
    /// Only `EXPLAIN ANALYZE` has these.
    meters: OnceCell<Rc<Meters>>,
    /// A sample without `REPEATABLE` is the same each time that one statement reads it.
    sample_seed: OnceCell<u32>,
}

/// A plan that is being run, one row at a time.
pub struct Running {
    rows: Rows<'static>,
    execution: kept::OwnedExecution,
    plan: Rc<Plan>,
    /// What rules have put in the place of the plan.
    pub(crate) products: Option<Box<RunningProducts>>,
}

impl Running {
    pub fn new(
        backend: &Rc<Backend>,
        plan: Rc<Plan>,
        targets: Option<Rc<Targets>>,
        parameters: Vec<Datum>,
        view: ReadView,
    ) -> Running {
        let execution =
            Rc::new(Execution { targets, ..Execution::blank(backend, &plan.shared, parameters, Some(view)) });
        Running {
            rows: execution.detach(plan.root.clone()),
            execution: kept::OwnedExecution(execution),
            plan,
            products: None,
        }
    }

    /// Puts the next row in `row`. After the last, it checks the statement's foreign keys and returns false.
    pub async fn next(&mut self, row: &mut Vec<Datum>) -> Result<bool> {
        if let Some(products) = &mut self.products {
            return Box::pin(products.next(row)).await;
        }
        let snapshot = self.execution.view.as_ref().map(|view| view.snapshot.clone());
        let _in_use = ActiveQueries::of(&self.execution.backend).enter(Use::Plan(self.plan.clone(), snapshot));
        if self.rows.next(&self.execution).await? {
            row.clear();
            row.extend(self.plan.output.iter().map(|slot| self.execution.get(*slot)));
            return Ok(true);
        }
        self.execution.release();
        let events = self.execution.events.take();
        if !events.is_empty() {
            crate::constraints::end_of_statement(&self.execution.backend, events).await?;
        }
        Ok(false)
    }

    /// Has each operator counted and timed. It must be called before the first row.
    pub fn measure(&mut self, meters: &Rc<Meters>) {
        self.execution.meters.get_or_init(|| meters.clone());
    }

    pub fn plan(&self) -> Rc<Plan> {
        self.plan.clone()
    }

    pub async fn collect(mut self) -> Result<Vec<Vec<Datum>>> {
        let (mut rows, mut row) = (Vec::new(), Vec::new());
        while self.next(&mut row).await? {
            rows.push(std::mem::take(&mut row));
        }
        Ok(rows)
    }
}

impl Execution {
    fn new(
        backend: &Rc<Backend>,
        shared: &Rc<Shared>,
        parameters: Vec<Datum>,
        view: Option<ReadView>,
    ) -> Rc<Execution> {
        Rc::new(Execution::blank(backend, shared, parameters, view))
    }

    #[inline]
    fn blank(backend: &Rc<Backend>, shared: &Rc<Shared>, parameters: Vec<Datum>, view: Option<ReadView>) -> Execution {
        Execution {
            backend: backend.clone(),
            shared: shared.clone(),
            parameters,
            view,
            targets: None,
            frame: RefCell::new(vec![Datum::Null; shared.layout.size()]),
            stack: RefCell::default(),
            has_row: Cell::new(false),
            kept: kept::Kept::default(),
            ctes: RefCell::default(),
            events: RefCell::default(),
            share: None,
            pinned: Cell::new(None),
            meters: OnceCell::new(),
            sample_seed: OnceCell::new(),
        }
    }

    /// Starts an operator from its first row.
    fn open<'a>(self: &'a Rc<Self>, operator: &'a Operator) -> Rows<'a> {
        self.open_bounded(operator, None)
    }

    fn open_bounded<'a>(self: &'a Rc<Self>, operator: &'a Operator, bound: Bound) -> Rows<'a> {
        let bound = bound.filter(|_| operator.filter.is_empty());
        match self.meters.get() {
            Some(meters) => Rows::new(measure::run(self, operator, bound, meters.of(operator))),
            None => self.start(operator, bound, Output { execution: self, filter: &operator.filter, meter: None }),
        }
    }

    fn start<'a>(self: &'a Rc<Self>, operator: &'a Operator, bound: Bound, out: Output<'a>) -> Rows<'a> {
        use OperatorKind::*;
        match &operator.kind {
            One => Rows::new(async move { out.emit().await }),
            Scan(scan) => scan::open(out, scan),
            Append(append) => Rows::new(append::run(out, operator, append, bound)),
            Values { source, rows } => Rows::new(shape::values(out, *source, rows)),
            Functions { calls, ordinality, .. } => Rows::new(set_calls::in_from(out, operator, calls, *ordinality)),
            SetCalls { input, calls, wasted } => Rows::new(set_calls::in_targets(out, input, calls, wasted)),
            CteScan { source, cte, .. } => Rows::new(cte::scan(out, *source, *cte)),
            Subquery { input, .. } if out.filter.is_empty() => self.open_bounded(input, bound),
            Subquery { input, .. } => Rows::new(out.forward(self.open(input))),
            Materialize(input) => Rows::new(materialize::run(out, operator, input)),
            Memoize { .. } => Rows::new(memoize::run(out, operator)),
            Gate { input, conditions } => Rows::new(shape::gate(out, input, conditions, bound)),
            Join(join) => join::open(out, operator, join),
            Aggregate(aggregation) => Rows::new(aggregate::run(out, operator, aggregation)),
            Window(plan) => Rows::new(window::run(out, plan)),
            Project { input, columns } => Rows::new(shape::project(out, input, columns, bound)),
            Sort { input, keys, presorted: 0 } => Rows::new(sort::run(out, operator, input, keys, bound)),
            Sort { input, keys, presorted } => Rows::new(sort::incremental::run(out, input, keys, *presorted, bound)),
            Unique { input, keys } => Rows::new(shape::unique(out, input, keys)),
            LockRows { input, tables } if self.backend.is_distributed() => {
                Rows::new(motion::lock_rows(out, input, tables))
            }
            LockRows { input, tables } => Rows::new(lock_rows::run(out, input, tables)),
            Limit { input, offset, count, ties } => Rows::new(shape::limit(out, input, offset, count, ties)),
            SetOperation(operation) => Rows::new(set_operation::run(out, operator, operation)),
            With { input, ctes } => Rows::new(cte::with(out, input, ctes, bound)),
            Modify(plan) if let tuplock_catalog::RelationKind::System(catalog) = plan.relation.kind => {
                Rows::new(catalog_rows::modify(out, plan, catalog))
            }
            Modify(plan) if self.backend.is_distributed() => Rows::new(motion::modify(out, plan)),
            Modify(plan) => Rows::new(modify::run(out, plan)),
        }
    }

    /// Like [`Execution::open`], for rows that outlive the caller.
    fn detach(self: &Rc<Self>, operator: Rc<Operator>) -> Rows<'static> {
        let execution = self.clone();
        Rows::new(async move { execution.open(&operator).pass_through().await })
    }

    fn view(&self) -> Result<&ReadView> {
        required(self.view.as_ref())
    }

    fn get(&self, slot: Slot) -> Datum {
        self.frame.borrow()[slot.0].clone()
    }

    fn set(&self, slot: Slot, value: Datum) {
        self.frame.borrow_mut()[slot.0] = value;
    }

    fn save(&self, slots: &[Slot]) -> Vec<Datum> {
        let frame = self.frame.borrow();
        slots.iter().map(|slot| frame[slot.0].clone()).collect()
    }

    #[inline]
    fn restore(&self, slots: &[Slot], values: &[Datum]) {
        let mut frame = self.frame.borrow_mut();
        slots.iter().zip(values).for_each(|(slot, value)| frame[slot.0].assign(value));
    }

    fn clear(&self, slots: &[Slot]) {
        slots.iter().for_each(|slot| self.set(*slot, Datum::Null));
    }

    /// The slots that hold an operator's row.
    fn slots(&self, operator: &Operator) -> Vec<Slot> {
        self.shared.layout.slots_of(&operator.sources)
    }

    /// Fills the slots of a source, by asking for each column that is read.
    fn fill(&self, source: Source, mut value: impl FnMut(usize) -> Datum) {
        let mut frame = self.frame.borrow_mut();
        for (column, slot) in self.shared.layout.columns(source) {
            frame[slot.0] = value(*column);
        }
    }

    fn load(&self, source: Source, row: &[Datum]) {
        self.fill(source, |column| row.get(column).cloned().unwrap_or(Datum::Null));
    }

    /// Fills the slots of a source that is not a table. See [`Expr::presence`](tuplock_catalog::tree::Expr::presence).
    fn load_present(&self, source: Source, row: &[Datum]) {
        self.fill(source, |column| match row.get(column) {
            Some(value) => value.clone(),
            None if column == SystemColumn::TableOid.position() => Oid::INVALID.into(),
            None => Datum::Null,
        });
    }

    fn load_version(&self, source: Source, version: &RowVersion) {
        self.fill(source, |column| version.column(column));
    }

    /// Lets a long loop be cancelled, and lets other sessions on this thread run.
    #[inline]
    fn breathe(&self) -> impl Future<Output = Result<()>> {
        self.backend.proc.breathe()
    }

    fn sort_by<T>(&self, items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) -> impl Future<Output = Result<()>> {
        tuplock_storage::sort_by(&self.backend.proc, items, compare)
    }
}

fn required(view: Option<&ReadView>) -> Result<&ReadView> {
    view.ok_or_else(|| error!(INTERNAL_ERROR, "cannot read a table without a snapshot"))
}
