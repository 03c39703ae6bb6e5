//! The counts of whole databases.

use std::rc::Rc;

use tuplock_backend::{Backend, SystemFunction, SystemRelation};
use tuplock_base::Oid;
use tuplock_catalog::statistics::DATABASE;
use tuplock_catalog::statistics::Metric::*;
use tuplock_catalog::{Catalog, Metric, Object, Tallies, Tally};
use tuplock_lockmgr::ProcKind;
use tuplock_types::Datum;

use super::{fetch, last, milliseconds};

pub const RELATIONS: &[SystemRelation] = &[PG_STAT_DATABASE, CONFLICTS];

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "pg_stat_get_db_numbackends"(OID) -> INT4 .stable() = |backend, args| backends(backend, args[0].as_oid());
    "pg_stat_get_db_xact_commit"(OID) -> INT8 .stable() = |backend, args| of(backend, args).own(Commit).count;
    "pg_stat_get_db_xact_rollback"(OID) -> INT8 .stable() = |backend, args| of(backend, args).own(Rollback).count;
    "pg_stat_get_db_blocks_fetched"(OID) -> INT8 .stable() = |backend, args| of(backend, args).pages();
    "pg_stat_get_db_blocks_hit"(OID) -> INT8 .stable() = |backend, args| of(backend, args).pages();
    "pg_stat_get_db_tuples_returned"(OID) -> INT8 .stable() = |backend, args| of(backend, args).all(Scan).amount;
    "pg_stat_get_db_tuples_fetched"(OID) -> INT8 .stable() = |backend, args| of(backend, args).fetched;
    "pg_stat_get_db_tuples_inserted"(OID) -> INT8 .stable() = |backend, args| of(backend, args).all(Insert).count;
    "pg_stat_get_db_tuples_updated"(OID) -> INT8 .stable() = |backend, args| of(backend, args).all(Update).count;
    "pg_stat_get_db_tuples_deleted"(OID) -> INT8 .stable() = |backend, args| of(backend, args).all(Delete).count;
    "pg_stat_get_db_deadlocks"(OID) -> INT8 .stable() = |backend, args| of(backend, args).own(Deadlock).amount;
    "pg_stat_get_db_session_time"(OID) -> FLOAT8 .stable() = |backend, args| milliseconds(of(backend, args).sessions);
    "pg_stat_get_db_active_time"(OID) -> FLOAT8 .stable() = |backend, args| milliseconds(of(backend, args).own(Active));
    "pg_stat_get_db_idle_in_transaction_time"(OID) -> FLOAT8 .stable() = |backend, args| milliseconds(of(backend, args).own(IdleInTransaction));
    "pg_stat_get_db_sessions"(OID) -> INT8 .stable() = |backend, args| of(backend, args).sessions.count;
    "pg_stat_get_db_sessions_abandoned"(OID) -> INT8 .stable() = |backend, args| of(backend, args).own(Abandoned).count;
    "pg_stat_get_db_sessions_fatal"(OID) -> INT8 .stable() = |backend, args| of(backend, args).own(Fatal).count;
    "pg_stat_get_db_sessions_killed"(OID) -> INT8 .stable() = |backend, args| of(backend, args).own(Killed).count;
    "pg_stat_get_db_stat_reset_time"(OID) -> TIMESTAMPTZ .stable() = |backend, args| last(of(backend, args).own(Reset));
    // tuplock has no standby, temporary files, parallel workers, disk reads or checksums of pages.
    "pg_stat_get_db_conflict_all"(OID) -> INT8 .stable() = |_, _| 0;
    "pg_stat_get_db_conflict_bufferpin"(OID) -> INT8 .stable() = |_, _| 0;
    "pg_stat_get_db_conflict_lock"(OID) -> INT8 .stable() = |_, _| 0;
    "pg_stat_get_db_conflict_logicalslot"(OID) -> INT8 .stable() = |_, _| 0;
    "pg_stat_get_db_conflict_snapshot"(OID) -> INT8 .stable() = |_, _| 0;
    "pg_stat_get_db_conflict_startup_deadlock"(OID) -> INT8 .stable() = |_, _| 0;
    "pg_stat_get_db_conflict_tablespace"(OID) -> INT8 .stable() = |_, _| 0;
    "pg_stat_get_db_temp_bytes"(OID) -> INT8 .stable() = |_, _| 0;
    "pg_stat_get_db_temp_files"(OID) -> INT8 .stable() = |_, _| 0;
    "pg_stat_get_db_parallel_workers_launched"(OID) -> INT8 .stable() = |_, _| 0;
    "pg_stat_get_db_parallel_workers_to_launch"(OID) -> INT8 .stable() = |_, _| 0;
    "pg_stat_get_db_blk_read_time"(OID) -> FLOAT8 .stable() = |_, _| 0.0;
    "pg_stat_get_db_blk_write_time"(OID) -> FLOAT8 .stable() = |_, _| 0.0;
    "pg_stat_get_db_checksum_failures"(OID) -> INT8 .stable() = |_, _| Datum::Null;
    "pg_stat_get_db_checksum_last_failure"(OID) -> TIMESTAMPTZ .stable() = |_, _| Datum::Null;
};

relation! { PG_STAT_DATABASE = view pg_stat_database 12270, |search, catalog|
    for (oid, it) in with_shared(catalog).map(|oid| (oid, fetch::database(search, oid))) => {
        datid: OID = oid, datname: NAME = catalog.database(oid).map(|it| &*it.name),
        numbackends: INT4 = backends(search, oid),
        xact_commit: INT8 = it.own(Commit).count, xact_rollback: INT8 = it.own(Rollback).count, blks_read: INT8 = 0,
        blks_hit: INT8 = it.pages(),
        tup_returned: INT8 = it.all(Scan).amount, tup_fetched: INT8 = it.fetched,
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

// Only a standby has conflicts.
relation! { CONFLICTS = view pg_stat_database_conflicts 12275, |_, catalog|
    for oid in databases(catalog) => {
        datid: OID = oid, datname: NAME = catalog.name_of(oid), confl_tablespace: INT8 = 0, confl_lock: INT8 = 0,
        confl_snapshot: INT8 = 0, confl_bufferpin: INT8 = 0, confl_deadlock: INT8 = 0, confl_active_logicalslot: INT8 = 0,
    }
}

#[derive(Default)]
pub struct DatabaseCounts {
    tallies: Tallies,
    /// This counts both the sessions that have ended and those that are still open.
    sessions: Tally,
    /// The rows that were found through an index.
    fetched: i64,
}

impl DatabaseCounts {
    pub fn read(backend: &Backend, oid: Oid) -> DatabaseCounts {
        let (engine, now) = (&backend.engine, backend.engine.clock.now().unix_micros());
        let tallies = engine.sessions.tallies(oid);
        let living =
            engine.sessions.all().into_iter().filter(|it| it.database == oid && it.proc.kind() == ProcKind::Client);
        let ages = living.map(|it| Tally { count: 1, amount: now - it.started.unix_micros(), last: None });
        let sessions = ages.fold(tallies.get(DATABASE, Session), |sum, it| sum + it);
        let catalog = engine.catalog.cluster().catalog(oid);
        let fetched = tallies.total(Scan, |oid| catalog.relation(oid).is_some_and(|it| it.as_index().is_some())).amount;
        DatabaseCounts { tallies, sessions, fetched }
    }

    fn own(&self, event: Metric) -> Tally {
        self.tallies.get(DATABASE, event)
    }

    fn all(&self, event: Metric) -> Tally {
        self.tallies.total(event, |_| true)
    }

    fn pages(&self) -> i64 {
        self.all(Pages).amount
            + self.fetched
            + Metric::ROW_CHANGES.map(|event| self.all(event).count).iter().sum::<i64>()
    }
}

fn of(backend: &Backend, args: &[Datum]) -> Rc<DatabaseCounts> {
    fetch::database(backend, args[0].as_oid())
}

fn backends(backend: &Backend, database: Oid) -> i64 {
    backend.engine.sessions.count(|session| session.database == database) as i64
}

fn databases(catalog: &Catalog) -> impl Iterator<Item = Oid> {
    catalog.shared.iter().filter_map(Object::as_database).map(|it| it.oid)
}

/// The invalid oid comes first, and stands for the objects that all databases share.
pub fn with_shared(catalog: &Catalog) -> impl Iterator<Item = Oid> {
    [Oid::INVALID].into_iter().chain(databases(catalog))
}
