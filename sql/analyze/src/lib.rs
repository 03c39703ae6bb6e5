//! From a syntax tree to a typed tree, and back to SQL.
//!
//! [`bind`] resolves names and types, and locks each table as it meets it. [`rewrite`] expands views and defaults.
//! [`deparse`] prints a typed tree. None of them knows a session: all that they need comes through [`BinderContext`].

pub mod analysis;
pub mod barrier;
pub mod bind;
pub mod current_of;
pub mod deparse;
pub mod function_inputs;
pub mod inline;
pub mod rewrite;
pub mod sort_keys;
pub mod upgrades;

pub use analysis::BinderContext;
