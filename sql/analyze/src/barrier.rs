//! What keeps a statement's functions from seeing the rows that a `security_barrier` view hides.
//!
//! A view that is read stays a subquery behind a [`fence`], which only leakproof conditions may pass. The condition of
//! a view that is changed stands among the statement's own, with a [`mark`] that has it tested first. The rewriter sets
//! both as calls, which the planner takes off again.

use tuplock_catalog::system;
use tuplock_catalog::tree::{Expr, ExprKind, Form, Node, Routine, Source, SystemColumn};
use tuplock_types::Type;

/// Comparisons of these types, and of their relatives, are leakproof.
const LEAKPROOF_TYPES: [Type; 13] = [
    Type::BOOL,
    Type::INT8,
    Type::FLOAT8,
    Type::OID,
    Type::TEXT,
    Type::BPCHAR,
    Type::BYTEA,
    Type::UUID,
    Type::DATE,
    Type::TIME,
    Type::TIMESTAMP,
    Type::TIMESTAMPTZ,
    Type::INTERVAL,
];

const MARK: &str = "security barrier";
const FENCE: &str = "security fence";

/// Stands for `OFFSET 0`, which nothing is moved across.
pub fn fence() -> Expr {
    Expr::apply(Form::Call(system::internal(FENCE)), Vec::new(), Type::INT8)
}

pub fn is_fence(offset: &Expr) -> bool {
    arguments(offset, FENCE).is_some()
}

/// Returns whether an expression reveals nothing of a row except through its value, not even by an error.
pub fn is_leakproof(expr: &Expr) -> bool {
    let ExprKind::Apply(form, args) = &expr.without_relabeling().kind else { return !expr.has_subquery() };
    let is_safe = match form {
        Form::And | Form::Or | Form::Not | Form::IsNull | Form::IsNotNull | Form::Is(_) => true,
        Form::Call(routine) | Form::Any(routine) | Form::All(routine) | Form::IsDistinct(routine) => {
            routine.comparison().is_some() && LEAKPROOF_TYPES.iter().any(|ty| args[0].ty.compares_directly_with(*ty))
        }
        _ => false,
    };
    is_safe && args.iter().all(is_leakproof) || Node::Expr(expr).vars().is_empty()
}

/// `depth` counts the views down to this one, from 1. The condition of the deepest is tested first.
pub fn mark(condition: Expr, depth: usize, table: Source) -> Expr {
    let args = vec![
        condition,
        Expr::constant((depth as i64).into(), Type::INT4),
        Expr::system_column(table, SystemColumn::TableOid),
    ];
    Expr::apply(Form::Call(system::internal(MARK)), args, Type::BOOL)
}

/// Returns the condition and its depth, if `expr` is marked.
pub fn unmark(expr: &Expr) -> Option<(&Expr, usize)> {
    let args = arguments(expr, MARK)?;
    Some((&args[0], args[1].as_const()?.as_int() as usize))
}

/// Returns a condition without the marks on its terms.
pub fn without_marks(condition: Expr) -> Expr {
    let terms = condition.clone().into_conjuncts().into_iter();
    Expr::all(terms.map(|it| unmark(&it).map_or(&it, |(inner, _)| inner).clone()).collect()).unwrap_or(condition)
}

fn arguments<'a>(expr: &'a Expr, of: &str) -> Option<&'a [Expr]> {
    match &expr.kind {
        ExprKind::Apply(Form::Call(Routine::System(function)), args) if function.signature.name == of => Some(args),
        _ => None,
    }
}
