//! The steps for windows and grouping sets.

use tuplock_base::Result;
use tuplock_catalog::tree::{AggregateCall, GroupingSets, Routine};
use tuplock_types::{Builtin, WindowKind};

use super::describe::Describer;
use super::step::{Detail, Step};
use crate::{Program, WindowPlan};

impl<'a> Describer<'a> {
    pub fn window(&mut self, plan: &'a WindowPlan) -> Result<Step> {
        let WindowPlan { input, window, partition_by, order_by, calls, .. } = plan;
        let mut step = self.over("WindowAgg", input)?;
        self.visit(calls.iter().flat_map(|it| it.args.iter().chain(&it.filter)), &mut step)?;
        let mut parts = Vec::new();
        for (words, keys) in [("PARTITION BY", partition_by), ("ORDER BY", order_by)] {
            self.visit(keys, &mut step)?;
            let keys: Vec<String> = keys.iter().map(|key| self.key_text(key)).collect::<Result<_>>()?;
            parts.extend((!keys.is_empty()).then(|| format!("{words} {}", keys.join(", "))));
        }
        // PostgreSQL gives the cheapest frame to functions that only count rows.
        if window.calls.iter().all(is_ranking) {
            parts.push("ROWS UNBOUNDED PRECEDING".into());
        } else if let Some(frame) = &window.frame {
            parts.push(self.printer.frame_text(frame)?);
        }
        self.windows += usize::from(window.name.is_none());
        let name = window.name.clone().unwrap_or_else(|| format!("w{}", self.windows));
        step.details.push(("Window", Detail::One(format!("{name} AS ({})", parts.join(" ")))));
        self.printer.define_window(window, &[], Some(&name));
        Ok(step)
    }

    pub fn grouping_sets(&mut self, mut step: Step, sets: &'a GroupingSets, keys: &'a [Program]) -> Result<Step> {
        self.visit(keys, &mut step)?;
        self.printer.define_grouping_sets(sets, &keys.iter().map(|key| &key.expr).collect::<Vec<_>>());
        let (hashed, totals): (Vec<_>, Vec<_>) = sets.sets.iter().partition(|set| !set.is_empty());
        for set in &hashed {
            let keys = set.iter().map(|key| self.text(&keys[*key].expr, &[])).collect::<Result<_>>()?;
            step.details.push((if sets.sets.len() == 1 { "Group Key" } else { "Hash Key" }, Detail::List(keys)));
        }
        step.details.extend(totals.iter().map(|_| ("Group Key", Detail::One("()".into()))));
        Ok(match (hashed.is_empty(), totals.is_empty()) {
            (true, _) => step.variant("Aggregate", "Strategy", "Plain"),
            (_, true) => step.variant("HashAggregate", "Strategy", "Hashed"),
            _ => step.variant("MixedAggregate", "Strategy", "Mixed"),
        })
    }
}

fn is_ranking(call: &AggregateCall) -> bool {
    let Routine::Builtin(Builtin::Window(function)) = call.routine else { return false };
    !function.kind.reads_frame() && !matches!(function.kind, WindowKind::Lag | WindowKind::Lead)
}
