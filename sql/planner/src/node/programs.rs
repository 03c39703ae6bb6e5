//! The expressions that each operator computes.

use crate::*;

impl Operator {
    /// Returns the expressions that it computes itself, apart from its filter.
    pub fn programs(&self) -> Vec<&Program> {
        use OperatorKind::*;
        match &self.kind {
            One | CteScan { .. } | Subquery { .. } | Materialize(_) | SetOperation(_) | With { .. } => Vec::new(),
            Scan(scan) => scan.programs(),
            Append(append) => {
                let pruning = append.pruning.iter().flat_map(|it| &it.values);
                keys(&append.merge_keys).chain(pruning).collect()
            }
            Values { rows, .. } => rows.iter().flatten().collect(),
            Functions { calls, .. } => calls.iter().flat_map(|it| &it.args).collect(),
            SetCalls { calls, wasted, .. } => calls.iter().flat_map(|it| &it.args).chain(wasted).collect(),
            Gate { conditions: all, .. } | Memoize { keys: all, .. } | Unique { keys: all, .. } => all.iter().collect(),
            Join(join) => {
                join.keys.iter().flat_map(|it| [&it.outer, &it.inner, &it.condition]).chain(&join.on).collect()
            }
            Aggregate(plan) => plan.keys.iter().chain(calls(&plan.aggregates)).collect(),
            Window(plan) => {
                let offsets = plan.frame.start.offset.iter().chain(&plan.frame.end.offset);
                let keys = plan.partition_by.iter().chain(&plan.order_by);
                keys.chain(offsets).chain(calls(&plan.calls)).chain(&plan.run_conditions).collect()
            }
            Project { columns, .. } => columns.iter().map(|it| &it.1).collect(),
            Sort { keys: all, .. } => keys(all).collect(),
            LockRows { tables, .. } => tables.iter().flat_map(|it| &it.limit).collect(),
            Limit { offset, count, ties, .. } => offset.iter().chain(count).chain(ties).collect(),
            Modify(plan) => plan.programs(),
        }
    }
}

fn keys(keys: &SortKeys) -> impl Iterator<Item = &Program> {
    keys.iter().map(|(key, _)| key)
}

fn calls(calls: &[AggregatePlan]) -> impl Iterator<Item = &Program> {
    calls.iter().flat_map(|it| it.args.iter().chain(keys(&it.order_by)).chain(&it.filter))
}

impl Scan {
    fn programs(&self) -> Vec<&Program> {
        let mut all: Vec<&Program> = self.conditions.iter().chain(self.key.iter().filter_map(Probe::program)).collect();
        match &self.access {
            Access::Sample(sample) => all.extend(sample.seed.iter().chain([&sample.percent])),
            Access::Tids(probes) => all.extend(probes.iter().filter_map(Probe::program)),
            Access::TidRange(bounds) => all.extend(bounds.iter().map(|it| &it.1)),
            Access::Keys(_, probe) => all.extend(probe.program()),
            _ => {}
        }
        for condition in self.searches().into_iter().flat_map(|it| &it.conditions) {
            match &condition.test {
                KeyTest::Compare(_, value) | KeyTest::Any(_, value) => all.push(value),
                KeyTest::Row(_, values) => all.extend(values.iter().map(|it| &it.1)),
                KeyTest::Null | KeyTest::NotNull => {}
            }
        }
        all
    }
}

impl Probe {
    fn program(&self) -> Option<&Program> {
        if let Probe::Value(program) | Probe::AnyOf(program) = self { Some(program) } else { None }
    }
}

impl ModifyPlan {
    fn programs(&self) -> Vec<&Program> {
        let mut all: Vec<&Program> = self.checks.iter().flat_map(|it| &it.1).chain(&self.view_row).collect();
        all.extend(self.policy_checks.iter().flat_map(|it| &it.condition));
        let mut assignments = Vec::new();
        match &self.action {
            ActionPlan::Change(change) => assignments.extend(change.values()),
            ActionPlan::Upsert(values, on_conflict) => {
                assignments.extend([values].into_iter().chain(on_conflict.update.iter().map(|it| &it.0)));
                all.extend(on_conflict.update.iter().flat_map(|it| &it.1));
            }
            ActionPlan::Merge { matches, clauses } => {
                assignments.extend(clauses.iter().filter_map(|it| it.change.as_ref()?.values()));
                all.extend(clauses.iter().flat_map(|it| &it.condition).chain([matches]));
            }
        }
        for values in assignments {
            all.extend(values.shared.iter().map(|it| &it.1).chain(values.columns.iter().map(|it| &it.1)));
        }
        all
    }
}

impl Change {
    fn values(&self) -> Option<&AssignmentPlan> {
        if let Change::Insert(values) | Change::Update(values) = self { Some(values) } else { None }
    }
}
