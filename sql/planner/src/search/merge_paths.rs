//! Merge joins: of sides that are both sorted for it, or in an order that the outer side has already.

use std::cmp::Reverse;
use std::rc::Rc;

use tuplock_catalog::tree::Order;

use super::clause::{Clause, Clauses};
use super::join_paths::{Joiner, MadeUnique};
use super::order::{Keys, PathKey};
use super::path::{JoinPath, Path};
use super::ranking::Criterion;
use crate::relids::Relids;
use crate::{JoinMethod, JoinType};

impl Joiner<'_> {
    /// Returns the clauses that a merge can stand for, unless there can be no merge join.
    pub(super) fn merge_clauses(&self) -> Option<Clauses> {
        if !self.level.settings.enable_mergejoin && self.kind != JoinType::Full || self.kind == JoinType::RightSemi {
            return None;
        }
        let is_usable = |it: &&Rc<Clause>| {
            self.classes(it).is_some_and(|classes| classes.iter().all(|it| !self.level.classes[*it].is_fixed()))
        };
        let is_complete = || self.match_clauses().all(|it| is_usable(&it) || it.expr.as_const().is_some());
        (!self.adds_inner_rows() || is_complete()).then(|| self.match_clauses().filter(is_usable).cloned().collect())
    }

    /// Returns the classes of a clause's outer and inner operands.
    fn classes(&self, clause: &Clause) -> Option<[usize; 2]> {
        let (classes, outer) =
            (self.level.classes_of(clause)?, clause.outer_operand(self.outer.relids, self.inner.relids)?);
        Some([classes[outer], classes[1 - outer]])
    }

    /// Tries each key as the first, since a later merge join may want that order.
    pub(super) fn add_merges_of_sorted_sides(&self, clauses: &Clauses) {
        let (Some(outer), Some(inner)) = (self.cheapest(MadeUnique::Outer), self.cheapest(MadeUnique::Inner)) else {
            return;
        };
        let all = self.outer_keys(clauses);
        for first in 0..all.len() {
            let mut outer_keys = all.clone();
            outer_keys[..=first].rotate_right(1);
            let keys = self.in_order_of(&outer_keys, clauses);
            let (order, inner_keys) = (self.order_from(&outer_keys), self.inner_keys(&keys));
            self.try_merge([&outer, &inner], &keys, [outer_keys, inner_keys], &order);
        }
    }

    /// Puts first the keys that the query wants its rows in, then those that link the most relations still to be joined.
    fn outer_keys(&self, clauses: &Clauses) -> Keys {
        let mut classes: Vec<usize> = Vec::new();
        for [class, _] in clauses.iter().filter_map(|it| self.classes(it)) {
            classes.extend((!classes.contains(&class)).then_some(class));
        }
        let wanted = &self.level.orders.wanted;
        let shared = wanted.iter().take_while(|it| classes.contains(&it.class)).count();
        let mut keys: Keys =
            wanted[..if shared == wanted.len() || shared == clauses.len() { shared } else { 0 }].into();
        classes.sort_by_key(|class| {
            let members = self.level.classes[*class].members.iter();
            Reverse(members.filter(|it| !it.is_constant && !it.relids.overlaps(self.joined.relids)).count())
        });
        classes
            .into_iter()
            .for_each(|class| _ = self.level.add_key(&mut keys, PathKey { class, order: Order::ASCENDING }));
        keys
    }

    /// Returns the clauses for as many leading keys of an outer order as have any, each with its key's direction.
    fn in_order_of(&self, order: &[PathKey], clauses: &Clauses) -> Vec<(Rc<Clause>, Order)> {
        let mut found = Vec::new();
        for key in order {
            let count = found.len();
            let own = clauses.iter().filter(|it| self.classes(it).is_some_and(|it| it[0] == key.class));
            found.extend(own.map(|it| (it.clone(), key.order)));
            if found.len() == count {
                break;
            }
        }
        found
    }

    fn inner_keys(&self, clauses: &[(Rc<Clause>, Order)]) -> Keys {
        let mut keys = Keys::new();
        for (classes, order) in clauses.iter().filter_map(|(it, order)| Some((self.classes(it)?, *order))) {
            self.level.add_key(&mut keys, PathKey { class: classes[1], order });
        }
        keys
    }

    pub(super) fn add_merges_in_order_of(&self, outer: &Rc<Path>, inner: &Rc<Path>, clauses: &Clauses, order: &Keys) {
        let keys = self.in_order_of(&outer.order, clauses);
        if keys.is_empty() && self.kind != JoinType::Full || self.adds_inner_rows() && keys.len() != clauses.len() {
            return;
        }
        let inner_keys = self.inner_keys(&keys);
        self.try_merge([outer, inner], &keys, [Keys::new(), inner_keys.clone()], order);
        if self.made_unique == MadeUnique::Inner {
            return;
        }
        // An inner path that has only a part of the order can serve too, if it is cheaper than those that have more.
        let is_sorted = inner.order.starts_with(&inner_keys);
        let mut best = [(); 2].map(|()| is_sorted.then(|| inner.clone()));
        let shortest = if self.adds_inner_rows() { inner_keys.len().max(1) } else { 1 };
        for count in (shortest..=inner_keys.len()).rev() {
            let is_served = |it: &&(Rc<Clause>, Order)| {
                self.classes(&it.0).is_some_and(|it| inner_keys[..count].iter().any(|key| key.class == it[1]))
            };
            let served: Vec<_> = keys.iter().take_while(is_served).cloned().collect();
            for (side, criterion) in [Criterion::Total, Criterion::Startup].into_iter().enumerate() {
                let found =
                    self.inner.paths.borrow().best_in_order(&inner_keys[..count], Relids::NONE, criterion).cloned();
                let is_better = |it: &Rc<Path>| {
                    best[side].as_ref().is_none_or(|best| criterion.compare(&it.estimate, &best.estimate).is_lt())
                };
                if let Some(path) = found.filter(is_better) {
                    if side == 0 || !best[0].as_ref().is_some_and(|it| Rc::ptr_eq(it, &path)) {
                        self.try_merge([outer, &path], &served, Default::default(), order);
                    }
                    best[side] = Some(path);
                }
            }
        }
    }

    fn try_merge(&self, inputs: [&Rc<Path>; 2], keys: &[(Rc<Clause>, Order)], mut sorts: [Keys; 2], order: &Keys) {
        let Some(needs) = self.needs_of(inputs[0], inputs[1]) else { return };
        for (keys, _) in sorts.iter_mut().zip(inputs).filter(|(keys, input)| input.order.starts_with(keys)) {
            keys.clear();
        }
        let reading = self.merge_inputs(inputs, keys.first(), &sorts);
        if self.joined.paths.borrow().may_keep(&reading.least(), order, needs) {
            let method = JoinMethod::Merge(keys.iter().map(|it| it.1).collect());
            let keys = Rc::new(keys.iter().map(|it| it.0.clone()).collect());
            let join = JoinPath { sorts, ..self.join(method, inputs[0], inputs[1], keys) };
            self.add(join, order.clone(), needs, |join| self.merge_join(join, &reading));
        }
    }
}
