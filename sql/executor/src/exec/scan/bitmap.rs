//! Bitmap scans: the tids of all matching entries first, then their rows in the heap's order.

use std::rc::Rc;

use tuplock_backend::counted_work::Counted;
use tuplock_base::{Result, Tid};
use tuplock_planner::explain::{Counter, Meter};
use tuplock_planner::{Bitmap, IndexSearch, Scan};
use tuplock_storage::{RowBuffer, ScanDirection, Visibility, sort_distinct_by};

use super::index::{self, Sought};
use super::{Site, table};
use crate::exec::load::Loader;
use crate::exec::{Execution, Output, required};
use crate::table::Table;

pub async fn run(out: Output<'_>, (backend, view): Site<'_>, scan: &Scan, bitmap: &Bitmap) -> Result<()> {
    let (execution, table) = (out.execution, table(backend, scan)?);
    let visibility = Visibility::Snapshot(&required(view)?.snapshot);
    for search in scan.searches() {
        index::lock(backend, scan, search).await?;
    }
    let mut builder = Builder { execution, table: &table, visibility, is_lossy: false };
    let roots = builder.roots(bitmap).await?;
    let (loader, mut buffer) = (Loader::new(execution, backend, scan), RowBuffer::default());
    for on_page in roots.chunk_by(|a, b| a.page == b.page) {
        execution.breathe().await?;
        out.count(Counter::HeapBlocks, 1);
        out.count(Counter::PageVisits, 1);
        table.heap.fetch_from_roots(&backend.xact, table.facts(), on_page, visibility, &mut buffer)?;
        for row in buffer.iter() {
            execution.breathe().await?;
            loader.load(row);
            if !builder.is_lossy || index::recheck(out, scan).await? {
                out.emit().await?;
            }
        }
    }
    Ok(())
}

/// A bitmap is a sorted list of the roots of HOT chains.
struct Builder<'a> {
    execution: &'a Rc<Execution>,
    table: &'a Table<'a>,
    visibility: Visibility<'a>,
    /// Whether some search has found more than it was asked for.
    is_lossy: bool,
}

impl Builder<'_> {
    async fn roots(&mut self, bitmap: &Bitmap) -> Result<Vec<Tid>> {
        let Some(meters) = self.execution.home().meters.get() else { return self.build(bitmap, None).await };
        let (meter, clock) = (meters.of_bitmap(bitmap), &self.execution.backend.engine.clock);
        let started = clock.now();
        let roots = self.build(bitmap, Some(&meter)).await?;
        let spent = (clock.now().unix_micros() - started.unix_micros()).max(0) as u64;
        [(Counter::Loops, 1), (Counter::StartupTime, spent), (Counter::TotalTime, spent)]
            .into_iter()
            .for_each(|(counter, amount)| meter.add(counter, amount));
        Ok(roots)
    }

    async fn build(&mut self, bitmap: &Bitmap, meter: Option<&Meter>) -> Result<Vec<Tid>> {
        let mut roots = Vec::new();
        match bitmap {
            Bitmap::Index(search, _) => self.search(search, &mut roots, meter).await?,
            Bitmap::Or(parts, _) => {
                for part in parts {
                    roots.append(&mut Box::pin(self.roots(part)).await?);
                }
            }
            Bitmap::And(parts, _) => return Box::pin(self.intersection(parts)).await,
        }
        sort_distinct_by(&self.table.backend.proc, &mut roots, Ord::cmp).await?;
        roots.dedup();
        Ok(roots)
    }

    /// Once nothing is left, the other indexes are not searched.
    async fn intersection(&mut self, parts: &[Bitmap]) -> Result<Vec<Tid>> {
        let Some((first, others)) = parts.split_first() else { return Ok(Vec::new()) };
        let mut roots = self.roots(first).await?;
        for part in others {
            if roots.is_empty() {
                break;
            }
            let mut allowed = self.roots(part).await?.into_iter().peekable();
            roots.retain(|root| {
                while allowed.next_if(|other| other < root).is_some() {}
                allowed.peek() == Some(root)
            });
        }
        Ok(roots)
    }

    async fn search(&mut self, search: &IndexSearch, roots: &mut Vec<Tid>, meter: Option<&Meter>) -> Result<()> {
        let Some(mut sought) = Sought::evaluate(self.execution, search).await? else { return Ok(()) };
        self.is_lossy |= sought.is_lossy();
        let (table, mut counted) = (self.table, Counted::scan(self.table.backend, search.index.oid));
        let mut entries = sought.scan(table, search, ScanDirection::Forward)?;
        entries.collect_roots(&table.backend.xact, table.facts(), self.visibility, roots).await?;
        counted.rows = roots.len() as i64;
        if let Some(meter) = meter {
            meter.add(Counter::Rows, roots.len() as u64);
            index::report(meter, entries.counts, &mut Default::default());
        }
        Ok(())
    }
}
