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
    let given = trim(text);
    let mut matches =
        WORDS.iter().filter(|(word, _)| word.get(..given.len()).is_some_and(|w| w.eq_ignore_ascii_case(given)));
    match (matches.next(), matches.next()) {
        (Some(&(_, value)), None) => Ok(value.into()),
        _ => Err(invalid_syntax(cx.ty, text)),
    }
}

pub fn to_text(value: &Datum, to: Type, env: &dyn Env) -> Result<Datum> {
    to.input(if value.as_bool() { "true" } else { "false" }, env)
}
