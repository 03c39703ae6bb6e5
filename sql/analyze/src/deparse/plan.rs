//! Prints the expressions of a plan. What a node only takes over from one below is in parentheses, so an aggregate
//! shows `count(*)` and the sort above it `(count(*))`.

use std::collections::BTreeMap;

use tuplock_base::Result;
use tuplock_catalog::tree::{Expr, ExprKind, Form, Source, Var};

use super::{Printer, Referent};

/// A node of the plan that is being printed.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct PlanNode(usize);

#[derive(Default)]
pub(super) struct PlanNodes<'a> {
    /// Each node has what it yields, and its inputs. Outside a plan there are none.
    all: Vec<(&'a [Expr], Vec<PlanNode>)>,
    current: PlanNode,
    /// The node at which each column was defined.
    origins: BTreeMap<(Source, usize), PlanNode>,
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
