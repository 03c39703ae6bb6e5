//! What `pg_control_checkpoint` reports.

use tuplock_base::{Oid, Xid};
use tuplock_lockmgr::Instant;
use tuplock_storage::Counters;

/// How things stood at the last `CHECKPOINT`, or at the start.
#[derive(Clone, Copy)]
pub struct Checkpoint {
    pub time: Instant,
    pub counters: Counters,
    pub next_oid: Oid,
    pub oldest_active: Option<Xid>,
}
