//! Whether conditions guarantee the predicate of a partial index, or `NOT NULL`. Saying no is always safe.

use std::cmp::Ordering;

use tuplock_types::Datum;

use crate::tree::{Comparison, Expr, ExprKind, Form};

/// Whether every row that passes all of `known` also passes `wanted`.
pub fn implies(known: &[&Expr], wanted: &Expr) -> bool {
    match &wanted.kind {
        ExprKind::Apply(Form::And, terms) => terms.iter().all(|term| implies(known, term)),
        ExprKind::Apply(Form::Or, terms) if terms.iter().any(|term| implies(known, term)) => true,
        _ => known.iter().any(|fact| fact_implies(fact, wanted)),
    }
}

/// Whether a row that passes a `CHECK` has a value in a column. Null passes too, so `CHECK (a > 0)` proves nothing.
pub fn check_excludes_null(test: &Expr, column: usize) -> bool {
    null_forces(test, column, false)
}

/// Whether a null in the column makes `test` come out as `outcome`.
fn null_forces(test: &Expr, column: usize, outcome: bool) -> bool {
    let ExprKind::Apply(form, args) = &test.kind else { return false };
    let forces = |term| null_forces(term, column, outcome);
    match (form, outcome) {
        (Form::IsNull, true) | (Form::IsNotNull, false) => args[0].as_row_column() == Some(column),
        (Form::Not, _) => null_forces(&args[0], column, !outcome),
        (Form::And, false) | (Form::Or, true) => args.iter().any(forces),
        (Form::And, true) | (Form::Or, false) => args.iter().all(forces),
        _ => false,
    }
}

fn fact_implies(fact: &Expr, wanted: &Expr) -> bool {
    match (&fact.kind, &wanted.kind) {
        _ if fact == wanted => true,
        (ExprKind::Apply(Form::And, terms), _) => terms.iter().any(|term| fact_implies(term, wanted)),
        (ExprKind::Apply(Form::Or, terms), _) => terms.iter().all(|term| implies(&[term], wanted)),
        (ExprKind::Apply(Form::Call(routine) | Form::Any(routine), args), ExprKind::Apply(Form::IsNotNull, tested)) => {
            routine.is_strict() && args.contains(&tested[0])
        }
        _ => match (Restriction::of(fact), Restriction::of(wanted)) {
            (Some(fact), Some(wanted)) => fact.implies(&wanted),
            _ => false,
        },
    }
}

/// An operand compared with any of some constants.
struct Restriction<'a> {
    operand: &'a Expr,
    comparison: Comparison,
    constants: &'a [Datum],
}

impl<'a> Restriction<'a> {
    fn of(expr: &'a Expr) -> Option<Self> {
        let ExprKind::Apply(form, args) = &expr.kind else { return None };
        let [operand, right @ Expr { kind: ExprKind::Const(constant), .. }] = args.as_slice() else { return None };
        let (routine, constants, ty) = match (form, constant) {
            (Form::Call(routine), _) => (routine, std::slice::from_ref(constant), right.ty),
            (Form::Any(routine), Datum::Array(array)) => (routine, array.values(), right.ty.element()?),
            _ => return None,
        };
        let usable = operand.ty.compares_directly_with(ty) && !constants.iter().any(Datum::is_null);
        usable.then_some(Restriction { operand, comparison: routine.comparison()?, constants })
    }

    fn implies(&self, wanted: &Restriction<'_>) -> bool {
        let follows = |known: &Datum, limit: &Datum| {
            let order = known.compare(limit);
            // Where a value can lie beside the limit, given where it can lie beside the known constant.
            let possible = [Ordering::Less, Ordering::Equal, Ordering::Greater].into_iter();
            possible.filter(|side| self.comparison.holds(*side)).all(|side| match (side, order) {
                (Ordering::Equal, order) | (order, Ordering::Equal) => wanted.comparison.holds(order),
                _ => side == order && wanted.comparison.holds(order),
            })
        };
        self.operand == wanted.operand
            && self.constants.iter().all(|known| wanted.constants.iter().any(|limit| follows(known, limit)))
    }
}
