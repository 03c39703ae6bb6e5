//! CREATE and ALTER COLLATION.

use super::name::*;
use super::*;

/// Parses what follows COLLATION.
pub fn create(p: &mut Parser) -> Result<Statement> {
    let (if_not_exists, created) = (p.eat_all(&[IF, NOT, EXISTS]), qualified_name(p)?);
    let at = p.position();
    let options = match p.eat(FROM) {
        true => vec![NamedOption::new("from", Some(OptionValue::List(dotted_names(p)?)), at)],
        false => text_search::options(p)?,
    };
    Ok(Statement::CreateCollation(Box::new(CreateCollation { name: created, if_not_exists, options })))
}

/// Parses what follows COLLATION.
pub fn alter(p: &mut Parser) -> Result<Statement> {
    let altered = qualified_name(p)?;
    let change = if p.eat_all(&[RENAME, TO]) {
        CollationChange::Rename(name(p)?)
    } else if p.eat_all(&[SET, SCHEMA]) {
        CollationChange::SetSchema(name(p)?)
    } else if p.eat_all(&[OWNER, TO]) {
        CollationChange::Owner(role::role_spec(p)?)
    } else {
        p.expect_all(&[REFRESH, VERSION])?;
        CollationChange::RefreshVersion
    };
    Ok(Statement::AlterCollation(Box::new(AlterCollation { name: altered, change })))
}
