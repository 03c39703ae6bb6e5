//! `UNION`, `INTERSECT` and `EXCEPT`, by a hash table or on sorted rows, and the union that drives a recursive CTE.
//!
//! `UNION ALL` is not here: it is an append, and takes part in the search for joins.

use std::rc::Rc;

use tuplock_analyze::Stop;
use tuplock_base::{Result, error};
use tuplock_catalog::tree::{Alias, Expr, From, Order, Query, SetOperation, SetOperator, Source, Target, Var};
use tuplock_types::Collator;

use super::distinct::neither_sorts_nor_hashes;
use super::{Candidate, Candidates};
use crate::comparison::can_hash_type;
use crate::cost::{self, AggregateCost, Cost};
use crate::outcome::{Choice, ColumnFacts, Demand, Outcome};
use crate::planner::Planner;
use crate::search::{Criterion, Keys, PathKey, Paths};
use crate::{Append, Estimate, Operand, Operator, OperatorKind, SetMethod, SetOperationPlan, SortKeys};

/// A recursive union is taken to run this many rounds, each with this many times the rows that it started from.
const ROUNDS: f64 = 10.0;

struct Side {
    output: Source,
    columns: Vec<Expr>,
    alias: Alias,
    outcome: Outcome,
}

struct Combiner<'a> {
    planner: &'a Planner<'a>,
    source: Source,
    /// The columns of the result.
    columns: Vec<Expr>,
    /// What tells the values of each column apart.
    collators: Vec<Collator>,
    fraction: f64,
    plans: Candidates,
}

impl Planner<'_> {
    pub(crate) fn set_operation(&self, operation: SetOperation, fraction: f64) -> Result<Outcome, Stop> {
        let SetOperation { source, operator, all, left, right } = operation;
        let column = |(column, it): (usize, &Target)| Expr::var(Var { source, column }, it.expr.ty, it.expr.typmod);
        let columns = left.columns().iter().enumerate().map(column).collect();
        let collator = |it: &Target| it.expr.collator().unwrap_or_else(|| Collator::of_type(it.expr.ty));
        let collators = left.columns().iter().map(collator).collect();
        let mut combiner = Combiner {
            planner: self,
            source,
            columns,
            collators,
            fraction,
            plans: Paths::new([fraction > 0.0, false]),
        };
        let sides = match operator {
            SetOperator::Union => combiner.union([left, right])?,
            SetOperator::RecursiveUnion { cte } => combiner.recursive_union([left, right], cte, all)?,
            SetOperator::Intersect | SetOperator::Except => {
                combiner.intersect_or_except([left, right], operator, all)?
            }
        };
        let Combiner { columns, plans, .. } = combiner;
        let cheapest =
            plans.cheapest().ok_or_else(|| neither_sorts_nor_hashes(&format!("{operator:?}").to_uppercase()))?;
        let choice = |plan: &Candidate| {
            let order = plan.order.iter().map(|key| (vec![columns[key.class].clone()], key.order)).collect();
            Choice { root: plan.root.clone(), order, is_sorted_operand: !plan.order.is_empty() }
        };
        let others = plans.all.iter().filter(|it| !std::ptr::eq(*it, cheapest));
        let facts = |it: &ColumnFacts| ColumnFacts { variable: Default::default(), width: it.width };
        Ok(Outcome {
            choices: [cheapest].into_iter().chain(others).map(choice).collect(),
            rows: cheapest.root.estimate.rows.max(1.0),
            columns: sides[0].outcome.columns.iter().map(facts).collect(),
            targets: columns.len(),
            groups: cheapest.root.estimate.rows,
        })
    }
}

impl Side {
    fn cheapest(&self) -> Rc<Operator> {
        self.scan(&self.outcome.choices[0])
    }

    fn sorted(&self) -> Option<Rc<Operator>> {
        let sorted = self.outcome.choices.iter().filter(|it| it.is_sorted_operand);
        sorted.min_by(|a, b| Criterion::Total.compare(&a.root.estimate, &b.root.estimate)).map(|it| self.scan(it))
    }

    fn scan(&self, choice: &Choice) -> Rc<Operator> {
        let kind = OperatorKind::Subquery {
            input: choice.root.clone(),
            alias: self.alias.clone(),
            targets: self.outcome.targets,
        };
        let columns = Some(self.columns.iter().filter_map(Expr::as_var).collect());
        Operator { columns, ..Operator::new(kind, vec![self.output], choice.root.estimate) }.into()
    }
}

impl Combiner<'_> {
    fn side(&self, query: Query, number: usize, is_operand: bool) -> Result<Side, Stop> {
        let (output, columns) = (query.output, (0..query.width).map(|it| query.column(it)).collect());
        let alias = Alias { name: format!("*SELECT* {number}"), columns: Vec::new() };
        self.planner.names.borrow_mut().push((output, alias.name.clone()));
        let outcome =
            self.planner.query(query, &Demand { fraction: self.fraction, is_operand, ..Demand::default() })?;
        Ok(Side { output, columns, alias, outcome })
    }

    fn can_sort(&self) -> bool {
        self.columns.iter().all(|it| it.ty.has_ordering())
    }

    fn can_hash(&self) -> bool {
        self.columns.iter().all(|it| can_hash_type(it.ty))
    }

    /// The class of each key is only the position of its column.
    fn order(&self) -> Keys {
        (0..self.columns.len()).map(|class| PathKey { class, order: Order::ASCENDING }).collect()
    }

    fn union(&mut self, [left, right]: [Query; 2]) -> Result<Vec<Side>, Stop> {
        let (planner, settings) = (self.planner, &self.planner.settings);
        let (mut pending, mut sides) = (vec![right, left], Vec::new());
        while let Some(mut query) = pending.pop() {
            // The duplicates of a union below go anyway.
            let is_bare = query.is_simple()
                && query.filter.is_none()
                && query.targets.iter().all(|it| it.expr.as_var().is_some());
            match query.from.take() {
                From::SetOperation(it) if is_bare && it.operator == SetOperator::Union => {
                    pending.extend([it.right, it.left])
                }
                from => sides.push(self.side(Query { from, ..query }, sides.len() + 1, true)?),
            }
        }
        let keys = planner.programs(self.columns.clone())?;
        let sort: SortKeys = keys.iter().map(|it| (it.clone(), Order::ASCENDING)).collect();
        let append = self.append(&sides, sides.iter().map(Side::cheapest).collect(), Vec::new())?;
        let rows = append.estimate.rows;
        if self.can_hash() {
            let estimate = cost::hash_grouped(settings, append.estimate, keys.len(), rows, &AggregateCost::default());
            self.plans.add(Candidate {
                root: Operator::hashed_unique(append.clone(), keys.clone(), estimate),
                order: Keys::new(),
            });
        }
        if self.can_sort() {
            let estimate = cost::sorted(settings, append.estimate, None);
            let sorted = if sort.is_empty() { append } else { Operator::sort(append, sort.clone(), (estimate, 0)) };
            let members = sides.iter().map(Side::sorted).collect::<Option<Vec<_>>>().filter(|_| !sort.is_empty());
            for input in [sorted].into_iter().chain(members.map(|it| self.append(&sides, it, sort)).transpose()?) {
                let estimate = input.estimate.plus(Cost::per_row(settings.cpu_operator_cost * keys.len() as f64), rows);
                let root = Operator::over(input, estimate, |input| OperatorKind::Unique { input, keys: keys.clone() });
                self.plans.add(Candidate { root, order: self.order() });
            }
        }
        Ok(sides)
    }

    fn append(&self, sides: &[Side], inputs: Vec<Rc<Operator>>, merge_keys: SortKeys) -> Result<Rc<Operator>, Stop> {
        let estimates: Vec<Estimate> = inputs.iter().map(|it| it.estimate).collect();
        let member = |((side, input), estimate): ((&Side, _), &Estimate)| {
            let mapped = self.planner.project_at(
                input,
                self.source,
                side.columns.iter().cloned().enumerate().collect(),
                *estimate,
            )?;
            Ok(Rc::new(Operator { sources: vec![self.source], ..mapped }))
        };
        let members = sides.iter().zip(inputs).zip(&estimates).map(member).collect::<Result<_, Stop>>()?;
        let estimate =
            cost::appended(&self.planner.settings, &estimates, !merge_keys.is_empty(), !merge_keys.is_empty());
        let kind = OperatorKind::Append(Append { members, merge_keys, pruning: None, is_union: true });
        let columns = Some(self.columns.iter().filter_map(Expr::as_var).collect());
        Ok(Operator { columns, ..Operator::new(kind, vec![self.source], estimate) }.into())
    }

    fn add(
        &mut self,
        sides: &[Side; 2],
        roots: [Rc<Operator>; 2],
        how: (SetOperator, bool, SetMethod),
        estimate: Estimate,
    ) {
        let ([left, right], (operator, all, method)) = (roots, how);
        let operand = |root, side: &Side| Operand { root, output: self.planner.slots(side.output, side.columns.len()) };
        let order = if matches!(method, SetMethod::Sorted) { self.order() } else { Keys::new() };
        let (left, right) = (operand(left, &sides[0]), operand(right, &sides[1]));
        let mut collators = self.collators.clone();
        if collators.iter().all(|it| it.is_natural()) {
            collators.clear();
        }
        let plan = SetOperationPlan { source: self.source, operator, all, left, right, method, collators };
        let kind = OperatorKind::SetOperation(plan);
        self.plans.add(Candidate { root: Operator::new(kind, vec![self.source], estimate).into(), order });
    }

    fn recursive_union(&mut self, [left, right]: [Query; 2], cte: Source, all: bool) -> Result<Vec<Side>, Stop> {
        let left = self.side(left, 1, false)?;
        let columns = left
            .outcome
            .columns
            .iter()
            .map(|it| ColumnFacts { variable: Default::default(), width: it.width })
            .collect();
        let rows = ROUNDS * left.outcome.rows;
        self.planner
            .add_cte(cte, Outcome { choices: Vec::new(), rows, columns, targets: self.columns.len(), groups: rows });
        let sides = [left, self.side(right, 2, false)?];
        if !all && !self.columns.iter().all(|it| it.ty.is_hashable()) {
            let error = error!(FEATURE_NOT_SUPPORTED, "could not implement recursive UNION");
            return Err(error.detail("All column datatypes must be hashable.").into());
        }
        let roots = sides.each_ref().map(Side::cheapest);
        let (first, round) = (roots[0].estimate, roots[1].estimate);
        let rows = first.rows + ROUNDS * round.rows;
        let cost = first.cost + ROUNDS * round.cost + self.planner.settings.cpu_tuple_cost * rows;
        let estimate = Estimate {
            rows,
            cost,
            width: first.width.max(round.width),
            disabled: first.disabled + round.disabled,
            ..first
        };
        self.add(
            &sides,
            roots,
            (SetOperator::RecursiveUnion { cte }, all, SetMethod::Hashed { groups: rows }),
            estimate,
        );
        Ok(sides.into())
    }

    fn intersect_or_except(
        &mut self,
        [left, right]: [Query; 2],
        operator: SetOperator,
        all: bool,
    ) -> Result<Vec<Side>, Stop> {
        let settings = &self.planner.settings;
        self.fraction = 0.0;
        let mut sides = [self.side(left, 1, true)?, self.side(right, 2, true)?];
        // The hash table has the groups of the left side.
        if operator == SetOperator::Intersect && sides[0].outcome.groups > sides[1].outcome.groups {
            sides.reverse();
        }
        let (groups, rows) = (sides[0].outcome.groups.max(1.0), sides.each_ref().map(|it| it.outcome.rows.max(1.0)));
        let yielded = match operator {
            _ if !all => groups,
            SetOperator::Intersect => rows[0].min(rows[1]),
            _ => rows[0],
        };
        let comparing = settings.cpu_operator_cost * (rows[0] + rows[1]) * self.columns.len() as f64;
        let both = |[left, right]: &[Rc<Operator>; 2]| {
            let (left, right) = (left.estimate, right.estimate);
            let cost = left.cost + right.cost + comparing + settings.cpu_operator_cost * yielded;
            Estimate {
                rows: yielded,
                width: left.width,
                startup: left.startup + right.startup,
                cost,
                disabled: left.disabled + right.disabled,
            }
        };
        if self.can_hash() {
            let roots = sides.each_ref().map(Side::cheapest);
            let estimate =
                Estimate { startup: both(&roots).cost - settings.cpu_operator_cost * yielded, ..both(&roots) };
            let fits = (cost::aligned(estimate.width) + 16.0) * groups <= cost::hash_memory(settings);
            self.add(
                &sides,
                roots,
                (operator, all, SetMethod::Hashed { groups }),
                estimate.unless(settings.enable_hashagg).unless(fits),
            );
        }
        // The sides are sorted by their values, which is of no use where sort keys tell rows apart.
        if let [Some(left), Some(right)] = sides.each_ref().map(Side::sorted)
            && self.collators.iter().all(|it| it.is_natural())
        {
            let roots = [left, right];
            let estimate = both(&roots);
            self.add(&sides, roots, (operator, all, SetMethod::Sorted), estimate);
        }
        Ok(sides.into())
    }
}
