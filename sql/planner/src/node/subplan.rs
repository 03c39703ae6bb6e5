//! Subqueries in expressions, and CTEs.

use std::rc::Rc;

use tuplock_catalog::tree::Source;
use tuplock_types::Type;

use crate::{Operator, Program, Slot};

/// A query that an expression runs for itself, or a CTE.
pub struct Subplan {
    pub root: Rc<Operator>,
    pub output: Vec<Slot>,
    /// The sources of the queries around it that it reads, including CTEs.
    pub parameters: Vec<Source>,
    /// It reads nothing of the query that it stands in, so it runs again only when one further out has moved on. `ANY`
    /// is never such an init plan.
    pub is_initial: bool,
    /// The output of the query that it stands in. `EXPLAIN` shows an init plan at the top of that query.
    pub owner: Source,
    /// Its number in `EXPLAIN`.
    pub number: usize,
    pub role: SubplanUse,
}

pub enum SubplanUse {
    Cte {
        name: String,
        modifies: bool,
    },
    Exists,
    Scalar,
    Row(Vec<Type>),
    /// The rows become an array of values of this type.
    Array(Type),
    /// `ANY` is true if its test is for some row. `ALL` is planned as `NOT ANY` of the opposite test. Unless it is
    /// hashed, it reads its root again for each test, only as far as needed. That root may be a `Materialize`.
    Any {
        test: Program,
        /// If the rows are kept in a hash table: the operand to look up for each column.
        hashed: Option<Vec<Program>>,
        /// It stands for an `EXISTS`, and so is false where `ANY` would be null.
        is_never_null: bool,
    },
}

impl Subplan {
    /// Returns whether one run of it serves many calls.
    pub fn is_kept(&self) -> bool {
        self.is_initial || matches!(self.role, SubplanUse::Any { hashed: Some(_), .. })
    }
}
