//! Locks the relations of a statement as their names are resolved.
//!
//! The binder and the rewriter are ordinary functions that lock each relation as they meet it. When a lock is not free
//! they stop. Their caller then waits for it and starts them over, on the catalog as it is after the wait. The locks
//! already taken are kept, so they are taken in the same order as on PostgreSQL.

use std::rc::Rc;

use tuplock_base::{Error, Oid, Result};
use tuplock_catalog::tree::{Expr, Source};
use tuplock_catalog::{Catalog, NameScope, RelationLocks, RowSecurityMode, locks};
use tuplock_lockmgr::LockMode;

use crate::{RelationLock, Stop, Upgrades};

/// What the binder and the rewriter need of a session.
pub trait BinderContext: NameScope + RelationLocks {
    /// Returns the value that Bind gave to a parameter of the running command, as a constant. `$1` is 0.
    fn argument(&self, position: usize) -> Option<Expr>;

    /// Returns whether `session_replication_role` is `replica`, which decides what rules apply.
    fn is_replica(&self) -> bool;

    /// Returns whether `restrict_nonsystem_relation_kind` forbids the use of views.
    fn restricts_views(&self) -> bool;

    /// Returns the rules for stronger table locks, or `None` where all locks are PostgreSQL's.
    fn lock_upgrades(&self) -> Option<Upgrades>;

    fn row_security(&self) -> RowSecurityMode;
}

/// The state of one attempt to bind and rewrite a statement.
pub struct Analysis<'a> {
    pub context: &'a dyn BinderContext,
    pub catalog: Rc<Catalog>,
    /// The locks are listed in the order in which they were taken.
    pub locks: Vec<RelationLock>,
    /// How many sources are numbered, [`Source::ROW`] aside.
    pub sources: u32,
    pub upgrades: Option<Upgrades>,
    /// Each warning is sent once, before any wait that comes after it.
    pub warnings: Vec<Error>,
}

impl<'a> Analysis<'a> {
    /// Starts an attempt. If the statement can name a relation, the caller must be able to wait.
    pub fn new(context: &'a dyn BinderContext) -> Analysis<'a> {
        let (catalog, upgrades) = (context.catalog(), context.lock_upgrades());
        Analysis { context, catalog, locks: Vec::new(), sources: 0, upgrades, warnings: Vec::new() }
    }

    /// Locks a relation in `mode`, or in the mode to which that is upgraded.
    pub fn lock(&mut self, oid: Oid, mode: LockMode, at: Option<u32>) -> Result<(), Stop> {
        let Some((upgrades, relation)) = self.upgrades.as_mut().and_then(|it| Some((it, self.catalog.relation(oid)?)))
        else {
            return self.take(oid, mode, at);
        };
        let upgraded =
            if matches!(mode, locks::SELECT_FOR | locks::UPGRADED) { upgrades.mode(relation, mode) } else { mode };
        if mode == locks::SELECT_FOR {
            // Cloudberry looks at the table under this lock to choose the other. A kept plan does not take it again.
            self.take(oid, locks::SELECT, at)?;
            self.locks.pop();
        }
        self.take(oid, upgraded, at)
    }

    fn take(&mut self, oid: Oid, mode: LockMode, at: Option<u32>) -> Result<(), Stop> {
        let lock = RelationLock { oid, mode, at };
        if self.context.lock_if_free(oid, mode)? {
            // The catalog may have moved on between our look at it and the lock.
            let (seen, current) = (&self.catalog, self.context.catalog());
            if Rc::ptr_eq(seen, &current) || self.locks.iter().any(|it| it.oid == oid && it.mode == mode) {
                self.locks.push(RelationLock { at: None, ..lock });
                return Ok(());
            }
            self.context.unlock(oid, mode);
        }
        Err(Stop::MustWait(lock))
    }

    pub fn new_source(&mut self) -> Source {
        self.sources += 1;
        Source(self.sources)
    }
}
