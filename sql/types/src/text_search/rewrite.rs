//! `ts_rewrite`, which replaces a part of a query. Since `a & b` is a part of `b & c & a`, a chain of `&` or of `|` is
//! first made one node with sorted operands. That is why the result has its terms in an order of its own.

use std::cmp::{Ordering, Reverse};

use tuplock_base::Result;

use super::query::{Node, Operator, Query, Term, check_size};
use crate::Env;

#[derive(Clone)]
struct Tree {
    kind: Kind,
    /// The right operand comes first.
    operands: Vec<Tree>,
    /// It has been put in, and is not searched again.
    is_new: bool,
}

#[derive(Clone)]
enum Kind {
    Pair(Operator),
    Not,
    Term(Term),
}

/// Applies each pair of a target and its substitute in turn.
pub fn rewrite(query: Query, rules: Vec<(Query, Query)>, source: Rules, env: &dyn Env) -> Result<Query> {
    let (mut size, Some(mut root)) = (query.nodes().count(), query.0.map(Tree::new)) else { return Ok(Query(None)) };
    for (target, substitute) in rules {
        let Some(target) = target.0.map(|it| Tree::new(it).normalized()) else { continue };
        let (added, substitute) = (substitute.nodes().count(), substitute.0.map(Tree::new));
        let mut substitute = || {
            size += added;
            check_size(size).map(|()| substitute.clone().map(|it| Tree { is_new: true, ..it }))
        };
        let Some(rest) = root.normalized().replace(&target, &mut substitute, env)? else { return Ok(Query(None)) };
        root = rest;
    }
    Ok(Query(Some(if source == Rules::OfTable { root.normalized() } else { root }.into_node())))
}

/// Where the rules come from. PostgreSQL sorts the result once more after those of a table.
#[derive(Clone, Copy, PartialEq)]
pub enum Rules {
    Given,
    OfTable,
}

impl Tree {
    fn new(node: Node) -> Tree {
        let (kind, operands) = match node {
            Node::Term(term) => (Kind::Term(term), Vec::new()),
            Node::Not(operand) => (Kind::Not, vec![Tree::new(*operand)]),
            Node::Pair(operator, both) => (Kind::Pair(operator), Vec::from_iter(both.map(Tree::new).into_iter().rev())),
        };
        Tree { kind, operands, is_new: false }
    }

    /// The operator, if the order of its operands does not matter.
    fn chain(&self) -> Option<Operator> {
        if let Kind::Pair(operator @ (Operator::And | Operator::Or)) = self.kind { Some(operator) } else { None }
    }

    fn normalized(mut self) -> Tree {
        self.is_new = false;
        let mut pending = Vec::from_iter(self.operands.drain(..).rev());
        while let Some(operand) = pending.pop() {
            match self.chain() {
                Some(own) if operand.chain() == Some(own) => pending.extend(operand.operands.into_iter().rev()),
                _ => self.operands.push(operand.normalized()),
            }
        }
        if self.chain().is_some() {
            self.operands.sort_by(Tree::compare);
        }
        self
    }

    fn sort(&mut self) {
        self.operands.iter_mut().for_each(Tree::sort);
        if self.chain().is_some() {
            self.operands.sort_by(Tree::compare);
        }
    }

    /// The order of `tsquery` values, for nodes with any number of operands.
    fn compare(&self, other: &Tree) -> Ordering {
        fn keys(tree: &Tree) -> (impl Ord, impl Ord) {
            let (kind, term, distance) = match &tree.kind {
                Kind::Pair(Operator::Phrase(distance)) => (0, None, *distance),
                Kind::Pair(operator) => (operator.precedence(), None, 0),
                Kind::Not => (3, None, 0),
                Kind::Term(term) => (4, Some((term.rank(), &term.text)), 0),
            };
            ((kind, term, Reverse(tree.operands.len())), Reverse(distance))
        }
        let (own, others) = (keys(self), keys(other));
        let operands = || self.operands.iter().zip(&other.operands).map(|(a, b)| a.compare(b)).find(|it| it.is_ne());
        own.0.cmp(&others.0).then_with(|| operands().unwrap_or_else(|| own.1.cmp(&others.1)))
    }

    fn replace(
        mut self,
        target: &Tree,
        substitute: &mut dyn FnMut() -> Result<Option<Tree>>,
        env: &dyn Env,
    ) -> Result<Option<Tree>> {
        env.check_interrupts()?;
        if self.is_new {
            return Ok(Some(self));
        } else if self.compare(target).is_eq() {
            return substitute();
        } else if self.chain().is_some() && self.chain() == target.chain() {
            let mut wanted = target.operands.iter().peekable();
            let is_kept = |own| wanted.next_if(|it| it.compare(own).is_eq()).is_none();
            let mut kept = Vec::from_iter(self.operands.iter().map(is_kept)).into_iter();
            if wanted.peek().is_none() {
                self.operands.retain(|_| kept.next() == Some(true));
                self.operands.extend(substitute()?);
                self.sort();
            }
        }
        for operand in std::mem::take(&mut self.operands) {
            self.operands.extend(operand.replace(target, substitute, env)?);
        }
        Ok(match (&self.kind, self.operands.len()) {
            (Kind::Pair(_), 0 | 1) | (Kind::Not, 0) => self.operands.pop(),
            _ => Some(self),
        })
    }

    fn into_node(mut self) -> Node {
        let first = match self.kind {
            Kind::Term(term) => return Node::Term(term),
            _ => self.operands.remove(0).into_node(),
        };
        let Kind::Pair(operator) = self.kind else { return Node::Not(first.into()) };
        // PostgreSQL pairs the first two operands, and then takes the others from the end.
        self.operands[1..].reverse();
        self.operands.into_iter().fold(first, |right, left| Node::pair(operator, left.into_node(), right))
    }
}
