//! Joins.

use std::rc::Rc;

use tuplock_catalog::tree::Order;

use crate::{Operator, Program};

pub struct Join {
    pub kind: JoinType,
    pub method: JoinMethod,
    pub outer: Rc<Operator>,
    pub inner: Rc<Operator>,
    /// A nested loop has no keys. A full merge join may have none either.
    pub keys: Vec<JoinKey>,
    /// The other conditions for a match.
    pub on: Vec<Program>,
    /// An outer row has at most one match, so the search for more is spared.
    pub is_inner_unique: bool,
}

/// Left and right mean outer and inner here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JoinType {
    Inner,
    Left,
    Right,
    Full,
    Semi,
    Anti,
    /// The inner rows that have a match. Only a hash join does this.
    RightSemi,
    /// The inner rows that have no match.
    RightAnti,
}

#[derive(Clone)]
pub enum JoinMethod {
    /// Runs the inner side again for each outer row, which it may read.
    NestedLoop,
    /// Keeps the inner side in a hash table.
    Hash,
    /// Both sides come in this order of the keys.
    Merge(Vec<Order>),
}

pub struct JoinKey {
    pub outer: Program,
    pub inner: Program,
    /// The condition that the two keys are equal, with the outer on its left.
    pub condition: Program,
}

impl JoinType {
    /// Returns whether it yields the outer rows that have no match.
    pub fn keeps_outer(self) -> bool {
        matches!(self, JoinType::Left | JoinType::Full | JoinType::Anti)
    }

    /// Returns whether it yields the inner rows that have no match.
    pub fn keeps_inner(self) -> bool {
        matches!(self, JoinType::Right | JoinType::Full | JoinType::RightAnti)
    }
}

impl Join {
    /// Returns whether an outer row is done with at its first match.
    pub fn stops_at_a_match(&self) -> bool {
        match self.kind {
            JoinType::Semi | JoinType::Anti => true,
            _ => self.is_inner_unique,
        }
    }
}
