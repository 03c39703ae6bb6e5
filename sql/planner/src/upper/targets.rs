//! Computes a query's targets, its sets, and its volatile keys.

use super::{Steps, evaluation};
use crate::cost::Cost;
use crate::selectivity::{self, clamp_rows};
use crate::{Estimate, Operator, OperatorKind};
use std::rc::Rc;
use tuplock_analyze::Stop;
use tuplock_base::Result;
use tuplock_catalog::tree::{Expr, SetCall, Source};

impl Steps<'_> {
    /// Computes the volatile keys of the grouping, or else those of the windows.
    pub(super) fn with_keys(&self, input: Rc<Operator>, for_grouping: bool) -> Result<Rc<Operator>, Stop> {
        let mut keys = self.early_keys.iter().filter(|it| it.is_for_grouping == for_grouping);
        keys.try_fold(input, |input, key| self.planner.project(input, key.source, vec![(0, key.expr.clone())]))
    }

    /// Computes some of the targets, after the sets that they read.
    pub(super) fn with_targets(
        &self,
        input: Rc<Operator>,
        calls: &[Vec<SetCall>],
        targets: &[usize],
    ) -> Result<Rc<Operator>, Stop> {
        let columns: Vec<(usize, Expr)> =
            targets.iter().map(|it| (*it, self.query.targets[*it].expr.clone())).collect();
        let wasted = if calls.is_empty() {
            Vec::new()
        } else {
            evaluation::wasted_by_sets(columns.iter().map(|it| &it.1), calls)
        };
        let earlier = if input.sources.contains(&self.query.output) { input.estimate.width } else { 0.0 };
        let input = self.with_sets(input, calls, wasted)?;
        if columns.is_empty() {
            return Ok(input);
        }
        let cost: Cost = columns.iter().map(|it| self.planner.cost_of(&it.1)).sum();
        let width = earlier + columns.iter().map(|it| self.level.width(&it.1)).sum::<f64>();
        let estimate = Estimate { width, ..input.estimate.plus(cost, input.estimate.rows) };
        Ok(self.planner.project_at(input, self.query.output, columns, estimate)?.into())
    }

    pub(super) fn with_sets(
        &self,
        mut input: Rc<Operator>,
        levels: &[Vec<SetCall>],
        mut wasted: Vec<Expr>,
    ) -> Result<Rc<Operator>, Stop> {
        let (planner, per_row) = (self.planner, self.level.settings.cpu_tuple_cost);
        for (position, calls) in levels.iter().enumerate() {
            let each =
                calls.iter().map(|it| selectivity::rows_of_call(&self.level.estimator(), it)).fold(1.0, f64::max);
            let cost = calls.iter().map(|it| planner.cost_of_call(it)).sum::<Cost>()
                + Cost::per_row(per_row * (1.0 + each) / 2.0);
            let estimate = Estimate {
                rows: clamp_rows(input.estimate.rows * each),
                ..input.estimate.plus(cost, input.estimate.rows)
            };
            let sources = input.sources.iter().copied().chain(calls.iter().map(|call| call.source)).collect();
            let wasted = planner.programs(if position + 1 == levels.len() {
                std::mem::take(&mut wasted)
            } else {
                Vec::new()
            })?;
            input = Operator::new(
                OperatorKind::SetCalls { input, calls: planner.set_calls(calls.clone())?, wasted },
                sources,
                estimate,
            )
            .into();
        }
        Ok(input)
    }
}

/// Returns the levels of calls that are among `early`, and those of the others.
pub fn split_calls(levels: &[Vec<SetCall>], early: &[Source]) -> (Vec<Vec<SetCall>>, Vec<Vec<SetCall>>) {
    let some = |is_early: bool| {
        let level = |calls: &Vec<SetCall>| {
            calls.iter().filter(|it| early.contains(&it.source) == is_early).cloned().collect::<Vec<_>>()
        };
        levels.iter().map(level).filter(|it| !it.is_empty()).collect()
    };
    (some(true), some(false))
}
