//! Functions that tell one fact about a relation.

use tuplock_analyze::rewrite::{Means, possible_changes};
use tuplock_backend::system::{Body, Rows};
use tuplock_backend::{Backend, SystemFunction};
use tuplock_base::{Result, bail};
use tuplock_catalog::{Privileges, RelationKind, ReplicaIdentity, locks};
use tuplock_syntax::ast::TriggerEvent;
use tuplock_types::{Datum, IndexMethod, Type};

use super::function;

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "pg_relation_is_updatable"(REGCLASS, BOOL) -> INT4 .stable() = |backend, args| {
        let bits = [(TriggerEvent::Update, 4), (TriggerEvent::Insert, 8), (TriggerEvent::Delete, 16)];
        let changes = changes(backend, &args[0], None, &args[1]);
        bits.iter().filter(|it| changes.contains(&it.0)).map(|it| it.1).sum::<i32>()
    };
    "pg_column_is_updatable"(REGCLASS, INT2, BOOL) -> BOOL .stable() = |backend, args| {
        position(&args[1]).is_some_and(|column| is_updatable(&changes(backend, &args[0], Some(column), &args[2])))
    };
    "pg_get_replica_identity_index"(REGCLASS) -> REGCLASS .stable() = |backend, args| {
        let (catalog, oid) = (backend.catalog(), args[0].as_oid());
        match &catalog.open(oid)?.kind {
            RelationKind::Table(table) => match table.replica_identity {
                ReplicaIdentity::Index(index) => Some(index),
                ReplicaIdentity::Default => catalog.primary_key(oid).map(|it| it.0),
                ReplicaIdentity::Full | ReplicaIdentity::Nothing => None,
            },
            _ => None,
        }
    };
    "row_security_active"(OID) -> BOOL .stable() = |backend, args| restricts_rows(backend, args[0].as_oid());
    "row_security_active"(TEXT) -> BOOL .stable() = |backend, args| restricts_rows(backend, super::privileges::relation_oid(backend, &args[0])?);
    "pg_indexam_has_property"(OID, TEXT) -> BOOL .stable() = |_, args| {
        let method = IndexMethod::all().find(|it| it.oid == args[0].as_oid());
        of_method(method, &args[1], "can_order can_unique can_multi_col can_exclude can_include")
    };
    "pg_index_has_property"(REGCLASS, TEXT) -> BOOL .stable() = |backend, args| {
        let method = backend.catalog().relation(args[0].as_oid()).and_then(|it| Some(it.as_index()?.method));
        of_method(method, &args[1], "clusterable index_scan bitmap_scan backward_scan")
    };
    "pg_index_column_has_property"(REGCLASS, INT4, TEXT) -> BOOL .stable() = |backend, args| of_index_column(backend, args);
    "pg_sequence_last_value"(REGCLASS) -> INT8 = waits |backend, args| {
        match sequence_data(backend, &args[0]).await? {
            Some(counter) => counter.1.then_some(counter.0),
            None => {
                let catalog = backend.catalog();
                let relation = catalog.open(args[0].as_oid())?;
                if relation.as_sequence().is_none() {
                    bail!(WRONG_OBJECT_TYPE, "cannot open relation \"{}\"", relation.name);
                }
                None
            }
        }
    };
};

pub const SET_FUNCTIONS: &[SystemFunction] = &[
    function(
        "pg_get_sequence_data",
        &[Type::REGCLASS],
        Type::RECORD,
        Body::Rows(&[("last_value", Type::INT8), ("is_called", Type::BOOL)], |backend, args| {
            Box::pin(async {
                let (value, is_called) = sequence_data(backend, &args[0]).await?.unzip();
                Ok(vec![vec![value.into(), is_called.into()]])
            })
        }),
    ),
    function(
        "pg_options_to_table",
        &[Type::TEXT_ARRAY],
        Type::RECORD,
        Body::Rows(&[("option_name", Type::TEXT), ("option_value", Type::TEXT)], |_, args| {
            Box::pin(async { Ok(options(&args[0])) })
        }),
    ),
];

fn position(number: &Datum) -> Option<usize> {
    usize::try_from(number.as_int() - 1).ok()
}

fn changes(backend: &Backend, relation: &Datum, column: Option<usize>, with_triggers: &Datum) -> Vec<TriggerEvent> {
    let (catalog, means) =
        (backend.catalog(), if with_triggers.is_true() { Means::RulesAndTriggers } else { Means::Rules });
    catalog.relation(relation.as_oid()).map(|it| possible_changes(&catalog, it, column, means)).unwrap_or_default()
}

/// What the standard calls updatable also allows `DELETE`.
pub fn is_updatable(changes: &[TriggerEvent]) -> bool {
    changes.contains(&TriggerEvent::Update) && changes.contains(&TriggerEvent::Delete)
}

/// Says whether a property holds, or returns `None` for a name that is in neither list.
fn property(name: &Datum, holding: &str, lacking: &str) -> Option<bool> {
    let is_in = |list: &str| list.split_whitespace().any(|it| it.eq_ignore_ascii_case(name.as_str()));
    (is_in(holding) || is_in(lacking)).then(|| is_in(holding))
}

fn of_method(method: Option<&IndexMethod>, name: &Datum, known: &str) -> Option<bool> {
    property(name, known, "").and(method).map(|method| method.has(name.as_str()))
}

fn of_index_column(backend: &Backend, args: &[Datum]) -> Option<bool> {
    let (catalog, column) = (backend.catalog(), position(&args[1])?);
    let index = catalog.relation(args[0].as_oid())?.as_index()?;
    let Some(key) = index.keys.get(column) else {
        index.included.get(column - index.keys.len())?;
        return property(&args[2], "returnable", "orderable distance_orderable");
    };
    let (descending, nulls_first) = (key.order.descending, key.order.nulls_first);
    let either =
        |holds: bool, one, other| if holds { property(&args[2], one, other) } else { property(&args[2], other, one) };
    let order = either(descending, "desc", "asc").or(either(nulls_first, "nulls_first", "nulls_last"));
    let others = "orderable returnable search_array search_nulls distance_orderable";
    order.map(|it| it && index.method.has("can_order")).or(of_method(Some(index.method), &args[2], others))
}

/// Returns a sequence's last value and whether that was given out, if the user may read the sequence.
async fn sequence_data(backend: &Backend, sequence: &Datum) -> Result<Option<(i64, bool)>> {
    backend.lock_relation(sequence.as_oid(), locks::SELECT).await?;
    let (catalog, reads) = (backend.catalog(), Privileges::SELECT | Privileges::USAGE);
    let relation = catalog.relation(sequence.as_oid());
    let relation = relation.filter(|it| catalog.relation_privileges(backend.current_user(), it).intersects(reads));
    Ok(relation.and_then(|it| it.as_sequence()).map(|it| *it.counter.lock()).map(|it| (it.last_value, it.is_called)))
}

fn options(list: &Datum) -> Rows {
    let row = |option: &Datum| match option.as_str().split_once('=') {
        Some((name, value)) => vec![name.into(), value.into()],
        None => vec![option.clone(), Datum::Null],
    };
    list.as_array().values().iter().filter_map(Datum::non_null).map(row).collect()
}

fn restricts_rows(backend: &tuplock_backend::backend::Backend, table: tuplock_base::Oid) -> bool {
    let catalog = backend.catalog();
    catalog.relation(table).is_some_and(|it| catalog.restricts_rows(backend.current_user(), it))
}
