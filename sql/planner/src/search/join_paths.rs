//! The ways to join two sets of relations: each method, with each side on the outside.

use std::rc::Rc;

use tuplock_base::{Result, bail};
use tuplock_catalog::tree::JoinKind;

use super::clause::{Clause, Clauses};
use super::item::ItemKind;
use super::join_size::inner_site;
use super::level::{Level, SpecialJoin};
use super::order::Keys;
use super::path::{JoinPath, Path, PathKind, Rel};
use super::ranking::{Criterion, Ranked};
use crate::relids::Relids;
use crate::{Estimate, JoinMethod, JoinType, cost};

/// One side of a semi join may lose its duplicates, so that an inner join does as well.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum MadeUnique {
    Neither,
    Outer,
    Inner,
}

/// A join whose outer and inner sides have been chosen.
pub(super) struct Joiner<'a> {
    pub level: &'a Level<'a>,
    pub joined: &'a Rel,
    pub outer: &'a Rel,
    pub inner: &'a Rel,
    pub kind: JoinType,
    pub made_unique: MadeUnique,
    pub special: &'a SpecialJoin,
    pub clauses: &'a Rc<Clauses>,
    pub is_inner_unique: bool,
    /// If the first match is enough: the share of the outer rows that have one, and how many each of those has.
    pub matching: Option<(f64, f64)>,
    /// It is worth having a path that needs these relations' rows, since the order of the joins is forced.
    useful_outer: Relids,
}

impl Level<'_> {
    pub(super) fn add_join_paths(
        &self,
        joined: &Rel,
        left: &Rel,
        right: &Rel,
        special: &SpecialJoin,
        clauses: &Rc<Clauses>,
    ) -> Result<()> {
        let is_false =
            |only_filters: bool| clauses.iter().any(|it| it.is_false() && (!only_filters || it.filters(joined.relids)));
        let is_empty = match special.kind {
            JoinKind::Inner | JoinKind::Semi => left.is_empty() || right.is_empty() || is_false(false),
            JoinKind::Full => left.is_empty() && right.is_empty() || is_false(true),
            _ => left.is_empty() || is_false(true),
        };
        if is_empty {
            joined.clear();
            return Ok(());
        }
        if matches!(special.kind, JoinKind::Left | JoinKind::Anti)
            && is_false(false)
            && right.relids.is_within(special.right)
        {
            right.clear();
        }
        let add = |outer, inner, kind, made_unique| {
            Joiner::new(self, joined, [outer, inner], (kind, made_unique), special, clauses).run()
        };
        let (forward, backward) = match special.kind {
            JoinKind::Inner => (JoinType::Inner, JoinType::Inner),
            JoinKind::Left | JoinKind::Right => (JoinType::Left, JoinType::Right),
            JoinKind::Full => (JoinType::Full, JoinType::Full),
            JoinKind::Semi => (JoinType::Semi, JoinType::RightSemi),
            JoinKind::Anti => (JoinType::Anti, JoinType::RightAnti),
        };
        if special.least_left.is_within(left.relids) && special.least_right.is_within(right.relids) {
            add(left, right, forward, MadeUnique::Neither);
            add(right, left, backward, MadeUnique::Neither);
        }
        if special.right == right.relids && self.unique_path(right, special).is_some() {
            add(left, right, JoinType::Inner, MadeUnique::Inner);
            add(right, left, JoinType::Inner, MadeUnique::Outer);
        }
        if special.kind == JoinKind::Full && joined.paths.borrow().all.is_empty() {
            bail!(
                FEATURE_NOT_SUPPORTED,
                "FULL JOIN is only supported with merge-joinable or hash-joinable join conditions"
            );
        }
        Ok(())
    }
}

impl<'a> Joiner<'a> {
    fn new(
        level: &'a Level<'a>,
        joined: &'a Rel,
        [outer, inner]: [&'a Rel; 2],
        (kind, made_unique): (JoinType, MadeUnique),
        special: &'a SpecialJoin,
        clauses: &'a Rc<Clauses>,
    ) -> Joiner<'a> {
        let awaits = |own: Relids, other: Relids| joined.relids.overlaps(own) && !joined.relids.overlaps(other);
        let useful = level.special.iter().flat_map(|it| {
            let right = awaits(it.least_right, it.least_left).then_some(it.least_right);
            right
                .into_iter()
                .chain((it.kind == JoinKind::Full && awaits(it.least_left, it.least_right)).then_some(it.least_left))
        });
        let useful_outer = joined.lateral | useful.map(|side| level.all - side).collect();
        let mut joiner = Joiner {
            level,
            joined,
            outer,
            inner,
            kind,
            made_unique,
            special,
            clauses,
            is_inner_unique: false,
            matching: None,
            useful_outer,
        };
        joiner.is_inner_unique = match (kind, made_unique) {
            (JoinType::Semi | JoinType::Anti, _) => false,
            (_, MadeUnique::Inner) => special.least_left.is_within(outer.relids),
            _ => !clauses.is_empty() && level.has_one_match(outer.relids, inner.relids, joiner.match_clauses()),
        };
        if joiner.is_inner_unique || matches!(kind, JoinType::Semi | JoinType::Anti) {
            let counted_as = if kind == JoinType::Anti { JoinKind::Anti } else { JoinKind::Semi };
            let matched = level.estimator().share_of_all(joiner.match_clauses(), special.site(counted_as));
            let pairs = level.estimator().share_of_all(joiner.match_clauses(), inner_site(outer.relids, inner.relids));
            joiner.matching =
                Some((matched, if matched > 0.0 { (pairs * inner.rows.get() / matched).max(1.0) } else { 1.0 }));
        }
        joiner
    }

    /// Returns the clauses that decide what matches.
    pub fn match_clauses(&self) -> impl Iterator<Item = &'a Rc<Clause>> + use<'a> {
        let (is_outer, relids) = (self.special.kind.keeps_outer(), self.joined.relids);
        self.clauses.iter().filter(move |it| !is_outer || !it.filters(relids))
    }

    fn run(&self) {
        let merge_clauses = self.merge_clauses();
        if let Some(clauses) = &merge_clauses {
            self.add_merges_of_sorted_sides(clauses);
        }
        self.add_paths_in_outer_order(merge_clauses.as_ref());
        if self.level.settings.enable_hashjoin || self.kind == JoinType::Full {
            self.add_hash_joins();
        }
    }

    /// Returns the cheapest path of a side, unless that needs the rows of the other side.
    pub fn cheapest(&self, side: MadeUnique) -> Option<Rc<Path>> {
        let (rel, other) = if side == MadeUnique::Outer { (self.outer, self.inner) } else { (self.inner, self.outer) };
        let path = Some(rel.cheapest().total.clone()).filter(|it| !it.outer().overlaps(other.relids))?;
        if self.made_unique == side { self.level.unique_path(rel, self.special) } else { Some(path) }
    }

    /// Returns the order of the result of a join that reads its outer side in this order.
    pub fn order_from(&self, outer: &Keys) -> Keys {
        if self.adds_inner_rows() { Keys::new() } else { self.level.useful_keys(self.joined, outer) }
    }

    pub fn adds_inner_rows(&self) -> bool {
        matches!(self.kind, JoinType::Right | JoinType::RightSemi | JoinType::RightAnti | JoinType::Full)
    }

    fn add_paths_in_outer_order(&self, merge_clauses: Option<&Clauses>) {
        let (inner, mut loops) = (self.cheapest(MadeUnique::Inner), Vec::new());
        if self.made_unique == MadeUnique::Inner {
            loops.extend(inner.clone());
        } else if !self.adds_inner_rows() {
            loops.clone_from(&self.inner.cheapest().for_each_need);
            let unkept = inner.as_ref().filter(|it| self.level.settings.enable_material && !self.keeps_its_rows(it));
            let kept = unkept.map(|it| {
                it.under(PathKind::Materialize(it.clone()), cost::materialized(self.level.settings, it.estimate))
            });
            loops.extend(kept.map(Rc::new));
        }
        let outers = match self.made_unique {
            MadeUnique::Outer => self.cheapest(MadeUnique::Outer).into_iter().collect(),
            _ => self.outer.paths.borrow().all.clone(),
        };
        for outer in outers.iter().filter(|it| !it.outer().overlaps(self.inner.relids)) {
            let order = self.order_from(&outer.order);
            for inner in &loops {
                self.try_nested_loop(outer, inner, &order);
                if let Some(cached) = self.memoized(outer, inner) {
                    self.try_nested_loop(outer, &cached, &order);
                }
            }
            if let (Some(clauses), Some(inner), false) = (merge_clauses, &inner, self.made_unique == MadeUnique::Outer)
            {
                self.add_merges_in_order_of(outer, inner, clauses, &order);
            }
        }
    }

    fn keeps_its_rows(&self, path: &Path) -> bool {
        matches!(self.level.scanned(path).map(|it| &it.kind), Some(ItemKind::Functions { .. } | ItemKind::Cte { .. }))
    }

    /// Returns the outer rows that a join of two paths needs, unless a path that needs those is not worth having.
    pub fn needs_of(&self, outer: &Rc<Path>, inner: &Rc<Path>) -> Option<Relids> {
        Some(outer.outer() | inner.outer()).filter(|it| it.is_empty() || it.overlaps(self.useful_outer))
    }

    fn try_nested_loop(&self, outer: &Rc<Path>, inner: &Rc<Path>, order: &Keys) {
        let (given, relids) = (inner.outer(), self.outer.relids);
        let needs = (outer.outer() | given) - relids;
        // In a star, the big table is searched with the rows of several small ones that nothing else links.
        let is_star = given.overlaps(relids) && !given.is_within(relids);
        if !needs.is_empty() && !needs.overlaps(self.useful_outer) && !is_star {
            return;
        }
        let least = self.nested_loop_inputs(outer, inner);
        if self.joined.paths.borrow().may_keep(&least, order, needs) {
            let mut join = self.join(JoinMethod::NestedLoop, outer, inner, Rc::default());
            let is_untested = |it: &&Rc<Clause>| !it.can_move_into(inner.relids, inner.relids | given);
            if given.overlaps(relids) {
                join.clauses = Rc::new(join.clauses.iter().filter(is_untested).cloned().collect());
            }
            self.add(join, order.clone(), needs, |join| self.nested_loop(join, least));
        }
    }

    pub fn join(&self, method: JoinMethod, outer: &Rc<Path>, inner: &Rc<Path>, keys: Rc<Clauses>) -> JoinPath {
        JoinPath {
            kind: self.kind,
            method: Rc::new(method),
            outer: outer.clone(),
            inner: inner.clone(),
            clauses: self.clauses.clone(),
            keys,
            is_inner_unique: self.is_inner_unique,
            sorts: Default::default(),
            materializes_inner: false,
            batches: 1.0,
        }
    }

    pub fn add(&self, mut join: JoinPath, order: Keys, needs: Relids, cost: impl FnOnce(&mut JoinPath) -> Estimate) {
        let inputs = [&join.outer, &join.inner];
        let parameters = self.level.join_parameters(self.joined, inputs, self.special, needs, &mut join.clauses);
        let rows = parameters.as_ref().map_or(self.joined.rows.get(), |it| it.rows);
        let estimate = Estimate { rows, ..cost(&mut join).plus(self.joined.target.cost, rows) };
        self.joined.add(self.joined.path(PathKind::Join(join), estimate, order, parameters));
    }

    fn add_hash_joins(&self) {
        let is_key =
            |it: &&Rc<Clause>| it.outer_operand(self.outer.relids, self.inner.relids).is_some() && it.is_hashable();
        let keys: Rc<Clauses> = Rc::new(self.match_clauses().filter(is_key).cloned().collect());
        let (Some(outer), Some(inner), false) =
            (self.cheapest(MadeUnique::Outer), self.cheapest(MadeUnique::Inner), keys.is_empty())
        else {
            return;
        };
        let add = |outer: &Rc<Path>, inner: &Rc<Path>| {
            let Some(needs) = self.needs_of(outer, inner) else { return };
            let (least, buckets, batches) = self.hash_join_inputs(outer, inner, keys.len());
            if self.joined.paths.borrow().may_keep(&least, &[], needs) {
                let join = JoinPath { batches, ..self.join(JoinMethod::Hash, outer, inner, keys.clone()) };
                self.add(join, Keys::new(), needs, |join| self.hash_join(join, least, buckets * batches));
            }
        };
        let quickest = self.outer.paths.borrow().best_in_order(&[], Relids::NONE, Criterion::Startup).cloned();
        match self.made_unique {
            MadeUnique::Outer => add(&outer, &inner),
            MadeUnique::Inner => [Some(&outer), quickest.as_ref().filter(|it| !Rc::ptr_eq(it, &outer))]
                .into_iter()
                .flatten()
                .for_each(|it| add(it, &inner)),
            MadeUnique::Neither => {
                quickest.iter().for_each(|it| add(it, &inner));
                let is_tried =
                    |a: &Rc<Path>, b| quickest.as_ref().is_some_and(|it| Rc::ptr_eq(it, a)) && Rc::ptr_eq(b, &inner);
                let (outers, inners) = (self.outer.cheapest(), self.inner.cheapest());
                for a in outers.for_each_need.iter().filter(|it| !it.outer().overlaps(self.inner.relids)) {
                    let fit = inners.for_each_need.iter().filter(|it| !it.outer().overlaps(self.outer.relids));
                    fit.filter(|b| !is_tried(a, b)).for_each(|b| add(a, b));
                }
            }
        }
    }
}
