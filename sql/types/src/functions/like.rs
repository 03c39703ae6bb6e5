//! LIKE and ILIKE, and the translation of SIMILAR TO into a regular expression.

use tuplock_base::{Result, bail, error};

use crate::{Builtin, Call, Datum, Operator};

/// Only attempts that match this many bytes before they fail can make a search take long.
const LONG_ATTEMPT: usize = 64;

/// Lists an operator for each type that PostgreSQL allows on its left.
macro_rules! pattern_operators {
    ($($name:literal = $body:expr;)*) => {
        operators! {
            $($name(TEXT, TEXT) -> BOOL = $body; $name(NAME, TEXT) -> BOOL = $body;
              $name(BPCHAR, TEXT) -> BOOL = $body;)*
        }
    };
}
pub(super) use pattern_operators;

pub const OPERATORS: &[Operator] = pattern_operators! {
    "~~" = |a, call| Ok(like_text(a, call)?.into());
    "!~~" = |a, call| Ok((!like_text(a, call)?).into());
    "~~*" = |a, call| Ok(like_in_any_case(a, call)?.into());
    "!~~*" = |a, call| Ok((!like_in_any_case(a, call)?).into());
};

pub const BYTEA_OPERATORS: &[Operator] = operators! {
    "~~"(BYTEA, BYTEA) -> BOOL = |a, call| Ok(like(&as_characters(a), char::eq, call)?.into());
    "!~~"(BYTEA, BYTEA) -> BOOL = |a, call| Ok((!like(&as_characters(a), char::eq, call)?).into());
};

pub const FUNCTIONS: &[Builtin] = functions! {
    "like_escape"(TEXT, TEXT) -> TEXT = like_escape;
    "like_escape"(BYTEA, BYTEA) -> BYTEA =
        |a, call| Ok(like_escape(&as_characters(a), call)?.as_str().chars().map(|c| c as u8).collect::<Vec<_>>().into());
    "similar_to_escape"(TEXT) -> TEXT = |a, _| Ok(similar(a[0].as_str(), Some('\\'))?.into());
    "similar_to_escape"(TEXT, TEXT) -> TEXT = |a, _| Ok(similar(a[0].as_str(), escape_character(&a[1])?)?.into());
};

/// Turns each byte into one character.
fn as_characters(args: &[Datum]) -> Vec<Datum> {
    args.iter().map(|bytes| bytes.as_bytes().iter().copied().map(char::from).collect::<String>().into()).collect()
}

fn like_text(args: &[Datum], call: &Call) -> Result<bool> {
    super::collated_search::like(args, call)?.map_or_else(|| like(args, char::eq, call), Ok)
}

fn like_in_any_case(args: &[Datum], call: &Call) -> Result<bool> {
    match call.locale().letters() {
        letters if letters.is_ascii() => like(args, char::eq_ignore_ascii_case, call),
        letters => like(&[0, 1].map(|it| Datum::from(letters.lower(args[it].as_str()))), char::eq, call),
    }
}

/// On a mismatch, only the last `%` needs to take one more character.
fn like(args: &[Datum], same: fn(&char, &char) -> bool, call: &Call) -> Result<bool> {
    let (mut text, mut pattern) = (args[0].as_str().chars(), args[1].as_str().chars());
    let mut retry = None;
    loop {
        let matched = match pattern.next() {
            Some('%') if pattern.as_str().is_empty() => return Ok(true),
            Some('%') => {
                retry = Some((text.clone(), pattern.clone()));
                true
            }
            None if text.as_str().is_empty() => return Ok(true),
            None => false,
            Some(_) if text.as_str().is_empty() => return Ok(false),
            Some('_') => text.next().is_some(),
            Some(wanted) => {
                let Some(wanted) = (if wanted == '\\' { pattern.next() } else { Some(wanted) }) else {
                    bail!(INVALID_ESCAPE_SEQUENCE, "LIKE pattern must not end with escape character");
                };
                text.next().is_some_and(|c| same(&c, &wanted))
            }
        };
        if !matched {
            let Some((retry_text, retry_pattern)) = &mut retry else { return Ok(false) };
            if retry_pattern.as_str().len() - pattern.as_str().len() > LONG_ATTEMPT {
                call.env.check_interrupts()?;
            }
            retry_text.next();
            (text, pattern) = (retry_text.clone(), retry_pattern.clone());
        }
    }
}

pub fn escape_character(escape: &Datum) -> Result<Option<char>> {
    let mut chars = escape.as_str().chars();
    match (chars.next(), chars.next()) {
        (escape, None) => Ok(escape),
        _ => Err(error!(INVALID_ESCAPE_SEQUENCE, "invalid escape string")
            .hint("Escape string must be empty or one character.")),
    }
}

/// Rewrites a pattern to use the backslash as its escape.
fn like_escape(args: &[Datum], _: &Call) -> Result<Datum> {
    let (escape, mut out, mut escaped) = (escape_character(&args[1])?, String::new(), false);
    for c in args[0].as_str().chars() {
        let escapes = Some(c) == escape && !escaped;
        out.extend((c == '\\' && !escapes && !escaped).then_some('\\'));
        out.push(if escapes { '\\' } else { c });
        escaped = escapes;
    }
    Ok(out.into())
}

/// The part between two escaped double quotes becomes the only group that captures.
pub fn similar(pattern: &str, escape: Option<char>) -> Result<String> {
    let (mut out, mut chars) = (String::from("^(?:"), pattern.chars());
    let mut separators = ["){1,1}?(", "){1,1}(?:"].into_iter();
    let mut brackets = 0;
    while let Some(c) = chars.next() {
        match c {
            _ if Some(c) == escape => match chars.next() {
                Some('"') if brackets == 0 => match separators.next() {
                    Some(separator) => out += separator,
                    None => bail!(
                        INVALID_USE_OF_ESCAPE_CHARACTER,
                        "SQL regular expression may not contain more than two escape-double-quote separators"
                    ),
                },
                next => out.extend(next.into_iter().flat_map(|next| ['\\', next])),
            },
            '\\' => out += "\\\\",
            _ if c == '[' || brackets > 0 => {
                // A `]` that comes first in a bracket expression stands for itself.
                let is_first = out.ends_with('[') || out.ends_with("[^");
                brackets += i32::from(c == '[') - i32::from(c == ']' && !is_first);
                out.push(c);
            }
            '%' => out += ".*",
            '_' => out.push('.'),
            '(' => out += "(?:",
            '.' | '^' | '$' => out.extend(['\\', c]),
            _ => out.push(c),
        }
    }
    Ok(out + ")$")
}
