//! `DISTINCT`, by a sort or by a hash table.

use tuplock_analyze::Stop;
use tuplock_base::{Result, error};
use tuplock_catalog::tree::{Order, Query};

use super::{Candidate, Candidates, Sorting, Steps};
use crate::comparison::can_hash_type;
use crate::cost::{self, AggregateCost, Cost};
use crate::search::{Keys, Level, common_prefix};
use crate::{Estimate, Operator, OperatorKind};

/// The keys of `ORDER BY` come first, so that one sort serves both.
pub fn keys(level: &mut Level<'_>, query: &Query) -> Option<Sorting> {
    let targets = query.distinct.as_ref()?;
    let sorted = query.order_by.iter().filter(|it| targets.contains(&it.target)).map(|it| (it.target, it.order));
    Some(level.sorting(query, sorted.chain(targets.iter().map(|it| (*it, Order::ASCENDING)))))
}

impl Steps<'_> {
    pub(super) fn distinct(&self, plans: &Candidates, keys: &Sorting, sort: &Sorting) -> Result<Candidates, Stop> {
        let (settings, query, mut all) = (self.level.settings, self.query, self.candidates());
        let Some(cheapest) = plans.cheapest() else { return Ok(all) };
        let exprs = || keys.exprs.iter().filter_map(|it| Some(&query.targets[it.as_var()?.column].expr));
        let rows = cheapest.root.estimate.rows;
        let rows = if query.grouping.is_some() { rows } else { self.groups(exprs(), rows) };
        let is_on = query.distinct_on.is_some();
        let needed = if is_on && keys.keys.len() < sort.keys.len() { sort } else { keys };
        let programs = self.planner.programs(keys.exprs.clone())?;
        for plan in plans.all.iter().filter(|_| exprs().all(|it| it.ty.has_ordering())) {
            let reordered = needed.led_by(&plan.order, keys.keys.len());
            let is_of_use = match common_prefix(&reordered.keys, &plan.order) {
                0 => false,
                count => settings.enable_incremental_sort || count == needed.keys.len(),
            };
            let reordered = Some(&reordered)
                .filter(|it| settings.enable_distinct_reordering && is_of_use && it.keys != needed.keys);
            for sorting in [needed].into_iter().chain(reordered) {
                let Some(Candidate { root, order }) =
                    self.in_order(plans, plan, sorting, keys.keys.is_empty().then_some(1.0))?
                else {
                    continue;
                };
                let comparing = Cost::per_row(settings.cpu_operator_cost * programs.len() as f64);
                let estimate = Estimate { rows, ..root.estimate.plus(comparing, root.estimate.rows) };
                let root = match programs.is_empty() {
                    true => self.first_row(root)?,
                    false => {
                        Operator::over(root, estimate, |input| OperatorKind::Unique { input, keys: programs.clone() })
                    }
                };
                all.add(Candidate { root, order });
            }
        }
        if (all.all.is_empty() || !is_on && settings.enable_hashagg && !programs.is_empty())
            && exprs().all(|it| can_hash_type(it.ty))
        {
            let estimate =
                cost::hash_grouped(settings, cheapest.root.estimate, programs.len(), rows, &AggregateCost::default());
            all.add(Candidate {
                root: Operator::hashed_unique(cheapest.root.clone(), programs, estimate),
                order: Keys::new(),
            });
        }
        if all.all.is_empty() { Err(neither_sorts_nor_hashes("DISTINCT")) } else { Ok(all) }
    }
}

pub fn neither_sorts_nor_hashes(construct: &str) -> Stop {
    let detail = "Some of the datatypes only support hashing, while others only support sorting.";
    error!(FEATURE_NOT_SUPPORTED, "could not implement {construct}").detail(detail).into()
}
