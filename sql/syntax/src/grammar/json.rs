//! The functions of SQL/JSON. Each rule reads what is inside the parentheses, unless its comment says otherwise.

use super::name::label;
use super::special_call::{has_one_plain_argument, ordinary_call};
use super::*;

fn json(form: JsonForm, args: Vec<Expr>, returning: Option<TypeName>) -> ExprKind {
    ExprKind::Json(Box::new(JsonCall { form, args, returning }))
}

fn literal(literal: Literal, at: u32) -> Expr {
    Expr { kind: ExprKind::Literal(literal), at }
}

fn format(p: &mut Parser) -> Result<bool> {
    let is_json = p.eat_all(&[FORMAT, JSON]);
    let at = p.position();
    if is_json && p.eat(ENCODING) && !name::name(p)?.eq_ignore_ascii_case("utf8") {
        return Err(error!(FEATURE_NOT_SUPPORTED, "unsupported JSON encoding").at(at));
    }
    Ok(is_json)
}

/// Reads a value. With `FORMAT JSON` it is JSON already, and no string to be quoted.
fn value(p: &mut Parser) -> Result<Expr> {
    let value = expr(p)?;
    let json = TypeName { name: QualifiedName::builtin("json", value.at), modifiers: Vec::new(), array_dimensions: 0 };
    Ok(if format(p)? { types::constant(json, value) } else { value })
}

fn document(p: &mut Parser) -> Result<Expr> {
    let document = expr(p)?;
    format(p).map(|_| document)
}

fn returning(p: &mut Parser) -> Result<Option<TypeName>> {
    p.after(&[RETURNING], |p| {
        let ty = type_name(p)?;
        format(p).map(|_| ty)
    })
}

fn absent_on_null(p: &mut Parser) -> Option<bool> {
    p.eat_choice(&[(&[ABSENT, ON, NULL], true), (&[NULL, ON, NULL], false)])
}

fn unique_keys(p: &mut Parser) -> bool {
    let unique = p.eat_choice(&[(&[WITH, UNIQUE], true), (&[WITHOUT, UNIQUE], false)]);
    if unique.is_some() {
        p.eat(KEYS);
    }
    unique == Some(true)
}

/// Follows a key.
fn member_value(p: &mut Parser) -> Result<Expr> {
    if !p.eat(VALUE) {
        p.expect(b':')?;
    }
    value(p)
}

/// Also reads the arguments of the plain function `json_object`.
pub fn object(p: &mut Parser, at: u32) -> Result<ExprKind> {
    let mut args = Vec::new();
    if !p.at(RETURNING) && !p.at(b')') {
        let call = ordinary_call(p, "json_object", at)?;
        if !has_one_plain_argument(&call) || !p.at(b':') && !p.at(VALUE) {
            return Ok(ExprKind::Call(call));
        }
        args = call.args;
        args.push(member_value(p)?);
        while p.eat(b',') {
            args.extend([expr(p)?, member_value(p)?]);
        }
    }
    let form = JsonForm::Object { absent_on_null: absent_on_null(p).unwrap_or(false), unique: unique_keys(p) };
    Ok(json(form, args, returning(p)?))
}

pub fn array(p: &mut Parser, at: u32) -> Result<ExprKind> {
    if query::starts_query(p, 0) {
        return p.nested(Cost::Clause, |p| array_of_query(p, at));
    }
    let args = if p.at(RETURNING) || p.at(b')') { Vec::new() } else { p.list(value)? };
    Ok(json(JsonForm::Array { absent_on_null: absent_on_null(p).unwrap_or(true) }, args, returning(p)?))
}

/// Makes `(SELECT JSON_ARRAYAGG(a) FROM (query) q (a))`.
fn array_of_query(p: &mut Parser, at: u32) -> Result<ExprKind> {
    let alias = Some(Alias { name: "q".into(), columns: vec!["a".into()] });
    let from = vec![FromItem::Subquery { lateral: false, query: query::query(p)?, alias }];
    let returning = returning(p)?;
    let call =
        plain_aggregate("agg_strict", vec![Expr { kind: ExprKind::Column(vec!["a".into()]), at }], &returning, at);
    let targets = vec![Target { expr: Expr { kind: ExprKind::Call(call), at }, alias: None }];
    let query = QueryBody::Select(Box::new(Select { targets, from, ..Select::default() }));
    let subquery = Expr { kind: ExprKind::Subquery(Box::new(query.into())), at };
    Ok(json(JsonForm::Aggregate("json_array"), vec![subquery], returning))
}

/// Without `RETURNING` the call has `sql_syntax`, which lets the binder turn to the aggregate for `jsonb`.
fn plain_aggregate(suffix: &str, args: Vec<Expr>, returning: &Option<TypeName>, at: u32) -> Box<Call> {
    let prefix = if returning.as_ref().is_some_and(|it| it.name.name == "jsonb") { "jsonb" } else { "json" };
    let name = QualifiedName::builtin(format!("{prefix}_{suffix}"), at);
    Box::new(Call { sql_syntax: returning.is_none(), ..Call::plain(name, args) })
}

/// Follows `JSON_ARRAYAGG` or `JSON_OBJECTAGG`.
pub fn aggregate(p: &mut Parser, keyword: Keyword, at: u32) -> Result<ExprKind> {
    let is_array = keyword == JSON_ARRAYAGG;
    p.expect(b'(')?;
    let args = if is_array { vec![value(p)?] } else { vec![expr(p)?, member_value(p)?] };
    let order_by = if is_array { call::order_by(p)? } else { Vec::new() };
    let strict = if absent_on_null(p).unwrap_or(is_array) { "_strict" } else { "" };
    let kind = match is_array {
        true => "agg",
        false if unique_keys(p) => "object_agg_unique",
        false => "object_agg",
    };
    let returning = returning(p)?;
    p.expect(b')')?;
    let mut call = plain_aggregate(&format!("{kind}{strict}"), args, &returning, at);
    call.order_by = order_by;
    call::filter_and_over(p, &mut call)?;
    let form = JsonForm::Aggregate(if is_array { "json_arrayagg" } else { "json_objectagg" });
    Ok(json(form, vec![Expr { kind: ExprKind::Call(call), at }], returning))
}

pub fn parse(p: &mut Parser, _: u32) -> Result<ExprKind> {
    let text = document(p)?;
    Ok(json(JsonForm::Parse { unique: unique_keys(p) }, vec![text], None))
}

pub fn scalar(p: &mut Parser, _: u32) -> Result<ExprKind> {
    Ok(json(JsonForm::Scalar, vec![expr(p)?], None))
}

pub fn serialize(p: &mut Parser, _: u32) -> Result<ExprKind> {
    Ok(json(JsonForm::Serialize, vec![document(p)?], returning(p)?))
}

/// Follows `IS JSON`.
pub fn is_json(p: &mut Parser, tested: Expr) -> ExprKind {
    use JsonKind::*;
    let kind = p.eat_choice(&[(&[VALUE], Value), (&[SCALAR], Scalar), (&[ARRAY], Array), (&[OBJECT], Object)]);
    json(JsonForm::Is { kind: kind.unwrap_or(Value), unique: unique_keys(p) }, vec![tested], None)
}

pub fn path(p: &mut Parser, wanted: JsonWanted) -> Result<ExprKind> {
    let (at, document) = (p.position(), document(p)?);
    p.expect(b',')?;
    let is_test = wanted == JsonWanted::Existence;
    let on_error = literal(if is_test { Literal::Bool(false) } else { Literal::Null }, at);
    let mut args = vec![document, expr(p)?, literal(Literal::Null, at), on_error];
    let variable = |p: &mut Parser| {
        let value = value(p)?;
        p.expect(AS)?;
        Ok([literal(Literal::String(label(p)?), value.at), value])
    };
    args.extend(p.list_after(&[PASSING], variable)?.into_iter().flatten());
    let returning = if is_test { None } else { returning(p)? };
    let wanted = if wanted == JsonWanted::Item { wrapper_and_quotes(p)? } else { wanted };
    let mut behaviors = [JsonBehavior::Null, if is_test { JsonBehavior::False } else { JsonBehavior::Null }];
    let mut next = usize::from(is_test);
    while next < 2 && !p.at(b')') {
        let (at, (behavior, default)) = (p.position(), behavior(p)?);
        p.expect(ON)?;
        let slot = if next == 0 && p.eat(EMPTY) { 0 } else { p.expect(ERROR).map(|()| 1)? };
        require_allowed(behavior, wanted, ["ON EMPTY", "ON ERROR"][slot]).map_err(|error| error.at(at))?;
        (behaviors[slot], args[2 + slot], next) = (behavior, default, slot + 1);
    }
    Ok(json(JsonForm::Path { wanted, on_empty: behaviors[0], on_error: behaviors[1] }, args, returning))
}

fn wrapper_and_quotes(p: &mut Parser) -> Result<JsonWanted> {
    let (at, mut wanted) = (p.position(), JsonWanted::Item);
    if let Some(is_wrapped) = p.eat_choice(&[(&[WITH], true), (&[WITHOUT], false)]) {
        if is_wrapped {
            let choices = [(&[CONDITIONAL][..], JsonWanted::WrappedIfSeveral), (&[UNCONDITIONAL], JsonWanted::Wrapped)];
            wanted = p.eat_choice(&choices).unwrap_or(JsonWanted::Wrapped);
        }
        p.eat(ARRAY);
        p.expect(WRAPPER)?;
    }
    let omits_quotes = p.eat_choice(&[(&[OMIT, QUOTES], true), (&[KEEP, QUOTES], false)]);
    if omits_quotes.is_some() {
        p.eat_all(&[ON, SCALAR, STRING]);
    }
    match (omits_quotes, wanted) {
        (Some(true), JsonWanted::Item) => Ok(JsonWanted::Unquoted),
        (Some(true), _) => {
            Err(error!(SYNTAX_ERROR, "SQL/JSON QUOTES behavior must not be specified when WITH WRAPPER is used").at(at))
        }
        _ => Ok(wanted),
    }
}

/// Returns the behavior, and the value that it gives.
fn behavior(p: &mut Parser) -> Result<(JsonBehavior, Expr)> {
    use JsonBehavior::*;
    let at = p.position();
    let behavior = p.expect_choice(&[
        (&[DEFAULT], Default),
        (&[ERROR], Error),
        (&[NULL], Null),
        (&[TRUE], True),
        (&[FALSE], False),
        (&[UNKNOWN], Unknown),
        (&[EMPTY, OBJECT], EmptyObject),
        (&[EMPTY, ARRAY], EmptyArray),
        (&[EMPTY], EmptyArray),
    ])?;
    let value = match behavior {
        Default => return Ok((behavior, expr(p)?)),
        True | False => Literal::Bool(behavior == True),
        EmptyArray => Literal::String("[]".into()),
        EmptyObject => Literal::String("{}".into()),
        Error | Null | Unknown => Literal::Null,
    };
    Ok((behavior, literal(value, at)))
}

fn require_allowed(behavior: JsonBehavior, wanted: JsonWanted, clause: &str) -> Result<()> {
    use JsonBehavior::*;
    let (allowed, words, function): (&[_], _, _) = match wanted {
        JsonWanted::Existence => (&[Error, True, False, Unknown], "TRUE, FALSE, or UNKNOWN", "JSON_EXISTS"),
        JsonWanted::Scalar => (&[Error, Null, Default], "NULL, or DEFAULT expression", "JSON_VALUE"),
        _ => (
            &[Error, Null, EmptyArray, EmptyObject, Default],
            "NULL, EMPTY ARRAY, EMPTY OBJECT, or DEFAULT expression",
            "JSON_QUERY",
        ),
    };
    if allowed.contains(&behavior) {
        return Ok(());
    }
    Err(error!(SYNTAX_ERROR, "invalid {clause} behavior")
        .detail(format!("Only ERROR, {words} is allowed in {clause} for {function}().")))
}
