//! The views of the [counters](tuplock_catalog::statistics).
//!
//! No page is ever read from a disk, so each that a statement visits counts as a hit.

use std::sync::Arc;

use tuplock_backend::{Backend, Search, SystemFunction, SystemRelation};
use tuplock_base::{Oid, Result, bail};
use tuplock_catalog::statistics::DATABASE;
use tuplock_catalog::statistics::Metric::*;
use tuplock_catalog::{Catalog, Metric, Object, Relation, Tallies, Tally};
use tuplock_lockmgr::ProcKind;
use tuplock_storage::HeapStats;
use tuplock_types::Datum;

use super::{emptied, timestamp};

/// System relations are not counted, so each `_all_` view has the same rows as its `_user_` view.
pub const RELATIONS: &[SystemRelation] = &[
    PG_STAT_DATABASE,
    CONFLICTS,
    ARCHIVER,
    BGWRITER,
    TABLES,
    TABLES.alias("pg_stat_all_tables", 12146),
    emptied(TABLES.alias("pg_stat_sys_tables", 12156)),
    INDEXES,
    INDEXES.alias("pg_stat_all_indexes", 12187),
    emptied(INDEXES.alias("pg_stat_sys_indexes", 12192)),
    TABLE_PAGES,
    TABLE_PAGES.alias("pg_statio_all_tables", 12174),
    INDEX_PAGES,
    INDEX_PAGES.alias("pg_statio_all_indexes", 12200),
];

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "pg_stat_reset"() -> VOID = |backend, _| reset(backend, "pg_stat_reset", None)?;
    "pg_stat_reset_single_table_counters"(OID) -> VOID = |backend, args| {
        reset(backend, "pg_stat_reset_single_table_counters", Some(args[0].as_oid()))?
    };
    // Counts are visible at once, so there is nothing to flush.
    "pg_stat_force_next_flush"() -> VOID = |_, _| Datum::Void;
    "pg_stat_get_live_tuples"(OID) -> INT8 .stable() = |backend, args| of_heap(backend, args[0].as_oid()).live_tuples as i64;
    "pg_stat_get_dead_tuples"(OID) -> INT8 .stable() = |backend, args| of_heap(backend, args[0].as_oid()).dead_tuples as i64;
};

relation! { PG_STAT_DATABASE = view pg_stat_database 12270, |search, catalog|
    for it in [Oid::INVALID].into_iter().chain(databases(catalog)).map(|oid| Database::new(search, oid)) => {
        datid: OID = it.oid, datname: NAME = catalog.database(it.oid).map(|it| &*it.name),
        numbackends: INT4 = search.engine.sessions.count(|session| session.database == it.oid) as i64,
        xact_commit: INT8 = it.own(Commit).count, xact_rollback: INT8 = it.own(Rollback).count, blks_read: INT8 = 0,
        blks_hit: INT8 = it.all(Pages).amount + it.fetched() + [Insert, Update, Delete].map(|event| it.all(event).count).iter().sum::<i64>(),
        tup_returned: INT8 = it.all(Scan).amount, tup_fetched: INT8 = it.fetched(),
        tup_inserted: INT8 = it.all(Insert).count, tup_updated: INT8 = it.all(Update).count,
        tup_deleted: INT8 = it.all(Delete).count, conflicts: INT8 = 0, temp_files: INT8 = 0, temp_bytes: INT8 = 0,
        deadlocks: INT8 = it.own(Deadlock).amount, checksum_failures: INT8, checksum_last_failure: TIMESTAMPTZ,
        blk_read_time: FLOAT8 = 0.0, blk_write_time: FLOAT8 = 0.0, session_time: FLOAT8 = milliseconds(it.sessions),
        active_time: FLOAT8 = milliseconds(it.own(Active)),
        idle_in_transaction_time: FLOAT8 = milliseconds(it.own(IdleInTransaction)), sessions: INT8 = it.sessions.count,
        sessions_abandoned: INT8 = it.own(Abandoned).count, sessions_fatal: INT8 = it.own(Fatal).count,
        sessions_killed: INT8 = it.own(Killed).count, parallel_workers_to_launch: INT8 = 0,
        parallel_workers_launched: INT8 = 0, stats_reset: TIMESTAMPTZ = last(it.own(Reset)),
    }
}

// These three count what only a standby, an archive or a buffer pool has.
relation! { CONFLICTS = view pg_stat_database_conflicts 12275, |_, catalog|
    for oid in databases(catalog) => {
        datid: OID = oid, datname: NAME = catalog.name_of(oid), confl_tablespace: INT8 = 0, confl_lock: INT8 = 0,
        confl_snapshot: INT8 = 0, confl_bufferpin: INT8 = 0, confl_deadlock: INT8 = 0, confl_active_logicalslot: INT8 = 0,
    }
}

relation! { ARCHIVER = view pg_stat_archiver 12289, |search, _|
    for since in [search.engine.started] => {
        archived_count: INT8 = 0, last_archived_wal: TEXT, last_archived_time: TIMESTAMPTZ, failed_count: INT8 = 0,
        last_failed_wal: TEXT, last_failed_time: TIMESTAMPTZ, stats_reset: TIMESTAMPTZ = timestamp(since),
    }
}

relation! { BGWRITER = view pg_stat_bgwriter 12293, |search, _|
    for since in [search.engine.started] => {
        buffers_clean: INT8 = 0, maxwritten_clean: INT8 = 0, buffers_alloc: INT8 = 0,
        stats_reset: TIMESTAMPTZ = timestamp(since),
    }
}

relation! { TABLES = view pg_stat_user_tables 12165, |search, catalog|
    for (heap, it) in counted(search, is_table).map(|it| (of_heap(search, it.relation.oid), it)) => {
        relid: OID = it.relation.oid, schemaname: NAME = catalog.name_of(it.relation.schema),
        relname: NAME = &*it.relation.name, seq_scan: INT8 = it.own(Scan).count,
        last_seq_scan: TIMESTAMPTZ = last(it.own(Scan)), seq_tup_read: INT8 = it.own(Scan).amount,
        idx_scan: INT8 = it.by_index(catalog).map(|it| it.count),
        last_idx_scan: TIMESTAMPTZ = it.by_index(catalog).map(last),
        idx_tup_fetch: INT8 = it.by_index(catalog).map(|it| it.amount), n_tup_ins: INT8 = it.own(Insert).count,
        n_tup_upd: INT8 = it.own(Update).count, n_tup_del: INT8 = it.own(Delete).count,
        n_tup_hot_upd: INT8 = it.own(Update).amount, n_tup_newpage_upd: INT8 = it.own(UpdateToNewPage).count,
        n_live_tup: INT8 = heap.live_tuples as i64, n_dead_tup: INT8 = heap.dead_tuples as i64,
        n_mod_since_analyze: INT8 = heap.changes_since_analyze as i64,
        n_ins_since_vacuum: INT8 = heap.inserts_since_vacuum as i64, last_vacuum: TIMESTAMPTZ = last(it.own(Vacuum)),
        last_autovacuum: TIMESTAMPTZ = last(it.own(Autovacuum)), last_analyze: TIMESTAMPTZ = last(it.own(Analyze)),
        last_autoanalyze: TIMESTAMPTZ = last(it.own(Autoanalyze)), vacuum_count: INT8 = it.own(Vacuum).count,
        autovacuum_count: INT8 = it.own(Autovacuum).count, analyze_count: INT8 = it.own(Analyze).count,
        autoanalyze_count: INT8 = it.own(Autoanalyze).count, total_vacuum_time: FLOAT8 = milliseconds(it.own(Vacuum)),
        total_autovacuum_time: FLOAT8 = milliseconds(it.own(Autovacuum)),
        total_analyze_time: FLOAT8 = milliseconds(it.own(Analyze)),
        total_autoanalyze_time: FLOAT8 = milliseconds(it.own(Autoanalyze)),
    }
}

relation! { INDEXES = view pg_stat_user_indexes 12196, |search, catalog|
    for it in counted(search, is_index) => {
        relid: OID = it.table(), indexrelid: OID = it.relation.oid, schemaname: NAME = catalog.name_of(it.relation.schema),
        relname: NAME = catalog.name_of(it.table()), indexrelname: NAME = &*it.relation.name,
        idx_scan: INT8 = it.own(Scan).count, last_idx_scan: TIMESTAMPTZ = last(it.own(Scan)),
        idx_tup_read: INT8 = it.own(Scan).amount, idx_tup_fetch: INT8 = it.own(Scan).amount,
    }
}

relation! { TABLE_PAGES = view pg_statio_user_tables 12183, |search, catalog|
    for it in counted(search, is_table) => {
        relid: OID = it.relation.oid, schemaname: NAME = catalog.name_of(it.relation.schema),
        relname: NAME = &*it.relation.name, heap_blks_read: INT8 = 0,
        heap_blks_hit: INT8 = it.own(Pages).amount + it.by_index(catalog).map_or(0, |it| it.amount)
            + [Insert, Update, Delete].map(|event| it.own(event).count).iter().sum::<i64>(),
        idx_blks_read: INT8 = it.by_index(catalog).map(|_| 0), idx_blks_hit: INT8 = it.by_index(catalog).map(|it| it.count),
        toast_blks_read: INT8, toast_blks_hit: INT8, tidx_blks_read: INT8, tidx_blks_hit: INT8,
    }
}

relation! { INDEX_PAGES = view pg_statio_user_indexes 12209, |search, catalog|
    for it in counted(search, is_index) => {
        relid: OID = it.table(), indexrelid: OID = it.relation.oid, schemaname: NAME = catalog.name_of(it.relation.schema),
        relname: NAME = catalog.name_of(it.table()), indexrelname: NAME = &*it.relation.name, idx_blks_read: INT8 = 0,
        idx_blks_hit: INT8 = it.own(Scan).count,
    }
}

struct Database {
    oid: Oid,
    catalog: Catalog,
    tallies: Tallies,
    /// This counts both the sessions that have ended and those that are still open.
    sessions: Tally,
}

impl Database {
    fn new(backend: &Backend, oid: Oid) -> Database {
        let (engine, now) = (&backend.engine, backend.engine.clock.now().unix_micros());
        let tallies = engine.sessions.tallies(oid);
        let living =
            engine.sessions.all().into_iter().filter(|it| it.database == oid && it.proc.kind() == ProcKind::Client);
        let ages = living.map(|it| Tally { count: 1, amount: now - it.started.unix_micros(), last: None });
        let sessions = ages.fold(tallies.get(DATABASE, Session), |sum, it| sum + it);
        Database { oid, catalog: engine.catalog.cluster().catalog(oid), tallies, sessions }
    }

    fn own(&self, event: Metric) -> Tally {
        self.tallies.get(DATABASE, event)
    }

    fn all(&self, event: Metric) -> Tally {
        self.tallies.total(event, |_| true)
    }

    /// Counts the rows that were found through an index.
    fn fetched(&self) -> i64 {
        self.tallies.total(Scan, |oid| self.catalog.relation(oid).is_some_and(|it| is_index(it))).amount
    }
}

struct Counted<'a> {
    relation: &'a Relation,
    tallies: Arc<Tallies>,
}

impl Counted<'_> {
    fn own(&self, event: Metric) -> Tally {
        self.tallies.get(self.relation.oid, event)
    }

    /// Sums the scans of a table's indexes, if it has any.
    fn by_index(&self, catalog: &Catalog) -> Option<Tally> {
        catalog.indexes(self.relation.oid).map(|(index, _)| self.tallies.get(index.oid, Scan)).reduce(|a, b| a + b)
    }

    fn table(&self) -> Oid {
        self.relation.as_index().map_or(self.relation.oid, |it| it.table)
    }
}

fn counted<'a>(search: &'a Search<'_>, is_listed: fn(&Relation) -> bool) -> impl Iterator<Item = Counted<'a>> {
    let tallies = Arc::new(search.engine.sessions.tallies(search.database));
    search
        .relations()
        .filter(move |it| is_listed(it))
        .map(move |relation| Counted { relation, tallies: tallies.clone() })
}

fn is_table(relation: &Relation) -> bool {
    relation.is_table() || relation.has_heap()
}

fn is_index(relation: &Relation) -> bool {
    relation.as_index().is_some() && relation.store.is_some()
}

fn databases(catalog: &Catalog) -> impl Iterator<Item = Oid> {
    catalog.shared.iter().filter_map(Object::as_database).map(|it| it.oid)
}

/// Sums the statistics of a table's heaps on all nodes.
fn of_heap(backend: &Backend, table: Oid) -> HeapStats {
    let catalog = backend.catalog();
    let parts = backend.stores().holders().filter_map(|node| Some(node.heap(catalog.relation(table)?).ok()?.stats()));
    parts.fold(HeapStats::default(), |a, b| HeapStats {
        live_tuples: a.live_tuples + b.live_tuples,
        dead_tuples: a.dead_tuples + b.dead_tuples,
        changes_since_analyze: a.changes_since_analyze + b.changes_since_analyze,
        inserts_since_vacuum: a.inserts_since_vacuum + b.inserts_since_vacuum,
    })
}

fn last(tally: Tally) -> Datum {
    tally.last.map(timestamp).into()
}

fn milliseconds(tally: Tally) -> f64 {
    tally.amount as f64 / 1000.0
}

fn reset(backend: &Backend, function: &str, only: Option<Oid>) -> Result<Datum> {
    if !backend.is_superuser() {
        bail!(INSUFFICIENT_PRIVILEGE, "permission denied for function {function}");
    }
    backend.engine.sessions.reset_tallies(backend.database, only);
    backend.session.count(DATABASE, Reset, 0);
    Ok(Datum::Void)
}
