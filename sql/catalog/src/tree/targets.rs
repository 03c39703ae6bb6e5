//! A query's targets, which its sort keys and `DISTINCT` know by their positions.

use super::{Expr, Query, Target};

impl Query {
    /// Adds columns at the end of its result.
    pub fn add_columns(&mut self, columns: Vec<Expr>) {
        let (width, added) = (self.width, columns.len());
        self.targets.splice(width..width, columns.into_iter().map(|expr| Target::new("", expr)));
        let keys = self.order_by.iter_mut().map(|key| &mut key.target).chain(self.distinct.iter_mut().flatten());
        keys.filter(|target| **target >= width).for_each(|target| *target += added);
        self.width += added;
    }

    /// Whether it has a `DISTINCT ON` that differs from a plain `DISTINCT`.
    pub fn has_distinct_on(&self) -> bool {
        self.distinct.as_ref().is_some_and(|targets| !targets.iter().copied().eq(0..self.width))
    }
}
