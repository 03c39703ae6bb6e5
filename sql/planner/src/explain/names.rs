//! Gives each table of a plan a name of its own. Outer queries choose first, and within one the order is as written.

use std::collections::BTreeMap;
use std::rc::Rc;

use tuplock_analyze::Printer;
use tuplock_catalog::tree::Source;

use crate::{Operator, OperatorKind, Plan};

const VALUES: &str = "*VALUES*";

/// Returns the names, each by the first source of the operator that reads the table.
pub fn of_tables(plan: &Plan, printer: &mut Printer<'_>) -> BTreeMap<Source, Rc<str>> {
    let mut pending: Vec<(usize, &Operator)> = plan.shared.subplans.values().map(|it| (1, &*it.root)).collect();
    pending.push((0, &plan.root));
    let mut wanted = Vec::new();
    while let Some((depth, operator)) = pending.pop() {
        wanted.extend(wanted_name(operator).map(|(source, name)| (depth, source, name)));
        let is_query = matches!(operator.kind, OperatorKind::Subquery { .. } | OperatorKind::SetOperation(_));
        pending.extend(operator.inputs().into_iter().map(|input| (depth + usize::from(is_query), input)));
    }
    wanted.sort();
    // The table that a statement changes is also one that it scans.
    wanted.dedup();
    wanted.into_iter().map(|(_, source, name)| (source, printer.claim_name(name))).collect()
}

fn wanted_name(operator: &Operator) -> Option<(Source, &str)> {
    Some(match &operator.kind {
        OperatorKind::Scan(scan) => (scan.source, scan.alias.as_ref().unwrap_or(&scan.named().name)),
        OperatorKind::Modify(it) => (it.target, it.alias.as_ref().unwrap_or(&it.relation.name)),
        OperatorKind::Values { source, .. } => (*source, VALUES),
        OperatorKind::CteScan { alias, .. }
        | OperatorKind::Subquery { alias, .. }
        | OperatorKind::Functions { alias, .. } => (*operator.sources.first()?, &alias.name),
        _ => return None,
    })
}
