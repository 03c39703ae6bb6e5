//! `pg_stat_activity`.
//!
//! As on PostgreSQL, a transaction keeps what it first read, and only the wait events stay live. A role sees the
//! details of its own sessions, and of others only with `pg_read_all_stats`.

use std::sync::Arc;

use tuplock_backend::system::{Body, Rows};
use tuplock_backend::{Activity, Backend, Search, SystemFunction, SystemRelation};
use tuplock_base::Result;
use tuplock_catalog::{Catalog, bootstrap};
use tuplock_lockmgr::ProcKind;
use tuplock_types::{Datum, Signature, Type};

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
    for it in open_clients(backend, catalog) => {
    pid: INT4 = it.proc.pid(),
    ssl: BOOL = it.tls.is_some(),
    version: TEXT = it.tls.map(|it| it[0]),
    cipher: TEXT = it.tls.map(|it| it[1].replace("TLS13", "TLS")),
    bits: INT4 = it.tls.map(|it| if it[1].contains("AES_128") { 128 } else { 256 }),
    client_dn: TEXT,
    client_serial: NUMERIC,
    issuer_dn: TEXT,
});

relation!(PG_STAT_GSSAPI = view pg_stat_gssapi 12257, |backend, catalog|
    for it in open_clients(backend, catalog) => {
    pid: INT4 = it.proc.pid(),
    gss_authenticated: BOOL = false,
    principal: TEXT,
    encrypted: BOOL = false,
    credentials_delegated: BOOL = false,
});

// A backend's id is its pid.
pub const FUNCTIONS: &[SystemFunction] = functions! {
    "pg_stat_get_backend_pid"(INT4) -> INT4 .stable() = |backend, args| value_of(backend, &args[0], "pid")?;
    "pg_stat_get_backend_dbid"(INT4) -> OID .stable() = |backend, args| value_of(backend, &args[0], "datid")?;
    "pg_stat_get_backend_userid"(INT4) -> OID .stable() = |backend, args| value_of(backend, &args[0], "usesysid")?;
    "pg_stat_get_backend_activity"(INT4) -> TEXT .stable() = |backend, args| value_of(backend, &args[0], "query")?;
    "pg_stat_get_backend_wait_event_type"(INT4) -> TEXT .stable() = |backend, args| value_of(backend, &args[0], "wait_event_type")?;
    "pg_stat_get_backend_wait_event"(INT4) -> TEXT .stable() = |backend, args| value_of(backend, &args[0], "wait_event")?;
    "pg_stat_get_backend_activity_start"(INT4) -> TIMESTAMPTZ .stable() = |backend, args| value_of(backend, &args[0], "query_start")?;
    "pg_stat_get_backend_xact_start"(INT4) -> TIMESTAMPTZ .stable() = |backend, args| value_of(backend, &args[0], "xact_start")?;
    "pg_stat_get_backend_start"(INT4) -> TIMESTAMPTZ .stable() = |backend, args| value_of(backend, &args[0], "backend_start")?;
    "pg_stat_get_backend_client_addr"(INT4) -> INET .stable() = |backend, args| value_of(backend, &args[0], "client_addr")?;
    "pg_stat_get_backend_client_port"(INT4) -> INT4 .stable() = |backend, args| value_of(backend, &args[0], "client_port")?;
};

pub const SET_FUNCTIONS: &[SystemFunction] = &[SystemFunction {
    signature: Signature::new("pg_stat_get_backend_idset", &[], Type::INT4).stable(),
    body: Body::Rows(&[], |backend, _| {
        Box::pin(async {
            Ok(rows(&Search::everything(backend))?.iter().map(|row| vec![row[position("pid")].clone()]).collect())
        })
    }),
}];

/// The clients whose connections the user may look at.
fn open_clients(backend: &Backend, catalog: &Catalog) -> Vec<Arc<Activity>> {
    let is_open = |login| {
        [login, bootstrap::READ_ALL_STATS].iter().any(|role| catalog.has_privileges_of(backend.current_user(), *role))
    };
    backend
        .engine
        .sessions
        .all()
        .into_iter()
        .filter(|it| it.proc.kind() == ProcKind::Client && is_open(it.login))
        .collect()
}

fn position(column: &str) -> usize {
    CURRENT.columns.iter().position(|(it, _)| *it == column).unwrap_or_default()
}

fn value_of(backend: &Backend, id: &Datum, column: &str) -> Result<Option<Datum>> {
    let found = rows(&Search::everything(backend))?.into_iter().find(|row| pid(&row[position("pid")]) == pid(id));
    Ok(found.map(|mut row| row.swap_remove(position(column))))
}

/// Any role may see these columns of any session.
const PUBLIC_COLUMNS: [&str; 8] =
    ["datid", "datname", "pid", "usesysid", "usename", "application_name", "backend_xid", "backend_xmin"];

fn rows(backend: &Search<'_>) -> Result<Rows> {
    let mut rows = backend.transaction.seen_activity(|| (CURRENT.rows)(&Search::everything(backend)))?;
    let (catalog, user) = (backend.catalog(), backend.current_user());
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
