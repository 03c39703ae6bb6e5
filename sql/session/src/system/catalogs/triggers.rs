//! `pg_trigger`. Foreign keys are not enforced by triggers here, so it has no internal ones.

use tuplock_analyze::deparse::{self, Style};
use tuplock_backend::{Backend, SystemFunction};
use tuplock_base::Oid;
use tuplock_catalog::{Catalog, Object, Timing, Trigger};
use tuplock_syntax::ast::{Firing, TriggerEvent, TriggerTiming};
use tuplock_types::{Array, Datum, Type};

use super::sizes::while_locked;
use super::values::{column_number, count, letter};

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "pg_get_triggerdef"(OID, BOOL) -> TEXT .stable().defaults(&["false"]) = waits |backend, args| {
        definition(backend, args[0].as_oid(), if args[1].is_true() { Style::Pretty } else { Style::Plain }).await?
    };
};

relation! { PG_TRIGGER = table pg_trigger 2620, |search, _|
    for it in search.objects().filter_map(Object::as_trigger) => {
        oid: OID by Itself = it.oid, tgrelid: OID by Related = it.table, tgparentid: OID = it.parent.unwrap_or_default(),
        tgname: NAME = &*it.name, tgfoid: OID by Related = it.function, tgtype: INT2 = type_bits(it),
        tgenabled: CHAR = letter(match it.firing {
            Firing::Origin => 'O',
            Firing::Replica => 'R',
            Firing::Always => 'A',
            Firing::Disabled => 'D',
        }),
        tgisinternal: BOOL = false, tgconstrrelid: OID = it.constraint.and_then(|it| it.referenced).unwrap_or_default(),
        tgconstrindid: OID = 0, tgconstraint: OID = it.constraint.map_or(Oid::INVALID, |it| it.oid),
        tgdeferrable: BOOL = it.constraint.is_some_and(|it| it.timing != Timing::NotDeferrable),
        tginitdeferred: BOOL = it.constraint.is_some_and(|it| it.timing == Timing::InitiallyDeferred),
        tgnargs: INT2 = count(it.arguments.len()),
        tgattr: INT2VECTOR = Array::vector(Type::INT2, it.columns.iter().copied().map(column_number)),
        tgargs: BYTEA = it.arguments.iter().flat_map(|it| it.bytes().chain([0])).collect::<Vec<u8>>(),
        tgqual: PG_NODE_TREE = it.condition.as_ref().map(|_| format!("{{WHEN {}}}", it.oid)),
        tgoldtable: NAME = it.old_table.as_deref(), tgnewtable: NAME = it.new_table.as_deref(),
    }
}

fn type_bits(trigger: &Trigger) -> i32 {
    let timing = match trigger.timing {
        TriggerTiming::After => 0,
        TriggerTiming::Before => 2,
        TriggerTiming::InsteadOf => 64,
    };
    let event = |event: &TriggerEvent| match event {
        TriggerEvent::Insert => 4,
        TriggerEvent::Delete => 8,
        TriggerEvent::Update => 16,
        TriggerEvent::Truncate => 32,
    };
    trigger.events.iter().map(event).fold(timing | i32::from(trigger.for_each_row), |all, bit| all | bit)
}

async fn definition(backend: &Backend, oid: Oid, style: Style) -> tuplock_base::Result<Datum> {
    let find = |catalog: &Catalog| catalog.get(oid)?.as_trigger().cloned();
    let print =
        |catalog: &Catalog| Ok(find(catalog).map(|it| deparse::trigger(backend, &it, style)).transpose()?.into());
    match find(&backend.catalog()).filter(|it| it.condition.is_some()) {
        Some(trigger) => while_locked(backend, trigger.table, |catalog, _| print(catalog)).await,
        None => print(&backend.catalog()),
    }
}
