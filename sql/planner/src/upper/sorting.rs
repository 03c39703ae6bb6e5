//! The orders that a query's steps need, and the sorts that bring them about.

use super::{Candidate, Candidates, Steps};
use crate::planner::Planner;
use crate::search::{Keys, Level, PathKey, common_prefix};
use crate::{Operator, SortKeys};
use tuplock_analyze::Stop;
use tuplock_base::Result;
use tuplock_catalog::tree::{Expr, Order, Query};

/// An order, with an expression to sort by for each of its keys.
#[derive(Clone, Default)]
pub struct Sorting {
    pub keys: Keys,
    pub exprs: Vec<Expr>,
}

impl Level<'_> {
    /// Returns the order of some of a query's targets, which are sorted by as columns of its output.
    pub(super) fn sorting(&mut self, query: &Query, targets: impl Iterator<Item = (usize, Order)>) -> Sorting {
        let targets: Vec<_> = targets.collect();
        let (keys, kept) = self.keys_for(targets.iter().map(|(target, order)| (&query.targets[*target].expr, *order)));
        let column = |(key, position): (&PathKey, usize)| {
            let class = &self.classes[key.class];
            let first = query
                .targets
                .iter()
                .position(|it| !class.is_volatile && it.expr.as_var().is_some() && class.position(&it.expr).is_some());
            query.column(first.unwrap_or(targets[position].0))
        };
        Sorting { exprs: keys.iter().zip(kept).map(column).collect(), keys }
    }

    pub(super) fn sorting_by(&mut self, sort: &[(Expr, Order)]) -> Sorting {
        let (keys, kept) = self.keys_for(sort.iter().map(|(expr, order)| (expr, *order)));
        Sorting { keys, exprs: kept.into_iter().map(|it| sort[it].0.clone()).collect() }
    }
}

impl Sorting {
    /// Returns the same keys, led by those among the first `movable` that rows in `order` are sorted by already.
    pub(super) fn led_by(&self, order: &[PathKey], movable: usize) -> Sorting {
        let leading = order.iter().map_while(|key| self.keys[..movable].iter().position(|it| it == key));
        let mut positions: Vec<usize> = leading.collect();
        positions.extend((0..self.keys.len()).filter(|it| !positions.contains(it)).collect::<Vec<_>>());
        Sorting {
            keys: positions.iter().map(|it| self.keys[*it]).collect(),
            exprs: positions.iter().map(|it| self.exprs[*it].clone()).collect(),
        }
    }

    pub(super) fn programs(&self, planner: &Planner<'_>) -> Result<SortKeys, Stop> {
        self.exprs.iter().zip(&self.keys).map(|(expr, key)| Ok((planner.program(expr.clone())?, key.order))).collect()
    }
}

impl Steps<'_> {
    /// Returns a plan in an order. A whole sort is worth trying only on the cheapest plan.
    pub(super) fn in_order(
        &self,
        plans: &Candidates,
        plan: &Candidate,
        sorting: &Sorting,
        limit: Option<f64>,
    ) -> Result<Option<Candidate>, Stop> {
        let is_partly_sorted =
            self.level.settings.enable_incremental_sort && common_prefix(&plan.order, &sorting.keys) > 0;
        let is_worth_trying = plan.order.starts_with(&sorting.keys)
            || is_partly_sorted
            || plans.cheapest().is_some_and(|it| std::ptr::eq(it, plan));
        is_worth_trying.then(|| self.sorted(plan.clone(), sorting, limit)).transpose()
    }

    pub(super) fn sorted(&self, plan: Candidate, sorting: &Sorting, limit: Option<f64>) -> Result<Candidate, Stop> {
        if plan.order.starts_with(&sorting.keys) {
            return Ok(plan);
        }
        let sort = self.level.sorted(plan.root.estimate, &plan.order, &sorting.keys, limit);
        Ok(Candidate {
            root: Operator::sort(plan.root, sorting.programs(self.planner)?, sort),
            order: sorting.keys.clone(),
        })
    }

    pub(super) fn all_in_order(
        &self,
        plans: &Candidates,
        sorting: &Sorting,
        limit: Option<f64>,
    ) -> Result<Candidates, Stop> {
        let mut sorted = self.candidates();
        for plan in &plans.all {
            self.in_order(plans, plan, sorting, limit)?.into_iter().for_each(|it| sorted.add(it));
        }
        Ok(sorted)
    }
}
