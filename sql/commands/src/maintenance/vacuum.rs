//! `VACUUM` of one table: its locks and settings. The work itself is [`Heap::vacuum`].

use std::rc::Rc;
use std::time::Duration;

use tuplock_backend::Backend;
use tuplock_base::{Error, Result};
use tuplock_catalog::{IndexState, Metric, Persistence, Relation, locks};
use tuplock_lockmgr::{ProcKind, WaitEvent};
use tuplock_storage::{Heap, Horizon, IndexCleanup, StatusFlag, VacuumOptions, VacuumReport};
use tuplock_types::parse_bool;

use super::{Request, Target, Vacuum, cluster};
use crate::counts;
use crate::lookup::full_name;
use crate::owner::as_owner;

/// How often a vacuum tries for the lock to shorten a table. It never queues, as all others would queue behind it.
const TRUNCATE_RETRIES: u32 = 100;
const TRUNCATE_PAUSE: Duration = Duration::from_millis(50);

/// Returns false if the table was skipped. The transaction must be new, and be committed next.
pub async fn table(backend: &Rc<Backend>, request: &Request, vacuum: &Vacuum, target: &Target<'_>) -> Result<bool> {
    if !vacuum.full {
        backend.participants().declare(StatusFlag::Vacuum);
    }
    let _snapshot = backend.hold_snapshot()?;
    let mode = if vacuum.full { locks::REWRITE } else { locks::VACUUM };
    let Some(table) = super::open(backend, request, target, "vacuum", mode).await? else { return Ok(false) };
    if let Some([toast, _]) =
        table.toast_oids().filter(|_| !vacuum.skips_toast && backend.proc.kind() == ProcKind::Client)
    {
        backend.lock_relation(toast, mode).await?;
    }
    if vacuum.skips_table || !table.has_heap() {
        return Ok(true);
    }
    let inform = |report: Error| request.verbose.then(|| backend.inform(report));
    if vacuum.full {
        inform(Error::notice(format!("vacuuming \"{}\"", full_name(backend, &table))));
        cluster::rewrite(backend, &table, None).await?.map(inform);
    } else {
        let inform = |message| _ = inform(Error::notice(message));
        let on_site = async |site: &Rc<Backend>| in_place(site, &table, vacuum, &inform).await;
        let reports = as_owner(backend, &table, backend.on_sites(on_site)).await?;
        counts::after_vacuum(backend, &table, &reports).await?;
    }
    Ok(true)
}

async fn in_place(
    backend: &Backend,
    table: &Relation,
    vacuum: &Vacuum,
    inform: &dyn Fn(String),
) -> Result<VacuumReport> {
    let (catalog, mut indexes) = (backend.catalog(), Vec::new());
    // An index that was once ready keeps its entries, which must not outlive their rows.
    let has_entries = |index: &Relation| backend.btree(index).is_ok_and(|it| it.entry_count() > 0);
    for (index, _) in catalog.indexes(table.oid).filter(|(own, it)| it.state >= IndexState::Ready || has_entries(own)) {
        backend.lock_relation(index.oid, locks::WRITE).await?;
        indexes.push(backend.btree(backend.catalog().open(index.oid)?)?);
    }
    let name = format!("{}.{}", catalog.name_of(backend.database), full_name(backend, table));
    inform(format!("{}vacuuming \"{name}\"", if vacuum.freeze { "aggressively " } else { "" }));
    let heap = backend.heap(table)?;
    let (before, started) = (heap.page_count(), backend.engine.clock.now());
    let report = heap.vacuum(&backend.xact, &indexes, options(backend, table, vacuum)).await?;
    let may_truncate = vacuum.truncate.or_else(|| parse_bool(table.option("vacuum_truncate")?));
    if report.worth_truncating && may_truncate.unwrap_or(backend.session.settings.values().vacuum.truncate) {
        inform(match truncate(backend, table, &heap).await? {
            true => format!("table \"{}\": truncated {before} to {} pages", table.name, heap.page_count()),
            false => format!("\"{}\": stopping truncate due to conflicting lock request", table.name),
        });
    }
    backend.session.count_maintenance(table.oid, [Metric::Vacuum, Metric::Autovacuum], started);
    let VacuumReport { removed_tuples, live_tuples, recently_dead_tuples, cleaned_indexes, .. } = report;
    inform(format!(
        "finished vacuuming \"{name}\": index scans: {}\n\
         pages: {} removed, {} remain, {before} scanned (100.00% of total), 0 eagerly scanned\n\
         tuples: {removed_tuples} removed, {} remain, {recently_dead_tuples} are dead but not yet removable",
        u8::from(cleaned_indexes),
        before.saturating_sub(heap.page_count()),
        heap.page_count(),
        live_tuples + recently_dead_tuples,
    ));
    Ok(report)
}

fn options(backend: &Backend, table: &Relation, vacuum: &Vacuum) -> VacuumOptions {
    let index_cleanup =
        vacuum.index_cleanup.unwrap_or(match table.option("vacuum_index_cleanup").and_then(parse_bool) {
            Some(true) => IndexCleanup::On,
            Some(false) => IndexCleanup::Off,
            None => IndexCleanup::Auto,
        });
    // Background vacuum visits the temporary tables of other sessions.
    let is_own = table.persistence == Persistence::Temporary && backend.proc.kind() == ProcKind::Client;
    let horizon = if is_own { Horizon::Own } else { Horizon::Shared };
    let settings = backend.session.settings.values().vacuum;
    if vacuum.freeze {
        return VacuumOptions { index_cleanup, horizon, cost: settings.cost, ..VacuumOptions::FREEZE };
    }
    let age = |option: &str, least: u32, most: u32| {
        let own = table.number(option).filter(|_| backend.proc.kind() == ProcKind::Autovacuum);
        // Without this cap, the next vacuum would be forced at once.
        u64::from(own.unwrap_or(least).min(most / 2))
    };
    VacuumOptions {
        freeze_min_age: age("autovacuum_freeze_min_age", settings.freeze_min_age, settings.freeze_max_age),
        multixact_freeze_min_age: age(
            "autovacuum_multixact_freeze_min_age",
            settings.multixact_freeze_min_age,
            settings.multixact_freeze_max_age,
        ),
        index_cleanup,
        horizon,
        cost: settings.cost,
        is_aggressive: vacuum.prevents_wraparound,
    }
}

/// Returns false if the table was never free. Background vacuum tries only once, as other tables wait for it.
async fn truncate(backend: &Backend, table: &Relation, heap: &Heap) -> Result<bool> {
    let mut retries = if backend.proc.kind() == ProcKind::Client { 0..TRUNCATE_RETRIES } else { 0..0 };
    while !backend.try_lock_relation(table.oid, locks::TRUNCATE)? {
        if retries.next().is_none() {
            return Ok(false);
        }
        backend.proc.wait(WaitEvent::VacuumTruncate, backend.engine.clock.sleep(TRUNCATE_PAUSE)).await?;
    }
    heap.truncate_empty_tail(&backend.xact);
    backend.unlock_relation(table.oid, locks::TRUNCATE);
    Ok(true)
}
