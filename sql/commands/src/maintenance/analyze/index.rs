//! What the sample says of an index: how many rows it has, and the values of its expressions.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_analyze::sort_keys;
use tuplock_backend::Backend;
use tuplock_backend::catalog_row::CatalogRow;
use tuplock_base::Result;
use tuplock_catalog::{Coverage, Relation};
use tuplock_executor::RowExpressions;
use tuplock_types::{Datum, plain_size};

use super::column::{self, ColumnSample};
use super::sample::Sampled;
use crate::counts;

pub struct IndexSample {
    index: Arc<Relation>,
    columns: Vec<ColumnSample>,
    /// There is one for each of `columns`, and then the predicate.
    expressions: RowExpressions,
    is_partial: bool,
    /// How many rows of the sample the index has.
    rows: usize,
}

impl IndexSample {
    pub fn new(backend: &Backend, table: &Relation, index: Arc<Relation>, measures_keys: bool) -> Result<IndexSample> {
        let (catalog, definition) = (backend.catalog(), index.require_index()?);
        let (mut columns, mut exprs) = (Vec::new(), Vec::new());
        for (position, key) in definition.keys.iter().enumerate() {
            if !measures_keys || key.expr.as_row_column().is_some() {
                continue;
            }
            let collator = sort_keys::collator(&catalog, table, &key.expr, key.collation)?;
            if let Some(column) = ColumnSample::new(backend, position, &index.columns[position], key.expr.ty, collator)
            {
                columns.push(column);
                exprs.push(key.expr.clone());
            }
        }
        exprs.extend(definition.predicate.clone());
        let expressions = RowExpressions::new(backend, sort_keys::on_rows(&catalog, table, exprs)?)?;
        Ok(IndexSample { is_partial: definition.predicate.is_some(), index, columns, expressions, rows: 0 })
    }

    pub fn columns(&self) -> &[ColumnSample] {
        &self.columns
    }

    pub async fn add(&mut self, backend: &Rc<Backend>, row: &[Datum]) -> Result<()> {
        if self.is_partial && !self.expressions.eval(backend, self.columns.len(), row).await?.is_true() {
            return Ok(());
        }
        self.rows += 1;
        for (position, column) in self.columns.iter_mut().enumerate() {
            let value = self.expressions.eval(backend, position, row).await?;
            column.add(&value, plain_size(column.ty, &value));
        }
        Ok(())
    }

    pub async fn finish(self, backend: &Backend, table: Sampled) -> Result<()> {
        let total_rows = (self.rows as f64 / table.rows.max(1) as f64 * table.total_rows).ceil();
        let mut found = Vec::new();
        for column in self.columns.into_iter().filter(|_| self.rows > 0) {
            found.push((column.position, column.finish(&backend.proc, total_rows).await?));
        }
        column::store(backend, &self.index, Coverage::Own, found)?;
        CatalogRow::of_relation(self.index.oid).await_in_place(backend).await?;
        counts::set_for_index(backend, &self.index, total_rows)
    }
}
