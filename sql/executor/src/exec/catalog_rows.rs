//! `SELECT ... FOR`, `UPDATE`, `DELETE` and `MERGE` on a system catalog.

use std::collections::BTreeSet;
use std::rc::Rc;

use tuplock_backend::catalog_row::{CatalogRow, require_assignable, require_deletable};
use tuplock_base::{Error, Result, Tid, bail};
use tuplock_catalog::declared::DeclaredRelation;
use tuplock_catalog::tree::{MergeCase, Source};
use tuplock_planner::{ActionPlan, Change, ModifyPlan, Program};
use tuplock_storage::{LockStrength, WaitPolicy};
use tuplock_types::Datum;

use super::recheck::Recheck;
use super::{Execution, Output};
use crate::table::RowVersion;

/// Locks a row, and puts it in the frame if it has changed since the snapshot. Returns it, unless it is gone or busy.
pub async fn lock(
    execution: &Rc<Execution>,
    recheck: &mut Recheck<'_>,
    (catalog, source, tid): (&DeclaredRelation, Source, Tid),
    (strength, policy): (LockStrength, WaitPolicy),
) -> Result<Option<Vec<Datum>>> {
    let (backend, view, row) = (&execution.backend, execution.view()?, CatalogRow::at(catalog.oid, tid));
    if !row.lock(backend, strength, policy).await? {
        return Ok(None);
    }
    let latest = row.read(backend, catalog, None)?;
    if latest != row.read(backend, catalog, Some(&view.snapshot))? {
        if !view.follows_updates {
            bail!(SERIALIZATION_FAILURE, "could not serialize access due to concurrent update");
        }
        if let Some(values) = latest.clone() {
            recheck
                .substitute(source, &RowVersion { node: 0, table: catalog.oid, tid, header: None, values, root: None });
        }
    }
    Ok(latest)
}

pub fn require_lockable(catalog: &DeclaredRelation) -> Result<()> {
    CatalogRow::identity(catalog)
        .map(drop)
        .ok_or_else(|| Error::unsupported(format!("locking rows of {}", catalog.name)))
}

/// What to do with a row, and under which conditions.
type Clause<'a> = (&'a [Program], Option<&'a Change>);

fn clauses<'a>(plan: &'a ModifyPlan, catalog: &DeclaredRelation) -> Result<Vec<Clause<'a>>> {
    let refusal = || Error::unsupported(format!("this change of the system relation {}", catalog.name));
    let clauses: Vec<Clause<'a>> = match &plan.action {
        ActionPlan::Change(change) => vec![(&[], Some(change))],
        ActionPlan::Merge { clauses, .. } if clauses.iter().all(|it| it.when == MergeCase::Matched) => {
            clauses.iter().map(|it| (&it.condition[..], it.change.as_ref())).collect()
        }
        _ => return Err(refusal()),
    };
    for change in clauses.iter().filter_map(|it| it.1) {
        match change {
            Change::Update(values) => values.columns.iter().try_for_each(|it| require_assignable(catalog, it.0))?,
            Change::Delete => require_deletable(catalog)?,
            Change::Insert(_) => return Err(refusal()),
        }
    }
    Ok(clauses)
}

async fn choose<'a>(execution: &Rc<Execution>, clauses: &[Clause<'a>]) -> Result<Option<&'a Change>> {
    for (conditions, change) in clauses {
        if execution.passes(conditions).await? {
            return Ok(*change);
        }
    }
    Ok(None)
}

pub async fn modify(out: Output<'_>, plan: &ModifyPlan, catalog: &DeclaredRelation) -> Result<()> {
    let (execution, clauses, mut changed) = (out.execution, clauses(plan, catalog)?, BTreeSet::new());
    let backend = &execution.backend;
    if !backend.catalog().is_superuser(backend.current_user()) {
        bail!(INSUFFICIENT_PRIVILEGE, "permission denied for table {}", catalog.name);
    }
    let mut rows = execution.input(&plan.input);
    while rows.next(execution).await? {
        let Datum::Tid(tid) = execution.get(plan.tid) else { continue };
        let Some(first) = choose(execution, &clauses).await?.filter(|_| changed.insert(tid)) else { continue };
        let (row, mut recheck) = (CatalogRow::at(catalog.oid, tid), Recheck::new(execution, &plan.input));
        let (strength, _held) = match first {
            Change::Delete => (LockStrength::Update, None),
            _ => (LockStrength::NoKeyUpdate, row.hold_still(backend).await?),
        };
        let locked = lock(execution, &mut recheck, (catalog, plan.target, tid), (strength, WaitPolicy::Block)).await?;
        let Some(old) = locked else { continue };
        let (verb, new) = match if recheck.passes().await? { choose(execution, &clauses).await? } else { None } {
            Some(Change::Update(values)) => {
                let mut new = old.clone();
                execution.assign_row(values, &mut new, |column| column).await?;
                row.update(backend, catalog, &new).await?;
                ("UPDATE", row.read(backend, catalog, None)?)
            }
            Some(_) => ("DELETE", row.delete(backend).await.map(|()| None)?),
            None => continue,
        };
        let results = plan.results;
        execution.load_present(results.old, &old);
        execution.load_present(results.row, new.as_ref().unwrap_or(&old));
        execution.load(results.new, new.as_deref().unwrap_or_default());
        execution.fill(results.action, |_| Datum::text(verb));
        out.emit().await?;
    }
    Ok(())
}
