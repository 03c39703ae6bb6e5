//! Expressions built of operators, by precedence climbing.
//!
//! [`above`] reads an operand, then takes in each following operator that binds more tightly than the one it was
//! called for. In `a + b * c - d`, the call for the right side of `+` takes `* c` and leaves `- d` to its caller.
//! A prefix operator may start any operand, whatever its own precedence: `a = NOT b` is valid.

use std::borrow::Cow;

use super::name::*;
use super::primary::{Parenthesized, contents, primary};
use super::special_call::builtin_call;
use super::*;
use crate::lexer::integer_value;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    Lowest,
    Or,
    And,
    Not,
    Is,
    Comparison,
    /// BETWEEN, IN, LIKE, ILIKE and SIMILAR.
    Membership,
    Other,
    Additive,
    Multiplicative,
    Power,
    At,
    Collate,
    Sign,
    Cast,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Anywhere,
    /// The top of a select list's item, where a last word such as `and` is its label.
    Target,
    /// Where a keyword could start the next clause, as after a column's DEFAULT. Only operators that are symbols,
    /// casts and IS DISTINCT FROM are allowed.
    Restricted,
}

impl Place {
    fn inner(self) -> Place {
        if self == Place::Target { Place::Anywhere } else { self }
    }
}

pub fn expr(p: &mut Parser) -> Result<Expr> {
    above(p, Precedence::Lowest, Place::Anywhere)
}

pub fn target_expr(p: &mut Parser) -> Result<Expr> {
    above(p, Precedence::Lowest, Place::Target)
}

pub fn restricted_expr(p: &mut Parser) -> Result<Expr> {
    above(p, Precedence::Lowest, Place::Restricted)
}

fn above(p: &mut Parser, floor: Precedence, place: Place) -> Result<Expr> {
    p.nested(Cost::Expression, |p| {
        let mut left = operand(p, place.inner())?;
        while let Some(precedence) = next_precedence(p, place).filter(|&next| next > floor) {
            left = infix(p, left, precedence, place.inner())?;
        }
        Ok(left)
    })
}

/// Parses the right side of an operator that does not chain: `a < b < c` is an error.
pub fn unchained(p: &mut Parser, precedence: Precedence, place: Place) -> Result<Expr> {
    let right = above(p, precedence, place);
    if right.is_ok() && next_precedence(p, place) == Some(precedence) { p.fail() } else { right }
}

fn symbol_precedence(kind: Kind) -> Option<Precedence> {
    Some(match kind {
        Kind::Char(b'<' | b'>' | b'=') | Kind::Comparison => Precedence::Comparison,
        Kind::Operator | Kind::Keyword(OPERATOR) => Precedence::Other,
        Kind::Char(b'+' | b'-') => Precedence::Additive,
        Kind::Char(b'*' | b'/' | b'%') => Precedence::Multiplicative,
        Kind::Char(b'^') => Precedence::Power,
        _ => return None,
    })
}

/// Returns the precedence of the next token, if it continues an expression.
fn next_precedence(p: &mut Parser, place: Place) -> Option<Precedence> {
    let Some(keyword) = p.keyword() else {
        return if p.at(Kind::Cast) { Some(Precedence::Cast) } else { symbol_precedence(p.peek()) };
    };
    if place == Place::Target && select::is_bare_label(p.peek()) && select::ends_targets(p.peek_ahead(1)) {
        return None;
    }
    Some(match keyword {
        OPERATOR => Precedence::Other,
        IS => Precedence::Is,
        _ if place == Place::Restricted => return None,
        OR => Precedence::Or,
        AND => Precedence::And,
        ISNULL | NOTNULL => Precedence::Is,
        BETWEEN | IN | LIKE | ILIKE => Precedence::Membership,
        // Without TO, it may belong to `SUBSTRING(a SIMILAR b ESCAPE c)`.
        SIMILAR if p.at_all(&[SIMILAR, TO]) => Precedence::Membership,
        NOT if matches!(p.keyword_ahead(1), Some(BETWEEN | IN | LIKE | ILIKE | SIMILAR)) => Precedence::Membership,
        AT => Precedence::At,
        COLLATE => Precedence::Collate,
        _ => return None,
    })
}

fn operand(p: &mut Parser, place: Place) -> Result<Expr> {
    match p.peek() {
        Kind::Char(b'+' | b'-') => prefix(p, Precedence::Sign, place),
        Kind::Operator => prefix(p, Precedence::Other, place),
        Kind::Keyword(OPERATOR) if p.at_ahead(1, b'(') => prefix(p, Precedence::Other, place),
        Kind::Keyword(NOT | DEFAULT) if place != Place::Restricted => not_or_default(p),
        _ => primary(p),
    }
}

fn not_or_default(p: &mut Parser) -> Result<Expr> {
    let at = p.position();
    if p.eat(DEFAULT) {
        return Ok(Expr { kind: ExprKind::Default, at });
    }
    p.expect(NOT)?;
    Ok(Expr { kind: ExprKind::Not(Box::new(above(p, Precedence::Not, Place::Anywhere)?)), at })
}

fn prefix(p: &mut Parser, precedence: Precedence, place: Place) -> Result<Expr> {
    let (at, is_minus) = (p.position(), p.at(b'-'));
    let op = operator(p)?;
    let right = above(p, precedence, place)?;
    let kind = match &right.kind {
        ExprKind::Literal(literal) if is_minus && let Some(negative) = negate(literal) => ExprKind::Literal(negative),
        _ => ExprKind::Operator { op, left: None, right: Box::new(right) },
    };
    Ok(Expr { kind, at })
}

fn negate(literal: &Literal) -> Option<Literal> {
    match literal {
        Literal::Integer(value) => Some(
            value.checked_neg().map_or_else(|| Literal::Numeric(value.unsigned_abs().to_string()), Literal::Integer),
        ),
        Literal::Numeric(text) => {
            Some(number(&text.strip_prefix('-').map_or_else(|| format!("-{text}"), str::to_owned)))
        }
        _ => None,
    }
}

pub fn number(text: &str) -> Literal {
    integer_value(text).map_or_else(|| Literal::Numeric(text.replace('_', "")), Literal::Integer)
}

pub fn named(name: &'static str) -> Operator {
    Operator { schema: None, name: Cow::Borrowed(name) }
}

/// Parses a symbol, or `OPERATOR(schema.symbol)`.
pub fn operator(p: &mut Parser) -> Result<Operator> {
    if !p.eat(OPERATOR) {
        return symbol(p);
    }
    p.parenthesized(qualified_symbol)
}

pub fn qualified_symbol(p: &mut Parser) -> Result<Operator> {
    let mut schema = None;
    while let Some(part) = optional_name(p) {
        if schema.replace(part.into()).is_some() {
            return p.unsupported("a database name before an operator");
        }
        p.expect(b'.')?;
    }
    Ok(Operator { schema, ..symbol(p)? })
}

fn symbol(p: &mut Parser) -> Result<Operator> {
    const COMMON: [&str; 10] = ["=", "+", "-", "*", "/", "<", ">", "<=", ">=", "<>"];
    if symbol_precedence(p.peek()).is_none() {
        return p.fail();
    }
    let text = if p.lexeme() == "!=" { "<>" } else { p.lexeme() };
    p.advance();
    Ok(match COMMON.iter().find(|&&common| common == text) {
        Some(common) => named(common),
        None => Operator { schema: None, name: Cow::Owned(text.to_owned()) },
    })
}

fn infix(p: &mut Parser, left: Expr, precedence: Precedence, place: Place) -> Result<Expr> {
    if precedence <= Precedence::And {
        return connective(p, left, precedence);
    }
    p.deepen(Cost::Link)?;
    let (at, left) = (p.position(), Box::new(left));
    let kind = match precedence {
        Precedence::Is => predicate::is(p, left, place),
        Precedence::Membership => predicate::membership(p, left),
        Precedence::At => at_time_zone(p, *left),
        Precedence::Collate | Precedence::Cast => cast_or_collate(p, left),
        _ => binary(p, left, precedence, place),
    };
    kind.map(|kind| Expr { kind, at })
}

/// AND and OR join the list on their left, so that a long chain stays flat.
fn connective(p: &mut Parser, mut left: Expr, precedence: Precedence) -> Result<Expr> {
    let at = p.position();
    p.advance();
    if let (ExprKind::And(terms), Precedence::And) | (ExprKind::Or(terms), Precedence::Or) =
        (&mut left.kind, precedence)
    {
        terms.push(above(p, precedence, Place::Anywhere)?);
        return Ok(left);
    }
    p.deepen(Cost::Branch)?;
    let terms = vec![left, above(p, precedence, Place::Anywhere)?];
    Ok(Expr { kind: if precedence == Precedence::And { ExprKind::And(terms) } else { ExprKind::Or(terms) }, at })
}

fn binary(p: &mut Parser, left: Box<Expr>, precedence: Precedence, place: Place) -> Result<ExprKind> {
    let op = operator(p)?;
    if place != Place::Restricted && p.at_any(&[ANY, SOME, ALL]) {
        return quantified(p, left, op);
    }
    let read = if precedence == Precedence::Comparison { unchained } else { above };
    Ok(ExprKind::Operator { op, left: Some(left), right: Box::new(read(p, precedence, place)?) })
}

/// Parses `ANY (...)`, `SOME (...)` or `ALL (...)`.
pub fn quantified(p: &mut Parser, left: Box<Expr>, op: Operator) -> Result<ExprKind> {
    let quantifier = if p.at(ALL) { Quantifier::All } else { Quantifier::Any };
    p.advance();
    Ok(match p.parenthesized(contents)? {
        Parenthesized::Query(query) => ExprKind::QuantifiedQuery { left, op, quantifier, query },
        Parenthesized::Expr(array) => ExprKind::QuantifiedArray { left, op, quantifier, array: Box::new(array) },
    })
}

fn cast_or_collate(p: &mut Parser, expr: Box<Expr>) -> Result<ExprKind> {
    if p.eat(COLLATE) {
        return Ok(ExprKind::Collate { expr, collation: Box::new(qualified_name(p)?) });
    }
    p.expect(Kind::Cast)?;
    Ok(ExprKind::Cast { expr, to: Box::new(type_name(p)?) })
}

fn at_time_zone(p: &mut Parser, time: Expr) -> Result<ExprKind> {
    let at = p.position();
    p.deepen(Cost::Branch)?;
    if p.eat_all(&[AT, LOCAL]) {
        return Ok(builtin_call("timezone", vec![time], at));
    }
    p.expect_all(&[AT, TIME, ZONE])?;
    Ok(builtin_call("timezone", vec![above(p, Precedence::At, Place::Anywhere)?, time], at))
}
