//! Whether arrays contain or overlap others, by their most common elements. Elements are taken to be independent.

use tuplock_catalog::tree::Comparison;
use tuplock_types::Datum;

use super::operand::Operand;
use super::operator::Restriction;
use super::{DEFAULT_CONTAINS, either, share};

/// The common elements of a column, with the shares of its arrays that hold them.
struct Elements<'a> {
    values: &'a [Datum],
    shares: &'a [f32],
    least: f64,
    with_null: f64,
}

impl<'a> Elements<'a> {
    fn of(array: &'a Operand<'_>) -> Option<Elements<'a>> {
        let (values, shares) = array.statistics()?.common_elements.as_ref()?;
        let (shares, &[least, _, with_null]) = shares.split_at_checked(values.len())? else { return None };
        Some(Elements { values, shares, least: least.into(), with_null: with_null.into() })
    }

    fn holding(&self, element: &Datum) -> f64 {
        match self.values.binary_search(element) {
            Ok(found) => self.shares[found].into(),
            Err(_) => DEFAULT_CONTAINS.min(self.least / 2.0),
        }
    }
}

pub fn of_array(test: &Restriction<'_>, value: &Datum) -> f64 {
    let (variable, Datum::Array(array)) = (test.variable, value) else { return DEFAULT_CONTAINS };
    let mut elements: Vec<&Datum> = array.values().iter().collect();
    elements.sort();
    elements.dedup();
    let shares = elements.iter().map(|it| holding(variable, it));
    let of_present = match (test.routine.signature().name, test.is_on_left) {
        ("&&", _) => shares.fold(0.0, either),
        ("@>", true) | ("<@", false) => shares.product(),
        _ => within(variable, &elements).unwrap_or(DEFAULT_CONTAINS),
    };
    share(of_present * (1.0 - variable.nulls()))
}

/// Estimates `value = ANY (array)` and its like, where the array varies.
pub fn of_element(array: &Operand<'_>, value: &Datum, comparison: Comparison, is_any: bool) -> f64 {
    if value.is_null() {
        return 0.0;
    }
    let is_equal = comparison == Comparison::Eq;
    let of_present =
        if is_any == is_equal { holding(array, value) } else { within(array, &[value]).unwrap_or(DEFAULT_CONTAINS) };
    let equal = of_present * (1.0 - array.nulls());
    share(if is_equal { equal } else { 1.0 - equal })
}

fn holding(array: &Operand<'_>, element: &Datum) -> f64 {
    if element.is_null() { 0.0 } else { Elements::of(array).map_or(DEFAULT_CONTAINS, |it| it.holding(element)) }
}

/// Returns the share of the arrays that have no elements but these, which are in order.
///
/// Independent elements would give arrays other lengths than they really have. So the chance for each length is
/// weighted by how much more often that length is found than independence predicts.
fn within(array: &Operand<'_>, allowed: &[&Datum]) -> Option<f64> {
    /// The work is bounded by this many steps for each common element.
    const EFFORT: f64 = 100.0;
    let (common, (average, lengths)) = (Elements::of(array)?, array.statistics()?.element_counts.split_last()?);
    (lengths.len() >= 2).then_some(())?;
    let all: Vec<f64> = common.shares.iter().map(|it| f64::from(*it)).collect();
    let rare = f64::from(*average) - all.iter().sum::<f64>();
    let forbidden = common.values.iter().zip(&all).filter(|it| allowed.binary_search(&it.0).is_err());
    let without_others = forbidden.map(|it| 1.0 - it.1).product::<f64>() * (-rare).exp();
    let mut shares: Vec<f64> = allowed.iter().filter(|it| !it.is_null()).map(|it| common.holding(it)).collect();
    let count = all.len() as f64;
    shares.sort_by(|a, b| b.total_cmp(a));
    shares.truncate((((count * count + 4.0 * EFFORT * count).sqrt() - count) / 2.0) as usize);
    let (of_allowed, predicted) = (chances(&shares, 0.0, shares.len()), chances(&all, rare, shares.len()));
    let terms = (0..=shares.len()).filter(|length| predicted[*length] > 0.0);
    let sum: f64 = terms.map(|length| found(lengths, length as f32) * of_allowed[length] / predicted[length]).sum();
    Some(share(sum * without_others * (1.0 - common.with_null)))
}

/// Returns the chance that an array has each number of elements up to `most`. Each of `shares` is the chance of one
/// element, and `rare` more are expected in all.
fn chances(shares: &[f64], rare: f64, most: usize) -> Vec<f64> {
    let rare = if rare > DEFAULT_CONTAINS { rare } else { 0.0 };
    let mut chances = vec![(-rare).exp()];
    (1..=most).for_each(|count| chances.push(chances[count - 1] * rare / count as f64));
    for share in shares {
        for count in (0..=most).rev() {
            chances[count] =
                chances[count] * (1.0 - share) + count.checked_sub(1).map_or(0.0, |it| chances[it] * share);
        }
    }
    chances
}

/// Returns the share of the arrays that have this length. A bin is spread over the lengths from its start to its end.
fn found(histogram: &[f32], length: f32) -> f64 {
    let of_bin = |bin: &[f32]| match (length == bin[0], length == bin[1]) {
        (true, true) => 1.0,
        (true, _) | (_, true) => 0.5 / (bin[1] - bin[0]),
        _ if bin[0] < length && length < bin[1] => 1.0 / (bin[1] - bin[0]),
        _ => 0.0,
    };
    histogram.windows(2).map(|bin| f64::from(of_bin(bin))).sum::<f64>() / (histogram.len() - 1) as f64
}
