//! The types macaddr and macaddr8. A value is its bytes.

use tuplock_base::{Result, bail, error};

use super::bytea::{self, hex};
use super::integer::split_sign;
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

fn input(text: &str, cx: &Context) -> Result<Datum> {
    let bytes = if cx.ty == Type::MACADDR8 { pairs(text) } else { octets(text)? };
    convert(&bytes.ok_or_else(|| invalid_syntax(cx.ty, text))?.into(), cx.ty, cx.env)
}

/// The forms of a macaddr. `x` is a number, and `2` is one of at most two characters.
const LAYOUTS: [&str; 7] = ["x:x:x:x:x:x", "x-x-x-x-x-x", "222:222", "222-222", "22.22.22", "22-22-22", "222222"];

fn octets(text: &str) -> Result<Option<Vec<u8>>> {
    let fit = |layout: &&str| {
        let (mut rest, mut numbers) = (text, Vec::new());
        for part in layout.chars() {
            match part {
                'x' | '2' => numbers.push(number(&mut rest, if part == '2' { 2 } else { usize::MAX })?),
                separator => rest = rest.strip_prefix(separator)?,
            }
        }
        trim(rest).is_empty().then_some(numbers)
    };
    let Some(numbers) = LAYOUTS.iter().find_map(fit) else { return Ok(None) };
    let Ok(bytes) = numbers.into_iter().map(u8::try_from).collect() else {
        bail!(NUMERIC_VALUE_OUT_OF_RANGE, "invalid octet value in \"macaddr\" value: \"{text}\"");
    };
    Ok(Some(bytes))
}

/// Reads a hexadecimal number as C does: after any blanks, a sign and `0x`, and modulo 2³².
fn number(rest: &mut &str, width: usize) -> Option<u32> {
    let text = rest.trim_ascii_start();
    let field = &text[..text.floor_char_boundary(width)];
    let (negative, unsigned) = split_sign(field);
    let digits = unsigned.strip_prefix("0x").or(unsigned.strip_prefix("0X")).unwrap_or(unsigned);
    let after = digits.trim_start_matches(|c: char| c.is_ascii_hexdigit());
    let value = digits.chars().map_while(|c| c.to_digit(16)).fold(0u32, |sum, digit| sum << 4 | digit);
    *rest = &text[field.len() - after.len()..];
    (after.len() < unsigned.len()).then_some(if negative { value.wrapping_neg() } else { value })
}

/// Reads a macaddr8: six or eight pairs of digits, with one kind of separator. A lone last character is ignored.
fn pairs(text: &str) -> Option<Vec<u8>> {
    let (mut rest, mut bytes, mut separator) = (text.trim_ascii_start().as_bytes(), Vec::new(), None);
    while let [high, low, after @ ..] = rest
        && !rest.trim_ascii().is_empty()
    {
        bytes.push((char::from(*high).to_digit(16)? << 4 | char::from(*low).to_digit(16)?) as u8);
        rest = match after {
            [mark @ (b':' | b'-' | b'.'), after @ ..] => (*separator.get_or_insert(mark) == mark).then_some(after)?,
            _ => after,
        };
    }
    matches!(bytes.len(), 6 | 8).then_some(bytes)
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
