//! For tools that watch sessions: what a statement is like, and cheap copies of a whole server.

mod copier;

use tuplock_base::Oid;
use tuplock_storage::StoreId;

pub use copier::Copier;

/// A relation that a user has made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RelationFacts {
    pub oid: Oid,
    /// As `regclass` prints it.
    pub name: String,
    /// As messages call it: "table", "index" and so on.
    pub noun: &'static str,
    pub has_rows: bool,
    pub is_temporary: bool,
    /// It changes where PostgreSQL's `relfilenode` does.
    pub store: Option<StoreId>,
}
