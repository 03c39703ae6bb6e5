//! The aggregate functions.

use std::cmp::Ordering;

use tuplock_base::{Result, bail};

use crate::datum::check_size;
use crate::functions::{and, or, range, xor};
use crate::numeric::{Decimal, Rounding};
use crate::scalar::{bit, float, integer, money};
use crate::{Accumulator, Array, Builtin, Call, Collator, Datum, Implementation, Numeric, Type};

macro_rules! all_aggregates {
    (ordered: $($ordered:ident)*; bitwise: $($bits:ident)*;
     spread: $($input:ident -> $output:ident),*; $($others:tt)*) => {
        aggregates! {
            $("min"($ordered) -> $ordered = Extreme::new(Ordering::Less);
              "max"($ordered) -> $ordered = Extreme::new(Ordering::Greater);)*
            $("bit_and"($bits) -> $bits = Fold::new(and);
              "bit_or"($bits) -> $bits = Fold::new(or);
              "bit_xor"($bits) -> $bits = Fold::new(xor);)*
            $("variance"($input) -> $output = Spread::new(Statistic::SampleVariance);
              "var_samp"($input) -> $output = Spread::new(Statistic::SampleVariance);
              "var_pop"($input) -> $output = Spread::new(Statistic::PopulationVariance);
              "stddev"($input) -> $output = Spread::new(Statistic::SampleDeviation);
              "stddev_samp"($input) -> $output = Spread::new(Statistic::SampleDeviation);
              "stddev_pop"($input) -> $output = Spread::new(Statistic::PopulationDeviation);
              "avg"($input) -> $output = Average::default();)*
            $($others)*
        }
    };
}

pub const AGGREGATES: &[Builtin] = all_aggregates! {
    ordered: INT2 INT4 INT8 FLOAT4 FLOAT8 NUMERIC TEXT BPCHAR BYTEA DATE TIME TIMESTAMP TIMESTAMPTZ INTERVAL OID TID
        XID8 PG_LSN INET ANYARRAY RECORD ANYENUM TIMETZ MONEY;
    bitwise: INT2 INT4 INT8;
    spread: INT2 -> NUMERIC, INT4 -> NUMERIC, INT8 -> NUMERIC, NUMERIC -> NUMERIC, FLOAT4 -> FLOAT8, FLOAT8 -> FLOAT8;
    "count"() -> INT8 = Count(0);
    "count"(ANY) -> INT8 = Count(0);
    "sum"(INT2) -> INT8 = Sum::default();
    "sum"(INT4) -> INT8 = Sum::default();
    "sum"(INT8) -> NUMERIC = Sum::default();
    "sum"(NUMERIC) -> NUMERIC = Sum::default();
    "sum"(FLOAT4) -> FLOAT4 = Sum::default();
    "sum"(FLOAT8) -> FLOAT8 = Sum::default();
    "sum"(INTERVAL) -> INTERVAL = Sum::default();
    "sum"(MONEY) -> MONEY = Fold::new(money::add);
    "bit_and"(BIT) -> BIT = Fold::new(bit::and);
    "bit_or"(BIT) -> BIT = Fold::new(bit::or);
    "bit_xor"(BIT) -> BIT = Fold::new(bit::xor);
    "range_intersect_agg"(ANYMULTIRANGE) -> ANYMULTIRANGE = Fold::new(range::intersection);
    "range_intersect_agg"(ANYRANGE) -> ANYRANGE = Fold::new(range::intersection);
    "avg"(INTERVAL) -> INTERVAL = Average::default();
    "bool_and"(BOOL) -> BOOL = Extreme::new(Ordering::Less);
    "every"(BOOL) -> BOOL = Extreme::new(Ordering::Less);
    "bool_or"(BOOL) -> BOOL = Extreme::new(Ordering::Greater);
    "any_value"(ANYELEMENT) -> ANYELEMENT = Fold::new(|a, _| Ok(a[0].clone()));
    "string_agg"(TEXT, TEXT) -> TEXT .called_on_null() = Joined(None);
    "string_agg"(BYTEA, BYTEA) -> BYTEA .called_on_null() = Joined(None);
    "array_agg"(ANYNONARRAY) -> ANYARRAY .called_on_null() = Collected(Vec::new());
    "array_agg"(ANYARRAY) -> ANYARRAY .called_on_null() = Collected(Vec::new());
};

struct Count(i64);

impl Accumulator for Count {
    fn add(&mut self, _: &[Datum], _: &Call) -> Result<()> {
        self.0 += 1;
        Ok(())
    }

    fn remove(&mut self, _: &[Datum]) -> bool {
        self.0 -= 1;
        true
    }

    fn finish(&self, _: &Call) -> Result<Datum> {
        Ok(self.0.into())
    }
}

/// Keeps the least or the greatest value. Among equal values the last wins, but among padded strings the first.
pub struct Extreme(Ordering, Datum, Collator);

impl Extreme {
    /// `wanted` is how the result compares with the other values, in the order of their type.
    pub fn new(wanted: Ordering) -> Extreme {
        Extreme(wanted, Datum::Null, Collator::default())
    }
}

impl Accumulator for Extreme {
    fn add(&mut self, args: &[Datum], call: &Call) -> Result<()> {
        if self.1.is_null() {
            self.2 = call.order_of(call.result);
        }
        let order = self.2.compare(&self.1, &args[0]);
        if self.1.is_null() || order != self.0 && (order.is_ne() || !matches!(self.1, Datum::Bpchar(_))) {
            self.1.assign(&args[0]);
        }
        Ok(())
    }

    fn finish(&self, _: &Call) -> Result<Datum> {
        Ok(self.1.clone())
    }
}

/// Starts with the first value, and combines it with each of the others.
struct Fold(Implementation, Datum);

impl Fold {
    fn new(combine: Implementation) -> Fold {
        Fold(combine, Datum::Null)
    }
}

impl Accumulator for Fold {
    fn add(&mut self, args: &[Datum], call: &Call) -> Result<()> {
        self.1 = if self.1.is_null() { args[0].clone() } else { self.0(&[self.1.clone(), args[0].clone()], call)? };
        Ok(())
    }

    fn finish(&self, _: &Call) -> Result<Datum> {
        Ok(self.1.clone())
    }
}

fn to_numeric(value: &Datum) -> Numeric {
    match value {
        Datum::Int(value) => (*value).into(),
        _ => value.as_numeric().clone(),
    }
}

#[derive(Default)]
struct Sum {
    count: i64,
    /// Integers are summed separately, in a type with room to spare.
    integers: i128,
    others: Datum,
}

impl Accumulator for Sum {
    fn add(&mut self, args: &[Datum], call: &Call) -> Result<()> {
        self.count += 1;
        match (&mut self.others, &args[0]) {
            (_, Datum::Int(value)) => self.integers += i128::from(*value),
            (Datum::Numeric(sum), Datum::Numeric(value)) => *sum = sum.add(value)?,
            (Datum::Interval(sum), Datum::Interval(value)) => *sum = sum.add(*value)?,
            (Datum::Float(sum), Datum::Float(value)) => {
                *sum = float::fit(*sum + value, call.result, &[*sum, *value])?.as_float()
            }
            (sum, first) => *sum = first.clone(),
        }
        Ok(())
    }

    fn remove(&mut self, args: &[Datum]) -> bool {
        let Datum::Int(value) = args[0] else { return false };
        (self.count, self.integers) = (self.count - 1, self.integers - i128::from(value));
        true
    }

    fn finish(&self, call: &Call) -> Result<Datum> {
        match call.result {
            _ if self.count == 0 || !self.others.is_null() => Ok(self.others.clone()),
            Type::INT8 => integer::fit(self.integers.try_into().ok(), Type::INT8),
            _ => Ok(Numeric::new(Decimal::new(self.integers, 0))?.into()),
        }
    }
}

#[derive(Default)]
struct Average(Sum, Option<Spread>);

impl Accumulator for Average {
    fn add(&mut self, args: &[Datum], call: &Call) -> Result<()> {
        // PostgreSQL also sums the squares of floats, and fails if those overflow.
        if call.result == Type::FLOAT8 {
            self.1.get_or_insert_with(|| Spread::new(Statistic::SampleVariance)).add(args, call)?;
        }
        self.0.add(args, call)
    }

    fn remove(&mut self, args: &[Datum]) -> bool {
        self.0.remove(args)
    }

    fn finish(&self, call: &Call) -> Result<Datum> {
        Ok(match self.0.finish(call)? {
            Datum::Numeric(sum) => sum.divide(&self.0.count.into())?.into(),
            Datum::Float(sum) => (sum / self.0.count as f64).into(),
            Datum::Interval(sum) => sum.divide(self.0.count as f64)?.into(),
            _ => Datum::Null,
        })
    }
}

#[derive(Clone, Copy)]
enum Statistic {
    SampleVariance,
    PopulationVariance,
    SampleDeviation,
    PopulationDeviation,
}

struct Spread {
    statistic: Statistic,
    count: i64,
    /// The sum of exact values, and of their squares, which may have more digits than a numeric can. It is `None`
    /// after a value that is not finite.
    exact: Option<(Decimal, Decimal)>,
    /// The sum of floats, and of their squared distances from the mean, by the method of Youngs and Cramer.
    float: (f64, f64),
}

impl Spread {
    fn new(statistic: Statistic) -> Spread {
        Spread { statistic, count: 0, exact: Some((Decimal::new(0, 0), Decimal::new(0, 0))), float: (0.0, 0.0) }
    }
}

impl Accumulator for Spread {
    fn add(&mut self, args: &[Datum], _: &Call) -> Result<()> {
        self.count += 1;
        if let Datum::Float(value) = args[0] {
            let (count, sum) = (self.count as f64, self.float.0 + value);
            let distance = value * count - sum;
            let squares = self.float.1 + distance * distance / (count * (count - 1.0)).max(1.0);
            [sum, squares]
                .into_iter()
                .try_for_each(|it| float::fit(it, Type::FLOAT8, &[self.float.0, value]).map(drop))?;
            self.float = (sum, squares);
        } else {
            let value = to_numeric(&args[0]);
            let both = self.exact.take().zip(value.finite());
            self.exact = both.map(|((sum, squares), value)| (sum.add(&value), squares.add(&value.multiply(&value))));
        }
        Ok(())
    }

    fn finish(&self, call: &Call) -> Result<Datum> {
        use Statistic::*;
        let degrees = self.count - i64::from(matches!(self.statistic, SampleVariance | SampleDeviation));
        let root = matches!(self.statistic, SampleDeviation | PopulationDeviation);
        if degrees <= 0 {
            return Ok(Datum::Null);
        }
        if call.result == Type::FLOAT8 {
            let variance = self.float.1 / degrees as f64;
            return Ok(if root { variance.sqrt() } else { variance }.into());
        }
        let Some((sum, squares)) = &self.exact else { return Ok(Numeric::NAN.into()) };
        let count = Decimal::new(self.count, 0);
        let excess = count.multiply(squares).subtract(&sum.multiply(sum));
        if excess.sign() <= 0 {
            return Ok(Numeric::from(0).into());
        }
        let divisor = count.multiply(&Decimal::new(degrees, 0));
        let variance = excess.divide(&divisor, excess.quotient_scale(&divisor), Rounding::Nearest);
        Ok(Numeric::new(if root { variance.sqrt(variance.scale) } else { variance })?.into())
    }
}

/// The state of `string_agg`. Each value but the first brings its separator.
struct Joined(Option<Vec<u8>>);

impl Accumulator for Joined {
    fn add(&mut self, args: &[Datum], _: &Call) -> Result<()> {
        fn bytes(value: &Datum) -> &[u8] {
            match value {
                Datum::Null => &[],
                Datum::Bytea(bytes) => bytes,
                _ => value.as_str().as_bytes(),
            }
        }
        if args[0].is_null() {
            return Ok(());
        }
        let separator = if self.0.is_some() { bytes(&args[1]) } else { &[] };
        let joined = self.0.get_or_insert_default();
        joined.extend_from_slice(separator);
        joined.extend_from_slice(bytes(&args[0]));
        check_size(joined.len())
    }

    fn finish(&self, call: &Call) -> Result<Datum> {
        Ok(match &self.0 {
            None => Datum::Null,
            Some(bytes) if call.result == Type::BYTEA => bytes[..].into(),
            Some(bytes) => crate::utf8(bytes)?.into(),
        })
    }
}

/// The state of `array_agg`.
struct Collected(Vec<Datum>);

impl Accumulator for Collected {
    fn add(&mut self, args: &[Datum], call: &Call) -> Result<()> {
        match (&args[0], self.0.first()) {
            (Datum::Null, _) if call.args[0] == call.result => {
                bail!(NULL_VALUE_NOT_ALLOWED, "cannot accumulate null arrays")
            }
            _ if call.args[0] != call.result => self.0.push(args[0].clone()),
            (Datum::Array(array), None) if array.values().is_empty() => {
                bail!(ARRAY_SUBSCRIPT_ERROR, "cannot accumulate empty arrays")
            }
            (Datum::Array(array), Some(first)) if array.dimensions() != first.as_array().dimensions() => {
                bail!(ARRAY_SUBSCRIPT_ERROR, "cannot accumulate arrays of different dimensionality")
            }
            (value, _) => self.0.push(value.clone()),
        }
        check_size(size_of_val(&self.0[..]))
    }

    fn finish(&self, call: &Call) -> Result<Datum> {
        Ok(match call.args[0].array_element() {
            _ if self.0.is_empty() => Datum::Null,
            Some(element) => Array::nest(element, &self.0)?.into(),
            None => Array::new(call.args[0], self.0.iter().cloned()).into(),
        })
    }
}
