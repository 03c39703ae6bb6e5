//! `suppress_redundant_updates_trigger`, which skips the update of a row that would stay as it is.

use tuplock_base::{Oid, Result, bail};
use tuplock_catalog::Trigger;
use tuplock_syntax::ast::{TriggerEvent, TriggerTiming};
use tuplock_types::Datum;

pub const FUNCTION: Oid = Oid(1291);

/// Returns the new row, or null.
pub fn fire(trigger: &Trigger, event: TriggerEvent, old: &Datum, new: Datum) -> Result<Datum> {
    let misuse = match trigger {
        _ if event != TriggerEvent::Update => "on update",
        Trigger { timing: TriggerTiming::After | TriggerTiming::InsteadOf, .. } => "before update",
        Trigger { for_each_row: false, .. } => "for each row",
        _ => return Ok(if new.is_identical(old) { Datum::Null } else { new }),
    };
    bail!(TRIGGER_PROTOCOL_VIOLATED, "suppress_redundant_updates_trigger: must be called {misuse}")
}
