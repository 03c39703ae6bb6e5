//! A path is one way to get the rows of some relations. Only the chosen ones become operators.

use std::cell::{Cell, OnceCell, RefCell};
use std::cmp::Ordering;
use std::rc::Rc;

use tuplock_catalog::declared::Key;
use tuplock_catalog::tree::Expr;
use tuplock_storage::ScanDirection;

use super::clause::{Clause, Clauses};
use super::index_clauses::IndexClause;
use super::order::{Keys, PathKey};
use crate::cost::Cost;
use crate::relids::Relids;
use crate::{Estimate, JoinMethod, JoinType};

/// Costs within one percent of each other count as equal.
const FUZZ: f64 = 1.01;
/// This tells apart only what rounding errors could not have.
const LEAST_FUZZ: f64 = 1.000_000_000_1;

/// One relation, or a join of several.
pub struct Rel {
    pub relids: Relids,
    pub rows: Cell<f64>,
    pub target: Rc<Target>,
    /// The clauses that need other relations too.
    pub join_clauses: Clauses,
    pub lateral: Relids,
    pub paths: RefCell<Paths<Rc<Path>>>,
    pub parameters: RefCell<Vec<Rc<Parameters>>>,
    pub cheapest: RefCell<Option<Rc<Cheapest>>>,
    /// The cheapest path, without the duplicates that would make a semi join differ from an inner join.
    pub unique: OnceCell<Option<Rc<Path>>>,
}

pub struct Cheapest {
    pub total: Rc<Path>,
    /// The cheapest path that needs no outer rows, and all that need some.
    pub for_each_need: Vec<Rc<Path>>,
}

/// The columns that a path yields, as positions among those of the query.
pub struct Target {
    pub columns: Vec<usize>,
    pub width: f64,
    pub cost: Cost,
}

/// What a path gains from being run for each row of other relations.
pub struct Parameters {
    pub outer: Relids,
    pub rows: f64,
    /// For a scan: the join clauses that it tests.
    pub clauses: Clauses,
}

#[derive(Clone)]
pub struct Path {
    pub kind: PathKind,
    pub relids: Relids,
    pub target: Rc<Target>,
    pub estimate: Estimate,
    pub order: Keys,
    pub parameters: Option<Rc<Parameters>>,
}

#[derive(Clone)]
pub enum PathKind {
    /// There can be no rows.
    Empty,
    /// Reads a relation, or one member of an append.
    Scan {
        member: Option<usize>,
        access: AccessPath,
    },
    /// If the members are merged or follow each other in an order, those that lack it are sorted.
    Append {
        members: Vec<Rc<Path>>,
        is_merged: bool,
    },
    Join(JoinPath),
    Materialize(Rc<Path>),
    Memoize {
        input: Rc<Path>,
        keys: Vec<Expr>,
        is_binary: bool,
        is_single_row: bool,
        rescan: (f64, f64),
    },
    /// Removes duplicates of the keys, by a hash table or by sorting. With no keys there are known to be none.
    Unique {
        input: Rc<Path>,
        keys: Vec<Expr>,
        is_hashed: bool,
    },
}

#[derive(Clone)]
pub enum AccessPath {
    /// Reads all rows of a table, a function, `VALUES` or a CTE.
    Whole,
    /// Runs one of the plans of a subquery.
    Plan(usize),
    Tids(Rc<Clause>),
    TidRange(Clauses),
    /// Searches a key of a system relation for what a clause allows.
    Key(Key, usize, Rc<Clause>),
    Index(Rc<IndexPath>),
    Bitmap(Rc<BitmapPath>),
}

pub struct IndexPath {
    /// The position among the table's indexes.
    pub index: usize,
    pub clauses: Vec<Rc<IndexClause>>,
    pub direction: ScanDirection,
    pub is_index_only: bool,
    /// The costs in the index alone, and the share of the table's rows that it finds.
    pub startup: f64,
    pub cost: f64,
    pub share: f64,
}

pub struct BitmapPath {
    pub kind: BitmapKind,
    pub cost: f64,
    pub share: f64,
    pub outer: Relids,
}

pub enum BitmapKind {
    Index(Rc<IndexPath>),
    And(Vec<Rc<BitmapPath>>),
    Or(Vec<Rc<BitmapPath>>),
}

#[derive(Clone)]
pub struct JoinPath {
    pub kind: JoinType,
    pub method: Rc<JoinMethod>,
    pub outer: Rc<Path>,
    pub inner: Rc<Path>,
    /// All that the join tests, and those among them that the method itself stands for.
    pub clauses: Rc<Clauses>,
    pub keys: Rc<Clauses>,
    pub is_inner_unique: bool,
    /// A merge join sorts a side by these keys, if it has any.
    pub sorts: [Keys; 2],
    pub materializes_inner: bool,
    pub batches: f64,
}

/// What paths are compared by.
pub trait Ranked {
    fn estimate(&self) -> &Estimate;
    fn order(&self) -> &[PathKey];
    fn outer(&self) -> Relids;
}

impl Ranked for Rc<Path> {
    fn estimate(&self) -> &Estimate {
        &self.estimate
    }

    fn order(&self) -> &[PathKey] {
        &self.order
    }

    fn outer(&self) -> Relids {
        self.parameters.as_ref().map_or(Relids::NONE, |it| it.outer)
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
        let costs = self.compare_costs(new, old, FUZZ)?;
        let orders = compare_orders(ranked_order(new), ranked_order(old))?;
        let needs = compare_needs(new.outer(), old.outer())?;
        let rows = new.estimate().rows.total_cmp(&old.estimate().rows);
        let respects = [costs, orders, needs, rows];
        match (respects.contains(&Ordering::Less), respects.contains(&Ordering::Greater)) {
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
            Ordering::Equal if startup == total.reverse() && self.startup_counts_for(dearer.outer()) => None,
            Ordering::Equal => Some(total),
            fewer => Some(fewer),
        }
    }

    fn startup_counts_for(&self, outer: Relids) -> bool {
        self.startup_counts[usize::from(!outer.is_empty())]
    }

    /// Returns whether a path that costs at least this much could be kept, so that it is worth a closer look.
    pub fn may_keep(&self, least: &Estimate, order: &[PathKey], outer: Relids) -> bool {
        let order = if outer.is_empty() { order } else { &[] };
        let is_cheaper = |old: &&T| match old.estimate().disabled.cmp(&least.disabled) {
            Ordering::Equal => least.cost > old.estimate().cost * FUZZ,
            fewer => fewer.is_lt(),
        };
        !self.all.iter().take_while(is_cheaper).any(|old| {
            (least.startup > old.estimate().startup * FUZZ || !self.startup_counts_for(outer))
                && old.outer() == outer
                && ranked_order(old).starts_with(order)
        })
    }

    /// Returns the path with the least total cost. One that needs outer rows counts only if all do.
    pub fn cheapest(&self) -> Option<&T> {
        let free = self.all.iter().filter(|it| it.outer().is_empty());
        free.reduce(|best, it| better(best, it, |a, b| by_total(a, b, true))).or_else(|| {
            self.all.iter().reduce(|best, it| match compare_needs(it.outer(), best.outer()) {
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
        let free = self.all.iter().filter(|it| it.outer().is_empty());
        Some(free.fold(total, |best, it| if cost(it) < cost(best) { it } else { best }))
    }

    /// Returns the best path that has an order and needs no outer rows beyond `outer`.
    pub fn best_in_order(&self, order: &[PathKey], outer: Relids, by: Criterion) -> Option<&T> {
        let fit = self.all.iter().filter(|it| it.order().starts_with(order) && it.outer().is_within(outer));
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
    if path.outer().is_empty() { path.order() } else { &[] }
}

fn compare_orders(a: &[PathKey], b: &[PathKey]) -> Verdict {
    (a.starts_with(b) || b.starts_with(a)).then(|| b.len().cmp(&a.len()))
}

fn compare_needs(a: Relids, b: Relids) -> Verdict {
    let (is_less, is_more) = (a.is_within(b), b.is_within(a));
    (is_less || is_more).then(|| is_more.cmp(&is_less))
}

impl Rel {
    pub fn add(&self, path: Path) {
        self.paths.borrow_mut().add(Rc::new(path));
    }

    /// Call this once it has all its paths. Returns false if it has none.
    pub fn settle(&self) -> bool {
        let paths = self.paths.borrow();
        let Some(total) = paths.cheapest().cloned() else { return false };
        let free = total.outer().is_empty().then(|| total.clone());
        let for_each_need = free.into_iter().chain(paths.all.iter().filter(|it| !it.outer().is_empty()).cloned());
        self.cheapest.replace(Some(Rc::new(Cheapest { total, for_each_need: for_each_need.collect() })));
        true
    }

    pub fn cheapest(&self) -> Rc<Cheapest> {
        self.cheapest.borrow().clone().expect("a relation is joined only once it has a path")
    }

    pub fn is_empty(&self) -> bool {
        self.paths.borrow().all.first().is_some_and(|it| matches!(it.kind, PathKind::Empty))
    }

    /// Notes that it can have no rows.
    pub fn clear(&self) {
        let parameters = Parameters { outer: self.lateral, rows: 0.0, clauses: Vec::new() };
        let parameters = (!self.lateral.is_empty()).then(|| Rc::new(parameters));
        self.rows.set(0.0);
        self.paths.borrow_mut().all.clear();
        self.add(self.path(PathKind::Empty, Estimate::default(), Keys::new(), parameters));
        self.settle();
    }

    pub fn path(&self, kind: PathKind, estimate: Estimate, order: Keys, parameters: Option<Rc<Parameters>>) -> Path {
        let estimate = Estimate { width: self.target.width, ..estimate };
        Path { kind, relids: self.relids, target: self.target.clone(), estimate, order, parameters }
    }

    pub fn known_parameters(&self, outer: Relids) -> Option<Rc<Parameters>> {
        self.parameters.borrow().iter().find(|it| it.outer == outer).cloned()
    }
}

impl Path {
    /// Returns a path that passes on the rows of this one.
    pub fn under(self: &Rc<Path>, kind: PathKind, estimate: Estimate) -> Path {
        let (target, order, parameters) = (self.target.clone(), self.order.clone(), self.parameters.clone());
        Path { kind, relids: self.relids, target, estimate, order, parameters }
    }

    /// Returns the join clauses that a scan tests because it is given outer rows.
    pub fn moved_clauses(&self) -> &[Rc<Clause>] {
        self.parameters.as_ref().map_or(&[], |it| &it.clauses)
    }
}
