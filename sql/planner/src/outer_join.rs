//! An outer join whose null rows a condition above it rejects is an inner join.
//!
//! That frees the order of the joins, and it is why `FOR UPDATE` may name the nullable side of such a join.

use tuplock_catalog::tree::{Expr, ExprKind, Form, From, JoinKind, Source};

/// `conditions` hold of every row of `from` that is in the result.
pub fn reduce(from: &mut From, conditions: &[&Expr]) {
    let From::Join(join) = from else { return };
    let needs = |side: &From| {
        let sources = side.sources();
        conditions.iter().any(|condition| rejects_nulls(condition, &sources))
    };
    join.kind = match (join.kind, needs(&join.left), needs(&join.right)) {
        (JoinKind::Left, _, true) | (JoinKind::Right, true, _) | (JoinKind::Full, true, true) => JoinKind::Inner,
        (JoinKind::Full, true, false) => JoinKind::Left,
        (JoinKind::Full, false, true) => JoinKind::Right,
        (kind, ..) => kind,
    };
    let own: Vec<&Expr> = join.on.iter().collect();
    let both = [conditions, &own].concat();
    let (left, right): (&[&Expr], &[&Expr]) = match join.kind {
        JoinKind::Inner | JoinKind::Semi => (&both, &both),
        JoinKind::Left | JoinKind::Anti => (conditions, &own),
        JoinKind::Right => (&own, conditions),
        JoinKind::Full => (&[], &[]),
    };
    reduce(&mut join.left, left);
    reduce(&mut join.right, right);
}

/// Returns whether a condition cannot be true when all columns of `sources` are null.
fn rejects_nulls(condition: &Expr, sources: &[Source]) -> bool {
    match &condition.kind {
        ExprKind::Apply(Form::And, terms) => terms.iter().any(|term| rejects_nulls(term, sources)),
        ExprKind::Apply(Form::Or, terms) => terms.iter().all(|term| rejects_nulls(term, sources)),
        ExprKind::Apply(Form::IsNotNull | Form::Is(Some(_)) | Form::Any(_), args) => is_null(&args[0], sources),
        _ => is_null(condition, sources),
    }
}

fn is_null(expr: &Expr, sources: &[Source]) -> bool {
    match &expr.kind {
        ExprKind::Var(var) => sources.contains(&var.source),
        ExprKind::Apply(Form::Call(routine), args) => routine.is_strict() && args.iter().any(|it| is_null(it, sources)),
        ExprKind::Apply(Form::Cast(_) | Form::Not, args) => is_null(&args[0], sources),
        _ => false,
    }
}
