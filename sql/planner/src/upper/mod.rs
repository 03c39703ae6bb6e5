//! Plans a query: its joins, and then each later step on each of the plans so far that are worth keeping.
//!
//! A plan that is dearer than another may still be kept for its order, which can spare a later step its sort.

mod distinct;
mod evaluation;
mod grouping;
mod grouping_sets;
mod limit;
mod min_max;
mod result;
mod set_operation;
mod window;

use std::rc::Rc;

use tuplock_analyze::Stop;
use tuplock_base::Result;
use tuplock_catalog::tree::{Expr, From, Node, Order, Query, SetCall, Source};

use self::grouping::GroupingStep;
use self::limit::LimitStep;
use crate::cost::Cost;
use crate::outcome::{Demand, Outcome};
use crate::planner::Planner;
use crate::prepare::{self, Flattened, input_of};
use crate::relids::Relids;
use crate::search::{Keys, Level, Needs, PathKey, Paths, Ranked, common_prefix};
use crate::selectivity::{self, clamp_rows};
use crate::subquery::Scope;
use crate::{Estimate, Operator, OperatorKind, SetCallPlan, SortKeys};

/// A plan for the steps so far.
#[derive(Clone)]
struct Candidate {
    root: Rc<Operator>,
    order: Keys,
}

type Candidates = Paths<Candidate>;

/// An order, with an expression to sort by for each of its keys.
#[derive(Clone, Default)]
struct Sorting {
    keys: Keys,
    exprs: Vec<Expr>,
}

/// The steps of a query that come after its joins.
struct Steps<'a> {
    planner: &'a Planner<'a>,
    level: &'a Level<'a>,
    query: &'a Query,
    early_keys: &'a [evaluation::EarlyKey],
}

impl Ranked for Candidate {
    fn estimate(&self) -> &Estimate {
        &self.root.estimate
    }

    fn order(&self) -> &[PathKey] {
        &self.order
    }

    fn outer(&self) -> Relids {
        Relids::NONE
    }
}

impl Planner<'_> {
    pub(crate) fn query(&self, query: Query, demand: &Demand) -> Result<Outcome, Stop> {
        let is_nested = self.scope.borrow().output.is_some() && query.modify().is_none();
        let outer = if is_nested { Node::Query(&query).outer_sources() } else { Vec::new() };
        let around = self.scope.replace(Scope { output: Some(query.output), outer, is_nested, initial_cost: 0.0 });
        let outcome = self.query_in_scope(Box::new(query), demand);
        self.scope.replace(around);
        outcome
    }

    fn query_in_scope(&self, mut query: Box<Query>, demand: &Demand) -> Result<Outcome, Stop> {
        let ctes = self.plan_ctes(&mut query)?;
        let spread = query.modify().map(|it| self.spread(it)).transpose()?;
        let Flattened { mut placeholders, range } = prepare::flatten(self.context, &self.sources, &mut query)?;
        let target = query.modify().filter(|it| it.action.verb() != "INSERT").map(|it| it.target.source);
        while self.settings.enable_self_join_elimination && prepare::has_self_join(input_of(&mut query).0) {
            let Some(pair) = self.needless_self_join((*query).clone(), &placeholders, &range, target)? else { break };
            prepare::merge_tables(&mut query, &mut placeholders, pair);
        }
        self.names.borrow_mut().extend(range.iter().cloned());
        let mut run_conditions = demand.run_conditions.clone();
        let early_keys = evaluation::prepare(&mut query, &mut run_conditions, &self.sources);
        let extremes = placeholders.is_empty().then(|| min_max::queries(&query)).flatten().filter(|_| ctes.is_empty());
        let (from, filter) = input_of(&mut query);
        let input = (from.take(), filter.take());
        let mut exprs = evaluation::after_joins(&query);
        exprs.extend(early_keys.iter().map(|it| &it.expr));
        self.plan_all_subqueries(&exprs, &input, &placeholders)?;
        let mut level = Level::new(self, input, placeholders, &range, &Needs { exprs, target })?;

        let limit = LimitStep::of(&mut query);
        let grouping = GroupingStep::of(&mut level, &query);
        let windows = window::in_order(&mut level, &query);
        let distinct = distinct::keys(&mut level, &query);
        let sort = level.sorting(&query, query.order_by.iter().map(|it| (it.target, it.order)));
        let can_sort_operand = demand.is_operand && query.columns().iter().all(|it| it.expr.ty.has_ordering());
        let for_operand =
            can_sort_operand.then(|| level.sorting(&query, (0..query.width).map(|it| (it, Order::ASCENDING))));
        let longer = distinct.iter().filter(|it| it.keys.len() > sort.keys.len());
        let wanted = (grouping.iter().map(|it| &it.sorting).chain(windows.first().map(|it| &it.sorting)).chain(longer))
            .chain([&sort].into_iter().chain(&for_operand))
            .find(|it| !it.keys.is_empty());
        level.orders.wanted = wanted.map(|it| it.keys.clone()).unwrap_or_default();
        level.orders.sets = grouping.iter().map(|it| &it.sorting).chain(&distinct).map(|it| it.keys.clone()).collect();
        level.orders.for_operand = for_operand.as_ref().map(|it| it.keys.clone()).unwrap_or_default();
        let keeps_rows = grouping.is_none() && windows.is_empty() && distinct.is_none();
        level.fraction = limit.fraction(demand.fraction);
        level.limit = limit.rows().filter(|_| keeps_rows && query.set_calls.is_empty());
        let is_passed_through = keeps_rows && query.order_by.is_empty();
        let joined = level
            .search(&Demand { fraction: if is_passed_through { level.fraction } else { 0.0 }, ..Demand::default() })?;

        let postponed = evaluation::postpone(&mut query, |it| self.is_costly(it, limit.is_given(), level.fraction));
        let steps = Steps { planner: self, level: &level, query: &query, early_keys: &early_keys };
        let mut plans = steps.candidates();
        for path in joined.paths.borrow().all.iter().filter(|it| it.outer().is_empty()) {
            plans.all.push(Candidate { root: level.build(path)?, order: path.order.clone() });
        }
        if let (Some(modify), Some(spread)) = (query.modify(), spread) {
            plans = steps.modify(&plans, modify, spread)?;
        }
        let early = query.grouped_sets();
        let (first_calls, later_calls) = split_calls(&query.set_calls, &early);
        if let Some(grouping) = &grouping {
            plans = steps
                .each(plans, |it| steps.with_keys(steps.with_sets(it, &first_calls, Vec::new())?, &early_keys, true))?;
            plans = steps.group(plans, grouping, extremes)?;
        }
        if !windows.is_empty() {
            plans = steps.each(plans, |it| steps.with_keys(it, &early_keys, false))?;
            plans = steps.windows(&plans, &windows, &run_conditions)?;
        }
        let (late, first): (Vec<usize>, _) = (0..query.targets.len()).partition(|it| postponed.targets.contains(it));
        plans = steps.each(plans, |it| steps.with_targets(it, &later_calls, &first))?;
        if let Some(distinct) = &distinct {
            plans = steps.distinct(&plans, distinct, &sort)?;
        }
        if demand.refuses_sort {
            plans.all.retain(|it| it.order.starts_with(&sort.keys));
        }
        if !query.order_by.is_empty() {
            plans = steps.all_in_order(&plans, &sort, limit.rows().filter(|_| postponed.set_calls.is_empty()))?;
            plans = steps.each(plans, |it| steps.with_targets(it, &postponed.set_calls, &late))?;
        }
        plans = steps.locked_and_limited(plans, &limit)?;
        let is_empty = joined.is_empty() && is_passed_through && !limit.is_given() && query.modify().is_none();
        steps.outcome(plans, for_operand.as_ref(), ctes, is_empty)
    }

    /// Takes a copy of the query apart, to learn what its conditions make equal.
    fn needless_self_join(
        &self,
        mut query: Query,
        placeholders: &[prepare::Placeholder],
        range: &[(Source, String)],
        target: Option<Source>,
    ) -> Result<Option<[Source; 2]>, Stop> {
        let (from, filter) = input_of(&mut query);
        let input = (from.take(), filter.take());
        let needs = Needs { exprs: evaluation::after_joins(&query), target };
        Ok(Level::new(self, input, placeholders.to_vec(), range, &needs)?.needless_self_join(target))
    }

    /// Returns the CTEs that are left once those that are mere subqueries have been put in their places.
    fn plan_ctes(&self, query: &mut Query) -> Result<Vec<Source>, Stop> {
        if !query.ctes.is_empty() && prepare::inline_ctes(query, &self.sources, &self.rounds()) {
            prepare::add_presence_columns(query);
        }
        let ctes = std::mem::take(&mut query.ctes);
        let sources = ctes.iter().map(|it| it.query.output).collect();
        ctes.into_iter().try_for_each(|cte| self.plan_cte(cte)).map(|()| sources)
    }

    /// The order gives the subplans PostgreSQL's numbers.
    fn plan_all_subqueries(
        &self,
        exprs: &[&Expr],
        (from, filter): &(From, Option<Expr>),
        placeholders: &[prepare::Placeholder],
    ) -> Result<(), Stop> {
        fn own<'a>(from: &'a From, conditions: &mut Vec<&'a Expr>, arguments: &mut Vec<&'a Expr>) {
            for child in Node::From(from).children() {
                match (child, from) {
                    (Node::From(side), _) => own(side, conditions, arguments),
                    (Node::Expr(on), From::Join(_)) => conditions.push(on),
                    (Node::Expr(argument), _) => arguments.push(argument),
                    (Node::Query(_), _) => {}
                }
            }
        }
        let (mut conditions, mut arguments) = (Vec::new(), Vec::new());
        own(from, &mut conditions, &mut arguments);
        let mut all = exprs
            .iter()
            .copied()
            .chain(placeholders.iter().map(|it| &it.expr))
            .chain(conditions)
            .chain(filter)
            .chain(arguments);
        all.try_for_each(|it| self.plan_subqueries(it))
    }

    /// Returns whether it pays to compute a target only after the sort, because few rows may be read.
    fn is_costly(&self, target: &Expr, has_limit: bool, fraction: f64) -> bool {
        (has_limit || fraction > 0.0 && fraction < 1.0)
            && self.cost_of(target).per_row > 10.0 * self.settings.cpu_operator_cost
    }

    pub(crate) fn set_calls(&self, calls: Vec<SetCall>) -> Result<Vec<SetCallPlan>, Stop> {
        calls.into_iter().map(|call| Ok(SetCallPlan { args: self.programs(call.args.clone())?, call })).collect()
    }
}

/// Returns the levels of calls that are among `early`, and those of the others.
fn split_calls(levels: &[Vec<SetCall>], early: &[Source]) -> (Vec<Vec<SetCall>>, Vec<Vec<SetCall>>) {
    let some = |is_early: bool| {
        let level = |calls: &Vec<SetCall>| {
            calls.iter().filter(|it| early.contains(&it.source) == is_early).cloned().collect::<Vec<_>>()
        };
        levels.iter().map(level).filter(|it| !it.is_empty()).collect()
    };
    (some(true), some(false))
}

impl Level<'_> {
    /// Returns the order of some of a query's targets, which are sorted by as columns of its output.
    fn sorting(&mut self, query: &Query, targets: impl Iterator<Item = (usize, Order)>) -> Sorting {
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

    fn sorting_by(&mut self, sort: &[(Expr, Order)]) -> Sorting {
        let (keys, kept) = self.keys_for(sort.iter().map(|(expr, order)| (expr, *order)));
        Sorting { keys, exprs: kept.into_iter().map(|it| sort[it].0.clone()).collect() }
    }
}

impl Sorting {
    /// Returns the same keys, led by those among the first `movable` that rows in `order` are sorted by already.
    fn led_by(&self, order: &[PathKey], movable: usize) -> Sorting {
        let leading = order.iter().map_while(|key| self.keys[..movable].iter().position(|it| it == key));
        let mut positions: Vec<usize> = leading.collect();
        positions.extend((0..self.keys.len()).filter(|it| !positions.contains(it)).collect::<Vec<_>>());
        Sorting {
            keys: positions.iter().map(|it| self.keys[*it]).collect(),
            exprs: positions.iter().map(|it| self.exprs[*it].clone()).collect(),
        }
    }

    fn programs(&self, planner: &Planner<'_>) -> Result<SortKeys, Stop> {
        self.exprs.iter().zip(&self.keys).map(|(expr, key)| Ok((planner.program(expr.clone())?, key.order))).collect()
    }
}

impl Steps<'_> {
    /// Returns how many groups some rows form. A key that was computed early counts as its expression, and one that
    /// yields a set as its arguments, times the size of the set.
    fn groups<'e>(&'e self, keys: impl IntoIterator<Item = &'e Expr>, rows: f64) -> f64 {
        let early =
            |key: &Expr| self.early_keys.iter().find(|it| key.as_var().is_some_and(|var| var.source == it.source));
        let (mut exprs, mut largest_set) = (Vec::new(), 1.0f64);
        for key in keys.into_iter().map(|key| early(key).map_or(key, |it| &it.expr)) {
            exprs.push(key);
            for call in SetCall::read_by(&self.query.set_calls, std::slice::from_ref(key)) {
                largest_set = largest_set.max(selectivity::rows_of_call(&self.level.estimator(), call));
                exprs.extend(&call.args);
            }
        }
        (self.level.groups(exprs, rows) * largest_set).min(clamp_rows(rows))
    }

    fn candidates(&self) -> Candidates {
        Paths::new([self.level.fraction > 0.0, false])
    }

    /// Puts the same step, which keeps the order, on each plan.
    fn each(
        &self,
        mut plans: Candidates,
        step: impl Fn(Rc<Operator>) -> Result<Rc<Operator>, Stop>,
    ) -> Result<Candidates, Stop> {
        let all = std::mem::take(&mut plans.all).into_iter();
        plans.all =
            all.map(|it| Ok(Candidate { root: step(it.root)?, order: it.order })).collect::<Result<_, Stop>>()?;
        Ok(plans)
    }

    /// Returns a plan in an order. A whole sort is worth trying only on the cheapest plan.
    fn in_order(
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

    fn sorted(&self, plan: Candidate, sorting: &Sorting, limit: Option<f64>) -> Result<Candidate, Stop> {
        if plan.order.starts_with(&sorting.keys) {
            return Ok(plan);
        }
        let sort = self.level.sorted(plan.root.estimate, &plan.order, &sorting.keys, limit);
        Ok(Candidate {
            root: Operator::sort(plan.root, sorting.programs(self.planner)?, sort),
            order: sorting.keys.clone(),
        })
    }

    fn all_in_order(&self, plans: &Candidates, sorting: &Sorting, limit: Option<f64>) -> Result<Candidates, Stop> {
        let mut sorted = self.candidates();
        for plan in &plans.all {
            self.in_order(plans, plan, sorting, limit)?.into_iter().for_each(|it| sorted.add(it));
        }
        Ok(sorted)
    }

    /// Computes the volatile keys of the grouping, or else those of the windows.
    fn with_keys(
        &self,
        input: Rc<Operator>,
        keys: &[evaluation::EarlyKey],
        for_grouping: bool,
    ) -> Result<Rc<Operator>, Stop> {
        let mut keys = keys.iter().filter(|it| it.is_for_grouping == for_grouping);
        keys.try_fold(input, |input, key| self.planner.project(input, key.source, vec![(0, key.expr.clone())]))
    }

    /// Computes some of the targets, after the sets that they read.
    fn with_targets(
        &self,
        input: Rc<Operator>,
        calls: &[Vec<SetCall>],
        targets: &[usize],
    ) -> Result<Rc<Operator>, Stop> {
        let columns: Vec<(usize, Expr)> =
            targets.iter().map(|it| (*it, self.query.targets[*it].expr.clone())).collect();
        let wasted = if calls.is_empty() {
            Vec::new()
        } else {
            evaluation::wasted_by_sets(columns.iter().map(|it| &it.1), calls)
        };
        let earlier = if input.sources.contains(&self.query.output) { input.estimate.width } else { 0.0 };
        let input = self.with_sets(input, calls, wasted)?;
        if columns.is_empty() {
            return Ok(input);
        }
        let cost: Cost = columns.iter().map(|it| self.planner.cost_of(&it.1)).sum();
        let width = earlier + columns.iter().map(|it| self.level.width(&it.1)).sum::<f64>();
        let estimate = Estimate { width, ..input.estimate.plus(cost, input.estimate.rows) };
        Ok(self.planner.project_at(input, self.query.output, columns, estimate)?.into())
    }

    fn with_sets(
        &self,
        mut input: Rc<Operator>,
        levels: &[Vec<SetCall>],
        mut wasted: Vec<Expr>,
    ) -> Result<Rc<Operator>, Stop> {
        let (planner, per_row) = (self.planner, self.level.settings.cpu_tuple_cost);
        for (position, calls) in levels.iter().enumerate() {
            let each =
                calls.iter().map(|it| selectivity::rows_of_call(&self.level.estimator(), it)).fold(1.0, f64::max);
            let cost = calls.iter().map(|it| planner.cost_of_call(it)).sum::<Cost>()
                + Cost::per_row(per_row * (1.0 + each) / 2.0);
            let estimate = Estimate {
                rows: clamp_rows(input.estimate.rows * each),
                ..input.estimate.plus(cost, input.estimate.rows)
            };
            let sources = input.sources.iter().copied().chain(calls.iter().map(|call| call.source)).collect();
            let wasted = planner.programs(if position + 1 == levels.len() {
                std::mem::take(&mut wasted)
            } else {
                Vec::new()
            })?;
            input = Operator::new(
                OperatorKind::SetCalls { input, calls: planner.set_calls(calls.clone())?, wasted },
                sources,
                estimate,
            )
            .into();
        }
        Ok(input)
    }
}

/// Changes the estimate of an operator that nothing else has yet.
fn charge(mut operator: Rc<Operator>, change: impl FnOnce(Estimate) -> Estimate) -> Rc<Operator> {
    if let Some(own) = Rc::get_mut(&mut operator) {
        own.estimate = change(own.estimate);
    }
    operator
}
