//! Which statement took each of a session's locks, and what the session waits for.
//!
//! The lock table knows only who holds a lock, and a row only its holder's xid. A ledger adds the statement. It is fed
//! the events of one session by that session's [`Observer`](tuplock_lockmgr::Observer), and keeps no more than its
//! current transaction needs.

use std::sync::Arc;

use tuplock_base::{Oid, Tid};
use tuplock_lockmgr::{Ending, Event, LockMode, LockTag};

/// Past so many rows, it notes only which statements have locked rows of which tables.
const MAX_ROWS: usize = 10_000;

#[derive(Clone, Default)]
pub struct Ledger {
    statement: LedgerStatement,
    pub(super) locks: Vec<(LockTag, LockMode, LedgerStatement)>,
    /// Oldest first.
    pub(super) rows: Vec<RowEntry>,
    /// How many rows there were at each open savepoint.
    savepoints: Vec<usize>,
    /// What the current statement has last tried to get.
    pub(super) goal: Option<Goal>,
    pub(super) awaited: Option<(LockTag, LockMode)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LedgerStatement {
    /// Counts the session's messages from 1.
    pub number: usize,
    pub text: Arc<str>,
}

#[derive(Clone)]
pub(super) struct RowEntry {
    pub table: Oid,
    /// None for any of the table's rows.
    pub tid: Option<Tid>,
    /// None for a version that it has stored.
    pub mode: Option<LockMode>,
    pub statement: LedgerStatement,
}

#[derive(Clone)]
pub(super) enum Goal {
    Row { table: Oid, tid: Tid, mode: LockMode },
    Key { table: Oid, rival: Tid, key: Box<[u8]> },
}

impl Ledger {
    pub fn record(&mut self, event: Event<'_>) {
        match event {
            Event::Statement(text) => {
                self.statement = LedgerStatement { number: self.statement.number + 1, text: text.clone() };
                self.goal = None;
            }
            Event::Command => self.goal = None,
            Event::Granted(tag, mode) => {
                self.awaited = None;
                self.locks.push((tag, mode, self.statement.clone()));
            }
            Event::Blocked(tag, mode) => self.awaited = Some((tag, mode)),
            Event::Released(tag, mode) => {
                self.awaited.take_if(|awaited| *awaited == (tag, mode));
                if let Some(place) = self.locks.iter().rposition(|(its, held, _)| (*its, *held) == (tag, mode)) {
                    self.locks.remove(place);
                }
            }
            Event::Savepoint => self.savepoints.push(self.rows.len()),
            Event::End(Ending::ReleaseSavepoint) => _ = self.savepoints.pop(),
            Event::End(Ending::RollBackToSavepoint) => self.rows.truncate(self.savepoints.pop().unwrap_or(usize::MAX)),
            Event::End(Ending::Commit | Ending::Abort) => (self.rows, self.savepoints) = Default::default(),
            Event::RowRequest { table, tid, mode } => self.goal = Some(Goal::Row { table, tid, mode }),
            Event::RowLocked => self.reach_goal(),
            Event::Changed { table, old, new } => {
                old.inspect(|_| self.reach_goal());
                new.inspect(|tid| self.add_row(table, *tid, None));
            }
            Event::UniqueCheck { table, key, rival } => {
                self.goal = rival.map(|rival| Goal::Key { table, rival, key: key.into() })
            }
            _ => {}
        }
    }

    fn reach_goal(&mut self) {
        if let Some(Goal::Row { table, tid, mode }) = self.goal.take() {
            self.add_row(table, tid, Some(mode));
        }
    }

    fn add_row(&mut self, table: Oid, tid: Tid, mode: Option<LockMode>) {
        let mut vague = self.rows.iter().skip(MAX_ROWS);
        if !vague.any(|it| (it.table, it.mode) == (table, mode)) {
            let tid = (self.rows.len() < MAX_ROWS).then_some(tid);
            self.rows.push(RowEntry { table, tid, mode, statement: self.statement.clone() });
        }
    }

    /// The running statement, or else the last.
    pub fn statement(&self) -> &LedgerStatement {
        &self.statement
    }

    /// Whether it holds a lock that the other waits for.
    pub fn blocks(&self, waiter: &Ledger) -> bool {
        self.lock_against(waiter).is_some()
    }

    /// The first of its locks that conflicts with what the other waits for.
    pub(super) fn lock_against(&self, waiter: &Ledger) -> Option<(LockMode, &LedgerStatement)> {
        let (tag, wanted) = waiter.awaited?;
        let lock = self.locks.iter().find(|(its, held, _)| *its == tag && held.conflicts_with(wanted));
        lock.map(|(_, mode, statement)| (*mode, statement))
    }
}
