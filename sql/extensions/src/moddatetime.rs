//! moddatetime, with the oids from 8780 to 8789: a trigger that notes when a row was last updated.

use tuplock_base::{Result, bail};
use tuplock_types::{Call, Datum, ExtensionDefinition, Record, Type, functions};

pub const EXTENSION: ExtensionDefinition = ExtensionDefinition {
    functions: &[functions! { "moddatetime"() -> TRIGGER .oid(8780).volatile().called_on_null() = stamp; }],
    ..ExtensionDefinition::new("moddatetime", "1.0", "functions for tracking last modification time")
};

/// The arguments are the variables of a trigger, from `NEW` to `TG_ARGV`.
fn stamp(variables: &[Datum], call: &Call) -> Result<Datum> {
    let [new, _, _, when, level, event, _, table, _, _, count, arguments] = variables else {
        bail!(INTERNAL_ERROR, "moddatetime: not fired by trigger manager");
    };
    let table = table.as_str();
    match (level.as_str(), when.as_str(), event.as_str(), count.as_int()) {
        ("ROW", "BEFORE", "UPDATE", 1) => {}
        ("ROW", "BEFORE", "UPDATE", _) => {
            bail!(INTERNAL_ERROR, "moddatetime ({table}): A single argument was expected")
        }
        ("ROW", "BEFORE", event, _) => bail!(INTERNAL_ERROR, "moddatetime: cannot process {event} events"),
        ("ROW", ..) => bail!(INTERNAL_ERROR, "moddatetime: must be fired before event"),
        _ => bail!(INTERNAL_ERROR, "moddatetime: must be fired for row"),
    }
    let (row, column) = (new.as_record(), arguments.as_array().values()[0].as_str());
    let Some(position) = row.fields().iter().position(|it| it.name == column) else {
        bail!(TRIGGERED_ACTION_EXCEPTION, "\"{table}\" has no attribute \"{column}\"");
    };
    let (ty, mut values) = (row.fields()[position].ty, row.values().to_vec());
    if !matches!(ty, Type::TIMESTAMP | Type::TIMESTAMPTZ) {
        bail!(
            TRIGGERED_ACTION_EXCEPTION,
            "attribute \"{column}\" of \"{table}\" must be type TIMESTAMP or TIMESTAMPTZ"
        );
    }
    values[position] = ty.input("now", call.env)?;
    Ok(Record::new(row.fields().into(), values)?.into())
}
