//! Functions that put values of any type into text: concat, format and the quoting functions.

use tuplock_base::{Error, Result, bail, error};
use tuplock_syntax::quote_identifier;

use crate::datum::check_size;
use crate::{Builtin, Call, Datum, Type};

pub const FUNCTIONS: &[Builtin] = functions! {
    "concat"(ANY) -> TEXT .variadic().called_on_null().stable() = |a, call| concat("", a, 0, call);
    "concat_ws"(TEXT, ANY) -> TEXT .variadic().called_on_null().stable() =
        |a, call| a[0].non_null().map_or(Ok(Datum::Null), |separator| concat(separator.as_str(), a, 1, call));
    "format"(TEXT) -> TEXT .called_on_null().stable() = format;
    "format"(TEXT, ANY) -> TEXT .variadic().called_on_null().stable() = format;
    "quote_ident"(TEXT) -> TEXT = |a, _| Ok(Datum::text(quote_identifier(a[0].as_str())));
    "quote_literal"(TEXT) -> TEXT = quote_value;
    "quote_literal"(ANYELEMENT) -> TEXT .through_text() = quote_value;
    "quote_nullable"(TEXT) -> TEXT .called_on_null() = quote_value;
    "quote_nullable"(ANYELEMENT) -> TEXT .called_on_null().through_text() = quote_value;
};

fn text_of(args: &[Datum], index: usize, call: &Call) -> Result<Option<String>> {
    args[index].non_null().map(|value| call.args[index].to_text(value, call.env)).transpose()
}

fn concat(separator: &str, args: &[Datum], from: usize, call: &Call) -> Result<Datum> {
    let parts =
        (from..args.len()).filter_map(|index| text_of(args, index, call).transpose()).collect::<Result<Vec<_>>>()?;
    check_size(parts.iter().map(|part| part.len() + separator.len()).sum())?;
    Ok(parts.join(separator).into())
}

pub fn quote_literal(text: &str) -> String {
    let prefix = if text.contains('\\') { "E" } else { "" };
    format!("{prefix}'{}'", text.replace('\\', "\\\\").replace('\'', "''"))
}

fn quote_value(args: &[Datum], call: &Call) -> Result<Datum> {
    let text = super::string::cast_to_text(args, 0, call)?;
    Ok(text.non_null().map_or("NULL".into(), |text| quote_literal(text.as_str())).into())
}

fn bad_specifier(message: impl Into<String>) -> Error {
    error!(INVALID_PARAMETER_VALUE, "{}", message.into()).hint("For a single \"%\" use \"%%\".")
}

/// Takes digits from the front.
fn number(rest: &mut &str) -> Result<Option<usize>> {
    let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    *rest = after;
    match digits.parse::<i32>() {
        _ if digits.is_empty() => Ok(None),
        Ok(number) => Ok(Some(number as usize)),
        Err(_) => bail!(NUMERIC_VALUE_OUT_OF_RANGE, "number is out of range"),
    }
}

/// Takes `n$` from the front, if it is there.
fn position(rest: &mut &str) -> Result<Option<usize>> {
    let mut after = *rest;
    match (number(&mut after)?, after.strip_prefix('$')) {
        (Some(0), Some(_)) => {
            bail!(INVALID_PARAMETER_VALUE, "format specifies argument 0, but arguments are numbered from 1")
        }
        (Some(position), Some(after)) => {
            *rest = after;
            Ok(Some(position))
        }
        _ => Ok(None),
    }
}

/// A specifier is `%[position$][-][width]type`, where the width is a number, `*` or `*position$`.
fn format(args: &[Datum], call: &Call) -> Result<Datum> {
    let Some(mut rest) = args[0].non_null().map(Datum::as_str) else { return Ok(Datum::Null) };
    let (mut out, mut last) = (String::new(), 0);
    let mut argument = |position: Option<usize>| {
        last = position.unwrap_or(last + 1);
        if last >= args.len() {
            bail!(INVALID_PARAMETER_VALUE, "too few arguments for format()");
        }
        text_of(args, last, call)
    };
    while let Some((literal, specifier)) = rest.split_once('%') {
        out += literal;
        if let Some(after) = specifier.strip_prefix('%') {
            (out, rest) = (out + "%", after);
            continue;
        }
        rest = specifier;
        let value_position = position(&mut rest)?;
        let left = rest.starts_with('-');
        rest = rest.trim_start_matches('-');
        let width = match rest.strip_prefix('*') {
            Some(after) => {
                rest = after;
                Type::INT4.input(&argument(position(&mut rest)?)?.unwrap_or("0".into()), call.env)?.as_int()
            }
            None => number(&mut rest)?.unwrap_or(0) as i64,
        };
        let text = match rest.chars().next() {
            Some('s') => argument(value_position)?.unwrap_or_default(),
            Some('L') => argument(value_position)?.map_or("NULL".into(), |text| quote_literal(&text)),
            Some('I') => match argument(value_position)? {
                Some(name) => quote_identifier(&name).into(),
                None => bail!(NULL_VALUE_NOT_ALLOWED, "null values cannot be formatted as an SQL identifier"),
            },
            Some(other) => return Err(bad_specifier(format!("unrecognized format() type specifier \"{other}\""))),
            None => return Err(bad_specifier("unterminated format() type specifier")),
        };
        rest = &rest[1..];
        let missing = (width.unsigned_abs() as usize).saturating_sub(text.chars().count());
        check_size(out.len() + text.len() + missing)?;
        out.extend(if left || width < 0 { [text, " ".repeat(missing)] } else { [" ".repeat(missing), text] });
    }
    Ok((out + rest).into())
}
