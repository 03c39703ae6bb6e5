//! Tests of the grammar. The expected errors and positions are PostgreSQL 18's.

mod errors;
mod expressions;
mod lexing;
mod limits;
mod statements;

use std::fmt::Debug;

use crate::ast::Statement;
use crate::parse;

/// Lines of statements that PostgreSQL's parser accepts, and that between them use most rules.
const VALID: &str = include_str!("valid.sql");

#[track_caller]
fn statement(text: &str) -> Statement {
    parse(text).unwrap_or_else(|error| panic!("{text}: {error}")).statements.remove(0).statement
}

/// A tree without its positions, and without the mark that tells how a call was spelled.
fn shape(tree: impl Debug) -> String {
    let text = format!("{tree:?}").replace("sql_syntax: true", "sql_syntax: false");
    text.split(" at: ").map(|part| part.trim_start_matches(|c: char| c.is_ascii_digit())).collect()
}

#[track_caller]
fn assert_same(text: &str, plain: &str) {
    assert_eq!(shape(statement(text)), shape(statement(plain)), "{text}");
}

/// `marked` has a `‸` where the error points, if it points anywhere.
#[track_caller]
fn assert_error(marked: &str, code: &str, message: &str) {
    let error = parse(&marked.replace('‸', "")).expect_err(marked);
    let position = marked.find('‸').map(|at| at as u32);
    assert_eq!((error.code.as_str(), &*error.message, error.position), (code, message, position), "{marked}");
}
