//! A path is one way to get the rows of some relations. Only the chosen ones become operators.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use tuplock_catalog::declared::Key;
use tuplock_catalog::tree::Expr;
use tuplock_storage::ScanDirection;

use super::clause::{Clause, Clauses};
use super::index_clauses::IndexClause;
use super::order::{Keys, PathKey};
use super::ranking::{Paths, Ranked};
use crate::cost::Cost;
use crate::relids::Relids;
use crate::{Estimate, JoinMethod, JoinType};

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

impl Ranked for Rc<Path> {
    fn estimate(&self) -> &Estimate {
        &self.estimate
    }

    fn order(&self) -> &[PathKey] {
        &self.order
    }

    fn needs(&self) -> Option<&Relids> {
        self.parameters.as_ref().map(|it| &it.outer)
    }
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
