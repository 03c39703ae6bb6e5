//! The typed tree that the binder makes of a statement. Every name in it is resolved and every cast is explicit.
//!
//! Whatever produces values is a [`Source`] with numbered columns: a table in `FROM`, the output of a subquery,
//! the aggregates of a query. An expression reads one with a [`Var`]. Sources are numbered across the whole
//! statement, so a reference to an outer query is a `Var` like any other.

mod expr;
mod locking;
mod modify;
mod presence;
mod query;
mod routine;
mod spelling;
mod target_columns;
mod targets;
mod traversal;
mod walk;
mod window;

pub use tuplock_types::Comparison;
pub use tuplock_types::key::Order;

pub use expr::*;
pub use locking::RowLock;
pub use modify::*;
pub use query::*;
pub use routine::{Routine, UserFunction};
pub use spelling::*;
pub use target_columns::CURRENT_OF;
pub use traversal::{Cycle, Search, Traversal};
pub use walk::{Node, NodeMut};
pub use window::*;
