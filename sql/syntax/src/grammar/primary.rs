//! The operands of expressions: constants, names, parentheses, CASE, ARRAY and ROW.

use super::name::*;
use super::special_call::builtin_call;
use super::*;

pub fn primary(p: &mut Parser) -> Result<Expr> {
    // Choosing a rule first keeps this frame, which every level of nesting has, small.
    let rule: fn(&mut Parser) -> Result<Expr> = match p.peek() {
        Kind::Word | Kind::QuotedName(_) => named,
        Kind::Char(b'(') => parenthesized,
        Kind::Parameter(_) => parameter,
        Kind::Keyword(NULL | TRUE | FALSE) => literal,
        Kind::Keyword(CASE) => case,
        Kind::Keyword(ARRAY) => array,
        Kind::Keyword(ROW) if p.at_ahead(1, b'(') => row,
        Kind::Keyword(EXISTS) if p.at_ahead(1, b'(') => exists,
        Kind::Keyword(_) if types::at_keyword_constant(p) => types::keyword_constant,
        Kind::Keyword(_) if special_call::at_special_call(p) => special_call::special_call,
        Kind::Keyword(_) => named,
        _ => literal,
    };
    rule(p)
}

fn literal(p: &mut Parser) -> Result<Expr> {
    let at = p.position();
    let done = |literal| Ok(Expr { kind: ExprKind::Literal(literal), at });
    let literal = match p.peek() {
        Kind::String(_) => return done(Literal::String(p.take_text())),
        Kind::Bits(_) => return done(Literal::Bits(p.take_text())),
        Kind::Integer(value) => Literal::Integer(value.into()),
        Kind::Number => operator::number(p.lexeme()),
        Kind::Keyword(NULL) => Literal::Null,
        Kind::Keyword(keyword @ (TRUE | FALSE)) => Literal::Bool(keyword == TRUE),
        _ => return p.fail(),
    };
    p.advance();
    done(literal)
}

fn parameter(p: &mut Parser) -> Result<Expr> {
    let (Kind::Parameter(number), at) = (p.peek(), p.position()) else { return p.fail() };
    p.advance();
    with_indirection(p, Expr { kind: ExprKind::Parameter(number), at })
}

/// Parses a column, a call, or a constant such as `date '2000-01-01'`.
fn named(p: &mut Parser) -> Result<Expr> {
    let (at, first) = (p.position(), p.peek());
    let mut names = vec![text_if(p, is_non_reserved)?];
    while is_name(first) && p.eat(b'.') {
        if p.eat(b'*') {
            return star(p, names, at);
        }
        names.push(label(p)?);
    }
    if (p.at(b'(') || is_string(p.peek())) && (names.len() > 1 || is_function_name(first)) {
        return call::call_or_constant(p, names, at);
    }
    if !is_name(first) {
        return p.fail();
    }
    with_indirection(p, Expr { kind: ExprKind::Column(names), at })
}

fn star(p: &mut Parser, names: Vec<String>, at: u32) -> Result<Expr> {
    if indirection(p)?.is_empty() { Ok(Expr { kind: ExprKind::Star(names), at }) } else { Err(misplaced_star(p)) }
}

fn misplaced_star(p: &Parser) -> Error {
    p.error("improper use of \"*\"")
}

fn with_indirection(p: &mut Parser, expr: Expr) -> Result<Expr> {
    if !p.at(b'.') && !p.at(b'[') {
        return Ok(expr);
    }
    p.deepen(Cost::Link)?;
    Ok(Expr { at: expr.at, kind: ExprKind::Indirection { expr: Box::new(expr), path: indirection(p)? } })
}

pub fn indirection(p: &mut Parser) -> Result<Vec<Indirection>> {
    let mut path = Vec::new();
    loop {
        if p.eat(b'.') {
            path.push(if p.eat(b'*') { Indirection::Star } else { Indirection::Field(label(p)?) });
        } else if p.eat(b'[') {
            path.push(p.nested(Cost::Expression, subscript)?);
        } else if path.iter().rev().skip(1).any(|step| matches!(step, Indirection::Star)) {
            return Err(misplaced_star(p));
        } else {
            return Ok(path);
        }
    }
}

fn subscript(p: &mut Parser) -> Result<Indirection> {
    let step = match (!p.at(b':')).then(|| expr(p)).transpose()? {
        Some(index) if !p.at(b':') => Indirection::Index(index),
        lower => {
            p.advance();
            Indirection::Slice { lower, upper: (!p.at(b']')).then(|| expr(p)).transpose()? }
        }
    };
    p.expect(b']')?;
    Ok(step)
}

pub enum Parenthesized {
    Query(Box<Query>),
    Expr(Expr),
}

/// What follows an opening parenthesis, up to a comma or the closing one.
///
/// Only the token after the inner parentheses tells `((SELECT 1) + 1)` from `((SELECT 1) UNION SELECT 2)`, so both
/// start as an expression.
pub fn contents(p: &mut Parser) -> Result<Parenthesized> {
    if query::starts_query(p, 0) {
        return query::query(p).map(Parenthesized::Query);
    }
    match expr(p)? {
        Expr { kind: ExprKind::Subquery(first), .. } if !p.at(b',') => {
            query::continue_query(p, first).map(Parenthesized::Query)
        }
        other => Ok(Parenthesized::Expr(other)),
    }
}

pub fn rest_of_list(p: &mut Parser, first: Expr) -> Result<Vec<Expr>> {
    let mut list = vec![first];
    while p.eat(b',') {
        list.push(expr(p)?);
    }
    Ok(list)
}

fn parenthesized(p: &mut Parser) -> Result<Expr> {
    let at = p.position();
    p.advance();
    let inside = match contents(p)? {
        Parenthesized::Query(query) => Expr { kind: ExprKind::Subquery(query), at },
        Parenthesized::Expr(first) if p.at(b',') => return implicit_row(p, first, at),
        Parenthesized::Expr(inside) => inside,
    };
    p.expect(b')')?;
    with_indirection(p, inside)
}

fn implicit_row(p: &mut Parser, first: Expr, at: u32) -> Result<Expr> {
    let fields = rest_of_list(p, first)?;
    p.expect(b')')?;
    row_or_overlaps(p, fields, at)
}

fn row(p: &mut Parser) -> Result<Expr> {
    let at = p.position();
    let fields = row_fields(p)?;
    row_or_overlaps(p, fields, at)
}

fn row_fields(p: &mut Parser) -> Result<Vec<Expr>> {
    let explicit = p.eat(ROW);
    p.parenthesized(|p| {
        let fields = if explicit && p.at(b')') { Vec::new() } else { p.list(expr)? };
        if explicit || fields.len() > 1 { Ok(fields) } else { p.fail() }
    })
}

fn row_or_overlaps(p: &mut Parser, mut fields: Vec<Expr>, at: u32) -> Result<Expr> {
    let operator_at = p.position();
    if !p.eat(OVERLAPS) {
        return Ok(Expr { kind: ExprKind::Row(fields), at });
    }
    let right_at = p.position();
    let right = row_fields(p)?;
    for (side, count, at) in [("left", fields.len(), at), ("right", right.len(), right_at)] {
        if count != 2 {
            return Err(error!(SYNTAX_ERROR, "wrong number of parameters on {side} side of OVERLAPS expression").at(at));
        }
    }
    fields.extend(right);
    Ok(Expr { kind: builtin_call("overlaps", fields, operator_at), at: operator_at })
}

fn exists(p: &mut Parser) -> Result<Expr> {
    let at = p.position();
    p.advance();
    Ok(Expr { kind: ExprKind::Exists(p.parenthesized(query::query)?), at })
}

fn array(p: &mut Parser) -> Result<Expr> {
    let at = p.position();
    p.advance();
    let kind = if p.at(b'(') { ExprKind::ArrayQuery(p.parenthesized(query::query)?) } else { brackets(p)?.kind };
    Ok(Expr { kind, at })
}

fn brackets(p: &mut Parser) -> Result<Expr> {
    let at = p.position();
    p.expect(b'[')?;
    let elements = match p.peek() {
        Kind::Char(b']') => Vec::new(),
        Kind::Char(b'[') => p.nested(Cost::Expression, |p| p.list(brackets))?,
        _ => p.list(expr)?,
    };
    p.expect(b']')?;
    Ok(Expr { kind: ExprKind::Array(elements), at })
}

fn case(p: &mut Parser) -> Result<Expr> {
    let at = p.position();
    p.advance();
    let operand = if p.at(WHEN) { None } else { Some(boxed_expr(p)?) };
    let mut branches = Vec::new();
    while branches.is_empty() || p.at(WHEN) {
        let at = p.position();
        p.expect(WHEN)?;
        let when = expr(p)?;
        p.expect(THEN)?;
        branches.push(CaseBranch { when, then: expr(p)?, at });
    }
    let otherwise = p.after(&[ELSE], boxed_expr)?;
    p.expect(END)?;
    Ok(Expr { kind: ExprKind::Case { operand, branches, otherwise }, at })
}

pub fn boxed_expr(p: &mut Parser) -> Result<Box<Expr>> {
    expr(p).map(Box::new)
}
