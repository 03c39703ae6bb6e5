//! The operators and functions on regular expressions.

use std::ops::Range;

use tuplock_base::{Result, bail};

use super::like::{escape_character, pattern_operators, similar};
use super::{count, rows};
use crate::datum::{check_size, gather};
use crate::regexp::{Captures, compile};
use crate::scalar::text::char_offset;
use crate::{Array, Builtin, Call, Datum, Operator, Rows, Type};

pub const OPERATORS: &[Operator] = pattern_operators! {
    "~" = |a, call| Ok(is_match(a, "", call)?.into());
    "!~" = |a, call| Ok((!is_match(a, "", call)?).into());
    "~*" = |a, call| Ok(is_match(a, "i", call)?.into());
    "!~*" = |a, call| Ok((!is_match(a, "i", call)?).into());
};

const WITH_FLAGS: &[&str] = &["string", "pattern", "flags"];

pub const FUNCTIONS: &[Builtin] = functions! {
    "substring"(TEXT, TEXT) -> TEXT = |a, call| substring(a[0].as_str(), a[1].as_str(), call);
    "substring"(TEXT, TEXT, TEXT) -> TEXT =
        |a, call| substring(a[0].as_str(), &similar(a[1].as_str(), escape_character(&a[2])?)?, call);
    "regexp_like"(TEXT, TEXT, TEXT) -> BOOL .named(WITH_FLAGS).defaults(&[""]) =
        |a, call| Ok(is_match(a, single(&a[2], "regexp_like")?, call)?.into());
    "regexp_match"(TEXT, TEXT, TEXT) -> TEXT_ARRAY .named(WITH_FLAGS).defaults(&[""]) = regexp_match;
    "regexp_replace"(TEXT, TEXT, TEXT, TEXT) -> TEXT
        .named(&["string", "pattern", "replacement", "flags"]).defaults(&[""]) =
        |a, call| replace(a, 0, 0..limit(&a[3]), a[3].as_str(), call);
    "regexp_replace"(TEXT, TEXT, TEXT, INT4) -> TEXT .named(&["string", "pattern", "replacement", "start"]) =
        |a, call| replace(a, at_least(1, &a[3], "start")?, 0..1, "", call);
    "regexp_replace"(TEXT, TEXT, TEXT, INT4, INT4, TEXT) -> TEXT
        .named(&["string", "pattern", "replacement", "start", "N", "flags"]).defaults(&[""]) = |a, call| {
        let (start, number) = (at_least(1, &a[3], "start")?, at_least(0, &a[4], "n")?);
        replace(a, start, number.checked_sub(1).map_or(0..usize::MAX, |first| first..number), a[5].as_str(), call)
    };
    "regexp_count"(TEXT, TEXT, INT4, TEXT) -> INT4
        .named(&["string", "pattern", "start", "flags"]).defaults(&["1", ""]) = |a, call| {
        let start = at_least(1, &a[2], "start")?;
        count(find(a, start, usize::MAX, single(&a[3], "regexp_count")?, call)?.len())
    };
    "regexp_substr"(TEXT, TEXT, INT4, INT4, TEXT, INT4) -> TEXT
        .named(&["string", "pattern", "start", "N", "flags", "subexpr"]).defaults(&["1", "1", "", "0"]) =
        |a, call| Ok(nth(a, &a[4..], "regexp_substr", call)?.map(|part| &a[0].as_str()[part]).into());
    "regexp_instr"(TEXT, TEXT, INT4, INT4, INT4, TEXT, INT4) -> INT4
        .named(&["string", "pattern", "start", "N", "endoption", "flags", "subexpr"])
        .defaults(&["1", "1", "0", "", "0"]) = regexp_instr;
    "regexp_split_to_array"(TEXT, TEXT, TEXT) -> TEXT_ARRAY .named(WITH_FLAGS).defaults(&[""]) =
        |a, call| Ok(Array::new(Type::TEXT, split(a, "regexp_split_to_array", call)?).into());
};

pub const SET_FUNCTIONS: &[Builtin] = set_functions! {
    "regexp_matches"(TEXT, TEXT, TEXT) -> TEXT_ARRAY .named(WITH_FLAGS).defaults(&[""]) = regexp_matches;
    "regexp_split_to_table"(TEXT, TEXT, TEXT) -> TEXT .named(WITH_FLAGS).defaults(&[""]) =
        |a, call| rows(split(a, "regexp_split_to_table", call)?);
};

/// Returns the flags, or fails if they include `g`, which this function does not support.
fn single<'a>(flags: &'a Datum, function: &str) -> Result<&'a str> {
    if flags.as_str().contains('g') {
        bail!(INVALID_PARAMETER_VALUE, "{function}() does not support the \"global\" option");
    }
    Ok(flags.as_str())
}

fn is_match(args: &[Datum], flags: &str, call: &Call) -> Result<bool> {
    compile(args[1].as_str(), flags, call.locale(), call.env)?.is_match(args[0].as_str(), call.env)
}

/// Finds up to `limit` matches of the second argument in the first, after `skipped` characters.
fn find(args: &[Datum], skipped: usize, limit: usize, flags: &str, call: &Call) -> Result<Vec<Captures>> {
    let text = args[0].as_str();
    let is_past_end = skipped > 0 && skipped > text.chars().count();
    compile(args[1].as_str(), flags, call.locale(), call.env)?.matches(
        text,
        char_offset(text, skipped) + usize::from(is_past_end),
        limit,
        call.env,
    )
}

/// Returns the groups, or the whole match if the pattern has none.
fn groups(captures: &Captures) -> &[Option<Range<usize>>] {
    &captures[usize::from(captures.len() > 1)..]
}

fn group_array(text: &str, captures: &Captures) -> Datum {
    Array::new(Type::TEXT, groups(captures).iter().map(|part| part.clone().map(|part| &text[part]))).into()
}

fn substring(text: &str, pattern: &str, call: &Call) -> Result<Datum> {
    let found = compile(pattern, "", call.locale(), call.env)?.matches(text, 0, 1, call.env)?.pop();
    Ok(found.and_then(|captures| groups(&captures)[0].clone()).map(|part| &text[part]).into())
}

fn regexp_match(args: &[Datum], call: &Call) -> Result<Datum> {
    let flags =
        single(&args[2], "regexp_match").map_err(|error| error.hint("Use the regexp_matches function instead."))?;
    Ok(find(args, 0, 1, flags, call)?.first().map(|captures| group_array(args[0].as_str(), captures)).into())
}

fn limit(flags: &Datum) -> usize {
    if flags.as_str().contains('g') { usize::MAX } else { 1 }
}

fn regexp_matches(args: &[Datum], call: &Call) -> Result<Rows> {
    let found = find(args, 0, limit(&args[2]), args[2].as_str(), call)?;
    rows(gather(found.iter().map(|captures| group_array(args[0].as_str(), captures)))?)
}

/// Replaces the matches with these numbers, counted from 0.
fn replace(args: &[Datum], skipped: usize, numbers: Range<usize>, flags: &str, call: &Call) -> Result<Datum> {
    let (text, mut out, mut copied) = (args[0].as_str(), String::new(), 0);
    for captures in find(args, skipped, numbers.end, flags, call)?.iter().skip(numbers.start) {
        let part = |group: u32| captures.get(group as usize).cloned().flatten().unwrap_or_default();
        out += &text[copied..part(0).start];
        copied = part(0).end;
        let mut chars = args[2].as_str().chars().peekable();
        while let Some(c) = chars.next() {
            match chars.next_if(|next| c == '\\' && matches!(next, '1'..='9' | '&' | '\\')) {
                None | Some('\\') => out.push(c),
                Some(group) => out += &text[part(group.to_digit(10).unwrap_or(0))],
            }
            check_size(out.len())?;
        }
    }
    Ok((out + &text[copied..]).into())
}

fn at_least(least: i64, value: &Datum, name: &str) -> Result<usize> {
    match value.as_int() {
        value if value < least => bail!(INVALID_PARAMETER_VALUE, "invalid value for parameter \"{name}\": {value}"),
        value => Ok((value - least) as usize),
    }
}

/// Finds one group of one match. `last` holds the flags and the number of the group.
fn nth(args: &[Datum], last: &[Datum], function: &str, call: &Call) -> Result<Option<Range<usize>>> {
    let (start, skipped) = (at_least(1, &args[2], "start")?, at_least(1, &args[3], "n")?);
    let group = at_least(0, &last[1], "subexpr")?;
    let found = find(args, start, skipped + 1, single(&last[0], function)?, call)?;
    Ok(found
        .get(skipped)
        .and_then(|found| if group == 0 { found.first() } else { groups(found).get(group - 1) }?.clone()))
}

fn regexp_instr(args: &[Datum], call: &Call) -> Result<Datum> {
    let side @ (0 | 1) = args[4].as_int() else {
        bail!(INVALID_PARAMETER_VALUE, "invalid value for parameter \"endoption\": {}", args[4].as_int());
    };
    let offset = nth(args, &args[5..], "regexp_instr", call)?.map(|part| if side == 0 { part.start } else { part.end });
    count(offset.map_or(0, |offset| args[0].as_str()[..offset].chars().count() + 1))
}

/// An empty match does not split at either end, nor right after another match.
fn split(args: &[Datum], function: &str, call: &Call) -> Result<Vec<Datum>> {
    let (text, mut parts, mut start) = (args[0].as_str(), Vec::new(), 0);
    for found in find(args, 0, usize::MAX, single(&args[2], function)?, call)?.iter().filter_map(|it| it[0].clone()) {
        if found.end > start && found.start < text.len() {
            parts.push(text[start..found.start].into());
            start = found.end;
        }
    }
    parts.push(text[start..].into());
    Ok(parts)
}
