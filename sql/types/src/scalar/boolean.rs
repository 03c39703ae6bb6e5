//! The type bool.

use tuplock_base::Result;

use crate::io::{Context, Io, invalid_syntax, put, take, trim};
use crate::{Datum, Env, Type};

pub const IO: Io = Io {
    input,
    output: |value, _, out| put(out, if value.as_bool() { "t" } else { "f" }),
    receive: |bytes, _| Ok((take(bytes)? != [0]).into()),
    send: |value, _, out| put(out, [u8::from(value.as_bool())]),
};

fn input(text: &str, cx: &Context) -> Result<Datum> {
    parse_bool(trim(text)).map(Datum::from).ok_or_else(|| invalid_syntax(cx.ty, text))
}

/// Reads a value, a setting or a storage option. A word may be cut short, as long as no other starts alike.
pub fn parse_bool(given: &str) -> Option<bool> {
    const WORDS: [(&str, bool); 8] = [
        ("true", true),
        ("false", false),
        ("yes", true),
        ("no", false),
        ("on", true),
        ("off", false),
        ("1", true),
        ("0", false),
    ];
    let mut matches =
        WORDS.iter().filter(|(word, _)| word.get(..given.len()).is_some_and(|w| w.eq_ignore_ascii_case(given)));
    match (matches.next(), matches.next()) {
        (Some(&(_, value)), None) => Some(value),
        _ => None,
    }
}

pub fn to_text(value: &Datum, to: Type, env: &dyn Env) -> Result<Datum> {
    to.input(if value.as_bool() { "true" } else { "false" }, env)
}
