//! The search: source-set dynamic partial-order reduction with sleep sets (Abdulla, Aronis, Jonsson and Sagonas).
//!
//! The runs so far form a tree of states. Each race in a run asks for one more move at the state before its earlier
//! step, unless a move that leads to the reversed race is tried there anyway. A timer is tried wherever it can fire,
//! since another's step may take it away before any race shows.
//!
//! Runs are made in batches of a fixed size, and their results are taken in order. So the search is the same on any
//! number of cores.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::iter;
use std::rc::Rc;
use std::sync::Arc;

use rayon::prelude::*;

use super::Find;
use super::health::Health;
use super::knowledge::Knowledge;
use super::lab::Lab;
use super::monitor::Pace;
use super::report::SearchEnd;
use super::run::{Asleep, Job, Trial, Witness, run, sleepers};
use super::world::{Halt, SessionSet, check_time, members};
use crate::script::InputError;

const BATCH: u64 = 128;
/// Once there is a finding of each kind, this many more runs look for shorter ones.
const RUNS_FOR_SHORTER: u64 = 1000;

pub struct Search<'a> {
    lab: &'a Lab<'a>,
    knowledge: Arc<Knowledge>,
    pub runs: u64,
    pub witnesses: BTreeMap<Find, Witness>,
    pub health: Health,
    /// The hashes of the outcomes, if they are asked for.
    pub outcomes: Option<BTreeSet<u64>>,
    all_found_at: Option<u64>,
}

/// A state. It is dropped once nothing at or below it is left to try.
struct SearchNode {
    /// The parent state, and the move that leads here from it.
    parent: Option<(Rc<SearchNode>, usize)>,
    possible: SessionSet,
    /// The moves that were asleep on arrival, and those that have been made here.
    done: RefCell<Asleep>,
    /// The moves that are done, under way or waiting.
    chosen: Cell<SessionSet>,
    waiting: Cell<SessionSet>,
    /// The state is on the stack or in the batch. Its moves go one at a time, since each puts the one before to sleep.
    is_listed: Cell<bool>,
}

impl<'a> Search<'a> {
    pub fn new(lab: &'a Lab<'a>) -> Search<'a> {
        let (knowledge, runs, witnesses, health, outcomes, all_found_at) = Default::default();
        Search { lab, knowledge, runs, witnesses, health, outcomes, all_found_at }
    }

    /// Whole statements come first: there are far fewer orders of them, and a finding there is the easiest to read.
    pub fn run(&mut self, fine: Pace) -> Result<SearchEnd, InputError> {
        let mut end = SearchEnd::Complete;
        for pace in [Pace::Statement, fine] {
            end = loop {
                match self.pass(pace) {
                    Ok(Some(end)) => break end,
                    Ok(None) => {}
                    Err(Halt::OutOfTime) => break SearchEnd::Timeout,
                    Err(Halt::Input(error)) => return Err(error),
                }
            };
            if end != SearchEnd::Complete || (self.all_found_at.is_some() && pace != fine) {
                return Ok(if self.all_found_at.is_some() { SearchEnd::Found } else { end });
            }
        }
        Ok(end)
    }

    /// Returns `None` if the search has learnt something, and must start again.
    fn pass(&mut self, pace: Pace) -> Result<Option<SearchEnd>, Halt> {
        let (mut stack, mut batch, mut end) = (Vec::new(), vec![None], SearchEnd::Complete);
        while !batch.is_empty() {
            if self.all_found_at.is_some_and(|runs| self.runs >= runs + RUNS_FOR_SHORTER) {
                return Ok(Some(SearchEnd::Found));
            }
            let allowed = self.lab.explorer.max_runs.map_or(u64::MAX, |most| most.saturating_sub(self.runs));
            if allowed == 0 {
                return Ok(Some(SearchEnd::MaxRuns));
            }
            check_time(self.lab.deadline)?;
            let is_cut = batch.len() as u64 > allowed;
            batch.truncate(allowed.min(BATCH) as usize);
            let jobs: Vec<Job> = batch.iter().map(job).collect();
            let (lab, knowledge) = (self.lab, &self.knowledge);
            let trials: Vec<_> = jobs.par_iter().map(|job| run(lab, knowledge, pace, job)).collect();
            let mut lessons = BTreeSet::new();
            for (start, trial) in batch.into_iter().zip(trials) {
                let mut trial = trial?;
                lessons.append(&mut trial.lessons);
                end = if trial.is_too_long { SearchEnd::RunTooLong } else { end };
                self.tally(&mut trial);
                self.grow(start, trial, &mut stack);
            }
            self.lab.explorer.progress.iter().for_each(|show| show(self.runs));
            if is_cut {
                return Ok(Some(SearchEnd::MaxRuns));
            } else if !lessons.is_empty() {
                Arc::make_mut(&mut self.knowledge).learn(lessons);
                return Ok(None);
            }
            batch = stack.split_off(stack.len().saturating_sub(BATCH as usize)).into_iter().map(Some).collect();
        }
        Ok(Some(end))
    }

    fn tally(&mut self, trial: &mut Trial) {
        self.runs += 1;
        self.health.absorb(&mut trial.health);
        self.outcomes.iter_mut().for_each(|outcomes| outcomes.extend(trial.outcome));
        for witness in trial.witnesses.drain(..) {
            if self.witnesses.get(&witness.kind).is_none_or(|best| witness.length < best.length) {
                self.witnesses.insert(witness.kind, witness);
            }
        }
        if self.outcomes.is_none() && self.lab.sought.iter().all(|kind| self.witnesses.contains_key(kind)) {
            self.all_found_at.get_or_insert(self.runs);
        }
    }

    /// Adds a run's states to the tree, and the moves that it asks for.
    fn grow(&self, start: Option<Rc<SearchNode>>, trial: Trial, stack: &mut Vec<Rc<SearchNode>>) {
        let mut path: Vec<Rc<SearchNode>> =
            iter::successors(start.clone(), |it| Some(it.parent.as_ref()?.0.clone())).collect();
        path.reverse();
        let mut last_move = None;
        for choice in trial.choices {
            if last_move.is_some() || start.is_none() {
                let node = SearchNode {
                    parent: path.last().cloned().zip(last_move),
                    possible: choice.moves.all(),
                    chosen: Cell::new(sleepers(&choice.asleep) | 1 << choice.session),
                    done: RefCell::new(choice.asleep),
                    waiting: Cell::new(0),
                    is_listed: Cell::new(false),
                };
                node.choose(if self.lab.reduces() { choice.moves.timers() } else { node.possible });
                path.push(Rc::new(node));
            }
            last_move = Some(choice.session);
            let kept = self.lab.reduces().then_some((choice.session, choice.footprint));
            path[path.len() - 1].done.borrow_mut().extend(kept);
        }
        for race in trial.races {
            let node = &path[race.step];
            if race.starters & node.chosen.get() == 0 {
                let starters = race.starters & node.possible;
                let one = members(starters & 1 << race.rival).chain(members(starters)).next();
                node.choose(one.map_or(node.possible, |session| 1 << session));
            }
        }
        start.inspect(|node| node.is_listed.set(false));
        stack.extend(path.into_iter().filter(|node| node.waiting.get() != 0 && !node.is_listed.replace(true)));
    }
}

impl SearchNode {
    fn choose(&self, moves: SessionSet) {
        self.waiting.update(|waiting| waiting | moves & !self.chosen.get());
        self.chosen.update(|chosen| chosen | moves);
    }
}

/// Takes the next of a node's waiting moves. With no node, it is the first run.
fn job(start: &Option<Rc<SearchNode>>) -> Job {
    let Some(node) = start else { return Job { prefix: Vec::new(), asleep: Vec::new() } };
    let session = node.waiting.get().trailing_zeros() as usize;
    node.waiting.update(|waiting| waiting & !(1 << session));
    let edges = iter::successors(node.parent.as_ref(), |(parent, _)| parent.parent.as_ref());
    let mut prefix: Vec<usize> = iter::once(session).chain(edges.map(|(_, session)| *session)).collect();
    prefix.reverse();
    Job { prefix, asleep: node.done.borrow().clone() }
}
