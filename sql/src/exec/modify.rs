//! `INSERT`, `UPDATE` and `DELETE`: what to do with each input row, and what to do when it changed meanwhile.

use std::rc::Rc;

use tuplock_base::{Result, Tid};
use tuplock_storage::LockStrength;
use tuplock_types::Datum;

use super::recheck::Recheck;
use super::{Execution, Output};
use crate::plan::{ActionPlan, AssignmentPlan, Change, ModifyPlan};
use crate::table::{Latest, RowVersion, Writer, Written};

pub async fn run(out: Output<'_>, plan: &ModifyPlan) -> Result<()> {
    let execution = out.execution;
    let writer = Writer::open(&execution.backend, &plan.write, execution.view()?, &execution.events)?;
    let modifier = Modifier { out, execution, plan, writer };
    let mut rows = execution.open(&plan.input);
    while rows.next(execution).await? {
        match &plan.action {
            ActionPlan::Change(Change::Insert(values)) => modifier.insert(values).await?,
            ActionPlan::Change(change) => modifier.change_latest(change).await?,
            ActionPlan::Upsert(values, on_conflict) => Box::pin(modifier.upsert(values, on_conflict)).await?,
            ActionPlan::Merge { matches, clauses } => Box::pin(modifier.merge(matches, clauses)).await?,
        }
    }
    modifier.writer.close();
    Ok(())
}

pub(super) struct Modifier<'a> {
    out: Output<'a>,
    pub execution: &'a Rc<Execution>,
    pub plan: &'a ModifyPlan,
    pub writer: Writer<'a>,
}

impl Modifier<'_> {
    pub async fn insert(&self, values: &AssignmentPlan) -> Result<()> {
        let mut row = self.new_row(values, None).await?;
        let tid = self.writer.insert(&mut row).await?;
        self.report("INSERT", None, Some(tid)).await
    }

    /// Updates or deletes the input's row. If another transaction got there first, it moves on to the version that
    /// that one left, provided the statement still wants it.
    async fn change_latest(&self, change: &Change) -> Result<()> {
        let mut recheck = Recheck::new(self.execution, &self.plan.input);
        while let Some(tid) = self.target_tid() {
            let old = self.writer.table.fetch(tid)?;
            let Written::Superseded(mode) = self.change(change, &old).await? else { break };
            let Latest::Newer(tid) = self.lock_latest(tid, mode).await? else { break };
            recheck.substitute(self.plan.target, &self.writer.table.fetch(tid)?);
            if !recheck.passes().await? {
                break;
            }
        }
        Ok(())
    }

    pub fn target_tid(&self) -> Option<Tid> {
        if let Datum::Tid(tid) = self.execution.get(self.plan.tid) { Some(tid) } else { None }
    }

    pub async fn lock_latest(&self, tid: Tid, mode: LockStrength) -> Result<Latest> {
        self.writer.table.lock_to_change(self.execution.view()?, tid, mode).await
    }

    /// Tries to change one version of a row.
    pub async fn change(&self, change: &Change, old: &RowVersion) -> Result<Written> {
        if let Change::Update(values) = change {
            return self.update(values, old).await;
        }
        let written = self.writer.delete(old).await?;
        if let Written::Done(_) = written {
            self.report("DELETE", Some(old), None).await?;
        }
        Ok(written)
    }

    pub async fn update(&self, values: &AssignmentPlan, old: &RowVersion) -> Result<Written> {
        let mut row = self.new_row(values, Some(old)).await?;
        let written = self.writer.update(old, &mut row).await?;
        if let Written::Done(tid) = written {
            self.report("UPDATE", Some(old), Some(tid)).await?;
        }
        Ok(written)
    }

    pub async fn new_row(&self, values: &AssignmentPlan, old: Option<&RowVersion>) -> Result<Vec<Datum>> {
        let mut row =
            old.map_or_else(|| vec![Datum::Null; self.writer.table.relation.columns.len()], |old| old.values.clone());
        self.execution.assign(&values.shared).await?;
        for (column, program) in &values.columns {
            row[*column] = self.execution.eval(program).await?;
        }
        Ok(row)
    }

    /// Yields a changed row, with whatever `RETURNING` reads of it.
    pub async fn report(&self, action: &str, old: Option<&RowVersion>, new: Option<Tid>) -> Result<()> {
        let (execution, results) = (self.execution, self.plan.results);
        if results.all().iter().any(|source| !execution.shared.layout.columns(*source).is_empty()) {
            // Fetched again, so that `xmax` shows this change.
            let old = old.map(|old| self.writer.table.fetch(old.tid)).transpose()?;
            let new = new.map(|tid| self.writer.table.fetch(tid)).transpose()?;
            for (source, version) in
                [(results.old, old.as_ref()), (results.new, new.as_ref()), (results.row, new.as_ref().or(old.as_ref()))]
            {
                execution.fill(source, |column| version.map_or(Datum::Null, |version| version.column(column)));
            }
            execution.fill(results.action, |_| Datum::text(action));
        }
        self.out.emit().await
    }
}
