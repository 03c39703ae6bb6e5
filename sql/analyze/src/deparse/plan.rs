//! Prints the expressions of a plan. What a node only takes over from one below is in parentheses, so an aggregate
//! shows `count(*)` and the sort above it `(count(*))`.

use std::collections::BTreeMap;

use tuplock_base::{Result, error};
use tuplock_catalog::tree::{Expr, ExprKind, Form, Routine, Source, Spelling, Subquery, SubqueryKind, Var};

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

struct Yield<'a> {
    targets: &'a [Expr],
    inputs: Vec<PlanNode>,
    /// The lowest number among the nodes below it. A column that was defined earlier comes from outside.
    first: usize,
    /// Its targets stand for those of its first input, one by one.
    is_union: bool,
}

#[derive(Default)]
pub(super) struct PlanNodes<'a> {
    /// Each node comes after those below it. Outside a plan there are none.
    all: Vec<Yield<'a>>,
    current: PlanNode,
    /// The node at which each column was defined.
    origins: BTreeMap<(Source, usize), PlanNode>,
    /// The subplans, by their output.
    subplans: BTreeMap<Source, SubplanName>,
    /// The tests of those that stand for `EXISTS`, and are run as `ANY`.
    tests: BTreeMap<Source, &'a Expr>,
    /// The calls that the statement wrote in a syntax of their own. A plan does not keep that.
    pub spellings: Vec<(Routine, Spelling)>,
}

impl<'a> PlanNodes<'a> {
    pub fn note_origin(&mut self, var: Var) {
        if !self.all.is_empty() {
            self.origins.insert((var.source, var.column), self.current);
        }
    }

    /// Returns the input that yields an expression, and what it is there.
    fn input_with(&self, node: PlanNode, expr: &'a Expr) -> Option<(PlanNode, &'a Expr)> {
        let is_it = |target: &Expr| target == expr || target.as_var().is_some_and(|it| expr.as_var() == Some(it));
        let Yield { targets, inputs, is_union, .. } = &self.all[node.0];
        if *is_union {
            let (first, position) = (*inputs.first()?, targets.iter().position(is_it)?);
            return Some((first, self.all[first.0].targets.get(position)?));
        }
        inputs.iter().find(|input| self.all[input.0].targets.iter().any(is_it)).map(|input| (*input, expr))
    }
}

impl<'a> Printer<'a> {
    /// Adds a node above `inputs`, and enters it.
    pub fn add_node(&mut self, targets: &'a [Expr], inputs: Vec<PlanNode>) -> PlanNode {
        self.plan.current = PlanNode(self.plan.all.len());
        let first = inputs.first().map_or(self.plan.current.0, |it| self.plan.all[it.0].first);
        self.plan.all.push(Yield { targets, inputs, first, is_union: false });
        self.plan.current
    }

    /// Makes the targets of the current node stand for those of its first input.
    pub fn mark_union(&mut self) {
        self.plan.all[self.plan.current.0].is_union = true;
    }

    /// Makes the current node compute for itself what this input has computed, because it may null the input's rows.
    pub fn disregard_input(&mut self, input: PlanNode) {
        self.plan.all[self.plan.current.0].inputs.retain(|it| *it != input);
    }

    pub fn note_spelling(&mut self, routine: Routine, spelling: Spelling) {
        self.plan.spellings.push((routine, spelling));
    }

    /// Returns the column of a relation that an expression only passes on.
    pub fn origin_column(&self, expr: &'a Expr) -> Option<Var> {
        self.origin(expr).1.as_var()
    }

    /// Makes this the node at which columns are defined and expressions are printed.
    pub fn enter(&mut self, node: PlanNode) {
        self.plan.current = node;
    }

    pub(super) fn is_in_plan(&self) -> bool {
        !self.plan.all.is_empty()
    }

    /// Prints an expression as the node that computes it does.
    pub(super) fn planned(&mut self, written: &'a Expr) -> Result<()> {
        let (here, (origin, expr)) = (self.plan.current, self.origin(written));
        // A subplan reads an aggregate of the query around it as it is.
        let is_outer_call = origin.0 < self.plan.all[here.0].first
            && written.as_var() == expr.as_var()
            && matches!(
                expr.as_var().and_then(|var| self.referent(var)),
                Some(Referent::Aggregate(_) | Referent::Grouping(_))
            );
        self.enter(origin);
        let printed =
            if origin == here || is_outer_call { self.own(expr) } else { self.enclosed(|it| it.planned(expr)) };
        self.enter(here);
        printed
    }

    /// Returns the text of a target. A node does not show the cast that it was told to add.
    pub fn target_text(&mut self, mut target: &'a Expr) -> Result<String> {
        while let (node, expr) = self.origin(target)
            && node == self.plan.current
            && let Some(inner) = implied_cast(expr)
        {
            target = inner;
        }
        self.text(target)
    }

    pub fn define_subplan(&mut self, output: Source, width: usize, name: SubplanName) {
        let column = |number| Referent::Text(format!("({}).col{number}", name.text).into());
        self.define_all(output, (1..=width).map(column));
        self.plan.subplans.insert(output, name);
    }

    pub fn define_test(&mut self, output: Source, test: &'a Expr) {
        self.plan.tests.insert(output, test);
    }

    pub(super) fn test_of(&self, subquery: &'a Subquery) -> Option<&'a Expr> {
        subquery.test.as_ref().or_else(|| self.plan.tests.get(&subquery.query.output).copied())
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
        let (mut node, mut is_outside) = (self.plan.current, false);
        loop {
            match &expr.kind {
                ExprKind::Var(var) => {
                    let defined = self.plan.origins.get(&(var.source, var.column)).copied().unwrap_or_default();
                    // To the nodes that pass it on, a value from outside is like any that was computed.
                    if (1..self.plan.all[node.0].first).contains(&defined.0) {
                        if let Some(below) = self.plan.input_with(node, expr) {
                            (node, expr) = below;
                            continue;
                        }
                        if node != self.plan.current && !is_outside {
                            return (node, expr);
                        }
                        is_outside = true;
                    }
                    node = defined;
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
                    (Some(below), ..) => (node, expr) = below,
                    (None, ExprKind::Apply(Form::SortKey(_) | Form::Localized(_), _), [inner])
                    | (None, ExprKind::Apply(Form::OptionalRow, _), [_, inner, _]) => expr = inner,
                    _ => return (node, expr),
                },
            }
        }
    }
}
