//! What a join tests, and how many rows it yields.

use std::rc::Rc;

use tuplock_catalog::ConstraintKind;
use tuplock_catalog::tree::{Expr, JoinKind, Var};

use super::clause::{Clause, Clauses};
use super::level::{Level, SpecialJoin};
use super::path::{Parameters, Path, Rel};
use super::ranking::{Paths, Ranked};
use super::table::Table;
use crate::relids::Relids;
use crate::selectivity::{JoinSite, Site, clamp_rows};

impl SpecialJoin {
    /// `kind` says how the pairs are counted.
    pub fn site(&self, kind: JoinKind) -> Site {
        Site::Join(JoinSite {
            kind,
            written: self.kind,
            left: self.left,
            right: self.right,
            least_right: self.least_right,
        })
    }
}

/// Returns where a clause is tested at an inner join of two sides.
pub fn inner_site(left: Relids, right: Relids) -> Site {
    SpecialJoin::new(JoinKind::Inner, left, right).site(JoinKind::Inner)
}

impl Level<'_> {
    fn clauses_of<'r>(left: &'r Rel, right: &'r Rel) -> impl Iterator<Item = &'r Rc<Clause>> {
        // A clause that needs the left side is among that side's own.
        left.join_clauses.iter().chain(right.join_clauses.iter().filter(|it| !it.place.required.overlaps(left.relids)))
    }

    pub(super) fn clauses_between(&self, left: &Rel, right: &Rel) -> Clauses {
        let is_due = |it: &&Rc<Clause>| it.place.required.is_within(left.relids | right.relids);
        let mut clauses = Self::clauses_of(left, right).filter(is_due).cloned().collect();
        self.add_join_equalities(left.relids, right.relids, &mut clauses);
        clauses
    }

    pub(super) fn join_rel(&self, left: &Rel, right: &Rel, special: &SpecialJoin, clauses: &Clauses) -> Rel {
        let relids = left.relids | right.relids;
        let sides = [left, right].map(|it| (it.relids, it.rows.get()));
        Rel {
            relids,
            rows: self.join_rows(sides, special, clauses).into(),
            target: self.target(relids, &[left, right]),
            join_clauses: Self::clauses_of(left, right)
                .filter(|it| !it.place.required.is_within(relids))
                .cloned()
                .collect(),
            lateral: self.lateral_of(relids),
            paths: Paths::new([self.fraction > 0.0, false]).into(),
            parameters: Default::default(),
            cheapest: Default::default(),
            unique: Default::default(),
        }
    }

    fn join_rows(&self, sides: [(Relids, f64); 2], special: &SpecialJoin, clauses: &Clauses) -> f64 {
        let [(left, left_rows), (right, right_rows)] = sides;
        let (estimator, site, mut clauses) = (self.estimator(), special.site(special.kind), clauses.clone());
        let by_keys = self.share_by_foreign_keys(left, right, special.kind, &mut clauses);
        let is_filter = |it: &&Rc<Clause>| special.kind.keeps_outer() && it.filters(left | right);
        let matches = by_keys * estimator.share_of_all(clauses.iter().filter(|it| !is_filter(it)), site);
        let pairs = left_rows * right_rows * matches;
        let rows = match special.kind {
            JoinKind::Inner => pairs,
            JoinKind::Left | JoinKind::Right => pairs.max(left_rows),
            JoinKind::Full => pairs.max(left_rows).max(right_rows),
            JoinKind::Semi => left_rows * matches,
            JoinKind::Anti => left_rows * (1.0 - matches),
        };
        clamp_rows(rows * estimator.share_of_all(clauses.iter().filter(is_filter), site))
    }

    /// A row has one match in the table that its foreign key references, however many columns the key has. Takes out the
    /// clauses that follow such keys, and returns the share of the pairs that pass them.
    fn share_by_foreign_keys(&self, left: Relids, right: Relids, kind: JoinKind, clauses: &mut Clauses) -> f64 {
        let (catalog, mut share) = (self.planner.catalog(), 1.0);
        let table = |relation: usize| {
            self.bases[relation].item.table().filter(|it| !it.is_parent || it.relation.is_partitioned())
        };
        let linked: Relids =
            clauses.iter().map(|it| it.derived_from.map_or(it.reads, |it| self.classes[it].relids)).collect();
        for (relation, own) in
            (linked & (left | right)).iter().filter_map(|it| Some((it, table(it).filter(|it| !it.is_parent)?)))
        {
            let others = linked & if left.contains(relation) { right } else { left };
            for constraint in catalog.constraints(own.relation.oid).filter(|it| it.enforced) {
                let ConstraintKind::ForeignKey(key) = &constraint.kind else { continue };
                for (referenced, other) in others.iter().filter_map(|it| Some((it, table(it)?))) {
                    let is_usable = !kind.stops_at_a_match() || right == Relids::of(referenced);
                    if other.relation.oid != key.referenced || !is_usable {
                        continue;
                    }
                    let var = |table: &Table, column| Var { source: table.written.source, column };
                    let pairs =
                        key.columns.iter().zip(&key.referenced_columns).map(|(a, b)| [var(own, *a), var(other, *b)]);
                    let Some(fixed) = self.take_key_clauses(pairs, relation, clauses) else { continue };
                    let item = &self.bases[referenced].item;
                    share *= if kind.stops_at_a_match() { item.rows } else { 1.0 } / item.tuples.max(1.0) / fixed;
                }
            }
        }
        share.clamp(0.0, 1.0)
    }

    /// Takes out the clauses that equate the pairs, if all are equated. A pair that equals a constant has no clause, as
    /// both tables are restricted. Returns the share of `relation`'s rows that those restrictions pass.
    fn take_key_clauses(
        &self,
        pairs: impl Iterator<Item = [Var; 2]>,
        relation: usize,
        clauses: &mut Clauses,
    ) -> Option<f64> {
        let (mut taken, mut fixed) = (Vec::new(), 1.0);
        for pair in pairs {
            let has = |exprs: &mut dyn Iterator<Item = &Expr>| {
                exprs.filter_map(|it| it.without_relabeling().as_var()).filter(|it| pair.contains(it)).count() == 2
            };
            let class = self.classes.iter().position(|it| has(&mut it.members.iter().map(|it| &it.expr)));
            if class.is_some_and(|it| self.classes[it].has_constant) {
                let is_it = |it: &&Rc<Clause>| self.classes_of(it).map(|it| it[0]) == class;
                let clause = self.bases[relation].item.restrictions.iter().find(is_it);
                fixed *= clause.map(|it| self.estimator().share(it, Site::Any)).filter(|it| *it > 0.0).unwrap_or(1.0);
                continue;
            }
            taken.push(clauses.iter().position(|it| match class {
                Some(_) => it.derived_from == class,
                None => it.sides.is_some() && has(&mut it.expr.args().iter()),
            })?);
        }
        let mut positions = 0..;
        clauses.retain(|_| positions.next().is_some_and(|it| !taken.contains(&it)));
        (!taken.is_empty()).then_some(fixed)
    }

    /// A join that is given the rows of `needed` tests the clauses with those that neither of its inputs can. They are
    /// added to `clauses`.
    pub(super) fn join_parameters(
        &self,
        joined: &Rel,
        [outer, inner]: [&Rc<Path>; 2],
        special: &SpecialJoin,
        needed: Relids,
        clauses: &mut Rc<Clauses>,
    ) -> Option<Rc<Parameters>> {
        if needed.is_empty() {
            return None;
        }
        let is_tested_by = |path: &Rc<Path>, clause: &Clause| {
            !path.outer().is_empty() && clause.can_move_into(path.relids, path.relids | path.outer())
        };
        let mut implied = Vec::new();
        self.add_join_equalities(needed, joined.relids, &mut implied);
        // If the inner side tests a class against the rows outside, the outer side must still be tested against them.
        let dropped = implied.iter().filter(|it| !is_tested_by(outer, it) && is_tested_by(inner, it));
        let mut further = Vec::new();
        for class in dropped.filter_map(|it| self.classes_of(it)) {
            self.add_equalities_of(class[0], needed, outer.relids, &mut further);
        }
        let written = joined.join_clauses.iter().filter(|it| it.can_move_into(joined.relids, joined.relids | needed));
        let moved = written.chain(&implied).filter(|it| !is_tested_by(inner, it)).chain(&further);
        *clauses = Rc::new(moved.filter(|it| !is_tested_by(outer, it)).chain(clauses.iter()).cloned().collect());
        joined.known_parameters(needed).or_else(|| {
            let mut sides = [outer, inner].map(|it| (it.relids, it.estimate.rows));
            if special.least_right.overlaps(outer.relids) {
                sides.reverse();
            }
            let rows = self.join_rows(sides, special, clauses).min(joined.rows.get());
            let parameters = Rc::new(Parameters { outer: needed, rows, clauses: Vec::new() });
            joined.parameters.borrow_mut().push(parameters.clone());
            Some(parameters)
        })
    }
}
