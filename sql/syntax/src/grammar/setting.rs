//! SET, RESET, SHOW and DISCARD.

use super::name::*;
use super::transaction::required_modes;
use super::*;

/// Returns whether the current word starts the name of a setting that is being set, whatever else it could mean.
fn at_assignment(p: &Parser) -> bool {
    matches!(p.peek_ahead(1), Kind::Keyword(TO | FROM) | Kind::Char(b'=' | b'.'))
}

/// Parses what follows SET.
pub fn set_statement(p: &mut Parser) -> Result<Statement> {
    let mut local = false;
    if !at_assignment(p) {
        if p.eat(CONSTRAINTS) {
            let names = if p.eat(ALL) { Vec::new() } else { p.list(qualified_name)? };
            let deferred = p.expect_choice(&[(&[DEFERRED], true), (&[IMMEDIATE], false)])?;
            return Ok(Statement::SetConstraints { names, deferred });
        }
        local = p.eat(LOCAL);
        let starts_phrase = p.at_ahead(1, AUTHORIZATION) || (p.at_ahead(1, CHARACTERISTICS) && p.at_ahead(2, AS));
        if !local && !starts_phrase {
            p.eat(SESSION);
        }
    }
    Ok(Statement::Set { set: set(p)?, local })
}

/// Parses `SET ...` or `RESET ...` if one comes next, as in ALTER ROLE.
pub fn set_or_reset(p: &mut Parser) -> Result<Option<Set>> {
    if p.eat(SET) { set(p).map(Some) } else { p.after(&[RESET], reset) }
}

fn set(p: &mut Parser) -> Result<Set> {
    let word = if at_assignment(p) { None } else { p.keyword() };
    let Some(word @ (TRANSACTION | SESSION | TIME | CATALOG | SCHEMA | NAMES | ROLE | XML)) = word else {
        let name = setting_name(p)?;
        return if p.eat_all(&[FROM, CURRENT]) { Ok(Set::Current(name)) } else { assignment(p, name) };
    };
    p.advance();
    match word {
        TRANSACTION if p.eat(SNAPSHOT) => string(p).map(Set::TransactionSnapshot),
        TRANSACTION => required_modes(p).map(Set::Transaction),
        SESSION if p.eat_all(&[CHARACTERISTICS, AS, TRANSACTION]) => required_modes(p).map(Set::SessionCharacteristics),
        SESSION if p.eat_all(&[AUTHORIZATION, DEFAULT]) => Ok(Set::Default("session_authorization".into())),
        SESSION if p.eat(AUTHORIZATION) => Ok(to_text("session_authorization", word_or_string(p)?)),
        TIME if p.eat(ZONE) => time_zone(p),
        SCHEMA => Ok(to_text("search_path", string(p)?)),
        NAMES if p.eat(DEFAULT) || !is_string(p.peek()) => Ok(Set::Default("client_encoding".into())),
        NAMES => Ok(to_text("client_encoding", string(p)?)),
        ROLE => Ok(to_text("role", word_or_string(p)?)),
        XML => {
            let choice = p.expect_choice(&[(&[OPTION, DOCUMENT], "document"), (&[OPTION, CONTENT], "content")])?;
            Ok(to_text("xmloption", choice.into()))
        }
        CATALOG if is_string(p.peek()) => {
            Err(error!(FEATURE_NOT_SUPPORTED, "current database cannot be changed").at(p.position()))
        }
        _ => p.fail(),
    }
}

fn to_text(name: &str, value: String) -> Set {
    Set::Value { name: name.into(), values: vec![OptionValue::Text(value)] }
}

fn setting_name(p: &mut Parser) -> Result<String> {
    let mut parts = vec![name(p)?];
    while p.eat(b'.') {
        parts.push(name(p)?);
    }
    Ok(parts.join("."))
}

fn assignment(p: &mut Parser, name: String) -> Result<Set> {
    if !p.eat(TO) {
        p.expect(b'=')?;
    }
    Ok(if p.eat(DEFAULT) { Set::Default(name) } else { Set::Value { name, values: p.list(option::text_or_number)? } })
}

fn time_zone(p: &mut Parser) -> Result<Set> {
    let value = match p.peek() {
        _ if p.eat_any(&[DEFAULT, LOCAL]) => return Ok(Set::Default("timezone".into())),
        Kind::Word | Kind::QuotedName(_) | Kind::String(_) => OptionValue::Text(p.take_text()),
        _ if p.eat(INTERVAL) => OptionValue::Text(zone_interval(p)?),
        _ => option::signed_number(p)?,
    };
    Ok(Set::Value { name: "timezone".into(), values: vec![value] })
}

/// Parses what follows INTERVAL. A lone number takes its unit from the last field.
fn zone_interval(p: &mut Parser) -> Result<String> {
    let has_precision = precision(p)?.is_some();
    let text = string(p)?;
    let at = p.position();
    let fields = if has_precision { Vec::new() } else { types::interval_fields(p)? };
    let unit = match fields.first() {
        None => "",
        Some(fields) if fields & !(interval_mask::HOUR | interval_mask::MINUTE) != 0 => {
            return Err(error!(SYNTAX_ERROR, "time zone interval must be HOUR or HOUR TO MINUTE").at(at));
        }
        Some(_) if text.trim().parse::<f64>().is_err() => "",
        Some(&interval_mask::HOUR) => " hours",
        Some(_) => " minutes",
    };
    Ok(format!("INTERVAL '{text}{unit}'"))
}

/// Parses what follows SHOW or RESET. Returns `None` for `ALL`.
pub fn setting_or_all(p: &mut Parser) -> Result<Option<String>> {
    const PHRASES: &[(&[Keyword], Option<&str>)] = &[
        (&[ALL], None),
        (&[TIME, ZONE], Some("timezone")),
        (&[TRANSACTION, ISOLATION, LEVEL], Some("transaction_isolation")),
        (&[SESSION, AUTHORIZATION], Some("session_authorization")),
    ];
    match p.eat_choice(PHRASES) {
        Some(name) => Ok(name.map(String::from)),
        None => setting_name(p).map(Some),
    }
}

/// Parses what follows RESET.
pub fn reset(p: &mut Parser) -> Result<Set> {
    Ok(setting_or_all(p)?.map_or(Set::ResetAll, Set::Reset))
}

/// Parses what follows ALTER SYSTEM, which has none of the special forms.
pub fn alter_system(p: &mut Parser) -> Result<Set> {
    if p.eat(RESET) {
        return if p.eat(ALL) { Ok(Set::ResetAll) } else { setting_name(p).map(Set::Reset) };
    }
    p.expect(SET)?;
    let name = setting_name(p)?;
    assignment(p, name)
}

/// Parses what follows DISCARD.
pub fn discard(p: &mut Parser) -> Result<Statement> {
    let what = p.expect_choice(&[
        (&[ALL], Discard::All),
        (&[PLANS], Discard::Plans),
        (&[SEQUENCES], Discard::Sequences),
        (&[TEMP], Discard::Temp),
        (&[TEMPORARY], Discard::Temp),
    ])?;
    Ok(Statement::Discard(what))
}
