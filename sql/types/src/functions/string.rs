//! Functions on strings. Positions count characters from 1.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use tuplock_base::{Oid, Result, bail, error};

use super::{collated_search, count, rows};
use crate::datum::{check_size, gather, unpadded};
use crate::scalar::integer;
use crate::scalar::text::char_offset;
use crate::{Array, Builtin, Call, Cast, Coercion, Datum, Operator, Type};

pub const OPERATORS: &[Operator] = operators! {
    "||"(TEXT, TEXT) -> TEXT = |a, _| join(a[0].as_str(), a[1].as_str());
    "||"(TEXT, ANYNONARRAY) -> TEXT .through_text() = |a, call| join(a[0].as_str(), cast_to_text(a, 1, call)?.as_str());
    "||"(ANYNONARRAY, TEXT) -> TEXT .through_text() = |a, call| join(cast_to_text(a, 0, call)?.as_str(), a[1].as_str());
    "^@"(TEXT, TEXT) -> BOOL = starts_with;
    "~<~"(TEXT, TEXT) -> BOOL = |a, _| Ok((a[0].as_str() < a[1].as_str()).into());
    "~<=~"(TEXT, TEXT) -> BOOL = |a, _| Ok((a[0].as_str() <= a[1].as_str()).into());
    "~>=~"(TEXT, TEXT) -> BOOL = |a, _| Ok((a[0].as_str() >= a[1].as_str()).into());
    "~>~"(TEXT, TEXT) -> BOOL = |a, _| Ok((a[0].as_str() > a[1].as_str()).into());
    "~<~"(BPCHAR, BPCHAR) -> BOOL = |a, _| Ok((unpadded(a[0].as_str()) < unpadded(a[1].as_str())).into());
    "~<=~"(BPCHAR, BPCHAR) -> BOOL = |a, _| Ok((unpadded(a[0].as_str()) <= unpadded(a[1].as_str())).into());
    "~>=~"(BPCHAR, BPCHAR) -> BOOL = |a, _| Ok((unpadded(a[0].as_str()) >= unpadded(a[1].as_str())).into());
    "~>~"(BPCHAR, BPCHAR) -> BOOL = |a, _| Ok((unpadded(a[0].as_str()) > unpadded(a[1].as_str())).into());
};

pub const FUNCTIONS: &[Builtin] = functions! {
    "length"(TEXT) -> INT4 = length;
    "length"(BPCHAR) -> INT4 = padded_length;
    "char_length"(TEXT) -> INT4 = length;
    "char_length"(BPCHAR) -> INT4 = padded_length;
    "character_length"(TEXT) -> INT4 = length;
    "character_length"(BPCHAR) -> INT4 = padded_length;
    "octet_length"(TEXT) -> INT4 = |a, _| count(a[0].as_str().len());
    "octet_length"(BPCHAR) -> INT4 = |a, _| count(a[0].as_str().len());
    "bit_length"(TEXT) -> INT4 = |a, call| integer::fit(Some(8 * a[0].as_str().len() as i64), call.result);
    "lower"(TEXT) -> TEXT = |a, call| Ok(call.locale().letters().lower(a[0].as_str()).into());
    "casefold"(TEXT) -> TEXT = |a, call| Ok(call.locale().letters().fold(a[0].as_str()).into());
    "upper"(TEXT) -> TEXT = |a, call| Ok(call.locale().letters().upper(a[0].as_str()).into());
    "initcap"(TEXT) -> TEXT = |a, call| Ok(call.locale().letters().title(a[0].as_str()).into());
    "pg_collation_for"(ANY) -> TEXT .called_on_null().stable() = collation_for;
    "substring"(TEXT, INT4) -> TEXT = substring;
    "substring"(TEXT, INT4, INT4) -> TEXT = substring;
    "substr"(TEXT, INT4) -> TEXT = substring;
    "substr"(TEXT, INT4, INT4) -> TEXT = substring;
    "left"(TEXT, INT4) -> TEXT = |a, _| Ok(cut(a[0].as_str(), a[1].as_int()).0.into());
    "right"(TEXT, INT4) -> TEXT = right;
    "overlay"(TEXT, TEXT, INT4) -> TEXT = overlay;
    "overlay"(TEXT, TEXT, INT4, INT4) -> TEXT = overlay;
    "position"(TEXT, TEXT) -> INT4 = position;
    "strpos"(TEXT, TEXT) -> INT4 = position;
    "starts_with"(TEXT, TEXT) -> BOOL = starts_with;
    "btrim"(TEXT) -> TEXT = |a, _| Ok(a[0].as_str().trim_matches(' ').into());
    "ltrim"(TEXT) -> TEXT = |a, _| Ok(a[0].as_str().trim_start_matches(' ').into());
    "rtrim"(TEXT) -> TEXT = |a, _| Ok(a[0].as_str().trim_end_matches(' ').into());
    "btrim"(TEXT, TEXT) -> TEXT = |a, _| Ok(a[0].as_str().trim_matches(is_among(a[1].as_str())).into());
    "ltrim"(TEXT, TEXT) -> TEXT = |a, _| Ok(a[0].as_str().trim_start_matches(is_among(a[1].as_str())).into());
    "rtrim"(TEXT, TEXT) -> TEXT = |a, _| Ok(a[0].as_str().trim_end_matches(is_among(a[1].as_str())).into());
    "lpad"(TEXT, INT4) -> TEXT = lpad;
    "lpad"(TEXT, INT4, TEXT) -> TEXT = lpad;
    "rpad"(TEXT, INT4) -> TEXT = rpad;
    "rpad"(TEXT, INT4, TEXT) -> TEXT = rpad;
    "repeat"(TEXT, INT4) -> TEXT = repeat;
    "replace"(TEXT, TEXT, TEXT) -> TEXT = replace;
    "translate"(TEXT, TEXT, TEXT) -> TEXT = translate;
    "reverse"(TEXT) -> TEXT = |a, _| Ok(a[0].as_str().chars().rev().collect::<String>().into());
    "split_part"(TEXT, TEXT, INT4) -> TEXT = split_part;
    "string_to_array"(TEXT, TEXT) -> TEXT_ARRAY .called_on_null() = string_to_array;
    "string_to_array"(TEXT, TEXT, TEXT) -> TEXT_ARRAY .called_on_null() = string_to_array;
    "ascii"(TEXT) -> INT4 = |a, _| Ok(a[0].as_str().chars().next().map_or(0, u32::from).into());
    "chr"(INT4) -> TEXT = chr;
    "unistr"(TEXT) -> TEXT = unistr;
};

pub const SET_FUNCTIONS: &[Builtin] = set_functions! {
    "string_to_table"(TEXT, TEXT) -> TEXT .called_on_null() = |a, call| rows(split(a, call)?.unwrap_or_default());
    "string_to_table"(TEXT, TEXT, TEXT) -> TEXT .called_on_null() = |a, call| rows(split(a, call)?.unwrap_or_default());
};

pub fn cast_to_text(args: &[Datum], index: usize, call: &Call) -> Result<Datum> {
    let cast = Cast::find(call.args[index], Type::TEXT, Coercion::Explicit).expect("every type casts to text");
    cast.apply(&args[index], call.env)
}

fn join(left: &str, right: &str) -> Result<Datum> {
    check_size(left.len() + right.len())?;
    Ok([left, right].concat().into())
}

fn starts_with(args: &[Datum], _: &Call) -> Result<Datum> {
    Ok(args[0].as_str().starts_with(args[1].as_str()).into())
}

pub fn length(args: &[Datum], _: &Call) -> Result<Datum> {
    count(args[0].as_str().chars().count())
}

fn padded_length(args: &[Datum], _: &Call) -> Result<Datum> {
    count(unpadded(args[0].as_str()).chars().count())
}

fn collation_for(_: &[Datum], call: &Call) -> Result<Datum> {
    let ty = call.args[0];
    if ty.collation() == Oid::INVALID && ty != Type::UNKNOWN {
        bail!(DATATYPE_MISMATCH, "collations are not supported by type {ty}");
    }
    Ok(call.collator.and_then(|it| call.env.object_name(Type::REGCOLLATION, it.collation)).into())
}

/// The positions, from 0, that `substring(_, start, length)` asks for.
pub fn substring_range(args: &[Datum]) -> Result<Range<usize>> {
    let start = args[1].as_int() - 1;
    match args.get(2).map_or(u32::MAX.into(), Datum::as_int) {
        ..0 => bail!(SUBSTRING_ERROR, "negative substring length not allowed"),
        length => Ok(start.max(0) as usize..(start + length).max(0) as usize),
    }
}

pub fn substring(args: &[Datum], _: &Call) -> Result<Datum> {
    let range = substring_range(args)?;
    Ok(cut(cut(args[0].as_str(), range.start as i64).1, range.len() as i64).0.into())
}

/// Splits after `count` characters or, if that is negative, so many before the end.
fn cut(text: &str, count: i64) -> (&str, &str) {
    let count = if count < 0 { text.chars().count() as i64 + count } else { count };
    text.split_at(char_offset(text, count.max(0) as usize))
}

fn right(args: &[Datum], _: &Call) -> Result<Datum> {
    let count = (args[1].as_int() as i32).wrapping_neg();
    Ok(if count == 0 { "" } else { cut(args[0].as_str(), count.into()).1 }.into())
}

/// The positions, from 0, where `overlay` starts and stops replacing.
pub fn replaced_range(args: &[Datum], inserted: usize) -> Result<[i64; 2]> {
    let start = args[2].as_int();
    if start < 1 {
        bail!(SUBSTRING_ERROR, "negative substring length not allowed");
    }
    let end = integer::fit(Some(start + args.get(3).map_or(inserted as i64, Datum::as_int)), Type::INT4)?;
    Ok([start - 1, (end.as_int() - 1).max(0)])
}

pub fn overlay(args: &[Datum], _: &Call) -> Result<Datum> {
    let (text, inserted) = (args[0].as_str(), args[1].as_str());
    let [start, end] = replaced_range(args, inserted.chars().count())?;
    join(&[cut(text, start).0, inserted].concat(), cut(text, end).1)
}

pub fn position(args: &[Datum], call: &Call) -> Result<Datum> {
    if let Some(parts) = collated_search::split(args, call)? {
        return count(if parts.len() > 1 { parts[0].chars().count() + 1 } else { 0 });
    }
    let text = args[0].as_str();
    count(text.find(args[1].as_str()).map_or(0, |offset| text[..offset].chars().count() + 1))
}

/// Returns the part of the text that fits, and the filling for the rest.
fn pad(args: &[Datum]) -> Result<(&str, String)> {
    let (length, fill) = (args[1].as_int().max(0), args.get(2).map_or(" ", Datum::as_str));
    let kept = cut(args[0].as_str(), length).0;
    if fill.is_empty() {
        return Ok((kept, String::new()));
    }
    // PostgreSQL allows for four bytes a character.
    check_size(4 * length as usize)?;
    let (missing, period) = (length as usize - kept.chars().count(), fill.chars().count());
    Ok((kept, fill.repeat(missing / period) + &fill[..char_offset(fill, missing % period)]))
}

fn lpad(args: &[Datum], _: &Call) -> Result<Datum> {
    pad(args).and_then(|(text, filling)| join(&filling, text))
}

fn rpad(args: &[Datum], _: &Call) -> Result<Datum> {
    pad(args).and_then(|(text, filling)| join(text, &filling))
}

fn repeat(args: &[Datum], _: &Call) -> Result<Datum> {
    let (text, times) = (args[0].as_str(), args[1].as_int().max(0) as usize);
    check_size(text.len().saturating_mul(times))?;
    Ok(text.repeat(times).into())
}

fn replace(args: &[Datum], call: &Call) -> Result<Datum> {
    let (text, from, to) = (args[0].as_str(), args[1].as_str(), args[2].as_str());
    if from.is_empty() {
        return Ok(args[0].clone());
    }
    if let Some(parts) = collated_search::split(args, call)? {
        check_size(text.len() + parts.len().saturating_mul(to.len()))?;
        return Ok(parts.join(to).into());
    }
    check_size(text.len() + text.matches(from).count().saturating_mul(to.len().saturating_sub(from.len())))?;
    Ok(text.replace(from, to).into())
}

/// Returns a test for membership in `set`, whose time does not grow with the set.
fn is_among(set: &str) -> impl Fn(char) -> bool {
    const SEARCHED_BYTES: usize = 64;
    let mut hashed = FxHashSet::default();
    if set.len() > SEARCHED_BYTES {
        set.chars().for_each(|c| _ = hashed.insert(c));
    }
    move |c| if hashed.is_empty() { set.contains(c) } else { hashed.contains(&c) }
}

fn translate(args: &[Datum], _: &Call) -> Result<Datum> {
    let (from, to) = (args[1].as_str(), args[2].as_str());
    let (mut changes, mut to) = (FxHashMap::default(), to.chars());
    for c in from.chars() {
        changes.entry(c).or_insert(to.next());
    }
    let change = |c: char| changes.get(&c).copied().unwrap_or(Some(c));
    Ok(args[0].as_str().chars().filter_map(change).collect::<String>().into())
}

fn split_part(args: &[Datum], call: &Call) -> Result<Datum> {
    let (text, separator) = (args[0].as_str(), args[1].as_str());
    let found = collated_search::split(args, call)?;
    let most = if found.is_some() {
        0
    } else if separator.is_empty() {
        1
    } else {
        usize::MAX
    };
    let mut parts = found.into_iter().flatten().chain(text.splitn(most, separator));
    let index = match args[2].as_int() {
        0 => bail!(INVALID_PARAMETER_VALUE, "field position must not be zero"),
        number @ 1.. => number - 1,
        number => parts.clone().count() as i64 + number,
    };
    Ok(usize::try_from(index).ok().and_then(|index| parts.nth(index)).unwrap_or("").into())
}

/// With a NULL separator, each character is a part. Parts equal to the third argument become NULL.
fn split(args: &[Datum], call: &Call) -> Result<Option<Vec<Datum>>> {
    let Some(text) = args[0].non_null().map(Datum::as_str) else { return Ok(None) };
    let part = |part: &str| Some(Datum::text(part)).filter(|part| args.get(2) != Some(part)).unwrap_or_default();
    Ok(Some(match args[1].non_null().map(Datum::as_str) {
        _ if text.is_empty() => Vec::new(),
        None => gather(text.split_inclusive(|_| true).map(part))?,
        Some("") => vec![part(text)],
        _ if let Some(parts) = collated_search::split(args, call)? => gather(parts.into_iter().map(part))?,
        Some(separator) => gather(text.split(separator).map(part))?,
    }))
}

fn string_to_array(args: &[Datum], call: &Call) -> Result<Datum> {
    Ok(split(args, call)?.map(|parts| Array::new(Type::TEXT, parts)).into())
}

fn chr(args: &[Datum], _: &Call) -> Result<Datum> {
    let code = args[0].as_int();
    match (code, char::from_u32(code as u32)) {
        (..0, _) => bail!(INVALID_PARAMETER_VALUE, "character number must be positive"),
        (0, _) => bail!(PROGRAM_LIMIT_EXCEEDED, "null character not permitted"),
        (_, Some(c)) => Ok(c.to_string().into()),
        (0x11_0000.., _) => bail!(PROGRAM_LIMIT_EXCEEDED, "requested character too large for encoding: {code}"),
        _ => bail!(PROGRAM_LIMIT_EXCEEDED, "requested character not valid for encoding: {code}"),
    }
}

fn unistr(args: &[Datum], _: &Call) -> Result<Datum> {
    let (mut rest, mut units) = (args[0].as_str(), Vec::new());
    while let Some((plain, escape)) = rest.split_once('\\') {
        units.extend(plain.encode_utf16());
        let forms = [("\\", 0), ("u", 4), ("+", 6), ("U", 8), ("", 4)].into_iter();
        let found = forms.filter_map(|(start, length)| escape.strip_prefix(start)?.split_at_checked(length)).next();
        let Some((digits, after)) = found.filter(|it| it.0.bytes().all(|byte| byte.is_ascii_hexdigit())) else {
            let hint = r"Unicode escapes must be \XXXX, \+XXXXXX, \uXXXX, or \UXXXXXXXX.";
            return Err(error!(SYNTAX_ERROR, "invalid Unicode escape").hint(hint));
        };
        match u32::from_str_radix(digits, 16).unwrap_or('\\'.into()) {
            code @ (0 | 0x11_0000..) => bail!(INVALID_PARAMETER_VALUE, "invalid Unicode code point: {code:04X}"),
            code => match char::from_u32(code) {
                Some(c) => units.extend_from_slice(c.encode_utf16(&mut [0; 2])),
                None => units.push(code as u16),
            },
        }
        rest = after;
    }
    units.extend(rest.encode_utf16());
    String::from_utf16(&units).map(Datum::from).map_err(|_| error!(SYNTAX_ERROR, "invalid Unicode surrogate pair"))
}
