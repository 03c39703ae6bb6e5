//! Statistics that were measured on another server.
//!
//! They arrive as the arguments of `pg_restore_relation_stats` and `pg_restore_attribute_stats`. A call applies them to
//! a relation that exists. A [`StatisticsDump`] keeps the arguments, and applies them whenever their relation appears.

mod arguments;
mod column;
mod dump;

use tuplock_base::error;
use tuplock_catalog::Statistics;

pub use arguments::{Arguments, OF_COLUMN, OF_RELATION, Parameters};
pub use column::{ColumnName, restored_column};
pub(crate) use dump::Dumped;
pub use dump::StatisticsDump;

/// Returns the counts of `pg_class`, with those replaced that are given.
pub fn restored_counts(old: Statistics, arguments: &mut Arguments) -> Statistics {
    let tuples = arguments.get("reltuples").map(|it| it.as_float()).filter(|tuples| {
        let fault = if tuples.is_finite() { "must not be less than -1.0" } else { "must be a finite value" };
        let is_valid = tuples.is_finite() && *tuples >= -1.0;
        if !is_valid {
            arguments.warnings.push(error!(INVALID_PARAMETER_VALUE, "argument \"reltuples\" {fault}"));
        }
        is_valid
    });
    let pages = |name| arguments.get(name).map(|it| it.as_int() as u32);
    Statistics {
        pages: pages("relpages").unwrap_or(old.pages),
        tuples: tuples.map_or(old.tuples, |it| (it >= 0.0).then_some(it)),
        all_visible: pages("relallvisible").unwrap_or(old.all_visible),
        all_frozen: pages("relallfrozen").unwrap_or(old.all_frozen),
        is_imported: old.is_imported || tuples.is_some() || pages("relpages").is_some(),
    }
}
