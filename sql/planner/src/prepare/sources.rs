//! New sources, for columns that the planner adds and for copies of subqueries.

use std::cell::Cell;

use tuplock_catalog::tree::{Action, ExprKind, Form, From, Node, NodeMut, Source};

pub struct Sources {
    next: Cell<u32>,
}

impl Sources {
    /// Starts past all sources of these trees.
    pub fn after<'a>(trees: impl IntoIterator<Item = Node<'a>>) -> Sources {
        let mut last = 0;
        trees.into_iter().for_each(|tree| each_source(tree, &mut |source| last = last.max(source.0)));
        Sources { next: Cell::new(last + 1) }
    }

    pub fn add(&self) -> Source {
        Source(self.next.replace(self.next.get() + 1))
    }

    /// Gives a copy of a tree sources of its own, so that the two are planned and run apart.
    pub fn renumber(&self, tree: NodeMut<'_>) {
        let (outer, mut inner) = (tree.as_node().outer_sources(), Vec::new());
        each_source(tree.as_node(), &mut |source| inner.extend((!outer.contains(&source)).then_some(source)));
        inner.sort_unstable();
        inner.dedup();
        let first = self.next.replace(self.next.get() + inner.len() as u32);
        tree.renumber(&|source| inner.binary_search(&source).map_or(source, |at| Source(first + at as u32)));
    }
}

fn each_source(tree: Node<'_>, visit: &mut impl FnMut(Source)) {
    tree.walk(&mut |node| match node {
        Node::Expr(expr) => {
            if let ExprKind::Var(var) | ExprKind::Apply(Form::Let(var), _) = &expr.kind {
                visit(var.source);
            }
        }
        Node::Query(query) => {
            let grouping = query.grouping.iter().flat_map(|it| it.sets.iter().map(|it| it.source).chain([it.source]));
            let calls = query.set_calls.iter().flatten().map(|it| it.source);
            let others = query.windows.iter().map(|it| it.source).chain(query.last_round()).chain([query.output]);
            grouping.chain(calls).chain(others).for_each(&mut *visit);
        }
        Node::From(From::Join(_)) => {}
        Node::From(From::Modify(modify)) => {
            let excluded = if let Action::Insert(_, Some(it)) = &modify.action { Some(it.excluded) } else { None };
            modify.results.all().into_iter().chain([modify.target.source]).chain(excluded).for_each(&mut *visit);
        }
        Node::From(from) => from.sources().into_iter().for_each(&mut *visit),
    });
}
