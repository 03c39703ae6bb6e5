//! What a statement does to each table that it changes, worked out once for all its executions.

use std::collections::BTreeMap;

use tuplock_backend::Backend;
use tuplock_base::{Result, error};
use tuplock_catalog::tree::Source;
use tuplock_planner::{ModifyPlan, Operator, OperatorKind, Plan};

use crate::table::WritePlan;

#[derive(Default)]
pub struct Targets(BTreeMap<Source, WritePlan>);

impl Targets {
    pub fn of(backend: &Backend, plan: &Plan) -> Result<Targets> {
        let mut targets = Targets::default();
        let mut pending: Vec<&Operator> =
            plan.shared.subplans.values().map(|it| &*it.root).chain([&*plan.root]).collect();
        while let Some(operator) = pending.pop() {
            if let OperatorKind::Modify(modify) = &operator.kind
                && !matches!(modify.relation.kind, tuplock_catalog::RelationKind::System(_))
            {
                let plan = WritePlan::new(backend, &modify.relation)?.for_action(&modify.action);
                backend.catalog().require_replicable(&plan.relation, &plan.events)?;
                targets.0.insert(modify.target, plan);
            }
            pending.extend(operator.inputs());
        }
        Ok(targets)
    }

    pub fn get<'a>(targets: Option<&'a Targets>, modify: &ModifyPlan) -> Result<&'a WritePlan> {
        targets.and_then(|it| it.0.get(&modify.target)).ok_or_else(|| error!(INTERNAL_ERROR, "a change has no target"))
    }
}
