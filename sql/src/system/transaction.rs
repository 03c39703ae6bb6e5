//! Transaction and multixact ids.

use tuplock_base::{Result, Xid, bail};
use tuplock_storage::{Counters, XidStatus};
use tuplock_types::{Datum, Env, Signature, Type};

use super::{Body, Rows, SystemFunction};
use crate::backend::Backend;

/// The ids below this have special meanings, and are older than any other.
const FIRST_NORMAL_XID: i64 = 3;

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "txid_current"() -> INT8 .stable() = |backend, _| backend.xact.assign_top_xid()?.0 as i64;
    "txid_current_if_assigned"() -> INT8 .stable() = |backend, _| backend.xact.top_xid().map(|xid| xid.0 as i64);
    "pg_current_xact_id"() -> XID8 .stable() = |backend, _| Datum::Unsigned(backend.xact.assign_top_xid()?.0);
    "pg_current_xact_id_if_assigned"() -> XID8 .stable() = |backend, _| backend.xact.top_xid().map(|xid| Datum::Unsigned(xid.0));
    "txid_status"(INT8) -> TEXT = |backend, args| status(backend, Xid(args[0].as_int() as u64))?;
    "pg_xact_status"(XID8) -> TEXT = |backend, args| status(backend, Xid(args[0].as_unsigned()))?;
    "age"(XID) -> INT4 .stable() = |backend, args| {
        age(backend.xact.top_xid().unwrap_or(backend.engine.node.counters().next_xid).0, &args[0], FIRST_NORMAL_XID)
    };
    "mxid_age"(XID) -> INT4 .stable() = |backend, args| age(backend.engine.node.counters().next_multixact.0, &args[0], 1);
};

pub const SET_FUNCTIONS: &[SystemFunction] = &[SystemFunction {
    signature: Signature::new("pg_control_checkpoint", &[], Type::RECORD).volatile(),
    body: Body::Rows(CHECKPOINT, |backend, _| Box::pin(async { Ok(checkpoint(backend)) })),
}];

const CHECKPOINT: &[(&str, Type)] = &[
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

fn status(backend: &Backend, xid: Xid) -> Result<Option<&'static str>> {
    if xid >= backend.engine.node.counters().next_xid {
        bail!(INVALID_PARAMETER_VALUE, "transaction ID {} is in the future", xid.0);
    }
    Ok(backend.engine.node.xid_status(xid).map(|status| match status {
        XidStatus::InProgress => "in progress",
        XidStatus::Committed => "committed",
        XidStatus::Aborted => "aborted",
    }))
}

/// In 32 bits, as users see these ids.
fn age(now: u64, id: &Datum, first_normal: i64) -> i32 {
    if id.as_int() < first_normal { i32::MAX } else { (now as u32).wrapping_sub(id.as_int() as u32) as i32 }
}

/// As a checkpoint would record it now. In memory there is no log, so what describes that is null.
fn checkpoint(backend: &Backend) -> Rows {
    let Counters { next_xid, next_multixact, next_multixact_offset } = backend.engine.node.counters();
    let value = |(name, _): &(&str, Type)| match *name {
        "next_xid" => format!("{}:{next_xid}", next_xid.0 >> 32).into(),
        "next_oid" => backend.engine.next_oid().into(),
        "next_multixact_id" => (next_multixact.0 as u32).into(),
        "next_multi_offset" => (next_multixact_offset as u32).into(),
        "oldest_active_xid" => backend.xact.snapshot().xmin().into(),
        "checkpoint_time" => Datum::from_unix_micros(backend.clock_time()),
        _ => Datum::Null,
    };
    vec![CHECKPOINT.iter().map(value).collect()]
}
