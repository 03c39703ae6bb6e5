//! The operators that combine the rows of several inputs without joining them.

use std::rc::Rc;

use tuplock_catalog::tree::{SetOperator, Source};

use crate::{Operator, Pruning, Slot, SortKeys};

/// Each member fills the slots of the operator's source: a partition by scanning into them, and a side of a union by
/// a `Project` on top.
pub struct Append {
    pub members: Vec<Rc<Operator>>,
    /// The order that each member yields, if they must be merged to keep it.
    pub merge_keys: SortKeys,
    pub pruning: Option<Pruning>,
    /// A recheck reads the sides of a union again.
    pub is_union: bool,
}

pub struct SetOperationPlan {
    pub source: Source,
    pub operator: SetOperator,
    pub all: bool,
    pub left: Operand,
    pub right: Operand,
    pub method: SetMethod,
    /// The order of each column, by which rows are told apart. It is empty if no column has a sort key.
    pub collators: Vec<tuplock_types::Collator>,
}

pub struct Operand {
    pub root: Rc<Operator>,
    pub output: Vec<Slot>,
}

pub enum SetMethod {
    Hashed {
        groups: f64,
    },
    /// Both sides come in the ascending order of all their columns.
    Sorted,
}
