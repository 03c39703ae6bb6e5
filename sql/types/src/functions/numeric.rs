//! Arithmetic and mathematical functions on numerics.

use num_bigint::BigInt;
use tuplock_base::{Result, bail};

use super::first;
use crate::numeric::{Decimal, Rounding};
use crate::scalar::integer::fit;
use crate::{Builtin, Call, Datum, Numeric, Operator, Type};

pub const OPERATORS: &[Operator] = operators! {
    "+"(NUMERIC, NUMERIC) -> NUMERIC = |a, _| binary(a, Numeric::add);
    "-"(NUMERIC, NUMERIC) -> NUMERIC = |a, _| binary(a, Numeric::subtract);
    "*"(NUMERIC, NUMERIC) -> NUMERIC = |a, _| binary(a, Numeric::multiply);
    "/"(NUMERIC, NUMERIC) -> NUMERIC = |a, _| binary(a, Numeric::divide);
    "%"(NUMERIC, NUMERIC) -> NUMERIC = |a, _| binary(a, Numeric::modulo);
    "^"(NUMERIC, NUMERIC) -> NUMERIC = |a, _| binary(a, Numeric::power);
    "+"(NUMERIC) -> NUMERIC = first;
    "-"(NUMERIC) -> NUMERIC = |a, _| unary(a, Numeric::negate);
    "@"(NUMERIC) -> NUMERIC = |a, _| unary(a, Numeric::abs);
};

pub const FUNCTIONS: &[Builtin] = functions! {
    "abs"(NUMERIC) -> NUMERIC = |a, _| unary(a, Numeric::abs);
    "sign"(NUMERIC) -> NUMERIC =
        |a, _| unary(a, |x| Ok(if x.is_nan() { Numeric::NAN } else { i64::from(x.sign()).into() }));
    "numeric_inc"(NUMERIC) -> NUMERIC = |a, _| unary(a, |x| x.add(&1.into()));
    "ceil"(NUMERIC) -> NUMERIC = |a, _| round(a, Rounding::Ceiling);
    "ceiling"(NUMERIC) -> NUMERIC = |a, _| round(a, Rounding::Ceiling);
    "floor"(NUMERIC) -> NUMERIC = |a, _| round(a, Rounding::Floor);
    "round"(NUMERIC) -> NUMERIC = |a, _| round(a, Rounding::Nearest);
    "round"(NUMERIC, INT4) -> NUMERIC = |a, _| round(a, Rounding::Nearest);
    "trunc"(NUMERIC) -> NUMERIC = |a, _| round(a, Rounding::Truncate);
    "trunc"(NUMERIC, INT4) -> NUMERIC = |a, _| round(a, Rounding::Truncate);
    "mod"(NUMERIC, NUMERIC) -> NUMERIC = |a, _| binary(a, Numeric::modulo);
    "div"(NUMERIC, NUMERIC) -> NUMERIC = |a, _| binary(a, Numeric::divide_truncating);
    "gcd"(NUMERIC, NUMERIC) -> NUMERIC = |a, _| combine(a, num_integer::gcd);
    "lcm"(NUMERIC, NUMERIC) -> NUMERIC = |a, _| combine(a, num_integer::lcm);
    "sqrt"(NUMERIC) -> NUMERIC = |a, _| unary(a, Numeric::sqrt);
    "exp"(NUMERIC) -> NUMERIC = |a, _| unary(a, Numeric::exp);
    "ln"(NUMERIC) -> NUMERIC = |a, _| unary(a, Numeric::ln);
    "log"(NUMERIC) -> NUMERIC = |a, _| unary(a, |x| Numeric::from(10).log(x));
    "log10"(NUMERIC) -> NUMERIC = |a, _| unary(a, |x| Numeric::from(10).log(x));
    "log"(NUMERIC, NUMERIC) -> NUMERIC = |a, _| binary(a, Numeric::log);
    "power"(NUMERIC, NUMERIC) -> NUMERIC = |a, _| binary(a, Numeric::power);
    "pow"(NUMERIC, NUMERIC) -> NUMERIC = |a, _| binary(a, Numeric::power);
    "scale"(NUMERIC) -> INT4 = |a, _| Ok(a[0].as_numeric().finite().map(|value| value.scale).into());
    "min_scale"(NUMERIC) -> INT4 = |a, _| Ok(a[0].as_numeric().finite().map(|value| value.trimmed().scale).into());
    "trim_scale"(NUMERIC) -> NUMERIC = |a, _| unary(a, |x| x.map_finite(Decimal::trimmed));
    "factorial"(INT8) -> NUMERIC = factorial;
    "width_bucket"(NUMERIC, NUMERIC, NUMERIC, INT4) -> INT4 = width_bucket;
    "width_bucket"(FLOAT8, FLOAT8, FLOAT8, INT4) -> INT4 = width_bucket;
};

fn unary(args: &[Datum], function: fn(&Numeric) -> Result<Numeric>) -> Result<Datum> {
    function(args[0].as_numeric()).map(Datum::Numeric)
}

fn binary(args: &[Datum], function: fn(&Numeric, &Numeric) -> Result<Numeric>) -> Result<Datum> {
    function(args[0].as_numeric(), args[1].as_numeric()).map(Datum::Numeric)
}

fn round(args: &[Datum], rounding: Rounding) -> Result<Datum> {
    Ok(args[0].as_numeric().round(args.get(1).map_or(0, Datum::as_int) as i32, rounding)?.into())
}

fn combine(args: &[Datum], operation: fn(BigInt, BigInt) -> BigInt) -> Result<Datum> {
    match (args[0].as_numeric().finite(), args[1].as_numeric().finite()) {
        (Some(a), Some(b)) => Ok(Numeric::new(a.combine(&b, operation))?.into()),
        _ => Ok(Numeric::NAN.into()),
    }
}

fn factorial(args: &[Datum], _: &Call) -> Result<Datum> {
    match args[0].as_int() {
        ..0 => bail!(NUMERIC_VALUE_OUT_OF_RANGE, "factorial of a negative number is undefined"),
        n @ 0..=32_177 => Ok(Numeric::new(Decimal::new((1..=n).product::<BigInt>(), 0))?.into()),
        _ => bail!(NUMERIC_VALUE_OUT_OF_RANGE, "value overflows numeric format"),
    }
}

fn width_bucket(args: &[Datum], call: &Call) -> Result<Datum> {
    let number = |index: usize| match &args[index] {
        Datum::Float(value) => Numeric::parse(&format!("{value:e}")),
        value => Ok(value.as_numeric().clone()),
    };
    let (value, low, high, buckets) = (number(0)?, number(1)?, number(2)?, args[3].as_int());
    let problem = match () {
        () if buckets <= 0 => "count must be greater than zero",
        () if value.is_nan() || low.is_nan() || high.is_nan() => "operand, lower bound, and upper bound cannot be NaN",
        () if low.is_infinite() || high.is_infinite() => "lower and upper bounds must be finite",
        () if low == high => "lower bound cannot equal upper bound",
        () if value.cmp(&low) == low.cmp(&high) => return Ok(0.into()),
        () if value.cmp(&high) != low.cmp(&high) => return fit(Some(buckets + 1), call.result),
        () if let [Datum::Float(value), Datum::Float(low), Datum::Float(high), _] = *args => {
            // Halves cannot overflow. The share can round up to the whole.
            let unit = if (high - low).is_finite() { 1.0 } else { 2.0 };
            let share = (value / unit - low / unit) / (high / unit - low / unit);
            return Ok((((buckets as f64 * share) as i64).min(buckets - 1) + 1).into());
        }
        () => {
            let below = value.subtract(&low)?.multiply(&buckets.into())?.divide_truncating(&high.subtract(&low)?)?;
            return below.add(&1.into())?.to_integer(Type::INT4);
        }
    };
    bail!(INVALID_ARGUMENT_FOR_WIDTH_BUCKET_FUNCTION, "{problem}")
}
