//! What `ANALYZE` has learned of the values in one column, as `pg_stats` shows it.

use tuplock_types::Datum;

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
}

/// Which rows statistics describe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coverage {
    Own,
    /// The table's own rows, and those of all partitions or children below it.
    Inherited,
}
