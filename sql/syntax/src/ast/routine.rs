//! Functions, procedures and triggers.

use super::{Deferral, DropBehavior, Expr, ObjectKind, QualifiedName, RoleSpec, Set, Statement, TypeName};

/// CREATE FUNCTION or PROCEDURE. `RETURNS TABLE` is a set, with its columns among the parameters.
#[derive(Clone, Debug, PartialEq)]
pub struct CreateFunction {
    pub kind: ObjectKind,
    pub or_replace: bool,
    pub name: QualifiedName,
    pub parameters: Vec<Parameter>,
    pub result: Option<DeclaredType>,
    pub returns_set: bool,
    pub language: Option<String>,
    pub body: Option<FunctionBody>,
    pub options: Vec<FunctionOption>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub name: Option<String>,
    pub mode: ParameterMode,
    /// This is false if the mode is `IN` by default.
    pub has_written_mode: bool,
    pub ty: DeclaredType,
    pub default: Option<Expr>,
    pub at: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterMode {
    In,
    Out,
    InOut,
    Variadic,
    /// A column of `RETURNS TABLE`.
    Table,
}

impl ParameterMode {
    pub fn is_input(self) -> bool {
        !matches!(self, Self::Out | Self::Table)
    }

    pub fn is_output(self) -> bool {
        !matches!(self, Self::In | Self::Variadic)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum DeclaredType {
    Named(TypeName),
    /// `table.column%TYPE`
    OfColumn {
        table: QualifiedName,
        column: String,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum FunctionBody {
    Text(Source),
    /// `RETURN expr`
    Return(Expr),
    /// `BEGIN ATOMIC ... END`
    Atomic {
        statements: Vec<Statement>,
        /// Says for each statement whether it was written as `RETURN`.
        returns: Vec<bool>,
    },
}

/// Code in a string constant.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub text: String,
    /// Where the text starts in the statement, if it stands there unchanged.
    pub at: Option<u32>,
}

/// The parser has refused a list that gives one option twice, `SET` aside.
#[derive(Clone, Debug, PartialEq)]
pub enum FunctionOption {
    Volatility(Volatility),
    Strict(bool),
    SecurityDefiner(bool),
    Leakproof(bool),
    Parallel(Parallel),
    Cost(f32),
    Rows(f32),
    Set(Set),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Volatility {
    Immutable,
    Stable,
    Volatile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parallel {
    Safe,
    Restricted,
    Unsafe,
}

/// How a statement names an existing function.
#[derive(Clone, Debug, PartialEq)]
pub struct FunctionName {
    /// Function, Procedure or Routine.
    pub kind: ObjectKind,
    pub name: QualifiedName,
    pub parameters: Option<Vec<Parameter>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AlterFunction {
    pub function: FunctionName,
    pub change: FunctionChange,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FunctionChange {
    Options(Vec<FunctionOption>),
    Rename(String),
    Owner(RoleSpec),
    SetSchema(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct DropFunctions {
    pub kind: ObjectKind,
    pub functions: Vec<FunctionName>,
    pub if_exists: bool,
    pub behavior: DropBehavior,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateTrigger {
    pub or_replace: bool,
    pub name: String,
    pub table: QualifiedName,
    pub timing: TriggerTiming,
    pub events: Vec<TriggerEvent>,
    /// `UPDATE OF`
    pub columns: Vec<String>,
    /// Only a constraint trigger has this.
    pub deferral: Option<Deferral>,
    /// The `FROM` of a constraint trigger.
    pub referenced: Option<QualifiedName>,
    pub old_table: Option<String>,
    pub new_table: Option<String>,
    pub for_each_row: bool,
    pub condition: Option<Expr>,
    pub function: QualifiedName,
    pub arguments: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TriggerTiming {
    Before,
    After,
    InsteadOf,
}

impl TriggerTiming {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Before => "BEFORE",
            Self::After => "AFTER",
            Self::InsteadOf => "INSTEAD OF",
        }
    }
}

/// The events are in the order in which a trigger's definition lists them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TriggerEvent {
    Insert,
    Delete,
    Update,
    Truncate,
}

impl TriggerEvent {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Insert => "INSERT",
            Self::Delete => "DELETE",
            Self::Update => "UPDATE",
            Self::Truncate => "TRUNCATE",
        }
    }
}

/// How a statement names a trigger or a policy, which belong to a table.
#[derive(Clone, Debug, PartialEq)]
pub struct TriggerName {
    pub name: String,
    pub table: QualifiedName,
}

/// Which triggers `ENABLE TRIGGER` or `DISABLE TRIGGER` is about.
#[derive(Clone, Debug, PartialEq)]
pub enum TriggerChoice {
    Named(String),
    User,
    /// This includes the triggers that check foreign keys and deferrable constraints.
    All,
}

/// Under which values of `session_replication_role` a trigger fires.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Firing {
    Origin,
    Replica,
    Always,
    Disabled,
}

impl Firing {
    pub fn is_enabled(self, is_replica: bool) -> bool {
        self == Firing::Always || self == if is_replica { Firing::Replica } else { Firing::Origin }
    }
}
