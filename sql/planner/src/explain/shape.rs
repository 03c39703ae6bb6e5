//! Finds the nodes that PostgreSQL would have for a plan's operators.
//!
//! It goes from the top down, and tells each operator which targets are wanted of it. Most of PostgreSQL's nodes can
//! compute any target. The others pass the list on, or get a `Result` above them.

use tuplock_catalog::tree::{Expr, ExprKind, Form, Source, Var};
use tuplock_types::Coercion;

use super::Meters;
use super::columns::leaf;
use super::step::{Step, first_child};
use super::targets::{Definitions, add, are_own_columns, column, first_columns, spine, var_at};
use super::written::Written;
use crate::{Aggregation, Append, Operand, Operator, OperatorKind, Program, Shared, Slot};

/// Whether a node may yield more than the targets that are wanted of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    Exact,
    /// They are exactly the query's targets, and some of those are hidden from its result.
    WithHidden,
    Loose,
}

pub struct Shaper<'a> {
    pub shared: &'a Shared,
    meters: &'a Meters,
    pub written: &'a Written<'a>,
    pub definitions: Definitions<'a>,
    /// All the targets of the current query, with those that only its own clauses need.
    pub targets: Vec<Expr>,
    /// The columns that only the actions of a `MERGE` read. PostgreSQL fetches its row again for those.
    pub fetched: Vec<Expr>,
    /// The targets that find a row among the children of a table. They follow all other columns.
    pub late: Vec<Expr>,
    /// The source of the `Append` whose members are being built.
    appended: Option<Source>,
}

pub fn rank(shared: &Shared, source: Source) -> usize {
    shared.names.iter().position(|it| it.0 == source).unwrap_or(shared.names.len() + source.0 as usize)
}

impl<'a> Shaper<'a> {
    pub fn new(shared: &'a Shared, meters: &'a Meters, written: &'a Written<'a>) -> Shaper<'a> {
        Shaper {
            shared,
            meters,
            written,
            definitions: Definitions::new(written),
            targets: Vec::new(),
            fetched: Vec::new(),
            late: Vec::new(),
            appended: None,
        }
    }

    pub fn rank(&self, source: Source) -> usize {
        rank(self.shared, source)
    }

    /// Returns the steps of a query. A bare set operation has no projection, but only `width` columns.
    pub fn query(&mut self, root: &'a Operator, output: Source, width: usize) -> Step<'a> {
        let outer = std::mem::take(&mut self.targets);
        let mut step = self.with_columns(root, Some(output), |it, columns| {
            it.targets = columns.iter().map(|var| it.definitions.expand(&column(*var))).collect();
            if columns.is_empty() && root.sources.contains(&output) {
                it.targets = first_columns(output, width);
            }
            let shown = it.written.queries.get(&output).map_or(it.targets.len(), |query| query.width);
            it.add_hidden_targets(root);
            it.step(root, it.targets.clone(), if it.targets.len() > shown { Fit::WithHidden } else { Fit::Exact })
        });
        self.targets = outer;
        step.queries.push(output);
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
                OperatorKind::Aggregate(Aggregation { sets: Some(sets), keys, .. }) => aliases.extend(
                    keys.iter().enumerate().map(|(position, key)| (sets.key(position), key.expr.without_sort_key())),
                ),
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

    pub fn projected(&self, operator: &Operator, columns: &'a [(Slot, Program)]) -> Vec<(Var, &'a Expr)> {
        let var = |slot: Slot| var_at(&self.shared.layout, *operator.sources.last()?, slot);
        columns.iter().filter_map(|(slot, program)| Some((var(*slot)?, &program.expr))).collect()
    }

    pub fn keys<'p>(&self, keys: impl IntoIterator<Item = &'p Program>) -> Vec<Expr> {
        keys.into_iter().map(|key| self.definitions.key(&key.expr)).collect()
    }

    pub fn step(&mut self, operator: &'a Operator, mut wanted: Vec<Expr>, fit: Fit) -> Step<'a> {
        use OperatorKind::*;
        let (input, keys) = match &operator.kind {
            With { input, .. } => return self.step(input, wanted, fit),
            Project { input, columns } => return self.project(operator, input, columns, wanted, fit),
            // A lone child is still below an `Append` when PostgreSQL decides who computes the targets.
            Scan(scan)
                if scan.root.is_some() && self.appended != Some(scan.source) && !scan.named().is_partitioned() =>
            {
                return leaf(operator, self.appendable(operator, &wanted), fit).projected(wanted);
            }
            One | Scan(_) | Values { .. } | Functions { .. } | CteScan { .. } => return leaf(operator, wanted, fit),
            Subquery { input, targets, .. }
                if self.written.queries.get(&operator.sources[0]).is_some_and(|it| it.is_call) =>
            {
                let is_stored = fit == Fit::Loose && are_own_columns(&wanted, operator);
                let targets = if is_stored { first_columns(operator.sources[0], *targets) } else { wanted };
                return Step {
                    keys: single_call(input).into_iter().cloned().collect(),
                    ..Step::new(operator, targets, Vec::new())
                };
            }
            Subquery { input, alias, targets } => {
                let input = self.query(input, operator.sources[0], *targets);
                if self.written.is_cast_operand(operator.sources[0]) {
                    return cast_operand(operator, input, wanted);
                }
                return subquery(operator, &alias.name, input, wanted, fit);
            }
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
                let input = self.step(input, self.needed(input, &wanted), Fit::Loose);
                return Step::new(operator, wanted, vec![input]);
            }
            Join(join) => return self.join(operator, join, wanted),
            Aggregate(aggregation) => return self.aggregate(operator, aggregation, wanted, fit),
            Window(plan) => return self.window(operator, plan, wanted),
            SetCalls { input, calls, .. } => return self.set_calls(operator, input, calls, wanted),
            Modify(modify) => {
                self.targets = self.change_targets(modify, &wanted);
                let input = self.step(&modify.input, self.targets.clone(), Fit::Exact);
                return Step::new(operator, wanted, vec![input]);
            }
            Sort { input, keys, .. } => (input, self.keys(keys.iter().map(|it| &it.0))),
            Unique { input, keys } => (input, self.keys(keys)),
            Materialize(input) | Memoize { input, .. } | LockRows { input, .. } | Limit { input, .. } => {
                (input, Vec::new())
            }
        };
        add(&mut wanted, keys.clone());
        let input = self.step(input, wanted.clone(), if fit == Fit::Loose { Fit::Exact } else { fit });
        Step { keys, ..Step::new(operator, wanted, vec![input]) }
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
        // The only member of a union has no `Append` above it.
        if !columns.is_empty() && operator.sources.len() == 1 && !input.sources.is_empty() && !self.is_output(operator)
        {
            let passed = self.appendable(operator, &wanted);
            let step = self.member(operator, operator.sources[0], &passed);
            return if passed == wanted { step } else { step.projected(wanted) };
        }
        if !matches!(input.kind, Sort { .. } | Unique { .. } | Limit { .. } | LockRows { .. } | Materialize(_)) {
            return self.step(input, wanted, fit).with(operator);
        }
        let own: Vec<Expr> = columns.iter().map(|it| self.definitions.expand(&column(it.0))).collect();
        let is_computed = |it: &Expr| own.contains(it) && !are_own_columns(std::slice::from_ref(it), input);
        let (computed, mut passed): (Vec<Expr>, Vec<Expr>) = wanted.iter().cloned().partition(is_computed);
        add(&mut passed, self.definitions.operands(&computed, input, &self.computed(input)));
        self.step(input, passed, Fit::Exact).projected(wanted).with(operator)
    }

    /// Returns whether an operator is a projection whose columns stand for their expressions at present.
    pub fn is_output(&self, operator: &Operator) -> bool {
        let is_named = |source: &Source| self.definitions.aliases.keys().any(|it| it.0 == *source);
        matches!(operator.kind, OperatorKind::Project { .. }) && operator.sources.last().is_some_and(is_named)
    }

    /// An `Append` computes nothing, so this returns the columns to ask of it.
    fn appendable(&self, operator: &Operator, wanted: &[Expr]) -> Vec<Expr> {
        let is_own = |source: Source| operator.sources.contains(&source);
        let is_passed =
            |it: &Expr| it.as_var().map(|var| var.source).or_else(|| self.written.whole_row(it)).is_some_and(is_own);
        if wanted.iter().all(is_passed) { wanted.into() } else { self.definitions.operands(wanted, operator, &[]) }
    }

    fn append(&mut self, operator: &'a Operator, append: &'a Append, wanted: Vec<Expr>) -> Step<'a> {
        let keys = self.keys(append.merge_keys.iter().map(|it| &it.0));
        // Only the partitions of a table compute the targets of the query themselves.
        let is_partitioned = first_child(operator).is_some_and(|it| it.named().is_partitioned());
        let mut targets = if is_partitioned { wanted.clone() } else { self.appendable(operator, &wanted) };
        let is_projected = targets != wanted;
        add(&mut targets, keys.clone());
        let kept = self.meters.members_of(append).into_iter();
        let members = kept.map(|it| self.member(&append.members[it], operator.sources[0], &targets)).collect();
        let step = Step { keys, ..Step::new(operator, targets, members) };
        if is_projected { step.projected(wanted) } else { step }
    }

    fn member(&mut self, member: &'a Operator, source: Source, targets: &[Expr]) -> Step<'a> {
        let scanned = spine(member).last().and_then(|it| it.sources.first().copied());
        let outer = std::mem::replace(&mut self.appended, scanned);
        let step = self.with_columns(member, Some(source), |it, _| {
            it.step(member, targets.iter().map(|target| it.definitions.expand(target)).collect(), Fit::Exact)
        });
        self.appended = outer;
        step
    }

    fn operand(&mut self, Operand { root, output }: &'a Operand) -> Step<'a> {
        let var = |slot: &Slot| root.sources.iter().find_map(|source| var_at(&self.shared.layout, *source, *slot));
        self.step(root, output.iter().filter_map(var).map(column).collect(), Fit::Exact)
    }
}

/// Returns the call that a subquery stands for, which is a function in `FROM` that yields one row.
fn single_call(query: &Operator) -> Option<&Expr> {
    let own = if let OperatorKind::Project { columns, .. } = &query.kind { columns.first() } else { None };
    query.inputs().first().and_then(|input| single_call(input)).or(own.map(|it| &it.1.expr))
}

/// PostgreSQL leaves out the scan of a subquery if that would only pass on its rows.
fn subquery<'a>(operator: &'a Operator, name: &'a str, mut input: Step<'a>, wanted: Vec<Expr>, fit: Fit) -> Step<'a> {
    let source = operator.sources[0];
    let all = first_columns(source, input.targets.len());
    let targets = if fit == Fit::Loose && are_own_columns(&wanted, operator) { all.clone() } else { wanted };
    let is_same = |(position, target): (usize, &Expr)| match target.kind {
        ExprKind::Const(_) => *target == input.targets[position],
        _ => *target == all[position],
    };
    let is_trivial = operator.filter.is_empty() && fit != Fit::WithHidden && targets.len() == all.len();
    if !is_trivial || !targets.iter().enumerate().all(is_same) {
        return Step::new(operator, targets, vec![input]);
    }
    input.subqueries.push((source, name));
    input
}

/// PostgreSQL casts the columns of a set operation's side to the common types in a scan above that side.
fn cast_operand<'a>(operator: &'a Operator, mut input: Step<'a>, mut targets: Vec<Expr>) -> Step<'a> {
    for target in &mut targets {
        let Some(var) = target.as_var().filter(|it| it.source == operator.sources[0]) else { continue };
        let Some(own) = input.targets.get(var.column).cloned() else { continue };
        if let (ExprKind::Apply(form @ Form::Cast(Coercion::Implicit), _), [value]) = (&own.kind, own.args()) {
            *target = Expr::apply(form.clone(), vec![Expr::var(var, value.ty, value.typmod)], own.ty);
            input.replace(&own, &value.as_var().map_or_else(|| value.clone(), column));
        } else if own.as_const().is_some() {
            *target = own;
        }
    }
    Step::new(operator, targets, vec![input])
}
