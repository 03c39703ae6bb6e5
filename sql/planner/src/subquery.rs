//! Plans the CTEs, and the subqueries that stay in expressions.

use std::collections::BTreeMap;
use std::rc::Rc;

use tuplock_analyze::Stop;
use tuplock_base::{Result, error};
use tuplock_catalog::tree::{
    Comparison, Cte, Expr, ExprKind, Form, Node, Query, SetCall, Source, Subquery, SubqueryKind,
};

use crate::comparison::{can_hash_type, commuted};
use crate::cost::{self, Cost};
use crate::outcome::{Demand, Outcome};
use crate::planner::Planner;
use crate::prepare::{conjunction, simplify_exists};
use crate::selectivity::{self, clamp_rows};
use crate::{Estimate, Op, Operator, OperatorKind, Program, Subplan, SubplanUse};

#[derive(Default)]
pub struct Subqueries {
    pub plans: BTreeMap<Source, Subplan>,
    /// The relations of all subplans.
    pub names: Vec<(Source, String)>,
    /// The cost of using each subplan's value.
    costs: BTreeMap<Source, Cost>,
    /// An `EXISTS` may also have a plan that reads its rows once, into a hash table.
    hashed: BTreeMap<Source, (Subplan, Cost)>,
    /// The CTEs, and the last rounds of the recursive unions.
    ctes: BTreeMap<Source, Rc<Outcome>>,
    count: usize,
}

/// The query that is being planned.
#[derive(Default)]
pub struct Scope {
    pub output: Option<Source>,
    /// The sources of the queries around it that it reads.
    pub outer: Vec<Source>,
    /// It stands in another query.
    pub is_nested: bool,
    /// The cost of its CTEs and init plans.
    pub initial_cost: f64,
}

impl Planner<'_> {
    pub(crate) fn cte(&self, source: Source) -> Option<Rc<Outcome>> {
        self.subqueries.borrow().ctes.get(&source).cloned()
    }

    pub(crate) fn add_cte(&self, source: Source, outcome: Outcome) {
        self.subqueries.borrow_mut().ctes.insert(source, Rc::new(outcome));
    }

    /// Returns the sources through which the recursive unions so far read their own rows.
    pub(crate) fn rounds(&self) -> Vec<Source> {
        let all = self.subqueries.borrow();
        all.ctes.keys().filter(|it| !all.plans.contains_key(it)).copied().collect()
    }

    pub(crate) fn cost_of_subquery(&self, output: Source) -> Cost {
        self.subqueries.borrow().costs.get(&output).copied().unwrap_or_default()
    }

    pub(crate) fn cost_of_call(&self, call: &SetCall) -> Cost {
        let own = selectivity::cost_of_call(self.context, call.routine) * self.settings.cpu_operator_cost;
        call.args.iter().map(|it| self.cost_of(it)).sum::<Cost>() + Cost::per_row(own)
    }

    /// Returns whether a tree reads only what is the same for all rows of the query that is being planned.
    pub(crate) fn reads_only_outer(&self, tree: Node<'_>) -> bool {
        tree.outer_sources().iter().all(|it| self.is_outer(*it))
    }

    fn is_outer(&self, source: Source) -> bool {
        self.scope.borrow().outer.contains(&source) || self.cte(source).is_some()
    }

    pub(crate) fn plan_cte(&self, cte: Cte) -> Result<(), Stop> {
        let (source, role) =
            (cte.query.output, SubplanUse::Cte { name: cte.name, modifies: cte.query.modify().is_some() });
        let (subplan, mut outcome) = self.subplan(cte.query, &Demand::default(), role)?;
        outcome.choices.truncate(1);
        self.add_initial(source, subplan);
        self.add_cte(source, outcome);
        Ok(())
    }

    /// Plans the subqueries in an expression that have no plan yet. So a subquery also runs once, however many
    /// programs share it.
    pub(crate) fn plan_subqueries(&self, expr: &Expr) -> Result<(), Stop> {
        let ExprKind::Subquery(subquery) = &expr.kind else {
            return expr.args().iter().try_for_each(|arg| self.plan_subqueries(arg));
        };
        let Subquery { kind, query, test } = &**subquery;
        if self.subqueries.borrow().plans.contains_key(&query.output) {
            return Ok(());
        }
        let (source, mut query) = (query.output, query.clone());
        let (role, fraction) = match (kind, test) {
            (_, Some(test)) => {
                let (subplan, cost) = self.plan_any(query, test, false)?;
                self.add_subplan(source, subplan, cost);
                return Ok(());
            }
            (SubqueryKind::Exists, _) => (SubplanUse::Exists, 1.0),
            (SubqueryKind::Row, _) => (SubplanUse::Row(query.columns().iter().map(|it| it.expr.ty).collect()), 0.0),
            (SubqueryKind::Array, _) => (SubplanUse::Array(query.column(0).ty), 0.0),
            (SubqueryKind::Scalar | SubqueryKind::Any, _) => (SubplanUse::Scalar, 0.0),
        };
        let is_simple = *kind == SubqueryKind::Exists && simplify_exists(self.context, &mut query);
        let as_any = is_simple.then(|| self.exists_as_any(query.clone())).flatten();
        let (subplan, _) = self.subplan(query, &Demand { fraction, ..Demand::default() }, role)?;
        if subplan.is_initial {
            self.add_initial(source, subplan);
            return Ok(());
        }
        let cost = Cost::per_row(cost_of_run(&subplan));
        self.add_subplan(source, subplan, cost);
        if let Some((query, test)) = as_any {
            let (subplan, cost) = self.plan_any(query, &test, true)?;
            match subplan.role {
                SubplanUse::Any { hashed: Some(_), .. } => {
                    drop(self.subqueries.borrow_mut().hashed.insert(source, (subplan, cost)))
                }
                _ => self.subqueries.borrow_mut().count -= 1,
            }
        }
        Ok(())
    }

    fn add_subplan(&self, source: Source, subplan: Subplan, cost: Cost) {
        let mut all = self.subqueries.borrow_mut();
        all.plans.insert(source, subplan);
        all.costs.insert(source, cost);
    }

    /// What runs only once is paid for by its query as a whole.
    fn add_initial(&self, source: Source, subplan: Subplan) {
        self.scope.borrow_mut().initial_cost += cost_of_run(&subplan);
        self.add_subplan(source, subplan, Cost::default());
    }

    /// Keeps a plan that the planner has written itself, whose cost is counted already.
    pub(crate) fn keep_subplan(&self, source: Source, subplan: Subplan) {
        let number = self.next_number();
        self.add_subplan(source, Subplan { number, ..subplan }, Cost::default());
    }

    fn next_number(&self) -> usize {
        let count = &mut self.subqueries.borrow_mut().count;
        *count += 1;
        *count
    }

    fn subplan(&self, query: Query, demand: &Demand, role: SubplanUse) -> Result<(Subplan, Outcome), Stop> {
        let (subplan, outcome) = self.unnumbered_subplan(query, demand, role)?;
        let subplan = subplan.ok_or_else(|| error!(INTERNAL_ERROR, "a subquery has no plan"))?;
        Ok((Subplan { number: self.next_number(), ..subplan }, outcome))
    }

    /// There is no plan if none meets the demand.
    pub(crate) fn unnumbered_subplan(
        &self,
        query: Query,
        demand: &Demand,
        role: SubplanUse,
    ) -> Result<(Option<Subplan>, Outcome), Stop> {
        let parameters =
            if query.modify().is_some() { self.ctes_read_by(&query) } else { Node::Query(&query).outer_sources() };
        let is_initial = parameters.iter().all(|it| self.is_outer(*it)) && !matches!(role, SubplanUse::Any { .. });
        let (output, owner) =
            (self.slots(query.output, query.width), self.scope.borrow().output.unwrap_or(query.output));
        let outer_names = self.names.take();
        let outcome = self.query(query, demand)?;
        self.subqueries.borrow_mut().names.extend(self.names.replace(outer_names));
        let root = outcome.choices.first().map(|_| outcome.best(demand.fraction).root.clone());
        Ok((root.map(|root| Subplan { root, output, parameters, is_initial, owner, number: 0, role }), outcome))
    }

    fn ctes_read_by(&self, query: &Query) -> Vec<Source> {
        Node::Query(query).outer_sources().into_iter().filter(|it| self.cte(*it).is_some()).collect()
    }

    fn plan_any(&self, query: Query, test: &Expr, is_never_null: bool) -> Result<(Subplan, Cost), Stop> {
        let (settings, source, width) = (&self.settings, query.output, query.width);
        let is_independent = self.reads_only_outer(Node::Query(&query));
        let role = SubplanUse::Any { test: self.program(test.clone())?, hashed: None, is_never_null };
        let demand = Demand { fraction: if is_never_null { 0.0 } else { 0.5 }, ..Demand::default() };
        let (mut subplan, _) = self.subplan(query, &demand, role)?;
        let (estimate, mut cost) = (subplan.root.estimate, self.cost_of(test));
        let fits = is_independent && estimate.bytes() <= cost::hash_memory(settings);
        if let (Some(pairs), SubplanUse::Any { hashed, .. }) =
            (hashed_pairs(test, source).filter(|_| fits), &mut subplan.role)
        {
            *hashed = Some(self.programs(pairs.iter().map(|it| it[0].clone()))?);
            let is_column = |(column, pair): (usize, &[&Expr; 2])| {
                pair[1].without_relabeling().as_var().is_some_and(|it| it.column == column)
            };
            if pairs.len() != width || !pairs.iter().enumerate().all(is_column) {
                let keys = self.sources.add();
                subplan.output = self.slots(keys, pairs.len());
                subplan.root =
                    self.project(subplan.root, keys, pairs.iter().map(|it| it[1].clone()).enumerate().collect())?;
            }
            cost.startup += estimate.cost + settings.cpu_operator_cost * estimate.rows;
            return Ok((subplan, cost));
        }
        if is_independent && settings.enable_material && !keeps_its_rows(&subplan.root) {
            subplan.root =
                Operator::over(subplan.root, cost::materialized(settings, estimate), OperatorKind::Materialize);
        }
        // Half of the rows are taken to be read.
        let Estimate { startup, rows, .. } = subplan.root.estimate;
        cost.per_row += (subplan.root.estimate.run() + rows * settings.cpu_operator_cost) / 2.0;
        *(if is_independent && keeps_its_rows(&subplan.root) { &mut cost.startup } else { &mut cost.per_row }) +=
            startup;
        Ok((subplan, cost))
    }

    /// `EXISTS (SELECT FROM b WHERE b.k = a.k)` is `a.k IN (SELECT k FROM b)`, but for nulls.
    fn exists_as_any(&self, mut query: Query) -> Option<(Query, Expr)> {
        let parent: Vec<Source> =
            Node::Query(&query).outer_sources().into_iter().filter(|it| !self.is_outer(*it)).collect();
        let (filter, own) = (query.filter.take().filter(|it| !it.is_volatile())?, query.from.sources());
        let reads = |tree: Node<'_>, sources: &[Source]| tree.vars().iter().any(|var| sources.contains(&var.source));
        let (mut tests, mut rest) = (Vec::new(), Vec::new());
        for mut term in filter.into_conjuncts() {
            if !reads(Node::Expr(&term), &parent) {
                rest.push(term);
                continue;
            }
            crate::fold::level(self.context, &mut term).ok()?;
            let (Comparison::Eq, left, _) = term.as_comparison()? else { return None };
            let mut test = if reads(Node::Expr(left), &parent) { term } else { commuted(&term)? };
            let ExprKind::Apply(_, operands) = &mut test.kind else { return None };
            let is_apart = !reads(Node::Expr(&operands[0]), &own) && !reads(Node::Expr(&operands[1]), &parent);
            (is_apart && !operands[0].has_subquery() && can_hash_type(operands[0].ty)).then_some(())?;
            query.add_columns(vec![operands[1].clone()]);
            operands[1] = query.column(query.width - 1);
            tests.push(test);
        }
        query.filter = conjunction(rest);
        Some((query, Expr::all(tests)?)).filter(|(query, _)| !reads(Node::Query(query), &parent))
    }

    /// Gives each `EXISTS` that has two plans the cheaper one, now that it is known how often each is tested.
    pub(crate) fn choose_subplans(&self, root: &Operator) {
        if self.subqueries.borrow().hashed.is_empty() {
            return;
        }
        let roots: Vec<Rc<Operator>> = {
            let all = self.subqueries.borrow();
            all.plans.values().chain(all.hashed.values().map(|it| &it.0)).map(|it| it.root.clone()).collect()
        };
        let mut pending: Vec<&Operator> = roots.iter().map(Rc::as_ref).chain([root]).collect();
        while let Some(operator) = pending.pop() {
            pending.extend(operator.inputs());
            let (rows, mut tests) = (operator.estimate.rows, operator.filter.iter().collect::<Vec<_>>());
            match &operator.kind {
                OperatorKind::Join(join) => tests.extend(&join.on),
                OperatorKind::Project { columns, .. } => columns.iter().for_each(|it| self.choose_in(&it.1, rows)),
                _ => {}
            }
            // A condition is taken to be tested for twice as many rows as pass.
            tests.into_iter().for_each(|it| self.choose_in(it, 2.0 * rows));
        }
    }

    fn choose_in(&self, program: &Program, runs: f64) {
        let all = &mut *self.subqueries.borrow_mut();
        let total = |cost: &Cost| cost.startup + runs * cost.per_row;
        for op in &program.ops {
            if let Op::Subplan(source) = op
                && let Some((subplan, cost)) = all.hashed.remove(source)
                && all.costs.get(source).is_some_and(|it| total(&cost) <= total(it))
            {
                all.plans.insert(*source, subplan);
            }
        }
    }
}

fn cost_of_run(subplan: &Subplan) -> f64 {
    let estimate = subplan.root.estimate;
    let share = if matches!(subplan.role, SubplanUse::Exists) { 1.0 / clamp_rows(estimate.rows) } else { 1.0 };
    estimate.startup + estimate.run() * share
}

/// Returns the operands, if a test is only equalities of an outer value with one of the subquery's.
fn hashed_pairs(test: &Expr, source: Source) -> Option<Vec<[&Expr; 2]>> {
    let terms = if let ExprKind::Apply(Form::And, terms) = &test.kind { terms } else { std::slice::from_ref(test) };
    let pairs = terms.iter().map(|term| {
        let (Comparison::Eq, left, right) = term.as_comparison()? else { return None };
        let is_apart =
            Node::Expr(right).outer_sources() == [source] && !Node::Expr(left).outer_sources().contains(&source);
        (is_apart && can_hash_type(left.ty)).then_some([left, right])
    });
    pairs.collect()
}

fn keeps_its_rows(operator: &Operator) -> bool {
    use OperatorKind::*;
    match &operator.kind {
        Project { input, .. } | With { input, .. } => keeps_its_rows(input),
        kind => matches!(kind, Materialize(_) | Functions { .. } | CteScan { .. } | Sort { presorted: 0, .. }),
    }
}
