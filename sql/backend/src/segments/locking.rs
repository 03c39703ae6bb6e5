//! Which locks a dispatcher makes stronger, and which it takes on the segments too.

use std::cell::Cell;
use std::rc::Rc;

use tuplock_analyze::Upgrades;
use tuplock_catalog::locks;
use tuplock_lockmgr::{LockMode, LockTag};
use tuplock_syntax::ast::Statement;

use super::{COORDINATOR, ClusterRole};
use crate::backend::Backend;
use crate::restore::Restore;

/// What a dispatcher's locks depend on in the statement that is running.
#[derive(Default)]
pub(crate) struct LockFlags {
    allows_row_locks: Cell<bool>,
    locks_everywhere: Cell<bool>,
}

#[derive(Clone, Copy)]
pub struct LockPolicy<'a>(pub(super) &'a Backend);

impl<'a> LockPolicy<'a> {
    /// Lets a statement of a simple query lock rows, until the result is dropped.
    pub fn enter_simple_query(self, statement: &Statement) -> Option<Restore<'a, bool>> {
        let allows = !matches!(statement, Statement::DeclareCursor(_) | Statement::Copy(_));
        self.flags().map(|flags| Restore::after(&flags.allows_row_locks, allows))
    }

    /// `LOCK` takes even the weak modes on all segments. That holds until the result is dropped.
    pub fn enter_lock_command(self) -> Option<Restore<'a, bool>> {
        self.flags().map(|flags| Restore::after(&flags.locks_everywhere, true))
    }

    fn flags(self) -> Option<&'a LockFlags> {
        if let ClusterRole::Dispatcher(_, flags) = &self.0.role { Some(flags) } else { None }
    }

    /// There are none where all locks are PostgreSQL's.
    pub(crate) fn upgrades(self) -> Option<Upgrades> {
        let shares_tables = match self.0.role {
            ClusterRole::Dispatcher(..) => self.0.session.settings.values().segments.has_detector,
            ClusterRole::Utility if self.0.node_id() != COORDINATOR => true,
            ClusterRole::Alone | ClusterRole::Worker | ClusterRole::Utility => return None,
        };
        Some(Upgrades::new(shares_tables))
    }

    /// Whether the statement came in a way that lets a `SELECT` lock rows, and not its whole table.
    pub fn may_lock_rows(self) -> bool {
        self.flags().is_some_and(|it| it.allows_row_locks.get()) && !self.0.session.settings.values().segments.optimizer
    }

    /// The workers that take a lock together with their dispatcher. A query's modes are taken only where it runs.
    #[inline]
    pub(crate) fn mirrors(self, tag: LockTag, mode: LockMode) -> &'a [Rc<Backend>] {
        let is_of_query = matches!(mode, locks::SELECT | locks::SELECT_FOR | locks::WRITE | locks::UPGRADED);
        match (&self.0.role, tag) {
            (ClusterRole::Dispatcher(workers, flags), LockTag::Relation { .. })
                if !is_of_query || flags.locks_everywhere.get() =>
            {
                workers
            }
            _ => &[],
        }
    }
}
