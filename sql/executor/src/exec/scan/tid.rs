//! Reads rows by their tids: a list, a range, or the row of a cursor.

use tuplock_base::{Oid, Result, Tid};
use tuplock_catalog::tree::Comparison;
use tuplock_planner::explain::Counter;
use tuplock_planner::{Probe, Program, Scan};
use tuplock_storage::{HeapScan, RowBuffer, Visibility};
use tuplock_types::Datum;

use super::{Site, table, values};
use crate::exec::load::Loader;
use crate::exec::{Output, required};
use crate::portal::Portals;

pub async fn list(out: Output<'_>, site: Site<'_>, scan: &Scan, probes: &[Probe]) -> Result<()> {
    let mut tids = Vec::new();
    for probe in probes {
        tids.extend(values(out.execution, probe).await?.iter().filter_map(as_tid));
    }
    tids.sort_unstable();
    tids.dedup();
    fetch(out, site, scan, &tids).await
}

pub async fn current_of(
    out: Output<'_>,
    (backend, view): Site<'_>,
    scan: &Scan,
    cursor: &str,
    named: Oid,
) -> Result<()> {
    let table = table(backend, scan)?;
    let current = Portals::of(backend).cursor(cursor)?.current_row(backend, named)?;
    let Some((_, tid)) = current.filter(|(oid, _)| *oid == scan.relation.oid) else { return Ok(()) };
    let latest = table.heap.latest_visible(&backend.xact, tid, &required(view)?.snapshot);
    fetch(out, (backend, view), scan, &[latest]).await
}

async fn fetch(out: Output<'_>, (backend, view): Site<'_>, scan: &Scan, tids: &[Tid]) -> Result<()> {
    let (execution, table) = (out.execution, table(backend, scan)?);
    let (visibility, mut buffer) = (Visibility::Snapshot(&required(view)?.snapshot), RowBuffer::default());
    for &tid in tids {
        execution.breathe().await?;
        out.count(Counter::PageVisits, u64::from(tid.page < table.heap.page_count()));
        if let Some(row) = table.heap.fetch(&backend.xact, table.facts(), tid, visibility, &mut buffer)? {
            Loader::new(execution, backend, scan).load(row);
            out.emit().await?;
        }
    }
    Ok(())
}

pub async fn range(
    out: Output<'_>,
    (backend, view): Site<'_>,
    scan: &Scan,
    bounds: &[(Comparison, Program)],
) -> Result<()> {
    let (execution, table) = (out.execution, table(backend, scan)?);
    let visibility = Visibility::Snapshot(&required(view)?.snapshot);
    // Tids are numbered here, so that a strict bound can be moved by one.
    let number = |tid: Tid| i64::from(tid.page) << u16::BITS | i64::from(tid.item);
    let (mut first, mut last) = (0, number(Tid { page: u32::MAX, item: u16::MAX }));
    for (comparison, bound) in bounds {
        let Some(bound) = as_tid(&execution.eval(bound).await?).map(number) else { return Ok(()) };
        let excluded = i64::from(!comparison.holds(std::cmp::Ordering::Equal));
        if !comparison.holds(std::cmp::Ordering::Less) {
            first = first.max(bound + excluded);
        }
        if !comparison.holds(std::cmp::Ordering::Greater) {
            last = last.min(bound - excluded);
        }
    }
    if first > last {
        return Ok(());
    }
    let pages = (first >> u16::BITS) as u32..=(last >> u16::BITS) as u32;
    let (mut rows, loader) = (HeapScan::of_pages(table.heap.clone(), pages), Loader::new(execution, backend, scan));
    while rows.next_page(&backend.xact, table.facts(), visibility).await? {
        out.count(Counter::PageVisits, 1);
        while let Some(row) = rows.next_on_page() {
            execution.breathe().await?;
            if (first..=last).contains(&number(row.tid)) {
                loader.load(row);
                out.emit().await?;
            }
        }
    }
    Ok(())
}

fn as_tid(value: &Datum) -> Option<Tid> {
    if let Datum::Tid(tid) = value { Some(*tid) } else { None }
}
