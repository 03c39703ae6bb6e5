//! The order that a run imposes on its steps, and the races in it.
//!
//! One step *happens before* a later one if they are of the same session, if it woke the other, if their footprints
//! conflict, or through a chain of those. All runs that keep this order end alike. Two conflicting steps with nothing
//! ordered between them *race*: some other run has them the other way round, and may end otherwise.

use std::sync::Arc;

use super::footprint::Footprint;
use super::schedule::{Schedule, Turn};
use super::world::SessionSet;

pub struct RunStep {
    pub session: usize,
    /// The step's own turn and, if statements are not cut, the turns of the sessions that it woke.
    pub turns: Vec<Turn>,
    pub footprint: Arc<Footprint>,
    /// The last step in which another session woke this one, or let it finish its statement.
    pub woken_by: Option<usize>,
    /// The step paused inside a statement.
    pub is_cut: bool,
    pub is_timer: bool,
}

pub struct Race {
    /// The earlier of the two steps.
    pub step: usize,
    /// The session of the later one.
    pub rival: usize,
    /// The sessions that can go first, in place of `step`, in a run that has the later one before it.
    pub starters: SessionSet,
}

pub struct HappensBefore<'a> {
    steps: &'a [RunStep],
    sessions: usize,
    /// For each step and session: one more than the last step of that session that is or happens before it.
    clocks: Vec<u32>,
    pub races: Vec<Race>,
}

/// How hard a schedule is to read. Less is better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Length {
    switches_inside_statements: usize,
    statements: usize,
    turns: usize,
}

impl<'a> HappensBefore<'a> {
    /// Finds only the races whose later step is `first_new` or after.
    pub fn of(steps: &'a [RunStep], sessions: usize, first_new: usize) -> HappensBefore<'a> {
        let mut order =
            HappensBefore { steps, sessions, clocks: Vec::with_capacity(steps.len() * sessions), races: vec![] };
        let (mut latest, mut rivals) = (vec![None; sessions], Vec::new());
        for (later, step) in steps.iter().enumerate() {
            order.clocks.resize((later + 1) * sessions, 0);
            for earlier in latest[step.session].replace(later).into_iter().chain(step.woken_by) {
                order.join(later, earlier);
            }
            for earlier in (0..later).rev() {
                if !order.precedes(earlier, later) && steps[earlier].footprint.conflicts_with(&step.footprint) {
                    order.join(later, earlier);
                    rivals.push(earlier);
                }
            }
            order.clocks[later * sessions + step.session] = later as u32 + 1;
            for earlier in rivals.drain(..).filter(|_| later >= first_new) {
                order.races.push(Race { step: earlier, rival: step.session, starters: order.starters(earlier, later) });
            }
        }
        order
    }

    fn join(&mut self, later: usize, earlier: usize) {
        let (before, own) = self.clocks.split_at_mut(later * self.sessions);
        own.iter_mut().zip(&before[earlier * self.sessions..]).for_each(|(own, its)| *own = (*own).max(*its));
    }

    /// A step precedes itself.
    fn precedes(&self, earlier: usize, later: usize) -> bool {
        self.clocks[later * self.sessions + self.steps[earlier].session] > earlier as u32
    }

    /// Finds the sessions that can begin a run in which the race is reversed. That run has the steps between the two
    /// that do not depend on the earlier, and then the later. A session can begin if its first step depends on none.
    fn starters(&self, earlier: usize, later: usize) -> SessionSet {
        let (mut firsts, mut seen, mut starters) = (Vec::new(), 0, 0);
        for step in (earlier + 1..later).filter(|step| !self.precedes(earlier, *step)).chain([later]) {
            let session = 1 << self.steps[step].session;
            if seen & session == 0 {
                starters |= if firsts.iter().any(|first| self.precedes(*first, step)) { 0 } else { session };
                seen |= session;
                firsts.push(step);
            }
        }
        starters
    }

    /// Returns the steps that lead up to `goal`, or all of them, with as few switches as a greedy choice gives.
    pub fn shorten(&self, goal: Option<usize>) -> Vec<usize> {
        let mut left: Vec<usize> =
            (0..self.steps.len()).filter(|it| goal.is_none_or(|goal| self.precedes(*it, goal))).collect();
        let mut order = Vec::new();
        while !left.is_empty() {
            // How far a session can go by itself.
            let stretch = |session| -> Vec<usize> {
                let mut firsts = vec![None; self.sessions];
                left.iter().rev().for_each(|step| firsts[self.steps[*step].session] = Some(*step));
                firsts[session] = None;
                let own = left.iter().copied().filter(|step| self.steps[*step].session == session);
                own.take_while(|step| !firsts.iter().flatten().any(|first| self.precedes(*first, *step))).collect()
            };
            let merit = |steps: &Vec<usize>| steps.last().map(|last| (!self.steps[*last].is_cut, steps.len()));
            let best = (0..self.sessions).rev().map(stretch).max_by_key(merit).unwrap_or_default();
            left.retain(|step| best.binary_search(step).is_err());
            order.extend(best);
        }
        order
    }

    pub fn schedule(&self, order: &[usize]) -> Schedule {
        order.iter().flat_map(|step| self.steps[*step].turns.iter().copied()).collect()
    }

    pub fn length(&self, order: &[usize]) -> Length {
        let steps: Vec<&RunStep> = order.iter().map(|step| &self.steps[*step]).collect();
        Length {
            switches_inside_statements: steps
                .windows(2)
                .filter(|it| it[0].is_cut && it[0].session != it[1].session)
                .count(),
            statements: steps.iter().filter(|step| !step.is_cut).count(),
            turns: self.schedule(order).0.len(),
        }
    }
}
