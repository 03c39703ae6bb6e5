//! Support for tools that watch sessions: facts about statements and relations, and cheap copies of a whole server.

mod copier;

use tuplock_base::Oid;
use tuplock_storage::StoreId;

pub use copier::Copier;

/// A relation that a user has made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RelationFacts {
    pub oid: Oid,
    /// The name as `regclass` prints it.
    pub name: String,
    /// The word that messages use for the relation: "table", "index" and so on.
    pub noun: &'static str,
    pub has_rows: bool,
    pub is_temporary: bool,
    /// The store changes whenever PostgreSQL's `relfilenode` would.
    pub store: Option<StoreId>,
}
