//! How a locking clause reaches the tables that it is about.

use tuplock_base::{Result, bail};
use tuplock_storage::{LockStrength, WaitPolicy};

use super::{From, Query};
use crate::locks;
use crate::privileges::Privileges;

/// `FOR UPDATE` and its kin.
#[derive(Clone, Copy, PartialEq)]
pub struct RowLock {
    pub mode: LockStrength,
    pub wait: WaitPolicy,
    /// The rows of a join are locked in this order.
    pub rank: u32,
}

impl RowLock {
    pub fn clause(self) -> &'static str {
        self.statement().trim_start_matches("SELECT ")
    }

    pub fn statement(self) -> &'static str {
        match self.mode {
            LockStrength::KeyShare => "SELECT FOR KEY SHARE",
            LockStrength::Share => "SELECT FOR SHARE",
            LockStrength::NoKeyUpdate => "SELECT FOR NO KEY UPDATE",
            LockStrength::Update => "SELECT FOR UPDATE",
        }
    }

    /// Two clauses on one table act as one, with the stronger lock and the less patient wait policy.
    fn merge(self, other: Option<RowLock>) -> RowLock {
        let Some(other) = other else { return self };
        RowLock { mode: self.mode.max(other.mode), wait: self.wait.max(other.wait), rank: self.rank.min(other.rank) }
    }
}

impl Query {
    /// Fails unless each row of the query stands for one row of each table.
    pub fn require_lockable(&self, lock: RowLock) -> Result<()> {
        let obstacle = match &self.grouping {
            _ if matches!(self.from, From::SetOperation(_)) => "UNION/INTERSECT/EXCEPT",
            _ if self.distinct.is_some() => "DISTINCT clause",
            Some(grouping) if grouping.is_written() => "GROUP BY clause",
            Some(grouping) if grouping.having.is_some() => "HAVING clause",
            Some(_) => "aggregate functions",
            None if self.calls_windows() => "window functions",
            None if !self.set_calls.is_empty() => "set-returning functions in the target list",
            None => return Ok(()),
        };
        bail!(FEATURE_NOT_SUPPORTED, "{} is not allowed with {obstacle}", lock.clause())
    }

    pub fn lock_rows(&mut self, lock: &mut RowLock) -> Result<()> {
        self.require_lockable(*lock)?;
        self.from.lock_rows(lock)
    }
}

impl From {
    /// Marks every table here and in the subqueries here. Rows of functions and CTEs are not locked.
    pub fn lock_rows(&mut self, lock: &mut RowLock) -> Result<()> {
        match self {
            From::Table(table) => {
                table.row_lock = Some(lock.merge(table.row_lock));
                table.mode = locks::SELECT_FOR;
                table.privileges = table.privileges | Privileges::UPDATE;
                lock.rank += 1;
                Ok(())
            }
            From::Query { query, .. } => query.lock_rows(lock),
            From::Join(join) => [&mut join.left, &mut join.right].into_iter().try_for_each(|side| side.lock_rows(lock)),
            _ => Ok(()),
        }
    }
}
