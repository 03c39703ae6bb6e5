//! Runs a plan on a cluster: gathers rows from the segments, and sends them to where they are changed or locked.
//!
//! Reading never waits for a row, so the dispatcher visits the segments in turn, and joins and sorts for itself. To
//! change or lock rows it reads all of its input first. Then each segment runs the ordinary operator on its share, in
//! an [`Execution`] of its own, and all at the same time.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use tuplock_backend::segments::require_no_worker;
use tuplock_backend::{Backend, OneNodeFeature};
use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_catalog::Policy;
use tuplock_catalog::tree::{CheckedRow, Source};
use tuplock_lockmgr::{LockMode, Owner};
use tuplock_planner::{
    Access, ActionPlan, AssignmentPlan, Change, LockedTable, ModifyPlan, Operator, OperatorKind, Scan, Slot, SubplanUse,
};
use tuplock_types::Datum;

use super::kept::OwnedExecution;
use super::modify::{self, Modifier};
use super::{Execution, Output, Rows, lock_rows, scan};
use crate::table::{RowVersion, Writer, Written};

/// What a segment's execution is to do.
pub struct Share {
    /// The dispatcher's execution.
    pub home: Rc<Execution>,
    slots: Rc<[Slot]>,
    jobs: RefCell<std::vec::IntoIter<Job>>,
    /// The number and the arrival are those of the current job.
    number: Cell<usize>,
    arrival: Cell<Option<Arrival>>,
    /// New rows, for whichever segments they belong on.
    outbox: RefCell<Vec<Job>>,
}

/// One row of the input.
#[derive(Clone)]
struct Job {
    number: usize,
    values: Vec<Datum>,
    arrival: Option<Arrival>,
}

/// A row to insert, whose values are computed.
#[derive(Clone)]
struct Arrival {
    /// The row has the columns of the table that the statement names.
    row: Vec<Datum>,
    /// The inheritance child that it stays in, and the row as that has it.
    child: Option<(Oid, Vec<Datum>)>,
    action: &'static str,
}

/// Reads a table on the segments that can have the rows.
pub async fn gather(out: Output<'_>, scan: &Scan) -> Result<()> {
    let (execution, home) = (out.execution, out.execution.home());
    require_no_worker(&home.backend, &scan.relation.name)?;
    if let Access::CurrentOf(..) = scan.access {
        OneNodeFeature::CurrentOf.require(&home.backend)?;
    }
    let (workers, views) = (home.backend.workers(), home.view()?.segments.as_deref().unwrap_or_default());
    let segments: BTreeSet<usize> = match home.pinned.get() {
        Some((source, segment)) if source == scan.source => [segment].into(),
        _ if *scan.relation.policy() == Policy::Replicated => {
            [home.backend.session.activity.distributed.session_id.unsigned_abs() as usize % workers.len()].into()
        }
        _ if scan.key.is_empty() => (0..workers.len()).collect(),
        _ => {
            let mut keys = vec![Vec::new()];
            for probe in &scan.key {
                let values = scan::values(execution, probe).await?;
                keys = keys
                    .iter()
                    .flat_map(|key| values.iter().map(|it| [key, std::slice::from_ref(it)].concat()))
                    .collect();
            }
            keys.iter().map(|key| Policy::owner(key, workers.len())).collect()
        }
    };
    for table in BTreeSet::from([scan.named().oid, scan.relation.oid]) {
        home.lock_on(segments.iter().copied(), table, scan.mode).await?;
    }
    for segment in segments {
        let view = views.get(segment).ok_or_else(|| error!(INTERNAL_ERROR, "a segment has no snapshot"))?;
        scan::stored(out, scan, &workers[segment], Some(view)).pass_through().await?;
    }
    Ok(())
}

pub async fn modify(out: Output<'_>, plan: &ModifyPlan) -> Result<()> {
    let (execution, table) = (out.execution, &plan.relation);
    let (backend, segments) = (&execution.backend, execution.backend.workers().len());
    require_no_worker(backend, &table.name)?;
    backend.participants().assign_dxid()?;
    backend.workers().iter().for_each(|worker| _ = worker.xact.writing_command());
    let slots: Rc<[Slot]> =
        execution.shared.layout.slots_of(&[&plan.input.sources[..], &plan.results.all()].concat()).into();
    let (mut shares, mut new) = (vec![Vec::new(); segments], Vec::new());
    if let ActionPlan::Change(Change::Insert(values)) | ActionPlan::Upsert(values, _) = &plan.action {
        if !is_one_row(&plan.input) {
            execution.lock_on(0..segments, table.oid, plan.spread.mode).await?;
        }
        let mut rows = execution.open(&plan.input);
        while rows.next(execution).await? {
            let arrival = Arrival { row: execution.new_row(plan, values).await?, child: None, action: "INSERT" };
            new.push(Job { number: new.len(), values: Vec::new(), arrival: Some(arrival) });
        }
    } else if *table.policy() == Policy::Replicated {
        for segment in 0..segments {
            let outer = execution.pinned.replace(Some((plan.target, segment)));
            execution.deal(&plan.input, &slots, &mut shares, || segment).await?;
            execution.pinned.set(outer);
            execution.kept.forget_operators();
        }
    } else {
        execution.deal(&plan.input, &slots, &mut shares, || execution.segment_in(plan.spread.segment)).await?;
    }
    execution.finish_ctes_before(plan.target).await?;
    let mut results = Vec::new();
    loop {
        for job in new.drain(..) {
            let row = job.arrival.as_ref().map_or(&[][..], |it| &it.row);
            backend.owners(table, row).for_each(|segment| shares[segment].push(job.clone()));
        }
        let busy: Vec<usize> = (0..segments).filter(|segment| !shares[*segment].is_empty()).collect();
        if busy.is_empty() {
            break;
        }
        execution.lock_on(busy.iter().copied(), table.oid, plan.spread.mode).await?;
        let work = async |fork: &Rc<Execution>| {
            let rows = Rows::new(modify::run(Output { execution: fork, filter: &[], meter: None }, plan));
            fork.take(rows, usize::MAX).await.map_err(with_segments_named)
        };
        for (position, (done, outbox)) in execution.share_out(&slots, &mut shares, work).await?.into_iter().enumerate()
        {
            if position == 0 || *table.policy() != Policy::Replicated {
                results.extend(done);
            }
            new.extend(outbox);
        }
    }
    emit_in_order(out, &slots, results).await
}

/// Each segment locks as many rows as the query wants in all.
pub async fn lock_rows(out: Output<'_>, input: &Operator, locked: &[LockedTable]) -> Result<()> {
    let (execution, [table]) = (out.execution, locked) else {
        return Err(Error::unsupported("locking rows of several tables with segments"));
    };
    require_no_worker(&execution.backend, &table.relation.name)?;
    execution.backend.participants().assign_dxid()?;
    let (slots, mut counts): (Rc<[Slot]>, _) = (execution.slots(input).into(), Vec::new());
    execution.eval_all(&table.limit, &mut counts).await?;
    let count = |count: &Datum| count.non_null().and_then(|it| usize::try_from(it.as_int()).ok()).unwrap_or(usize::MAX);
    let wanted = counts.iter().map(count).reduce(usize::saturating_add).unwrap_or(usize::MAX);
    let mut shares = vec![Vec::new(); execution.backend.workers().len()];
    execution.deal(input, &slots, &mut shares, || execution.segment_in(table.segment)).await?;
    let work = async |fork: &Rc<Execution>| {
        let rows = Rows::new(lock_rows::run(Output { execution: fork, filter: &[], meter: None }, input, locked));
        fork.take(rows, wanted).await.map_err(|error| fork.backend.blame(with_segments_named(error), "slice1 "))
    };
    let done = execution.share_out(&slots, &mut shares, work).await?;
    emit_in_order(out, &slots, done.into_iter().flat_map(|(rows, _)| rows).collect()).await
}

fn is_one_row(input: &Operator) -> bool {
    match &input.kind {
        OperatorKind::One => true,
        OperatorKind::Values { rows, .. } => rows.len() == 1,
        OperatorKind::Project { input, .. } | OperatorKind::Subquery { input, .. } => is_one_row(input),
        _ => false,
    }
}

fn with_segments_named(mut error: Error) -> Error {
    error.message =
        error.message.replace("moved to another partition due", "moved to another partition or segment due");
    error
}

async fn emit_in_order(out: Output<'_>, slots: &[Slot], mut rows: Vec<Job>) -> Result<()> {
    rows.sort_by_key(|row| row.number);
    for row in rows {
        out.execution.restore(slots, &row.values);
        out.emit().await?;
    }
    Ok(())
}

impl Execution {
    /// The dispatcher's execution, if this is a segment's.
    pub(super) fn home(&self) -> &Execution {
        self.share.as_ref().map_or(self, |share| &share.home)
    }

    /// The rows that an operator changes or locks: its input's, or a segment's share of those.
    pub(super) fn input<'a>(self: &'a Rc<Self>, input: &'a Operator) -> Rows<'a> {
        let Some(share) = &self.share else { return self.open(input) };
        Rows::new(async move {
            let next = || share.jobs.borrow_mut().next();
            while let Some(job) = next() {
                self.restore(&share.slots, &job.values);
                share.number.set(job.number);
                share.arrival.set(job.arrival);
                self.breathe().await?;
                Output { execution: self, filter: &[], meter: None }.emit().await?;
            }
            Ok(())
        })
    }

    /// A row of `MERGE` that has no target can be looked at anywhere.
    fn segment_in(&self, slot: Option<Slot>) -> usize {
        slot.and_then(|slot| self.get(slot).non_null().map(Datum::as_int)).unwrap_or(0) as usize
    }

    async fn lock_on(&self, segments: impl Iterator<Item = usize>, table: Oid, mode: LockMode) -> Result<()> {
        let workers = segments.map(|segment| &self.backend.workers()[segment]);
        self.backend.lock_on(workers, self.backend.relation_tag(table), mode, Owner::Transaction).await
    }

    async fn deal(
        self: &Rc<Self>,
        input: &Operator,
        slots: &[Slot],
        shares: &mut [Vec<Job>],
        segment: impl Fn() -> usize,
    ) -> Result<()> {
        let (mut rows, mut number) = (self.open(input), 0);
        while rows.next(self).await? {
            shares[segment()].push(Job { number, values: self.save(slots), arrival: None });
            number += 1;
        }
        Ok(())
    }

    /// A subquery that runs on several segments at once must not find a CTE half made. Later ones may read this change.
    async fn finish_ctes_before(&self, target: Source) -> Result<()> {
        if self.shared.subplans.values().any(|it| !matches!(it.role, SubplanUse::Cte { .. })) {
            let ctes = self.ctes.borrow().clone();
            for (_, cte) in ctes.range(..target) {
                while cte.grow().await? {}
            }
        }
        Ok(())
    }

    /// Empties `shares`. Returns what `work` gives on each segment that had one, and its outbox.
    async fn share_out(
        self: &Rc<Self>,
        slots: &Rc<[Slot]>,
        shares: &mut [Vec<Job>],
        work: impl AsyncFn(&Rc<Execution>) -> Result<Vec<Job>>,
    ) -> Result<Vec<(Vec<Job>, Vec<Job>)>> {
        let views = self.view()?.segments.as_deref().unwrap_or_default();
        let fork = |((worker, view), jobs): ((&Rc<Backend>, &tuplock_backend::snapshots::ReadView), &mut Vec<Job>)| {
            let share = Share {
                home: self.clone(),
                slots: slots.clone(),
                jobs: RefCell::new(std::mem::take(jobs).into_iter()),
                number: Cell::new(0),
                arrival: Cell::new(None),
                outbox: RefCell::default(),
            };
            let blank = Execution::blank(worker, &self.shared, self.parameters.clone(), Some(view.clone()));
            OwnedExecution(Rc::new(Execution {
                targets: self.targets.clone(),
                share: Some(Box::new(share)),
                frame: self.frame.clone(),
                ctes: self.ctes.clone(),
                ..blank
            }))
        };
        let all = self.backend.workers().iter().zip(views).zip(shares);
        let forks: Vec<_> = all.filter(|(_, jobs)| !jobs.is_empty()).map(fork).collect();
        let done = self.backend.dispatch(forks.iter().map(|fork| (&*fork.backend, work(fork)))).await?;
        Ok(done.into_iter().zip(forks.iter().flat_map(|it| &it.share).map(|it| it.outbox.take())).collect())
    }

    /// The first `count` rows that an operator yields on a segment.
    async fn take(&self, mut rows: Rows<'_>, count: usize) -> Result<Vec<Job>> {
        let mut taken = Vec::new();
        while let Some(share) = self.share.as_ref().filter(|_| taken.len() < count)
            && rows.next(self).await?
        {
            taken.push(Job { number: share.number.get(), values: self.save(&share.slots), arrival: None });
        }
        Ok(taken)
    }
}

/// The parts of a change that only a segment has.
impl<'a> Modifier<'a> {
    /// The values of the current job's new row, if the dispatcher has computed them.
    pub(super) fn arrived_row(&self) -> Option<Vec<Datum>> {
        Some(self.execution.share.as_ref()?.arrival.take()?.row)
    }

    /// Inserts the current job's new row. Returns false if it has none, or if the row may meet a conflict.
    pub(super) async fn receive(&self, share: &Share) -> Result<bool> {
        let arrival = if let ActionPlan::Upsert(..) = self.plan.action { None } else { share.arrival.take() };
        let Some(Arrival { mut row, child, action }) = arrival else { return Ok(false) };
        let (writer, mut row) = match child {
            Some((table, row)) => (self.writers.of(table)?, row),
            None => (self.writers.route(&mut row).await?, row),
        };
        self.check_new(if action == "UPDATE" { CheckedRow::Updated } else { CheckedRow::Inserted }, writer, &row)
            .await?;
        let tid = writer.insert(&mut row).await?;
        // The old row is in the frame already, if there is one.
        let (execution, results, new) = (self.execution, self.plan.results, writer.table.fetch(tid)?);
        [results.new, results.row].into_iter().for_each(|source| execution.load_version(source, &new));
        execution.fill(results.action, |_| Datum::text(action));
        self.check_views(writer.table.relation, &new.values).await?;
        self.out.emit().await.map(|()| true)
    }

    /// Whether `MERGE` has sent its new row on its way. Each segment makes its own copy for a replicated table.
    pub(super) async fn sends_new(&self, share: &Share, values: &AssignmentPlan) -> Result<bool> {
        if *self.plan.relation.policy() == Policy::Replicated {
            return Ok(false);
        }
        let row = self.execution.new_row(self.plan, values).await?;
        self.execution.load(self.plan.results.old, &[]);
        self.send(share, Arrival { row, child: None, action: "INSERT" });
        Ok(true)
    }

    /// An update that assigns to the distribution key is a delete here and an insert on the new owner.
    pub(super) async fn split(
        &self,
        share: &Share,
        writer: &Writer<'a>,
        old: &RowVersion,
        row: Vec<Datum>,
    ) -> Result<Written> {
        let written = writer.delete_to_move(old).await?;
        match written {
            Written::Done(tid) => {
                self.execution.load_version(self.plan.results.old, &writer.table.fetch(tid)?);
                let as_root = writer.table.as_root(&row).into_owned();
                let child = (!self.plan.relation.is_partitioned()).then_some((old.table, row));
                self.send(share, Arrival { row: as_root, child, action: "UPDATE" });
            }
            Written::Deleted => {
                bail!(
                    IN_FAILED_SQL_TRANSACTION,
                    "could not split update tuple which has been deleted by other transaction"
                )
            }
            Written::Superseded(_) => self.require_local_recheck()?,
            _ => {}
        }
        Ok(written)
    }

    fn send(&self, share: &Share, arrival: Arrival) {
        let (number, values) = (share.number.get(), self.execution.save(&share.slots));
        share.outbox.borrow_mut().push(Job { number, values, arrival: Some(arrival) });
    }

    /// A row that changed during a wait cannot be tested again with rows from other segments.
    pub(super) fn require_local_recheck(&self) -> Result<()> {
        if self.plan.spread.moves_rows {
            bail!(SERIALIZATION_FAILURE, "EvalPlanQual can not handle subPlan with Motion node");
        }
        Ok(())
    }
}
