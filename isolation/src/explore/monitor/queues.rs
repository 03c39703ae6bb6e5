//! Rows that are only ever taken by their keys, which makes each a plain mutex.
//!
//! Under `READ COMMITTED` such a statement has the same effect whether it waits for the row or comes when the row is
//! free. All that counts is the order in which the sessions get the row. So they are served in the order in which they
//! ask, two requests conflict, and nothing else that the statement does to the row conflicts with anything.
//!
//! That holds only while nothing else locks or changes the table's rows, no such statement fails, and nobody can tell
//! that a session waits. A run in which it does not hold is a lesson, after which the rows are watched in full.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;

use tuplock_base::Oid;
use tuplock_lockmgr::{Draw, Ending, LockTag, ProcEvent};

use super::{RunningStatement, Watch};
use crate::explore::footprint::{Thing, Version, WRITE};
use crate::explore::knowledge::Lesson;

#[derive(Default)]
pub struct Queues {
    /// The tables whose rows have been queued for, and those whose rows have been used in another way.
    queued: BTreeSet<Oid>,
    intricate: BTreeSet<Oid>,
    /// Something has happened that may show who waits.
    are_visible: bool,
    arrivals: u32,
    /// The step in which each row was last given up.
    released: BTreeMap<Version, usize>,
}

/// A statement's place in the queue for a row of this table.
#[derive(Clone, Copy)]
pub struct Ticket {
    table: Oid,
    pub number: u32,
}

impl Watch {
    pub fn ticket(&self, session: usize) -> Option<Ticket> {
        self.parties[session].statement.as_ref()?.facts.ticket
    }

    /// Handles the event if it is about the row that the statement queues for.
    pub(super) fn note_queued(&mut self, node: usize, event: ProcEvent<'_>) -> bool {
        use ProcEvent::*;
        let ticket = self.ticket(self.turn.session);
        match (event, ticket) {
            (TakesRowByKey(table), _) => self.join_queue(table),
            (Plan { .. }, Some(Ticket { table, .. })) | (RowRequest { table, .. } | Changed { table, .. }, None) => {
                self.in_statement(|statement| statement.facts.ticket = None);
                self.note_intricate(table);
            }
            (Command | Introspection | TwoPhase | Deadlock | Refused(..) | Granted(LockTag::Advisory { .. }, _), _)
            | (End(Ending::RollBackToSavepoint), _) => self.note_visible_waits(),
            (End(Ending::Commit | Ending::Abort), _) => {
                let rows = self.parties[self.turn.session].rows.iter();
                self.queues.released.extend(rows.map(|it| (it.0, self.step)));
            }
            (RowRequest { table, tid, .. }, Some(_)) => self.arrive(self.root((node, table, tid))),
            _ => {}
        }
        let is_of_row = match event {
            Granted(tag, _) | Blocked(tag, _) | Released(tag, _) => {
                matches!(tag, LockTag::Tuple { .. } | LockTag::Transaction(_))
            }
            Scan(_) | Lookup { .. } | Fetch(_) | RowRequest { .. } | RowLocked | Changed { .. } => true,
            KeyAdded(_) | KeyRetired(_) | UniqueCheck { .. } => true,
            End(_) => return self.leave_queue(),
            _ => false,
        };
        if ticket.is_none() || !is_of_row {
            return false;
        }
        let kept = (mem::take(&mut self.footprint), mem::take(&mut self.party().claimed), mem::take(&mut self.lessons));
        self.note_in_full(node, event);
        (self.footprint, self.parties[self.turn.session].claimed, self.lessons) = kept;
        true
    }

    fn join_queue(&mut self, table: Oid) {
        let bars = [
            Lesson::VisibleWaits,
            Lesson::XidOrder,
            Lesson::SnapshotAge,
            Lesson::Intricate(table),
            Lesson::Ordered(table),
        ];
        let party = &self.parties[self.turn.session];
        let is_alone = party.statement.as_ref().is_some_and(|it| it.facts.queries == 1);
        if is_alone
            && !party.has_fixed_snapshot
            && !party.is_serializable
            && !bars.iter().any(|it| self.knowledge.has(it))
        {
            self.queues.arrivals += 1;
            let ticket = Ticket { table, number: self.queues.arrivals };
            self.in_statement(|it| (it.facts.ticket, it.facts.queued_for) = (Some(ticket), Some(table)));
            self.queues.queued.insert(table);
            self.learn_of_queues();
        }
    }

    fn leave_queue(&mut self) -> bool {
        self.in_statement(|statement| statement.facts.ticket = None);
        false
    }

    fn arrive(&mut self, row: Version) {
        let party = &self.parties[self.turn.session];
        let is_first = party.statement.as_ref().is_some_and(|it| it.facts.rows.is_empty());
        if is_first && party.rows.iter().all(|it| it.0 != row) {
            self.touch(Thing::Queue(row), WRITE);
            self.party().follows = self.queues.released.get(&row).copied();
        }
    }

    /// A statement that has waited computes its values twice, and may fail on those of the older version.
    pub(super) fn end_queued(&mut self, statement: &RunningStatement, has_failed: bool) {
        let is_fixed = |it: &(Draw, i64)| matches!(it.0, Draw::TransactionTime | Draw::StatementTime);
        if has_failed || statement.facts.queries > 1 || !statement.sent.draws.iter().all(is_fixed) {
            statement.facts.queued_for.into_iter().for_each(|table| self.note_intricate(table));
        }
    }

    fn note_intricate(&mut self, table: Oid) {
        if self.queues.intricate.insert(table) {
            self.learn_of_queues();
        }
    }

    pub(super) fn note_visible_waits(&mut self) {
        self.queues.are_visible = true;
        self.learn_of_queues();
    }

    fn learn_of_queues(&mut self) {
        let Queues { queued, intricate, are_visible, .. } = &self.queues;
        let lessons = queued.intersection(intricate).copied().map(Lesson::Intricate);
        let lessons: Vec<_> =
            lessons.chain((*are_visible && !queued.is_empty()).then_some(Lesson::VisibleWaits)).collect();
        lessons.into_iter().for_each(|lesson| self.learn(lesson));
    }
}
