//! `MERGE`: picks a clause for each joined row, and picks again if the target row changed meanwhile.

use tuplock_base::{Error, Result, error};
use tuplock_catalog::tree::{CheckedRow, MergeCase};
use tuplock_planner::explain::Counter;
use tuplock_planner::{Change, MergeClausePlan, Program};

use super::modify::Modifier;
use super::recheck::Recheck;
use crate::table::{Latest, RowVersion, Written};

impl Modifier<'_> {
    pub(super) async fn merge(&self, matches: &Program, clauses: &[MergeClausePlan]) -> Result<()> {
        let needs_insert = self.target()?.is_none() || self.merge_existing(matches, clauses).await?;
        match needs_insert {
            true => match self.choose(clauses, MergeCase::NotMatchedByTarget).await? {
                Some(Change::Insert(values)) => self.insert(values).await,
                _ => Ok(()),
            },
            false => Ok(()),
        }
    }

    /// Deals with the target row, and says whether that left the source row without a match.
    async fn merge_existing(&self, matches: &Program, clauses: &[MergeClausePlan]) -> Result<bool> {
        let has_source = self.has_source(matches, clauses).await?;
        let (matches, is_outer) = (std::slice::from_ref(matches), is_outer(clauses));
        let mut matched = has_source;
        let mut recheck = Recheck::new(self.execution, &self.plan.input);
        while let Some((writer, tid)) = self.target()? {
            let case = if matched { MergeCase::Matched } else { MergeCase::NotMatchedBySource };
            let Some(change) = self.choose(clauses, case).await? else { break };
            let (old, deletes) = (writer.table.fetch(tid)?, matches!(change, Change::Delete));
            self.check_policies(if deletes { CheckedRow::MergeDeletes } else { CheckedRow::MergeUpdates }, &old)
                .await?;
            let latest = match self.change(change, writer, &old).await? {
                Written::Done(_) | Written::Misplaced | Written::Skipped => break,
                Written::Deleted => Latest::Deleted,
                Written::ChangedBySelf => Latest::ChangedBySelf,
                Written::Superseded(_) => {
                    // The lock is strong enough for any of the updates.
                    let mode = writer.lock_mode(self.write.assigned.iter().copied());
                    writer.lock_to_change(tid, mode).await?
                }
            };
            let is_hidden = match latest {
                Latest::Newer(tid) => {
                    self.require_local_recheck()?;
                    self.take_newer(&mut recheck, &writer.table.fetch(tid)?).await?
                }
                Latest::ChangedBySelf => return Err(affected_twice()),
                Latest::Deleted | Latest::Same | Latest::Busy => return Ok(has_source),
            };
            if matched && (is_hidden || !self.execution.passes(matches).await?) {
                matched = false;
                // The one row of a full join has become two.
                let inserts = clauses.iter().any(|it| it.when == MergeCase::NotMatchedByTarget);
                if let Some(meters) = self.execution.meters.get().filter(|_| is_outer && inserts) {
                    meters.of(&self.plan.input).add(Counter::Rows, 1);
                }
            }
        }
        Ok(has_source && !matched)
    }

    /// Whether the input's target row has a source row. Unless the join also yields those that have none, it has just
    /// tested this.
    pub(super) async fn has_source(&self, matches: &Program, clauses: &[MergeClausePlan]) -> Result<bool> {
        Ok(!is_outer(clauses) || self.execution.passes(std::slice::from_ref(matches)).await?)
    }

    /// Puts a newer version in place of the target row. Returns whether a policy has taken it out of the join.
    async fn take_newer(&self, recheck: &mut Recheck<'_>, newer: &RowVersion) -> Result<bool> {
        recheck.substitute(self.plan.target, newer);
        if self.plan.policy_checks.is_empty() || recheck.passes().await? && self.target()?.is_some() {
            return Ok(false);
        }
        // An outer join has put nulls there.
        recheck.substitute(self.plan.target, newer);
        Ok(true)
    }

    /// The change of the first clause that applies.
    pub(super) async fn choose<'c>(
        &self,
        clauses: &'c [MergeClausePlan],
        case: MergeCase,
    ) -> Result<Option<&'c Change>> {
        for clause in clauses.iter().filter(|clause| clause.when == case) {
            if self.execution.passes(&clause.condition).await? {
                return Ok(clause.change.as_ref());
            }
        }
        Ok(None)
    }
}

fn is_outer(clauses: &[MergeClausePlan]) -> bool {
    clauses.iter().any(|it| it.when == MergeCase::NotMatchedBySource && it.change.is_some())
}

fn affected_twice() -> Error {
    error!(CARDINALITY_VIOLATION, "MERGE command cannot affect row a second time")
        .hint("Ensure that not more than one source row matches any one target row.")
}
