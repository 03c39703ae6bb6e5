//! The catalogs of features that tuplock lacks. They have no rows, and exist because clients join them.

use tuplock_backend::system::Body;
use tuplock_backend::{Backend, SystemFunction, SystemRelation};
use tuplock_base::Result;
use tuplock_types::{Datum, Type};

use super::function;

pub const FUNCTIONS: &[SystemFunction] = &[
    function("pg_conversion_is_visible", &[Type::OID], Type::BOOL, Body::Plain(no_such_object)),
    function("pg_relation_is_publishable", &[Type::REGCLASS], Type::BOOL, Body::Plain(is_publishable)),
];

pub const RELATIONS: &[SystemRelation] = empty_relations! {
    table pg_amop 2602 {
        oid: OID, amopfamily: OID, amoplefttype: OID, amoprighttype: OID, amopstrategy: INT2, amoppurpose: CHAR,
        amopopr: OID, amopmethod: OID, amopsortfamily: OID,
    }
    table pg_amproc 2603 {
        oid: OID, amprocfamily: OID, amproclefttype: OID, amprocrighttype: OID, amprocnum: INT2, amproc: REGPROC,
    }
    table pg_conversion 2607 {
        oid: OID, conname: NAME, connamespace: OID, conowner: OID, conforencoding: INT4, contoencoding: INT4,
        conproc: REGPROC, condefault: BOOL,
    }
    view pg_file_settings 12110 {
        sourcefile: TEXT, sourceline: INT4, seqno: INT4, name: TEXT, setting: TEXT, applied: BOOL, error: TEXT,
    }
    table pg_parameter_acl 6243 { oid: OID, parname: TEXT, paracl: ACLITEM_ARRAY }
    table pg_replication_origin 6000 { roident: OID, roname: TEXT }
    view pg_replication_slots 12261 {
        slot_name: NAME, plugin: NAME, slot_type: TEXT, datoid: OID, database: NAME, temporary: BOOL, active: BOOL,
        active_pid: INT4, xmin: XID, catalog_xmin: XID, restart_lsn: PG_LSN, confirmed_flush_lsn: PG_LSN,
        wal_status: TEXT, safe_wal_size: INT8, two_phase: BOOL, two_phase_at: PG_LSN, inactive_since: TIMESTAMPTZ,
        conflicting: BOOL, invalidation_reason: TEXT, failover: BOOL, synced: BOOL,
    }
    table pg_seclabel 3596 { objoid: OID, classoid: OID, objsubid: INT4, provider: TEXT, label: TEXT }
    view pg_seclabels 12099 {
        objoid: OID, classoid: OID, objsubid: INT4, objtype: TEXT, objnamespace: OID, objname: TEXT, provider: TEXT,
        label: TEXT,
    }
    table pg_shseclabel 3592 { objoid: OID, classoid: OID, provider: TEXT, label: TEXT }
    view pg_stat_progress_analyze 12309 {
        pid: INT4, datid: OID, datname: NAME, relid: OID, phase: TEXT, sample_blks_total: INT8,
        sample_blks_scanned: INT8, ext_stats_total: INT8, ext_stats_computed: INT8, child_tables_total: INT8,
        child_tables_done: INT8, current_child_table_relid: OID, delay_time: FLOAT8,
    }
    view pg_stat_progress_cluster 12319 {
        pid: INT4, datid: OID, datname: NAME, relid: OID, command: TEXT, phase: TEXT, cluster_index_relid: OID,
        heap_tuples_scanned: INT8, heap_tuples_written: INT8, heap_blks_total: INT8, heap_blks_scanned: INT8,
        index_rebuild_count: INT8,
    }
    view pg_stat_progress_copy 12333 {
        pid: INT4, datid: OID, datname: NAME, relid: OID, command: TEXT, type: TEXT, bytes_processed: INT8,
        bytes_total: INT8, tuples_processed: INT8, tuples_excluded: INT8, tuples_skipped: INT8,
    }
    view pg_stat_progress_create_index 12324 {
        pid: INT4, datid: OID, datname: NAME, relid: OID, index_relid: OID, command: TEXT, phase: TEXT,
        lockers_total: INT8, lockers_done: INT8, current_locker_pid: INT8, blocks_total: INT8, blocks_done: INT8,
        tuples_total: INT8, tuples_done: INT8, partitions_total: INT8, partitions_done: INT8,
    }
    view pg_stat_io 12301 {
        backend_type: TEXT, object: TEXT, context: TEXT, reads: INT8, read_bytes: NUMERIC, read_time: FLOAT8,
        writes: INT8, write_bytes: NUMERIC, write_time: FLOAT8, writebacks: INT8, writeback_time: FLOAT8, extends: INT8,
        extend_bytes: NUMERIC, extend_time: FLOAT8, hits: INT8, evictions: INT8, reuses: INT8, fsyncs: INT8,
        fsync_time: FLOAT8, stats_reset: TIMESTAMPTZ,
    }
    view pg_stat_progress_basebackup 12329 {
        pid: INT4, phase: TEXT, backup_total: INT8, backup_streamed: INT8, tablespaces_total: INT8,
        tablespaces_streamed: INT8,
    }
    view pg_stat_replication 12231 {
        pid: INT4, usesysid: OID, usename: NAME, application_name: TEXT, client_addr: INET, client_hostname: TEXT,
        client_port: INT4, backend_start: TIMESTAMPTZ, backend_xmin: XID, state: TEXT, sent_lsn: PG_LSN,
        write_lsn: PG_LSN, flush_lsn: PG_LSN, replay_lsn: PG_LSN, write_lag: INTERVAL, flush_lag: INTERVAL,
        replay_lag: INTERVAL, sync_priority: INT4, sync_state: TEXT, reply_time: TIMESTAMPTZ,
    }
    view pg_stat_replication_slots 12266 {
        slot_name: TEXT, spill_txns: INT8, spill_count: INT8, spill_bytes: INT8, stream_txns: INT8, stream_count: INT8,
        stream_bytes: INT8, total_txns: INT8, total_bytes: INT8, stats_reset: TIMESTAMPTZ,
    }
    view pg_stat_subscription 12248 {
        subid: OID, subname: NAME, worker_type: TEXT, pid: INT4, leader_pid: INT4, relid: OID, received_lsn: PG_LSN,
        last_msg_send_time: TIMESTAMPTZ, last_msg_receipt_time: TIMESTAMPTZ, latest_end_lsn: PG_LSN,
        latest_end_time: TIMESTAMPTZ,
    }
    view pg_stat_subscription_stats 12347 {
        subid: OID, subname: NAME, apply_error_count: INT8, sync_error_count: INT8, confl_insert_exists: INT8,
        confl_update_origin_differs: INT8, confl_update_exists: INT8, confl_update_missing: INT8,
        confl_delete_origin_differs: INT8, confl_delete_missing: INT8, confl_multiple_unique_conflicts: INT8,
        stats_reset: TIMESTAMPTZ,
    }
    view pg_stat_wal_receiver 12240 {
        pid: INT4, status: TEXT, receive_start_lsn: PG_LSN, receive_start_tli: INT4, written_lsn: PG_LSN,
        flushed_lsn: PG_LSN, received_tli: INT4, last_msg_send_time: TIMESTAMPTZ, last_msg_receipt_time: TIMESTAMPTZ,
        latest_end_lsn: PG_LSN, latest_end_time: TIMESTAMPTZ, slot_name: TEXT, sender_host: TEXT, sender_port: INT4,
        conninfo: TEXT,
    }
    table pg_subscription 6100 {
        oid: OID, subdbid: OID, subskiplsn: PG_LSN, subname: NAME, subowner: OID, subenabled: BOOL, subbinary: BOOL,
        substream: CHAR, subtwophasestate: CHAR, subdisableonerr: BOOL, subpasswordrequired: BOOL, subrunasowner: BOOL,
        subfailover: BOOL, subconninfo: TEXT, subslotname: NAME, subsynccommit: TEXT, subpublications: TEXT_ARRAY,
        suborigin: TEXT,
    }
    table pg_subscription_rel 6102 { srsubid: OID, srrelid: OID, srsubstate: CHAR, srsublsn: PG_LSN }
    table pg_transform 3576 { oid: OID, trftype: OID, trflang: OID, trffromsql: REGPROC, trftosql: REGPROC }
};

/// These functions return null for an oid that their catalog does not list.
fn no_such_object(_: &Backend, _: &[Datum]) -> Result<Datum> {
    Ok(Datum::Null)
}

fn is_publishable(backend: &Backend, args: &[Datum]) -> Result<Datum> {
    let catalog = backend.catalog();
    Ok(catalog.relation(args[0].as_oid()).map(|it| it.is_publishable()).into())
}
