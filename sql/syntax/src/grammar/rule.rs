//! CREATE, ALTER and DROP RULE. Each function follows the word RULE.

use super::name::*;
use super::*;

pub fn create(p: &mut Parser, or_replace: bool) -> Result<Statement> {
    const EVENTS: &[(&[Keyword], Option<TriggerEvent>)] = &[
        (&[SELECT], None),
        (&[INSERT], Some(TriggerEvent::Insert)),
        (&[UPDATE], Some(TriggerEvent::Update)),
        (&[DELETE], Some(TriggerEvent::Delete)),
    ];
    let name = name(p)?;
    p.expect_all(&[AS, ON])?;
    let event = p.expect_choice(EVENTS)?;
    p.expect(TO)?;
    let (table, condition) = (qualified_name(p)?, p.after(&[WHERE], expr)?);
    p.expect(DO)?;
    let is_instead = !p.eat(ALSO) && p.eat(INSTEAD);
    let actions = match p.peek() {
        _ if p.eat(NOTHING) => Vec::new(),
        Kind::Char(b'(') if !at_longer_query(p) => p.parenthesized(actions)?,
        _ => vec![action(p)?],
    };
    Ok(Statement::CreateRule(Box::new(CreateRule { or_replace, name, table, event, condition, is_instead, actions })))
}

/// Whether the parenthesis that comes next opens only a part of a query, as in `(SELECT 1) UNION SELECT 2`.
fn at_longer_query(p: &Parser) -> bool {
    let mut depth = 0;
    for ahead in 0.. {
        match p.peek_ahead(ahead) {
            Kind::Char(b'(') => depth += 1,
            Kind::Char(b')') => depth -= 1,
            Kind::End | Kind::Invalid => break,
            _ => {}
        }
        if depth == 0 {
            return matches!(p.peek_ahead(ahead + 1), Kind::Keyword(_));
        }
    }
    false
}

fn actions(p: &mut Parser) -> Result<Vec<Statement>> {
    let mut all = Vec::new();
    loop {
        if !p.at(b';') && !p.at(b')') {
            all.push(action(p)?);
        }
        if !p.eat(b';') {
            return Ok(all);
        }
    }
}

fn action(p: &mut Parser) -> Result<Statement> {
    if p.eat(NOTIFY) {
        return notify::notify(p);
    }
    let refusal = p.error("syntax error");
    match dml::inner_statement(p)? {
        Statement::Merge(_) => Err(refusal),
        other => Ok(other),
    }
}

pub fn alter(p: &mut Parser) -> Result<Statement> {
    let rule = Box::new(trigger::existing(p)?);
    p.expect_all(&[RENAME, TO])?;
    Ok(Statement::RenameRule { rule, to: name(p)? })
}

/// Nothing depends on a rule, so CASCADE has nothing to do.
pub fn drop(p: &mut Parser) -> Result<Statement> {
    let (if_exists, rule) = (if_exists(p), Box::new(trigger::existing(p)?));
    drop_behavior(p);
    Ok(Statement::DropRule { rule, if_exists })
}

/// Parses an action of ALTER TABLE.
pub fn enable(p: &mut Parser, firing: Firing) -> Result<AlterAction> {
    Ok(AlterAction::EnableRule { name: name(p)?, firing })
}
