//! Plans a query's clauses, from its `FROM` upwards.

use std::rc::Rc;

use tuplock_analyze::{Stop, barrier};
use tuplock_base::{Result, bail};
use tuplock_catalog::tree::{
    AggregateCall, Alias, Comparison, ExprKind, From, Grouping, JoinKind, SetCall, SystemColumn, Table, Var, Window,
};
use tuplock_types::Datum;

use crate::scan::Demand;
use crate::*;

/// How many rows a function, or any source of unknown size, is taken to yield.
const UNKNOWN_ROWS: f64 = 100.0;

impl Planner<'_> {
    pub(super) fn query(&mut self, mut query: Query) -> Result<Rc<Operator>, Stop> {
        let mut ctes = Vec::new();
        for cte in std::mem::take(&mut query.ctes) {
            ctes.push(cte.query.output);
            let (source, role) =
                (cte.query.output, SubplanUse::Cte { name: cte.name, modifies: cte.query.modify().is_some() });
            let subplan = self.subplan(cte.query, role)?;
            self.shared.subplans.insert(source, subplan);
        }
        query.offset.take_if(|offset| barrier::is_fence(offset));
        let mut locked = self.locked_tables(&query.from)?;
        for table in locked.iter_mut().filter(|it| it.segment.is_some() && query.limit.is_some() && !query.with_ties) {
            table.limit = self.programs(query.limit.iter().chain(&query.offset).cloned())?;
        }
        self.read_extreme_from_index(&mut query)?;
        if query.grouping.as_ref().is_some_and(|it| !it.is_written() && it.aggregates.is_empty()) {
            // With only `HAVING` there is one group, whatever the rows are.
            (query.from, query.filter) = (From::Nothing, None);
        }
        evaluation::repeat_volatile_calls(&mut query);
        let window_keys = evaluation::take_window_keys(&mut query);
        let postponed = evaluation::postpone(&mut query);
        drop_fixed_keys(&mut query);
        let (mut plan, ordered) = self.input(&mut query, window_keys)?;
        let columns: Vec<Expr> = (0..query.targets.len()).map(|target| query.column(target)).collect();
        let keys = self.programs(query.order_by.iter().map(|key| columns[key.target].clone()))?;
        let needs_sort = !ordered && !keys.is_empty();
        let has_two_steps = needs_sort || query.distinct.is_some() || !postponed.set_calls.is_empty();
        let targets = query
            .targets
            .into_iter()
            .enumerate()
            .map(|(column, target)| (Var { source: query.output, column }, target.expr));
        let (late, early) = targets.partition(|(var, _)| has_two_steps && postponed.targets.contains(&var.column));
        plan = self.project(plan, query.set_calls, early)?;
        if needs_sort {
            let keys = keys.iter().cloned().zip(query.order_by.iter().map(|key| key.order)).collect();
            let (sources, estimate) = (plan.sources.clone(), cost::sorted(plan.estimate));
            plan = Operator::new(OperatorKind::Sort { input: plan, keys, presorted: 0 }, sources, estimate);
        }
        if let Some(targets) = query.distinct {
            let keys = self.programs(targets.into_iter().map(|target| columns[target].clone()))?;
            plan = Operator::over(plan, |input| OperatorKind::Unique { input, keys });
        }
        plan = self.project(plan, postponed.set_calls, late)?;
        if !locked.is_empty() {
            plan = Operator::over(plan, |input| OperatorKind::LockRows { input, tables: locked });
        }
        if query.offset.is_some() || query.limit.is_some() {
            let rows = row_count(query.limit.as_ref(), plan.estimate.rows).map(|rows| rows.min(plan.estimate.rows));
            let estimate = Estimate {
                rows: rows.unwrap_or(plan.estimate.rows),
                cost: plan.estimate.cost_of(rows),
                ..plan.estimate
            };
            let (offset, count) = (self.optional_program(query.offset)?, self.optional_program(query.limit)?);
            let (sources, ties) = (plan.sources.clone(), if query.with_ties { keys } else { Vec::new() });
            plan = Operator::new(OperatorKind::Limit { input: plan, offset, count, ties }, sources, estimate);
        }
        Ok(if ctes.is_empty() { plan } else { Operator::over(plan, |input| OperatorKind::With { input, ctes }) })
    }

    /// Returns the rows that the targets are computed from, and whether they are in the query's order already.
    pub(super) fn input(
        &mut self,
        query: &mut Query,
        window_keys: Vec<(Var, Expr)>,
    ) -> Result<(Rc<Operator>, bool), Stop> {
        let (keeps_rows, windows) = (query.keeps_rows(), window::in_order(query));
        let order: Vec<_> =
            query.order_by.iter().map(|key| (query.targets[key.target].expr.clone(), key.order)).collect();
        let skipped = row_count(query.offset.as_ref(), UNKNOWN_ROWS).unwrap_or(0.0);
        let rows = row_count(query.limit.as_ref(), UNKNOWN_ROWS).map(|rows| rows + skipped);
        let mut sorted =
            windows.first().filter(|_| query.grouping.is_none()).map(Window::sort_keys).unwrap_or_default();
        let demand = if keeps_rows {
            Demand { order: &order, rows, loops: 1.0 }
        } else {
            Demand { order: &sorted, ..Demand::ALL_ROWS }
        };
        let (mut plan, mut ordered) = self.from(query.from.take(), query.filter.take(), demand)?;
        if !ordered {
            sorted.clear();
        }
        let early = query.grouped_sets();
        if let Some(grouping) = query.grouping.take() {
            for level in &mut query.set_calls {
                plan = self.set_calls(
                    plan,
                    level.extract_if(.., |it| early.contains(&it.source)).collect(),
                    None,
                    None,
                    Vec::new(),
                )?;
            }
            plan = self.aggregate(plan, grouping)?;
        }
        plan = self.project(plan, Vec::new(), window_keys)?;
        for window in windows {
            plan = self.window(plan, window, &mut sorted)?;
            ordered = sorted.starts_with(&order);
        }
        Ok((plan, ordered))
    }

    /// Computes columns of one source, after the sets that they read.
    fn project(
        &mut self,
        mut input: Rc<Operator>,
        mut set_calls: Vec<Vec<SetCall>>,
        columns: Vec<(Var, Expr)>,
    ) -> Result<Rc<Operator>, Stop> {
        set_calls.retain(|level| !level.is_empty());
        if !set_calls.is_empty() {
            let wasted =
                evaluation::wasted_by_sets(&columns.iter().map(|it| it.1.clone()).collect::<Vec<_>>(), &set_calls);
            let last = set_calls.pop().unwrap_or_default();
            for calls in set_calls {
                input = self.set_calls(input, calls, None, None, Vec::new())?;
            }
            input = self.set_calls(input, last, None, None, wasted)?;
        }
        let Some(output) = columns.first().map(|(var, _)| var.source) else { return Ok(input) };
        let (mut sources, estimate) = (input.sources.clone(), input.estimate);
        sources.retain(|source| *source != output);
        sources.push(output);
        let columns = columns.into_iter().map(|(var, expr)| Ok((self.shared.layout.slot(var), self.program(expr)?)));
        Ok(Operator::new(
            OperatorKind::Project { input, columns: columns.collect::<Result<_, Stop>>()? },
            sources,
            estimate,
        ))
    }

    fn locked_tables(&mut self, from: &From) -> Result<Vec<LockedTable>> {
        let mut tables = Vec::new();
        let mut pending = vec![(from, false)];
        while let Some((from, nullable)) = pending.pop() {
            match from {
                From::Join(join) => pending.extend([
                    (&join.right, nullable || matches!(join.kind, JoinKind::Left | JoinKind::Full)),
                    (&join.left, nullable || matches!(join.kind, JoinKind::Right | JoinKind::Full)),
                ]),
                From::Table(table @ Table { source, oid, row_lock: Some(lock), .. }) => {
                    if nullable {
                        bail!(
                            FEATURE_NOT_SUPPORTED,
                            "{} cannot be applied to the nullable side of an outer join",
                            lock.clause()
                        );
                    }
                    let tid = self.shared.layout.slot(Var { source: *source, column: SystemColumn::Ctid.position() });
                    let relation = self.catalog.open(*oid)?.clone();
                    tables.push(LockedTable {
                        source: *source,
                        relation,
                        lock: *lock,
                        tid,
                        table: self.table_slot(table),
                        segment: self.segment_slot(*source),
                        limit: Vec::new(),
                    });
                }
                _ => {}
            }
        }
        tables.sort_by_key(|table| table.lock.rank);
        Ok(tables)
    }

    fn aggregate(&mut self, input: Rc<Operator>, grouping: Grouping) -> Result<Rc<Operator>, Stop> {
        let keys = self.programs(grouping.keys)?;
        let aggregates: Vec<_> =
            grouping.aggregates.into_iter().map(|it| self.aggregate_call(it)).collect::<Result<_, Stop>>()?;
        let cost = input.estimate.plus(cost::OPERATOR * (keys.len() + aggregates.len()) as f64).cost;
        let rows = if keys.is_empty() { 1.0 } else { input.estimate.rows.min(cost::DISTINCT_VALUES) };
        let (source, sets) = (grouping.source, grouping.sets);
        let sources = input.sources.iter().copied().chain([source]).chain(sets.as_ref().map(|it| it.source)).collect();
        let all = [(0..keys.len()).collect()];
        let rollup = |(number, set): (usize, &Vec<usize>)| Rollup {
            keys: set.clone(),
            sets: vec![(number, set.len())],
            method: if set.is_empty() { GroupingMethod::Presorted } else { GroupingMethod::Hashed { groups: rows } },
        };
        let rollups = sets.as_ref().map_or(&all[..], |it| &it.sets).iter().enumerate().map(rollup).collect();
        let kind =
            OperatorKind::Aggregate(Aggregation { input, keys, source: Some(source), aggregates, sets, rollups });
        Ok(Operator::filtered(
            kind,
            sources,
            Estimate { rows, startup: cost, cost, ..Estimate::default() },
            self.conditions(grouping.having)?,
        ))
    }

    pub(super) fn aggregate_call(&mut self, call: AggregateCall) -> Result<AggregatePlan, Stop> {
        let order_by = call.order_by.iter().map(|(expr, order)| Ok((self.program(expr.clone())?, *order)));
        let order_by = order_by.collect::<Result<_, Stop>>()?;
        let (args, filter) = (self.programs(call.args.clone())?, self.optional_program(call.filter.clone())?);
        let as_argument = |(key, _): &(Expr, _)| {
            call.args
                .iter()
                .position(|arg| arg.without_relabeling() == key.without_relabeling() && !call.routine.is_ordered_set())
        };
        let sorted_args = call.order_by.iter().map(as_argument).collect();
        Ok(AggregatePlan { call, args, order_by, sorted_args, filter, is_presorted: false })
    }

    fn set_calls(
        &mut self,
        input: Rc<Operator>,
        calls: Vec<SetCall>,
        ordinality: Option<Source>,
        alias: Option<Alias>,
        wasted: Vec<Expr>,
    ) -> Result<Rc<Operator>, Stop> {
        if calls.is_empty() {
            return Ok(input);
        }
        let sources =
            input.sources.iter().copied().chain(calls.iter().map(|call| call.source)).chain(ordinality).collect();
        let calls = calls.into_iter().map(|call| Ok(SetCallPlan { args: self.programs(call.args.clone())?, call }));
        let calls = calls.collect::<Result<_, Stop>>()?;
        let estimate = Estimate { rows: input.estimate.rows * UNKNOWN_ROWS, ..input.estimate }.plus(cost::TUPLE);
        Ok(Operator::new(
            match alias {
                Some(alias) => OperatorKind::Functions { calls, ordinality, alias },
                None => OperatorKind::SetCalls { input, calls, wasted: self.programs(wasted)? },
            },
            sources,
            estimate,
        ))
    }

    /// Plans a part of `FROM` that is neither a table nor a join.
    pub(super) fn source(&mut self, from: From) -> Result<Rc<Operator>, Stop> {
        let sources = from.sources();
        let of_rows = |rows: f64| Estimate { rows, startup: 0.0, cost: rows * cost::TUPLE, ..Estimate::default() };
        let (estimate, kind) = match from {
            From::Nothing => (of_rows(1.0), OperatorKind::One),
            From::Query { query, alias } => {
                let (targets, input) = (query.targets.len(), self.query(*query)?);
                (input.estimate, OperatorKind::Subquery { input, alias, targets })
            }
            From::Cte { source, cte, alias } => {
                let subplan = self.shared.subplans.get(&cte);
                let estimate = of_rows(subplan.map_or(UNKNOWN_ROWS, |it| it.root.estimate.rows));
                (estimate, OperatorKind::CteScan { source, cte, alias })
            }
            From::Functions { calls, ordinality, alias } => {
                let one = self.source(From::Nothing)?;
                return self.set_calls(one, calls, ordinality, Some(alias), Vec::new());
            }
            From::Values { source, rows } => {
                let rows: Vec<_> = rows.into_iter().map(|row| self.programs(row)).collect::<Result<_, Stop>>()?;
                (of_rows(rows.len() as f64), OperatorKind::Values { source, rows })
            }
            From::SetOperation(operation) => {
                let tuplock_catalog::tree::SetOperation { source, operator, all, left, right } = *operation;
                let mut operand = |query: Query| {
                    Ok::<_, Stop>(Operand {
                        output: self.shared.layout.slots(query.output, query.width),
                        root: self.query(query)?,
                    })
                };
                let (left, right) = (operand(left)?, operand(right)?);
                let (a, b) = (left.root.estimate, right.root.estimate);
                let estimate = Estimate {
                    rows: a.rows + b.rows,
                    startup: a.startup,
                    cost: a.cost + b.cost,
                    ..Estimate::default()
                };
                (
                    estimate,
                    OperatorKind::SetOperation(SetOperationPlan {
                        source,
                        operator,
                        all,
                        left,
                        right,
                        method: SetMethod::Hashed { groups: a.rows },
                    }),
                )
            }
            From::Modify(modify) => {
                let plan = self.modify(*modify)?;
                (plan.input.estimate, OperatorKind::Modify(Box::new(plan)))
            }
            from @ (From::Table(_) | From::Join(_)) => return Ok(self.from(from, None, Demand::ALL_ROWS)?.0),
        };
        Ok(Operator::new(kind, sources, estimate))
    }
}

/// A key that `WHERE` fixes to one value orders nothing. Without it, there may be no need to sort.
fn drop_fixed_keys(query: &mut Query) {
    let terms = query.filter.clone().filter(|_| !query.order_by.is_empty() && !query.with_ties);
    for term in terms.into_iter().flat_map(Expr::into_conjuncts) {
        let Some((Comparison::Eq, left, right)) = term.as_comparison() else { continue };
        let is_constant = |value: &Expr| matches!(value.kind, ExprKind::Const(_) | ExprKind::Param(_));
        for (fixed, _) in [(left, right), (right, left)].into_iter().filter(|(_, value)| is_constant(value)) {
            let is_fixed = |key: &Expr| key.as_var().is_some() && key == fixed.without_relabeling();
            query.order_by.retain(|key| !is_fixed(&query.targets[key.target].expr));
        }
    }
}

/// Returns the value of `LIMIT` or `OFFSET`. One that is not known yet is taken to be a tenth of `rows`.
fn row_count(count: Option<&Expr>, rows: f64) -> Option<f64> {
    match count?.as_const() {
        Some(Datum::Int(count)) => Some((*count as f64).max(1.0)),
        Some(_) => None,
        None => Some(cost::at_least_one(rows / 10.0)),
    }
}

impl Operator {
    pub(super) fn new(kind: OperatorKind, sources: Vec<Source>, estimate: Estimate) -> Rc<Operator> {
        Operator::filtered(kind, sources, estimate, Vec::new())
    }

    /// Cheap conditions are tested first, as on PostgreSQL, which shows when one of them takes a lock. But those of
    /// security barriers come before all others.
    pub(super) fn filtered(
        kind: OperatorKind,
        sources: Vec<Source>,
        estimate: Estimate,
        mut filter: Vec<Program>,
    ) -> Rc<Operator> {
        // PostgreSQL sets equalities aside to derive others from, and so tests them last among those of equal cost.
        let is_equality =
            |it: &Program| matches!(it.expr.as_comparison(), Some((Comparison::Eq, ..))) && !it.expr.is_volatile();
        let by_cost =
            |a: &Program, b: &Program| a.cost.total_cmp(&b.cost).then_with(|| is_equality(a).cmp(&is_equality(b)));
        filter.sort_by(|a, b| b.barrier_depth.cmp(&a.barrier_depth).then_with(|| by_cost(a, b)));
        Rc::new(Operator { kind, filter, sources, columns: None, estimate })
    }

    /// An operator that passes on rows of `input` as they are.
    pub(super) fn over(input: Rc<Operator>, kind: impl FnOnce(Rc<Operator>) -> OperatorKind) -> Rc<Operator> {
        let (sources, estimate) = (input.sources.clone(), input.estimate);
        Operator::new(kind(input), sources, estimate)
    }

    pub(super) fn with_filter(input: Rc<Operator>, filter: Vec<Program>) -> Rc<Operator> {
        if filter.is_empty() {
            return input;
        }
        let distinct = |_: &Expr| input.estimate.rows.min(cost::DISTINCT_VALUES);
        let share: f64 = filter.iter().map(|it| cost::selectivity(&it.expr, &distinct)).product();
        let estimate = Estimate {
            rows: cost::at_least_one(input.estimate.rows * share),
            ..input.estimate.plus(cost::per_row(&filter))
        };
        let sources = input.sources.clone();
        Operator::filtered(OperatorKind::Gate { input, conditions: Vec::new() }, sources, estimate, filter)
    }
}
