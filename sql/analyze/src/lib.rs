//! From a syntax tree to a typed tree, and back to SQL.
//!
//! [`bind`] resolves names and types, and locks each table as it meets it. [`rewrite`] expands views and defaults.
//! [`deparse`] prints a typed tree. None of them knows a session: all that they need comes through [`BinderContext`].
//!
//! Nothing here waits. A function that meets a busy lock returns [`Stop::MustWait`], and its caller waits and then
//! starts over with a new [`Analysis`].

mod analysis;
pub mod barrier;
pub mod bind;
pub mod collations;
pub mod current_of;
pub mod deparse;
pub mod function_inputs;
pub mod inline;
pub mod rewrite;
pub mod sort_keys;
mod stop;
mod upgrades;

pub use analysis::{Analysis, BinderContext};
pub use bind::{Clause, Parameters, UserCall, Variables};
pub use deparse::Printer;
pub use stop::{RelationLock, Stop};
pub use upgrades::Upgrades;
