//! Runs statements that have a plan.
//!
//! [`prepared`] takes a statement through the binder and the planner, and [`portal`] hands out its rows. [`exec`] has the
//! operators, which change rows through [`table`], with its [`constraints`] and [`trigger`]s. Users' functions run
//! statements of their own, and are reached through [`routine::Routines`].

pub mod active;
pub mod constraints;
pub mod exec;
pub mod observe;
pub mod partition;
pub mod portal;
pub mod prepared;
pub mod routine;
pub mod table;
pub mod trigger;

pub use constraints::Deferred;
pub use exec::{DomainChecks, RowExpressions};
pub use portal::{Cursor, Portal, Portals};
pub use prepared::named::NamedStatements;
pub use prepared::{Planned, Prepared};
pub use routine::Reader;
pub use table::loader::Loader;
pub use table::{IndexKeys, WritePlan, WritePlans, Writer};
pub use trigger::Invocation;
