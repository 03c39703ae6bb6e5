//! PostgreSQL puts the body of a simple SQL function in the place of its call before it asks whether an expression is
//! immutable. So an index may call such a function though it is not declared `IMMUTABLE`, as long as its body is.

use tuplock_base::{Oid, Result};
use tuplock_catalog::tree::{Expr, ExprKind, Form, From, Node, Query};
use tuplock_catalog::{Function, FunctionBody};
use tuplock_syntax::ast::Statement;
use tuplock_types::{Coercion, Type, Typmod, Volatility};

use crate::bind;
use crate::function_inputs::{names, variables};
use crate::{Analysis, BinderContext, Stop};

/// A function is not inlined if that would compute twice an argument that costs more operator calls than this.
const MAX_REPEATED_COST: f32 = 10.0;
/// Bounds the recursion through functions that call others.
const MAX_DEPTH: usize = 100;

/// An index, a generated column and a partition key demand this of their expressions.
pub fn is_immutable_once_inlined(context: &dyn BinderContext, expr: &Expr) -> bool {
    is_immutable(context, expr, &mut Vec::new())
}

/// Fails if a function that would be inlined has a body that does not bind, as under another search path.
pub fn check_inlined_bodies(context: &dyn BinderContext, expr: &Expr) -> Result<()> {
    check_bodies(context, expr, &mut Vec::new(), 0)
}

fn check_bodies(context: &dyn BinderContext, expr: &Expr, seen: &mut Vec<Oid>, depth: usize) -> Result<()> {
    expr.args().iter().try_for_each(|arg| check_bodies(context, arg, seen, depth))?;
    let catalog = context.catalog();
    let oid = called(expr).filter(|oid| !seen.contains(oid) && depth < MAX_DEPTH);
    let Some(function) = oid.and_then(|oid| catalog.function(oid)).filter(|it| is_plain(it)) else { return Ok(()) };
    seen.push(function.oid);
    let outcome = match (&function.body, bound_body(context, function, expr.args())) {
        (FunctionBody::Sql(text), Some(Err(Stop::Failed(error)))) => Err(error.within_query(text)),
        _ => inlined_body(context, function, expr).map_or(Ok(()), |body| check_bodies(context, &body, seen, depth + 1)),
    };
    outcome.map_err(|error| error.context(format_args!("SQL function \"{}\" during inlining", function.name)))
}

fn is_plain(function: &Function) -> bool {
    !function.security_definer
        && !function.returns_set
        && function.settings.is_empty()
        && function.result != Type::RECORD
}

/// `callers` are the functions that are being inlined.
fn is_immutable(context: &dyn BinderContext, expr: &Expr, callers: &mut Vec<Oid>) -> bool {
    if !expr.args().iter().all(|arg| is_immutable(context, arg, callers)) {
        return false;
    }
    if expr.own_volatility() == Volatility::Immutable {
        return true;
    }
    let catalog = context.catalog();
    let function = called(expr).filter(|oid| !callers.contains(oid) && callers.len() < MAX_DEPTH);
    let Some(function) = function.and_then(|oid| catalog.function(oid)) else { return false };
    let Some(body) = inlined_body(context, function, expr) else { return false };
    callers.push(function.oid);
    let answer = is_immutable(context, &body, callers);
    callers.pop();
    answer
}

fn called(expr: &Expr) -> Option<Oid> {
    if let ExprKind::Apply(Form::Call(routine), _) = &expr.kind { routine.oid() } else { None }
}

/// Returns the expression that can stand for `call`, with parameters for the arguments.
fn inlined_body(context: &dyn BinderContext, function: &Function, call: &Expr) -> Option<Expr> {
    if !is_plain(function) {
        return None;
    }
    context.catalog().require_execute(context.current_user(), function).ok()?;
    // A body that fails to bind, or that names a busy table, is simply not inlined.
    let body = only_value(bound_body(context, function, call.args())?.ok()?)?;
    let body = bind::cast(context, body, call.ty, Typmod::NONE, Coercion::Assignment).ok()??;
    // Each argument has two parameters: one for its number, and one for its name.
    let mut uses = vec![0; call.args().len()];
    Node::Expr(&body).walk(&mut |node| {
        if let Node::Expr(Expr { kind: ExprKind::Param(position), .. }) = node {
            uses[position % call.args().len()] += 1;
        }
    });
    let stays_strict = !function.strict || is_strict(&body) && !uses.contains(&0);
    let is_cheap =
        call.args().iter().zip(&uses).all(|(arg, uses)| *uses < 2 || cost(context, arg) <= MAX_REPEATED_COST);
    (stays_strict && is_cheap).then_some(body)
}

fn bound_body(context: &dyn BinderContext, function: &Function, args: &[Expr]) -> Option<Result<Query, Stop>> {
    let FunctionBody::Sql(text) = &function.body else {
        return if let [only] = function.body.queries() { Some(Ok(only.query.clone())) } else { None };
    };
    let [only] = &tuplock_syntax::parse(text).ok()?.statements[..] else { return None };
    let query @ Statement::Query(_) = &only.statement else { return None };
    let types: Vec<Type> = args.iter().map(|arg| arg.ty).collect();
    let variables = variables(context, names(function), &types).ok()?;
    Some(bind::in_routine(&mut Analysis::new(context), query, &variables).map(|it| it.query))
}

/// Returns what a query selects, if it does nothing else.
fn only_value(query: Query) -> Option<Expr> {
    let has_clauses = query.from != From::Nothing
        || query.grouping.is_some()
        || query.distinct.is_some()
        || [&query.filter, &query.offset, &query.limit].iter().any(|it| it.is_some())
        || !(query.ctes.is_empty() && query.windows.is_empty() && query.set_calls.is_empty())
        || !query.order_by.is_empty();
    let [target] = &query.targets[..] else { return None };
    (!has_clauses && !target.expr.has_subquery()).then(|| target.expr.clone())
}

/// Returns whether it is null as soon as any value in it is.
fn is_strict(expr: &Expr) -> bool {
    let is_own_strict = match &expr.kind {
        ExprKind::Apply(Form::Call(routine), _) => routine.is_strict(),
        ExprKind::Apply(form, _) => {
            matches!(
                form,
                Form::Cast(_) | Form::Not | Form::Field(_) | Form::Element | Form::Collate(_) | Form::Spelled(_)
            )
        }
        _ => true,
    };
    is_own_strict && expr.args().iter().all(is_strict)
}

fn cost(context: &dyn BinderContext, expr: &Expr) -> f32 {
    let own = match called(expr) {
        Some(oid) => context
            .catalog()
            .function(oid)
            .map_or(0.0, |function| inlined_body(context, function, expr).map_or(function.cost, |body| calls(&body))),
        None => f32::from(matches!(expr.kind, ExprKind::Apply(Form::Call(_), _))),
    };
    own + expr.args().iter().map(|arg| cost(context, arg)).sum::<f32>()
}

fn calls(expr: &Expr) -> f32 {
    f32::from(matches!(expr.kind, ExprKind::Apply(Form::Call(_), _))) + expr.args().iter().map(calls).sum::<f32>()
}
