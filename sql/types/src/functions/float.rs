//! Arithmetic and mathematical functions on floats.

use std::f64::consts::{LN_2, PI};
use std::ops::RangeInclusive;

use tuplock_base::{Result, bail};

use super::first;
use crate::numeric::{check_logarithm, check_power, negative_root};
use crate::scalar::float::{fit, fit_nonzero};
use crate::scalar::integer::division_by_zero;
use crate::{Builtin, Call, Datum, Operator, Type};

macro_rules! float_operators {
    ($($name:literal $body:ident)*; $($others:tt)*) => {
        operators! {
            $($name(FLOAT4, FLOAT4) -> FLOAT4 = $body; $name(FLOAT8, FLOAT8) -> FLOAT8 = $body;
              $name(FLOAT4, FLOAT8) -> FLOAT8 = $body; $name(FLOAT8, FLOAT4) -> FLOAT8 = $body;)*
            $($others)*
        }
    };
}

pub const OPERATORS: &[Operator] = float_operators! {
    "+" add "-" subtract "*" multiply "/" divide;
    "+"(FLOAT4) -> FLOAT4 = first;
    "+"(FLOAT8) -> FLOAT8 = first;
    "-"(FLOAT4) -> FLOAT4 = |a, _| apply(a, |x| -x);
    "-"(FLOAT8) -> FLOAT8 = |a, _| apply(a, |x| -x);
    "@"(FLOAT4) -> FLOAT4 = |a, _| apply(a, f64::abs);
    "@"(FLOAT8) -> FLOAT8 = |a, _| apply(a, f64::abs);
    "^"(FLOAT8, FLOAT8) -> FLOAT8 = power;
    "|/"(FLOAT8) -> FLOAT8 = sqrt;
    "||/"(FLOAT8) -> FLOAT8 = |a, _| apply(a, f64::cbrt);
};

pub const FUNCTIONS: &[Builtin] = functions! {
    "abs"(FLOAT4) -> FLOAT4 = |a, _| apply(a, f64::abs);
    "abs"(FLOAT8) -> FLOAT8 = |a, _| apply(a, f64::abs);
    "ceil"(FLOAT8) -> FLOAT8 = |a, _| apply(a, f64::ceil);
    "ceiling"(FLOAT8) -> FLOAT8 = |a, _| apply(a, f64::ceil);
    "floor"(FLOAT8) -> FLOAT8 = |a, _| apply(a, f64::floor);
    "round"(FLOAT8) -> FLOAT8 = |a, _| apply(a, f64::round_ties_even);
    "trunc"(FLOAT8) -> FLOAT8 = |a, _| apply(a, f64::trunc);
    "sign"(FLOAT8) -> FLOAT8 = |a, _| apply(a, |x| if x.abs() > 0.0 { x.signum() } else { 0.0 });
    "sqrt"(FLOAT8) -> FLOAT8 = sqrt;
    "cbrt"(FLOAT8) -> FLOAT8 = |a, _| apply(a, f64::cbrt);
    "power"(FLOAT8, FLOAT8) -> FLOAT8 = power;
    "pow"(FLOAT8, FLOAT8) -> FLOAT8 = power;
    "exp"(FLOAT8) -> FLOAT8 = |a, call| fit_nonzero(a[0].as_float().exp(), call.result, &[a[0].as_float()]);
    "ln"(FLOAT8) -> FLOAT8 = |a, _| logarithm(a, f64::ln);
    "log"(FLOAT8) -> FLOAT8 = |a, _| logarithm(a, f64::log10);
    "log10"(FLOAT8) -> FLOAT8 = |a, _| logarithm(a, f64::log10);
    "pi"() -> FLOAT8 = |_, _| Ok(PI.into());
    "degrees"(FLOAT8) -> FLOAT8 = |a, _| apply(a, |x| x / (PI / 180.0));
    "radians"(FLOAT8) -> FLOAT8 = |a, _| apply(a, f64::to_radians);
    "sin"(FLOAT8) -> FLOAT8 = |a, _| within(FINITE, a, f64::sin);
    "cos"(FLOAT8) -> FLOAT8 = |a, _| within(FINITE, a, f64::cos);
    "tan"(FLOAT8) -> FLOAT8 = |a, _| within(FINITE, a, f64::tan);
    "cot"(FLOAT8) -> FLOAT8 = |a, _| within(FINITE, a, |x| 1.0 / x.tan());
    "asin"(FLOAT8) -> FLOAT8 = |a, _| within(-1.0..=1.0, a, f64::asin);
    "acos"(FLOAT8) -> FLOAT8 = |a, _| within(-1.0..=1.0, a, f64::acos);
    "atan"(FLOAT8) -> FLOAT8 = |a, _| apply(a, f64::atan);
    "atan2"(FLOAT8, FLOAT8) -> FLOAT8 = |a, _| Ok(a[0].as_float().atan2(a[1].as_float()).into());
    "sinh"(FLOAT8) -> FLOAT8 = |a, _| Ok(a[0].as_float().sinh().into());
    "cosh"(FLOAT8) -> FLOAT8 = |a, _| Ok(a[0].as_float().cosh().into());
    "asinh"(FLOAT8) -> FLOAT8 = |a, _| Ok(asinh(a[0].as_float()).into());
    "acosh"(FLOAT8) -> FLOAT8 = |a, _| within(1.0..=f64::INFINITY, a, acosh);
    "atanh"(FLOAT8) -> FLOAT8 = |a, _| within(-1.0..=1.0, a, atanh);
    "tanh"(FLOAT8) -> FLOAT8 = |a, _| apply(a, f64::tanh);
};

pub const FINITE: RangeInclusive<f64> = f64::MIN..=f64::MAX;

fn apply(args: &[Datum], function: fn(f64) -> f64) -> Result<Datum> {
    fit(function(args[0].as_float()), Type::FLOAT8, &[args[0].as_float()])
}

pub fn within(domain: RangeInclusive<f64>, args: &[Datum], function: fn(f64) -> f64) -> Result<Datum> {
    let x = args[0].as_float();
    if !domain.contains(&x) && !x.is_nan() {
        bail!(NUMERIC_VALUE_OUT_OF_RANGE, "input is out of range");
    }
    Ok(function(x).into())
}

fn logarithm(args: &[Datum], function: fn(f64) -> f64) -> Result<Datum> {
    check_logarithm(args[0].as_float()).and_then(|()| apply(args, function))
}

fn operands(args: &[Datum]) -> [f64; 2] {
    [args[0].as_float(), args[1].as_float()]
}

fn add(args: &[Datum], call: &Call) -> Result<Datum> {
    let [a, b] = operands(args);
    fit(a + b, call.result, &[a, b])
}

fn subtract(args: &[Datum], call: &Call) -> Result<Datum> {
    let [a, b] = operands(args);
    fit(a - b, call.result, &[a, b])
}

fn multiply(args: &[Datum], call: &Call) -> Result<Datum> {
    let [a, b] = operands(args);
    fit_nonzero(a * b, call.result, &[a, b])
}

fn divide(args: &[Datum], call: &Call) -> Result<Datum> {
    match operands(args) {
        [a, 0.0] if !a.is_nan() => Err(division_by_zero()),
        [a, b] => fit_nonzero(a / b, call.result, &[a, b]),
    }
}

fn power(args: &[Datum], call: &Call) -> Result<Datum> {
    let [base, exponent] = operands(args);
    check_power(base, exponent)?;
    fit_nonzero(base.powf(exponent), call.result, &[base, exponent])
}

fn sqrt(args: &[Datum], _: &Call) -> Result<Datum> {
    if args[0].as_float() < 0.0 { Err(negative_root()) } else { apply(args, f64::sqrt) }
}

/// Above this size, adding 1 to a number's square makes no difference.
const HUGE: f64 = (1 << 28) as f64;

// The standard library's inverse hyperbolic functions overflow and lose digits.
fn asinh(x: f64) -> f64 {
    match x.abs() {
        size @ HUGE.. => size.ln() + LN_2,
        size @ ..=2.0 => (size + size * size / (1.0 + (1.0 + size * size).sqrt())).ln_1p(),
        size => (2.0 * size + 1.0 / ((size * size + 1.0).sqrt() + size)).ln(),
    }
    .copysign(x)
}

fn acosh(x: f64) -> f64 {
    match x - 1.0 {
        _ if x >= HUGE => x.ln() + LN_2,
        excess @ ..=1.0 => (excess + (2.0 * excess + excess * excess).sqrt()).ln_1p(),
        _ => (2.0 * x - 1.0 / (x + (x * x - 1.0).sqrt())).ln(),
    }
}

fn atanh(x: f64) -> f64 {
    let (size, twice) = (x.abs(), 2.0 * x.abs());
    (0.5 * if size < 0.5 { twice + twice * size / (1.0 - size) } else { twice / (1.0 - size) }.ln_1p()).copysign(x)
}
