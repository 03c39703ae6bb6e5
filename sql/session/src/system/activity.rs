//! `pg_stat_activity`.
//!
//! As on PostgreSQL, a transaction keeps what it first read, and only the wait events stay live. A role sees the
//! details of its own sessions, and of others only with `pg_read_all_stats`.

use tuplock_backend::system::Rows;
use tuplock_backend::{Search, SystemFunction, SystemRelation};
use tuplock_base::Result;
use tuplock_catalog::bootstrap;
use tuplock_lockmgr::ProcKind;
use tuplock_types::Datum;

use super::{pid, timestamp};

/// The default of `track_activity_query_size`, less the terminator.
const QUERY_BYTES: usize = 1023;

relation!(CURRENT = view pg_stat_activity 12226, |backend, catalog|
    for (it, status, xids) in backend.engine.sessions.all().iter().filter(|it| it.distributed.node == backend.node_id()).map(|it| {
        (it, it.status(), backend.xact.node().backend_xids(it.proc.pid()))
    }) => {
    datid: OID = it.database,
    datname: NAME = catalog.database(it.database).map(|database| database.name.as_str()),
    pid: INT4 = it.proc.pid(),
    leader_pid: INT4,
    usesysid: OID = (it.proc.kind() == ProcKind::Client).then_some(it.login),
    usename: NAME = catalog.role(it.login).filter(|_| it.proc.kind() == ProcKind::Client).map(|role| role.name.as_str()),
    application_name: TEXT = &*status.application_name,
    client_addr: INET = it.address.map(|address| address.ip()),
    client_hostname: TEXT,
    client_port: INT4 = it.address.map(|address| i32::from(address.port())),
    backend_start: TIMESTAMPTZ = timestamp(it.started),
    xact_start: TIMESTAMPTZ = status.transaction_start.map(timestamp),
    query_start: TIMESTAMPTZ = status.query_start.map(timestamp),
    state_change: TIMESTAMPTZ = timestamp(status.state_change),
    wait_event_type: TEXT,
    wait_event: TEXT,
    state: TEXT = status.state.as_str(),
    backend_xid: XID = xids.xid,
    backend_xmin: XID = xids.xmin,
    query_id: INT8,
    query: TEXT = it.proc.query().map_or(Datum::text(""), |text| text[..text.floor_char_boundary(QUERY_BYTES)].into()),
    backend_type: TEXT = it.proc.kind().backend_type(),
});

pub const PG_STAT_ACTIVITY: SystemRelation = SystemRelation { rows, ..CURRENT };

relation!(PG_STAT_SSL = view pg_stat_ssl 12253, |backend, catalog|
    for it in backend.engine.sessions.all().iter().filter(|it| {
        let is_open = [it.login, bootstrap::READ_ALL_STATS].iter().any(|role| catalog.has_privileges_of(backend.current_user(), *role));
        is_open && it.proc.kind() == ProcKind::Client
    }) => {
    pid: INT4 = it.proc.pid(),
    ssl: BOOL = it.tls.is_some(),
    version: TEXT = it.tls.map(|it| it[0]),
    cipher: TEXT = it.tls.map(|it| it[1].replace("TLS13", "TLS")),
    bits: INT4 = it.tls.map(|it| if it[1].contains("AES_128") { 128 } else { 256 }),
    client_dn: TEXT,
    client_serial: NUMERIC,
    issuer_dn: TEXT,
});

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "pg_stat_clear_snapshot"() -> VOID = |backend, _| {
        backend.transaction.forget_activity();
        Datum::Void
    };
};

/// Any role may see these columns of any session.
const PUBLIC_COLUMNS: [&str; 8] =
    ["datid", "datname", "pid", "usesysid", "usename", "application_name", "backend_xid", "backend_xmin"];

fn rows(backend: &Search<'_>) -> Result<Rows> {
    let mut rows = backend.transaction.seen_activity(|| (CURRENT.rows)(&Search::everything(backend)))?;
    let (catalog, user) = (backend.catalog(), backend.current_user());
    let position = |name| CURRENT.columns.iter().position(|(it, _)| *it == name).unwrap_or_default();
    let (own_pid, role) = (position("pid"), position("usesysid"));
    for row in &mut rows {
        let owner = row[role].non_null().map(Datum::as_oid);
        let is_open =
            owner.into_iter().chain([bootstrap::READ_ALL_STATS]).any(|role| catalog.has_privileges_of(user, role));
        let event = backend.engine.sessions.get(pid(&row[own_pid])).and_then(|it| it.proc.wait_event());
        for (value, (name, _)) in row.iter_mut().zip(CURRENT.columns) {
            match *name {
                "query" if !is_open => *value = "<insufficient privilege>".into(),
                name if !is_open && !PUBLIC_COLUMNS.contains(&name) => *value = Datum::Null,
                "wait_event_type" => *value = event.map(|it| it.class()).into(),
                "wait_event" => *value = event.map(|it| it.name()).into(),
                _ => {}
            }
        }
    }
    Ok(rows)
}
