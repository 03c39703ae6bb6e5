//! Numerics as text and in binary.

use std::fmt;

use num_bigint::BigInt;
use tuplock_base::{Result, bail};

use super::{Decimal, MAX_INTEGER_DIGITS, MAX_SCALE, Numeric, Repr, Rounding, overflow};
use crate::io::{Context, Io, invalid_syntax, put, take, trim};
use crate::scalar::integer::{is_digits, split_radix, split_sign};
use crate::{Datum, Type};

pub const IO: Io = Io {
    input: |text, _| Ok(Numeric::parse(text)?.into()),
    output: |value, _, out| put(out, value.as_numeric().to_string()),
    receive,
    send,
};

const POSITIVE: u16 = 0;
const NEGATIVE: u16 = 0x4000;
const NAN: u16 = 0xc000;
const INFINITY: u16 = 0xd000;
const NEGATIVE_INFINITY: u16 = 0xf000;

impl Numeric {
    pub(crate) fn parse(text: &str) -> Result<Numeric> {
        let invalid = || invalid_syntax(Type::NUMERIC, text);
        let (negative, unsigned) = split_sign(trim(text));
        if trim(text).eq_ignore_ascii_case("nan") {
            return Ok(Numeric::NAN);
        }
        if unsigned.eq_ignore_ascii_case("infinity") || unsigned.eq_ignore_ascii_case("inf") {
            return Ok(Numeric(Repr::Infinite { negative }));
        }
        let (radix, rest) = split_radix(unsigned);
        let (mantissa, exponent) = rest.split_once(['e', 'E']).filter(|_| radix == 10).unwrap_or((rest, "0"));
        let (whole, fraction) = mantissa.split_once('.').filter(|_| radix == 10).unwrap_or((mantissa, ""));
        let valid = |digits: &str| digits.is_empty() || is_digits(digits, radix);
        let digits = [whole, fraction].concat().replace('_', "");
        if digits.is_empty() || !valid(whole) || !valid(fraction) {
            return Err(invalid());
        }
        // An exponent that is too large is reported before whatever follows it.
        let size = split_sign(exponent).1;
        let leading = &size[..size.bytes().take_while(u8::is_ascii_digit).count()];
        if !leading.is_empty() && !leading.parse::<i32>().is_ok_and(|it| it <= i32::MAX / 2) {
            return Err(overflow());
        } else if !is_digits(size, 10) {
            return Err(invalid());
        }
        let exponent: i32 = exponent.replace('_', "").parse().map_err(|_| overflow())?;
        let scale = fraction.bytes().filter(u8::is_ascii_digit).count() as i64 - i64::from(exponent);
        let length = digits.trim_start_matches('0').len() as i64;
        let digits_per_decimal = if radix < 10 { 4 } else { 1 };
        if scale > MAX_SCALE.into() || length > 0 && length / digits_per_decimal - scale > MAX_INTEGER_DIGITS.into() {
            return Err(overflow());
        }
        let coefficient = BigInt::parse_bytes(digits.as_bytes(), radix).ok_or_else(invalid)?;
        let scale = if length == 0 { scale.max(0) } else { scale };
        Numeric::new(Decimal::new(if negative { -coefficient } else { coefficient }, scale as i32))
    }
}

impl fmt::Display for Numeric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = if self.sign() < 0 { "-" } else { "" };
        let (digits, scale) = match &self.0 {
            Repr::NaN => return f.write_str("NaN"),
            Repr::Infinite { .. } => return write!(f, "{sign}Infinity"),
            Repr::Small { coefficient, scale } => (coefficient.unsigned_abs().to_string(), usize::from(*scale)),
            Repr::Big(value) => (value.coefficient.magnitude().to_string(), value.scale as usize),
        };
        match digits.split_at(digits.len().saturating_sub(scale)) {
            (whole, "") => write!(f, "{sign}{whole}"),
            ("", fraction) => write!(f, "{sign}0.{fraction:0>scale$}"),
            (whole, fraction) => write!(f, "{sign}{whole}.{fraction}"),
        }
    }
}

fn receive(bytes: &mut &[u8], _: &Context) -> Result<Datum> {
    let mut word = || take(bytes).map(u16::from_be_bytes);
    let (count, weight, sign, scale) = (word()?, word()? as i16, word()?, word()?);
    let invalid = |part: &str| bail!(INVALID_BINARY_REPRESENTATION, "invalid {part} in external \"numeric\" value");
    let mut coefficient = BigInt::ZERO;
    for _ in 0..count {
        match word()? {
            group @ ..10_000 => coefficient = coefficient * 10_000 + group,
            _ => return invalid("digit"),
        }
    }
    let coefficient = match sign {
        _ if i32::from(scale) > MAX_SCALE => return invalid("scale"),
        POSITIVE => coefficient,
        NEGATIVE => -coefficient,
        NAN => return Ok(Numeric::NAN.into()),
        INFINITY | NEGATIVE_INFINITY => return Ok(Numeric(Repr::Infinite { negative: sign != INFINITY }).into()),
        _ => return invalid("sign"),
    };
    let value = Decimal::new(coefficient, 4 * (i32::from(count) - i32::from(weight) - 1));
    Ok(Numeric::new(value.rescale(scale.into(), Rounding::Truncate))?.into())
}

fn send(value: &Datum, _: &Context, out: &mut Vec<u8>) -> Result<()> {
    let value = value.as_numeric();
    let ((groups, weight), scale) = value.finite().map(|value| (value.groups(), value.scale)).unwrap_or_default();
    let (sign, scale) = match value.0 {
        Repr::NaN => (NAN, 0),
        // PostgreSQL sends these bits of its header as the scale of an infinity.
        Repr::Infinite { negative } => (if negative { NEGATIVE_INFINITY } else { INFINITY }, 0x20),
        _ => (if value.sign() < 0 { NEGATIVE } else { POSITIVE }, scale as u16),
    };
    let header = [groups.len() as u16, weight as u16, sign, scale];
    out.extend(header.into_iter().chain(groups).flat_map(u16::to_be_bytes));
    Ok(())
}
