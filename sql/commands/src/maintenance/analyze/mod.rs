//! `ANALYZE` of one table: which columns and indexes it measures, and where the results go.
//!
//! A table's own rows are sampled first, and then those of its whole tree if it has children. The counts in `pg_class`
//! change at once, and the statistics of the columns when the transaction commits.

mod arrays;
mod column;
mod extended;
mod frequencies;
mod index;
mod ranges;
mod sample;

use std::rc::Rc;
use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_backend::catalog_row::CatalogRow;
use tuplock_base::{Error, Result, bail};
use tuplock_catalog::{ColumnDefault, Coverage, IndexState, Metric, NameScope, Relation, Statistics, locks};
use tuplock_executor::partition::lock_descendants;
use tuplock_types::stored_widths;

use self::column::ColumnSample;
use self::extended::ExtendedSample;
use self::index::IndexSample;
use self::sample::{Sampled, Sampler};
use super::{Request, Target};
use crate::counts;
use crate::lookup::full_name;
use crate::owner::as_owner;

/// The sample has this many rows for each unit of the highest statistics target.
const ROWS_PER_TARGET: usize = 300;
const FEWEST_ROWS: usize = 100;

struct Analysis<'a> {
    backend: &'a Rc<Backend>,
    table: &'a Arc<Relation>,
    /// The columns that the statement names. With none, it means all, and the expressions of indexes too.
    named: &'a [String],
    is_verbose: bool,
}

/// The locks on the table last until the transaction ends.
pub async fn table(backend: &Rc<Backend>, request: &Request, target: &Target<'_>) -> Result<()> {
    let Some(table) = super::open(backend, request, target, "analyze", locks::VACUUM).await? else { return Ok(()) };
    let named = target.written.map_or(&[][..], |it| &it.columns);
    let analysis = Analysis { backend, table: &table, named, is_verbose: request.verbose };
    let (name, catalog) = (full_name(backend, &table), backend.catalog());
    let finished = format!("finished analyzing table \"{}.{name}\"", catalog.name_of(backend.database));
    if !table.is_partitioned() {
        analysis.inform(format!("analyzing \"{name}\""));
    }
    check_columns(&table, named)?;
    if table.has_heap() {
        as_owner(backend, &table, Box::pin(analysis.own_rows())).await?;
        analysis.inform(finished.clone());
    }
    if catalog.has_children(table.oid) {
        analysis.inform(format!("analyzing \"{name}\" inheritance tree"));
        Box::pin(analysis.tree()).await?;
        analysis.inform(finished);
    }
    Ok(())
}

impl Analysis<'_> {
    async fn own_rows(&self) -> Result<()> {
        let (backend, table, started) = (self.backend, self.table, self.backend.engine.clock.now());
        let ready = |catalog: &tuplock_catalog::Catalog| -> Vec<Arc<Relation>> {
            catalog.indexes(table.oid).filter(|(_, it)| it.state >= IndexState::Ready).map(|it| it.0.clone()).collect()
        };
        let lock_indexes = async |site: &Rc<Backend>| {
            for index in ready(&site.catalog()) {
                site.lock_relation(index.oid, locks::SELECT).await?;
            }
            Ok(())
        };
        backend.on_sites(lock_indexes).await?;
        let sample_of = |index| IndexSample::new(backend, table, index, self.named.is_empty());
        let mut indexes = ready(&backend.catalog()).into_iter().map(sample_of).collect::<Result<Vec<_>>>()?;
        let sampled = self.measure(Coverage::Own, std::slice::from_ref(table), &mut indexes).await?;
        CatalogRow::of_relation(table.oid).await_in_place(backend).await?;
        counts::set_for_table(backend, table, sampled.total_rows).await?;
        for index in indexes {
            index.finish(backend, sampled).await?;
        }
        for node in backend.stores().holders().filter(|_| self.named.is_empty()) {
            node.heap(table)?.note_analyzed();
        }
        backend.session.count_maintenance(table.oid, [Metric::Analyze, Metric::Autoanalyze], started);
        Ok(())
    }

    /// This waits for each child, even with `SKIP_LOCKED`.
    async fn tree(&self) -> Result<()> {
        let (backend, table) = (self.backend, self.table);
        let mut members = vec![table.clone()];
        members.extend(lock_descendants(backend, table.oid, locks::SELECT).await?);
        members.retain(|it| it.has_heap() && !backend.is_temporary_of_another(it));
        let sampled = self.measure(Coverage::Inherited, &members, &mut []).await?;
        if table.is_partitioned() {
            CatalogRow::of_relation(table.oid).await_in_place(backend).await?;
            counts::set(backend, table, Statistics::counted(0, sampled.total_rows))?;
        }
        Ok(())
    }

    /// Samples `members`, and stores the statistics of the columns. An empty sample leaves the old ones.
    async fn measure(
        &self,
        coverage: Coverage,
        members: &[Arc<Relation>],
        indexes: &mut [IndexSample],
    ) -> Result<Sampled> {
        let (backend, table, mut columns) = (self.backend, self.table, self.columns());
        let targets = columns.iter().chain(indexes.iter().flat_map(IndexSample::columns)).map(|it| it.target);
        let mut objects = ExtendedSample::all(backend, table, self.named)?;
        let wanted = targets
            .chain(objects.iter().map(|it| it.target))
            .map(|target| target * ROWS_PER_TARGET)
            .fold(FEWEST_ROWS, usize::max);
        let types: Vec<_> = table.columns.iter().map(|it| it.ty).collect();
        let sampler = Sampler { backend, table, inform: &|message| self.inform(message) };
        let add = async |row: &[tuplock_types::Datum]| {
            let widths = stored_widths(&types, row);
            columns.iter_mut().for_each(|it| it.add(&row[it.position], widths[it.position]));
            for index in &mut *indexes {
                index.add(backend, row).await?;
            }
            for object in &mut objects {
                object.add(backend, row).await?;
            }
            Ok(())
        };
        let sampled = sampler.run(members, wanted, add).await?;
        let option = if coverage == Coverage::Own { "n_distinct" } else { "n_distinct_inherited" };
        let mut found = Vec::new();
        for column in columns.into_iter().filter(|_| sampled.rows > 0) {
            let position = column.position;
            let mut statistics = column.finish(&backend.proc, sampled.total_rows).await?;
            let declared = table.columns[position].options.iter().find(|(name, _)| name == option);
            let declared = declared.and_then(|(_, value)| value.trim().parse().ok()).filter(|it| *it != 0.0);
            statistics.distinct = declared.unwrap_or(statistics.distinct);
            found.push((position, statistics));
        }
        column::store(backend, table, coverage, found)?;
        for object in objects.into_iter().filter(|_| sampled.rows > 0) {
            object.finish(backend, coverage, sampled.total_rows).await?;
        }
        Ok(sampled)
    }

    fn columns(&self) -> Vec<ColumnSample> {
        let wanted = self.table.live_columns().filter(|(_, it)| {
            (self.named.is_empty() || self.named.contains(&it.name))
                && !matches!(it.default, Some(ColumnDefault::Virtual(_)))
        });
        let sample_of = |(position, it): (usize, &tuplock_catalog::Column)| {
            let collator = self.backend.catalog().collator(it.ty, it.collation());
            ColumnSample::new(self.backend, position, it, it.ty, collator)
        };
        wanted.filter_map(sample_of).collect()
    }

    fn inform(&self, message: String) {
        if self.is_verbose {
            self.backend.inform(Error::notice(message));
        }
    }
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
