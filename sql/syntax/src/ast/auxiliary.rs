//! Aggregates, and the auxiliary objects: operators, casts, statistics objects and event triggers.

use super::{DropBehavior, Expr, Firing, FromItem, FunctionName, Parameter, QualifiedName, RoleSpec, TypeName};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum AuxiliaryKind {
    Operator,
    Cast,
    Statistics,
    EventTrigger,
}

impl AuxiliaryKind {
    pub fn noun(self) -> &'static str {
        ["operator", "cast", "statistics object", "event trigger"][self as usize]
    }

    /// The tags of `CREATE`, `ALTER` and `DROP`.
    fn tags(self) -> [&'static str; 3] {
        match self {
            Self::Operator => ["CREATE OPERATOR", "ALTER OPERATOR", "DROP OPERATOR"],
            Self::Cast => ["CREATE CAST", "ALTER CAST", "DROP CAST"],
            Self::Statistics => ["CREATE STATISTICS", "ALTER STATISTICS", "DROP STATISTICS"],
            Self::EventTrigger => ["CREATE EVENT TRIGGER", "ALTER EVENT TRIGGER", "DROP EVENT TRIGGER"],
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateAggregate {
    pub or_replace: bool,
    pub name: QualifiedName,
    /// This is `None` in the old syntax, where the attribute `basetype` gives the input.
    pub parameters: Option<Vec<Parameter>>,
    /// How many parameters stand before `ORDER BY`, if that is written.
    pub direct: Option<usize>,
    pub attributes: Vec<Attribute>,
}

/// `name = value` in the definition of an aggregate or an operator. The name decides what kind of value it has.
#[derive(Clone, Debug, PartialEq)]
pub struct Attribute {
    pub name: String,
    pub value: Option<AttributeValue>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum AttributeValue {
    /// The name of a function or an operator.
    Name(QualifiedName),
    Type(TypeName),
    Text(String),
}

/// How a statement names an existing auxiliary object.
#[derive(Clone, Debug, PartialEq)]
pub enum AuxiliaryName {
    Operator { name: QualifiedName, left: Option<TypeName>, right: TypeName },
    Cast { from: TypeName, to: TypeName },
    Statistics(QualifiedName),
    EventTrigger(String),
}

impl AuxiliaryName {
    pub fn kind(&self) -> AuxiliaryKind {
        match self {
            Self::Operator { .. } => AuxiliaryKind::Operator,
            Self::Cast { .. } => AuxiliaryKind::Cast,
            Self::Statistics(_) => AuxiliaryKind::Statistics,
            Self::EventTrigger(_) => AuxiliaryKind::EventTrigger,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum AuxiliaryStatement {
    CreateOperator { name: QualifiedName, attributes: Vec<Attribute> },
    CreateCast(Box<CreateCast>),
    CreateStatistics(CreateStatistics),
    CreateEventTrigger(CreateEventTrigger),
    Alter { name: AuxiliaryName, if_exists: bool, change: AuxiliaryChange },
    Drop { kind: AuxiliaryKind, names: Vec<AuxiliaryName>, if_exists: bool, behavior: DropBehavior },
}

impl AuxiliaryStatement {
    pub fn tag(&self) -> &'static str {
        match self {
            Self::CreateOperator { .. } => AuxiliaryKind::Operator.tags()[0],
            Self::CreateCast(_) => AuxiliaryKind::Cast.tags()[0],
            Self::CreateStatistics(_) => AuxiliaryKind::Statistics.tags()[0],
            Self::CreateEventTrigger(_) => AuxiliaryKind::EventTrigger.tags()[0],
            Self::Alter { name, .. } => name.kind().tags()[1],
            Self::Drop { kind, .. } => kind.tags()[2],
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum AuxiliaryChange {
    Rename(String),
    Owner(RoleSpec),
    SetSchema(String),
    /// `ALTER OPERATOR ... SET`
    Attributes(Vec<Attribute>),
    /// `SET STATISTICS`, where -1 stands for the default.
    Target(i32),
    Firing(Firing),
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateCast {
    pub from: TypeName,
    pub to: TypeName,
    pub method: CastMethod,
    pub context: CastContext,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CastMethod {
    Function(FunctionName),
    InOut,
    /// `WITHOUT FUNCTION`
    Binary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CastContext {
    Implicit,
    Assignment,
    Explicit,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateStatistics {
    pub name: Option<QualifiedName>,
    pub if_not_exists: bool,
    pub kinds: Vec<String>,
    pub keys: Vec<Expr>,
    pub from: Vec<FromItem>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateEventTrigger {
    pub name: String,
    pub event: String,
    /// Each `variable IN (values)` of `WHEN`.
    pub filters: Vec<(String, Vec<String>)>,
    pub function: QualifiedName,
}
