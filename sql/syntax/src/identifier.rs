//! Folding, truncating and quoting names.

use std::borrow::Cow;

use tuplock_base::{Result, bail, error};

use crate::ast::QualifiedName;
use crate::keyword::{Category, Keyword};
use crate::lexer::is_space;

const MAX_NAME_BYTES: usize = 63;

/// Returns the part of a name that PostgreSQL keeps: at most 63 bytes, in whole characters.
pub fn truncate_identifier(name: &str) -> &str {
    &name[..name.floor_char_boundary(MAX_NAME_BYTES)]
}

/// Returns the name that an unquoted word stands for. Only ASCII letters change case.
pub(crate) fn fold(word: &str) -> String {
    truncate_identifier(word).to_ascii_lowercase()
}

/// Quotes a name unless it would read back the same without quotes.
pub fn quote_identifier(name: &str) -> Cow<'_, str> {
    let plain = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'))
        && Keyword::find(name).is_none_or(|keyword| keyword.category() == Category::Unreserved);
    if plain { name.into() } else { format!("\"{}\"", name.replace('"', "\"\"")).into() }
}

/// Reads a relation's name as `regclass` input does: keywords and punctuation are ordinary there.
pub fn parse_qualified_name(text: &str) -> Result<QualifiedName> {
    let parts = split_identifiers(text, '.').filter(|parts| !parts.is_empty());
    let parts = parts.ok_or_else(|| error!(INVALID_NAME, "invalid name syntax"))?;
    match QualifiedName::from_parts(parts, 0) {
        Ok(name) => Ok(name),
        Err(parts) => bail!(SYNTAX_ERROR, "improper relation name (too many dotted names): {}", parts.join(".")),
    }
}

/// Splits a list of names, such as the value of `search_path`. Returns `None` if it is malformed.
pub fn split_identifiers(text: &str, separator: char) -> Option<Vec<String>> {
    let space = |c: char| u8::try_from(c).is_ok_and(is_space);
    let mut rest = text.trim_matches(space);
    let mut names = Vec::new();
    if rest.is_empty() {
        return Some(names);
    }
    loop {
        if rest.starts_with('"') {
            let mut pieces = Vec::new();
            while let Some(inside) = rest.strip_prefix('"') {
                let (piece, after) = inside.split_once('"')?;
                pieces.push(piece);
                rest = after;
            }
            names.push(truncate_identifier(&pieces.join("\"")).to_owned());
        } else {
            let (word, after) = rest.split_at(rest.find(|c| c == separator || space(c)).unwrap_or(rest.len()));
            if word.is_empty() {
                return None;
            }
            names.push(fold(word));
            rest = after;
        }
        if rest.is_empty() {
            return Some(names);
        }
        rest = rest.trim_start_matches(space).strip_prefix(separator)?.trim_start_matches(space);
    }
}
