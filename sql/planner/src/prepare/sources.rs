//! New sources, for columns that the planner adds and for copies of subqueries.

use std::cell::Cell;

use tuplock_catalog::tree::{Node, NodeMut, Source};

pub struct Sources {
    next: Cell<u32>,
}

impl Sources {
    /// Starts past all sources of these trees.
    pub fn after<'a>(trees: impl IntoIterator<Item = Node<'a>>) -> Sources {
        let last = trees.into_iter().map(|tree| tree.last_source().0).max().unwrap_or(0);
        Sources { next: Cell::new(last + 1) }
    }

    pub fn add(&self) -> Source {
        Source(self.next.replace(self.next.get() + 1))
    }

    /// Gives a copy of a tree sources of its own, so that the two are planned and run apart.
    pub fn renumber(&self, tree: NodeMut<'_>) {
        let (outer, mut inner) = (tree.as_node().outer_sources(), Vec::new());
        tree.as_node().each_source(&mut |source| inner.extend((!outer.contains(&source)).then_some(source)));
        inner.sort_unstable();
        inner.dedup();
        let first = self.next.replace(self.next.get() + inner.len() as u32);
        tree.renumber(&|source| inner.binary_search(&source).map_or(source, |at| Source(first + at as u32)));
    }
}
