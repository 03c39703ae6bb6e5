//! `pg_control_checkpoint`.

use tuplock_backend::checkpoint::Checkpoint;
use tuplock_backend::system::Body;
use tuplock_backend::{Backend, SystemFunction};
use tuplock_base::Xid;
use tuplock_catalog::Object;
use tuplock_catalog::declared::Columns;
use tuplock_types::{Datum, Signature, Type};

use super::catalogs;

const COLUMNS: Columns = &[
    ("checkpoint_lsn", Type::PG_LSN),
    ("redo_lsn", Type::PG_LSN),
    ("redo_wal_file", Type::TEXT),
    ("timeline_id", Type::INT4),
    ("prev_timeline_id", Type::INT4),
    ("full_page_writes", Type::BOOL),
    ("next_xid", Type::TEXT),
    ("next_oid", Type::OID),
    ("next_multixact_id", Type::XID),
    ("next_multi_offset", Type::XID),
    ("oldest_xid", Type::XID),
    ("oldest_xid_dbid", Type::OID),
    ("oldest_active_xid", Type::XID),
    ("oldest_multi_xid", Type::XID),
    ("oldest_multi_dbid", Type::OID),
    ("oldest_commit_ts_xid", Type::XID),
    ("newest_commit_ts_xid", Type::XID),
    ("checkpoint_time", Type::TIMESTAMPTZ),
];

pub const FUNCTIONS: &[SystemFunction] = &[SystemFunction {
    signature: Signature::new("pg_control_checkpoint", &[], Type::RECORD).volatile(),
    body: Body::Rows(COLUMNS, |backend, _| Box::pin(async { Ok(vec![checkpoint(backend)]) })),
}];

/// tuplock's log has no positions like PostgreSQL's, so the columns for them are null.
fn checkpoint(backend: &Backend) -> Vec<Datum> {
    let Checkpoint { time, counters, next_oid, oldest_active } = backend.engine.last_checkpoint();
    let (mut oldest_xid, mut oldest_multi) =
        ((counters.next_xid.0, backend.database), (counters.next_multixact.0, backend.database));
    for database in backend.catalog().shared.iter().filter_map(Object::as_database) {
        let (xid, multi) = catalogs::frozen_below(backend, database.oid);
        oldest_xid = oldest_xid.min((xid, database.oid));
        oldest_multi = oldest_multi.min((multi, database.oid));
    }
    let low_half = |counter: u64| Datum::from(counter as u32);
    vec![
        Datum::Null,
        Datum::Null,
        Datum::Null,
        Datum::Int(1),
        Datum::Int(1),
        false.into(),
        format!("{}:{}", counters.next_xid.0 >> 32, counters.next_xid.0 as u32).into(),
        next_oid.into(),
        low_half(counters.next_multixact.0),
        low_half(counters.next_multixact_offset),
        low_half(oldest_xid.0),
        oldest_xid.1.into(),
        oldest_active.unwrap_or(Xid(0)).into(),
        low_half(oldest_multi.0),
        oldest_multi.1.into(),
        Datum::Int(0),
        Datum::Int(0),
        Datum::from_unix_micros(time.unix_micros() / 1_000_000 * 1_000_000),
    ]
}
