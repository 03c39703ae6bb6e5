//! The operators that a plan is made of.

mod scan;

use std::rc::Rc;
use std::sync::Arc;

use tuplock_catalog::Relation;
use tuplock_catalog::tree::{
    AggregateCall, Alias, GroupingSets, JoinKind, Order, RowLock, SetCall, SetOperator, Source,
};
use tuplock_types::Type;

pub use self::scan::*;
use crate::{Append, ModifyPlan, Program, Slot, WindowPlan};

pub struct Operator {
    pub kind: OperatorKind,
    /// Conditions on the rows that it yields, cheapest first.
    pub filter: Vec<Program>,
    /// The sources whose slots hold the row that it yields.
    pub sources: Vec<Source>,
    pub estimate: Estimate,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Estimate {
    pub rows: f64,
    /// The part of `cost` that is spent before the first row.
    pub startup: f64,
    pub cost: f64,
}

pub enum OperatorKind {
    /// Yields one row with no columns.
    One,
    Scan(Scan),
    Append(Append),
    Values {
        source: Source,
        rows: Vec<Vec<Program>>,
    },
    /// Yields the rows of the calls in step, for each input row. `alias` is that of a function in `FROM`.
    SetCalls {
        input: Rc<Operator>,
        calls: Vec<SetCallPlan>,
        ordinality: Option<Source>,
        alias: Option<Alias>,
        /// These are computed for nothing at the end of each input row's sets, as on PostgreSQL.
        wasted: Vec<Program>,
    },
    CteScan {
        source: Source,
        cte: Source,
        alias: Alias,
    },
    /// A subquery in `FROM`. A recheck takes its row as it was.
    Subquery {
        input: Rc<Operator>,
        alias: Alias,
    },
    /// Passes on the rows that pass the operator's filter.
    Filter(Rc<Operator>),
    /// Runs a function in `FROM` once, and keeps its rows for later scans.
    Once(Rc<Operator>),
    /// Runs its input only if conditions that read none of its rows hold.
    Gate {
        input: Rc<Operator>,
        conditions: Vec<Program>,
    },
    /// Runs `inner` anew for each row of `outer`.
    NestedLoop {
        kind: JoinKind,
        outer: Rc<Operator>,
        inner: Rc<Operator>,
        on: Vec<Program>,
    },
    HashJoin(HashJoin),
    Aggregate(Aggregation),
    Window(Box<WindowPlan>),
    Project {
        input: Rc<Operator>,
        columns: Vec<(Slot, Program)>,
    },
    Sort {
        input: Rc<Operator>,
        keys: Vec<(Program, Order)>,
    },
    /// Yields the first row of each set with equal keys.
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

/// With no keys, it is a loop over an inner side that is read once.
pub struct HashJoin {
    pub kind: JoinKind,
    pub outer: Rc<Operator>,
    /// The side that is kept in memory.
    pub inner: Rc<Operator>,
    pub keys: Vec<HashKey>,
    pub on: Vec<Program>,
}

pub struct HashKey {
    pub outer: Program,
    pub inner: Program,
    /// The condition that the two keys are equal.
    pub condition: Program,
}

pub struct Aggregation {
    pub input: Rc<Operator>,
    pub keys: Vec<Program>,
    pub source: Source,
    pub aggregates: Vec<AggregatePlan>,
    pub sets: Option<GroupingSets>,
}

pub struct AggregatePlan {
    pub call: AggregateCall,
    pub args: Vec<Program>,
    pub order_by: Vec<(Program, Order)>,
    /// For each sort key, the argument that it is, if any. It is then computed only once.
    pub sorted_args: Vec<Option<usize>>,
    pub filter: Option<Program>,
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

pub struct SetOperationPlan {
    pub source: Source,
    pub operator: SetOperator,
    pub all: bool,
    pub left: Subplan,
    pub right: Subplan,
}

/// A query that an operator or an expression runs for itself.
pub struct Subplan {
    pub root: Rc<Operator>,
    pub output: Vec<Slot>,
    /// Whether it reads a row of the query around it. If not, it runs once for the statement.
    pub correlated: bool,
    pub role: SubplanUse,
}

pub enum SubplanUse {
    /// A side of a set operation.
    Operand,
    Cte {
        name: String,
        modifies: bool,
    },
    Exists,
    Scalar,
    Row(Vec<Type>),
    /// The rows become an array of values of this type.
    Array(Type),
    /// `ANY` is true if its test is for some row. `ALL` is planned as `NOT ANY` of the opposite test.
    Any {
        test: Program,
        hashed: Option<Program>,
    },
}

impl Operator {
    /// Returns the operators that it reads, outer first.
    pub fn inputs(&self) -> Vec<&Operator> {
        use OperatorKind::*;
        match &self.kind {
            One | Scan(_) | Values { .. } | CteScan { .. } => Vec::new(),
            SetCalls { input, .. } | Subquery { input, .. } | Filter(input) | Once(input) | Gate { input, .. } => {
                vec![input]
            }
            Project { input, .. } | Sort { input, .. } | Unique { input, .. } | LockRows { input, .. } => vec![input],
            Limit { input, .. } | With { input, .. } | Aggregate(Aggregation { input, .. }) => vec![input],
            NestedLoop { outer, inner, .. } | HashJoin(self::HashJoin { outer, inner, .. }) => vec![outer, inner],
            SetOperation(operation) => vec![&operation.left.root, &operation.right.root],
            Window(window) => vec![&window.input],
            Modify(modify) => vec![&modify.input],
            Append(append) => append.members.iter().map(Rc::as_ref).collect(),
        }
    }
}

impl Estimate {
    /// Adds a cost for each row.
    pub(super) fn plus(self, per_row: f64) -> Estimate {
        Estimate { cost: self.cost + self.rows * per_row, ..self }
    }

    /// Returns the cost of its first `rows` rows.
    pub(super) fn cost_of(self, rows: Option<f64>) -> f64 {
        let fraction = rows.map_or(1.0, |rows| (rows / self.rows.max(1.0)).min(1.0));
        self.startup + (self.cost - self.startup) * fraction
    }
}
