//! The counts of tables, indexes, sequences and functions.

use std::rc::Rc;

use tuplock_backend::{Backend, Search, SystemFunction, SystemRelation};
use tuplock_base::Oid;
use tuplock_catalog::statistics::Metric::*;
use tuplock_catalog::{Function, Metric, Object, Relation, Tally};
use tuplock_types::Datum;

use super::fetch::{self, ObjectCounts};
use super::{last, milliseconds};
use crate::system::emptied;

/// System relations are not counted, so each `_all_` view has the same rows as its `_user_` view.
pub const RELATIONS: &[SystemRelation] = &[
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
    emptied(TABLE_PAGES.alias("pg_statio_sys_tables", 12179)),
    emptied(INDEX_PAGES.alias("pg_statio_sys_indexes", 12205)),
    SEQUENCE_PAGES,
    SEQUENCE_PAGES.alias("pg_statio_all_sequences", 12213),
    emptied(SEQUENCE_PAGES.alias("pg_statio_sys_sequences", 12218)),
    PENDING_TABLES,
    PENDING_TABLES.alias("pg_stat_xact_all_tables", 12151),
    emptied(PENDING_TABLES.alias("pg_stat_xact_sys_tables", 12161)),
    CALLS,
    PENDING_CALLS,
];

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "pg_stat_get_numscans"(OID) -> INT8 .stable() = |backend, args| shown(backend, args).get(Scan).count;
    "pg_stat_get_tuples_returned"(OID) -> INT8 .stable() = |backend, args| shown(backend, args).get(Scan).amount;
    "pg_stat_get_tuples_inserted"(OID) -> INT8 .stable() = |backend, args| shown(backend, args).get(Insert).count;
    "pg_stat_get_tuples_updated"(OID) -> INT8 .stable() = |backend, args| shown(backend, args).get(Update).count;
    "pg_stat_get_tuples_deleted"(OID) -> INT8 .stable() = |backend, args| shown(backend, args).get(Delete).count;
    "pg_stat_get_tuples_hot_updated"(OID) -> INT8 .stable() = |backend, args| shown(backend, args).get(Update).amount;
    "pg_stat_get_tuples_newpage_updated"(OID) -> INT8 .stable() = |backend, args| shown(backend, args).get(UpdateToNewPage).count;
    "pg_stat_get_function_calls"(OID) -> INT8 .stable() = |backend, args| of_function(&shown(backend, args), Call).map(|it| it.count);
    "pg_stat_get_function_total_time"(OID) -> FLOAT8 .stable() = |backend, args| of_function(&shown(backend, args), TotalTime).map(milliseconds);
    "pg_stat_get_function_self_time"(OID) -> FLOAT8 .stable() = |backend, args| of_function(&shown(backend, args), SelfTime).map(milliseconds);
    "pg_stat_get_tuples_fetched"(OID) -> INT8 .stable() = |backend, args| named(backend, args, fetch::object, |it| it.fetched());
    "pg_stat_get_blocks_fetched"(OID) -> INT8 .stable() = |backend, args| named(backend, args, fetch::object, |it| it.pages());
    "pg_stat_get_blocks_hit"(OID) -> INT8 .stable() = |backend, args| named(backend, args, fetch::object, |it| it.pages());
    "pg_stat_get_lastscan"(OID) -> TIMESTAMPTZ .stable() = |backend, args| last(shown(backend, args).get(Scan));
    "pg_stat_get_live_tuples"(OID) -> INT8 .stable() = |backend, args| shown(backend, args).heap.live_tuples as i64;
    "pg_stat_get_dead_tuples"(OID) -> INT8 .stable() = |backend, args| shown(backend, args).heap.dead_tuples as i64;
    "pg_stat_get_mod_since_analyze"(OID) -> INT8 .stable() = |backend, args| shown(backend, args).heap.changes_since_analyze as i64;
    "pg_stat_get_ins_since_vacuum"(OID) -> INT8 .stable() = |backend, args| shown(backend, args).heap.inserts_since_vacuum as i64;
    "pg_stat_get_vacuum_count"(OID) -> INT8 .stable() = |backend, args| shown(backend, args).get(Vacuum).count;
    "pg_stat_get_last_vacuum_time"(OID) -> TIMESTAMPTZ .stable() = |backend, args| last(shown(backend, args).get(Vacuum));
    "pg_stat_get_total_vacuum_time"(OID) -> FLOAT8 .stable() = |backend, args| milliseconds(shown(backend, args).get(Vacuum));
    "pg_stat_get_autovacuum_count"(OID) -> INT8 .stable() = |backend, args| shown(backend, args).get(Autovacuum).count;
    "pg_stat_get_last_autovacuum_time"(OID) -> TIMESTAMPTZ .stable() = |backend, args| last(shown(backend, args).get(Autovacuum));
    "pg_stat_get_total_autovacuum_time"(OID) -> FLOAT8 .stable() = |backend, args| milliseconds(shown(backend, args).get(Autovacuum));
    "pg_stat_get_analyze_count"(OID) -> INT8 .stable() = |backend, args| shown(backend, args).get(Analyze).count;
    "pg_stat_get_last_analyze_time"(OID) -> TIMESTAMPTZ .stable() = |backend, args| last(shown(backend, args).get(Analyze));
    "pg_stat_get_total_analyze_time"(OID) -> FLOAT8 .stable() = |backend, args| milliseconds(shown(backend, args).get(Analyze));
    "pg_stat_get_autoanalyze_count"(OID) -> INT8 .stable() = |backend, args| shown(backend, args).get(Autoanalyze).count;
    "pg_stat_get_last_autoanalyze_time"(OID) -> TIMESTAMPTZ .stable() = |backend, args| last(shown(backend, args).get(Autoanalyze));
    "pg_stat_get_total_autoanalyze_time"(OID) -> FLOAT8 .stable() = |backend, args| milliseconds(shown(backend, args).get(Autoanalyze));
    "pg_stat_get_xact_numscans"(OID) -> INT8 = |backend, args| pending(backend, args).get(Scan).count;
    "pg_stat_get_xact_tuples_returned"(OID) -> INT8 = |backend, args| pending(backend, args).get(Scan).amount;
    "pg_stat_get_xact_tuples_inserted"(OID) -> INT8 = |backend, args| pending(backend, args).get(Insert).count;
    "pg_stat_get_xact_tuples_updated"(OID) -> INT8 = |backend, args| pending(backend, args).get(Update).count;
    "pg_stat_get_xact_tuples_deleted"(OID) -> INT8 = |backend, args| pending(backend, args).get(Delete).count;
    "pg_stat_get_xact_tuples_hot_updated"(OID) -> INT8 = |backend, args| pending(backend, args).get(Update).amount;
    "pg_stat_get_xact_tuples_newpage_updated"(OID) -> INT8 = |backend, args| pending(backend, args).get(UpdateToNewPage).count;
    "pg_stat_get_xact_function_calls"(OID) -> INT8 = |backend, args| of_function(&pending(backend, args), Call).map(|it| it.count);
    "pg_stat_get_xact_function_total_time"(OID) -> FLOAT8 = |backend, args| of_function(&pending(backend, args), TotalTime).map(milliseconds);
    "pg_stat_get_xact_function_self_time"(OID) -> FLOAT8 = |backend, args| of_function(&pending(backend, args), SelfTime).map(milliseconds);
    "pg_stat_get_xact_tuples_fetched"(OID) -> INT8 = |backend, args| named(backend, args, fetch::pending, |it| it.fetched());
    "pg_stat_get_xact_blocks_fetched"(OID) -> INT8 = |backend, args| named(backend, args, fetch::pending, |it| it.pages());
    "pg_stat_get_xact_blocks_hit"(OID) -> INT8 = |backend, args| named(backend, args, fetch::pending, |it| it.pages());
};

relation! { TABLES = view pg_stat_user_tables 12165, |search, catalog|
    for (heap, it) in counted(search, fetch::object, is_table).map(|it| (it.counts.heap, it)) => {
        relid: OID = it.relation.oid, schemaname: NAME = catalog.name_of(it.relation.schema),
        relname: NAME = &*it.relation.name, seq_scan: INT8 = it.own(Scan).count,
        last_seq_scan: TIMESTAMPTZ = last(it.own(Scan)), seq_tup_read: INT8 = it.own(Scan).amount,
        idx_scan: INT8 = it.by_index().map(|it| it.count),
        last_idx_scan: TIMESTAMPTZ = it.by_index().map(last),
        idx_tup_fetch: INT8 = it.by_index().map(|it| it.amount), n_tup_ins: INT8 = it.own(Insert).count,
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
    for it in counted(search, fetch::object, is_index) => {
        relid: OID = it.table(), indexrelid: OID = it.relation.oid, schemaname: NAME = catalog.name_of(it.relation.schema),
        relname: NAME = catalog.name_of(it.table()), indexrelname: NAME = &*it.relation.name,
        idx_scan: INT8 = it.own(Scan).count, last_idx_scan: TIMESTAMPTZ = last(it.own(Scan)),
        idx_tup_read: INT8 = it.own(Scan).amount, idx_tup_fetch: INT8 = it.fetched(),
    }
}

relation! { TABLE_PAGES = view pg_statio_user_tables 12183, |search, catalog|
    for it in counted(search, fetch::object, is_table) => {
        relid: OID = it.relation.oid, schemaname: NAME = catalog.name_of(it.relation.schema),
        relname: NAME = &*it.relation.name, heap_blks_read: INT8 = 0,
        heap_blks_hit: INT8 = it.pages(),
        idx_blks_read: INT8 = it.by_index().map(|_| 0), idx_blks_hit: INT8 = it.by_index().map(|it| it.count),
        toast_blks_read: INT8, toast_blks_hit: INT8, tidx_blks_read: INT8, tidx_blks_hit: INT8,
    }
}

relation! { INDEX_PAGES = view pg_statio_user_indexes 12209, |search, catalog|
    for it in counted(search, fetch::object, is_index) => {
        relid: OID = it.table(), indexrelid: OID = it.relation.oid, schemaname: NAME = catalog.name_of(it.relation.schema),
        relname: NAME = catalog.name_of(it.table()), indexrelname: NAME = &*it.relation.name, idx_blks_read: INT8 = 0,
        idx_blks_hit: INT8 = it.pages(),
    }
}

relation! { SEQUENCE_PAGES = view pg_statio_user_sequences 12222, |search, catalog|
    for it in counted(search, fetch::object, |it| it.as_sequence().is_some()) => {
        relid: OID = it.relation.oid, schemaname: NAME = catalog.name_of(it.relation.schema),
        relname: NAME = &*it.relation.name, blks_read: INT8 = 0, blks_hit: INT8 = it.pages(),
    }
}

relation! { PENDING_TABLES = view pg_stat_xact_user_tables 12170, |search, catalog|
    for it in counted(search, fetch::pending, is_table) => {
        relid: OID = it.relation.oid, schemaname: NAME = catalog.name_of(it.relation.schema),
        relname: NAME = &*it.relation.name, seq_scan: INT8 = it.own(Scan).count, seq_tup_read: INT8 = it.own(Scan).amount,
        idx_scan: INT8 = it.by_index().map(|it| it.count), idx_tup_fetch: INT8 = it.by_index().map(|it| it.amount),
        n_tup_ins: INT8 = it.own(Insert).count, n_tup_upd: INT8 = it.own(Update).count,
        n_tup_del: INT8 = it.own(Delete).count, n_tup_hot_upd: INT8 = it.own(Update).amount,
        n_tup_newpage_upd: INT8 = it.own(UpdateToNewPage).count,
    }
}

relation! { CALLS = view pg_stat_user_functions 12279, |search, catalog|
    for (function, it) in called(search, fetch::object) => {
        funcid: OID = function.oid, schemaname: NAME = catalog.name_of(function.schema), funcname: NAME = &*function.name,
        calls: INT8 = it.get(Call).count, total_time: FLOAT8 = milliseconds(it.get(TotalTime)),
        self_time: FLOAT8 = milliseconds(it.get(SelfTime)),
    }
}

relation! { PENDING_CALLS = view pg_stat_xact_user_functions 12284, |search, catalog|
    for (function, it) in called(search, fetch::pending) => {
        funcid: OID = function.oid, schemaname: NAME = catalog.name_of(function.schema), funcname: NAME = &*function.name,
        calls: INT8 = it.get(Call).count, total_time: FLOAT8 = milliseconds(it.get(TotalTime)),
        self_time: FLOAT8 = milliseconds(it.get(SelfTime)),
    }
}

/// Gives either the counts that everyone sees, or the pending ones of this transaction.
type Fetch = fn(&Backend, Oid) -> Rc<ObjectCounts>;

struct Counted<'a> {
    backend: &'a Backend,
    fetch: Fetch,
    relation: &'a Relation,
    counts: Rc<ObjectCounts>,
}

impl<'a> Counted<'a> {
    fn new(backend: &'a Backend, fetch: Fetch, relation: &'a Relation) -> Counted<'a> {
        Counted { backend, fetch, relation, counts: fetch(backend, relation.oid) }
    }

    fn own(&self, event: Metric) -> Tally {
        self.counts.get(event)
    }

    /// Sums the scans of a table's indexes, if it has any.
    fn by_index(&self) -> Option<Tally> {
        let catalog = self.backend.catalog();
        let scans =
            catalog.indexes(self.relation.oid).map(|(index, _)| (self.fetch)(self.backend, index.oid).get(Scan));
        scans.reduce(|a, b| a + b)
    }

    /// Rows that are fetched count for the index that found them.
    fn fetched(&self) -> i64 {
        if is_index(self.relation) { self.own(Scan).amount } else { 0 }
    }

    fn pages(&self) -> i64 {
        if is_index(self.relation) {
            return self.own(Scan).count;
        }
        let changes: i64 = Metric::ROW_CHANGES.map(|event| self.own(event).count).iter().sum();
        self.own(Pages).amount + self.by_index().map_or(0, |it| it.amount) + changes
    }

    fn table(&self) -> Oid {
        self.relation.as_index().map_or(self.relation.oid, |it| it.table)
    }
}

fn counted<'a>(
    search: &'a Search<'_>,
    fetch: Fetch,
    is_listed: fn(&Relation) -> bool,
) -> impl Iterator<Item = Counted<'a>> {
    search
        .relations()
        .filter(move |it| is_listed(it))
        .map(move |relation| Counted::new(search.backend, fetch, relation))
}

fn called<'a>(search: &'a Search<'_>, fetch: Fetch) -> impl Iterator<Item = (&'a Function, Rc<ObjectCounts>)> {
    let functions = search.objects().filter_map(Object::as_function);
    functions.map(move |it| (&**it, fetch(search, it.oid))).filter(|(_, counts)| counts.has(TotalTime))
}

fn shown(backend: &Backend, args: &[Datum]) -> Rc<ObjectCounts> {
    fetch::object(backend, args[0].as_oid())
}

fn pending(backend: &Backend, args: &[Datum]) -> Rc<ObjectCounts> {
    fetch::pending(backend, args[0].as_oid())
}

/// Computes a figure of the relation that the argument names.
fn named(backend: &Backend, args: &[Datum], fetch: Fetch, figure: fn(&Counted<'_>) -> i64) -> i64 {
    backend.catalog().relation(args[0].as_oid()).map_or(0, |it| figure(&Counted::new(backend, fetch, it)))
}

/// A function that was never tracked has no counts at all.
fn of_function(counts: &ObjectCounts, event: Metric) -> Option<Tally> {
    counts.has(TotalTime).then(|| counts.get(event))
}

fn is_table(relation: &Relation) -> bool {
    relation.is_table() || relation.has_heap()
}

fn is_index(relation: &Relation) -> bool {
    relation.as_index().is_some() && relation.store.is_some()
}
