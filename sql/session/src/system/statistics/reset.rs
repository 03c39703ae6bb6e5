//! The functions that reset counts. Only a superuser may call them.

use tuplock_backend::{Backend, SystemFunction};
use tuplock_base::{Oid, Result, bail, error};
use tuplock_types::Datum;

use super::server::CACHES;

const SHARED: [&str; 7] = ["archiver", "bgwriter", "checkpointer", "io", "recovery_prefetch", "slru", "wal"];

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "pg_stat_reset"() -> VOID = |backend, _| in_database(backend, "pg_stat_reset", None)?;
    "pg_stat_reset_single_table_counters"(OID) -> VOID = |backend, args| {
        in_database(backend, "pg_stat_reset_single_table_counters", Some(args[0].as_oid()))?
    };
    "pg_stat_reset_single_function_counters"(OID) -> VOID = |backend, args| {
        in_database(backend, "pg_stat_reset_single_function_counters", Some(args[0].as_oid()))?
    };
    "pg_stat_reset_shared"(TEXT) -> VOID .called_on_null().named(&["target"]).defaults(&[""]) = |backend, args| {
        shared(backend, target(args))?
    };
    "pg_stat_reset_slru"(TEXT) -> VOID .called_on_null().named(&["target"]).defaults(&[""]) = |backend, args| {
        require_superuser(backend, "pg_stat_reset_slru")?;
        let chosen = target(args).map(|name| if CACHES.contains(&name) { name } else { "other" });
        CACHES.into_iter().filter(|it| chosen.is_none_or(|name| name == *it)).for_each(|it| reset_group(backend, it));
        Datum::Void
    };
};

/// No target means all of them.
fn target(args: &[Datum]) -> Option<&str> {
    args[0].non_null().map(Datum::as_str).filter(|it| !it.is_empty())
}

fn require_superuser(backend: &Backend, function: &str) -> Result<()> {
    if !backend.is_superuser() {
        bail!(INSUFFICIENT_PRIVILEGE, "permission denied for function {function}");
    }
    Ok(())
}

fn in_database(backend: &Backend, function: &str, only: Option<Oid>) -> Result<Datum> {
    require_superuser(backend, function)?;
    backend.engine.sessions.reset_tallies(backend.database, only, backend.engine.clock.now());
    for table in backend.catalog().relations().filter(|it| it.has_heap() && only.is_none_or(|oid| oid == it.oid)) {
        backend.stores().holders().filter_map(|node| node.heap(table).ok()).for_each(|heap| heap.reset_stats());
    }
    Ok(Datum::Void)
}

fn shared(backend: &Backend, target: Option<&str>) -> Result<Datum> {
    require_superuser(backend, "pg_stat_reset_shared")?;
    if let Some(name) = target.filter(|it| !SHARED.contains(it)) {
        return Err(error!(INVALID_PARAMETER_VALUE, "unrecognized reset target: \"{name}\"").hint(
            "Target must be \"archiver\", \"bgwriter\", \"checkpointer\", \"io\", \"recovery_prefetch\", \"slru\", or \"wal\".",
        ));
    }
    SHARED.into_iter().filter(|it| target.is_none_or(|name| name == *it)).for_each(|it| reset_group(backend, it));
    Ok(Datum::Void)
}

fn reset_group(backend: &Backend, group: &'static str) {
    let sessions = &backend.engine.sessions;
    match group {
        "slru" => CACHES.into_iter().for_each(|it| reset_group(backend, it)),
        "wal" => sessions.reset_log_usage(),
        "notify" => sessions.count_for_server(|it| it.notify_pages = 0),
        "checkpointer" => sessions
            .count_for_server(|it| (it.requested_checkpoints, it.finished_checkpoints, it.checkpoint_time) = (0, 0, 0)),
        _ => {}
    }
    sessions.count_for_server(|it| _ = it.resets.insert(group, backend.engine.clock.now()));
}
