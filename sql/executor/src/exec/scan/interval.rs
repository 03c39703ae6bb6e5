//! The values that conditions allow in one key column, as intervals of encoded keys.
//!
//! A bound is compared with all that an entry has from that column on. So `< 5` ends at the key of 5, and `<= 5` at that
//! key followed by [`PAST`]. The bound of a row comparison simply goes on into the next columns.

use tuplock_catalog::tree::Comparison;
use tuplock_storage::{Entry, PAST};
use tuplock_types::key::NOT_NULL;

#[derive(Clone, Debug)]
pub struct Limit {
    pub bytes: Entry,
    /// Whether the interval begins or ends with one whole value, so that the next column can narrow the limit.
    pub is_at_value: bool,
}

impl Limit {
    fn at(bytes: &[u8], is_at_value: bool) -> Limit {
        Limit { bytes: bytes.into(), is_at_value }
    }

    fn past(bytes: &[u8], is_at_value: bool) -> Limit {
        Limit { bytes: past(bytes), is_at_value }
    }
}

/// Returns a string above all entries that start with these whole columns, and below all later ones.
pub fn past(columns: &[u8]) -> Entry {
    let mut bound = Entry::from_slice(columns);
    bound.push(PAST);
    bound
}

/// It runs from `low` up to but not including `high`, in the order of the index.
#[derive(Clone, Debug)]
pub struct Interval {
    pub low: Limit,
    pub high: Limit,
}

impl Interval {
    pub fn all() -> Interval {
        Interval { low: Limit::at(&[], false), high: Limit::past(&[], false) }
    }

    pub fn not_null() -> Interval {
        Interval { low: Limit::at(&[NOT_NULL], false), high: Limit::at(&[NOT_NULL + 1], false) }
    }

    /// The keys that compare so with the key `value`, byte by byte.
    pub fn of(comparison: Comparison, value: &[u8]) -> Interval {
        let Interval { low, high } = Interval::not_null();
        match comparison {
            Comparison::Eq => Interval { low: Limit::at(value, true), high: Limit::past(value, true) },
            Comparison::Lt => Interval { low, high: Limit::at(value, false) },
            Comparison::Le => Interval { low, high: Limit::past(value, true) },
            Comparison::Ge => Interval { low: Limit::at(value, true), high },
            Comparison::Gt => Interval { low: Limit::past(value, false), high },
            Comparison::Ne => Interval { low, high },
        }
    }

    /// Like [`Interval::of`], for the keys of several columns.
    pub fn of_row(comparison: Comparison, values: &[u8]) -> Interval {
        let mut interval = Interval::of(comparison, values);
        (interval.low.is_at_value, interval.high.is_at_value) = (false, false);
        interval
    }

    pub fn first_value(&self) -> Option<&[u8]> {
        self.low.is_at_value.then_some(&self.low.bytes)
    }

    pub fn last_value(&self) -> Option<&[u8]> {
        self.high.bytes.split_last().filter(|_| self.high.is_at_value).map(|(_, value)| value)
    }

    pub fn only_value(&self) -> Option<&[u8]> {
        self.first_value().filter(|first| self.last_value() == Some(first))
    }
}

/// Both lists are in order and have no overlaps, and so has the result.
pub fn intersection<'a>(mut left: &'a [Interval], mut right: &'a [Interval]) -> Vec<Interval> {
    let mut common = Vec::new();
    while let (Some(a), Some(b)) = (left.first(), right.first()) {
        let low = if a.low.bytes < b.low.bytes { &b.low } else { &a.low };
        let (high, ended) = if a.high.bytes <= b.high.bytes { (&a.high, &mut left) } else { (&b.high, &mut right) };
        if low.bytes < high.bytes {
            common.push(Interval { low: low.clone(), high: high.clone() });
        }
        *ended = &ended[1..];
    }
    common
}
