//! The other plans that statements may get once their tables have grown.
//!
//! Only a statement to which the order of rows has mattered is of interest. It is run alone under each profile, to see
//! which give it another plan. The search then goes through the combinations of those.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tuplock_session::Login;

use super::lab::Lab;
use super::monitor::{Halt, WatchedSession};
use super::outcome::Plans;
use super::variant::{Profile, Shape, Variant};
use super::workload::{Cast, Party};
use super::world::{Conditions, World};
use crate::script::{Command, Script};

/// The statements to which the order of rows has mattered, by the plans that they had.
#[derive(Default)]
pub struct Examples(BTreeMap<(Arc<str>, BTreeSet<u64>), Example>);

struct Example {
    /// What its session has sent, up to and with the statement.
    script: Script,
    login: Option<Login>,
    plans: Plans,
}

/// For each statement that has other plans, a profile for each of them.
pub type Choices = BTreeMap<Shape, Vec<Profile>>;

impl Examples {
    /// An example is made only of what `known` lacks.
    pub fn of(parties: &[WatchedSession], known: &Examples) -> Examples {
        let mut examples = Examples::default();
        for party in parties {
            let has_choice = |plans: &Plans| !plans.orders.is_empty() && plans.profile == Profile::default();
            for (at, sent) in party.sent.iter().enumerate().filter(|(_, it)| it.has_order && has_choice(&it.plans)) {
                let key = (sent.plans.text.clone().unwrap_or(sent.answer.query.clone()), sent.plans.orders.clone());
                if !known.0.contains_key(&key) {
                    let commands =
                        party.sent[..=at].iter().map(|it| Command::plain(it.place.clone(), &it.answer.query));
                    let (script, login) = (Script { commands: commands.collect() }, party.login.clone());
                    examples.0.insert(key, Example { script, login, plans: sent.plans.clone() });
                }
            }
        }
        examples
    }

    pub fn absorb(&mut self, other: &mut Examples) {
        while let Some((key, example)) = other.0.pop_first() {
            self.0.entry(key).or_insert(example);
        }
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn choices(&self, lab: &Lab) -> Result<Choices, Halt> {
        let (mut choices, mut seen) = (Choices::new(), BTreeSet::new());
        for ((text, orders), example) in &self.0 {
            let shape = Shape::of(text);
            if seen.insert((shape, orders)) {
                let profiles = choices.entry(shape).or_default();
                let others = example.other_plans(lab)?;
                profiles.extend(others.iter().filter(|it| !profiles.contains(it)).collect::<Vec<_>>());
            }
        }
        choices.retain(|_, profiles| !profiles.is_empty());
        Ok(choices)
    }
}

impl Example {
    fn other_plans(&self, lab: &Lab) -> Result<Vec<Profile>, Halt> {
        let (cast, copy) = (Cast::of("", Party::Script(self.script.clone(), self.login.clone())), lab.copy());
        let shape = self.script.statements().last().map(|(_, sql)| Shape::of(&sql.template.text));
        let orders_under = |profile| -> Result<BTreeSet<u64>, Halt> {
            let variant = Variant { plans: shape.map(|it| (it, profile)).into_iter().collect(), ..Variant::default() };
            let conditions = Conditions { variant: variant.into(), deadline: lab.deadline, ..Conditions::default() };
            let mut world = World::new(copy.fresh(), &cast, &conditions)?;
            world.advance(0, self.script.commands.len())?;
            Ok(world.watch().parties[0].sent.last().map(|it| it.plans.orders.clone()).unwrap_or_default())
        };
        let mut profiles = Profile::all(self.plans.combine_rows, &Vec::from_iter(self.plans.tables.iter().copied()));
        let mut seen = BTreeSet::from([orders_under(profiles.remove(0))?]);
        // Alone, the statement may not get as far as it did. Then nothing is known of its plans, and all are tried.
        if !seen.iter().all(|alone| alone.len() >= self.plans.orders.len()) {
            return Ok(profiles);
        }
        let mut others = Vec::new();
        for profile in profiles {
            others.extend(seen.insert(orders_under(profile)?).then_some(profile));
        }
        Ok(others)
    }
}

/// Lists the ways to give exactly `count` statements another plan.
pub fn combinations<'a>(
    choices: &'a [(Shape, Vec<Profile>)],
    count: usize,
) -> Box<dyn Iterator<Item = BTreeMap<Shape, Profile>> + 'a> {
    if count == 0 {
        return Box::new(std::iter::once(BTreeMap::new()));
    }
    Box::new(choices.iter().enumerate().flat_map(move |(at, (shape, profiles))| {
        combinations(&choices[at + 1..], count - 1).flat_map(move |rest| {
            profiles.iter().map(move |profile| rest.clone().into_iter().chain([(*shape, *profile)]).collect())
        })
    }))
}
