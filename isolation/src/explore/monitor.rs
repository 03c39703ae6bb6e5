//! Turns the engine's events into the footprint of a step, and says where the step ends.
//!
//! One watch serves all sessions of a run, since only one of them runs at a time.

mod draws;
mod locks;
mod order;
mod queues;
mod rows;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem;
use std::sync::Arc;

use parking_lot::Mutex;
use tuplock_base::{Oid, Pid};
use tuplock_lockmgr::{Draw, Ending, LockMode, ObservedKey, Observer, ProcEvent, SchedulePoint, Steering};
use tuplock_session::{Login, TransactionStatus};

use self::draws::Draws;
use self::queues::{Queues, Ticket};
use super::footprint::{
    self, Footprint, KeyRange, NodeLock, READ, READ_WHOLE, Read, Thing, Version, WRITE, WRITE_PART,
};
use super::knowledge::{Knowledge, Lesson};
use super::outcome::Sent;
use super::seat::ProgramFailure;
use super::variant::Variant;
use crate::script::{InputError, PsqlAnswer};

/// Why a run cannot go on.
pub enum Halt {
    OutOfTime,
    Input(InputError),
}

impl From<InputError> for Halt {
    fn from(error: InputError) -> Halt {
        Halt::Input(error)
    }
}

/// Where the running session stops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// As `Statement`, but a step of the search goes on until the session has ended.
    Session,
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
    variant: Arc<Variant>,
    pub draws: Draws,
    queues: Queues,
    /// How many rows of each table have been changed.
    pub changes: BTreeMap<Oid, usize>,
    pub has_run_commands: bool,
    /// The number of the search's step.
    pub step: usize,
    /// Sums up which rows, keys and locks the sessions have gone for, and in which order. No stored value goes into it.
    pub trail: u64,
    pub halt: Option<Halt>,
    /// What a program has done that the search cannot cover.
    pub left_out: BTreeSet<String>,
    /// The hashes of the unique keys that have been checked, each with its place among them.
    keys: BTreeMap<u64, usize>,
    /// How many statements have ended.
    ended: u32,
    /// Who has asked for which of the locks that are not known to be contested.
    requests: Vec<(NodeLock, LockMode, usize)>,
    /// For each version that has been made in this run, the first version of its row.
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
    pub is_program: bool,
    pub has_ended: bool,
    /// How a program has failed, and in which step.
    pub failure: Option<(ProgramFailure, usize)>,
    pub login: Option<Login>,
    /// A program can have several connections. This is the one that it has used last.
    connection: Option<Pid>,
    pub connections: BTreeMap<Pid, Connection>,
    /// The session disconnects with a transaction open, or with locks.
    pub has_left_work: bool,
    /// How many waits for locks the session has begun.
    pub waits: u32,
    /// The locks that the session waits for. There can be several if it works on several nodes.
    pub awaited: Vec<NodeLock>,
    /// The lock that the session waited for until it was woken.
    promised: Option<NodeLock>,
    /// The values that the session's draws are to give, by command and source.
    pub feed: BTreeMap<(usize, Draw), VecDeque<i64>>,
    /// The locks that the session holds and others may wait for.
    pub locks: Vec<(NodeLock, LockMode)>,
    is_serializable: bool,
    has_fixed_snapshot: bool,
    /// The step that has given up a row, which the session has got without a wait.
    pub follows: Option<usize>,
    /// The rows that its transaction has locked, by their first versions, and the versions that it has replaced.
    rows: Vec<(Version, LockMode)>,
    retired: Vec<Version>,
    /// What the end of its transaction frees or decides.
    claimed: Footprint,
    /// What its commit shows to new snapshots.
    written: Footprint,
}

#[derive(Default)]
pub struct Connection {
    /// For each message that it has got, the place of its statement among those that the party has sent.
    pub messages: Vec<usize>,
    is_in_transaction: bool,
    has_taken_advisory_lock: bool,
    /// When its transaction began, and with which command.
    began: (i64, usize),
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
    started: i64,
    queries: u32,
    picks_by_order: bool,
    uses_sequence_value: bool,
    /// The tables that the statement reads in the order of storage.
    unsorted: BTreeSet<Oid>,
    /// How many rows of each table the statement has changed.
    changes: BTreeMap<Oid, usize>,
    /// The statement has asked for a version that was made in this run.
    meets_new_version: bool,
    scans: u32,
    /// The statement has this from its start until it has its row and its transaction may end.
    ticket: Option<Ticket>,
    queued_for: Option<Oid>,
    /// Each use of a sequence.
    sequences: Vec<Oid>,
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

    fn draw(&self, source: Draw, fresh: i64) -> i64 {
        self.watch.lock().draw(source, fresh)
    }

    fn steering(&self) -> Steering {
        self.watch.lock().steering()
    }
}

impl WatchedSession {
    pub fn of(is_program: bool) -> WatchedSession {
        WatchedSession { is_program, ..WatchedSession::default() }
    }

    fn connection(&mut self) -> &mut Connection {
        self.connections.entry(self.connection.unwrap_or(Pid(0))).or_default()
    }

    /// Whether a program has a transaction open on another connection than the one that it is using.
    fn has_other_transaction(&self) -> bool {
        self.connections.iter().any(|(pid, it)| it.is_in_transaction && Some(*pid) != self.connection)
    }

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
    pub fn new(knowledge: Arc<Knowledge>, variant: Arc<Variant>, now: i64, parties: Vec<WatchedSession>) -> Watch {
        Watch {
            knowledge,
            variant,
            draws: Draws::starting_at(now),
            queues: Queues::default(),
            parties,
            lessons: BTreeSet::new(),
            footprint: Footprint::default(),
            turn: TurnProgress::new(0, Pace::Statement),
            changes: BTreeMap::new(),
            step: 0,
            trail: 0,
            halt: None,
            left_out: BTreeSet::new(),
            keys: BTreeMap::new(),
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

    pub fn begin_statement(&mut self, connection: Pid, mut sent: Sent) {
        self.turn.has_snapshot = false;
        self.party().connection = Some(connection);
        sent.is_nested = self.party().has_other_transaction();
        let facts = StatementFacts { started: self.start_clock(&sent), ..StatementFacts::default() };
        self.party().statement = Some(RunningStatement { sent, facts });
    }

    /// A snapshot that outlives the statement, as a cursor's does, may be used for anything.
    pub fn end_statement(&mut self, mut answer: PsqlAnswer, status_after: TransactionStatus, leaves_snapshot: bool) {
        if leaves_snapshot {
            self.read(Read::Database);
        }
        let Some(statement) = self.party().statement.take() else { return };
        self.note_sequences(&statement, &answer);
        self.end_queued(&statement, answer.error.is_some());
        let has_order = self.note_order(&statement, &answer);
        self.extend_trail((&answer.tag, answer.error.as_ref().map(|it| it.code.as_str())));
        self.ended += 1;
        answer.rows.sort_unstable();
        let sent = Sent { answer, status_after, has_order, ended: self.ended, step: self.step, ..statement.sent };
        self.party().connection().is_in_transaction = status_after != TransactionStatus::Idle;
        self.party().sent.push(sent);
    }

    pub fn end_program(&mut self, failure: Option<ProgramFailure>) {
        self.extend_trail(failure.is_some());
        let step = self.step;
        self.party().has_ended = true;
        // A statement that was only prepared never ends.
        (self.party().failure, self.party().statement) = (failure.map(|it| (it, step)), None);
    }

    /// No other session can tell when a `BEGIN` ran, unless its time is read. So it goes with the statement after it.
    pub fn pauses_before_statement(&mut self) -> bool {
        let Some(last) = self.parties[self.turn.session].sent.last() else { return false };
        let is_begin = matches!(&*last.answer.tag, "BEGIN" | "START TRANSACTION") && !last.answer.query.contains(';');
        self.pauses_if(!is_begin || self.knowledge.has(&Lesson::TellsTime((self.turn.session, last.command))))
    }

    /// Whether a pause is worth it depends on what the search has learnt, which a replay does not know. So the point
    /// counts in either case.
    fn pauses_if(&mut self, is_worth_it: bool) -> bool {
        if is_worth_it || matches!(self.turn.pace, Pace::Count(_)) {
            self.pauses_at(None)
        } else {
            self.turn.points += 1;
            self.turn.paused
        }
    }

    /// With no point, the session is between two statements.
    pub fn pauses_at(&mut self, point: Option<SchedulePoint>) -> bool {
        if point == Some(SchedulePoint::Commit) {
            self.in_statement(|statement| statement.facts.ticket = None);
        }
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
            (Pace::Session | Pace::Statement, _) => false,
            _ if self.ticket(self.turn.session).is_some() => false,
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
        self.turn.paused
    }

    /// Only a disconnect that frees something is worth a step of its own.
    pub fn pauses_before_disconnect(&mut self, connection: Pid, status: TransactionStatus) -> bool {
        let (party, is_open) = (self.party(), status != TransactionStatus::Idle);
        party.connection = Some(connection);
        party.connection().is_in_transaction = false;
        // When a pool closes an idle connection is left to chance, so that must not even count as a point.
        if party.is_program && !is_open && !party.connection().has_taken_advisory_lock {
            return false;
        }
        let frees = !party.locks.is_empty() || is_open;
        let pauses = self.pauses_if(frees);
        self.party().has_left_work = frees || pauses;
        pauses
    }

    fn extend_trail(&mut self, act: impl std::hash::Hash) {
        self.trail = footprint::hash((self.trail, act));
    }

    /// The running session's timer is about to fire, while it waits.
    pub fn note_timer(&mut self) {
        self.touch(Thing::Waits, WRITE);
        self.note_visible_waits();
        let awaited: Vec<NodeLock> = self.parties.iter().flat_map(|party| party.awaited.clone()).collect();
        awaited.into_iter().for_each(|lock| self.touch(Thing::Lock(lock), WRITE));
    }

    /// The global detector has cancelled the youngest of a cycle.
    pub fn note_global_deadlock(&mut self) {
        self.turn.deadlock = true;
        self.learn(Lesson::XidOrder);
    }

    fn note(&mut self, node: usize, event: ProcEvent<'_>) {
        if !self.note_queued(node, event) {
            self.note_in_full(node, event);
        }
    }

    fn note_in_full(&mut self, node: usize, event: ProcEvent<'_>) {
        match event {
            ProcEvent::Statement(_) if node == 0 => {
                let (place, party) = (self.party().sent.len(), self.party());
                party.connection().messages.push(place);
            }
            ProcEvent::Statement(_) | ProcEvent::Savepoint | ProcEvent::TakesRowByKey(_) => {}
            ProcEvent::TwoPhase => {
                self.in_statement(|statement| statement.sent.is_compared = false);
                (self.footprint.is_opaque, self.turn.has_acted) = (true, true);
                // A prepared transaction may yet be rolled back.
                self.party().retired.clear();
                self.learn(Lesson::XidOrder);
            }
            ProcEvent::Command => {
                self.in_statement(|statement| statement.facts.is_command = true);
                self.footprint.add(Thing::Claims, WRITE);
                (self.party().claimed.is_opaque, self.has_run_commands) = (true, true);
            }
            ProcEvent::Introspection => {
                self.in_statement(|statement| statement.sent.is_compared = false);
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
            ProcEvent::TransactionSnapshot => {
                self.party().has_fixed_snapshot = true;
                self.touch(Thing::Database, READ_WHOLE);
            }
            ProcEvent::Scan(table) => {
                self.in_statement(|statement| statement.note_scan(table, false));
                self.read(Read::Table(table));
            }
            ProcEvent::Lookup { table, index, low, high, in_key_order } => {
                self.in_statement(|statement| statement.note_scan(table, in_key_order));
                self.read(Read::Range {
                    table,
                    range: Arc::new(KeyRange { index, low: low.into(), high: high.map(Vec::from) }),
                });
            }
            ProcEvent::Fetch(table) => self.read(Read::Table(table)),
            ProcEvent::PicksByOrder => self.in_statement(|statement| statement.facts.picks_by_order = true),
            ProcEvent::Plan { row_order, combines_rows } => {
                self.in_statement(|it| it.note_plan(row_order, combines_rows))
            }
            ProcEvent::ComparesTimes => self.learn(Lesson::TimeOrder),
            ProcEvent::DecidesByChance => self.draws.is_deciding = true,
            ProcEvent::UsesSequenceValue => self.in_statement(|statement| statement.facts.uses_sequence_value = true),
            ProcEvent::RowRequest { table, tid, mode } => self.row_request((node, table, tid), mode),
            ProcEvent::RowLocked => self.row_locked(node),
            ProcEvent::Changed { table, old, new } => self.changed(node, table, old, new),
            ProcEvent::KeyAdded(key) => self.key_changed(key),
            ProcEvent::KeyRetired(key) => {
                self.key_changed(key);
                self.key_used(key);
            }
            ProcEvent::UniqueCheck { table, key, rival } => {
                let count = self.keys.len();
                let place = *self.keys.entry(footprint::hash((table, key))).or_insert(count);
                self.extend_trail((place, rival.is_some()));
                self.draws.read_tables.extend(rival.map(|_| table));
                let key = ObservedKey { table, index: Oid::INVALID, is_unique: true, bytes: Some(key) };
                self.key_used(key);
            }
            ProcEvent::Sequence(sequence) => self.use_sequence(sequence),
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
        // The footprints of a program's open transactions are kept together, until the last has ended.
        let is_last = !party.has_other_transaction();
        if ending == Ending::Commit {
            self.footprint.absorb(&party.written);
            self.replaced.extend(party.retired.iter().filter(|_| is_last));
            party.statement.iter_mut().for_each(|it| (it.sent.commits, it.facts.has_committed) = (true, true));
        }
        if ending != Ending::ReleaseSavepoint {
            party.retired.clear();
        }
        let has_ended = matches!(ending, Ending::Commit | Ending::Abort);
        if let Some(next) = party.statement.as_ref().filter(|_| has_ended).map(|it| (it.facts.started, it.sent.command))
        {
            party.connection().began = next;
        }
        if has_ended && is_last {
            party.rows.clear();
            (party.claimed, party.written, party.is_serializable, party.has_fixed_snapshot) = Default::default();
            party.claimed.is_opaque = party.statement.as_ref().is_some_and(|it| it.facts.is_command);
        }
        if self.knowledge.has(&Lesson::SnapshotAge) && !party.locks.is_empty() {
            self.touch(Thing::Database, WRITE_PART);
        }
    }
}
