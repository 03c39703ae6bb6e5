//! `SEARCH` and `CYCLE`. Each adds columns to a recursive CTE, which the rewriter has the CTE's query compute.

use tuplock_types::Type;

use super::Expr;

#[derive(Clone, Default, PartialEq)]
pub struct Traversal {
    pub search: Option<Search>,
    pub cycle: Option<Cycle>,
}

#[derive(Clone, PartialEq)]
pub struct Search {
    pub is_breadth_first: bool,
    pub columns: Vec<usize>,
    pub sequence: String,
}

#[derive(Clone, PartialEq)]
pub struct Cycle {
    pub columns: Vec<usize>,
    pub mark: String,
    /// The marks of a row that closes a cycle, and of any other.
    pub closing: Expr,
    pub default: Expr,
    pub path: String,
}

impl Traversal {
    /// The names and the types of the columns that it adds.
    pub fn columns(&self) -> Vec<(&str, Type)> {
        let ordered = |it: &Search| if it.is_breadth_first { Type::RECORD } else { Type::RECORD_ARRAY };
        let sequence = self.search.iter().map(|it| (&*it.sequence, ordered(it)));
        sequence
            .chain(self.cycle.iter().flat_map(|it| [(&*it.mark, it.closing.ty), (&*it.path, Type::RECORD_ARRAY)]))
            .collect()
    }
}
