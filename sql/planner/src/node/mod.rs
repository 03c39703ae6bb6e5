//! The operators that a plan is made of.

mod grouping;
mod join;
mod programs;
mod row_order;
mod scan;
mod set;
mod subplan;

use std::rc::Rc;
use std::sync::Arc;

use tuplock_catalog::Relation;
use tuplock_catalog::tree::{Alias, Order, RowLock, SetCall, Source, Var};

pub use self::grouping::*;
pub use self::join::*;
pub use self::scan::*;
pub use self::set::*;
pub use self::subplan::*;
use crate::{ModifyPlan, Program, Slot};

/// Among an operator's `columns`, this stands for the whole row of a source that is no table.
pub const WHOLE_ROW: usize = usize::MAX;

pub struct Operator {
    pub kind: OperatorKind,
    /// Conditions on the rows that it yields, in the order in which they are tested. Any kind may have them.
    pub filter: Vec<Program>,
    /// The sources whose slots hold the row that it yields.
    pub sources: Vec<Source>,
    /// For a scan of any kind, an append or a join: the columns that the operators above need, in PostgreSQL's order.
    pub columns: Option<Rc<[Var]>>,
    pub estimate: Estimate,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Estimate {
    pub rows: f64,
    /// The bytes in a row.
    pub width: f64,
    /// The part of `cost` that is spent before the first row.
    pub startup: f64,
    pub cost: f64,
    /// How many operators here and below are turned off by a setting. Fewer always win, whatever the cost.
    pub disabled: u32,
}

pub type SortKeys = Vec<(Program, Order)>;

pub enum OperatorKind {
    /// Yields one row with no columns.
    One,
    Scan(Scan),
    Append(Append),
    Values {
        source: Source,
        rows: Vec<Vec<Program>>,
    },
    /// Yields the rows of calls in `FROM` in step. They are called again only if their arguments may have changed.
    Functions {
        calls: Vec<SetCallPlan>,
        ordinality: Option<Source>,
        alias: Alias,
    },
    /// Yields the rows of calls in the targets in step, for each input row.
    SetCalls {
        input: Rc<Operator>,
        calls: Vec<SetCallPlan>,
        /// These are computed for nothing at the end of each input row's sets, as on PostgreSQL.
        wasted: Vec<Program>,
    },
    CteScan {
        source: Source,
        cte: Source,
        alias: Alias,
    },
    /// A subquery in `FROM`, or a side of a set operation. A recheck takes its row as it was.
    Subquery {
        input: Rc<Operator>,
        alias: Alias,
        /// The query has this many targets, including those that only sorting needs.
        targets: usize,
    },
    /// Runs its input only if conditions that read none of its rows hold.
    Gate {
        input: Rc<Operator>,
        conditions: Vec<Program>,
    },
    Join(Join),
    /// Keeps the rows that it has read so far, for when it runs again.
    Materialize(Rc<Operator>),
    /// Keeps its input's rows for each value of `keys`, which are all that the input reads of the outer row.
    Memoize {
        input: Rc<Operator>,
        keys: Vec<Program>,
        /// Keys count as the same only if they are identical, and not if they are merely equal.
        is_binary: bool,
        /// The reader takes no more than one row.
        is_single_row: bool,
    },
    Aggregate(Aggregation),
    Window(Box<WindowPlan>),
    /// Computes columns of one source, which is the last of the operator's.
    Project {
        input: Rc<Operator>,
        columns: Vec<(Slot, Program)>,
    },
    /// The input is in the order of the first `presorted` keys already. If there are any, the sort is incremental.
    Sort {
        input: Rc<Operator>,
        keys: SortKeys,
        presorted: usize,
    },
    /// Yields the first row of each run with equal keys.
    Unique {
        input: Rc<Operator>,
        keys: Vec<Program>,
    },
    LockRows {
        input: Rc<Operator>,
        tables: Vec<LockedTable>,
    },
    Limit {
        input: Rc<Operator>,
        offset: Option<Program>,
        count: Option<Program>,
        ties: Vec<Program>,
    },
    /// `INTERSECT`, `EXCEPT`, or a recursive union. Any other union is an `Append`.
    SetOperation(SetOperationPlan),
    /// Owns the CTEs that its input reads.
    With {
        input: Rc<Operator>,
        ctes: Vec<Source>,
    },
    Modify(Box<ModifyPlan>),
}

pub struct SetCallPlan {
    pub call: SetCall,
    pub args: Vec<Program>,
}

pub struct LockedTable {
    pub source: Source,
    pub relation: Arc<Relation>,
    pub lock: RowLock,
    pub tid: Slot,
    /// Where the input says which partition or child has the row.
    pub table: Option<Slot>,
    /// With segments, this slot says which one has the row, and the counts in `limit` add up to the rows wanted.
    pub segment: Option<Slot>,
    pub limit: Vec<Program>,
}

impl Operator {
    /// Returns the operators that it reads, outer first.
    pub fn inputs(&self) -> Vec<&Operator> {
        use OperatorKind::*;
        match &self.kind {
            One | Scan(_) | Values { .. } | Functions { .. } | CteScan { .. } => Vec::new(),
            SetCalls { input, .. } | Subquery { input, .. } | Gate { input, .. } => vec![input],
            Materialize(input) | Memoize { input, .. } => vec![input],
            Project { input, .. } | Sort { input, .. } | Unique { input, .. } | LockRows { input, .. } => vec![input],
            Limit { input, .. } | With { input, .. } | Aggregate(Aggregation { input, .. }) => vec![input],
            Join(join) => vec![&join.outer, &join.inner],
            SetOperation(operation) => vec![&operation.left.root, &operation.right.root],
            Window(window) => vec![&window.input],
            Modify(modify) => vec![&modify.input],
            Append(append) => append.members.iter().map(Rc::as_ref).collect(),
        }
    }
}
