//! CREATE, ALTER and DROP TRIGGER, and the actions of ALTER TABLE that turn triggers on and off.

use super::name::*;
use super::*;

/// Starts at TRIGGER or CONSTRAINT.
pub fn create(p: &mut Parser, or_replace: bool) -> Result<Statement> {
    const TIMINGS: &[(&[Keyword], TriggerTiming)] = &[
        (&[AFTER], TriggerTiming::After),
        (&[BEFORE], TriggerTiming::Before),
        (&[INSTEAD, OF], TriggerTiming::InsteadOf),
    ];
    let (start, is_constraint) = (p.position(), p.eat(CONSTRAINT));
    p.expect(TRIGGER)?;
    let name = name(p)?;
    let timing = p.expect_choice(if is_constraint { &TIMINGS[..1] } else { TIMINGS })?;
    let (events, columns) = events(p)?;
    p.expect(ON)?;
    let table = qualified_name(p)?;
    let (mut referenced, mut deferral, mut tables) = (None, None, [None, None]);
    let for_each_row = if is_constraint {
        referenced = p.after(&[FROM], qualified_name)?;
        deferral = Some(constraint_deferral(p)?);
        p.expect_all(&[FOR, EACH, ROW]).map(|()| true)?
    } else {
        tables = p.after(&[REFERENCING], transition_tables)?.unwrap_or(tables);
        p.after(&[FOR], level)?.unwrap_or(false)
    };
    let condition = p.after(&[WHEN], |p| p.parenthesized(expr))?;
    p.expect(EXECUTE)?;
    p.expect_choice(&routine::KINDS[..2])?;
    let function = routine::function_name(p)?;
    let arguments = p.parenthesized(|p| if p.at(b')') { Ok(Vec::new()) } else { p.list(argument) })?;
    if is_constraint && or_replace {
        return Err(error!(FEATURE_NOT_SUPPORTED, "CREATE OR REPLACE CONSTRAINT TRIGGER is not supported").at(start));
    }
    let [old_table, new_table] = tables;
    Ok(Statement::CreateTrigger(Box::new(CreateTrigger {
        or_replace,
        name,
        table,
        timing,
        events,
        columns,
        deferral,
        referenced,
        old_table,
        new_table,
        for_each_row,
        condition,
        function,
        arguments,
    })))
}

fn events(p: &mut Parser) -> Result<(Vec<TriggerEvent>, Vec<String>)> {
    use TriggerEvent::*;
    let (mut events, mut columns) = (Vec::new(), Vec::new());
    while events.is_empty() || p.eat(OR) {
        let event =
            p.expect_choice(&[(&[INSERT], Insert), (&[DELETE], Delete), (&[UPDATE], Update), (&[TRUNCATE], Truncate)])?;
        if event == Update {
            columns = p.list_after(&[OF], name)?;
        }
        if events.contains(&event) {
            return Err(p.error("duplicate trigger events specified"));
        }
        events.push(event);
    }
    events.sort();
    Ok((events, columns))
}

/// Parses what follows FOR, and returns true for `EACH ROW`.
fn level(p: &mut Parser) -> Result<bool> {
    p.eat(EACH);
    p.expect_choice(&[(&[ROW], true), (&[STATEMENT], false)])
}

fn constraint_deferral(p: &mut Parser) -> Result<Deferral> {
    let (mut deferrable, mut deferred) = (None, None);
    loop {
        let at = p.position();
        let conflicts = if let Some(it) = p.eat_choice(&[(&[DEFERRABLE], true), (&[NOT, DEFERRABLE], false)]) {
            deferrable.replace(it) == Some(!it)
        } else if let Some(it) = p.eat_choice(&[(&[INITIALLY, DEFERRED], true), (&[INITIALLY, IMMEDIATE], false)]) {
            deferred.replace(it) == Some(!it)
        } else {
            break;
        };
        if (deferrable, deferred) == (Some(false), Some(true)) {
            return Err(error!(SYNTAX_ERROR, "constraint declared INITIALLY DEFERRED must be DEFERRABLE").at(at));
        } else if conflicts {
            return Err(error!(SYNTAX_ERROR, "conflicting constraint properties").at(at));
        }
    }
    Ok(match (deferrable, deferred) {
        (_, Some(true)) => Deferral::InitiallyDeferred,
        (Some(true), _) => Deferral::InitiallyImmediate,
        _ => Deferral::NotDeferrable,
    })
}

/// Parses what follows REFERENCING, and returns the old table and then the new one.
fn transition_tables(p: &mut Parser) -> Result<[Option<String>; 2]> {
    let mut tables = [None, None];
    while tables == [None, None] || p.at_any(&[OLD, NEW]) {
        let age = p.expect_choice(&[(&[OLD], OLD), (&[NEW], NEW)])?;
        if p.at(ROW) {
            let error = error!(FEATURE_NOT_SUPPORTED, "ROW variable naming in the REFERENCING clause is not supported");
            return Err(error.hint("Use OLD TABLE or NEW TABLE for naming transition tables."));
        }
        p.expect(TABLE)?;
        p.eat(AS);
        if tables[usize::from(age == NEW)].replace(name(p)?).is_some() {
            return Err(error!(INVALID_OBJECT_DEFINITION, "{} TABLE cannot be specified multiple times", age.as_str()));
        }
    }
    Ok(tables)
}

fn argument(p: &mut Parser) -> Result<String> {
    match p.peek() {
        Kind::Integer(_) | Kind::Number => Ok(option::signed_number(p)?.to_string()),
        Kind::String(_) => string(p),
        _ => label(p),
    }
}

/// Parses `name ON table`.
pub fn existing(p: &mut Parser) -> Result<TriggerName> {
    let name = name(p)?;
    p.expect(ON)?;
    Ok(TriggerName { name, table: qualified_name(p)? })
}

/// Parses what follows ALTER TRIGGER.
pub fn alter(p: &mut Parser) -> Result<Statement> {
    let trigger = Box::new(existing(p)?);
    p.refuse(&[(&[DEPENDS, ON], "DEPENDS ON EXTENSION"), (&[NO, DEPENDS, ON], "NO DEPENDS ON EXTENSION")])?;
    p.expect_all(&[RENAME, TO])?;
    Ok(Statement::RenameTrigger { trigger, to: name(p)? })
}

/// Parses what follows DROP TRIGGER. Nothing depends on a trigger, so CASCADE has nothing to do.
pub fn drop(p: &mut Parser) -> Result<Statement> {
    let (if_exists, trigger) = (if_exists(p), Box::new(existing(p)?));
    drop_behavior(p);
    Ok(Statement::DropTrigger { trigger, if_exists })
}

/// Parses what follows the word TRIGGER in an action of ALTER TABLE.
pub fn enable(p: &mut Parser, firing: Firing) -> Result<AlterAction> {
    let triggers = match firing {
        Firing::Origin | Firing::Disabled if p.eat(ALL) => TriggerChoice::All,
        Firing::Origin | Firing::Disabled if p.eat(USER) => TriggerChoice::User,
        _ => TriggerChoice::Named(name(p)?),
    };
    Ok(AlterAction::EnableTriggers { triggers, firing })
}
