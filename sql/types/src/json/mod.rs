//! The types json and jsonb.
//!
//! A json value is its text, checked but otherwise untouched, so its parts are slices of that text. A jsonb value is
//! a tree whose objects have unique keys, shortest first. SQL values become JSON by one route: they are
//! [written](write) as json, and that is parsed if jsonb is wanted.

pub mod parse;
pub mod path;
pub mod write;

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use smol_str::SmolStr;
use tuplock_base::{Result, bail};

use crate::io::{Io, put, take};
use crate::scalar::text;
use crate::{Cast, Coercion, Datum, Env, Numeric, Type};

/// Values are walked recursively, so their nesting has a bound.
const MAX_DEPTH: usize = 256;

pub type Member = (SmolStr, Json);

/// A jsonb value. It displays as its text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Json {
    Null,
    String(SmolStr),
    Number(Numeric),
    Bool(bool),
    Array(Arc<[Json]>),
    Object(Arc<[Member]>),
}

pub const JSON_IO: Io = Io { input: |text, _| parse::check(text).map(|()| text.into()), ..text::IO };

const JSONB_VERSION: u8 = 1;

pub const JSONB_IO: Io = Io {
    input: |text, _| Ok(parse::tree(text)?.into()),
    output: |value, _, out| put(out, value.as_jsonb().to_string()),
    receive: |bytes, cx| match take(bytes)? {
        [JSONB_VERSION] => text::receive(bytes, cx),
        [version] => bail!(INTERNAL_ERROR, "unsupported jsonb version number {version}"),
    },
    send: |value, cx, out| put(out, [JSONB_VERSION]).and_then(|()| text::send(value, cx, out)),
};

fn key_order(a: &str, b: &str) -> Ordering {
    (a.len(), a).cmp(&(b.len(), b))
}

pub(crate) fn check_depth(depth: usize) -> Result<()> {
    if depth > MAX_DEPTH {
        bail!(STATEMENT_TOO_COMPLEX, "stack depth limit exceeded");
    }
    Ok(())
}

impl Json {
    /// Builds an object. Among members with the same key, the last wins.
    pub(crate) fn object(mut members: Vec<Member>) -> Json {
        members.reverse();
        members.sort_by(|a, b| key_order(&a.0, &b.0));
        members.dedup_by(|a, b| a.0 == b.0);
        Json::Object(members.into())
    }

    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Json::Null => "null",
            Json::String(_) => "string",
            Json::Number(_) => "number",
            Json::Bool(_) => "boolean",
            Json::Array(_) => "array",
            Json::Object(_) => "object",
        }
    }

    pub(crate) fn is_scalar(&self) -> bool {
        !matches!(self, Json::Array(_) | Json::Object(_))
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Json> {
        let Json::Object(members) = self else { return None };
        members.binary_search_by(|member| key_order(&member.0, key)).ok().map(|index| &members[index].1)
    }

    /// Fails if this value, put at `depth`, would nest too deeply.
    pub(crate) fn check_nesting(&self, depth: usize) -> Result<()> {
        match self {
            Json::Array(items) => items.iter().try_for_each(|item| item.check_nesting(depth + 1))?,
            Json::Object(members) => members.iter().try_for_each(|member| member.1.check_nesting(depth + 1))?,
            _ => return Ok(()),
        }
        check_depth(depth + 1)
    }

    /// Writes the value. If `indent` gives its level, each item goes on a line of its own.
    pub(crate) fn write(&self, indent: Option<usize>, out: &mut String) {
        let line = |level: Option<usize>, out: &mut String| {
            out.extend(level.map(|level| format!("\n{}", "    ".repeat(level))))
        };
        let inner = indent.map(|level| level + 1);
        let mut container = |open: char, items: &mut dyn Iterator<Item = (Option<&str>, &Json)>, close: char| {
            out.push(open);
            for (index, (key, value)) in items.enumerate() {
                if index > 0 {
                    out.push_str(if indent.is_some() { "," } else { ", " });
                }
                line(inner, out);
                if let Some(key) = key {
                    write::string(key, out);
                    out.push_str(": ");
                }
                value.write(inner, out);
            }
            line(indent, out);
            out.push(close);
        };
        match self {
            Json::Array(items) => container('[', &mut items.iter().map(|item| (None, item)), ']'),
            Json::Object(members) => container('{', &mut members.iter().map(|(key, value)| (Some(&**key), value)), '}'),
            Json::Null => out.push_str("null"),
            Json::Bool(value) => out.push_str(if *value { "true" } else { "false" }),
            Json::Number(number) => out.push_str(&number.to_string()),
            Json::String(text) => write::string(text, out),
        }
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.write(None, &mut text);
        f.write_str(&text)
    }
}

/// Casts jsonb to bool or to a number.
pub fn to_scalar(value: &Datum, to: Type, env: &dyn Env) -> Result<Datum> {
    match (value.as_jsonb(), Cast::find(Type::NUMERIC, to, Coercion::Explicit)) {
        (Json::Null, _) => Ok(Datum::Null),
        (Json::Bool(value), _) if to == Type::BOOL => Ok((*value).into()),
        (Json::Number(number), Some(cast)) => cast.apply(&number.clone().into(), env),
        (json, _) => {
            let kind = json.kind().replace("number", "numeric");
            bail!(INVALID_PARAMETER_VALUE, "cannot cast jsonb {kind} to type {to}")
        }
    }
}
