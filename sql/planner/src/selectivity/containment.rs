//! Operators on arrays and ranges.
//!
//! PostgreSQL keeps statistics of their own kinds for these: the common elements, and histograms of the bounds. Here
//! the whole values in the ordinary statistics serve as a sample of the same rows.

use tuplock_catalog::tree::Comparison;
use tuplock_types::{Datum, Type};

use super::operand::Operand;
use super::operator::Restriction;
use super::{either, histogram, share};

pub const DEFAULT: f64 = 0.005;
pub const DEFAULT_OVERLAP: f64 = 0.01;

pub fn of_range(test: &Restriction<'_>, value: &Datum, default: f64) -> f64 {
    let (variable, signature) = (test.variable, test.routine.signature());
    match value {
        _ if signature.args[usize::from(!test.is_on_left)] != Type::ANYRANGE => default,
        _ if has_sample(variable) => test.sampled(value, default),
        // No range is taken to be empty.
        Datum::Range(range) if range.is_empty() => match (signature.name, test.is_on_left) {
            ("@>" | ">" | ">=", true) | ("<@" | "<" | "<=", false) => 1.0 - variable.nulls(),
            _ => 0.0,
        },
        _ => default * (1.0 - variable.nulls()),
    }
}

pub fn of_array(test: &Restriction<'_>, value: &Datum) -> f64 {
    let (variable, Datum::Array(array)) = (test.variable, value) else { return DEFAULT };
    let mut elements: Vec<&Datum> = array.values().iter().collect();
    elements.sort();
    elements.dedup();
    let shares = elements.iter().map(|it| if it.is_null() { 0.0 } else { holding(variable, it) });
    let of_present = match (test.routine.signature().name, test.is_on_left) {
        ("&&", _) => shares.fold(0.0, either),
        ("@>", true) | ("<@", false) => shares.product(),
        _ if has_sample(variable) => return test.sampled(value, DEFAULT),
        _ => DEFAULT,
    };
    share(of_present * (1.0 - variable.nulls()))
}

/// Estimates `value = ANY (array)` and its like, where the array varies.
pub fn of_element(array: &Operand<'_>, value: &Datum, comparison: Comparison, is_any: bool) -> f64 {
    if value.is_null() {
        return 0.0;
    }
    let is_equal = comparison == Comparison::Eq;
    let equal = if is_any == is_equal { holding(array, value) } else { DEFAULT } * (1.0 - array.nulls());
    share(if is_equal { equal } else { 1.0 - equal })
}

fn has_sample(variable: &Operand<'_>) -> bool {
    !variable.common().is_empty() || !variable.histogram().is_empty()
}

/// Returns the share of the arrays that hold an element, among those that are not null.
fn holding(array: &Operand<'_>, element: &Datum) -> f64 {
    let holds = |it: &Datum| matches!(it, Datum::Array(array) if array.values().contains(element));
    if array.common().iter().map(|it| &it.0).chain(array.histogram()).any(holds) {
        share(histogram::sampled(array, holds, || DEFAULT) / (1.0 - array.nulls()))
    } else {
        DEFAULT
    }
}
