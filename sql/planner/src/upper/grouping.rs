//! `GROUP BY` and aggregates: on sorted rows, whose groups come in order, or by a hash table, whose groups do not.

use std::rc::Rc;

use tuplock_analyze::Stop;
use tuplock_base::Result;
use tuplock_catalog::tree::{AggregateCall, Expr, Grouping, Order, Query};

use super::distinct::neither_sorts_nor_hashes;
use super::grouping_sets::{self, Chain};
use super::{Candidate, Candidates, Sorting, Steps, charge};
use crate::comparison::can_hash_type;
use crate::cost::{self, AggregateCost, Cost};
use crate::planner::Planner;
use crate::search::{Index, Keys, Level, common_prefix};
use crate::selectivity::{self, Site, clamp_rows};
use crate::{AggregatePlan, Aggregation, Estimate, GroupingMethod, Operator, OperatorKind, Rollup};

pub struct GroupingStep {
    /// The order of the keys that tell groups apart, and then that of the aggregates that it serves too.
    pub sorting: Sorting,
    /// How many of those are keys of the groups.
    pub keys: usize,
    /// The aggregates whose rows come in their own order.
    presorted: Vec<usize>,
    pub chains: Vec<Chain>,
}

/// A key that `ORDER BY` has is sorted in that direction.
pub fn direction_of(query: &Query, key: &Expr) -> Order {
    query.order_by.iter().find(|it| query.targets[it.target].expr == *key).map_or(Order::ASCENDING, |it| it.order)
}

fn has_order(call: &AggregateCall) -> bool {
    call.distinct || !call.order_by.is_empty()
}

impl GroupingStep {
    pub fn of(level: &mut Level<'_>, query: &Query) -> Option<GroupingStep> {
        let grouping = query.grouping.as_ref()?;
        if let Some(sets) = &grouping.sets {
            let (chains, sorting) = grouping_sets::chains(level, query, &grouping.keys, sets);
            return Some(GroupingStep { keys: sorting.keys.len(), sorting, presorted: Vec::new(), chains });
        }
        let needed = |key: &&Expr| !level.follows_from_unique_key(key, &grouping.keys);
        // The keys that `ORDER BY` starts with come first, so that one sort serves both.
        let leading =
            query.order_by.iter().map(|it| &query.targets[it.target].expr).take_while(|it| grouping.keys.contains(it));
        let keys: Vec<_> =
            leading.chain(&grouping.keys).filter(needed).map(|it| (it.clone(), direction_of(query, it))).collect();
        let sorting = level.sorting_by(&keys);
        let mut step = GroupingStep { keys: sorting.keys.len(), sorting, presorted: Vec::new(), chains: Vec::new() };
        if level.settings.enable_presorted_aggregate && grouping.aggregates.iter().any(has_order) {
            step.add_order_of_aggregates(level, grouping, &keys);
        }
        Some(step)
    }

    /// Extends the order to the one that serves the most aggregates with `ORDER BY` or `DISTINCT`.
    fn add_order_of_aggregates(&mut self, level: &mut Level<'_>, grouping: &Grouping, keys: &[(Expr, Order)]) {
        let is_plain = |expr: &Expr| expr.without_relabeling().as_var().is_some() || expr.as_const().is_some();
        let mut rest = Vec::new();
        for (position, call) in
            grouping.aggregates.iter().enumerate().filter(|(_, it)| has_order(it) && !it.routine.is_ordered_set())
        {
            let arguments = call.args.iter().filter(|_| call.distinct).map(|it| (it.clone(), Order::ASCENDING));
            let own: Vec<_> = call.order_by.iter().cloned().chain(arguments).collect();
            // A row that the filter drops must not make an argument fail.
            if own.iter().all(|(key, _)| !key.is_volatile() && (call.filter.is_none() || is_plain(key))) {
                rest.push((position, level.sorting_by(&[keys, &own].concat())));
            }
        }
        while rest.len() > self.presorted.len() {
            let (mut longest, mut served) = (rest[0].1.clone(), Vec::new());
            for (position, sorting) in &rest {
                if sorting.keys.starts_with(&longest.keys) {
                    longest.clone_from(sorting);
                }
                served.extend(longest.keys.starts_with(&sorting.keys).then_some(*position));
            }
            rest.retain(|it| !served.contains(&it.0));
            if served.len() > self.presorted.len() {
                (self.sorting, self.presorted) = (longest, served);
            }
        }
    }
}

impl Level<'_> {
    /// Returns whether a key is a column of a table that other keys identify a row of.
    fn follows_from_unique_key(&self, key: &Expr, keys: &[Expr]) -> bool {
        let table = key.as_var().and_then(|var| self.bases[self.relation_of(var.source)?].item.table());
        let Some(table) = table.filter(|_| keys.len() > 1) else { return false };
        let identifies = |index: &&Index| {
            let nulls_collide = index.relation.as_index().is_some_and(|it| !it.nulls_distinct);
            let is_given = |own: &Expr| {
                own.as_var().is_some_and(|var| {
                    keys.contains(own) && (nulls_collide || table.is_never_null(self.planner, var.column))
                })
            };
            index.is_unique && index.predicate.is_none() && index.keys.iter().all(|it| is_given(&it.expr))
        };
        let shortest = table.indexes.iter().filter(identifies).min_by_key(|it| it.keys.len());
        shortest.is_some_and(|index| !index.keys.iter().any(|it| it.expr == *key))
    }
}

impl Steps<'_> {
    pub(super) fn group(
        &self,
        plans: Candidates,
        step: &GroupingStep,
        extremes: Option<Vec<Query>>,
    ) -> Result<Candidates, Stop> {
        let (settings, mut all) = (self.level.settings, self.candidates());
        let Some(grouping) = &self.query.grouping else { return Ok(plans) };
        let key_cost: Cost = grouping.keys.iter().map(|it| self.planner.cost_of(it)).sum();
        let plans = &self.each(plans, |it| Ok(charge(it, |it| it.plus(key_cost, it.rows))))?;
        let Some(cheapest) = plans.cheapest() else { return Ok(all) };
        let (calls, keys) = (self.cost_of_aggregates(&grouping.aggregates), &step.sorting.exprs[..step.keys]);
        let told_apart = if grouping.sets.is_some() { &grouping.keys } else { keys };
        let can_sort = told_apart.iter().all(|it| it.ty.has_ordering());
        let can_hash = !grouping.keys.is_empty()
            && !grouping.aggregates.iter().any(has_order)
            && told_apart.iter().all(|it| can_hash_type(it.ty));
        if grouping.sets.is_some() {
            self.group_by_sets(plans, step, [can_sort, can_hash], &calls, &mut all)?;
        } else {
            let groups = self.groups(keys, cheapest.root.estimate.rows);
            for plan in plans.all.iter().filter(|_| can_sort) {
                self.group_sorted(plans, plan, step, groups, &calls, &mut all)?;
            }
            if can_hash {
                let estimate = cost::hash_grouped(settings, cheapest.root.estimate, keys.len(), groups, &calls);
                let rollup = rollup(grouping, keys, GroupingMethod::Hashed { groups });
                all.add(Candidate {
                    root: self.aggregate(cheapest.root.clone(), vec![rollup], &[], estimate)?,
                    order: Keys::new(),
                });
            }
        }
        if let Some(queries) = extremes {
            self.add_extremes(queries, &mut all)?;
        }
        if all.all.is_empty() { Err(neither_sorts_nor_hashes("GROUP BY")) } else { Ok(all) }
    }

    /// Sorts by the keys as they are, and also with those first that the rows are sorted by already.
    fn group_sorted(
        &self,
        plans: &Candidates,
        plan: &Candidate,
        step: &GroupingStep,
        groups: f64,
        calls: &AggregateCost,
        all: &mut Candidates,
    ) -> Result<(), Stop> {
        let (settings, Some(grouping)) = (self.level.settings, &self.query.grouping) else { return Ok(()) };
        let reordered = step.sorting.led_by(&plan.order, step.keys);
        let is_of_use = match common_prefix(&reordered.keys, &plan.order) {
            0 => false,
            count => settings.enable_group_by_reordering && (settings.enable_incremental_sort || count >= step.keys),
        };
        for sorting in
            [&step.sorting].into_iter().chain(Some(&reordered).filter(|it| is_of_use && it.keys != step.sorting.keys))
        {
            let Some(Candidate { root, mut order }) = self.in_order(plans, plan, sorting, None)? else { continue };
            let mut estimate = cost::grouped(settings, root.estimate, step.keys, groups, calls);
            if !self.has_aggregates {
                estimate.cost -= settings.cpu_tuple_cost * groups;
            } else {
                order.truncate(step.keys);
            }
            if step.keys == 0 && !grouping.keys.is_empty() {
                estimate.startup = root.estimate.startup;
            }
            let rollup = rollup(grouping, &sorting.exprs[..step.keys], GroupingMethod::Presorted);
            all.add(Candidate { root: self.aggregate(root, vec![rollup], &step.presorted, estimate)?, order });
        }
        Ok(())
    }

    fn cost_of_aggregates(&self, calls: &[AggregateCall]) -> AggregateCost {
        let (planner, mut all) = (self.planner, AggregateCost { states: calls.len(), ..AggregateCost::default() });
        for call in calls {
            let (for_row, for_group, bytes) = crate::user_aggregate::cost(planner.context, call)
                .unwrap_or_else(|| selectivity::cost_of_aggregate(call));
            let keys = call.order_by.iter().map(|it| &it.0).filter(|it| !call.args.contains(it));
            all.for_row += call.args.iter().chain(keys).chain(&call.filter).map(|it| planner.cost_of(it)).sum();
            all.for_row.per_row += for_row * planner.settings.cpu_operator_cost;
            all.for_group.per_row += for_group * planner.settings.cpu_operator_cost;
            all.state_bytes += bytes;
        }
        all
    }

    /// `estimate` is for all groups, before `HAVING`.
    pub(super) fn aggregate(
        &self,
        input: Rc<Operator>,
        rollups: Vec<Rollup>,
        presorted: &[usize],
        estimate: Estimate,
    ) -> Result<Rc<Operator>, Stop> {
        let (planner, Some(grouping)) = (self.planner, &self.query.grouping) else { return Ok(input) };
        let calls = grouping
            .aggregates
            .iter()
            .enumerate()
            .map(|(at, it)| planner.aggregate_call(it.clone(), presorted.contains(&at)));
        let sources = input
            .sources
            .iter()
            .copied()
            .chain([grouping.source])
            .chain(grouping.sets.as_ref().map(|it| it.source))
            .collect();
        let shows_values = grouping.sets.is_some() && grouping.keys.iter().any(Expr::is_sort_key);
        let shown_keys = grouping.keys.iter().filter(|_| shows_values);
        let keys = planner.programs(grouping.keys.clone())?;
        let only_hashes = rollups.iter().all(|it| matches!(it.method, GroupingMethod::Hashed { .. }));
        let aggregation = Aggregation {
            input,
            keys: if only_hashes { planner.all_hashed(&keys)? } else { keys },
            key_values: planner.programs(shown_keys.map(|it| it.without_sort_key().clone()))?,
            source: Some(grouping.source),
            aggregates: calls.collect::<Result<_, Stop>>()?,
            sets: grouping.sets.clone(),
            rollups,
        };
        let mut having: Vec<Expr> = grouping.having.iter().cloned().flat_map(Expr::into_conjuncts).collect();
        having.sort_by(|a, b| planner.cost_of(a).per_row.total_cmp(&planner.cost_of(b).per_row));
        let estimator = self.level.estimator();
        let shares: Vec<_> =
            having.iter().map(|it| (it, selectivity::of_condition(&estimator, it, Site::Any))).collect();
        let tested = estimate.plus(having.iter().map(|it| planner.cost_of(it)).sum(), estimate.rows);
        let estimate =
            Estimate { rows: clamp_rows(estimate.rows * selectivity::of_all(&estimator, &shares)), ..tested };
        Ok(Operator {
            filter: planner.programs(having)?,
            ..Operator::new(OperatorKind::Aggregate(aggregation), sources, estimate)
        }
        .into())
    }
}

fn rollup(grouping: &Grouping, keys: &[Expr], method: GroupingMethod) -> Rollup {
    let keys: Vec<usize> = keys.iter().filter_map(|key| grouping.keys.iter().position(|it| it == key)).collect();
    Rollup { sets: vec![(0, keys.len())], keys, method }
}

impl Planner<'_> {
    pub(super) fn aggregate_call(&self, mut call: AggregateCall, is_presorted: bool) -> Result<AggregatePlan, Stop> {
        let defined = crate::user_aggregate::plan(self.context, &mut call)?;
        // It is for the functions of an ordered-set aggregate to sort its rows.
        let is_presorted = is_presorted || defined.is_some() && call.routine.is_ordered_set();
        let order_by = call.order_by.iter().map(|(expr, order)| Ok((self.program(expr.clone())?, *order)));
        let order_by = order_by.collect::<Result<_, Stop>>()?;
        let (args, filter) = (self.programs(call.args.clone())?, self.optional_program(call.filter.clone())?);
        let as_argument = |(key, _): &(Expr, _)| {
            call.args
                .iter()
                .position(|arg| arg.without_relabeling() == key.without_relabeling() && !call.routine.is_ordered_set())
        };
        let sorted_args = call.order_by.iter().map(as_argument).collect();
        Ok(AggregatePlan { call, args, order_by, sorted_args, filter, is_presorted, defined })
    }
}
