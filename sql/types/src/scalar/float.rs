//! The types float4 and float8.

use tuplock_base::{Error, Result, bail, error};

use super::integer;
use crate::io::{Context, Io, invalid_syntax, put, take, trim};
use crate::{Datum, Env, Type};

pub const IO: Io = Io {
    input,
    output: |value, cx, out| put(out, format(value.as_float(), cx.ty, cx.env.formats().extra_float_digits)),
    receive: |bytes, cx| match cx.ty {
        Type::FLOAT4 => Ok(f32::from_be_bytes(take(bytes)?).into()),
        _ => Ok(f64::from_be_bytes(take(bytes)?).into()),
    },
    send: |value, cx, out| match cx.ty {
        Type::FLOAT4 => put(out, (value.as_float() as f32).to_be_bytes()),
        _ => put(out, value.as_float().to_be_bytes()),
    },
};

fn input(text: &str, cx: &Context) -> Result<Datum> {
    // A number that is out of range is reported before whatever follows it.
    let (number, junk) = split_exponent(trim(text));
    let parsed = if cx.ty == Type::FLOAT4 { number.parse::<f32>().map(f64::from) } else { number.parse() };
    let (value, nonzero_digits) = match parsed {
        Ok(value) => (value, number.bytes().take_while(|byte| !byte.is_ascii_alphabetic()).any(|byte| byte > b'0')),
        Err(_) => hexadecimal(number, cx.ty).ok_or_else(|| invalid_syntax(cx.ty, text))?,
    };
    if nonzero_digits && (value.is_infinite() || value == 0.0) {
        bail!(NUMERIC_VALUE_OUT_OF_RANGE, "\"{number}\" is out of range for type {}", cx.ty);
    }
    if junk.is_empty() { Ok(value.into()) } else { Err(invalid_syntax(cx.ty, text)) }
}

/// Splits a decimal number after the digits of its exponent, if it has any.
fn split_exponent(text: &str) -> (&str, &str) {
    let is_digit = |c: char| c.is_ascii_digit();
    let exponent = text.trim_start_matches(|c| is_digit(c) || "+-.".contains(c)).strip_prefix(['e', 'E']);
    let digits = exponent.map(|it| integer::split_sign(it).1).filter(|it| it.starts_with(is_digit));
    text.split_at(text.len() - digits.map_or(0, |it| it.trim_start_matches(is_digit).len()))
}

/// Reads C's form `0x1.8p3`, and also says whether it has a digit other than 0.
fn hexadecimal(text: &str, ty: Type) -> Option<(f64, bool)> {
    let text = text.to_ascii_lowercase();
    let (negative, text) = integer::split_sign(&text);
    let text = text.strip_prefix("0x")?;
    let (mantissa, exponent) = text.split_once('p').unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let (mut bits, mut exponent) = (None, i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64);
    for digit in whole.chars().chain(fraction.chars()) {
        let (digit, bits) = (u64::from(digit.to_digit(16)?), bits.get_or_insert(0u64));
        // Of the digits that do not fit, rounding needs to know only whether there are any.
        (*bits, exponent) =
            if *bits >> 60 == 0 { (*bits << 4 | digit, exponent) } else { (*bits | digit.min(1), exponent + 4) };
    }
    let (bits, exponent) = (bits?, exponent.clamp(-2000, 2000) as i32);
    let value = bits as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2);
    let value = if ty == Type::FLOAT4 { f64::from(value as f32) } else { value };
    Some((if negative { -value } else { value }, bits != 0))
}

/// Unlike Rust, PostgreSQL rounds a last digit half to even, and takes no form that lies midway between two floats.
fn shortest(value: f64, ty: Type) -> String {
    let narrow = value as f32;
    let (own, neighbors) = match ty {
        Type::FLOAT4 => (format!("{narrow:e}"), [narrow.next_down().into(), narrow.next_up().into()]),
        _ => (format!("{value:e}"), [value.next_down(), value.next_up()]),
    };
    let Some(length) = own.find('e') else { return own };
    let reads_back =
        |text: &String| if ty == Type::FLOAT4 { text.parse() == Ok(narrow) } else { text.parse() == Ok(value) };
    // Only among large whole numbers can so few digits be a midpoint.
    let is_midway = |text: &String| {
        let whole = |number: f64| (1e7..1e37).contains(&number).then_some(number as u128);
        let written = || {
            let (digits, exponent) = text.split_once('e')?;
            let digits = digits.replace('.', "");
            digits
                .parse::<u128>()
                .ok()?
                .checked_mul(10u128.checked_pow((exponent.parse::<u32>().ok()? + 1).checked_sub(digits.len() as u32)?)?)
        };
        neighbors.iter().any(|&other: &f64| {
            (other - value).abs() >= 2.0
                && whole(value).zip(whole(other)).is_some_and(|(a, b)| written() == Some(a.midpoint(b)))
        })
    };
    let first = length.saturating_sub(2);
    let rounded = (first..first + if is_midway(&own) { 17 } else { 1 }).map(|decimals| format!("{value:.decimals$e}"));
    rounded.into_iter().find(|text| reads_back(text) && !is_midway(text)).unwrap_or(own)
}

/// Prints the shortest form that reads back exactly or, with no extra digits, C's `%g`.
pub fn format(value: f64, ty: Type, extra_digits: i32) -> String {
    let sure_digits = if ty == Type::FLOAT4 { 6 } else { 15 };
    let precision = (sure_digits + extra_digits.min(0)).max(1);
    let scientific = match ty {
        _ if extra_digits <= 0 => format!("{:.*e}", precision as usize - 1, value.abs()),
        _ => shortest(value.abs(), ty),
    };
    let sign = if value.is_sign_negative() { "-" } else { "" };
    let Some((mantissa, Ok(exponent))) = scientific.split_once('e').map(|(m, e)| (m, e.parse::<i32>())) else {
        return if value.is_nan() { "NaN".into() } else { format!("{sign}Infinity") };
    };
    let digits = mantissa.replace('.', "");
    let digits = digits.trim_end_matches('0');
    let point = |before: usize| match digits.split_at_checked(before) {
        Some((whole, fraction)) if !fraction.is_empty() => format!("{sign}{whole}.{fraction}"),
        _ => format!("{sign}{digits:0<before$}"),
    };
    match exponent {
        -4..0 => format!("{sign}0.{}{digits}", "0".repeat((-exponent - 1) as usize)),
        0.. if exponent < precision => point(exponent as usize + 1),
        _ => format!("{}e{exponent:+03}", point(1)),
    }
}

pub fn overflow() -> Error {
    error!(NUMERIC_VALUE_OUT_OF_RANGE, "value out of range: overflow")
}

/// Rounds a result to its type. It may be infinite only if an operand is.
pub fn fit(result: f64, ty: Type, operands: &[f64]) -> Result<Datum> {
    let result = if ty == Type::FLOAT4 { f64::from(result as f32) } else { result };
    if result.is_infinite() && operands.iter().all(|operand| operand.is_finite()) {
        return Err(overflow());
    }
    Ok(result.into())
}

/// Like [`fit`], for an operation that gives zero only from a zero or an infinity.
pub fn fit_nonzero(result: f64, ty: Type, operands: &[f64]) -> Result<Datum> {
    let result = fit(result, ty, operands)?;
    if result.as_float() == 0.0 && operands.iter().all(|&operand| operand.is_finite() && operand != 0.0) {
        bail!(NUMERIC_VALUE_OUT_OF_RANGE, "value out of range: underflow");
    }
    Ok(result)
}

pub fn from_integer(value: &Datum, to: Type, _: &dyn Env) -> Result<Datum> {
    Ok(if to == Type::FLOAT4 { (value.as_int() as f32).into() } else { (value.as_int() as f64).into() })
}

pub fn to_integer(value: &Datum, to: Type, _: &dyn Env) -> Result<Datum> {
    integer::fit(whole(value.as_float().round_ties_even()), to)
}

/// Drops the fraction, if the rest fits 64 bits.
pub fn whole(value: f64) -> Option<i64> {
    (i64::MIN as f64..-(i64::MIN as f64)).contains(&value).then_some(value as i64)
}
