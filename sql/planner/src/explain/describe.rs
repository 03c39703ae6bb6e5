//! Finds the PostgreSQL plan node that stands for each operator.
//!
//! It goes from the leaves up, and on the way tells the printer what each operator's columns are called, so that those
//! above can print their conditions. An operator that only computes columns or filters rows joins the step below it.

use std::collections::BTreeMap;
use std::rc::Rc;

use tuplock_analyze::Printer;
use tuplock_analyze::deparse::{self, Referent, Style};
use tuplock_base::{Result, error};
use tuplock_catalog::Relation;
use tuplock_catalog::tree::{Expr, SetOperator, Source, Var};
use tuplock_syntax::quote_identifier;

use super::names;
use super::options::Options;
use super::step::{Detail, Step};
use crate::*;

pub(super) struct Describer<'a> {
    pub context: &'a dyn PlannerContext,
    is_verbose: bool,
    pub shared: &'a Shared,
    pub printer: Printer<'a>,
    pub names: BTreeMap<Source, Rc<str>>,
    /// What a scan of a `WITH` query reads, and that query's name.
    pub ctes: BTreeMap<Source, &'a str>,
    /// How many windows have been given a name.
    pub windows: usize,
    /// The name of the innermost `WITH` query that is being described.
    current_cte: &'a str,
    /// Subplans that run once. They are shown at the top of their query.
    initial: Vec<(String, Step)>,
}

pub fn describe(context: &dyn PlannerContext, plan: &Plan, parameters: &[Expr], options: Options) -> Result<Step> {
    let mut printer = Printer::new(context, Style::Line);
    printer.parameters = parameters;
    let names = names::of_tables(plan, &mut printer);
    let shared = &plan.shared;
    Describer {
        context,
        shared,
        printer,
        names,
        ctes: BTreeMap::new(),
        windows: 0,
        is_verbose: options.verbose,
        current_cte: "",
        initial: Vec::new(),
    }
    .query(&plan.root)
}

impl<'a> Describer<'a> {
    pub fn query(&mut self, root: &'a Operator) -> Result<Step> {
        let outer = std::mem::take(&mut self.initial);
        let mut step = self.operator(root)?;
        step.initial.extend(std::mem::replace(&mut self.initial, outer));
        Ok(step)
    }

    pub fn operator(&mut self, operator: &'a Operator) -> Result<Step> {
        use OperatorKind::*;
        let mut step = match &operator.kind {
            Gate { input, conditions } if conditions.is_empty() && matches!(shown(input).kind, Subquery { .. }) => {
                self.subquery_scan(shown(input))?
            }
            Subquery { input, .. } if locks_rows(input) => self.subquery_scan(operator)?,
            Subquery { input, .. } => self.query(input)?,
            Gate { input, conditions } if conditions.is_empty() => self.operator(input)?,
            Materialize(input) | Memoize { input, .. } => self.operator(input)?,
            Project { input, columns } => return self.project(operator, input, columns),
            With { input, ctes } => {
                ctes.iter().try_for_each(|cte| self.subplan(*cte, &mut Step::default()))?;
                return self.operator(input);
            }
            One => Step::new("Result", Vec::new()),
            Scan(scan) => self.scan(scan, operator.estimate)?,
            Append(append) => self.append(operator, append)?,
            Values { source, rows } => self.values(*source, rows)?,
            CteScan { source, cte, alias } => self.cte_scan(*source, *cte, alias),
            Functions { calls, ordinality, alias } => self.function_scan(calls, *ordinality, alias)?,
            SetCalls { input, calls, .. } => {
                let mut step = self.over("ProjectSet", input)?;
                calls.iter().for_each(|it| self.printer.define_set_call(&it.call));
                self.visit(calls.iter().flat_map(|it| &it.args), &mut step).map(|()| step)?
            }
            Gate { input, conditions } => self.gate(input, conditions)?,
            Join(join) if matches!(join.method, JoinMethod::NestedLoop) => {
                self.nested_loop(join.kind, &join.outer, &join.inner, &join.on)?
            }
            Join(join) => self.hash_join(join)?,
            Aggregate(aggregation) => self.aggregate(aggregation)?,
            Window(plan) => self.window(plan)?,
            Sort { input, keys, .. } => self.sort(input, keys)?,
            Unique { input, keys } => self.unique(input, keys)?,
            LockRows { input, .. } => self.over("LockRows", input)?,
            Limit { input, offset, count, .. } => {
                let mut step = self.over("Limit", input)?;
                self.visit(offset.iter().chain(count), &mut step).map(|()| step)?
            }
            SetOperation(operation) => self.set_operation(operation, operator.estimate)?,
            Modify(modify) => return self.modify(modify),
        };
        step.estimate = operator.estimate;
        let scanned = if let Gate { input, .. } = &operator.kind { shown(input) } else { operator };
        let own = match scanned.kind {
            Scan(_) | Values { .. } | CteScan { .. } | Functions { .. } => &scanned.sources[..],
            _ => &[],
        };
        self.conditions("Filter", &operator.filter, own, &mut step)?;
        if !own.is_empty() {
            step.output = self.output(own)?;
        }
        Ok(step)
    }

    /// Returns the columns of these sources that anything reads.
    fn output(&mut self, sources: &[Source]) -> Result<Vec<String>> {
        let (layout, is_verbose) = (&self.shared.layout, self.is_verbose);
        self.printer.unqualified = self.names.keys().copied().filter(|_| self.names.len() == 1).collect();
        let vars = sources
            .iter()
            .filter(|_| is_verbose)
            .flat_map(|&source| layout.columns(source).iter().map(move |it| Var { source, column: it.0 }));
        vars.filter_map(|var| self.printer.column_text(var)).collect()
    }

    pub fn on_relation(&self, mut step: Step, relation: &Relation, alias: &str) -> Step {
        let (length, catalog) = (step.title.len() + " on ".len(), self.context.catalog());
        step = on(step, ("Relation Name", &relation.name), alias);
        if self.is_verbose {
            let schema = catalog.name_of(relation.schema);
            step.title.insert_str(length, &format!("{}.", quote_identifier(schema)));
            step.attributes.insert(step.attributes.len() - 1, ("Schema", schema.into()));
        }
        step
    }

    pub fn over(&mut self, node_type: &str, input: &'a Operator) -> Result<Step> {
        Ok(Step::new(node_type, vec![self.operator(input)?]))
    }

    /// The columns of `own` go without their table's name, and so do all if there is only one table.
    pub fn text(&mut self, expr: &'a Expr, own: &[Source]) -> Result<String> {
        self.printer.unqualified = match self.names.len() {
            _ if self.is_verbose => Vec::new(),
            1 => self.names.keys().copied().collect(),
            _ => own.into(),
        };
        self.printer.text(expr)
    }

    pub fn conditions(
        &mut self,
        name: &'static str,
        all: &'a [Program],
        own: &[Source],
        step: &mut Step,
    ) -> Result<()> {
        self.visit(all, step)?;
        let terms = all.iter().map(|it| self.text(&it.expr, own)).collect::<Result<_>>()?;
        step.details.extend(conjunction(terms).map(|text| (name, text)));
        Ok(())
    }

    /// Describes the subqueries that these expressions of `step` run.
    pub fn visit(&mut self, programs: impl IntoIterator<Item = &'a Program>, step: &mut Step) -> Result<()> {
        programs.into_iter().flat_map(|it| &it.ops).try_for_each(|op| match op {
            Op::Subplan(source) if !self.printer.subplans.contains_key(source) => self.subplan(*source, step),
            _ => Ok(()),
        })
    }

    fn subplan(&mut self, source: Source, parent: &mut Step) -> Result<()> {
        let all = &self.shared.subplans;
        let subplan = all.get(&source).ok_or_else(|| error!(INTERNAL_ERROR, "a subquery has no plan"))?;
        let is_initial = subplan.parameters.is_empty() && !matches!(subplan.role, SubplanUse::Any { .. });
        let name = format!("{}Plan {}", if is_initial { "Init" } else { "Sub" }, all.range(..=source).count());
        if let SubplanUse::Cte { name, .. } = &subplan.role {
            self.ctes.insert(source, name);
            let outer = std::mem::replace(&mut self.current_cte, name);
            let step = self.query(&subplan.root)?;
            self.current_cte = outer;
            self.initial.push((format!("CTE {name}"), step));
            return Ok(());
        }
        let step = self.query(&subplan.root)?;
        let text = match &subplan.role {
            SubplanUse::Any { test, hashed, .. } => {
                self.visit([test], parent)?;
                let hashed = if hashed.is_some() && subplan.parameters.is_empty() { "hashed " } else { "" };
                let column = |number| Referent::Text(format!("({hashed}{name}).col{number}").into());
                self.printer.define_all(source, (1..=subplan.output.len()).map(column));
                name.clone()
            }
            SubplanUse::Row(_) => format!("({name})"),
            _ if is_initial => format!("({name}).col1"),
            SubplanUse::Exists => format!("EXISTS({name})"),
            SubplanUse::Array(_) => format!("ARRAY({name})"),
            _ => format!("({name})"),
        };
        self.printer.subplans.insert(source, text);
        if is_initial { &mut self.initial } else { &mut parent.subplans }.push((name, step));
        Ok(())
    }

    fn project(&mut self, operator: &Operator, input: &'a Operator, columns: &'a [(Slot, Program)]) -> Result<Step> {
        let mut step = self.operator(input)?;
        self.visit(columns.iter().map(|(_, program)| program), &mut step)?;
        let Some(&source) = operator.sources.last() else { return Ok(step) };
        for (slot, program) in columns {
            if let Some(&(column, _)) = self.shared.layout.columns(source).iter().find(|it| it.1 == *slot) {
                self.printer.define(Var { source, column }, Referent::Expr(&program.expr));
            }
        }
        step.output = self.output(&[source])?;
        // After a sort, a projection adds to the columns that were computed before.
        let earlier = if input.sources.contains(&source) { step.width } else { 0 };
        step.width = earlier + columns.iter().map(|(_, it)| cost::width(it.expr.ty, it.expr.typmod)).sum::<usize>();
        Ok(step)
    }

    fn gate(&mut self, input: &'a Operator, conditions: &'a [Program]) -> Result<Step> {
        let mut step = self.over("Result", input)?;
        let never = conditions.iter().any(|it| it.expr.as_const().is_some_and(|value| !value.is_true()));
        if never || matches!(input.kind, OperatorKind::One) {
            step.inputs.clear();
        }
        self.conditions("One-Time Filter", conditions, &[], &mut step).map(|()| step)
    }

    fn nested_loop(
        &mut self,
        kind: JoinType,
        outer: &'a Operator,
        inner: &'a Operator,
        on: &'a [Program],
    ) -> Result<Step> {
        let mut step = Step::new("Nested Loop", vec![self.operator(outer)?, self.operator(inner)?]);
        self.conditions("Join Filter", on, &[], &mut step)?;
        let title = if kind == JoinType::Inner { "Nested Loop".into() } else { format!("Nested Loop {kind:?} Join") };
        Ok(step.variant(title, "Join Type", &format!("{kind:?}")))
    }

    fn hash_join(&mut self, join: &'a Join) -> Result<Step> {
        let Join { kind, outer, inner, keys, on, .. } = join;
        if keys.is_empty() {
            let mut step = self.nested_loop(*kind, outer, inner, on)?;
            let inner = step.inputs.split_off(1);
            step.inputs.push(Step::new("Materialize", inner));
            return Ok(step);
        }
        let mut step = Step::new("Hash Join", vec![self.operator(outer)?, self.over("Hash", inner)?]);
        step.inputs[1].estimate.startup = inner.estimate.cost;
        self.visit(keys.iter().map(|key| &key.condition), &mut step)?;
        let equality = |key: &'a JoinKey| {
            Ok(format!("({} = {})", self.text(&key.outer.expr, &[])?, self.text(&key.inner.expr, &[])?))
        };
        step.details.extend(conjunction(keys.iter().map(equality).collect::<Result<_>>()?).map(|it| ("Hash Cond", it)));
        self.conditions("Join Filter", on, &[], &mut step)?;
        let title = if *kind == JoinType::Inner { "Hash Join".into() } else { format!("Hash {kind:?} Join") };
        Ok(step.variant(title, "Join Type", &format!("{kind:?}")))
    }

    fn aggregate(&mut self, aggregation: &'a Aggregation) -> Result<Step> {
        let Aggregation { input, keys, source, aggregates, sets, .. } = aggregation;
        let mut step = self.over("Aggregate", input)?;
        for it in aggregates {
            self.visit(it.args.iter().chain(&it.filter).chain(it.order_by.iter().map(|key| &key.0)), &mut step)?;
        }
        if let Some(source) = source {
            self.printer.define_all(*source, aggregates.iter().map(|it| Referent::Aggregate(&it.call)));
        }
        match sets {
            Some(sets) => self.grouping_sets(step, sets, keys),
            None if keys.is_empty() => Ok(step.variant("Aggregate", "Strategy", "Plain")),
            None => self.grouped(step, keys),
        }
    }

    fn grouped(&mut self, mut step: Step, keys: &'a [Program]) -> Result<Step> {
        self.visit(keys, &mut step)?;
        let keys = keys.iter().map(|key| self.text(&key.expr, &[])).collect::<Result<_>>()?;
        Ok(hashed(step, keys))
    }

    fn unique(&mut self, input: &'a Operator, keys: &'a [Program]) -> Result<Step> {
        let input = self.operator(input)?;
        if input.title == "Sort" {
            return Ok(Step::new("Unique", vec![input]));
        }
        self.grouped(Step::new("Aggregate", vec![input]), keys)
    }

    fn sort(&mut self, input: &'a Operator, keys: &'a [(Program, tuplock_catalog::tree::Order)]) -> Result<Step> {
        let mut step = self.over("Sort", input)?;
        let key = |(key, order): &'a (Program, _)| Ok(self.key_text(key)? + deparse::order(*order));
        step.details.push(("Sort Key", Detail::List(keys.iter().map(key).collect::<Result<_>>()?)));
        Ok(step)
    }

    pub fn key_text(&mut self, key: &'a Program) -> Result<String> {
        let text = self.text(&key.expr, &[])?;
        let is_column = key.expr.as_var().and_then(|var| self.column_name(var)).is_some();
        Ok(if is_column { text } else { format!("({text})") })
    }

    /// Returns the name of the column that `var` passes on, unless it is computed.
    pub fn column_name(&self, mut var: Var) -> Option<Rc<str>> {
        loop {
            match self.printer.referent(var)? {
                Referent::Column { name, .. } => return Some(name.clone()),
                Referent::Expr(expr) | Referent::Key(expr) => var = expr.as_var()?,
                _ => return None,
            }
        }
    }

    fn set_operation(&mut self, operation: &'a SetOperationPlan, estimate: Estimate) -> Result<Step> {
        let SetOperationPlan { source, operator, all, left, right, .. } = operation;
        if let SetOperator::RecursiveUnion { cte } = operator {
            self.ctes.insert(*cte, self.current_cte);
        }
        let sides = vec![self.query(&left.root)?, self.query(&right.root)?];
        // The columns of a set operation go by the names of its left side.
        let output = left.root.sources.last().copied().unwrap_or(*source);
        let columns = (0..left.output.len()).filter_map(|column| self.printer.referent(Var { source: output, column }));
        let columns: Vec<Referent<'a>> = columns.cloned().collect();
        self.printer.define_all(*source, columns.clone());
        let width = sides[0].width;
        let step = match operator {
            SetOperator::RecursiveUnion { .. } => Step::new("Recursive Union", sides),
            SetOperator::Union => {
                let members = |side: Step| {
                    if side.title == "Append" && side.initial.is_empty() { side.inputs } else { vec![side] }
                };
                let append =
                    Step { estimate, width, ..Step::new("Append", sides.into_iter().flat_map(members).collect()) };
                if *all {
                    return Ok(append);
                }
                let exprs =
                    columns.iter().filter_map(|it| if let Referent::Expr(expr) = it { Some(*expr) } else { None });
                hashed(Step::new("Aggregate", vec![append]), exprs.map(|it| self.text(it, &[])).collect::<Result<_>>()?)
            }
            SetOperator::Intersect | SetOperator::Except => {
                let command = format!("{operator:?}{}", if *all { " All" } else { "" });
                let step = Step::new("SetOp", sides).variant("", "Strategy", "Hashed");
                step.variant(format!("HashSetOp {command}"), "Command", &command)
            }
        };
        Ok(Step { width, ..step })
    }

    fn modify(&mut self, modify: &'a ModifyPlan) -> Result<Step> {
        let (verb, changes): (_, Vec<&Change>) = match &modify.action {
            ActionPlan::Change(change @ Change::Insert(_)) => ("Insert", vec![change]),
            ActionPlan::Change(change @ Change::Update(_)) => ("Update", vec![change]),
            ActionPlan::Change(Change::Delete) => ("Delete", Vec::new()),
            ActionPlan::Upsert(..) => ("Insert", Vec::new()),
            ActionPlan::Merge { clauses, .. } => {
                ("Merge", clauses.iter().filter_map(|it| it.change.as_ref()).collect())
            }
        };
        let (relation, name) = (&modify.relation, self.name(modify.target));
        for source in [modify.target, modify.results.row, modify.results.old, modify.results.new] {
            self.printer.define_relation(source, &name, relation);
        }
        self.printer.define_all(modify.results.action, [Referent::Text("MERGE_ACTION()".into())]);
        let targets = self.changed_tables(&modify.input, modify.target, verb);
        // A lone partition has no `Append` to number it.
        if targets.len() == 1 {
            self.names.insert(modify.target, format!("{name}_1").into());
        }
        let mut step = self.over("ModifyTable", &modify.input)?.variant(verb, "Operation", verb);
        for change in changes {
            if let Change::Insert(values) | Change::Update(values) = change {
                self.visit(assigned(values), &mut step.inputs[0])?;
            }
        }
        match &modify.action {
            ActionPlan::Upsert(values, on_conflict) => {
                self.visit(assigned(values), &mut step.inputs[0])?;
                self.on_conflict(modify, on_conflict, &mut step)?;
            }
            ActionPlan::Merge { clauses, .. } => self.visit(clauses.iter().flat_map(|it| &it.condition), &mut step)?,
            ActionPlan::Change(_) => {}
        }
        (step.estimate.rows, step.width, step.output) = (0.0, 0, Vec::new());
        step.targets = targets;
        Ok(self.on_relation(step, relation, &name))
    }

    fn on_conflict(&mut self, modify: &ModifyPlan, plan: &'a OnConflictPlan, step: &mut Step) -> Result<()> {
        let resolution = if plan.update.is_some() { "UPDATE" } else { "NOTHING" };
        step.details.push(("Conflict Resolution", Detail::One(resolution.into())));
        if plan.names_arbiter {
            let catalog = self.context.catalog();
            let names = plan.arbiters.iter().map(|index| catalog.name_of(*index).into()).collect();
            step.details.push(("Conflict Arbiter Indexes", Detail::List(names)));
        }
        let Some((values, filter)) = &plan.update else { return Ok(()) };
        let excluded: Rc<str> = "excluded".into();
        self.printer.define_relation(plan.excluded, &excluded, &modify.relation);
        self.names.insert(plan.excluded, excluded);
        self.visit(assigned(values), step)?;
        self.conditions("Conflict Filter", filter, &[], step)
    }

    pub fn name(&self, source: Source) -> Rc<str> {
        self.names.get(&source).cloned().unwrap_or_default()
    }
}

/// Adds what a step reads or changes, and the name that this goes by.
pub fn on(mut step: Step, (attribute, object): (&'static str, &str), alias: &str) -> Step {
    step.title += &format!(" on {}", quote_identifier(object));
    if alias != object {
        step.title += &format!(" {}", quote_identifier(alias));
    }
    step.attributes.extend([(attribute, object.into()), ("Alias", alias.into())]);
    step
}

pub fn conjunction(mut terms: Vec<String>) -> Option<Detail> {
    if terms.len() > 1 { Some(format!("({})", terms.join(" AND "))) } else { terms.pop() }.map(Detail::One)
}

fn hashed(mut aggregate: Step, keys: Vec<String>) -> Step {
    aggregate.details.push(("Group Key", Detail::List(keys)));
    aggregate.variant("HashAggregate", "Strategy", "Hashed")
}

fn assigned(values: &AssignmentPlan) -> impl Iterator<Item = &Program> {
    values.shared.iter().map(|it| &it.1).chain(values.columns.iter().map(|it| &it.1))
}

fn locks_rows(query: &Operator) -> bool {
    match &query.kind {
        OperatorKind::Limit { input, .. } | OperatorKind::With { input, .. } => locks_rows(input),
        kind => matches!(kind, OperatorKind::LockRows { .. }),
    }
}

/// PostgreSQL has no step of its own for keeping a function's rows.
fn shown(operator: &Operator) -> &Operator {
    if let OperatorKind::Materialize(input) = &operator.kind { input } else { operator }
}
