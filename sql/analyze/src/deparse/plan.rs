//! Prints the expressions of a plan. What a node only takes over from one below is in parentheses, so an aggregate
//! shows `count(*)` and the sort above it `(count(*))`.

use std::collections::BTreeMap;

use tuplock_base::{Oid, Result, error};
use tuplock_catalog::tree::{Expr, ExprKind, Form, Source, Subquery, SubqueryKind, Var};

use super::expr::implied_cast;
use super::{Printer, Referent};

/// A node of the plan that is being printed.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct PlanNode(usize);

/// What a plan calls a subquery.
#[derive(Clone)]
pub struct SubplanName {
    /// Such as `hashed SubPlan 1`.
    pub text: String,
    pub is_initial: bool,
}

#[derive(Default)]
pub(super) struct PlanNodes<'a> {
    /// Each node has what it yields, and its inputs. Outside a plan there are none.
    all: Vec<(&'a [Expr], Vec<PlanNode>)>,
    current: PlanNode,
    /// The node at which each column was defined.
    origins: BTreeMap<(Source, usize), PlanNode>,
    /// The subplans, by their output.
    subplans: BTreeMap<Source, SubplanName>,
}

impl PlanNodes<'_> {
    pub fn note_origin(&mut self, var: Var) {
        if !self.all.is_empty() {
            self.origins.insert((var.source, var.column), self.current);
        }
    }

    fn input_with(&self, node: PlanNode, expr: &Expr) -> Option<PlanNode> {
        self.all[node.0].1.iter().copied().find(|input| self.all[input.0].0.contains(expr))
    }
}

impl<'a> Printer<'a> {
    /// Adds a node above `inputs`, and enters it.
    pub fn add_node(&mut self, targets: &'a [Expr], inputs: Vec<PlanNode>) -> PlanNode {
        self.plan.current = PlanNode(self.plan.all.len());
        self.plan.all.push((targets, inputs));
        self.plan.current
    }

    /// Makes this the node at which columns are defined and expressions are printed.
    pub fn enter(&mut self, node: PlanNode) {
        self.plan.current = node;
    }

    pub(super) fn is_in_plan(&self) -> bool {
        !self.plan.all.is_empty()
    }

    /// Prints an expression as the node that computes it does.
    pub(super) fn planned(&mut self, expr: &'a Expr) -> Result<()> {
        let (here, (origin, expr)) = (self.plan.current, self.origin(expr));
        self.enter(origin);
        let printed = if origin == here { self.own(expr) } else { self.enclosed(|it| it.own(expr)) };
        self.enter(here);
        printed
    }

    /// Returns the text of a target. A node does not show the cast that it was told to add.
    pub fn target_text(&mut self, mut target: &'a Expr) -> Result<String> {
        while let (node, expr) = self.origin(target)
            && node == self.plan.current
            && let Some(inner) = implied_cast(expr).or_else(|| relabeled(expr))
        {
            target = inner;
        }
        self.text(target)
    }

    /// Returns what a sort key says of its collation.
    pub fn collation_text(&self, key: &'a Expr) -> String {
        let mut pending = vec![key];
        while let Some(expr) = pending.pop().map(|it| self.origin(it).1) {
            match &expr.kind {
                ExprKind::Apply(Form::Collate(oid), _) if *oid != expr.ty.collation() => {
                    return self.collate(Some(*oid));
                }
                ExprKind::Apply(_, args) if expr.ty.collation() != Oid::INVALID => pending.extend(args),
                _ => {}
            }
        }
        String::new()
    }

    /// In PostgreSQL's plans only a constant has a collation. Anything else is cast to its own type.
    pub(super) fn collated(&mut self, value: &'a Expr, collation: Oid) -> Result<()> {
        if value.as_const().is_some() {
            return self.expr(value).map(|()| self.push(self.collate(Some(collation))));
        }
        self.enclosed(|it| it.implied(value)).map(|()| self.push(format_args!("::{}", value.ty.format(value.typmod))))
    }

    pub fn define_subplan(&mut self, output: Source, width: usize, name: SubplanName) {
        let column = |number| Referent::Text(format!("({}).col{number}", name.text).into());
        self.define_all(output, (1..=width).map(column));
        self.plan.subplans.insert(output, name);
    }

    fn subplan_name(&self, subquery: &Subquery) -> Result<SubplanName> {
        let name = self.plan.subplans.get(&subquery.query.output);
        name.cloned().ok_or_else(|| error!(INTERNAL_ERROR, "a subquery has no plan"))
    }

    pub(super) fn subplan(&mut self, subquery: &Subquery) -> Result<()> {
        let SubplanName { text, is_initial } = self.subplan_name(subquery)?;
        self.push(match subquery.kind {
            SubqueryKind::Row if is_initial => "NULL::record".into(),
            SubqueryKind::Row => format!("(rescan {text})"),
            _ if is_initial => format!("({text}).col1"),
            SubqueryKind::Exists => format!("EXISTS({text})"),
            SubqueryKind::Array => format!("ARRAY({text})"),
            SubqueryKind::Scalar | SubqueryKind::Any => format!("({text})"),
        });
        Ok(())
    }

    /// Returns the output of the subplan whose row this is.
    pub(super) fn row_subplan(&self, row: &'a Expr) -> Option<Source> {
        match &self.is_in_plan().then(|| self.origin(row))?.1.kind {
            ExprKind::Subquery(it) if it.kind == SubqueryKind::Row => Some(it.query.output),
            _ => None,
        }
    }

    /// Prints a comparison with the one row of a subplan.
    pub(super) fn row_subplan_test(&mut self, subquery: &Subquery, test: &'a Expr) -> Result<()> {
        if self.subplan_name(subquery)?.is_initial { self.expr(test) } else { self.enclosed(|it| it.expr(test)) }
    }

    /// Follows an expression down the plan. A column of a relation counts as the current node's own.
    fn origin(&self, mut expr: &'a Expr) -> (PlanNode, &'a Expr) {
        let mut node = self.plan.current;
        loop {
            match &expr.kind {
                ExprKind::Var(var) => {
                    node = self.plan.origins.get(&(var.source, var.column)).copied().unwrap_or(node);
                    match self.referent(*var) {
                        Some(Referent::Expr(inner) | Referent::Key(inner)) => expr = inner,
                        None | Some(Referent::Column { .. } | Referent::Text(_)) => return (self.plan.current, expr),
                        Some(_) => return (node, expr),
                    }
                }
                ExprKind::Const(_) => return (node, expr),
                ExprKind::Apply(Form::Row(fields), values) if self.whole_row(fields, values, expr.ty).is_some() => {
                    return (self.plan.current, expr);
                }
                _ => match (self.plan.input_with(node, expr), &expr.kind, expr.args()) {
                    (Some(input), ..) => node = input,
                    (None, ExprKind::Apply(Form::SortKey(_), _), [inner])
                    | (None, ExprKind::Apply(Form::OptionalRow, _), [_, inner, _]) => expr = inner,
                    _ => return (node, expr),
                },
            }
        }
    }
}

fn relabeled(expr: &Expr) -> Option<&Expr> {
    let is_collated = matches!(expr.kind, ExprKind::Apply(Form::Collate(_), _));
    expr.args().first().filter(|it| is_collated && it.as_const().is_none())
}
