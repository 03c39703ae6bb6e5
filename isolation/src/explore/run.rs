//! Makes one run for the search, and says what came of it.

use std::collections::BTreeSet;
use std::mem;
use std::sync::Arc;

use super::Find;
use super::failure::failures;
use super::footprint::Footprint;
use super::health::Health;
use super::knowledge::Lesson;
use super::lab::Lab;
use super::monitor::{Halt, Pace};
use super::outcome::RunOutcome;
use super::plans::Examples;
use super::races::{HappensBefore, Length, Race, RunStep};
use super::schedule::Schedule;
use super::variant::Variant;
use super::workload::Party;
use super::world::{Conditions, MAX_STEPS, Moves, SessionSet, World, members};
use crate::script::InputError;

/// Moves that need no trying, since an earlier run made them and nothing that conflicts has happened since.
pub type Asleep = Vec<(usize, Arc<Footprint>)>;

/// What is the same for all runs of a search.
pub struct Terms<'a> {
    pub lab: &'a Lab<'a>,
    pub conditions: Conditions,
    pub sought: BTreeSet<Find>,
    /// The errors that some serial order gives, once they are known.
    pub serial_errors: Option<BTreeSet<u64>>,
    /// Of sessions that do the same, the earlier one begins first. All other runs are mirror images of those.
    pub breaks_symmetry: bool,
}

pub struct Job {
    pub pace: Pace,
    pub uses_sleep_sets: bool,
    /// What the earlier run's trail was before the last step of the prefix.
    pub trail: u64,
    /// Who takes each of the first steps. All but the last are as in an earlier run.
    pub prefix: Vec<usize>,
    /// The moves that are asleep before the last step of the prefix.
    pub asleep: Asleep,
}

/// A state that the run passed through, and the step that it took there.
pub struct Choice {
    pub moves: Moves,
    pub trail: u64,
    pub asleep: Asleep,
    pub session: usize,
    pub footprint: Arc<Footprint>,
}

#[derive(Default)]
pub struct Trial {
    /// The choices begin at the last step of the job's prefix.
    pub choices: Vec<Choice>,
    pub races: Vec<Race>,
    pub lessons: BTreeSet<Lesson>,
    pub is_too_long: bool,
    /// The hash of the run's outcome, unless the run was given up as a duplicate of another.
    pub outcome: Option<u64>,
    pub witnesses: Vec<Witness>,
    pub health: Health,
    pub errors: BTreeSet<u64>,
    pub examples: Examples,
    pub has_used_chance: bool,
    pub is_decided_by_chance: bool,
    pub left_out: BTreeSet<String>,
}

/// A run that shows a finding.
pub struct Witness {
    pub kind: Find,
    pub variant: Arc<Variant>,
    /// The identity of a failure.
    pub error: Option<u64>,
    pub length: Length,
    /// The schedules that lead to the finding, the shortest first. The last is the run as it was.
    pub schedules: Vec<Schedule>,
}

pub fn sleepers(asleep: &Asleep) -> SessionSet {
    asleep.iter().fold(0, |set, (session, _)| set | 1 << session)
}

pub fn does_not_repeat() -> Halt {
    Halt::Input(InputError(
        "a program does not repeat itself: given the same answers, it has sent other statements or locked other rows. \
         Fix its random choices, and have it use one connection at a time"
            .into(),
    ))
}

/// A run under way.
struct Runner<'a> {
    terms: &'a Terms<'a>,
    world: World<'a>,
    steps: Vec<RunStep>,
    /// For each session, the step that has woken it or let it begin.
    wakers: Vec<Option<usize>>,
    /// The sessions that wait for one of their kind to begin.
    held: SessionSet,
    /// The first step that ended in a deadlock.
    deadlock: Option<usize>,
}

impl Runner<'_> {
    fn moves(&self) -> Moves {
        let moves = self.world.moves();
        Moves { ready: moves.ready & !self.held, ..moves }
    }

    fn step(&mut self, session: usize, pace: Pace, moves: Moves) -> Result<Arc<Footprint>, Halt> {
        let (number, kinds, world) = (self.steps.len(), &self.terms.lab.kinds, &mut self.world);
        let (mut turns, mut next, woken_by) = (Vec::new(), Some((session, moves)), self.wakers[session].take());
        if let Some(twin) =
            (session + 1..kinds.len()).find(|it| kinds[*it] == kinds[session]).filter(|it| self.held >> it & 1 == 1)
        {
            (self.held, self.wakers[twin]) = (self.held & !(1 << twin), Some(number));
        }
        world.watch().step = number;
        while let Some((session, moves)) = next {
            let (turn, woken) = world.turn(session, pace, moves)?;
            turns.push(turn);
            members(woken).for_each(|other| self.wakers[other] = Some(number));
            self.deadlock = self.deadlock.or(world.watch().turn.deadlock.then_some(number));
            self.wakers[session] = self.wakers[session].max(world.watch().parties[session].follows.take());
            next = match pace {
                _ if let Some(first) = world.first_in_queue() => Some((first, world.moves())),
                // As under `isolationtester`, whoever can finish a statement does so before the next one is sent.
                Pace::Statement => world.interrupted().map(|other| (other, world.moves())),
                Pace::Session => Some((session, world.moves()))
                    .filter(|(_, moves)| (moves.ready | moves.sleeping) >> session & 1 == 1 && turns.len() < MAX_STEPS),
                _ => None,
            };
        }
        let mut watch = world.watch();
        let footprint = Arc::new(mem::take(&mut watch.footprint));
        let is_cut = watch.turn.paused && watch.party().statement.is_some();
        let is_timer = moves.timers() >> session & 1 == 1;
        self.steps.push(RunStep { session, turns, footprint: footprint.clone(), woken_by, is_cut, is_timer });
        Ok(footprint)
    }

    /// Returns whether the run has come to its end. If not, all that could follow is known from other runs.
    fn follow(&mut self, job: &Job, trial: &mut Trial) -> Result<bool, Halt> {
        let (first_new, mut asleep) = (job.prefix.len().saturating_sub(1), Asleep::new());
        loop {
            let (moves, number, trail) = (self.moves(), self.steps.len(), self.world.watch().trail);
            if number == first_new {
                asleep.clone_from(&job.asleep);
            }
            trial.is_too_long = number == MAX_STEPS;
            let usual =
                || self.world.usual_move(moves, !sleepers(&asleep), self.steps.last().map_or(0, |it| it.session));
            let Some(session) = job.prefix.get(number).copied().or_else(usual).filter(|_| !trial.is_too_long) else {
                return Ok(moves.all() == 0);
            };
            if moves.all() >> session & 1 == 0 || number == first_new && trail != job.trail {
                return Err(does_not_repeat());
            }
            let footprint = self.step(session, job.pace, moves)?;
            if number >= first_new {
                let still = asleep.iter().filter(|(_, its)| !its.conflicts_with(&footprint)).cloned().collect();
                let asleep = mem::replace(&mut asleep, if job.uses_sleep_sets { still } else { Asleep::new() });
                trial.choices.push(Choice { moves, trail, asleep, session, footprint });
            }
        }
    }
}

/// `examples` are those that the search has already.
pub fn run(terms: &Terms, job: &Job, examples: &Examples) -> Result<Trial, Halt> {
    let (lab, copy, mut trial) = (terms.lab, terms.lab.copy(), Trial::default());
    let (cast, variant) = (&lab.workload.cast, &terms.conditions.variant);
    let twins = lab.kinds.iter().enumerate().filter(|(own, first)| terms.breaks_symmetry && own != *first);
    let (world, held) = (World::new(copy.fresh(), cast, &terms.conditions)?, twins.map(|it| 1 << it.0).sum());
    let mut runner =
        Runner { terms, world, steps: Vec::new(), wakers: vec![None; lab.kinds.len()], held, deadlock: None };
    let is_whole = runner.follow(job, &mut trial)?;
    let Runner { mut world, steps, deadlock, .. } = runner;
    let mut findings = Vec::new();
    {
        let watch = &mut *world.watch();
        (trial.health, trial.examples) = (Health::of(cast, &watch.parties)?, Examples::of(&watch.parties, examples));
        (trial.has_used_chance, trial.is_decided_by_chance) = (watch.draws.has_used_chance, watch.draws.is_deciding);
        trial.left_out = mem::take(&mut watch.left_out);
        for failure in failures(&watch.parties, &lab.kinds) {
            trial.errors.extend(failure.identity);
            if failure.identity.zip(terms.serial_errors.as_ref()).is_none_or(|(own, serial)| !serial.contains(&own)) {
                findings.push((Find::Failure, Some(failure.step), failure.identity));
            }
        }
    }
    // A program that works on two connections at once might have ended the wait through the other.
    let is_stuck = is_whole && world.waiting() != 0 && trial.left_out.is_empty();
    findings.extend((deadlock.is_some() || is_stuck).then_some((Find::Deadlock, deadlock, None)));
    if is_whole {
        let outcome = RunOutcome::of(lab, &mut world)?;
        trial.outcome = Some(outcome.hash());
        findings.extend(outcome.broken_invariant.map(|_| (Find::Invariant, None, None)));
        trial.lessons = mem::take(&mut world.watch().lessons);
        drop(world);
        match outcome.sessions.iter().position(|all| all.iter().any(|it| it.is_nested)) {
            _ if !terms.sought.contains(&Find::Anomaly) => {}
            Some(session) => {
                let name = &cast.names[session];
                trial
                    .left_out
                    .insert(format!("{name} has two transactions open at once, so anomalies cannot be judged"));
            }
            None => findings.extend(lab.is_anomaly(&copy, variant, &outcome)?.then_some((Find::Anomaly, None, None))),
        }
    } else {
        trial.lessons = mem::take(&mut world.watch().lessons);
        if cast.parties.iter().any(|it| matches!(it, Party::Program(it) if !it.can_be_stopped())) && !trial.is_too_long
        {
            world.play_out()?;
        }
    }
    if trial.is_too_long {
        trial.choices.truncate(1);
        return Ok(trial);
    }
    let mut order = HappensBefore::of(&steps, lab.kinds.len(), job.prefix.len().saturating_sub(1));
    trial.races = mem::take(&mut order.races);
    for (kind, goal, error) in findings.into_iter().filter(|it| terms.sought.contains(&it.0)) {
        let (short, whole) = (order.shorten(goal), Vec::from_iter(0..steps.len()));
        // Left to themselves, the sessions make the last waiter the victim, as PostgreSQL usually does.
        let open_ended = goal.filter(|goal| steps[*goal].is_timer).map(|_| &short[..short.len() - 1]);
        let schedules = open_ended.into_iter().chain([&short[..], &whole]).map(|it| order.schedule(it)).collect();
        trial.witnesses.push(Witness {
            kind,
            variant: variant.clone(),
            error,
            length: order.length(&short),
            schedules,
        });
    }
    Ok(trial)
}
