//! `MERGE`: picks a clause for each joined row, and picks again if the target row changed meanwhile.

use tuplock_base::{Error, Result, error};
use tuplock_catalog::tree::MergeCase;
use tuplock_planner::explain::Counter;
use tuplock_planner::{Change, MergeClausePlan, Program};

use super::modify::Modifier;
use super::recheck::Recheck;
use crate::table::{Latest, Written};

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
            let latest = match self.change(change, writer, &writer.table.fetch(tid)?).await? {
                Written::Done(_) | Written::Misplaced | Written::Skipped => break,
                Written::Deleted => Latest::Deleted,
                Written::ChangedBySelf => Latest::ChangedBySelf,
                Written::Superseded(_) => {
                    // The lock is strong enough for any of the updates.
                    let mode = writer.lock_mode(self.write.assigned.iter().copied());
                    writer.lock_to_change(tid, mode).await?
                }
            };
            match latest {
                Latest::Newer(tid) => {
                    self.require_local_recheck()?;
                    recheck.substitute(self.plan.target, &writer.table.fetch(tid)?)
                }
                Latest::ChangedBySelf => return Err(affected_twice()),
                Latest::Deleted | Latest::Same | Latest::Busy => return Ok(has_source),
            }
            if matched && !self.execution.passes(matches).await? {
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
