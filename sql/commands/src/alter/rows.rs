//! The one pass over a table's rows, which verifies them and may rewrite them.
//!
//! It reads the latest committed rows, whatever the isolation level. A rewrite stores them as this transaction's own,
//! so an older snapshot that first reads the table afterwards finds it empty, as on PostgreSQL.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_analyze::sort_keys;
use tuplock_backend::Backend;
use tuplock_base::{Error, Result, error};
use tuplock_catalog::tree::Expr;
use tuplock_catalog::{ColumnDefault, ConstraintKind, Policy, Relation};
use tuplock_executor::RowExpressions;
use tuplock_executor::table::Table;
use tuplock_storage::{HeapScan, Visibility};
use tuplock_types::Datum;

use super::plan::{Plan, Work};
use crate::table::column;
use crate::truncate;

pub async fn verify(backend: &Rc<Backend>, before: &Arc<Relation>, plan: &Plan) -> Result<()> {
    let after = backend.catalog().open(before.oid)?.clone();
    backend.on_sites(async |site| each_row(site, before, &after, plan, async |_| Ok(())).await).await.map(drop)
}

pub async fn rewrite(backend: &Rc<Backend>, before: &Arc<Relation>, plan: &Plan) -> Result<()> {
    let after = backend.catalog().open(before.oid)?.clone();
    if after.distribution.is_some()
        && *after.policy() == Policy::Replicated
        && plan.converted.iter().any(|(_, it)| it.is_volatile())
    {
        return Err(Error::unsupported("a volatile function in a change of a replicated table"));
    }
    let heap = backend.stores().create_heap();
    let on_site = async |site: &Rc<Backend>| {
        let target = Table::open(site, &after)?.in_heap(site.xact.node().heap(heap.id())?);
        each_row(site, before, &after, plan, async |row| target.store(row).await.map(drop)).await
    };
    backend.on_sites(on_site).await?;
    // Every row now has every column, in its present type.
    for (position, _) in after.live_columns().filter(|(_, it)| !it.missing.is_null() || it.has_older_type) {
        column::edit(backend, after.oid, position, |it| (it.missing, it.has_older_type) = (Datum::Null, false)).await?;
    }
    truncate::replace_heap(backend, &after, &heap).await
}

async fn each_row(
    backend: &Rc<Backend>,
    before: &Arc<Relation>,
    after: &Relation,
    plan: &Plan,
    mut consume: impl AsyncFnMut(&[Datum]) -> Result<()>,
) -> Result<()> {
    let (source, view) = (Table::open(backend, before)?, backend.latest_view()?);
    let (treatment, mut scan) = (Treatment::new(backend, after, plan)?, HeapScan::new(source.heap.clone()));
    while let Some(stored) = scan.next(&backend.xact, source.facts(), Visibility::Snapshot(&view.snapshot)).await? {
        consume(&treatment.apply(&source.decode(stored).values).await?).await?;
        backend.proc.breathe().await?;
    }
    Ok(())
}

/// A list of expressions, each with a label that says what it is for.
struct Labelled<T> {
    labels: Vec<T>,
    expressions: RowExpressions,
}

impl<T> Labelled<T> {
    fn new(backend: &Backend, table: &Relation, pairs: impl IntoIterator<Item = (T, Expr)>) -> Result<Labelled<T>> {
        let (labels, exprs) = pairs.into_iter().map(|(label, expr)| (label, expr.in_table(table.oid))).unzip();
        let exprs = sort_keys::on_rows(&backend.catalog(), table, exprs)?;
        Ok(Labelled { labels, expressions: RowExpressions::new(backend, exprs)? })
    }
}

/// What is done to each row.
struct Treatment<'a> {
    backend: &'a Rc<Backend>,
    table: &'a Relation,
    converted: Labelled<usize>,
    /// Virtual columns are among them only if a constraint reads them.
    generated: Labelled<usize>,
    not_null: Vec<usize>,
    checks: Labelled<String>,
}

impl<'a> Treatment<'a> {
    fn new(backend: &'a Rc<Backend>, table: &'a Relation, plan: &Plan) -> Result<Treatment<'a>> {
        let catalog = backend.catalog();
        let verified = catalog.constraints(table.oid).filter(|it| it.validated);
        let mut not_null: Vec<usize> = verified
            .filter_map(|it| if let ConstraintKind::NotNull { column } = it.kind { Some(column) } else { None })
            .filter(|_| plan.verifies_not_null || plan.work == Work::Rewrite)
            .collect();
        not_null.sort_unstable();
        let is_tested =
            |it: usize| not_null.contains(&it) || plan.checks.iter().any(|(_, test)| test.row_columns().contains(&it));
        let generated = table.live_columns().filter_map(|(position, column)| match &column.default {
            Some(ColumnDefault::Stored(expr)) if plan.generated.contains(&position) => Some((position, expr.clone())),
            Some(ColumnDefault::Virtual(expr)) if is_tested(position) => Some((position, expr.clone())),
            _ => None,
        });
        Ok(Treatment {
            backend,
            table,
            converted: Labelled::new(backend, table, plan.converted.clone())?,
            generated: Labelled::new(backend, table, generated)?,
            checks: Labelled::new(backend, table, plan.checks.clone())?,
            not_null,
        })
    }

    async fn apply(&self, old: &[Datum]) -> Result<Vec<Datum>> {
        let columns = self.table.columns.iter().enumerate();
        let mut row: Vec<Datum> = columns
            .map(
                |(position, it)| {
                    if it.dropped { Datum::Null } else { old.get(position).unwrap_or(&it.missing).clone() }
                },
            )
            .collect();
        for (position, column) in self.converted.labels.iter().enumerate() {
            row[*column] = self.converted.expressions.eval(self.backend, position, old).await?;
        }
        for (position, column) in self.generated.labels.iter().enumerate() {
            row[*column] = self.generated.expressions.eval(self.backend, position, &row).await?;
        }
        self.test(&row).await?;
        for column in &self.generated.labels {
            if matches!(self.table.columns[*column].default, Some(ColumnDefault::Virtual(_))) {
                row[*column] = Datum::Null;
            }
        }
        Ok(row)
    }

    async fn test(&self, row: &[Datum]) -> Result<()> {
        let table = &self.table.name;
        let located = |error: Error| error.table(self.backend.catalog().name_of(self.table.schema), table);
        if let Some(column) = self.not_null.iter().find(|column| row[**column].is_null()) {
            let name = &self.table.columns[*column].name;
            let error = error!(NOT_NULL_VIOLATION, "column \"{name}\" of relation \"{table}\" contains null values");
            return Err(located(error).column(name));
        }
        for (position, name) in self.checks.labels.iter().enumerate() {
            if self.checks.expressions.eval(self.backend, position, row).await? == Datum::Bool(false) {
                let error = error!(
                    CHECK_VIOLATION,
                    "check constraint \"{name}\" of relation \"{table}\" is violated by some row"
                );
                return Err(located(error).constraint(name));
            }
        }
        Ok(())
    }
}
