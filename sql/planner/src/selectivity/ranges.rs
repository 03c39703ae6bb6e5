//! Operators on ranges, by the histograms of their lower bounds, upper bounds and lengths.

use tuplock_types::{Datum, RangeBound, Type};

use super::operator::Restriction;
use super::share;

/// Each operator is paired with the one that takes its operands the other way round.
const COMMUTATORS: [[&str; 2]; 5] = [["<", ">"], ["<=", ">="], ["<<", ">>"], ["@>", "<@"], ["&&", "&&"]];

pub fn of_range(test: &Restriction<'_>, value: &Datum, default: f64) -> f64 {
    let (variable, signature) = (test.variable, test.routine.signature());
    let commuted = |pair: &[&'static str; 2]| pair.iter().position(|it| *it == signature.name).map(|at| pair[1 - at]);
    let name = if test.is_on_left { Some(signature.name) } else { COMMUTATORS.iter().find_map(commuted) };
    let (Some(name), Type::ANYRANGE | Type::ANYMULTIRANGE) = (name, signature.args[usize::from(!test.is_on_left)])
    else {
        return default;
    };
    let lengths = variable.statistics().and_then(|it| it.range_lengths.as_ref());
    let empty = lengths.map_or(0.0, |it| f64::from(it.1));
    let point = [RangeBound::at(value), RangeBound::at(value)];
    let extent = matches!(value, Datum::Range(_) | Datum::Multirange(_)).then(|| value.extent());
    let (name, ends) = match &extent {
        Some(range) => (name, range.ends()),
        None => ("&&", Some(&point)),
    };
    let of_present = match (ends, name) {
        (None, "<@" | "<=") => empty,
        (None, "@>" | ">=") => 1.0,
        (None, ">") => 1.0 - empty,
        (None, _) => 0.0,
        (Some(ends), _) => {
            let ranges = variable.statistics().map_or(&[][..], |it| &it.range_bounds);
            let ranges = ranges.iter().filter_map(|it| if let Datum::Range(it) = it { it.ends() } else { None });
            let (lower, upper) = ranges.map(|[lower, upper]| (lower, upper)).unzip();
            let lengths =
                lengths.iter().flat_map(|it| &it.0).map(|it| if let Datum::Float(it) = it { *it } else { 0.0 });
            let histograms = Histograms { lower, upper, lengths: lengths.collect() };
            (1.0 - empty) * histograms.passing(name, ends).unwrap_or(default) + if name == "<@" { empty } else { 0.0 }
        }
    };
    share(of_present * (1.0 - variable.nulls()))
}

/// These describe the ranges that are not empty.
struct Histograms<'a> {
    lower: Vec<&'a RangeBound>,
    upper: Vec<&'a RangeBound>,
    lengths: Vec<f64>,
}

/// Whether values that equal a limit count as below it.
#[derive(Clone, Copy, PartialEq)]
enum Limit {
    Open,
    Closed,
}

use Limit::{Closed, Open};

impl Histograms<'_> {
    fn passing(&self, operator: &str, [start, end]: &[RangeBound; 2]) -> Option<f64> {
        let (lower, upper) = (&self.lower[..], &self.upper[..]);
        if lower.len() < 2 || matches!(operator, "@>" | "<@") && self.lengths.len() < 2 {
            return None;
        }
        Some(match operator {
            "<" => below(lower, start, Open),
            "<=" => below(lower, start, Closed),
            ">" | "&>" => 1.0 - below(lower, start, Open),
            ">=" => 1.0 - below(lower, start, Closed),
            "<<" => below(upper, start, Open),
            ">>" => 1.0 - below(lower, end, Closed),
            "&<" => below(upper, end, Closed),
            "&&" => below(lower, end, Closed) - below(upper, start, Open),
            "@>" => self.around(start, end),
            _ if start.infinity != 0 => below(upper, end, Closed),
            _ if end.infinity != 0 => 1.0 - below(lower, start, Open),
            _ => self.inside(start, &end.next(1)),
        })
    }

    /// Sums over the bins of the lower bounds up to `start` the share of ranges that are long enough to reach `end`.
    fn around(&self, start: &RangeBound, end: &RangeBound) -> f64 {
        let Some(last) = bin_of(&self.lower, &start, Closed).map(|it| it.min(self.lower.len() - 2)) else { return 0.0 };
        let (mut width, mut nearer, mut sum) = (position(start, &self.lower[last..]), distance(start, end), 0.0);
        for bound in self.lower[..=last].iter().rev() {
            let farther = distance(bound, end);
            sum += width * (1.0 - self.shorter(nearer, farther, Open));
            (width, nearer) = (1.0, farther);
        }
        sum / (self.lower.len() - 1) as f64
    }

    /// Sums over the bins of the lower bounds from `start` on the share of ranges that end before `past`.
    fn inside(&self, start: &RangeBound, past: &RangeBound) -> f64 {
        let Some(last) = bin_of(&self.lower, &past, Open).map(|it| it.min(self.lower.len() - 2)) else { return 0.0 };
        let (mut width, mut nearer, mut sum) = (position(past, &self.lower[last..]), 0.0, 0.0);
        for (bin, &bound) in self.lower[..=last].iter().enumerate().rev() {
            let farther = distance(bound.max(start), past);
            if bound < start {
                sum += (width - position(start, &self.lower[bin..])).max(0.0) * self.shorter(nearer, farther, Closed);
                break;
            }
            sum += width * self.shorter(nearer, farther, Closed);
            (width, nearer) = (1.0, farther);
        }
        sum / (self.lower.len() - 1) as f64
    }

    /// Returns the share of ranges that are shorter than a length, on average over the lengths from `from` to `to`.
    fn shorter(&self, from: f64, to: f64, limit: Limit) -> f64 {
        let (lengths, bins) = (&self.lengths, self.lengths.len() - 1);
        let share_at = |bin: usize, length: f64| {
            let within = match lengths.get(bin + 1).map(|end| (lengths[bin], *end)) {
                Some((start, end)) if start.is_infinite() || length.is_infinite() && end.is_finite() => 0.5,
                Some((start, end)) if start < end && end.is_finite() => (length - start) / (end - start),
                _ => 0.0,
            };
            (bin as f64 + within) / bins as f64
        };
        let first = bin_of(lengths, &from, limit);
        if to.is_infinite() && limit == Closed || first == Some(bins) {
            return 1.0;
        }
        let mut points = vec![(from, first.map_or(0.0, |bin| share_at(bin, from)))];
        if from == to {
            return points[0].1;
        }
        let (first, last) = (first.unwrap_or(0), bin_of(lengths, &to, limit).unwrap_or(0));
        points.extend((first..last).map(|bin| (lengths[bin + 1], bin as f64 / bins as f64)));
        points.push((to, share_at(last.max(first), to)));
        let strips = points.windows(2).filter(|it| it[0].1 > 0.0 || it[1].1 > 0.0);
        let area: f64 = strips.map(|it| 0.5 * (it[0].1 + it[1].1) * (it[1].0 - it[0].0)).sum();
        if area.is_infinite() && to.is_infinite() { 0.5 } else { area / (to - from) }
    }
}

/// Returns the position of the last value in a histogram that is below `value`.
fn bin_of<T: PartialOrd>(histogram: &[T], value: &T, limit: Limit) -> Option<usize> {
    histogram.partition_point(|it| it < value || limit == Closed && it == value).checked_sub(1)
}

fn below(histogram: &[&RangeBound], bound: &RangeBound, limit: Limit) -> f64 {
    let bins = bin_of(histogram, &bound, limit).map_or(0.0, |bin| bin as f64 + position(bound, &histogram[bin..]));
    bins / (histogram.len() - 1) as f64
}

/// Returns how far into the first of these bins a bound lies.
fn position(bound: &RangeBound, bins: &[&RangeBound]) -> f64 {
    let [start, end, ..] = bins else { return 0.0 };
    match (start.infinity, end.infinity) {
        (0, 0) if bound.infinity == 0 && start.distance_to(end) > 0.0 => {
            Some(start.distance_to(bound) / start.distance_to(end)).filter(|it| !it.is_nan()).map_or(0.5, share)
        }
        (-1 | 1, 0) => f64::from(bound.infinity != -1),
        (0, -1 | 1) => f64::from(bound.infinity == 1),
        _ => 0.5,
    }
}

fn distance(from: &RangeBound, to: &RangeBound) -> f64 {
    let is_same_end = from.infinity != 0 && from.infinity == to.infinity;
    if is_same_end { 0.0 } else { Some(from.distance_to(to)).filter(|it| *it >= 0.0).unwrap_or(1.0) }
}
