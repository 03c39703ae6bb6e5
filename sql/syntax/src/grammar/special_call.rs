//! The functions that have a syntax of their own.

use super::name::*;
use super::primary::{boxed_expr, rest_of_list};
use super::*;

/// Reads what is inside the parentheses of the call that starts at a position.
type Inside = fn(&mut Parser, u32) -> Result<ExprKind>;

enum Form {
    Value(ValueFunction),
    /// Takes an optional precision.
    Time(fn(Option<i32>) -> ValueFunction),
    SystemUser,
    Call(Inside),
    JsonAggregate,
    Unsupported,
}

fn form(p: &Parser) -> Option<Form> {
    let keyword = p.keyword()?;
    let has_parentheses = p.at_ahead(1, b'(');
    Some(match keyword {
        CURRENT_DATE => Form::Value(ValueFunction::CurrentDate),
        CURRENT_ROLE => Form::Value(ValueFunction::CurrentRole),
        CURRENT_USER => Form::Value(ValueFunction::CurrentUser),
        SESSION_USER => Form::Value(ValueFunction::SessionUser),
        USER => Form::Value(ValueFunction::User),
        CURRENT_CATALOG => Form::Value(ValueFunction::CurrentCatalog),
        CURRENT_SCHEMA if !has_parentheses => Form::Value(ValueFunction::CurrentSchema),
        CURRENT_TIME => Form::Time(ValueFunction::CurrentTime),
        CURRENT_TIMESTAMP => Form::Time(ValueFunction::CurrentTimestamp),
        LOCALTIME => Form::Time(ValueFunction::LocalTime),
        LOCALTIMESTAMP => Form::Time(ValueFunction::LocalTimestamp),
        SYSTEM_USER => Form::SystemUser,
        CAST => Form::Call(cast),
        COLLATION if p.at_ahead(1, FOR) => Form::Call(|p, at| Ok(builtin_call("pg_collation_for", vec![expr(p)?], at))),
        // Without parentheses, the rest are names of columns.
        _ if !has_parentheses => return None,
        COALESCE => Form::Call(|p, _| p.list(expr).map(ExprKind::Coalesce)),
        GREATEST => Form::Call(|p, _| p.list(expr).map(ExprKind::Greatest)),
        GROUPING => Form::Call(|p, at| Ok(builtin_call("grouping", p.list(expr)?, at))),
        LEAST => Form::Call(|p, _| p.list(expr).map(ExprKind::Least)),
        MERGE_ACTION => Form::Call(|_, _| Ok(ExprKind::MergeAction)),
        NULLIF => Form::Call(null_if),
        EXTRACT => Form::Call(extract),
        NORMALIZE => Form::Call(normalize),
        OVERLAY => Form::Call(overlay),
        POSITION => Form::Call(position),
        SUBSTRING => Form::Call(substring),
        TRIM => Form::Call(trim),
        JSON_OBJECT => Form::Call(json::object),
        JSON_ARRAY => Form::Call(json::array),
        JSON_ARRAYAGG | JSON_OBJECTAGG => Form::JsonAggregate,
        JSON => Form::Call(json::parse),
        JSON_SCALAR => Form::Call(json::scalar),
        JSON_SERIALIZE => Form::Call(json::serialize),
        JSON_EXISTS => Form::Call(|p, _| json::path(p, JsonWanted::Existence)),
        JSON_VALUE => Form::Call(|p, _| json::path(p, JsonWanted::Scalar)),
        JSON_QUERY => Form::Call(|p, _| json::path(p, JsonWanted::Item)),
        XMLCONCAT => Form::Call(xml::concat),
        XMLELEMENT => Form::Call(xml::element),
        XMLFOREST => Form::Call(xml::forest),
        XMLPARSE => Form::Call(xml::parse),
        XMLPI => Form::Call(xml::instruction),
        XMLSERIALIZE => Form::Call(xml::serialize),
        TREAT | JSON_TABLE | XMLEXISTS | XMLROOT | XMLTABLE => Form::Unsupported,
        _ => return None,
    })
}

pub fn at_special_call(p: &Parser) -> bool {
    form(p).is_some()
}

pub fn special_call(p: &mut Parser) -> Result<Expr> {
    let (Some(form), Some(keyword), at) = (form(p), p.keyword(), p.position()) else { return p.fail() };
    if !p.eat_all(&[COLLATION, FOR]) {
        p.advance();
    }
    let kind = match form {
        Form::Value(function) => Ok(ExprKind::ValueFunction(function)),
        Form::Time(function) => precision(p).map(|digits| ExprKind::ValueFunction(function(digits))),
        Form::SystemUser => Ok(builtin_call("system_user", Vec::new(), at)),
        Form::Call(inside) => p.nested(Cost::Branch, |p| p.parenthesized(|p| inside(p, at))),
        Form::JsonAggregate => p.nested(Cost::Clause, |p| json::aggregate(p, keyword, at)),
        Form::Unsupported => Err(Error::unsupported(format_args!("{}()", keyword.as_str())).at(at)),
    };
    kind.map(|kind| Expr { kind, at })
}

pub fn builtin_call(name: &str, args: Vec<Expr>, at: u32) -> ExprKind {
    ExprKind::Call(Box::new(Call { sql_syntax: true, ..Call::plain(QualifiedName::builtin(name, at), args) }))
}

fn text(value: String, at: u32) -> Expr {
    Expr { kind: ExprKind::Literal(Literal::String(value)), at }
}

fn cast(p: &mut Parser, _: u32) -> Result<ExprKind> {
    let expr = boxed_expr(p)?;
    p.expect(AS)?;
    Ok(ExprKind::Cast { expr, to: Box::new(type_name(p)?) })
}

fn null_if(p: &mut Parser, _: u32) -> Result<ExprKind> {
    let value = boxed_expr(p)?;
    p.expect(b',')?;
    Ok(ExprKind::NullIf(value, boxed_expr(p)?))
}

fn extract(p: &mut Parser, at: u32) -> Result<ExprKind> {
    let field_at = p.position();
    let field = text_if(p, |kind| {
        let is_keyword_field = matches!(kind, Kind::Keyword(YEAR | MONTH | DAY | HOUR | MINUTE | SECOND));
        is_keyword_field || matches!(kind, Kind::Word | Kind::QuotedName(_) | Kind::String(_))
    })?;
    p.expect(FROM)?;
    Ok(builtin_call("extract", vec![text(field, field_at), expr(p)?], at))
}

pub fn normal_form(p: &mut Parser) -> Result<Expr> {
    let at = p.position();
    let Some(form @ (NFC | NFD | NFKC | NFKD)) = p.keyword() else { return p.fail() };
    p.advance();
    Ok(text(form.as_str().into(), at))
}

fn normalize(p: &mut Parser, at: u32) -> Result<ExprKind> {
    let mut args = vec![expr(p)?];
    if p.eat(b',') {
        args.push(normal_form(p)?);
    }
    Ok(builtin_call("normalize", args, at))
}

fn position(p: &mut Parser, at: u32) -> Result<ExprKind> {
    let part = operator::restricted_expr(p)?;
    p.expect(IN)?;
    Ok(builtin_call("position", vec![operator::restricted_expr(p)?, part], at))
}

/// Reads ordinary arguments, for the functions that take those as well as their own syntax.
pub fn ordinary_call(p: &mut Parser, name: &str, at: u32) -> Result<Box<Call>> {
    let mut call = Box::new(Call::plain(QualifiedName::bare(name, at), Vec::new()));
    if !p.at(b')') {
        p.list(|p| call::argument(p, &mut call))?;
    }
    Ok(call)
}

pub fn has_one_plain_argument(call: &Call) -> bool {
    call.args.len() == 1 && call.arg_names.is_empty()
}

fn overlay(p: &mut Parser, at: u32) -> Result<ExprKind> {
    let mut call = ordinary_call(p, "overlay", at)?;
    if !has_one_plain_argument(&call) || !p.eat(PLACING) {
        return Ok(ExprKind::Call(call));
    }
    call.args.push(expr(p)?);
    p.expect(FROM)?;
    call.args.push(expr(p)?);
    call.args.extend(p.after(&[FOR], expr)?);
    Ok(builtin_call("overlay", call.args, at))
}

fn substring(p: &mut Parser, at: u32) -> Result<ExprKind> {
    let mut call = ordinary_call(p, "substring", at)?;
    if !has_one_plain_argument(&call) || !p.at_any(&[FROM, FOR, SIMILAR]) {
        return Ok(ExprKind::Call(call));
    }
    let keyword = p.keyword();
    p.advance();
    call.args.push(expr(p)?);
    match keyword {
        Some(FROM) => call.args.extend(p.after(&[FOR], expr)?),
        Some(FOR) => substring_start(p, &mut call.args)?,
        _ => {
            p.expect(ESCAPE)?;
            call.args.push(expr(p)?);
        }
    }
    Ok(builtin_call("substring", call.args, at))
}

/// Puts the start before the count that was written first. With no start, the cast rules out the pattern form.
fn substring_start(p: &mut Parser, args: &mut Vec<Expr>) -> Result<()> {
    if let Some(start) = p.after(&[FROM], expr)? {
        args.insert(1, start);
    } else if let Some(count) = args.pop() {
        let int4 =
            TypeName { name: QualifiedName::builtin("int4", count.at), modifiers: Vec::new(), array_dimensions: 0 };
        args.push(Expr { kind: ExprKind::Literal(Literal::Integer(1)), at: count.at });
        args.push(types::constant(int4, count));
    }
    Ok(())
}

fn trim(p: &mut Parser, at: u32) -> Result<ExprKind> {
    let name = p.eat_choice(&[(&[BOTH], "btrim"), (&[LEADING], "ltrim"), (&[TRAILING], "rtrim")]).unwrap_or("btrim");
    let has_from = p.eat(FROM);
    let first = expr(p)?;
    let args = if !has_from && p.eat(FROM) {
        let mut args = p.list(expr)?;
        args.push(first);
        args
    } else {
        rest_of_list(p, first)?
    };
    Ok(builtin_call(name, args, at))
}
