//! The search of one variant.
//!
//! Runs are made in batches of a fixed size, and their results are taken in order. So the search is the same on any
//! number of cores.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::Find;
use super::health::Health;
use super::knowledge::{Knowledge, Lesson};
use super::lab::Lab;
use super::monitor::{Halt, Pace};
use super::plans::Examples;
use super::report::SearchEnd;
use super::run::{Terms, Trial, Witness, run};
use super::tree::{Extent, Tree};
use super::variant::Variant;
use super::world::{Conditions, check_time};

/// A long search may be cut off, so some of its runs go to the orders with the fewest switches.
const RUNS_FOR_ONE_BY_SWITCHES: u64 = 5;

/// What the searches of all variants have come to.
#[derive(Default)]
pub struct Harvest {
    pub runs: u64,
    pub witnesses: BTreeMap<Find, Witness>,
    pub health: Health,
    /// The hashes of the outcomes, if they are asked for.
    pub outcomes: Option<BTreeSet<u64>>,
    pub examples: Examples,
    pub has_used_chance: bool,
    pub is_decided_by_chance: bool,
    pub left_out: BTreeSet<String>,
    /// Every order with up to this many switches has been run, in the first variant.
    pub switches: Option<u32>,
    errors: BTreeSet<u64>,
    knowledge: Arc<Knowledge>,
    all_found_at: Option<u64>,
    has_long_run: bool,
}

pub struct Search<'a> {
    terms: Terms<'a>,
    harvest: &'a mut Harvest,
}

enum Batch {
    Made,
    /// The search has learnt something, and must start again.
    Learnt,
    Stopped(SearchEnd),
}

/// Returns the identities of the errors that the sessions get if they run one after another, in any order.
pub fn serial_errors(lab: &Lab, variant: &Arc<Variant>) -> Result<BTreeSet<u64>, Halt> {
    let mut harvest = Harvest::default();
    let (mut search, mut tree) =
        (Search::new(lab, variant.clone(), BTreeSet::new(), &mut harvest), Tree::new(Pace::Session, Extent::Reduced));
    while !tree.is_finished() {
        if let Batch::Learnt = search.run_batch(&mut tree, usize::MAX)? {
            tree.restart();
        }
    }
    Ok(harvest.errors)
}

impl<'a> Search<'a> {
    pub fn new(
        lab: &'a Lab<'a>,
        variant: Arc<Variant>,
        sought: BTreeSet<Find>,
        harvest: &'a mut Harvest,
    ) -> Search<'a> {
        if lab.explorer.tries_every_order {
            Arc::make_mut(&mut harvest.knowledge).learn([Lesson::VisibleWaits].into());
        }
        let conditions = Conditions { knowledge: harvest.knowledge.clone(), variant, deadline: lab.deadline };
        let breaks_symmetry = harvest.outcomes.is_none();
        Search { terms: Terms { lab, conditions, sought, serial_errors: None, breaks_symmetry }, harvest }
    }

    /// Whole statements come first: there are far fewer orders of them, and a finding there is the easiest to read.
    pub fn run(&mut self, fine: Pace) -> Result<SearchEnd, Halt> {
        let extent =
            if self.terms.lab.explorer.tries_every_order { Extent::Switches(u32::MAX) } else { Extent::Reduced };
        let (long_from, mut runs_aside, mut switches) = (self.harvest.runs + self.terms.lab.effort(300, 50), 0, 0);
        let mut nearest = Tree::new(fine, Extent::Switches(switches));
        for pace in [Pace::Statement, fine] {
            let mut whole = Tree::new(pace, extent);
            while !whole.is_finished() {
                let before = self.harvest.runs;
                let is_aside = extent == Extent::Reduced && before > long_from + runs_aside * RUNS_FOR_ONE_BY_SWITCHES;
                let batch = self.next_batch(if is_aside { &mut nearest } else { &mut whole })?;
                runs_aside += if is_aside { self.harvest.runs - before } else { 0 };
                match batch {
                    Batch::Stopped(end) => return Ok(end),
                    Batch::Learnt => [&mut whole, &mut nearest].into_iter().for_each(Tree::restart),
                    Batch::Made if nearest.is_finished() => {
                        if *self.terms.conditions.variant == Variant::default() && !self.harvest.has_long_run {
                            self.harvest.switches = Some(switches);
                        }
                        switches += 1;
                        nearest = Tree::new(fine, Extent::Switches(switches));
                    }
                    Batch::Made => {}
                }
            }
            if self.harvest.all_found_at.is_some() && pace != fine {
                return Ok(SearchEnd::Found);
            } else if self.harvest.has_long_run {
                return Ok(SearchEnd::RunTooLong);
            }
        }
        Ok(SearchEnd::Complete)
    }

    fn next_batch(&mut self, tree: &mut Tree) -> Result<Batch, Halt> {
        let (lab, runs) = (self.terms.lab, self.harvest.runs);
        let allowed = lab.explorer.max_runs.map_or(u64::MAX, |most| most.saturating_sub(runs));
        // Once there is a finding of each kind, some more runs look for shorter ones.
        if self.harvest.all_found_at.is_some_and(|at| runs >= at + lab.effort(1000, 8)) {
            return Ok(Batch::Stopped(SearchEnd::Found));
        } else if allowed == 0 {
            return Ok(Batch::Stopped(SearchEnd::MaxRuns));
        }
        let batch = self.run_batch(tree, allowed.try_into().unwrap_or(usize::MAX))?;
        lab.explorer.progress.iter().for_each(|show| show(self.harvest.runs));
        Ok(batch)
    }

    fn run_batch(&mut self, tree: &mut Tree, allowed: usize) -> Result<Batch, Halt> {
        check_time(self.terms.lab.deadline)?;
        let (starts, jobs) = tree.take(allowed.min(self.terms.lab.effort(128, 4)));
        let trials: Vec<_> = jobs.par_iter().map(|job| run(&self.terms, job, &self.harvest.examples)).collect();
        let mut lessons = BTreeSet::new();
        for (start, trial) in starts.into_iter().zip(trials) {
            let mut trial = trial?;
            lessons.append(&mut trial.lessons);
            self.tally(&mut trial)?;
            tree.grow(start, trial);
        }
        if lessons.is_empty() {
            return Ok(Batch::Made);
        }
        Arc::make_mut(&mut self.harvest.knowledge).learn(lessons);
        self.terms.conditions.knowledge = self.harvest.knowledge.clone();
        Ok(Batch::Learnt)
    }

    fn tally(&mut self, trial: &mut Trial) -> Result<(), Halt> {
        let (harvest, terms) = (&mut *self.harvest, &mut self.terms);
        harvest.runs += 1;
        harvest.health.absorb(&mut trial.health);
        harvest.examples.absorb(&mut trial.examples);
        harvest.errors.append(&mut trial.errors);
        harvest.left_out.append(&mut trial.left_out);
        harvest.outcomes.iter_mut().for_each(|outcomes| outcomes.extend(trial.outcome));
        harvest.has_used_chance |= trial.has_used_chance;
        harvest.is_decided_by_chance |= trial.is_decided_by_chance;
        harvest.has_long_run |= trial.is_too_long;
        for witness in trial.witnesses.drain(..) {
            if witness.error.is_some() && terms.serial_errors.is_none() {
                terms.serial_errors = Some(serial_errors(terms.lab, &witness.variant)?);
            }
            let is_usual = witness.error.zip(terms.serial_errors.as_ref()).is_some_and(|(own, all)| all.contains(&own));
            if !is_usual && harvest.witnesses.get(&witness.kind).is_none_or(|best| witness.length < best.length) {
                harvest.witnesses.insert(witness.kind, witness);
            }
        }
        let has_all =
            !harvest.witnesses.is_empty() && terms.sought.iter().all(|kind| harvest.witnesses.contains_key(kind));
        if harvest.outcomes.is_none() && has_all {
            harvest.all_found_at.get_or_insert(harvest.runs);
        }
        Ok(())
    }
}
