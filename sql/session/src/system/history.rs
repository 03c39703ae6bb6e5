//! The schema `tuplock`: who blocks whom, now and in the past.
//!
//! It is in no database's catalog, so no dump or ORM meets it, and a user is free to have a schema of that name.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use tuplock_backend::history::{NamedRows, Party, Wait, roots, strength_name};
use tuplock_backend::system::{Body, Rows};
use tuplock_backend::{Backend, Reader, SystemFunction, SystemRelation};
use tuplock_base::{Pid, Result, bail};
use tuplock_catalog::declared::Columns;
use tuplock_lockmgr::{Goal, Instant, LockMode};
use tuplock_storage::{LockStrength, LockedRow, MemberStatus};
use tuplock_types::{Datum, Interval, Signature, Type};

use super::timestamp;

pub static RELATIONS: &[SystemRelation] = &[BLOCKING, LOCK_WAITS, DEADLOCKS];

pub static FUNCTIONS: &[SystemFunction] = &[
    SystemFunction { signature: Signature::new("reset_history", &[], Type::VOID).volatile(), body: Body::Plain(reset) },
    SystemFunction {
        signature: Signature::new("row_locks", &[Type::REGCLASS], Type::RECORD).volatile(),
        body: Body::Rows(ROW_LOCKS, |backend, args| Box::pin(row_locks(backend, args))),
    },
];

/// Defines a view with a row for each wait and blocker, and adds the columns that all such views share.
macro_rules! edges {
    ($constant:ident = $name:ident $oid:literal, |$backend:ident| for ($item:pat, $wait:ident, $blocker:ident) in $waits:expr
     => { $($before:tt)* } { $($after:tt)* }) => {
        relation!($constant = view $name $oid, |$backend, catalog|
            for ($item, $wait, $blocker) in $waits.flat_map(|(item, wait)| {
                wait.blockers.iter().map(move |blocker| (item, wait, blocker))
            }) => {
            $($before)*
            pid: INT4 = $wait.waiter.pid,
            application_name: TEXT = $wait.waiter.application.as_deref(),
            query: TEXT = Reader($backend).show_query(&$wait.waiter),
            blocker_pid: INT4 = $blocker.party.pid,
            blocker_application_name: TEXT = $blocker.party.application.as_deref(),
            blocker_query: TEXT = Reader($backend).show_query(&$blocker.party),
            blocker_holds: BOOL = $blocker.holds,
            datname: NAME = catalog.database($wait.database).map(|it| it.name.as_str()),
            segment: INT4 = $backend.engine.shown_node($wait.node),
            kind: TEXT = $wait.kind,
            relation: TEXT = $wait.name.as_deref(),
            key: TEXT = Reader($backend).show_key_of($wait),
            mode: TEXT = $wait.mode,
            blocker_mode: TEXT = $blocker.mode,
            locktype: TEXT = $wait.tag.locktype(),
            wait_start: TIMESTAMPTZ = timestamp($wait.start),
            $($after)*
        });
    };
}

edges!(BLOCKING = blocking 16_301, |backend| for (roots, wait, blocker) in Current::of(backend).iter() => {} {
    duration: INTERVAL = between(wait.start, backend.engine.clock.now()),
    queue_position: INT4 = wait.place as i32 + 1,
    root_pid: INT4 = roots.get(&blocker.party.pid).map(|(root, _)| *root),
    depth: INT4 = roots.get(&blocker.party.pid).map(|(_, depth)| depth + 1),
});

edges!(LOCK_WAITS = lock_waits 16_302, |backend|
    for (it, wait, blocker) in backend.engine.finished_waits().iter().map(|it| (it, &it.wait)) => {
    wait_id: INT8 = it.id,
} {
    duration: INTERVAL = between(wait.start, it.end),
    outcome: TEXT = it.outcome.name(),
});

edges!(DEADLOCKS = deadlocks 16_303, |backend|
    for (it, wait, blocker) in backend.engine.past_deadlocks().iter().flat_map(|it| it.waits.iter().map(move |wait| (it, wait))) => {
    deadlock_id: INT8 = it.id,
    detected_at: TIMESTAMPTZ = timestamp(it.time),
    victim_pid: INT4 = it.victim,
} {
    duration: INTERVAL = between(wait.start, it.time),
});

struct Current(Vec<Wait>, Roots);
type Roots = FxHashMap<Pid, (Pid, i32)>;

impl Current {
    fn of(backend: &Backend) -> Current {
        let waits = backend.engine.current_waits();
        let roots = roots(&waits);
        Current(waits, roots)
    }

    fn iter(&self) -> impl Iterator<Item = (&Roots, &Wait)> {
        self.0.iter().map(|wait| (&self.1, wait))
    }
}

fn between(start: Instant, end: Instant) -> Interval {
    Interval { months: 0, days: 0, micros: (end - start).as_micros() as i64 }
}

fn reset(backend: &Backend, _: &[Datum]) -> Result<Datum> {
    if !backend.is_superuser() {
        bail!(INSUFFICIENT_PRIVILEGE, "permission denied for function reset_history");
    }
    backend.engine.reset_history();
    Ok(Datum::Void)
}

const ROW_LOCKS: Columns = &[
    ("segment", Type::INT4),
    ("tid", Type::TID),
    ("key", Type::TEXT),
    ("locker", Type::XID),
    ("bits", Type::TEXT),
    ("xid", Type::XID),
    ("mode", Type::TEXT),
    ("is_update", Type::BOOL),
    ("pid", Type::INT4),
    ("query", Type::TEXT),
];

/// This takes no lock on the table, and so answers even while others queue for one.
async fn row_locks(backend: &Rc<Backend>, args: &[Datum]) -> Result<Rows> {
    let (catalog, oid, mut rows) = (backend.catalog(), args[0].as_oid(), Rows::new());
    let Some(table) = catalog.relation(oid) else { bail!(UNDEFINED_TABLE, "relation with OID {oid} does not exist") };
    if !Reader(backend).may_select_from(table) {
        bail!(INSUFFICIENT_PRIVILEGE, "permission denied for {} {}", table.noun(), table.name);
    }
    if !table.has_heap() {
        bail!(WRONG_OBJECT_TYPE, "\"{}\" is not a table with rows of its own", table.name);
    }
    for here in backend.stores().holders() {
        let (heap, node) = (here.heap(table)?, here.xact.node());
        let named = NamedRows::new(&catalog, table, heap.clone());
        let segment = backend.engine.shown_node(node.id());
        for LockedRow { tid, locker, multi, members } in heap.row_locks(&here.xact, &here.xact.snapshot()).await? {
            backend.proc.breathe().await?;
            let key = Reader(backend).show_key(&named.key(tid), backend.database);
            let bits = bits(multi, members.iter().map(|(member, _)| member.status));
            for (member, _) in &members {
                let mode = member.status.strength().tuple_lock_mode();
                let goal = Goal::Row { table: oid, tid, mode: rival_of(mode) };
                let party = Party::holding_row(&named, node, member.xid, &goal);
                rows.push(vec![
                    segment.into(),
                    tid.into(),
                    key.as_deref().into(),
                    locker.into(),
                    bits.as_str().into(),
                    member.xid.into(),
                    strength_name(mode).into(),
                    member.status.is_update().into(),
                    party.as_ref().map(|it| it.pid).into(),
                    party.as_ref().and_then(|it| Reader(backend).show_query(it)).into(),
                ]);
            }
        }
    }
    Ok(rows)
}

/// Returns the weakest mode that conflicts only with `mode` and stronger modes.
fn rival_of(mode: LockMode) -> LockMode {
    match mode {
        LockMode::AccessShare => LockMode::AccessExclusive,
        LockMode::RowShare => LockMode::Exclusive,
        LockMode::Exclusive => LockMode::RowShare,
        _ => LockMode::AccessShare,
    }
}

/// Names the flags that PostgreSQL sets beside such an xmax, without their prefix `HEAP_`.
fn bits(is_multi: bool, mut members: impl Iterator<Item = MemberStatus> + Clone) -> String {
    let strength = members.clone().map(MemberStatus::strength).max();
    let is_lock_only = !members.any(MemberStatus::is_update);
    let has_lock_bits = is_multi || is_lock_only;
    let flags = [
        ("XMAX_IS_MULTI", is_multi),
        ("XMAX_LOCK_ONLY", is_lock_only),
        ("XMAX_KEYSHR_LOCK", has_lock_bits && strength <= Some(LockStrength::Share)),
        ("XMAX_EXCL_LOCK", has_lock_bits && strength >= Some(LockStrength::Share)),
        ("KEYS_UPDATED", strength == Some(LockStrength::Update)),
    ];
    flags.iter().filter(|(_, is_set)| *is_set).map(|(name, _)| *name).collect::<Vec<_>>().join(" ")
}
