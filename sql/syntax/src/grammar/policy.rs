//! CREATE, ALTER and DROP POLICY. Each rule follows the word POLICY.

use super::name::*;
use super::*;

const COMMANDS: &[(&[Keyword], PolicyCommand)] = &[
    (&[ALL], PolicyCommand::All),
    (&[SELECT], PolicyCommand::Select),
    (&[INSERT], PolicyCommand::Insert),
    (&[UPDATE], PolicyCommand::Update),
    (&[DELETE], PolicyCommand::Delete),
];

pub fn create(p: &mut Parser) -> Result<Statement> {
    let policy = trigger::existing(p)?;
    let is_permissive = p.after(&[AS], is_permissive)?.unwrap_or(true);
    let command = p.after(&[FOR], |p| p.expect_choice(COMMANDS))?.unwrap_or(PolicyCommand::All);
    Ok(statement(policy, PolicyChange::Create { is_permissive, command, clauses: clauses(p)? }))
}

pub fn alter(p: &mut Parser) -> Result<Statement> {
    let policy = trigger::existing(p)?;
    let change = match p.after(&[RENAME, TO], name)? {
        Some(to) => PolicyChange::Rename(to),
        None => PolicyChange::Alter(clauses(p)?),
    };
    Ok(statement(policy, change))
}

/// Nothing depends on a policy, so CASCADE has nothing to do.
pub fn drop(p: &mut Parser) -> Result<Statement> {
    let (if_exists, policy) = (if_exists(p), trigger::existing(p)?);
    drop_behavior(p);
    Ok(statement(policy, PolicyChange::Drop { if_exists }))
}

fn statement(policy: TriggerName, change: PolicyChange) -> Statement {
    Statement::Policy(Box::new(PolicyStatement { policy, change }))
}

fn is_permissive(p: &mut Parser) -> Result<bool> {
    let at = p.position();
    match &*text_if(p, |kind| matches!(kind, Kind::Word | Kind::QuotedName(_)))? {
        "permissive" => Ok(true),
        "restrictive" => Ok(false),
        other => Err(error!(SYNTAX_ERROR, "unrecognized row security option \"{other}\"")
            .hint("Only PERMISSIVE or RESTRICTIVE policies are supported currently.")
            .at(at)),
    }
}

fn clauses(p: &mut Parser) -> Result<PolicyClauses> {
    Ok(PolicyClauses {
        roles: p.list_after(&[TO], role::role_spec)?,
        using: p.after(&[USING], |p| p.parenthesized(expr))?,
        check: p.after(&[WITH, CHECK], |p| p.parenthesized(expr))?,
    })
}
