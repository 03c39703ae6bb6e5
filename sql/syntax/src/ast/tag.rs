//! Command tags.

use super::{
    Discard, GrantAction, GrantObjects, ObjectKind, Set, Statement, TableAsForm, TextSearchKind, Transaction,
    TypeDefinition,
};

impl Statement {
    /// Returns the command's name, as in "cannot execute ... in a read-only transaction". It is also the completion
    /// tag, except that a command which counts rows adds its count, and one that fills a new table reports `SELECT n`.
    pub fn tag(&self) -> &'static str {
        match self {
            Self::Query(_) => "SELECT",
            Self::Insert(_) => "INSERT",
            Self::Update(_) => "UPDATE",
            Self::Delete(_) => "DELETE",
            Self::Merge(_) => "MERGE",
            Self::Transaction(Transaction::Begin(_)) => "BEGIN",
            Self::Transaction(Transaction::Start(_)) => "START TRANSACTION",
            Self::Transaction(Transaction::Commit { .. }) => "COMMIT",
            Self::Transaction(Transaction::Rollback { .. } | Transaction::RollbackTo(_)) => "ROLLBACK",
            Self::Transaction(Transaction::Savepoint(_)) => "SAVEPOINT",
            Self::Transaction(Transaction::Release(_)) => "RELEASE",
            Self::Transaction(Transaction::Prepare(_)) => "PREPARE TRANSACTION",
            Self::Transaction(Transaction::CommitPrepared(_)) => "COMMIT PREPARED",
            Self::Transaction(Transaction::RollbackPrepared(_)) => "ROLLBACK PREPARED",
            Self::Set { set: Set::Reset(_) | Set::ResetAll, .. } => "RESET",
            Self::Set { .. } => "SET",
            Self::SetConstraints { .. } => "SET CONSTRAINTS",
            Self::Show(_) => "SHOW",
            Self::AlterSystem(_) => "ALTER SYSTEM",
            Self::Discard(Discard::All) => "DISCARD ALL",
            Self::Discard(Discard::Plans) => "DISCARD PLANS",
            Self::Discard(Discard::Sequences) => "DISCARD SEQUENCES",
            Self::Discard(Discard::Temp) => "DISCARD TEMP",
            Self::Prepare { .. } => "PREPARE",
            Self::Execute { .. } => "EXECUTE",
            Self::Deallocate(Some(_)) => "DEALLOCATE",
            Self::Deallocate(None) => "DEALLOCATE ALL",
            Self::DeclareCursor(_) => "DECLARE CURSOR",
            Self::Fetch { .. } => "FETCH",
            Self::Move { .. } => "MOVE",
            Self::Close(Some(_)) => "CLOSE CURSOR",
            Self::Close(None) => "CLOSE CURSOR ALL",
            Self::Listen(_) => "LISTEN",
            Self::Unlisten(_) => "UNLISTEN",
            Self::Notify { .. } => "NOTIFY",
            Self::Explain { .. } => "EXPLAIN",
            Self::Copy(_) => "COPY",
            Self::Lock { .. } => "LOCK TABLE",
            Self::Truncate { .. } => "TRUNCATE TABLE",
            Self::Vacuum { .. } => "VACUUM",
            Self::Analyze { .. } => "ANALYZE",
            Self::Cluster(_) => "CLUSTER",
            Self::Reindex(_) => "REINDEX",
            Self::Checkpoint => "CHECKPOINT",
            Self::Refresh(_) => "REFRESH MATERIALIZED VIEW",
            Self::CreateTable(_) => "CREATE TABLE",
            Self::CreateTableAs(create) => match create.form {
                TableAsForm::Table => "CREATE TABLE AS",
                TableAsForm::SelectInto => "SELECT INTO",
                TableAsForm::MaterializedView => "CREATE MATERIALIZED VIEW",
            },
            Self::CreateIndex(_) => "CREATE INDEX",
            Self::CreateSequence(_) => "CREATE SEQUENCE",
            Self::CreateView(_) => "CREATE VIEW",
            Self::CreateSchema(_) => "CREATE SCHEMA",
            Self::CreateFunction(create) if create.kind == ObjectKind::Procedure => "CREATE PROCEDURE",
            Self::CreateFunction(_) => "CREATE FUNCTION",
            Self::CreateAggregate(_) => "CREATE AGGREGATE",
            Self::Auxiliary(statement) => statement.tag(),
            Self::AlterFunction(alter) => alter.function.kind.alter_and_drop_tags().0,
            Self::DropFunctions(drop) => drop.kind.alter_and_drop_tags().1,
            Self::Do { .. } => "DO",
            Self::Call(_) => "CALL",
            Self::CreateRule(_) => "CREATE RULE",
            Self::RenameRule { .. } => "ALTER RULE",
            Self::DropRule { .. } => "DROP RULE",
            Self::CreateTrigger(_) => "CREATE TRIGGER",
            Self::RenameTrigger { .. } => "ALTER TRIGGER",
            Self::DropTrigger { .. } => "DROP TRIGGER",
            Self::CreateType(create) if matches!(create.definition, TypeDefinition::Domain(_)) => "CREATE DOMAIN",
            Self::CreateType(_) => "CREATE TYPE",
            Self::AlterType(alter) => alter.kind.alter_and_drop_tags().0,
            Self::CreateCollation(_) => "CREATE COLLATION",
            Self::AlterCollation(_) => "ALTER COLLATION",
            Self::CreateTextSearch(create) => match create.kind {
                TextSearchKind::Configuration => "CREATE TEXT SEARCH CONFIGURATION",
                TextSearchKind::Dictionary => "CREATE TEXT SEARCH DICTIONARY",
            },
            Self::AlterTextSearch(alter) => ObjectKind::TextSearch(alter.kind).alter_and_drop_tags().0,
            Self::CreateExtension(_) => "CREATE EXTENSION",
            Self::CreateDatabase { .. } => "CREATE DATABASE",
            Self::AlterRelation(alter) => alter.kind.alter_and_drop_tags().0,
            Self::AlterSchema { .. } => "ALTER SCHEMA",
            Self::AlterDatabase { .. } => "ALTER DATABASE",
            Self::AlterExtension { .. } => "ALTER EXTENSION",
            Self::Drop(drop) => drop.kind.alter_and_drop_tags().1,
            Self::DropDatabase { .. } => "DROP DATABASE",
            Self::Comment(_) => "COMMENT",
            Self::CreateRole(_) => "CREATE ROLE",
            Self::AlterRole(_) => "ALTER ROLE",
            Self::DropRole { .. } => "DROP ROLE",
            Self::Grant(grant) if matches!(grant.objects, GrantObjects::Future { .. }) => "ALTER DEFAULT PRIVILEGES",
            Self::Grant(grant) if grant.action == GrantAction::Grant => "GRANT",
            Self::Grant(_) => "REVOKE",
            Self::GrantRole(grant) if grant.action == GrantAction::Grant => "GRANT ROLE",
            Self::GrantRole(_) => "REVOKE ROLE",
            Self::DropOwned { .. } => "DROP OWNED",
            Self::ReassignOwned { .. } => "REASSIGN OWNED",
        }
    }
}

impl ObjectKind {
    fn alter_and_drop_tags(self) -> (&'static str, &'static str) {
        match self {
            Self::Table => ("ALTER TABLE", "DROP TABLE"),
            Self::Index => ("ALTER INDEX", "DROP INDEX"),
            Self::Sequence => ("ALTER SEQUENCE", "DROP SEQUENCE"),
            Self::View => ("ALTER VIEW", "DROP VIEW"),
            Self::MaterializedView => ("ALTER MATERIALIZED VIEW", "DROP MATERIALIZED VIEW"),
            Self::Schema => ("ALTER SCHEMA", "DROP SCHEMA"),
            Self::Database => ("ALTER DATABASE", "DROP DATABASE"),
            Self::Role => ("ALTER ROLE", "DROP ROLE"),
            Self::Function => ("ALTER FUNCTION", "DROP FUNCTION"),
            Self::Procedure => ("ALTER PROCEDURE", "DROP PROCEDURE"),
            Self::Aggregate => ("ALTER AGGREGATE", "DROP AGGREGATE"),
            Self::Routine => ("ALTER ROUTINE", "DROP ROUTINE"),
            Self::Type => ("ALTER TYPE", "DROP TYPE"),
            Self::Collation => ("ALTER COLLATION", "DROP COLLATION"),
            Self::Domain => ("ALTER DOMAIN", "DROP DOMAIN"),
            Self::TextSearch(TextSearchKind::Configuration) => {
                ("ALTER TEXT SEARCH CONFIGURATION", "DROP TEXT SEARCH CONFIGURATION")
            }
            Self::TextSearch(TextSearchKind::Dictionary) => {
                ("ALTER TEXT SEARCH DICTIONARY", "DROP TEXT SEARCH DICTIONARY")
            }
            Self::Extension => ("ALTER EXTENSION", "DROP EXTENSION"),
        }
    }
}
