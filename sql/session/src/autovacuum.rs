//! Background vacuum.
//!
//! A launcher looks over all tables shortly after any transaction has ended, and otherwise sleeps. A table that is over
//! one of PostgreSQL's thresholds is left alone for `autovacuum_naptime`, so that an experiment on a few rows does not
//! meet a vacuum. But rows live in memory here, so a large *backlog* is dealt with at once: many dead rows, or many
//! multixacts and aborted xids that the node cannot forget until the table is vacuumed. If that does not help, as under
//! an old snapshot, the tries grow rarer.
//!
//! The work is done by a backend that exists only meanwhile. It never queues for a table, and whoever waits for it
//! cancels it after `deadlock_timeout`.

use std::collections::BTreeMap;
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::select;
use tuplock_backend::{Backend, Engine, NoClient, OnBusy, Origin};
use tuplock_base::{Oid, Result};
use tuplock_catalog::{ClusterCatalog, Coverage, Namespace, Object, Persistence, Relation, bootstrap};
use tuplock_commands::lookup::full_name;
use tuplock_commands::maintenance::{self, Request, Target, Vacuum};
use tuplock_commands::transaction;
use tuplock_lockmgr::{Instant, LockMode, Owner, ProcKind};
use tuplock_settings::{PLAN_FROM_STATISTICS, Privilege, Source, VacuumSettings};
use tuplock_storage::{Heap, Node};
use tuplock_types::parse_bool;

use crate::start::connect;

/// The launcher waits at least this long between two looks at the tables.
const PAUSE: Duration = Duration::from_millis(100);
/// A table with this many dead rows is vacuumed without waiting for the naptime.
const DEAD_BACKLOG: u64 = 20_000;

/// The work that a table is due for.
#[derive(Clone, Copy, Default, PartialEq)]
struct Needs {
    vacuum: bool,
    analyze: bool,
    /// The table has a backlog, so its vacuum does not wait for the naptime.
    backlog: bool,
}

/// What the launcher remembers of a table while it is due for something.
#[derive(Clone, Copy)]
struct Watch {
    /// When the table became due, or when it was last tried.
    due_since: Instant,
    backlog: Option<Backlog>,
}

#[derive(Clone, Copy)]
struct Backlog {
    since: Instant,
    next_try: Instant,
}

struct Launcher {
    engine: Arc<Engine>,
    /// The key is the oids of the database and the table.
    watched: BTreeMap<(Oid, Oid), Watch>,
}

/// Vacuums and analyzes tables for as long as it is polled. A simulated clock would race ahead to its timers, so
/// this is for a server on the real one.
pub async fn autovacuum(engine: Arc<Engine>) {
    let mut launcher = Launcher { engine: engine.clone(), watched: BTreeMap::new() };
    loop {
        match launcher.next_turn() {
            Some(turn) => drop(select(engine.bell.rung(), pin!(engine.clock.sleep_until(turn))).await),
            None => engine.bell.rung().await,
        }
        engine.clock.sleep(PAUSE).await;
        engine.bell.reset();
        launcher.look().await;
    }
}

impl Launcher {
    fn next_turn(&self) -> Option<Instant> {
        let naptime = self.engine.settings.values().vacuum.naptime;
        self.watched.values().map(|it| it.backlog.map_or(it.due_since + naptime, |backlog| backlog.next_try)).min()
    }

    async fn look(&mut self) {
        let (cluster, settings) = (self.engine.catalog.cluster(), self.engine.settings.values().vacuum);
        let (before, now) = (std::mem::take(&mut self.watched), self.engine.clock.now());
        for (database, objects) in &cluster.databases {
            let plans_from_statistics = self.plans_from_statistics(&cluster, *database);
            for table in objects.iter().filter_map(|it| it.as_relation()).filter(|it| it.has_heap()) {
                let keeps_imported = plans_from_statistics && has_imported_statistics(table);
                let needs = self.needs(table, &settings, keeps_imported);
                if needs == Needs::default() {
                    continue;
                }
                let key = (*database, table.oid);
                let mut watch = before.get(&key).copied().unwrap_or(Watch { due_since: now, backlog: None });
                if let Some(work) = watch.turn(needs, now, settings.naptime) {
                    work_on(&self.engine, *database, table, work, plans_from_statistics).await;
                    // If the vacuum cleared the backlog, the next backlog starts its tries afresh.
                    watch.backlog.take_if(|_| !self.needs(table, &settings, keeps_imported).backlog);
                }
                self.watched.insert(key, watch);
            }
        }
    }

    /// A database's own setting counts before the server's.
    fn plans_from_statistics(&self, cluster: &ClusterCatalog, database: Oid) -> bool {
        let settings = cluster.shared.get(database).and_then(Object::as_database).map_or(&[][..], |it| &it.settings);
        let own = settings.iter().find(|(name, _)| name == PLAN_FROM_STATISTICS).and_then(|it| parse_bool(&it.1));
        own.unwrap_or(self.engine.settings.values().planner.plan_from_statistics)
    }

    fn needs(&self, table: &Relation, settings: &VacuumSettings, keeps_imported: bool) -> Needs {
        let on =
            |node: &Arc<Node>| Some(Needs::of(node, table, &*node.heap(table.store?).ok()?, settings, keeps_imported));
        let either = |a: Needs, b: Needs| Needs {
            vacuum: a.vacuum || b.vacuum,
            analyze: a.analyze || b.analyze,
            backlog: a.backlog || b.backlog,
        };
        self.engine.storing_nodes().filter_map(on).fold(Needs::default(), either)
    }
}

impl Watch {
    /// Returns the work to do on the table now, if any.
    fn turn(&mut self, needs: Needs, now: Instant, naptime: Duration) -> Option<Needs> {
        self.backlog = needs.backlog.then(|| self.backlog.unwrap_or(Backlog { since: now, next_try: now }));
        if now >= self.due_since + naptime {
            self.due_since = now;
            return Some(needs);
        }
        let backlog = self.backlog.as_mut().filter(|it| now >= it.next_try)?;
        backlog.next_try = now + ((now - backlog.since) / 2).min(naptime);
        Some(Needs { analyze: false, ..needs })
    }
}

impl Needs {
    fn of(node: &Node, table: &Relation, heap: &Heap, settings: &VacuumSettings, keeps_imported: bool) -> Needs {
        let stats = heap.stats();
        // By an imported count, a small table would gather millions of dead rows.
        let rows =
            if keeps_imported { stats.live_tuples as f64 } else { table.statistics.lock().tuples.unwrap_or(0.0) };
        let threshold = |kind: &str, base: f64, scale_factor: f64| {
            let base = table.number(&format!("autovacuum_{kind}_threshold")).unwrap_or(base);
            let scale_factor = table.number(&format!("autovacuum_{kind}_scale_factor")).unwrap_or(scale_factor);
            if base < 0.0 { f64::INFINITY } else { base + scale_factor * rows }
        };
        let most_dead = threshold("vacuum", settings.threshold.into(), settings.scale_factor).min(threshold(
            "vacuum_max",
            settings.max_threshold.into(),
            0.0,
        ));
        let most_inserts = threshold("vacuum_insert", settings.insert_threshold.into(), settings.insert_scale_factor);
        let most_changes = threshold("analyze", settings.analyze_threshold.into(), settings.analyze_scale_factor);
        let is_enabled = settings.autovacuum
            && table.persistence != Persistence::Temporary
            && table.option("autovacuum_enabled").and_then(parse_bool) != Some(false);
        let exceeds = |count: u64, most: f64| is_enabled && count as f64 > most;
        let has_dead = exceeds(stats.dead_tuples, most_dead);
        // These two tests apply even with `autovacuum` off, as PostgreSQL's vacuum against wraparound does.
        let (holds_back, is_old) = (node.is_held_back_by(heap), is_too_old(node, table, heap, settings));
        Needs {
            vacuum: holds_back || is_old || has_dead || exceeds(stats.inserts_since_vacuum, most_inserts),
            analyze: !keeps_imported && exceeds(stats.changes_since_analyze, most_changes),
            backlog: holds_back || has_dead && stats.dead_tuples >= DEAD_BACKLOG,
        }
    }
}

fn has_imported_statistics(table: &Relation) -> bool {
    let mut of_columns = table.columns.iter().flat_map(|it| Coverage::ALL.map(|coverage| it.statistics_of(coverage)));
    table.statistics.lock().is_imported || of_columns.any(|it| it.is_some_and(|it| it.is_imported))
}

fn is_too_old(node: &Node, table: &Relation, heap: &Heap, settings: &VacuumSettings) -> bool {
    let ((xid, multixact), counters) = (heap.frozen_below(), node.counters());
    let most = |option: &str, most: u32| u64::from(table.number(option).unwrap_or(most).min(most));
    counters.next_xid.0.saturating_sub(xid.0) > most("autovacuum_freeze_max_age", settings.freeze_max_age)
        || counters.next_multixact.0.saturating_sub(multixact.0)
            > most("autovacuum_multixact_freeze_max_age", settings.multixact_freeze_max_age)
}

/// Runs a worker for one table. Its failure goes to the log.
async fn work_on(engine: &Arc<Engine>, database: Oid, table: &Relation, needs: Needs, plans_from_statistics: bool) {
    let (kind, login, client) = (ProcKind::Autovacuum, bootstrap::SUPERUSER, Rc::new(NoClient));
    let backend = connect(engine, Origin { kind, database, login, address: None, client }, None);
    let name = full_name(&backend, table);
    let (command, noun) = match (needs.vacuum, needs.analyze) {
        (true, true) => ("VACUUM ANALYZE", "vacuum"),
        (true, false) => ("VACUUM", "vacuum"),
        (false, _) => ("ANALYZE", "analyze"),
    };
    backend.session.activity.start_background_work(engine.clock.now());
    backend.proc.start_query(format!("autovacuum: {command} {name}").into());
    // The log shows no STATEMENT for a worker.
    backend.proc.end_query();
    if let Err(error) = work(&backend, table, needs, plans_from_statistics).await {
        let catalog = backend.catalog();
        backend
            .proc
            .log(&error.context(format_args!("automatic {noun} of table \"{}.{name}\"", catalog.name_of(database))));
    }
}

async fn work(backend: &Rc<Backend>, table: &Relation, needs: Needs, plans_from_statistics: bool) -> Result<()> {
    let value = if plans_from_statistics { "on" } else { "off" };
    backend.session.settings.start_with(PLAN_FROM_STATISTICS, value, Source::Client, Privilege::Superuser)?;
    backend.session.settings.start_with("transaction_timeout", "0", Source::Client, Privilege::Superuser)?;
    backend.begin();
    // Like a login, a worker keeps out of a database that is being copied or dropped.
    let door = backend.object_tag(Namespace::Databases, backend.database);
    if backend.xact.locker().try_acquire(door, LockMode::RowExclusive, Owner::Transaction)?.is_none() {
        return Ok(());
    }
    let vacuum = needs.vacuum.then(Vacuum::default);
    let request =
        Request { vacuum, analyze: needs.analyze, verbose: false, on_busy: OnBusy::Fail, skips_database_stats: true };
    maintenance::each_in_its_own_transactions(
        backend,
        &request,
        &[Target { oid: table.oid, written: None, is_child: false }],
    )
    .await?;
    transaction::commit(backend).await
}
