//! The counts of the server as a whole, and the progress of vacuums.

use tuplock_backend::system::Body;
use tuplock_backend::{Backend, Search, SystemFunction, SystemRelation};
use tuplock_base::{Oid, Pid, Tid};
use tuplock_catalog::bootstrap::READ_ALL_STATS;
use tuplock_lockmgr::ProcKind;
use tuplock_storage::{VacuumPhase, VacuumProgress};
use tuplock_types::{Datum, Numeric, Signature, Type};

use super::{fetch, timestamp};

/// PostgreSQL's small caches. Of these tuplock has only the queue of notifications.
pub const CACHES: [&str; 8] = [
    "commit_timestamp",
    "multixact_member",
    "multixact_offset",
    "notify",
    "serializable",
    "subtransaction",
    "transaction",
    "other",
];

pub const RELATIONS: &[SystemRelation] = &[ARCHIVER, BGWRITER, CHECKPOINTER, PREFETCH, SLRU, VACUUMS, WAL];

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "pg_stat_get_checkpointer_num_requested"() -> INT8 .stable() = |backend, _| fetch::server(backend).requested_checkpoints;
    "pg_stat_get_checkpointer_num_performed"() -> INT8 .stable() = |backend, _| fetch::server(backend).finished_checkpoints;
    "pg_stat_get_checkpointer_write_time"() -> FLOAT8 .stable() = |backend, _| checkpoint_time(backend);
    "pg_stat_get_checkpointer_stat_reset_time"() -> TIMESTAMPTZ .stable() = |backend, _| since(backend, "checkpointer");
    "pg_stat_get_bgwriter_stat_reset_time"() -> TIMESTAMPTZ .stable() = |backend, _| since(backend, "bgwriter");
    "pg_stat_get_checkpointer_sync_time"() -> FLOAT8 .stable() = |_, _| 0.0;
    "pg_stat_get_checkpointer_num_timed"() -> INT8 .stable() = |_, _| 0;
    "pg_stat_get_checkpointer_buffers_written"() -> INT8 .stable() = |_, _| 0;
    "pg_stat_get_checkpointer_slru_written"() -> INT8 .stable() = |_, _| 0;
    "pg_stat_get_checkpointer_restartpoints_performed"() -> INT8 .stable() = |_, _| 0;
    "pg_stat_get_checkpointer_restartpoints_requested"() -> INT8 .stable() = |_, _| 0;
    "pg_stat_get_checkpointer_restartpoints_timed"() -> INT8 .stable() = |_, _| 0;
    "pg_stat_get_bgwriter_buf_written_clean"() -> INT8 .stable() = |_, _| 0;
    "pg_stat_get_bgwriter_maxwritten_clean"() -> INT8 .stable() = |_, _| 0;
    "pg_stat_get_buf_alloc"() -> INT8 .stable() = |_, _| 0;
};

/// Defines a function that has the rows of a view.
macro_rules! like_view {
    ($name:literal, $view:ident) => {
        SystemFunction {
            signature: Signature::new($name, &[], Type::RECORD).stable(),
            body: Body::Rows($view.columns, |backend, _| {
                Box::pin(async { ($view.rows)(&Search::everything(backend)) })
            }),
        }
    };
}

pub const SET_FUNCTIONS: &[SystemFunction] = &[
    like_view!("pg_stat_get_archiver", ARCHIVER),
    like_view!("pg_stat_get_recovery_prefetch", PREFETCH),
    like_view!("pg_stat_get_slru", SLRU),
    like_view!("pg_stat_get_wal", WAL),
];

// These three count what only an archive, a buffer pool or a standby has.
relation! { ARCHIVER = view pg_stat_archiver 12289, |search, _|
    for reset in [since(search, "archiver")] => {
        archived_count: INT8 = 0, last_archived_wal: TEXT, last_archived_time: TIMESTAMPTZ, failed_count: INT8 = 0,
        last_failed_wal: TEXT, last_failed_time: TIMESTAMPTZ, stats_reset: TIMESTAMPTZ = reset,
    }
}

relation! { BGWRITER = view pg_stat_bgwriter 12293, |search, _|
    for reset in [since(search, "bgwriter")] => {
        buffers_clean: INT8 = 0, maxwritten_clean: INT8 = 0, buffers_alloc: INT8 = 0,
        stats_reset: TIMESTAMPTZ = reset,
    }
}

relation! { PREFETCH = view pg_stat_recovery_prefetch 12244, |search, _|
    for reset in [since(search, "recovery_prefetch")] => {
        stats_reset: TIMESTAMPTZ = reset, prefetch: INT8 = 0, hit: INT8 = 0, skip_init: INT8 = 0, skip_new: INT8 = 0,
        skip_fpw: INT8 = 0, skip_rep: INT8 = 0, wal_distance: INT4 = 0, block_distance: INT4 = 0, io_depth: INT4 = 0,
    }
}

relation! { CHECKPOINTER = view pg_stat_checkpointer 12297, |search, _|
    for it in [fetch::server(search)] => {
        num_timed: INT8 = 0, num_requested: INT8 = it.requested_checkpoints, num_done: INT8 = it.finished_checkpoints,
        restartpoints_timed: INT8 = 0, restartpoints_req: INT8 = 0, restartpoints_done: INT8 = 0,
        write_time: FLOAT8 = checkpoint_time(search), sync_time: FLOAT8 = 0.0, buffers_written: INT8 = 0,
        slru_written: INT8 = 0, stats_reset: TIMESTAMPTZ = since(search, "checkpointer"),
    }
}

relation! { SLRU = view pg_stat_slru 12236, |search, _|
    for name in CACHES => {
        name: TEXT = name, blks_zeroed: INT8 = if name == "notify" { fetch::server(search).notify_pages } else { 0 },
        blks_hit: INT8 = 0, blks_read: INT8 = 0, blks_written: INT8 = 0, blks_exists: INT8 = 0, flushes: INT8 = 0,
        truncates: INT8 = 0, stats_reset: TIMESTAMPTZ = since(search, name),
    }
}

relation! { WAL = view pg_stat_wal 12305, |search, _|
    for it in [fetch::server(search).log] => {
        wal_records: INT8 = it.records, wal_fpi: INT8 = 0, wal_bytes: NUMERIC = Numeric::from(it.bytes),
        wal_buffers_full: INT8 = 0, stats_reset: TIMESTAMPTZ = since(search, "wal"),
    }
}

relation! { VACUUMS = view pg_stat_progress_vacuum 12314, |search, catalog|
    for Running { pid, database, shown } in vacuums(search) => {
        pid: INT4 = pid, datid: OID = database, datname: NAME = catalog.name_of(database),
        relid: OID = shown.map(|it| it.0),
        phase: TEXT = shown.map(|it| match it.1.phase {
            VacuumPhase::ScanningHeap => "scanning heap",
            VacuumPhase::VacuumingIndexes => "vacuuming indexes",
            VacuumPhase::VacuumingHeap => "vacuuming heap",
        }),
        heap_blks_total: INT8 = shown.map(|it| it.1.pages), heap_blks_scanned: INT8 = shown.map(|it| it.1.scanned_pages),
        heap_blks_vacuumed: INT8 = shown.map(|it| it.1.vacuumed_pages),
        index_vacuum_count: INT8 = shown.map(|it| i64::from(it.1.phase == VacuumPhase::VacuumingHeap)),
        max_dead_tuple_bytes: INT8, dead_tuple_bytes: INT8 = shown.map(|it| (it.1.dead_items * size_of::<Tid>()) as i64),
        num_dead_item_ids: INT8 = shown.map(|it| it.1.dead_items as i64),
        indexes_total: INT8 = shown.map(|it| it.1.indexes as i64),
        indexes_processed: INT8 = shown.map(|it| it.1.vacuumed_indexes as i64), delay_time: FLOAT8 = shown.map(|_| 0.0),
    }
}

struct Running {
    pid: Pid,
    database: Oid,
    /// The table and the progress, if the user may see them.
    shown: Option<(Oid, VacuumProgress)>,
}

/// Lists the vacuums on the backend's own node.
fn vacuums(backend: &Backend) -> Vec<Running> {
    let (catalog, cluster, mut all) = (backend.catalog(), backend.engine.catalog.cluster(), Vec::new());
    for (&database, objects) in &cluster.databases {
        for table in objects.iter().filter_map(|it| it.as_relation()).filter(|it| it.has_heap()) {
            let Some((pid, progress)) = backend.heap(table).ok().and_then(|it| it.vacuum_progress()) else { continue };
            let owner = backend.engine.sessions.get(pid).filter(|it| it.proc.kind() == ProcKind::Client);
            let mut roles = owner.map(|it| it.login).into_iter().chain([READ_ALL_STATS]);
            let is_open = roles.any(|role| catalog.has_privileges_of(backend.current_user(), role));
            all.push(Running { pid, database, shown: is_open.then_some((table.oid, progress)) });
        }
    }
    all
}

fn checkpoint_time(backend: &Backend) -> f64 {
    fetch::server(backend).checkpoint_time as f64 / 1000.0
}

/// When a group of counts was last reset.
fn since(backend: &Backend, group: &str) -> Datum {
    timestamp(fetch::server(backend).resets.get(group).copied().unwrap_or(backend.engine.started))
}
