//! Reads a relation: in sequence, by tid, or through an index.

use std::ops::Bound::{self, Excluded, Included};
use std::rc::Rc;

use smallvec::{SmallVec, smallvec};
use tuplock_backend::counting::Counted;
use tuplock_backend::system::rows_of;
use tuplock_backend::{Backend, ReadView, Search};
use tuplock_base::{Error, Oid, Result, error};
use tuplock_catalog::RelationKind;
use tuplock_catalog::relation::index_facts;
use tuplock_catalog::tree::{Comparison, Order, SystemColumn};
use tuplock_planner::{Access, Bitmap, IndexSearch, KeyTest, Probe, Scan};
use tuplock_settings::IsolationLevel;
use tuplock_storage::{HeapScan, IndexScan, RowBuffer, ScanDirection, Visibility, sort_distinct_by};
use tuplock_types::{Datum, key};

use super::load::Loader;
use super::{Execution, Output, Rows, motion, required};
use crate::portal::Portals;
use crate::table::Table;

type Key = Vec<u8>;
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
    match &scan.access {
        Access::Sequential | Access::Keys(..) => Rows::new(sequential(out, site, scan)),
        Access::Tids(probes) => Rows::new(by_tid(out, site, scan, &probes[0])),
        Access::CurrentOf(cursor, table) => Rows::new(by_cursor(out, site, scan, cursor, *table)),
        Access::Index(search, direction) | Access::IndexOnly(search, direction) => {
            Rows::new(by_index(out, site, scan, search, *direction))
        }
        Access::Bitmap(Bitmap::Index(search, _)) => {
            Rows::new(by_index(out, site, scan, search, ScanDirection::Forward))
        }
        Access::Bitmap(_) | Access::TidRange(_) => Rows::new(async { Err(Error::unsupported("this kind of scan")) }),
    }
}

async fn computed(out: Output<'_>, scan: &Scan) -> Result<()> {
    let execution = out.execution;
    let rows = match &scan.relation.kind {
        RelationKind::System(system) => {
            let keys = match &scan.access {
                Access::Keys(key, probe) => Some((*key, values(execution, probe).await?.into_vec())),
                _ => None,
            };
            let columns = execution.shared.layout.columns(scan.source).iter().map(|it| it.0);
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
        execution.fill(scan.source, |column| match SystemColumn::at(column) {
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
        while loader.load_next(&mut rows, test.as_ref(), &mut counted.rows) {
            proc.breathe().await?;
            if untested.is_empty() || execution.passes(untested).await? {
                out.offer().await;
            }
        }
    }
    Ok(())
}

async fn by_tid(out: Output<'_>, (backend, view): Site<'_>, scan: &Scan, probe: &Probe) -> Result<()> {
    let (execution, table) = (out.execution, table(backend, scan)?);
    let visibility = Visibility::Snapshot(&required(view)?.snapshot);
    let mut buffer = RowBuffer::default();
    for tid in values(execution, probe).await? {
        let Datum::Tid(tid) = tid else { continue };
        if let Some(row) = table.heap.fetch(&backend.xact, table.facts(), tid, visibility, &mut buffer)? {
            Loader::new(execution, backend, scan).load(row);
            out.emit().await?;
        }
    }
    Ok(())
}

async fn by_cursor(out: Output<'_>, (backend, view): Site<'_>, scan: &Scan, cursor: &str, named: Oid) -> Result<()> {
    let (execution, table) = (out.execution, table(backend, scan)?);
    let visibility = Visibility::Snapshot(&required(view)?.snapshot);
    let (snapshot, mut buffer) = (&required(view)?.snapshot, RowBuffer::default());
    let current = Portals::of(backend).cursor(cursor)?.current_row(backend, named)?;
    let Some((_, tid)) = current.filter(|(oid, _)| *oid == scan.relation.oid) else { return Ok(()) };
    let tid = table.heap.latest_visible(&backend.xact, tid, snapshot);
    if let Some(row) = table.heap.fetch(&backend.xact, table.facts(), tid, visibility, &mut buffer)? {
        Loader::new(execution, backend, scan).load(row);
        out.emit().await?;
    }
    Ok(())
}

async fn by_index(
    out: Output<'_>,
    (backend, view): Site<'_>,
    scan: &Scan,
    access: &IndexSearch,
    direction: ScanDirection,
) -> Result<()> {
    let (execution, table) = (out.execution, table(backend, scan)?);
    let visibility = Visibility::Snapshot(&required(view)?.snapshot);
    // A plan that is used again has not been past the planner, which locks all indexes.
    backend.lock_relation(access.index.oid, scan.mode).await?;
    let mut ranges = ranges(execution, access).await?;
    if direction == ScanDirection::Backward {
        ranges.reverse();
    }
    let (btree, mut roots) = (backend.btree(&access.index)?, Vec::new());
    let mut entries = IndexScan::new(btree, index_facts(&access.index), table.heap.clone(), direction);
    let mut counted = Counted::scan(backend, access.index.oid);
    for (lower, upper) in &ranges {
        execution.breathe().await?;
        entries.seek(lower.as_ref().map(Vec::as_slice), upper.as_ref().map(Vec::as_slice));
        if let Access::Bitmap(_) = scan.access {
            while let Some(root) = entries.next_root(&backend.xact, table.facts(), visibility)? {
                execution.breathe().await?;
                roots.push(root);
            }
            continue;
        }
        while let Some(row) = entries.next(&backend.xact, table.facts(), visibility).await? {
            counted.rows += 1;
            Loader::new(execution, backend, scan).load(row);
            out.emit().await?;
        }
    }
    sort_distinct_by(&backend.proc, &mut roots, Ord::cmp).await?;
    roots.dedup();
    let mut buffer = RowBuffer::default();
    for root in roots {
        execution.breathe().await?;
        if let Some(row) = table.heap.fetch_from_root(&backend.xact, table.facts(), root, visibility, &mut buffer)? {
            counted.rows += 1;
            Loader::new(execution, backend, scan).load(row);
            out.emit().await?;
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

/// The stretches of the index to read, in its order.
async fn ranges(execution: &Rc<Execution>, access: &IndexSearch) -> Result<Few<(Bound<Key>, Bound<Key>)>> {
    let keys = access.index.as_index().map_or(&[][..], |index| &index.keys);
    let mut prefixes: Few<Key> = smallvec![Key::new()];
    let (mut equal, mut lower, mut upper) = (Few::new(), None, None);
    for condition in &access.conditions {
        match &condition.test {
            KeyTest::Compare(Comparison::Eq, value) => equal.push(Probe::Value(value.clone())),
            KeyTest::Any(Comparison::Eq, array) => equal.push(Probe::AnyOf(array.clone())),
            KeyTest::Null => equal.push(Probe::Null),
            KeyTest::Compare(it @ (Comparison::Gt | Comparison::Ge), value) => {
                lower = Some((value, *it == Comparison::Ge))
            }
            KeyTest::Compare(it, value) => upper = Some((value, *it == Comparison::Le)),
            _ => return Err(Error::unsupported("this index condition")),
        }
    }
    for (probe, key) in equal.iter().zip(keys) {
        let values = values(execution, probe).await?;
        for prefix in std::mem::take(&mut prefixes) {
            values.iter().for_each(|value| prefixes.push(extended(&prefix, value, key.order)));
        }
    }
    prefixes.sort_unstable();
    let Some(key) = keys.get(equal.len()).filter(|_| lower.is_some() || upper.is_some()) else {
        return Ok(prefixes.into_iter().map(|prefix| (Included(prefix.clone()), Included(prefix))).collect());
    };
    let mut limits = Vec::new();
    for bound in if key.order.descending { [&upper, &lower] } else { [&lower, &upper] } {
        limits.push(match bound {
            Some((value, inclusive)) => match execution.eval(value).await? {
                Datum::Null => return Ok(Few::new()),
                value => Some((value, *inclusive)),
            },
            None => None,
        });
    }
    let bound = |prefix: &[u8], limit: &Option<(Datum, bool)>| match limit {
        Some((value, true)) => Included(extended(prefix, value, key.order)),
        Some((value, false)) => Excluded(extended(prefix, value, key.order)),
        None => Included([prefix, &[key::NOT_NULL]].concat()),
    };
    Ok(prefixes.iter().map(|prefix| (bound(prefix, &limits[0]), bound(prefix, &limits[1]))).collect())
}

fn extended(prefix: &[u8], value: &Datum, order: Order) -> Key {
    let mut key = Vec::with_capacity(prefix.len() + 16);
    key.extend_from_slice(prefix);
    key::encode(value, order, &mut key);
    key
}
