//! Whether conditions guarantee the predicate of a partial index or `NOT NULL`, or contradict a constraint. Saying no
//! is always safe.

use std::cmp::Ordering;

use tuplock_catalog::tree::{Comparison, Expr, ExprKind, Form};
use tuplock_types::Datum;

/// Returns whether every row that passes all of `known` also passes `wanted`.
pub fn implies(known: &[&Expr], wanted: &Expr) -> bool {
    match &wanted.kind {
        ExprKind::Apply(Form::And, terms) => terms.iter().all(|term| implies(known, term)),
        ExprKind::Apply(Form::Or, terms) if terms.iter().any(|term| implies(known, term)) => true,
        _ => known.iter().any(|fact| fact_implies(fact, wanted)),
    }
}

/// Returns whether `test` is false for every row that passes all of `known`. Null is not enough, since it passes a
/// `CHECK`.
pub fn refutes(known: &[&Expr], test: &Expr) -> bool {
    match &test.kind {
        ExprKind::Const(value) => *value == Datum::Bool(false),
        ExprKind::Apply(Form::And, terms) if terms.iter().any(|term| refutes(known, term)) => true,
        ExprKind::Apply(Form::Or, terms) if terms.iter().all(|term| refutes(known, term)) => true,
        ExprKind::Apply(Form::Not, args) if implies(known, &args[0]) => true,
        _ => known.iter().any(|fact| fact_refutes(fact, test)),
    }
}

fn fact_refutes(fact: &Expr, test: &Expr) -> bool {
    match (&fact.kind, &test.kind) {
        (ExprKind::Apply(Form::And, terms), _) => refutes(&terms.iter().collect::<Vec<_>>(), test),
        (ExprKind::Apply(Form::Or, terms), _) => terms.iter().all(|term| refutes(&[term], test)),
        (ExprKind::Apply(Form::Not, args), _) => args[0] == *test,
        (ExprKind::Apply(Form::IsNull, a), ExprKind::Apply(Form::IsNotNull, b)) => a == b && !a[0].ty.base().is_row(),
        (_, ExprKind::Apply(Form::IsNull, args)) => {
            !args[0].ty.base().is_row() && fact_implies(fact, &Expr::test(Form::IsNotNull, args[0].clone()))
        }
        // Each value of a list may contradict another part of the test.
        _ => Restriction::of(fact).is_some_and(|fact| {
            fact.constants.chunks(1).all(|constants| Restriction { constants, ..fact }.refutes(test))
        }),
    }
}

/// Returns whether a row that passes a `CHECK` has a value in a column. Null passes too, so `CHECK (a > 0)` proves
/// nothing.
pub fn check_excludes_null(test: &Expr, column: usize) -> bool {
    null_forces(test, column, false)
}

/// Returns whether a null in the column makes `test` come out as `outcome`.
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
#[derive(Clone, Copy)]
struct Restriction<'a> {
    operand: &'a Expr,
    comparison: Comparison,
    constants: &'a [Datum],
}

impl<'a> Restriction<'a> {
    fn of(expr: &'a Expr) -> Option<Self> {
        let ExprKind::Apply(form, args) = &expr.kind else { return None };
        let (operand, right, is_commuted) = match (form, args.as_slice()) {
            (Form::Call(_), [left, operand]) if left.as_const().is_some() => (operand, left, true),
            (_, [operand, right]) => (operand, right, false),
            _ => return None,
        };
        let constant = right.as_const()?;
        let (routine, constants, ty) = match (form, constant) {
            (Form::Call(routine), _) => (routine, std::slice::from_ref(constant), right.ty),
            (Form::Any(routine), Datum::Array(array)) => (routine, array.values(), right.ty.element()?),
            _ => return None,
        };
        let usable = operand.ty.compares_directly_with(ty) && !constants.iter().any(Datum::is_null);
        let comparison = routine.comparison().map(|it| if is_commuted { it.commuted() } else { it })?;
        usable.then_some(Restriction { operand, comparison, constants })
    }

    fn implies(&self, wanted: &Restriction<'_>) -> bool {
        self.operand == wanted.operand
            && self
                .constants
                .iter()
                .all(|known| wanted.constants.iter().any(|limit| self.decides(known, wanted, limit, true)))
    }

    fn refutes(&self, test: &Expr) -> bool {
        match &test.kind {
            ExprKind::Apply(Form::And, terms) => terms.iter().any(|term| self.refutes(term)),
            ExprKind::Apply(Form::Or, terms) => terms.iter().all(|term| self.refutes(term)),
            ExprKind::Apply(Form::All(routine), args) => {
                let any = Expr::apply(Form::Any(*routine), args.clone(), test.ty);
                Restriction::of(&any).is_some_and(|test| test.constants.iter().any(|limit| self.fails(&test, limit)))
            }
            _ => Restriction::of(test).is_some_and(|test| test.constants.iter().all(|limit| self.fails(&test, limit))),
        }
    }

    fn fails(&self, test: &Restriction<'_>, limit: &Datum) -> bool {
        self.operand == test.operand && self.constants.iter().all(|known| self.decides(known, test, limit, false))
    }

    /// Returns whether this comparison with `known` makes the other's with `limit` come out as `outcome`.
    fn decides(&self, known: &Datum, other: &Restriction<'_>, limit: &Datum, outcome: bool) -> bool {
        let order = known.compare(limit);
        // Where a value can lie beside the limit, given where it can lie beside the known constant.
        let possible = [Ordering::Less, Ordering::Equal, Ordering::Greater].into_iter();
        possible.filter(|side| self.comparison.holds(*side)).all(|side| match (side, order) {
            (Ordering::Equal, order) | (order, Ordering::Equal) => other.comparison.holds(order) == outcome,
            _ => side == order && other.comparison.holds(order) == outcome,
        })
    }
}
