//! Index keys: bytes that compare as the values do.
//!
//! Equal values give equal bytes, and no key is a prefix of another, so the keys of several columns can be joined.
//! A key starts with a byte that places NULL. Descending order inverts the bytes after it. Keys cannot be decoded.

use crate::datetime::timetz;
use crate::datum::{float_rank, unpadded};
use crate::{Datum, Json, Numeric};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Order {
    pub descending: bool,
    pub nulls_first: bool,
}

impl Order {
    /// NULL sorts last, which is SQL's default for ascending order.
    pub const ASCENDING: Order = Order { descending: false, nulls_first: false };
    /// NULL sorts first, which is SQL's default for descending order.
    pub const DESCENDING: Order = Order { descending: true, nulls_first: true };
}

/// This byte ends a sequence, and sorts before any further item.
pub(super) const END: u8 = 0;
const NULL_FIRST: u8 = 1;
/// The first byte of every key that is not NULL, in any order.
pub const NOT_NULL: u8 = 2;
const NULL_LAST: u8 = 3;

/// Appends the key of one value.
pub fn encode(value: &Datum, order: Order, out: &mut Vec<u8>) {
    if value.is_null() {
        return out.push(if order.nulls_first { NULL_FIRST } else { NULL_LAST });
    }
    out.push(NOT_NULL);
    let start = out.len();
    put_value(value, out);
    if order.descending {
        invert(&mut out[start..]);
    }
}

fn put_value(value: &Datum, out: &mut Vec<u8>) {
    match value {
        Datum::Null | Datum::Void => {}
        Datum::Bool(value) => out.push((*value).into()),
        Datum::Int(value) | Datum::Time(value) | Datum::Timestamp(value) => put_integer(*value, out),
        Datum::Date(days) => put_integer((*days).into(), out),
        Datum::TimeTz(time, offset) => timetz::sort_key(*time, *offset).into_iter().for_each(|it| put_integer(it, out)),
        Datum::Range(range) => put_sequence(&range.to_values(), out),
        Datum::Multirange(ranges) => put_sequence(&ranges.to_values(), out),
        Datum::Unsigned(value) => out.extend(value.to_be_bytes()),
        Datum::Float(value) => out.extend(float_rank(*value).to_be_bytes()),
        Datum::Text(text) => put_text(text, out),
        Datum::Bpchar(text) => put_text(unpadded(text), out),
        Datum::Bytea(bytes) => put_bytes(bytes, out),
        Datum::Tsquery(bytes) => put_bytes(crate::text_search::query::key(bytes), out),
        Datum::Uuid(bytes) => out.extend(bytes),
        Datum::Tid(tid) => put_integer(i64::from(tid.page) << 16 | i64::from(tid.item), out),
        Datum::Numeric(number) => put_numeric(number, out),
        Datum::Interval(interval) => out.extend((interval.span() ^ i128::MIN).to_be_bytes()),
        Datum::Inet(inet) => {
            let (width, network, prefix, address) = inet.sort_key();
            out.extend([&[width][..], &network.to_be_bytes(), &[prefix], &address.to_be_bytes()].concat());
        }
        Datum::Jsonb(json) => out.extend(jsonb(json)),
        Datum::Array(array) => {
            put_sequence(array.values(), out);
            array.shape().for_each(|number| put_integer(number.into(), out));
        }
        Datum::Record(record) => put_sequence(record.values(), out),
    }
}

/// Writes a byte that orders by sign and size, and then only the bytes that are needed.
fn put_integer(value: i64, out: &mut Vec<u8>) {
    let length = 8 - (value ^ value >> 63).leading_zeros() as u8 / 8;
    out.push(if value < 0 { 0x7f - length } else { 0x80 + length });
    out.extend_from_slice(&value.to_be_bytes()[8 - usize::from(length)..]);
}

fn invert(bytes: &mut [u8]) {
    bytes.iter_mut().for_each(|byte| *byte = !*byte);
}

/// Writes the kind and sign, then the magnitude, then the digits.
fn put_numeric(number: &Numeric, out: &mut Vec<u8>) {
    out.push(3 * number.rank() + (number.sign() + 1) as u8);
    let Some((digits, magnitude)) = number.finite().map(|value| value.significant_digits()) else { return };
    let start = out.len();
    put_integer(magnitude.into(), out);
    put_text(&digits, out);
    if number.sign() < 0 {
        invert(&mut out[start..]);
    }
}

/// This also defines the order of jsonb. At the top, an empty array comes before every scalar.
pub(crate) fn jsonb(json: &Json) -> Vec<u8> {
    let mut out = vec![u8::from(!matches!(json, Json::Array(items) if items.is_empty()))];
    put_json(json, &mut out);
    out
}

fn put_json(json: &Json, out: &mut Vec<u8>) {
    match json {
        Json::Null => out.push(0),
        Json::String(text) => {
            out.push(1);
            put_text(text, out);
        }
        Json::Number(number) => {
            out.push(2);
            put_numeric(number, out);
        }
        Json::Bool(value) => out.extend([3, (*value).into()]),
        Json::Array(items) => {
            out.push(4);
            put_integer(items.len() as i64, out);
            items.iter().for_each(|item| put_json(item, out));
        }
        Json::Object(members) => {
            out.push(5);
            put_integer(members.len() as i64, out);
            for (key, value) in members.iter() {
                put_text(key, out);
                put_json(value, out);
            }
        }
    }
}

fn put_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    for &byte in bytes {
        out.push(byte);
        out.extend((byte == END).then_some(0xff));
    }
    out.extend([END, END]);
}

/// Text never holds NUL, so that byte can end it.
fn put_text(text: &str, out: &mut Vec<u8>) {
    out.extend_from_slice(text.as_bytes());
    out.push(END);
}

fn put_sequence(values: &[Datum], out: &mut Vec<u8>) {
    values.iter().for_each(|value| encode(value, Order::ASCENDING, out));
    out.push(END);
}
