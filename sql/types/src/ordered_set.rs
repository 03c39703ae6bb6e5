//! The aggregates that are written with `WITHIN GROUP (ORDER BY ...)`.

use std::cmp::Ordering;

use tuplock_base::{Result, bail};

use crate::{Builtin, Datum, Signature, Type};

/// An ordered-set aggregate. Its signature has the direct arguments, and then the values that are sorted.
#[derive(Debug)]
pub struct OrderedSetAggregate {
    pub signature: Signature,
    pub finish: fn(&SortedGroup<'_>) -> Result<Datum>,
}

pub struct SortedGroup<'a> {
    pub direct: &'a [Datum],
    /// The rows hold no nulls if the aggregate is strict.
    pub rows: &'a [Vec<Datum>],
    pub compare: &'a dyn Fn(&[Datum], &[Datum]) -> Ordering,
    pub result: Type,
}

impl OrderedSetAggregate {
    /// Whether the direct arguments form one more row, and the aggregate tells where that row would stand.
    pub fn is_hypothetical(&self) -> bool {
        self.signature.variadic
    }
}

macro_rules! ordered_set_aggregates {
    ($($name:literal $args:tt -> $result:ident $(.$option:ident $value:tt)* = $body:expr;)*) => {
        &[$(Builtin::OrderedSet(OrderedSetAggregate {
            signature: signature!($name $args -> $result $(.$option $value)*),
            finish: $body,
        })),*]
    };
}

pub const AGGREGATES: &[Builtin] = ordered_set_aggregates! {
    "percentile_disc"(FLOAT8, ANYELEMENT) -> ANYELEMENT = |group| percentiles(group, discrete);
    "percentile_disc"(FLOAT8_ARRAY, ANYELEMENT) -> ANYARRAY = |group| percentiles(group, discrete);
    "percentile_cont"(FLOAT8, FLOAT8) -> FLOAT8 = |group| percentiles(group, continuous);
    "percentile_cont"(FLOAT8, INTERVAL) -> INTERVAL = |group| percentiles(group, continuous);
    "percentile_cont"(FLOAT8_ARRAY, FLOAT8) -> FLOAT8_ARRAY = |group| percentiles(group, continuous);
    "percentile_cont"(FLOAT8_ARRAY, INTERVAL) -> INTERVAL_ARRAY = |group| percentiles(group, continuous);
    // Among values that are equally frequent, the first wins.
    "mode"(ANYELEMENT) -> ANYELEMENT = |group| {
        Ok(group.rows.chunk_by(|a, b| (group.compare)(a, b).is_eq()).rev().max_by_key(|run| run.len()).map(|run| run[0][0].clone()).into())
    };
    "rank"(ANY) -> INT8 .variadic().called_on_null() = |group| Ok((ahead(group, Ordering::is_lt).len() as i64 + 1).into());
    "dense_rank"(ANY) -> INT8 .variadic().called_on_null() = |group| {
        Ok((ahead(group, Ordering::is_lt).chunk_by(|a, b| (group.compare)(a, b).is_eq()).count() as i64 + 1).into())
    };
    "percent_rank"(ANY) -> FLOAT8 .variadic().called_on_null() = |group| {
        Ok((ahead(group, Ordering::is_lt).len() as f64 / group.rows.len().max(1) as f64).into())
    };
    "cume_dist"(ANY) -> FLOAT8 .variadic().called_on_null() = |group| {
        Ok(((ahead(group, Ordering::is_le).len() + 1) as f64 / (group.rows.len() + 1) as f64).into())
    };
};

/// Returns the leading rows whose order against the hypothetical row passes `test`.
fn ahead<'a>(group: &SortedGroup<'a>, test: fn(Ordering) -> bool) -> &'a [Vec<Datum>] {
    &group.rows[..group.rows.partition_point(|row| test((group.compare)(row, group.direct)))]
}

/// Computes the percentile for one fraction, or for each in an array.
fn percentiles(group: &SortedGroup<'_>, pick: fn(&[Vec<Datum>], f64) -> Result<Datum>) -> Result<Datum> {
    let percentile = |fraction: &Datum| match *fraction {
        Datum::Float(fraction) if !(0.0..=1.0).contains(&fraction) => {
            bail!(NUMERIC_VALUE_OUT_OF_RANGE, "percentile value {fraction} is not between 0 and 1")
        }
        Datum::Float(fraction) if !group.rows.is_empty() => pick(group.rows, fraction),
        _ => Ok(Datum::Null),
    };
    match (&group.direct[0], group.result.element()) {
        (Datum::Array(_), _) if group.rows.is_empty() => Ok(Datum::Null),
        (Datum::Array(fractions), Some(element)) => Ok(fractions.map(element, percentile)?.into()),
        (fraction, _) => percentile(fraction),
    }
}

fn discrete(rows: &[Vec<Datum>], fraction: f64) -> Result<Datum> {
    Ok(rows[((fraction * rows.len() as f64).ceil() as usize).saturating_sub(1)][0].clone())
}

fn continuous(rows: &[Vec<Datum>], fraction: f64) -> Result<Datum> {
    let place = fraction * (rows.len() - 1) as f64;
    Ok(match (&rows[place.floor() as usize][0], &rows[place.ceil() as usize][0], place.fract()) {
        (Datum::Float(low), Datum::Float(high), share) if share > 0.0 => (low + share * (high - low)).into(),
        (Datum::Interval(low), Datum::Interval(high), share) if share > 0.0 => {
            high.add(low.multiply(-1.0)?)?.multiply(share)?.add(*low)?.into()
        }
        (exact, ..) => exact.clone(),
    })
}
