//! The types macaddr and macaddr8. A value is its bytes.

use tuplock_base::{Result, bail, error};

use super::bytea::{self, hex};
use crate::io::{Context, Io, invalid_syntax, put, take, trim};
use crate::{Builtin, Call, Datum, Env, Operator, Type};

pub const IO: Io = Io {
    input,
    output: |value, _, out| put(out, value.as_bytes().chunks(1).map(hex).collect::<Vec<_>>().join(":")),
    receive: |bytes, cx| match cx.ty {
        Type::MACADDR8 if bytes.len() != 6 => Ok(take::<8>(bytes)?[..].into()),
        _ => convert(&take::<6>(bytes)?[..].into(), cx.ty, cx.env),
    },
    ..bytea::IO
};

pub const OPERATORS: &[Operator] = operators! {
    "~"(MACADDR) -> MACADDR = |a, _| bytewise(&a[0], &a[0], |a, _| !a);
    "&"(MACADDR, MACADDR) -> MACADDR = |a, _| bytewise(&a[0], &a[1], |a, b| a & b);
    "|"(MACADDR, MACADDR) -> MACADDR = |a, _| bytewise(&a[0], &a[1], |a, b| a | b);
    "~"(MACADDR8) -> MACADDR8 = |a, _| bytewise(&a[0], &a[0], |a, _| !a);
    "&"(MACADDR8, MACADDR8) -> MACADDR8 = |a, _| bytewise(&a[0], &a[1], |a, b| a & b);
    "|"(MACADDR8, MACADDR8) -> MACADDR8 = |a, _| bytewise(&a[0], &a[1], |a, b| a | b);
};

pub const FUNCTIONS: &[Builtin] = functions! {
    "trunc"(MACADDR) -> MACADDR = maker;
    "trunc"(MACADDR8) -> MACADDR8 = maker;
    "macaddr8_set7bit"(MACADDR8) -> MACADDR8 = |a, _| bytewise(&a[0], &vec![2, 0, 0, 0, 0, 0, 0, 0].into(), |a, b| a | b);
};

fn bytewise(a: &Datum, b: &Datum, combine: fn(u8, u8) -> u8) -> Result<Datum> {
    Ok(a.as_bytes().iter().zip(b.as_bytes()).map(|(a, b)| combine(*a, *b)).collect::<Vec<_>>().into())
}

fn maker(args: &[Datum], _: &Call) -> Result<Datum> {
    bytewise(&args[0], &vec![255, 255, 255, 0, 0, 0, 0, 0].into(), |a, b| a & b)
}

/// One kind of separator may stand between the bytes. A macaddr must have it after each, each second or the third.
fn input(text: &str, cx: &Context) -> Result<Datum> {
    let separator = text.chars().find(|c| ":-.".contains(*c)).unwrap_or(':');
    let mut groups: Vec<String> = trim(text).split(separator).map(String::from).collect();
    let lengths: Vec<usize> = groups.iter().map(String::len).collect();
    let is_grouped = match (&lengths[..], separator) {
        _ if cx.ty == Type::MACADDR8 => lengths.iter().all(|length| *length > 0 && length % 2 == 0),
        ([12], _) | ([6, 6], ':' | '-') | ([4, 4, 4], '.' | '-') => true,
        ([_, _, _, _, _, _], ':' | '-') => {
            for group in &mut groups {
                match u32::from_str_radix(group, 16) {
                    Ok(byte @ ..256) => *group = format!("{byte:02x}"),
                    Ok(_) => bail!(NUMERIC_VALUE_OUT_OF_RANGE, "invalid octet value in \"macaddr\" value: \"{text}\""),
                    Err(_) => return Err(invalid_syntax(cx.ty, text)),
                }
            }
            true
        }
        _ => false,
    };
    match bytea::unhex(&groups.concat()) {
        Ok(bytes) if is_grouped && matches!(bytes.len(), 6 | 8) => convert(&bytes.into(), cx.ty, cx.env),
        _ => Err(invalid_syntax(cx.ty, text)),
    }
}

/// Six bytes become eight with FF and FE in their middle.
pub fn convert(value: &Datum, to: Type, _: &dyn Env) -> Result<Datum> {
    match (value.as_bytes(), to) {
        (&[a, b, c, d, e, f], Type::MACADDR8) => Ok(vec![a, b, c, 0xff, 0xfe, d, e, f].into()),
        (&[a, b, c, 0xff, 0xfe, d, e, f], Type::MACADDR) => Ok(vec![a, b, c, d, e, f].into()),
        (bytes, Type::MACADDR) if bytes.len() == 8 => {
            let hint = "Only addresses that have FF and FE as values in the 4th and 5th bytes from the left, for \
                example xx:xx:xx:ff:fe:xx:xx:xx, are eligible to be converted from macaddr8 to macaddr.";
            Err(error!(NUMERIC_VALUE_OUT_OF_RANGE, "macaddr8 data out of range to convert to macaddr").hint(hint))
        }
        _ => Ok(value.clone()),
    }
}
