//! `EXPLAIN`. It binds and plans its statement as any other is, so it takes the same table locks and waits for them.

mod run;
mod summary;

use std::rc::Rc;

use tuplock_analyze::{Parameters, Variables};
use tuplock_backend::{Backend, ResultColumn};
use tuplock_base::{Result, error, memory};
use tuplock_catalog::Relation;
use tuplock_catalog::tree::Query;
use tuplock_executor::exec::prune_at_start;
use tuplock_executor::prepared::named::{execute_arguments, find_prepared};
use tuplock_executor::{Planned, prepared};
use tuplock_planner::explain::{Format, Meters, Options, Properties, Subject, describe, print};
use tuplock_syntax::ast::{CreateTableAs, NamedOption, Statement, TableAsForm};
use tuplock_types::{Datum, Type};

use crate::{Outcome, table_as};

pub fn fields(options: &[NamedOption]) -> Vec<ResultColumn> {
    let is_json = Options::parse(options).is_ok_and(|it| it.format == Format::Json);
    let ty = if is_json { Type::JSON } else { Type::TEXT };
    vec![ResultColumn::new("QUERY PLAN", ty)]
}

/// A statement that is ready to run.
struct Explained {
    query: Query,
    planned: Rc<Planned>,
    arguments: Vec<Datum>,
    /// The milliseconds that planning took, and the bytes that it kept.
    time: f64,
    memory: usize,
}

pub async fn run(
    backend: &Rc<Backend>,
    options: &[NamedOption],
    statement: &Statement,
    variables: Option<&Variables>,
) -> Result<Outcome> {
    let (options, mut report) = (Options::parse(options)?, Properties::default());
    let printed =
        |reports| Ok(Outcome::Rows(print(options.format, reports).into_iter().map(|it| vec![it.into()]).collect()));
    let (source, table) = match statement {
        Statement::Refresh(_) => {
            report.line("Utility statements have no plan structure");
            return printed(vec![(report, Some("Utility Statement"))]);
        }
        Statement::CreateTableAs(create) => match table_as::new_relation(backend, create).await? {
            Some(table) => (&create.source, Some((&**create, table))),
            None if create.form == TableAsForm::MaterializedView => {
                return printed(vec![(report, Some("CREATE MATERIALIZED VIEW"))]);
            }
            None => return printed(vec![(report, Some("CREATE TABLE AS"))]),
        },
        _ => (statement, None),
    };
    let explained = plan(backend, source, variables, options).await?;
    let Some(products) = &explained.planned.products else {
        return printed(vec![(report_on(backend, &explained, table, options).await?, None)]);
    };
    let mut reports = Vec::new();
    for action in &products.actions {
        let Some((planned, query)) = action.query().cloned() else {
            report.line("NOTIFY");
            reports.push((std::mem::take(&mut report), Some("Notify")));
            continue;
        };
        let own = Explained { query, planned, arguments: explained.arguments.clone(), ..explained };
        reports.push((Box::pin(report_on(backend, &own, None, options)).await?, None));
    }
    printed(reports)
}

/// The rows go into `table`, if the statement makes one.
async fn report_on(
    backend: &Rc<Backend>,
    explained: &Explained,
    table: Option<(&CreateTableAs, Relation)>,
    options: Options,
) -> Result<Properties> {
    explained.planned.check_privileges(backend)?;
    let meters = Rc::new(Meters::default());
    if !options.generic_plan {
        prune_at_start(backend, &explained.planned.plan, explained.arguments.clone(), &meters).await?;
    }
    let execution = match options.analyze {
        true => Some(Box::pin(run::measure(backend, explained, table, &meters, options)).await?),
        false => None,
    };
    let subject = Subject { plan: &explained.planned.plan, query: &explained.query, meters: &meters };
    let mut report = describe(backend.as_ref(), subject, options)?;
    summary::add(&mut report, backend, explained, execution, options);
    Ok(report)
}

async fn plan(
    backend: &Rc<Backend>,
    statement: &Statement,
    variables: Option<&Variables>,
    options: Options,
) -> Result<Explained> {
    let analyzed = match statement {
        Statement::Execute { name, arguments } => {
            let prepared = find_prepared(backend, name)?;
            let arguments = execute_arguments(backend, name, &prepared, arguments).await?;
            let watch = Stopwatch::start(backend);
            let planned = prepared.plan_to_explain(backend, &arguments).await?;
            let (time, memory) = (watch.milliseconds(), watch.memory());
            let query = prepared.query().ok_or_else(|| error!(INTERNAL_ERROR, "a plan has no query"))?;
            return Ok(Explained { query, planned, arguments, time, memory });
        }
        Statement::DeclareCursor(cursor) => {
            let query = Statement::Query(Box::new(cursor.query.clone()));
            let mut analyzed = prepared::analyze_in(backend, &query, variables).await?;
            analyzed.reading = tuplock_planner::Reading::ByCursor;
            analyzed
        }
        _ if options.generic_plan && variables.is_none() => {
            prepared::analyze(backend, statement, &mut Parameters { types: Vec::new(), open: true }).await?
        }
        _ => prepared::analyze_in(backend, statement, variables).await?,
    };
    let (query, watch) = (analyzed.query.clone(), Stopwatch::start(backend));
    // The planner uses up a copy, so that what it frees does not count against what it keeps.
    let planned = Rc::new(analyzed.clone().plan(backend).await?);
    Ok(Explained { query, planned, arguments: Vec::new(), time: watch.milliseconds(), memory: watch.memory() })
}

struct Stopwatch<'a> {
    backend: &'a Backend,
    started: i64,
    used: isize,
}

impl Stopwatch<'_> {
    fn start(backend: &Backend) -> Stopwatch<'_> {
        Stopwatch { backend, started: backend.engine.clock.now().unix_micros(), used: memory::used() }
    }

    fn milliseconds(&self) -> f64 {
        (self.backend.engine.clock.now().unix_micros() - self.started) as f64 / 1000.0
    }

    fn memory(&self) -> usize {
        usize::try_from(memory::used() - self.used).unwrap_or(0)
    }
}
