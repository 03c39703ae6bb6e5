//! PostgreSQL's SQL grammar: from text to a syntax tree.
//!
//! `lexer` cuts the text into tokens, `parser` is a cursor over them, and `grammar` has a function for each rule,
//! which builds the nodes of [`ast`]. Invalid text gets PostgreSQL's error at PostgreSQL's position. Valid text that
//! the tree cannot hold is refused with 0A000 at the first word that shows it.

pub mod ast;
mod grammar;
mod identifier;
pub mod keyword;
mod lexer;
mod parser;
pub mod plpgsql;
#[cfg(test)]
mod tests;
mod text;

use std::ops::Range;

use tuplock_base::{Error, Result, bail};

use ast::{Expr, Statement, TypeName};
pub use grammar::select_of;
pub use identifier::{parse_qualified_name, quote_identifier, split_identifiers, truncate_identifier};
use lexer::Kind;
pub use lexer::StringSyntax;
use parser::Parser;
pub use text::{shape_of, with_parameters};

/// No tree is deeper than this. Deeper text is error 54001.
///
/// A link in a chain of operators counts as one level, and a join or set operation as two. Nested expressions and
/// subqueries count as several, so that parsing, cloning or dropping any tree fits a 2 MiB stack in a debug build.
pub const MAX_DEPTH: u32 = 1000;

#[derive(Clone, Debug, PartialEq)]
pub struct Parsed {
    /// Empty statements are left out.
    pub statements: Vec<ParsedStatement>,
    /// These go to the client before any statement runs.
    pub notices: Vec<Error>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ParsedStatement {
    pub statement: Statement,
    /// Its bytes in the text, from its first token to its last, without the semicolon.
    pub range: Range<usize>,
}

/// Parses statements separated by semicolons.
pub fn parse(text: &str) -> Result<Parsed> {
    parse_with(text, StringSyntax::Standard)
}

/// [`parse`] for text that a user wrote, under the session's settings.
pub fn parse_with(text: &str, strings: StringSyntax) -> Result<Parsed> {
    let mut parser = Parser::new(text, strings)?;
    let mut statements = Vec::new();
    loop {
        while parser.eat(b';') {}
        if parser.at(Kind::End) {
            return Ok(Parsed { statements, notices: parser.into_notices() });
        }
        let start = parser.position() as usize;
        let statement = grammar::statement(&mut parser)?;
        if !parser.at_statement_end() {
            return parser.fail();
        }
        statements.push(ParsedStatement { statement, range: start..parser.end_of_previous() as usize });
    }
}

pub fn parse_expression(text: &str) -> Result<Expr> {
    parse_whole(text, grammar::expr)
}

/// Reads a type as `regtype` input does.
pub fn parse_type_name(text: &str) -> Result<TypeName> {
    if text.bytes().all(lexer::is_space) {
        bail!(SYNTAX_ERROR, "invalid type name \"{text}\"");
    }
    parse_whole(text, grammar::type_name)
}

fn parse_whole<T>(text: &str, rule: fn(&mut Parser) -> Result<T>) -> Result<T> {
    let mut parser = Parser::new(text, StringSyntax::Standard)?;
    let node = rule(&mut parser)?;
    parser.expect(Kind::End)?;
    Ok(node)
}
