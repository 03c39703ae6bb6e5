//! Computes what does not depend on any row, so that the planner sees plain constants.

use tuplock_base::Result;
use tuplock_types::{Datum, Volatility};

use crate::backend::Backend;
use crate::exec::Operation;
use crate::tree::{Comparison, Expr, ExprKind, Form, NodeMut};

pub fn constants(backend: &Backend, node: NodeMut<'_>) -> Result<()> {
    match node {
        NodeMut::Expr(expr @ Expr { kind: ExprKind::Apply(..), .. }) => fold(backend, expr),
        NodeMut::Expr(expr @ Expr { kind: ExprKind::Default, .. }) if expr.ty.is_domain() => {
            let default = backend.catalog().domains(expr.ty).next().and_then(|(_, it)| it.default.clone());
            *expr = default.unwrap_or(Expr::null(expr.ty.base()));
            fold(backend, expr)
        }
        node => node.children().into_iter().try_for_each(|child| constants(backend, child)),
    }
}

fn fold(backend: &Backend, expr: &mut Expr) -> Result<()> {
    let ExprKind::Apply(form, args) = &mut expr.kind else { return constants(backend, NodeMut::Expr(expr)) };
    let form = form.clone();
    let simpler = match form {
        Form::And | Form::Or => junction(backend, form, args)?,
        Form::Case => case(backend, args)?,
        // Unlike a `CASE`, it hides no error in a constant.
        Form::RowComparison => {
            args.iter_mut().try_for_each(|arg| fold(backend, arg))?;
            let simpler = case(backend, args)?;
            let is_whole = args.chunks(2).all(|branch| branch.last().is_some_and(|it| it.args().len() == 2));
            simpler.or_else(|| (!is_whole).then(|| ExprKind::Apply(Form::Case, std::mem::take(args))))
        }
        Form::OptionalRow => case(backend, args)?,
        Form::Coalesce => coalesce(backend, args)?,
        _ => {
            args.iter_mut().try_for_each(|arg| fold(backend, arg))?;
            operation(backend, form, expr)?
        }
    };
    if let Some(simpler) = simpler {
        expr.kind = simpler;
    }
    Ok(())
}

fn operation(backend: &Backend, form: Form, expr: &Expr) -> Result<Option<ExprKind>> {
    let args = expr.args();
    if let Form::Collate(_) = form {
        return Ok(Some(args[0].kind.clone()));
    }
    if let Form::Call(routine) = form {
        if routine.is_strict() && args.iter().any(|arg| arg.as_const().is_some_and(Datum::is_null)) {
            return Ok(Some(ExprKind::Const(Datum::Null)));
        }
        // `flag = true` is `flag`, so that either spelling matches a partial index.
        if let (Some(Comparison::Eq), [flag, Expr { kind: ExprKind::Const(Datum::Bool(value)), .. }]) =
            (routine.comparison(), args)
        {
            return Ok(Some(if *value { flag.clone() } else { flag.clone().negated() }.kind));
        }
    }
    if matches!(form, Form::Let(_) | Form::Call(crate::tree::Routine::User(_)))
        || !args.iter().all(|arg| arg.as_const().is_some())
        || expr.own_volatility() != Volatility::Immutable
    {
        return Ok(None);
    }
    let values: Vec<Datum> = args.iter().filter_map(Expr::as_const).cloned().collect();
    Ok(Some(match Operation::new(expr)? {
        Some(operation) if operation.may_wait() => return Ok(None),
        Some(operation) => ExprKind::Const(operation.apply(backend, &values)?),
        None => args[0].kind.clone(),
    }))
}

fn junction(backend: &Backend, form: Form, args: &mut Vec<Expr>) -> Result<Option<ExprKind>> {
    let decisive = form == Form::Or;
    for mut arg in std::mem::take(args) {
        fold(backend, &mut arg)?;
        match arg.kind {
            ExprKind::Const(Datum::Bool(value)) if value == decisive => return Ok(Some(arg.kind)),
            ExprKind::Const(Datum::Bool(_)) => {}
            ExprKind::Apply(inner, terms) if inner == form => args.extend(terms),
            _ => args.push(arg),
        }
    }
    Ok(match args.len() {
        0 => Some(ExprKind::Const(Datum::Bool(!decisive))),
        1 => args.pop().map(|only| only.kind),
        _ => None,
    })
}

/// A branch that cannot be taken is dropped unseen, so `CASE WHEN false THEN 1/0 END` raises nothing.
fn case(backend: &Backend, args: &mut Vec<Expr>) -> Result<Option<ExprKind>> {
    let mut parts = std::mem::take(args).into_iter();
    while let Some(mut first) = parts.next() {
        fold(backend, &mut first)?;
        let Some(mut result) = parts.next() else {
            args.push(first);
            break;
        };
        if matches!(first.as_const(), Some(Datum::Null | Datum::Bool(false))) {
            continue;
        }
        fold(backend, &mut result)?;
        if first.as_const().is_some() {
            args.push(result);
            break;
        }
        args.extend([first, result]);
    }
    Ok(if args.len() == 1 { args.pop().map(|only| only.kind) } else { None })
}

fn coalesce(backend: &Backend, args: &mut Vec<Expr>) -> Result<Option<ExprKind>> {
    for mut arg in std::mem::take(args) {
        fold(backend, &mut arg)?;
        let is_last = arg.as_const().is_some_and(|value| !value.is_null());
        args.push(arg);
        if is_last {
            break;
        }
    }
    Ok(if args.len() == 1 { args.pop().map(|only| only.kind) } else { None })
}
