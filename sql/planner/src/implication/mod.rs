//! Whether conditions guarantee the predicate of a partial index or `NOT NULL`, or contradict a constraint.
//!
//! Saying no is always safe. But the proofs are just as strong as PostgreSQL's, since they decide which indexes are
//! used and which tables are read. Both sides are taken apart at `AND`, `OR` and short lists, down to single tests.

mod term;

use tuplock_catalog::tree::{Expr, ExprKind, Form};

use term::{Shape, Term};

/// How a proof treats a null outcome.
#[derive(Clone, Copy, PartialEq)]
enum Strength {
    /// A true fact makes the test true, or false if it refutes it.
    Strong,
    /// A fact that is not false keeps the test from being false. Or, a true fact that refutes it keeps it from being
    /// true.
    Weak,
}

/// Returns whether every row that passes all of `known` also passes `wanted`.
pub fn implies(known: &[&Expr], wanted: &Expr) -> bool {
    proves(Term::All(known), Term::Whole(wanted), Strength::Strong)
}

/// Returns whether `test` is false for every row that passes all of `known`. Null is not enough, since it passes a
/// `CHECK`.
pub fn refutes(known: &[&Expr], test: &Expr) -> bool {
    disproves(Term::All(known), Term::Whole(test), Strength::Strong)
}

/// Returns whether no row can pass all of the conditions. Those that are not immutable are left out.
pub fn contradict_each_other(conditions: &[&Expr]) -> bool {
    let immutable: Vec<&Expr> = conditions.iter().copied().filter(|it| it.is_immutable()).collect();
    disproves(Term::All(&immutable), Term::All(&immutable), Strength::Weak)
}

fn proves(fact: Term<'_>, test: Term<'_>, strength: Strength) -> bool {
    let by_part = |part| proves(part, test, strength);
    let of_part = |part| proves(fact, part, strength);
    match (fact.shape(), test.shape()) {
        (Shape::Or, Shape::Or) => fact.parts().all(|fact| test.parts().any(|test| proves(fact, test, strength))),
        (Shape::Or, _) => fact.parts().all(by_part),
        (_, Shape::And) => test.parts().all(of_part),
        (Shape::And, Shape::Or) => test.parts().any(of_part) || fact.parts().any(by_part),
        (Shape::And, Shape::Single) => test.is_constant(true) || fact.parts().any(by_part),
        (Shape::Single, Shape::Or) => test.parts().any(of_part),
        (Shape::Single, Shape::Single) => fact.proves(test, strength),
    }
}

fn disproves(fact: Term<'_>, test: Term<'_>, strength: Strength) -> bool {
    let opposite = if strength == Strength::Weak { Strength::Strong } else { Strength::Weak };
    if fact.false_operand().is_some_and(|operand| proves(test, operand, opposite))
        || test.untrue_operand().is_some_and(|operand| proves(fact, operand, Strength::Strong))
        || test.is_constant(false)
    {
        return true;
    }
    let by_part = |part| disproves(part, test, strength);
    let of_part = |part| disproves(fact, part, strength);
    match (fact.shape(), test.shape()) {
        (_, Shape::Or) => test.parts().all(of_part),
        (Shape::And, Shape::And) => test.parts().any(of_part) || fact.parts().any(by_part),
        (Shape::And, Shape::Single) => fact.parts().any(by_part),
        (Shape::Or, Shape::And) => fact.parts().all(|fact| test.parts().any(|test| disproves(fact, test, strength))),
        (Shape::Or, Shape::Single) => fact.parts().all(by_part),
        (Shape::Single, Shape::And) => test.parts().any(of_part),
        (Shape::Single, Shape::Single) => fact.disproves(test, strength),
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
