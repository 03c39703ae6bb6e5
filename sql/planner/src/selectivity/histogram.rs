//! What a histogram says of the rows that have neither a null nor a common value.

use std::cmp::Ordering;

use tuplock_catalog::tree::Comparison;
use tuplock_types::Datum;

use super::operand::{End, Operand};
use super::{scalar, share};

/// Returns the share of those rows that pass an inequality, if there is a histogram.
pub fn bounded(variable: &Operand<'_>, comparison: Comparison, value: &Datum) -> Option<f64> {
    let stored = variable.histogram();
    let bins = stored.len().checked_sub(1).filter(|bins| *bins > 0)?;
    let is_lower_bound = matches!(comparison, Comparison::Gt | Comparison::Ge);
    let counts_equal_as_below = matches!(comparison, Comparison::Le | Comparison::Gt);
    // The ends are the first to go stale, as under a growing key. So a search that gets to one asks an index for it.
    let (mut least, mut greatest, mut has_actual_end) = (None, None, false);
    if bins == 1 {
        least = variable.actual_end(End::Least);
        greatest = variable.actual_end(End::Greatest);
        has_actual_end = greatest.is_some();
    }
    let (mut low, mut high) = (0, stored.len());
    while low < high {
        let probe = (low + high) / 2;
        let mut bound = &stored[probe];
        if probe == 0 || probe == bins {
            let (actual, end) = if probe == 0 { (&mut least, End::Least) } else { (&mut greatest, End::Greatest) };
            if bins > 1 {
                *actual = variable.actual_end(end);
                has_actual_end = actual.is_some();
            }
            bound = actual.as_ref().unwrap_or(bound);
        }
        match bound.compare(value) {
            Ordering::Less => low = probe + 1,
            Ordering::Equal if counts_equal_as_below => low = probe + 1,
            _ => high = probe,
        }
    }
    let below = if low == 0 || low > bins {
        f64::from(low > 0)
    } else {
        let start = least.as_ref().filter(|_| low == 1).unwrap_or(&stored[low - 1]);
        let end = greatest.as_ref().filter(|_| low == bins).unwrap_or(&stored[low]);
        let within = scalar::position(variable.written.ty, value, start, end);
        let others = variable.distinct().value - variable.common().len() as f64;
        let of_one_value = if others > 1.0 { 1.0 / others } else { 0.0 };
        // The first bin also holds the rows that equal its start.
        let at_start = if low == 1 { of_one_value * (1.0 - within) } else { 0.0 };
        let up_to = ((low - 1) as f64 + within) / bins as f64 + at_start;
        if counts_equal_as_below { up_to } else { up_to - of_one_value }
    };
    let passing = share(if is_lower_bound { 1.0 - below } else { below });
    let margin = if has_actual_end { 0.0 } else { 0.01 / bins as f64 };
    Some(passing.clamp(margin, 1.0 - margin))
}

/// Returns the share of all rows that pass any test, by taking the histogram for a sample. The smaller that is, the
/// more `guess` counts.
pub fn sampled(variable: &Operand<'_>, passes: impl Fn(&Datum) -> bool, guess: impl FnOnce() -> f64) -> f64 {
    const TRUSTED_SIZE: usize = 100;
    let of_rest = match variable.histogram() {
        // The ends are outliers.
        all @ [_, inner @ .., _] if all.len() >= 10 => {
            let found = inner.iter().filter(|it| passes(it)).count() as f64 / inner.len() as f64;
            let weight = all.len() as f64 / TRUSTED_SIZE as f64;
            if all.len() < TRUSTED_SIZE { found * weight + guess() * (1.0 - weight) } else { found }
        }
        _ => guess(),
    };
    share(of_rest.clamp(0.0001, 0.9999) * variable.rest() + variable.common_share(passes))
}
