//! What conditions say about nulls.

use tuplock_catalog::tree::{Expr, ExprKind, Form, Var};
use tuplock_types::Datum;

/// Returns what cannot be null in a row that passes a condition. `of` says what a column stands for: itself, or its
/// relation.
pub fn non_null<T: PartialEq>(condition: &Expr, of: &impl Fn(Var) -> Vec<T>) -> Vec<T> {
    match &condition.kind {
        ExprKind::Apply(Form::And, terms) => terms.iter().flat_map(|term| non_null(term, of)).collect(),
        ExprKind::Apply(Form::Or, terms) => common(terms.iter().map(|term| non_null(term, of))),
        ExprKind::Apply(Form::IsNotNull, args) if !args[0].ty.base().is_row() => nulling(&args[0], of),
        ExprKind::Apply(Form::Is(Some(_)), args) => nulling(&args[0], of),
        ExprKind::Apply(Form::Not, args) if matches!(args[0].kind, ExprKind::Apply(Form::Is(None), _)) => {
            nulling(&args[0].args()[0], of)
        }
        ExprKind::Apply(Form::Any(routine), args) if routine.is_strict() => {
            args.iter().flat_map(|arg| nulling(arg, of)).collect()
        }
        ExprKind::Subquery(subquery) => subquery.test.iter().flat_map(|test| non_null(test, of)).collect(),
        _ => nulling(condition, of),
    }
}

/// Returns what makes an expression null by being null.
pub fn nulling<T: PartialEq>(expr: &Expr, of: &impl Fn(Var) -> Vec<T>) -> Vec<T> {
    match &expr.kind {
        ExprKind::Var(var) => of(*var),
        ExprKind::Apply(Form::And | Form::Or, terms) => common(terms.iter().map(|term| nulling(term, of))),
        ExprKind::Apply(form, args) if is_strict_form(form, args) => {
            args.iter().flat_map(|arg| nulling(arg, of)).collect()
        }
        _ => Vec::new(),
    }
}

fn common<T: PartialEq>(lists: impl Iterator<Item = Vec<T>>) -> Vec<T> {
    lists.reduce(|all, next| all.into_iter().filter(|it| next.contains(it)).collect()).unwrap_or_default()
}

fn is_strict_form(form: &Form, args: &[Expr]) -> bool {
    match form {
        // Variadic values are packed in an array, which is not null itself.
        Form::Call(routine) => routine.is_strict() && !routine.signature().variadic,
        Form::Any(routine) | Form::All(routine) => {
            routine.is_strict() && matches!(args[1].as_const(), Some(Datum::Array(it)) if !it.values().is_empty())
        }
        Form::Cast(_) | Form::Not | Form::Field(_) | Form::Element => true,
        Form::Collate(_) | Form::Spelled(_) | Form::SortKey(_) | Form::Localized(_) => true,
        _ => false,
    }
}

/// Returns whether an expression is null as soon as any column in it is.
pub fn is_strict(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Apply(form, args) => is_strict_form(form, args) && args.iter().all(is_strict),
        ExprKind::Subquery(_) => false,
        _ => true,
    }
}

/// Returns the column, if a condition says only that it is null.
pub fn forced_null(condition: &Expr) -> Option<Var> {
    match &condition.kind {
        ExprKind::Apply(Form::IsNull | Form::Is(None), args) if !args[0].ty.base().is_row() => args[0].as_var(),
        _ => None,
    }
}
