//! Which locks a dispatcher makes stronger, and which it takes on the segments too.

use std::rc::Rc;

use tuplock_analyze::Upgrades;
use tuplock_catalog::locks;
use tuplock_lockmgr::{LockMode, LockTag};

use super::{COORDINATOR, ClusterRole};
use crate::backend::Backend;

impl Backend {
    /// Nothing where all locks are PostgreSQL's.
    pub fn upgrades(&self) -> Option<Upgrades> {
        let shares_tables = match self.role {
            ClusterRole::Dispatcher(_) => self.session.settings.values().segments.has_detector,
            ClusterRole::Utility if self.node_id() != COORDINATOR => true,
            ClusterRole::Alone | ClusterRole::Worker | ClusterRole::Utility => return None,
        };
        Some(Upgrades::new(shares_tables))
    }

    /// Whether the statement came in a way that lets a `SELECT` lock rows, and not its whole table.
    pub fn may_lock_rows(&self) -> bool {
        self.is_dispatcher()
            && self.session.allows_row_locks.get()
            && !self.session.settings.values().segments.optimizer
    }

    /// The workers that take a lock together with their dispatcher. A query's modes are taken only where it runs.
    #[inline]
    pub fn mirrors(&self, tag: LockTag, mode: LockMode) -> &[Rc<Backend>] {
        let is_of_query = matches!(mode, locks::SELECT | locks::SELECT_FOR | locks::WRITE | locks::UPGRADED);
        match (&self.role, tag) {
            (ClusterRole::Dispatcher(workers), LockTag::Relation { .. })
                if !is_of_query || self.session.locks_everywhere.get() =>
            {
                workers
            }
            _ => &[],
        }
    }
}
