//! The type bytea, and its two forms as text.

use std::mem;

use tuplock_base::{Result, bail, error};

use crate::io::{Context, Io, put};
use crate::{ByteaOutput, Datum, Env, Type};

pub const IO: Io = Io {
    input: |text, _| Ok(text.strip_prefix("\\x").map_or_else(|| unescape(text), unhex)?.into()),
    output,
    receive: |bytes, _| Ok(mem::take(bytes).into()),
    send: |value, _, out| put(out, value.as_bytes()),
};

fn output(value: &Datum, cx: &Context, out: &mut Vec<u8>) -> Result<()> {
    match cx.env.formats().bytea_output {
        ByteaOutput::Hex => put(out, "\\x").and_then(|()| put(out, hex(value.as_bytes()))),
        ByteaOutput::Escape => put(out, escape(value.as_bytes(), |byte| (b' '..=b'~').contains(&byte))),
    }
}

pub fn hex(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}

pub fn unhex(text: &str) -> Result<Vec<u8>> {
    let digit =
        |c: char| c.to_digit(16).ok_or_else(|| error!(INVALID_PARAMETER_VALUE, "invalid hexadecimal digit: \"{c}\""));
    let (mut bytes, mut chars) = (Vec::new(), text.chars());
    while let Some(high) = chars.find(|c| !matches!(c, ' ' | '\t' | '\n' | '\r')) {
        let high = digit(high)?;
        let Some(low) = chars.next() else {
            bail!(INVALID_PARAMETER_VALUE, "invalid hexadecimal data: odd number of digits");
        };
        bytes.push((high << 4 | digit(low)?) as u8);
    }
    Ok(bytes)
}

/// Writes in octal the bytes that are not `plain`.
pub fn escape(bytes: &[u8], plain: fn(u8) -> bool) -> String {
    let mut text = String::new();
    for &byte in bytes {
        match byte {
            b'\\' => text += "\\\\",
            _ if plain(byte) => text.push(byte.into()),
            _ => text += &format!("\\{byte:03o}"),
        }
    }
    text
}

pub fn unescape(text: &str) -> Result<Vec<u8>> {
    let (mut bytes, mut rest) = (Vec::new(), text.as_bytes());
    loop {
        let (byte, length) = match *rest {
            [] => return Ok(bytes),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => ((a & 7) << 6 | (b & 7) << 3 | c & 7, 4),
            [b'\\', ..] => bail!(INVALID_TEXT_REPRESENTATION, "invalid input syntax for type bytea"),
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

pub fn to_integer(value: &Datum, to: Type, env: &dyn Env) -> Result<Datum> {
    let Some(padding) = (to.length() as usize).checked_sub(value.as_bytes().len()) else {
        bail!(NUMERIC_VALUE_OUT_OF_RANGE, "{to} out of range");
    };
    to.receive(&[&[0; 8][..padding], value.as_bytes()].concat(), env)
}

pub fn from_integer<const LENGTH: usize>(value: &Datum, _: Type, _: &dyn Env) -> Result<Datum> {
    Ok(value.as_int().to_be_bytes()[8 - LENGTH..].into())
}
