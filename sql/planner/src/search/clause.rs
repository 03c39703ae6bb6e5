//! One term of a condition, with where it may be tested and what has been learned of it.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use tuplock_analyze::barrier;
use tuplock_catalog::tree::{Comparison, Expr, Order};

use crate::Program;
use crate::comparison::can_hash_type;
use crate::cost::Cost;
use crate::relids::Relids;
use crate::selectivity::MergeRange;

pub type Clauses = Vec<Rc<Clause>>;

pub struct Clause {
    pub expr: Expr,
    pub place: Place,
    /// The relations that it reads.
    pub reads: Relids,
    /// For an equality that a hash table or a merge can stand for: the relations of each operand.
    pub sides: Option<[Relids; 2]>,
    /// It reads no relation and is not volatile, so it is tested once, before any row is read.
    pub is_gate: bool,
    /// The condition of a `security_barrier` view has the depth of that view, and that of a policy has more.
    /// Anything else has 0.
    pub barrier_depth: usize,
    /// The equivalence classes of an equality's operands.
    pub classes: Cell<Option<[usize; 2]>>,
    /// Of the clauses that one class has given to link two sides, any one is enough.
    pub derived_from: Option<usize>,
    /// It is the same for the copies that the members of an append get.
    pub serial: u32,
    pub cost: Cost,
    pub known: Known,
}

#[derive(Clone, Copy, Default)]
pub struct Place {
    /// It is tested as soon as all these are joined.
    pub required: Relids,
    /// For an outer join's own condition, this is the side whose rows it must not drop.
    pub preserved: Relids,
    /// The relations that it reads and that an outer join below it may have nulled.
    pub nullable: Relids,
    /// It drops rows, while an outer join's own condition only decides what matches.
    pub is_filter: bool,
}

/// What is computed once for a clause, when it is first needed.
#[derive(Default)]
pub struct Known {
    /// The share of rows that pass at a scan or an inner join, and at any other join.
    pub shares: [Cell<Option<f64>>; 2],
    /// For a hash table on each operand: the shares of a bucket and of the most common value.
    pub buckets: [Cell<Option<(f64, f64)>>; 2],
    pub merge_ranges: RefCell<Vec<(Order, [MergeRange; 2])>>,
    pub program: OnceCell<Program>,
}

impl Clause {
    /// Returns whether it filters the result of a join of these relations, rather than deciding what matches.
    pub fn filters(&self, joined: Relids) -> bool {
        self.place.is_filter || !self.place.required.is_within(joined)
    }

    /// Returns whether a scan of this relation could test it, if it were given the other relations' rows.
    pub fn can_move_to(&self, relation: usize, lateral_readers: Relids) -> bool {
        self.can_move_into(Relids::of(relation), self.reads) && !lateral_readers.overlaps(self.reads)
    }

    /// Returns whether a path for `relids` can test it, with the rows of `available` at hand.
    pub fn can_move_into(&self, relids: Relids, available: Relids) -> bool {
        self.reads.is_within(available)
            && self.reads.overlaps(relids)
            && !relids.overlaps(self.place.preserved | self.place.nullable)
    }

    /// Returns which operand reads `outer`, if this is an equality of something from each side.
    pub fn outer_operand(&self, outer: Relids, inner: Relids) -> Option<usize> {
        let [left, right] = self.sides.filter(|[left, right]| !left.is_empty() && !right.is_empty())?;
        match (left.is_within(outer) && right.is_within(inner), left.is_within(inner) && right.is_within(outer)) {
            (true, _) => Some(0),
            (_, true) => Some(1),
            _ => None,
        }
    }

    pub fn is_hashable(&self) -> bool {
        self.sides.is_some() && can_hash_type(self.expr.args()[0].ty)
    }

    pub fn is_mergeable(&self) -> bool {
        self.classes.get().is_some()
    }

    /// Returns whether no row can pass.
    pub fn is_false(&self) -> bool {
        self.expr.as_const().is_some_and(|it| !it.is_true())
    }

    /// Returns whether testing `other` makes testing this one needless.
    pub fn is_covered_by(&self, other: &Clause) -> bool {
        self.serial == other.serial || self.derived_from.is_some() && self.derived_from == other.derived_from
    }

    /// Returns whether it may be tested before the conditions of views that are this deep.
    pub fn may_precede(&self, barrier_depth: usize) -> bool {
        self.barrier_depth >= barrier_depth || barrier::is_leakproof(&self.expr)
    }
}

/// Returns the operands of an equality that gives the same answer each time.
pub fn as_equality(expr: &Expr) -> Option<[&Expr; 2]> {
    match expr.as_comparison()? {
        (Comparison::Eq, left, right) if !expr.is_volatile() => Some([left, right]),
        _ => None,
    }
}

pub fn cost_of_all<'a>(clauses: impl IntoIterator<Item = &'a Rc<Clause>>) -> Cost {
    clauses.into_iter().map(|it| it.cost).sum()
}
