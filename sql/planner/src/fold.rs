//! Computes what does not depend on any row, so that the planner sees plain constants.

use tuplock_base::{Result, bail};
use tuplock_catalog::tree::{Comparison, Expr, ExprKind, Form, NodeMut, Routine};
use tuplock_types::{Candidate, Datum, Type, Volatility, builtins, resolve_operator};

use crate::PlannerContext;
use crate::operation::Operation;

pub fn constants(context: &dyn PlannerContext, node: NodeMut<'_>) -> Result<()> {
    match node {
        NodeMut::Expr(expr @ Expr { kind: ExprKind::Apply(..), .. }) => fold(context, expr),
        NodeMut::Expr(expr @ Expr { kind: ExprKind::Default, .. }) if expr.ty.is_domain() => {
            let default = context.catalog().domains(expr.ty).next().and_then(|(_, it)| it.default.clone());
            *expr = default.unwrap_or(Expr::null(expr.ty.base()));
            fold(context, expr)
        }
        node => node.children().into_iter().try_for_each(|child| constants(context, child)),
    }
}

fn fold(context: &dyn PlannerContext, expr: &mut Expr) -> Result<()> {
    let ExprKind::Apply(form, args) = &mut expr.kind else { return constants(context, NodeMut::Expr(expr)) };
    let form = form.clone();
    let simpler = match form {
        Form::And | Form::Or => junction(context, form, args)?,
        Form::Case => case(context, args)?,
        // The comparison stays whole, so that it is compiled to compute each operand once.
        Form::RowComparison if args.iter().any(Expr::is_volatile) => {
            args.iter_mut().try_for_each(|arg| compared_operands(context, arg))?;
            None
        }
        // Unlike a `CASE`, a comparison of rows hides no error in a constant.
        Form::RowComparison => {
            // An error in the left row comes before any in the right.
            for branch in args.chunks_mut(2) {
                if let [.., Expr { kind: ExprKind::Apply(_, pair), .. }] = branch {
                    fold(context, &mut pair[0])?;
                }
            }
            args.iter_mut().try_for_each(|arg| fold(context, arg))?;
            let simpler = case(context, args)?;
            let is_whole = args.chunks(2).all(|branch| branch.last().is_some_and(|it| it.args().len() == 2));
            simpler.or_else(|| (!is_whole).then(|| ExprKind::Apply(Form::Case, std::mem::take(args))))
        }
        Form::OptionalRow => case(context, args)?,
        Form::Let(var) => {
            fold(context, &mut args[0])?;
            // `CASE 1 WHEN 0 THEN 1/0 END` raises nothing either.
            let value = args[0].as_const().is_some().then(|| args[0].clone());
            if value.is_some() {
                NodeMut::Expr(&mut args[1]).substitute(&mut |read| (read == var).then(|| value.clone())?);
            }
            fold(context, &mut args[1])?;
            value.and_then(|_| args.pop()).map(|body| body.kind)
        }
        Form::Coalesce => coalesce(context, args)?,
        _ => {
            args.iter_mut().try_for_each(|arg| fold(context, arg))?;
            operation(context, form, expr)?
        }
    };
    if let Some(simpler) = simpler {
        expr.kind = simpler;
    }
    Ok(())
}

/// Folds the operands of a comparison, which may stand in a test of its outcome.
fn compared_operands(context: &dyn PlannerContext, expr: &mut Expr) -> Result<()> {
    match &mut expr.kind {
        ExprKind::Apply(Form::Not | Form::Is(_), args) => compared_operands(context, &mut args[0]),
        _ => NodeMut::Expr(expr).children().into_iter().try_for_each(|operand| constants(context, operand)),
    }
}

fn operation(context: &dyn PlannerContext, form: Form, expr: &Expr) -> Result<Option<ExprKind>> {
    let args = expr.args();
    let is_null = |arg: &Expr| arg.as_const().is_some_and(Datum::is_null);
    let keeps_first = match (&form, args) {
        (Form::Collate(_) | Form::Spelled(_), _) => true,
        (Form::NullIf(_), _) => args.iter().any(is_null),
        // The constant is null, or it is a literal that was cast only to have its domains checked.
        (Form::Cast(_), [arg @ Expr { kind: ExprKind::Const(value), .. }]) => {
            (value.is_null() || arg.ty == expr.ty && expr.typmod.is_none()) && !has_domain(expr.ty, value)
        }
        (Form::Greatest | Form::Least, _) if !expr.ty.has_ordering() => {
            bail!(UNDEFINED_FUNCTION, "could not identify a comparison function for type {}", expr.ty)
        }
        (Form::Slice { .. }, [name, ..]) if name.ty.base() == Type::NAME && !args.iter().any(is_null) => {
            bail!(FEATURE_NOT_SUPPORTED, "slices of fixed-length arrays not implemented")
        }
        _ => false,
    };
    if keeps_first {
        return Ok(Some(args[0].kind.clone()));
    }
    // The first field that fails the test spares the others.
    if let (Form::IsNull | Form::IsNotNull, [row @ Expr { kind: ExprKind::Apply(Form::Row(_), values), .. }]) =
        (&form, args)
        && row.is_volatile()
        && !values.iter().any(|it| it.ty.base().is_row())
    {
        return Ok(
            Expr::all(values.iter().map(|value| Expr::test(form.clone(), value.clone())).collect()).map(|it| it.kind)
        );
    }
    if let Form::Call(routine) = form {
        // PostgreSQL packs variadic arguments in an array, which is not null itself.
        let fixed = if routine.signature().variadic { routine.signature().args.len() - 1 } else { args.len() };
        if routine.is_strict() && args.iter().take(fixed).any(is_null) {
            return Ok(Some(ExprKind::Const(Datum::Null)));
        }
        if let Some(mut inlined) = inlined(routine, expr) {
            let name = routine.signature().name;
            fold(context, &mut inlined)
                .map_err(|it| it.context(format_args!("SQL function \"{name}\" during inlining")))?;
            return Ok(Some(inlined.kind));
        }
        // `flag = true` is `flag`, so that either spelling matches a partial index.
        if let (Some(Comparison::Eq), [flag, Expr { kind: ExprKind::Const(Datum::Bool(value)), .. }]) =
            (routine.comparison(), args)
        {
            return Ok(Some(if *value { flag.clone() } else { flag.clone().negated() }.kind));
        }
    }
    // A sort key is no value of its type, so `EXPLAIN` could not print it as a constant.
    if matches!(form, Form::Call(Routine::User(_)) | Form::SortKey(_))
        || !args.iter().all(|arg| arg.as_const().is_some())
        || expr.own_volatility() != Volatility::Immutable
    {
        return Ok(None);
    }
    context.check_interrupts()?;
    let values: Vec<Datum> = args.iter().filter_map(Expr::as_const).cloned().collect();
    Ok(Some(match Operation::new(expr)? {
        Some(operation) if operation.may_wait() => return Ok(None),
        Some(operation) => ExprKind::Const(operation.apply(context, &values)?),
        None => args[0].kind.clone(),
    }))
}

fn has_domain(ty: Type, value: &Datum) -> bool {
    ty.is_domain()
        || ty.may_hold_domain()
            && match value {
                Datum::Array(array) => array.values().iter().any(|it| has_domain(array.element(), it)),
                Datum::Record(row) => row.fields().iter().zip(row.values()).any(|(field, it)| has_domain(field.ty, it)),
                _ => false,
            }
}

/// PostgreSQL defines these by simpler calls, each of which is computed here if its own arguments are constant.
fn inlined(routine: Routine, expr: &Expr) -> Option<Expr> {
    let call = |name, args: Vec<Expr>, ty| {
        let function = builtins(name).find(|it| it.signature().args.iter().eq(args.iter().map(|arg| &arg.ty)))?;
        Some(Expr::apply(Form::Call(Routine::Builtin(function)), args, ty))
    };
    let (Routine::Builtin(function), args) = (routine, expr.args()) else { return None };
    if args.iter().all(|it| it.as_const().is_some()) {
        return None;
    }
    match (function.signature().name, function.signature().args) {
        ("substring", [Type::TEXT, Type::TEXT, Type::TEXT]) => {
            let pattern = call("similar_to_escape", args[1..].to_vec(), Type::TEXT)?;
            call("substring", vec![args[0].clone(), pattern], Type::TEXT)
        }
        ("overlaps", [ty, ..]) => {
            let is_constant = |pair: &[Expr]| pair.iter().all(|it| it.as_const().is_some());
            let period = args.chunks(2).position(|pair| pair[1].ty == Type::INTERVAL && is_constant(pair))?;
            let plus = Routine::Operator(resolve_operator("+", Some(*ty), Type::INTERVAL, |_| true).ok()?.candidate);
            let mut args = args.to_vec();
            args[2 * period + 1] = Expr::apply(Form::Call(plus), args[2 * period..][..2].to_vec(), *ty);
            call("overlaps", args, Type::BOOL)
        }
        _ => None,
    }
}

fn junction(context: &dyn PlannerContext, form: Form, args: &mut Vec<Expr>) -> Result<Option<ExprKind>> {
    let decisive = form == Form::Or;
    for mut arg in std::mem::take(args) {
        fold(context, &mut arg)?;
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
fn case(context: &dyn PlannerContext, args: &mut Vec<Expr>) -> Result<Option<ExprKind>> {
    let mut parts = std::mem::take(args).into_iter();
    while let Some(mut first) = parts.next() {
        fold(context, &mut first)?;
        let Some(mut result) = parts.next() else {
            args.push(first);
            break;
        };
        if matches!(first.as_const(), Some(Datum::Null | Datum::Bool(false))) {
            continue;
        }
        fold(context, &mut result)?;
        if first.as_const().is_some() {
            args.push(result);
            break;
        }
        args.extend([first, result]);
    }
    Ok(if args.len() == 1 { args.pop().map(|only| only.kind) } else { None })
}

fn coalesce(context: &dyn PlannerContext, args: &mut Vec<Expr>) -> Result<Option<ExprKind>> {
    for mut arg in std::mem::take(args) {
        fold(context, &mut arg)?;
        let is_last = arg.as_const().is_some_and(|value| !value.is_null());
        args.push(arg);
        if is_last {
            break;
        }
    }
    Ok(if args.len() == 1 { args.pop().map(|only| only.kind) } else { None })
}
