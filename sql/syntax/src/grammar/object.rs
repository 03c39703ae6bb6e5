//! The kinds of object, and the statements that treat all kinds alike: DROP and COMMENT.

use super::name::*;
use super::*;

/// The kinds that live in a schema.
pub const RELATION_KINDS: &[(&[Keyword], ObjectKind)] = &[
    (&[TABLE], ObjectKind::Table),
    (&[INDEX], ObjectKind::Index),
    (&[SEQUENCE], ObjectKind::Sequence),
    (&[VIEW], ObjectKind::View),
    (&[MATERIALIZED, VIEW], ObjectKind::MaterializedView),
    (&[FOREIGN, TABLE], ObjectKind::ForeignTable),
];

/// The kinds that PostgreSQL has and tuplock lacks.
const OTHER_KINDS: &[&[Keyword]] = &[
    &[ACCESS, METHOD],
    &[CONVERSION],
    &[LANGUAGE],
    &[OPERATOR, CLASS],
    &[OPERATOR, FAMILY],
    &[PROCEDURAL, LANGUAGE],
    &[SUBSCRIPTION],
    &[TEXT, SEARCH, PARSER],
    &[TEXT, SEARCH, TEMPLATE],
    &[TRANSFORM],
];

/// Refuses `verb` if the kind that comes next is one that tuplock lacks.
pub fn refuse_other_kinds(p: &mut Parser, verb: &str) -> Result<()> {
    match OTHER_KINDS.iter().find(|words| p.at_all(words)) {
        Some(words) => p.unsupported(&words.iter().fold(verb.to_owned(), |text, word| text + " " + word.as_str())),
        None => Ok(()),
    }
}

/// Parses what follows DROP.
pub fn drop(p: &mut Parser) -> Result<Statement> {
    refuse_other_kinds(p, "DROP")?;
    if p.eat(DATABASE) {
        return drop_database(p);
    } else if let Some(kind) = p.eat_choice(routine::KINDS) {
        return routine::drop(p, kind);
    } else if let Some(kind) = p.eat_choice(auxiliary::KINDS) {
        return auxiliary::drop(p, kind);
    } else if external::eat_user_mapping(p) {
        return external::user_mapping(p, |p| MappingAction::Drop { if_exists: if_exists(p) });
    } else if p.eat(RULE) {
        return rule::drop(p);
    } else if p.eat(TRIGGER) {
        return trigger::drop(p);
    } else if p.eat(POLICY) {
        return policy::drop(p);
    } else if p.eat_any(&[ROLE, USER, GROUP]) {
        return Ok(Statement::DropRole { if_exists: if_exists(p), roles: p.list(role::role_spec)? });
    } else if p.eat_all(&[OWNED, BY]) {
        return Ok(Statement::DropOwned { roles: p.list(role::role_spec)?, behavior: drop_behavior(p) });
    }
    let unqualified = p.eat_choice(&[(&[SCHEMA], ObjectKind::Schema), (&[EXTENSION], ObjectKind::Extension)]);
    let kind = unqualified.map_or_else(|| qualified_kind(p), Ok)?;
    Ok(Statement::Drop(DropObjects {
        kind,
        concurrently: kind == ObjectKind::Index && p.eat(CONCURRENTLY),
        if_exists: if_exists(p),
        names: p.list(if unqualified.is_some() { bare_name } else { qualified_name })?,
        behavior: drop_behavior(p),
    }))
}

fn qualified_kind(p: &mut Parser) -> Result<ObjectKind> {
    if p.eat(COLLATION) {
        return Ok(ObjectKind::Collation);
    }
    let kind = p.eat_choice(text_search::KINDS).map(ObjectKind::TextSearch);
    kind.or_else(|| p.eat_choice(data_type::KINDS)).map_or_else(|| p.expect_choice(RELATION_KINDS), Ok)
}

/// Parses the number of a large object.
pub fn large_object(p: &mut Parser) -> Result<QualifiedName> {
    let at = p.position();
    Ok(QualifiedName::bare(option::signed_number(p)?.to_string(), at))
}

fn drop_database(p: &mut Parser) -> Result<Statement> {
    let (if_exists, name) = (if_exists(p), name(p)?);
    let force = p.eat(WITH) || p.at(b'(');
    if force {
        p.parenthesized_list(|p| p.expect(FORCE))?;
    }
    Ok(Statement::DropDatabase { name, if_exists, force })
}

/// Parses what follows COMMENT.
pub fn comment(p: &mut Parser) -> Result<Statement> {
    p.expect(ON)?;
    let target = comment_target(p)?;
    p.expect(IS)?;
    let text = if p.eat(NULL) { None } else { Some(string(p)?) };
    Ok(Statement::Comment(Box::new(Comment { target, text })))
}

fn comment_target(p: &mut Parser) -> Result<CommentTarget> {
    const UNQUALIFIED: &[(&[Keyword], ObjectKind)] = &[
        (&[SCHEMA], ObjectKind::Schema),
        (&[DATABASE], ObjectKind::Database),
        (&[ROLE], ObjectKind::Role),
        (&[EXTENSION], ObjectKind::Extension),
    ];
    refuse_other_kinds(p, "COMMENT ON")?;
    if let Some(kind) = p.eat_choice(routine::KINDS) {
        return routine::existing(p, kind).map(CommentTarget::Function);
    } else if let Some(kind) = p.eat_choice(auxiliary::KINDS) {
        return auxiliary::existing(p, kind).map(CommentTarget::Auxiliary);
    } else if p.eat(RULE) {
        return trigger::existing(p).map(CommentTarget::Rule);
    } else if p.eat(TRIGGER) {
        return trigger::existing(p).map(CommentTarget::Trigger);
    }
    if let Some(name) = p.after(&[LARGE, OBJECT], large_object)? {
        return Ok(CommentTarget::Object { kind: ObjectKind::LargeObject, name });
    }
    if p.eat(POLICY) {
        return trigger::existing(p).map(CommentTarget::Policy);
    }
    if p.eat(COLUMN) {
        let (at, mut parts) = (p.position(), dotted_names(p)?);
        return match parts.pop() {
            Some(column) if !parts.is_empty() => Ok(CommentTarget::Column { table: qualify(parts, at)?, column }),
            _ if p.at(IS) => Err(error!(SYNTAX_ERROR, "column name must be qualified")),
            _ => p.fail(),
        };
    }
    if let Some(constraint) = p.after(&[CONSTRAINT], name)? {
        p.expect(ON)?;
        if p.at(DOMAIN) && is_name(p.peek_ahead(1)) {
            p.advance();
            return Ok(CommentTarget::DomainConstraint { domain: qualified_name(p)?, constraint });
        }
        return Ok(CommentTarget::Constraint { table: qualified_name(p)?, constraint });
    }
    Ok(match p.eat_choice(UNQUALIFIED) {
        Some(kind) => CommentTarget::Object { kind, name: bare_name(p)? },
        None => CommentTarget::Object { kind: qualified_kind(p)?, name: qualified_name(p)? },
    })
}
