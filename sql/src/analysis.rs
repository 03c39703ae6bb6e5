//! Resolve a name, lock it, resolve it again: for a whole statement.
//!
//! The binder and the rewriter are ordinary functions that lock each relation as they meet it. When a lock is not
//! free they stop. [`run`] then waits for it and starts them over, on the catalog as it is after the wait. The locks
//! already taken are kept, so they are taken in the same order as on PostgreSQL.

use std::rc::Rc;

use tuplock_base::{Error, Oid, Result, error};
use tuplock_lockmgr::LockMode;

use crate::backend::Backend;
use crate::catalog::Catalog;
use crate::locks;
use crate::segments::Upgrades;
use crate::tree::Source;

/// A lock on a relation, and where the statement names that.
#[derive(Clone, Copy, PartialEq)]
pub struct RelationLock {
    pub oid: Oid,
    pub mode: LockMode,
    pub at: Option<u32>,
}

/// One attempt.
pub struct Analysis<'a> {
    pub backend: &'a Backend,
    pub catalog: Rc<Catalog>,
    /// In the order in which they were taken.
    pub locks: Vec<RelationLock>,
    /// How many sources are numbered, [`Source::ROW`] aside.
    pub sources: u32,
    stopped_at: Option<RelationLock>,
    pub upgrades: Option<Upgrades>,
    /// Each is sent once, before any wait that comes after it.
    pub warnings: Vec<Error>,
}

pub async fn run<T>(backend: &Backend, mut analyze: impl FnMut(&mut Analysis<'_>) -> Result<T>) -> Result<T> {
    let (mut awaited, mut warned) = (None::<RelationLock>, 0);
    loop {
        let mut analysis = Analysis::new(backend);
        let outcome = analyze(&mut analysis);
        for warning in analysis.warnings.drain(..).skip(warned) {
            backend.notice(warning);
            warned += 1;
        }
        if let Some(lock) = awaited.take() {
            // If the name still means that relation, the new attempt has locked it for itself.
            backend.unlock_relation(lock.oid, lock.mode);
        }
        let Some(lock) = analysis.stopped_at else { return outcome };
        lock.acquire(backend).await?;
        awaited = Some(lock);
    }
}

impl RelationLock {
    pub async fn acquire(self, backend: &Backend) -> Result<()> {
        backend.lock_relation(self.oid, self.mode).await.map_err(|error| match self.at {
            Some(at) if error.code != tuplock_base::SqlState::QUERY_CANCELED => error.at(at),
            _ => error,
        })
    }
}

impl<'a> Analysis<'a> {
    /// For what names no relation. All else goes through [`run`].
    pub fn new(backend: &'a Backend) -> Analysis<'a> {
        let (catalog, upgrades) = (backend.catalog(), Upgrades::of(backend));
        Analysis { backend, catalog, locks: Vec::new(), sources: 0, stopped_at: None, upgrades, warnings: Vec::new() }
    }

    /// An error from here must be passed on: it may be the signal to wait.
    pub fn lock(&mut self, oid: Oid, mode: LockMode, at: Option<u32>) -> Result<()> {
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

    fn take(&mut self, oid: Oid, mode: LockMode, at: Option<u32>) -> Result<()> {
        let lock = RelationLock { oid, mode, at };
        let gives_way = self.backend.xact.locker().should_give_way(self.backend.relation_tag(oid), mode);
        if !gives_way && self.backend.try_lock_relation(oid, mode)? {
            // The catalog may have moved on between our look at it and the lock.
            let (seen, current) = (&self.catalog, self.backend.catalog());
            if Rc::ptr_eq(seen, &current) || self.locks.iter().any(|it| it.oid == oid && it.mode == mode) {
                self.locks.push(RelationLock { at: None, ..lock });
                return Ok(());
            }
            self.backend.unlock_relation(oid, mode);
        }
        self.stopped_at = Some(lock);
        Err(error!(INTERNAL_ERROR, "the lock on relation {oid} is not free"))
    }

    pub fn new_source(&mut self) -> Source {
        self.sources += 1;
        Source(self.sources)
    }
}
