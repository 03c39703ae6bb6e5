//! Where an overfull page is split.
//!
//! The aim is equal halves, except where keys arrive in ascending order: there the left page is left nearly full. Among
//! the places that come close to that aim, the best is the one with the shortest pivot.

use super::format::{Columns, PIVOT_TID_SIZE};
use super::page::{HEADER_SIZE, LINE_POINTER_SIZE, Page, Tuple, USABLE_SIZE};
use super::split;

/// How full the left page is to be, if the last inner page of a level or a page of one value is split.
pub(super) const INNER_FILL: f64 = 0.7;
pub(super) const SINGLE_VALUE_FILL: f64 = 0.96;
/// The share of the tuples' bytes by which a split may miss its aim.
const LEAF_TOLERANCE: f64 = 0.05;
const INNER_TOLERANCE: f64 = 0.075;
/// No larger tuple is taken for part of an ascending run: it has room for two `bigint`s.
const SMALL_TUPLE: usize = 24;

/// A place to split, with the room that it leaves on each side.
#[derive(Clone, Copy)]
struct Point {
    /// The first tuple of the right page.
    right: usize,
    left_free: i64,
    right_free: i64,
}

/// A page that a new tuple has made overfull.
pub(super) struct Overflow<'a> {
    page: &'a Page,
    columns: Columns<'a>,
    tuples: Vec<Tuple>,
    /// The new tuple's position in `tuples`.
    new: usize,
}

impl<'a> Overflow<'a> {
    /// `new` is the position of the new entry.
    pub fn new(page: &'a Page, new: usize, columns: Columns<'a>) -> Overflow<'a> {
        let tuples: Vec<Tuple> = page.tuples().collect();
        Overflow { page, columns, new: tuples.partition_point(|it| it.first < new), tuples }
    }

    /// Returns the position of the first entry that goes to the right.
    pub fn split_inner(&self) -> usize {
        let mut points = self.points(|first| (first.room(), first.size() - usize::from(HEADER_SIZE)));
        sort_by_fill(&mut points, if self.page.high_key.is_none() { INNER_FILL } else { 0.5 });
        let shortest = self.close_to_aim(&points, INNER_TOLERANCE).iter().min_by_key(|it| self.tuples[it.right].size());
        self.entry_at(shortest)
    }

    /// Returns the position of the first entry that goes to the right. `end` is the least string after the page.
    pub fn split_leaf(&self, end: Option<&[u8]>) -> usize {
        let mut points = self.points(|first| {
            let dropped = if first.room() > 64 { first.list_size() } else { 0 };
            (first.room() - dropped + usize::from(PIVOT_TID_SIZE), 0)
        });
        let (whole_page, keys) = (self.columns_to_tell_apart(&points), self.columns.options.key_columns);
        let mut fill = f64::from(self.columns.options.fillfactor) / 100.0;
        if end.is_some() {
            let (is_run, count) = (self.continues_a_run(), self.tuples.len() as f64);
            let is_near_end = self.new + 1 == self.tuples.len() || (self.new + 2) as f64 / (count + 1.0) > fill;
            let after_new = points.iter().find(|it| it.right == self.new + 1);
            if is_run && !is_near_end && after_new.is_some() {
                return self.entry_at(after_new);
            }
            fill = if is_run && is_near_end { fill } else { 0.5 };
        }
        sort_by_fill(&mut points, fill);
        let close = self.close_to_aim(&points, LEAF_TOLERANCE);
        let needed = |point: &Point| self.columns_to_tell_apart(std::slice::from_ref(point));
        let fewest = self.columns_to_tell_apart(close);
        if fewest <= keys {
            return self.entry_at(close.iter().find(|it| needed(it) <= fewest));
        }
        if whole_page <= keys {
            // Descending keys to the right of many duplicates would otherwise leave one nearly empty page after another.
            let precedes_new = |it: &Point| end.is_some() && it.right == self.new;
            let between_keys = points.iter().find(|it| needed(it) <= keys).filter(|it| !precedes_new(it));
            return self.entry_at(between_keys.or(points.first()));
        }
        // Only the last page of a value is likely to get more of it.
        if end.is_none_or(|end| !end.starts_with(split(self.entry(self.new)).0)) {
            sort_by_fill(&mut points, SINGLE_VALUE_FILL);
        }
        self.entry_at(points.first())
    }

    fn entry(&self, tuple: usize) -> &[u8] {
        self.page.get(self.tuples[tuple].first)
    }

    /// There is always a point, since no tuple takes more than a third of a page.
    fn entry_at(&self, point: Option<&Point>) -> usize {
        self.tuples[point.map_or(self.tuples.len() / 2, |it| it.right)].first
    }

    /// Lists the points that leave neither page overfull. `pivot` says what the right page's first tuple costs the left
    /// page as its high key, and what it saves the right page.
    fn points(&self, pivot: impl Fn(Tuple) -> (usize, usize)) -> Vec<Point> {
        let mut left = 0;
        let point = |right: usize| {
            left += self.tuples[right - 1].room();
            let (high_key, saved) = pivot(self.tuples[right]);
            let left_free = USABLE_SIZE.checked_sub(left + high_key)?;
            let right_free = (self.page.capacity() + saved).checked_sub(self.page.used() - left)?;
            Some(Point { right, left_free: left_free as i64, right_free: right_free as i64 })
        };
        (1..self.tuples.len()).filter_map(point).collect()
    }

    /// Returns the first of the sorted points, as long as they leave about the same room as the very first.
    fn close_to_aim<'p>(&self, points: &'p [Point], share: f64) -> &'p [Point] {
        let tolerance = ((self.page.used() - self.tuples[self.new].room()) as f64 * share) as i64;
        let is_close = |it: &&Point| {
            (it.left_free - points[0].left_free).abs().max((it.right_free - points[0].right_free).abs()) <= tolerance
        };
        &points[..points.iter().take_while(is_close).count()]
    }

    /// Returns the fewest columns that the pivot of a point within the span of these could have.
    fn columns_to_tell_apart(&self, points: &[Point]) -> usize {
        let rights = || points.iter().map(|it| it.right);
        let span = rights().min().zip(rights().max());
        span.map_or(0, |(first, last)| self.columns.needed(self.entry(first - 1), self.entry(last)))
    }

    /// Whether the new tuple seems to be the latest of ascending ones that share their leading columns.
    fn continues_a_run(&self) -> bool {
        let (keys, room) = (self.columns.options.key_columns, self.tuples[self.new].room());
        if self.new == 0 || room > SMALL_TUPLE + LINE_POINTER_SIZE || self.tuples.iter().any(|it| it.room() != room) {
            return false;
        }
        let (previous, new) = (self.entry(self.new - 1), self.entry(self.new));
        let (before, after) = (split(previous).1, split(new).1);
        let follows_in_heap = after.page == before.page || after.page.wrapping_sub(before.page) == 1 && after.item == 1;
        (follows_in_heap || self.new + 1 == self.tuples.len())
            && (2..=keys).contains(&self.columns.needed(previous, new))
    }
}

/// Puts the points first that come nearest to giving the left page this share of the tuples.
fn sort_by_fill(points: &mut [Point], fill: f64) {
    // An even split is judged in whole bytes, as the others are.
    let (left, right) = if fill == 0.5 { (1.0, 1.0) } else { (fill, 1.0 - fill) };
    points.sort_by_key(|it| ((left * it.left_free as f64 - right * it.right_free as f64) as i64).abs());
}
