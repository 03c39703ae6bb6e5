//! CREATE, ALTER and DROP of the auxiliary objects.

use super::name::*;
use super::*;

pub const KINDS: &[(&[Keyword], AuxiliaryKind)] = &[
    (&[OPERATOR], AuxiliaryKind::Operator),
    (&[CAST], AuxiliaryKind::Cast),
    (&[STATISTICS], AuxiliaryKind::Statistics),
    (&[EVENT, TRIGGER], AuxiliaryKind::EventTrigger),
    (&[FOREIGN, DATA, WRAPPER], AuxiliaryKind::Wrapper),
    (&[SERVER], AuxiliaryKind::Server),
    (&[PUBLICATION], AuxiliaryKind::Publication),
    (&[TABLESPACE], AuxiliaryKind::Tablespace),
];

/// Parses what follows the kind.
pub fn create(p: &mut Parser, kind: AuxiliaryKind) -> Result<Statement> {
    Ok(Statement::Auxiliary(Box::new(match kind {
        AuxiliaryKind::Operator => {
            AuxiliaryStatement::CreateOperator { name: operator_name(p)?, attributes: aggregate::attributes(p)? }
        }
        AuxiliaryKind::Cast => AuxiliaryStatement::CreateCast(Box::new(cast(p)?)),
        AuxiliaryKind::Statistics => AuxiliaryStatement::CreateStatistics(statistics(p)?),
        AuxiliaryKind::EventTrigger => AuxiliaryStatement::CreateEventTrigger(event_trigger(p)?),
        AuxiliaryKind::Wrapper => external::create_wrapper(p)?,
        AuxiliaryKind::Server => AuxiliaryStatement::CreateServer(external::create_server(p)?),
        AuxiliaryKind::Publication => AuxiliaryStatement::CreatePublication(external::create_publication(p)?),
        AuxiliaryKind::Tablespace => AuxiliaryStatement::CreateTablespace(external::create_tablespace(p)?),
        AuxiliaryKind::UserMapping | AuxiliaryKind::PublishedTable | AuxiliaryKind::PublishedSchema => return p.fail(),
    })))
}

fn operator_name(p: &mut Parser) -> Result<QualifiedName> {
    let (at, mut parts) = (p.position(), Vec::new());
    while let Some(part) = optional_name(p) {
        parts.push(part);
        p.expect(b'.')?;
    }
    parts.push(operator::operator(p)?.name.into());
    qualify(parts, at)
}

fn cast_types(p: &mut Parser) -> Result<(TypeName, TypeName)> {
    p.parenthesized(|p| Ok((type_name(p)?, p.expect(AS).and_then(|()| type_name(p))?)))
}

fn cast(p: &mut Parser) -> Result<CreateCast> {
    const CONTEXTS: &[(&[Keyword], CastContext)] =
        &[(&[AS, IMPLICIT], CastContext::Implicit), (&[AS, ASSIGNMENT], CastContext::Assignment)];
    let (from, to) = cast_types(p)?;
    let method = if p.eat_all(&[WITH, FUNCTION]) {
        CastMethod::Function(routine::existing(p, ObjectKind::Function)?)
    } else if p.eat_all(&[WITH, INOUT]) {
        CastMethod::InOut
    } else {
        p.expect_all(&[WITHOUT, FUNCTION]).map(|()| CastMethod::Binary)?
    };
    Ok(CreateCast { from, to, method, context: p.eat_choice(CONTEXTS).unwrap_or(CastContext::Explicit) })
}

fn statistics(p: &mut Parser) -> Result<CreateStatistics> {
    let if_not_exists = if_not_exists(p);
    let own_name = (if_not_exists || !p.at(ON) && !p.at(b'(')).then(|| qualified_name(p)).transpose()?;
    let kinds = p.optional_list(name)?;
    p.expect(ON)?;
    let keys = p.list(|p| match p.at(b'(') {
        true => p.parenthesized(expr),
        false if is_name(p.peek()) && !p.at_ahead(1, b'(') && !p.at_ahead(1, b'.') => {
            ident(p).map(|it| Expr { kind: ExprKind::Column(vec![it.name]), at: it.at })
        }
        false => p.nested(Cost::Clause, call::function),
    })?;
    p.expect(FROM)?;
    Ok(CreateStatistics { name: own_name, if_not_exists, kinds, keys, from: p.list(from::from_item)? })
}

fn event_trigger(p: &mut Parser) -> Result<CreateEventTrigger> {
    let own_name = name(p)?;
    p.expect(ON)?;
    let (event, mut filters) = (label(p)?, Vec::new());
    while p.eat(if filters.is_empty() { WHEN } else { AND }) {
        let variable = name(p)?;
        p.expect(IN)?;
        filters.push((variable, p.parenthesized_list(string)?));
    }
    p.expect(EXECUTE)?;
    p.expect_choice(&routine::KINDS[..2])?;
    let function = routine::function_name(p)?;
    p.parenthesized(|_| Ok(CreateEventTrigger { name: own_name, event, filters, function }))
}

pub fn existing(p: &mut Parser, kind: AuxiliaryKind) -> Result<AuxiliaryName> {
    match kind {
        AuxiliaryKind::Operator => {
            let name = operator_name(p)?;
            let operand = |p: &mut Parser| (!p.eat(NONE)).then(|| type_name(p)).transpose();
            p.parenthesized(|p| {
                let left = operand(p)?;
                if p.at(b')') {
                    let hint = "Use NONE to denote the missing argument of a unary operator.";
                    return Err(error!(SYNTAX_ERROR, "missing argument").hint(hint).at(p.position()));
                }
                p.expect(b',')?;
                let right = operand(p)?.ok_or_else(|| error!(SYNTAX_ERROR, "postfix operators are not supported"))?;
                Ok(AuxiliaryName::Operator { name, left, right })
            })
        }
        AuxiliaryKind::Cast => cast_types(p).map(|(from, to)| AuxiliaryName::Cast { from, to }),
        AuxiliaryKind::Statistics => qualified_name(p).map(AuxiliaryName::Statistics),
        _ => Ok(AuxiliaryName::Bare(kind, name(p)?)),
    }
}

/// Parses what follows the kind.
pub fn alter(p: &mut Parser, kind: AuxiliaryKind) -> Result<Statement> {
    use AuxiliaryKind as Of;
    const FIRINGS: &[(&[Keyword], Firing)] = &[
        (&[ENABLE, REPLICA], Firing::Replica),
        (&[ENABLE, ALWAYS], Firing::Always),
        (&[ENABLE], Firing::Origin),
        (&[DISABLE], Firing::Disabled),
    ];
    let (if_exists, altered) = (kind == Of::Statistics && if_exists(p), existing(p, kind)?);
    let change = match kind {
        Of::Statistics if p.eat_all(&[SET, STATISTICS]) => {
            AuxiliaryChange::Target(if p.eat(DEFAULT) { -1 } else { signed_integer(p)? })
        }
        _ if if_exists || kind == Of::Cast => return p.fail(),
        _ if p.eat_all(&[OWNER, TO]) => AuxiliaryChange::Owner(role::role_spec(p)?),
        _ if kind != Of::Operator && p.eat_all(&[RENAME, TO]) => AuxiliaryChange::Rename(name(p)?),
        Of::Statistics | Of::Operator if p.eat_all(&[SET, SCHEMA]) => AuxiliaryChange::SetSchema(name(p)?),
        Of::Operator if p.eat(SET) => AuxiliaryChange::Attributes(aggregate::attributes(p)?),
        Of::EventTrigger => AuxiliaryChange::Firing(p.expect_choice(FIRINGS)?),
        Of::Wrapper if let AuxiliaryName::Bare(_, name) = &altered => {
            let statement = AuxiliaryStatement::AlterWrapper(name.clone(), external::wrapper_change(p)?);
            return Ok(Statement::Auxiliary(Box::new(statement)));
        }
        Of::Server => external::server_change(p)?,
        Of::Publication => external::publication_change(p)?,
        Of::Tablespace if p.eat(SET) => AuxiliaryChange::SetOptions(option::storage_options(p)?),
        Of::Tablespace if p.eat(RESET) => AuxiliaryChange::ResetOptions(option::storage_options(p)?),
        _ => return p.fail(),
    };
    Ok(Statement::Auxiliary(Box::new(AuxiliaryStatement::Alter { name: altered, if_exists, change })))
}

/// Parses what follows the kind.
pub fn drop(p: &mut Parser, kind: AuxiliaryKind) -> Result<Statement> {
    let (if_exists, names) = (if_exists(p), p.list(|p| existing(p, kind))?);
    Ok(Statement::Auxiliary(Box::new(AuxiliaryStatement::Drop { kind, names, if_exists, behavior: drop_behavior(p) })))
}
