//! An `AFTER` trigger that waits for the end of its statement or transaction, and the rows of its transition tables.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_base::{Oid, Result};
use tuplock_catalog::{Relation, Trigger};
use tuplock_syntax::ast::TriggerEvent;
use tuplock_types::{Array, Datum, Field, Type};

use super::{Change, invocation};

pub struct AfterEvent {
    pub trigger: Arc<Trigger>,
    relation: Arc<Relation>,
    pub event: TriggerEvent,
    old: Option<Vec<Datum>>,
    new: Option<Vec<Datum>>,
    transitions: Option<Rc<Transitions>>,
    /// The user who made the change, and so runs the function.
    user: Oid,
}

/// The rows that a statement has changed, as rows of the table that it names: for each event, the old and the new.
#[derive(Default)]
pub struct Transitions {
    tables: [[Rows; 2]; 4],
    /// For each event, once it is known: those of an earlier change, which have taken over the rows.
    continues: [OnceCell<Option<Rc<Transitions>>>; 4],
    /// A row is being moved to another partition, which counts as an update.
    pub is_moving: Cell<bool>,
}

#[derive(Default)]
pub struct Rows {
    rows: RefCell<Vec<Vec<Datum>>>,
    /// Once a trigger has asked, no more are added.
    array: OnceCell<Datum>,
}

impl Transitions {
    pub fn add(&self, event: TriggerEvent, old: Option<Vec<Datum>>, new: Option<Vec<Datum>>) {
        let event = if self.is_moving.get() { TriggerEvent::Update } else { event };
        self.of(event).iter().zip([old, new]).for_each(|(table, row)| table.rows.borrow_mut().extend(row));
    }

    pub(super) fn of(&self, event: TriggerEvent) -> &[Rows; 2] {
        &self.earlier(event).map_or(self, Rc::as_ref).tables[event as usize]
    }

    fn earlier(&self, event: TriggerEvent) -> Option<&Rc<Transitions>> {
        self.continues[event as usize].get()?.as_ref()
    }
}

impl Rows {
    pub(super) fn as_array(&self, relation: &Relation, fields: &Arc<[Field]>) -> Result<Datum> {
        let records = self
            .rows
            .take()
            .into_iter()
            .map(|row| invocation::record(relation, fields, &row))
            .collect::<Result<Vec<_>>>()?;
        Ok(self.array.get_or_init(|| Array::new(Type::RECORD, records).into()).clone())
    }
}

impl AfterEvent {
    pub(super) fn new(
        backend: &Backend,
        trigger: &Arc<Trigger>,
        relation: &Arc<Relation>,
        Change { event, old, new, .. }: Change<'_>,
        transitions: Option<&Rc<Transitions>>,
    ) -> AfterEvent {
        AfterEvent {
            trigger: trigger.clone(),
            relation: relation.clone(),
            event,
            old: old.map(Vec::from),
            new: new.map(Vec::from),
            transitions: transitions.cloned(),
            user: backend.current_user(),
        }
    }

    /// The cascades and `WITH` queries of one statement fill the same transition tables, until a trigger has read them.
    /// `queued` are the events that came before this one and have yet to run.
    pub(crate) fn share_transitions<'e>(&self, queued: impl Iterator<Item = &'e AfterEvent>) {
        let Some(own) = self.own_transitions() else { return };
        own.continues[self.event as usize].get_or_init(|| {
            let mut alike = queued.filter(|it| (it.relation.oid, it.event) == (self.relation.oid, self.event));
            let mut earlier = alike.find_map(|it| it.own_transitions().filter(|_| !it.is_closed()))?;
            earlier = earlier.earlier(self.event).unwrap_or(earlier);
            for (from, to) in own.of(self.event).iter().zip(earlier.of(self.event)) {
                to.rows.borrow_mut().extend(from.rows.take());
            }
            Some(earlier.clone())
        });
    }

    /// Unless they are those of a table above its own.
    fn own_transitions(&self) -> Option<&Rc<Transitions>> {
        self.transitions.as_ref().filter(|_| {
            !self.trigger.for_each_row || self.trigger.old_table.is_some() || self.trigger.new_table.is_some()
        })
    }

    /// Whether a trigger has read its transition tables. Later changes then count as another statement.
    pub fn is_closed(&self) -> bool {
        self.transitions.iter().flat_map(|it| it.of(self.event)).any(|rows| rows.array.get().is_some())
    }

    /// A statement trigger fires once for the changes that share transition tables, after the last of them.
    pub fn replaces(&self, earlier: &AfterEvent) -> bool {
        !self.trigger.for_each_row
            && (self.trigger.oid, self.event) == (earlier.trigger.oid, earlier.event)
            && !earlier.is_closed()
    }

    /// Does nothing if the trigger has been dropped since.
    pub async fn run(&self, backend: &Rc<Backend>) -> Result<()> {
        if backend.catalog().get(self.trigger.oid).is_none() {
            return Ok(());
        }
        let change = Change { event: self.event, old: self.old.as_deref(), new: self.new.as_deref(), assigned: &[] };
        let _user = backend.session.security.act_as((backend.current_user() != self.user).then_some(self.user));
        invocation::fire(backend, &self.trigger, &self.relation, change, self.transitions.as_deref()).await.map(drop)
    }
}
