//! Grouping sets. Those of a chain, in which each set contains the next, share one sort. Any set may instead have a hash
//! table of its own, as far as the memory goes.

use std::collections::{BTreeMap, BTreeSet};

use tuplock_analyze::Stop;
use tuplock_base::Result;
use tuplock_catalog::tree::{Expr, ExprKind, Form, GroupingSets, Order, Query};

use super::grouping::GroupingStep;
use super::{Candidate, Candidates, Sorting, Steps};
use crate::cost::{self, AggregateCost};
use crate::search::{Keys, Level, PathKey};
use crate::{Estimate, GroupingMethod, Rollup};

#[derive(Clone)]
pub struct Chain {
    /// Positions among the grouping's keys, with the direction of each.
    keys: Vec<(usize, Order)>,
    /// The sets, longest first, each with how many of the keys it has.
    sets: Vec<(usize, usize)>,
}

/// Returns the fewest chains that cover the sets, and the order of the first.
pub fn chains(level: &mut Level<'_>, query: &Query, keys: &[Expr], sets: &GroupingSets) -> (Vec<Chain>, Sorting) {
    let key_of = |target: usize| {
        (0..keys.len()).find(|key| query.targets[target].expr.without_sort_key().as_var() == Some(sets.key(*key)))
    };
    let sorted: Vec<(usize, Order)> =
        query.order_by.iter().map_while(|it| Some((key_of(it.target)?, it.order))).collect();
    let direction = |key: usize| {
        query.order_by.iter().find(|it| key_of(it.target) == Some(key)).map_or(Order::ASCENDING, |it| it.order)
    };
    let covers = cover(&sets.sets);
    let chain = |members: &Vec<usize>| {
        let mut chain = Chain { keys: Vec::new(), sets: Vec::new() };
        let mut preferred = if covers.len() == 1 { &sorted[..] } else { &[] };
        for &set in members {
            let mut new: Vec<usize> =
                sets.sets[set].iter().copied().filter(|key| chain.keys.iter().all(|it| it.0 != *key)).collect();
            while let Some(next) = preferred.get(chain.keys.len()).filter(|_| !new.is_empty()) {
                match new.iter().position(|it| *it == next.0) {
                    Some(found) => chain.keys.push((new.remove(found), next.1)),
                    None => preferred = &[],
                }
            }
            for key in new {
                chain.keys.extend(chain.keys.iter().all(|it| it.0 != key).then(|| (key, direction(key))));
            }
            chain.sets.insert(0, (set, chain.keys.len()));
        }
        chain
    };
    let chains: Vec<Chain> = covers.iter().map(chain).collect();
    let first: Vec<_> = chains[0].keys.iter().map(|(key, order)| (keys[*key].clone(), *order)).collect();
    // A key that is null in some sets is another value than the one that it was made from.
    for key in 0..keys.len() {
        level.class_for(&nullable_key(sets, keys, key));
    }
    (chains, level.sorting_by(&first))
}

fn nullable_key(sets: &GroupingSets, keys: &[Expr], key: usize) -> Expr {
    let value = keys[key].without_sort_key();
    let mut nullable = Expr::var(sets.key(key), value.ty, value.typmod);
    if let ExprKind::Apply(Form::SortKey(collator), _) = keys[key].kind {
        tuplock_analyze::sort_keys::wrap(&mut nullable, collator);
    }
    nullable
}

/// Splits the sets into as few chains as there can be, each from its shortest set to its longest. That is a largest
/// matching of sets with sets that they contain.
fn cover(sets: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let members: Vec<BTreeSet<usize>> = sets.iter().map(|it| it.iter().copied().collect()).collect();
    let mut order: Vec<usize> = (0..sets.len()).collect();
    order.sort_by_key(|set| members[*set].len());
    let (empty, others): (Vec<usize>, Vec<usize>) = order.into_iter().partition(|it| sets[*it].is_empty());
    let (mut distinct, mut positions) = (Vec::<(_, Vec<usize>)>::new(), BTreeMap::new());
    for set in others {
        let position = *positions.entry(&members[set]).or_insert(distinct.len());
        distinct.resize_with(distinct.len().max(position + 1), || (&members[set], Vec::new()));
        distinct[position].1.push(set);
    }
    // A set can contain another only if it has all of its bits, which rules most pairs out at once.
    let bits: Vec<u64> = distinct.iter().map(|it| it.0.iter().fold(0, |bits, key| bits | 1 << (key % 64))).collect();
    let contains =
        |set: usize, other: usize| bits[other] & !bits[set] == 0 && distinct[other].0.is_subset(distinct[set].0);
    let within: Vec<Vec<usize>> =
        (0..distinct.len()).map(|set| (0..set).rev().filter(|it| contains(set, *it)).collect()).collect();
    let mut next = vec![None; distinct.len()];
    let unmatched: Vec<usize> = (0..distinct.len())
        .filter(|&set| {
            within[set].iter().rev().find(|it| next[**it].is_none()).map(|it| next[*it] = Some(set)).is_none()
        })
        .collect();
    for set in unmatched {
        rematch(set, &within, &mut next, &mut vec![false; distinct.len()]);
    }
    let starts = (0..distinct.len()).filter(|set| !next.contains(&Some(*set)));
    let chain = |start| {
        std::iter::successors(Some(start), |it: &usize| next[*it]).flat_map(|it| distinct[it].1.clone()).collect()
    };
    let mut chains: Vec<Vec<usize>> = starts.map(chain).collect();
    chains.resize_with(chains.len().max(1), Vec::new);
    chains[0].splice(0..0, empty);
    chains
}

/// Finds a smaller set for this one to follow, if need be by finding another for the set that follows it now.
fn rematch(set: usize, within: &[Vec<usize>], next: &mut [Option<usize>], seen: &mut [bool]) -> bool {
    for &smaller in within[set].iter().rev() {
        if !std::mem::replace(&mut seen[smaller], true)
            && next[smaller].is_none_or(|other| rematch(other, within, next, seen))
        {
            next[smaller] = Some(set);
            return true;
        }
    }
    false
}

impl Steps<'_> {
    pub(super) fn group_by_sets(
        &self,
        plans: &Candidates,
        step: &GroupingStep,
        [can_sort, can_hash]: [bool; 2],
        calls: &AggregateCost,
        all: &mut Candidates,
    ) -> Result<(), Stop> {
        let Some(cheapest) = plans.cheapest() else { return Ok(()) };
        let sets = Sets { steps: self, chains: &step.chains, calls, rows: cheapest.root.estimate.rows };
        for plan in plans.all.iter().filter(|_| can_sort) {
            let Some(sorted) = self.in_order(plans, plan, &step.sorting, None)? else { continue };
            let hashed = if can_hash { sets.chains_to_hash(sorted.root.estimate.width) } else { Vec::new() };
            if !hashed.is_empty() {
                all.add(sets.plan(&sorted, &hashed, true)?);
            }
            all.add(sets.plan(&sorted, &[], true)?);
        }
        if can_hash {
            let is_sorted = can_sort && cheapest.order.starts_with(&step.sorting.keys);
            let hashed: Vec<usize> = (usize::from(is_sorted)..step.chains.len()).collect();
            let bytes: f64 = hashed.iter().map(|it| sets.bytes(*it, cheapest.root.estimate.width)).sum();
            if !hashed.is_empty() && (!can_sort || bytes <= cost::hash_memory(self.level.settings)) {
                all.add(sets.plan(cheapest, &hashed, false)?);
            }
        }
        Ok(())
    }
}

struct Sets<'a> {
    steps: &'a Steps<'a>,
    chains: &'a [Chain],
    calls: &'a AggregateCost,
    rows: f64,
}

impl Sets<'_> {
    fn groups(&self, keys: &[usize]) -> f64 {
        let all = self.steps.query.grouping.as_ref().map_or(&[][..], |it| &it.keys);
        self.steps.groups(keys.iter().map(|it| &all[*it]), self.rows)
    }

    fn keys(&self, chain: usize, count: usize) -> Vec<usize> {
        self.chains[chain].keys[..count].iter().map(|it| it.0).collect()
    }

    fn bytes(&self, chain: usize, width: f64) -> f64 {
        self.chains[chain].sets.iter().map(|it| self.groups(&self.keys(chain, it.1))).sum::<f64>()
            * cost::group_bytes(width, self.calls)
    }

    /// Returns as many of the chains after the first as fit in memory.
    fn chains_to_hash(&self, width: f64) -> Vec<usize> {
        let mut chains: Vec<usize> = (1..self.chains.len()).collect();
        chains.sort_by(|a, b| self.bytes(*a, width).total_cmp(&self.bytes(*b, width)));
        let mut room = cost::hash_memory(self.steps.level.settings);
        chains.retain(|it| {
            room -= self.bytes(*it, width);
            room >= 0.0
        });
        chains.sort_unstable();
        chains
    }

    /// The input is in the order of the first chain, unless that is hashed.
    fn plan(&self, input: &Candidate, hashed: &[usize], is_sorted_for_it: bool) -> Result<Candidate, Stop> {
        let (mut sorted, mut tables, mut totals) = (Vec::new(), Vec::new(), Vec::new());
        for (position, chain) in self.chains.iter().enumerate() {
            if !hashed.contains(&position) {
                let method = if position == 0 {
                    GroupingMethod::Presorted
                } else {
                    GroupingMethod::Sorted(chain.keys.iter().map(|it| it.1).collect())
                };
                sorted.push(Rollup { keys: self.keys(position, chain.keys.len()), sets: chain.sets.clone(), method });
                continue;
            }
            totals.extend(chain.sets.iter().filter(|it| it.1 == 0));
            for &(set, count) in chain.sets.iter().filter(|it| it.1 > 0) {
                let keys = self.keys(position, count);
                tables.push(Rollup {
                    method: GroupingMethod::Hashed { groups: self.groups(&keys) },
                    keys,
                    sets: vec![(set, count)],
                });
            }
        }
        // PostgreSQL takes the tables backwards where it had to sort, which shows in the order of the groups.
        if is_sorted_for_it {
            tables.reverse();
        }
        sorted.extend((!totals.is_empty()).then(|| Rollup {
            keys: Vec::new(),
            sets: totals,
            method: GroupingMethod::Presorted,
        }));
        let order = if tables.is_empty() && sorted.len() == 1 { self.order(&self.chains[0]) } else { Keys::new() };
        let estimate = self.estimate(input.root.estimate, &sorted, &tables);
        sorted.append(&mut tables);
        Ok(Candidate { root: self.steps.aggregate(input.root.clone(), sorted, &[], estimate)?, order })
    }

    /// The rows of one chain are in the order of the keys that all its sets have.
    fn order(&self, chain: &Chain) -> Keys {
        let (level, mut order) = (self.steps.level, Keys::new());
        let Some((keys, sets)) = self.steps.query.grouping.as_ref().and_then(|it| Some((&it.keys, it.sets.as_ref()?)))
        else {
            return order;
        };
        let shortest = chain.sets.last().map_or(0, |it| it.1);
        for &(key, direction) in &chain.keys[..shortest] {
            let Some(class) = level.find_class(&nullable_key(sets, keys, key)) else { break };
            level.add_key(&mut order, PathKey { class, order: direction });
        }
        order
    }

    fn estimate(&self, input: Estimate, sorted: &[Rollup], tables: &[Rollup]) -> Estimate {
        let (settings, again) = (self.steps.level.settings, Estimate { startup: 0.0, cost: 0.0, disabled: 0, ..input });
        let step = |rollup: &Rollup, input: Estimate| {
            let groups = rollup.sets.iter().map(|it| self.groups(&rollup.keys[..it.1])).sum();
            match rollup.method {
                GroupingMethod::Hashed { .. } => {
                    cost::hash_grouped(settings, input, rollup.keys.len(), groups, self.calls)
                }
                GroupingMethod::Sorted(_) => {
                    cost::grouped(settings, cost::sorted(settings, input, None), rollup.keys.len(), groups, self.calls)
                }
                GroupingMethod::Presorted => cost::grouped(settings, input, rollup.keys.len(), groups, self.calls),
            }
        };
        let steps = tables
            .iter()
            .chain(sorted)
            .enumerate()
            .map(|(position, it)| step(it, if position == 0 { input } else { again }));
        let all = steps.reduce(|all, it| Estimate {
            rows: all.rows + it.rows,
            cost: all.cost + it.cost,
            disabled: all.disabled + it.disabled,
            ..all
        });
        let all = all.unwrap_or(input);
        Estimate { startup: if tables.is_empty() || sorted.is_empty() { all.startup } else { input.startup }, ..all }
    }
}
