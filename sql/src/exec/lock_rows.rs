//! `SELECT ... FOR UPDATE` and the weaker row locks.

use tuplock_base::Result;
use tuplock_types::Datum;

use super::Output;
use super::recheck::Recheck;
use crate::plan::{LockedTable, Operator};
use crate::table::{Latest, Table};

pub async fn run(out: Output<'_>, input: &Operator, locked: &[LockedTable]) -> Result<()> {
    let execution = out.execution;
    let tables = locked.iter().map(|it| Table::open(&execution.backend, &it.relation)).collect::<Result<Vec<_>>>()?;
    execution.backend.xact.writing_command();
    let mut rows = execution.open(input);
    'rows: while rows.next(execution).await? {
        let mut recheck = Recheck::new(execution, input);
        for (table, LockedTable { source, lock, tid, .. }) in tables.iter().zip(locked) {
            let Datum::Tid(tid) = execution.get(*tid) else { continue };
            match table.lock_for_select(execution.view()?, tid, lock.mode, lock.wait).await? {
                Latest::Same => {}
                Latest::Newer(tid) => recheck.substitute(*source, &table.fetch(tid)?),
                Latest::Deleted | Latest::ChangedBySelf | Latest::Busy => continue 'rows,
            }
        }
        if recheck.passes().await? {
            out.emit().await?;
        }
    }
    Ok(())
}
