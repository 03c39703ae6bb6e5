//! Queries and what they read from.

use tuplock_base::Oid;
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::GroupItem;
use tuplock_types::{Type, Volatility};

use super::{Expr, JoinSpelling, Modify, Node, Order, Routine, RowLock, Source, Spelling, Var, Window};
use crate::privileges::Privileges;

/// The clauses, in the order in which they apply.
#[derive(Clone, PartialEq)]
pub struct Query {
    /// The columns of this source are the targets.
    pub output: Source,
    pub ctes: Vec<Cte>,
    pub from: From,
    pub filter: Option<Expr>,
    pub grouping: Option<Grouping>,
    pub windows: Vec<Window>,
    /// Set-returning calls in the targets. Those of one level run in step, and read only earlier levels.
    pub set_calls: Vec<Vec<SetCall>>,
    /// The result's columns, then expressions that only sorting needs.
    pub targets: Vec<Target>,
    /// How many targets are in the result.
    pub width: usize,
    pub order_by: Vec<SortKey>,
    /// The targets by which rows count as duplicates.
    pub distinct: Option<Vec<usize>>,
    /// This is set if those targets were written as `DISTINCT ON`.
    pub distinct_on: Option<DistinctOn>,
    pub offset: Option<Expr>,
    pub limit: Option<Expr>,
    pub with_ties: bool,
    /// The query has its own `FOR UPDATE`, so it locks its rows even if the query around it drops them.
    pub has_locking_clause: bool,
    /// The query stands for a function in `FROM`, which is called even if nothing reads its value.
    pub is_call: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub struct DistinctOn {
    /// How many of the query's sort keys are those of its `ORDER BY`.
    pub written_sort_keys: usize,
}

/// The definition of a view, which numbers its sources from 1.
#[derive(Clone)]
pub struct StoredQuery {
    pub query: Query,
    pub sources: u32,
}

#[derive(Clone, PartialEq)]
pub struct Target {
    pub name: String,
    pub expr: Expr,
    /// The table and column that the target shows unchanged. Clients are told of them.
    pub origin: Option<(Oid, usize)>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct SortKey {
    pub target: usize,
    pub order: Order,
}

/// A query in `WITH`, known by its output.
#[derive(Clone, PartialEq)]
pub struct Cte {
    pub name: String,
    pub query: Query,
    /// The choice as it was written, or `None` for the planner to choose.
    pub materialized: Option<bool>,
    /// The query's own names for the columns that a list after the name has renamed.
    pub hidden_names: Vec<String>,
    /// The query stands in a `WITH RECURSIVE`, whether or not it reads itself.
    pub is_recursive: bool,
    pub traversal: Option<Box<super::Traversal>>,
}

/// After grouping, a `Var` of the input reads the first row of the group.
#[derive(Clone, PartialEq)]
pub struct Grouping {
    pub keys: Vec<Expr>,
    /// The columns of this source are the aggregates.
    pub source: Source,
    pub aggregates: Vec<AggregateCall>,
    pub having: Option<Expr>,
    pub sets: Option<GroupingSets>,
}

/// Several ways to group the same rows, each by some of the keys, which are known here by their positions.
#[derive(Clone, PartialEq)]
pub struct GroupingSets {
    /// This source has the calls as columns, then the keys. A key is null in the sets that leave it out.
    pub source: Source,
    pub written: Vec<GroupItem<usize>>,
    pub distinct: bool,
    pub sets: Vec<Vec<usize>>,
    /// The arguments of each `GROUPING()`.
    pub calls: Vec<Vec<usize>>,
}

impl GroupingSets {
    pub fn key(&self, position: usize) -> Var {
        Var { source: self.source, column: self.calls.len() + position }
    }
}

impl Grouping {
    /// Whether the query has `GROUP BY`.
    pub fn is_written(&self) -> bool {
        !self.keys.is_empty() || self.sets.is_some()
    }
}

#[derive(Clone, PartialEq)]
pub struct AggregateCall {
    pub routine: Routine,
    /// For an ordered-set aggregate, these are the direct arguments.
    pub args: Vec<Expr>,
    pub distinct: bool,
    pub order_by: Vec<(Expr, Order)>,
    pub filter: Option<Expr>,
    pub ty: Type,
}

/// A call that yields rows.
#[derive(Clone, PartialEq)]
pub struct SetCall {
    /// This source has the columns of the rows that the call yields.
    pub source: Source,
    pub routine: Routine,
    pub args: Vec<Expr>,
    pub columns: Vec<Type>,
    /// Set if the function yields values of a composite type, or records that a list defines, which are spread over
    /// the columns.
    pub spread: Option<Spread>,
    pub spelling: Option<Spelling>,
}

impl SetCall {
    /// Whether the function itself is volatile, ignoring its arguments.
    pub fn is_volatile(&self) -> bool {
        self.routine.signature().volatility == Volatility::Volatile
    }

    /// Those among a query's calls that `exprs` read, directly or through others.
    pub fn read_by<'a>(levels: &'a [Vec<SetCall>], exprs: &[Expr]) -> Vec<&'a SetCall> {
        let mut found: Vec<&SetCall> = Vec::new();
        for call in levels.iter().rev().flatten() {
            let mut readers = exprs.iter().chain(found.iter().flat_map(|it| &it.args));
            if readers.any(|expr| Node::Expr(expr).outer_sources().contains(&call.source)) {
                found.push(call);
            }
        }
        found
    }
}

#[derive(Clone, PartialEq)]
pub struct Spread {
    pub ty: Type,
    pub fields: std::sync::Arc<[tuplock_types::Field]>,
}

#[derive(Clone, PartialEq)]
pub enum From {
    /// One row with no columns.
    Nothing,
    Table(Table),
    Query {
        query: Box<Query>,
        alias: Alias,
    },
    /// Reads the CTE whose output is `cte`, or the last round of a recursive union.
    Cte {
        source: Source,
        cte: Source,
        alias: Alias,
    },
    /// The calls run in step. `ordinality` has one column, which counts the rows.
    Functions {
        calls: Vec<SetCall>,
        ordinality: Option<Source>,
        alias: Alias,
    },
    Values {
        source: Source,
        rows: Vec<Vec<Expr>>,
    },
    SetOperation(Box<SetOperation>),
    Join(Box<Join>),
    /// Yields a row for each one that it changes, so `RETURNING` is the target list of an ordinary query.
    Modify(Box<Modify>),
}

/// The names that the statement gave to a source and its columns.
#[derive(Clone, Default, PartialEq)]
pub struct Alias {
    pub name: String,
    pub columns: Vec<String>,
}

/// Any relation. The rewriter replaces a view with its query.
#[derive(Clone, PartialEq)]
pub struct Table {
    pub source: Source,
    pub oid: Oid,
    pub alias: Option<String>,
    /// The names that the alias gives, each with its column's position.
    pub column_aliases: Vec<(usize, String)>,
    pub mode: LockMode,
    pub row_lock: Option<RowLock>,
    pub privileges: Privileges,
    /// The owner of the view that reads it, who needs the privileges in place of the current user.
    pub read_by: Option<Oid>,
    /// `ONLY`: without its children.
    pub only: bool,
    pub sample: Option<Box<Sample>>,
}

/// `TABLESAMPLE`
#[derive(Clone, PartialEq)]
pub struct Sample<Value = Expr> {
    /// `SYSTEM` takes or leaves whole pages, and `BERNOULLI` single rows.
    pub takes_pages: bool,
    pub percent: Value,
    pub seed: Option<Value>,
}

impl<Value> Sample<Value> {
    pub fn method(&self) -> &'static str {
        if self.takes_pages { "system" } else { "bernoulli" }
    }
}

#[derive(Clone, PartialEq)]
pub struct Join {
    pub kind: JoinKind,
    pub left: From,
    pub right: From,
    pub on: Option<Expr>,
    pub spelling: JoinSpelling,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    /// The left rows that have a match. The planner makes these of `IN` and `EXISTS`.
    Semi,
    /// The left rows that have no match.
    Anti,
}

/// Both sides have the same column types.
#[derive(Clone, PartialEq)]
pub struct SetOperation {
    pub source: Source,
    pub operator: SetOperator,
    pub all: bool,
    pub left: Query,
    pub right: Query,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetOperator {
    Union,
    /// The right side runs again on its own new rows, which it reads as `cte`, until there are none.
    RecursiveUnion {
        cte: Source,
    },
    Intersect,
    Except,
}

impl Query {
    /// `SELECT targets FROM from`.
    pub fn new(output: Source, from: From, targets: Vec<Target>) -> Query {
        Query {
            output,
            ctes: Vec::new(),
            from,
            filter: None,
            grouping: None,
            windows: Vec::new(),
            set_calls: Vec::new(),
            width: targets.len(),
            targets,
            order_by: Vec::new(),
            distinct: None,
            distinct_on: None,
            offset: None,
            limit: None,
            with_ties: false,
            has_locking_clause: false,
            is_call: false,
        }
    }

    /// The targets that are in the result.
    pub fn columns(&self) -> &[Target] {
        &self.targets[..self.width]
    }

    /// An expression that reads one of its targets from outside.
    pub fn column(&self, column: usize) -> Expr {
        let Expr { ty, typmod, .. } = self.targets[column].expr;
        Expr::var(Var { source: self.output, column }, ty, typmod)
    }

    pub fn calls_windows(&self) -> bool {
        self.windows.iter().any(|window| !window.calls.is_empty())
    }

    /// The set-returning calls that it groups by. They come before the grouping, and the others after it.
    pub fn grouped_sets(&self) -> Vec<Source> {
        let keys = self.grouping.as_ref().map_or(&[][..], |it| &it.keys);
        SetCall::read_by(&self.set_calls, keys).iter().map(|call| call.source).collect()
    }

    /// Whether each row of its input makes one row of targets, whatever the other rows are.
    pub fn keeps_rows(&self) -> bool {
        self.grouping.is_none() && !self.calls_windows() && self.set_calls.is_empty()
    }

    /// Whether it only filters and projects what it reads.
    pub fn is_simple(&self) -> bool {
        self.ctes.is_empty()
            && self.keeps_rows()
            && self.order_by.is_empty()
            && self.distinct.is_none()
            && self.offset.is_none()
            && self.limit.is_none()
    }

    /// The source through which a recursive union reads its own rows.
    pub fn last_round(&self) -> Option<Source> {
        let From::SetOperation(operation) = &self.from else { return None };
        if let SetOperator::RecursiveUnion { cte } = operation.operator { Some(cte) } else { None }
    }

    pub fn modify(&self) -> Option<&Modify> {
        if let From::Modify(modify) = &self.from { Some(modify) } else { None }
    }
}

impl Table {
    /// A relation as a plain `SELECT` names it.
    pub fn read(source: Source, oid: Oid) -> Table {
        let (alias, column_aliases, row_lock, read_by, only, sample) = Default::default();
        let (mode, privileges) = (crate::locks::SELECT, Privileges::SELECT);
        Table { source, oid, alias, column_aliases, mode, row_lock, privileges, read_by, only, sample }
    }
}

impl Target {
    pub fn new(name: impl Into<String>, expr: Expr) -> Target {
        Target { name: name.into(), expr, origin: None }
    }
}

impl From {
    pub fn join(kind: JoinKind, left: From, right: From, on: Option<Expr>) -> From {
        match (kind, left, right, on) {
            (JoinKind::Inner, From::Nothing, only, None) | (JoinKind::Inner, only, From::Nothing, None) => only,
            (kind, left, right, on) => {
                From::Join(Box::new(Join { kind, left, right, on, spelling: JoinSpelling::default() }))
            }
        }
    }

    /// Takes it out of a tree that is being rebuilt.
    pub fn take(&mut self) -> From {
        std::mem::replace(self, From::Nothing)
    }

    /// The sources that it shows to its query, from left to right.
    pub fn sources(&self) -> Vec<Source> {
        match self {
            From::Nothing => Vec::new(),
            From::Table(Table { source, .. }) | From::Cte { source, .. } | From::Values { source, .. } => vec![*source],
            From::Query { query, .. } => vec![query.output],
            From::Functions { calls, ordinality, .. } => calls.iter().map(|it| it.source).chain(*ordinality).collect(),
            From::SetOperation(operation) => vec![operation.source],
            From::Join(join) => [join.left.sources(), join.right.sources()].concat(),
            From::Modify(modify) => [modify.input.sources(), modify.results.all().to_vec()].concat(),
        }
    }
}

impl AggregateCall {
    /// Whether any argument, sort key or filter of the call is volatile.
    pub fn is_volatile(&self) -> bool {
        self.args.iter().chain(self.order_by.iter().map(|(key, _)| key)).chain(&self.filter).any(Expr::is_volatile)
    }
}

impl JoinKind {
    /// Whether an outer row with no match is in the result.
    pub fn keeps_outer(self) -> bool {
        matches!(self, JoinKind::Left | JoinKind::Full | JoinKind::Anti)
    }

    pub fn keeps_inner(self) -> bool {
        matches!(self, JoinKind::Right | JoinKind::Full)
    }

    pub fn stops_at_a_match(self) -> bool {
        matches!(self, JoinKind::Semi | JoinKind::Anti)
    }
}
