//! Foreign data, publications and tablespaces.

use super::name::*;
use super::*;

/// Parses `OPTIONS (name 'value', ...)`, if it comes next.
pub fn options(p: &mut Parser) -> Result<Vec<OptionChange>> {
    let list = p.after(&[OPTIONS], |p| p.parenthesized_list(|p| Ok(OptionChange::Add(label(p)?, string(p)?))))?;
    Ok(list.unwrap_or_default())
}

/// Parses what follows `OPTIONS` in an `ALTER`.
pub fn option_changes(p: &mut Parser) -> Result<Vec<OptionChange>> {
    p.parenthesized_list(|p| {
        let has_verb = !is_string(p.peek_ahead(1));
        if has_verb && p.eat(DROP) {
            label(p).map(OptionChange::Drop)
        } else if has_verb && p.eat(SET) {
            Ok(OptionChange::Set(label(p)?, string(p)?))
        } else {
            _ = has_verb && p.eat(ADD);
            Ok(OptionChange::Add(label(p)?, string(p)?))
        }
    })
}

fn wrapper_functions(p: &mut Parser) -> Result<WrapperClauses> {
    let mut clauses = WrapperClauses::default();
    while p.at_any(&[NO, HANDLER, VALIDATOR]) {
        let (at, is_removed) = (p.position(), p.eat(NO));
        let is_handler = p.expect_choice(&[(&[HANDLER], true), (&[VALIDATOR], false)])?;
        let function = (!is_removed).then(|| qualified_name(p)).transpose()?;
        let slot = if is_handler { &mut clauses.handler } else { &mut clauses.validator };
        if slot.replace(function).is_some() {
            return Err(option::redundant_option(at));
        }
    }
    Ok(clauses)
}

pub fn create_wrapper(p: &mut Parser) -> Result<AuxiliaryStatement> {
    let (own_name, functions) = (name(p)?, wrapper_functions(p)?);
    Ok(AuxiliaryStatement::CreateWrapper(own_name, WrapperClauses { options: options(p)?, ..functions }))
}

pub fn wrapper_change(p: &mut Parser) -> Result<WrapperClauses> {
    let functions = wrapper_functions(p)?;
    let clauses = WrapperClauses { options: p.after(&[OPTIONS], option_changes)?.unwrap_or_default(), ..functions };
    if clauses == WrapperClauses::default() { p.fail() } else { Ok(clauses) }
}

fn version(p: &mut Parser) -> Result<Option<Option<String>>> {
    p.after(&[VERSION], |p| (!p.eat(NULL)).then(|| string(p)).transpose())
}

pub fn create_server(p: &mut Parser) -> Result<CreateServer> {
    Ok(CreateServer {
        if_not_exists: if_not_exists(p),
        name: name(p)?,
        kind: p.after(&[TYPE], string)?,
        version: version(p)?.flatten(),
        wrapper: p.expect_all(&[FOREIGN, DATA, WRAPPER]).and_then(|()| name(p))?,
        options: options(p)?,
    })
}

pub fn server_change(p: &mut Parser) -> Result<AuxiliaryChange> {
    match (version(p)?, p.after(&[OPTIONS], option_changes)?) {
        (None, None) => p.fail(),
        (version, options) => Ok(AuxiliaryChange::Server { version, options: options.unwrap_or_default() }),
    }
}

/// Skips `USER MAPPING`, unless `mapping` is the name of a role.
pub fn eat_user_mapping(p: &mut Parser) -> bool {
    matches!(p.keyword_ahead(2), Some(FOR | IF)) && p.eat_all(&[USER, MAPPING])
}

pub fn user_mapping(p: &mut Parser, action: impl FnOnce(&mut Parser) -> MappingAction) -> Result<Statement> {
    let action = action(p);
    p.expect(FOR)?;
    let user = if p.eat(USER) { RoleSpec::CurrentUser } else { role::role_spec(p)? };
    let server = p.expect(SERVER).and_then(|()| name(p))?;
    let options = match action {
        MappingAction::Create { .. } => options(p)?,
        MappingAction::Alter => p.expect(OPTIONS).and_then(|()| option_changes(p))?,
        MappingAction::Drop { .. } => Vec::new(),
    };
    let statement = UserMappingStatement { user, server, action, options };
    Ok(Statement::Auxiliary(Box::new(AuxiliaryStatement::UserMapping(statement))))
}

pub fn create_publication(p: &mut Parser) -> Result<CreatePublication> {
    let (own_name, all_tables) = (name(p)?, p.eat_all(&[FOR, ALL, TABLES]));
    let members = if !all_tables && p.eat(FOR) { members(p)? } else { Vec::new() };
    Ok(CreatePublication { name: own_name, all_tables, members, options: option::with_options(p)? })
}

pub fn publication_change(p: &mut Parser) -> Result<AuxiliaryChange> {
    use MemberAction::*;
    match p.expect_choice(&[(&[ADD], Add), (&[SET], Set), (&[DROP], Drop)])? {
        Set if p.at(b'(') => option::storage_options(p).map(AuxiliaryChange::SetOptions),
        action => Ok(AuxiliaryChange::Members(action, members(p)?)),
    }
}

/// A bare name is of the same kind as the one before it.
fn members(p: &mut Parser) -> Result<Vec<Published>> {
    let mut lists_schemas = None;
    p.list(|p| {
        if p.eat(TABLE) {
            lists_schemas = Some(false);
        } else if p.at_ahead(1, IN) && p.eat_all(&[TABLES, IN, SCHEMA]) {
            lists_schemas = Some(true);
        }
        let at = p.position();
        match lists_schemas {
            None => Err(error!(SYNTAX_ERROR, "invalid publication object list")
                .detail("One of TABLE or TABLES IN SCHEMA must be specified before a standalone table or schema name.")
                .at(at)),
            Some(true) if p.at_ahead(1, b'.') => Err(error!(SYNTAX_ERROR, "invalid schema name").at(at)),
            Some(true) => (!p.eat(CURRENT_SCHEMA)).then(|| name(p)).transpose().map(Published::Schema),
            Some(false) => Ok(Published::Table {
                table: relation(p)?,
                columns: p.optional_list(name)?,
                filter: p.after(&[WHERE], |p| p.parenthesized(expr))?.map(Box::new),
            }),
        }
    })
}

pub fn create_tablespace(p: &mut Parser) -> Result<CreateTablespace> {
    Ok(CreateTablespace {
        name: name(p)?,
        owner: p.after(&[OWNER], role::role_spec)?,
        location: p.expect(LOCATION).and_then(|()| string(p))?,
        options: option::with_options(p)?,
    })
}
