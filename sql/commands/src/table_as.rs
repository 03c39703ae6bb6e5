//! `CREATE TABLE AS`, `SELECT INTO` and `CREATE MATERIALIZED VIEW`.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use tuplock_analyze::{Variables, bind};
use tuplock_backend::{Backend, ReadView, ResultColumn};
use tuplock_base::{Error, Result, bail};
use tuplock_catalog::tree::StoredQuery;
use tuplock_catalog::{Relation, RelationKind};
use tuplock_executor::exec::Running;
use tuplock_executor::prepared::named::{execute_arguments, find_prepared};
use tuplock_executor::{Loader, Planned, WritePlan, WritePlans, Writer, prepared};
use tuplock_syntax::ast::{self, CreateTableAs, Statement, TableAsForm};

use crate::{Outcome, create, refresh, table, view};

pub async fn create(
    backend: &Rc<Backend>,
    statement: &CreateTableAs,
    variables: Option<&Variables>,
) -> Result<Outcome> {
    let count = match (&statement.source, statement.form) {
        (Statement::Query(query), TableAsForm::MaterializedView) => {
            materialized_view(backend, statement, query).await?
        }
        (Statement::Query(query), _) => from_query(backend, statement, query, variables).await?,
        (Statement::Execute { name, arguments }, _) => from_prepared(backend, statement, name, arguments).await?,
        (other, _) => return Err(Error::unsupported(format!("a table made from {}", other.tag()))),
    };
    Ok(count.map_or(Outcome::Done, |count| Outcome::Tagged(format!("SELECT {count}"))))
}

/// Returns the number of rows, if the query was run.
async fn from_query(
    backend: &Rc<Backend>,
    statement: &CreateTableAs,
    query: &ast::Query,
    variables: Option<&Variables>,
) -> Result<Option<u64>> {
    let query = match variables {
        Some(variables) => backend.analyze(|analysis| bind::in_routine(analysis, &statement.source, variables)).await?,
        None => view::stored_query(backend, query).await?,
    };
    let view = backend.view()?;
    let Some(table) = new_table(backend, statement).await? else { return Ok(None) };
    if !statement.with_data {
        return add(backend, statement, table, &view::fields(backend, &query)).await.map(|_| None);
    }
    let running = plan(backend, &query).await?.start_in(backend, Vec::new(), view.clone())?;
    let table = add(backend, statement, table, &view::fields(backend, &query)).await?;
    load(backend, &table, running, &view).await.map(Some)
}

async fn from_prepared(
    backend: &Rc<Backend>,
    statement: &CreateTableAs,
    name: &str,
    arguments: &[ast::Expr],
) -> Result<Option<u64>> {
    let view = backend.view()?;
    let Some(table) = new_table(backend, statement).await? else { return Ok(None) };
    let prepared = find_prepared(backend, name)?;
    let values = execute_arguments(backend, name, &prepared, arguments).await?;
    let planned = prepared.plan(backend, &values).await?;
    let running = planned.start_in(backend, values, view.clone())?;
    fill(backend, statement, table, &planned, running, &view).await.map(Some)
}

/// Adds the table, with the rows of a plan that has been started. Returns their number.
pub async fn fill(
    backend: &Rc<Backend>,
    statement: &CreateTableAs,
    table: Relation,
    planned: &Planned,
    running: Running,
    view: &ReadView,
) -> Result<u64> {
    let Some(fields) = planned.fields.as_ref().filter(|_| planned.verb == "SELECT") else {
        bail!(WRONG_OBJECT_TYPE, "prepared statement is not a SELECT");
    };
    let table = add(backend, statement, table, fields).await?;
    if statement.with_data { load(backend, &table, running, view).await } else { Ok(0) }
}

/// Returns the table or the materialized view, still without columns, for a caller that runs the query itself.
pub async fn new_relation(backend: &Rc<Backend>, statement: &CreateTableAs) -> Result<Option<Relation>> {
    let (Statement::Query(query), TableAsForm::MaterializedView) = (&statement.source, statement.form) else {
        return new_table(backend, statement).await;
    };
    let query = view_query(backend, statement, query).await?;
    let kind = RelationKind::MaterializedView { query, populated: statement.with_data };
    Ok(new_table(backend, statement).await?.map(|table| Relation { kind, ..table }))
}

async fn view_query(backend: &Rc<Backend>, statement: &CreateTableAs, query: &ast::Query) -> Result<Arc<StoredQuery>> {
    let query = Arc::new(view::stored_query(backend, query).await?);
    if view::changes_rows(&query) {
        bail!(FEATURE_NOT_SUPPORTED, "materialized views must not use data-modifying statements in WITH");
    }
    if view::reads_temporary(backend, &query) {
        bail!(FEATURE_NOT_SUPPORTED, "materialized views must not use temporary tables or views");
    }
    if statement.table.persistence == ast::Persistence::Unlogged {
        bail!(FEATURE_NOT_SUPPORTED, "materialized views cannot be unlogged");
    }
    Ok(query)
}

async fn materialized_view(
    backend: &Rc<Backend>,
    statement: &CreateTableAs,
    query: &ast::Query,
) -> Result<Option<u64>> {
    let query = view_query(backend, statement, query).await?;
    let view = backend.view()?;
    let Some(table) = new_table(backend, statement).await? else { return Ok(None) };
    let kind = RelationKind::MaterializedView { query: query.clone(), populated: false };
    let relation = add(backend, statement, Relation { kind, ..table }, &view::fields(backend, &query)).await?;
    if !statement.with_data {
        return Ok(None);
    }
    refresh::replace_rows(backend, &relation, Some((&query, &view))).await.map(Some)
}

/// A name that is taken is reported before the query is planned.
async fn new_table(backend: &Backend, statement: &CreateTableAs) -> Result<Option<Relation>> {
    let table = table::new_table(backend, &statement.table).await?;
    table.iter().try_for_each(|table| create::require_free_name(backend, table))?;
    Ok(table)
}

async fn add(
    backend: &Backend,
    statement: &CreateTableAs,
    table: Relation,
    fields: &[ResultColumn],
) -> Result<Arc<Relation>> {
    if statement.columns.len() > fields.len() {
        bail!(SYNTAX_ERROR, "too many column names were specified");
    }
    let columns = view::columns_of(fields, &statement.columns)?;
    if let Some(column) = view::without_collation(&columns) {
        let (name, ty) = (&column.name, column.ty);
        return Err(tuplock_base::error!(
            INDETERMINATE_COLLATION,
            "no collation was derived for column \"{name}\" with collatable type {ty}"
        )
        .hint("Use the COLLATE clause to set the collation explicitly."));
    }
    let table = Relation { columns, ..table };
    let distribution = table::distribution::choose(backend, &table, &statement.table, &[])?;
    create::add(backend, Relation { distribution, ..table }).await
}

/// Locks what a query that is already bound reads, and plans it.
pub async fn plan(backend: &Backend, stored: &StoredQuery) -> Result<Planned> {
    prepared::analyze_stored(backend, stored).await?.plan(backend).await
}

/// Fills a new table, which has no constraints to check afterwards. Returns the number of rows.
pub async fn load(backend: &Rc<Backend>, table: &Arc<Relation>, mut source: Running, view: &ReadView) -> Result<u64> {
    let (plan, events) = (WritePlan::new(backend, table)?, RefCell::default());
    let (plans, mut row, mut count) = (WritePlans::new(), Vec::new(), 0);
    if let Some(loader) = Loader::open(backend, (&plan, &plans), view, &events).await? {
        while source.next(&mut row).await? {
            loader.insert(&row, false).await?;
            count += 1;
        }
        loader.close();
        return Ok(count);
    }
    let writer = Writer::open(backend, &plan, view, &events)?;
    while source.next(&mut row).await? {
        writer.insert(&mut row).await?;
        count += 1;
    }
    writer.close();
    Ok(count)
}
