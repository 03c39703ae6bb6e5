//! Which heap a statement's row goes to or comes from.
//!
//! A statement names one table, its *root*. The rows of a partitioned table are in its partitions, and an `UPDATE` or
//! `DELETE` of any parent reaches the rows of its children. Each such table gets a [`Writer`] when a row first needs it.

use std::cell::RefCell;
use std::rc::Rc;

use elsa::{FrozenBTreeMap, FrozenVec};
use tuplock_backend::{Backend, ReadView};
use tuplock_base::{Oid, Result, Tid, error};
use tuplock_catalog::key_triggers::KeyEvent;
use tuplock_syntax::ast::TriggerEvent;
use tuplock_types::Datum;

use super::writer::referenced;
use super::{RowVersion, WritePlan, Writer};
use crate::constraints::QueuedEvent;
use crate::partition::Router;
use crate::trigger::{Change, Transitions};

/// Keeps the plans of the tables below the root while their writers live.
pub type WritePlans = FrozenVec<Box<WritePlan>>;

pub struct Writers<'a> {
    backend: &'a Rc<Backend>,
    root: &'a WritePlan,
    view: &'a ReadView,
    events: &'a RefCell<Vec<QueuedEvent>>,
    plans: &'a WritePlans,
    /// The root's writer, unless its rows are in partitions or on segments.
    pub own: Option<Writer<'a>>,
    below: FrozenBTreeMap<Oid, Box<Writer<'a>>>,
    router: Router,
    /// The changed rows are kept here if a trigger of the root wants them.
    transitions: Option<Rc<Transitions>>,
}

impl<'a> Writers<'a> {
    pub fn open(
        backend: &'a Rc<Backend>,
        (root, plans): (&'a WritePlan, &'a WritePlans),
        view: &'a ReadView,
        events: &'a RefCell<Vec<QueuedEvent>>,
    ) -> Result<Writers<'a>> {
        backend.xact.writing_command();
        let transitions = root.triggers.as_ref().filter(|it| it.has_transition_tables()).map(|_| Rc::default());
        let open = || Writer::open(backend, root, view, events).map(|it| it.within(root, transitions.clone()));
        let own = (root.relation.store.is_some() && !backend.is_dispatcher()).then(open).transpose()?;
        Ok(Writers {
            backend,
            root,
            view,
            events,
            plans,
            own,
            below: FrozenBTreeMap::new(),
            router: Router::default(),
            transitions,
        })
    }

    /// Fires the root's `BEFORE` triggers for each statement.
    pub async fn before_statement(&self) -> Result<()> {
        let Some(triggers) = &self.root.triggers else { return Ok(()) };
        for event in &self.root.events {
            triggers.before_statement(self.backend, *event, &self.root.assigned).await?;
        }
        Ok(())
    }

    /// Queues its `AFTER` triggers for each statement.
    pub async fn after_statement(&self) -> Result<()> {
        let Some(triggers) = &self.root.triggers else { return Ok(()) };
        for &event in self.root.events.iter().rev() {
            let change = Change { event, old: None, new: None, assigned: &self.root.assigned };
            let queued = triggers.after(self.backend, change, self.transitions.as_ref()).await?;
            self.events.borrow_mut().extend(queued.into_iter().map(QueuedEvent::from));
        }
        Ok(())
    }

    /// Routes a new row, and fires its `BEFORE` triggers. Returns `None` if one says to skip it.
    pub async fn admit(&self, row: &mut Vec<Datum>) -> Result<Option<&Writer<'a>>> {
        let writer = self.route(row).await?;
        Ok(match writer.before(TriggerEvent::Insert) {
            Some(triggers) => Box::pin(writer.before_insert(triggers, row)).await?.then_some(writer),
            None => Some(writer),
        })
    }

    /// The writer of the root, or of a table below it that is locked.
    pub fn of(&self, table: Oid) -> Result<&Writer<'a>> {
        if let Some(writer) =
            self.own.as_ref().filter(|_| table == self.root.relation.oid).or_else(|| self.below.get(&table))
        {
            return Ok(writer);
        }
        let plan = WritePlan::new(self.backend, self.backend.catalog().open(table)?)?.below(&self.root.relation)?;
        self.backend.catalog().require_replicable(&plan.relation, &self.root.events)?;
        let writer = Writer::open(self.backend, self.plans.push_get(Box::new(plan)), self.view, self.events)?
            .within(self.root, self.transitions.clone());
        Ok(self.below.insert(table, Box::new(writer)))
    }

    /// Finds the table for a new row of the root, and makes it a row of that table.
    pub(crate) async fn route(&self, row: &mut Vec<Datum>) -> Result<&Writer<'a>> {
        if let Some(own) = &self.own {
            return Ok(own);
        }
        let writer = self.of(Box::pin(self.router.route(self.backend, self.view, &self.root.relation, row)).await?)?;
        writer.table.root.iter().for_each(|columns| columns.convert(row));
        Ok(writer)
    }

    /// The second half of an update that [moves](super::Written::Misplaced) a row, once `from` has removed `old`.
    pub(crate) async fn insert_moved(
        &self,
        from: &Writer<'a>,
        old: &RowVersion,
        row: &[Datum],
        check: impl AsyncFnOnce(&Writer<'a>, &[Datum]) -> Result<()>,
    ) -> Result<Option<(&Writer<'a>, Tid)>> {
        let mut row = from.table.as_root(row).into_owned();
        let Some(to) = self.admit(&mut row).await? else { return Ok(None) };
        check(to, &row).await?;
        let tid = to.as_move(to.insert(&mut row)).await?;
        self.require_no_key_between(from)?;
        // To the foreign keys that point at the root, it is an update.
        let old = RowVersion { values: from.table.as_root(&old.values).into_owned(), root: None, ..*old };
        let new = to.table.as_root(&row);
        let keys =
            self.root.referenced_by.iter().filter(|it| self.root.fires(self.backend, it, KeyEvent::ReferencedUpdate));
        self.events.borrow_mut().extend(keys.filter_map(|constraint| {
            Some(QueuedEvent::Check {
                constraint: constraint.clone(),
                kind: referenced(constraint.as_foreign_key()?, &old, Some(&new))?,
            })
        }));
        Ok(Some((to, tid)))
    }

    fn require_no_key_between(&self, from: &Writer<'a>) -> Result<()> {
        let (catalog, root) = (self.backend.catalog(), &self.root.relation);
        let mut between = catalog.ancestors(from.table.relation).take_while(|it| it.oid != root.oid);
        let Some(ancestor) =
            between.find(|it| catalog.foreign_keys_to(it.oid).any(|(key, _)| key.enforced && key.parent.is_none()))
        else {
            return Ok(());
        };
        Err(error!(
            FEATURE_NOT_SUPPORTED,
            "cannot move tuple across partitions when a non-root ancestor of the source partition is directly referenced in a foreign key"
        )
        .detail(format!("A foreign key points to ancestor \"{}\" but not the root ancestor \"{}\".", ancestor.name, root.name))
        .hint(format!("Consider defining the foreign key on table \"{}\".", root.name)))
    }

    pub fn close(mut self) {
        self.own.iter().chain(self.below.as_mut().values().map(Box::as_ref)).for_each(Writer::close);
    }
}
