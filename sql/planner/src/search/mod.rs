//! The search for the best ways to scan and join the relations of one query.
//!
//! A [`Level`] takes the query's conditions apart into [`Clause`]s and equivalence classes. Each relation then gets
//! its [`Path`]s, and so does each set of relations that can be joined, from pairs up to the whole. A path is kept
//! unless another is as good in every respect: its costs, its order, and the outer rows that it needs.
//!
//! For `a JOIN b ON a.id = b.a_id WHERE a.id = 5`, the class `{a.id, b.a_id, 5}` gives each table a condition of its
//! own, each table gets a sequential scan and perhaps an index scan, and the join is tried by each method and with
//! each table on the outside.

mod append;
mod bitmap;
mod clause;
mod columns;
mod distribute;
mod equivalence;
mod estimates;
mod family;
mod index_clauses;
mod index_cost;
mod index_paths;
mod item;
mod join_cost;
mod join_order;
mod join_paths;
mod join_size;
mod lateral;
mod level;
mod memoize;
mod merge_paths;
mod order;
mod path;
mod ranking;
mod scan_paths;
mod self_join;
mod sizes;
mod table;
mod unique;

pub use clause::Clause;
pub use index_clauses::{KeyCondition, fixed_values};
pub use index_paths::open_restrictions;
pub use item::{Item, ItemKind};
pub use level::{Level, Needs, Placed};
pub use order::{Keys, PathKey, common_prefix};
pub use path::{AccessPath, BitmapKind, BitmapPath, IndexPath, JoinPath, Path, PathKind};
pub use ranking::{Criterion, Paths, Ranked, fraction_of};
pub use table::{Index, Table};
