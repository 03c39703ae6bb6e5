//! Sequences and identity columns.

use super::name::*;
use super::option::push_once;
use super::*;

pub fn create_sequence(p: &mut Parser, persistence: Persistence) -> Result<Statement> {
    p.expect(SEQUENCE)?;
    let sequence =
        CreateSequence { persistence, if_not_exists: if_not_exists(p), name: qualified_name(p)?, options: options(p)? };
    Ok(Statement::CreateSequence(Box::new(sequence)))
}

/// Parses any number of options, with nothing between them.
pub fn options(p: &mut Parser) -> Result<Vec<SequenceOption>> {
    let mut options = Vec::new();
    while let (at, Some(option)) = (p.position(), sequence_option(p)?) {
        push_once(&mut options, option, at)?;
    }
    Ok(options)
}

fn sequence_option(p: &mut Parser) -> Result<Option<SequenceOption>> {
    type Rest = fn(&mut Parser) -> Result<SequenceOption>;
    const OPTIONS: &[(&[Keyword], Rest)] = &[
        (&[AS], |p| types::simple_type(p).map(SequenceOption::As)),
        (&[CACHE], |p| bigint(p).map(SequenceOption::Cache)),
        (&[CYCLE], |_| Ok(SequenceOption::Cycle(true))),
        (&[NO, CYCLE], |_| Ok(SequenceOption::Cycle(false))),
        (&[INCREMENT, BY], |p| bigint(p).map(SequenceOption::Increment)),
        (&[INCREMENT], |p| bigint(p).map(SequenceOption::Increment)),
        (&[MAXVALUE], |p| bigint(p).map(Some).map(SequenceOption::MaxValue)),
        (&[NO, MAXVALUE], |_| Ok(SequenceOption::MaxValue(None))),
        (&[MINVALUE], |p| bigint(p).map(Some).map(SequenceOption::MinValue)),
        (&[NO, MINVALUE], |_| Ok(SequenceOption::MinValue(None))),
        (&[OWNED, BY], |p| dotted_names(p).map(SequenceOption::OwnedBy)),
        (&[START, WITH], |p| bigint(p).map(SequenceOption::Start)),
        (&[START], |p| bigint(p).map(SequenceOption::Start)),
        (&[RESTART], restart),
        (&[SEQUENCE, NAME], |p| qualified_name(p).map(SequenceOption::Name)),
        (&[LOGGED], |_| Ok(SequenceOption::Persistence(Persistence::Permanent))),
        (&[UNLOGGED], |_| Ok(SequenceOption::Persistence(Persistence::Unlogged))),
    ];
    p.eat_choice(OPTIONS).map(|rest| rest(p)).transpose()
}

/// Parses what follows RESTART.
fn restart(p: &mut Parser) -> Result<SequenceOption> {
    (p.eat(WITH) || option::at_number(p)).then(|| bigint(p)).transpose().map(SequenceOption::Restart)
}

fn bigint(p: &mut Parser) -> Result<i64> {
    match option::signed_number(p)? {
        OptionValue::Integer(value) => Ok(value),
        other if other.to_string().contains(['.', 'e', 'E']) => {
            Err(error!(INVALID_TEXT_REPRESENTATION, "invalid input syntax for type bigint: \"{other}\""))
        }
        other => Err(error!(NUMERIC_VALUE_OUT_OF_RANGE, "value \"{other}\" is out of range for type bigint")),
    }
}

/// Parses what follows GENERATED.
pub fn generated_when(p: &mut Parser) -> Result<GeneratedWhen> {
    p.expect_choice(&[(&[ALWAYS], GeneratedWhen::Always), (&[BY, DEFAULT], GeneratedWhen::ByDefault)])
}

/// Parses `AS IDENTITY [(options)]`.
pub fn identity(p: &mut Parser, when: GeneratedWhen) -> Result<Identity> {
    p.expect_all(&[AS, IDENTITY])?;
    if !p.eat(b'(') {
        return Ok(Identity { when, options: Vec::new() });
    }
    let options = options(p)?;
    if options.is_empty() || !p.eat(b')') { p.fail() } else { Ok(Identity { when, options }) }
}

/// Parses one or more of `RESTART`, `SET GENERATED ...` and `SET option`.
pub fn identity_changes(p: &mut Parser) -> Result<ColumnChange> {
    let (mut when, mut options) = (None, Vec::new());
    loop {
        let at = p.position();
        if p.eat_all(&[SET, GENERATED]) {
            if when.replace(generated_when(p)?).is_some() {
                return Err(error!(SYNTAX_ERROR, "conflicting or redundant options"));
            }
        } else if p.eat(RESTART) {
            push_once(&mut options, restart(p)?, at)?;
        } else if p.eat(SET) {
            let at = p.position();
            push_once(&mut options, settable_option(p)?, at)?;
        } else if when.is_none() && options.is_empty() {
            return p.fail();
        } else {
            return Ok(ColumnChange::SetIdentity { when, options });
        }
    }
}

fn settable_option(p: &mut Parser) -> Result<SequenceOption> {
    let at = p.position();
    let name = match sequence_option(p)? {
        Some(SequenceOption::As(_)) => "as",
        Some(SequenceOption::Restart(_)) => "restart",
        Some(SequenceOption::OwnedBy(_)) => "owned_by",
        Some(option) => return Ok(option),
        None => return p.fail(),
    };
    Err(error!(SYNTAX_ERROR, "sequence option \"{name}\" not supported here").at(at))
}
