//! Whether a transaction holds more than the current statement. Some commands need that, and some forbid it.

use std::cell::Cell;

use tuplock_base::{Result, bail};

use crate::restore::Restore;

#[derive(Default)]
pub struct BlockState {
    opened_by: Cell<Option<Opener>>,
    must_commit: Cell<bool>,
}

#[derive(Clone, Copy)]
enum Opener {
    /// It sent `BEGIN`, or several statements in one message.
    Client,
    Routine,
}

impl BlockState {
    pub fn is_open(&self) -> bool {
        self.opened_by.get().is_some()
    }

    pub fn enter(&self) {
        self.opened_by.set(Some(Opener::Client));
    }

    pub fn leave(&self) {
        self.opened_by.set(None);
        self.must_commit.set(false);
    }

    /// A routine's statements count as a block until the result is dropped.
    pub fn enter_routine(&self) -> impl Sized {
        Restore::after(&self.opened_by, self.opened_by.get().or(Some(Opener::Routine)))
    }

    /// Admits a command that cannot run in a block. No later statement may join its transaction either.
    pub fn forbid(&self, command: &str) -> Result<()> {
        match self.opened_by.get() {
            Some(Opener::Routine) => bail!(ACTIVE_SQL_TRANSACTION, "{command} cannot be executed from a function"),
            Some(Opener::Client) => bail!(ACTIVE_SQL_TRANSACTION, "{command} cannot run inside a transaction block"),
            None => self.must_commit.set(true),
        }
        Ok(())
    }

    /// Whether the transaction must end with the current statement. See [`BlockState::forbid`].
    pub fn must_commit(&self) -> bool {
        self.must_commit.get()
    }
}
