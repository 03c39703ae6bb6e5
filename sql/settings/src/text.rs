//! The checks of settings whose value is a text with a form of its own.

use tuplock_types::{Encoding, TimeZone};

use crate::definition::{Invalid, Value};
use crate::list::{NAME_LIMIT, split_names};
use crate::values::Values;

type Checked = Result<Value, Invalid>;

pub fn any(text: &str, _: &Values) -> Checked {
    Ok(Value::Text(text.into()))
}

fn split(text: &str) -> Result<Vec<String>, Invalid> {
    split_names(text).ok_or_else(|| Invalid(Some("List syntax is invalid.".into())))
}

pub fn names(text: &str, _: &Values) -> Checked {
    Ok(Value::Names(text.into(), split(text)?.into()))
}

pub fn relation_kinds(text: &str, values: &Values) -> Checked {
    let is_known = |word: &String| ["view", "foreign-table"].iter().any(|it| word.eq_ignore_ascii_case(it));
    match split(text)?.into_iter().find(|it| !is_known(it)) {
        Some(word) => Err(Invalid(Some(format!("Unrecognized key word: \"{word}\".")))),
        None => names(text, values),
    }
}

/// Checks a name that goes into logs, and escapes all but printable ASCII.
pub fn label(text: &str, _: &Values) -> Checked {
    let escape = |byte: u8| match byte {
        b' '..=b'~' => char::from(byte).to_string(),
        _ => format!("\\x{byte:02x}"),
    };
    let name = &text[..text.floor_char_boundary(NAME_LIMIT)];
    Ok(Value::Text(name.bytes().map(escape).collect::<String>().into()))
}

/// Gives the canonical name of an encoding.
pub fn encoding(text: &str, _: &Values) -> Checked {
    let encoding = Encoding::named(text).ok_or(Invalid(None))?;
    Ok(Value::Text(encoding.name().into()))
}

pub fn date_style(text: &str, current: &Values) -> Checked {
    let style = current.formats.date_style.updated(text).map_err(|error| Invalid(error.detail.clone()))?;
    Ok(Value::DateStyle(style))
}

pub fn time_zone(text: &str, _: &Values) -> Checked {
    TimeZone::parse(text).map(Value::TimeZone).map_err(|error| Invalid(error.detail.clone()))
}
