//! The steps of built-in aggregates whose state is an ordinary value, from which users make aggregates of their own.

use std::cmp::Ordering;

use tuplock_base::{Result, bail};

use crate::scalar::{float, integer};
use crate::{Array, Builtin, Call, Datum, Numeric, Type};

macro_rules! steps {
    (extremes: $($larger:literal $smaller:literal $ty:ident),*; $($others:tt)*) => {
        functions! {
            $($larger($ty, $ty) -> $ty = |args, call| Ok(extreme(args, call, Ordering::Greater));
              $smaller($ty, $ty) -> $ty = |args, call| Ok(extreme(args, call, Ordering::Less));)*
            $($others)*
        }
    };
}

pub const FUNCTIONS: &[Builtin] = steps! {
    extremes: "int2larger" "int2smaller" INT2, "int4larger" "int4smaller" INT4, "int8larger" "int8smaller" INT8,
        "float4larger" "float4smaller" FLOAT4, "float8larger" "float8smaller" FLOAT8,
        "numeric_larger" "numeric_smaller" NUMERIC, "text_larger" "text_smaller" TEXT,
        "date_larger" "date_smaller" DATE, "time_larger" "time_smaller" TIME,
        "timestamp_larger" "timestamp_smaller" TIMESTAMP, "timestamptz_larger" "timestamptz_smaller" TIMESTAMPTZ,
        "interval_larger" "interval_smaller" INTERVAL, "array_larger" "array_smaller" ANYARRAY,
        "timetz_larger" "timetz_smaller" TIMETZ, "network_larger" "network_smaller" INET,
        "oidlarger" "oidsmaller" OID, "bytea_larger" "bytea_smaller" BYTEA,
        "pg_lsn_larger" "pg_lsn_smaller" PG_LSN,
        "enum_larger" "enum_smaller" ANYENUM, "boolor_statefunc" "booland_statefunc" BOOL;
    "any_value_transfn"(ANYELEMENT, ANYELEMENT) -> ANYELEMENT = super::first;
    "int8inc"(INT8) -> INT8 = |args, _| plus(&args[0], 1);
    "int8inc_any"(INT8, ANY) -> INT8 = |args, _| plus(&args[0], 1);
    "int8dec"(INT8) -> INT8 = |args, _| plus(&args[0], -1);
    "int8dec_any"(INT8, ANY) -> INT8 = |args, _| plus(&args[0], -1);
    "int2_sum"(INT8, INT2) -> INT8 .called_on_null() = sum;
    "int4_sum"(INT8, INT4) -> INT8 .called_on_null() = sum;
    "int2_avg_accum"(INT8_ARRAY, INT2) -> INT8_ARRAY = count_and_add;
    "int4_avg_accum"(INT8_ARRAY, INT4) -> INT8_ARRAY = count_and_add;
    "int8_avg"(INT8_ARRAY) -> NUMERIC = |args, _| match count_and_sum(&args[0])? {
        [0, _] => Ok(Datum::Null),
        [count, sum] => Ok(Numeric::from(sum).divide(&count.into())?.into()),
    };
    "float4_accum"(FLOAT8_ARRAY, FLOAT4) -> FLOAT8_ARRAY = |args, _| accumulate(args, "float4_accum");
    "float8_accum"(FLOAT8_ARRAY, FLOAT8) -> FLOAT8_ARRAY = |args, _| accumulate(args, "float8_accum");
    "float8_regr_accum"(FLOAT8_ARRAY, FLOAT8, FLOAT8) -> FLOAT8_ARRAY = |args, _| {
        let row = [1.0, args[2].as_float(), 0.0, args[1].as_float(), 0.0, 0.0];
        merge(moments(&args[0], "float8_regr_accum")?, row)
    };
    "float8_combine"(FLOAT8_ARRAY, FLOAT8_ARRAY) -> FLOAT8_ARRAY = |args, _| combine::<3>(args, "float8_combine");
    "float8_regr_combine"(FLOAT8_ARRAY, FLOAT8_ARRAY) -> FLOAT8_ARRAY = |args, _| combine::<6>(args, "float8_regr_combine");
    "float8_avg"(FLOAT8_ARRAY) -> FLOAT8 = |args, _| {
        moments(&args[0], "float8_avg").map(|[count, sum, _]| (count != 0.0).then(|| sum / count).into())
    };
    "float8_var_pop"(FLOAT8_ARRAY) -> FLOAT8 = |args, _| Ok(variance(args, 0.0, "float8_var_pop")?.into());
    "float8_var_samp"(FLOAT8_ARRAY) -> FLOAT8 = |args, _| Ok(variance(args, 1.0, "float8_var_samp")?.into());
    "float8_stddev_pop"(FLOAT8_ARRAY) -> FLOAT8 = |args, _| Ok(variance(args, 0.0, "float8_stddev_pop")?.map(f64::sqrt).into());
    "float8_stddev_samp"(FLOAT8_ARRAY) -> FLOAT8 = |args, _| Ok(variance(args, 1.0, "float8_stddev_samp")?.map(f64::sqrt).into());
};

fn extreme(args: &[Datum], call: &Call, wanted: Ordering) -> Datum {
    args[usize::from(call.order_of(call.result).compare(&args[0], &args[1]) != wanted)].clone()
}

fn plus(value: &Datum, addend: i64) -> Result<Datum> {
    integer::fit(value.as_int().checked_add(addend), Type::INT8)
}

fn sum(args: &[Datum], _: &Call) -> Result<Datum> {
    match args {
        [Datum::Null, only] | [only, Datum::Null] => Ok(only.clone()),
        _ => Ok(args[0].as_int().wrapping_add(args[1].as_int()).into()),
    }
}

fn count_and_sum(state: &Datum) -> Result<[i64; 2]> {
    match *state.as_array().values() {
        [Datum::Int(count), Datum::Int(sum)] => Ok([count, sum]),
        _ => bail!(INTERNAL_ERROR, "expected 2-element int8 array"),
    }
}

fn count_and_add(args: &[Datum], _: &Call) -> Result<Datum> {
    let [count, sum] = count_and_sum(&args[0])?;
    Ok(Array::new(Type::INT8, [count.wrapping_add(1), sum.wrapping_add(args[1].as_int())]).into())
}

/// Reads a state: a count, then for each variable its sum and the sum of its squared distances from the mean. With two
/// variables, the sum of the products of those distances comes last.
fn moments<const N: usize>(state: &Datum, function: &str) -> Result<[f64; N]> {
    let values = state.as_array().values();
    if values.len() != N || values.iter().any(Datum::is_null) {
        bail!(INTERNAL_ERROR, "{function}: expected {N}-element float8 array");
    }
    Ok(std::array::from_fn(|position| values[position].as_float()))
}

fn accumulate(args: &[Datum], function: &str) -> Result<Datum> {
    merge(moments(&args[0], function)?, [1.0, args[1].as_float(), 0.0])
}

fn combine<const N: usize>(args: &[Datum], function: &str) -> Result<Datum> {
    merge::<N>(moments(&args[0], function)?, moments(&args[1], function)?)
}

fn merge<const N: usize>(one: [f64; N], other: [f64; N]) -> Result<Datum> {
    let mut all: Vec<f64> = one.iter().zip(other).map(|(a, b)| a + b).collect();
    let (count, pairs) = (all[0], one[0] * other[0]);
    let distance = |sum: usize| one[sum] * other[0] - other[sum] * one[0];
    for (products, x, y) in [(2, 1, 1), (4, 3, 3), (5, 1, 3)].into_iter().filter(|it| it.0 < N) {
        // One value that is not finite has no distance from the mean.
        all[products] += if pairs == 0.0 { 0.0 * all[x] * all[y] } else { distance(x) * distance(y) / (count * pairs) };
    }
    let operands = [one, other].concat();
    let checked = all.into_iter().map(|it| float::fit(it, Type::FLOAT8, &operands));
    Ok(Array::new(Type::FLOAT8, checked.collect::<Result<Vec<_>>>()?).into())
}

fn variance(args: &[Datum], lost_degrees: f64, function: &str) -> Result<Option<f64>> {
    let [count, _, squares] = moments(&args[0], function)?;
    Ok((count > lost_degrees).then(|| squares / (count - lost_degrees)))
}
