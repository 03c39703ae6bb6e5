//! CREATE, DROP and COMMENT.

use super::{Direction, Expr, Ident, NamedOption, NullsOrder, QualifiedName, Query, Relation};
use super::{RoleSpec, Statement, TextSearchKind, TypeName};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectKind {
    Table,
    Index,
    Sequence,
    View,
    MaterializedView,
    ForeignTable,
    Auxiliary(super::AuxiliaryKind),
    Schema,
    Database,
    Role,
    Extension,
    Collation,
    TextSearch(TextSearchKind),
    Type,
    Domain,
    Language,
    /// Its name is its number.
    LargeObject,
    Function,
    Procedure,
    Aggregate,
    /// A function or a procedure.
    Routine,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Persistence {
    Permanent,
    Unlogged,
    Temporary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DropBehavior {
    Restrict,
    Cascade,
}

/// What CREATE TABLE, CREATE TABLE AS and CREATE MATERIALIZED VIEW all say about the new relation.
#[derive(Clone, Debug, PartialEq)]
pub struct NewTable {
    pub name: QualifiedName,
    pub persistence: Persistence,
    pub if_not_exists: bool,
    pub access_method: Option<String>,
    pub options: Vec<NamedOption>,
    pub on_commit: Option<OnCommit>,
    pub tablespace: Option<String>,
    pub distributed: Option<Distributed>,
}

/// Cloudberry's clause. A server without segments reports a syntax error at its first word.
#[derive(Clone, Debug, PartialEq)]
pub struct Distributed {
    pub by: DistributedBy,
    pub word: String,
    pub at: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum DistributedBy {
    Columns(Vec<String>),
    Randomly,
    Replicated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnCommit {
    PreserveRows,
    DeleteRows,
    Drop,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateTable {
    pub table: NewTable,
    /// A typed table has the columns of this type.
    pub of_type: Option<QualifiedName>,
    pub elements: Vec<TableElement>,
    /// These are the tables in INHERITS, or with `bound` the one in PARTITION OF.
    pub parents: Vec<QualifiedName>,
    pub bound: Option<PartitionBound>,
    pub key: Option<PartitionBy>,
    pub foreign: Option<super::ForeignClause>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PartitionBy {
    pub strategy: PartitionStrategy,
    /// No key has a direction.
    pub keys: Vec<IndexElement>,
    pub classic: Option<ClassicPartitions>,
}

/// Cloudberry's list of partitions after the key. A server without segments reports a syntax error at its start.
#[derive(Clone, Debug, PartialEq)]
pub struct ClassicPartitions {
    pub ranges: Vec<ClassicRange>,
    pub at: u32,
}

/// `START (1) END (7) EVERY (3)`
#[derive(Clone, Debug, PartialEq)]
pub struct ClassicRange {
    pub start: Expr,
    pub end: Expr,
    pub every: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartitionStrategy {
    Range,
    List,
    Hash,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PartitionBound {
    pub values: BoundValues,
    pub at: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum BoundValues {
    /// MINVALUE and MAXVALUE are read as columns.
    Range {
        from: Vec<Expr>,
        to: Vec<Expr>,
    },
    List(Vec<Expr>),
    Hash {
        modulus: u32,
        remainder: u32,
    },
    Default,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TableElement {
    Column(ColumnDefinition),
    /// A partition's column has its parent's type, whatever `type_name` says.
    ColumnOptions(ColumnDefinition),
    Constraint(Constraint),
    Like {
        source: QualifiedName,
        including: Vec<LikeOption>,
    },
}

/// What LIKE copies, once ALL and EXCLUDING are worked out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LikeOption {
    Comments,
    Compression,
    Constraints,
    Defaults,
    Generated,
    Identity,
    Indexes,
    Statistics,
    Storage,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ColumnDefinition {
    pub foreign_options: Vec<super::OptionChange>,
    pub name: Ident,
    pub type_name: TypeName,
    /// The word may be `default`.
    pub storage: Option<String>,
    /// The word may be `default`.
    pub compression: Option<String>,
    pub collation: Option<QualifiedName>,
    /// They are in the order written, unchecked for repeats and conflicts. Those that name columns name this one.
    pub constraints: Vec<Constraint>,
}

/// A table or column constraint. The parser has checked that its attributes suit its kind.
#[derive(Clone, Debug, PartialEq)]
pub struct Constraint {
    pub name: Option<String>,
    pub kind: ConstraintKind,
    pub deferrable: bool,
    pub initially_deferred: bool,
    /// NOT ENFORCED also sets this.
    pub not_valid: bool,
    pub no_inherit: bool,
    pub enforced: bool,
    pub at: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ConstraintKind {
    NotNull {
        column: String,
    },
    Check(Expr),
    PrimaryKey(Key),
    Unique(Key),
    Exclusion(Box<Exclusion>),
    ForeignKey(Box<ForeignKey>),
    /// This kind and those below it appear only on a column.
    Null,
    Default(Expr),
    Identity(Identity),
    Generated {
        expr: Expr,
        stored: bool,
    },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Key {
    /// The list is empty with `using_index`.
    pub columns: Vec<String>,
    /// This follows the last column.
    pub without_overlaps: bool,
    pub include: Vec<String>,
    pub nulls_not_distinct: bool,
    pub options: Vec<NamedOption>,
    pub tablespace: Option<String>,
    pub using_index: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Exclusion {
    pub access_method: Option<String>,
    pub elements: Vec<(IndexElement, super::Operator)>,
    /// The clauses that it shares with a key. It lists no columns.
    pub key: Key,
    pub predicate: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ForeignKey {
    pub columns: Vec<String>,
    pub table: QualifiedName,
    /// An empty list stands for the primary key.
    pub referenced_columns: Vec<String>,
    /// Whether `PERIOD` comes before the last column of each list.
    pub period: bool,
    pub referenced_period: bool,
    pub match_full: bool,
    pub on_update: ReferentialAction,
    pub on_delete: ReferentialAction,
    /// The list of `ON DELETE SET NULL (columns)`. It is empty for all columns of the key.
    pub delete_set_columns: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReferentialAction {
    NoAction,
    Restrict,
    Cascade,
    SetNull,
    SetDefault,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Identity {
    pub when: GeneratedWhen,
    pub options: Vec<SequenceOption>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GeneratedWhen {
    Always,
    ByDefault,
}

/// CREATE TABLE AS, SELECT INTO and CREATE MATERIALIZED VIEW.
#[derive(Clone, Debug, PartialEq)]
pub struct CreateTableAs {
    pub form: TableAsForm,
    pub table: NewTable,
    pub columns: Vec<String>,
    /// A query or EXECUTE.
    pub source: Statement,
    pub with_data: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableAsForm {
    Table,
    SelectInto,
    MaterializedView,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateIndex {
    pub name: Option<String>,
    pub table: Relation,
    pub unique: bool,
    pub concurrently: bool,
    pub if_not_exists: bool,
    pub access_method: Option<String>,
    pub elements: Vec<IndexElement>,
    pub include: Vec<IndexElement>,
    pub nulls_not_distinct: bool,
    pub options: Vec<NamedOption>,
    pub tablespace: Option<String>,
    pub predicate: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct IndexElement {
    pub key: IndexKey,
    pub collation: Option<QualifiedName>,
    pub operator_class: Option<QualifiedName>,
    pub class_options: Vec<NamedOption>,
    pub direction: Option<Direction>,
    pub nulls: Option<NullsOrder>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum IndexKey {
    Column(Ident),
    Expr(Expr),
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateSequence {
    pub name: QualifiedName,
    pub persistence: Persistence,
    pub if_not_exists: bool,
    pub options: Vec<SequenceOption>,
}

/// The parser has refused a list that gives one option twice.
#[derive(Clone, Debug, PartialEq)]
pub enum SequenceOption {
    As(TypeName),
    Cache(i64),
    Cycle(bool),
    Increment(i64),
    /// `None` stands for `NO MAXVALUE`.
    MaxValue(Option<i64>),
    MinValue(Option<i64>),
    /// The parts of `table.column`, or the one word `none`.
    OwnedBy(Vec<String>),
    Start(i64),
    Restart(Option<i64>),
    /// `SEQUENCE NAME`, meant for identity columns.
    Name(QualifiedName),
    /// `LOGGED` or `UNLOGGED`, meant for identity columns.
    Persistence(Persistence),
}

/// A recursive view is rewritten to its WITH RECURSIVE query.
#[derive(Clone, Debug, PartialEq)]
pub struct CreateView {
    pub name: QualifiedName,
    pub or_replace: bool,
    pub persistence: Persistence,
    pub columns: Vec<String>,
    /// `WITH CHECK OPTION` is the option `check_option`, `local` or `cascaded`.
    pub options: Vec<NamedOption>,
    pub query: Query,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateSchema {
    /// Without a name, the schema is named after `owner`.
    pub name: Option<String>,
    pub owner: Option<RoleSpec>,
    pub if_not_exists: bool,
    /// The statements that fill the schema.
    pub elements: Vec<super::Statement>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateExtension {
    pub name: String,
    pub if_not_exists: bool,
    pub schema: Option<String>,
    pub version: Option<String>,
    pub cascade: bool,
}

/// Databases and roles have statements of their own. Schemas and extensions have bare names.
#[derive(Clone, Debug, PartialEq)]
pub struct DropObjects {
    pub kind: ObjectKind,
    pub names: Vec<QualifiedName>,
    pub if_exists: bool,
    pub concurrently: bool,
    pub behavior: DropBehavior,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Comment {
    pub target: CommentTarget,
    pub text: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CommentTarget {
    Auxiliary(super::AuxiliaryName),
    Object { kind: ObjectKind, name: QualifiedName },
    Column { table: QualifiedName, column: String },
    Constraint { table: QualifiedName, constraint: String },
    DomainConstraint { domain: QualifiedName, constraint: String },
    Policy(super::TriggerName),
    Function(super::FunctionName),
    Rule(super::RuleName),
    Trigger(super::TriggerName),
}
