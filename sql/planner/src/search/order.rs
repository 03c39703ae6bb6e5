//! The order of a path's rows, in terms of equivalence classes.

use smallvec::SmallVec;
use tuplock_catalog::tree::{Expr, Order};

use super::level::Level;
use super::path::Rel;
use crate::relids::Relids;

#[derive(Clone, Copy, PartialEq)]
pub struct PathKey {
    pub class: usize,
    pub order: Order,
}

/// No class is there twice, and none is there that has the same value in all rows.
pub type Keys = SmallVec<[PathKey; 2]>;

/// The orders that the rest of the query could use.
#[derive(Default)]
pub struct Orders {
    /// The one that its next step needs.
    pub wanted: Keys,
    /// The keys of `GROUP BY` and of `DISTINCT`, which serve in any sequence.
    pub sets: Vec<Keys>,
    /// The order in which a set operation would like the result.
    pub for_operand: Keys,
}

pub fn common_prefix(a: &[PathKey], b: &[PathKey]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}

impl Level<'_> {
    /// Returns the keys for sorting by these expressions, and the positions of those that they stand for.
    pub fn keys_for<'e>(&mut self, sort: impl IntoIterator<Item = (&'e Expr, Order)>) -> (Keys, Vec<usize>) {
        let (mut keys, mut kept) = (Keys::new(), Vec::new());
        for (position, (expr, order)) in sort.into_iter().enumerate() {
            let class = self.class_for(expr);
            kept.extend(self.add_key(&mut keys, PathKey { class, order }).then_some(position));
        }
        (keys, kept)
    }

    /// Adds a key unless it would change nothing, and returns whether it did.
    pub fn add_key(&self, keys: &mut Keys, key: PathKey) -> bool {
        let is_new = !self.classes[key.class].is_fixed() && keys.iter().all(|it| it.class != key.class);
        keys.extend(is_new.then_some(key));
        is_new
    }

    /// Returns as much of an order as a later merge join or the rest of the query could use.
    pub(super) fn useful_keys(&self, rel: &Rel, keys: &[PathKey]) -> Keys {
        if keys.is_empty() {
            return Keys::new();
        }
        let Orders { wanted, sets, for_operand } = &self.orders;
        let in_set = |set: &Keys| keys.iter().take_while(|it| set.contains(it)).count();
        let for_merge = keys.iter().take_while(|it| self.serves_merge(rel, **it)).count();
        let for_rest = sets.iter().map(in_set).chain([wanted, for_operand].map(|it| common_prefix(it, keys)));
        keys[..for_rest.fold(for_merge, usize::max)].into()
    }

    fn serves_merge(&self, rel: &Rel, key: PathKey) -> bool {
        let wanted = self.orders.wanted.iter().find(|it| it.class == key.class);
        let is_in_clause = |it| self.classes_of(it).is_some_and(|classes| classes.contains(&key.class));
        key.order.descending == wanted.is_some_and(|it| it.order.descending)
            && (self.classes[key.class].links_outside(rel.relids) || rel.join_clauses.iter().any(|it| is_in_clause(it)))
    }

    /// Returns an expression by which rows of these relations can be sorted for a class. `columns` are those at hand.
    pub fn sort_expression(&self, class: usize, relids: Relids, columns: &[usize]) -> Option<&Expr> {
        let members = self.classes[class].members.iter().filter(|it| !it.is_constant && it.relids.is_within(relids));
        let position = |expr: &Expr| {
            columns.iter().position(|it| expr.without_relabeling().as_var() == Some(self.columns[*it].var))
        };
        members.map(|it| &it.expr).min_by_key(|expr| position(expr).unwrap_or(usize::MAX))
    }
}
