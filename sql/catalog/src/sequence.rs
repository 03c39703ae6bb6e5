//! Sequences. The definition is transactional and the counter is not.

use std::sync::Arc;

use parking_lot::Mutex;
use tuplock_base::Oid;
use tuplock_storage::StoreId;
use tuplock_types::Type;

#[derive(Clone)]
pub struct Sequence {
    pub ty: Type,
    pub start: i64,
    pub increment: i64,
    pub min: i64,
    pub max: i64,
    pub cache: i64,
    pub cycle: bool,
    /// The table and column that it is dropped with.
    pub owned_by: Option<(Oid, usize)>,
    /// `ALTER SEQUENCE` installs a new counter, so a rollback brings back the old one.
    pub counter: Arc<Mutex<Counter>>,
    /// Names the counter in a data directory.
    pub counter_id: StoreId,
}

#[derive(Clone, Copy, Debug)]
pub struct Counter {
    pub last_value: i64,
    /// False until `last_value` has been handed out.
    pub is_called: bool,
    /// How many more values can be handed out before the sequence is logged, which takes an xid.
    pub log_count: i64,
}
