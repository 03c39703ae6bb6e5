//! COPY.

use super::name::*;
use super::*;

/// Parses what follows COPY.
pub fn copy(p: &mut Parser) -> Result<Statement> {
    let mut options = Vec::new();
    let subject = if p.at(b'(') {
        CopySubject::Statement(p.parenthesized(dml::copied_statement)?)
    } else {
        if p.at(BINARY) {
            options.extend(old_option(p)?);
        }
        CopySubject::Table { name: qualified_name(p)?, columns: p.optional_list(name)? }
    };
    let is_table = matches!(subject, CopySubject::Table { .. });
    let direction =
        if is_table && p.eat(FROM) { CopyDirection::From } else { p.expect(TO).map(|()| CopyDirection::To)? };
    let endpoint = endpoint(p)?;
    let at = p.position();
    if is_table && (p.eat_all(&[USING, DELIMITERS]) || p.eat(DELIMITERS)) {
        options.push(NamedOption::new("delimiter", Some(OptionValue::Text(string(p)?)), at));
    }
    p.eat(WITH);
    if p.at(b'(') {
        options.extend(p.parenthesized_list(new_option)?);
    } else {
        while let Some(option) = old_option(p)? {
            options.push(option);
        }
    }
    let at = p.position();
    let filter = if is_table { p.after(&[WHERE], expr)? } else { None };
    if filter.is_some() && direction == CopyDirection::To {
        return Err(error!(SYNTAX_ERROR, "WHERE clause not allowed with COPY TO").at(at));
    }
    Ok(Statement::Copy(Box::new(CopyStatement { subject, direction, endpoint, options, filter })))
}

fn endpoint(p: &mut Parser) -> Result<CopyEndpoint> {
    match (p.eat(PROGRAM), p.eat_any(&[STDIN, STDOUT])) {
        (false, true) => Ok(CopyEndpoint::Client),
        (false, false) => string(p).map(CopyEndpoint::File),
        (true, false) => string(p).map(CopyEndpoint::Program),
        (true, true) => Err(error!(SYNTAX_ERROR, "STDIN/STDOUT not allowed with PROGRAM")),
    }
}

fn new_option(p: &mut Parser) -> Result<NamedOption> {
    let (at, name) = (p.position(), label(p)?);
    let value = match p.peek() {
        Kind::Char(b',' | b')') => None,
        Kind::Char(b'(') => Some(OptionValue::List(p.parenthesized_list(option::text_value)?)),
        Kind::Keyword(DEFAULT) => Some(OptionValue::Text(p.take_text())),
        _ if p.eat(b'*') => Some(OptionValue::Star),
        _ => Some(option::text_or_number(p)?),
    };
    Ok(NamedOption::new(name, value, at))
}

/// What follows the keywords of an option in the old syntax.
#[derive(Clone, Copy)]
enum Argument {
    Implied(&'static str),
    /// `[AS] 'text'`
    AsString,
    String,
    /// `*`, or names between commas.
    Columns,
}

fn old_option(p: &mut Parser) -> Result<Option<NamedOption>> {
    const OPTIONS: &[(&[Keyword], (&str, Argument))] = &[
        (&[BINARY], ("format", Argument::Implied("binary"))),
        (&[CSV], ("format", Argument::Implied("csv"))),
        (&[FREEZE], ("freeze", Argument::Implied("true"))),
        (&[HEADER], ("header", Argument::Implied("true"))),
        (&[DELIMITER], ("delimiter", Argument::AsString)),
        (&[NULL], ("null", Argument::AsString)),
        (&[QUOTE], ("quote", Argument::AsString)),
        (&[ESCAPE], ("escape", Argument::AsString)),
        (&[ENCODING], ("encoding", Argument::String)),
        (&[FORCE, QUOTE], ("force_quote", Argument::Columns)),
        (&[FORCE, NOT, NULL], ("force_not_null", Argument::Columns)),
        (&[FORCE, NULL], ("force_null", Argument::Columns)),
    ];
    let at = p.position();
    let Some((option, argument)) = p.eat_choice(OPTIONS) else { return Ok(None) };
    if let Argument::AsString = argument {
        p.eat(AS);
    }
    let value = match argument {
        Argument::Implied(text) => OptionValue::Text(text.into()),
        Argument::AsString | Argument::String => OptionValue::Text(string(p)?),
        Argument::Columns if p.eat(b'*') => OptionValue::Star,
        Argument::Columns => OptionValue::List(p.list(name)?),
    };
    Ok(Some(NamedOption::new(option, Some(value), at)))
}
