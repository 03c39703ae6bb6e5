//! One run: the sessions on a fresh copy of the schema, each going on only when it is told to.
//!
//! The clock stands still. A waiting session's timers fire when that session is told to go on, so any waiter's
//! deadlock check can come first, and a `lock_timeout` can end any wait. With segments, the global detector makes a
//! round after each such check.

use std::future::poll_fn;
use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Instant;

use futures_util::future::LocalBoxFuture;
use parking_lot::{Mutex, MutexGuard};
use tuplock_base::Pid;
use tuplock_lockmgr::{Proc, Timeout, WaitEvent};

use super::knowledge::Knowledge;
use super::monitor::{Monitor, Pace, Watch};
use super::outcome::Sent;
use super::schedule::Turn;
use crate::sandbox::Sandbox;
use crate::script::{Action, InputError, Psql, Script};

/// The timeouts that can end a wait.
const TIMEOUTS: [Timeout; 3] = [Timeout::Lock, Timeout::Statement, Timeout::Transaction];
/// The waits that end by themselves.
const SLEEPS: [WaitEvent; 4] =
    [WaitEvent::PgSleep, WaitEvent::VacuumDelay, WaitEvent::VacuumTruncate, WaitEvent::BackendTermination];

/// A set of sessions, one bit each.
pub type SessionSet = u32;

pub struct World<'a> {
    sessions: Vec<Actor<'a>>,
    pub sandbox: Sandbox,
    watch: Arc<Mutex<Watch>>,
    deadline: Option<Instant>,
    turns: u32,
}

struct Actor<'a> {
    conversation: LocalBoxFuture<'a, ()>,
    /// The session's backend on each node.
    procs: Vec<Arc<Proc>>,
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

/// Why a run cannot go on.
pub enum Halt {
    OutOfTime,
    Input(InputError),
}

struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

impl From<InputError> for Halt {
    fn from(error: InputError) -> Halt {
        Halt::Input(error)
    }
}

impl Actor<'_> {
    fn has(&self, pid: Pid) -> bool {
        self.procs.iter().any(|proc| proc.pid() == pid)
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
    pub fn new(
        sandbox: Sandbox,
        scripts: &'a [Script],
        knowledge: Arc<Knowledge>,
        deadline: Option<Instant>,
    ) -> Result<World<'a>, InputError> {
        let watch = Arc::new(Mutex::new(Watch::new(knowledge, scripts.len())));
        let start = |script| {
            let (psql, woken) = (sandbox.connect()?, Arc::new(Woken(AtomicBool::new(false))));
            let (procs, waker) = (sandbox.engine.procs_of(psql.session().pid()), Waker::from(woken.clone()));
            for (node, proc) in procs.iter().enumerate() {
                proc.attach(Arc::new(Monitor { watch: watch.clone(), node }));
            }
            let conversation = Box::pin(converse(psql, script, watch.clone()));
            Ok(Actor { conversation, procs, woken, waker, state: State::Ready })
        };
        let sessions = scripts.iter().map(start).collect::<Result<_, InputError>>()?;
        Ok(World { sessions, sandbox, watch, deadline, turns: 0 })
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
        let pids: Vec<Pid> = self.sessions[session].procs.iter().flat_map(blocking_pids).collect();
        self.those(|actor| pids.iter().any(|pid| actor.has(*pid)))
    }

    pub fn moves(&self) -> Moves {
        let mut moves = Moves { ready: self.those(|actor| actor.state == State::Ready), ..Moves::default() };
        let waiting = self.waiting();
        for session in members(waiting) {
            let Actor { procs, state, .. } = &self.sessions[session];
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
        let (procs, before) = (self.sessions[session].procs.clone(), self.state(session));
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
        Ok(())
    }
}

/// Runs a script as psql does, going on after an error, and then disconnects.
async fn converse(mut psql: Psql, script: &Script, watch: Arc<Mutex<Watch>>) {
    let give_way =
        |mut pauses: bool| poll_fn(move |_| if mem::take(&mut pauses) { Poll::Pending } else { Poll::Ready(()) });
    // No other session can tell when a `BEGIN` ran, so it goes with the statement after it.
    let mut has_turn = true;
    for (number, command) in script.commands.iter().enumerate() {
        if let Action::Sql(sql) = &command.action
            && !psql.is_skipping()
        {
            if !has_turn {
                let pauses = watch.lock().pauses_at(None);
                give_way(pauses).await;
            }
            watch.lock().begin_statement(Sent::new(number, psql.text_of(sql), psql.status()));
        }
        match psql.execute(command).await {
            Ok(None) => {}
            Ok(Some(answer)) => {
                has_turn = matches!(answer.tag.as_str(), "BEGIN" | "START TRANSACTION") && !answer.query.contains(';');
                watch.lock().end_statement(answer, psql.status(), psql.session().holds_snapshot());
            }
            Err(mistake) => {
                watch.lock().party().mistake = Some((number, mistake));
                break;
            }
        }
    }
    let pauses = watch.lock().pauses_before_disconnect(psql.status());
    give_way(pauses).await;
    psql.close().await;
}
