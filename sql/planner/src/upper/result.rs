//! A query's last steps: the change that it makes, and what it tells the query around it.

use tuplock_analyze::Stop;
use tuplock_base::{Result, error};
use tuplock_catalog::tree::{Action, Expr, Modify, Source};

use super::{Candidate, Candidates, Sorting, Steps, charge};
use crate::cost::Cost;
use crate::outcome::{Choice, ColumnFacts, Outcome};
use crate::search::Keys;
use crate::selectivity::{Relations, Variable};
use crate::{Estimate, Operator, OperatorKind, Spread};

impl Steps<'_> {
    pub(super) fn modify(&self, plans: &Candidates, modify: &Modify, spread: Spread) -> Result<Candidates, Stop> {
        let input = plans
            .cheapest()
            .ok_or_else(|| error!(INTERNAL_ERROR, "could not devise a query plan for the given query"))?;
        let values = match &modify.action {
            Action::Insert(insert, _) => &insert.values.columns[..],
            Action::Update(values) => &values.columns,
            _ => &[],
        };
        let cost: Cost = values.iter().map(|it| self.planner.cost_of(&it.1)).sum();
        let estimate = input.root.estimate.plus(cost, input.root.estimate.rows);
        let estimate =
            Estimate { rows: if self.query.width > 0 { estimate.rows } else { 0.0 }, width: 0.0, ..estimate };
        let sources = [&input.root.sources[..], &modify.results.all()].concat();
        let plan = self.planner.modify(modify.clone(), input.root.clone(), spread)?;
        let mut only = self.candidates();
        only.add(Candidate {
            root: Operator::new(OperatorKind::Modify(Box::new(plan)), sources, estimate).into(),
            order: Keys::new(),
        });
        Ok(only)
    }

    pub(super) fn outcome(
        &self,
        mut plans: Candidates,
        for_operand: Option<&Sorting>,
        ctes: Vec<Source>,
        is_empty: bool,
    ) -> Result<Outcome, Stop> {
        let (query, initial_cost) = (self.query, self.planner.scope.borrow().initial_cost);
        if let Some(cheapest) = plans.cheapest().and_then(|best| plans.all.iter().position(|it| std::ptr::eq(it, best)))
        {
            plans.all[..=cheapest].rotate_right(1);
        }
        let mut sorted = Vec::new();
        for (plan, sorting) in
            plans.all.iter().flat_map(|plan| Some((plan, for_operand.filter(|it| !plan.order.starts_with(&it.keys))?)))
        {
            sorted.extend(self.in_order(&plans, plan, sorting, None)?);
        }
        let choice = |plan: Candidate| {
            let mut root = charge(plan.root, |it| it.plus(Cost { startup: initial_cost, per_row: 0.0 }, 0.0));
            // A function in `FROM` is called again only if its arguments may have changed.
            if query.is_call && query.targets.iter().any(|it| it.expr.is_volatile()) {
                let estimate = root.estimate;
                root = Operator::over(root, estimate, OperatorKind::Materialize);
            }
            if !ctes.is_empty() {
                let estimate = root.estimate;
                root = Operator::over(root, estimate, |input| OperatorKind::With { input, ctes: ctes.clone() });
            }
            let columns = |class: usize| {
                let is_member =
                    |column: &usize| self.level.classes[class].position(&query.targets[*column].expr).is_some();
                (0..query.width)
                    .filter(is_member)
                    .map(|it| query.column(it))
                    .take(if self.level.classes[class].is_volatile { 1 } else { usize::MAX })
                    .collect()
            };
            let order = plan.order.iter().map(|key| (columns(key.class), key.order)).collect();
            Choice { root, order, is_sorted_operand: for_operand.is_some_and(|it| plan.order.starts_with(&it.keys)) }
        };
        let choices: Vec<Choice> = plans.all.into_iter().chain(sorted).map(choice).collect();
        let rows = choices.first().filter(|_| !is_empty).map_or(0.0, |it| it.root.estimate.rows.max(1.0));
        let is_nested = self.planner.scope.borrow().is_nested;
        let has_no_duplicates = query.grouping.is_some() || query.distinct.is_some();
        let exprs = query.columns().iter().map(|it| &it.expr);
        Ok(Outcome {
            choices,
            rows,
            columns: exprs
                .clone()
                .enumerate()
                .filter(|_| is_nested)
                .map(|(column, expr)| self.facts(column, expr))
                .collect(),
            targets: query.targets.len(),
            groups: if for_operand.is_none() || has_no_duplicates || is_empty {
                rows
            } else {
                self.level.groups(exprs, rows)
            },
        })
    }

    /// Statistics pass through a subquery only if it leaves the distribution of the values as it is.
    fn facts(&self, column: usize, expr: &Expr) -> ColumnFacts {
        let (query, level) = (self.query, self.level);
        let relation = expr.as_var().and_then(|var| level.relation_of(var.source));
        let variable = match (&query.distinct, &query.grouping, relation) {
            (Some(keys), ..) => Variable { is_unique: keys[..] == [column], ..Variable::default() },
            (_, Some(it), _) if it.is_written() => Variable {
                is_unique: it.sets.is_none() && it.keys == std::slice::from_ref(expr),
                ..Variable::default()
            },
            (.., Some(relation)) => {
                let own = level.estimator().variable(expr, relation);
                let is_table = level.bases[relation].item.table().is_some();
                Variable { is_unique: own.is_unique && !is_table, index: None, ..own }
            }
            _ => Variable::default(),
        };
        ColumnFacts { variable, width: level.width(expr) }
    }
}
