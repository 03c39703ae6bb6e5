//! Why the binder, the rewriter or the planner has ended early.

use tuplock_base::{Error, Oid, error};
use tuplock_lockmgr::LockMode;

/// A lock on a relation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RelationLock {
    pub oid: Oid,
    pub mode: LockMode,
    /// Where the statement names the relation. An error during the wait points there.
    pub at: Option<u32>,
}

/// The error of every function that can lock a relation. It does not convert to [`Error`], so `?` cannot pass it to a
/// caller that does not wait.
#[derive(Debug)]
pub enum Stop {
    Failed(Error),
    /// The caller must wait for this lock, and then start over.
    MustWait(RelationLock),
}

impl Stop {
    /// Changes the error of a failure, and leaves a wait as it is.
    pub fn map_error(self, change: impl FnOnce(Error) -> Error) -> Stop {
        match self {
            Stop::Failed(error) => Stop::Failed(change(error)),
            wait @ Stop::MustWait(_) => wait,
        }
    }

    /// Gives a failure its position in the statement, as [`Error::at`] does.
    pub fn at(self, position: u32) -> Stop {
        self.map_error(|error| error.at(position))
    }

    /// Returns the error of work that has nothing to lock, such as an expression that may hold no subquery. A wait is a
    /// bug there.
    pub fn expect_failed(self) -> Error {
        match self {
            Stop::Failed(error) => error,
            Stop::MustWait(lock) => error!(INTERNAL_ERROR, "unexpected wait for a lock on relation {}", lock.oid),
        }
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Stop {
        Stop::Failed(error)
    }
}

/// Does what `bail!` does, in a function that returns a [`Stop`].
#[macro_export]
macro_rules! fail {
    ($($error:tt)+) => {
        return Err($crate::Stop::Failed(tuplock_base::error!($($error)+)))
    };
}
