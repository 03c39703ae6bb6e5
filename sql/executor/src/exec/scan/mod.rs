//! Reads a relation: in sequence, by tid, or through an index.

mod bitmap;
mod index;
mod interval;
mod sample;
mod search;
#[cfg(test)]
mod tests;
mod tid;

use std::rc::Rc;

use smallvec::{SmallVec, smallvec};
use tuplock_backend::catalog_row::CatalogRow;
use tuplock_backend::counted_work::Counted;
use tuplock_backend::system::rows_of;
use tuplock_backend::{Backend, ReadView, Search};
use tuplock_base::{Error, Result, error};
use tuplock_catalog::RelationKind;
use tuplock_catalog::tree::SystemColumn;
use tuplock_planner::explain::Counter;
use tuplock_planner::{Access, Probe, Scan};
use tuplock_settings::IsolationLevel;
use tuplock_storage::{HeapScan, HeapVisit, Visibility};
use tuplock_types::Datum;

use super::load::Loader;
use super::{Execution, Output, Rows, motion, required};
use crate::table::Table;

/// Most lookups are of one value.
type Few<T> = SmallVec<[T; 1]>;

pub fn open<'a>(out: Output<'a>, scan: &'a Scan) -> Rows<'a> {
    match &out.execution.backend {
        _ if !scan.relation.has_heap() => Rows::new(computed(out, scan)),
        backend if backend.is_distributed() => Rows::new(motion::gather(out, scan)),
        backend => stored(out, scan, backend, out.execution.view.as_ref()),
    }
}

/// The node whose heap is read, and what is seen there.
type Site<'a> = (&'a Backend, Option<&'a ReadView>);

pub fn stored<'a>(out: Output<'a>, scan: &'a Scan, backend: &'a Backend, view: Option<&'a ReadView>) -> Rows<'a> {
    let site = (backend, view);
    let by_index = |search, direction, visit| Rows::new(index::run(out, site, scan, (search, direction), visit));
    match &scan.access {
        Access::Sequential | Access::Keys(..) => Rows::new(sequential(out, site, scan)),
        Access::Sample(it) => Rows::new(sample::run(out, site, scan, it)),
        Access::Tids(probes) => Rows::new(tid::list(out, site, scan, probes)),
        Access::TidRange(bounds) => Rows::new(tid::range(out, site, scan, bounds)),
        Access::CurrentOf(cursor, table) => Rows::new(tid::current_of(out, site, scan, cursor, *table)),
        Access::Index(search, direction) => by_index(search, *direction, HeapVisit::Always),
        Access::IndexOnly(search, direction) => by_index(search, *direction, HeapVisit::UnlessAllVisible),
        Access::Bitmap(bitmap) => Rows::new(bitmap::run(out, site, scan, bitmap)),
    }
}

async fn computed(out: Output<'_>, scan: &Scan) -> Result<()> {
    let (execution, mut identity) = (out.execution, None);
    let rows = match &scan.relation.kind {
        RelationKind::System(system) => {
            let keys = match &scan.access {
                Access::Keys(key, probe) => Some((*key, values(execution, probe).await?.into_vec())),
                _ => None,
            };
            let columns = execution.shared.layout.columns(scan.source).iter().map(|it| it.0);
            let reads_tid = columns.clone().any(|it| it == SystemColumn::Ctid.position());
            identity = CatalogRow::identity(system).filter(|_| reads_tid);
            let columns = columns.chain(identity.into_iter().flat_map(|(oid, number)| number.into_iter().chain([oid])));
            let snapshot = execution.view.as_ref().map(|view| &view.snapshot);
            rows_of(system, &Search::new(&execution.backend, snapshot, columns, keys))?
        }
        RelationKind::Sequence(sequence) => {
            let counter = *sequence.counter.lock();
            vec![vec![counter.last_value.into(), counter.log_count.into(), counter.is_called.into()]]
        }
        _ => Vec::new(),
    };
    for mut row in rows {
        execution.breathe().await?;
        let tid = identity.and_then(|it| CatalogRow::tid_of(it, &row));
        execution.fill(scan.source, |column| match SystemColumn::at(column) {
            Some(SystemColumn::Ctid) => tid.map_or(Datum::Null, Datum::Tid),
            Some(SystemColumn::TableOid) => scan.relation.oid.into(),
            _ => row.get_mut(column).map_or(Datum::Null, |value| std::mem::replace(value, Datum::Null)),
        });
        out.emit().await?;
    }
    Ok(())
}

fn table<'a>(backend: &'a Backend, scan: &'a Scan) -> Result<Table<'a>> {
    let relation = &scan.relation;
    if let RelationKind::MaterializedView { populated: false, .. } = relation.kind {
        let error =
            error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "materialized view \"{}\" has not been populated", relation.name);
        return Err(error.hint("Use the REFRESH MATERIALIZED VIEW command."));
    }
    Table::open(backend, relation)
}

async fn sequential(out: Output<'_>, (backend, view): Site<'_>, scan: &Scan) -> Result<()> {
    let (execution, table) = (out.execution, table(backend, scan)?);
    let visibility = Visibility::Snapshot(&required(view)?.snapshot);
    if let Some(index) = &scan.passed_over
        && backend.session.settings.transaction().isolation == IsolationLevel::Serializable
    {
        let what = format!("a serializable search of \"{}\", which is not a B-tree", index.name);
        return Err(Error::unsupported(what).detail("Reading the table instead would take a wider predicate lock."));
    }
    let (mut rows, mut counted) = (HeapScan::new(table.heap.clone()), Counted::scan(backend, scan.relation.oid));
    let loader = Loader::new(execution, backend, scan);
    let test = out.filter.first().and_then(|first| execution.as_integer_test(first)).filter(|it| loader.can_apply(it));
    let (untested, proc) = (&out.filter[usize::from(test.is_some())..], &*execution.backend.proc);
    while rows.next_page(&backend.xact, table.facts(), visibility).await? {
        counted.pages += 1;
        out.count(Counter::PageVisits, 1);
        while loader.load_next(&mut rows, test.as_ref(), &mut counted.rows) {
            proc.breathe().await?;
            if untested.is_empty() || execution.passes(untested).await? {
                out.offer().await;
            }
        }
    }
    Ok(())
}

/// The values that a probe looks for, in ascending order.
pub async fn values(execution: &Rc<Execution>, probe: &Probe) -> Result<Few<Datum>> {
    let mut values: Few<Datum> = match probe {
        Probe::Null => return Ok(smallvec![Datum::Null]),
        Probe::Value(value) => smallvec![execution.eval(value).await?],
        Probe::AnyOf(array) => match execution.eval(array).await? {
            Datum::Array(array) => array.values().into(),
            _ => Few::new(),
        },
    };
    values.retain(|value| !value.is_null());
    values.sort_unstable();
    values.dedup();
    Ok(values)
}
