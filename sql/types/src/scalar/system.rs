//! The types of system columns and catalogs: oid and the reg* types, xid, xid8, cid, tid, pg_lsn and void.

use std::num::IntErrorKind;

use tuplock_base::{Oid, Result, Tid, bail};

use super::integer::{self, input_out_of_range, split_sign};
use crate::io::{Context, Io, invalid_syntax, is_space, put, take, trim};
use crate::{Datum, Env, Type};

pub const ID_IO: Io = Io {
    input: |text, cx| id_input(text, cx.ty),
    output: integer::output,
    receive: |bytes, _| Ok(u32::from_be_bytes(take(bytes)?).into()),
    send: integer::send,
};

pub const REG_IO: Io = Io { input: reg_input, output: reg_output, ..ID_IO };

pub const XID8_IO: Io = Io {
    input: |text, cx| Ok(Datum::Unsigned(unsigned(text, cx.ty)?)),
    output: |value, _, out| put(out, value.as_unsigned().to_string()),
    receive: |bytes, _| Ok(Datum::Unsigned(u64::from_be_bytes(take(bytes)?))),
    send: |value, _, out| put(out, value.as_unsigned().to_be_bytes()),
};

pub const LSN_IO: Io = Io {
    input: |text, cx| lsn(text).map(Datum::Unsigned).ok_or_else(|| invalid_syntax(cx.ty, text)),
    output: |value, _, out| put(out, format!("{:X}/{:X}", value.as_unsigned() >> 32, value.as_unsigned() as u32)),
    ..XID8_IO
};

pub const TID_IO: Io = Io {
    input: |text, cx| tid(text).map(Datum::Tid).ok_or_else(|| invalid_syntax(cx.ty, text)),
    output: |value, _, out| put(out, value.as_tid().to_string()),
    receive: |bytes, _| {
        Ok(Tid { page: u32::from_be_bytes(take(bytes)?), item: u16::from_be_bytes(take(bytes)?) }.into())
    },
    send: |value, _, out| {
        out.extend(value.as_tid().page.to_be_bytes());
        put(out, value.as_tid().item.to_be_bytes())
    },
};

pub const VOID_IO: Io = Io {
    input: |_, _| Ok(Datum::Void),
    output: |_, _, _| Ok(()),
    receive: |_, _| Ok(Datum::Void),
    send: |_, _, _| Ok(()),
};

/// Reads a number as C's `strtoul` does: a leading 0 means octal, and a negative number wraps.
fn unsigned(text: &str, ty: Type) -> Result<u64> {
    let (negative, digits) = split_sign(trim(text));
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
        [b'0', ..] => (8, digits),
        _ => (10, digits),
    };
    match u64::from_str_radix(digits, radix) {
        Ok(value) if !digits.starts_with('+') => Ok(if negative { value.wrapping_neg() } else { value }),
        Err(error) if *error.kind() == IntErrorKind::PosOverflow => Err(input_out_of_range(ty, text)),
        _ => Err(invalid_syntax(ty, text)),
    }
}

fn id_input(text: &str, ty: Type) -> Result<Datum> {
    let value = unsigned(text, ty)?;
    if u32::try_from(value).is_err() && i32::try_from(value as i64).is_err() {
        return Err(input_out_of_range(ty, text));
    }
    Ok((value as u32).into())
}

/// How a `reg` type writes the invalid oid. A dash is the name of an operator.
fn no_object(ty: Type) -> &'static str {
    if matches!(ty, Type::REGOPER | Type::REGOPERATOR) { "0" } else { "-" }
}

fn reg_input(text: &str, cx: &Context) -> Result<Datum> {
    match text {
        _ if text == no_object(cx.ty) => Ok(Oid::INVALID.into()),
        _ if !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()) => id_input(text, Type::OID),
        _ => Ok(cx.env.object_oid(cx.ty, text)?.into()),
    }
}

fn reg_output(value: &Datum, cx: &Context, out: &mut Vec<u8>) -> Result<()> {
    let oid = value.as_oid();
    match Type::from_oid(oid).filter(|ty| cx.ty == Type::REGTYPE && ty.is_builtin()) {
        _ if oid == Oid::INVALID => put(out, no_object(cx.ty)),
        Some(ty) => put(out, ty.to_string()),
        None => put(out, cx.env.object_name(cx.ty, oid).unwrap_or_else(|| oid.to_string())),
    }
}

fn lsn(text: &str) -> Option<u64> {
    let half =
        |digits: &str| u64::from_str_radix(digits, 16).ok().filter(|_| digits.len() <= 8 && !digits.starts_with('+'));
    let (high, low) = text.split_once('/')?;
    Some(half(high)? << 32 | half(low)?)
}

fn tid(text: &str) -> Option<Tid> {
    let (page, item) =
        text.split_once('(').filter(|it| !it.0.contains([',', ')']))?.1.split_once(')')?.0.split_once(',')?;
    let [page, item] =
        [page, item].map(|number| if number.is_empty() { "0" } else { number.trim_start_matches(is_space) });
    let page = page.parse().or_else(|_| page.parse().map(i32::cast_unsigned)).ok()?;
    Some(Tid { page, item: item.parse::<i64>().ok()?.try_into().ok()? })
}

pub fn int4_to_oid(value: &Datum, _: Type, _: &dyn Env) -> Result<Datum> {
    Ok(value.as_oid().into())
}

pub fn int8_to_oid(value: &Datum, _: Type, _: &dyn Env) -> Result<Datum> {
    if u32::try_from(value.as_int()).is_err() {
        bail!(NUMERIC_VALUE_OUT_OF_RANGE, "OID out of range");
    }
    Ok(value.clone())
}

pub fn oid_to_int4(value: &Datum, _: Type, _: &dyn Env) -> Result<Datum> {
    Ok((value.as_int() as i32).into())
}
