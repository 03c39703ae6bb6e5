//! The backend that vacuums or analyzes one table, and exists only meanwhile.
//!
//! It never queues for its table, and whoever waits for it cancels it after `deadlock_timeout`. A vacuum to prevent
//! wraparound is the exception to both.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_backend::{Backend, Engine, NoClient, OnBusy, Origin};
use tuplock_base::{Oid, Result};
use tuplock_catalog::{Namespace, Relation, bootstrap};
use tuplock_commands::lookup::full_name;
use tuplock_commands::maintenance::{self, Request, Target, Vacuum};
use tuplock_commands::transaction;
use tuplock_lockmgr::{LockMode, Owner, ProcKind};
use tuplock_settings::{PLAN_FROM_STATISTICS, Privilege, Source, VacuumSettings};

use super::needs::{Needs, has_imported_statistics};
use crate::start::connect;

pub struct Job {
    pub database: Oid,
    pub table: Arc<Relation>,
    pub needs: Needs,
    pub plans_from_statistics: bool,
}

impl Job {
    /// Finds what the table is due for now, on any node.
    pub fn current_needs(&self, engine: &Engine, settings: &VacuumSettings) -> Needs {
        let (table, keeps_imported) = (&self.table, self.plans_from_statistics && has_imported_statistics(&self.table));
        let heaps = engine.storing_nodes().filter_map(|node| Some((node, node.heap(table.store?).ok()?)));
        heaps
            .map(|(node, heap)| Needs::of(node, table, &heap, settings, keeps_imported))
            .fold(Needs::default(), Needs::or)
    }

    /// The cost limit is shared among `workers`, this one included. A failure goes to the log.
    pub async fn run(self, engine: &Arc<Engine>, workers: u32) -> Job {
        let (kind, login, client) = (ProcKind::Autovacuum, bootstrap::SUPERUSER, Rc::new(NoClient));
        let backend = connect(engine, Origin { kind, database: self.database, login, address: None, client }, None);
        let name = full_name(&backend, &self.table);
        let (command, noun) = match (self.needs.vacuum, self.needs.analyze) {
            (true, true) => ("VACUUM ANALYZE", "vacuum"),
            (true, false) => ("VACUUM", "vacuum"),
            (false, _) => ("ANALYZE", "analyze"),
        };
        let reason = if self.needs.wraparound { " (to prevent wraparound)" } else { "" };
        backend.session.activity.start_background_work(engine.clock.now());
        backend.proc.start_query(format!("autovacuum: {command} {name}{reason}").into());
        // The log shows no STATEMENT for a worker.
        backend.proc.end_query();
        if let Err(error) = self.work(&backend, workers).await {
            let catalog = backend.catalog();
            let database = catalog.name_of(self.database);
            backend.proc.log(&error.context(format_args!("automatic {noun} of table \"{database}.{name}\"")));
        }
        self
    }

    async fn work(&self, backend: &Rc<Backend>, workers: u32) -> Result<()> {
        let set =
            |name, value: &str| backend.session.settings.start_with(name, value, Source::Client, Privilege::Superuser);
        let (delay, limit) = self.cost_delay(&backend.session.settings.values().vacuum, workers);
        set(PLAN_FROM_STATISTICS, if self.plans_from_statistics { "on" } else { "off" })?;
        set("transaction_timeout", "0")?;
        set("vacuum_cost_delay", &delay.to_string())?;
        set("vacuum_cost_limit", &limit.to_string())?;
        backend.begin();
        // Like a login, a worker keeps out of a database that is being copied or dropped.
        let door = backend.object_tag(Namespace::Databases, backend.database);
        if backend.xact.locker().try_acquire(door, LockMode::RowExclusive, Owner::Transaction)?.is_none() {
            return Ok(());
        }
        let Needs { vacuum, analyze, wraparound, .. } = self.needs;
        let request = Request {
            vacuum: vacuum.then(|| Vacuum { prevents_wraparound: wraparound, ..Vacuum::default() }),
            analyze,
            verbose: false,
            on_busy: if wraparound { OnBusy::Wait } else { OnBusy::Fail },
            skips_database_stats: true,
        };
        let target = Target { oid: self.table.oid, written: None, is_child: false };
        maintenance::each_in_its_own_transactions(backend, &request, &[target]).await?;
        transaction::commit(backend).await
    }

    /// Returns the delay in milliseconds, and the limit. A table that sets either shares with no other worker.
    fn cost_delay(&self, settings: &VacuumSettings, workers: u32) -> (f64, u32) {
        let own_delay = self.table.number::<f64>("autovacuum_vacuum_cost_delay");
        let own_limit = self.table.number::<u32>("autovacuum_vacuum_cost_limit");
        let delay = own_delay.or(Some(settings.background_cost_delay).filter(|it| *it >= 0.0));
        let limit = own_limit.or(u32::try_from(settings.background_cost_limit).ok().filter(|it| *it > 0));
        let sharers = if own_delay.is_some() || own_limit.is_some() { 1 } else { workers };
        let delay = delay.unwrap_or(settings.cost.delay.as_secs_f64() * 1000.0);
        (if self.needs.haste { 0.0 } else { delay }, (limit.unwrap_or(settings.cost.limit) / sharers).max(1))
    }
}
