//! `INSERT ... ON CONFLICT`.
//!
//! It looks for a row with the same key, waiting for any transaction that is making or removing one. If there is
//! none it inserts speculatively, since another session may be doing the same. Whenever it loses such a race, or
//! the row that it found changes, it starts over.

use tuplock_base::{Result, Tid, error};
use tuplock_catalog::tree::CheckedRow;
use tuplock_planner::explain::Counter;
use tuplock_planner::{AssignmentPlan, OnConflictPlan, Program};

use super::modify::Modifier;
use crate::table::{Conflicting, Writer};

impl<'a> Modifier<'a> {
    pub(super) async fn upsert(&self, values: &AssignmentPlan, on_conflict: &OnConflictPlan) -> Result<()> {
        let Some((writer, mut row)) = self.new_row(values).await? else { return Ok(()) };
        writer.complete(&mut row).await?;
        let own = writer
            .table
            .root
            .as_ref()
            .map(|_| writer.arbiters(on_conflict.names_arbiter.then_some(&on_conflict.arbiters)));
        let arbiters = own.as_ref().unwrap_or(&on_conflict.arbiters);
        loop {
            self.execution.breathe().await?;
            let Some(tid) = writer.find_conflict(&row, arbiters).await? else {
                match writer.insert_speculatively(&row, arbiters).await? {
                    Some(tid) => return self.report("INSERT", None, Some((writer, tid))).await,
                    None => continue,
                }
            };
            let Some((values, filter)) = &on_conflict.update else {
                self.out.count(Counter::Conflicts, 1);
                return writer.table.require_visible(self.execution.view()?, tid);
            };
            self.execution.load_version(on_conflict.excluded, &writer.table.unstored(row.clone()));
            if self.update_conflicting(writer, tid, values, filter).await? {
                self.out.count(Counter::Conflicts, 1);
                return Ok(());
            }
        }
    }

    /// Locks the row even if `filter` then spares it. Returns false if the row changed first.
    async fn update_conflicting(
        &self,
        writer: &Writer<'a>,
        tid: Tid,
        values: &AssignmentPlan,
        filter: &[Program],
    ) -> Result<bool> {
        let (table, view) = (&writer.table, self.execution.view()?);
        let mode = writer.lock_mode(values.columns.iter().map(|(column, _)| *column));
        match table.lock_conflicting(view, tid, mode).await? {
            Conflicting::Locked => table.require_visible(view, tid)?,
            Conflicting::Changed => return Ok(false),
            Conflicting::Own => {
                let hint = "Ensure that no rows proposed for insertion within the same command have duplicate constrained values.";
                return Err(error!(
                    CARDINALITY_VIOLATION,
                    "ON CONFLICT DO UPDATE command cannot affect row a second time"
                )
                .hint(hint));
            }
        }
        let old = table.fetch(tid)?;
        self.execution.load_version(self.plan.target, &old);
        if self.execution.passes(filter).await? {
            self.check_policies(CheckedRow::Conflicting, &old).await?;
            self.update(values, writer, &old).await?;
        } else {
            self.out.count(Counter::RemovedByConflictFilter, 1);
        }
        Ok(true)
    }
}
