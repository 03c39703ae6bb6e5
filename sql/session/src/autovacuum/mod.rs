//! Background vacuum.
//!
//! A launcher looks over all tables shortly after any transaction has ended, and otherwise sleeps. A table that is over
//! one of PostgreSQL's thresholds is left alone for `autovacuum_naptime`, so that an experiment on a few rows does not
//! meet a vacuum. But rows live in memory here, so a large *backlog* is dealt with at once: many dead rows, or many
//! multixacts and aborted xids that the node cannot forget until the table is vacuumed. If that does not help, as under
//! an old snapshot, the tries grow rarer.
//!
//! Up to `autovacuum_max_workers` work at once. Backlogs have as many workers again, so that slow vacuums cannot hold
//! them up.

mod needs;
mod worker;

use std::collections::BTreeMap;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::{Either, select};
use futures_util::stream::FuturesUnordered;
use tuplock_backend::Engine;
use tuplock_base::Oid;
use tuplock_catalog::{ClusterCatalog, Object};
use tuplock_lockmgr::Instant;
use tuplock_settings::PLAN_FROM_STATISTICS;
use tuplock_types::parse_bool;

use self::needs::Needs;
use self::worker::Job;

/// The launcher waits at least this long between two looks at the tables.
const PAUSE: Duration = Duration::from_millis(100);

/// The oids of a database and a table.
type TableKey = (Oid, Oid);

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

struct Launcher<'a> {
    engine: &'a Engine,
    watched: BTreeMap<TableKey, Watch>,
    /// The jobs whose turn has come, and that have no worker yet.
    waiting: BTreeMap<TableKey, Job>,
    running: BTreeMap<TableKey, Needs>,
}

/// Vacuums and analyzes tables for as long as it is polled. A simulated clock would race ahead to its timers, so
/// this is for a server on the real one.
pub async fn autovacuum(engine: Arc<Engine>) {
    let ((watched, waiting, running), engine) = (Default::default(), &engine);
    let (mut launcher, mut workers) = (Launcher { engine, watched, waiting, running }, FuturesUnordered::new());
    loop {
        let mut pause = pin!(pause(engine, launcher.next_turn()));
        loop {
            while let Some((job, sharers)) = launcher.next_job() {
                workers.push(job.run(engine, sharers));
            }
            match select(workers.next(), pause.as_mut()).await {
                Either::Left((Some(job), _)) => launcher.finish(&job),
                Either::Left((None, pause)) => break pause.await,
                Either::Right(_) => break,
            }
        }
        engine.bell.reset();
        launcher.look();
    }
}

/// Waits until a transaction has ended or a table's turn has come. A worker's end rings the bell too.
async fn pause(engine: &Engine, next_turn: Option<Instant>) {
    match next_turn {
        Some(turn) => drop(select(engine.bell.rung(), pin!(engine.clock.sleep_until(turn))).await),
        None => engine.bell.rung().await,
    }
    engine.clock.sleep(PAUSE).await;
}

impl Launcher<'_> {
    fn next_turn(&self) -> Option<Instant> {
        let naptime = self.engine.settings.values().vacuum.naptime;
        let idle = self.watched.iter().filter(|(key, _)| !self.running.contains_key(key)).map(|it| it.1);
        idle.map(|it| it.backlog.map_or(it.due_since + naptime, |backlog| backlog.next_try)).min()
    }

    fn look(&mut self) {
        let (cluster, settings) = (self.engine.catalog.cluster(), self.engine.settings.values().vacuum);
        let (before, now) = (std::mem::take(&mut self.watched), self.engine.clock.now());
        for (&database, objects) in &cluster.databases {
            let plans_from_statistics = self.plans_from_statistics(&cluster, database);
            for table in objects.iter().filter_map(|it| it.as_relation()).filter(|it| it.has_heap()) {
                let job = Job { database, table: table.clone(), needs: Needs::default(), plans_from_statistics };
                let (key, needs) = ((database, table.oid), job.current_needs(self.engine, &settings));
                if needs == Needs::default() {
                    continue;
                }
                let mut watch = before.get(&key).copied().unwrap_or(Watch { due_since: now, backlog: None });
                if !self.running.contains_key(&key)
                    && let Some(needs) = watch.turn(needs, now, settings.naptime)
                {
                    self.waiting.insert(key, Job { needs, ..job });
                }
                self.watched.insert(key, watch);
            }
        }
        self.waiting.retain(|key, _| self.watched.contains_key(key));
    }

    /// Takes a job for which a worker is free. Also returns how many workers then have a cost delay.
    fn next_job(&mut self) -> Option<(Job, u32)> {
        let most = self.engine.settings.values().vacuum.max_workers as usize;
        let is_extra = |needs: &Needs| needs.backlog && !needs.wraparound;
        let has_room =
            |job: &Job| self.running.values().filter(|it| is_extra(it) == is_extra(&job.needs)).count() < most;
        let key = *self.waiting.iter().find(|(_, job)| has_room(job))?.0;
        let (job, others) = (self.waiting.remove(&key)?, self.running.values().filter(|it| !it.haste).count());
        self.running.insert(key, job.needs);
        Some((job, others as u32 + 1))
    }

    fn finish(&mut self, job: &Job) {
        let (key, settings) = ((job.database, job.table.oid), self.engine.settings.values().vacuum);
        self.running.remove(&key);
        if let Some(watch) = self.watched.get_mut(&key) {
            // If the vacuum cleared the backlog, the next backlog starts its tries afresh.
            watch.backlog.take_if(|_| !job.current_needs(self.engine, &settings).backlog);
        }
    }

    /// A database's own setting counts before the server's.
    fn plans_from_statistics(&self, cluster: &ClusterCatalog, database: Oid) -> bool {
        let settings = cluster.shared.get(database).and_then(Object::as_database).map_or(&[][..], |it| &it.settings);
        let own = settings.iter().find(|(name, _)| name == PLAN_FROM_STATISTICS).and_then(|it| parse_bool(&it.1));
        own.unwrap_or(self.engine.settings.values().planner.plan_from_statistics)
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
