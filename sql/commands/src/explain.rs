//! `EXPLAIN`. It binds and plans its statement as any other is, so it takes the same table locks and waits for them.

use std::rc::Rc;

use tuplock_analyze::Variables;
use tuplock_backend::{Backend, ResultColumn};
use tuplock_base::{Error, Result};
use tuplock_catalog::tree::Expr;
use tuplock_executor::prepared::named::{execute_arguments, find_prepared};
use tuplock_executor::{Planned, prepared};
use tuplock_planner::explain::{Actual, Format, Options, Report, describe};
use tuplock_syntax::ast::{NamedOption, Statement};
use tuplock_types::{Datum, Type, Typmod};

use crate::Outcome;

pub fn fields(options: &[NamedOption]) -> Vec<ResultColumn> {
    let is_json = Options::parse(options).is_ok_and(|it| it.format == Format::Json);
    let ty = if is_json { Type::JSON } else { Type::TEXT };
    vec![ResultColumn { name: "QUERY PLAN".into(), ty, typmod: Typmod::NONE, origin: None }]
}

pub async fn run(
    backend: &Rc<Backend>,
    options: &[NamedOption],
    statement: &Statement,
    variables: Option<&Variables>,
) -> Result<Outcome> {
    let (options, watch) = (Options::parse(options)?, Stopwatch::start(backend));
    let (planned, arguments) = plan(backend, statement, variables).await?;
    planned.check_privileges(backend)?;
    let planning_time = watch.milliseconds();
    let plan = describe(backend.as_ref(), &planned.plan, &arguments, options)?;
    let actual = match statement {
        _ if !options.analyze => None,
        Statement::CreateTableAs(_) => Some(create_table(backend, statement, variables).await?),
        _ => Some(execute(backend, &planned, &arguments).await?),
    };
    let report = Report { plan, planning_time, actual, options };
    let lines = if options.format == Format::Json { vec![report.json()] } else { report.text() };
    Ok(Outcome::Rows(lines.into_iter().map(|line| vec![line.into()]).collect()))
}

/// The plan, and the values of its parameters as constants.
async fn plan(
    backend: &Rc<Backend>,
    statement: &Statement,
    variables: Option<&Variables>,
) -> Result<(Rc<Planned>, Vec<Expr>)> {
    match if let Statement::CreateTableAs(create) = statement { &create.source } else { statement } {
        Statement::Execute { name, arguments } => {
            let prepared = find_prepared(backend, name)?;
            let values = execute_arguments(backend, name, &prepared, arguments).await?;
            let planned = prepared.plan_to_explain(backend, &values).await?;
            let arguments = values.into_iter().zip(&prepared.parameters).map(|(value, ty)| Expr::constant(value, *ty));
            Ok((planned, arguments.collect()))
        }
        Statement::DeclareCursor(cursor) => {
            Box::pin(plan(backend, &Statement::Query(Box::new(cursor.query.clone())), variables)).await
        }
        query if prepared::is_plannable(query) => {
            let analyzed = prepared::analyze_in(backend, query, variables).await?;
            Ok((Rc::new(analyzed.plan(backend).await?), Vec::new()))
        }
        other => Err(Error::unsupported(format!("EXPLAIN of {}", other.tag()))),
    }
}

async fn execute(backend: &Rc<Backend>, planned: &Planned, arguments: &[Expr]) -> Result<Actual> {
    let values: Vec<Datum> = arguments.iter().filter_map(Expr::as_const).cloned().collect();
    let (watch, mut row, mut rows, mut first) = (Stopwatch::start(backend), Vec::new(), 0, None);
    let mut running = planned.start(backend, values)?;
    while running.next(&mut row).await? {
        if planned.fields.is_some() {
            rows += 1;
            first.get_or_insert_with(|| watch.milliseconds());
        }
    }
    let total = watch.milliseconds();
    Ok(Actual { rows, first_row: first.unwrap_or(total), total })
}

/// The command runs its own plan, and counts the rows in its tag.
async fn create_table(backend: &Rc<Backend>, statement: &Statement, variables: Option<&Variables>) -> Result<Actual> {
    let watch = Stopwatch::start(backend);
    let rows = match Box::pin(crate::run(backend, statement, variables)).await? {
        Outcome::Tagged(tag) => tag.rsplit(' ').next().and_then(|count| count.parse().ok()),
        _ => None,
    };
    let total = watch.milliseconds();
    Ok(Actual { rows: rows.unwrap_or(0), first_row: total, total })
}

struct Stopwatch<'a> {
    backend: &'a Backend,
    started: i64,
}

impl Stopwatch<'_> {
    fn start(backend: &Backend) -> Stopwatch<'_> {
        Stopwatch { backend, started: backend.engine.clock.now().unix_micros() }
    }

    fn milliseconds(&self) -> f64 {
        (self.backend.engine.clock.now().unix_micros() - self.started) as f64 / 1000.0
    }
}
