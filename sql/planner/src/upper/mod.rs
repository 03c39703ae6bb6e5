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
mod sorting;
mod targets;
mod window;

use std::rc::Rc;

use tuplock_analyze::Stop;
use tuplock_base::Result;
use tuplock_catalog::tree::{Expr, From, Node, Order, Query, SetCall, Source};

use self::grouping::GroupingStep;
use self::limit::LimitStep;
use self::sorting::Sorting;
use self::window::WindowStep;
use crate::outcome::{Demand, Outcome};
use crate::planner::Planner;
use crate::prepare::{self, Flattened, input_of};
use crate::search::{Keys, Level, Needs, PathKey, Paths, Ranked};
use crate::selectivity::{self, clamp_rows};
use crate::subquery::Scope;
use crate::{Estimate, Operator, SetCallPlan};

/// A plan for the steps so far.
#[derive(Clone)]
struct Candidate {
    root: Rc<Operator>,
    order: Keys,
}

type Candidates = Paths<Candidate>;

/// What a query does with the rows of its joins.
struct Clauses {
    grouping: Option<GroupingStep>,
    windows: Vec<WindowStep>,
    distinct: Option<Sorting>,
    sort: Sorting,
    /// The order in which a set operation could use the result.
    for_operand: Option<Sorting>,
    limit: LimitStep,
}

/// The steps of a query that come after its joins.
struct Steps<'a> {
    planner: &'a Planner<'a>,
    level: &'a Level<'a>,
    query: &'a Query,
    early_keys: &'a [evaluation::EarlyKey],
    /// The query was written with aggregates, though nothing may read them any more.
    has_aggregates: bool,
}

impl Ranked for Candidate {
    fn estimate(&self) -> &Estimate {
        &self.root.estimate
    }

    fn order(&self) -> &[PathKey] {
        &self.order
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
        let has_aggregates = query.grouping.as_ref().is_some_and(|it| !it.aggregates.is_empty());
        let mut run_conditions = demand.run_conditions.clone();
        let early_keys = evaluation::prepare(&mut query, &mut run_conditions, &self.sources);
        let extremes = placeholders
            .is_empty()
            .then(|| min_max::queries(&self.catalog(), &query))
            .flatten()
            .filter(|_| ctes.is_empty());
        let (from, filter) = input_of(&mut query);
        let input = (from.take(), filter.take());
        let mut exprs = evaluation::after_joins(&query);
        exprs.extend(early_keys.iter().map(|it| &it.expr));
        self.plan_all_subqueries(&exprs, &input, &placeholders)?;
        let mut level = Level::new(self, input, placeholders, &range, &Needs { exprs, target })?;

        let clauses = Clauses::of(&mut level, &mut query, demand);
        let is_passed_through = clauses.keeps_rows() && query.order_by.is_empty();
        let fraction = if is_passed_through { level.fraction } else { 0.0 };
        let joined = level.search(&Demand { fraction, ..Demand::default() })?;

        let has_limit = clauses.limit.is_given();
        let postponed = evaluation::postpone(&mut query, |it| self.is_costly(it, has_limit, level.fraction));
        let steps = Steps { planner: self, level: &level, query: &query, early_keys: &early_keys, has_aggregates };
        let mut plans = steps.candidates();
        for path in joined.paths.borrow().all.iter().filter(|it| it.outer().is_empty()) {
            plans.all.push(Candidate { root: level.build(path)?, order: path.order.clone() });
        }
        if let (Some(modify), Some(spread)) = (query.modify(), spread) {
            plans = steps.modify(&plans, modify, spread)?;
        }
        plans = steps.up_to_the_sort(plans, &clauses, extremes, &run_conditions, &postponed)?;
        if demand.refuses_sort {
            plans.all.retain(|it| it.order.starts_with(&clauses.sort.keys));
        }
        if !query.order_by.is_empty() {
            let bound = clauses.limit.rows().filter(|_| postponed.set_calls.is_empty());
            plans = steps.all_in_order(&plans, &clauses.sort, bound)?;
            plans = steps.each(plans, |it| steps.with_targets(it, &postponed.set_calls, &postponed.targets))?;
        }
        plans = steps.locked_and_limited(plans, &clauses.limit)?;
        let is_empty = joined.is_empty() && is_passed_through && !has_limit && query.modify().is_none();
        steps.outcome(plans, clauses.for_operand.as_ref(), ctes, is_empty)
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

impl Clauses {
    /// Also tells the search which orders are of use, and how many rows will be read.
    fn of(level: &mut Level<'_>, query: &mut Query, demand: &Demand) -> Clauses {
        let limit = LimitStep::of(query);
        let grouping = GroupingStep::of(level, query);
        let windows = window::in_order(level, query);
        let distinct = distinct::keys(level, query);
        let sort = level.sorting(query, query.order_by.iter().map(|it| (it.target, it.order)));
        let can_sort_operand = demand.is_operand && query.columns().iter().all(|it| it.expr.ty.has_ordering());
        let for_operand =
            can_sort_operand.then(|| level.sorting(query, (0..query.width).map(|it| (it, Order::ASCENDING))));
        let longer = distinct.iter().filter(|it| it.keys.len() > sort.keys.len());
        let first_steps = grouping.iter().map(|it| &it.sorting).chain(windows.first().map(|it| &it.sorting));
        let wanted = first_steps.chain(longer).chain([&sort]).chain(&for_operand).find(|it| !it.keys.is_empty());
        level.orders.wanted = wanted.map(|it| it.keys.clone()).unwrap_or_default();
        level.orders.sets = grouping.iter().map(|it| &it.sorting).chain(&distinct).map(|it| it.keys.clone()).collect();
        level.orders.for_operand = for_operand.as_ref().map(|it| it.keys.clone()).unwrap_or_default();
        let clauses = Clauses { grouping, windows, distinct, sort, for_operand, limit };
        level.fraction = clauses.limit.fraction(demand.fraction);
        level.limit = clauses.limit.rows().filter(|_| clauses.keeps_rows() && query.set_calls.is_empty());
        clauses
    }

    fn keeps_rows(&self) -> bool {
        self.grouping.is_none() && self.windows.is_empty() && self.distinct.is_none()
    }
}

impl Steps<'_> {
    /// Adds the grouping, the windows, the targets that are not postponed, and `DISTINCT`.
    fn up_to_the_sort(
        &self,
        mut plans: Candidates,
        clauses: &Clauses,
        extremes: Option<Vec<Query>>,
        run_conditions: &[Expr],
        postponed: &evaluation::Postponed,
    ) -> Result<Candidates, Stop> {
        let (first_calls, later_calls) = targets::split_calls(&self.query.set_calls, &self.query.grouped_sets());
        if let Some(grouping) = &clauses.grouping {
            plans = self.each(plans, |it| self.with_keys(self.with_sets(it, &first_calls, Vec::new())?, true))?;
            plans = self.group(plans, grouping, extremes)?;
        }
        if !clauses.windows.is_empty() {
            plans = self.each(plans, |it| self.with_keys(it, false))?;
            plans = self.windows(&plans, &clauses.windows, run_conditions)?;
        }
        let first: Vec<usize> = (0..self.query.targets.len()).filter(|it| !postponed.targets.contains(it)).collect();
        plans = self.each(plans, |it| self.with_targets(it, &later_calls, &first))?;
        match &clauses.distinct {
            Some(distinct) => self.distinct(&plans, distinct, &clauses.sort),
            None => Ok(plans),
        }
    }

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
}

/// Changes the estimate of an operator that nothing else has yet.
fn charge(mut operator: Rc<Operator>, change: impl FnOnce(Estimate) -> Estimate) -> Rc<Operator> {
    if let Some(own) = Rc::get_mut(&mut operator) {
        own.estimate = change(own.estimate);
    }
    operator
}
