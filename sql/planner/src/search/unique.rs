//! What follows from a relation having no duplicates, and the paths that remove them.

use std::rc::Rc;

use tuplock_catalog::tree::{Expr, JoinKind, Node};

use super::clause::{Clause, Clauses};
use super::item::Item;
use super::level::{Level, Placed, SpecialJoin};
use super::order::Keys;
use super::path::{Path, PathKind, Rel};
use crate::Estimate;
use crate::comparison::can_hash_type;
use crate::cost::{self, AggregateCost};
use crate::relids::Relids;

/// The bytes that a hash table is taken to need for a row, besides the row.
const ENTRY_BYTES: f64 = 64.0;

impl Item {
    /// Returns whether no two of its rows have the same values of these expressions.
    fn is_distinct_on(&self, exprs: &[&Expr]) -> bool {
        let constants = self.restrictions.iter().filter_map(|clause| match clause.sides? {
            [left, _] if left.is_empty() => Some(&clause.expr.args()[1]),
            [_, right] if right.is_empty() => Some(&clause.expr.args()[0]),
            _ => None,
        });
        let fixed = || exprs.iter().copied().chain(constants.clone());
        let mut indexes =
            self.table().into_iter().flat_map(|it| &it.indexes).filter(|it| it.is_unique && it.predicate.is_none());
        let is_given = |column: &usize| {
            exprs.iter().any(|it| {
                it.without_relabeling().as_var().is_some_and(|it| it.column == *column && it.source == self.sources[0])
            })
        };
        indexes.any(|index| index.keys.iter().all(|key| fixed().any(|it| key.is(it))))
            || self.distinct_columns.iter().any(|columns| columns.iter().all(is_given))
    }
}

impl Level<'_> {
    /// Returns whether these clauses let at most one row of `inner` match a row of `outer`.
    pub(super) fn has_one_match<'c>(
        &self,
        outer: Relids,
        inner: Relids,
        clauses: impl Iterator<Item = &'c Rc<Clause>>,
    ) -> bool {
        let Some(relation) = inner.only() else { return false };
        let inner_operand = |it: &'c Rc<Clause>| {
            Some(&it.expr.args()[1 - it.outer_operand(outer, inner).filter(|_| it.is_mergeable())?])
        };
        self.bases[relation].item.is_distinct_on(&clauses.filter_map(inner_operand).collect::<Vec<_>>())
    }

    /// A left join that finds at most one row and whose columns nothing reads changes nothing. A semi join that finds at
    /// most one row is an inner join.
    pub(super) fn remove_needless_joins(&mut self) {
        while let Some(position) = self.special.iter().position(|it| self.is_needless(it)) {
            let join = self.special.remove(position);
            self.remove_relation(join.least_right.first().unwrap_or_default(), join.least_left | join.least_right);
        }
        let is_inner = |join: &SpecialJoin| {
            let Some(relation) = join.least_right.only().filter(|_| join.kind == JoinKind::Semi) else { return false };
            let mut clauses = Vec::new();
            self.add_join_equalities(join.least_left, join.least_right, &mut clauses);
            clauses.extend(self.bases[relation].join_clauses.iter().cloned());
            (!clauses.is_empty() || self.share_a_class(join.least_left, join.least_right))
                && self.has_one_match(join.least_left, join.least_right, clauses.iter())
        };
        self.special = self.special.iter().filter(|it| !is_inner(it)).cloned().collect();
    }

    fn is_needless(&self, join: &SpecialJoin) -> bool {
        let Some(relation) = join.least_right.only().filter(|_| join.kind == JoinKind::Left) else { return false };
        let (both, clauses) = (join.least_left | join.least_right, &self.bases[relation].join_clauses);
        // A placeholder that reads nothing of the relation can be computed on the other side.
        let can_stay =
            |it: &Placed| it.at.overlaps(join.least_left) && !self.relids(&it.placeholder.expr).contains(relation);
        let is_its =
            |source| self.relids_of(source).contains(relation) && !self.placeholder(source).is_some_and(can_stay);
        let stands_in_the_way =
            |it: &Placed| it.lateral.contains(relation) || it.at.contains(relation) && it.at.len() > 1 && !can_stay(it);
        !self.placeholders.iter().any(stands_in_the_way)
            && self
                .columns
                .iter()
                .filter(|it| is_its(it.var.source))
                .all(|it| !it.is_output && it.readers.is_within(both))
            && !clauses
                .iter()
                .any(|it| it.filters(both) && Node::Expr(&it.expr).vars().iter().any(|it| is_its(it.source)))
            && !self
                .classes
                .iter()
                .flat_map(|it| &it.members)
                .any(|it| it.relids.contains(relation) && it.relids.len() > 1)
            && self.has_one_match(join.least_left, join.least_right, clauses.iter().filter(|it| !it.filters(both)))
    }

    fn remove_relation(&mut self, relation: usize, joined: Relids) {
        let gone = Relids::of(relation);
        self.all = self.all - gone;
        self.remove_members(relation);
        let computed_there: Vec<_> =
            self.placeholders.extract_if(.., |it| it.at == gone).map(|it| it.placeholder.source).collect();
        self.columns.retain(|it| !computed_there.contains(&it.var.source));
        self.placeholders.iter_mut().for_each(|it| (it.at, it.scope) = (it.at - gone, it.scope - gone));
        self.columns.iter_mut().for_each(|it| it.readers = it.readers - gone);
        for join in &mut self.special {
            [&mut join.left, &mut join.right, &mut join.least_left, &mut join.least_right]
                .into_iter()
                .for_each(|it| *it = *it - gone);
        }
        let clauses: Clauses = std::mem::take(&mut self.bases[relation].join_clauses);
        self.bases.iter_mut().for_each(|base| base.join_clauses.retain(|it| !it.place.required.contains(relation)));
        for clause in clauses.iter().filter(|it| it.filters(joined)) {
            let mut kept = self.restated(clause, clause.expr.clone());
            kept.place.required = kept.place.required - gone;
            self.add_clause(Rc::new(kept));
        }
    }

    /// Returns the right side of a semi join without the duplicates of its keys, if that makes it an inner join.
    pub(super) fn unique_path(&self, rel: &Rel, join: &SpecialJoin) -> Option<Rc<Path>> {
        if join.kind != JoinKind::Semi || join.right_keys.is_empty() {
            return None;
        }
        rel.unique.get_or_init(|| self.without_duplicates(rel, &join.right_keys).map(Rc::new)).clone()
    }

    fn without_duplicates(&self, rel: &Rel, keys: &[Expr]) -> Option<Path> {
        let (settings, input) = (self.settings, rel.cheapest().total.clone());
        let can_sort = keys.iter().all(|it| it.ty.has_ordering());
        let can_hash = settings.enable_hashagg && keys.iter().all(|it| can_hash_type(it.ty));
        let all = Estimate { rows: rel.rows.get(), ..input.estimate };
        let path = |keys, is_hashed, estimate| {
            input.under(PathKind::Unique { input: input.clone(), keys, is_hashed }, estimate)
        };
        if !can_sort && !can_hash {
            return None;
        }
        // A key that equals a constant has no column, and tells no rows apart.
        let is_fixed = |key: &&Expr| self.classes.iter().any(|it| it.has_constant && it.position(key).is_some());
        let mut distinct: Vec<Expr> = Vec::new();
        for key in keys.iter().filter(|it| !is_fixed(it)) {
            distinct.extend((!distinct.contains(key)).then(|| key.clone()));
        }
        if rel.relids.only().is_some_and(|it| self.bases[it].item.is_distinct_on(&keys.iter().collect::<Vec<_>>())) {
            return Some(path(Vec::new(), false, all));
        }
        let keys = Some(distinct).filter(|it| !it.is_empty())?;
        let rows = self.groups(&keys, all.rows);
        let mut sorted = cost::sorted(settings, all, None);
        sorted.cost += settings.cpu_operator_cost * all.rows * keys.len() as f64;
        let fits = (all.width + ENTRY_BYTES) * rows <= cost::hash_memory(settings);
        let hashed =
            (can_hash && fits).then(|| cost::hash_grouped(settings, all, keys.len(), rows, &AggregateCost::default()));
        let hashed = hashed.filter(|it| !can_sort || (it.disabled, it.cost) < (sorted.disabled, sorted.cost));
        let estimate = Estimate { rows, ..hashed.or(can_sort.then_some(sorted))? };
        Some(Path { order: Keys::new(), ..path(keys, hashed.is_some(), estimate) })
    }
}
