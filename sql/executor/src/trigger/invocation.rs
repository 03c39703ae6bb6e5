//! One call of a trigger's function, and what that can read of it.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_analyze::bind::Shape;
use tuplock_backend::Backend;
use tuplock_base::Result;
use tuplock_catalog::{Relation, Trigger};
use tuplock_syntax::ast::TriggerTiming;
use tuplock_types::{Array, Call, Datum, Field, Record, Type, Typmod};

use super::{CalledTrigger, Change, Transitions, redundant, text_search};
use crate::Deferred;
use crate::active::{ActiveQueries, Use};
use crate::routine::routines;
use crate::routine::value::Value;

/// The names of the values that [`Invocation::variables`] gives.
pub const VARIABLES: [&str; 12] = [
    "new",
    "old",
    "tg_name",
    "tg_when",
    "tg_level",
    "tg_op",
    "tg_relid",
    "tg_relname",
    "tg_table_name",
    "tg_table_schema",
    "tg_nargs",
    "tg_argv",
];

pub struct Invocation<'a> {
    pub trigger: &'a Trigger,
    relation: &'a Relation,
    change: Change<'a>,
    row_type: Type,
    pub fields: Arc<[Field]>,
    /// Its transition tables, each with an array of its rows.
    pub tables: Vec<(String, Shape, Datum)>,
}

pub fn row_type(backend: &Backend, relation: &Relation) -> (Type, Arc<[Field]>) {
    let ty = relation.row_type().unwrap_or(Type::RECORD);
    (ty, tuplock_types::Env::fields(backend, ty).unwrap_or_default())
}

/// A row of a table without its dropped columns.
pub fn record(relation: &Relation, fields: &Arc<[Field]>, row: &[Datum]) -> Result<Datum> {
    let values = relation.live_columns().map(|(position, it)| row.get(position).unwrap_or(&it.missing).clone());
    Ok(Record::new(fields.clone(), values.collect())?.into())
}

/// Returns the row that the function returned, or null.
pub async fn fire(
    backend: &Rc<Backend>,
    trigger: &Trigger,
    relation: &Relation,
    change: Change<'_>,
    transitions: Option<&Transitions>,
) -> Result<Datum> {
    let (row_type, fields) = row_type(backend, relation);
    let mut tables = Vec::new();
    for (name, rows) in [&trigger.old_table, &trigger.new_table]
        .into_iter()
        .zip(transitions.into_iter().flat_map(|it| it.of(change.event)))
    {
        if let Some(name) = name {
            let shape =
                Shape { ty: Type::RECORD_ARRAY, typmod: Typmod::NONE, fields: Some(fields.clone()), collation: None };
            tables.push((name.clone(), shape, rows.as_array(relation, &fields)?));
        }
    }
    let invocation = Invocation { trigger, relation, change, row_type, fields, tables };
    let _in_use = ActiveQueries::of(backend).enter(Use::Table(relation.oid));
    let calls = &Deferred::of(backend).calls;
    let started = calls.start(backend);
    let returned = match trigger.added_function() {
        Some(function) => {
            let variables = invocation.variables(backend)?;
            let call =
                Call { env: &**backend, args: &variables.each_ref().map(|it| it.ty), result: row_type, collator: None };
            (function.implementation)(&variables.map(|it| it.datum), &call)?
        }
        None if trigger.function == redundant::FUNCTION => {
            let [new, old, ..] = invocation.variables(backend)?;
            redundant::fire(trigger, change.event, &old.datum, new.datum)?
        }
        None if text_search::FUNCTIONS.contains(&trigger.function) => {
            record(relation, &invocation.fields, &text_search::fire(backend, trigger, relation, change)?)?
        }
        None => routines(backend).fire(backend, &invocation).await?,
    };
    if let Some(started) = started {
        let (name, constraint) = (trigger.name.clone(), trigger.constraint.map(|_| trigger.name.clone()));
        calls.finish(backend, started, CalledTrigger { name, constraint, table: relation.oid });
    }
    Ok(returned)
}

impl Invocation<'_> {
    pub fn reads_result(&self) -> bool {
        self.trigger.for_each_row && self.trigger.timing != TriggerTiming::After
    }

    pub fn variables(&self, backend: &Backend) -> Result<[Value; 12]> {
        let Invocation { trigger, relation, change, .. } = *self;
        let row = |row: Option<&[Datum]>| {
            row.map(|row| record(relation, &self.fields, row)).transpose().map(|row| Value::new(row, self.row_type))
        };
        let (name, text) = (|it: &str| Value::new(it, Type::NAME), |it: &str| Value::new(it, Type::TEXT));
        let arguments = Array::vector(Type::TEXT, trigger.arguments.iter().map(String::as_str));
        Ok([
            row(change.new)?,
            row(change.old)?,
            name(&trigger.name),
            text(trigger.timing.as_str()),
            text(if trigger.for_each_row { "ROW" } else { "STATEMENT" }),
            text(change.event.as_str()),
            Value::new(relation.oid, Type::OID),
            name(&relation.name),
            name(&relation.name),
            name(backend.catalog().name_of(relation.schema)),
            Value::new(trigger.arguments.len() as i64, Type::INT4),
            Value::new((!trigger.arguments.is_empty()).then_some(arguments), Type::TEXT_ARRAY),
        ])
    }
}
