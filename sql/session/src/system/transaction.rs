//! Transaction and multixact ids, exported snapshots and prepared transactions.

use tuplock_backend::{Backend, SystemFunction};
use tuplock_base::{Result, Xid, bail};
use tuplock_executor::active::ActiveQueries;
use tuplock_storage::XidStatus;
use tuplock_types::Datum;

/// The ids below this have special meanings, and are older than any other.
const FIRST_NORMAL_XID: i64 = 3;

relation!(PG_PREPARED_XACTS = view pg_prepared_xacts 12090, |backend, catalog| for it in backend.engine.prepared.all() => {
    transaction: XID = it.xid,
    gid: TEXT = it.gid,
    prepared: TIMESTAMPTZ = Datum::from_unix_micros(it.unix_micros),
    owner: NAME = catalog.get(it.owner).map(|role| role.name()),
    database: NAME = catalog.name_of(it.database),
});

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "pg_export_snapshot"() -> TEXT = |backend, _| backend.export_snapshot()?;
    "txid_current"() -> INT8 .stable() = |backend, _| backend.xact.assign_top_xid()?.0 as i64;
    "txid_current_if_assigned"() -> INT8 .stable() = |backend, _| backend.xact.top_xid().map(|xid| xid.0 as i64);
    "pg_current_xact_id"() -> XID8 .stable() = |backend, _| Datum::Unsigned(backend.xact.assign_top_xid()?.0);
    "pg_current_xact_id_if_assigned"() -> XID8 .stable() = |backend, _| backend.xact.top_xid().map(|xid| Datum::Unsigned(xid.0));
    "txid_current_snapshot"() -> TXID_SNAPSHOT .stable() = |backend, _| current_snapshot(backend)?;
    "pg_current_snapshot"() -> PG_SNAPSHOT .stable() = |backend, _| current_snapshot(backend)?;
    "txid_status"(INT8) -> TEXT = |backend, args| status(backend, Xid(args[0].as_int() as u64))?;
    "pg_xact_status"(XID8) -> TEXT = |backend, args| status(backend, Xid(args[0].as_unsigned()))?;
    "age"(XID) -> INT4 .stable() = |backend, args| {
        age(backend.transaction.stable_latest_xid(&backend.xact).0, &args[0], FIRST_NORMAL_XID)
    };
    "mxid_age"(XID) -> INT4 .stable() = |backend, args| age(backend.xact.node().counters().next_multixact.0, &args[0], 1);
};

/// The statement's snapshot. It lists neither subtransactions nor the session's own transaction.
fn current_snapshot(backend: &Backend) -> Result<String> {
    let snapshot = match ActiveQueries::of(backend).snapshot() {
        Some(snapshot) => snapshot,
        None => backend.view()?.snapshot,
    };
    let xact = &backend.xact;
    let is_listed =
        |xid: &&Xid| !xact.is_ours(**xid) && xact.node().running_top_of(**xid).is_none_or(|top| top == **xid);
    let running: Vec<String> = snapshot.running().iter().filter(is_listed).map(|xid| xid.0.to_string()).collect();
    Ok(format!("{}:{}:{}", snapshot.xmin().0, snapshot.xmax().0, running.join(",")))
}

fn status(backend: &Backend, xid: Xid) -> Result<Option<&'static str>> {
    if xid.0 < FIRST_NORMAL_XID as u64 {
        return Ok((xid.0 != 0).then_some("committed"));
    }
    if xid >= backend.xact.node().counters().next_xid {
        bail!(INVALID_PARAMETER_VALUE, "transaction ID {} is in the future", xid.0);
    }
    Ok(backend.xact.node().xid_status(xid).map(|status| match status {
        XidStatus::InProgress => "in progress",
        XidStatus::Committed => "committed",
        XidStatus::Aborted => "aborted",
    }))
}

/// Computes the age of an id in 32 bits, as users see these ids.
fn age(now: u64, id: &Datum, first_normal: i64) -> i32 {
    if id.as_int() < first_normal { i32::MAX } else { (now as u32).wrapping_sub(id.as_int() as u32) as i32 }
}
