//! The share of rows in which a variable compares with a value in a given way.

use tuplock_base::Tid;
use tuplock_catalog::tree::{Comparison, SystemColumn};
use tuplock_types::Datum;

use super::operand::Operand;
use super::{DEFAULT_INEQUALITY, histogram, share};

/// `value` is missing if it is not known while planning. It is never null.
pub fn compared(variable: &Operand<'_>, comparison: Comparison, value: Option<&Datum>) -> f64 {
    match (comparison, value) {
        (Comparison::Eq, _) => equal(variable, value),
        (Comparison::Ne, _) => share(1.0 - equal(variable, value) - variable.nulls()),
        (_, Some(value)) => bounded(variable, comparison, value),
        (_, None) => DEFAULT_INEQUALITY,
    }
}

pub fn equal(variable: &Operand<'_>, value: Option<&Datum>) -> f64 {
    if variable.is_unique() && variable.tuples() >= 1.0 {
        return 1.0 / variable.tuples();
    }
    let (common, distinct) = (variable.common(), variable.distinct().value);
    // An unknown value is as frequent as the average, and one that is not in the list is no more so than any there.
    let (rows, values, ceiling) = match value {
        None => (1.0 - variable.nulls(), distinct, common.first()),
        Some(value) => match common.iter().find(|it| it.0 == *value) {
            Some(found) => return share(found.1.into()),
            None => (share(variable.rest()), distinct - common.len() as f64, common.last()),
        },
    };
    share((rows / values.max(1.0)).min(ceiling.map_or(1.0, |it| it.1.into())))
}

/// `comparison` is one of the four inequalities.
pub fn bounded(variable: &Operand<'_>, comparison: Comparison, bound: &Datum) -> f64 {
    match (variable.statistics(), variable.system_column(), bound) {
        (None, Some(SystemColumn::Ctid), Datum::Tid(tid)) => bounded_ctid(variable, comparison, *tid),
        (None, ..) => DEFAULT_INEQUALITY,
        _ => {
            let of_rest = histogram::bounded(variable, comparison, bound).unwrap_or(0.5);
            share(variable.rest() * of_rest + variable.common_share(|it| comparison.holds(it.compare(bound))))
        }
    }
}

/// The rows are taken to be spread evenly over the pages, of which the last is half full.
fn bounded_ctid(variable: &Operand<'_>, comparison: Comparison, bound: Tid) -> f64 {
    let (pages, tuples) = (variable.relids.only().map_or(0.0, |it| variable.relations.pages(it)), variable.tuples());
    if pages == 0.0 {
        return 1.0;
    }
    let page = f64::from(bound.page);
    let on_page = tuples / (pages - 0.5) * if page >= pages - 1.0 { 0.5 } else { 1.0 };
    let within = if on_page > 0.0 { (f64::from(bound.item) / on_page).min(1.0) } else { 0.0 };
    let mut below = (page + within) / (pages - 0.5);
    if matches!(comparison, Comparison::Lt | Comparison::Ge) && tuples >= 1.0 {
        below -= 1.0 / tuples;
    }
    share(if matches!(comparison, Comparison::Gt | Comparison::Ge) { 1.0 - below } else { below })
}
