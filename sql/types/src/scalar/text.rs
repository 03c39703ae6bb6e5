//! The string types: text, varchar, char(n), name and "char".

use std::mem;

use tuplock_base::{Result, bail, error};

use crate::datum::unpadded;
use crate::io::{Context, Io, put, take};
use crate::{Coercion, Datum, Env, Type};

const MAX_NAME_LENGTH: usize = 63;

pub const IO: Io = Io { input: |text, _| Ok(text.into()), output, receive, send };

pub const BPCHAR_IO: Io = Io { input: |text, _| Ok(Datum::Bpchar(text.into())), ..IO };

pub const NAME_IO: Io = Io {
    input: |text, _| Ok(text[..text.floor_char_boundary(MAX_NAME_LENGTH)].into()),
    receive: |bytes, cx| match bytes.len() {
        ..=MAX_NAME_LENGTH => receive(bytes, cx),
        _ => Err(error!(NAME_TOO_LONG, "identifier too long").detail("Identifier must be less than 64 characters.")),
    },
    ..IO
};

pub const CHAR_IO: Io = Io {
    input: |text, _| {
        let octal = text.strip_prefix('\\').filter(|digits| digits.len() == 3 && !digits.starts_with('+'));
        let escaped = octal.and_then(|digits| u16::from_str_radix(digits, 8).ok()).map(|code| code as u8);
        Ok(Datum::char(escaped.or(text.bytes().next()).unwrap_or(0)))
    },
    output: |value, _, out| match value.as_int() as u8 {
        0 => Ok(()),
        byte @ ..128 => put(out, [byte]),
        byte => put(out, format!("\\{byte:03o}")),
    },
    receive: |bytes, _| Ok(Datum::char(take::<1>(bytes)?[0])),
    send: super::integer::send,
};

fn output(value: &Datum, _: &Context, out: &mut Vec<u8>) -> Result<()> {
    put(out, value.as_str())
}

/// The binary form of a string is its text.
pub fn receive(bytes: &mut &[u8], cx: &Context) -> Result<Datum> {
    cx.ty.input(&cx.env.client_encoding().decode(mem::take(bytes))?, cx.env)
}

pub fn send(value: &Datum, cx: &Context, out: &mut Vec<u8>) -> Result<()> {
    let start = out.len();
    cx.ty.output(value, cx.env, out)?;
    cx.env.client_encoding().encode_tail(out, start)
}

/// A cast between string types. A char(n) loses its padding.
pub fn convert(value: &Datum, to: Type, env: &dyn Env) -> Result<Datum> {
    match value {
        Datum::Bpchar(text) => to.input(unpadded(text), env),
        _ => to.input(value.as_str(), env),
    }
}

pub fn int4_to_char(value: &Datum, _: Type, _: &dyn Env) -> Result<Datum> {
    match i8::try_from(value.as_int()) {
        Ok(byte) => Ok(Datum::char(byte as u8)),
        Err(_) => bail!(NUMERIC_VALUE_OUT_OF_RANGE, "\"char\" out of range"),
    }
}

/// Fits a varchar or bpchar to a length in characters. Excess spaces are always dropped quietly.
pub fn fit(value: Datum, ty: Type, length: usize, coercion: Coercion) -> Result<Datum> {
    let text = value.as_str();
    let count = text.chars().count();
    if count < length && ty == Type::BPCHAR {
        return Ok(Datum::Bpchar((text.to_owned() + &" ".repeat(length - count)).into()));
    }
    if count <= length {
        return Ok(value);
    }
    let (kept, excess) = text.split_at(char_offset(text, length));
    if coercion != Coercion::Explicit && !unpadded(excess).is_empty() {
        bail!(STRING_DATA_RIGHT_TRUNCATION, "value too long for type {ty}({length})");
    }
    Ok(if ty == Type::BPCHAR { Datum::Bpchar(kept.into()) } else { kept.into() })
}

/// Where the first `count` characters end.
pub fn char_offset(text: &str, count: usize) -> usize {
    text.char_indices().nth(count).map_or(text.len(), |(offset, _)| offset)
}
