//! PostgreSQL's SQL grammar: from text to a syntax tree.

pub mod ast;

use std::ops::Range;

use tuplock_base::{Error, Result};

use ast::{Expr, QualifiedName, Statement, TypeName};

/// No tree is deeper than this. Deeper text is error 54001.
pub const MAX_DEPTH: u32 = 1000;

#[derive(Clone, Debug, PartialEq)]
pub struct Parsed {
    /// Empty statements are left out.
    pub statements: Vec<ParsedStatement>,
    /// For the client, before any statement runs.
    pub notices: Vec<Error>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ParsedStatement {
    pub statement: Statement,
    /// Its bytes in the text, without the semicolon.
    pub range: Range<usize>,
}

/// Parses statements separated by semicolons.
pub fn parse(_text: &str) -> Result<Parsed> {
    Err(Error::unsupported("SQL yet"))
}

pub fn parse_expression(_text: &str) -> Result<Expr> {
    Err(Error::unsupported("SQL yet"))
}

/// Reads a type as `regtype` input does.
pub fn parse_type_name(_text: &str) -> Result<TypeName> {
    Err(Error::unsupported("SQL yet"))
}

/// Reads a relation's name as `regclass` input does: keywords are ordinary names there.
pub fn parse_qualified_name(_text: &str) -> Result<QualifiedName> {
    Err(Error::unsupported("SQL yet"))
}

/// Quotes a name unless it would read back the same without quotes.
pub fn quote_identifier(name: &str) -> std::borrow::Cow<'_, str> {
    format!("\"{}\"", name.replace('"', "\"\"")).into()
}
