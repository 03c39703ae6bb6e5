//! Statements that have no plan: DDL and maintenance.

pub mod address;
mod alter;
mod attributes;
mod auxiliary;
mod checkpoint;
mod collation;
mod comment;
mod copy;
mod counts;
mod create;
mod data_type;
mod database;
mod default_privileges;
mod defaults;
mod drop;
pub mod event_trigger;
mod explain;
mod extension;
mod foreign_options;
pub mod function;
mod grant;
pub mod identity;
mod index;
pub mod initial_privileges;
mod lock;
pub mod lookup;
pub mod maintenance;
mod options;
mod owner;
mod policy;
mod refresh;
pub mod role;
pub mod role_lookup;
mod rule;
mod schema;
mod sequence;
mod table;
mod table_as;
mod table_part;
mod tablespace_lookup;
mod temporary;
mod temporary_schema;
mod text_search;
pub mod transaction;
mod trigger;
mod truncate;
pub mod two_phase;
mod type_lookup;
mod view;

use std::rc::Rc;

use futures_util::future::LocalBoxFuture;
use tuplock_analyze::Variables;
use tuplock_backend::{Backend, OnBusy, ResultColumn, segments};
use tuplock_base::{Error, Result};
use tuplock_executor::routine::routines;
use tuplock_syntax::ast::Statement;
use tuplock_types::Datum;

pub use index::build::refill as refill_index;
pub use temporary::{before_commit, drop_temporary};

pub enum Outcome {
    /// The command's tag is the usual one of its statement.
    Done,
    /// The command has a tag such as `SELECT 3` or `COPY 3`.
    Tagged(String),
    /// The rows have the columns that [`fields`] gives.
    Rows(Vec<Vec<Datum>>),
}

/// The columns of a command that returns rows.
pub fn fields(statement: &Statement) -> Option<Vec<ResultColumn>> {
    if let Statement::Explain { options, .. } = statement { Some(explain::fields(options)) } else { None }
}

/// Runs a command in the current transaction. The session has dealt with those that are about itself.
///
/// The future's type is erased, or each crate that drives a session would compile all commands again.
pub fn run<'a>(
    backend: &'a Rc<Backend>,
    statement: &'a Statement,
    variables: Option<&'a Variables>,
) -> LocalBoxFuture<'a, Result<Outcome>> {
    let command = Box::pin(dispatch(backend, statement, variables));
    match event_trigger::is_watched(backend, statement) {
        true => Box::pin(event_trigger::watch(backend, statement, command)),
        false => command,
    }
}

async fn dispatch(backend: &Rc<Backend>, statement: &Statement, variables: Option<&Variables>) -> Result<Outcome> {
    use Statement::*;
    // These statements change nothing that a read-only transaction protects, or make the check themselves.
    if !matches!(
        statement,
        Lock { .. }
            | Explain { .. }
            | Copy(_)
            | Do { .. }
            | Vacuum { .. }
            | Analyze { .. }
            | Cluster(_)
            | Reindex(_)
            | Checkpoint
            | AlterSystem(_)
    ) {
        backend.require_writable(statement.tag())?;
    }
    segments::admit_command(backend, statement)?;
    // LOCK takes no snapshot, so a REPEATABLE READ transaction can lock its tables before its snapshot is fixed.
    let _snapshot = match statement {
        Lock { .. } | Checkpoint => None,
        _ => Some(backend.await_snapshot().await.and_then(|()| backend.hold_snapshot())?),
    };
    match statement {
        Lock { relations, mode, nowait } => {
            let _everywhere = backend.lock_policy().enter_lock_command();
            lock::run(backend, relations, *mode, if *nowait { OnBusy::Fail } else { OnBusy::Wait }).await?
        }
        Truncate { relations, restart_identity, behavior } => {
            truncate::run(backend, relations, *restart_identity, *behavior).await?
        }
        AlterRelation(it) => Box::pin(alter::run(backend, it)).await?,
        CreateTable(it) => Box::pin(table::create(backend, it)).await?,
        CreateTableAs(it) => return Box::pin(table_as::create(backend, it, variables)).await,
        Refresh(it) => Box::pin(refresh::run(backend, it)).await?,
        Vacuum { options, tables } => Box::pin(maintenance::vacuum(backend, options, tables)).await?,
        Analyze { options, tables } => Box::pin(maintenance::analyze(backend, options, tables)).await?,
        Cluster(it) => Box::pin(maintenance::cluster(backend, it)).await?,
        Reindex(it) => Box::pin(index::reindex::run(backend, it)).await?,
        CreateIndex(it) if it.concurrently => Box::pin(index::concurrently::create(backend, it)).await?,
        CreateIndex(it) => Box::pin(index::create(backend, it)).await?,
        CreateSequence(it) => sequence::create(backend, it).await?,
        CreateView(it) => view::create(backend, it).await?,
        Drop(it) if it.concurrently => Box::pin(index::concurrently::drop(backend, it)).await?,
        Drop(it) => drop::run(backend, it).await?,
        CreateDatabase { name, options } => Box::pin(database::create(backend, name, options)).await?,
        AlterDatabase { name, change } => Box::pin(database::alter(backend, name, change)).await?,
        DropDatabase { name, if_exists, force } => {
            let others = if *force { database::Others::Terminate } else { database::Others::Await };
            database::drop(backend, name, *if_exists, others).await?
        }
        Do { language, code } => routines(backend).run_block(backend, language.as_deref(), code).await?,
        CreateType(it) => Box::pin(data_type::create(backend, it)).await?,
        AlterType(it) => Box::pin(data_type::alter(backend, it)).await?,
        CreateFunction(it) => Box::pin(function::create(backend, it)).await?,
        CreateAggregate(it) => Box::pin(function::create_aggregate(backend, it)).await?,
        Auxiliary(it) => Box::pin(auxiliary::run(backend, it)).await?,
        AlterFunction(it) => Box::pin(function::alter(backend, it)).await?,
        DropFunctions(it) => Box::pin(function::drop(backend, it)).await?,
        CreateRule(it) => Box::pin(rule::create(backend, it)).await?,
        RenameRule { rule, to } => Box::pin(rule::rename(backend, rule, to)).await?,
        DropRule { rule, if_exists } => Box::pin(rule::drop(backend, rule, *if_exists)).await?,
        CreateTrigger(it) => Box::pin(trigger::create(backend, it)).await?,
        RenameTrigger { trigger, to } => Box::pin(trigger::rename(backend, trigger, to)).await?,
        DropTrigger { trigger, if_exists } => Box::pin(trigger::TRIGGER.drop(backend, trigger, *if_exists)).await?,
        CreateSchema(it) => Box::pin(schema::create(backend, it)).await?,
        AlterSchema { name, change } => Box::pin(schema::alter(backend, name, change)).await?,
        CreateCollation(it) => Box::pin(collation::create(backend, it)).await?,
        AlterCollation(it) => Box::pin(collation::alter(backend, it)).await?,
        CreateTextSearch(it) => Box::pin(text_search::create(backend, it)).await?,
        AlterTextSearch(it) => Box::pin(text_search::alter(backend, it)).await?,
        CreateExtension(it) => extension::create(backend, it).await?,
        AlterExtension { name, change } => extension::alter(backend, name, change).await?,
        Comment(it) => Box::pin(comment::run(backend, it)).await?,
        AlterLargeObject { number, owner } => Box::pin(owner::set_large_object_owner(backend, number, owner)).await?,
        Policy(it) => Box::pin(policy::run(backend, it)).await?,
        CreateRole(it) => Box::pin(role::create(backend, it)).await?,
        AlterRole(it) => Box::pin(role::alter(backend, it)).await?,
        DropRole { roles, if_exists } => role::drop(backend, roles, *if_exists).await?,
        DropOwned { roles, behavior } => Box::pin(role::drop_owned(backend, roles, *behavior)).await?,
        ReassignOwned { roles, to } => Box::pin(role::reassign_owned(backend, roles, to)).await?,
        Grant(it) => Box::pin(grant::run(backend, it)).await?,
        GrantRole(it) => Box::pin(role::membership::run(backend, it)).await?,
        Explain { options, statement } => return Box::pin(explain::run(backend, options, statement, variables)).await,
        Copy(it) => return Box::pin(copy::run(backend, it)).await,
        Checkpoint => checkpoint::run(backend).await?,
        AlterSystem(set) => defaults::alter_system(backend, set).await?,
        _ => return Err(Error::unsupported(statement.tag())),
    }
    Ok(Outcome::Done)
}
