//! The text of `EXPLAIN`. [`describe()`] turns a plan into a tree of [`Step`]s under PostgreSQL's names, which print
//! as text or JSON.

mod append;
mod describe;
mod names;
mod options;
mod scan;
mod step;
mod window;

pub use describe::describe;
pub use options::{Format, Options};
pub use step::{Actual, Detail, Report, Step};
