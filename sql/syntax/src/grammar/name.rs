//! Names, constants and the small phrases that many statements share.

use super::*;
use crate::keyword::Category;

/// Returns whether a token is a plain name, or a keyword that is unreserved or of the category `also`.
fn is_name_or(kind: Kind, also: Category) -> bool {
    match kind {
        Kind::Word | Kind::QuotedName(_) => true,
        Kind::Keyword(keyword) => keyword.category() == Category::Unreserved || keyword.category() == also,
        _ => false,
    }
}

/// Returns whether a token can name a column, a table or most other things.
pub fn is_name(kind: Kind) -> bool {
    is_name_or(kind, Category::ColumnName)
}

/// Returns whether a token can name a function or a type.
pub fn is_function_name(kind: Kind) -> bool {
    is_name_or(kind, Category::TypeOrFunctionName)
}

pub fn is_non_reserved(kind: Kind) -> bool {
    is_name(kind) || is_function_name(kind)
}

pub fn is_string(kind: Kind) -> bool {
    matches!(kind, Kind::String(_))
}

pub fn text_if(p: &mut Parser, test: fn(Kind) -> bool) -> Result<String> {
    if test(p.peek()) { Ok(p.take_text()) } else { p.fail() }
}

pub fn name(p: &mut Parser) -> Result<String> {
    text_if(p, is_name)
}

pub fn optional_name(p: &mut Parser) -> Option<String> {
    (is_name(p.peek()) && !table::at_distributed(p, 0)).then(|| p.take_text())
}

/// Returns `None` for `ALL`.
pub fn name_or_all(p: &mut Parser) -> Result<Option<String>> {
    if p.eat(ALL) { Ok(None) } else { name(p).map(Some) }
}

pub fn name_or_default(p: &mut Parser) -> Result<String> {
    if p.at(DEFAULT) { Ok(p.take_text()) } else { name(p) }
}

pub fn ident(p: &mut Parser) -> Result<Ident> {
    Ok(Ident { at: p.position(), name: name(p)? })
}

/// Parses any word, even a reserved one.
pub fn label(p: &mut Parser) -> Result<String> {
    text_if(p, |kind| matches!(kind, Kind::Word | Kind::QuotedName(_) | Kind::Keyword(_)))
}

pub fn string(p: &mut Parser) -> Result<String> {
    text_if(p, is_string)
}

pub fn word_or_string(p: &mut Parser) -> Result<String> {
    text_if(p, |kind| is_non_reserved(kind) || is_string(kind))
}

pub fn dotted_names(p: &mut Parser) -> Result<Vec<String>> {
    let first = name(p)?;
    dotted_names_after(p, first)
}

pub fn dotted_names_after(p: &mut Parser, first: String) -> Result<Vec<String>> {
    let mut parts = vec![first];
    while p.eat(b'.') {
        parts.push(label(p)?);
    }
    Ok(parts)
}

pub fn qualify(parts: Vec<String>, at: u32) -> Result<QualifiedName> {
    QualifiedName::from_parts(parts, at).map_err(|parts| {
        error!(SYNTAX_ERROR, "improper qualified name (too many dotted names): {}", parts.join(".")).at(at)
    })
}

pub fn qualified_name(p: &mut Parser) -> Result<QualifiedName> {
    qualified_name_if(p, is_name)
}

/// Parses a dotted name whose first part passes `test`.
pub fn qualified_name_if(p: &mut Parser, test: fn(Kind) -> bool) -> Result<QualifiedName> {
    let at = p.position();
    let first = text_if(p, test)?;
    if p.at(b'.') { qualify(dotted_names_after(p, first)?, at) } else { Ok(QualifiedName::bare(first, at)) }
}

/// Parses the name of something that is in no schema.
pub fn bare_name(p: &mut Parser) -> Result<QualifiedName> {
    let at = p.position();
    Ok(QualifiedName::bare(name(p)?, at))
}

/// Parses `name`, `name *`, `ONLY name` or `ONLY (name)`.
pub fn relation(p: &mut Parser) -> Result<Relation> {
    let only = p.eat(ONLY);
    let name = if only && p.at(b'(') { p.parenthesized(qualified_name)? } else { qualified_name(p)? };
    if !only {
        p.eat(b'*');
    }
    Ok(Relation { name, only })
}

pub fn integer(p: &mut Parser) -> Result<i32> {
    let Kind::Integer(value) = p.peek() else { return p.fail() };
    p.advance();
    Ok(value)
}

pub fn signed_integer(p: &mut Parser) -> Result<i32> {
    let sign = if !p.eat(b'+') && p.eat(b'-') { -1 } else { 1 };
    Ok(sign * integer(p)?)
}

/// Parses `(n)`, if it comes next.
pub fn precision(p: &mut Parser) -> Result<Option<i32>> {
    p.at(b'(').then(|| p.parenthesized(integer)).transpose()
}

pub fn if_exists(p: &mut Parser) -> bool {
    p.eat_all(&[IF, EXISTS])
}

pub fn if_not_exists(p: &mut Parser) -> bool {
    p.eat_all(&[IF, NOT, EXISTS])
}

pub fn drop_behavior(p: &mut Parser) -> DropBehavior {
    p.eat_choice(&[(&[CASCADE], DropBehavior::Cascade), (&[RESTRICT], DropBehavior::Restrict)])
        .unwrap_or(DropBehavior::Restrict)
}
