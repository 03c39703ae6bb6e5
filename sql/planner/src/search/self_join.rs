//! A table that is joined to itself on a unique key is joined to the same row, and so need be read only once.

use tuplock_catalog::tree::{Expr, NodeMut, Source};

use super::level::Level;
use super::table::{Index, Table};
use crate::relids::Relids;

impl Level<'_> {
    /// Returns a source that is needless, and the one that can stand for it.
    pub fn needless_self_join(mut self, target: Option<Source>) -> Option<[Source; 2]> {
        self.remove_needless_joins();
        let table = |relation: usize| self.bases[relation].item.table().filter(|it| Some(it.written.source) != target);
        let mut pairs = self.all.iter().flat_map(|a| self.all.iter().filter(move |b| a < *b).map(move |b| [a, b]));
        pairs.find_map(|[a, b]| {
            let (first, second) = (table(a)?, table(b)?);
            let lock = |it: &Table| it.written.row_lock.map(|lock| (lock.mode, lock.wait));
            let is_together = |side: Relids| side.contains(a) == side.contains(b);
            let is_same = first.relation.oid == second.relation.oid
                && [first, second].iter().all(|it| it.written.sample.is_none())
                && !first.is_parent
                && !second.is_parent
                && lock(first) == lock(second)
                && self.special.iter().all(|it| is_together(it.left) && is_together(it.right))
                && first.indexes.iter().any(|index| self.identifies(index, first, second));
            is_same.then_some([first.written.source, second.written.source])
        })
    }

    /// Returns whether each key of a unique index is the same in both, and not only by being equal to a constant.
    fn identifies(&self, index: &Index, first: &Table, second: &Table) -> bool {
        let shared_class = |key: &Expr| {
            let mut other = key.clone();
            NodeMut::Expr(&mut other)
                .renumber(&|it| if it == first.written.source { second.written.source } else { it });
            self.classes.iter().find(|it| it.position(key).is_some() && it.position(&other).is_some())
        };
        let classes = index.keys.iter().map(|key| shared_class(&key.expr)).collect::<Option<Vec<_>>>();
        index.is_unique && index.predicate.is_none() && classes.is_some_and(|all| all.iter().any(|it| !it.has_constant))
    }
}
