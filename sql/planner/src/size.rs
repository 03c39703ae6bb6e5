//! How large tables, indexes and values are taken to be.

use std::sync::Arc;

use tuplock_base::Result;
use tuplock_catalog::{ColumnStatistics, Coverage, Relation};
use tuplock_types::{Type, Typmod};

use crate::PlannerContext;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct TableSize {
    pub pages: f64,
    pub tuples: f64,
    /// The share of the pages that an index-only scan need not visit.
    pub all_visible: f64,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct IndexSize {
    pub pages: f64,
    pub tuples: f64,
    /// The number of levels above the leaves.
    pub height: u32,
}

impl TableSize {
    /// Scales the last count to the pages that the heap has now. A table never counted is taken to have ten or more.
    pub fn of(context: &dyn PlannerContext, table: &Relation) -> Result<TableSize> {
        let size = crate::cost::Size::of(table, context.pages(table)?);
        Ok(TableSize { pages: size.pages, tuples: size.rows, all_visible: 0.0 })
    }
}

impl IndexSize {
    pub fn of(_context: &dyn PlannerContext, _index: &Relation, table: TableSize) -> Result<IndexSize> {
        Ok(IndexSize { pages: (table.tuples / 366.0).ceil() + 1.0, tuples: table.tuples, height: 0 })
    }
}

/// Returns the statistics of a table's column, or of an index's key that is an expression.
pub fn column_statistics(
    _context: &dyn PlannerContext,
    _relation: &Relation,
    _column: usize,
    _coverage: Coverage,
) -> Option<Arc<ColumnStatistics>> {
    None
}

/// Returns how many bytes a value is taken to need if there are no statistics.
pub fn type_width(ty: Type, typmod: Typmod) -> usize {
    crate::cost::width(ty, typmod)
}
