//! The type uuid.

use super::bytea::hex;
use crate::Datum;
use crate::io::{Io, invalid_syntax, put, take};

pub const IO: Io = Io {
    input: |text, cx| parse(text).map(Datum::Uuid).ok_or_else(|| invalid_syntax(cx.ty, text)),
    output: |value, _, out| {
        put(out, [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex(&value.as_uuid()[part])).join("-"))
    },
    receive: |bytes, _| Ok(Datum::Uuid(take(bytes)?)),
    send: |value, _, out| put(out, value.as_uuid()),
};

/// A hyphen may follow any four digits, and braces may enclose the whole.
fn parse(text: &str) -> Option<[u8; 16]> {
    let text = text.strip_prefix('{').and_then(|text| text.strip_suffix('}')).unwrap_or(text);
    let digits = text.replace('-', "");
    let valid = text.split('-').all(|group| !group.is_empty() && group.len() % 4 == 0)
        && digits.len() == 32
        && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    u128::from_str_radix(&digits, 16).ok().filter(|_| valid).map(u128::to_be_bytes)
}
