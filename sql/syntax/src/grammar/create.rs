//! CREATE: the choice of object, and views, schemas, databases and extensions.

use super::name::*;
use super::*;

pub fn persistence(p: &mut Parser) -> Persistence {
    const WORDS: &[(&[Keyword], Persistence)] = &[
        (&[UNLOGGED], Persistence::Unlogged),
        (&[TEMPORARY], Persistence::Temporary),
        (&[TEMP], Persistence::Temporary),
        (&[LOCAL, TEMPORARY], Persistence::Temporary),
        (&[LOCAL, TEMP], Persistence::Temporary),
    ];
    let at = p.position();
    if p.eat_all(&[GLOBAL, TEMPORARY]) || p.eat_all(&[GLOBAL, TEMP]) {
        p.warn("GLOBAL is deprecated in temporary table creation", at);
        return Persistence::Temporary;
    }
    p.eat_choice(WORDS).unwrap_or(Persistence::Permanent)
}

/// Parses what follows CREATE.
pub fn create(p: &mut Parser) -> Result<Statement> {
    let or_replace = p.eat_all(&[OR, REPLACE]);
    let persistence = persistence(p);
    if persistence == Persistence::Permanent {
        p.refuse(&[
            (&[DEFAULT, CONVERSION], "CREATE CONVERSION"),
            (&[TRUSTED], "CREATE LANGUAGE"),
            (&[ASSERTION], "CREATE ASSERTION"),
        ])?;
        object::refuse_other_kinds(p, "CREATE")?;
        match p.keyword() {
            Some(FUNCTION | PROCEDURE) => return routine::create(p, or_replace),
            _ if p.eat(AGGREGATE) => return aggregate::create(p, or_replace),
            _ if !or_replace && let Some(kind) = p.eat_choice(auxiliary::KINDS) => return auxiliary::create(p, kind),
            _ if p.eat(RULE) => return rule::create(p, or_replace),
            Some(TRIGGER | CONSTRAINT) => return trigger::create(p, or_replace),
            _ => {}
        }
    }
    match p.keyword() {
        Some(VIEW | RECURSIVE) => view(p, or_replace, persistence),
        _ if or_replace => p.fail(),
        Some(TABLE) => table::create_table(p, persistence),
        Some(SEQUENCE) => sequence::create_sequence(p, persistence),
        Some(MATERIALIZED) => table::create_materialized_view(p, persistence),
        _ if persistence != Persistence::Permanent => p.fail(),
        Some(TYPE | DOMAIN) => data_type::create(p),
        _ if p.eat(COLLATION) => collation::create(p),
        Some(FOREIGN) => table::create_foreign_table(p),
        _ if external::eat_user_mapping(p) => {
            external::user_mapping(p, |p| MappingAction::Create { if_not_exists: if_not_exists(p) })
        }
        Some(INDEX | UNIQUE) => index::create_index(p),
        Some(ROLE | USER | GROUP) => role::create_role(p),
        _ if p.eat(POLICY) => policy::create(p),
        _ if let Some(kind) = p.eat_choice(text_search::KINDS) => text_search::create(p, kind),
        _ if p.eat(SCHEMA) => schema(p),
        _ if p.eat(EXTENSION) => extension(p),
        _ if p.eat(DATABASE) => Ok(Statement::CreateDatabase { name: name(p)?, options: database_options(p)? }),
        _ => p.fail(),
    }
}

/// Parses what follows EXPLAIN CREATE.
pub fn create_from_query(p: &mut Parser) -> Result<Statement> {
    let persistence = persistence(p);
    if p.at(MATERIALIZED) {
        return table::create_materialized_view(p, persistence);
    }
    p.expect(TABLE)?;
    let table = table::table_name(p, persistence)?;
    table::table_as(p, table, TableAsForm::Table)
}

fn view(p: &mut Parser, or_replace: bool, persistence: Persistence) -> Result<Statement> {
    const CHECK_OPTIONS: &[(&[Keyword], &str)] = &[
        (&[WITH, CHECK, OPTION], "cascaded"),
        (&[WITH, CASCADED, CHECK, OPTION], "cascaded"),
        (&[WITH, LOCAL, CHECK, OPTION], "local"),
    ];
    let recursive = p.eat(RECURSIVE);
    p.expect(VIEW)?;
    let name = qualified_name(p)?;
    let columns = if recursive { p.parenthesized_list(name::name)? } else { p.optional_list(name::name)? };
    let mut options = option::with_options(p)?;
    p.expect(AS)?;
    let mut query = query::view_query(p)?;
    let at = p.position();
    if let Some(level) = p.eat_choice(CHECK_OPTIONS) {
        if recursive {
            return Err(error!(FEATURE_NOT_SUPPORTED, "WITH CHECK OPTION not supported on recursive views").at(at));
        }
        options.push(NamedOption::new("check_option", Some(OptionValue::Text(level.into())), at));
    }
    if recursive {
        p.deepen(Cost::Clause)?;
        query = Box::new(recursive_query(&name, &columns, query));
    }
    Ok(Statement::CreateView(Box::new(CreateView { name, or_replace, persistence, columns, options, query: *query })))
}

/// Parses `WITH RECURSIVE view (columns) AS (body) SELECT columns FROM view`.
fn recursive_query(view: &QualifiedName, columns: &[String], body: Box<Query>) -> Query {
    let at = view.at;
    let name = Ident { name: view.name.clone(), at };
    let cte = Cte {
        name,
        columns: columns.to_vec(),
        materialized: None,
        statement: Statement::Query(body),
        search: None,
        cycle: None,
    };
    let target = |name: &String| Target { expr: Expr { kind: ExprKind::Column(vec![name.clone()]), at }, alias: None };
    let relation = Relation { name: QualifiedName::bare(&view.name, at), only: false };
    let select = Select {
        targets: columns.iter().map(target).collect(),
        from: vec![FromItem::Table { relation, alias: None, sample: None }],
        ..Select::default()
    };
    Query { with: Some(With { recursive: true, ctes: vec![cte], at }), ..QueryBody::Select(Box::new(select)).into() }
}

fn schema(p: &mut Parser) -> Result<Statement> {
    let if_not_exists = if_not_exists(p);
    let name = if p.at(AUTHORIZATION) { None } else { Some(name(p)?) };
    let owner = p.after(&[AUTHORIZATION], role::role_spec)?;
    let (at, mut elements) = (p.position(), Vec::new());
    while p.at_any(&[CREATE, GRANT]) {
        elements.push(schema_element(p)?);
    }
    if if_not_exists && !elements.is_empty() {
        return Err(error!(FEATURE_NOT_SUPPORTED, "CREATE SCHEMA IF NOT EXISTS cannot include schema elements").at(at));
    }
    Ok(Statement::CreateSchema(CreateSchema { name, owner, if_not_exists, elements }))
}

fn schema_element(p: &mut Parser) -> Result<Statement> {
    let start = p.error("syntax error");
    let element = if p.eat(CREATE) {
        let may_follow = p.at_any(&[TABLE, INDEX, UNIQUE, SEQUENCE, TRIGGER, CONSTRAINT, VIEW, RECURSIVE, OR])
            || p.at_any(&[UNLOGGED, TEMP, TEMPORARY, LOCAL, GLOBAL]);
        if may_follow { create(p)? } else { p.fail()? }
    } else {
        grant::grant_or_revoke(p)?
    };
    use Statement::*;
    let is_element = matches!(
        element,
        CreateTable(_) | CreateIndex(_) | CreateSequence(_) | CreateTrigger(_) | CreateView(_) | Grant(_)
    );
    if is_element { Ok(element) } else { Err(start) }
}

fn extension(p: &mut Parser) -> Result<Statement> {
    let mut extension = CreateExtension {
        if_not_exists: if_not_exists(p),
        name: name(p)?,
        schema: None,
        version: None,
        cascade: false,
    };
    p.eat(WITH);
    loop {
        let at = p.position();
        let repeated = if p.eat(SCHEMA) {
            extension.schema.replace(name(p)?).is_some()
        } else if p.eat(VERSION) {
            extension.version.replace(word_or_string(p)?).is_some()
        } else if p.eat(CASCADE) {
            std::mem::replace(&mut extension.cascade, true)
        } else if p.eat(FROM) {
            word_or_string(p)?;
            return Err(error!(FEATURE_NOT_SUPPORTED, "CREATE EXTENSION ... FROM is no longer supported").at(at));
        } else {
            return Ok(Statement::CreateExtension(Box::new(extension)));
        };
        if repeated {
            return Err(option::redundant_option(at));
        }
    }
}

pub fn database_options(p: &mut Parser) -> Result<Vec<NamedOption>> {
    p.eat(WITH);
    let mut options = Vec::new();
    loop {
        let at = p.position();
        let name = match p.peek() {
            Kind::Word | Kind::QuotedName(_) | Kind::Keyword(ENCODING | LOCATION | OWNER | TABLESPACE | TEMPLATE) => {
                p.take_text()
            }
            _ if p.eat_all(&[CONNECTION, LIMIT]) => "connection_limit".into(),
            _ => return Ok(options),
        };
        p.eat(b'=');
        let value = if p.eat(DEFAULT) { None } else { Some(option::text_or_number(p)?) };
        options.push(NamedOption::new(name, value, at));
    }
}
