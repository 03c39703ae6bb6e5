//! Whom a session acts as: its own user, or another for the time of a function, a check or a maintenance command.

use std::cell::Cell;
use std::fmt::Display;

use tuplock_base::{Oid, Result, bail};

use crate::restore::Restore;

#[derive(Default)]
pub struct SecurityContext {
    /// Stands in for the current user, as a table's owner does while its foreign keys are checked.
    acting_as: Cell<Option<Oid>>,
    /// In a security-restricted operation, this is the owner of the table, whose functions it may run.
    restricted_to: Cell<Option<Oid>>,
    /// A query that enforces a foreign key is running.
    enforces_key: Cell<bool>,
    /// The session's own current user, as of these versions of the catalog and the settings.
    known_user: Cell<Option<((u64, u64), Oid)>>,
}

impl SecurityContext {
    /// Acts as `user`, if there is one, until the result is dropped. Then the session acts as it does now, even if an
    /// abort has come between.
    pub fn act_as(&self, user: Option<Oid>) -> Restore<'_, Option<Oid>> {
        Restore::after(&self.acting_as, user.or(self.acting_as.get()))
    }

    /// Lets owners see all rows of their tables, in spite of `FORCE ROW LEVEL SECURITY`, until the result is dropped.
    pub fn enforce_key(&self) -> Restore<'_, bool> {
        Restore::after(&self.enforces_key, true)
    }

    pub(crate) fn enforces_key(&self) -> bool {
        self.enforces_key.get()
    }

    /// Starts a security-restricted operation, which lasts until the result is dropped.
    pub fn restrict_to(&self, owner: Oid) -> impl Sized {
        (self.act_as(self.acting_as.get().and(Some(owner))), Restore::after(&self.restricted_to, Some(owner)))
    }

    /// An owner's function must leave nothing in the session that would later act with the privileges of its user.
    pub fn require_unrestricted(&self, action: impl Display) -> Result<()> {
        if self.restricted_to.get().is_some() {
            bail!(INSUFFICIENT_PRIVILEGE, "cannot {action} within security-restricted operation");
        }
        Ok(())
    }

    /// A setting that changes the user may not be set while another stands in.
    pub(crate) fn require_own_user(&self, setting: &str) -> Result<()> {
        if self.acting_as.get().is_some() {
            bail!(INSUFFICIENT_PRIVILEGE, "cannot set parameter \"{setting}\" within security-definer function");
        }
        self.require_unrestricted(format_args!("set parameter \"{setting}\""))
    }

    pub(crate) fn stand_in(&self) -> Option<Oid> {
        self.acting_as.get().or(self.restricted_to.get())
    }

    /// Calls `look_up` only if the versions have changed since the last time.
    pub(crate) fn own_user(&self, versions: (u64, u64), look_up: impl FnOnce() -> Oid) -> Oid {
        let known = self.known_user.get().filter(|(known, _)| *known == versions);
        let user = known.map_or_else(look_up, |(_, user)| user);
        self.known_user.set(Some((versions, user)));
        user
    }

    pub(crate) fn abort_subtransaction(&self) {
        self.acting_as.set(None);
    }

    pub(crate) fn end_transaction(&self) {
        self.acting_as.set(None);
        self.restricted_to.set(None);
        self.enforces_key.set(false);
    }
}
