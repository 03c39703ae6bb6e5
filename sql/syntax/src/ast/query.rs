//! SELECT, VALUES and set operations.

use super::{Expr, Ident, QualifiedName, Relation, SortKey, Statement, TypeName, Window};

/// Parentheses leave no trace: `(SELECT a FROM t ORDER BY a) LIMIT 1` is one query with both clauses.
#[derive(Clone, Debug, PartialEq)]
pub struct Query {
    pub with: Option<With>,
    pub body: QueryBody,
    pub order_by: Vec<SortKey>,
    /// `LIMIT ALL` is a NULL literal.
    pub limit: Option<Box<Expr>>,
    pub offset: Option<Box<Expr>>,
    /// `FETCH FIRST n ROWS WITH TIES`
    pub with_ties: bool,
    pub locking: Vec<LockingClause>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum QueryBody {
    /// This also stands for `TABLE t`.
    Select(Box<Select>),
    Values(Vec<Vec<Expr>>),
    SetOperation {
        op: SetOperator,
        all: bool,
        left: Box<Query>,
        right: Box<Query>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SetOperator {
    Union,
    Intersect,
    Except,
}

/// `SELECT ... INTO` is not here: it is parsed as [`CreateTableAs`](super::CreateTableAs).
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Select {
    pub distinct: Option<Distinct>,
    pub targets: Vec<Target>,
    pub from: Vec<FromItem>,
    pub filter: Option<Expr>,
    pub group_by: Vec<GroupItem>,
    /// `GROUP BY DISTINCT`
    pub distinct_sets: bool,
    pub having: Option<Expr>,
    pub windows: Vec<(String, Window)>,
}

/// An item of `GROUP BY`, whose keys are `K`.
#[derive(Clone, Debug, PartialEq)]
pub enum GroupItem<K = Expr> {
    /// `a`, `(a, b)` or `()`
    Keys(Vec<K>),
    Rollup(Vec<Vec<K>>),
    /// The number is the position of `CUBE` in the text.
    Cube(Vec<Vec<K>>, u32),
    Sets(Vec<GroupItem<K>>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Distinct {
    Rows,
    On(Vec<Expr>),
}

/// An item of a select list or of RETURNING.
#[derive(Clone, Debug, PartialEq)]
pub struct Target {
    pub expr: Expr,
    pub alias: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct With {
    pub recursive: bool,
    pub ctes: Vec<Cte>,
    pub at: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cte {
    pub name: Ident,
    pub columns: Vec<String>,
    /// `[NOT] MATERIALIZED`
    pub materialized: Option<bool>,
    /// A query, INSERT, UPDATE, DELETE or MERGE.
    pub statement: Statement,
    pub search: Option<Box<Search>>,
    pub cycle: Option<Box<Cycle>>,
}

/// `SEARCH DEPTH FIRST BY columns SET sequence`
#[derive(Clone, Debug, PartialEq)]
pub struct Search {
    pub is_breadth_first: bool,
    pub columns: Vec<String>,
    pub sequence: String,
    pub at: u32,
}

/// `CYCLE columns SET mark TO value DEFAULT value USING path`
#[derive(Clone, Debug, PartialEq)]
pub struct Cycle {
    pub columns: Vec<String>,
    pub mark: String,
    pub values: Option<[Expr; 2]>,
    pub path: String,
    pub at: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FromItem {
    Table { relation: Relation, alias: Option<Alias>, sample: Option<Box<TableSample>> },
    Subquery { lateral: bool, query: Box<Query>, alias: Option<Alias> },
    Function(Box<FromFunction>),
    Join(Box<Join>),
}

/// `TABLESAMPLE method (arguments) REPEATABLE (seed)`
#[derive(Clone, Debug, PartialEq)]
pub struct TableSample {
    pub method: QualifiedName,
    pub arguments: Vec<Expr>,
    pub seed: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Alias {
    pub name: String,
    pub columns: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FromFunction {
    pub lateral: bool,
    /// A call, or a form such as `COALESCE(...)` or `CURRENT_DATE`.
    pub call: Expr,
    pub ordinality: bool,
    pub alias: Option<Alias>,
    /// `AS t (a int, b text)`, for a function that returns `record`.
    pub column_definitions: Vec<(Ident, TypeName)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Join {
    pub kind: JoinKind,
    pub left: FromItem,
    pub right: FromItem,
    pub condition: JoinCondition,
    /// `(a JOIN b ON ...) AS alias`
    pub alias: Option<Alias>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
}

#[derive(Clone, Debug, PartialEq)]
pub enum JoinCondition {
    Cross,
    Natural,
    On(Expr),
    Using { columns: Vec<String>, alias: Option<String> },
}

#[derive(Clone, Debug, PartialEq)]
pub struct LockingClause {
    pub strength: LockStrength,
    /// The binder must refuse a qualified name.
    pub of: Vec<QualifiedName>,
    pub wait: LockWait,
}

/// The strengths run from weakest to strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LockStrength {
    KeyShare,
    Share,
    NoKeyUpdate,
    Update,
}

impl LockStrength {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::KeyShare => "FOR KEY SHARE",
            Self::Share => "FOR SHARE",
            Self::NoKeyUpdate => "FOR NO KEY UPDATE",
            Self::Update => "FOR UPDATE",
        }
    }
}

/// Of several clauses on one table, the greatest applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LockWait {
    Block,
    SkipLocked,
    NoWait,
}

impl From<QueryBody> for Query {
    fn from(body: QueryBody) -> Self {
        Query {
            with: None,
            body,
            order_by: Vec::new(),
            limit: None,
            offset: None,
            with_ties: false,
            locking: Vec::new(),
        }
    }
}
