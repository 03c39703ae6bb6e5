//! Makes a run again, and describes it.

use std::collections::VecDeque;
use std::sync::Arc;

use tuplock_lockmgr::SchedulePoint;
use tuplock_session as sql;

use super::health::Health;
use super::lab::Lab;
use super::monitor::Pace;
use super::outcome::{Rows, RunOutcome, Sent};
use super::report::{
    CycleEdge, Exploration, Finding, Moment, MomentState, ScriptStatement, SearchEnd, SerialOrder, show_rows,
};
use super::run::{MAX_STEPS, Witness};
use super::schedule::Schedule;
use super::serial::{self, CommittedTransaction, Difference, Mismatch};
use super::world::{self, Halt, SessionSet, World, members};
use super::{Find, cure, emit};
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
    health: Health,
}

struct Narrator<'a> {
    lab: &'a Lab<'a>,
    world: World<'a>,
    timeline: Vec<Moment>,
    deadlock: Option<(usize, Vec<CycleEdge>)>,
    cancelled: Option<String>,
    checkers: SessionSet,
}

pub fn witness(lab: &Lab, witness: &Witness) -> Result<Finding, InputError> {
    for schedule in &witness.schedules {
        if let Ok(Some(story)) = tell(lab, schedule)
            && let Ok(Some(finding)) = finding(lab, witness.kind, schedule, &story)
        {
            return Ok(finding);
        }
    }
    Err(InputError("a failing run could not be made again, which is a defect of tuplock".into()))
}

pub fn replay(lab: &Lab, schedule: &Schedule) -> Result<Exploration, InputError> {
    let misfit = || InputError("the replay token does not fit these scripts, or its run does not end".into());
    let halted = |halt| if let Halt::Input(error) = halt { error } else { misfit() };
    let story = tell(lab, schedule).map_err(halted)?.ok_or_else(misfit)?;
    let mut report = Exploration::new(lab, SearchEnd::Replay, 1);
    for kind in &lab.sought {
        report.findings.extend(finding(lab, *kind, schedule, &story).map_err(halted)?);
    }
    if report.findings.is_empty() {
        story.health.mistake().map_or(Ok(()), Err)?;
        report.timeline = story.timeline;
    }
    Ok(report)
}

/// Runs the schedule, and then lets the sessions finish in the usual order. Returns `None` if it does not fit.
fn tell(lab: &Lab, schedule: &Schedule) -> Result<Option<Story>, Halt> {
    let (copy, scripts) = (lab.copy(), &lab.workload.scripts);
    let world = World::new(copy.fresh(), scripts, Arc::default(), None)?;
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
        let (moves, names) = (self.world.moves(), &self.lab.workload.names);
        let (ended, was_inside) = {
            let party = &self.world.watch().parties[session];
            (party.sent.len(), party.statement.is_some())
        };
        self.checkers |= moves.checking & 1 << session;
        self.world.turn(session, pace, moves)?;
        let watch = self.world.watch();
        let (deadlock, party, state) = (watch.turn.deadlock, &watch.parties[session], self.world.state(session));
        let moment = |number: usize, sent: &Sent, state, note| {
            let (statement, starts) = (Some(statement(self.lab, session, sent)), number > ended || !was_inside);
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
                _ if waited_for.is_empty() => (MomentState::Sleeps, "sleeps".into()),
                _ => (MomentState::Waits, format!("waits for {}", waited_for.join(" and "))),
            };
            self.timeline.push(moment(party.sent.len(), &current.sent, state, note));
        } else if state == world::State::Done && party.has_left_work {
            let (session, note) = (names[session].clone(), "disconnects".into());
            self.timeline.push(Moment { session, statement: None, starts: true, state: MomentState::Done, note });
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
        let health = Health::of(&self.lab.workload, &self.world.watch().parties)?;
        let teardown = emit::teardown([&self.world.sandbox, &self.lab.copy().fresh()])?;
        let Narrator { lab, world, timeline, deadlock, cancelled, checkers } = self;
        Ok(Story { timeline, deadlock, cancelled, checkers, outcome: RunOutcome::of(lab, world)?, teardown, health })
    }

    /// Returns the waits of the shortest cycle through `first`, or if there is none, the waits that lead on from it.
    fn hang(&self, first: usize) -> Result<Vec<CycleEdge>, InputError> {
        let (waits, names) = (self.world.sandbox.connect()?.session().waits(), &self.lab.workload.names);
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
            waiting_statement: self.world.watch().parties[waiter]
                .statement
                .as_ref()
                .map(|it| statement(self.lab, waiter, &it.sent)),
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
        let name = |it: &sql::Party| Some(self.lab.workload.names[self.world.session_of(it.pid)?].clone());
        let sent = |it: &sql::Party| {
            let (session, watch) = (self.world.session_of(it.pid)?, self.world.watch());
            let party = &watch.parties[session];
            let mut all = party.sent.iter().chain(party.statement.as_ref().map(|it| &it.sent));
            all.nth(it.statement.as_ref()?.number.checked_sub(1)?).map(|sent| statement(self.lab, session, sent))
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

/// Returns `None` if the story shows no finding of this kind.
fn finding(lab: &Lab, kind: Find, schedule: &Schedule, story: &Story) -> Result<Option<Finding>, Halt> {
    let (mut timeline, mut cycle, mut serial_orders) = (story.timeline.clone(), Vec::new(), Vec::new());
    let outcome = &story.outcome;
    let (summary, cure) = match (kind, &story.deadlock, outcome.broken_invariant) {
        (Find::Deadlock, Some((length, edges)), _) => {
            timeline.truncate(*length);
            cycle.clone_from(edges);
            let mut names: Vec<&str> = edges.iter().map(|edge| edge.waiter.as_str()).collect();
            names.dedup();
            let ending = match timeline.last().filter(|last| last.state == MomentState::Failed) {
                _ if let Some(victim) = &story.cancelled => format!("the global deadlock detector cancels {victim}"),
                Some(last) => format!("{} is aborted", last.session),
                None if outcome.is_stuck => "nothing ever ends the wait".into(),
                None => format!("{} gets error 40P01", names.first().unwrap_or(&"one")),
            };
            (format!("{} wait for each other, and {ending}", names.join(" and ")), cure::of_deadlock(edges))
        }
        (Find::Anomaly, ..) if !outcome.is_stuck => {
            let Some(mismatches) = serial::mismatches(lab, &lab.copy(), outcome, None)? else { return Ok(None) };
            serial_orders.extend(mismatches.iter().map(|mismatch| serial_order(lab, outcome, mismatch)));
            ("no serial order of the committed transactions gives this result".into(), cure::OF_ANOMALY.into())
        }
        (Find::Invariant, _, Some(number)) => {
            (format!("this is not true at the end: {}", lab.explorer.invariants[number]), cure::OF_INVARIANT.into())
        }
        _ => return Ok(None),
    };
    let spec = emit::spec(lab, kind, &summary, story);
    Ok(Some(Finding { kind, summary, replay: schedule.to_string(), timeline, cycle, serial_orders, cure, spec }))
}

fn serial_order(lab: &Lab, outcome: &RunOutcome, Mismatch { order, difference }: &Mismatch) -> SerialOrder {
    let label = |it: &CommittedTransaction| {
        let (name, sent) = (&lab.workload.names[it.session], &outcome.sessions[it.session]);
        let has_several = sent.iter().filter(|it| it.commits).count() > 1;
        let line = statement(lab, it.session, &sent[it.first]).place.line;
        if has_several { format!("{name} (line {line})") } else { name.clone() }
    };
    let (statement, table, serial, actual) = match (difference, order.last()) {
        (Difference::Answer(at, serial), Some(last)) => {
            let actual = &outcome.sessions[last.session][*at];
            (Some(statement(lab, last.session, actual)), None, show_answer(serial), show_answer(actual))
        }
        (Difference::Contents(serial), _) => {
            let none = Rows::new();
            let rows = |name: &String| {
                [serial, &outcome.contents].map(|it| it.get(name).or(lab.contents.get(name)).unwrap_or(&none))
            };
            let name = serial.keys().chain(outcome.contents.keys()).find(|name| rows(name)[0] != rows(name)[1]);
            let [serial, actual] = name.map_or([&none; 2], rows);
            (None, name.cloned(), show_rows(&without(serial, actual)), show_rows(&without(actual, serial)))
        }
        _ => Default::default(),
    };
    SerialOrder { transactions: order.iter().map(label).collect(), statement, table, serial, actual }
}

/// Returns `rows` less `others`. Both are sorted, and may have a row several times.
fn without(rows: &Rows, others: &Rows) -> Rows {
    let mut others = others.iter().peekable();
    let is_own = |row: &&Vec<Option<String>>| {
        while others.next_if(|other| other < row).is_some() {}
        others.next_if_eq(row).is_none()
    };
    rows.iter().filter(is_own).cloned().collect()
}

fn statement(lab: &Lab, session: usize, sent: &Sent) -> ScriptStatement {
    let place = lab.workload.scripts[session].commands[sent.command].place.clone();
    ScriptStatement { place, sql: sent.answer.query.to_string() }
}

fn show_answer(Sent { answer, .. }: &Sent) -> String {
    match &answer.error {
        Some(error) => format!("ERROR {}: {error}", error.code),
        None if answer.columns.is_empty() => answer.tag.clone(),
        None if answer.rows == [[Some(String::new())]] => "returns".into(),
        None => format!("returns {}", show_rows(&answer.rows)),
    }
}
