//! What belongs to a client's session, on whichever node its statements run.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use tuplock_base::{Oid, Result, bail};
use tuplock_catalog::tree::Expr;
use tuplock_lockmgr::Instant;
use tuplock_settings::Settings;
use tuplock_types::PatternCache;

use crate::activity::Activity;
use crate::attached::Attached;
use crate::client::Client;
use crate::log::ProcessLog;

pub struct SessionState {
    pub activity: Arc<Activity>,
    pub client: Rc<dyn Client>,
    pub log: Arc<ProcessLog>,
    pub settings: Settings,
    /// The version of `settings` that was last passed on to the parts that keep a copy.
    pub applied_settings: Cell<Option<u64>>,
    pub statement_start: Cell<Instant>,
    /// Stands in for the current user, as a table's owner does while its foreign keys are checked.
    pub acting_as: Cell<Option<Oid>>,
    /// In a security-restricted operation: the owner of the table, whose functions it may run.
    pub restricted_to: Cell<Option<Oid>>,
    /// The current user otherwise, as of these versions of the catalog and the settings.
    pub known_user: Cell<Option<((u64, u64), Oid)>>,
    /// The values that Bind gave to the command that is running. Its query reads them as constants.
    pub arguments: RefCell<Vec<Expr>>,
    pub attached: Attached,
    /// Set when the session first makes a temporary object, so that others pay nothing for them.
    pub has_temp_schema: Cell<bool>,
    /// With segments: the statement came in a way that lets a `SELECT` lock rows, and not its whole table.
    pub allows_row_locks: Cell<bool>,
    /// With segments: it is a `LOCK`, which takes even the weak modes on all of them.
    pub locks_everywhere: Cell<bool>,
    pub random: RefCell<fastrand::Rng>,
    /// Stands in for the system's randomness on the simulated clock. `setseed()` does not reach it.
    pub simulated_entropy: RefCell<fastrand::Rng>,
    pub patterns: PatternCache,
}

impl SessionState {
    /// An owner's function must leave nothing in the session that would later act with the privileges of its user.
    pub fn require_unrestricted(&self, action: impl std::fmt::Display) -> Result<()> {
        if self.restricted_to.get().is_some() {
            bail!(INSUFFICIENT_PRIVILEGE, "cannot {action} within security-restricted operation");
        }
        Ok(())
    }
}
