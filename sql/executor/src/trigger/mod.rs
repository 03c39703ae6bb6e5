//! Triggers: which of them a change sets off, and calling their functions.
//!
//! [`Writer`](crate::table::Writer) fires the `BEFORE` triggers of a row and queues its `AFTER` triggers, as events
//! among the [foreign key checks](crate::constraints). Triggers of one kind fire in the order of their names.

mod after;
mod calls;
mod invocation;
mod redundant;
mod text_search;

use std::rc::Rc;
use std::sync::Arc;

use tuplock_analyze::sort_keys;
use tuplock_backend::Backend;
use tuplock_base::Result;
use tuplock_catalog::tree::{Expr, Form, NodeMut, Source, SystemColumn, Var};
use tuplock_catalog::{Relation, Trigger};
use tuplock_syntax::ast::{TriggerEvent, TriggerTiming};
use tuplock_types::{Datum, Type};

pub use after::{AfterEvent, Transitions};
pub use calls::{CalledTrigger, TriggerCalls, TriggerTotals};
pub use invocation::{Invocation, VARIABLES};

use crate::constraints::Deferred;
use crate::exec::RowExpressions;

/// The triggers of one table or view.
pub struct Triggers {
    relation: Arc<Relation>,
    all: Vec<Arc<Trigger>>,
    /// Each trigger has a condition. These read a row that is the old one followed by the new.
    conditions: RowExpressions,
}

/// What happens to a row, or to a table if there is neither an old row nor a new one.
#[derive(Clone, Copy)]
pub struct Change<'a> {
    pub event: TriggerEvent,
    pub old: Option<&'a [Datum]>,
    pub new: Option<&'a [Datum]>,
    /// The columns that the statement sets, whether or not that changes them.
    pub assigned: &'a [usize],
}

impl Change<'_> {
    fn is_of_row(&self) -> bool {
        self.old.is_some() || self.new.is_some()
    }
}

impl Triggers {
    /// Returns `None` if the relation has no triggers.
    pub fn of(backend: &Backend, relation: &Arc<Relation>) -> Result<Option<Triggers>> {
        let all: Vec<_> = backend.catalog().triggers(relation.oid).cloned().collect();
        if all.is_empty() {
            return Ok(None);
        }
        let always = || Expr::constant(true.into(), Type::BOOL);
        let conditions = all.iter().map(|it| it.condition.clone().unwrap_or_else(always)).collect();
        let conditions = sort_keys::on_rows(&backend.catalog(), relation, conditions)?;
        let conditions = conditions.into_iter().map(|it| on_both_rows(backend, relation, it));
        Ok(Some(Triggers {
            conditions: RowExpressions::new(backend, conditions.collect())?,
            relation: relation.clone(),
            all,
        }))
    }

    /// Even a disabled one counts, as it does for the lock that PostgreSQL takes on the row.
    pub(crate) fn has_before_row(&self, event: TriggerEvent) -> bool {
        self.all.iter().any(|it| it.for_each_row && it.timing == TriggerTiming::Before && it.events.contains(&event))
    }

    pub(crate) fn has_transition_tables(&self) -> bool {
        self.all.iter().any(|it| it.old_table.is_some() || it.new_table.is_some())
    }

    async fn fires(
        &self,
        backend: &Rc<Backend>,
        position: usize,
        timing: TriggerTiming,
        change: Change<'_>,
    ) -> Result<bool> {
        let trigger = &self.all[position];
        let is_enabled = trigger.firing.is_enabled(backend.session.settings.values().is_replica);
        let is_watched = change.event != TriggerEvent::Update
            || trigger.columns.is_empty()
            || trigger.columns.iter().any(|it| change.assigned.contains(it) || self.follows(*it, change.assigned));
        let is_of_kind = (trigger.timing, trigger.for_each_row) == (timing, change.is_of_row())
            && trigger.events.contains(&change.event);
        if !(is_of_kind && is_enabled && is_watched) || trigger.condition.is_none() {
            return Ok(is_of_kind && is_enabled && is_watched);
        }
        let nulls = vec![Datum::Null; self.relation.columns.len()];
        let rows = [change.old.unwrap_or(&nulls), change.new.unwrap_or(&nulls)].concat();
        Ok(self.conditions.eval(backend, position, &rows).await?.is_true())
    }

    /// Whether a column is generated from one of some others.
    fn follows(&self, column: usize, others: &[usize]) -> bool {
        use tuplock_catalog::ColumnDefault::{Stored, Virtual};
        matches!(&self.relation.columns[column].default, Some(Stored(it) | Virtual(it)) if it.row_columns().iter().any(|it| others.contains(it)))
    }

    /// Fires the `BEFORE` or `INSTEAD OF` triggers of a row. Each may change the new row. Returns false to skip it.
    pub async fn for_row(
        &self,
        backend: &Rc<Backend>,
        event: TriggerEvent,
        (old, mut new): (Option<&[Datum]>, Option<&mut [Datum]>),
        assigned: &[usize],
    ) -> Result<bool> {
        let timing = if self.relation.has_heap() { TriggerTiming::Before } else { TriggerTiming::InsteadOf };
        for (position, trigger) in self.all.iter().enumerate() {
            let change = Change { event, old, new: new.as_deref(), assigned };
            if !self.fires(backend, position, timing, change).await? {
                continue;
            }
            let Datum::Record(returned) = invocation::fire(backend, trigger, &self.relation, change, None).await?
            else {
                return Ok(false);
            };
            if let Some(new) = &mut new {
                self.relation
                    .live_columns()
                    .zip(returned.values())
                    .for_each(|((column, _), value)| new[column] = value.clone());
            }
        }
        Ok(true)
    }

    pub async fn before_statement(&self, backend: &Rc<Backend>, event: TriggerEvent, assigned: &[usize]) -> Result<()> {
        let change = Change { event, old: None, new: None, assigned };
        if Deferred::of(backend).repeats_in_cascade(self.relation.oid, event) {
            return Ok(());
        }
        for (position, trigger) in self.all.iter().enumerate() {
            if self.fires(backend, position, TriggerTiming::Before, change).await? {
                invocation::fire(backend, trigger, &self.relation, change, None).await?;
            }
        }
        Ok(())
    }

    /// The `AFTER` triggers that a change sets off. Their conditions are tested now.
    pub async fn after(
        &self,
        backend: &Rc<Backend>,
        change: Change<'_>,
        transitions: Option<&Rc<Transitions>>,
    ) -> Result<Vec<AfterEvent>> {
        let mut events = Vec::new();
        for (position, trigger) in self.all.iter().enumerate() {
            if self.fires(backend, position, TriggerTiming::After, change).await? {
                events.push(AfterEvent::new(backend, trigger, &self.relation, change, transitions));
            }
        }
        Ok(events)
    }
}

/// A `WHEN` condition, reading one row that is twice as wide as the table's.
fn on_both_rows(backend: &Backend, relation: &Relation, mut condition: Expr) -> Expr {
    NodeMut::Expr(&mut condition).substitute(&mut |var| {
        let first = [Trigger::OLD, Trigger::NEW].iter().position(|it| *it == var.source)? * relation.columns.len();
        let column = |position: usize| {
            let it = &relation.columns[position];
            Expr::var(Var { source: Source::ROW, column: first + position }, it.ty, it.typmod)
        };
        Some(match var.column {
            Trigger::WHOLE_ROW => {
                let (ty, fields) = invocation::row_type(backend, relation);
                Expr::apply(
                    Form::Row(fields),
                    relation.live_columns().map(|(position, _)| column(position)).collect(),
                    ty,
                )
            }
            position if SystemColumn::at(position).is_some() => Expr::constant(relation.oid.into(), Type::OID),
            position => column(position),
        })
    });
    condition
}
