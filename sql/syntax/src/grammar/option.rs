//! Generic option lists.

use std::mem::discriminant;

use super::name::*;
use super::*;
use crate::lexer::integer_value;

pub fn at_number(p: &Parser) -> bool {
    matches!(p.peek(), Kind::Integer(_) | Kind::Number | Kind::Char(b'+' | b'-'))
}

pub fn signed_number(p: &mut Parser) -> Result<OptionValue> {
    let sign = if !p.eat(b'+') && p.eat(b'-') { "-" } else { "" };
    if !matches!(p.peek(), Kind::Integer(_) | Kind::Number) {
        return p.fail();
    }
    let text = format!("{sign}{}", p.lexeme());
    p.advance();
    Ok(integer_value(&text).map_or(OptionValue::Number(text), OptionValue::Integer))
}

/// Parses a string, a word that is not reserved, `TRUE`, `FALSE` or `ON`.
pub fn text_value(p: &mut Parser) -> Result<String> {
    if p.at_any(&[TRUE, FALSE, ON]) { Ok(p.take_text()) } else { word_or_string(p) }
}

pub fn text_or_number(p: &mut Parser) -> Result<OptionValue> {
    if at_number(p) { signed_number(p) } else { text_value(p).map(OptionValue::Text) }
}

/// Adds an option without a value if its keyword comes next, as for `VACUUM FULL`.
pub fn flag(p: &mut Parser, spellings: &[Keyword], options: &mut Vec<NamedOption>) {
    let at = p.position();
    if p.eat_any(spellings) {
        options.push(NamedOption::new(spellings[0].as_str().to_ascii_lowercase(), None, at));
    }
}

/// Parses `(name [value], ...)` if it comes next, as in EXPLAIN and VACUUM.
pub fn utility_options(p: &mut Parser) -> Result<Vec<NamedOption>> {
    p.optional_list(|p| {
        let at = p.position();
        let name = if p.eat_any(&[ANALYZE, ANALYSE]) { "analyze".into() } else { text_if(p, is_non_reserved)? };
        let value = if p.at(b',') || p.at(b')') { None } else { Some(text_or_number(p)?) };
        Ok(NamedOption::new(name, value, at))
    })
}

/// Parses `(name [= value], ...)`.
pub fn storage_options(p: &mut Parser) -> Result<Vec<NamedOption>> {
    p.parenthesized_list(|p| {
        let at = p.position();
        let mut option = NamedOption::new(label(p)?, None, at);
        if p.eat(b'.') {
            option.namespace = Some(std::mem::replace(&mut option.name, label(p)?));
        }
        if p.eat(b'=') {
            option.value = Some(storage_value(p)?);
        }
        Ok(option)
    })
}

fn storage_value(p: &mut Parser) -> Result<OptionValue> {
    if at_number(p) {
        return signed_number(p);
    }
    let text = if is_string(p.peek()) {
        p.take_text()
    } else {
        let first = label(p)?;
        dotted_names_after(p, first)?.join(".")
    };
    Ok(OptionValue::Text(text))
}

/// Parses `WITH (name [= value], ...)`, if it comes next.
pub fn with_options(p: &mut Parser) -> Result<Vec<NamedOption>> {
    Ok(p.after(&[WITH], storage_options)?.unwrap_or_default())
}

pub fn redundant_option(at: u32) -> Error {
    error!(SYNTAX_ERROR, "conflicting or redundant options").at(at)
}

/// Adds an option, which starts at `at`, unless one of its kind is there.
pub fn push_once<T>(options: &mut Vec<T>, option: T, at: u32) -> Result<()> {
    if options.iter().any(|earlier| discriminant(earlier) == discriminant(&option)) {
        return Err(redundant_option(at));
    }
    options.push(option);
    Ok(())
}
