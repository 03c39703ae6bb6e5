//! `SELECT ... FOR UPDATE` and the weaker row locks.

use tuplock_base::Result;
use tuplock_catalog::{ColumnMap, RelationKind};
use tuplock_planner::{LockedTable, Operator};
use tuplock_types::Datum;

use super::recheck::Recheck;
use super::{Output, catalog_rows};
use crate::table::{Latest, Table};

pub async fn run(out: Output<'_>, input: &Operator, locked: &[LockedTable]) -> Result<()> {
    let execution = out.execution;
    for table in locked {
        if let RelationKind::System(catalog) = table.relation.kind {
            catalog_rows::require_lockable(catalog)?;
        }
    }
    execution.backend.xact.writing_command();
    let mut rows = execution.input(input);
    'rows: while rows.next(execution).await? {
        let mut recheck = Recheck::new(execution, input);
        for LockedTable { source, relation, lock, tid, table, .. } in locked {
            let Datum::Tid(tid) = execution.get(*tid) else { continue };
            if let RelationKind::System(catalog) = relation.kind {
                let locking =
                    catalog_rows::lock(execution, &mut recheck, (catalog, *source, tid), (lock.mode, lock.wait));
                if Box::pin(locking).await?.is_none() {
                    continue 'rows;
                }
                continue;
            }
            let below =
                table.map(|it| execution.backend.catalog().open(execution.get(it).as_oid()).cloned()).transpose()?;
            let mut table = Table::open(&execution.backend, below.as_ref().unwrap_or(relation))?;
            match table.lock_for_select(execution.view()?, tid, lock.mode, lock.wait).await? {
                Latest::Same => {}
                Latest::Newer(tid) => {
                    table.root = below.as_ref().map(|below| ColumnMap::new(relation, below).into());
                    recheck.substitute(*source, &table.fetch(tid)?);
                }
                Latest::Deleted | Latest::ChangedBySelf | Latest::Busy => continue 'rows,
            }
        }
        if recheck.passes().await? {
            out.emit().await?;
        }
    }
    Ok(())
}
