//! What a query is asked for when it is planned, and what it tells the query around it.

use std::rc::Rc;

use tuplock_catalog::tree::{Expr, Order};

use crate::Operator;
use crate::search::{Criterion, fraction_of};
use crate::selectivity::Variable;

#[derive(Default)]
pub struct Demand {
    /// The share of the rows that is likely to be read, or their number if it is 1 or more. 0 means all.
    pub fraction: f64,
    /// Conditions on the query's window calls that let a window stop early.
    pub run_conditions: Vec<Expr>,
    /// A set operation reads the rows, and could use them in the order of all their columns.
    pub is_operand: bool,
    /// Only a plan that needs no sort for its `ORDER BY` will do.
    pub refuses_sort: bool,
}

pub struct Outcome {
    /// The plans that are worth a look, the cheapest for all rows first.
    pub choices: Vec<Choice>,
    /// This is 0 only if there can be no rows.
    pub rows: f64,
    pub columns: Vec<ColumnFacts>,
    /// The number of targets, with those that only sorting needs.
    pub targets: usize,
    /// For an operand of a set operation: how many different rows there are.
    pub groups: f64,
}

#[derive(Clone)]
pub struct Choice {
    pub root: Rc<Operator>,
    /// The order of the rows. Each key is given by all the result's columns that equal it.
    pub order: Vec<(Vec<Expr>, Order)>,
    /// Whether the rows are in the order that a set operation could use.
    pub is_sorted_operand: bool,
}

#[derive(Clone)]
pub struct ColumnFacts {
    pub variable: Variable,
    pub width: f64,
}

impl Outcome {
    pub fn variable(&self, column: Option<usize>) -> Variable {
        column.and_then(|it| self.columns.get(it)).map(|it| it.variable.clone()).unwrap_or_default()
    }

    /// Returns the best plan for reading a share of the rows, or a number of them.
    pub fn best(&self, fraction: f64) -> &Choice {
        let criterion = Criterion::Share(fraction_of(fraction, self.choices[0].root.estimate.rows));
        let better =
            |best: &'_ Choice, it: &'_ Choice| criterion.compare(&it.root.estimate, &best.root.estimate).is_lt();
        self.choices.iter().fold(&self.choices[0], |best, it| if better(best, it) { it } else { best })
    }
}
