//! GRANT and REVOKE. Privileges and roles start as the same list, and only the ON after it tells them apart.

use super::name::*;
use super::role::role_spec;
use super::*;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Verb {
    Grant,
    Revoke,
}

impl Verb {
    fn preposition(self) -> Keyword {
        if self == Verb::Grant { TO } else { FROM }
    }

    /// REVOKE may end in `CASCADE` or `RESTRICT`.
    fn action(self, p: &mut Parser) -> GrantAction {
        if self == Verb::Grant { GrantAction::Grant } else { GrantAction::Revoke(drop_behavior(p)) }
    }
}

const VERBS: &[(&[Keyword], Verb)] = &[(&[GRANT], Verb::Grant), (&[REVOKE], Verb::Revoke)];

pub fn grant_or_revoke(p: &mut Parser) -> Result<Statement> {
    let verb = p.expect_choice(VERBS)?;
    if verb == Verb::Revoke && is_name(p.peek()) && p.at_ahead(1, OPTION) {
        let Ident { name, at } = ident(p)?;
        p.expect_all(&[OPTION, FOR])?;
        let roles = p.list(privilege)?;
        return membership(p, verb, roles, vec![NamedOption::new(name, Some(OptionValue::Text("false".into())), at)]);
    }
    let (grant_option, privileges) = privileges(p, verb)?;
    if !grant_option && !p.at(ON) && privileges.iter().all(|it| it.name.is_some()) {
        return membership(p, verb, privileges, Vec::new());
    }
    p.expect(ON)?;
    let (kind, objects) = objects(p)?;
    let (grantees, with_option) = grantees(p, verb)?;
    let (granted_by, grant_option) = (p.after(&[GRANTED, BY], role_spec)?, grant_option || with_option);
    let action = verb.action(p);
    Ok(Statement::Grant(Box::new(Grant { action, privileges, kind, objects, grantees, grant_option, granted_by })))
}

/// Parses what follows ALTER DEFAULT PRIVILEGES.
pub fn default_privileges(p: &mut Parser) -> Result<Statement> {
    let (mut roles, mut schemas) = (Vec::new(), Vec::new());
    loop {
        let at = p.position();
        let is_repeated = if p.eat_all(&[IN, SCHEMA]) {
            !std::mem::replace(&mut schemas, p.list(name)?).is_empty()
        } else if p.eat_all(&[FOR, ROLE]) || p.eat_all(&[FOR, USER]) {
            !std::mem::replace(&mut roles, p.list(role_spec)?).is_empty()
        } else {
            break;
        };
        if is_repeated {
            return Err(option::redundant_option(at));
        }
    }
    let verb = p.expect_choice(VERBS)?;
    let (grant_option, privileges) = privileges(p, verb)?;
    p.expect(ON)?;

    let kind = p.expect_choice(&[
        (&[TABLES], ObjectKind::Table),
        (&[SEQUENCES], ObjectKind::Sequence),
        (&[FUNCTIONS], ObjectKind::Function),
        (&[ROUTINES], ObjectKind::Function),
        (&[SCHEMAS], ObjectKind::Schema),
        (&[TYPES], ObjectKind::Type),
        (&[LARGE, OBJECTS], ObjectKind::LargeObject),
    ])?;
    let (grantees, with_option) = grantees(p, verb)?;
    let (objects, grant_option) = (GrantObjects::Future { roles, schemas }, grant_option || with_option);
    let (action, granted_by) = (verb.action(p), None);
    Ok(Statement::Grant(Box::new(Grant { action, privileges, kind, objects, grantees, grant_option, granted_by })))
}

/// Also returns whether `GRANT OPTION FOR` comes before the privileges.
fn privileges(p: &mut Parser, verb: Verb) -> Result<(bool, Vec<Privilege>)> {
    let grant_option = verb == Verb::Revoke && p.eat_all(&[GRANT, OPTION, FOR]);
    if !p.eat(ALL) {
        return Ok((grant_option, p.list(privilege)?));
    }
    p.eat(PRIVILEGES);
    Ok((grant_option, vec![Privilege { name: None, columns: p.optional_list(name)? }]))
}

/// Also returns whether `WITH GRANT OPTION` comes after the grantees.
fn grantees(p: &mut Parser, verb: Verb) -> Result<(Vec<RoleSpec>, bool)> {
    p.expect(verb.preposition())?;
    let grantees = p.list(|p| {
        p.eat(GROUP);
        role_spec(p)
    })?;
    Ok((grantees, verb == Verb::Grant && p.eat_all(&[WITH, GRANT, OPTION])))
}

fn privilege(p: &mut Parser) -> Result<Privilege> {
    if p.eat_all(&[ALTER, SYSTEM]) {
        return Ok(Privilege { name: Some("alter system".into()), columns: Vec::new() });
    }
    let word = if p.at_any(&[SELECT, REFERENCES, CREATE]) { p.take_text() } else { name(p)? };
    Ok(Privilege { name: Some(word), columns: p.optional_list(name)? })
}

fn objects(p: &mut Parser) -> Result<(ObjectKind, GrantObjects)> {
    if p.eat(ALL) {
        let kind = p.expect_choice(&[
            (&[TABLES], ObjectKind::Table),
            (&[SEQUENCES], ObjectKind::Sequence),
            (&[FUNCTIONS], ObjectKind::Function),
            (&[PROCEDURES], ObjectKind::Procedure),
            (&[ROUTINES], ObjectKind::Routine),
        ])?;
        p.expect_all(&[IN, SCHEMA])?;
        return Ok((kind, GrantObjects::AllInSchemas(p.list(name)?)));
    }
    // Most words for a kind can also name a table.
    let names_a_kind = is_non_reserved(p.peek_ahead(1)) || p.at_any(&[TABLE, FOREIGN]);
    if names_a_kind && let Some(kind) = p.eat_choice(&routine::KINDS[..3]) {
        return Ok((kind, GrantObjects::Functions(p.list(|p| routine::existing(p, kind))?)));
    }
    let kind = match p.keyword().filter(|_| names_a_kind) {
        Some(TABLE) => Some(ObjectKind::Table),
        Some(SEQUENCE) => Some(ObjectKind::Sequence),
        Some(SCHEMA) => Some(ObjectKind::Schema),
        Some(DATABASE) => Some(ObjectKind::Database),
        Some(FOREIGN | TABLESPACE) => {
            let kind = p.expect_choice(&[
                (&[FOREIGN, DATA, WRAPPER], AuxiliaryKind::Wrapper),
                (&[FOREIGN, SERVER], AuxiliaryKind::Server),
                (&[TABLESPACE], AuxiliaryKind::Tablespace),
            ])?;
            return Ok((ObjectKind::Auxiliary(kind), GrantObjects::Named(p.list(bare_name)?)));
        }
        Some(LARGE) => {
            p.expect_all(&[LARGE, OBJECT])?;
            return Ok((ObjectKind::LargeObject, GrantObjects::Named(p.list(object::large_object)?)));
        }
        Some(TYPE) => Some(ObjectKind::Type),
        Some(DOMAIN) => Some(ObjectKind::Domain),
        Some(LANGUAGE) => Some(ObjectKind::Language),
        Some(kind @ PARAMETER) => {
            return p.unsupported(&format!("privileges ON {}", kind.as_str()));
        }
        _ => None,
    };
    if kind.is_some() {
        p.advance();
    }
    let unqualified = matches!(kind, Some(ObjectKind::Schema | ObjectKind::Database | ObjectKind::Language));
    let names = p.list(if unqualified { bare_name } else { qualified_name })?;
    Ok((kind.unwrap_or(ObjectKind::Table), GrantObjects::Named(names)))
}

/// Parses what follows the list of roles.
fn membership(p: &mut Parser, verb: Verb, roles: Vec<Privilege>, mut options: Vec<NamedOption>) -> Result<Statement> {
    p.expect(verb.preposition())?;
    let members = p.list(role_spec)?;
    if verb == Verb::Grant {
        options = p.list_after(&[WITH], |p| {
            let (at, name) = (p.position(), label(p)?);
            let value = p.expect_choice(&[(&[OPTION], "true"), (&[TRUE], "true"), (&[FALSE], "false")])?;
            Ok(NamedOption::new(name, Some(OptionValue::Text(value.into())), at))
        })?;
    }
    let (granted_by, action) = (p.after(&[GRANTED, BY], role_spec)?, verb.action(p));
    if roles.iter().any(|role| !role.columns.is_empty()) {
        return Err(error!(INVALID_GRANT_OPERATION, "column names cannot be included in GRANT/REVOKE ROLE"));
    }
    let roles = roles.into_iter().filter_map(|role| role.name).collect();
    Ok(Statement::GrantRole(Box::new(GrantRole { action, roles, members, options, granted_by })))
}
