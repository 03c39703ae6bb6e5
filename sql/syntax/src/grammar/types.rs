//! Type names, and the SQL standard's spellings of them.

use super::name::*;
use super::*;
use crate::ast::interval_mask as mask;

pub fn type_name(p: &mut Parser) -> Result<TypeName> {
    p.refuse(&[(&[SETOF], "SETOF")])?;
    let mut name = simple_type(p)?;
    if p.eat(ARRAY) {
        name.array_dimensions = 1;
        if p.eat(b'[') {
            integer(p)?;
            p.expect(b']')?;
        }
        return Ok(name);
    }
    while p.eat(b'[') {
        if let Kind::Integer(_) = p.peek() {
            p.advance();
        }
        p.expect(b']')?;
        name.array_dimensions += 1;
    }
    Ok(name)
}

/// Parses a type that is not an array.
pub fn simple_type(p: &mut Parser) -> Result<TypeName> {
    if !at_keyword_type(p) {
        let name = qualified_name_if(p, is_function_name)?;
        return Ok(TypeName { name, modifiers: modifiers(p)?, array_dimensions: 0 });
    }
    let mut name = keyword_type(p)?;
    if name.modifiers.is_empty() {
        match name.name.name.as_str() {
            "bpchar" | "bit" => name.modifiers.push(1),
            "interval" => name.modifiers = interval_fields(p)?,
            _ => {}
        }
    }
    Ok(name)
}

fn at_keyword_type(p: &Parser) -> bool {
    p.at_any(&[
        INT, INTEGER, SMALLINT, BIGINT, REAL, FLOAT, DECIMAL, DEC, NUMERIC, BOOLEAN, BIT, CHARACTER, CHAR, NCHAR,
        NATIONAL, VARCHAR, TIMESTAMP, TIME, INTERVAL, JSON,
    ]) || (p.at(DOUBLE) && p.at_ahead(1, PRECISION))
}

/// Returns whether `timestamp`, say, starts a constant here rather than naming a column.
pub fn at_keyword_constant(p: &Parser) -> bool {
    let continues = match (p.keyword(), p.peek_ahead(1)) {
        (Some(JSON), Kind::Char(b'(')) => false,
        (_, Kind::String(_) | Kind::Char(b'(')) | (Some(DOUBLE), _) => true,
        (Some(BIT | CHARACTER | CHAR | NCHAR), Kind::Keyword(VARYING)) => true,
        (Some(NATIONAL), Kind::Keyword(CHARACTER | CHAR)) => true,
        (Some(TIME | TIMESTAMP), Kind::Keyword(WITH | WITHOUT)) => p.at_ahead(2, TIME),
        _ => false,
    };
    continues && at_keyword_type(p)
}

/// `timestamp '...'` or `interval '1' day`. Here `char` has no length limit.
pub fn keyword_constant(p: &mut Parser) -> Result<Expr> {
    let mut to = keyword_type(p)?;
    let text = string_literal(p)?;
    if to.name.name == "interval" && to.modifiers.is_empty() {
        to.modifiers = interval_fields(p)?;
    }
    Ok(constant(to, text))
}

pub fn string_literal(p: &mut Parser) -> Result<Expr> {
    Ok(Expr { at: p.position(), kind: ExprKind::Literal(Literal::String(string(p)?)) })
}

pub fn constant(to: TypeName, text: Expr) -> Expr {
    Expr { at: to.name.at, kind: ExprKind::Cast { expr: Box::new(text), to: Box::new(to) } }
}

fn keyword_type(p: &mut Parser) -> Result<TypeName> {
    let (at, keyword) = (p.position(), p.keyword());
    p.advance();
    let (name, modifiers) = match keyword {
        Some(INT | INTEGER) => ("int4", Vec::new()),
        Some(SMALLINT) => ("int2", Vec::new()),
        Some(BIGINT) => ("int8", Vec::new()),
        Some(REAL) => ("float4", Vec::new()),
        Some(BOOLEAN) => ("bool", Vec::new()),
        Some(JSON) => ("json", Vec::new()),
        Some(DOUBLE) if p.eat(PRECISION) => ("float8", Vec::new()),
        Some(FLOAT) => (float_type(p)?, Vec::new()),
        Some(DECIMAL | DEC | NUMERIC) => ("numeric", modifiers(p)?),
        Some(BIT) => (if p.eat(VARYING) { "varbit" } else { "bit" }, modifiers(p)?),
        Some(NATIONAL) if !p.eat_any(&[CHARACTER, CHAR]) => return p.fail(),
        Some(NATIONAL | CHARACTER | CHAR | NCHAR | VARCHAR) => {
            let varying = keyword == Some(VARCHAR) || p.eat(VARYING);
            (if varying { "varchar" } else { "bpchar" }, Vec::from_iter(precision(p)?))
        }
        Some(TIMESTAMP) => time_type(p, "timestamp", "timestamptz")?,
        Some(TIME) => time_type(p, "time", "timetz")?,
        Some(INTERVAL) => ("interval", precision(p)?.map_or(Vec::new(), |digits| vec![mask::FULL_RANGE, digits])),
        _ => return p.fail(),
    };
    Ok(TypeName { name: QualifiedName::builtin(name, at), modifiers, array_dimensions: 0 })
}

fn float_type(p: &mut Parser) -> Result<&'static str> {
    if !p.eat(b'(') {
        return Ok("float8");
    }
    let (at, bits) = (p.position(), integer(p)?);
    p.expect(b')')?;
    let rule = match bits {
        1..=24 => return Ok("float4"),
        25..=53 => return Ok("float8"),
        0 => "at least 1 bit",
        _ => "less than 54 bits",
    };
    Err(error!(INVALID_PARAMETER_VALUE, "precision for type float must be {rule}").at(at))
}

fn time_type(p: &mut Parser, plain: &'static str, zoned: &'static str) -> Result<(&'static str, Vec<i32>)> {
    let modifiers = Vec::from_iter(precision(p)?);
    let name = if p.at(WITH) && p.at_ahead(1, TIME) { zoned } else { plain };
    if p.at_ahead(1, TIME) && p.eat_any(&[WITH, WITHOUT]) {
        p.expect_all(&[TIME, ZONE])?;
    }
    Ok((name, modifiers))
}

/// Returns the modifiers that `DAY TO SECOND(3)` and the like stand for, if they come next.
pub fn interval_fields(p: &mut Parser) -> Result<Vec<i32>> {
    const FIELDS: &[(&[Keyword], i32)] = &[
        (&[YEAR, TO, MONTH], mask::YEAR | mask::MONTH),
        (&[DAY, TO, HOUR], mask::DAY | mask::HOUR),
        (&[DAY, TO, MINUTE], mask::DAY | mask::HOUR | mask::MINUTE),
        (&[DAY, TO, SECOND], mask::DAY | mask::HOUR | mask::MINUTE | mask::SECOND),
        (&[HOUR, TO, MINUTE], mask::HOUR | mask::MINUTE),
        (&[HOUR, TO, SECOND], mask::HOUR | mask::MINUTE | mask::SECOND),
        (&[MINUTE, TO, SECOND], mask::MINUTE | mask::SECOND),
        (&[YEAR], mask::YEAR),
        (&[MONTH], mask::MONTH),
        (&[DAY], mask::DAY),
        (&[HOUR], mask::HOUR),
        (&[MINUTE], mask::MINUTE),
        (&[SECOND], mask::SECOND),
    ];
    let mut modifiers = Vec::from_iter(p.eat_choice(FIELDS));
    if modifiers.first().is_some_and(|fields| fields & mask::SECOND != 0) {
        modifiers.extend(precision(p)?);
    }
    Ok(modifiers)
}

fn modifiers(p: &mut Parser) -> Result<Vec<i32>> {
    let list = p.nested(Cost::Expression, |p| p.optional_list(expr))?;
    list.iter().map(modifier).collect()
}

/// The grammar takes any expression as a modifier, but every type that tuplock has wants an integer.
pub fn modifier(expr: &Expr) -> Result<i32> {
    let text = match &expr.kind {
        ExprKind::Literal(Literal::Integer(value)) => {
            let out_of_range =
                |_| error!(NUMERIC_VALUE_OUT_OF_RANGE, "value \"{value}\" is out of range for type integer");
            return i32::try_from(*value).map_err(out_of_range);
        }
        ExprKind::Literal(Literal::Numeric(text) | Literal::String(text)) => text,
        ExprKind::Column(names) if names.len() == 1 => &names[0],
        _ => return Err(error!(SYNTAX_ERROR, "type modifiers must be simple constants or identifiers").at(expr.at)),
    };
    let invalid = |_| error!(INVALID_TEXT_REPRESENTATION, "invalid input syntax for type integer: \"{text}\"");
    text.trim().parse().map_err(invalid)
}
