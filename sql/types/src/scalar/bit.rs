//! The types bit and varbit. A value is its text of zeros and ones, which orders as the bits do.

use tuplock_base::{Result, bail, error};

use super::{integer, text};
use crate::io::{Io, put, take};
use crate::{Call, Coercion, Datum, Env, Type};

pub const IO: Io = Io {
    input: |text, _| input(text),
    receive: |bytes, _| {
        let Ok(count) = usize::try_from(i32::from_be_bytes(take(bytes)?)) else {
            bail!(INVALID_BINARY_REPRESENTATION, "invalid length in external bit string");
        };
        let bits = (0..count.div_ceil(8)).map(|_| take(bytes).map(|[byte]| format!("{byte:08b}")));
        Ok(bits.collect::<Result<String>>()?[..count].into())
    },
    send: |value, _, out| {
        let bits = value.as_str().as_bytes();
        let byte = |bits: &[u8]| (0..8).fold(0, |byte, index| byte << 1 | u8::from(bits.get(index) == Some(&b'1')));
        out.extend((bits.len() as i32).to_be_bytes());
        put(out, bits.chunks(8).map(byte).collect::<Vec<_>>())
    },
    ..text::IO
};

fn input(text: &str) -> Result<Datum> {
    let (radix, name, width, digits) = match text.strip_prefix(['x', 'X']) {
        Some(digits) => (16, "hexadecimal", 4, digits),
        None => (2, "binary", 1, text.strip_prefix(['b', 'B']).unwrap_or(text)),
    };
    let bits = digits.chars().map(|c| match c.to_digit(radix) {
        Some(digit) => Ok(format!("{digit:0width$b}")),
        None => Err(error!(INVALID_TEXT_REPRESENTATION, "\"{c}\" is not a valid {name} digit")),
    });
    Ok(bits.collect::<Result<String>>()?.into())
}

/// Only an explicit cast may cut or pad.
pub fn fit(bits: &str, ty: Type, length: usize, coercion: Coercion) -> Result<Datum> {
    let own = bits.len();
    match ty {
        Type::VARBIT if own <= length => Ok(bits.into()),
        _ if own == length || coercion == Coercion::Explicit => {
            Ok((bits[..own.min(length)].to_owned() + &"0".repeat(length.saturating_sub(own))).into())
        }
        Type::VARBIT => bail!(STRING_DATA_RIGHT_TRUNCATION, "bit string too long for type bit varying({length})"),
        _ => bail!(STRING_DATA_LENGTH_MISMATCH, "bit string length {own} does not match type bit({length})"),
    }
}

/// Returns the last `length` bits of an integer, extending its sign as needed.
pub fn from_integer(value: i64, length: usize) -> Datum {
    (0..length).rev().map(|bit| if value >> bit.min(63) & 1 == 1 { '1' } else { '0' }).collect::<String>().into()
}

pub fn to_integer(value: &Datum, to: Type, _: &dyn Env) -> Result<Datum> {
    let bits = value.as_str();
    let number = bits.bytes().fold(0, |number: i64, bit| number << 1 | i64::from(bit - b'0'));
    let number = if to == Type::INT4 { (number as i32).into() } else { number };
    integer::fit((bits.len() <= 8 * to.length() as usize).then_some(number), to)
}

pub fn bitwise(a: &Datum, b: &Datum, name: &str, combine: fn(bool, bool) -> bool) -> Result<Datum> {
    if a.as_str().len() != b.as_str().len() {
        bail!(STRING_DATA_LENGTH_MISMATCH, "cannot {name} bit strings of different sizes");
    }
    let pairs = a.as_str().bytes().zip(b.as_str().bytes());
    Ok(pairs.map(|(a, b)| if combine(a == b'1', b == b'1') { '1' } else { '0' }).collect::<String>().into())
}

pub fn and(args: &[Datum], _: &Call) -> Result<Datum> {
    bitwise(&args[0], &args[1], "AND", |a, b| a & b)
}

pub fn or(args: &[Datum], _: &Call) -> Result<Datum> {
    bitwise(&args[0], &args[1], "OR", |a, b| a | b)
}

pub fn xor(args: &[Datum], _: &Call) -> Result<Datum> {
    bitwise(&args[0], &args[1], "XOR", |a, b| a ^ b)
}

pub fn new_bit(value: &Datum) -> Result<u8> {
    match value.as_int() {
        bit @ (0 | 1) => Ok(bit as u8),
        _ => bail!(INVALID_PARAMETER_VALUE, "new bit must be 0 or 1"),
    }
}
