//! The statement enum, and the utility statements.

use super::*;

#[derive(Clone, Debug, PartialEq)]
pub enum Statement {
    Query(Box<Query>),
    Insert(Box<Insert>),
    Update(Box<Update>),
    Delete(Box<Delete>),
    Merge(Box<Merge>),

    Transaction(Transaction),
    /// SET and RESET.
    Set {
        set: Set,
        local: bool,
    },
    /// `names` is empty for `ALL`.
    SetConstraints {
        names: Vec<QualifiedName>,
        deferred: bool,
    },
    /// `None` stands for `ALL`.
    Show(Option<String>),
    AlterSystem(Set),
    Discard(Discard),

    Prepare {
        name: String,
        parameter_types: Vec<TypeName>,
        statement: Box<Statement>,
    },
    Execute {
        name: String,
        arguments: Vec<Expr>,
    },
    /// `None` stands for `ALL`.
    Deallocate(Option<String>),
    DeclareCursor(Box<DeclareCursor>),
    Fetch {
        cursor: String,
        direction: FetchDirection,
    },
    Move {
        cursor: String,
        direction: FetchDirection,
    },
    /// `None` stands for `ALL`.
    Close(Option<String>),
    Listen(String),
    /// `None` stands for `*`.
    Unlisten(Option<String>),
    Notify {
        channel: String,
        payload: String,
    },

    /// The keyword forms are the options `analyze` and `verbose`.
    Explain {
        options: Vec<NamedOption>,
        statement: Box<Statement>,
    },
    Copy(Box<CopyStatement>),
    Lock {
        relations: Vec<Relation>,
        mode: TableLockMode,
        nowait: bool,
    },
    Truncate {
        relations: Vec<Relation>,
        restart_identity: bool,
        behavior: DropBehavior,
    },
    /// The keyword forms are the options `full`, `freeze`, `verbose` and `analyze`.
    Vacuum {
        options: Vec<NamedOption>,
        tables: Vec<VacuumTable>,
    },
    Analyze {
        options: Vec<NamedOption>,
        tables: Vec<VacuumTable>,
    },
    Cluster(Box<Cluster>),
    Reindex(Box<Reindex>),
    Checkpoint,
    Refresh(Box<Refresh>),

    CreateTable(Box<CreateTable>),
    CreateTableAs(Box<CreateTableAs>),
    CreateIndex(Box<CreateIndex>),
    CreateSequence(Box<CreateSequence>),
    CreateView(Box<CreateView>),
    CreateSchema(CreateSchema),
    CreateType(Box<CreateType>),
    AlterType(Box<AlterType>),
    CreateFunction(Box<CreateFunction>),
    CreateAggregate(Box<CreateAggregate>),
    Auxiliary(Box<AuxiliaryStatement>),
    AlterFunction(Box<AlterFunction>),
    DropFunctions(DropFunctions),
    Do {
        language: Option<String>,
        code: Source,
    },
    Call(Box<Call>),
    CreateRule(Box<CreateRule>),
    RenameRule {
        rule: Box<RuleName>,
        to: String,
    },
    DropRule {
        rule: Box<RuleName>,
        if_exists: bool,
    },
    CreateTrigger(Box<CreateTrigger>),
    RenameTrigger {
        trigger: Box<TriggerName>,
        to: String,
    },
    DropTrigger {
        trigger: Box<TriggerName>,
        if_exists: bool,
    },
    CreateExtension(Box<CreateExtension>),
    CreateCollation(Box<CreateCollation>),
    AlterCollation(Box<AlterCollation>),
    CreateTextSearch(Box<CreateTextSearch>),
    AlterTextSearch(Box<AlterTextSearch>),
    /// `CONNECTION LIMIT` is the option `connection_limit`. `DEFAULT` is no value.
    CreateDatabase {
        name: String,
        options: Vec<NamedOption>,
    },
    AlterRelation(Box<AlterRelation>),
    AlterSchema {
        name: String,
        change: SchemaChange,
    },
    AlterDatabase {
        name: String,
        change: DatabaseChange,
    },
    AlterExtension {
        name: String,
        change: ExtensionChange,
    },
    Drop(DropObjects),
    DropDatabase {
        name: String,
        if_exists: bool,
        force: bool,
    },
    Comment(Box<Comment>),

    AlterLargeObject {
        number: String,
        owner: super::RoleSpec,
    },
    Policy(Box<super::PolicyStatement>),
    CreateRole(CreateRole),
    AlterRole(Box<AlterRole>),
    DropRole {
        roles: Vec<RoleSpec>,
        if_exists: bool,
    },
    Grant(Box<Grant>),
    GrantRole(Box<GrantRole>),
    DropOwned {
        roles: Vec<RoleSpec>,
        behavior: DropBehavior,
    },
    ReassignOwned {
        roles: Vec<RoleSpec>,
        to: RoleSpec,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum Transaction {
    Begin(Vec<TransactionMode>),
    /// `START TRANSACTION`, which differs from BEGIN only in its tag.
    Start(Vec<TransactionMode>),
    Commit {
        chain: bool,
    },
    Rollback {
        chain: bool,
    },
    Savepoint(String),
    Release(String),
    RollbackTo(String),
    /// `PREPARE TRANSACTION`
    Prepare(String),
    CommitPrepared(String),
    RollbackPrepared(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TransactionMode {
    Isolation(IsolationLevel),
    ReadOnly(bool),
    Deferrable(bool),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IsolationLevel {
    ReadUncommitted,
    ReadCommitted,
    RepeatableRead,
    Serializable,
}

impl IsolationLevel {
    /// Spells the level as the setting `transaction_isolation` does.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::ReadUncommitted => "read uncommitted",
            Self::ReadCommitted => "read committed",
            Self::RepeatableRead => "repeatable read",
            Self::Serializable => "serializable",
        }
    }
}

/// The special forms are settings: `timezone`, `role`, `session_authorization`, `search_path` (SET SCHEMA),
/// `client_encoding` (SET NAMES), `xmloption` and `transaction_isolation`. SHOW uses the same names.
#[derive(Clone, Debug, PartialEq)]
pub enum Set {
    /// Each value is text or a number. A time zone given as an interval is the text `INTERVAL '...'`.
    Value {
        name: String,
        values: Vec<OptionValue>,
    },
    /// `SET name TO DEFAULT`
    Default(String),
    /// `SET name FROM CURRENT`
    Current(String),
    Reset(String),
    ResetAll,
    Transaction(Vec<TransactionMode>),
    SessionCharacteristics(Vec<TransactionMode>),
    TransactionSnapshot(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Discard {
    All,
    Plans,
    Sequences,
    Temp,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DeclareCursor {
    pub name: String,
    pub binary: bool,
    pub insensitive: bool,
    /// `[NO] SCROLL`
    pub scroll: Option<bool>,
    pub hold: bool,
    pub query: Query,
}

/// `ALL` is a count of `i64::MAX`, `FIRST` is `Absolute(1)` and `LAST` is `Absolute(-1)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FetchDirection {
    Forward(i64),
    Backward(i64),
    Absolute(i64),
    Relative(i64),
}

#[derive(Clone, Debug, PartialEq)]
pub struct CopyStatement {
    pub subject: CopySubject,
    pub direction: CopyDirection,
    pub endpoint: CopyEndpoint,
    /// The old syntax is rewritten to the new: `CSV` is `format csv`, `FORCE NOT NULL a` is `force_not_null (a)`.
    pub options: Vec<NamedOption>,
    pub filter: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CopySubject {
    Table {
        name: QualifiedName,
        columns: Vec<String>,
    },
    /// A query, INSERT, UPDATE, DELETE or MERGE.
    Statement(Statement),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CopyDirection {
    From,
    To,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CopyEndpoint {
    /// STDIN or STDOUT.
    Client,
    File(String),
    Program(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableLockMode {
    AccessShare,
    RowShare,
    RowExclusive,
    ShareUpdateExclusive,
    Share,
    ShareRowExclusive,
    Exclusive,
    AccessExclusive,
}

#[derive(Clone, Debug, PartialEq)]
pub struct VacuumTable {
    pub relation: Relation,
    pub columns: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cluster {
    /// The keyword form is the option `verbose`.
    pub options: Vec<NamedOption>,
    pub table: Option<QualifiedName>,
    pub index: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reindex {
    /// The keyword form is the option `concurrently`.
    pub options: Vec<NamedOption>,
    pub target: ReindexTarget,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ReindexTarget {
    Index(QualifiedName),
    Table(QualifiedName),
    Schema(String),
    Database(Option<String>),
    System(Option<String>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Refresh {
    pub name: QualifiedName,
    pub concurrently: bool,
    pub with_data: bool,
}
