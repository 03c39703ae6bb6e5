//! The tests that follow an expression: IS, BETWEEN, IN, LIKE and SIMILAR TO.

use super::operator::*;
use super::primary::{Parenthesized, contents, rest_of_list};
use super::special_call::{builtin_call, normal_form};
use super::*;

fn negate_if(p: &mut Parser, negated: bool, kind: ExprKind, at: u32) -> Result<ExprKind> {
    if !negated {
        return Ok(kind);
    }
    p.deepen(Cost::Link)?;
    Ok(ExprKind::Not(Box::new(Expr { kind, at })))
}

pub fn is(p: &mut Parser, expr: Box<Expr>, place: Place) -> Result<ExprKind> {
    const TESTS: &[(&[Keyword], IsTest)] =
        &[(&[NULL], IsTest::Null), (&[TRUE], IsTest::True), (&[FALSE], IsTest::False), (&[UNKNOWN], IsTest::Unknown)];
    let at = p.position();
    if let Some(negated) = p.eat_choice(&[(&[ISNULL], false), (&[NOTNULL], true)]) {
        return Ok(ExprKind::Is { expr, test: IsTest::Null, negated });
    }
    p.expect(IS)?;
    let negated = p.eat(NOT);
    if p.eat_all(&[DISTINCT, FROM]) {
        return Ok(distinct(expr, Box::new(unchained(p, Precedence::Is, place)?), negated));
    }
    if p.eat(DOCUMENT) {
        p.deepen(Cost::Branch)?;
        return negate_if(p, negated, builtin_call("xmlisdocument", vec![*expr], at), at);
    }
    if place == Place::Restricted {
        return p.fail();
    }
    if p.eat(JSON) {
        p.deepen(Cost::Branch)?;
        let test = json::is_json(p, *expr);
        return negate_if(p, negated, test, at);
    }
    match p.eat_choice(TESTS) {
        Some(test) => Ok(ExprKind::Is { expr, test, negated }),
        None => normalized(p, *expr, negated, at),
    }
}

fn distinct(left: Box<Expr>, right: Box<Expr>, negated: bool) -> ExprKind {
    let expr = match (&left.kind, &right.kind) {
        (_, ExprKind::Literal(Literal::Null)) => left,
        (ExprKind::Literal(Literal::Null), _) => right,
        _ => return ExprKind::IsDistinct { left, right, negated },
    };
    ExprKind::Is { expr, test: IsTest::Null, negated: !negated }
}

fn normalized(p: &mut Parser, text: Expr, negated: bool, at: u32) -> Result<ExprKind> {
    let mut args = vec![text];
    if !p.at(NORMALIZED) {
        args.push(normal_form(p)?);
    }
    p.expect(NORMALIZED)?;
    p.deepen(Cost::Branch)?;
    negate_if(p, negated, builtin_call("is_normalized", args, at), at)
}

pub fn membership(p: &mut Parser, left: Box<Expr>) -> Result<ExprKind> {
    let at = p.position();
    let negated = p.eat(NOT);
    if p.eat(BETWEEN) {
        between(p, left, negated)
    } else if p.eat(IN) {
        in_list_or_query(p, left, negated, at)
    } else {
        pattern_match(p, left, negated, at)
    }
}

fn between(p: &mut Parser, expr: Box<Expr>, negated: bool) -> Result<ExprKind> {
    let symmetric = !p.eat(ASYMMETRIC) && p.eat(SYMMETRIC);
    let low = Box::new(restricted_expr(p)?);
    p.expect(AND)?;
    let high = Box::new(unchained(p, Precedence::Membership, Place::Anywhere)?);
    Ok(ExprKind::Between { expr, low, high, negated, symmetric })
}

fn in_list_or_query(p: &mut Parser, left: Box<Expr>, negated: bool, at: u32) -> Result<ExprKind> {
    p.expect(b'(')?;
    let kind = match contents(p)? {
        Parenthesized::Expr(first) => ExprKind::InList { expr: left, list: rest_of_list(p, first)?, negated },
        Parenthesized::Query(query) => {
            let any = ExprKind::QuantifiedQuery { left, op: named("="), quantifier: Quantifier::Any, query };
            negate_if(p, negated, any, at)?
        }
    };
    p.expect(b')')?;
    Ok(kind)
}

fn pattern_match(p: &mut Parser, left: Box<Expr>, negated: bool, at: u32) -> Result<ExprKind> {
    let similar = p.at(SIMILAR);
    let names =
        p.expect_choice(&[(&[LIKE], ["~~", "!~~"]), (&[ILIKE], ["~~*", "!~~*"]), (&[SIMILAR, TO], ["~", "!~"])])?;
    let op = named(names[usize::from(negated)]);
    if !similar && p.at_any(&[ANY, SOME, ALL]) {
        return quantified(p, left, op);
    }
    let mut right = unchained(p, Precedence::Membership, Place::Anywhere)?;
    let escape = p.after(&[ESCAPE], |p| unchained(p, Precedence::Membership, Place::Anywhere))?;
    if similar || escape.is_some() {
        let function = if similar { "similar_to_escape" } else { "like_escape" };
        right = Expr { kind: builtin_call(function, [right].into_iter().chain(escape).collect(), at), at };
    }
    Ok(ExprKind::Operator { op, left: Some(left), right: Box::new(right) })
}
