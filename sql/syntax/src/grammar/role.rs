//! Roles.

use super::name::*;
use super::option::push_once;
use super::*;

pub fn role_spec(p: &mut Parser) -> Result<RoleSpec> {
    if p.eat_any(&[CURRENT_USER, CURRENT_ROLE]) {
        return Ok(RoleSpec::CurrentUser);
    } else if p.eat(SESSION_USER) {
        return Ok(RoleSpec::SessionUser);
    }
    let (at, name) = (p.position(), text_if(p, is_non_reserved)?);
    match name.as_str() {
        "public" => Ok(RoleSpec::Public),
        "none" => Err(reserved("none", at)),
        _ => Ok(RoleSpec::Named(name)),
    }
}

fn reserved(name: &str, at: u32) -> Error {
    error!(RESERVED_NAME, "role name \"{name}\" is reserved").at(at)
}

/// Parses a role that must be given by its own name.
fn role_name(p: &mut Parser) -> Result<String> {
    let (at, word) = (p.position(), p.lexeme());
    match role_spec(p)? {
        RoleSpec::Named(name) => Ok(name),
        RoleSpec::Public => Err(reserved("public", at)),
        _ => Err(error!(RESERVED_NAME, "{} cannot be used as a role name here", word.to_ascii_uppercase()).at(at)),
    }
}

/// Starts at ROLE, USER or GROUP.
pub fn create_role(p: &mut Parser) -> Result<Statement> {
    let is_user = p.at(USER);
    p.advance();
    let name = role_name(p)?;
    let mut options = options(p, creation_option)?;
    if is_user && !options.iter().any(|option| matches!(option, RoleOption::Login(_))) {
        options.push(RoleOption::Login(true));
    }
    Ok(Statement::CreateRole(CreateRole { name, options }))
}

/// Starts at ROLE, USER or GROUP.
pub fn alter_role(p: &mut Parser) -> Result<AlterRole> {
    let is_group = p.at(GROUP);
    p.advance();
    if p.at_ahead(1, RENAME) {
        let from = role_name(p)?;
        p.expect_all(&[RENAME, TO])?;
        return Ok(AlterRole::Rename { from, to: role_name(p)? });
    }
    if is_group {
        let role = role_spec(p)?;
        let adds = p.expect_choice(&[(&[ADD, USER], true), (&[DROP, USER], false)])?;
        let members = p.list(role_spec)?;
        return Ok(match adds {
            true => AlterRole::Options { role, options: vec![RoleOption::Members(members)] },
            false => AlterRole::DropMembers { role, members },
        });
    }
    let role = if p.eat(ALL) { None } else { Some(role_spec(p)?) };
    let database = p.after(&[IN, DATABASE], name)?;
    match (setting::set_or_reset(p)?, role) {
        (Some(set), role) => Ok(AlterRole::Set { role, database, set }),
        (None, Some(role)) if database.is_none() => Ok(AlterRole::Options { role, options: options(p, role_option)? }),
        (None, _) => p.fail(),
    }
}

fn options(p: &mut Parser, option: fn(&mut Parser) -> Result<Option<RoleOption>>) -> Result<Vec<RoleOption>> {
    p.eat(WITH);
    let mut options = Vec::new();
    while let (at, Some(option)) = (p.position(), option(p)?) {
        push_once(&mut options, option, at)?;
    }
    Ok(options)
}

fn creation_option(p: &mut Parser) -> Result<Option<RoleOption>> {
    type Membership = fn(Vec<RoleSpec>) -> RoleOption;
    const MEMBERSHIPS: &[(&[Keyword], Membership)] = &[
        (&[ADMIN], RoleOption::Admins),
        (&[ROLE], RoleOption::Members),
        (&[IN, ROLE], RoleOption::InRole),
        (&[IN, GROUP], RoleOption::InRole),
    ];
    p.refuse(&[(&[SYSID], "SYSID")])?;
    match p.eat_choice(MEMBERSHIPS) {
        Some(membership) => Ok(Some(membership(p.list(role_spec)?))),
        None => role_option(p),
    }
}

fn role_option(p: &mut Parser) -> Result<Option<RoleOption>> {
    let at = p.position();
    Ok(Some(match p.peek() {
        Kind::Word | Kind::QuotedName(_) => attribute(&p.take_text(), at)?,
        _ if p.eat(INHERIT) => RoleOption::Inherit(true),
        _ if p.eat_all(&[PASSWORD, NULL]) => RoleOption::Password(None),
        _ if p.eat(PASSWORD) || p.eat_all(&[ENCRYPTED, PASSWORD]) => RoleOption::Password(Some(string(p)?)),
        _ if p.eat_all(&[CONNECTION, LIMIT]) => RoleOption::ConnectionLimit(signed_integer(p)?),
        _ if p.eat_all(&[VALID, UNTIL]) => RoleOption::ValidUntil(string(p)?),
        _ if p.eat(USER) => RoleOption::Members(p.list(role_spec)?),
        _ if p.eat_all(&[UNENCRYPTED, PASSWORD]) => {
            string(p)?;
            let error = error!(FEATURE_NOT_SUPPORTED, "UNENCRYPTED PASSWORD is no longer supported");
            return Err(error.hint("Remove UNENCRYPTED to store the password in encrypted form instead.").at(at));
        }
        _ => return Ok(None),
    }))
}

/// `LOGIN`, `NOLOGIN` and the like, which are not keywords.
fn attribute(word: &str, at: u32) -> Result<RoleOption> {
    let (name, value) = word.strip_prefix("no").map_or((word, true), |name| (name, false));
    Ok(match name {
        "superuser" => RoleOption::Superuser(value),
        "createdb" => RoleOption::CreateDb(value),
        "createrole" => RoleOption::CreateRole(value),
        "inherit" if !value => RoleOption::Inherit(value),
        "login" => RoleOption::Login(value),
        "replication" => RoleOption::Replication(value),
        "bypassrls" => RoleOption::BypassRls(value),
        _ => return Err(error!(SYNTAX_ERROR, "unrecognized role option \"{word}\"").at(at)),
    })
}

/// Parses what follows REASSIGN.
pub fn reassign_owned(p: &mut Parser) -> Result<Statement> {
    p.expect_all(&[OWNED, BY])?;
    let roles = p.list(role_spec)?;
    p.expect(TO)?;
    Ok(Statement::ReassignOwned { roles, to: role_spec(p)? })
}
