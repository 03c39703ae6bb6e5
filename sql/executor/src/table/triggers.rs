//! Where the triggers of a row come in the course of its change.

use tuplock_base::{Result, error};
use tuplock_storage::{Follow, LockStrength, Outcome, WaitPolicy};
use tuplock_syntax::ast::TriggerEvent;
use tuplock_types::Datum;

use super::{RowVersion, Writer, Written};
use crate::constraints::QueuedEvent;
use crate::trigger::{Change, Triggers};

impl Writer<'_> {
    /// The table's triggers, if one of them comes before this change of a row.
    pub(super) fn before(&self, event: TriggerEvent) -> Option<&Triggers> {
        self.plan.triggers.as_ref().filter(|it| it.has_before_row(event))
    }

    /// Returns false if a trigger says to skip the row.
    pub(super) async fn before_insert(&self, triggers: &Triggers, row: &mut [Datum]) -> Result<bool> {
        self.lock_indexes().await?;
        if !triggers.for_row(self.backend, TriggerEvent::Insert, (None, Some(row)), &[]).await? {
            return Ok(false);
        }
        if self.plan.root.is_some() && self.plan.relation.as_partition().is_some() && !self.admits(row).await? {
            let (catalog, table) = (self.backend.catalog(), &self.plan.relation);
            let Some(trigger) = catalog.triggers(table.oid).filter(|it| it.parent.is_some()).last() else {
                return Err(self.misplaced(row));
            };
            let detail = format!(
                "Before executing trigger \"{}\", the row was to be in partition \"{}\".",
                trigger.name,
                catalog.qualified_name(table)
            );
            let error = error!(
                FEATURE_NOT_SUPPORTED,
                "moving row to another partition during a BEFORE FOR EACH ROW trigger is not supported"
            );
            return Err(error.detail(detail));
        }
        Ok(true)
    }

    /// Locks the row, so that the triggers see the version that will be changed, and fires them. Returns how the
    /// change ends if it does not go on.
    pub(super) async fn before_change(
        &self,
        triggers: &Triggers,
        old: &RowVersion,
        new: Option<&mut [Datum]>,
    ) -> Result<Option<Written>> {
        let (event, strength) = match new {
            Some(_) => (TriggerEvent::Update, self.lock_mode(self.statement.assigned.iter().copied())),
            None => (TriggerEvent::Delete, LockStrength::Update),
        };
        let follow = Follow { lock_updates: false, to_latest: self.view.follows_updates };
        match self.table.lock(self.view, old.tid, strength, WaitPolicy::Block, follow).await? {
            Outcome::Done(locked) if locked.traversed => return Ok(Some(Written::Superseded(strength))),
            Outcome::Done(_) => {}
            refusal => return self.refused(refusal, strength).map(Some),
        }
        let goes_on = triggers.for_row(self.backend, event, (Some(&old.values), new), &self.assigned()).await?;
        Ok((!goes_on).then_some(Written::Skipped))
    }

    fn assigned(&self) -> Vec<usize> {
        self.statement.assigned.iter().map(|column| self.table.column(*column)).collect()
    }

    /// Queues the `AFTER` triggers of a change among its checks, which are the events from `first` on.
    pub(super) async fn after(&self, first: usize, old: Option<&[Datum]>, new: Option<&[Datum]>) -> Result<()> {
        let event = match (old, new) {
            (None, _) => TriggerEvent::Insert,
            (_, None) => TriggerEvent::Delete,
            _ => TriggerEvent::Update,
        };
        if let Some(transitions) = &self.transitions {
            let as_root = |row| self.table.as_root(row).into_owned();
            transitions.add(event, old.map(as_root), new.map(as_root));
        }
        let Some(triggers) = &self.plan.triggers else { return Ok(()) };
        let change = Change { event, old, new, assigned: &self.assigned() };
        let queued = triggers.after(self.backend, change, self.transitions.as_ref()).await?;
        let mut events = self.events.borrow_mut();
        events.extend(queued.into_iter().map(QueuedEvent::from));
        events[first..].sort_by(|a, b| a.name().cmp(b.name()));
        Ok(())
    }
}
