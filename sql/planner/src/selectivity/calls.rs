//! What calls cost and how many rows they yield, as `pg_proc` and `pg_aggregate` have it.

use tuplock_catalog::tree::{AggregateCall, Expr, ExprKind, Form, Routine, SetCall};
use tuplock_types::{Datum, Interval, Type, Typmod};

use super::operand::{Operand, value_of};
use super::operator::without_casts;
use super::{Relations, Site, clamp_rows};
use crate::narrowing::is_narrowing;
use crate::{PlannerContext, fold, size};

/// How many elements an unknown array is taken to have.
pub const DEFAULT_ELEMENTS: usize = 10;
const DEFAULT_ROWS: f64 = 1000.0;

/// Returns how many elements an array is taken to have.
pub fn array_length(relations: Option<&dyn Relations>, array: &Expr) -> f64 {
    let array = if array.is_sort_key() { &array.args()[0] } else { array };
    let average =
        relations.and_then(|it| Operand::new(it, array, Site::Any).statistics()?.element_counts.last().copied());
    if let Some(average) = average {
        return clamp_rows(average.into());
    }
    (match &without_casts(array).kind {
        ExprKind::Const(Datum::Array(array)) => array.values().len(),
        ExprKind::Const(_) => 0,
        ExprKind::Apply(Form::Array, items) if items.iter().all(|it| it.ty.array_element().is_none()) => items.len(),
        _ => DEFAULT_ELEMENTS,
    }) as f64
}

/// Returns how many rows a set-returning call is taken to yield.
pub fn rows_of_call(relations: &dyn Relations, call: &SetCall) -> f64 {
    let (context, name) = (relations.context(), call.routine.signature().name);
    clamp_rows(match (call.routine, name, call.args.as_slice()) {
        _ if call.routine.set_columns().is_none() => 1.0,
        (Routine::User(function), ..) => {
            context.catalog().function(function.oid).map_or(DEFAULT_ROWS, |it| it.rows.into())
        }
        (_, "transition table", [_, rows]) => rows.as_const().map_or(DEFAULT_ROWS, |it| it.as_int() as f64),
        (_, "generate_series", args) => length_of_series(context, args).unwrap_or(DEFAULT_ROWS),
        (_, "unnest" | "_pg_expandarray", [array]) => {
            array_length(Some(relations), &fold::for_estimate(context, array))
        }
        // This is the default, which stands for the overload without flags.
        (_, "regexp_matches", [_, _, flags]) if flags.as_const() == Some(&Datum::text("")) => 1.0,
        (_, "pg_options_to_table", _) => 3.0,
        (_, "regexp_matches" | "aclexplode" | "pg_listening_channels" | "pg_partition_ancestors", _) => 10.0,
        (_, "pg_snapshot_xip" | "txid_snapshot_xip", _) => 50.0,
        (_, "pg_stat_get_activity" | "pg_stat_get_backend_idset" | "pg_available_extensions", _) => 100.0,
        _ if name.starts_with("json") && !name.starts_with("jsonb_path") => 100.0,
        (_, "pg_get_keywords", _) => 500.0,
        _ => DEFAULT_ROWS,
    })
}

fn length_of_series(context: &dyn PlannerContext, args: &[Expr]) -> Option<f64> {
    let values: Vec<_> = args.iter().take(3).map(|it| value_of(context, it)).collect();
    if values.iter().flatten().any(|it| it.is_null()) {
        return Some(0.0);
    }
    let number = |value: &Datum| match value {
        Datum::Timestamp(i64::MIN | i64::MAX) => None,
        Datum::Int(value) | Datum::Timestamp(value) => Some(*value as f64),
        Datum::Numeric(value) => Some(value.to_f64()).filter(|it| it.is_finite()),
        Datum::Interval(value) => Some(Interval::span(*value) as f64),
        _ => None,
    };
    let numbers: Vec<f64> = values.iter().map(|it| number(it.as_deref()?)).collect::<Option<_>>()?;
    let step = Some(numbers.get(2).copied().unwrap_or(1.0)).filter(|it| *it != 0.0)?;
    // A decimal step has no exact float, so a quotient just short of a whole number counts as that number.
    let slack = if args[0].ty == Type::NUMERIC { 1e-9 } else { 0.0 };
    Some(((numbers.get(1)? - numbers[0]) / step + slack).floor() + 1.0)
}

/// Returns the cost of a call of a function or an operator, in units of `cpu_operator_cost`.
pub fn cost_of_call(context: &dyn PlannerContext, routine: Routine) -> f64 {
    match (routine, routine.signature().name) {
        (Routine::Operator(_), "@@") if routine.signature().args[0] == tuplock_types::Type::TEXT => 100.0,
        (Routine::Operator(operator), _) => f64::from(!is_narrowing(operator)),
        (Routine::User(function), _) => context.catalog().function(function.oid).map_or(1.0, |it| it.cost.into()),
        (_, "col_description" | "obj_description" | "shobj_description") => 100.0,
        (_, "has_any_column_privilege" | "pg_column_is_updatable" | "pg_relation_is_updatable") => 10.0,
        (_, "pg_get_keywords" | "pg_get_replica_identity_index" | "pg_available_extensions") => 10.0,
        (_, "ts_headline" | "ts_debug") => 100.0,
        (_, name) if name != "array_to_tsvector" && (name.ends_with("to_tsvector") || name.ends_with("to_tsquery")) => {
            100.0
        }
        (_, name) if name.ends_with("_is_visible") => 10.0,
        _ => 1.0,
    }
}

/// Returns the bytes that a state of this type takes outside a hash table's entry.
pub fn state_bytes(ty: Type, typmod: Typmod) -> f64 {
    match ty.length() {
        1 | 2 | 4 | 8 => 0.0,
        _ => (size::type_width(ty, typmod).next_multiple_of(8) + 16) as f64,
    }
}

/// Returns the costs of an aggregate's step for each row and of its last step, in units of `cpu_operator_cost`, and
/// the bytes that its state takes outside a hash table's entry.
pub fn cost_of_aggregate(call: &AggregateCall) -> (f64, f64, f64) {
    /// A state of unknown size is taken to fill the first block of a memory context.
    const UNKNOWN_STATE: f64 = 8192.0;
    let signature = call.routine.signature();
    let is_spread = signature.name.starts_with("var") || signature.name.starts_with("stddev");
    let (has_last_step, bytes) = match (signature.name, signature.args.first().copied().unwrap_or(Type::ANY)) {
        ("sum" | "avg", Type::INTERVAL) => (true, 40.0),
        ("sum" | "avg", Type::INT8) => (true, 48.0),
        ("sum" | "avg", Type::NUMERIC) => (true, 128.0),
        (_, Type::INT2 | Type::INT4) if is_spread => (true, 48.0),
        (_, Type::INT8 | Type::NUMERIC) if is_spread => (true, 128.0),
        ("count" | "regr_count" | "sum" | "bool_and" | "bool_or" | "every", _) => (false, 0.0),
        ("min" | "max" | "any_value" | "bit_and" | "bit_or" | "bit_xor" | "range_intersect_agg", _) => (
            false,
            state_bytes(call.ty, call.args.first().filter(|it| it.ty == call.ty).map_or(Typmod::NONE, |it| it.typmod)),
        ),
        (name, _) if name.contains("_agg") || call.routine.is_ordered_set() => (true, UNKNOWN_STATE),
        _ => (true, state_bytes(Type::FLOAT8_ARRAY, Typmod::NONE)),
    };
    (1.0, has_last_step.into(), bytes)
}
