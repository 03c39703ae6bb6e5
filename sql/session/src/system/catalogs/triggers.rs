//! `pg_trigger`. It also shows the internal triggers that PostgreSQL has for keys.

use std::sync::Arc;

use tuplock_analyze::deparse::{self, Style};
use tuplock_backend::{Backend, SystemFunction};
use tuplock_base::Oid;
use tuplock_catalog::parts::wholes_of;
use tuplock_catalog::{Catalog, Object, Timing, Trigger};
use tuplock_syntax::ast::{Firing, TriggerEvent, TriggerTiming};
use tuplock_types::{Array, Datum, Type};

use super::sizes::while_locked;
use super::values::{column_number, count, letter};

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "suppress_redundant_updates_trigger"() -> TRIGGER = |_, _| not_fired()?;
    "pg_get_triggerdef"(OID, BOOL) -> TEXT .stable().defaults(&["false"]) = waits |backend, args| {
        definition(backend, args[0].as_oid(), if args[1].is_true() { Style::Pretty } else { Style::Plain }).await?
    };
};

relation! { PG_TRIGGER = table pg_trigger 2620, |search, catalog|
    for (it, index) in search.objects().flat_map(|it| triggers_of(catalog, it)) => {
        oid: OID by Itself = it.oid, tgrelid: OID by Related = it.table, tgparentid: OID = it.parent.unwrap_or_default(),
        tgname: NAME = &*it.name, tgfoid: OID = it.function, tgtype: INT2 = type_bits(&it),
        tgenabled: CHAR = letter(firing_letter(it.firing)),
        tgisinternal: BOOL = index.is_some(),
        tgconstrrelid: OID = it.constraint.and_then(|it| it.referenced).unwrap_or_default(),
        tgconstrindid: OID = index.unwrap_or_default(),
        tgconstraint: OID = it.constraint.map_or(Oid::INVALID, |key| if index.is_some() { key.oid } else { super::constraints::of_trigger(it.oid) }),
        tgdeferrable: BOOL = it.constraint.is_some_and(|it| it.timing != Timing::NotDeferrable),
        tginitdeferred: BOOL = it.constraint.is_some_and(|it| it.timing == Timing::InitiallyDeferred),
        tgnargs: INT2 = count(it.arguments.len()),
        tgattr: INT2VECTOR = Array::vector(Type::INT2, it.columns.iter().copied().map(column_number)),
        tgargs: BYTEA = it.arguments.iter().flat_map(|it| it.bytes().chain([0])).collect::<Vec<u8>>(),
        tgqual: PG_NODE_TREE = it.condition.as_ref().map(|_| format!("{{WHEN {}}}", it.oid)),
        tgoldtable: NAME = it.old_table.as_deref(), tgnewtable: NAME = it.new_table.as_deref(),
    }
}

fn not_fired() -> tuplock_base::Result<Datum> {
    tuplock_base::bail!(TRIGGER_PROTOCOL_VIOLATED, "suppress_redundant_updates_trigger: must be called as trigger")
}

/// Returns the object if it is a trigger, or the triggers of a key, each with the key's index.
fn triggers_of(catalog: &Catalog, object: &Object) -> Vec<(Arc<Trigger>, Option<Oid>)> {
    let Object::Constraint(key) = object else {
        return object.as_trigger().map(|it| (it.clone(), None)).into_iter().collect();
    };
    let index = key.index().or(key.as_foreign_key().map(|it| it.index));
    catalog.key_triggers(key).into_iter().map(|it| (Arc::new(it), index)).collect()
}

pub fn firing_letter(firing: Firing) -> char {
    match firing {
        Firing::Origin => 'O',
        Firing::Replica => 'R',
        Firing::Always => 'A',
        Firing::Disabled => 'D',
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
    let find = |catalog: &Catalog| {
        wholes_of(catalog, oid).flat_map(|it| triggers_of(catalog, it)).map(|it| it.0).find(|it| it.oid == oid)
    };
    let print =
        |catalog: &Catalog| Ok(find(catalog).map(|it| deparse::trigger(backend, &it, style)).transpose()?.into());
    match find(&backend.catalog()).filter(|it| it.condition.is_some()) {
        Some(trigger) => while_locked(backend, trigger.table, |catalog, _| print(catalog)).await,
        None => print(&backend.catalog()),
    }
}
