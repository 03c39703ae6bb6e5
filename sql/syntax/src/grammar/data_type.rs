//! CREATE and ALTER of types and domains.

use super::name::*;
use super::*;

pub const KINDS: &[(&[Keyword], ObjectKind)] = &[(&[TYPE], ObjectKind::Type), (&[DOMAIN], ObjectKind::Domain)];

/// Starts at TYPE or DOMAIN.
pub fn create(p: &mut Parser) -> Result<Statement> {
    let (kind, name) = (p.expect_choice(KINDS)?, qualified_name(p)?);
    let definition = if kind == ObjectKind::Domain {
        p.eat(AS);
        let mut column = column(Ident { name: "value".into(), at: name.at }, type_name(p)?);
        constraint::domain_constraints(p, &mut column)?;
        TypeDefinition::Domain(Box::new(column))
    } else if p.at_statement_end() || p.at(b'(') {
        return p.unsupported("base types");
    } else {
        p.expect(AS)?;
        if p.eat(RANGE) {
            let mut options = Box::<RangeOptions>::default();
            p.parenthesized_list(|p| range_option(p, &mut options))?;
            TypeDefinition::Range(options)
        } else if p.eat(ENUM) {
            TypeDefinition::Enum(items(p, string)?)
        } else {
            TypeDefinition::Composite(items(p, attribute)?)
        }
    };
    Ok(Statement::CreateType(Box::new(CreateType { name, definition })))
}

fn range_option(p: &mut Parser, options: &mut RangeOptions) -> Result<()> {
    let (at, name) = (p.position(), label(p)?);
    if !p.eat(b'=') {
        return Err(error!(SYNTAX_ERROR, "{name} requires a parameter"));
    }
    let value = match p.peek() {
        Kind::String(_) => {
            TypeName { name: QualifiedName::bare(&string(p)?, at), modifiers: Vec::new(), array_dimensions: 0 }
        }
        _ => type_name(p)?,
    };
    let is_repeated = match name.as_str() {
        "subtype" => options.subtype.replace(value).is_some(),
        "subtype_opclass" => options.operator_class.replace(value.name).is_some(),
        "collation" => options.collation.replace(value.name).is_some(),
        "canonical" => options.canonical.replace(value.name).is_some(),
        "subtype_diff" => options.difference.replace(value.name).is_some(),
        "multirange_type_name" => options.multirange.replace(value.name).is_some(),
        _ => return Err(error!(SYNTAX_ERROR, "type attribute \"{name}\" not recognized")),
    };
    if is_repeated { Err(option::redundant_option(at)) } else { Ok(()) }
}

/// Parses a list in parentheses that may be empty.
fn items<T>(p: &mut Parser, item: fn(&mut Parser) -> Result<T>) -> Result<Vec<T>> {
    p.parenthesized(|p| if p.at(b')') { Ok(Vec::new()) } else { p.list(item) })
}

fn column(name: Ident, type_name: TypeName) -> ColumnDefinition {
    ColumnDefinition {
        name,
        type_name,
        storage: None,
        compression: None,
        foreign_options: Vec::new(),
        collation: None,
        constraints: Vec::new(),
    }
}

fn attribute(p: &mut Parser) -> Result<ColumnDefinition> {
    let column = column(ident(p)?, type_name(p)?);
    Ok(ColumnDefinition { collation: p.after(&[COLLATE], qualified_name)?, ..column })
}

/// Starts at TYPE or DOMAIN.
pub fn alter(p: &mut Parser) -> Result<Statement> {
    let (kind, subject) = (p.expect_choice(KINDS)?, qualified_name(p)?);
    let change = if p.eat_all(&[RENAME, TO]) {
        TypeChange::Rename(name(p)?)
    } else if p.eat_all(&[SET, SCHEMA]) {
        TypeChange::SetSchema(name(p)?)
    } else if p.eat_all(&[OWNER, TO]) {
        TypeChange::Owner(role::role_spec(p)?)
    } else if kind == ObjectKind::Domain {
        domain_change(p)?
    } else {
        type_change(p)?
    };
    Ok(Statement::AlterType(Box::new(AlterType { kind, name: subject, change })))
}

fn to(p: &mut Parser, rule: fn(&mut Parser) -> Result<String>) -> Result<String> {
    p.expect(TO)?;
    rule(p)
}

fn type_change(p: &mut Parser) -> Result<TypeChange> {
    let at = p.position();
    Ok(if p.eat_all(&[ADD, VALUE]) {
        let (if_not_exists, label) = (if_not_exists(p), string(p)?);
        let side = p.eat_choice(&[(&[BEFORE], Side::Before), (&[AFTER], Side::After)]);
        let neighbor = side.map(|side| string(p).map(|label| (side, label))).transpose()?;
        TypeChange::AddValue { label, if_not_exists, neighbor }
    } else if p.eat_all(&[RENAME, VALUE]) {
        TypeChange::RenameValue { from: string(p)?, to: to(p, string)? }
    } else if p.eat_all(&[DROP, VALUE]) {
        string(p)?;
        return Err(error!(FEATURE_NOT_SUPPORTED, "dropping an enum value is not implemented").at(at));
    } else if p.eat_all(&[RENAME, ATTRIBUTE]) {
        let change = RelationChange::RenameColumn { from: name(p)?, to: to(p, name)? };
        TypeChange::Attributes(change, drop_behavior(p))
    } else if p.at(SET) && p.at_ahead(1, b'(') {
        return p.unsupported("base types");
    } else {
        let (actions, behaviors): (_, Vec<_>) = p.list(attribute_action)?.into_iter().unzip();
        let strictest = behaviors.into_iter().find(|it| *it != DropBehavior::Cascade);
        TypeChange::Attributes(RelationChange::Actions(actions), strictest.unwrap_or(DropBehavior::Cascade))
    })
}

fn attribute_action(p: &mut Parser) -> Result<(AlterAction, DropBehavior)> {
    if p.eat_all(&[DROP, ATTRIBUTE]) {
        let (if_exists, column, behavior) = (if_exists(p), name(p)?, drop_behavior(p));
        return Ok((AlterAction::DropColumn { if_exists, column, behavior }, behavior));
    }
    let action = if p.eat_all(&[ADD, ATTRIBUTE]) {
        AlterAction::AddColumn { column: Box::new(attribute(p)?), if_not_exists: false }
    } else {
        p.expect_all(&[ALTER, ATTRIBUTE])?;
        let column = ident(p)?;
        p.eat_all(&[SET, DATA]);
        p.expect(TYPE)?;
        let (type_name, collation) = (Box::new(type_name(p)?), p.after(&[COLLATE], qualified_name)?);
        AlterAction::AlterColumn { column, change: ColumnChange::Type { type_name, collation, using: None } }
    };
    Ok((action, drop_behavior(p)))
}

fn domain_change(p: &mut Parser) -> Result<TypeChange> {
    let at = p.position();
    let constraint = |name, kind| constraint::new_constraint(name, kind, at);
    let not_null = ConstraintKind::NotNull { column: "value".into() };
    Ok(if p.eat_all(&[SET, DEFAULT]) {
        TypeChange::SetDefault(Some(expr(p)?))
    } else if p.eat_all(&[DROP, DEFAULT]) {
        TypeChange::SetDefault(None)
    } else if p.eat_all(&[SET, NOT, NULL]) {
        TypeChange::AddConstraint(constraint(None, not_null))
    } else if p.eat_all(&[DROP, NOT, NULL]) {
        TypeChange::DropNotNull
    } else if p.eat_all(&[DROP, CONSTRAINT]) {
        TypeChange::DropConstraint { if_exists: if_exists(p), name: name(p)?, behavior: drop_behavior(p) }
    } else if p.eat_all(&[RENAME, CONSTRAINT]) {
        TypeChange::RenameConstraint { from: name(p)?, to: to(p, name)? }
    } else if p.eat_all(&[VALIDATE, CONSTRAINT]) {
        TypeChange::ValidateConstraint(name(p)?)
    } else {
        p.expect(ADD)?;
        let name = p.after(&[CONSTRAINT], name)?;
        if p.eat_all(&[NOT, NULL]) {
            return Ok(TypeChange::AddConstraint(constraint(name, not_null)));
        }
        p.expect(CHECK)?;
        let check = constraint(name, ConstraintKind::Check(p.parenthesized(expr)?));
        let at = p.position();
        if let Some(mark) = p.eat_choice(&[(&[ENFORCED], "ENFORCED"), (&[NOT, ENFORCED], "NOT ENFORCED")]) {
            return Err(error!(FEATURE_NOT_SUPPORTED, "CHECK constraints cannot be marked {mark}").at(at));
        }
        TypeChange::AddConstraint(Constraint { not_valid: p.eat_all(&[NOT, VALID]), ..check })
    })
}
