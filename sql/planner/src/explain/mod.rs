//! What `EXPLAIN` prints.
//!
//! [`shape`] finds the nodes that PostgreSQL would have for the operators, and what each would pass up. [`names`]
//! names their relations. [`describe`] gives each node its [`Properties`], which print in any of the four formats.

mod actual;
mod columns;
mod describe;
mod format;
mod grouping;
mod join;
mod marks;
mod meter;
mod modify;
mod names;
mod options;
mod properties;
mod scan;
mod shape;
mod step;
mod subplans;
mod targets;
mod upper;
mod written;

pub use actual::add_buffers;
pub use describe::{Subject, describe};
pub use format::{Format, print};
pub use meter::{Counter, Meter, Meters};
pub use options::{Options, Serialization};
pub use properties::{Properties, Value};
