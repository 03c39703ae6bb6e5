//! The checks of row security. Those of a new row come after its `BEFORE` triggers, and before any constraint, whose
//! error could tell of a row that the user may not see.

use tuplock_base::{Result, bail};
use tuplock_catalog::tree::CheckedRow;
use tuplock_types::Datum;

use super::modify::Modifier;
use crate::table::{RowVersion, Writer};

impl<'a> Modifier<'a> {
    /// Checks a row that is about to be stored by `writer`. Its generated columns need not be computed yet.
    pub(super) async fn check_new(&self, kind: CheckedRow, writer: &Writer<'a>, row: &[Datum]) -> Result<()> {
        if self.plan.policy_checks.is_empty() {
            return Ok(());
        }
        Box::pin(async { self.check_policies(kind, &writer.preview(row).await?).await }).await
    }

    pub(super) async fn check_policies(&self, kind: CheckedRow, row: &RowVersion) -> Result<()> {
        for check in self.plan.policy_checks.iter().filter(|it| it.row == kind) {
            self.execution.load_version(kind.source(self.plan.results), row);
            if Box::pin(self.execution.passes(&check.condition)).await? {
                continue;
            }
            let (age, clause) = match kind {
                CheckedRow::Inserted | CheckedRow::Updated => ("new", ""),
                CheckedRow::Conflicting => ("new", " (USING expression)"),
                CheckedRow::MergeUpdates | CheckedRow::MergeDeletes => ("target", " (USING expression)"),
            };
            let policy = check.policy.as_ref().map(|name| format!(" \"{name}\"")).unwrap_or_default();
            let table = &self.plan.relation.name;
            bail!(
                INSUFFICIENT_PRIVILEGE,
                "{age} row violates row-level security policy{policy}{clause} for table \"{table}\""
            );
        }
        Ok(())
    }
}
