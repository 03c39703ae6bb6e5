//! Full text search.
//!
//! The [parser] cuts a document into tokens. A [configuration](Configuration) says which [dictionaries](Dictionary)
//! turn each type of token into a lexeme. So `The fat rats` becomes the `tsvector` `'fat':2 'rat':3`, which
//! [matches](matching) the `tsquery` `'fat' <-> 'rat'`.
//!
//! As in any database with the C locale, only ASCII letters have a case, and every character beyond ASCII is a letter.

mod configuration;
mod dictionary;
pub(crate) mod headline;
pub(crate) mod matching;
pub mod options;
pub mod parser;
pub(crate) mod query;
pub(crate) mod rank;
pub(crate) mod rewrite;
mod stemmer;
pub(crate) mod syntax;
pub(crate) mod vector;

pub use configuration::{BuiltIn, Configuration, Definition, Document, Mapping, built_in};
pub use dictionary::{Dictionary, TEMPLATES};
pub use query::Query;
pub use rewrite::{Rules, rewrite};
pub use vector::Vector;

use crate::io::{take, utf8};

/// The most bytes that a lexeme can have.
const MAX_LEXEME: usize = 2046;
/// The most bytes that the lexemes of one value can have.
const MAX_TOTAL: usize = (1 << 20) - 1;

/// Takes a string that ends with a zero byte.
fn take_string<'a>(bytes: &mut &'a [u8]) -> tuplock_base::Result<&'a str> {
    let (text, mut rest) = bytes.split_at(memchr::memchr(0, bytes).unwrap_or(bytes.len()));
    take::<1>(&mut rest)?;
    *bytes = rest;
    utf8(text)
}

fn quote(lexeme: &str) -> String {
    format!("'{}'", lexeme.replace('\\', "\\\\").replace('\'', "''"))
}

/// The size that PostgreSQL stores a `tsvector` or a `tsquery` in, given its part of the datum.
pub(crate) fn stored_size(bytes: &[u8]) -> usize {
    bytes.first_chunk().map_or(0, |size| u32::from_be_bytes(*size) as usize)
}
