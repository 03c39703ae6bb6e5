//! `ANALYZE` of one table. The planner goes by a table's size alone, so that is all it measures.

use std::rc::Rc;

use tuplock_backend::Backend;
use tuplock_backend::durable::set_statistics;
use tuplock_base::{Error, Result, bail};
use tuplock_catalog::{IndexState, Metric, Relation, Statistics, locks};
use tuplock_executor::partition::lock_descendants;
use tuplock_storage::Census;

use super::{Request, Target};
use crate::lookup::full_name;
use crate::owner::as_owner;

/// The locks on the table last until the transaction ends.
pub async fn table(backend: &Rc<Backend>, request: &Request, target: &Target<'_>) -> Result<()> {
    let Some(table) = super::open(backend, request, target, "analyze", locks::VACUUM).await? else { return Ok(()) };
    let columns = target.written.map_or(&[][..], |it| &it.columns);
    let inform = |message: String| request.verbose.then(|| backend.inform(Error::notice(message)));
    let (name, catalog) = (full_name(backend, &table), backend.catalog());
    if !table.is_partitioned() {
        inform(format!("analyzing \"{name}\""));
    }
    check_columns(&table, columns)?;
    if table.has_heap() {
        let inform = |message| _ = inform(message);
        as_owner(backend, &table, backend.on_sites(&[&table], async |site| own_rows(site, &table, &inform).await))
            .await?;
    }
    if catalog.has_children(table.oid) {
        inform(format!("analyzing \"{name}\" inheritance tree"));
        tree(backend, &table).await?;
        inform(format!("finished analyzing table \"{}.{name}\"", catalog.name_of(backend.database)));
    }
    Ok(())
}

/// This waits for each child, even with `SKIP_LOCKED`.
async fn tree(backend: &Backend, table: &Relation) -> Result<()> {
    let (below, mut rows) = (lock_descendants(backend, table.oid, locks::SELECT).await?, 0);
    if table.is_partitioned() {
        for partition in below.iter().filter(|it| it.has_heap()) {
            for node in backend.stores().holders() {
                rows += node.heap(partition)?.analyze(&node.xact).await?.live;
            }
        }
        set_statistics(backend, table, Statistics { pages: 0, tuples: Some(rows as f64) })?;
    }
    Ok(())
}

async fn own_rows(backend: &Backend, table: &Relation, inform: &dyn Fn(String)) -> Result<()> {
    let catalog = backend.catalog();
    for (index, _) in catalog.indexes(table.oid).filter(|(_, index)| index.state >= IndexState::Ready) {
        backend.lock_relation(index.oid, locks::SELECT).await?;
    }
    let (heap, started) = (backend.heap(table)?, backend.engine.clock.now());
    let Census { live, dead } = heap.analyze(&backend.xact).await?;
    if live > 0 {
        // PostgreSQL now writes `pg_statistic`.
        backend.xact.assign_xid()?;
    }
    super::record_count(backend, table, &heap, live)?;
    backend.session.count_maintenance(table.oid, [Metric::Analyze, Metric::Autoanalyze], started);
    let (name, pages) = (&table.name, heap.page_count());
    inform(format!(
        "\"{name}\": scanned {pages} of {pages} pages, containing {live} live rows and {dead} dead rows; \
         {live} rows in sample, {live} estimated total rows"
    ));
    inform(format!("finished analyzing table \"{}.{}\"", catalog.name_of(backend.database), full_name(backend, table)));
    Ok(())
}

fn check_columns(table: &Relation, columns: &[String]) -> Result<()> {
    for (position, name) in columns.iter().enumerate() {
        table.require_column(name)?;
        if columns[..position].contains(name) {
            bail!(DUPLICATE_COLUMN, "column \"{name}\" of relation \"{}\" appears more than once", table.name);
        }
    }
    Ok(())
}
