//! The syntax tree, normalised as PostgreSQL's raw parse tree is.
//!
//! Identifiers are already case-folded and truncated. Every `at` is a byte offset into the parsed text: the place
//! where PostgreSQL points an error about that node. No tree is deeper than [`MAX_DEPTH`](crate::MAX_DEPTH).

mod alter;
mod auxiliary;
mod collation;
mod data_type;
mod ddl;
mod dml;
mod expr;
mod external;
mod json;
mod name;
mod policy;
mod query;
mod role;
mod routine;
mod rule;
mod statement;
mod tag;
mod text_search;

pub use alter::*;
pub use auxiliary::*;
pub use collation::*;
pub use data_type::*;
pub use ddl::*;
pub use dml::*;
pub use expr::*;
pub use external::*;
pub use json::*;
pub use name::*;
pub use policy::*;
pub use query::*;
pub use role::*;
pub use routine::*;
pub use rule::*;
pub use statement::*;
pub use text_search::*;
