//! The share of rows that pass a condition, by its form.

use tuplock_analyze::current_of::as_current_of;
use tuplock_catalog::tree::{Comparison, Expr, ExprKind, Form, Routine};
use tuplock_types::{Datum, Type};

use super::operand::Operand;
use super::{DEFAULT_INEQUALITY, DEFAULT_NULL, DEFAULT_RANGE, Relations, Site, comparison, either, operator, share};

/// The share of rows for which a function is taken to be true.
const DEFAULT_FUNCTION: f64 = 0.333_333_3;

/// Returns the share of rows that pass one condition.
pub fn of_condition(relations: &dyn Relations, condition: &Expr, site: Site) -> f64 {
    let of = |expr| of_condition(relations, expr, site);
    let (form, args) = match &condition.kind {
        ExprKind::Const(value) => return value.is_true().into(),
        ExprKind::Apply(form, args) => (form, args.as_slice()),
        _ => return of_boolean(&Operand::new(relations, condition, site)),
    };
    match (form, args) {
        (Form::And, _) => of_all(relations, &args.iter().map(|it| (it, of(it))).collect::<Vec<_>>()),
        (Form::Or, _) => args.iter().map(of).fold(0.0, either),
        (Form::Not, [inner]) => 1.0 - of(inner),
        (Form::IsNull, [tested]) => of_null(&Operand::new(relations, tested, site)),
        (Form::IsNotNull, [tested]) => 1.0 - of_null(&Operand::new(relations, tested, site)),
        (Form::Is(truth), [tested]) => of_truth(&Operand::new(relations, tested, site), *truth, || of(tested)),
        (Form::Call(routine), [left, right]) if is_like_operator(*routine) => {
            operator::of_pair(relations, *routine, left, right, site)
        }
        (Form::IsDistinct(equal), [left, right]) => 1.0 - operator::of_pair(relations, *equal, left, right, site),
        (Form::Any(_) | Form::All(_), [left, list]) => operator::of_list(relations, form, left, list, site),
        // Only the first pair counts.
        (Form::RowComparison, [first] | [_, first, ..]) => of(first),
        (Form::Call(_), [.., row]) if as_current_of(condition).is_some() => {
            let tuples = Operand::new(relations, row, site).tuples();
            if tuples > 0.0 { share(1.0 / tuples) } else { 0.5 }
        }
        (Form::Cast(_), [inner]) if inner.ty.base() == Type::BOOL => of(inner),
        (Form::Cast(_), [inner]) if matches!(inner.ty.base(), Type::INT4 | Type::JSONB) => DEFAULT_FUNCTION,
        (Form::Call(_), _) => DEFAULT_FUNCTION,
        _ => of_boolean(&Operand::new(relations, condition, site)),
    }
}

fn is_like_operator(routine: Routine) -> bool {
    matches!(routine, Routine::Operator(_)) || routine.signature().name == "starts_with"
}

fn of_boolean(value: &Operand<'_>) -> f64 {
    if value.statistics().is_some() { comparison::equal(value, Some(&Datum::Bool(true))) } else { 0.5 }
}

fn of_null(value: &Operand<'_>) -> f64 {
    match (value.statistics(), value.system_column()) {
        (Some(_), _) => share(value.nulls()),
        (None, Some(_)) => 0.0,
        (None, None) => DEFAULT_NULL,
    }
}

/// `as_condition` gives the estimate for the value on its own.
fn of_truth(value: &Operand<'_>, truth: Option<bool>, as_condition: impl FnOnce() -> f64) -> f64 {
    let Some(truth) = truth else { return of_null(value) };
    share(match (value.statistics(), value.common().first()) {
        (None, _) if truth => as_condition(),
        (None, _) => 1.0 - as_condition(),
        (_, Some((commonest, rows))) if commonest.is_true() == truth => f64::from(*rows),
        (_, Some((_, rows))) => 1.0 - f64::from(*rows) - value.nulls(),
        (_, None) => (1.0 - value.nulls()) / 2.0,
    })
}

/// Returns the share of rows that pass all conditions. Each comes with its own share, from [`of_condition`], so that
/// the caller can keep those. Two bounds on one variable count as a range.
pub fn of_all(relations: &dyn Relations, conditions: &[(&Expr, f64)]) -> f64 {
    if let [(_, only)] = conditions {
        return *only;
    }
    super::extended::of_all(relations, conditions).unwrap_or_else(|| of_independent(relations, conditions))
}

/// Like [`of_all`], without statistics objects.
pub fn of_independent(relations: &dyn Relations, conditions: &[(&Expr, f64)]) -> f64 {
    // Each variable comes with the shares of its tightest upper and lower bound.
    let (mut product, mut ranges) = (1.0, Vec::<(&Expr, [Option<f64>; 2])>::new());
    for &(condition, passing) in conditions {
        let Some((variable, comparison)) = as_bound(relations, condition) else {
            product *= passing;
            continue;
        };
        let position = ranges.iter().position(|it| it.0 == variable).unwrap_or_else(|| {
            ranges.push((variable, [None; 2]));
            ranges.len() - 1
        });
        let bound = &mut ranges[position].1[usize::from(matches!(comparison, Comparison::Gt | Comparison::Ge))];
        *bound = Some(bound.map_or(passing, |it| it.min(passing)));
    }
    let of_range = |(variable, bounds): (&Expr, [Option<f64>; 2])| match bounds {
        [Some(upper), Some(lower)] if upper == DEFAULT_INEQUALITY || lower == DEFAULT_INEQUALITY => DEFAULT_RANGE,
        // Each bound has left out the nulls, so they were taken off twice.
        [Some(upper), Some(lower)] => {
            match upper + lower - 1.0 + of_null(&Operand::new(relations, variable, Site::Any)) {
                overlap if overlap < -0.01 => DEFAULT_RANGE,
                overlap if overlap <= 0.0 => 1e-10,
                overlap => overlap,
            }
        }
        [upper, lower] => upper.or(lower).unwrap_or(1.0),
    };
    ranges.into_iter().rev().fold(product, |product, range| product * of_range(range))
}

/// Returns the variable of an inequality with something that stays the same, and the comparison as seen from it.
fn as_bound<'a>(relations: &dyn Relations, condition: &'a Expr) -> Option<(&'a Expr, Comparison)> {
    let (comparison, left, right) = condition.as_comparison()?;
    if matches!(comparison, Comparison::Eq | Comparison::Ne) || left.ty.base().range_type().is_some() {
        return None;
    }
    let (of_left, of_right) = (relations.relids(left), relations.relids(right));
    match (of_left.len(), of_right.len()) {
        (1, 0) if !right.is_volatile() => Some((left, comparison)),
        (0, 1) if !left.is_volatile() => Some((right, comparison.commuted())),
        _ => None,
    }
}
