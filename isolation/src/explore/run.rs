//! Makes one run for the search, and says what came of it.

use std::collections::BTreeSet;
use std::mem;
use std::sync::Arc;

use super::Find;
use super::footprint::Footprint;
use super::health::Health;
use super::knowledge::{Knowledge, Lesson};
use super::lab::Lab;
use super::monitor::Pace;
use super::outcome::RunOutcome;
use super::races::{HappensBefore, Length, Race, RunStep};
use super::schedule::Schedule;
use super::world::{Halt, Moves, SessionSet, World, members};

/// A longer run is given up, as one that may never end.
pub const MAX_STEPS: usize = 10_000;

/// Moves that need no trying, since an earlier run made them and nothing that conflicts has happened since.
pub type Asleep = Vec<(usize, Arc<Footprint>)>;

pub struct Job {
    /// Who takes each of the first steps. All but the last are as in an earlier run.
    pub prefix: Vec<usize>,
    /// The moves that are asleep before the last step of the prefix.
    pub asleep: Asleep,
}

/// A state that the run passed through, and the step that it took there.
pub struct Choice {
    pub moves: Moves,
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
}

/// A run that shows a finding.
pub struct Witness {
    pub kind: Find,
    pub length: Length,
    /// The schedules that lead to the finding, the shortest first. The last is the run as it was.
    pub schedules: Vec<Schedule>,
}

pub fn sleepers(asleep: &Asleep) -> SessionSet {
    asleep.iter().fold(0, |set, (session, _)| set | 1 << session)
}

pub fn run(lab: &Lab, knowledge: &Arc<Knowledge>, pace: Pace, job: &Job) -> Result<Trial, Halt> {
    let (copy, scripts) = (lab.copy(), &lab.workload.scripts);
    let mut world = World::new(copy.fresh(), scripts, knowledge.clone(), lab.deadline)?;
    let (mut trial, mut steps, mut asleep) = (Trial::default(), Vec::<RunStep>::new(), Asleep::new());
    let (first_new, mut wakers, mut deadlock) = (job.prefix.len().saturating_sub(1), vec![None; scripts.len()], None);
    let is_whole = loop {
        let (moves, number) = (world.moves(), steps.len());
        if number == first_new {
            asleep.clone_from(&job.asleep);
        }
        trial.is_too_long = number == MAX_STEPS;
        let usual = || world.usual_move(moves, !sleepers(&asleep), steps.last().map_or(0, |it| it.session));
        let Some(session) = job.prefix.get(number).copied().or_else(usual).filter(|_| !trial.is_too_long) else {
            break moves.all() == 0;
        };
        let (mut turns, mut next, woken_by) = (Vec::new(), Some((session, moves)), wakers[session].take());
        while let Some((session, moves)) = next {
            let (turn, woken) = world.turn(session, pace, moves)?;
            turns.push(turn);
            members(woken).for_each(|other| wakers[other] = Some(number));
            deadlock = deadlock.or(world.watch().turn.deadlock.then_some(number));
            // As under `isolationtester`, whoever can finish a statement does so before the next one is sent.
            next = world.interrupted().filter(|_| pace == Pace::Statement).map(|other| (other, world.moves()));
        }
        let mut watch = world.watch();
        let footprint = Arc::new(mem::take(&mut watch.footprint));
        let is_cut = watch.turn.paused && watch.party().statement.is_some();
        if number >= first_new {
            let still = asleep.iter().filter(|(_, its)| !its.conflicts_with(&footprint)).cloned().collect();
            let asleep = mem::replace(&mut asleep, if lab.reduces() { still } else { Asleep::new() });
            trial.choices.push(Choice { moves, asleep, session, footprint: footprint.clone() });
        }
        let is_timer = moves.timers() >> session & 1 == 1;
        steps.push(RunStep { session, turns, footprint, woken_by, is_cut, is_timer });
    };
    trial.lessons = mem::take(&mut world.watch().lessons);
    trial.health = Health::of(&lab.workload, &world.watch().parties)?;
    if trial.is_too_long {
        trial.choices.truncate(1);
        return Ok(trial);
    }
    let mut order = HappensBefore::of(&steps, scripts.len(), first_new);
    trial.races = mem::take(&mut order.races);
    let mut kinds = Vec::from_iter((deadlock.is_some() || is_whole && world.waiting() != 0).then_some(Find::Deadlock));
    if is_whole {
        let outcome = RunOutcome::of(lab, world)?;
        trial.outcome = Some(outcome.hash());
        kinds.extend(outcome.broken_invariant.map(|_| Find::Invariant));
        kinds.extend(lab.is_anomaly(&copy, &outcome)?.then_some(Find::Anomaly));
    }
    for kind in kinds.into_iter().filter(|kind| lab.seeks(*kind)) {
        trial.witnesses.push(witness(kind, &steps, &order, deadlock.filter(|_| kind == Find::Deadlock)));
    }
    Ok(trial)
}

fn witness(kind: Find, steps: &[RunStep], order: &HappensBefore, goal: Option<usize>) -> Witness {
    let (short, whole) = (order.shorten(goal), Vec::from_iter(0..steps.len()));
    // Left to themselves, the sessions make the last waiter the victim, as PostgreSQL usually does.
    let open_ended = goal.filter(|goal| steps[*goal].is_timer).map(|_| &short[..short.len() - 1]);
    let schedules = open_ended.into_iter().chain([&short[..], &whole]).map(|it| order.schedule(it)).collect();
    Witness { kind, length: order.length(&short), schedules }
}
