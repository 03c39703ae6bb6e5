//! Changes one row: its constraints, the heap, its indexes, and the checks that come after.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use tuplock_backend::{Backend, ReadView};
use tuplock_base::{Oid, Result, Tid, bail, error};
use tuplock_catalog::exclusion::operator_between;
use tuplock_catalog::key_triggers::KeyEvent;
use tuplock_catalog::{Constraint, ConstraintKind, ForeignKey, Metric, Persistence, locks};
use tuplock_lockmgr as lockmgr;
use tuplock_storage::{
    BTree, ChangeTarget, Follow, Insertion, LockStrength, NewKey, NewRow, Outcome, UniqueCheck, WaitPolicy,
};
use tuplock_syntax::ast::TriggerEvent;
use tuplock_types::{Datum, row, stored_tuple};

use super::exclusion::{OnUndecided, Test};
use super::{IndexKeys, Latest, RowVersion, Table, WritePlan, serialization_failure};
use crate::constraints::{CheckKind, QueuedEvent};
use crate::partition::{self, PartitionCheck};
use crate::trigger::Transitions;

pub struct Writer<'a> {
    pub table: Table<'a>,
    pub(super) backend: &'a Rc<Backend>,
    pub(super) plan: &'a WritePlan,
    /// That of the table that the statement names.
    pub(super) statement: &'a WritePlan,
    pub(super) view: &'a ReadView,
    /// For the caller to pass to [`crate::constraints::end_of_statement`].
    pub(super) events: &'a RefCell<Vec<QueuedEvent>>,
    pub(super) transitions: Option<Rc<Transitions>>,
    /// The B-trees of the plan's indexes, once a row has needed them.
    btrees: RefCell<Option<Rc<[Arc<BTree>]>>>,
    partition_check: OnceCell<PartitionCheck>,
}

/// How an attempt to update or delete a version of a row ended.
pub enum Written {
    /// The change was made. This is the new version, or the deleted one.
    Done(Tid),
    /// Another transaction has updated it. The change needs this lock on the latest version.
    Superseded(LockStrength),
    /// Nothing was done, because the new row belongs in another partition.
    Misplaced,
    /// A `BEFORE` trigger returned null.
    Skipped,
    Deleted,
    ChangedBySelf,
}

impl<'a> Writer<'a> {
    pub fn open(
        backend: &'a Rc<Backend>,
        plan: &'a WritePlan,
        view: &'a ReadView,
        events: &'a RefCell<Vec<QueuedEvent>>,
    ) -> Result<Writer<'a>> {
        backend.xact.writing_command();
        Ok(Writer {
            table: Table { root: plan.root.clone(), ..Table::open(backend, &plan.relation)? },
            backend,
            plan,
            view,
            events,
            statement: plan,
            transitions: None,
            btrees: RefCell::default(),
            partition_check: OnceCell::new(),
        })
    }

    /// For a table that is the one that `statement` names, or below it.
    pub(super) fn within(self, statement: &'a WritePlan, transitions: Option<Rc<Transitions>>) -> Writer<'a> {
        Writer { statement, transitions, ..self }
    }

    /// Indexes are locked at the first row that may need entries, and only until the statement ends.
    async fn btrees(&self) -> Result<Rc<[Arc<BTree>]>> {
        if let Some(btrees) = self.btrees.borrow().clone() {
            return Ok(btrees);
        }
        for index in &self.plan.live_indexes {
            self.backend.lock_relation(*index, locks::WRITE).await?;
        }
        let btrees: Rc<[_]> =
            self.plan.indexes.iter().map(|(keys, _)| self.backend.btree(&keys.relation)).collect::<Result<_>>()?;
        if let Some(((lost, _), _)) = self.plan.indexes.iter().zip(&*btrees).find(|(_, btree)| btree.is_lost()) {
            return Err(error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "index \"{}\" has no entries", lost.relation.name)
                .detail("Its expression failed when the data directory was upgraded. The server log has the error.")
                .hint("Mend the expression's functions, and then REINDEX the index or restart the server."));
        }
        self.btrees.replace(Some(btrees.clone()));
        Ok(btrees)
    }

    /// `COPY` locks the indexes before it has a row.
    pub async fn lock_indexes(&self) -> Result<()> {
        self.btrees().await.map(drop)
    }

    pub fn close(&self) {
        if self.btrees.take().is_some() {
            self.plan.live_indexes.iter().for_each(|index| self.backend.unlock_relation(*index, locks::WRITE));
        }
    }

    /// The row lock for an update that assigns to these columns of the table that the statement names.
    pub(crate) fn lock_mode(&self, columns: impl Iterator<Item = usize>) -> LockStrength {
        self.plan.lock_mode(columns.map(|column| self.table.column(column)))
    }

    /// Its own unique indexes that stand for these of the table that the statement names, or all for `None`.
    pub(crate) fn arbiters(&self, chosen: Option<&[Oid]>) -> Vec<Oid> {
        let catalog = self.backend.catalog();
        let is_chosen = |index| chosen.is_none_or(|chosen| catalog.ancestors(index).any(|it| chosen.contains(&it.oid)));
        self.plan.indexes.iter().map(|(keys, _)| &keys.relation).filter(|it| is_chosen(it)).map(|it| it.oid).collect()
    }

    /// Whether a row is within the bounds of this table, which is a partition.
    pub(super) async fn admits(&self, row: &[Datum]) -> Result<bool> {
        let table = &self.plan.relation;
        let check = match self.partition_check.get() {
            Some(check) => check,
            None => {
                let check = PartitionCheck::new(self.backend, table.oid, table).await?;
                self.partition_check.get_or_init(|| check)
            }
        };
        check.admits(self.backend, row).await
    }

    pub(super) fn misplaced(&self, row: &[Datum]) -> tuplock_base::Error {
        partition::violation(self.backend, &self.plan.relation, &self.plan.relation, row)
    }

    /// Returns a new row as it would be stored, without testing any constraint.
    pub(crate) async fn preview(&self, row: &[Datum]) -> Result<RowVersion> {
        let mut values = row.to_vec();
        self.plan.generate(self.backend, &mut values).await?;
        Ok(self.table.unstored(values))
    }

    /// Makes a new row ready to store. [`Writer::insert`] does this itself.
    pub async fn complete(&self, row: &mut [Datum]) -> Result<()> {
        if self.btrees.borrow().is_none() {
            self.btrees().await?;
        }
        self.plan.generate(self.backend, row).await?;
        self.plan.check(self.backend, row).await?;
        // A row that was routed here is known to fit.
        if self.plan.root.is_none()
            && self.plan.relation.as_partition().is_some()
            && !Box::pin(self.admits(row)).await?
        {
            return Err(self.misplaced(row));
        }
        Ok(())
    }

    pub async fn insert(&self, row: &mut [Datum]) -> Result<Tid> {
        self.complete(row).await?;
        let bytes = row::to_bytes(row);
        let new = NewRow { bytes: &bytes, stored_len: self.toast(None, Some(row)).await? };
        let tid =
            self.table.heap.insert(&self.backend.xact, self.table.facts(), self.view.snapshot.command(), new).await?;
        self.note_keys(None, Some(row));
        let doubtful = if self.plan.indexes.is_empty() { None } else { self.add_entries(row, tid, &[], None).await? };
        self.count(Metric::Insert, 0);
        self.count_record(&bytes);
        self.queue(None, Some((tid, row)), doubtful.unwrap_or_default()).await?;
        Ok(tid)
    }

    /// The live row that has the same key in one of these indexes, once that is certain.
    pub(crate) async fn find_conflict(&self, row: &[Datum], arbiters: &[Oid]) -> Result<Option<Tid>> {
        for ((keys, deferrable), btree) in self.plan.indexes.iter().zip(self.btrees().await?.iter()) {
            // PostgreSQL objects only once it gets to such an index, and not if an earlier one has a conflict.
            if deferrable.is_some() && arbiters.contains(&keys.relation.oid) {
                let (catalog, table) = (self.backend.catalog(), &self.plan.relation);
                let error = error!(
                    OBJECT_NOT_IN_PREREQUISITE_STATE,
                    "ON CONFLICT does not support deferrable unique constraints/exclusion constraints as arbiters"
                );
                return Err(error.table(catalog.name_of(table.schema), &table.name).constraint(&keys.relation.name));
            }
            if keys.is_exclusion() && arbiters.contains(&keys.relation.oid) {
                match Box::pin(keys.find_excluded((self.backend, &self.table), row, None, OnUndecided::Wait)).await? {
                    Some(conflict) => return Ok(Some(conflict.tid)),
                    None => continue,
                }
            }
            // PostgreSQL computes the key of the row that it finds, which shows if a user's function does that.
            let inspect = async |tid| match keys.calls_functions() {
                true => Box::pin(keys.key(self.backend, &self.table.fetch(tid)?.values)).await.map(drop),
                false => Ok(()),
            };
            if arbiters.contains(&keys.relation.oid)
                && let Some(key) = keys.key(self.backend, row).await?.filter(|key| key.is_unique)
                && let Some(tid) = btree
                    .find_conflict(&self.backend.xact, (&self.table.heap, self.table.facts()), &key.bytes, inspect)
                    .await?
            {
                return Ok(Some(tid));
            }
        }
        Ok(None)
    }

    /// Inserts a complete row, and takes it back if a rival turns up in one of the arbiters.
    pub(crate) async fn insert_speculatively(&self, row: &[Datum], arbiters: &[Oid]) -> Result<Option<Tid>> {
        let (bytes, command) = (row::to_bytes(row), self.view.snapshot.command());
        let new = NewRow { bytes: &bytes, stored_len: self.toast(None, Some(row)).await? };
        let speculation =
            self.table.heap.insert_speculatively(&self.backend.xact, self.table.facts(), command, new).await?;
        let tid = speculation.tid();
        self.note_keys(None, Some(row));
        let Some(doubtful) = self.add_entries(row, tid, arbiters, None).await? else {
            speculation.abort();
            return Ok(None);
        };
        speculation.confirm();
        self.count(Metric::Insert, 0);
        self.count_record(&bytes);
        self.queue(None, Some((tid, row)), doubtful).await?;
        Ok(Some(tid))
    }

    /// `check` sees the new row after the triggers and before the constraints, if the row stays in this table.
    pub async fn update(
        &self,
        old: &RowVersion,
        row: &mut [Datum],
        check: impl AsyncFnOnce(&[Datum]) -> Result<()>,
    ) -> Result<Written> {
        self.btrees().await?;
        if let Some(triggers) = self.before(TriggerEvent::Update)
            && let Some(ended) = Box::pin(self.before_change(triggers, old, Some(row))).await?
        {
            return Ok(ended);
        }
        self.plan.generate(self.backend, row).await?;
        if self.plan.relation.as_partition().is_some() && !Box::pin(self.admits(row)).await? {
            return if self.plan.root.is_some() { Ok(Written::Misplaced) } else { Err(self.misplaced(row)) };
        }
        check(row).await?;
        self.plan.check(self.backend, row).await?;
        let (bytes, changed) = (row::to_bytes(row), self.plan.compare(&old.values, row));
        let new = NewRow { bytes: &bytes, stored_len: self.toast(Some(&old.values), Some(row)).await? };
        let outcome =
            self.table.heap.update(&self.backend.xact, self.table.facts(), self.change(old), new, changed).await?;
        let Outcome::Done(new) = outcome else { return self.refused(outcome, changed.strength()) };
        self.note_keys(Some(old), Some(row));
        let doubtful =
            if new.hot { None } else { self.add_entries(row, new.tid, &[], Some(&self.plan.assigned)).await? };
        self.count(Metric::Update, new.hot.into());
        self.count_record(&bytes);
        if new.tid.page != old.tid.page {
            self.count(Metric::UpdateToNewPage, 0);
        }
        self.queue(Some(old), Some((new.tid, row)), doubtful.unwrap_or_default()).await?;
        Ok(Written::Done(new.tid))
    }

    pub async fn delete(&self, old: &RowVersion) -> Result<Written> {
        if let Some(triggers) = self.before(TriggerEvent::Delete)
            && let Some(ended) = Box::pin(self.before_change(triggers, old, None)).await?
        {
            return Ok(ended);
        }
        let outcome = self.table.heap.delete(&self.backend.xact, self.table.facts(), self.change(old)).await?;
        let Outcome::Done(()) = outcome else { return self.refused(outcome, LockStrength::Update) };
        self.toast(Some(&old.values), None).await?;
        self.note_keys(Some(old), None);
        self.count(Metric::Delete, 0);
        self.count_record(&[]);
        self.queue(Some(old), None, Vec::new()).await?;
        Ok(Written::Done(old.tid))
    }

    /// The first half of an update that moves a row to another partition.
    pub(crate) async fn delete_to_move(&self, old: &RowVersion) -> Result<Written> {
        let queued = self.events.borrow().len();
        let written = self.as_move(self.delete(old)).await?;
        if let Written::Done(tid) = written {
            self.table.heap.mark_moved(&self.backend.xact, tid);
            // The key is gone only for those who refer to this very partition.
            self.events
                .borrow_mut()
                .extract_if(
                    queued..,
                    |it| matches!(it, QueuedEvent::Check { constraint, .. } if constraint.parent.is_some()),
                )
                .for_each(drop);
        }
        Ok(written)
    }

    fn count_record(&self, row: &[u8]) {
        if self.plan.relation.persistence == Persistence::Permanent {
            self.backend.session.activity.logged.add_record(row.len());
        }
    }

    fn count(&self, event: Metric, amount: i64) {
        self.backend.session.count(self.plan.relation.oid, event, amount);
    }

    /// Tells an observer which keys a change is to.
    fn note_keys(&self, old: Option<&RowVersion>, new: Option<&[Datum]>) {
        let Some(observer) = self.backend.proc.observer() else { return };
        for (keys, _) in &self.plan.indexes {
            old.inspect(|old| keys.observe(&old.values, |key| observer.note(lockmgr::ProcEvent::KeyRetired(key))));
            new.inspect(|new| keys.observe(new, |key| observer.note(lockmgr::ProcEvent::KeyAdded(key))));
        }
    }

    /// Runs a delete or an insert that transition tables are to show as half of an update.
    pub(super) async fn as_move<T>(&self, half: impl Future<Output = T>) -> T {
        self.transitions.iter().for_each(|it| it.is_moving.set(true));
        let outcome = half.await;
        self.transitions.iter().for_each(|it| it.is_moving.set(false));
        outcome
    }

    /// After a change was [superseded](Written::Superseded).
    pub(crate) async fn lock_to_change(&self, tid: Tid, strength: LockStrength) -> Result<Latest> {
        let follow = Follow { lock_updates: false, to_latest: true };
        let outcome = self.table.lock(self.view, tid, strength, WaitPolicy::Block, follow).await?;
        self.require_untouched(&outcome)?;
        Table::latest(self.view, outcome)
    }

    /// A row that this statement has changed is passed over. One that a function of it has changed cannot be.
    fn require_untouched<T>(&self, outcome: &Outcome<T>) -> Result<()> {
        if matches!(outcome, Outcome::SelfModified { cmax } if *cmax != self.view.snapshot.command()) {
            let participle = self.statement.participle;
            return Err(error!(
                TRIGGERED_DATA_CHANGE_VIOLATION,
                "tuple to be {participle} was already modified by an operation triggered by the current command"
            )
            .hint("Consider using an AFTER trigger instead of a BEFORE trigger to propagate changes to other rows."));
        }
        Ok(())
    }

    /// Locks the TOAST table if a change adds a value to it or takes one out. Returns the size of the new tuple.
    async fn toast(&self, old: Option<&[Datum]>, new: Option<&[Datum]>) -> Result<usize> {
        let stored = |row: Option<_>| row.map(|row| stored_tuple(&self.plan.types, row)).unwrap_or_default();
        let (size, added) = stored(new);
        if self.plan.has_toast {
            let is_changed = |it: usize| old.zip(new).is_none_or(|(old, new)| !old[it].is_identical(&new[it]));
            if added.into_iter().any(is_changed) || stored(old).1.into_iter().any(is_changed) {
                Box::pin(self.backend.lock_toast(&self.plan.relation, locks::WRITE)).await?;
            }
        }
        Ok(size)
    }

    fn change(&self, old: &RowVersion) -> ChangeTarget<'_> {
        ChangeTarget { tid: old.tid, command: self.view.snapshot.command(), crosscheck: self.view.crosscheck.as_ref() }
    }

    pub(super) fn refused<T>(&self, outcome: Outcome<T>, strength: LockStrength) -> Result<Written> {
        self.require_untouched(&outcome)?;
        match outcome {
            Outcome::Updated if self.view.follows_updates => Ok(Written::Superseded(strength)),
            Outcome::Deleted if self.view.follows_updates => Ok(Written::Deleted),
            Outcome::Updated => Err(serialization_failure("update")),
            Outcome::Deleted => Err(serialization_failure("delete")),
            Outcome::SelfModified { .. } => Ok(Written::ChangedBySelf),
            Outcome::Done(_) | Outcome::WouldBlock | Outcome::Invisible => {
                bail!(OBJECT_NOT_IN_PREREQUISITE_STATE, "attempted to update invisible tuple")
            }
        }
    }

    /// Returns the deferrable constraints that the row may violate, or nothing if it has a rival in an arbiter.
    /// `assigned` are the columns that an update sets.
    async fn add_entries(
        &self,
        row: &[Datum],
        tid: Tid,
        arbiters: &[Oid],
        assigned: Option<&[usize]>,
    ) -> Result<Option<Vec<Arc<Constraint>>>> {
        let (mut doubtful, mut has_rival) = (Vec::new(), false);
        for ((keys, deferrable), btree) in self.plan.indexes.iter().zip(self.btrees().await?.iter()) {
            let Some(key) = keys.key(self.backend, row).await? else {
                btree.leave_out(&self.backend.xact, tid);
                if keys.is_exclusion() {
                    let check = self.check_exclusion((keys, deferrable), (tid, row), arbiters, &mut doubtful);
                    has_rival |= Box::pin(check).await?;
                }
                continue;
            };
            keys.require_room(self.backend, &self.plan.relation, &key, tid)?;
            let is_arbiter = arbiters.contains(&keys.relation.oid);
            let check = match key.is_unique {
                false => UniqueCheck::None,
                true if is_arbiter || deferrable.is_some() => UniqueCheck::Partial,
                true => UniqueCheck::Wait,
            };
            let key = NewKey { is_unchanged: assigned.is_some_and(|it| !keys.reads_any(it)), ..key.to_add() };
            let heap = (&*self.table.heap, self.table.facts());
            match (btree.insert(&self.backend.xact, &keys.format, heap, key, tid, check).await?, deferrable) {
                (Insertion::Done, _) => {}
                (Insertion::Conflict(_), _) if is_arbiter => has_rival = true,
                (Insertion::Conflict(_), Some(constraint)) => doubtful.push(constraint.clone()),
                (Insertion::Conflict(_), None) => {
                    return Err(Box::pin(keys.duplicate(self.backend, &self.plan.relation, row)).await);
                }
            }
            if keys.is_exclusion() {
                has_rival |=
                    Box::pin(self.check_exclusion((keys, deferrable), (tid, row), arbiters, &mut doubtful)).await?;
            }
        }
        Ok((!has_rival).then_some(doubtful))
    }

    /// Returns whether the index is an arbiter in which the row has a rival.
    async fn check_exclusion(
        &self,
        (keys, deferrable): (&IndexKeys, &Option<Arc<Constraint>>),
        (tid, row): (Tid, &[Datum]),
        arbiters: &[Oid],
        doubtful: &mut Vec<Arc<Constraint>>,
    ) -> Result<bool> {
        let place = (self.backend, &self.table);
        match deferrable {
            _ if arbiters.contains(&keys.relation.oid) => {
                return Ok(keys.find_excluded(place, row, Some(tid), OnUndecided::Speculate).await?.is_some());
            }
            Some(constraint) => {
                let conflict = keys.find_excluded(place, row, Some(tid), OnUndecided::Report).await?;
                doubtful.extend(conflict.map(|_| constraint.clone()));
            }
            None => keys.require_no_conflict(place, row, tid).await?,
        }
        Ok(false)
    }

    async fn queue(
        &self,
        old: Option<&RowVersion>,
        new: Option<(Tid, &[Datum])>,
        doubtful: Vec<Arc<Constraint>>,
    ) -> Result<()> {
        let first = self.events.borrow().len();
        self.queue_checks(old, new, doubtful);
        if self.plan.triggers.is_some() || self.transitions.is_some() {
            Box::pin(self.after(first, old.map(|it| &it.values[..]), new.map(|(_, row)| row))).await?;
        }
        Ok(())
    }

    /// In the order in which PostgreSQL's internal triggers are named.
    fn queue_checks(&self, old: Option<&RowVersion>, new: Option<(Tid, &[Datum])>, doubtful: Vec<Arc<Constraint>>) {
        if doubtful.is_empty() && self.plan.referenced_by.is_empty() && self.plan.foreign_keys.is_empty() {
            return;
        }
        let mut events = self.events.borrow_mut();
        let (primary, unique): (Vec<_>, Vec<_>) =
            doubtful.into_iter().partition(|it| matches!(it.kind, ConstraintKind::PrimaryKey { .. }));
        let event = |constraint: &Arc<Constraint>, cause, kind: Option<CheckKind>| {
            let kind = kind.filter(|_| self.plan.fires(self.backend, constraint, cause))?;
            Some(QueuedEvent::Check { constraint: constraint.clone(), kind })
        };
        let duplicate = |it| event(&it, KeyEvent::Duplicate, Some(CheckKind::Duplicate { tid: new?.0 }));
        let (as_referenced, as_referencing) = match (old, new) {
            (Some(_), Some(_)) => (KeyEvent::ReferencedUpdate, KeyEvent::ReferencingUpdate),
            _ => (KeyEvent::ReferencedDelete, KeyEvent::ReferencingInsert),
        };
        events.extend(primary.into_iter().filter_map(duplicate));
        events.extend(self.plan.referenced_by.iter().filter_map(|it| {
            event(it, as_referenced, referenced(it.as_foreign_key()?, old?, new.map(|(_, row)| row)))
        }));
        events.extend(
            self.plan
                .foreign_keys
                .iter()
                .filter_map(|it| event(it, as_referencing, self.referencing(it.as_foreign_key()?, old, new?))),
        );
        events.extend(unique.into_iter().filter_map(duplicate));
    }

    fn referencing(
        &self,
        key: &ForeignKey,
        old: Option<&RowVersion>,
        (tid, row): (Tid, &[Datum]),
    ) -> Option<CheckKind> {
        let values = pick(row, &key.columns);
        if let Some(old) = old {
            let nulls = values.iter().filter(|value| value.is_null()).count();
            // The check that this transaction queued for a version of its own will find that dead, and pass it over.
            let is_own = old.header.is_some_and(|header| self.backend.xact.is_ours(header.xmin));
            if nulls == values.len()
                || nulls > 0 && !key.match_full
                || !is_own && self.is_implied_by(key, &values, &pick(&old.values, &key.columns))
            {
                return None;
            }
        }
        Some(CheckKind::Referencing { tid, key: values })
    }

    /// Whether a new foreign key must be valid if the old one was. A period may have shrunk.
    fn is_implied_by(&self, key: &ForeignKey, new: &[Datum], old: &[Datum]) -> bool {
        let last = new.len() - 1;
        let has_shrunk = || {
            let within = operator_between(&self.backend.catalog(), "<@", self.plan.types[key.columns[last]])?;
            Test::new(&within, Default::default()).holds(self.backend, &new[last], &old[last])
        };
        new == old || key.has_period && new[..last] == old[..last] && has_shrunk().unwrap_or(false)
    }
}

pub(super) fn referenced(key: &ForeignKey, old: &RowVersion, new: Option<&[Datum]>) -> Option<CheckKind> {
    let is_kept =
        new.is_some_and(|new| key.referenced_columns.iter().all(|it| old.values[*it].is_identical(&new[*it])));
    let old =
        (!is_kept).then(|| pick(&old.values, &key.referenced_columns)).filter(|old| !old.iter().any(Datum::is_null))?;
    Some(CheckKind::Referenced { old, new: new.map(|new| pick(new, &key.referenced_columns)) })
}

fn pick(row: &[Datum], columns: &[usize]) -> Vec<Datum> {
    columns.iter().map(|column| row[*column].clone()).collect()
}
