//! Finds the nodes that PostgreSQL would have for a plan's operators.
//!
//! It goes from the top down, and tells each operator which targets are wanted of it. Most of PostgreSQL's nodes can
//! compute any target. The others pass the list on, or get a `Result` above them.

use tuplock_catalog::tree::{Expr, ExprKind, Source, Var};

use super::Meters;
use super::step::{Step, first_child};
use super::targets::{Definitions, add, are_own_columns, column, first_columns, spine, stored_columns, var_at};
use crate::{Aggregation, JoinMethod, Operand, Operator, OperatorKind, Program, Shared, Slot};

/// Whether a node may yield more than the targets that are wanted of it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fit {
    Exact,
    Loose,
}

pub struct Shaper<'a> {
    shared: &'a Shared,
    meters: &'a Meters,
    pub definitions: Definitions<'a>,
    /// All the targets of the current query, with those that only its own clauses need.
    targets: Vec<Expr>,
    pub marks: Vec<Expr>,
}

/// Returns the steps of a statement or a subplan.
pub fn shape<'a>(shared: &'a Shared, meters: &'a Meters, root: &'a Operator) -> Step<'a> {
    let (definitions, targets, marks) = Default::default();
    Shaper { shared, meters, definitions, targets, marks }.query(root)
}

pub fn rank(shared: &Shared, source: Source) -> usize {
    shared.names.iter().position(|it| it.0 == source).unwrap_or(shared.names.len() + source.0 as usize)
}

impl<'a> Shaper<'a> {
    pub fn rank(&self, source: Source) -> usize {
        rank(self.shared, source)
    }

    fn query(&mut self, root: &'a Operator) -> Step<'a> {
        let is_projection = |it: &&Operator| matches!(it.kind, OperatorKind::Project { .. });
        let output = spine(root).find(is_projection).and_then(|it| it.sources.last().copied());
        let outer = (std::mem::take(&mut self.targets), std::mem::take(&mut self.marks));
        let mut step = self.with_columns(root, output, |it, columns| {
            it.targets = columns.iter().map(|var| it.definitions.expand(&column(*var))).collect();
            it.add_hidden_targets(root);
            it.step(root, it.targets.clone(), Fit::Exact)
        });
        (self.targets, self.marks) = outer;
        step.queries.extend(output);
        step
    }

    /// Builds a step while the columns that projections compute for `source` stand for their expressions.
    fn with_columns(
        &mut self,
        root: &'a Operator,
        source: Option<Source>,
        build: impl FnOnce(&mut Self, &[Var]) -> Step<'a>,
    ) -> Step<'a> {
        let mut aliases: Vec<(Var, &Expr)> = Vec::new();
        for operator in spine(root) {
            match &operator.kind {
                OperatorKind::Project { columns, .. } if operator.sources.last().copied() == source => {
                    aliases.extend(self.projected(operator, columns))
                }
                OperatorKind::Aggregate(Aggregation { sets: Some(sets), keys, .. }) => {
                    aliases.extend(keys.iter().enumerate().map(|(position, key)| (sets.key(position), &key.expr)))
                }
                _ => {}
            }
        }
        aliases.retain(|(var, expr)| expr.as_var() != Some(*var));
        aliases.sort_by_key(|(var, _)| var.column);
        self.definitions.aliases.extend(aliases.iter().map(|(var, expr)| ((var.source, var.column), *expr)));
        let columns: Vec<Var> = aliases.iter().map(|it| it.0).filter(|it| Some(it.source) == source).collect();
        let step = build(self, &columns);
        aliases.iter().for_each(|(var, _)| _ = self.definitions.aliases.remove(&(var.source, var.column)));
        step
    }

    fn projected(&self, operator: &Operator, columns: &'a [(Slot, Program)]) -> Vec<(Var, &'a Expr)> {
        let var = |slot: Slot| var_at(&self.shared.layout, *operator.sources.last()?, slot);
        columns.iter().filter_map(|(slot, program)| Some((var(*slot)?, &program.expr))).collect()
    }

    fn add_hidden_targets(&mut self, root: &'a Operator) {
        let (mut grouped, mut windowed) = (Vec::new(), Vec::new());
        for operator in spine(root) {
            match &operator.kind {
                OperatorKind::Aggregate(it) if it.source.is_some() => grouped = self.keys(&it.keys),
                OperatorKind::Window(it) => windowed.extend(self.keys(it.order_by.iter().chain(&it.partition_by))),
                OperatorKind::LockRows { input, tables } => {
                    self.marks = self.marks(input, None, &tables.iter().map(|it| it.source).collect::<Vec<_>>())
                }
                _ => {}
            }
        }
        add(&mut self.targets, grouped.into_iter().chain(windowed));
        self.targets.extend(self.marks.clone());
    }

    fn keys<'p>(&self, keys: impl IntoIterator<Item = &'p Program>) -> Vec<Expr> {
        keys.into_iter().map(|key| self.definitions.key(&key.expr)).collect()
    }

    fn step(&mut self, operator: &'a Operator, mut wanted: Vec<Expr>, fit: Fit) -> Step<'a> {
        use OperatorKind::*;
        let (input, keys) = match &operator.kind {
            With { input, .. } => return self.step(input, wanted, fit),
            Project { input, columns } => return self.project(operator, input, columns, wanted, fit),
            One | Scan(_) | Values { .. } | Functions { .. } | CteScan { .. } => {
                let stored =
                    (fit == Fit::Loose && are_own_columns(&wanted, operator)).then(|| stored(operator, &wanted));
                return Step::new(operator, stored.flatten().unwrap_or(wanted), Vec::new());
            }
            Subquery { input, .. } => return self.subquery(operator, input, wanted, fit),
            Append(append) => return self.append(operator, append, wanted),
            SetOperation(plan) => {
                let sides = [&plan.left, &plan.right].map(|side| self.operand(side));
                let columns = first_columns(plan.source, plan.left.output.len());
                return Step::new(operator, columns, sides.into()).projected(wanted);
            }
            Gate { input, .. } if matches!(input.kind, One) && input.filter.is_empty() => {
                return Step::new(operator, wanted, Vec::new());
            }
            Gate { input, .. } => {
                let input = self.joined(input, Fit::Loose);
                return Step::new(operator, wanted, vec![input]);
            }
            Join(join) => {
                let inner_fit = if matches!(join.method, JoinMethod::Hash) { Fit::Exact } else { Fit::Loose };
                let inputs = vec![self.joined(&join.outer, Fit::Loose), self.joined(&join.inner, inner_fit)];
                return Step { keys: self.joined_columns(&join.inner), ..Step::new(operator, wanted, inputs) };
            }
            Aggregate(aggregation) => return self.aggregate(operator, aggregation, wanted),
            Window(plan) => return self.window(operator, plan, wanted),
            SetCalls { input, calls, .. } => return self.set_calls(operator, input, calls, wanted),
            Modify(modify) => {
                let targets = self.change_targets(modify, &wanted);
                let input = self.step(&modify.input, targets, Fit::Exact);
                return Step::new(operator, wanted, vec![input]);
            }
            Sort { input, keys, .. } => (input, self.keys(keys.iter().map(|it| &it.0))),
            Unique { input, keys } => (input, self.keys(keys)),
            Materialize(input) | Memoize { input, .. } | LockRows { input, .. } | Limit { input, .. } => {
                (input, Vec::new())
            }
        };
        add(&mut wanted, keys.clone());
        let input = self.step(input, wanted.clone(), Fit::Exact);
        Step { keys, ..Step::new(operator, wanted, vec![input]) }
    }

    /// Builds a part of a join tree, with the columns that are needed above it.
    fn joined(&mut self, operator: &'a Operator, fit: Fit) -> Step<'a> {
        self.step(operator, self.joined_columns(operator), fit)
    }

    fn joined_columns(&self, operator: &'a Operator) -> Vec<Expr> {
        let mut wanted = self.columns(operator);
        let is_own = |mark: &&Expr| mark.as_var().is_some_and(|var| operator.sources.contains(&var.source));
        add(&mut wanted, self.marks.iter().filter(is_own).cloned());
        wanted
    }

    fn columns(&self, operator: &'a Operator) -> Vec<Expr> {
        match (&operator.columns, &operator.kind, &operator.inputs()[..]) {
            (Some(columns), ..) => columns.iter().copied().map(column).collect(),
            (None, OperatorKind::Project { input, columns }, _) => {
                let mut all = self.columns(input);
                add(&mut all, self.projected(operator, columns).into_iter().map(|it| column(it.0)));
                all
            }
            (None, _, [input]) if input.sources == operator.sources && !is_subquery(operator) => self.columns(input),
            _ => {
                let columns =
                    |&source| self.shared.layout.columns(source).iter().map(move |it| Var { source, column: it.0 });
                operator.sources.iter().flat_map(columns).map(column).collect()
            }
        }
    }

    fn project(
        &mut self,
        operator: &'a Operator,
        input: &'a Operator,
        columns: &'a [(Slot, Program)],
        wanted: Vec<Expr>,
        fit: Fit,
    ) -> Step<'a> {
        use OperatorKind::*;
        let columns = self.projected(operator, columns);
        columns.iter().for_each(|(var, expr)| self.definitions.add(*var, [*expr]));
        if !matches!(input.kind, Sort { .. } | Unique { .. } | Limit { .. } | LockRows { .. } | Materialize(_)) {
            return self.step(input, wanted, fit).with(operator);
        }
        let own: Vec<Expr> = columns.iter().map(|it| self.definitions.expand(&column(it.0))).collect();
        let is_computed = |it: &Expr| own.contains(it) && !are_own_columns(std::slice::from_ref(it), input);
        let (computed, mut passed): (Vec<Expr>, Vec<Expr>) = wanted.iter().cloned().partition(is_computed);
        add(&mut passed, self.definitions.operands(&computed, input, &self.computed(input)));
        self.step(input, passed, Fit::Exact).projected(wanted).with(operator)
    }

    /// Returns the expressions that the operators of a query have computed up to here, to sort or group by them.
    fn computed(&self, top: &'a Operator) -> Vec<Expr> {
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

    fn aggregate(&mut self, operator: &'a Operator, aggregation: &'a Aggregation, wanted: Vec<Expr>) -> Step<'a> {
        let Aggregation { input, source, aggregates, .. } = aggregation;
        let keys = self.keys(&aggregation.keys);
        let mut read = wanted.clone();
        if let Some(source) = source {
            self.definitions.add_calls(*source, aggregates.iter().map(|it| &it.call));
            let filter: Vec<Expr> = operator.filter.iter().map(|it| it.expr.clone()).collect();
            read = self.keys_and_operands(&keys, &filter, input);
        } else if !spine(input).any(|it| self.is_output(it)) {
            read = self.columns(input);
        }
        add(&mut read, keys.clone());
        let input = self.step(input, read, Fit::Loose);
        Step { keys, ..Step::new(operator, wanted, vec![input]) }
    }

    fn is_output(&self, operator: &Operator) -> bool {
        let is_named = |source: &Source| self.definitions.aliases.keys().any(|it| it.0 == *source);
        matches!(operator.kind, OperatorKind::Project { .. }) && operator.sources.last().is_some_and(is_named)
    }

    fn window(&mut self, operator: &'a Operator, plan: &'a crate::WindowPlan, wanted: Vec<Expr>) -> Step<'a> {
        let as_window = |it: &'a Operator| if let OperatorKind::Window(plan) = &it.kind { Some(&**plan) } else { None };
        let windows: Vec<_> = spine(operator).filter_map(as_window).collect();
        windows.iter().for_each(|it| self.definitions.add_calls(it.window.source, &it.window.calls));
        let own = first_columns(plan.window.source, plan.window.calls.len());
        // Each window below the top one adds its calls to what it reads.
        let read = if plan.is_top {
            let lowest = windows.last().map_or(&plan.input, |it| &it.input);
            let mut read = self.keys_and_operands(&self.computed(operator), &[], lowest);
            let calls = |it: &&crate::WindowPlan| first_columns(it.window.source, it.window.calls.len());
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

    fn set_calls(
        &mut self,
        operator: &'a Operator,
        input: &'a Operator,
        calls: &'a [crate::SetCallPlan],
        wanted: Vec<Expr>,
    ) -> Step<'a> {
        for crate::SetCallPlan { call, .. } in calls {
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
        let input = self.step(input, self.definitions.operands(&own, input, &computed), Fit::Loose);
        Step::new(operator, own, vec![input]).projected(wanted)
    }

    /// PostgreSQL leaves out the scan of a subquery if that would only pass on its rows.
    fn subquery(&mut self, operator: &'a Operator, input: &'a Operator, wanted: Vec<Expr>, fit: Fit) -> Step<'a> {
        let (mut input, source) = (self.query(input), operator.sources[0]);
        let all = first_columns(source, input.targets.len());
        let targets = if fit == Fit::Loose && are_own_columns(&wanted, operator) { all.clone() } else { wanted };
        let is_same = |(position, target): (usize, &Expr)| match target.kind {
            ExprKind::Const(_) => *target == input.targets[position],
            _ => *target == all[position],
        };
        if !operator.filter.is_empty() || targets.len() != all.len() || !targets.iter().enumerate().all(is_same) {
            return Step::new(operator, targets, vec![input]);
        }
        input.subqueries.push(source);
        input
    }

    fn append(&mut self, operator: &'a Operator, append: &'a crate::Append, wanted: Vec<Expr>) -> Step<'a> {
        let keys = self.keys(append.merge_keys.iter().map(|it| &it.0));
        // Only the partitions of a table compute the targets of the query themselves.
        let is_passed = |it: &Expr| it.as_var().is_some_and(|var| operator.sources.first() == Some(&var.source));
        let mut targets = match first_child(operator).is_some_and(|it| it.named().is_partitioned()) {
            false if !wanted.iter().all(|it| is_passed(it) || keys.contains(it)) => {
                self.definitions.operands(&wanted, operator, &keys)
            }
            _ => wanted.clone(),
        };
        let is_projected = targets != wanted;
        add(&mut targets, keys.clone());
        let kept = self.meters.members_of(append);
        let member = |position: usize| {
            let member = &append.members[position];
            self.with_columns(member, operator.sources.first().copied(), |it, _| {
                it.step(member, targets.iter().map(|target| it.definitions.expand(target)).collect(), Fit::Exact)
            })
        };
        let members = kept.into_iter().map(member).collect();
        let step = Step { keys, ..Step::new(operator, targets, members) };
        if is_projected { step.projected(wanted) } else { step }
    }

    fn operand(&mut self, Operand { root, output }: &'a Operand) -> Step<'a> {
        let var = |slot: &Slot| root.sources.iter().find_map(|source| var_at(&self.shared.layout, *source, *slot));
        let columns: Vec<Var> = output.iter().filter_map(var).collect();
        let is_scanned = spine(root)
            .last()
            .is_some_and(|it| is_subquery(it) && it.sources.first() == columns.first().map(|it| &it.source));
        self.with_columns(root, columns.first().map(|it| it.source).filter(|_| !is_scanned), |it, _| {
            it.step(root, columns.iter().map(|var| it.definitions.expand(&column(*var))).collect(), Fit::Exact)
        })
    }
}

fn is_subquery(operator: &Operator) -> bool {
    matches!(operator.kind, OperatorKind::Subquery { .. })
}

/// Returns all the columns of a scan, if PostgreSQL can pass its rows up as they are.
fn stored(operator: &Operator, wanted: &[Expr]) -> Option<Vec<Expr>> {
    match &operator.kind {
        OperatorKind::Scan(scan) => stored_columns(scan, wanted),
        OperatorKind::Values { source, rows } => Some(first_columns(*source, rows.first()?.len())),
        OperatorKind::CteScan { source, alias, .. } => Some(first_columns(*source, alias.columns.len())),
        OperatorKind::Functions { calls, ordinality, .. } => {
            let columns = tuplock_analyze::deparse::function_columns(calls.iter().map(|it| &it.call), *ordinality);
            Some(columns.map(column).collect())
        }
        _ => None,
    }
}
