//! CREATE AGGREGATE, and the list of attributes that it shares with CREATE OPERATOR.

use super::name::*;
use super::*;

/// Parses what follows AGGREGATE.
pub fn create(p: &mut Parser, or_replace: bool) -> Result<Statement> {
    let name = routine::function_name(p)?;
    let is_old_syntax = p.at_ahead(2, b'=');
    let (parameters, direct) = if is_old_syntax { None } else { Some(parameters(p)?) }.unzip();
    let (direct, attributes) = (direct.flatten(), attributes(p)?);
    Ok(Statement::CreateAggregate(Box::new(CreateAggregate { or_replace, name, parameters, direct, attributes })))
}

/// Returns all parameters, and how many stand before `ORDER BY` if that is written.
pub fn parameters(p: &mut Parser) -> Result<(Vec<Parameter>, Option<usize>)> {
    p.parenthesized(|p| {
        if p.eat(b'*') {
            return Ok((Vec::new(), None));
        }
        let mut all = if p.at(ORDER) { Vec::new() } else { p.list(input)? };
        let (direct, sorted) = (all.len(), p.list_after(&[ORDER, BY], input)?);
        let Some(first) = sorted.first() else { return Ok((all, None)) };
        match all.last().filter(|it| it.mode == ParameterMode::Variadic) {
            None => all.extend(sorted),
            // One parameter then stands for both lists.
            Some(last) if sorted.len() == 1 && first.mode == last.mode && is_same_type(&first.ty, &last.ty) => {}
            Some(_) => {
                let message = "an ordered-set aggregate with a VARIADIC direct argument must have one VARIADIC \
                               aggregated argument of the same data type";
                return Err(error!(FEATURE_NOT_SUPPORTED, "{message}").at(first.at));
            }
        }
        Ok((all, Some(direct)))
    })
}

fn is_same_type(one: &DeclaredType, other: &DeclaredType) -> bool {
    matches!((one, other), (DeclaredType::Named(one), DeclaredType::Named(other))
        if (&one.name.name, one.array_dimensions) == (&other.name.name, other.array_dimensions))
}

fn input(p: &mut Parser) -> Result<Parameter> {
    let parameter = routine::parameter(p)?;
    if parameter.mode.is_output() {
        return Err(error!(FEATURE_NOT_SUPPORTED, "aggregates cannot have output arguments").at(parameter.at));
    }
    Ok(parameter)
}

pub fn attributes(p: &mut Parser) -> Result<Vec<Attribute>> {
    p.parenthesized_list(|p| {
        let name = label(p)?;
        let value = if p.eat(b'=') && !p.eat(NONE) { Some(value(p, &name.to_ascii_lowercase())?) } else { None };
        Ok(Attribute { name, value })
    })
}

fn value(p: &mut Parser, attribute: &str) -> Result<AttributeValue> {
    let (at, stem) = (p.position(), attribute.trim_end_matches('1'));
    let names_type = stem.ends_with("type") || stem.ends_with("arg");
    let names_function = stem.ends_with("func") || ["function", "procedure", "restrict", "join"].contains(&stem);
    let names_operator = ["sortop", "commutator", "negator", "sort", "sort2", "ltcmp", "gtcmp"].contains(&stem);
    Ok(if is_string(p.peek()) {
        let text = p.take_text();
        let name = QualifiedName::bare(&text, at);
        match () {
            () if names_type => AttributeValue::Type(TypeName { name, modifiers: Vec::new(), array_dimensions: 0 }),
            () if names_function || names_operator => AttributeValue::Name(name),
            () => AttributeValue::Text(text),
        }
    } else if names_type && !p.at(ANY) {
        AttributeValue::Type(type_name(p)?)
    } else if names_function {
        let name = qualified_name_if(p, is_non_reserved)?;
        // PostgreSQL reads this as a type, and drops its modifiers.
        p.optional_list(type_name)?;
        AttributeValue::Name(name)
    } else if names_operator {
        let Operator { schema, name } = operator::operator(p)?;
        AttributeValue::Name(QualifiedName { schema: schema.map(String::from), ..QualifiedName::bare(name, at) })
    } else if option::at_number(p) {
        AttributeValue::Text(option::signed_number(p)?.to_string())
    } else {
        AttributeValue::Text(label(p)?)
    })
}
