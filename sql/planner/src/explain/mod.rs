//! The text of `EXPLAIN`. [`describe`] turns a plan into a tree of [`step::Step`]s under PostgreSQL's names, which print
//! as text or JSON.

mod append;
pub mod describe;
mod names;
pub mod options;
mod scan;
pub mod step;
mod window;
