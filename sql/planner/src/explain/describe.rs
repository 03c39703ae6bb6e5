//! Gives each step its properties.
//!
//! It goes from the leaves up, and on the way tells the printer what each step's columns are, so that those above can
//! print their expressions.

use std::collections::BTreeMap;
use std::rc::Rc;

use tuplock_analyze::Printer;
use tuplock_analyze::deparse::{PlanNode, Referent, Style, SubplanName};
use tuplock_base::Result;
use tuplock_catalog::tree::{Expr, ExprKind, Query, Source};

use super::names::Names;
use super::scan::Written;
use super::shape::shape;
use super::step::Step;
use super::targets::var_at;
use super::{Counter, Meter, Meters, Options, Properties, Value, actual};
use crate::{Estimate, OperatorKind, Plan, PlannerContext, Program, Shared, Subplan, SubplanUse};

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
    pub written: Written<'a>,
    /// The sources of all the relations so far.
    pub relations: Vec<Source>,
    /// The subplans that have yet to be shown.
    subplans: BTreeMap<Source, &'a Step<'a>>,
    /// The name of the innermost `WITH` query that is being described.
    pub current_cte: &'a str,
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
    let root = shape(shared, subject.meters, &subject.plan.root);
    let mut subplans: Vec<_> =
        shared.subplans.iter().map(|(source, it)| (*source, shape(shared, subject.meters, &it.root))).collect();
    subplans.sort_by_key(|(source, _)| shared.subplans[source].number);
    let names = Names::new(shared, [&root].into_iter().chain(subplans.iter().map(|it| &it.1)), &mut printer);
    printer.add_node(&[], Vec::new());
    let mut describer = Describer {
        context,
        options,
        shared,
        meters: subject.meters,
        printer,
        names,
        written: Written::of(subject.query),
        relations: Vec::new(),
        subplans: subplans.iter().map(|(source, step)| (*source, step)).collect(),
        current_cte: "",
    };
    describer.define_written();
    for (source, subplan) in &shared.subplans {
        let hashed = if matches!(subplan.role, SubplanUse::Any { hashed: Some(_), .. }) { "hashed " } else { "" };
        let name = SubplanName { text: format!("{hashed}{}", label(subplan)), is_initial: subplan.is_initial };
        describer.printer.define_subplan(*source, subplan.output.len(), name);
    }
    let mut node = describer.step(&root)?;
    describer.add_initial(&mut node, |_| true)?;
    let mut report = Properties::default();
    let plan = report.take_lines(actual::properties(node, Properties::default(), options).0, 0);
    report.put("Plan", plan);
    Ok(report)
}

fn is_initial(subplan: &Subplan) -> bool {
    subplan.is_initial || matches!(subplan.role, SubplanUse::Cte { .. })
}

fn label(subplan: &Subplan) -> String {
    match &subplan.role {
        SubplanUse::Cte { name, .. } => format!("CTE {name}"),
        _ => format!("{}Plan {}", if subplan.is_initial { "Init" } else { "Sub" }, subplan.number),
    }
}

impl<'a> Describer<'a> {
    fn step(&mut self, step: &'a Step<'a>) -> Result<Node<'a>> {
        if let Some(OperatorKind::Modify(modify)) = step.kind() {
            self.define_shared_rows(modify);
        }
        let inputs: Vec<Node<'a>> = step.inputs.iter().map(|input| self.step(input)).collect::<Result<_>>()?;
        let id = self.printer.add_node(&step.targets, inputs.iter().map(|it| it.id).collect());
        let (rows, work) = (self.meters.of(step.top), step.operator.map(|it| self.meters.of(it)).unwrap_or_default());
        let computed = step.targets.iter().collect();
        let mut node = Node { id, estimate: step.top.estimate, rows, work, inputs, computed, ..Node::default() };
        self.define_placeholders(step);
        self.operator(step, &mut node)?;
        if node.relationship != Some("Member") && node.title != "Recursive Union" {
            node.output = self.output(&step.targets)?;
        }
        self.add_initial(&mut node, |subplan| step.queries.contains(&subplan.owner))?;
        for expr in std::mem::take(&mut node.computed) {
            self.add_subplans(expr, &mut node)?;
        }
        self.printer.enter(id);
        for source in &step.subqueries {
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

    /// Any column of a projection that is still read as a column is a placeholder.
    fn define_placeholders(&mut self, step: &'a Step<'a>) {
        for operator in &step.parts {
            let (OperatorKind::Project { columns, .. }, Some(source)) = (&operator.kind, operator.sources.last())
            else {
                continue;
            };
            for (slot, program) in columns.iter().filter(|_| !self.shared.subplans.contains_key(source)) {
                if let Some(var) = var_at(&self.shared.layout, *source, *slot) {
                    self.printer.define(var, Referent::Placeholder(&program.expr));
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

    /// Describes a subplan, unless it has been shown already.
    fn subplan(&mut self, source: Source) -> Result<Option<(String, Node<'a>)>> {
        let (Some(step), outer) = (self.subplans.remove(&source), self.current_cte) else { return Ok(None) };
        let subplan = &self.shared.subplans[&source];
        if let SubplanUse::Cte { name, .. } = &subplan.role {
            self.current_cte = name;
        }
        let node = self.step(step)?;
        self.current_cte = outer;
        Ok(Some((label(subplan), node)))
    }

    fn add_initial(&mut self, node: &mut Node<'a>, belongs: impl Fn(&Subplan) -> bool) -> Result<()> {
        let mut own: Vec<_> = self.shared.subplans.iter().filter(|(_, it)| is_initial(it) && belongs(it)).collect();
        own.sort_by_key(|(_, it)| it.number);
        own.into_iter().try_for_each(|(source, _)| self.subplan(*source).map(|it| node.initial.extend(it)))
    }

    fn add_subplans(&mut self, expr: &'a Expr, node: &mut Node<'a>) -> Result<()> {
        match &expr.kind {
            ExprKind::Subquery(subquery) => {
                subquery.test.iter().try_for_each(|test| self.add_subplans(test, node))?;
                let source = subquery.query.output;
                if self.shared.subplans.get(&source).is_some_and(|it| !it.is_initial) {
                    node.subplans.extend(self.subplan(source)?);
                }
                Ok(())
            }
            ExprKind::Var(var) => match self.printer.referent(*var) {
                Some(&Referent::Placeholder(inner)) => self.add_subplans(inner, node),
                _ => Ok(()),
            },
            _ => expr.args().iter().try_for_each(|arg| self.add_subplans(arg, node)),
        }
    }
}
