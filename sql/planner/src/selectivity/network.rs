//! The operators that test whether one network lies within another.

use std::cmp::Ordering;

use tuplock_types::{Datum, Inet};

use super::operand::Operand;
use super::operator::Restriction;
use super::{JoinSite, join, share};

/// An operator, as seen from one of its operands.
#[derive(Clone, Copy)]
struct Test {
    /// How the length of a passing value's prefix compares with the other's. It is `Equal` if any length will do.
    side: Ordering,
    is_strict: bool,
}

/// A test against one network.
struct Inclusion {
    test: Test,
    network: Inet,
}

/// No more values than this are taken from a list or a histogram, since a join takes quadratic time.
const MOST_VALUES: usize = 1024;

pub fn of_subnet(restriction: &Restriction<'_>, value: &Datum, default: f64) -> f64 {
    let (variable, test) = (restriction.variable, Test::named(restriction.routine.signature().name));
    let test = if restriction.is_on_left { test } else { test.commuted() };
    let of_rest = if variable.histogram().is_empty() { default } else { test.of_histogram(variable, value) };
    share(test.of_common(variable, value) + variable.rest() * of_rest)
}

pub fn of_join(operator: &str, left: &Operand<'_>, right: &Operand<'_>, site: JoinSite, default: f64) -> f64 {
    let test = Test::named(operator);
    if [left, right].iter().any(|it| it.common().is_empty() && it.histogram().is_empty()) {
        return (1.0 - left.nulls()) * (1.0 - right.nulls()) * default;
    }
    if !site.written.stops_at_a_match() {
        let of_left = |value: &Datum| left.rest() * test.of_histogram(left, value);
        return share(
            over_common(right, |value| test.of_common(left, value) + of_left(value))
                + over_common(left, |value| right.rest() * test.commuted().of_histogram(right, value))
                + over_rest(right, of_left),
        );
    }
    let (outer, inner) = join::in_order(left, right, site);
    let test = if std::ptr::eq(inner, left) { test } else { test.commuted() };
    let rows = inner.relids.only().map_or(0.0, |_| inner.relations.rows(inner.relids) * inner.rest());
    let has_match = |value: &Datum| {
        if test.of_common(inner, value) > 0.0 { 1.0 } else { share(rows * test.of_histogram(inner, value)) }
    };
    share(over_common(outer, has_match) + over_rest(outer, has_match))
}

/// Sums a measure over the common values, each weighted by its share of the rows.
fn over_common(variable: &Operand<'_>, measure: impl Fn(&Datum) -> f64) -> f64 {
    variable.common().iter().take(MOST_VALUES).map(|it| f64::from(it.1) * measure(&it.0)).sum()
}

/// Does the same for the other rows, of which the inner values of the histogram are a sample.
fn over_rest(variable: &Operand<'_>, measure: impl Fn(&Datum) -> f64) -> f64 {
    let [_, inner @ .., _] = variable.histogram() else { return 0.0 };
    variable.rest() * average(thinned(inner).map(measure))
}

fn thinned(values: &[Datum]) -> impl ExactSizeIterator<Item = &Datum> + Clone {
    values.iter().step_by(values.len().saturating_sub(2) / MOST_VALUES + 1)
}

fn average(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len().max(1);
    values.sum::<f64>() / count as f64
}

impl Test {
    fn named(operator: &str) -> Test {
        Test {
            side: operator.starts_with("<<").cmp(&operator.starts_with(">>")),
            is_strict: matches!(operator, "<<" | ">>"),
        }
    }

    fn commuted(self) -> Test {
        Test { side: self.side.reverse(), ..self }
    }

    fn of_common(self, variable: &Operand<'_>, other: &Datum) -> f64 {
        let inclusion = Inclusion { test: self, network: other.as_inet() };
        variable.common_share(|it| inclusion.place(it.as_inet()).is_eq())
    }

    fn of_histogram(self, variable: &Operand<'_>, other: &Datum) -> f64 {
        let inclusion = Inclusion { test: self, network: other.as_inet() };
        let bounds = thinned(variable.histogram()).map(Datum::as_inet);
        average(bounds.clone().zip(bounds.skip(1)).map(|(low, high)| inclusion.share_of_bin([low, high])))
    }
}

impl Inclusion {
    /// A bin that only reaches into the passing values counts half as much for each bit by which its ends miss them.
    fn share_of_bin(&self, ends: [Inet; 2]) -> f64 {
        match ends.map(|it| self.place(it)) {
            [Ordering::Equal, Ordering::Equal] => 1.0,
            [low, high] if low == high => 0.0,
            _ => ends.into_iter().filter_map(|it| self.distance(it)).max().map_or(0.0, |bits| 0.5f64.powi(bits.into())),
        }
    }

    /// Returns on which side of the passing values this one lies, or `Equal` if it passes.
    fn place(&self, value: Inet) -> Ordering {
        let shorter = value.prefix().min(self.network.prefix());
        let leading = |it: Inet| (it.width(), it.bits().unbounded_shr(128 - u32::from(shorter)));
        leading(value).cmp(&leading(self.network)).then(if self.fits(value) { Ordering::Equal } else { self.test.side })
    }

    fn fits(&self, value: Inet) -> bool {
        match value.prefix().cmp(&self.network.prefix()) {
            Ordering::Equal => !self.test.is_strict,
            side => side == self.test.side || self.test.side.is_eq(),
        }
    }

    /// Returns how many of the deciding bits follow the first one that differs, if the value's length allows a match.
    fn distance(&self, value: Inet) -> Option<u8> {
        let shorter = value.prefix().min(self.network.prefix());
        let shared = ((value.bits() ^ self.network.bits()).leading_zeros() as u8).min(shorter);
        (value.width() == self.network.width() && self.fits(value)).then_some(shorter - shared)
    }
}
