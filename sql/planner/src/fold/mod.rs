//! Computes what does not depend on any row, so that the planner sees plain constants.

mod expansion;
mod inline;
mod logic;

use tuplock_analyze::sort_keys::compared_value;
use tuplock_base::{Oid, Result, bail};
use tuplock_catalog::tree::{Comparison, Expr, ExprKind, Form, NodeMut, Routine};
use tuplock_types::{Datum, Type, Volatility};

use crate::PlannerContext;
use crate::operation::Operation;

pub use logic::{canonical_condition, negation, negator};

#[derive(Clone, Copy)]
struct Folder<'a> {
    context: &'a dyn PlannerContext,
    reach: Reach,
    caller: Option<&'a Caller<'a>>,
}

/// A function that is being inlined.
struct Caller<'a> {
    function: Oid,
    outer: Option<&'a Caller<'a>>,
}

impl Folder<'_> {
    fn new(context: &dyn PlannerContext, reach: Reach) -> Folder<'_> {
        Folder { context, reach, caller: None }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Everything,
    /// The queries of subqueries are left alone.
    Level,
    /// Stable functions are called too, so the outcome is only fit for an estimate.
    Estimate,
}

pub fn constants(context: &dyn PlannerContext, node: NodeMut<'_>) -> Result<()> {
    within(Folder::new(context, Reach::Everything), node)
}

/// Folds an expression, but not the queries of its subqueries.
pub fn level(context: &dyn PlannerContext, expr: &mut Expr) -> Result<()> {
    fold(Folder::new(context, Reach::Level), expr)
}

/// An index, a generated column and a partition key demand this of their expressions. They may call a function that is
/// not declared `IMMUTABLE`, as long as it is inlined and its body is.
pub fn is_immutable_once_inlined(context: &dyn PlannerContext, expr: &Expr) -> Result<bool> {
    let mut folded = expr.clone();
    if expr.named_objects().into_iter().any(|oid| context.catalog().function(oid).is_some()) {
        level(context, &mut folded)?;
    }
    Ok(folded.is_immutable())
}

/// Returns what an expression comes to at this moment, or the expression itself if computing that fails.
pub fn for_estimate(context: &dyn PlannerContext, expr: &Expr) -> Expr {
    let mut folded = expr.clone();
    if fold(Folder::new(context, Reach::Estimate), &mut folded).is_ok() { folded } else { expr.clone() }
}

fn within(folder: Folder<'_>, node: NodeMut<'_>) -> Result<()> {
    match node {
        NodeMut::Expr(expr) => fold(folder, expr),
        node => node.children().into_iter().try_for_each(|child| within(folder, child)),
    }
}

fn fold(folder: Folder<'_>, expr: &mut Expr) -> Result<()> {
    let (form, args) = match &mut expr.kind {
        ExprKind::Apply(form, args) => (form.clone(), args),
        ExprKind::Default if expr.ty.is_domain() => {
            let default = folder.context.catalog().domains(expr.ty).next().and_then(|(_, it)| it.default.clone());
            *expr = default.unwrap_or(Expr::null(expr.ty.base()));
            return fold(folder, expr);
        }
        ExprKind::Subquery(subquery) => {
            match &mut subquery.test {
                // This negation stays, since it tells `ALL` from `ANY`.
                Some(Expr { kind: ExprKind::Apply(Form::Not, negated), .. }) => fold(folder, &mut negated[0])?,
                test => test.iter_mut().try_for_each(|test| fold(folder, test))?,
            }
            let goes_on = folder.reach == Reach::Everything;
            return if goes_on { within(folder, NodeMut::Query(&mut subquery.query)) } else { Ok(()) };
        }
        _ => return Ok(()),
    };
    let simpler = match form {
        Form::And | Form::Or => junction(folder, form, args)?,
        Form::Not => {
            fold(folder, &mut args[0])?;
            args.pop().map(negation)
        }
        Form::Case => case(folder, args)?,
        // The comparison stays whole, so that it is compiled to compute each operand once.
        Form::RowComparison if args.iter().any(Expr::is_volatile) => {
            args.iter_mut().try_for_each(|arg| compared_operands(folder, arg))?;
            None
        }
        // Unlike a `CASE`, a comparison of rows hides no error in a constant.
        Form::RowComparison => {
            // An error in the left row comes before any in the right.
            for branch in args.chunks_mut(2) {
                if let [.., Expr { kind: ExprKind::Apply(_, pair), .. }] = branch {
                    fold(folder, &mut pair[0])?;
                }
            }
            args.iter_mut().try_for_each(|arg| fold(folder, arg))?;
            let simpler = case(folder, args)?;
            let is_whole = args.chunks(2).all(|branch| branch.last().is_some_and(|it| it.args().len() == 2));
            simpler.or_else(|| (!is_whole).then(|| Expr::apply(Form::Case, std::mem::take(args), Type::BOOL)))
        }
        Form::OptionalRow => case(folder, args)?,
        Form::Let(var) => {
            fold(folder, &mut args[0])?;
            // `CASE 1 WHEN 0 THEN 1/0 END` raises nothing either.
            let value = args[0].as_const().is_some().then(|| args[0].clone());
            if value.is_some() {
                NodeMut::Expr(&mut args[1]).substitute(&mut |read| (read == var).then(|| value.clone())?);
            }
            fold(folder, &mut args[1])?;
            value.and_then(|_| args.pop())
        }
        Form::Coalesce => coalesce(folder, args)?,
        _ => {
            args.iter_mut().try_for_each(|arg| fold(folder, arg))?;
            operation(folder, form, expr)?
        }
    };
    if let Some(simpler) = simpler {
        // A column must stay equal to itself elsewhere, while a constant is printed with the declared typmod.
        if simpler.ty == expr.ty && simpler.as_const().is_none() {
            expr.typmod = simpler.typmod;
        }
        expr.kind = simpler.kind;
    }
    Ok(())
}

/// Folds the operands of a comparison, which may stand in a test of its outcome.
fn compared_operands(folder: Folder<'_>, expr: &mut Expr) -> Result<()> {
    match &mut expr.kind {
        ExprKind::Apply(Form::Not | Form::Is(_), args) => compared_operands(folder, &mut args[0]),
        _ => NodeMut::Expr(expr).children().into_iter().try_for_each(|operand| within(folder, operand)),
    }
}

fn operation(folder: Folder<'_>, form: Form, expr: &Expr) -> Result<Option<Expr>> {
    let args = expr.args();
    let is_null = |arg: &Expr| arg.without_locale().without_sort_key().as_const().is_some_and(Datum::is_null);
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
        return Ok(Some(args[0].without_locale().clone()));
    }
    // A `COLLATE` or a subquery has hidden this cast, which would keep the key from matching that of an index.
    if expr.is_sort_key() && compared_value(&args[0]).ty != args[0].ty {
        return Ok(Some(Expr::apply(form, vec![compared_value(&args[0]).clone()], expr.ty)));
    }
    if let [row @ Expr { kind: ExprKind::Apply(Form::Row(_), values), .. }] = args {
        match form {
            // The row of a table is tested as a whole.
            Form::IsNull | Form::IsNotNull
                if (row.ty == Type::RECORD || row.is_volatile()) && !values.iter().any(|it| it.ty.base().is_row()) =>
            {
                let mut tests = values.iter().map(|value| Expr::test(form.clone(), value.clone())).collect();
                return Ok(junction(folder, Form::And, &mut tests)?.or_else(|| Expr::all(tests)));
            }
            Form::Field(field) if values.get(field).is_some_and(|it| it.ty == expr.ty) => {
                return Ok(Some(values[field].clone()));
            }
            _ => {}
        }
    }
    if let Form::Call(routine) = form {
        // PostgreSQL packs variadic arguments in an array, which is not null itself.
        let fixed = if routine.signature().variadic { routine.signature().args.len() - 1 } else { args.len() };
        if routine.is_strict() && args.iter().take(fixed).any(is_null) {
            return Ok(Some(Expr::null(expr.ty)));
        }
        if let Routine::User(function) = routine {
            return inline::body(folder, function, expr);
        }
        if let Some(mut inlined) = expansion::of_call(folder.context, routine, expr) {
            let name = routine.signature().name;
            fold(folder, &mut inlined)
                .map_err(|it| it.context(format_args!("SQL function \"{name}\" during inlining")))?;
            return Ok(Some(inlined));
        }
        // `flag = true` is `flag`, so that either spelling matches a partial index.
        if let (Some(comparison @ (Comparison::Eq | Comparison::Ne)), [left, right]) = (routine.comparison(), args)
            && let (Some(&Datum::Bool(value)), _, flag, _) | (_, Some(&Datum::Bool(value)), _, flag) =
                (left.as_const(), right.as_const(), right, left)
        {
            let flag = flag.clone();
            return Ok(Some(if value == (comparison == Comparison::Eq) { flag } else { negation(flag) }));
        }
    }
    let is_estimate = folder.reach == Reach::Estimate;
    // A sort key is no value of its type, so `EXPLAIN` could not print it as a constant.
    if expr.is_sort_key() && !is_estimate
        || expr.collator().is_some()
        || !args.iter().all(|arg| arg.without_locale().as_const().is_some())
        || expr.own_volatility() > if is_estimate { Volatility::Stable } else { Volatility::Immutable }
    {
        return Ok(None);
    }
    folder.context.check_interrupts()?;
    let values: Vec<Datum> = args.iter().filter_map(|arg| arg.without_locale().as_const()).cloned().collect();
    Ok(Some(match Operation::new(expr)? {
        Some(operation) if operation.may_wait() => return Ok(None),
        Some(operation) => Expr::constant(operation.apply(folder.context, &values)?, expr.ty),
        None => args[0].clone(),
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

fn junction(folder: Folder<'_>, form: Form, args: &mut Vec<Expr>) -> Result<Option<Expr>> {
    let (decisive, mut null) = (form == Form::Or, None);
    for mut arg in std::mem::take(args) {
        fold(folder, &mut arg)?;
        let terms = match arg.kind {
            ExprKind::Apply(inner, terms) if inner == form => terms,
            ExprKind::Const(Datum::Bool(value)) if value == decisive => return Ok(Some(arg)),
            ExprKind::Const(Datum::Bool(_)) => continue,
            _ => vec![arg],
        };
        for term in terms {
            if term.as_const().is_some() { null = Some(term) } else { args.push(term) }
        }
    }
    args.extend(null);
    Ok(match args.len() {
        0 => Some(Expr::constant(Datum::Bool(!decisive), Type::BOOL)),
        1 => args.pop(),
        _ => None,
    })
}

/// A branch that cannot be taken is dropped unseen, so `CASE WHEN false THEN 1/0 END` raises nothing.
fn case(folder: Folder<'_>, args: &mut Vec<Expr>) -> Result<Option<Expr>> {
    let mut parts = std::mem::take(args).into_iter();
    while let Some(mut first) = parts.next() {
        fold(folder, &mut first)?;
        let Some(mut result) = parts.next() else {
            args.push(first);
            break;
        };
        if matches!(first.as_const(), Some(Datum::Null | Datum::Bool(false))) {
            continue;
        }
        fold(folder, &mut result)?;
        if first.as_const().is_some() {
            args.push(result);
            break;
        }
        args.extend([first, result]);
    }
    Ok(if args.len() == 1 { args.pop() } else { None })
}

fn coalesce(folder: Folder<'_>, args: &mut Vec<Expr>) -> Result<Option<Expr>> {
    let mut null = None;
    for mut arg in std::mem::take(args) {
        fold(folder, &mut arg)?;
        match arg.as_const() {
            Some(Datum::Null) => null = Some(arg),
            Some(_) if args.is_empty() => return Ok(Some(arg)),
            Some(_) => {
                args.push(arg);
                break;
            }
            None => args.push(arg),
        }
    }
    Ok(null.filter(|_| args.is_empty()))
}
