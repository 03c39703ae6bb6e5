//! The checks that come after a row has changed: foreign keys and deferrable unique constraints.
//!
//! Changing a row queues an [`Event`]. Events run at the end of their statement, in the order in which they were
//! queued, or at commit if their constraint is deferred. PostgreSQL does this with internal `AFTER` triggers.

mod foreign_key;

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use futures_util::future::LocalBoxFuture;
use tuplock_base::{Oid, Result, Tid, bail};
use tuplock_types::Datum;

pub use foreign_key::{share_operators, validate};

use crate::backend::Backend;
use crate::catalog::{Constraint, ReferentialAction, Timing};
use crate::table;

#[derive(Clone)]
pub struct Event {
    pub constraint: Arc<Constraint>,
    pub kind: EventKind,
}

#[derive(Clone)]
pub enum EventKind {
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
    /// Each with the length of `modes` when it ran, if it has. A rollback past that makes it due again.
    events: RefCell<Vec<(Event, Option<usize>)>>,
    /// `SET CONSTRAINTS` in order: a constraint or all, and whether it is deferred.
    modes: RefCell<Vec<(Option<Oid>, bool)>>,
    /// While an event runs: the events that its own statements queue.
    caused: RefCell<Option<Vec<Event>>>,
}

/// How far a transaction had come at a savepoint.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    events: usize,
    modes: usize,
}

impl Event {
    /// The table whose change it is about.
    fn table(&self) -> Oid {
        match (&self.kind, self.constraint.as_foreign_key()) {
            (EventKind::Referenced { .. }, Some(key)) => key.referenced,
            _ => self.constraint.table,
        }
    }

    /// Of what follows from a missing key, only `NO ACTION` can wait.
    fn can_wait(&self) -> bool {
        let action = match (&self.kind, self.constraint.as_foreign_key()) {
            (EventKind::Referenced { new: Some(_), .. }, Some(key)) => key.on_update,
            (EventKind::Referenced { new: None, .. }, Some(key)) => key.on_delete,
            _ => ReferentialAction::NoAction,
        };
        action == ReferentialAction::NoAction && self.constraint.timing != Timing::NotDeferrable
    }

    async fn run(&self, backend: &Rc<Backend>) -> Result<()> {
        backend.proc.breathe().await?;
        let Some(constraint) = backend.catalog().get(self.constraint.oid).and_then(|it| it.as_constraint().cloned())
        else {
            return Ok(());
        };
        match &self.kind {
            EventKind::Referencing { tid, key } => foreign_key::check(backend, &constraint, *tid, key).await,
            EventKind::Referenced { old, new } => foreign_key::act(backend, &constraint, old, new.as_deref()).await,
            EventKind::Duplicate { tid } => table::recheck_unique(backend, &constraint, *tid).await,
        }
    }
}

pub fn end_of_statement(backend: &Rc<Backend>, events: Vec<Event>) -> LocalBoxFuture<'_, Result<()>> {
    Box::pin(async move {
        let deferred = &backend.deferred;
        if let Some(caused) = &mut *deferred.caused.borrow_mut() {
            // A cascade's own events join the queue of the statement that set it off.
            caused.extend(events);
            return Ok(());
        }
        backend.proc.let_others_catch_up().await;
        let mut queue = std::collections::VecDeque::from(events);
        while let Some(event) = queue.pop_front() {
            if deferred.is_deferred(&event) {
                deferred.events.borrow_mut().push((event, None));
                continue;
            }
            deferred.caused.replace(Some(Vec::new()));
            let outcome = event.run(backend).await;
            queue.extend(deferred.caused.take().into_iter().flatten());
            outcome?;
        }
        Ok(())
    })
}

impl Deferred {
    fn is_deferred(&self, event: &Event) -> bool {
        let modes = self.modes.borrow();
        let set = modes.iter().rev().find(|(oid, _)| oid.is_none_or(|oid| oid == event.constraint.oid));
        event.can_wait() && set.map_or(event.constraint.timing == Timing::InitiallyDeferred, |(_, deferred)| *deferred)
    }

    pub fn mark(&self) -> Mark {
        Mark { events: self.events.borrow().len(), modes: self.modes.borrow().len() }
    }

    pub fn roll_back_to(&self, mark: Mark) {
        self.modes.borrow_mut().truncate(mark.modes);
        let mut events = self.events.borrow_mut();
        events.truncate(mark.events);
        for (_, ran) in events.iter_mut() {
            ran.take_if(|modes| *modes > mark.modes);
        }
    }

    /// Refuses a command that would pull a table from under its pending checks.
    pub fn require_none_on(&self, table: &crate::catalog::Relation, command: &str) -> Result<()> {
        if self.events.borrow().iter().any(|(event, ran)| ran.is_none() && event.table() == table.oid) {
            bail!(OBJECT_IN_USE, "cannot {command} \"{}\" because it has pending trigger events", table.name);
        }
        Ok(())
    }
}

/// `SET CONSTRAINTS`, for one constraint or for all. Runs the checks that are then no longer deferred.
pub async fn set_mode(backend: &Rc<Backend>, constraint: Option<Oid>, mode: Mode) -> Result<()> {
    let deferred = &backend.deferred;
    deferred.modes.borrow_mut().push((constraint, mode == Mode::Deferred));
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
    if backend.deferred.events.borrow().is_empty() {
        return Ok(());
    }
    set_mode(backend, None, Mode::Immediate).await
}
