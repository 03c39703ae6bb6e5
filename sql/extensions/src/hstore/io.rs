//! The text and the binary form of an hstore.

use tuplock_base::{Error, Result, bail, error, memory};
use tuplock_types::{Datum, Io, IoContext, is_space, take, utf8};

use super::convert::null_key;
use super::pairs::{build, read};
use crate::members::put;

pub const IO: Io = Io { input, output, receive, send };

struct Reader<'a> {
    text: &'a str,
    rest: &'a str,
}

impl Reader<'_> {
    fn unexpected(&self) -> Error {
        let position = self.text.len() - self.rest.len();
        match self.rest.chars().next() {
            Some(c) => error!(SYNTAX_ERROR, "syntax error in hstore, near \"{c}\" at position {position}"),
            None => error!(SYNTAX_ERROR, "syntax error in hstore: unexpected end of string"),
        }
    }

    fn next_if(&mut self, test: impl Fn(char) -> bool) -> Option<char> {
        let next = self.rest.chars().next().filter(|it| test(*it))?;
        self.rest = &self.rest[next.len_utf8()..];
        Some(next)
    }

    fn expect(&mut self, test: impl Fn(char) -> bool) -> Result<char> {
        self.next_if(test).ok_or_else(|| self.unexpected())
    }

    /// Skips spaces, and returns whether anything follows them.
    fn has_more(&mut self) -> bool {
        self.rest = self.rest.trim_start_matches(is_space);
        !self.rest.is_empty()
    }

    /// Reads a key or a value, and says whether it was in quotes. Without them, it ends at a space or at `end`.
    fn string(&mut self, end: char) -> Result<(String, bool)> {
        if !self.has_more() || end == '=' && self.rest.starts_with(end) {
            return Err(self.unexpected());
        }
        let (mut string, is_quoted) = (String::new(), self.next_if(|c| c == '"').is_some());
        while let Some(c) =
            self.next_if(|c| if is_quoted { c != '"' } else { string.is_empty() || c != end && !is_space(c) })
        {
            string.push(if c == '\\' { self.expect(|_| true)? } else { c });
        }
        if is_quoted {
            self.expect(|_| true)?;
        }
        Ok((string, is_quoted))
    }
}

fn input(text: &str, _: &IoContext) -> Result<Datum> {
    let (mut reader, mut pairs) = (Reader { text, rest: text }, Vec::new());
    while reader.has_more() {
        memory::check()?;
        let (key, _) = reader.string('=')?;
        reader.has_more();
        reader.expect(|c| c == '=')?;
        reader.expect(|c| c == '>')?;
        let (value, is_quoted) = reader.string(',')?;
        pairs.push((key, Some(value).filter(|it| is_quoted || !it.eq_ignore_ascii_case("null"))));
        if reader.has_more() {
            reader.expect(|c| c == ',')?;
        }
    }
    build(pairs.iter().map(|(key, value)| (key.as_str(), value.as_deref())).collect())
}

fn output(hstore: &Datum, _: &IoContext, out: &mut Vec<u8>) -> Result<()> {
    let quoted = |text: &str| format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
    let pairs = read(hstore).into_iter().map(|(key, value)| quoted(key) + "=>" + &value.map_or("NULL".into(), quoted));
    put(out, pairs.collect::<Vec<_>>().join(", "))
}

fn receive(bytes: &mut &[u8], _: &IoContext) -> Result<Datum> {
    let (count, mut pairs) = (u32::from_be_bytes(take(bytes)?), Vec::new());
    for _ in 0..count {
        pairs.push((receive_text(bytes)?.ok_or_else(null_key)?, receive_text(bytes)?));
    }
    build(pairs)
}

fn receive_text<'a>(bytes: &mut &'a [u8]) -> Result<Option<&'a str>> {
    let Ok(length) = usize::try_from(i32::from_be_bytes(take(bytes)?)) else { return Ok(None) };
    let Some(text) = bytes.split_off(..length) else { bail!(PROTOCOL_VIOLATION, "insufficient data left in message") };
    utf8(text).map(Some)
}

fn send(hstore: &Datum, _: &IoContext, out: &mut Vec<u8>) -> Result<()> {
    let pairs = read(hstore);
    out.extend((pairs.len() as i32).to_be_bytes());
    for text in pairs.into_iter().flat_map(|(key, value)| [Some(key), value]) {
        out.extend(text.map_or(-1, |it| it.len() as i32).to_be_bytes());
        out.extend(text.unwrap_or_default().bytes());
    }
    Ok(())
}
