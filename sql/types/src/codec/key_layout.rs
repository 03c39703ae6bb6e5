//! Where one column of an index key ends and the next begins.

use super::key::{END, NOT_NULL, Order, encode};
use crate::{Collator, Datum, Type};

/// What follows the first byte of a key that is not NULL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyLayout {
    Fixed(usize),
    Integers(usize),
    Text,
    Bytea,
    Numeric,
}

impl KeyLayout {
    /// Values that are made of other values have no layout, nor have those of an extension's types.
    pub fn of(ty: Type, collator: Collator) -> Option<KeyLayout> {
        let is_text = matches!(ty.base(), Type::TEXT | Type::VARCHAR | Type::NAME | Type::BPCHAR);
        Some(match ty.base() {
            _ if is_text => match *collator.key(&Datum::text("")) {
                Datum::Text(_) | Datum::Bpchar(_) => KeyLayout::Text,
                Datum::Bytea(_) => KeyLayout::Bytea,
                _ => return None,
            },
            _ if !collator.is_natural() => return None,
            Type::BOOL => KeyLayout::Fixed(1),
            Type::FLOAT4 | Type::FLOAT8 | Type::XID8 | Type::PG_LSN => KeyLayout::Fixed(8),
            Type::UUID | Type::INTERVAL => KeyLayout::Fixed(16),
            Type::INET | Type::CIDR => KeyLayout::Fixed(34),
            Type::INT2 | Type::INT4 | Type::INT8 | Type::OID | Type::CHAR | Type::MONEY => KeyLayout::Integers(1),
            Type::DATE | Type::TIME | Type::TIMESTAMP | Type::TIMESTAMPTZ | Type::TID => KeyLayout::Integers(1),
            Type::TIMETZ => KeyLayout::Integers(2),
            Type::BIT | Type::VARBIT => KeyLayout::Text,
            Type::BYTEA | Type::MACADDR | Type::MACADDR8 | Type::TSVECTOR | Type::TSQUERY => KeyLayout::Bytea,
            Type::NUMERIC => KeyLayout::Numeric,
            base if base.is_enum() => KeyLayout::Numeric,
            base if base.is_reg() => KeyLayout::Integers(1),
            _ => return None,
        })
    }

    /// Returns the length of the key that `bytes` start with, if they hold a whole one.
    pub fn length(self, order: Order, bytes: &[u8]) -> Option<usize> {
        let length = match bytes.split_first()? {
            (&NOT_NULL, value) => 1 + self.value_length(value, if order.descending { u8::MAX } else { 0 })?,
            _ => 1,
        };
        (length <= bytes.len()).then_some(length)
    }

    /// Returns the key that is `steps` places on from `key`, for a type whose values can be counted.
    pub fn step(self, order: Order, key: &[u8], steps: i64) -> Option<Vec<u8>> {
        let (KeyLayout::Integers(1), [NOT_NULL, head, digits @ ..]) = (self, key) else { return None };
        let (inverted, steps) = if order.descending { (u8::MAX, -steps) } else { (0, steps) };
        let sign = if head ^ inverted < 0x80 { -1 } else { 0 };
        let value = digits.iter().fold(sign, |value: i64, digit| value << 8 | i64::from(digit ^ inverted));
        let mut next = Vec::new();
        encode(&Datum::Int(value.checked_add(steps)?), order, &mut next);
        Some(next)
    }

    /// `inverted` has the bits that are to be flipped in each byte.
    fn value_length(self, bytes: &[u8], inverted: u8) -> Option<usize> {
        let byte = |at: usize| bytes.get(at).map(|byte| byte ^ inverted);
        match self {
            KeyLayout::Fixed(length) => Some(length),
            KeyLayout::Integers(count) => (0..count).try_fold(0, |at, _| {
                let head = byte(at)?;
                Some(at + 1 + usize::from(if head < 0x80 { 0x7f - head } else { head - 0x80 }))
            }),
            KeyLayout::Text => Some(bytes.iter().position(|byte| byte ^ inverted == END)? + 1),
            KeyLayout::Bytea => Some(bytes.windows(2).position(|pair| pair == [END ^ inverted; 2])? + 2),
            KeyLayout::Numeric => {
                // Only the kinds from 3 to 5 are finite, and the first of those is negative.
                let inverted = match byte(0)? {
                    3 => !inverted,
                    4 | 5 => inverted,
                    _ => return Some(1),
                };
                let digits = 1 + KeyLayout::Integers(1).value_length(&bytes[1..], inverted)?;
                Some(digits + KeyLayout::Text.value_length(bytes.get(digits..)?, inverted)?)
            }
        }
    }
}
