//! Which variants are searched: first the plans that the given rows get, then those of larger tables, and then other
//! random values if those matter. The first variant with a finding is the last.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Find;
use super::lab::Lab;
use super::monitor::{Halt, Pace};
use super::outcome::RunOutcome;
use super::plans::combinations;
use super::report::SearchEnd;
use super::run::does_not_repeat;
use super::search::{Harvest, Search};
use super::variant::{Luck, Variant};
use crate::script::InputError;

pub struct Campaign<'a> {
    lab: &'a Lab<'a>,
    sought: BTreeSet<Find>,
    pub harvest: Harvest,
    /// The variants that have been searched to their end.
    pub searched: BTreeSet<Arc<Variant>>,
}

impl<'a> Campaign<'a> {
    pub fn new(lab: &'a Lab<'a>) -> Campaign<'a> {
        Campaign { lab, sought: lab.sought.clone(), harvest: Harvest::default(), searched: BTreeSet::new() }
    }

    pub fn run(&mut self) -> Result<SearchEnd, InputError> {
        let end = match self.search_all() {
            Ok(SearchEnd::Complete) if !self.harvest.left_out.is_empty() => SearchEnd::Sample,
            Ok(end) => end,
            Err(Halt::OutOfTime) => SearchEnd::Timeout,
            Err(Halt::Input(error)) => return Err(error),
        };
        let has_all = self.lab.sought.iter().all(|kind| self.harvest.witnesses.contains_key(kind));
        Ok(if has_all && end != SearchEnd::Complete { SearchEnd::Found } else { end })
    }

    fn search_all(&mut self) -> Result<SearchEnd, Halt> {
        if self.lab.workload.cast.has_programs() {
            self.rehearse()?;
        }
        let end = self.search(Variant::default())?;
        self.harvest.is_decided_by_chance =
            self.harvest.is_decided_by_chance || self.lab.is_changed_by_luck(self.harvest.has_used_chance)?;
        if end != SearchEnd::Complete {
            return Ok(end);
        }
        match self.search_plans()? {
            SearchEnd::Complete if self.harvest.is_decided_by_chance => self.sample(),
            end => Ok(end),
        }
    }

    fn search(&mut self, variant: Variant) -> Result<SearchEnd, Halt> {
        let variant = Arc::new(variant);
        if self.searched.contains(&variant) {
            return Ok(SearchEnd::Complete);
        } else if !self.harvest.witnesses.is_empty() {
            return Ok(SearchEnd::Found);
        }
        let search =
            |lab: &Lab| Search::new(lab, variant.clone(), self.sought.clone(), &mut self.harvest).run(Pace::Access);
        let end = self.lab.under(variant.luck, search)?;
        self.searched.extend((end == SearchEnd::Complete).then_some(variant));
        Ok(end)
    }

    /// A new plan can lead to statements that no run had reached, so this goes on until there is none.
    fn search_plans(&mut self) -> Result<SearchEnd, Halt> {
        let mut known = None;
        while self.lab.explorer.setup.statistics.is_none() && known != Some(self.harvest.examples.count()) {
            known = Some(self.harvest.examples.count());
            let choices = Vec::from_iter(self.harvest.examples.choices(self.lab)?);
            for plans in (1..=choices.len()).flat_map(|count| combinations(&choices, count)) {
                match self.search(Variant { plans, ..Variant::default() })? {
                    SearchEnd::Complete => {}
                    end => return Ok(end),
                }
            }
        }
        Ok(SearchEnd::Complete)
    }

    /// Tries other random values, each with one of the choices of plans.
    fn sample(&mut self) -> Result<SearchEnd, Halt> {
        let plans: Vec<_> = self.searched.iter().map(|it| it.plans.clone()).collect();
        let most = if self.lab.has_used_chance { self.lab.effort(32, 8) } else { self.lab.effort(256, 16) };
        let budget = self.harvest.runs + self.lab.effort(20_000, 200);
        for (luck, plans) in (1..most).zip(plans.into_iter().cycle()) {
            match self.search(Variant { luck: Luck(luck), plans })? {
                SearchEnd::Complete if luck < Luck::TELLING || self.harvest.runs < budget => {}
                SearchEnd::Complete => break,
                end => return Ok(end),
            }
        }
        let tried = self.searched.iter().map(|it| it.luck).collect::<BTreeSet<_>>().len();
        let what = format!("random values decide which rows are locked, and only {tried} sets of them were tried");
        self.harvest.left_out.insert(what);
        Ok(SearchEnd::Sample)
    }

    /// Makes sure that programs do the same twice, and that their statements can stand in for them in a serial run.
    fn rehearse(&mut self) -> Result<(), Halt> {
        let (lab, copy) = (self.lab, self.lab.copy());
        let trail = lab.in_turn(&copy, Variant::default(), false)?.watch().trail;
        let mut world = lab.in_turn(&copy, Variant::default(), false)?;
        if world.watch().trail != trail {
            return Err(does_not_repeat());
        }
        let outcome = RunOutcome::of(lab, &mut world)?;
        drop(world);
        if lab.is_anomaly(&copy, &Arc::default(), &outcome)? {
            self.sought.remove(&Find::Anomaly);
            let what =
                "the programs' statements get other answers when they are sent again, so anomalies cannot be judged";
            self.harvest.left_out.insert(what.into());
        }
        Ok(())
    }
}
