//! What comes after a row has changed: foreign key checks, deferrable unique constraints and `AFTER` triggers.
//!
//! Changing a row queues [`QueuedEvent`]s. They run at the end of their statement, in the order in which they were queued,
//! or at commit if their constraint is deferred. On PostgreSQL the checks are triggers too.

mod foreign_key;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;

use futures_util::future::LocalBoxFuture;
use tuplock_backend::Backend;
use tuplock_base::{Oid, Result, Tid, bail};
use tuplock_catalog::{Constraint, ConstraintKind, ReferentialAction, Timing};
use tuplock_syntax::ast::TriggerEvent;
use tuplock_types::Datum;

pub use foreign_key::{require_no_reference, share_operators, validate};

use crate::table;
use crate::trigger::{AfterEvent, CalledTrigger, TriggerCalls};

#[derive(Clone)]
pub enum QueuedEvent {
    Check { constraint: Arc<Constraint>, kind: CheckKind },
    Trigger(Rc<AfterEvent>),
}

#[derive(Clone)]
pub enum CheckKind {
    /// A row has a new foreign key, which must exist in the referenced table.
    Referencing { tid: Tid, key: Vec<Datum> },
    /// A key of the referenced table is gone: deleted, or updated to `new`.
    Referenced { old: Vec<Datum>, new: Option<Vec<Datum>> },
    /// A row's index entry may be a duplicate.
    Duplicate { tid: Tid },
}

/// What a transaction has put off until its commit.
#[derive(Default)]
pub struct Deferred {
    /// Where each open subtransaction began.
    levels: RefCell<Vec<Mark>>,
    /// An event that has run is kept with the length of `modes` at that time. A rollback past that makes it due again.
    events: RefCell<Vec<(QueuedEvent, Option<usize>)>>,
    /// `SET CONSTRAINTS` in order: a constraint or all, and whether it is deferred.
    modes: RefCell<Vec<(Option<Oid>, bool)>>,
    /// While an event runs, this collects the events that its own statements queue.
    caused: RefCell<Option<Vec<QueuedEvent>>>,
    /// The statement triggers that one statement and its cascades have fired.
    fired: RefCell<Vec<(Oid, TriggerEvent)>>,
    pub calls: TriggerCalls,
}

/// How far a transaction had come at a savepoint.
#[derive(Clone, Copy, Default)]
struct Mark {
    events: usize,
    modes: usize,
}

impl From<AfterEvent> for QueuedEvent {
    fn from(event: AfterEvent) -> QueuedEvent {
        QueuedEvent::Trigger(Rc::new(event))
    }
}

impl QueuedEvent {
    /// The name of the event's trigger on PostgreSQL, by which the events of one row are ordered.
    pub fn name(&self) -> &str {
        match self {
            QueuedEvent::Trigger(event) => &event.trigger.name,
            QueuedEvent::Check { constraint, .. } => match constraint.kind {
                ConstraintKind::PrimaryKey { .. } => "PK_ConstraintTrigger_",
                ConstraintKind::ForeignKey(_) => "RI_ConstraintTrigger_",
                _ => "Unique_ConstraintTrigger_",
            },
        }
    }

    /// The table whose change it is about.
    fn table(&self) -> Oid {
        match self {
            QueuedEvent::Trigger(event) => event.trigger.table,
            QueuedEvent::Check { constraint, kind } => match (kind, constraint.as_foreign_key()) {
                (CheckKind::Referenced { .. }, Some(key)) => key.referenced,
                _ => constraint.table,
            },
        }
    }

    /// The constraint by which it may wait. Of what follows from a missing key, only `NO ACTION` can.
    fn deferrable(&self) -> Option<(Oid, Timing)> {
        let (oid, timing, action) = match self {
            QueuedEvent::Trigger(event) => event.trigger.constraint.map(|it| (it.oid, it.timing, None))?,
            QueuedEvent::Check { constraint, kind } => {
                let action = match (kind, constraint.as_foreign_key()) {
                    (CheckKind::Referenced { new: Some(_), .. }, Some(key)) => Some(key.on_update),
                    (CheckKind::Referenced { new: None, .. }, Some(key)) => Some(key.on_delete),
                    _ => None,
                };
                (constraint.oid, constraint.timing, action)
            }
        };
        (action.is_none_or(|it| it == ReferentialAction::NoAction) && timing != Timing::NotDeferrable)
            .then_some((oid, timing))
    }

    /// Goes to the end of a queue. An earlier firing of the same statement trigger leaves it.
    fn join(self, queue: &mut VecDeque<QueuedEvent>) {
        if let Some(own) = self.as_trigger() {
            own.share_transitions(queue.iter().filter_map(QueuedEvent::as_trigger));
            if !own.trigger.for_each_row {
                queue.retain(|earlier| !earlier.as_trigger().is_some_and(|earlier| own.replaces(earlier)));
            }
        }
        queue.push_back(self);
    }

    fn as_trigger(&self) -> Option<&AfterEvent> {
        if let QueuedEvent::Trigger(event) = self { Some(event) } else { None }
    }

    /// The change to a referenced table that set it off.
    fn cause(&self) -> Option<(Oid, TriggerEvent)> {
        let QueuedEvent::Check { kind: CheckKind::Referenced { new, .. }, .. } = self else { return None };
        Some((self.table(), if new.is_some() { TriggerEvent::Update } else { TriggerEvent::Delete }))
    }

    async fn run(&self, backend: &Rc<Backend>) -> Result<()> {
        backend.proc.breathe().await?;
        let (constraint, kind) = match self {
            QueuedEvent::Trigger(event) => return Box::pin(event.run(backend)).await,
            QueuedEvent::Check { constraint, kind } => (constraint, kind),
        };
        let Some(constraint) = backend.catalog().get(constraint.oid).and_then(|it| it.as_constraint().cloned()) else {
            return Ok(());
        };
        let calls = &Deferred::of(backend).calls;
        let started = calls.start(backend);
        match kind {
            CheckKind::Referencing { tid, key } => foreign_key::check(backend, &constraint, *tid, key).await?,
            CheckKind::Referenced { old, new } => foreign_key::act(backend, &constraint, old, new.as_deref()).await?,
            CheckKind::Duplicate { tid } => table::recheck_unique(backend, &constraint, *tid).await?,
        }
        if let Some(started) = started {
            let side = match kind {
                CheckKind::Referencing { .. } => "c_",
                CheckKind::Referenced { .. } => "a_",
                CheckKind::Duplicate { .. } => "",
            };
            let name = format!("{}{side}{}", self.name(), constraint.oid);
            calls.finish(
                backend,
                started,
                CalledTrigger { name, constraint: Some(constraint.name.clone()), table: self.table() },
            );
        }
        Ok(())
    }
}

pub fn end_of_statement(backend: &Rc<Backend>, events: Vec<QueuedEvent>) -> LocalBoxFuture<'_, Result<()>> {
    Box::pin(async move {
        let deferred = Deferred::of(backend);
        if let Some(caused) = &mut *deferred.caused.borrow_mut() {
            // A cascade's own events join the queue of the statement that set it off.
            caused.extend(events);
            return Ok(());
        }
        let mut queue = VecDeque::with_capacity(events.len());
        events.into_iter().for_each(|event| event.join(&mut queue));
        let mut fired: Vec<_> = queue.iter().filter_map(QueuedEvent::cause).collect();
        fired.dedup();
        deferred.fired.replace(fired);
        while let Some(event) = queue.pop_front() {
            if deferred.is_deferred(&event) {
                backend.session.security.require_unrestricted("fire deferred trigger")?;
                deferred.events.borrow_mut().push((event, None));
                continue;
            }
            deferred.caused.replace(Some(Vec::new()));
            let was_closed = event.as_trigger().is_some_and(AfterEvent::is_closed);
            let outcome = event.run(backend).await;
            if let Some(closed) = event.as_trigger().filter(|it| !was_closed && it.is_closed()) {
                deferred.fired.borrow_mut().retain(|it| *it != (event.table(), closed.event));
            }
            deferred.caused.take().into_iter().flatten().for_each(|event| event.join(&mut queue));
            outcome?;
        }
        Ok(())
    })
}

impl Deferred {
    #[inline]
    pub fn of(backend: &Backend) -> &Deferred {
        backend.attached.get()
    }

    fn is_deferred(&self, event: &QueuedEvent) -> bool {
        let (modes, Some((constraint, timing))) = (self.modes.borrow(), event.deferrable()) else { return false };
        let set = modes.iter().rev().find(|(oid, _)| oid.is_none_or(|oid| oid == constraint));
        set.map_or(timing == Timing::InitiallyDeferred, |(_, deferred)| *deferred)
    }

    /// Runs a routine, whose statements each have their own end even if an event has called it.
    pub async fn apart<T>(&self, routine: impl Future<Output = T>) -> T {
        let (caused, fired, calls) = (self.caused.take(), self.fired.take(), self.calls.replace(None));
        let outcome = routine.await;
        self.caused.replace(caused);
        self.fired.replace(fired);
        self.calls.replace(calls);
        outcome
    }

    /// Whether an earlier cascade of the same statement has done this to the table.
    pub(crate) fn repeats_in_cascade(&self, table: Oid, event: TriggerEvent) -> bool {
        let (is_cascade, mut fired) = (self.caused.borrow().is_some(), self.fired.borrow_mut());
        let repeats = is_cascade && fired.contains(&(table, event));
        fired.extend((is_cascade && !repeats).then_some((table, event)));
        repeats
    }

    pub fn enter_level(&self) {
        self.levels.borrow_mut().push(Mark { events: self.events.borrow().len(), modes: self.modes.borrow().len() });
    }

    pub fn release_level(&self) {
        self.levels.borrow_mut().pop();
    }

    pub fn roll_back_level(&self) {
        self.levels.borrow_mut().pop().into_iter().for_each(|mark| self.roll_back_to(mark));
    }

    /// Forgets everything, at the end of a transaction.
    pub fn clear(&self) {
        self.levels.borrow_mut().clear();
        self.roll_back_to(Mark::default());
    }

    fn roll_back_to(&self, mark: Mark) {
        self.modes.borrow_mut().truncate(mark.modes);
        let mut events = self.events.borrow_mut();
        events.truncate(mark.events);
        for (_, ran) in events.iter_mut() {
            ran.take_if(|modes| *modes > mark.modes);
        }
    }

    /// Refuses a command that would pull a table from under its pending checks.
    pub fn require_none_on(&self, table: &tuplock_catalog::Relation, command: &str) -> Result<()> {
        if self.events.borrow().iter().any(|(event, ran)| ran.is_none() && event.table() == table.oid) {
            bail!(OBJECT_IN_USE, "cannot {command} \"{}\" because it has pending trigger events", table.name);
        }
        Ok(())
    }
}

/// `SET CONSTRAINTS`, for one constraint or for all. Runs the checks that are then no longer deferred.
pub async fn set_mode(backend: &Rc<Backend>, constraint: Option<Oid>, mode: Mode) -> Result<()> {
    let deferred = Deferred::of(backend);
    // A key has children on partitions.
    let family = constraint.map_or(vec![None], |oid| backend.catalog().family(oid).into_iter().map(Some).collect());
    deferred.modes.borrow_mut().extend(family.into_iter().map(|oid| (oid, mode == Mode::Deferred)));
    let mut due = Vec::new();
    for (event, ran) in
        deferred.events.borrow_mut().iter_mut().filter(|(event, ran)| ran.is_none() && !deferred.is_deferred(event))
    {
        *ran = Some(deferred.modes.borrow().len());
        due.push(event.clone());
    }
    end_of_statement(backend, due).await
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Immediate,
    Deferred,
}

pub async fn before_commit(backend: &Rc<Backend>) -> Result<()> {
    if Deferred::of(backend).events.borrow().is_empty() {
        return Ok(());
    }
    set_mode(backend, None, Mode::Immediate).await
}
