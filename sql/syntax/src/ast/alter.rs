//! ALTER of relations, schemas and databases.

use super::{ColumnDefinition, Constraint, DropBehavior, Expr, GeneratedWhen, Ident, Identity, NamedOption};
use super::{ObjectKind, Persistence, QualifiedName, Relation, RoleSpec, SequenceOption, Set, TypeName};

/// ALTER TABLE, INDEX, SEQUENCE, VIEW or MATERIALIZED VIEW.
#[derive(Clone, Debug, PartialEq)]
pub struct AlterRelation {
    pub kind: ObjectKind,
    pub relation: Relation,
    pub if_exists: bool,
    pub change: RelationChange,
}

#[derive(Clone, Debug, PartialEq)]
pub enum RelationChange {
    Actions(Vec<AlterAction>),
    Rename(String),
    RenameColumn {
        from: String,
        to: String,
    },
    RenameConstraint {
        from: String,
        to: String,
    },
    SetSchema(String),
    SequenceOptions(Vec<SequenceOption>),
    /// An index is attached without a bound.
    Attach {
        partition: QualifiedName,
        bound: Option<super::PartitionBound>,
    },
    Detach {
        partition: QualifiedName,
        mode: DetachMode,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DetachMode {
    AtOnce,
    Concurrently,
    Finalize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum AlterAction {
    AddColumn {
        column: Box<ColumnDefinition>,
        if_not_exists: bool,
    },
    DropColumn {
        column: String,
        if_exists: bool,
        behavior: DropBehavior,
    },
    AlterColumn {
        column: Ident,
        change: ColumnChange,
    },
    /// `ALTER COLUMN 1 SET STATISTICS` applies to an index. `None` stands for `DEFAULT`.
    SetStatisticsByNumber {
        column: i16,
        target: Option<i32>,
    },
    AddConstraint(Box<Constraint>),
    AlterConstraint(AlterConstraint),
    ValidateConstraint(String),
    DropConstraint {
        name: String,
        if_exists: bool,
        behavior: DropBehavior,
    },
    SetOptions(Vec<NamedOption>),
    ResetOptions(Vec<NamedOption>),
    /// `None` stands for `SET WITHOUT CLUSTER`.
    ClusterOn(Option<String>),
    SetPersistence(Persistence),
    /// `None` stands for `DEFAULT`.
    SetAccessMethod(Option<String>),
    SetTablespace(String),
    ForeignOptions(Vec<super::OptionChange>),
    SetWithoutOids,
    RowSecurity(bool),
    ForceRowSecurity(bool),
    Inherit(QualifiedName),
    NoInherit(QualifiedName),
    /// `None` stands for `NOT OF`.
    OfType(Option<QualifiedName>),
    EnableRule {
        name: String,
        firing: super::Firing,
    },
    EnableTriggers {
        triggers: super::TriggerChoice,
        firing: super::Firing,
    },
    Owner(RoleSpec),
    ReplicaIdentity(ReplicaIdentity),
}

#[derive(Clone, Debug, PartialEq)]
pub enum ColumnChange {
    Type {
        type_name: Box<TypeName>,
        collation: Option<QualifiedName>,
        using: Option<Expr>,
    },
    SetDefault(Expr),
    DropDefault,
    SetNotNull,
    DropNotNull,
    SetExpression(Expr),
    DropExpression {
        if_exists: bool,
    },
    AddIdentity(Identity),
    /// `SET GENERATED`, `SET` of a sequence option, and `RESTART`.
    SetIdentity {
        when: Option<GeneratedWhen>,
        options: Vec<SequenceOption>,
    },
    DropIdentity {
        if_exists: bool,
    },
    /// `None` stands for `DEFAULT`.
    SetStatistics(Option<i32>),
    SetOptions(Vec<NamedOption>),
    ResetOptions(Vec<NamedOption>),
    /// The word may be `default`.
    SetStorage(String),
    /// The word may be `default`.
    SetCompression(String),
    ForeignOptions(Vec<super::OptionChange>),
}

/// None leaves an attribute as it is.
#[derive(Clone, Debug, PartialEq)]
pub struct AlterConstraint {
    pub name: String,
    pub deferral: Option<Deferral>,
    pub enforced: Option<bool>,
    pub inherit: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deferral {
    NotDeferrable,
    InitiallyImmediate,
    InitiallyDeferred,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ReplicaIdentity {
    Default,
    Full,
    Nothing,
    Index(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum SchemaChange {
    Rename(String),
    Owner(RoleSpec),
}

#[derive(Clone, Debug, PartialEq)]
pub enum DatabaseChange {
    Rename(String),
    Owner(RoleSpec),
    RefreshCollationVersion,
    /// The options are those of CREATE DATABASE. `SET TABLESPACE` is the option `tablespace`.
    Options(Vec<NamedOption>),
    Set(Set),
}

#[derive(Clone, Debug, PartialEq)]
pub enum ExtensionChange {
    Update { version: Option<String> },
    SetSchema(String),
}
