//! The `READ COMMITTED` recheck, which PostgreSQL calls EvalPlanQual.
//!
//! A statement found a row, waited for it, and now holds a newer version. Is that one still wanted? The newer
//! version is put in the frame, and the plan's conditions are tested again on that one combination of rows. No
//! table is searched again: every other table keeps the row that it had.
//!
//! So if `boat` was joined to berth 1 and has moved to berth 2, an inner join loses the row and a left join shows
//! a null berth, although berth 2 exists.

use std::rc::Rc;

use futures_util::future::LocalBoxFuture;
use tuplock_base::Result;
use tuplock_catalog::tree::Source;
use tuplock_planner::{JoinType, Operator, OperatorKind, Program, Slot};
use tuplock_types::Datum;

use super::Execution;
use crate::table::RowVersion;

/// Keeps the row that an input yielded while newer versions stand in for it. The input is suspended in the middle
/// of its work, and must find the frame as it left it.
pub struct Recheck<'a> {
    execution: &'a Rc<Execution>,
    input: &'a Operator,
    original: Option<(Vec<Slot>, Vec<Datum>)>,
}

impl<'a> Recheck<'a> {
    pub fn new(execution: &'a Rc<Execution>, input: &'a Operator) -> Self {
        Recheck { execution, input, original: None }
    }

    pub(crate) fn substitute(&mut self, source: Source, version: &RowVersion) {
        self.original.get_or_insert_with(|| {
            let slots = self.execution.slots(self.input);
            let values = self.execution.save(&slots);
            (slots, values)
        });
        self.execution.load_version(source, version);
    }

    /// Whether the input would yield the row as it now is. Its computed columns are brought up to date.
    pub async fn passes(&self) -> Result<bool> {
        Ok(self.original.is_none() || yields(self.execution, self.input).await?)
    }
}

impl Drop for Recheck<'_> {
    fn drop(&mut self) {
        if let Some((slots, values)) = &self.original {
            self.execution.restore(slots, values);
        }
    }
}

fn yields<'a>(execution: &'a Rc<Execution>, operator: &'a Operator) -> LocalBoxFuture<'a, Result<bool>> {
    use OperatorKind::*;
    Box::pin(async move {
        let found = match &operator.kind {
            Scan(scan) => execution.passes(&scan.conditions).await?,
            // All members apply the same conditions.
            Append(append) => yields(execution, &append.members[0]).await?,
            Sort { input, .. } | Unique { input, .. } => yields(execution, input).await?,
            Gate { input, conditions } => execution.passes(conditions).await? && yields(execution, input).await?,
            Project { input, columns } => {
                let found = yields(execution, input).await?;
                if found {
                    execution.assign(columns).await?;
                }
                found
            }
            Join(tuplock_planner::Join { kind, outer, inner, keys, on, .. }) => {
                let on: Vec<Program> = keys.iter().map(|key| &key.condition).chain(on).cloned().collect();
                joins(execution, *kind, outer, inner, &on).await?
            }
            // What is not a table keeps its row, however that was computed.
            _ => true,
        };
        Ok(found && execution.passes(&operator.filter).await?)
    })
}

async fn joins(
    execution: &Rc<Execution>,
    kind: JoinType,
    outer: &Operator,
    inner: &Operator,
    on: &[Program],
) -> Result<bool> {
    let (preserved, other) = if kind == JoinType::Right { (inner, outer) } else { (outer, inner) };
    if kind == JoinType::Full {
        // No table under a full join can be locked, so nothing has changed there.
        return Ok(true);
    }
    if !yields(execution, preserved).await? {
        return Ok(false);
    }
    if kind == JoinType::Anti {
        // It had no match, and so there is no row to test.
        return Ok(true);
    }
    let matches = yields(execution, other).await? && execution.passes(on).await?;
    if !matches && matches!(kind, JoinType::Left | JoinType::Right) {
        execution.clear(&execution.slots(other));
        return Ok(true);
    }
    Ok(matches)
}
