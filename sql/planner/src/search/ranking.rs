//! Which paths are kept, and which of them is the best. Near-ties are broken as PostgreSQL breaks them.

use std::cmp::Ordering;

use super::order::PathKey;
use crate::Estimate;
use crate::relids::Relids;

/// Costs within one percent of each other count as equal.
const FUZZ: f64 = 1.01;
/// This tells apart only what rounding errors could not have.
const LEAST_FUZZ: f64 = 1.000_000_000_1;

/// What paths are compared by.
pub trait Ranked {
    fn estimate(&self) -> &Estimate;
    fn order(&self) -> &[PathKey];

    /// Returns the relations whose rows it needs, if there are any.
    fn needs(&self) -> Option<&Relids> {
        None
    }

    fn outer(&self) -> Relids {
        self.needs().copied().unwrap_or_default()
    }
}

/// The paths that no other beats in every respect, cheapest first.
pub struct Paths<T> {
    pub all: Vec<T>,
    /// Whether the cost of the first row counts: for paths that need no outer rows, and for the others.
    startup_counts: [bool; 2],
}

/// How one thing compares with another in one respect, where less is better. `None` means that neither is better.
type Verdict = Option<Ordering>;

impl<T: Ranked> Paths<T> {
    pub fn new(startup_counts: [bool; 2]) -> Paths<T> {
        Paths { all: Vec::new(), startup_counts }
    }

    pub fn add(&mut self, new: T) {
        let (mut position, mut place) = (0, 0);
        while let Some(old) = self.all.get(position) {
            match self.compare(&new, old) {
                Some(Ordering::Less) => drop(self.all.remove(position)),
                Some(_) => return,
                None => {
                    position += 1;
                    if by_total(new.estimate(), old.estimate(), false).is_ge() {
                        place = position;
                    }
                }
            }
        }
        self.all.insert(place, new);
    }

    /// Of two that are alike in all respects, the old one stays.
    fn compare(&self, new: &T, old: &T) -> Verdict {
        let orders = compare_orders(ranked_order(new), ranked_order(old))?;
        let needs = compare_needs(new.needs(), old.needs())?;
        let costs = self.compare_costs(new, old, FUZZ)?;
        let rows = new.estimate().rows.total_cmp(&old.estimate().rows);
        match (costs.min(orders).min(needs).min(rows).is_lt(), costs.max(orders).max(needs).max(rows).is_gt()) {
            (true, true) => None,
            (true, false) => Some(Ordering::Less),
            (false, true) => Some(Ordering::Greater),
            (false, false) => self.compare_costs(new, old, LEAST_FUZZ).or(Some(Ordering::Equal)),
        }
    }

    fn compare_costs(&self, a: &T, b: &T, fuzz: f64) -> Verdict {
        let compare = |a: f64, b: f64| (a > b * fuzz).cmp(&(b > a * fuzz));
        let (x, y) = (a.estimate(), b.estimate());
        let (total, startup) = (compare(x.cost, y.cost), compare(x.startup, y.startup));
        let dearer = if total.is_gt() { a } else { b };
        match x.disabled.cmp(&y.disabled) {
            Ordering::Equal if total.is_eq() => Some(startup),
            Ordering::Equal if startup == total.reverse() && self.startup_counts_for(dearer.needs()) => None,
            Ordering::Equal => Some(total),
            fewer => Some(fewer),
        }
    }

    fn startup_counts_for(&self, needs: Option<&Relids>) -> bool {
        self.startup_counts[usize::from(needs.is_some())]
    }

    /// Returns whether a path that costs at least this much could be kept, so that it is worth a closer look.
    pub fn may_keep(&self, least: &Estimate, order: &[PathKey], outer: Relids) -> bool {
        let (needs, order) = if outer.is_empty() { (None, order) } else { (Some(&outer), &[][..]) };
        let is_cheaper = |old: &&T| match old.estimate().disabled.cmp(&least.disabled) {
            Ordering::Equal => least.cost > old.estimate().cost * FUZZ,
            fewer => fewer.is_lt(),
        };
        !self.all.iter().take_while(is_cheaper).any(|old| {
            (least.startup > old.estimate().startup * FUZZ || !self.startup_counts_for(needs))
                && old.needs() == needs
                && ranked_order(old).starts_with(order)
        })
    }

    /// Returns the path with the least total cost. One that needs outer rows counts only if all do.
    pub fn cheapest(&self) -> Option<&T> {
        let free = self.all.iter().filter(|it| it.needs().is_none());
        free.reduce(|best, it| better(best, it, |a, b| by_total(a, b, true))).or_else(|| {
            self.all.iter().reduce(|best, it| match compare_needs(it.needs(), best.needs()) {
                Some(Ordering::Equal) if by_total(it.estimate(), best.estimate(), true).is_lt() => it,
                Some(Ordering::Less) => it,
                _ => best,
            })
        })
    }

    /// Returns the cheapest path for the first rows: a share of them, or a number. 0 means all.
    pub fn cheapest_for(&self, fraction: f64) -> Option<&T> {
        let total = self.cheapest()?;
        if fraction <= 0.0 {
            return Some(total);
        }
        let share = fraction_of(fraction, total.estimate().rows);
        let cost = |it: &T| (it.estimate().disabled, fraction_cost(it.estimate(), share));
        let free = self.all.iter().filter(|it| it.needs().is_none());
        Some(free.fold(total, |best, it| if cost(it) < cost(best) { it } else { best }))
    }

    /// Returns the best path that has an order and needs no outer rows beyond `outer`.
    pub fn best_in_order(&self, order: &[PathKey], outer: Relids, by: Criterion) -> Option<&T> {
        let fit = self
            .all
            .iter()
            .filter(|it| it.order().starts_with(order) && it.needs().is_none_or(|it| it.is_within(outer)));
        fit.reduce(|best, it| if by.compare(it.estimate(), best.estimate()).is_lt() { it } else { best })
    }
}

#[derive(Clone, Copy)]
pub enum Criterion {
    Total,
    Startup,
    /// The cost of this share of the rows.
    Share(f64),
}

impl Criterion {
    pub fn compare(self, a: &Estimate, b: &Estimate) -> Ordering {
        let fewer = a.disabled.cmp(&b.disabled);
        match self {
            Criterion::Total => by_total(a, b, true),
            Criterion::Startup => fewer.then(a.startup.total_cmp(&b.startup)).then(a.cost.total_cmp(&b.cost)),
            Criterion::Share(share) => fewer.then(fraction_cost(a, share).total_cmp(&fraction_cost(b, share))),
        }
    }
}

/// Returns the share of `rows` that is wanted, given as a share or as a number.
pub fn fraction_of(wanted: f64, rows: f64) -> f64 {
    if wanted >= 1.0 && rows > 0.0 { wanted / rows } else { wanted }
}

fn fraction_cost(estimate: &Estimate, share: f64) -> f64 {
    if share > 0.0 && share < 1.0 {
        estimate.startup + share * (estimate.cost - estimate.startup)
    } else {
        estimate.cost
    }
}

fn by_total(a: &Estimate, b: &Estimate, startup_decides_ties: bool) -> Ordering {
    let startup = if startup_decides_ties { a.startup.total_cmp(&b.startup) } else { Ordering::Equal };
    a.disabled.cmp(&b.disabled).then(a.cost.total_cmp(&b.cost)).then(startup)
}

fn better<'a, T: Ranked>(best: &'a T, other: &'a T, compare: impl Fn(&Estimate, &Estimate) -> Ordering) -> &'a T {
    match compare(other.estimate(), best.estimate()) {
        Ordering::Equal if compare_orders(other.order(), best.order()) == Some(Ordering::Less) => other,
        Ordering::Less => other,
        _ => best,
    }
}

/// The order of a path that runs for each outer row is of no use.
fn ranked_order<T: Ranked>(path: &T) -> &[PathKey] {
    if path.needs().is_none() { path.order() } else { &[] }
}

fn compare_orders(a: &[PathKey], b: &[PathKey]) -> Verdict {
    (a.starts_with(b) || b.starts_with(a)).then(|| b.len().cmp(&a.len()))
}

fn compare_needs(a: Option<&Relids>, b: Option<&Relids>) -> Verdict {
    let (Some(a), Some(b)) = (a, b) else { return Some(a.is_some().cmp(&b.is_some())) };
    let (is_less, is_more) = (a.is_within(*b), b.is_within(*a));
    (is_less || is_more).then(|| is_more.cmp(&is_less))
}
