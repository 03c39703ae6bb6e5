//! A session's random numbers. All come from the server's seed, so that a run on the simulated clock can be repeated.

use std::cell::RefCell;

use fastrand::Rng;

pub struct Randomness {
    generator: RefCell<Rng>,
    /// Stands in for the system's randomness on the simulated clock. `setseed()` does not reach it.
    simulated_entropy: RefCell<Rng>,
}

impl Randomness {
    pub(crate) fn new(generator: Rng) -> Randomness {
        Randomness { simulated_entropy: Rng::with_seed(!generator.get_seed()).into(), generator: generator.into() }
    }

    pub fn set_seed(&self, seed: u64) {
        self.generator.borrow_mut().seed(seed);
    }

    pub(crate) fn draw(&self) -> u64 {
        self.generator.borrow_mut().u64(..)
    }

    pub(crate) fn draw_below(&self, bound: usize) -> usize {
        self.generator.borrow_mut().usize(..bound)
    }

    pub fn draw_entropy(&self) -> i64 {
        self.simulated_entropy.borrow_mut().i64(..)
    }
}
