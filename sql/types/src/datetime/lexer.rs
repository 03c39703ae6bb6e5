//! Splits the text of a date, time or interval into fields.

use tuplock_base::{Error, error};

use super::calendar::{MONTHS, WEEKDAYS};
use super::{HOUR, MINUTE, SECOND};
use crate::{TimeZone, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    /// `12`, `1.5`, `.5`
    Number(&'a str),
    /// `12:30:00.5`
    Clock(&'a str),
    /// `2024-01-31`, `31/jan/2024`, and also `europe/paris`
    Joined(&'a str),
    /// What follows a sign: `-08:00`, `+1`, `-infinity`
    Signed {
        negative: bool,
        text: &'a str,
    },
    Word(&'a str),
}

/// Why some text is not a date, time or interval.
#[derive(Debug)]
pub enum Problem {
    Syntax,
    FieldOverflow,
    MonthOrDayOverflow,
    ZoneOverflow,
    UnknownZone(String),
}

impl Problem {
    pub fn report(self, ty: Type, text: &str) -> Error {
        let overflow = || error!(DATETIME_FIELD_OVERFLOW, "date/time field value out of range: \"{text}\"");
        match self {
            Problem::Syntax => {
                let name = if ty == Type::TIMESTAMPTZ { ty.to_string() } else { ty.name().into() };
                error!(INVALID_DATETIME_FORMAT, "invalid input syntax for type {name}: \"{text}\"")
            }
            Problem::FieldOverflow if ty == Type::INTERVAL => {
                error!(INTERVAL_FIELD_OVERFLOW, "interval field value out of range: \"{text}\"")
            }
            Problem::FieldOverflow => overflow(),
            Problem::MonthOrDayOverflow => overflow().hint("Perhaps you need a different \"DateStyle\" setting."),
            Problem::ZoneOverflow => {
                error!(INVALID_TIME_ZONE_DISPLACEMENT_VALUE, "time zone displacement out of range: \"{text}\"")
            }
            Problem::UnknownZone(name) => TimeZone::unknown(&name),
        }
    }
}

const MAX_FIELDS: usize = 25;

/// Month and day names are keywords too. Intervals use the same keywords, so `1d2h` is valid and `1day2h` is not.
const KEYWORDS: [&str; 23] = [
    "ad",
    "allballs",
    "am",
    "at",
    "bc",
    "d",
    "epoch",
    "h",
    "infinity",
    "j",
    "jd",
    "julian",
    "m",
    "mm",
    "now",
    "on",
    "pm",
    "s",
    "t",
    "today",
    "tomorrow",
    "y",
    "yesterday",
];

fn is_keyword(word: &str) -> bool {
    KEYWORDS.contains(&word) || month_number(word).is_some() || is_weekday(word)
}

fn is_name(word: &str, name: &str) -> bool {
    word.eq_ignore_ascii_case(name) || word.eq_ignore_ascii_case(&name[..3])
}

pub fn month_number(word: &str) -> Option<i64> {
    MONTHS
        .iter()
        .zip(1..)
        .find(|&(name, number)| is_name(word, name) || number == 9 && word == "sept")
        .map(|found| found.1)
}

pub fn is_weekday(word: &str) -> bool {
    matches!(word, "tues" | "weds" | "thur" | "thurs") || WEEKDAYS.iter().any(|name| is_name(word, name))
}

/// The text must be in lower case. A keyword ends where a digit starts, as the `t` of `t12:00` does, while any other
/// word goes on, as `est5edt` does.
pub fn tokens(text: &str) -> Result<Vec<Token<'_>>, Problem> {
    let bytes = text.as_bytes();
    let at = |index: usize| bytes.get(index).copied().unwrap_or(0);
    let run =
        |from: usize, belongs: &dyn Fn(u8) -> bool| from + bytes[from..].iter().take_while(|&&b| belongs(b)).count();
    let digits_or = |from: usize, others: &[u8]| run(from, &|b| b.is_ascii_digit() || others.contains(&b));
    let (mut tokens, mut start) = (Vec::new(), 0);
    while start < bytes.len() {
        let (kind, end): (fn(_) -> _, _) = match at(start) {
            b'0'..=b'9' => {
                let end = digits_or(start, b"");
                match at(end) {
                    b':' => (Token::Clock, digits_or(end, b":.")),
                    b'.' if at(end + 1).is_ascii_digit() && at(digits_or(end + 1, b"")) != b'.' => {
                        (Token::Number, digits_or(end + 1, b""))
                    }
                    mark @ (b'-' | b'/' | b'.') if at(end + 1).is_ascii_digit() => {
                        (Token::Joined, digits_or(end, &[mark]))
                    }
                    mark @ (b'-' | b'/' | b'.') => {
                        (Token::Joined, run(end, &|b| b.is_ascii_alphanumeric() || b == mark))
                    }
                    _ => (Token::Number, end),
                }
            }
            b'.' => (Token::Number, digits_or(start + 1, b"")),
            b'a'..=b'z' => {
                let end = run(start, &|b| b.is_ascii_alphabetic());
                let goes_on = matches!(at(end), b'+' | b'0'..=b'9') && !is_keyword(&text[start..end]);
                match goes_on || b"-/.".contains(&at(end)) {
                    true => (Token::Joined, run(end, &|b| b.is_ascii_alphanumeric() || b"+-/_.:".contains(&b))),
                    false => (Token::Word, end),
                }
            }
            sign @ (b'+' | b'-') => {
                let from = run(start + 1, &|b| b.is_ascii_whitespace());
                start = match at(from) {
                    b'0'..=b'9' => digits_or(from, b":.-"),
                    b'a'..=b'z' => run(from, &|b| b.is_ascii_alphabetic()),
                    _ => return Err(Problem::Syntax),
                };
                tokens.push(Token::Signed { negative: sign == b'-', text: &text[from..start] });
                continue;
            }
            byte if byte.is_ascii_whitespace() || byte.is_ascii_punctuation() => {
                start += 1;
                continue;
            }
            _ => return Err(Problem::Syntax),
        };
        tokens.push(kind(&text[start..end]));
        start = end;
    }
    if tokens.len() > MAX_FIELDS { Err(Problem::Syntax) } else { Ok(tokens) }
}

/// Reads unsigned digits that fit 32 bits.
pub fn integer(digits: &str) -> Result<i64, Problem> {
    if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(Problem::Syntax);
    }
    digits.parse::<i32>().map(i64::from).map_err(|_| Problem::FieldOverflow)
}

/// Splits `1.5` into `1` and 0.5.
pub fn split_fraction(text: &str) -> Result<(&str, f64), Problem> {
    match text.split_once('.') {
        Some((_, digits)) if !digits.bytes().all(|byte| byte.is_ascii_digit()) => Err(Problem::Syntax),
        Some((whole, digits)) => Ok((whole, format!("0.{digits}").parse().map_err(|_| Problem::Syntax)?)),
        None => Ok((text, 0.0)),
    }
}

pub fn to_micros(fraction: f64, unit: i64) -> i64 {
    (fraction * unit as f64).round_ties_even() as i64
}

/// Reads `h:m`, `h:m:s`, `h:m:s.f` or `m:s.f`, with any number of hours, as microseconds.
pub fn clock(text: &str) -> Result<i64, Problem> {
    let (whole, fraction) = split_fraction(text)?;
    let (hours, minutes, seconds) = match whole.split(':').collect::<Vec<_>>()[..] {
        [minutes, seconds] if whole != text => ("0", minutes, seconds),
        [hours, minutes] => (hours, minutes, ""),
        [hours, minutes, seconds] => (hours, minutes, seconds),
        _ => return Err(Problem::Syntax),
    };
    let part = |digits: &str| if digits.is_empty() { Ok(0) } else { integer(digits) };
    let (minutes, seconds) = (part(minutes)?, part(seconds)?);
    let rest = minutes * MINUTE + seconds * SECOND + to_micros(fraction, SECOND);
    if !hours.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(Problem::Syntax);
    }
    let total = hours.parse::<i64>().ok().and_then(|hours| hours.checked_mul(HOUR)?.checked_add(rest));
    total.filter(|_| minutes < 60 && seconds <= 60).ok_or(Problem::FieldOverflow)
}
