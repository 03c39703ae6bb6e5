//! The share of pairs that a join condition passes, and how much of its inputs a merge join reads.

use std::collections::BTreeMap;

use tuplock_catalog::tree::{Comparison, Expr, Order};
use tuplock_types::Datum;

use super::operand::Operand;
use super::{Count, DEFAULT_INEQUALITY, JoinSite, MergeRange, Relations, Site, comparison, share};

/// For a semi-join or an anti-join, this is the share of the left rows that have a match.
pub fn equal(a: &Operand<'_>, b: &Operand<'_>, site: JoinSite) -> f64 {
    let of_pairs = of_pairs(a, b);
    if !site.written.stops_at_a_match() {
        return share(of_pairs);
    }
    let ((outer, inner), inner_rows) = (in_order(a, b, site), a.relations.rows(site.least_right));
    share(with_a_match(outer, inner, inner_rows).min(inner_rows * of_pairs))
}

pub fn unequal(a: &Operand<'_>, b: &Operand<'_>, site: JoinSite) -> f64 {
    // Any value differs from some value on the other side, unless that has only one.
    share(1.0 - if site.kind.stops_at_a_match() { in_order(a, b, site).0.nulls() } else { equal(a, b, site) })
}

/// Puts first the operand on the join's left side.
pub fn in_order<'a>(a: &'a Operand<'a>, b: &'a Operand<'a>, site: JoinSite) -> (&'a Operand<'a>, &'a Operand<'a>) {
    let is_reversed = a.varies() && a.relids.is_within(site.right) || b.varies() && b.relids.is_within(site.left);
    if is_reversed { (b, a) } else { (a, b) }
}

/// Returns the two shares of each value that is in both lists.
fn shared(a: &[(Datum, f32)], b: &[(Datum, f32)]) -> Vec<[f32; 2]> {
    let mut unmatched: BTreeMap<&Datum, f32> = b.iter().map(|it| (&it.0, it.1)).collect();
    a.iter().filter_map(|it| Some([it.1, unmatched.remove(&it.0)?])).collect()
}

fn total(shares: impl Iterator<Item = f32>) -> f64 {
    share(shares.map(f64::from).sum())
}

fn of_pairs(a: &Operand<'_>, b: &Operand<'_>) -> f64 {
    if a.common().is_empty() || b.common().is_empty() {
        return (1.0 - a.nulls()) * (1.0 - b.nulls()) / a.distinct().value.max(b.distinct().value);
    }
    let (sides, shared) = ([a, b], shared(a.common(), b.common()));
    let certain = total(shared.iter().map(|it| it[0] * it[1]));
    let unmatched =
        [0, 1].map(|side| share(sides[side].common_share(|_| true) - total(shared.iter().map(|it| it[side]))));
    let rest = sides.map(|it| share(it.rest()));
    // The values of one side that have no known match are spread evenly over those that the other has left.
    let seen_from = |own: usize, other: usize| {
        let distinct = sides[other].distinct().value;
        let spread =
            |pairs: f64, taken: usize| if distinct > taken as f64 { pairs / (distinct - taken as f64) } else { 0.0 };
        certain
            + spread(unmatched[own] * rest[other], sides[other].common().len())
            + spread(rest[own] * (rest[other] + unmatched[other]), shared.len())
    };
    seen_from(0, 1).min(seen_from(1, 0))
}

fn with_a_match(outer: &Operand<'_>, inner: &Operand<'_>, inner_rows: f64) -> f64 {
    let (of_outer, mut of_inner) = (outer.distinct(), inner.distinct());
    // The conditions on the inner side show only here, by leaving it fewer values.
    let most = inner.relids.only().map_or(inner_rows, |_| inner.relations.rows(inner.relids).min(inner_rows));
    if of_inner.value >= most {
        of_inner = Count { value: most, is_guess: false };
    }
    let shared = shared(outer.common(), &inner.common()[..inner.common().len().min(of_inner.value as usize)]);
    let certain = total(shared.iter().map(|it| it[0]));
    let likelihood = match [of_outer, of_inner].map(|it| it.value - shared.len() as f64) {
        _ if of_outer.is_guess || of_inner.is_guess => 0.5,
        [wanted, offered] if wanted <= offered || offered < 0.0 => 1.0,
        [wanted, offered] => offered / wanted,
    };
    certain + likelihood * share(1.0 - certain - outer.nulls())
}

/// Returns how much of each side a merge join on `left = right` reads.
pub fn merge_ranges(relations: &dyn Relations, left: &Expr, right: &Expr, order: Order) -> [MergeRange; 2] {
    const WHOLE: MergeRange = MergeRange { start: 0.0, end: 1.0 };
    let sides = [left, right].map(|it| Operand::new(relations, it, Site::Any));
    let [Some(of_left), Some(of_right)] = sides.each_ref().map(|it| extremes(it, order)) else { return [WHOLE; 2] };
    let (before, up_to) =
        if order.descending { (Comparison::Gt, Comparison::Ge) } else { (Comparison::Lt, Comparison::Le) };
    let own = [(&sides[0], of_right), (&sides[1], of_left)].map(|(side, [first, last])| {
        let known = |comparison, bound| {
            Some(comparison::bounded(side, comparison, bound)).filter(|it| *it != DEFAULT_INEQUALITY)
        };
        MergeRange { start: known(before, first).unwrap_or(0.0), end: known(up_to, last).unwrap_or(1.0) }
    });
    // Only one side can start late, and only one can end early.
    [0, 1].map(|side| {
        let (own, other) = (own[side], own[1 - side]);
        let skipped = if order.nulls_first { sides[side].nulls() } else { 0.0 };
        let start = share(skipped + if own.start > other.start { own.start } else { 0.0 });
        let end = share(skipped + if own.end < other.end { own.end } else { 1.0 });
        if start < end { MergeRange { start, end } } else { WHOLE }
    })
}

/// Returns the first and the last value in an order, as far as the statistics know.
fn extremes<'a>(variable: &'a Operand<'_>, order: Order) -> Option<[&'a Datum; 2]> {
    let histogram = variable.histogram();
    if histogram.is_empty() && variable.rest() >= 0.00001 {
        return None;
    }
    let values = histogram.first().into_iter().chain(histogram.last()).chain(variable.common().iter().map(|it| &it.0));
    let (least, greatest) = (values.clone().min()?, values.max()?);
    Some(if order.descending { [greatest, least] } else { [least, greatest] })
}
