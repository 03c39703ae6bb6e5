//! Runs a statement for `EXPLAIN ANALYZE`.

use std::rc::Rc;

use tuplock_backend::{Backend, ResultColumn};
use tuplock_base::Result;
use tuplock_catalog::Relation;
use tuplock_executor::Deferred;
use tuplock_executor::trigger::TriggerTotals;
use tuplock_planner::explain::{Meters, Options, Serialization};
use tuplock_syntax::ast::CreateTableAs;
use tuplock_types::Datum;

use super::{Explained, Stopwatch};
use crate::table_as;

/// The figures of a whole run. Times are in milliseconds.
#[derive(Default)]
pub struct Execution {
    pub time: f64,
    pub triggers: Vec<TriggerTotals>,
    pub serialization_time: f64,
    pub serialized_bytes: usize,
}

/// The rows go into `table`, if the statement makes one.
pub async fn measure(
    backend: &Rc<Backend>,
    explained: &Explained,
    table: Option<(&CreateTableAs, Relation)>,
    meters: &Rc<Meters>,
    options: Options,
) -> Result<Execution> {
    let (watch, calls, mut execution) = (Stopwatch::start(backend), &Deferred::of(backend).calls, Execution::default());
    let (planned, view) = (&explained.planned, backend.view()?);
    let outer = calls.replace(Some(Vec::new()));
    let outcome = async {
        let mut running = planned.start_in(backend, explained.arguments.clone(), view.clone())?;
        running.measure(meters);
        if let Some((statement, table)) = table {
            backend.require_writable("CREATE TABLE AS")?;
            return table_as::fill(backend, statement, table, planned, running, &view).await.map(drop);
        }
        let (mut row, mut buffer) = (Vec::new(), Vec::new());
        while running.next(&mut row).await? {
            if let (Some(form), Some(fields)) = (options.serialize, &planned.fields) {
                let watch = Stopwatch::start(backend);
                execution.serialized_bytes += serialize(backend, form, fields, &row, &mut buffer)?;
                execution.serialization_time += watch.milliseconds();
            }
        }
        Ok(())
    }
    .await;
    let triggers = calls.replace(outer).unwrap_or_default();
    outcome.map(|()| Execution { time: watch.milliseconds(), triggers, ..execution })
}

/// Returns the size of a row in the protocol, where it has a count of its values, and each of those a length.
fn serialize(
    backend: &Backend,
    form: Serialization,
    fields: &[ResultColumn],
    row: &[Datum],
    buffer: &mut Vec<u8>,
) -> Result<usize> {
    buffer.clear();
    for (field, value) in fields.iter().zip(row).filter(|it| !it.1.is_null()) {
        match form {
            Serialization::Text => field.ty.output(value, backend, buffer)?,
            Serialization::Binary => field.ty.send(value, backend, buffer)?,
        }
    }
    Ok(size_of::<i16>() + size_of::<i32>() * fields.len() + buffer.len())
}
