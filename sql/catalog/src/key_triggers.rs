//! The internal triggers by which PostgreSQL enforces foreign keys and deferrable keys.
//!
//! The executor makes those checks itself, so the triggers are derived from their constraint. All that is kept of one is
//! when it fires, in its table.

use tuplock_base::Oid;
use tuplock_syntax::ast::{Firing, TriggerEvent, TriggerTiming};

use crate::parts::{part_oid, wholes_of};
use crate::trigger::TriggerConstraint;
use crate::{Catalog, Constraint, ConstraintKind, ReferentialAction, Relation, RelationKind, Timing, Trigger};

/// The change that an internal trigger follows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KeyEvent {
    ReferencedDelete,
    ReferencedUpdate,
    ReferencingInsert,
    ReferencingUpdate,
    /// A new entry in the index of a deferrable key.
    Duplicate,
}

const UNIQUE_KEY_RECHECK: u32 = 1250;
/// The functions of foreign keys come in pairs, of which the second is for an update.
const FIRST_OF_FOREIGN_KEYS: u32 = 1644;

/// The functions that these triggers name.
pub fn functions() -> impl Iterator<Item = Oid> {
    [UNIQUE_KEY_RECHECK].into_iter().chain(FIRST_OF_FOREIGN_KEYS..FIRST_OF_FOREIGN_KEYS + 12).map(Oid)
}

impl KeyEvent {
    pub fn trigger_oid(self, constraint: Oid) -> Oid {
        part_oid(constraint, self as usize)
    }
}

impl Relation {
    pub fn key_firing(&self, constraint: Oid, event: KeyEvent) -> Firing {
        let RelationKind::Table(table) = &self.kind else { return Firing::Origin };
        let default = if table.unchecked_keys.contains(&constraint) { Firing::Disabled } else { Firing::Origin };
        table.key_firings.iter().find(|it| it.0 == event.trigger_oid(constraint)).map_or(default, |it| it.1)
    }
}

impl Catalog {
    /// The triggers of one constraint, on either of its tables.
    pub fn key_triggers(&self, constraint: &Constraint) -> Vec<Trigger> {
        use KeyEvent::*;
        let events: &[KeyEvent] = match constraint.kind {
            _ if !constraint.enforced => &[],
            ConstraintKind::ForeignKey(_) if self.is_for_referenced_partition(constraint) => {
                &[ReferencedDelete, ReferencedUpdate]
            }
            ConstraintKind::ForeignKey(_) if constraint.parent.is_some() => &[ReferencingInsert, ReferencingUpdate],
            ConstraintKind::ForeignKey(_) => {
                &[ReferencedDelete, ReferencedUpdate, ReferencingInsert, ReferencingUpdate]
            }
            _ if constraint.timing != Timing::NotDeferrable => &[Duplicate],
            _ => &[],
        };
        events.iter().map(|event| self.key_trigger(constraint, *event)).collect()
    }

    pub fn key_trigger_by_oid(&self, oid: Oid) -> Option<Trigger> {
        let keys = wholes_of(self, oid).filter_map(|it| it.as_constraint());
        keys.flat_map(|it| self.key_triggers(it)).find(|it| it.oid == oid)
    }

    pub fn key_triggers_on(&self, table: Oid) -> Vec<Trigger> {
        let constraints = self.referrers(table).filter_map(|it| it.as_constraint());
        constraints.flat_map(|it| self.key_triggers(it)).filter(|it| it.table == table).collect()
    }

    fn key_trigger(&self, constraint: &Constraint, event: KeyEvent) -> Trigger {
        use {KeyEvent::*, ReferentialAction::*, TriggerEvent::*};
        let (key, oid) = (constraint.as_foreign_key(), event.trigger_oid(constraint.oid));
        let (events, action) = match event {
            ReferencedDelete => (vec![Delete], key.map(|it| it.on_delete)),
            ReferencedUpdate => (vec![Update], key.map(|it| it.on_update)),
            ReferencingInsert => (vec![Insert], None),
            ReferencingUpdate => (vec![Update], None),
            Duplicate => (vec![Insert, Update], None),
        };
        let (prefix, table, other) = match (key, &constraint.kind) {
            (Some(key), _) if action.is_some() => ("RI_ConstraintTrigger_a", key.referenced, Some(constraint.table)),
            (Some(key), _) => ("RI_ConstraintTrigger_c", constraint.table, Some(key.referenced)),
            (None, ConstraintKind::PrimaryKey { .. }) => ("PK_ConstraintTrigger", constraint.table, None),
            (None, _) => ("Unique_ConstraintTrigger", constraint.table, None),
        };
        let pair = [Cascade, Restrict, SetNull, SetDefault, NoAction]
            .iter()
            .position(|it| Some(*it) == action)
            .map_or(0, |it| it + 1);
        let function = FIRST_OF_FOREIGN_KEYS + 2 * pair as u32 + u32::from(events == [Update]);
        let timing = if action.is_none_or(|it| it == NoAction) { constraint.timing } else { Timing::NotDeferrable };
        Trigger {
            oid,
            name: format!("{prefix}_{oid}"),
            table,
            function: Oid(if key.is_some() { function } else { UNIQUE_KEY_RECHECK }),
            arguments: Vec::new(),
            timing: TriggerTiming::After,
            events,
            columns: Vec::new(),
            for_each_row: true,
            condition: None,
            old_table: None,
            new_table: None,
            firing: self.relation(table).map_or(Firing::Origin, |it| it.key_firing(constraint.oid, event)),
            constraint: Some(TriggerConstraint { oid: constraint.oid, timing, referenced: other }),
            parent: key.and(constraint.parent).map(|parent| event.trigger_oid(parent)),
            comment: None,
        }
    }
}
