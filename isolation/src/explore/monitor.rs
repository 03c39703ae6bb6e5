//! Turns the engine's events into the footprint of a step, and says where the step ends.
//!
//! One watch serves all sessions of a run, since only one of them runs at a time.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::mem;
use std::sync::Arc;

use parking_lot::Mutex;
use tuplock_base::{Oid, Tid};
use tuplock_lockmgr::{Ending, Event, IndexKey, LockMode, LockTag, Observer, SchedulePoint};
use tuplock_sql::{Ledger, TransactionStatus};

use super::footprint::{self, Footprint, READ, READ_WHOLE, Range, Read, Thing, Version, WRITE, WRITE_PART};
use super::knowledge::{Knowledge, Lesson};
use super::outcome::Sent;
use crate::script::{Answer, InputError};

const KEY_SHARE: LockMode = LockMode::AccessShare;

/// Where the running session stops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// Before its next statement.
    Statement,
    /// Also before it touches shared state, if this step has already done so.
    Access,
    /// Also where that is known to make no difference. It is the yardstick for `Access`.
    #[cfg(test)]
    Point,
    /// After so many points of any kind, or if none is given only when it must.
    Count(Option<u32>),
}

/// Observes the backends of one node.
pub struct Monitor {
    pub watch: Arc<Mutex<Watch>>,
    pub node: usize,
}

pub struct Watch {
    knowledge: Arc<Knowledge>,
    pub parties: Vec<Party>,
    pub lessons: BTreeSet<Lesson>,
    /// Of the step so far.
    pub footprint: Footprint,
    pub turn: Progress,
    pub changed_tables: BTreeSet<Oid>,
    pub has_run_commands: bool,
    /// How many statements have ended.
    ended: u32,
    /// Who has asked for which of the locks that are not known to be contested.
    requests: Vec<(LockTag, LockMode, usize)>,
    /// For each version that an update has made in this run, the first version of its row.
    roots: BTreeMap<Version, Version>,
    /// The versions that committed transactions have updated or deleted.
    replaced: BTreeSet<Version>,
    /// One for each session, if the run is to be explained.
    pub ledgers: Vec<Ledger>,
}

/// What has happened since the running session was let go.
pub struct Progress {
    session: usize,
    pace: Pace,
    pub points: u32,
    pub paused: bool,
    /// The last that it has come to.
    pub point: Option<SchedulePoint>,
    has_resumed: bool,
    has_acted: bool,
    has_snapshot: bool,
    /// The ledgers at the moment when it became a deadlock's victim.
    pub deadlock: Option<Vec<Ledger>>,
}

#[derive(Default)]
pub struct Party {
    pub sent: Vec<Sent>,
    pub statement: Option<Statement>,
    /// The backslash command that ended its script, and why.
    pub mistake: Option<(usize, InputError)>,
    /// It disconnects with a transaction open, or with locks.
    pub has_left_work: bool,
    /// How many waits for locks it has begun.
    pub waits: u32,
    /// Several, if it works on several nodes.
    pub awaited: Vec<LockTag>,
    /// What it awaited until it was woken.
    promised: Option<LockTag>,
    /// The values that its draws are to give, by command and source.
    pub feed: BTreeMap<(usize, Oid), VecDeque<i64>>,
    /// The locks that it holds and others may wait for.
    pub locks: Vec<(LockTag, LockMode)>,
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
pub struct Statement {
    pub sent: Sent,
    facts: Facts,
}

#[derive(Default)]
struct Facts {
    is_command: bool,
    /// A command works under its locks until it commits. What it does after that, as a concurrent one, is not known.
    has_committed: bool,
    has_earlier_snapshot: bool,
    queries: u32,
    picks_by_order: bool,
    /// The tables that it reads in the order of storage.
    unsorted: BTreeSet<Oid>,
    /// The rows that it has asked for, by their first versions.
    rows: BTreeSet<Version>,
    request: Option<(Version, LockMode)>,
    /// Its inserts, draws and advisory locks.
    other_acts: usize,
}

impl Observer for Monitor {
    fn note(&self, event: Event<'_>) {
        self.watch.lock().note(self.node, event);
    }

    fn schedules(&self) -> bool {
        true
    }

    fn pauses_at(&self, point: SchedulePoint) -> bool {
        self.watch.lock().pauses_at(Some(point))
    }

    /// Of a session's workers the first goes on, and the others when it has ended or waits.
    fn resumes_at(&self, point: SchedulePoint) -> bool {
        let mut watch = self.watch.lock();
        !watch.turn.paused && (!mem::replace(&mut watch.turn.has_resumed, true) || !watch.pauses_at(Some(point)))
    }

    fn draw(&self, source: Oid, fresh: i64) -> i64 {
        let mut watch = self.watch.lock();
        let Party { statement: Some(statement), feed, .. } = watch.party() else { return fresh };
        let value = feed.get_mut(&(statement.sent.command, source)).and_then(VecDeque::pop_front).unwrap_or(fresh);
        statement.sent.draws.push((source, value));
        statement.facts.other_acts += 1;
        value
    }
}

impl Party {
    pub fn wake(&mut self) {
        if let [tag] = self.awaited[..] {
            (self.promised, self.awaited) = (Some(tag), Vec::new());
        }
    }

    fn stop_awaiting(&mut self, tag: LockTag) -> bool {
        self.awaited.iter().position(|it| *it == tag).map(|at| self.awaited.remove(at)).is_some()
    }
}

impl Progress {
    fn new(session: usize, pace: Pace) -> Progress {
        Progress {
            session,
            pace,
            points: 0,
            paused: false,
            point: None,
            has_resumed: false,
            has_acted: false,
            has_snapshot: false,
            deadlock: None,
        }
    }
}

impl Watch {
    pub fn new(knowledge: Arc<Knowledge>, sessions: usize) -> Watch {
        Watch {
            knowledge,
            parties: (0..sessions).map(|_| Party::default()).collect(),
            lessons: BTreeSet::new(),
            footprint: Footprint::default(),
            turn: Progress::new(0, Pace::Statement),
            changed_tables: BTreeSet::new(),
            has_run_commands: false,
            ended: 0,
            requests: Vec::new(),
            roots: BTreeMap::new(),
            replaced: BTreeSet::new(),
            ledgers: Vec::new(),
        }
    }

    pub fn party(&mut self) -> &mut Party {
        &mut self.parties[self.turn.session]
    }

    pub fn begin_turn(&mut self, session: usize, pace: Pace) {
        let last = mem::replace(&mut self.turn, Progress::new(session, pace));
        if let Some(statement) = &mut self.parties[last.session].statement {
            statement.facts.has_earlier_snapshot |= last.has_snapshot;
        }
        if let Some(Facts { is_command: true, has_committed, .. }) =
            self.parties[session].statement.as_ref().map(|it| &it.facts)
        {
            self.footprint.is_opaque |= has_committed;
            self.footprint.add(Thing::Claims, WRITE);
        }
        // One of its workers may get its lock while another is going on.
        self.parties[session].awaited.iter().for_each(|tag| self.footprint.add(Thing::Lock(*tag), WRITE));
        // At any read or write it may find that it is doomed.
        if self.party().is_serializable {
            self.footprint.add(Thing::Conflicts, READ);
        }
    }

    pub fn begin_statement(&mut self, sent: Sent) {
        self.turn.has_snapshot = false;
        self.party().statement = Some(Statement { sent, facts: Facts::default() });
    }

    /// A snapshot that outlives the statement, as a cursor's does, may be used for anything.
    pub fn end_statement(&mut self, mut answer: Answer, status_after: TransactionStatus, leaves_snapshot: bool) {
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
                let is_row_wait = matches!(point, SchedulePoint::LockRequest { tag: LockTag::Tuple { .. }, .. });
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

    /// The running session's timer is about to fire, while it waits.
    pub fn note_timer(&mut self) {
        self.touch(Thing::Waits, WRITE);
        let awaited: Vec<LockTag> = self.parties.iter().flat_map(|party| party.awaited.clone()).collect();
        awaited.into_iter().for_each(|tag| self.touch(Thing::Lock(tag), WRITE));
    }

    fn note(&mut self, node: usize, event: Event<'_>) {
        if let Some(ledger) = self.ledgers.get_mut(self.turn.session) {
            ledger.record(event);
        }
        match event {
            Event::Statement(_) | Event::Savepoint => {}
            Event::Command => {
                self.in_statement(|statement| statement.facts.is_command = true);
                self.footprint.add(Thing::Claims, WRITE);
                (self.party().claimed.is_opaque, self.has_run_commands) = (true, true);
            }
            Event::Introspection => {
                self.in_statement(|statement| statement.sent.introspects = true);
                (self.footprint.is_opaque, self.turn.has_acted) = (true, true);
                self.learn(Lesson::XidOrder);
                self.learn(Lesson::SnapshotAge);
            }
            Event::Granted(tag, mode) => self.granted(tag, mode),
            Event::Blocked(tag, mode) => self.blocked(tag, mode),
            Event::Refused(tag, mode) => self.request(tag, mode),
            Event::Released(tag, mode) => self.released(tag, mode),
            Event::Deadlock => self.turn.deadlock = Some(self.ledgers.clone()),
            Event::End(ending) => self.end(ending),
            Event::Snapshot => self.snapshot(),
            Event::TransactionSnapshot => self.touch(Thing::Database, READ_WHOLE),
            Event::Scan(table) => {
                self.in_statement(|statement| _ = statement.facts.unsorted.insert(table));
                self.read(Read::Table(table));
            }
            Event::Lookup { table, index, low, high, in_key_order } => {
                self.in_statement(|statement| statement.facts.unsorted.extend((!in_key_order).then_some(table)));
                self.read(Read::Range {
                    table,
                    range: Arc::new(Range { index, low: low.into(), high: high.map(Vec::from) }),
                });
            }
            Event::Fetch(table) => self.read(Read::Table(table)),
            Event::PicksByOrder => self.in_statement(|statement| statement.facts.picks_by_order = true),
            Event::RowRequest { table, tid, mode } => self.row_request((node, table, tid), mode),
            Event::RowLocked => self.row_locked(),
            Event::Changed { table, old, new } => self.changed(node, table, old, new),
            Event::KeyAdded(key) => self.key_changed(key),
            Event::KeyRetired(key) => {
                self.key_changed(key);
                unique_uses(key).for_each(|(thing, mode)| self.touch(thing, mode));
            }
            Event::UniqueCheck { table, key, .. } => {
                let key = IndexKey { table, index: Oid::INVALID, is_unique: true, bytes: Some(key) };
                unique_uses(key).for_each(|(thing, mode)| self.touch(thing, mode));
            }
            Event::Sequence(sequence) => self.touch(Thing::Sequence(sequence), WRITE),
            Event::Serializable => {
                self.party().is_serializable = true;
                self.party().claimed.add(Thing::Conflicts, WRITE);
                self.touch(Thing::Conflicts, WRITE);
                self.touch(Thing::Database, READ_WHOLE);
            }
            Event::PredicateLock(target) => self.touch(Thing::Predicate(target), READ_WHOLE),
            Event::PredicateCheck(target) => self.touch(Thing::Predicate(target), WRITE_PART),
            Event::PredicateConflict => self.touch(Thing::Conflicts, WRITE),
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

    fn in_statement(&mut self, change: impl FnOnce(&mut Statement)) {
        if let Some(statement) = &mut self.party().statement {
            change(statement);
        }
    }

    /// Whether the order of requests for a lock can matter.
    fn is_watched(&self, tag: LockTag) -> bool {
        let is_named = matches!(tag, LockTag::Relation { .. } | LockTag::Object { .. } | LockTag::Advisory { .. });
        !is_named || self.knowledge.has(&Lesson::Contested(tag))
    }

    fn request(&mut self, tag: LockTag, mode: LockMode) {
        let session = self.turn.session;
        if let LockTag::Advisory { .. } = tag {
            self.in_statement(|statement| statement.facts.other_acts += 1);
        }
        if self.is_watched(tag) {
            self.touch_lock(tag, mode);
        } else if !self.requests.contains(&(tag, mode, session)) {
            if self.requests.iter().any(|&(other, its, who)| other == tag && who != session && mode.conflicts_with(its))
            {
                self.learn(Lesson::Contested(tag));
            }
            self.requests.push((tag, mode, session));
        }
    }

    /// Where there is a queue, even modes that do not conflict can change who stands where.
    fn touch_lock(&mut self, tag: LockTag, mode: LockMode) {
        let has_queue = !stands_for_its_holder(tag) && self.parties.iter().any(|party| party.awaited.contains(&tag));
        self.touch(Thing::Lock(tag), if has_queue { WRITE } else { mode });
    }

    fn granted(&mut self, tag: LockTag, mode: LockMode) {
        let is_own = stands_for_its_holder(tag) && mode == LockMode::Exclusive;
        // After a wait, the step that woke it has done the granting.
        let has_waited = self.party().promised.take_if(|it| *it == tag).is_some() || self.party().stop_awaiting(tag);
        if is_own && self.knowledge.has(&Lesson::XidOrder) {
            self.touch(Thing::NextXid, WRITE);
        } else if !is_own && !has_waited {
            self.request(tag, mode);
        }
        if is_own || (!stands_for_its_holder(tag) && self.is_watched(tag)) {
            self.party().locks.push((tag, mode));
        }
    }

    fn blocked(&mut self, tag: LockTag, mode: LockMode) {
        self.party().awaited.push(tag);
        self.party().waits += 1;
        self.request(tag, mode);
        self.touch(Thing::Waits, READ);
        let request = self.party().statement.as_ref().and_then(|statement| statement.facts.request);
        let is_in_way = |party: &&Party| {
            let conflicts = |(version, wanted): (Version, LockMode)| {
                party.rows.iter().any(|it| it.0 == self.root(version) && it.1.conflicts_with(wanted))
            };
            !std::ptr::eq(*party, &self.parties[self.turn.session]) && request.is_some_and(conflicts)
        };
        match tag {
            LockTag::Transaction(_) if self.parties.iter().filter(is_in_way).count() > 1 => {
                self.learn(Lesson::XidOrder)
            }
            LockTag::VirtualXid(_) => self.learn(Lesson::SnapshotAge),
            _ => {}
        }
    }

    fn released(&mut self, tag: LockTag, mode: LockMode) {
        let party = self.party();
        let was_held = party.locks.iter().position(|it| *it == (tag, mode)).map(|at| party.locks.swap_remove(at));
        if was_held.is_some() || party.awaited.contains(&tag) || party.promised.take_if(|it| *it == tag).is_some() {
            self.touch_lock(tag, mode);
            self.party().stop_awaiting(tag);
        }
        // Its row is confirmed or taken back.
        if was_held.is_some() && matches!(tag, LockTag::SpeculativeToken { .. }) {
            self.footprint.absorb(&self.parties[self.turn.session].claimed);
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

    fn snapshot(&mut self) {
        let session = self.turn.session;
        let Some(statement) = &self.parties[session].statement else { return };
        if !mem::replace(&mut self.turn.has_snapshot, true) {
            let by_age = self.knowledge.has(&Lesson::SnapshotAge).then_some(&Read::Database);
            for read in self.knowledge.reads((session, statement.sent.command)).chain(by_age) {
                self.footprint.add_read(read);
                self.turn.has_acted = true;
            }
        }
    }

    /// A read belongs to the step that took its snapshot, which is any of this statement's that took one.
    fn read(&mut self, read: Read) {
        let session = self.turn.session;
        let Some(statement) = &self.parties[session].statement else { return };
        if self.turn.has_snapshot {
            self.footprint.add_read(&read);
            self.turn.has_acted = true;
        }
        if statement.facts.has_earlier_snapshot {
            self.learn(Lesson::Reads((session, statement.sent.command), read));
        }
    }

    /// The first version that this run has seen of the same row.
    fn root(&self, version: Version) -> Version {
        self.roots.get(&version).copied().unwrap_or(version)
    }

    fn row_request(&mut self, version: Version, mode: LockMode) {
        let root = self.root(version);
        self.footprint.add(Thing::Version(version), if mode == KEY_SHARE { READ } else { READ_WHOLE });
        if mode == LockMode::AccessExclusive {
            self.footprint.add(Thing::Sharers(root), READ_WHOLE);
        }
        // What it finds at a version that is replaced for good stays so, and needs no step of its own.
        self.turn.has_acted |= !self.replaced.contains(&version);
        self.in_statement(|statement| {
            statement.facts.rows.insert(root);
            statement.facts.request = Some((version, mode));
        });
    }

    /// The last request has left its lock on the version, perhaps by changing it.
    fn row_locked(&mut self) {
        let Some((version, mode)) = self.party().statement.as_ref().and_then(|it| it.facts.request) else {
            return;
        };
        let (root, usage) = (self.root(version), if mode == KEY_SHARE { WRITE_PART } else { WRITE });
        self.touch(Thing::Version(version), usage);
        let party = self.party();
        party.claimed.add(Thing::Version(version), usage);
        party.rows.push((root, mode));
        if mode == KEY_SHARE {
            party.claimed.add(Thing::Sharers(root), WRITE_PART);
        }
    }

    fn changed(&mut self, node: usize, table: Oid, old: Option<Tid>, new: Option<Tid>) {
        self.changed_tables.insert(table);
        self.party().written.add(Thing::Database, WRITE_PART);
        self.party().written.add(Thing::Table(table), WRITE_PART);
        let [old, new] = [old, new].map(|tid| Some((node, table, tid?)));
        match old {
            Some(old) => {
                self.row_locked();
                self.party().retired.push(old);
                let root = self.root(old);
                self.roots.extend(new.map(|new| (new, root)));
            }
            None => self.in_statement(|statement| statement.facts.other_acts += 1),
        }
        let Some(new) = new else { return };
        self.replaced.remove(&new);
        self.party().claimed.add(Thing::Version(new), WRITE);
        if self.knowledge.has(&Lesson::Ordered(table)) {
            self.touch(Thing::Placement(table), WRITE);
        }
    }

    fn key_changed(&mut self, key: IndexKey<'_>) {
        let party = self.party();
        unique_uses(key).for_each(|(thing, mode)| party.claimed.add(thing, mode));
        match key.bytes {
            Some(bytes) => party.written.add_entry(key.index, bytes),
            None => party.written.add(Thing::Index(key.index), WRITE_PART),
        }
    }
}

/// Its holder has it from the start, and others ask for it only to wait for the holder.
fn stands_for_its_holder(tag: LockTag) -> bool {
    matches!(tag, LockTag::Transaction(_) | LockTag::VirtualXid(_) | LockTag::SpeculativeToken { .. })
}

fn unique_uses(key: IndexKey<'_>) -> impl Iterator<Item = (Thing, LockMode)> {
    let one = key.bytes.map(|bytes| (Thing::Key(key.table, footprint::hash(bytes)), WRITE));
    let all = (Thing::Keys(key.table), if one.is_some() { READ } else { WRITE });
    one.into_iter().chain([all]).filter(move |_| key.is_unique)
}
