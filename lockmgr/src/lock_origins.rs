//! Which statement took each of a backend's locks.
//!
//! The lock table knows only who holds a lock, and a row knows only its holder's xid. [`LockOrigins`] adds the
//! statement. Its own backend writes it, and the backends that wait for that one read it.
//!
//! Invariant: an entry is removed only after its lock, so whoever finds a holder in the lock table finds its entry.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};
use smol_str::SmolStr;
use tuplock_base::{Oid, Pid, Tid};

use crate::{LockMode, LockTag, ProcEvent};

/// Past this many entries, a statement's rows in a table are noted as one range.
const EXACT_ROWS: usize = 10_000;
/// Past this many entries, rows are not noted at all.
const MAX_ROWS: usize = 50_000;
/// How many entries are offered for a row that is not known by its tid.
const MAX_CANDIDATES: usize = 256;
/// This much room is kept from one transaction to the next.
const SPARE_CAPACITY: usize = 256;
const QUERY_BYTES: usize = 4096;

/// The session that a backend works for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SessionIdentity {
    pub session: Pid,
    /// The role that logged in.
    pub role: Oid,
    pub database: Oid,
    pub application: Option<SmolStr>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SentStatement {
    /// Counts the session's messages from 1.
    pub number: usize,
    pub text: Arc<str>,
}

/// The row or key that a statement last tried to get, which explains why it waits for a transaction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Goal {
    /// `mode` is the mode of the tuple lock that goes with the row lock's strength.
    Row { table: Oid, tid: Tid, mode: LockMode },
    /// A unique key that the row at `rival` has.
    Key { table: Oid, rival: Tid, key: Box<[u8]> },
}

/// How a backend came to be in another's way.
#[derive(Clone, Debug)]
pub struct LockOrigin {
    /// If this is set, the origin applies only if the tid is a version of the row in question.
    pub if_same_row: Option<Tid>,
    /// There is no mode for a row that the backend has stored.
    pub mode: Option<LockMode>,
    pub statement: Option<SentStatement>,
}

#[derive(Clone, Default)]
pub(crate) struct LockOrigins {
    pub identity: SessionIdentity,
    /// The running statement, or else the last one.
    pub statement: SentStatement,
    pub goal: Option<Goal>,
    locks: Vec<(LockTag, LockMode, SentStatement)>,
    /// The rows are in the order in which they were locked or stored.
    rows: Vec<RowEntry>,
    /// How many rows there were at each open savepoint.
    savepoints: Vec<usize>,
}

#[derive(Clone)]
struct RowEntry {
    table: Oid,
    first: Tid,
    last: Tid,
    /// There is no mode for a version that the backend has stored.
    mode: Option<LockMode>,
    /// The version that this one has replaced.
    replaces: Option<Tid>,
    statement: SentStatement,
}

impl Goal {
    pub fn row(&self) -> (Oid, Tid) {
        let (Goal::Row { table, tid, .. } | Goal::Key { table, rival: tid, .. }) = *self;
        (table, tid)
    }
}

impl RowEntry {
    fn covers(&self, tid: Tid) -> bool {
        (self.first..=self.last).contains(&tid)
    }

    fn origin(&self, if_same_row: Option<Tid>) -> LockOrigin {
        LockOrigin { if_same_row, mode: self.mode, statement: Some(self.statement.clone()) }
    }
}

impl LockOrigins {
    /// Each caller passes a constant kind of event, so the kinds that are ignored cost nothing.
    #[inline(always)]
    pub fn heeds(event: ProcEvent<'_>) -> bool {
        use ProcEvent::*;
        matches!(
            event,
            Statement(_)
                | Command
                | Granted(..)
                | Savepoint
                | RowRequest { .. }
                | RowLocked
                | Changed { .. }
                | UniqueCheck { rival: Some(_), .. }
        )
    }

    #[inline(always)]
    pub fn record(&mut self, event: ProcEvent<'_>) {
        match event {
            ProcEvent::Statement(text) => self.start(text),
            ProcEvent::Command => self.goal = None,
            ProcEvent::Granted(tag, mode) => self.locks.push((tag, mode, self.statement.clone())),
            ProcEvent::Savepoint => self.savepoints.push(self.rows.len()),
            ProcEvent::RowRequest { table, tid, mode } => self.goal = Some(Goal::Row { table, tid, mode }),
            ProcEvent::RowLocked => self.reach_goal(),
            ProcEvent::Changed { table, old, new } => {
                old.inspect(|_| self.reach_goal());
                new.inspect(|tid| self.add_row(table, *tid, None, old));
            }
            ProcEvent::UniqueCheck { table, key, rival: Some(rival) } => {
                self.goal = Some(Goal::Key { table, rival, key: key.into() })
            }
            _ => {}
        }
    }

    fn start(&mut self, text: &Arc<str>) {
        let clipped = || format!("{}...", &text[..text.floor_char_boundary(QUERY_BYTES)]).into();
        let text = if text.len() > QUERY_BYTES { clipped() } else { text.clone() };
        (self.statement, self.goal) = (SentStatement { number: self.statement.number + 1, text }, None);
    }

    fn reach_goal(&mut self) {
        if let Some(Goal::Row { table, tid, mode }) = self.goal.take() {
            self.add_row(table, tid, Some(mode), None);
        }
    }

    fn add_row(&mut self, table: Oid, tid: Tid, mode: Option<LockMode>, replaces: Option<Tid>) {
        if self.rows.len() < EXACT_ROWS || self.needs_entry(table, tid, mode) {
            let statement = self.statement.clone();
            self.rows.push(RowEntry { table, first: tid, last: tid, mode, replaces, statement });
        }
    }

    /// Whether a row needs a new entry. If this statement has a range for it, the range is widened instead.
    fn needs_entry(&mut self, table: Oid, tid: Tid, mode: Option<LockMode>) -> bool {
        let number = self.statement.number;
        let mut own = self.rows[EXACT_ROWS..].iter_mut().rev().take_while(|it| it.statement.number == number);
        let Some(range) = own.find(|it| (it.table, it.mode) == (table, mode)) else {
            return self.rows.len() < MAX_ROWS;
        };
        (range.first, range.last) = (range.first.min(tid), range.last.max(tid));
        false
    }

    pub fn release(&mut self, tag: LockTag, mode: LockMode) {
        if let Some(place) = self.locks.iter().rposition(|(its, held, _)| (*its, *held) == (tag, mode)) {
            self.locks.swap_remove(place);
        }
    }

    #[inline]
    pub fn keep_locks(&mut self, is_held: impl Fn(LockTag, LockMode) -> bool) {
        self.locks.retain(|(tag, mode, _)| is_held(*tag, *mode));
    }

    pub fn release_savepoint(&mut self) {
        self.savepoints.pop();
    }

    pub fn roll_back_to_savepoint(&mut self) {
        self.rows.truncate(self.savepoints.pop().unwrap_or(usize::MAX));
    }

    pub fn end_transaction(&mut self) {
        self.savepoints.clear();
        self.rows.clear();
        self.rows.shrink_to(SPARE_CAPACITY);
        self.locks.shrink_to(SPARE_CAPACITY);
    }

    /// Returns `None` if no statement has been recorded.
    pub fn current(&self) -> Option<SentStatement> {
        Some(self.statement.clone()).filter(|it| it.number > 0)
    }

    /// Finds the first held lock that conflicts with `wanted`. A lock that was only just granted has no entry yet.
    pub fn origin_of_lock(&self, tag: LockTag, wanted: LockMode, held: LockMode) -> LockOrigin {
        let conflicting = self.locks.iter().filter(|(its, held, _)| *its == tag && held.conflicts_with(wanted));
        let (mode, statement) = match conflicting.min_by_key(|(.., statement)| statement.number) {
            Some((_, mode, statement)) => (*mode, Some(statement.clone())),
            None => (held, self.current()),
        };
        LockOrigin { if_same_row: None, mode: Some(mode), statement }
    }

    /// Lists what may have put the backend in the way of `goal`, oldest first.
    pub fn origins_of_row(&self, goal: &Goal) -> SmallVec<[LockOrigin; 1]> {
        let (table, tid) = goal.row();
        let stands_in_way = |it: &&RowEntry| match (goal, it.mode) {
            _ if it.table != table => false,
            (Goal::Row { mode, .. }, held) => held.is_some_and(|held| held.conflicts_with(*mode)),
            (Goal::Key { .. }, held) => held.is_none_or(|held| held >= LockMode::Exclusive),
        };
        let entries = self.rows.iter().filter(stands_in_way);
        let Some(exact) = entries.clone().find(|it| it.covers(tid)) else {
            // The backend has only just stamped the row, and has no entry for it yet.
            if let Some(Goal::Row { mode, .. }) = self.goal.as_ref().filter(|own| own.row() == goal.row())
                && entries.clone().next().is_none()
            {
                return smallvec![LockOrigin { if_same_row: None, mode: Some(*mode), statement: self.current() }];
            }
            // The lock has passed from an earlier version to one that another transaction has made.
            let earlier = entries.take(MAX_CANDIDATES);
            return earlier.map(|it| it.origin((it.first == it.last).then_some(it.first))).collect();
        };
        // A key belongs to the statement that stored the first version with it.
        let (mut candidates, mut earlier): (SmallVec<_>, _) = (smallvec![exact.origin(None)], exact.replaces);
        for entry in entries.rev().filter(|it| exact.replaces.is_some() && it.mode.is_none()) {
            if let Some(tid) = earlier.filter(|tid| entry.covers(*tid)) {
                candidates.push(entry.origin(Some(tid)));
                earlier = entry.replaces;
            }
        }
        candidates.reverse();
        candidates.truncate(MAX_CANDIDATES);
        candidates
    }
}
