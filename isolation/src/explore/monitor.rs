//! Turns the engine's events into the footprint of a step, and says where the step ends.
//!
//! One watch serves all sessions of a run, since only one of them runs at a time.

mod locks;
mod rows;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem;
use std::sync::Arc;

use parking_lot::Mutex;
use tuplock_base::Oid;
use tuplock_lockmgr::{Ending, LockMode, ObservedKey, Observer, ProcEvent, SchedulePoint};
use tuplock_session::TransactionStatus;

use super::footprint::{Footprint, KeyRange, NodeLock, READ, READ_WHOLE, Read, Thing, Version, WRITE, WRITE_PART};
use super::knowledge::{Knowledge, Lesson};
use super::outcome::Sent;
use crate::script::{InputError, PsqlAnswer};

/// Where the running session stops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// The session stops before its next statement.
    Statement,
    /// The session also stops before it touches shared state, if this step has already done so.
    Access,
    /// The session also stops where that is known to make no difference. Tests check `Access` against this.
    #[cfg(test)]
    Point,
    /// The session stops after this many points of any kind. With no number it stops only when it must.
    Count(Option<u32>),
}

/// Observes the backends of one node.
pub struct Monitor {
    pub watch: Arc<Mutex<Watch>>,
    pub node: usize,
}

pub struct Watch {
    knowledge: Arc<Knowledge>,
    pub parties: Vec<WatchedSession>,
    pub lessons: BTreeSet<Lesson>,
    /// The footprint of the current step so far.
    pub footprint: Footprint,
    pub turn: TurnProgress,
    pub changed_tables: BTreeSet<Oid>,
    pub has_run_commands: bool,
    /// How many statements have ended.
    ended: u32,
    /// Who has asked for which of the locks that are not known to be contested.
    requests: Vec<(NodeLock, LockMode, usize)>,
    /// For each version that an update has made in this run, the first version of its row.
    roots: BTreeMap<Version, Version>,
    /// The versions that committed transactions have updated or deleted.
    replaced: BTreeSet<Version>,
}

/// What has happened since the running session was let go.
pub struct TurnProgress {
    session: usize,
    pace: Pace,
    pub points: u32,
    pub paused: bool,
    /// The last point that the session has reached.
    pub point: Option<SchedulePoint>,
    has_resumed: bool,
    has_acted: bool,
    has_snapshot: bool,
    /// The session has become a deadlock's victim, or the global detector has chosen one.
    pub deadlock: bool,
    /// The session's deadlock checks have left it waiting as before.
    pub has_only_checked: bool,
}

#[derive(Default)]
pub struct WatchedSession {
    pub sent: Vec<Sent>,
    pub statement: Option<RunningStatement>,
    /// The backslash command that ended the session's script, and why.
    pub mistake: Option<(usize, InputError)>,
    /// The session disconnects with a transaction open, or with locks.
    pub has_left_work: bool,
    /// How many waits for locks the session has begun.
    pub waits: u32,
    /// The locks that the session waits for. There can be several if it works on several nodes.
    pub awaited: Vec<NodeLock>,
    /// The lock that the session waited for until it was woken.
    promised: Option<NodeLock>,
    /// The values that the session's draws are to give, by command and source.
    pub feed: BTreeMap<(usize, Oid), VecDeque<i64>>,
    /// The locks that the session holds and others may wait for.
    pub locks: Vec<(NodeLock, LockMode)>,
    is_serializable: bool,
    /// The rows that its transaction has locked, by their first versions, and the versions that it has replaced.
    rows: Vec<(Version, LockMode)>,
    retired: Vec<Version>,
    /// What the end of its transaction frees or decides.
    claimed: Footprint,
    /// What its commit shows to new snapshots.
    written: Footprint,
}

/// The statement that a session is running.
pub struct RunningStatement {
    pub sent: Sent,
    facts: StatementFacts,
}

#[derive(Default)]
struct StatementFacts {
    is_command: bool,
    /// A command works under its locks until it commits. What a concurrent command does after that is not known.
    has_committed: bool,
    has_earlier_snapshot: bool,
    queries: u32,
    picks_by_order: bool,
    /// The tables that the statement reads in the order of storage.
    unsorted: BTreeSet<Oid>,
    /// The rows that the statement has asked for, by their first versions.
    rows: BTreeSet<Version>,
    /// The statement's last row request on each node.
    requests: BTreeMap<usize, (Version, LockMode)>,
    /// The number of the statement's inserts, draws and advisory locks.
    other_acts: usize,
}

impl Observer for Monitor {
    fn note(&self, event: ProcEvent<'_>) {
        self.watch.lock().note(self.node, event);
    }

    fn pauses_at(&self, point: SchedulePoint) -> bool {
        self.watch.lock().pauses_at(Some(point))
    }

    /// A session's first worker goes on at once. The others go on when it has ended or waits.
    fn resumes_at(&self, point: SchedulePoint) -> bool {
        let mut watch = self.watch.lock();
        let is_first = !mem::replace(&mut watch.turn.has_resumed, true) && watch.turn.points == 0;
        !watch.turn.paused && (is_first || !watch.pauses_at(Some(point)))
    }

    fn draw(&self, source: Oid, fresh: i64) -> i64 {
        let mut watch = self.watch.lock();
        let WatchedSession { statement: Some(statement), feed, .. } = watch.party() else { return fresh };
        let value = feed.get_mut(&(statement.sent.command, source)).and_then(VecDeque::pop_front).unwrap_or(fresh);
        statement.sent.draws.push((source, value));
        statement.facts.other_acts += 1;
        value
    }
}

impl WatchedSession {
    pub fn wake(&mut self) {
        if let [lock] = self.awaited[..] {
            (self.promised, self.awaited) = (Some(lock), Vec::new());
        }
    }

    fn stop_awaiting(&mut self, lock: NodeLock) -> bool {
        self.awaited.iter().position(|it| *it == lock).map(|at| self.awaited.remove(at)).is_some()
    }
}

impl TurnProgress {
    fn new(session: usize, pace: Pace) -> TurnProgress {
        TurnProgress {
            session,
            pace,
            points: 0,
            paused: false,
            point: None,
            has_resumed: false,
            has_acted: false,
            has_snapshot: false,
            deadlock: false,
            has_only_checked: false,
        }
    }
}

impl Watch {
    pub fn new(knowledge: Arc<Knowledge>, sessions: usize) -> Watch {
        Watch {
            knowledge,
            parties: (0..sessions).map(|_| WatchedSession::default()).collect(),
            lessons: BTreeSet::new(),
            footprint: Footprint::default(),
            turn: TurnProgress::new(0, Pace::Statement),
            changed_tables: BTreeSet::new(),
            has_run_commands: false,
            ended: 0,
            requests: Vec::new(),
            roots: BTreeMap::new(),
            replaced: BTreeSet::new(),
        }
    }

    pub fn party(&mut self) -> &mut WatchedSession {
        &mut self.parties[self.turn.session]
    }

    pub fn begin_turn(&mut self, session: usize, pace: Pace) {
        let last = mem::replace(&mut self.turn, TurnProgress::new(session, pace));
        if let Some(statement) = &mut self.parties[last.session].statement {
            statement.facts.has_earlier_snapshot |= last.has_snapshot;
        }
        if let Some(StatementFacts { is_command: true, has_committed, .. }) =
            self.parties[session].statement.as_ref().map(|it| &it.facts)
        {
            self.footprint.is_opaque |= has_committed;
            self.footprint.add(Thing::Claims, WRITE);
        }
        // One of the session's workers may get its lock while another is going on.
        self.parties[session].awaited.iter().for_each(|lock| self.footprint.add(Thing::Lock(*lock), WRITE));
        // At any read or write a serializable session may find that it is doomed.
        if self.party().is_serializable {
            self.footprint.add(Thing::Conflicts, READ);
        }
    }

    pub fn begin_statement(&mut self, sent: Sent) {
        self.turn.has_snapshot = false;
        self.party().statement = Some(RunningStatement { sent, facts: StatementFacts::default() });
    }

    /// A snapshot that outlives the statement, as a cursor's does, may be used for anything.
    pub fn end_statement(&mut self, mut answer: PsqlAnswer, status_after: TransactionStatus, leaves_snapshot: bool) {
        if leaves_snapshot {
            self.read(Read::Database);
        }
        let Some(statement) = self.party().statement.take() else { return };
        // A routine's loop and a cursor take rows one at a time, and so does a statement that acts on several.
        let is_fetch = ["FETCH", "MOVE"].iter().any(|tag| answer.tag.starts_with(tag));
        if statement.facts.picks_by_order
            || is_fetch
            || statement.facts.queries > 1
            || statement.facts.rows.len() + statement.facts.other_acts > 1
        {
            statement.facts.unsorted.into_iter().for_each(|table| self.learn(Lesson::Ordered(table)));
        }
        self.ended += 1;
        answer.rows.sort_unstable();
        let sent = Sent { answer, status_after, ended: self.ended, ..statement.sent };
        self.party().sent.push(sent);
    }

    /// With no point, the session is between two statements.
    pub fn pauses_at(&mut self, point: Option<SchedulePoint>) -> bool {
        let party = &self.parties[self.turn.session];
        let is_command = party.statement.as_ref().is_some_and(|it| it.facts.is_command);
        let is_seen = |point| match point {
            SchedulePoint::LockRequest { tag, .. } => self.knowledge.has(&Lesson::Contested(tag)),
            SchedulePoint::Query | SchedulePoint::RowAccess => !is_command,
            SchedulePoint::Commit => !party.locks.is_empty() || party.is_serializable,
        };
        self.turn.paused = match (self.turn.pace, point) {
            _ if self.turn.paused => true,
            (Pace::Count(count), _) => count == Some(self.turn.points),
            (_, None) => true,
            (Pace::Statement, _) => false,
            (_, Some(SchedulePoint::Commit)) if is_command => true,
            (Pace::Access, Some(point)) => self.turn.has_acted && is_seen(point),
            #[cfg(test)]
            (Pace::Point, Some(point)) => {
                let is_row_wait =
                    matches!(point, SchedulePoint::LockRequest { tag: tuplock_lockmgr::LockTag::Tuple { .. }, .. });
                (self.turn.points > 0 || self.turn.has_acted) && (is_row_wait || is_seen(point))
            }
        };
        self.turn.point = point;
        self.turn.points += u32::from(!self.turn.paused);
        if let (Some(SchedulePoint::Query), Some(statement)) = (point, &mut self.party().statement) {
            statement.facts.queries += 1;
        }
        self.turn.paused
    }

    /// Only a disconnect that frees something is worth a step of its own. Whether it does depends on what the search
    /// has learnt, which a replay does not know, so the point counts in either case.
    pub fn pauses_before_disconnect(&mut self, status: TransactionStatus) -> bool {
        let frees = !self.party().locks.is_empty() || status != TransactionStatus::Idle;
        if frees || matches!(self.turn.pace, Pace::Count(_)) {
            self.pauses_at(None);
        } else {
            self.turn.points += 1;
        }
        self.party().has_left_work = frees || self.turn.paused;
        self.turn.paused
    }

    /// The running session's timer is about to fire, while it waits.
    pub fn note_timer(&mut self) {
        self.touch(Thing::Waits, WRITE);
        let awaited: Vec<NodeLock> = self.parties.iter().flat_map(|party| party.awaited.clone()).collect();
        awaited.into_iter().for_each(|lock| self.touch(Thing::Lock(lock), WRITE));
    }

    /// The global detector has cancelled the youngest of a cycle.
    pub fn note_global_deadlock(&mut self) {
        self.turn.deadlock = true;
        self.learn(Lesson::XidOrder);
    }

    fn note(&mut self, node: usize, event: ProcEvent<'_>) {
        match event {
            ProcEvent::Statement(_) | ProcEvent::Savepoint => {}
            ProcEvent::Command => {
                self.in_statement(|statement| statement.facts.is_command = true);
                self.footprint.add(Thing::Claims, WRITE);
                (self.party().claimed.is_opaque, self.has_run_commands) = (true, true);
            }
            ProcEvent::Introspection => {
                self.in_statement(|statement| statement.sent.introspects = true);
                (self.footprint.is_opaque, self.turn.has_acted) = (true, true);
                self.learn(Lesson::XidOrder);
                self.learn(Lesson::SnapshotAge);
            }
            ProcEvent::Granted(tag, mode) => self.granted((node, tag), mode),
            ProcEvent::Blocked(tag, mode) => self.blocked((node, tag), mode),
            ProcEvent::Refused(tag, mode) => self.request((node, tag), mode),
            ProcEvent::Released(tag, mode) => self.released((node, tag), mode),
            ProcEvent::Deadlock => self.turn.deadlock = true,
            ProcEvent::End(ending) => self.end(ending),
            ProcEvent::Snapshot => self.snapshot(),
            ProcEvent::TransactionSnapshot => self.touch(Thing::Database, READ_WHOLE),
            ProcEvent::Scan(table) => {
                self.in_statement(|statement| _ = statement.facts.unsorted.insert(table));
                self.read(Read::Table(table));
            }
            ProcEvent::Lookup { table, index, low, high, in_key_order } => {
                self.in_statement(|statement| statement.facts.unsorted.extend((!in_key_order).then_some(table)));
                self.read(Read::Range {
                    table,
                    range: Arc::new(KeyRange { index, low: low.into(), high: high.map(Vec::from) }),
                });
            }
            ProcEvent::Fetch(table) => self.read(Read::Table(table)),
            ProcEvent::PicksByOrder => self.in_statement(|statement| statement.facts.picks_by_order = true),
            ProcEvent::RowRequest { table, tid, mode } => self.row_request((node, table, tid), mode),
            ProcEvent::RowLocked => self.row_locked(node),
            ProcEvent::Changed { table, old, new } => self.changed(node, table, old, new),
            ProcEvent::KeyAdded(key) => self.key_changed(key),
            ProcEvent::KeyRetired(key) => {
                self.key_changed(key);
                self.key_used(key);
            }
            ProcEvent::UniqueCheck { table, key, .. } => {
                let key = ObservedKey { table, index: Oid::INVALID, is_unique: true, bytes: Some(key) };
                self.key_used(key);
            }
            ProcEvent::Sequence(sequence) => self.touch(Thing::Sequence(sequence), WRITE),
            ProcEvent::Serializable => {
                self.party().is_serializable = true;
                self.party().claimed.add(Thing::Conflicts, WRITE);
                self.touch(Thing::Conflicts, WRITE);
                self.touch(Thing::Database, READ_WHOLE);
            }
            ProcEvent::PredicateLock(target) => self.touch(Thing::Predicate(target), READ_WHOLE),
            ProcEvent::PredicateCheck(target) => self.touch(Thing::Predicate(target), WRITE_PART),
            ProcEvent::PredicateConflict => self.touch(Thing::Conflicts, WRITE),
        }
    }

    fn touch(&mut self, thing: Thing, mode: LockMode) {
        self.footprint.add(thing, mode);
        self.turn.has_acted = true;
    }

    fn learn(&mut self, lesson: Lesson) {
        if !self.knowledge.has(&lesson) {
            self.lessons.insert(lesson);
        }
    }

    fn in_statement(&mut self, change: impl FnOnce(&mut RunningStatement)) {
        if let Some(statement) = &mut self.party().statement {
            change(statement);
        }
    }

    fn end(&mut self, ending: Ending) {
        let party = &mut self.parties[self.turn.session];
        self.footprint.absorb(&party.claimed);
        if ending == Ending::Commit {
            self.footprint.absorb(&party.written);
            self.replaced.extend(&party.retired);
            party.statement.iter_mut().for_each(|it| (it.sent.commits, it.facts.has_committed) = (true, true));
        }
        if ending != Ending::ReleaseSavepoint {
            party.retired.clear();
        }
        if matches!(ending, Ending::Commit | Ending::Abort) {
            party.rows.clear();
            (party.claimed, party.written, party.is_serializable) = Default::default();
            party.claimed.is_opaque = party.statement.as_ref().is_some_and(|it| it.facts.is_command);
        }
        if self.knowledge.has(&Lesson::SnapshotAge) && !party.locks.is_empty() {
            self.touch(Thing::Database, WRITE_PART);
        }
    }
}
