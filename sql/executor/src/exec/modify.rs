//! `INSERT`, `UPDATE` and `DELETE`: what to do with each input row, and what to do when it changed meanwhile.

use std::rc::Rc;

use tuplock_base::{Result, Tid, error};
use tuplock_catalog::Relation;
use tuplock_catalog::tree::{CheckedRow, SystemColumn};
use tuplock_planner::explain::Counter;
use tuplock_planner::{ActionPlan, AssignmentPlan, Change, ModifyPlan};
use tuplock_types::Datum;

use super::recheck::Recheck;
use super::targets::Targets;
use super::{Execution, Output};
use crate::table::{Latest, RowVersion, WritePlan, WritePlans, Writer, Writers, Written, describe_row};

pub async fn run(out: Output<'_>, plan: &ModifyPlan) -> Result<()> {
    let execution = out.execution;
    let (write, plans) = (Targets::get(execution.targets.as_deref(), plan)?, WritePlans::new());
    let writers = Writers::open(&execution.backend, (write, &plans), execution.view()?, &execution.events)?;
    let modifier = Modifier { out, execution, plan, write, writers };
    if write.triggers.is_some() {
        Box::pin(modifier.writers.before_statement()).await?;
    }
    let is_view = !plan.relation.is_table();
    let mut rows = execution.input(&plan.input);
    while rows.next(execution).await? {
        if let Some(share) = &execution.share
            && Box::pin(modifier.receive(share)).await?
        {
            continue;
        }
        if is_view {
            Box::pin(modifier.instead()).await?;
            continue;
        }
        match &plan.action {
            ActionPlan::Change(Change::Insert(values)) => modifier.insert(values).await?,
            ActionPlan::Change(change) => modifier.change_latest(change).await?,
            ActionPlan::Upsert(values, on_conflict) => Box::pin(modifier.upsert(values, on_conflict)).await?,
            ActionPlan::Merge { matches, clauses } => Box::pin(modifier.merge(matches, clauses)).await?,
        }
    }
    if write.triggers.is_some() {
        Box::pin(modifier.writers.after_statement()).await?;
    }
    modifier.writers.close();
    Ok(())
}

pub(super) struct Modifier<'a> {
    pub write: &'a WritePlan,
    pub out: Output<'a>,
    pub execution: &'a Rc<Execution>,
    pub plan: &'a ModifyPlan,
    pub writers: Writers<'a>,
}

impl<'a> Modifier<'a> {
    pub async fn insert(&self, values: &AssignmentPlan) -> Result<()> {
        if let Some(share) = &self.execution.share
            && Box::pin(self.sends_new(share, values)).await?
        {
            return Ok(());
        }
        let Some((writer, mut row)) = self.new_row(values).await? else { return Ok(()) };
        let tid = writer.insert(&mut row).await?;
        self.report("INSERT", None, Some((writer, tid))).await
    }

    /// Updates or deletes the input's row. If another transaction got there first, it moves on to the version that
    /// that one left, provided the statement still wants it.
    async fn change_latest(&self, change: &Change) -> Result<()> {
        let mut recheck = Recheck::new(self.execution, &self.plan.input);
        while let Some((writer, tid)) = self.target()? {
            let old = writer.table.fetch(tid)?;
            let Written::Superseded(mode) = self.change(change, writer, &old).await? else { break };
            let Latest::Newer(tid) = writer.lock_to_change(tid, mode).await? else {
                break;
            };
            self.require_local_recheck()?;
            recheck.substitute(self.plan.target, &writer.table.fetch(tid)?);
            if !recheck.passes().await? {
                break;
            }
        }
        Ok(())
    }

    /// Where the input's row of the target is stored, if it has one.
    pub fn target(&self) -> Result<Option<(&Writer<'a>, Tid)>> {
        let Datum::Tid(tid) = self.execution.get(self.plan.tid) else { return Ok(None) };
        let table = self.plan.table.map_or(self.plan.relation.oid, |slot| self.execution.get(slot).as_oid());
        Ok(Some((self.writers.of(table)?, tid)))
    }

    /// Tries to change one version of a row.
    pub async fn change(&self, change: &Change, writer: &Writer<'a>, old: &RowVersion) -> Result<Written> {
        if let Change::Update(values) = change {
            return self.update(values, writer, old).await;
        }
        let written = writer.delete(old).await?;
        if let Written::Done(tid) = written {
            self.report("DELETE", Some((writer, tid)), None).await?;
        }
        Ok(written)
    }

    pub async fn update(&self, values: &AssignmentPlan, writer: &Writer<'a>, old: &RowVersion) -> Result<Written> {
        let mut row = old.values.clone();
        self.execution.assign_row(values, &mut row, |column| writer.table.column(column)).await?;
        if let Some(share) = &self.execution.share
            && values.columns.iter().any(|(column, _)| self.plan.relation.policy().key().contains(column))
        {
            return Box::pin(self.split(share, writer, old, row)).await;
        }
        let check = async |writer: &Writer<'a>, row: &[Datum]| self.check_new(CheckedRow::Updated, writer, row).await;
        let new = match writer.update(old, &mut row, async |row: &[Datum]| check(writer, row).await).await? {
            Written::Done(tid) => (writer, tid),
            Written::Misplaced if matches!(self.plan.action, ActionPlan::Upsert(..)) => {
                return Err(error!(FEATURE_NOT_SUPPORTED, "invalid ON UPDATE specification")
                    .detail("The result tuple would appear in a different partition than the original tuple."));
            }
            Written::Misplaced => match Box::pin(writer.delete_to_move(old)).await? {
                Written::Done(_) => match Box::pin(self.writers.insert_moved(writer, old, &row, check)).await? {
                    Some(new) => new,
                    None => return Ok(Written::Skipped),
                },
                refused => return Ok(refused),
            },
            refused => return Ok(refused),
        };
        self.report("UPDATE", Some((writer, old.tid)), Some(new)).await?;
        Ok(Written::Done(new.1))
    }

    /// A row to insert, and the table that it goes to, unless a trigger says to skip it.
    pub(crate) async fn new_row(&self, values: &AssignmentPlan) -> Result<Option<(&Writer<'a>, Vec<Datum>)>> {
        let mut row = match self.arrived_row() {
            Some(row) => row,
            None => self.execution.new_row(self.plan, values).await?,
        };
        let Some(writer) = self.writers.admit(&mut row).await? else { return Ok(None) };
        self.check_new(CheckedRow::Inserted, writer, &row).await?;
        Ok(Some((writer, row)))
    }

    /// Yields a changed row, with whatever `RETURNING` reads of it, if the views that it came through would show it.
    pub async fn report(
        &self,
        action: &str,
        old: Option<(&Writer<'a>, Tid)>,
        new: Option<(&Writer<'a>, Tid)>,
    ) -> Result<()> {
        let (execution, results) = (self.execution, self.plan.results);
        let counter = match (old, new) {
            (None, _) => Counter::Inserted,
            (_, None) => Counter::Deleted,
            _ => Counter::Updated,
        };
        self.out.count(counter, 1);
        if results.all().iter().any(|source| !execution.shared.layout.columns(*source).is_empty()) {
            if let Some((to, _)) = new.filter(|_| self.plan.relation.is_partitioned()) {
                self.require_system_columns(old.map(|(from, _)| from), to)?;
            }
            // The row is fetched again, so that `xmax` shows this change.
            let fetch = |(writer, tid): (&Writer<'a>, Tid)| writer.table.fetch(tid);
            let (old, new) = (old.map(fetch).transpose()?, new.map(fetch).transpose()?);
            for (source, version) in
                [(results.old, old.as_ref()), (results.new, new.as_ref()), (results.row, new.as_ref().or(old.as_ref()))]
            {
                execution.fill(source, |column| version.map_or(Datum::Null, |version| version.column(column)));
            }
            execution.fill(results.action, |_| Datum::text(action));
        }
        if let Some((writer, tid)) = new.filter(|_| !self.plan.checks.is_empty()) {
            self.check_views(writer.table.relation, &writer.table.fetch(tid)?.values).await?;
        }
        self.out.emit().await
    }

    /// On PostgreSQL a routed row has no `xmin` and the like while it is in the form of the partitioned table. It leaves
    /// that form only for a partition whose columns are in other places.
    fn require_system_columns(&self, from: Option<&Writer<'a>>, to: &Writer<'a>) -> Result<()> {
        use SystemColumn::{Ctid, TableOid};
        let is_upsert = matches!(self.plan.action, ActionPlan::Upsert(..));
        let is_alike = |writer: &Writer<'a>| {
            let has_same_width = writer.table.relation.columns.len() == self.plan.relation.columns.len();
            has_same_width && writer.table.root.as_ref().is_none_or(|columns| columns.keeps_places)
        };
        let has_root_form = is_alike(to) && from.is_none_or(|from| is_upsert || !is_alike(from));
        let (layout, results) = (&self.execution.shared.layout, self.plan.results);
        let mut read = [results.row, results.new].into_iter().flat_map(|source| layout.columns(source));
        if has_root_form && read.any(|(column, _)| !matches!(SystemColumn::at(*column), None | Some(Ctid | TableOid))) {
            return Err(error!(FEATURE_NOT_SUPPORTED, "cannot retrieve a system column in this context"));
        }
        Ok(())
    }

    /// Tests `WITH CHECK OPTION` on the new row that is in the frame.
    pub(crate) async fn check_views(&self, relation: &Relation, row: &[Datum]) -> Result<()> {
        for (view, conditions) in &self.plan.checks {
            if !self.execution.passes(conditions).await? {
                let mut error =
                    error!(WITH_CHECK_OPTION_VIOLATION, "new row violates check option for view \"{view}\"");
                error.detail = describe_row(&self.execution.backend, relation, row);
                return Err(error);
            }
        }
        Ok(())
    }
}

impl Execution {
    /// A row of the table that the statement names.
    pub(super) async fn new_row(self: &Rc<Self>, plan: &ModifyPlan, values: &AssignmentPlan) -> Result<Vec<Datum>> {
        let mut row = vec![Datum::Null; plan.relation.columns.len()];
        self.assign_row(values, &mut row, |column| column).await?;
        Ok(row)
    }

    pub(super) async fn assign_row(
        self: &Rc<Self>,
        values: &AssignmentPlan,
        row: &mut [Datum],
        place: impl Fn(usize) -> usize,
    ) -> Result<()> {
        self.assign(&values.shared).await?;
        for (column, program) in &values.columns {
            row[place(*column)] = self.eval(program).await?;
        }
        Ok(())
    }
}
