//! The `READ COMMITTED` recheck, which PostgreSQL calls EvalPlanQual.
//!
//! A statement found a row, waited for it, and now holds a newer version. Is that one still wanted? The newer
//! version is put in the frame, and the plan's conditions are tested again on that one combination of rows. No
//! table is searched again: every other table keeps the row that it had.
//!
//! So if `boat` was joined to berth 1 and has moved to berth 2, an inner join loses the row and a left join shows
//! a null berth, although berth 2 exists.
//!
//! A `UNION ALL` is the exception. PostgreSQL keeps no row for its sides, and so reads them all again.

use std::rc::Rc;

use tuplock_base::Result;
use tuplock_catalog::tree::{Source, SystemColumn};
use tuplock_planner::{Append, Join, JoinMethod, JoinType, Operator, OperatorKind, Slot};
use tuplock_types::Datum;

use super::kept::OwnedExecution;
use super::{Execution, Output, Rows};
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
        Ok(self.original.is_none() || rows(self.execution, self.input, Presence::HasRow).next(self.execution).await?)
    }
}

impl Drop for Recheck<'_> {
    fn drop(&mut self) {
        if let Some((slots, values)) = &self.original {
            self.execution.restore(slots, values);
        }
    }
}

/// The tables on one side of a join have no row to keep if the other side had no match.
#[derive(Clone, Copy, PartialEq)]
enum Presence {
    HasRow,
    HasNone,
}

/// Returns the rows that an operator yields now. Without a union, that is at most one.
fn rows<'a>(execution: &'a Rc<Execution>, operator: &'a Operator, presence: Presence) -> Rows<'a> {
    use OperatorKind::*;
    let out = Output { execution, filter: &operator.filter, meter: None };
    let below = move |input| rows(execution, input, presence);
    Rows::new(async move {
        match &operator.kind {
            Append(append) if append.is_union => union(out.unfiltered(), operator).await,
            // This is the only side of a union that can have rows.
            Project { input, .. } if input.sources.iter().any(|it| !operator.sources.contains(it)) => {
                union(out.unfiltered(), operator).await
            }
            Append(append) => match partition(execution, operator, append) {
                Some(member) => out.forward(below(member)).await,
                None => Ok(()),
            },
            Sort { input, .. }
            | Unique { input, .. }
            | Materialize(input)
            | Memoize { input, .. }
            | With { input, .. } => out.forward(below(input)).await,
            // This makes the inner side of a semi join unique. Any other grouping is inside a subquery.
            Aggregate(aggregation) if aggregation.source.is_none() => out.forward(below(&aggregation.input)).await,
            Gate { conditions, .. } if !execution.passes(conditions).await? => Ok(()),
            Gate { input, .. } => out.forward(below(input)).await,
            Project { input, columns } => {
                let mut rows = below(input);
                while rows.next(execution).await? {
                    execution.assign(columns).await?;
                    out.emit().await?;
                }
                Ok(())
            }
            // No table under a full join can be locked, so nothing has changed there.
            Join(join) if join.kind != JoinType::Full => joined(out, join, presence).await,
            _ if presence == Presence::HasNone => Ok(()),
            Scan(scan) if !execution.passes(&scan.conditions).await? => Ok(()),
            // What is not a table keeps its row too, however that was computed.
            _ => out.emit().await,
        }
    })
}

/// The union's first run is suspended, so the second needs an execution of its own.
async fn union(out: Output<'_>, operator: &Operator) -> Result<()> {
    let (execution, slots) = (out.execution, out.execution.slots(operator));
    let blank =
        Execution::blank(&execution.backend, &execution.shared, execution.parameters.clone(), execution.view.clone());
    let own =
        OwnedExecution(Rc::new(Execution { frame: execution.frame.clone(), ctes: execution.ctes.clone(), ..blank }));
    let mut pending = vec![operator];
    while let Some(operator) = pending.pop() {
        if let OperatorKind::With { ctes, .. } = &operator.kind {
            own.ctes.borrow_mut().retain(|cte, _| !ctes.contains(cte));
        }
        pending.extend(operator.inputs());
    }
    let mut rows = own.open(operator);
    while rows.next(&own).await? {
        execution.restore(&slots, &own.save(&slots));
        out.emit().await?;
    }
    Ok(())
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

async fn joined(out: Output<'_>, join: &Join, presence: Presence) -> Result<()> {
    let (execution, is_reversed) = (out.execution, matches!(join.kind, JoinType::Right | JoinType::RightAnti));
    let (preserved, other) = if is_reversed { (&join.inner, &join.outer) } else { (&join.outer, &join.inner) };
    let is_anti = matches!(join.kind, JoinType::Anti | JoinType::RightAnti);
    let (keeps_unmatched, slots) = (is_reversed || join.kind.keeps_outer(), execution.slots(other));
    let original = execution.save(&slots);
    let had_no_match = is_anti || keeps_unmatched && original.iter().all(Datum::is_null);
    let conditions: Vec<_> = join.keys.iter().map(|key| &key.condition).chain(&join.on).cloned().collect();
    let mut preserved = rows(execution, preserved, presence);
    while preserved.next(execution).await? {
        execution.restore(&slots, &original);
        let (mut others, mut found) =
            (rows(execution, other, if had_no_match { Presence::HasNone } else { presence }), Vec::new());
        while others.next(execution).await? {
            if execution.passes(&conditions).await? {
                found.push(execution.save(&slots));
            }
        }
        // A hash table gives its matches newest first.
        if matches!(join.method, JoinMethod::Hash) && !is_reversed {
            found.reverse();
        }
        if found.is_empty() && keeps_unmatched {
            execution.clear(&slots);
            out.emit().await?;
        } else if !is_anti {
            out.replay(&slots, found.iter().map(Vec::as_slice)).await?;
        }
    }
    Ok(())
}
