//! The target lists around the steps that come after a query's joins.

use tuplock_catalog::tree::{Expr, Var};

use super::shape::{Fit, Shaper};
use super::step::Step;
use super::targets::{add, column, first_columns, spine};
use crate::{Aggregation, Operator, OperatorKind, SetCallPlan, WindowPlan};

impl<'a> Shaper<'a> {
    /// Adds the keys of the query's grouping and windows to its targets, and the marks of the rows that it locks.
    pub fn add_hidden_targets(&mut self, root: &'a Operator) {
        let (mut grouped, mut windowed, mut marks) = (Vec::new(), Vec::new(), Vec::new());
        for operator in spine(root) {
            match &operator.kind {
                OperatorKind::Aggregate(it) if it.source.is_some() => grouped = self.keys(&it.keys),
                OperatorKind::Window(it) => windowed.extend(self.keys(it.order_by.iter().chain(&it.partition_by))),
                OperatorKind::LockRows { input, tables } => {
                    marks = self.marks(input, None, &tables.iter().map(|it| it.source).collect::<Vec<_>>())
                }
                _ => {}
            }
        }
        add(&mut self.targets, grouped.into_iter().chain(windowed));
        self.targets.extend(marks);
    }

    /// Returns the expressions that the operators of a query have computed up to here, to sort or group by them.
    pub fn computed(&self, top: &'a Operator) -> Vec<Expr> {
        let of = |operator: &'a Operator| match &operator.kind {
            OperatorKind::Project { columns, .. } => {
                self.projected(operator, columns).iter().map(|it| self.definitions.expand(&column(it.0))).collect()
            }
            OperatorKind::Aggregate(aggregation) => self.keys(&aggregation.keys),
            OperatorKind::Window(plan) => self.keys(plan.partition_by.iter().chain(&plan.order_by)),
            _ => Vec::new(),
        };
        spine(top).flat_map(of).collect()
    }

    /// Returns the targets below a grouping or a window: its keys, then what the query's other targets read.
    fn keys_and_operands(&self, keys: &[Expr], others: &[Expr], input: &Operator) -> Vec<Expr> {
        let (mut list, mut rest): (Vec<Expr>, Vec<Expr>) = Default::default();
        for target in &self.targets {
            if keys.contains(target) { add(&mut list, [target.clone()]) } else { rest.push(target.clone()) }
        }
        add(&mut list, keys.to_vec());
        rest.iter().chain(others).for_each(|it| self.definitions.add_operands(&mut list, it, input, &[]));
        list
    }

    pub fn aggregate(
        &mut self,
        operator: &'a Operator,
        aggregation: &'a Aggregation,
        wanted: Vec<Expr>,
        fit: Fit,
    ) -> Step<'a> {
        let Aggregation { input, source, aggregates, .. } = aggregation;
        let keys = self.keys(&aggregation.keys);
        let (mut read, mut input_fit) = (wanted.clone(), Fit::Loose);
        if let Some(source) = source {
            self.definitions.add_calls(*source, aggregates.iter().map(|it| &it.call));
            if let Some(sets) = &aggregation.sets {
                for (column, call) in sets.calls.iter().enumerate() {
                    self.definitions
                        .add(Var { source: sets.source, column }, call.iter().map(|key| &aggregation.keys[*key].expr));
                }
            }
            let filter: Vec<Expr> = operator.filter.iter().map(|it| it.expr.clone()).collect();
            read = self.keys_and_operands(&keys, &filter, input);
        } else if !spine(input).any(|it| self.is_output(it)) {
            // It makes one side of a join unique.
            (read, input_fit) = (self.needed(input, &[&wanted[..], &keys].concat()), fit);
        }
        add(&mut read, keys.clone());
        let input = self.step(input, read, input_fit);
        Step { keys, ..Step::new(operator, wanted, vec![input]) }
    }

    pub fn window(&mut self, operator: &'a Operator, plan: &'a WindowPlan, wanted: Vec<Expr>) -> Step<'a> {
        let as_window = |it: &'a Operator| if let OperatorKind::Window(plan) = &it.kind { Some(&**plan) } else { None };
        let windows: Vec<_> = spine(operator).filter_map(as_window).collect();
        windows.iter().for_each(|it| self.definitions.add_calls(it.window.source, &it.window.calls));
        let own = first_columns(plan.window.source, plan.window.calls.len());
        // Each window below the top one adds its calls to what it reads.
        let read = if plan.is_top {
            let lowest = windows.last().map_or(&plan.input, |it| &it.input);
            let mut read = self.keys_and_operands(&self.computed(operator), &[], lowest);
            let calls = |it: &&WindowPlan| first_columns(it.window.source, it.window.calls.len());
            read.extend(windows[1..].iter().rev().flat_map(calls));
            read
        } else {
            wanted.iter().filter(|it| !own.contains(it)).cloned().collect()
        };
        let input = self.step(&plan.input, read, Fit::Exact);
        Step {
            keys: self.keys(plan.partition_by.iter().chain(&plan.order_by)),
            ..Step::new(operator, wanted, vec![input])
        }
    }

    pub fn set_calls(
        &mut self,
        operator: &'a Operator,
        input: &'a Operator,
        calls: &'a [SetCallPlan],
        wanted: Vec<Expr>,
    ) -> Step<'a> {
        for SetCallPlan { call, .. } in calls {
            (0..call.columns.len())
                .for_each(|column| self.definitions.add(Var { source: call.source, column }, &call.args));
        }
        // A call must be a whole target of its node.
        let computed = self.computed(input);
        let is_call = |it: &Expr| it.as_var().is_some_and(|var| calls.iter().any(|it| it.call.source == var.source));
        let holds_call = |it: &Expr| {
            !is_call(it) && self.definitions.operands(std::slice::from_ref(it), operator, &computed).iter().any(is_call)
        };
        let own = match wanted.iter().any(holds_call) {
            true => self.definitions.operands(&wanted, operator, &computed),
            false => wanted.clone(),
        };
        let (with_calls, plain): (Vec<Expr>, Vec<Expr>) = own.iter().cloned().partition(is_call);
        let read = self.definitions.operands(&[&with_calls[..], &plain].concat(), input, &computed);
        let input = if let OperatorKind::Sort { .. } = input.kind {
            let mut sorted: Vec<Expr> = self.targets.iter().filter(|it| computed.contains(it)).cloned().collect();
            add(&mut sorted, read.clone());
            self.step(input, sorted, Fit::Exact).projected(read)
        } else {
            self.step(input, read, Fit::Loose)
        };
        Step::new(operator, own, vec![input]).projected(wanted)
    }
}
