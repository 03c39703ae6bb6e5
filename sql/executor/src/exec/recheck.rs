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
use tuplock_catalog::tree::{Source, SystemColumn};
use tuplock_planner::{Append, Join, JoinType, Operator, OperatorKind, Slot};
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
            Append(append) => match (&append.union_conditions, partition(execution, operator, append)) {
                (Some(conditions), _) => execution.passes(conditions).await?,
                (None, Some(member)) => yields(execution, member).await?,
                (None, None) => false,
            },
            Sort { input, .. }
            | Unique { input, .. }
            | Materialize(input)
            | Memoize { input, .. }
            | With { input, .. } => yields(execution, input).await?,
            // This makes the inner side of a semi join unique. Any other grouping is inside a subquery.
            Aggregate(aggregation) if aggregation.source.is_none() => yields(execution, &aggregation.input).await?,
            Gate { input, conditions } => execution.passes(conditions).await? && yields(execution, input).await?,
            Project { input, columns } => {
                let found = yields(execution, input).await?;
                if found {
                    execution.assign(columns).await?;
                }
                found
            }
            Join(join) => joins(execution, join).await?,
            // What is not a table keeps its row, however that was computed.
            _ => true,
        };
        Ok(found && execution.passes(&operator.filter).await?)
    })
}

/// Returns the member that the row is from. Where nothing says which that is, the table is not locked, its row has not
/// changed, and the conditions of any member will do.
fn partition<'a>(execution: &Execution, operator: &Operator, append: &'a Append) -> Option<&'a Operator> {
    let mut columns = operator.sources.iter().flat_map(|source| execution.shared.layout.columns(*source));
    let table = columns.find(|(column, _)| *column == SystemColumn::TableOid.position()).map(|it| execution.get(it.1));
    let own = append.members.iter().find(|member| table.as_ref().is_some_and(|table| scans(member, table)));
    own.or(append.members.first()).map(Rc::as_ref)
}

fn scans(operator: &Operator, table: &Datum) -> bool {
    match &operator.kind {
        OperatorKind::Scan(scan) => Datum::from(scan.relation.oid) == *table,
        _ => operator.inputs().into_iter().any(|input| scans(input, table)),
    }
}

async fn joins(execution: &Rc<Execution>, join: &Join) -> Result<bool> {
    let (preserved, other) = match join.kind {
        // No table under a full join can be locked, so nothing has changed there.
        JoinType::Full => return Ok(true),
        JoinType::Right | JoinType::RightAnti => (&join.inner, &join.outer),
        _ => (&join.outer, &join.inner),
    };
    if !yields(execution, preserved).await? {
        return Ok(false);
    }
    let (is_outer, slots) = (matches!(join.kind, JoinType::Left | JoinType::Right), execution.slots(other));
    // Where the row had no match, there is none to test. To compute its columns could only replace their nulls.
    if matches!(join.kind, JoinType::Anti | JoinType::RightAnti)
        || is_outer && execution.values(&slots).all(|it| it.is_null())
    {
        return Ok(true);
    }
    let conditions: Vec<_> = join.keys.iter().map(|key| &key.condition).chain(&join.on).cloned().collect();
    let matches = yields(execution, other).await? && execution.passes(&conditions).await?;
    if !matches && is_outer {
        execution.clear(&slots);
    }
    Ok(matches || is_outer)
}
