//! Finds the entries of an index that pass conditions on any of its keys.
//!
//! Each key has a list of [intervals](super::interval). An entry that falls outside them says where the next match
//! could be, and the scan skips there. With `a IN (1, 4) AND b = 7`, the entry `(1, 2)` leads to `(1, 7)`, and `(1, 8)`
//! to `(4, 7)`. With `b = 7` alone, `(1, 8)` leads to `(2, 7)`, or past all that start with 1 if the
//! type has no next value. So lists are never multiplied out.

use smallvec::SmallVec;
use tuplock_catalog::tree::{Comparison, Order};
use tuplock_storage::{Entry, KeyFilter, ScanDirection, Verdict};
use tuplock_types::{Datum, KeyLayout, key};

use super::interval::{Interval, intersection, past};

/// An observer is told of no more ranges than this for the sake of a further key.
const MAX_RANGES: usize = 1000;

/// The conditions on the keys up to the last that has any. Their values are known.
pub struct Search {
    keys: Vec<Key>,
    rows: Vec<RowComparison>,
}

struct Key {
    order: Order,
    layout: Option<KeyLayout>,
    intervals: Vec<Interval>,
}

struct RowComparison {
    comparison: Comparison,
    /// The position of each member's key, and its encoded value.
    members: Vec<(usize, Vec<u8>)>,
}

impl Key {
    fn restrict(&mut self, allowed: &[Interval]) {
        self.intervals = intersection(&self.intervals, allowed);
    }

    fn encode(&self, value: &Datum) -> Vec<u8> {
        let mut bytes = Vec::new();
        key::encode(value, self.order, &mut bytes);
        bytes
    }

    /// Returns the comparison of bytes that stands for a comparison of values.
    fn in_index_order(&self, comparison: Comparison) -> Comparison {
        if self.order.descending { comparison.commuted() } else { comparison }
    }

    fn has_only_values(&self) -> bool {
        self.intervals.iter().all(|it| it.only_value().is_some())
    }
}

impl Search {
    /// Starts with no conditions, on keys in these orders.
    pub fn new(orders: impl Iterator<Item = Order>) -> Search {
        Search {
            keys: orders.map(|order| Key { order, layout: None, intervals: vec![Interval::all()] }).collect(),
            rows: Vec::new(),
        }
    }

    /// Requires the key to compare so with at least one of `values`.
    pub fn compare(&mut self, position: usize, comparison: Comparison, values: &[Datum]) {
        let key = &mut self.keys[position];
        let comparison = key.in_index_order(comparison);
        let values = values.iter().filter_map(Datum::non_null).map(|value| key.encode(value));
        let mut values: Vec<Vec<u8>> = match comparison {
            Comparison::Lt | Comparison::Le => values.max().into_iter().collect(),
            Comparison::Gt | Comparison::Ge => values.min().into_iter().collect(),
            Comparison::Eq | Comparison::Ne => values.collect(),
        };
        values.sort_unstable();
        values.dedup();
        key.restrict(&values.iter().map(|value| Interval::of(comparison, value)).collect::<Vec<_>>());
    }

    pub fn require_null(&mut self, position: usize) {
        let key = &mut self.keys[position];
        key.restrict(&[Interval::of(Comparison::Eq, &key.encode(&Datum::Null))]);
    }

    pub fn require_not_null(&mut self, position: usize) {
        self.keys[position].restrict(&[Interval::not_null()]);
    }

    /// `members` are the position of each key and the value to compare it with.
    pub fn compare_row(&mut self, comparison: Comparison, members: &[(usize, Datum)]) {
        // A row can pass only by the members before a null.
        let known = members.iter().take_while(|(_, value)| !value.is_null()).count();
        let comparison = match comparison {
            Comparison::Le if known < members.len() => Comparison::Lt,
            Comparison::Ge if known < members.len() => Comparison::Gt,
            comparison => comparison,
        };
        let Some(&(first, _)) = members.first() else { return };
        let members: Vec<_> = members[..known].iter().map(|(at, value)| (*at, self.keys[*at].encode(value))).collect();
        let is_descending = |position: usize| self.keys[position].order.descending;
        let is_in_step =
            |(step, (at, _)): &(usize, &(usize, _))| *at == first + step && is_descending(*at) == is_descending(first);
        let leading: Vec<&[u8]> = members.iter().enumerate().take_while(is_in_step).map(|(_, it)| &it.1[..]).collect();
        let loosened = match comparison {
            Comparison::Lt if leading.len() < known => Comparison::Le,
            Comparison::Gt if leading.len() < known => Comparison::Ge,
            comparison => comparison,
        };
        let key = &mut self.keys[first];
        let interval = (known > 0).then(|| Interval::of_row(key.in_index_order(loosened), &leading.concat()));
        key.restrict(interval.as_slice());
        self.rows.push(RowComparison { comparison, members });
    }

    /// Returns the range of entries that holds all matches, unless there can be none.
    pub fn range(&self) -> Option<(Entry, Entry)> {
        if self.keys.iter().any(|key| key.intervals.is_empty()) {
            return None;
        }
        let entrance = |direction| self.entrance(Entry::new(), 0, None, direction);
        Some((entrance(ScanDirection::Forward), entrance(ScanDirection::Backward)))
    }

    /// Whether every entry in [`Search::range`] matches.
    pub fn is_one_range(&self) -> bool {
        let Some((last, before)) = self.keys.split_last() else { return true };
        let is_fixed = |key: &Key| key.intervals.len() == 1 && key.has_only_values();
        self.rows.is_empty() && last.intervals.len() == 1 && before.iter().all(is_fixed)
    }

    /// Says where each key ends, so that the next can be tested.
    pub fn set_layouts(&mut self, layout: impl Fn(usize) -> Option<KeyLayout>) {
        self.keys.iter_mut().enumerate().for_each(|(position, key)| key.layout = layout(position));
    }

    /// Whether the keys after one with no layout go untested, so that the rows must be tested again.
    pub fn is_lossy(&self) -> bool {
        self.keys.iter().rev().skip(1).any(|key| key.layout.is_none() && !key.has_only_values())
    }

    /// Returns where a scan enters an interval of the key at `position`, after the columns in `target`. Without an
    /// interval, that is the first on the scan's way.
    fn entrance(
        &self,
        mut target: Entry,
        position: usize,
        interval: Option<&Interval>,
        direction: ScanDirection,
    ) -> Entry {
        let Some(key) = self.keys.get(position) else {
            return if direction == ScanDirection::Forward { target } else { past(&target) };
        };
        let (limit, value) = match direction {
            ScanDirection::Forward => interval.or(key.intervals.first()).map(|it| (&it.low, it.first_value())),
            ScanDirection::Backward => interval.or(key.intervals.last()).map(|it| (&it.high, it.last_value())),
        }
        .expect("a search with an empty list has no range");
        target.extend_from_slice(value.unwrap_or(&limit.bytes));
        if value.is_some() { self.entrance(target, position + 1, None, direction) } else { target }
    }

    /// Judges the columns from the last of `starts` on. `End` means that nothing more matches after the same earlier ones.
    fn judge_rest(&self, entry: &[u8], starts: &mut SmallVec<[usize; 8]>, direction: ScanDirection) -> Verdict {
        let (position, is_forward) = (starts.len() - 1, direction == ScanDirection::Forward);
        let (key, (before, rest)) = (&self.keys[position], entry.split_at(starts[position]));
        let intervals = &key.intervals;
        let (index, step) = match is_forward {
            true => (intervals.partition_point(|it| *it.high.bytes <= *rest), 1),
            false => (intervals.partition_point(|it| *it.low.bytes <= *rest).wrapping_sub(1), -1),
        };
        let skip_to = |index: usize| match intervals.get(index) {
            Some(interval) => Verdict::SkipTo(self.entrance(before.into(), position, Some(interval), direction)),
            None => Verdict::End,
        };
        let Some(interval) = intervals.get(index).filter(|it| *it.low.bytes <= *rest && *rest < *it.high.bytes) else {
            return skip_to(index);
        };
        if position + 1 == self.keys.len() {
            return if self.rows.iter().all(|row| self.passes(row, entry, starts)) {
                Verdict::Match
            } else {
                Verdict::Miss
            };
        }
        let length = interval.only_value().map(<[u8]>::len).or_else(|| key.layout?.length(key.order, rest));
        let Some(length) = length else { return Verdict::Match };
        starts.push(before.len() + length);
        let (columns, final_value) =
            (&entry[..before.len() + length], if is_forward { interval.last_value() } else { interval.first_value() });
        match self.judge_rest(entry, starts, direction) {
            Verdict::End if final_value == Some(&rest[..length]) => skip_to(index.wrapping_add_signed(step)),
            Verdict::End => {
                Verdict::SkipTo(match key.layout.and_then(|it| it.step(key.order, &rest[..length], step as i64)) {
                    Some(next) => self.entrance([before, &next].concat().into(), position + 1, None, direction),
                    None if is_forward => past(columns),
                    None => columns.into(),
                })
            }
            verdict => verdict,
        }
    }

    fn passes(&self, row: &RowComparison, entry: &[u8], starts: &[usize]) -> bool {
        let mut members = row.members.iter().map(|(at, value)| (&self.keys[*at], &entry[starts[*at]..], &value[..]));
        match members.find(|(_, rest, value)| !rest.starts_with(value)) {
            Some((key, rest, value)) => {
                rest.first() == Some(&key::NOT_NULL) && key.in_index_order(row.comparison).holds(rest.cmp(value))
            }
            None => row.comparison.holds(std::cmp::Ordering::Equal),
        }
    }

    fn ranges_after(&self, before: &[u8], position: usize, count: usize, note: &mut dyn FnMut(&[u8], &[u8])) {
        let intervals = &self.keys[position].intervals;
        let count = count * intervals.len();
        let can_narrow = self.keys.get(position + 1).is_some_and(|next| count * next.intervals.len() <= MAX_RANGES);
        for interval in intervals {
            let entrance = |direction| self.entrance(before.into(), position, Some(interval), direction);
            match interval.only_value().filter(|_| can_narrow) {
                Some(value) => self.ranges_after(&[before, value].concat(), position + 1, count, note),
                None => note(&entrance(ScanDirection::Forward), &entrance(ScanDirection::Backward)),
            }
        }
    }
}

impl KeyFilter for Search {
    fn judge(&self, entry: &[u8], direction: ScanDirection) -> Verdict {
        self.judge_rest(entry, &mut SmallVec::from_slice(&[0]), direction)
    }

    fn ranges(&self, note: &mut dyn FnMut(&[u8], &[u8])) {
        self.ranges_after(&[], 0, 1, note);
    }
}
