//! ALTER: the choice of object, and schemas, databases and extensions.

use super::name::*;
use super::role::role_spec;
use super::*;

/// Parses what follows ALTER.
pub fn alter(p: &mut Parser) -> Result<Statement> {
    object::refuse_other_kinds(p, "ALTER")?;
    if let Some(kind) = p.eat_choice(routine::KINDS) {
        return routine::alter(p, kind);
    } else if let Some(kind) = p.eat_choice(auxiliary::KINDS) {
        return auxiliary::alter(p, kind);
    } else if external::eat_user_mapping(p) {
        return external::user_mapping(p, |_| MappingAction::Alter);
    }
    Ok(match p.keyword() {
        _ if p.eat_all(&[DEFAULT, PRIVILEGES]) => grant::default_privileges(p)?,
        _ if let Some(kind) = p.eat_choice(text_search::KINDS) => text_search::alter(p, kind)?,
        _ if p.eat(RULE) => rule::alter(p)?,
        _ if p.eat(TRIGGER) => trigger::alter(p)?,
        Some(TYPE | DOMAIN) => data_type::alter(p)?,
        Some(ROLE | USER | GROUP) => Statement::AlterRole(Box::new(role::alter_role(p)?)),
        _ if p.eat(COLLATION) => collation::alter(p)?,
        _ if p.eat(POLICY) => policy::alter(p)?,
        _ if let Some(number) = p.after(&[LARGE, OBJECT], object::large_object)? => {
            p.expect_all(&[OWNER, TO])?;
            Statement::AlterLargeObject { number: number.name, owner: role_spec(p)? }
        }
        _ if p.eat(SYSTEM) => Statement::AlterSystem(setting::alter_system(p)?),
        _ if p.eat(SCHEMA) => Statement::AlterSchema { name: name(p)?, change: schema_change(p)? },
        _ if p.eat(DATABASE) => Statement::AlterDatabase { name: name(p)?, change: database_change(p)? },
        _ if p.eat(EXTENSION) => Statement::AlterExtension { name: name(p)?, change: extension_change(p)? },
        _ => Statement::AlterRelation(Box::new(alter_table::alter_relation(p)?)),
    })
}

fn schema_change(p: &mut Parser) -> Result<SchemaChange> {
    if p.eat_all(&[RENAME, TO]) {
        return name(p).map(SchemaChange::Rename);
    }
    p.expect_all(&[OWNER, TO])?;
    role_spec(p).map(SchemaChange::Owner)
}

fn database_change(p: &mut Parser) -> Result<DatabaseChange> {
    if p.eat_all(&[REFRESH, COLLATION, VERSION]) {
        Ok(DatabaseChange::RefreshCollationVersion)
    } else if p.eat_all(&[RENAME, TO]) {
        name(p).map(DatabaseChange::Rename)
    } else if p.eat_all(&[OWNER, TO]) {
        role_spec(p).map(DatabaseChange::Owner)
    } else if is_name(p.peek_ahead(2)) && p.eat_all(&[SET, TABLESPACE]) {
        let Ident { name, at } = ident(p)?;
        Ok(DatabaseChange::Options(vec![NamedOption::new("tablespace", Some(OptionValue::Text(name)), at)]))
    } else if let Some(set) = setting::set_or_reset(p)? {
        Ok(DatabaseChange::Set(set))
    } else {
        create::database_options(p).map(DatabaseChange::Options)
    }
}

fn extension_change(p: &mut Parser) -> Result<ExtensionChange> {
    p.refuse(&[(&[ADD], "ALTER EXTENSION ... ADD"), (&[DROP], "ALTER EXTENSION ... DROP")])?;
    if p.eat(UPDATE) {
        return Ok(ExtensionChange::Update { version: p.after(&[TO], word_or_string)? });
    }
    p.expect_all(&[SET, SCHEMA])?;
    name(p).map(ExtensionChange::SetSchema)
}
