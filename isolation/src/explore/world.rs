//! One run: the sessions on a fresh copy of the schema, each going on only when it is told to.
//!
//! The timers' clock stands still. A waiting session's timers fire when that session is told to go on, so any waiter's
//! deadlock check can come first, and a `lock_timeout` can end any wait. With segments, the global detector makes a
//! round after each such check.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Wake, Waker};
use std::time::Instant;

use futures_util::future::LocalBoxFuture;
use parking_lot::{Mutex, MutexGuard};
use tuplock_base::Pid;
use tuplock_lockmgr::{Proc, Timeout, WaitEvent};

use super::knowledge::Knowledge;
use super::monitor::{Halt, Pace, Watch, WatchedSession};
use super::schedule::Turn;
use super::seat::Seat;
use super::variant::Variant;
use super::workload::{Cast, Party};
use crate::sandbox::Sandbox;
use crate::script::{InputError, PsqlAnswer};

/// A longer run is given up, as one that may never end.
pub const MAX_STEPS: usize = 10_000;
/// The timeouts that can end a wait.
const TIMEOUTS: [Timeout; 3] = [Timeout::Lock, Timeout::Statement, Timeout::Transaction];
/// The waits that end by themselves.
const SLEEPS: [WaitEvent; 4] =
    [WaitEvent::PgSleep, WaitEvent::VacuumDelay, WaitEvent::VacuumTruncate, WaitEvent::BackendTermination];

/// A set of sessions, one bit each.
pub type SessionSet = u32;

#[derive(Clone, Default)]
pub struct Conditions {
    pub knowledge: Arc<Knowledge>,
    pub variant: Arc<Variant>,
    pub deadline: Option<Instant>,
}

pub struct World<'a> {
    sessions: Vec<Actor<'a>>,
    pub sandbox: Sandbox,
    watch: Arc<Mutex<Watch>>,
    deadline: Option<Instant>,
    turns: u32,
}

struct Actor<'a> {
    conversation: LocalBoxFuture<'a, ()>,
    procs: Rc<RefCell<Vec<Arc<Proc>>>>,
    woken: Arc<Woken>,
    waker: Waker,
    state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Ready,
    /// The session has waited since this turn. Each wait has one deadlock check.
    Waiting {
        since: u32,
        has_checked: bool,
    },
    Done,
}

/// Who can take a turn, and what that would be.
#[derive(Clone, Copy, Default)]
pub struct Moves {
    pub ready: SessionSet,
    /// These sessions can end a sleep.
    pub sleeping: SessionSet,
    /// These sessions are in a cycle, and can check for a deadlock. At any other time a check would do nothing.
    pub checking: SessionSet,
    pub timing_out: SessionSet,
}

struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

impl Actor<'_> {
    fn has(&self, pid: Pid) -> bool {
        self.procs.borrow().iter().any(|proc| proc.pid() == pid)
    }
}

impl Moves {
    pub fn all(self) -> SessionSet {
        self.ready | self.sleeping | self.timers()
    }

    /// Returns the moves that another session's turn can take away.
    pub fn timers(self) -> SessionSet {
        self.checking | self.timing_out
    }
}

fn timeouts(procs: &[Arc<Proc>]) -> impl DoubleEndedIterator<Item = (&Arc<Proc>, Timeout)> {
    procs.iter().flat_map(|proc| TIMEOUTS.map(|kind| (proc, kind)))
}

pub fn check_time(deadline: Option<Instant>) -> Result<(), Halt> {
    if deadline.is_some_and(|deadline| Instant::now() >= deadline) { Err(Halt::OutOfTime) } else { Ok(()) }
}

pub fn members(set: SessionSet) -> impl Iterator<Item = usize> {
    (0..(SessionSet::BITS - set.leading_zeros()) as usize).filter(move |session| set >> session & 1 == 1)
}

impl<'a> World<'a> {
    pub fn new(sandbox: Sandbox, cast: &'a Cast, conditions: &Conditions) -> Result<World<'a>, InputError> {
        let Conditions { knowledge, variant, deadline } = conditions.clone();
        let watched = cast.parties.iter().map(|it| WatchedSession::of(matches!(it, Party::Program(_)))).collect();
        let watch =
            Arc::new(Mutex::new(Watch::new(knowledge, variant, sandbox.engine.clock().now().unix_micros(), watched)));
        let mut world = World { sessions: Vec::new(), sandbox, watch, deadline, turns: 0 };
        for (number, (name, party)) in cast.names.iter().zip(&cast.parties).enumerate() {
            let (seat, woken) = (world.seat(number, name), Arc::new(Woken(AtomicBool::new(false))));
            let (procs, waker) = (seat.procs.clone(), Waker::from(woken.clone()));
            let conversation = match party {
                Party::Program(program) => seat.host(&**program)?,
                Party::Script(script, login) => {
                    let login = login.clone().unwrap_or_else(|| seat.login());
                    let psql = world.sandbox.log_in(login.clone())?;
                    seat.admit(psql.session(), login);
                    Box::pin(seat.follow(psql, script))
                }
            };
            world.sessions.push(Actor { conversation, procs, woken, waker, state: State::Ready });
        }
        Ok(world)
    }

    fn seat(&self, party: usize, name: &str) -> Seat {
        let (watch, sandbox, deadline) = (self.watch.clone(), self.sandbox.clone(), self.deadline);
        Seat { watch, sandbox, party, name: name.into(), procs: Rc::default(), deadline }
    }

    /// Runs queries once the parties have ended. They are watched too, since they decide which orders matter.
    pub fn ask_afterwards(&mut self, queries: &[String]) -> Result<Vec<PsqlAnswer>, InputError> {
        let (number, mut psql, mut answers) = (self.sessions.len(), self.sandbox.connect()?, Vec::new());
        let seat = self.seat(number, "");
        self.watch().parties.push(WatchedSession::default());
        self.watch().begin_turn(number, Pace::Count(None));
        seat.admit(psql.session(), seat.login());
        for query in queries {
            self.sandbox.block_on(async {
                seat.begin(psql.session(), psql.status()).await;
                answers.push(psql.query(query.as_str().into()).await);
                seat.end(psql.session(), PsqlAnswer::default(), false, psql.status());
            })?;
        }
        Ok(answers)
    }

    /// Lets the sessions go on in the usual order, for as long as any can.
    pub fn play_out(&mut self) -> Result<(), Halt> {
        let mut last = 0;
        while let Some(session) = self.usual_move(self.moves(), !0, last) {
            check_time(self.deadline)?;
            self.turn(session, Pace::Statement, self.moves())?;
            last = session;
        }
        Ok(())
    }

    /// Runs a session alone until it has sent `count` statements, or to its end for `usize::MAX`. Says whether it could.
    pub fn advance(&mut self, session: usize, count: usize) -> Result<bool, Halt> {
        for _ in 0..MAX_STEPS {
            let moves = self.moves();
            if self.watch().parties[session].sent.len() >= count {
                return Ok(true);
            } else if (moves.ready | moves.sleeping) >> session & 1 == 0 {
                break;
            }
            self.turn(session, Pace::Statement, moves)?;
        }
        Ok(self.state(session) == State::Done && count == usize::MAX)
    }

    pub fn watch(&self) -> MutexGuard<'_, Watch> {
        self.watch.lock()
    }

    pub fn state(&self, session: usize) -> State {
        self.sessions[session].state
    }

    pub fn session_of(&self, pid: Pid) -> Option<usize> {
        self.sessions.iter().position(|actor| actor.has(pid))
    }

    pub fn waiting(&self) -> SessionSet {
        self.those(|actor| matches!(actor.state, State::Waiting { .. }))
    }

    fn those(&self, test: impl Fn(&Actor) -> bool) -> SessionSet {
        self.sessions.iter().enumerate().map(|(session, actor)| SessionSet::from(test(actor)) << session).sum()
    }

    pub fn blockers(&self, session: usize) -> SessionSet {
        let engine = &self.sandbox.engine;
        let blocking_pids = |proc: &Arc<Proc>| match proc.wait_event() {
            Some(WaitEvent::SafeSnapshot) => engine.safe_snapshot_blocking_pids(proc.pid()),
            _ => engine.blocking_pids(proc.pid()),
        };
        let pids: Vec<Pid> = self.sessions[session].procs.borrow().iter().flat_map(blocking_pids).collect();
        self.those(|actor| pids.iter().any(|pid| actor.has(*pid)))
    }

    pub fn moves(&self) -> Moves {
        let mut moves = Moves { ready: self.those(|actor| actor.state == State::Ready), ..Moves::default() };
        let waiting = self.waiting();
        for session in members(waiting) {
            let Actor { procs, state, .. } = &self.sessions[session];
            let procs = &*procs.borrow();
            let may_check = waiting != 1 << session && matches!(state, State::Waiting { has_checked: false, .. });
            if procs.iter().filter_map(|proc| proc.wait_event()).any(|event| SLEEPS.contains(&event)) {
                moves.sleeping |= 1 << session;
            } else if may_check && self.is_in_cycle(session, waiting) {
                moves.checking |= 1 << session;
            } else if timeouts(procs).any(|(proc, kind)| proc.deadline(kind).is_some()) {
                moves.timing_out |= 1 << session;
            }
        }
        moves
    }

    fn is_in_cycle(&self, session: usize, waiting: SessionSet) -> bool {
        let (mut reached, mut visited) = (self.blockers(session) & waiting, 0);
        while let Some(next) = members(reached & !visited).next() {
            (reached, visited) = (reached | self.blockers(next) & waiting, visited | 1 << next);
        }
        reached >> session & 1 == 1
    }

    /// Who goes next if nothing says otherwise: the waiter that closed a cycle, as is usual on PostgreSQL, or else the
    /// session that went last. Timeouts come when nobody else can go.
    pub fn usual_move(&self, moves: Moves, among: SessionSet, last: usize) -> Option<usize> {
        let since = |session: &usize| match self.state(*session) {
            State::Waiting { since, .. } => since,
            State::Ready | State::Done => 0,
        };
        members(moves.checking & among).max_by_key(since).or_else(|| {
            let sets = [moves.ready & 1 << last, moves.ready, moves.sleeping & !(1 << last), moves.all()];
            sets.into_iter().find_map(|set| members(set & among).next())
        })
    }

    /// Finds a session that is free to go on with a statement that it has begun.
    pub fn interrupted(&self) -> Option<usize> {
        let watch = self.watch();
        members(self.those(|actor| actor.state == State::Ready)).find(|it| watch.parties[*it].statement.is_some())
    }

    /// Finds the session that has asked first, among those that are free to go on with taking a row by its key.
    pub fn first_in_queue(&self) -> Option<usize> {
        let (ready, watch) = (self.those(|actor| actor.state == State::Ready), self.watch());
        members(ready).filter_map(|it| Some((watch.ticket(it)?.number, it))).min().map(|it| it.1)
    }

    /// Lets one of [`World::moves`] go on. Also tells whom that has woken.
    pub fn turn(&mut self, session: usize, pace: Pace, moves: Moves) -> Result<(Turn, SessionSet), Halt> {
        self.turns += 1;
        self.watch().begin_turn(session, pace);
        if moves.ready >> session & 1 == 1 {
            self.poll(session)?;
        } else {
            self.fire_timers(session, moves)?;
        }
        let woken = self.those(|actor| matches!(actor.state, State::Waiting { .. }) && actor.woken.0.load(Relaxed));
        let mut watch = self.watch.lock();
        for other in members(woken) {
            self.sessions[other].state = State::Ready;
            watch.parties[other].wake();
        }
        Ok((Turn { session, points: watch.turn.paused.then_some(watch.turn.points) }, woken))
    }

    /// A session that waits on several nodes has a deadlock check on each.
    fn fire_timers(&mut self, session: usize, moves: Moves) -> Result<(), Halt> {
        let (procs, before) = (self.sessions[session].procs.borrow().clone(), self.state(session));
        if moves.timers() >> session & 1 == 1 {
            self.watch().note_timer();
        }
        let engine = self.sandbox.engine.clone();
        let waits = |world: &World| {
            let party = &world.watch().parties[session];
            (party.waits, party.awaited.len())
        };
        let (waits_before, is_checking) = (waits(self), moves.checking >> session & 1 == 1);
        let is_as_before = |world: &World| world.waiting() >> session & 1 == 1 && waits(world) == waits_before;
        let mut timers = 0..if moves.timing_out >> session & 1 == 1 { usize::MAX } else { waits_before.1.max(1) };
        while let Some(due) = timers.next().and_then(|_| engine.clock().fire_early(&self.sessions[session].waker)) {
            if moves.sleeping >> session & 1 == 1 {
                self.watch().note_sleep(due - engine.clock().now());
            }
            let expired = timeouts(&procs).rfind(|(proc, kind)| proc.deadline(*kind) == Some(due));
            expired.inspect(|(proc, kind)| proc.set_deadline(*kind, Some(engine.clock().now())));
            self.poll(session)?;
            if expired.is_some() || !is_as_before(self) {
                break;
            } else if is_checking && engine.break_global_deadlocks() {
                self.watch().note_global_deadlock();
                break;
            }
        }
        if let (State::Waiting { since, .. }, true) = (before, is_as_before(self)) {
            self.sessions[session].state = State::Waiting { since, has_checked: true };
            self.watch().turn.has_only_checked = is_checking;
        }
        Ok(())
    }

    fn poll(&mut self, session: usize) -> Result<(), Halt> {
        let actor = &mut self.sessions[session];
        actor.state = loop {
            actor.woken.0.store(false, Relaxed);
            if actor.conversation.as_mut().poll(&mut Context::from_waker(&actor.waker)).is_ready() {
                break State::Done;
            } else if self.watch.lock().turn.paused {
                break State::Ready;
            } else if !actor.woken.0.load(Relaxed) {
                break State::Waiting { since: self.turns, has_checked: false };
            }
            check_time(self.deadline)?;
        };
        self.watch().halt.take().map_or(Ok(()), Err)
    }
}
