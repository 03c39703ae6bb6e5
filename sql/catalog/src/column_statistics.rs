//! What `ANALYZE` has learned of the values in one column, as `pg_stats` shows it.

use std::sync::Arc;

use tuplock_types::Datum;

use crate::Column;

#[derive(Clone, Default, PartialEq)]
pub struct ColumnStatistics {
    pub null_fraction: f32,
    /// The average size of a value in bytes.
    pub width: i32,
    /// How many different values there are. A negative number is a share of the rows, and 0 is unknown.
    pub distinct: f32,
    /// The most common values, the most common first, each with its share of all rows.
    pub common: Vec<(Datum, f32)>,
    /// Ascending bounds that split the other values into groups of equal size.
    pub histogram: Vec<Datum>,
    /// How well the order of the values follows that of the rows, from -1 to 1.
    pub correlation: Option<f32>,
    /// Of arrays: the most common elements in order, and the share of the arrays that hold each. Three more shares
    /// follow those: the least, the greatest, and that of arrays with a null.
    pub common_elements: Option<(Vec<Datum>, Vec<f32>)>,
    /// Of arrays: a histogram of how many different elements they have, followed by the average.
    pub element_counts: Vec<f32>,
    /// Of ranges: a histogram of their lower bounds and one of their upper bounds, paired into ranges.
    pub range_bounds: Vec<Datum>,
    /// Of ranges: a histogram of their lengths, and the share of empty ones.
    pub range_lengths: Option<(Vec<Datum>, f32)>,
    /// Whether they were measured on another server.
    pub is_imported: bool,
}

/// Which rows statistics describe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coverage {
    Own,
    /// The table's own rows, and those of all partitions or children below it.
    Inherited,
}

impl Coverage {
    pub const ALL: [Coverage; 2] = [Coverage::Own, Coverage::Inherited];
}

impl Column {
    pub fn statistics_of(&self, coverage: Coverage) -> Option<&Arc<ColumnStatistics>> {
        match coverage {
            Coverage::Own => self.statistics.as_ref(),
            Coverage::Inherited => self.inherited_statistics.as_ref(),
        }
    }

    pub fn set_statistics(&mut self, coverage: Coverage, statistics: Option<Arc<ColumnStatistics>>) {
        match coverage {
            Coverage::Own => self.statistics = statistics,
            Coverage::Inherited => self.inherited_statistics = statistics,
        }
    }

    pub fn forget_statistics(&mut self) {
        (self.statistics, self.inherited_statistics) = (None, None);
    }
}
