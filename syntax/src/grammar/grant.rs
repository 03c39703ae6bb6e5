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

    /// `[GRANTED BY role]`, and for REVOKE `[CASCADE | RESTRICT]`.
    fn ending(self, p: &mut Parser) -> Result<(Option<RoleSpec>, GrantAction)> {
        let granted_by = p.after(&[GRANTED, BY], role_spec)?;
        Ok((granted_by, if self == Verb::Grant { GrantAction::Grant } else { GrantAction::Revoke(drop_behavior(p)) }))
    }
}

pub fn grant_or_revoke(p: &mut Parser) -> Result<Statement> {
    let verb = p.expect_choice(&[(&[GRANT], Verb::Grant), (&[REVOKE], Verb::Revoke)])?;
    if verb == Verb::Revoke && is_name(p.peek()) && p.at_ahead(1, OPTION) {
        let Ident { name, at } = ident(p)?;
        p.expect_all(&[OPTION, FOR])?;
        let roles = p.list(privilege)?;
        return membership(p, verb, roles, vec![NamedOption::new(name, Some(OptionValue::Text("false".into())), at)]);
    }
    let grant_option = verb == Verb::Revoke && p.eat_all(&[GRANT, OPTION, FOR]);
    let privileges = if p.eat(ALL) {
        p.eat(PRIVILEGES);
        vec![Privilege { name: None, columns: p.optional_list(name)? }]
    } else {
        let privileges = p.list(privilege)?;
        if !grant_option && !p.at(ON) {
            return membership(p, verb, privileges, Vec::new());
        }
        privileges
    };
    p.expect(ON)?;
    let (kind, objects) = objects(p)?;
    p.expect(verb.preposition())?;
    let grantees = p.list(|p| {
        p.eat(GROUP);
        role_spec(p)
    })?;
    let grant_option = grant_option || (verb == Verb::Grant && p.eat_all(&[WITH, GRANT, OPTION]));
    let (granted_by, action) = verb.ending(p)?;
    Ok(Statement::Grant(Box::new(Grant { action, privileges, kind, objects, grantees, grant_option, granted_by })))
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
    if names_a_kind && let Some(kind) = p.eat_choice(routine::KINDS) {
        return Ok((kind, GrantObjects::Functions(p.list(|p| routine::existing(p, kind))?)));
    }
    let kind = match p.keyword().filter(|_| names_a_kind) {
        Some(TABLE) => Some(ObjectKind::Table),
        Some(SEQUENCE) => Some(ObjectKind::Sequence),
        Some(SCHEMA) => Some(ObjectKind::Schema),
        Some(DATABASE) => Some(ObjectKind::Database),
        Some(FOREIGN) => return p.unsupported("privileges on foreign data"),
        Some(LARGE) => return p.unsupported("privileges on large objects"),
        Some(kind @ (DOMAIN | LANGUAGE | PARAMETER | TABLESPACE | TYPE)) => {
            return p.unsupported(&format!("privileges ON {}", kind.as_str()));
        }
        _ => None,
    };
    if kind.is_some() {
        p.advance();
    }
    let unqualified = matches!(kind, Some(ObjectKind::Schema | ObjectKind::Database));
    let names = p.list(if unqualified { bare_name } else { qualified_name })?;
    Ok((kind.unwrap_or(ObjectKind::Table), GrantObjects::Named(names)))
}

/// Follows the list of roles.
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
    let (granted_by, action) = verb.ending(p)?;
    if roles.iter().any(|role| !role.columns.is_empty()) {
        return Err(error!(INVALID_GRANT_OPERATION, "column names cannot be included in GRANT/REVOKE ROLE"));
    }
    let roles = roles.into_iter().filter_map(|role| role.name).collect();
    Ok(Statement::GrantRole(Box::new(GrantRole { action, roles, members, options, granted_by })))
}
