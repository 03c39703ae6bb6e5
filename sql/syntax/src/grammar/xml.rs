//! The constructs for XML. Each becomes a call of the built-in function of its name.

use super::name::*;
use super::special_call::builtin_call;
use super::*;

fn literal(literal: Literal, at: u32) -> Expr {
    Expr { kind: ExprKind::Literal(literal), at }
}

/// Reads DOCUMENT or CONTENT, as true or false.
fn form(p: &mut Parser) -> Result<Expr> {
    let at = p.position();
    Ok(literal(Literal::Bool(p.expect_choice(&[(&[DOCUMENT], true), (&[CONTENT], false)])?), at))
}

fn own_name(p: &mut Parser) -> Result<Expr> {
    p.expect(NAME)?;
    let at = p.position();
    Ok(literal(Literal::String(label(p)?), at))
}

/// Reads `value [AS name], ...`, and returns each name and then its value. `role` is what errors call a value.
fn named_values(p: &mut Parser, role: &str) -> Result<Vec<Expr>> {
    let mut names = Vec::new();
    let pairs = p.list(|p| {
        let value = expr(p)?;
        let name = match (p.after(&[AS], label)?, &value.kind) {
            (Some(name), _) => name,
            (None, ExprKind::Column(path)) if let Some(name) = path.last() => name.to_string(),
            _ => {
                return Err(
                    error!(SYNTAX_ERROR, "unnamed XML {role} value must be a column reference").at(value.start())
                );
            }
        };
        if role == "attribute" && names.contains(&name) {
            return Err(error!(SYNTAX_ERROR, "XML attribute name \"{name}\" appears more than once").at(value.start()));
        }
        names.push(name.clone());
        Ok([literal(Literal::String(name), value.at), value])
    })?;
    Ok(pairs.into_iter().flatten().collect())
}

pub fn concat(p: &mut Parser, at: u32) -> Result<ExprKind> {
    Ok(builtin_call("xmlconcat", p.list(expr)?, at))
}

pub fn forest(p: &mut Parser, at: u32) -> Result<ExprKind> {
    Ok(builtin_call("xmlforest", named_values(p, "element")?, at))
}

pub fn element(p: &mut Parser, at: u32) -> Result<ExprKind> {
    let mut args = vec![own_name(p)?, literal(Literal::Null, at)];
    if p.at(b',') && p.at_ahead(1, XMLATTRIBUTES) && p.at_ahead(2, b'(') {
        p.advance();
        p.advance();
        let values = p.nested(Cost::Branch, |p| p.parenthesized(|p| named_values(p, "attribute")))?;
        args[1].kind = builtin_call("xmlattributes", values, at);
    }
    while p.eat(b',') {
        args.push(expr(p)?);
    }
    Ok(builtin_call("xmlelement", args, at))
}

pub fn instruction(p: &mut Parser, at: u32) -> Result<ExprKind> {
    let mut args = vec![own_name(p)?];
    if p.eat(b',') {
        args.push(expr(p)?);
    }
    Ok(builtin_call("xmlpi", args, at))
}

pub fn parse(p: &mut Parser, at: u32) -> Result<ExprKind> {
    let (form, text) = (form(p)?, expr(p)?);
    let preserves = p.eat_choice(&[(&[PRESERVE, WHITESPACE], true), (&[STRIP, WHITESPACE], false)]);
    Ok(builtin_call("xmlparse", vec![form, text, literal(Literal::Bool(preserves == Some(true)), at)], at))
}

pub fn serialize(p: &mut Parser, at: u32) -> Result<ExprKind> {
    let call = builtin_call("xmlserialize", vec![form(p)?, expr(p)?], at);
    p.expect(AS)?;
    let to = types::simple_type(p)?;
    p.refuse(&[(&[INDENT], "XMLSERIALIZE with INDENT")])?;
    p.eat_all(&[NO, INDENT]);
    match to.name.name.as_str() {
        "text" => Ok(call),
        "varchar" | "bpchar" | "name" => {
            Ok(ExprKind::Cast { expr: Box::new(Expr { kind: call, at }), to: Box::new(to) })
        }
        _ => Err(Error::unsupported("XMLSERIALIZE as a type that is not a built-in string").at(at)),
    }
}
