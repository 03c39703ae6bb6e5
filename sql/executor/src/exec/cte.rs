//! Common table expressions. A CTE runs again only if something that it reads of an outer query has moved on.

use std::rc::Rc;

use tuplock_base::{Result, error};
use tuplock_catalog::tree::Source;
use tuplock_planner::{Operator, SubplanUse};

use super::materialize::Store;
use super::{Bound, Output};

pub async fn with(out: Output<'_>, input: &Operator, sources: &[Source], bound: Bound) -> Result<()> {
    let execution = out.execution;
    let mut modifying = Vec::new();
    for source in sources {
        let subplan = &execution.shared.subplans[source];
        let start = || Rc::new(Store::new(execution, &subplan.root, subplan.output.clone()));
        let cte = execution.ctes.borrow_mut().entry(*source).or_insert_with(start).clone();
        if matches!(subplan.role, SubplanUse::Cte { modifies: true, .. }) {
            modifying.push(cte);
        }
    }
    out.forward(execution.open_bounded(input, bound)).await?;
    // Changes are made whether or not they are read. PostgreSQL finishes the last one first.
    for cte in modifying.into_iter().rev() {
        while cte.grow().await? {}
    }
    Ok(())
}

pub async fn scan(out: Output<'_>, source: Source, of: Source) -> Result<()> {
    let cte = out.execution.ctes.borrow().get(&of).cloned();
    let cte = cte.ok_or_else(|| error!(INTERNAL_ERROR, "could not find the rows of a CTE"))?;
    cte.scan(out, |row| out.execution.load_present(source, row)).await
}
