//! Index scans and index-only scans, and the start of any search of an index.

use std::rc::Rc;

use tuplock_backend::Backend;
use tuplock_backend::counted_work::Counted;
use tuplock_base::Result;
use tuplock_catalog::IndexKey;
use tuplock_catalog::relation::index_facts;
use tuplock_catalog::tree::Comparison;
use tuplock_planner::explain::{Counter, Meter};
use tuplock_planner::{IndexCondition, IndexSearch, KeyTest, Scan};
use tuplock_storage::{Entry, HeapVisit, IndexScan, KeyFilter, ScanCounts, ScanDirection, Visibility};
use tuplock_types::{Datum, key};

use super::interval::past;
use super::search::Search;
use super::{Site, table};
use crate::exec::load::Loader;
use crate::exec::{Execution, Output, required};
use crate::table::{KeyFormat, Table};

/// What a search looks for, once its values are known.
pub struct Sought {
    range: (Entry, Entry),
    filter: Option<Box<Search>>,
}

impl Sought {
    /// Returns `None` if no entry can match.
    pub async fn evaluate(execution: &Rc<Execution>, search: &IndexSearch) -> Result<Option<Sought>> {
        let keys = search.index.as_index().map_or(&[][..], |index| &index.keys);
        let fixes_key =
            |(at, it): (usize, &IndexCondition)| it.key == at && matches!(it.test, KeyTest::Compare(Comparison::Eq, _));
        if !search.conditions.iter().enumerate().all(fixes_key) {
            return Box::pin(Sought::evaluate_any(execution, search, keys)).await;
        }
        // Most searches are lookups of one value for each leading key.
        let mut prefix = Vec::with_capacity(32);
        for (condition, key) in search.conditions.iter().zip(keys) {
            let KeyTest::Compare(_, value) = &condition.test else { continue };
            match execution.eval(value).await? {
                Datum::Null => return Ok(None),
                value => key::encode(&value, key.order, &mut prefix),
            }
        }
        Ok(Some(Sought { range: (Entry::from_slice(&prefix), past(&prefix)), filter: None }))
    }

    async fn evaluate_any(execution: &Rc<Execution>, plan: &IndexSearch, keys: &[IndexKey]) -> Result<Option<Sought>> {
        let last_key = |condition: &IndexCondition| match &condition.test {
            KeyTest::Row(_, members) => members.iter().map(|it| it.0).max().unwrap_or(condition.key),
            _ => condition.key,
        };
        let tested = plan.conditions.iter().map(last_key).max().map_or(0, |last| last + 1);
        let mut search = Search::new(keys.iter().take(tested).map(|key| key.order));
        for IndexCondition { key, test, .. } in &plan.conditions {
            match test {
                KeyTest::Compare(comparison, value) => {
                    search.compare(*key, *comparison, &[execution.eval(value).await?])
                }
                KeyTest::Any(comparison, array) => {
                    let array = execution.eval(array).await?;
                    search.compare(*key, *comparison, array.non_null().map_or(&[], |it| it.as_array().values()));
                }
                KeyTest::Null => search.require_null(*key),
                KeyTest::NotNull => search.require_not_null(*key),
                KeyTest::Row(comparison, members) => {
                    let mut values = Vec::new();
                    for (position, value) in members {
                        values.push((*position, execution.eval(value).await?));
                    }
                    search.compare_row(*comparison, &values);
                }
            }
        }
        let Some(range) = search.range() else { return Ok(None) };
        if search.is_one_range() {
            return Ok(Some(Sought { range, filter: None }));
        }
        if tested > 1 {
            let format = KeyFormat::new(&execution.backend.catalog(), &plan.index)?;
            search.set_layouts(|position| format.layout(position));
        }
        Ok(Some(Sought { range, filter: Some(Box::new(search)) }))
    }

    /// Whether the rows that it finds must be tested again.
    pub fn is_lossy(&self) -> bool {
        self.filter.as_ref().is_some_and(|it| it.is_lossy())
    }

    pub fn scan(&mut self, table: &Table<'_>, search: &IndexSearch, direction: ScanDirection) -> Result<IndexScan<'_>> {
        let index = (table.backend.btree(&search.index)?, index_facts(&search.index));
        let filter = self.filter.as_deref().map(|it| it as &dyn KeyFilter);
        Ok(IndexScan::new(index, table.heap.clone(), std::mem::take(&mut self.range), filter, direction))
    }
}

/// A plan that is used again has not been past the planner, which locks all indexes.
pub fn lock(backend: &Backend, scan: &Scan, search: &IndexSearch) -> impl Future<Output = Result<()>> {
    backend.lock_relation(search.index.oid, scan.mode)
}

pub async fn run(
    out: Output<'_>,
    (backend, view): Site<'_>,
    scan: &Scan,
    (search, direction): (&IndexSearch, ScanDirection),
    visit: HeapVisit,
) -> Result<()> {
    let (execution, table) = (out.execution, table(backend, scan)?);
    let visibility = Visibility::Snapshot(&required(view)?.snapshot);
    lock(backend, scan, search).await?;
    let Some(mut sought) = Sought::evaluate(execution, search).await? else { return Ok(()) };
    let (is_lossy, loader) = (sought.is_lossy(), Loader::new(execution, backend, scan));
    let mut entries = sought.scan(&table, search, direction)?;
    let mut counted = Counted::scan(backend, search.index.oid);
    let mut reported = ScanCounts::default();
    loop {
        let is_found = entries.advance(&backend.xact, table.facts(), visibility, visit).await?;
        out.meter.into_iter().for_each(|meter| report(meter, entries.counts, &mut reported));
        let Some(row) = entries.row().filter(|_| is_found) else { return Ok(()) };
        counted.rows += 1;
        loader.load(row);
        if !is_lossy || Box::pin(recheck(out, scan)).await? {
            out.emit().await?;
        }
    }
}

/// Tests the row in the frame, which a lossy search has found.
pub async fn recheck(out: Output<'_>, scan: &Scan) -> Result<bool> {
    let passes = out.execution.passes(&scan.conditions).await?;
    out.count(Counter::RemovedByRecheck, u64::from(!passes));
    Ok(passes)
}

/// Adds the work that has been done since it was last reported.
pub fn report(meter: &Meter, done: ScanCounts, reported: &mut ScanCounts) {
    meter.add(Counter::IndexSearches, done.searches - reported.searches);
    meter.add(Counter::HeapFetches, done.heap_fetches - reported.heap_fetches);
    meter.add(Counter::PageVisits, done.pages - reported.pages);
    *reported = done;
}
