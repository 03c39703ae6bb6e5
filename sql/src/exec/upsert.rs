//! `INSERT ... ON CONFLICT`.
//!
//! It looks for a row with the same key, waiting for any transaction that is making or removing one. If there is
//! none it inserts speculatively, since another session may be doing the same. Whenever it loses such a race, or
//! the row that it found changes, it starts over.

use tuplock_base::{Result, Tid, error};

use super::modify::Modifier;
use crate::plan::{AssignmentPlan, OnConflictPlan, Program};
use crate::table::Conflicting;

impl Modifier<'_> {
    pub(super) async fn upsert(&self, values: &AssignmentPlan, on_conflict: &OnConflictPlan) -> Result<()> {
        let mut row = self.new_row(values, None).await?;
        self.writer.complete(&mut row).await?;
        loop {
            self.execution.breathe().await?;
            let Some(tid) = self.writer.find_conflict(&row, &on_conflict.arbiters).await? else {
                match self.writer.insert_speculatively(&row, &on_conflict.arbiters).await? {
                    Some(tid) => return self.report("INSERT", None, Some(tid)).await,
                    None => continue,
                }
            };
            let Some((values, filter)) = &on_conflict.update else {
                return self.writer.table.require_visible(self.execution.view()?, tid);
            };
            self.execution.load_version(on_conflict.excluded, &self.writer.table.unstored(row.clone()));
            if self.update_conflicting(tid, values, filter).await? {
                return Ok(());
            }
        }
    }

    /// Locks the row even if `filter` then spares it. False if the row changed first.
    async fn update_conflicting(&self, tid: Tid, values: &AssignmentPlan, filter: &[Program]) -> Result<bool> {
        let (table, view) = (&self.writer.table, self.execution.view()?);
        let mode = self.plan.write.lock_mode(values.columns.iter().map(|(column, _)| *column));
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
            self.update(values, &old).await?;
        }
        Ok(true)
    }
}
