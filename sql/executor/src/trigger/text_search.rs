//! `tsvector_update_trigger` and `tsvector_update_trigger_column`, which keep a `tsvector` column in step with texts.

use tuplock_backend::Backend;
use tuplock_base::{Oid, Result, bail, error};
use tuplock_catalog::{Relation, Trigger, text_search};
use tuplock_syntax::ast::{TextSearchKind, TriggerEvent, TriggerTiming};
use tuplock_types::text_search::{Configuration, Document};
use tuplock_types::{Cast, Coercion, Datum, Type};

use super::Change;

const WITH_NAME: Oid = Oid(3752);
const WITH_COLUMN: Oid = Oid(3753);
pub const FUNCTIONS: [Oid; 2] = [WITH_NAME, WITH_COLUMN];

/// Returns the new row. The trigger's arguments are the column to fill, the configuration, and the columns to read.
pub fn fire(backend: &Backend, trigger: &Trigger, relation: &Relation, change: Change<'_>) -> Result<Vec<Datum>> {
    let misuse = |problem| Err(error!(INTERNAL_ERROR, "tsvector_update_trigger: {problem}"));
    let (row, target, configuration, sources) = match (change.new, &trigger.arguments[..]) {
        _ if !trigger.for_each_row => return misuse("must be fired for row"),
        _ if trigger.timing != TriggerTiming::Before => return misuse("must be fired BEFORE event"),
        (None, _) => return misuse("must be fired for INSERT or UPDATE"),
        (Some(row), [target, configuration, sources @ ..]) if !sources.is_empty() => {
            (row, target, configuration, sources)
        }
        _ => return misuse("arguments must be tsvector_field, ts_config, text_field1, ..."),
    };
    let column = |name: &str, noun: &str, ty: Type, kind: &str| {
        let position =
            relation.column_named(name).ok_or_else(|| error!(UNDEFINED_COLUMN, "{noun} \"{name}\" does not exist"))?;
        if !Cast::find(relation.columns[position].ty, ty, Coercion::Implicit).is_some_and(|it| it.is_binary_coercible())
        {
            bail!(DATATYPE_MISMATCH, "column \"{name}\" is not of {kind} type");
        }
        Ok(position)
    };
    let mut row: Vec<_> =
        relation.columns.iter().enumerate().map(|(at, it)| row.get(at).unwrap_or(&it.missing).clone()).collect();
    let target = column(target, "tsvector column", Type::TSVECTOR, "tsvector")?;
    let oid = if trigger.function == WITH_COLUMN {
        let value = row[column(configuration, "configuration column", Type::REGCONFIG, "regconfig")?].non_null();
        value
            .ok_or_else(|| error!(NULL_VALUE_NOT_ALLOWED, "configuration column \"{configuration}\" must not be null"))?
            .as_oid()
    } else {
        let name = tuplock_syntax::parse_qualified_name(configuration)?;
        if name.schema.is_none() {
            bail!(
                INVALID_PARAMETER_VALUE,
                "text search configuration name \"{configuration}\" must be schema-qualified"
            );
        }
        text_search::find(backend, TextSearchKind::Configuration, &name)?.oid
    };
    let sources =
        sources.iter().map(|it| column(it, "column", Type::TEXT, "a character")).collect::<Result<Vec<_>>>()?;
    if change.event == TriggerEvent::Insert || sources.iter().any(|it| change.assigned.contains(it)) {
        let (configuration, mut document) = (Configuration::open(oid, backend)?, Document::default());
        for text in sources.iter().filter_map(|it| row[*it].non_null()) {
            document.add(&configuration, text.as_str())?;
        }
        row[target] = document.finish()?;
    }
    Ok(row)
}
