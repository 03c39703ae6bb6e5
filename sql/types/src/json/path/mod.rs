//! The type jsonpath. A value is kept as the text that it prints as, and is parsed again when it is used.

mod eval;
mod parse;

use std::fmt;

use smol_str::SmolStr;
use tuplock_base::bail;

use super::Json;
use crate::io::{Io, put, take};
use crate::scalar::text;
pub use eval::{FUNCTIONS, OPERATORS, SET_FUNCTIONS, query};

const VERSION: u8 = 1;

pub const IO: Io = Io {
    input: |text, cx| {
        let (mode, path) = parse::path(text, cx.env)?;
        let mode = if mode == Mode::Strict { "strict " } else { "" };
        Ok(format!("{mode}{}", Operand(&path, u8::MAX - 1)).into())
    },
    receive: |bytes, cx| match take(bytes)? {
        [VERSION] => text::receive(bytes, cx),
        [version] => bail!(INTERNAL_ERROR, "unsupported jsonpath version number: {version}"),
    },
    send: |value, cx, out| put(out, [VERSION]).and_then(|()| text::send(value, cx, out)),
    ..text::IO
};

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    /// Arrays are unwrapped or made up as needed, and what is missing is no error.
    Lax,
    Strict,
}

enum Path {
    Root,
    Current,
    Last,
    Variable(SmolStr),
    Literal(Json),
    Step(Box<Path>, Step),
    Sign(&'static str, Box<Path>),
    Binary(&'static str, Box<[Path; 2]>),
    Not(Box<Path>),
    Exists(Box<Path>),
    IsUnknown(Box<Path>),
    /// The operand, the pattern and its flags.
    LikeRegex(Box<Path>, SmolStr, SmolStr),
}

enum Step {
    Member(SmolStr),
    Members,
    Descendants,
    Elements,
    /// Each entry is a subscript and, for a range, its last subscript.
    Subscripts(Vec<(Path, Option<Path>)>),
    Filter(Box<Path>),
    Method(&'static str),
}

/// The operators, from the loosest binding to the tightest. Those up to [`COMPARISON`] give a truth value.
const LEVELS: [&[&str]; 5] =
    [&["||"], &["&&"], &["==", "!=", "<=", ">=", "<", ">", "starts with"], &["+", "-"], &["*", "/", "%"]];
const COMPARISON: u8 = 2;

impl Path {
    fn level(&self) -> u8 {
        match self {
            Path::Binary(operator, _) => LEVELS.iter().position(|level| level.contains(operator)).unwrap_or(0) as u8,
            Path::LikeRegex(..) => COMPARISON,
            Path::Sign(..) => LEVELS.len() as u8,
            _ => u8::MAX,
        }
    }

    fn is_predicate(&self) -> bool {
        self.level() <= COMPARISON || matches!(self, Path::Not(_) | Path::Exists(_) | Path::IsUnknown(_))
    }
}

/// A path, in parentheses unless it binds tighter than this level.
struct Operand<'a>(&'a Path, u8);

impl fmt::Display for Operand<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.level() <= self.1 { write!(f, "({})", self.0) } else { self.0.fmt(f) }
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (level, quoted) = (self.level(), |text: &SmolStr| Json::String(text.clone()));
        let (base, step) = match self {
            Path::Root => return f.write_str("$"),
            Path::Current => return f.write_str("@"),
            Path::Last => return f.write_str("last"),
            Path::Variable(name) => return write!(f, "${}", quoted(name)),
            Path::Literal(value) => return value.fmt(f),
            Path::Sign(sign, operand) => return write!(f, "{sign}{}", Operand(operand, level)),
            Path::Binary(operator, both) => {
                return write!(f, "{} {operator} {}", Operand(&both[0], level), Operand(&both[1], level));
            }
            Path::Not(test) => return write!(f, "!({test})"),
            Path::Exists(path) => return write!(f, "exists ({path})"),
            Path::IsUnknown(test) => return write!(f, "({test}) is unknown"),
            Path::LikeRegex(operand, pattern, flags) => {
                write!(f, "{} like_regex {}", Operand(operand, u8::MAX - 1), quoted(pattern))?;
                return if flags.is_empty() { Ok(()) } else { write!(f, " flag {}", quoted(flags)) };
            }
            Path::Step(base, step) => (base, step),
        };
        match &**base {
            Path::Literal(Json::Number(number)) => write!(f, "({number})")?,
            base => Operand(base, u8::MAX - 1).fmt(f)?,
        }
        match step {
            Step::Member(key) => write!(f, ".{}", quoted(key)),
            Step::Members => f.write_str(".*"),
            Step::Descendants => f.write_str(".**"),
            Step::Elements => f.write_str("[*]"),
            Step::Subscripts(all) => {
                let range = |(first, last): &(Path, Option<Path>)| match last {
                    Some(last) => format!("{first} to {last}"),
                    None => first.to_string(),
                };
                write!(f, "[{}]", all.iter().map(range).collect::<Vec<_>>().join(","))
            }
            Step::Filter(test) => write!(f, "?({test})"),
            Step::Method(name) => write!(f, ".{name}()"),
        }
    }
}
