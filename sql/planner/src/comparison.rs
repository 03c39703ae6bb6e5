//! Comparisons that the planner writes itself.

use tuplock_catalog::tree::{Comparison, Expr, ExprKind, Form, Routine};
use tuplock_types::{Type, resolve_operator};

/// Returns the operator that compares two types, if their values compare directly.
pub fn operator(comparison: Comparison, left: Type, right: Type) -> Option<Routine> {
    let found = resolve_operator(comparison.symbol(), Some(left), right, |_| true).ok()?.candidate;
    (found.comparison == Some(comparison)).then_some(Routine::Operator(found))
}

/// PostgreSQL cannot tell whether the fields of an anonymous record have hash functions, and so sorts records.
pub fn can_hash_type(ty: Type) -> bool {
    ty.is_hashable() && ty.innermost() != Type::RECORD
}

pub fn compared(comparison: Comparison, left: Expr, right: Expr) -> Option<Expr> {
    let routine = operator(comparison, left.ty, right.ty)?;
    Some(Expr::apply(Form::Call(routine), vec![left, right], Type::BOOL))
}

/// Returns a comparison with its operands exchanged.
pub fn commuted(condition: &Expr) -> Option<Expr> {
    let (comparison, left, right) = condition.as_comparison()?;
    compared(comparison.commuted(), right.clone(), left.clone())
}

/// Returns the pairs of `(a, b) < (c, d)`, each as a comparison.
pub fn row_pairs(condition: &Expr) -> Option<Vec<&Expr>> {
    let ExprKind::Apply(Form::RowComparison, args) = &condition.kind else { return None };
    Some(args.chunks(2).filter_map(<[Expr]>::last).collect())
}

/// Writes a comparison of rows. `pairs` are the comparisons of their fields.
pub fn row_comparison(mut pairs: Vec<Expr>) -> Option<Expr> {
    let (last, mut args) = (pairs.pop()?, Vec::new());
    for pair in pairs {
        let (_, left, right) = pair.as_comparison()?;
        let equal = compared(Comparison::Eq, left.clone(), right.clone())?;
        args.extend([Expr::test(Form::Is(Some(true)), equal).negated(), pair]);
    }
    args.push(last);
    Some(if args.len() == 1 { args.pop()? } else { Expr::apply(Form::RowComparison, args, Type::BOOL) })
}
