//! Built-in functions and operators that PostgreSQL's planner replaces with simpler calls.
//!
//! That shows in costs, in `EXPLAIN` and in the choice of an index. Each of the simpler calls is also computed while
//! planning if its own arguments are constant.

use tuplock_base::Oid;
use tuplock_catalog::tree::{Expr, Form, Routine};
use tuplock_types::{Candidate, Coercion, Datum, Numeric, RangeBound, Type, builtins, operators};

use super::inline::may_repeat;
use crate::PlannerContext;

pub fn of_call(context: &dyn PlannerContext, routine: Routine, expr: &Expr) -> Option<Expr> {
    let (signature, args) = (routine.signature(), expr.args());
    if routine.comparison().is_some() || args.iter().all(|it| it.as_const().is_some()) && !signature.through_text {
        return None;
    }
    let with = |last| args.iter().cloned().chain([last]).collect();
    let as_text = |arg: &Expr| match arg.ty {
        Type::TEXT => arg.clone(),
        _ => Expr::apply(Form::Cast(Coercion::Explicit), vec![arg.clone()], Type::TEXT),
    };
    match (signature.name, signature.args) {
        ("||", _) if signature.through_text => operator("||", args.iter().map(as_text).collect()),
        (name, [_]) if signature.through_text => call(name, vec![as_text(&args[0])]),
        (name @ ("lpad" | "rpad"), [_, _]) => call(name, with(Expr::constant(" ".into(), Type::TEXT))),
        (name @ ("round" | "trunc"), [Type::NUMERIC]) => call(name, with(Expr::constant(0.into(), Type::INT4))),
        ("log" | "log10", [Type::NUMERIC]) => {
            call("log", vec![Expr::constant(Numeric::from(10).into(), Type::NUMERIC), args[0].clone()])
        }
        ("+", [Type::INTERVAL, Type::DATE | Type::TIME | Type::TIMETZ | Type::TIMESTAMP | Type::TIMESTAMPTZ])
        | ("+", [Type::INT4 | Type::TIME | Type::TIMETZ, Type::DATE]) => {
            operator("+", args.iter().rev().cloned().collect())
        }
        ("substring", [Type::TEXT, Type::TEXT, Type::TEXT]) => {
            call("substring", vec![args[0].clone(), call("similar_to_escape", args[1..].to_vec())?])
        }
        ("overlaps", _) => {
            let is_constant = |pair: &[Expr]| pair.iter().all(|it| it.as_const().is_some());
            let period = args.chunks(2).position(|pair| pair[1].ty == Type::INTERVAL && is_constant(pair))?;
            let mut args = args.to_vec();
            args[2 * period + 1] = operator("+", args[2 * period..][..2].to_vec())?;
            call("overlaps", args)
        }
        ("@>", [Type::ANYRANGE, Type::ANYELEMENT]) => within_range(context, &args[1], &args[0]),
        ("<@", [Type::ANYELEMENT, Type::ANYRANGE]) => within_range(context, &args[0], &args[1]),
        _ => None,
    }
}

/// A test against a constant range becomes comparisons with its bounds, which a B-tree can search for.
fn within_range(context: &dyn PlannerContext, value: &Expr, range: &Expr) -> Option<Expr> {
    // A range of text has its own collation, which need not be that of the value.
    let Some(Datum::Range(range)) = range.as_const().filter(|_| value.ty.collation() == Oid::INVALID) else {
        return None;
    };
    let Some([lower, upper]) = range.ends() else { return Some(Expr::constant(false.into(), Type::BOOL)) };
    // With two bounds the value is computed twice.
    if lower.infinity == 0 && upper.infinity == 0 && !may_repeat(context, value) {
        return None;
    }
    let compare = |bound: &RangeBound, names: [&str; 2]| {
        let (bound, is_inclusive) = (bound.value.non_null()?, bound.is_inclusive());
        Some(operator(names[usize::from(is_inclusive)], vec![value.clone(), Expr::constant(bound.clone(), value.ty)]))
    };
    let tests =
        [compare(lower, [">", ">="]), compare(upper, ["<", "<="])].into_iter().flatten().collect::<Option<_>>()?;
    Some(Expr::all(tests).unwrap_or(Expr::constant(true.into(), Type::BOOL)))
}

fn call(name: &str, args: Vec<Expr>) -> Option<Expr> {
    exactly(builtins(name).map(Routine::Builtin), args)
}

fn operator(name: &str, args: Vec<Expr>) -> Option<Expr> {
    exactly(operators(name).iter().map(|it| Routine::Operator(it)), args)
}

/// Calls the overload that takes just these types.
fn exactly(mut overloads: impl Iterator<Item = Routine>, args: Vec<Expr>) -> Option<Expr> {
    let found = overloads.find(|it| Candidate::signature(it).args.iter().eq(args.iter().map(|arg| &arg.ty)))?;
    Some(Expr::apply(Form::Call(found), args, found.signature().result))
}
