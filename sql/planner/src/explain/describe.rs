//! Gives each step its properties.
//!
//! It goes from the leaves up, and on the way tells the printer what each step's columns are, so that those above can
//! print their expressions.

use std::collections::BTreeMap;
use std::rc::Rc;

use tuplock_analyze::Printer;
use tuplock_analyze::deparse::{PlanNode, Referent, Style};
use tuplock_base::Result;
use tuplock_catalog::tree::{Expr, Query, Source};

use super::names::Names;
use super::shape::Shaper;
use super::step::Step;
use super::targets::var_at;
use super::written::Written;
use super::{Counter, Meter, Meters, Options, Properties, Value, actual};
use crate::{Estimate, OperatorKind, Plan, PlannerContext, Program, Shared};

/// What is to be explained.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub plan: &'a Plan,
    /// The statement has the names that the plan does not keep.
    pub query: &'a Query,
    /// A plan that has not run has nothing on its meters.
    pub meters: &'a Meters,
}

pub(super) struct Describer<'a> {
    pub context: &'a dyn PlannerContext,
    pub options: Options,
    pub shared: &'a Shared,
    pub meters: &'a Meters,
    pub printer: Printer<'a>,
    pub names: Names,
    pub written: &'a Written<'a>,
    /// The sources of all the relations so far.
    pub relations: Vec<Source>,
    /// The subplans that have yet to be shown.
    pub subplans: BTreeMap<Source, &'a Step<'a>>,
}

/// A node whose description is being put together.
#[derive(Default)]
pub(super) struct Node<'a> {
    pub id: PlanNode,
    /// The start of the first line of the text, such as `Hash Left Join`.
    pub title: String,
    /// What the title says. The first part comes before the node's place in the plan, and the second after it.
    pub kind: Properties,
    pub object: Properties,
    pub estimate: Estimate,
    /// The meter of its rows and times, and that of the work that is special to its kind.
    pub rows: Rc<Meter>,
    pub work: Rc<Meter>,
    pub output: Vec<String>,
    pub details: Properties,
    pub inputs: Vec<Node<'a>>,
    /// What the inputs are to it, unless they are outer and inner.
    pub relationship: Option<&'static str>,
    pub initial: Vec<(String, Node<'a>)>,
    pub subplans: Vec<(String, Node<'a>)>,
    /// The expressions that it computes, which may run subplans.
    pub computed: Vec<&'a Expr>,
    /// A node that only keeps its input's rows spends all its time before the first.
    pub is_hash: bool,
    /// A change without `RETURNING` shows no rows, although its operator yields one for each.
    pub is_silent: bool,
}

impl<'a> Node<'a> {
    pub fn set_type(&mut self, node_type: &str) {
        self.title = node_type.into();
        self.kind.put("Node Type", Value::text(node_type));
    }

    pub fn computes(&mut self, programs: impl IntoIterator<Item = &'a Program>) {
        self.computed.extend(programs.into_iter().map(|it| &it.expr));
    }
}

pub fn describe(context: &dyn PlannerContext, subject: Subject<'_>, options: Options) -> Result<Properties> {
    let (shared, mut printer) = (&*subject.plan.shared, Printer::new(context, Style::Line));
    let (written, catalog) = (Written::of(subject.query), context.catalog());
    let shape = |root, output| Shaper::new(shared, subject.meters, &written).query(root, output, 0);
    let root = shape(&subject.plan.root, subject.query.output);
    let mut subplans: Vec<_> = shared.subplans.iter().map(|(source, it)| (*source, shape(&it.root, *source))).collect();
    subplans.sort_by_key(|(source, _)| shared.subplans[source].number);
    let mut names =
        Names::new(&catalog, shared, [&root].into_iter().chain(subplans.iter().map(|it| &it.1)), &mut printer);
    names.are_several |= written.has_several_relations(&catalog, &shared.names);
    printer.add_node(&[], Vec::new());
    let mut describer = Describer {
        context,
        options,
        shared,
        meters: subject.meters,
        printer,
        names,
        written: &written,
        relations: Vec::new(),
        subplans: subplans.iter().map(|(source, step)| (*source, step)).collect(),
    };
    describer.define_written();
    describer.define_subplans();
    let mut node = describer.step(&root)?;
    describer.add_initial(&mut node, |_| true)?;
    let mut report = Properties::default();
    let plan = report.take_lines(actual::properties(node, Properties::default(), options).0, 0);
    report.put("Plan", plan);
    Ok(report)
}

impl<'a> Describer<'a> {
    pub fn step(&mut self, step: &'a Step<'a>) -> Result<Node<'a>> {
        if let Some(OperatorKind::Modify(modify)) = step.kind() {
            self.define_shared_rows(modify);
        }
        let inputs: Vec<Node<'a>> = step.inputs.iter().map(|input| self.step(input)).collect::<Result<_>>()?;
        let mut below: Vec<PlanNode> = inputs.iter().map(|it| it.id).collect();
        if !step.stored.is_empty() {
            below.push(self.printer.add_node(&step.stored, Vec::new()));
        }
        let id = self.printer.add_node(&step.targets, below);
        let (rows, work) = (self.meters.of(step.top), step.operator.map(|it| self.meters.of(it)).unwrap_or_default());
        let computed = step.targets.iter().collect();
        let mut node = Node { id, estimate: step.top.estimate, rows, work, inputs, computed, ..Node::default() };
        self.define_projected(step);
        self.operator(step, &mut node)?;
        if node.relationship != Some("Member") && node.title != "Recursive Union" {
            node.output = self.output(&step.targets)?;
        }
        self.add_initial(&mut node, |subplan| step.queries.contains(&subplan.owner))?;
        for expr in std::mem::take(&mut node.computed) {
            self.add_subplans(expr, &mut node)?;
        }
        self.printer.enter(id);
        for (source, _) in &step.subqueries {
            self.define_subquery(*source, step);
        }
        Ok(node)
    }

    fn operator(&mut self, step: &'a Step<'a>, node: &mut Node<'a>) -> Result<()> {
        use OperatorKind::*;
        let Some(operator) = step.operator else {
            node.set_type("Result");
            return self.filter(step, &[], node);
        };
        match &operator.kind {
            Scan(scan) => return self.scan(step, scan, node),
            Values { source, rows } if rows.len() > 1 => return self.values(step, *source, rows, node),
            Functions { calls, ordinality, alias } => return self.functions(step, calls, *ordinality, alias, node),
            CteScan { source, cte, alias } => return self.cte_scan(step, *source, *cte, alias, node),
            Subquery { .. } if step.inputs.is_empty() => return self.single_call(step, operator.sources[0], node),
            Subquery { alias, .. } => return self.subquery_scan(step, operator.sources[0], alias, node),
            Aggregate(aggregation) => return self.aggregate(step, aggregation, node),
            Window(plan) => return self.window(step, plan, node),
            One | Values { .. } | Project { .. } | With { .. } => {
                if let Values { source, rows } = &operator.kind {
                    node.computes(rows.iter().flatten());
                    self.printer.define_all(*source, rows.iter().flatten().map(|it| Referent::Expr(&it.expr)));
                }
                node.set_type("Result");
                return self
                    .conditions("One-Time Filter", step.parts.iter().flat_map(|it| &it.filter), &[], node)
                    .map(drop);
            }
            Gate { conditions, .. } => {
                node.set_type("Result");
                self.conditions("One-Time Filter", conditions, &[], node)?;
            }
            Append(append) => self.append(step, append, node)?,
            SetOperation(plan) => self.set_operation(step, plan, node),
            Join(join) => self.join(step, join, node)?,
            Memoize { keys, is_binary, .. } => self.memoize(keys, *is_binary, node)?,
            Sort { keys, presorted, .. } => self.sort(step, keys, *presorted, node)?,
            Modify(modify) => self.modify(step, modify, node)?,
            Materialize(_) => {
                node.set_type("Materialize");
                actual::add_storage(node);
            }
            SetCalls { calls, .. } => {
                node.set_type("ProjectSet");
                node.computes(calls.iter().flat_map(|it| &it.args));
                calls.iter().for_each(|it| self.printer.define_set_call(&it.call));
            }
            Unique { .. } => node.set_type("Unique"),
            LockRows { .. } => node.set_type("LockRows"),
            Limit { offset, count, .. } => {
                node.set_type("Limit");
                node.computes(offset.iter().chain(count));
            }
        }
        self.filter(step, &[], node)
    }

    /// A projection that keeps no other source only renames. Any other that is still read by name is a placeholder.
    fn define_projected(&mut self, step: &'a Step<'a>) {
        for operator in &step.parts {
            let (OperatorKind::Project { columns, .. }, Some(source)) = (&operator.kind, operator.sources.last())
            else {
                continue;
            };
            for (slot, program) in columns.iter().filter(|_| !self.shared.subplans.contains_key(source)) {
                if let Some(var) = var_at(&self.shared.layout, *source, *slot) {
                    let referent = if operator.sources.len() == 1 { Referent::Expr } else { Referent::Placeholder };
                    self.printer.define(var, referent(&program.expr));
                }
            }
        }
    }

    pub fn output(&mut self, targets: &'a [Expr]) -> Result<Vec<String>> {
        self.printer.unqualified = if self.names.are_several { Vec::new() } else { self.relations.clone() };
        targets.iter().filter(|_| self.options.verbose).map(|it| self.printer.target_text(it)).collect()
    }

    /// Returns the text of an expression. Unless the report is verbose, the columns of `own` go without their table's
    /// name, and so do all if there is only one table.
    pub fn text(&mut self, expr: &'a Expr, own: &[Source]) -> Result<String> {
        self.printer.unqualified = match self.names.are_several {
            _ if self.options.verbose => Vec::new(),
            true => own.into(),
            false => self.relations.clone(),
        };
        self.printer.text(expr)
    }

    pub fn texts(&mut self, exprs: impl IntoIterator<Item = &'a Expr>, own: &[Source]) -> Result<Vec<String>> {
        exprs.into_iter().map(|expr| self.text(expr, own)).collect()
    }

    /// Shows the conjunction of some conditions, and returns whether there are any.
    pub fn conditions(
        &mut self,
        name: &str,
        all: impl IntoIterator<Item = &'a Program>,
        own: &[Source],
        node: &mut Node<'a>,
    ) -> Result<bool> {
        self.terms(name, all.into_iter().map(|it| &it.expr).collect(), " AND ", own, node)
    }

    pub fn terms(
        &mut self,
        name: &str,
        terms: Vec<&'a Expr>,
        separator: &str,
        own: &[Source],
        node: &mut Node<'a>,
    ) -> Result<bool> {
        node.computed.extend(&terms);
        let text = match &self.texts(terms, own)?[..] {
            [] => return Ok(false),
            [only] => only.clone(),
            all => format!("({})", all.join(separator)),
        };
        node.details.show(name, Value::Text(text));
        Ok(true)
    }

    pub fn filter(&mut self, step: &Step<'a>, own: &[Source], node: &mut Node<'a>) -> Result<()> {
        if self.conditions("Filter", step.parts.iter().flat_map(|it| &it.filter), own, node)? {
            let removed = step.parts.iter().map(|it| self.meters.of(it).get(Counter::RemovedByFilter)).sum();
            self.removed("Filter", removed, node);
        }
        Ok(())
    }

    /// Shows how many rows a condition has removed in an average loop.
    pub fn removed(&self, condition: &str, count: u64, node: &mut Node<'a>) {
        if self.options.analyze {
            let average = count as f64 / node.rows.get(Counter::Loops).max(1) as f64;
            node.details.show_if(count > 0, &format!("Rows Removed by {condition}"), Value::fixed(average, 0));
        }
    }
}
