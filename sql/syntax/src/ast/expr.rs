//! Value expressions.

use std::borrow::Cow;

use super::{Ident, Indirection, JsonCall, QualifiedName, Query, TypeName};

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    /// The node's own token: the operator of `a + b`, the `::` of a cast. See also [`Expr::start`].
    pub at: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Literal(Literal),
    /// `$n`
    Parameter(u32),
    /// `a`, `t.a`, `s.t.a` and so on.
    Column(Vec<String>),
    /// `*` or `t.*`, with the names before the star.
    Star(Vec<String>),
    /// `DEFAULT`. The grammar allows it anywhere, so the binder must refuse it where it is out of place.
    Default,
    /// A prefix operator has no `left`. `!=` is `<>`. LIKE is `~~`, ILIKE `~~*` and SIMILAR TO `~`, each negated by
    /// a leading `!`, with the pattern in a call of `like_escape` or `similar_to_escape` where one is needed.
    Operator {
        op: Operator,
        left: Option<Box<Expr>>,
        right: Box<Expr>,
    },
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Not(Box<Expr>),
    /// `expr IS [NOT] test`, `ISNULL` and `NOTNULL`.
    Is {
        expr: Box<Expr>,
        test: IsTest,
        negated: bool,
    },
    /// `left IS [NOT] DISTINCT FROM right`. Against a bare NULL it becomes [`ExprKind::Is`].
    IsDistinct {
        left: Box<Expr>,
        right: Box<Expr>,
        negated: bool,
    },
    Between {
        expr: Box<Expr>,
        low: Box<Expr>,
        high: Box<Expr>,
        negated: bool,
        symmetric: bool,
    },
    InList {
        expr: Box<Expr>,
        list: Vec<Expr>,
        negated: bool,
    },
    /// `left op ANY (array)`
    QuantifiedArray {
        left: Box<Expr>,
        op: Operator,
        quantifier: Quantifier,
        array: Box<Expr>,
    },
    /// `left op ANY (query)`. `IN (query)` is `= ANY`, and `NOT IN (query)` is that under [`ExprKind::Not`].
    QuantifiedQuery {
        left: Box<Expr>,
        op: Operator,
        quantifier: Quantifier,
        query: Box<Query>,
    },
    /// `(query)`
    Subquery(Box<Query>),
    Exists(Box<Query>),
    /// `ARRAY(query)`
    ArrayQuery(Box<Query>),
    /// `ARRAY[a, b]`. Inner brackets are arrays too.
    Array(Vec<Expr>),
    /// `ROW(a, b)` or `(a, b)`
    Row(Vec<Expr>),
    /// `expr::type`, `CAST(expr AS type)` and `type 'text'`
    Cast {
        expr: Box<Expr>,
        to: Box<TypeName>,
    },
    Collate {
        expr: Box<Expr>,
        collation: Box<QualifiedName>,
    },
    /// Subscripts and field selections.
    Indirection {
        expr: Box<Expr>,
        path: Vec<Indirection>,
    },
    Case {
        operand: Option<Box<Expr>>,
        branches: Vec<CaseBranch>,
        otherwise: Option<Box<Expr>>,
    },
    /// This also holds the functions with a syntax of their own, in `pg_catalog`: `extract(field, x)`, `substring(x,
    /// from, for)`, `btrim`, `ltrim`, `rtrim`, `position(string, part)`, `overlay`, `timezone(zone, x)`, `overlaps`,
    /// `normalize`, `is_normalized`, `pg_collation_for` and `system_user`.
    Call(Box<Call>),
    Json(Box<JsonCall>),
    Coalesce(Vec<Expr>),
    Greatest(Vec<Expr>),
    Least(Vec<Expr>),
    NullIf(Box<Expr>, Box<Expr>),
    ValueFunction(ValueFunction),
    /// `MERGE_ACTION()`
    MergeAction,
    /// `CURRENT OF cursor`, only as the whole WHERE clause of UPDATE or DELETE.
    CurrentOf(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Null,
    Bool(bool),
    /// The type is `int4` if the number fits, and else `int8`. A minus before a number is part of it.
    Integer(i64),
    /// Any other number, as written but without underscores. A huge integer keeps its `0x`, `0o` or `0b`.
    Numeric(String),
    String(String),
    /// `B'01'` as `b01`, and `X'1f'` as `x1f`.
    Bits(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Operator {
    /// The schema is written as `OPERATOR(schema.op)`.
    pub schema: Option<Box<str>>,
    pub name: Cow<'static, str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IsTest {
    Null,
    True,
    False,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    Any,
    All,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CaseBranch {
    pub when: Expr,
    pub then: Expr,
    pub at: u32,
}

/// The functions that are called without parentheses. The number is a precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueFunction {
    CurrentDate,
    CurrentTime(Option<i32>),
    CurrentTimestamp(Option<i32>),
    LocalTime(Option<i32>),
    LocalTimestamp(Option<i32>),
    CurrentRole,
    CurrentUser,
    User,
    SessionUser,
    CurrentCatalog,
    CurrentSchema,
}

impl ValueFunction {
    /// Returns the keyword, which also names its result column.
    pub fn name(self) -> &'static str {
        match self {
            Self::CurrentDate => "current_date",
            Self::CurrentTime(_) => "current_time",
            Self::CurrentTimestamp(_) => "current_timestamp",
            Self::LocalTime(_) => "localtime",
            Self::LocalTimestamp(_) => "localtimestamp",
            Self::CurrentRole => "current_role",
            Self::CurrentUser => "current_user",
            Self::User => "user",
            Self::SessionUser => "session_user",
            Self::CurrentCatalog => "current_catalog",
            Self::CurrentSchema => "current_schema",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub name: QualifiedName,
    pub args: Vec<Expr>,
    /// The names of the last `arg_names.len()` arguments, from `name => value`.
    pub arg_names: Vec<Ident>,
    /// The last argument is marked `VARIADIC`.
    pub variadic: bool,
    /// The call has a syntax of its own, as `TRIM(LEADING FROM s)` has.
    pub sql_syntax: bool,
    /// `count(*)`
    pub star: bool,
    pub distinct: bool,
    pub order_by: Vec<SortKey>,
    /// `order_by` is that of `WITHIN GROUP`.
    pub within_group: bool,
    pub filter: Option<Expr>,
    pub over: Option<Box<Over>>,
}

impl Call {
    pub fn plain(name: QualifiedName, args: Vec<Expr>) -> Self {
        Call {
            name,
            args,
            arg_names: Vec::new(),
            variadic: false,
            sql_syntax: false,
            star: false,
            distinct: false,
            order_by: Vec::new(),
            within_group: false,
            filter: None,
            over: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Over {
    /// `OVER w`
    Named(Ident),
    /// `OVER (...)`
    Window(Window),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Window {
    /// The window that this one copies: `(w ORDER BY a)`.
    pub base: Option<String>,
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<SortKey>,
    pub frame: Option<Box<Frame>>,
    pub at: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    pub unit: FrameUnit,
    pub start: FrameBound,
    pub end: FrameBound,
    pub exclude: FrameExclusion,
    /// `end` was written.
    pub between: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameUnit {
    Range,
    Rows,
    Groups,
}

impl FrameUnit {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Range => "RANGE",
            Self::Rows => "ROWS",
            Self::Groups => "GROUPS",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum FrameBound {
    UnboundedPreceding,
    Preceding(Expr),
    CurrentRow,
    Following(Expr),
    UnboundedFollowing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameExclusion {
    NoOthers,
    CurrentRow,
    Group,
    Ties,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SortKey {
    pub expr: Expr,
    /// `USING <` is ascending and `USING >` descending.
    pub direction: Option<Direction>,
    pub nulls: Option<NullsOrder>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Ascending,
    Descending,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NullsOrder {
    First,
    Last,
}

impl Expr {
    /// Returns the leftmost token, where PostgreSQL points an error about the expression as a whole.
    pub fn start(&self) -> u32 {
        use ExprKind::*;
        let (mut node, mut start) = (self, self.at);
        loop {
            let first = match &node.kind {
                Operator { left, .. } => left.as_deref(),
                And(args) | Or(args) => args.first(),
                Call(call) => call.args.first(),
                Json(call) => call.args.first(),
                IsDistinct { left, .. } | QuantifiedArray { left, .. } | QuantifiedQuery { left, .. } => Some(&**left),
                Not(expr) | Is { expr, .. } | Between { expr, .. } | InList { expr, .. } => Some(&**expr),
                Cast { expr, .. } | Collate { expr, .. } | Indirection { expr, .. } => Some(&**expr),
                _ => None,
            };
            let Some(first) = first else { return start };
            (node, start) = (first, start.min(first.at));
        }
    }
}
