//! Brings `NOT`, `AND` and `OR` into the forms in which conditions are estimated and matched with indexes.

use tuplock_catalog::tree::{Expr, ExprKind, Form, Routine};
use tuplock_types::{Datum, Type, operators};

const NEGATORS: [[&str; 2]; 7] =
    [["=", "<>"], ["<", ">="], [">", "<="], ["~~", "!~~"], ["~~*", "!~~*"], ["~", "!~"], ["~*", "!~*"]];

/// Returns the operator that gives the opposite outcome.
pub fn negator(routine: Routine) -> Option<Routine> {
    let Routine::Operator(operator) = routine else { return None };
    let (name, args) = (operator.signature.name, operator.signature.args);
    let pair = NEGATORS.iter().find(|pair| pair.contains(&name))?;
    operators(pair[usize::from(pair[0] == name)])
        .iter()
        .find(|it| it.signature.args == args)
        .map(|it| Routine::Operator(it))
}

/// Returns `NOT condition`, with the negation as far inside as it can go.
pub fn negation(condition: Expr) -> Expr {
    let (form, mut args) = match condition.kind {
        ExprKind::Const(value) => return Expr::constant(value.non_null().map(|it| !it.is_true()).into(), Type::BOOL),
        ExprKind::Apply(form, args) => (form, args),
        _ => return condition.negated(),
    };
    let opposite = match form {
        Form::Not => return args.swap_remove(0),
        Form::And => return joined(Form::Or, args.into_iter().map(negation)),
        Form::Or => return joined(Form::And, args.into_iter().map(negation)),
        Form::Call(routine) => negator(routine).map(Form::Call),
        Form::Any(routine) => negator(routine).map(Form::All),
        Form::All(routine) => negator(routine).map(Form::Any),
        // A row with only some null fields passes neither test.
        Form::IsNull if !args[0].ty.base().is_row() => Some(Form::IsNotNull),
        Form::IsNotNull if !args[0].ty.base().is_row() => Some(Form::IsNull),
        _ => None,
    };
    match opposite {
        Some(opposite) => Expr::apply(opposite, args, Type::BOOL),
        None => Expr::apply(form, args, condition.ty).negated(),
    }
}

/// Simplifies a folded condition for which null is as good as false, and moves out of each `OR` what all its arms
/// have in common: `(a AND b) OR (a AND c)` becomes `a AND (b OR c)`.
pub fn canonical_condition(condition: Expr) -> Expr {
    let (form, args) = match condition.kind {
        ExprKind::Apply(form @ (Form::And | Form::Or), args) => (form, args),
        _ => return condition,
    };
    let (decisive, mut kept) = (form == Form::Or, Vec::with_capacity(args.len()));
    for term in args.into_iter().map(canonical_condition) {
        match term.as_const().map(Datum::is_true) {
            Some(truth) if truth == decisive => return Expr::constant(decisive.into(), Type::BOOL),
            Some(_) => {}
            None => kept.push(term),
        }
    }
    if form == Form::Or { factored(flattened(&form, kept)) } else { joined(form, kept) }
}

fn factored(arms: Vec<Expr>) -> Expr {
    fn terms(arm: &Expr) -> &[Expr] {
        if let ExprKind::Apply(Form::And, terms) = &arm.kind { terms } else { std::slice::from_ref(arm) }
    }
    let mut shared: Vec<Expr> = Vec::new();
    for term in arms.iter().map(terms).min_by_key(|it| it.len()).filter(|_| arms.len() > 1).unwrap_or_default() {
        if !shared.contains(term) && arms.iter().all(|arm| terms(arm).contains(term)) {
            shared.push(term.clone());
        }
    }
    if shared.is_empty() {
        return joined(Form::Or, arms);
    }
    let rest = |arm: Expr| Expr::all(arm.into_conjuncts().into_iter().filter(|it| !shared.contains(it)).collect());
    // An arm with nothing left is true, and so is the whole `OR`.
    let rests: Option<Vec<Expr>> = arms.into_iter().map(rest).collect();
    joined(Form::And, shared.into_iter().chain(rests.map(|it| joined(Form::Or, it))))
}

fn flattened(form: &Form, terms: impl IntoIterator<Item = Expr>) -> Vec<Expr> {
    let mut flat = Vec::new();
    for term in terms {
        match term.kind {
            ExprKind::Apply(inner, terms) if inner == *form => flat.extend(terms),
            _ => flat.push(term),
        }
    }
    flat
}

/// `form` is `AND` or `OR`.
fn joined(form: Form, terms: impl IntoIterator<Item = Expr>) -> Expr {
    match <[Expr; 1]>::try_from(flattened(&form, terms)) {
        Ok([only]) => only,
        Err(terms) if terms.is_empty() => Expr::constant((form == Form::And).into(), Type::BOOL),
        Err(terms) => Expr::apply(form, terms, Type::BOOL),
    }
}
