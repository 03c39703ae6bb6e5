//! CREATE and ALTER TEXT SEARCH CONFIGURATION and DICTIONARY.

use super::name::*;
use super::*;

pub const KINDS: &[(&[Keyword], TextSearchKind)] = &[
    (&[TEXT, SEARCH, CONFIGURATION], TextSearchKind::Configuration),
    (&[TEXT, SEARCH, DICTIONARY], TextSearchKind::Dictionary),
];

/// Parses what follows the kind.
pub fn create(p: &mut Parser, kind: TextSearchKind) -> Result<Statement> {
    Ok(Statement::CreateTextSearch(Box::new(CreateTextSearch { kind, name: qualified_name(p)?, options: options(p)? })))
}

/// Parses what follows the kind.
pub fn alter(p: &mut Parser, kind: TextSearchKind) -> Result<Statement> {
    let altered = qualified_name(p)?;
    let change = if p.eat_all(&[RENAME, TO]) {
        TextSearchChange::Rename(name(p)?)
    } else if p.eat_all(&[SET, SCHEMA]) {
        TextSearchChange::SetSchema(name(p)?)
    } else if p.eat_all(&[OWNER, TO]) {
        TextSearchChange::Owner(role::role_spec(p)?)
    } else if kind == TextSearchKind::Dictionary {
        TextSearchChange::Options(options(p)?)
    } else {
        mappings(p)?
    };
    Ok(Statement::AlterTextSearch(Box::new(AlterTextSearch { kind, name: altered, change })))
}

fn mappings(p: &mut Parser) -> Result<TextSearchChange> {
    let verb = p.expect_choice(&[(&[ADD], ADD), (&[ALTER], ALTER), (&[DROP], DROP)])?;
    p.expect(MAPPING)?;
    let (if_exists, mut token_types) = (verb == DROP && if_exists(p), Vec::new());
    if verb != ALTER || !p.at(REPLACE) {
        p.expect(FOR)?;
        token_types = p.list(name)?;
    }
    let change = if verb == DROP {
        MappingChange::Drop { if_exists }
    } else if verb == ALTER && p.eat(REPLACE) {
        let old = qualified_name(p)?;
        p.expect(WITH)?;
        MappingChange::Replace { old, new: qualified_name(p)? }
    } else {
        p.expect(WITH)?;
        p.list(qualified_name).map(if verb == ADD { MappingChange::Add } else { MappingChange::Set })?
    };
    Ok(TextSearchChange::Mappings { token_types, change })
}

pub fn options(p: &mut Parser) -> Result<Vec<NamedOption>> {
    p.parenthesized_list(|p| {
        let (at, name) = (p.position(), label(p)?);
        let value = if !p.eat(b'=') {
            None
        } else if option::at_number(p) || is_string(p.peek()) {
            Some(option::text_or_number(p)?)
        } else {
            let first = label(p)?;
            Some(OptionValue::List(dotted_names_after(p, first)?))
        };
        Ok(NamedOption::new(name, value, at))
    })
}
