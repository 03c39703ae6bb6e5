//! Names of objects and types, and generic options.

use std::fmt;

use super::Expr;

#[derive(Clone, Debug, PartialEq)]
pub struct Ident {
    pub name: String,
    pub at: u32,
}

/// `[[database.]schema.]name`
#[derive(Clone, Debug, PartialEq)]
pub struct QualifiedName {
    pub database: Option<String>,
    pub schema: Option<String>,
    pub name: String,
    pub at: u32,
}

impl QualifiedName {
    pub fn bare(name: impl Into<String>, at: u32) -> Self {
        QualifiedName { database: None, schema: None, name: name.into(), at }
    }

    /// Gives the parts back unless there are one to three.
    pub(crate) fn from_parts(mut parts: Vec<String>, at: u32) -> Result<Self, Vec<String>> {
        if parts.len() <= 3
            && let Some(name) = parts.pop()
        {
            return Ok(QualifiedName { schema: parts.pop(), database: parts.pop(), name, at });
        }
        Err(parts)
    }

    /// `pg_catalog.name`, which the grammar's own spellings of types and functions stand for.
    pub fn builtin(name: impl Into<String>, at: u32) -> Self {
        QualifiedName { schema: Some("pg_catalog".into()), ..Self::bare(name, at) }
    }
}

/// Prints the name dotted and unquoted, as error messages do.
impl fmt::Display for QualifiedName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for part in self.database.iter().chain(&self.schema) {
            write!(f, "{part}.")?;
        }
        f.write_str(&self.name)
    }
}

/// A table in a place where `ONLY` may come before it.
#[derive(Clone, Debug, PartialEq)]
pub struct Relation {
    pub name: QualifiedName,
    pub only: bool,
}

/// A type under its catalog name: `int` is `pg_catalog.int4`, and `char` is `pg_catalog.bpchar(1)`.
#[derive(Clone, Debug, PartialEq)]
pub struct TypeName {
    pub name: QualifiedName,
    /// An interval has the mask of its fields (see [`interval_mask`]), and then perhaps a precision.
    pub modifiers: Vec<i32>,
    /// How many `[]` follow. PostgreSQL ignores their bounds.
    pub array_dimensions: u32,
}

/// The bits of an interval type's first modifier.
pub mod interval_mask {
    pub const MONTH: i32 = 1 << 1;
    pub const YEAR: i32 = 1 << 2;
    pub const DAY: i32 = 1 << 3;
    pub const HOUR: i32 = 1 << 10;
    pub const MINUTE: i32 = 1 << 11;
    pub const SECOND: i32 = 1 << 12;
    pub const FULL_RANGE: i32 = 0x7fff;
}

/// One entry of a generic option list. Keyword forms get PostgreSQL's internal names: see each list.
#[derive(Clone, Debug, PartialEq)]
pub struct NamedOption {
    /// The `toast` of `toast.autovacuum_enabled`.
    pub namespace: Option<String>,
    pub name: String,
    pub value: Option<OptionValue>,
    pub at: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum OptionValue {
    /// A string or a word. `TRUE`, `FALSE` and `ON` are the words `true`, `false` and `on`.
    Text(String),
    Integer(i64),
    /// Any other number, as written.
    Number(String),
    /// `*`
    Star,
    /// `(a, b)`
    List(Vec<String>),
}

impl NamedOption {
    pub(crate) fn new(name: impl Into<String>, value: Option<OptionValue>, at: u32) -> Self {
        NamedOption { namespace: None, name: name.into(), value, at }
    }

    /// Returns the value as PostgreSQL reads a Boolean option, where no value means true.
    pub fn as_bool(&self) -> Option<bool> {
        let is = |text: &str, words: [&str; 2]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
        match &self.value {
            None | Some(OptionValue::Integer(1)) => Some(true),
            Some(OptionValue::Integer(0)) => Some(false),
            Some(OptionValue::Text(text)) if is(text, ["true", "on"]) => Some(true),
            Some(OptionValue::Text(text)) if is(text, ["false", "off"]) => Some(false),
            Some(_) => None,
        }
    }
}

impl fmt::Display for OptionValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            OptionValue::Text(text) | OptionValue::Number(text) => f.write_str(text),
            OptionValue::Integer(value) => write!(f, "{value}"),
            OptionValue::Star => f.write_str("*"),
            OptionValue::List(names) => f.write_str(&names.join(".")),
        }
    }
}

/// A step into a value: `.field`, `.*`, `[i]` or `[i:j]`.
#[derive(Clone, Debug, PartialEq)]
pub enum Indirection {
    Field(String),
    Star,
    Index(Expr),
    Slice { lower: Option<Expr>, upper: Option<Expr> },
}
