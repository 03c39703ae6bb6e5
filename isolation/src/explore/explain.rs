//! Makes a run again, and describes it.

use std::collections::VecDeque;
use std::sync::Arc;

use tuplock_lockmgr::SchedulePoint;
use tuplock_session as sql;

use super::emit;
use super::failure::failures;
use super::health::Health;
use super::lab::Lab;
use super::monitor::{Halt, Pace};
use super::outcome::{RunOutcome, Sent};
use super::report::{CycleEdge, Moment, MomentState, ScriptStatement, WAITS_FOR_PREPARED, show_rows};
use super::schedule::Schedule;
use super::seat::ProgramFailure;
use super::variant::Variant;
use super::world::{self, Conditions, MAX_STEPS, SessionSet, World, members};
use crate::script::InputError;

/// A run from its start to its end.
pub struct Story {
    pub timeline: Vec<Moment>,
    /// How much of the timeline leads up to the first deadlock, and its waits.
    pub deadlock: Option<(usize, Vec<CycleEdge>)>,
    /// The session that the global detector cancelled, if it ended that deadlock.
    pub cancelled: Option<String>,
    /// The sessions whose deadlock check ran.
    pub checkers: SessionSet,
    pub outcome: RunOutcome,
    /// Statements that drop what the schema and the sessions have made.
    pub teardown: Vec<String>,
    pub health: Health,
    pub has_used_chance: bool,
    pub is_decided_by_chance: bool,
    pub failures: Vec<ToldFailure>,
}

pub struct ToldFailure {
    pub session: usize,
    /// How much of the timeline leads up to it.
    pub length: usize,
    pub identity: Option<u64>,
    pub statement: Option<Sent>,
    pub of_program: Option<ProgramFailure>,
}

struct Narrator<'a> {
    lab: &'a Lab<'a>,
    world: World<'a>,
    timeline: Vec<Moment>,
    deadlock: Option<(usize, Vec<CycleEdge>)>,
    cancelled: Option<String>,
    checkers: SessionSet,
}

/// Runs the schedule, and then lets the sessions finish in the usual order. Returns `None` if it does not fit.
pub fn tell(lab: &Lab, variant: &Arc<Variant>, schedule: &Schedule) -> Result<Option<Story>, Halt> {
    let (copy, conditions) = (lab.copy(), Conditions { variant: variant.clone(), ..Conditions::default() });
    let world = World::new(copy.fresh(), &lab.workload.cast, &conditions)?;
    let mut narrator = Narrator { lab, world, timeline: Vec::new(), deadlock: None, cancelled: None, checkers: 0 };
    let (mut turns, mut last) = (schedule.0.iter(), 0);
    for _ in 0..MAX_STEPS + schedule.0.len() {
        let (world, moves) = (&narrator.world, narrator.world.moves());
        let usual =
            || world.interrupted().filter(|_| moves.checking == 0).or_else(|| world.usual_move(moves, !0, last));
        let (session, pace) = match turns.next() {
            Some(turn) if moves.all() >> turn.session & 1 == 0 => return Ok(None),
            Some(turn) => (turn.session, Pace::Count(turn.points)),
            None if let Some(session) = usual() => (session, Pace::Statement),
            None => return narrator.finish().map(Some),
        };
        narrator.turn(session, pace)?;
        last = session;
    }
    Ok(None)
}

impl Narrator<'_> {
    fn turn(&mut self, session: usize, pace: Pace) -> Result<(), Halt> {
        let (moves, names) = (self.world.moves(), self.lab.names());
        let (ended, was_inside) = {
            let party = &self.world.watch().parties[session];
            (party.sent.len(), party.statement.is_some())
        };
        self.checkers |= moves.checking & 1 << session;
        // A step is known here by the length of the timeline before it.
        self.world.watch().step = self.timeline.len();
        self.world.turn(session, pace, moves)?;
        let watch = self.world.watch();
        let (deadlock, party, state) = (watch.turn.deadlock, &watch.parties[session], self.world.state(session));
        let moment = |number: usize, sent: &Sent, state, note| {
            let (statement, starts) = (Some(statement(sent)), number > ended || !was_inside);
            Moment { session: names[session].clone(), statement, starts, state, note }
        };
        let mut victim_at = None;
        for (number, sent) in party.sent.iter().enumerate().skip(ended) {
            let state = if sent.code().is_some() { MomentState::Failed } else { MomentState::Done };
            self.timeline.push(moment(number, sent, state, show_answer(sent)));
            victim_at = victim_at.or(sent.has_lost_race().then_some(self.timeline.len()));
        }
        let has_only_checked = watch.turn.has_only_checked;
        if let Some(current) = party.statement.as_ref().filter(|_| !has_only_checked) {
            let waited_for: Vec<&str> = members(self.world.blockers(session)).map(|it| names[it].as_str()).collect();
            let (state, note) = match (state, watch.turn.point) {
                (world::State::Ready, Some(SchedulePoint::Commit)) => (MomentState::Paused, "about to commit".into()),
                (world::State::Ready, _) => (MomentState::Paused, "partly done".into()),
                _ if self.world.moves().sleeping >> session & 1 == 1 => (MomentState::Sleeps, "sleeps".into()),
                _ if waited_for.is_empty() => (MomentState::Waits, WAITS_FOR_PREPARED.into()),
                _ => (MomentState::Waits, format!("waits for {}", waited_for.join(" and "))),
            };
            self.timeline.push(moment(party.sent.len(), &current.sent, state, note));
        } else if state == world::State::Done && party.has_left_work {
            let (session, note) = (names[session].clone(), "disconnects".into());
            self.timeline.push(Moment { session, statement: None, starts: true, state: MomentState::Done, note });
        }
        if let Some((failure, _)) = party.failure.as_ref().filter(|_| state == world::State::Done) {
            let (session, note) = (names[session].clone(), failure.summary.clone());
            self.timeline.push(Moment { session, statement: None, starts: false, state: MomentState::Failed, note });
        }
        drop(watch);
        if deadlock && self.deadlock.is_none() {
            let cycle = self.world.sandbox.connect()?.session().first_deadlock();
            let edges: Vec<CycleEdge> = cycle.into_iter().filter_map(|it| self.edge(it)).collect();
            self.cancelled = edges.first().filter(|_| has_only_checked).map(|it| it.waiter.clone());
            self.deadlock = Some((victim_at.unwrap_or(self.timeline.len()), edges));
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Story, Halt> {
        if let (Some(first), None) = (members(self.world.waiting()).next(), &self.deadlock) {
            self.deadlock = Some((self.timeline.len(), self.hang(first)?));
        }
        // The global detector's victim fails in a turn of its own.
        if let (Some(victim), Some((length, _))) = (&self.cancelled, &mut self.deadlock) {
            let has_failed = |it: &Moment| it.session == *victim && it.state == MomentState::Failed;
            *length += self.timeline[*length..].iter().position(has_failed).map_or(0, |at| at + 1);
        }
        let health = Health::of(&self.lab.workload.cast, &self.world.watch().parties)?;
        let failures = self.failures();
        let teardown = emit::teardown([&self.world.sandbox, &self.lab.copy().fresh()])?;
        let Narrator { lab, mut world, timeline, deadlock, cancelled, checkers } = self;
        let outcome = RunOutcome::of(lab, &mut world)?;
        let draws = std::mem::take(&mut world.watch().draws);
        let (has_used_chance, is_decided_by_chance) = (draws.has_used_chance, draws.is_deciding);
        Ok(Story {
            timeline,
            deadlock,
            cancelled,
            checkers,
            outcome,
            teardown,
            health,
            has_used_chance,
            is_decided_by_chance,
            failures,
        })
    }

    fn failures(&self) -> Vec<ToldFailure> {
        let watch = self.world.watch();
        let told = failures(&watch.parties, &self.lab.kinds).into_iter().map(|it| {
            let is_it = |moment: &Moment| {
                moment.state == MomentState::Failed && moment.statement == it.statement.map(statement)
            };
            ToldFailure {
                session: it.session,
                length: self.timeline[it.step..]
                    .iter()
                    .position(is_it)
                    .map_or(self.timeline.len(), |at| it.step + at + 1),
                identity: it.identity,
                statement: it.statement.cloned(),
                of_program: watch.parties[it.session].failure.as_ref().map(|it| it.0.clone()),
            }
        });
        told.collect()
    }

    /// Returns the waits of the shortest cycle through `first`, or if there is none, the waits that lead on from it.
    fn hang(&self, first: usize) -> Result<Vec<CycleEdge>, InputError> {
        let (waits, names) = (self.world.sandbox.connect()?.session().waits(), self.lab.names());
        let ends = |it: &sql::Edge| [it.waiter.pid, it.blocker.pid].map(|pid| self.world.session_of(pid));
        let between = |waiter, blocker| waits.iter().find(|it| ends(it) == [Some(waiter), Some(blocker)]);
        // A holder is the better reason, so those who are only ahead in a queue count in a second search.
        let search = |with_queues: bool| {
            let (mut paths, mut reached) = (VecDeque::from([vec![first]]), 0u32);
            let mut longest = Vec::new();
            while let Some(path) = paths.pop_front() {
                let waiter = path[path.len() - 1];
                let is_in_way = |other: &usize| match between(waiter, *other) {
                    Some(wait) => wait.holds || with_queues,
                    None => with_queues && self.world.blockers(waiter) >> *other & 1 == 1,
                };
                for blocker in (0..names.len()).filter(is_in_way) {
                    longest = [&path[..], &[blocker]].concat();
                    if blocker == first {
                        return Ok(longest);
                    } else if reached >> blocker & 1 == 0 {
                        reached |= 1 << blocker;
                        paths.push_back(longest.clone());
                    }
                }
            }
            Err(longest)
        };
        let (Ok(path) | Err(path)) = search(false).or_else(|_| search(true));
        // A deferrable transaction waits for another's end, and for no lock.
        let for_snapshot = |waiter: usize, blocker: usize| CycleEdge {
            waiter: names[waiter].clone(),
            blocker: names[blocker].clone(),
            kind: "transaction",
            waiting_statement: self.world.watch().parties[waiter].statement.as_ref().map(|it| statement(&it.sent)),
            ..CycleEdge::default()
        };
        let edge = |&[waiter, blocker]: &[usize; 2]| {
            between(waiter, blocker)
                .and_then(|it| self.edge(it.clone()))
                .unwrap_or_else(|| for_snapshot(waiter, blocker))
        };
        Ok(path.array_windows().map(edge).collect())
    }

    fn edge(&self, wait: sql::Edge) -> Option<CycleEdge> {
        let name = |it: &sql::Party| Some(self.lab.names()[self.world.session_of(it.pid)?].clone());
        let sent = |it: &sql::Party| {
            let (session, watch) = (self.world.session_of(it.pid)?, self.world.watch());
            let party = &watch.parties[session];
            let mut all = party.sent.iter().chain(party.statement.as_ref().map(|it| &it.sent));
            let messages = &party.connections.get(&it.pid).or(party.connections.values().next())?.messages;
            all.nth(*messages.get(it.statement.as_ref()?.number.checked_sub(1)?)?).map(statement)
        };
        Some(CycleEdge {
            waiter: name(&wait.waiter)?,
            blocker: name(&wait.blocker)?,
            kind: wait.kind,
            mode: wait.mode,
            waiting_statement: sent(&wait.waiter),
            held_mode: wait.blocker_mode.filter(|_| wait.holds),
            locking_statement: sent(&wait.blocker).filter(|_| wait.holds),
            segment: wait.segment,
            table: wait.name,
            key: wait.key,
        })
    }
}

pub fn statement(sent: &Sent) -> ScriptStatement {
    ScriptStatement { place: sent.place.clone(), sql: sent.answer.query.to_string(), profile: sent.plans.profile }
}

pub fn show_answer(Sent { answer, .. }: &Sent) -> String {
    match &answer.error {
        Some(error) => format!("ERROR {}: {error}", error.code),
        None if answer.columns.is_empty() => answer.tag.clone(),
        None if answer.rows == [[Some(String::new())]] => "returns".into(),
        None => format!("returns {}", show_rows(&answer.rows)),
    }
}
