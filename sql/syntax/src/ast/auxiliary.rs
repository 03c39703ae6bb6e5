//! Aggregates, and the auxiliary objects, such as operators, casts, statistics objects and event triggers.

use super::external::*;
use super::{
    DropBehavior, Expr, Firing, FromItem, FunctionName, NamedOption, Parameter, QualifiedName, RoleSpec, TypeName,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum AuxiliaryKind {
    Operator,
    Cast,
    Statistics,
    EventTrigger,
    Wrapper,
    Server,
    UserMapping,
    Publication,
    PublishedTable,
    PublishedSchema,
    Tablespace,
}

impl AuxiliaryKind {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Operator => "operator",
            Self::Cast => "cast",
            Self::Statistics => "statistics object",
            Self::EventTrigger => "event trigger",
            Self::Wrapper => "foreign-data wrapper",
            Self::Server => "server",
            Self::UserMapping => "user mapping",
            Self::Publication => "publication",
            Self::PublishedTable => "publication relation",
            Self::PublishedSchema => "publication namespace",
            Self::Tablespace => "tablespace",
        }
    }

    /// What messages about privileges call it.
    pub fn full_noun(self) -> &'static str {
        if self == Self::Server { "foreign server" } else { self.noun() }
    }

    /// The tags of `CREATE`, `ALTER` and `DROP`.
    pub(super) fn tags(self) -> [&'static str; 3] {
        match self {
            Self::Operator => ["CREATE OPERATOR", "ALTER OPERATOR", "DROP OPERATOR"],
            Self::Cast => ["CREATE CAST", "ALTER CAST", "DROP CAST"],
            Self::Statistics => ["CREATE STATISTICS", "ALTER STATISTICS", "DROP STATISTICS"],
            Self::EventTrigger => ["CREATE EVENT TRIGGER", "ALTER EVENT TRIGGER", "DROP EVENT TRIGGER"],
            Self::Wrapper => ["CREATE FOREIGN DATA WRAPPER", "ALTER FOREIGN DATA WRAPPER", "DROP FOREIGN DATA WRAPPER"],
            Self::Server => ["CREATE SERVER", "ALTER SERVER", "DROP SERVER"],
            Self::UserMapping => ["CREATE USER MAPPING", "ALTER USER MAPPING", "DROP USER MAPPING"],
            Self::Publication | Self::PublishedTable | Self::PublishedSchema => {
                ["CREATE PUBLICATION", "ALTER PUBLICATION", "DROP PUBLICATION"]
            }
            Self::Tablespace => ["CREATE TABLESPACE", "ALTER TABLESPACE", "DROP TABLESPACE"],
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
    Operator {
        name: QualifiedName,
        left: Option<TypeName>,
        right: TypeName,
    },
    Cast {
        from: TypeName,
        to: TypeName,
    },
    Statistics(QualifiedName),
    /// An object that is in no schema.
    Bare(AuxiliaryKind, String),
}

impl AuxiliaryName {
    pub fn kind(&self) -> AuxiliaryKind {
        match self {
            Self::Operator { .. } => AuxiliaryKind::Operator,
            Self::Cast { .. } => AuxiliaryKind::Cast,
            Self::Statistics(_) => AuxiliaryKind::Statistics,
            Self::Bare(kind, _) => *kind,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum AuxiliaryStatement {
    CreateOperator { name: QualifiedName, attributes: Vec<Attribute> },
    CreateCast(Box<CreateCast>),
    CreateStatistics(CreateStatistics),
    CreateEventTrigger(CreateEventTrigger),
    CreateWrapper(String, WrapperClauses),
    AlterWrapper(String, WrapperClauses),
    CreateServer(CreateServer),
    UserMapping(UserMappingStatement),
    CreatePublication(CreatePublication),
    CreateTablespace(CreateTablespace),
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
            Self::CreateWrapper(..) => AuxiliaryKind::Wrapper.tags()[0],
            Self::AlterWrapper(..) => AuxiliaryKind::Wrapper.tags()[1],
            Self::CreateServer(_) => AuxiliaryKind::Server.tags()[0],
            Self::UserMapping(it) => match it.action {
                MappingAction::Create { .. } => AuxiliaryKind::UserMapping.tags()[0],
                MappingAction::Alter => AuxiliaryKind::UserMapping.tags()[1],
                MappingAction::Drop { .. } => AuxiliaryKind::UserMapping.tags()[2],
            },
            Self::CreatePublication(_) => AuxiliaryKind::Publication.tags()[0],
            Self::CreateTablespace(_) => AuxiliaryKind::Tablespace.tags()[0],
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
    Server {
        version: Option<Option<String>>,
        options: Vec<OptionChange>,
    },
    Members(MemberAction, Vec<Published>),
    /// These two are for publications and tablespaces.
    SetOptions(Vec<NamedOption>),
    ResetOptions(Vec<NamedOption>),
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
