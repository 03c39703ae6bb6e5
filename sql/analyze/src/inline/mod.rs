//! The bodies of SQL functions that PostgreSQL's planner puts in the place of their calls.
//!
//! An inlined function is planned with the statement around it. So its conditions can use an index, it reads with the
//! statement's snapshot, and its tables are locked before the statement starts. The planner inlines a function that
//! yields one expression while it folds constants, and [`sets`] inlines the queries of those that stand in `FROM`.

mod sets;

use tuplock_base::{Error, Result};
use tuplock_catalog::tree::{Expr, ExprKind, Form, From, NodeMut, Query, Routine, StoredQuery, UserFunction};
use tuplock_catalog::{Catalog, Function, FunctionBody};
use tuplock_syntax::ast::Statement;
use tuplock_types::{Coercion, Type, Typmod};

pub use sets::sets;

use crate::function_inputs::{names, variables};
use crate::{Analysis, BinderContext, Stop, bind};

/// Returns the expression that is all of a function's body, with a parameter for each argument of the call.
///
/// Binding the body locks the tables that it names, even though such a body is then not inlined.
pub fn expression(analysis: &mut Analysis<'_>, function: &Function, call: &Expr) -> Result<Option<Expr>, Stop> {
    if function.returns_set || function.result == Type::RECORD {
        return Ok(None);
    }
    let Some(value) = body(analysis, function, call.args())?.and_then(|it| only_value(it.query)) else {
        return Ok(None);
    };
    // A value that does not fit is reported by the call.
    Ok(bind::cast(analysis.context, value, call.ty, Typmod::NONE, Coercion::Assignment).ok().flatten())
}

/// Puts the arguments of a call in the places of the parameters in the function's body.
pub fn pass_arguments(body: NodeMut<'_>, args: &[Expr]) {
    match body {
        NodeMut::Expr(expr) if let ExprKind::Param(position) = expr.kind => *expr = args[position].clone(),
        node => node.children().into_iter().for_each(|child| pass_arguments(child, args)),
    }
}

pub fn during_inlining(error: Error, function: &Function) -> Error {
    error.context(format_args!("SQL function \"{}\" during inlining", function.name))
}

/// Tells a call that comes from the catalog, as one in a view does, how its function is declared now.
pub fn refresh(catalog: &Catalog, routine: &mut Routine) {
    if let Some(function) = routine.oid().and_then(|oid| catalog.function(oid)) {
        *routine = Routine::User(UserFunction { operator: routine.user_operator(), ..UserFunction::of(function) });
    }
}

/// Returns the function's one statement, unless a call does more than run that. Its sources count from 1.
fn body(analysis: &mut Analysis<'_>, function: &Function, args: &[Expr]) -> Result<Option<StoredQuery>, Stop> {
    let context: &dyn BinderContext = analysis.context;
    let may_execute = analysis.catalog.require_execute(context.current_user(), function).is_ok();
    if function.security_definer || !function.settings.is_empty() || !may_execute {
        return Ok(None);
    }
    let found = match (&function.body, function.body.queries()) {
        (FunctionBody::Sql(text), _) => {
            let outer_sources = std::mem::take(&mut analysis.sources);
            let bound = bound(analysis, function, text, args);
            analysis.sources = outer_sources;
            bound.map_err(|stop| stop.map_error(|error| during_inlining(error.within_query(text), function)))?
        }
        (_, [only]) => Some(only.clone()),
        _ => None,
    };
    Ok(found.map(|mut stored| {
        analysis.catalog.update_rows(&mut stored.query);
        NodeMut::Query(&mut stored.query).walk(&mut |node| match node {
            // Each argument has two parameters: one for its number, and one for its name.
            NodeMut::Expr(Expr { kind: ExprKind::Param(position), .. }) => *position %= args.len(),
            NodeMut::Expr(Expr { kind: ExprKind::Apply(Form::Call(routine), _), .. }) => {
                refresh(&analysis.catalog, routine)
            }
            _ => {}
        });
        stored
    }))
}

fn bound(
    analysis: &mut Analysis<'_>,
    function: &Function,
    text: &str,
    args: &[Expr],
) -> Result<Option<StoredQuery>, Stop> {
    let parsed = tuplock_syntax::parse_with(text, analysis.context.string_syntax())?;
    let [only] = &parsed.statements[..] else { return Ok(None) };
    let (Statement::Query(_)
    | Statement::Insert(_)
    | Statement::Update(_)
    | Statement::Delete(_)
    | Statement::Merge(_)) = &only.statement
    else {
        return Ok(None);
    };
    let types: Vec<Type> = args.iter().map(|arg| arg.ty).collect();
    let variables = variables(analysis.context, names(function), &types)?;
    bind::in_routine(analysis, &only.statement, &variables).map(Some)
}

/// Returns what a query selects, if it does nothing else.
fn only_value(mut query: Query) -> Option<Expr> {
    let is_bare =
        query.from == From::Nothing && query.is_simple() && query.filter.is_none() && query.targets.len() == 1;
    query.targets.pop().map(|it| it.expr).filter(|it| is_bare && !it.has_subquery())
}
