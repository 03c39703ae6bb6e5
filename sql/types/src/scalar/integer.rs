//! The types int2, int4 and int8.

use tuplock_base::{Error, Result, error};

use crate::io::{Context, Io, invalid_syntax, put, take, trim};
use crate::{Datum, Env, Type};

pub const IO: Io = Io {
    input,
    output,
    receive: |bytes, cx| match cx.ty {
        Type::INT2 => Ok(i16::from_be_bytes(take(bytes)?).into()),
        Type::INT4 => Ok(i32::from_be_bytes(take(bytes)?).into()),
        _ => Ok(i64::from_be_bytes(take(bytes)?).into()),
    },
    send,
};

pub fn output(value: &Datum, _: &Context, out: &mut Vec<u8>) -> Result<()> {
    put(out, itoa::Buffer::new().format(value.as_int()))
}

pub fn send(value: &Datum, cx: &Context, out: &mut Vec<u8>) -> Result<()> {
    put(out, &value.as_int().to_be_bytes()[8 - cx.ty.length() as usize..])
}

/// Splits off a sign, and says whether it was a minus.
pub fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text))
}

/// Splits off `0x`, `0o` or `0b`, and the underscore that may follow it.
pub fn split_radix(text: &str) -> (u32, &str) {
    let radix = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => 16,
        [b'0', b'o' | b'O', ..] => 8,
        [b'0', b'b' | b'B', ..] => 2,
        _ => return (10, text),
    };
    (radix, text[2..].strip_prefix('_').unwrap_or(&text[2..]))
}

/// Whether the text is digits, with single underscores between them.
pub fn is_digits(text: &str, radix: u32) -> bool {
    text.split('_').all(|group| !group.is_empty() && group.chars().all(|c| c.is_digit(radix)))
}

fn input(text: &str, cx: &Context) -> Result<Datum> {
    if let Ok(plain) = text.parse() {
        return fit(Some(plain), cx.ty).map_err(|_| input_out_of_range(cx.ty, text));
    }
    let (negative, unsigned) = split_sign(trim(text));
    let (radix, digits) = split_radix(unsigned);
    // Digits that overflow are reported before any junk after them.
    let (digits, junk) = digits.split_at(digits.find(|c: char| !c.is_digit(radix) && c != '_').unwrap_or(digits.len()));
    if !is_digits(digits, radix) {
        return Err(invalid_syntax(cx.ty, text));
    }
    let sign = if negative { -1 } else { 1 };
    let value = digits
        .chars()
        .filter_map(|c| c.to_digit(radix))
        .try_fold(0i64, |value, digit| value.checked_mul(radix.into())?.checked_add(sign * i64::from(digit)));
    let value = fit(value, cx.ty).map_err(|_| input_out_of_range(cx.ty, text))?;
    if junk.is_empty() { Ok(value) } else { Err(invalid_syntax(cx.ty, text)) }
}

pub fn input_out_of_range(ty: Type, text: &str) -> Error {
    error!(NUMERIC_VALUE_OUT_OF_RANGE, "value \"{text}\" is out of range for type {ty}")
}

/// Returns the result of checked arithmetic, or fails if it is outside the range of the type.
#[inline]
pub fn fit(value: Option<i64>, ty: Type) -> Result<Datum> {
    match (value, ty) {
        (Some(value), Type::INT8) => Ok(value.into()),
        (Some(value), Type::INT4) if i32::try_from(value).is_ok() => Ok(value.into()),
        (Some(value), Type::INT2) if i16::try_from(value).is_ok() => Ok(value.into()),
        _ => Err(error!(NUMERIC_VALUE_OUT_OF_RANGE, "{ty} out of range")),
    }
}

pub fn division_by_zero() -> Error {
    error!(DIVISION_BY_ZERO, "division by zero")
}

pub fn narrow(value: &Datum, to: Type, _: &dyn Env) -> Result<Datum> {
    fit(Some(value.as_int()), to)
}
