//! Who holds and who wants which lock.

use tuplock_backend::system::{Body, Rows};
use tuplock_backend::{Backend, OneNodeFeature, SystemFunction};
use tuplock_base::{Pid, Result, VirtualXid, bail};
use tuplock_catalog::{Privileges, bootstrap};
use tuplock_lockmgr::{Instant, LockManager, LockStatus, NO_PID, PredicateLock, TagColumns};
use tuplock_storage::LockedRow;
use tuplock_syntax::parse_qualified_name;
use tuplock_types::{Array, Datum, Signature, Type};

use super::{pid, timestamp};

/// A row of `pg_locks`.
struct Shown {
    locktype: &'static str,
    tag: TagColumns,
    virtual_transaction: Option<VirtualXid>,
    pid: Pid,
    mode: &'static str,
    fast_path: bool,
    wait_start: Option<Instant>,
}

fn shown(locks: &LockManager) -> impl Iterator<Item = Shown> {
    let regular = |LockStatus { tag, virtual_transaction, pid, mode, fast_path, wait_start }| Shown {
        locktype: tag.locktype(),
        tag: tag.columns(),
        virtual_transaction: Some(virtual_transaction),
        pid,
        mode: mode.name(),
        fast_path,
        wait_start,
    };
    let predicate = |PredicateLock { target, virtual_transaction, pid }| Shown {
        locktype: target.locktype(),
        tag: target.columns(),
        virtual_transaction,
        pid,
        mode: "SIReadLock",
        fast_path: false,
        wait_start: None,
    };
    locks.locks().into_iter().map(regular).chain(locks.predicates().locks().into_iter().map(predicate))
}

relation!(PG_LOCKS = view pg_locks 12073, |backend, _| for lock in shown(backend.xact.node().locks()) => {
    locktype: TEXT = lock.locktype,
    database: OID = lock.tag.database,
    relation: OID = lock.tag.relation,
    page: INT4 = lock.tag.page,
    tuple: INT2 = lock.tag.tuple.map(u32::from),
    virtualxid: TEXT = lock.tag.virtualxid.map(|it| it.to_string()),
    transactionid: XID = lock.tag.transactionid,
    classid: OID = lock.tag.classid,
    objid: OID = lock.tag.objid,
    objsubid: INT2 = lock.tag.objsubid,
    virtualtransaction: TEXT = lock.virtual_transaction.map_or("-1/0".into(), |it| it.to_string()),
    pid: INT4 = Some(lock.pid).filter(|pid| *pid != NO_PID),
    mode: TEXT = lock.mode,
    granted: BOOL = lock.wait_start.is_none(),
    fastpath: BOOL = lock.fast_path,
    waitstart: TIMESTAMPTZ = lock.wait_start.map(timestamp),
});

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "pg_blocking_pids"(INT4) -> INT4_ARRAY = |backend, args| Array::new(Type::INT4, backend.xact.node().locks().blocking_pids(pid(&args[0])));
    "pg_safe_snapshot_blocking_pids"(INT4) -> INT4_ARRAY = |backend, args| {
        Array::new(Type::INT4, backend.engine.safe_snapshot_blocking_pids(pid(&args[0])))
    };
    "pg_isolation_test_session_is_blocked"(INT4, INT4_ARRAY) -> BOOL = |backend, args| {
        let (engine, pid, among) = (&backend.engine, pid(&args[0]), args[1].as_array().values());
        backend.xact.node().locks().blocking_pids(pid).into_iter().any(|blocker| among.contains(&blocker.into()))
            || !engine.safe_snapshot_blocking_pids(pid).is_empty()
    };
};

pub const SET_FUNCTIONS: &[SystemFunction] = &[SystemFunction {
    signature: Signature::new("pg_get_multixact_members", &[Type::XID], Type::RECORD).volatile(),
    body: Body::Rows(&[("xid", Type::XID), ("mode", Type::TEXT)], |backend, args| {
        Box::pin(async {
            let members = backend.xact.node().multixact_members(args[0].as_int() as u32)?;
            Ok(members.iter().map(|member| vec![member.xid.into(), member.status.short_name().into()]).collect())
        })
    }),
}];

pub const PGROWLOCKS: SystemFunction = SystemFunction {
    signature: Signature::new("pgrowlocks", &[Type::TEXT], Type::RECORD).volatile().named(&["relname"]),
    body: Body::Rows(
        &[
            ("locked_row", Type::TID),
            ("locker", Type::XID),
            ("multi", Type::BOOL),
            ("xids", Type::XID_ARRAY),
            ("modes", Type::TEXT_ARRAY),
            ("pids", Type::INT4_ARRAY),
        ],
        |backend, args| Box::pin(row_locks(backend, args[0].as_str())),
    ),
};

async fn row_locks(backend: &Backend, name: &str) -> Result<Rows> {
    let table =
        backend.open_relation(&parse_qualified_name(name)?, tuplock_catalog::locks::SELECT, |_, _| Ok(())).await?;
    if !table.has_heap() {
        bail!(WRONG_OBJECT_TYPE, "\"{}\" is not a table", table.name);
    }
    OneNodeFeature::Pgrowlocks.require(backend)?;
    let (catalog, user) = (backend.catalog(), backend.current_user());
    if !catalog.has_privileges_of(user, bootstrap::STAT_SCAN_TABLES) {
        catalog.require_any(user, &table, Privileges::SELECT)?;
    }
    let snapshot = backend
        .transaction
        .snapshot()
        .map_or_else(|| backend.xact.snapshot(), |it| it.at_command(backend.xact.command()));
    let locks = backend.heap(&table)?.row_locks(&backend.xact, &snapshot).await?;
    backend.unlock_relation(table.oid, tuplock_catalog::locks::SELECT);
    let row = |LockedRow { tid, locker, multi, members }: LockedRow| {
        let xids = Array::new(Type::XID, members.iter().map(|(member, _)| member.xid));
        let modes = Array::new(Type::TEXT, members.iter().map(|(member, _)| member.status.name()));
        let pids = Array::new(Type::INT4, members.iter().map(|(_, pid)| *pid));
        vec![Datum::Tid(tid), locker.into(), multi.into(), xids.into(), modes.into(), pids.into()]
    };
    Ok(locks.into_iter().map(row).collect())
}
