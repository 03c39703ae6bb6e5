//! Reads the counters, and keeps them until the transaction ends as `stats_fetch_consistency` says.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use tuplock_backend::server_counts::ServerCounts;
use tuplock_backend::{Backend, SystemFunction};
use tuplock_base::{Oid, VirtualXid};
use tuplock_catalog::{Metric, Tallies, Tally};
use tuplock_lockmgr::Instant;
use tuplock_settings::FetchConsistency;
use tuplock_storage::HeapStats;
use tuplock_types::Datum;

use super::databases::{DatabaseCounts, with_shared};
use super::timestamp;

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "pg_stat_clear_snapshot"() -> VOID = |backend, _| {
        backend.transaction.forget_activity();
        Seen::cell(backend).take();
        Datum::Void
    };
    "pg_stat_get_snapshot_timestamp"() -> TIMESTAMPTZ .stable() = |backend, _| Seen::so_far(backend).taken.map(timestamp);
    // The end of every transaction flushes its counts.
    "pg_stat_force_next_flush"() -> VOID = |_, _| Datum::Void;
};

/// The counts of a relation or a function.
#[derive(Default)]
pub struct ObjectCounts {
    oid: Oid,
    tallies: Tallies,
    /// The sum over the table's heaps on all nodes.
    pub heap: HeapStats,
}

/// What a transaction has read.
#[derive(Default)]
struct Seen {
    /// This holds only for one transaction, and until the setting changes.
    valid_for: (VirtualXid, FetchConsistency),
    /// When all counts were read at once, if they were.
    taken: Option<Instant>,
    objects: FxHashMap<Oid, Rc<ObjectCounts>>,
    databases: FxHashMap<Oid, Rc<DatabaseCounts>>,
    server: Option<Rc<ServerCounts>>,
}

impl ObjectCounts {
    pub fn get(&self, event: Metric) -> Tally {
        self.tallies.get(self.oid, event)
    }

    pub fn has(&self, event: Metric) -> bool {
        self.tallies.find(self.oid, event).is_some()
    }

    /// The counts of a dropped object go when the drop commits.
    fn read(backend: &Backend, oid: Oid) -> ObjectCounts {
        let mut catalog = backend.catalog();
        if catalog.get(oid).is_none() {
            catalog = backend.engine.catalog.cluster().catalog(backend.database).into();
        }
        let Some(object) = catalog.get(oid) else { return ObjectCounts::default() };
        let heaps = backend.stores().holders().filter_map(|node| node.heap(object.as_relation()?).ok());
        let heap = heaps.map(|it| it.stats()).fold(HeapStats::default(), |a, b| HeapStats {
            live_tuples: a.live_tuples + b.live_tuples,
            dead_tuples: a.dead_tuples + b.dead_tuples,
            changes_since_analyze: a.changes_since_analyze + b.changes_since_analyze,
            inserts_since_vacuum: a.inserts_since_vacuum + b.inserts_since_vacuum,
        });
        ObjectCounts { oid, tallies: backend.engine.sessions.tallies_of(backend.database, oid), heap }
    }
}

impl Seen {
    fn cell(backend: &Backend) -> &RefCell<Seen> {
        backend.attached.get()
    }

    fn so_far(backend: &Backend) -> RefMut<'_, Seen> {
        let valid_for = (backend.xact.virtual_xid(), backend.session.settings.values().statistics.fetch_consistency);
        let mut seen = Seen::cell(backend).borrow_mut();
        if seen.valid_for != valid_for || valid_for.1 == FetchConsistency::None {
            *seen = Seen { valid_for, ..Seen::default() };
        }
        seen
    }

    fn before_read(backend: &Backend) -> RefMut<'_, Seen> {
        let mut seen = Seen::so_far(backend);
        if seen.valid_for.1 == FetchConsistency::Snapshot && seen.taken.is_none() {
            let catalog = backend.catalog();
            seen.objects =
                catalog.local.iter().map(|it| (it.oid(), ObjectCounts::read(backend, it.oid()).into())).collect();
            seen.databases =
                with_shared(&catalog).map(|oid| (oid, DatabaseCounts::read(backend, oid).into())).collect();
            seen.server = Some(backend.engine.sessions.server_counts().into());
            seen.taken = Some(backend.engine.clock.now());
        }
        seen
    }
}

pub fn object(backend: &Backend, oid: Oid) -> Rc<ObjectCounts> {
    let Seen { objects, taken, .. } = &mut *Seen::before_read(backend);
    let read = || if taken.is_some() { Rc::default() } else { ObjectCounts::read(backend, oid).into() };
    objects.entry(oid).or_insert_with(read).clone()
}

/// What the session has counted of an object in this transaction.
pub fn pending(backend: &Backend, oid: Oid) -> Rc<ObjectCounts> {
    let mut counts = ObjectCounts { oid, ..ObjectCounts::default() };
    counts.tallies.absorb_object(&backend.session.pending.tallies(), oid);
    counts.into()
}

pub fn database(backend: &Backend, oid: Oid) -> Rc<DatabaseCounts> {
    let Seen { databases, taken, .. } = &mut *Seen::before_read(backend);
    let read = || if taken.is_some() { Rc::default() } else { DatabaseCounts::read(backend, oid).into() };
    databases.entry(oid).or_insert_with(read).clone()
}

pub fn server(backend: &Backend) -> Rc<ServerCounts> {
    Seen::before_read(backend).server.get_or_insert_with(|| backend.engine.sessions.server_counts().into()).clone()
}
