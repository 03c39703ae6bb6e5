//! The tree of states: source-set dynamic partial-order reduction with sleep sets (Abdulla, Aronis, Jonsson and Sagonas).
//!
//! Each race in a run asks for one more move at the state before its earlier step, unless a move that leads to the
//! reversed race is tried there anyway. A timer is tried wherever it can fire, since another's step may take it away
//! before any race shows.

use std::cell::{Cell, RefCell};
use std::iter;
use std::rc::Rc;

use super::monitor::Pace;
use super::run::{Asleep, Job, Trial, sleepers};
use super::world::{Moves, SessionSet, members};

/// Which runs a tree is to have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// One for each way in which a run can end.
    Reduced,
    /// All in which a session that could go on gives way at most this often.
    Switches(u32),
}

pub struct Tree {
    pace: Pace,
    extent: Extent,
    /// The states that have a move left to try. `None` stands for the first run.
    open: Vec<Start>,
}

pub type Start = Option<Rc<State>>;

/// A state is dropped once nothing at or below it is left to try.
pub struct State {
    /// The parent state, and the move that leads here from it.
    parent: Option<(Rc<State>, usize)>,
    moves: Moves,
    trail: u64,
    switches: u32,
    /// The moves that were asleep on arrival, and those that have been made here.
    done: RefCell<Asleep>,
    /// The moves that are done, under way or waiting.
    chosen: Cell<SessionSet>,
    waiting: Cell<SessionSet>,
    /// The state is open or in a batch. Its moves go one at a time, since each puts the one before to sleep.
    is_listed: Cell<bool>,
}

impl Tree {
    pub fn new(pace: Pace, extent: Extent) -> Tree {
        Tree { pace, extent, open: vec![None] }
    }

    pub fn restart(&mut self) {
        self.open = vec![None];
    }

    pub fn is_finished(&self) -> bool {
        self.open.is_empty()
    }

    /// Takes up to `count` runs to make. Each must be given to [`Tree::grow`].
    pub fn take(&mut self, count: usize) -> (Vec<Start>, Vec<Job>) {
        let starts = self.open.split_off(self.open.len().saturating_sub(count));
        let jobs = starts.iter().map(|start| self.job(start)).collect();
        (starts, jobs)
    }

    fn job(&self, start: &Start) -> Job {
        let (pace, uses_sleep_sets) = (self.pace, self.extent == Extent::Reduced);
        let Some(state) = start else {
            return Job { pace, uses_sleep_sets, trail: 0, prefix: Vec::new(), asleep: Vec::new() };
        };
        let session = state.waiting.get().trailing_zeros() as usize;
        state.waiting.update(|waiting| waiting & !(1 << session));
        let edges = iter::successors(state.parent.as_ref(), |(parent, _)| parent.parent.as_ref());
        let mut prefix: Vec<usize> = iter::once(session).chain(edges.map(|(_, session)| *session)).collect();
        prefix.reverse();
        Job { pace, uses_sleep_sets, trail: state.trail, prefix, asleep: state.done.borrow().clone() }
    }

    /// Adds a run's states, and the moves that it asks for.
    pub fn grow(&mut self, start: Start, trial: Trial) {
        let mut path: Vec<Rc<State>> =
            iter::successors(start.clone(), |it| Some(it.parent.as_ref()?.0.clone())).collect();
        path.reverse();
        let mut last_move = None;
        for choice in trial.choices {
            if last_move.is_some() || start.is_none() {
                let parent = path.last().cloned().zip(last_move);
                let switches =
                    |(it, session): &(Rc<State>, usize)| it.switches + u32::from(it.free_moves() >> session & 1 == 0);
                let state = State {
                    switches: parent.as_ref().map_or(0, switches),
                    parent,
                    moves: choice.moves,
                    trail: choice.trail,
                    chosen: Cell::new(sleepers(&choice.asleep) | 1 << choice.session),
                    done: RefCell::new(choice.asleep),
                    waiting: Cell::new(0),
                    is_listed: Cell::new(false),
                };
                state.choose(match self.extent {
                    Extent::Reduced => choice.moves.timers(),
                    Extent::Switches(most) if state.switches < most => choice.moves.all(),
                    Extent::Switches(_) => state.free_moves(),
                });
                path.push(Rc::new(state));
            }
            last_move = Some(choice.session);
            let kept = (self.extent == Extent::Reduced).then_some((choice.session, choice.footprint));
            path[path.len() - 1].done.borrow_mut().extend(kept);
        }
        for race in trial.races.into_iter().filter(|_| self.extent == Extent::Reduced) {
            let state = &path[race.step];
            if race.starters & state.chosen.get() == 0 {
                let starters = race.starters & state.moves.all();
                let one = members(starters & 1 << race.rival).chain(members(starters)).next();
                state.choose(one.map_or(state.moves.all(), |session| 1 << session));
            }
        }
        start.inspect(|state| state.is_listed.set(false));
        self.open.extend(path.into_iter().filter(|it| it.waiting.get() != 0 && !it.is_listed.replace(true)).map(Some));
    }
}

impl State {
    fn choose(&self, moves: SessionSet) {
        self.waiting.update(|waiting| waiting | moves & !self.chosen.get());
        self.chosen.update(|chosen| chosen | moves);
    }

    /// The moves that are no switch: that of the session which went last, or any if that one cannot go on.
    fn free_moves(&self) -> SessionSet {
        let last = self.parent.as_ref().map_or(0, |(_, session)| self.moves.ready & 1 << session);
        if last == 0 { self.moves.all() } else { last }
    }
}
