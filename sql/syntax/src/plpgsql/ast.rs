//! The tree of a PL/pgSQL body. A variable is known by its position in [`Program::variables`].

use std::sync::Arc;

use tuplock_base::{Severity, SqlState};

use crate::ast::{self, FetchDirection, QualifiedName, TypeName};

#[derive(Debug)]
pub struct Program {
    /// The variables that the caller gave come first, and then the declared ones.
    pub variables: Vec<Variable>,
    /// This is always a block.
    pub body: Statement,
    /// How many pieces of [`Sql`] it has.
    pub sql_count: usize,
    pub on_conflict: Conflict,
    pub print_strict_params: bool,
}

/// What a name means if it is both a variable and a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conflict {
    Error,
    UseVariable,
    UseColumn,
}

#[derive(Debug)]
pub struct Variable {
    pub name: String,
    pub ty: VariableType,
    /// `[]` follows `%TYPE` or `%ROWTYPE`.
    pub is_array: bool,
    pub collation: Option<QualifiedName>,
    pub constant: bool,
    pub not_null: bool,
    pub default: Option<Sql>,
    pub cursor: Option<BoundCursor>,
    pub line: u32,
}

#[derive(Debug)]
pub enum VariableType {
    /// The variable takes its type from whatever fills it: the caller, a loop or `CASE`.
    Given,
    Named(TypeName),
    /// `variable%TYPE` or `variable.field%TYPE`
    OfVariable(usize, Option<String>),
    OfColumn(QualifiedName, String),
    RowOf(QualifiedName),
}

#[derive(Debug)]
pub struct BoundCursor {
    pub query: Sql,
    pub parameters: Vec<usize>,
    pub scroll: Option<bool>,
}

/// A statement or an expression. An expression is a query without its `SELECT`.
#[derive(Debug)]
pub struct Sql {
    /// The id is less than [`Program::sql_count`].
    pub id: usize,
    pub kind: SqlKind,
    pub text: Arc<str>,
    pub statement: ast::Statement,
    /// The variables that its words may mean, innermost first.
    pub mentions: Vec<Mention>,
    /// This is set if the text is nothing but the name of a variable.
    pub variable: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SqlKind {
    Statement,
    Expression,
    /// The value of an assignment, whose text starts with the target.
    Assignment,
}

impl SqlKind {
    /// Returns what was parsed before the text, and so counts in the statement's positions.
    pub fn prefix(self) -> &'static str {
        if self == SqlKind::Statement { "" } else { "SELECT " }
    }
}

#[derive(Debug)]
pub struct Mention {
    /// The label of the block or loop that declares the variable.
    pub label: Option<String>,
    pub name: String,
    pub variable: usize,
}

#[derive(Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub line: u32,
    /// The context of an error calls the statement by this name.
    pub name: &'static str,
}

pub type Body = Vec<Statement>;

#[derive(Debug)]
pub enum StatementKind {
    Block(Block),
    Assign(Target, Sql),
    /// This also stands for `CASE`, which first puts its operand in a variable.
    If {
        operand: Option<(usize, Sql)>,
        branches: Vec<(Sql, Body)>,
        otherwise: Option<Body>,
    },
    Loop {
        label: Option<String>,
        kind: Box<Loop>,
        body: Body,
    },
    Jump {
        jump: Jump,
        label: Option<String>,
        condition: Option<Sql>,
    },
    Return(Option<Sql>),
    ReturnNext(Option<Sql>),
    ReturnQuery(Command),
    Raise(Box<Raise>),
    Assert {
        condition: Sql,
        message: Option<Sql>,
    },
    Run {
        command: Command,
        into: Option<Into>,
    },
    Perform(Sql),
    /// `CALL` or `DO`
    Call(Sql),
    Diagnostics(Vec<(Target, Diagnostic)>),
    Open {
        cursor: usize,
        how: Open,
    },
    /// `MOVE` has no targets.
    Fetch {
        cursor: usize,
        direction: fn(i64) -> FetchDirection,
        count: Count,
        targets: Vec<Target>,
    },
    Close(usize),
    EndTransaction {
        commit: bool,
        chain: bool,
    },
}

#[derive(Debug)]
pub struct Block {
    pub label: Option<String>,
    pub declared: Vec<usize>,
    pub body: Body,
    pub handlers: Vec<Handler>,
    /// A block with handlers has the variable `SQLSTATE` here, and `SQLERRM` after it.
    pub sqlstate: usize,
}

#[derive(Debug)]
pub struct Handler {
    /// `None` stands for `OTHERS`.
    pub conditions: Vec<Option<SqlState>>,
    pub body: Body,
}

/// A variable, or a part of one.
#[derive(Debug)]
pub struct Target {
    pub variable: usize,
    pub path: Vec<Step>,
}

#[derive(Debug)]
pub enum Step {
    Field(String),
    Element(Vec<Sql>),
    /// `[lower:upper]`, which is the last step.
    Slice(Box<[Option<Sql>; 2]>),
}

#[derive(Debug)]
pub struct Into {
    pub targets: Vec<Target>,
    pub strict: bool,
}

#[derive(Debug)]
pub enum Command {
    Static(Sql),
    /// `EXECUTE text USING arguments`
    Dynamic {
        text: Sql,
        arguments: Vec<Sql>,
    },
}

#[derive(Debug)]
pub enum Loop {
    Forever,
    While(Sql),
    Range { variable: usize, from: Box<Sql>, to: Box<Sql>, step: Option<Sql>, reverse: bool },
    Rows { targets: Vec<Target>, command: Command },
    Cursor { record: usize, cursor: usize, arguments: Vec<Sql> },
    Elements { targets: Vec<Target>, slice: usize, array: Sql },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Jump {
    Exit,
    Continue,
}

#[derive(Debug)]
pub enum Open {
    /// The arguments, in the order of the cursor's parameters.
    Bound(Vec<Sql>),
    For {
        command: Command,
        scroll: Option<bool>,
    },
}

#[derive(Debug)]
pub enum Count {
    Fixed(i64),
    Computed(Sql),
}

/// With nothing but a severity, it raises the error that is being handled.
#[derive(Debug)]
pub struct Raise {
    pub severity: Severity,
    /// The condition as it was written, and its code.
    pub condition: Option<(String, SqlState)>,
    pub format: Option<String>,
    pub arguments: Vec<Sql>,
    pub options: Vec<(Diagnostic, Sql)>,
}

/// What `GET DIAGNOSTICS` reads. From `SqlState` on, these are parts of an error, and most are options of `RAISE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Diagnostic {
    RowCount,
    RoutineOid,
    Context,
    SqlState,
    Message,
    Detail,
    Hint,
    Column,
    Constraint,
    DataType,
    Table,
    Schema,
    ErrorContext,
}

impl Diagnostic {
    /// Each item has its name in `GET DIAGNOSTICS`, and its name in `RAISE`.
    pub(super) const NAMES: [(Diagnostic, &str, &str); 13] = [
        (Self::RowCount, "row_count", ""),
        (Self::RoutineOid, "pg_routine_oid", ""),
        (Self::Context, "pg_context", ""),
        (Self::SqlState, "returned_sqlstate", "errcode"),
        (Self::Message, "message_text", "message"),
        (Self::Detail, "pg_exception_detail", "detail"),
        (Self::Hint, "pg_exception_hint", "hint"),
        (Self::Column, "column_name", "column"),
        (Self::Constraint, "constraint_name", "constraint"),
        (Self::DataType, "pg_datatype_name", "datatype"),
        (Self::Table, "table_name", "table"),
        (Self::Schema, "schema_name", "schema"),
        (Self::ErrorContext, "pg_exception_context", ""),
    ];

    pub fn option_name(self) -> &'static str {
        Self::NAMES[self as usize].2
    }
}
