//! Takes a backend's locks: by tag, by the name of an object, and for the binder.

use std::sync::Arc;

use tuplock_analyze::{Analysis, RelationLock, Stop};
use tuplock_base::{Oid, Result, SqlState, Xid, bail};
use tuplock_catalog::{Catalog, NameScope, Namespace, Object, Relation};
use tuplock_lockmgr::{LockMode, LockTag, Owner};
use tuplock_storage::XidStatus;
use tuplock_syntax::ast::QualifiedName;
use tuplock_types::Type;

use crate::backend::Backend;

/// What to do when the lock is not free.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnBusy {
    Wait,
    Fail,
}

impl Backend {
    pub fn relation_tag(&self, relation: Oid) -> LockTag {
        LockTag::Relation { database: self.database, relation }
    }

    /// The tag of a schema, role, database or other object that is no relation.
    pub fn object_tag(&self, namespace: Namespace, object: Oid) -> LockTag {
        let database = if namespace.is_shared() { Oid::INVALID } else { self.database };
        LockTag::Object { database, class: namespace.class(), object }
    }

    /// Takes a lock until the transaction ends.
    pub async fn lock(&self, tag: LockTag, mode: LockMode) -> Result<()> {
        self.prepare_for(tag, mode)?;
        self.xact.locker().acquire(tag, mode, Owner::Transaction).await?;
        match self.lock_policy().mirrors(tag, mode) {
            [] => Ok(()),
            workers => Box::pin(self.lock_on(workers, tag, mode, Owner::Transaction)).await,
        }
    }

    pub async fn lock_relation(&self, relation: Oid, mode: LockMode) -> Result<()> {
        self.lock(self.relation_tag(relation), mode).await
    }

    /// Takes a lock for a command of several transactions. It lasts until it is released, or one of them aborts.
    pub async fn lock_for_session(&self, relation: Oid, mode: LockMode) -> Result<()> {
        self.xact.locker().acquire(self.relation_tag(relation), mode, Owner::Session).await.map(drop)
    }

    pub fn unlock_for_session(&self, relation: Oid, mode: LockMode) {
        self.xact.locker().release(self.relation_tag(relation), mode, Owner::Session);
    }

    pub fn try_lock_relation(&self, relation: Oid, mode: LockMode) -> Result<bool> {
        let tag = self.relation_tag(relation);
        self.prepare_for(tag, mode)?;
        if self.xact.locker().try_acquire(tag, mode, Owner::Transaction)?.is_none() {
            return Ok(false);
        }
        let workers = self.lock_policy().mirrors(tag, mode);
        for (taken, worker) in workers.iter().enumerate() {
            if !worker.try_lock_relation(relation, mode)? {
                workers[..taken].iter().for_each(|it| it.unlock_relation(relation, mode));
                self.xact.locker().release(tag, mode, Owner::Transaction);
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Undoes one acquisition.
    pub fn unlock_relation(&self, relation: Oid, mode: LockMode) {
        let tag = self.relation_tag(relation);
        self.lock_policy().mirrors(tag, mode).iter().for_each(|worker| worker.unlock_relation(relation, mode));
        self.xact.locker().release(tag, mode, Owner::Transaction);
    }

    /// PostgreSQL logs AccessExclusiveLock on a relation for its standbys, and gets an xid to log it under.
    fn prepare_for(&self, tag: LockTag, mode: LockMode) -> Result<()> {
        if mode == LockMode::AccessExclusive
            && matches!(tag, LockTag::Relation { .. })
            && !self.xact.locker().holds(tag, mode)
        {
            self.xact.assign_xid()?;
        }
        Ok(())
    }

    pub(crate) fn has_committed(&self, xid: Xid) -> bool {
        self.xact.node().xid_status(xid) == Some(XidStatus::Committed)
    }

    /// Resolves a name, locks what it means, and resolves it again, until the two agree.
    ///
    /// `before_lock` sees each candidate first. It checks privileges, so that a user without them never queues for
    /// the lock, and takes any lock that must come earlier.
    pub async fn try_open_relation(
        &self,
        name: &QualifiedName,
        mode: LockMode,
        on_busy: OnBusy,
        mut before_lock: impl AsyncFnMut(&Arc<Relation>) -> Result<()>,
    ) -> Result<Option<Arc<Relation>>> {
        let mut locked = None;
        loop {
            let found = self.find_relation(&self.catalog(), name)?;
            if let Some(relation) = &found {
                before_lock(relation).await?;
            }
            let oid = found.as_ref().map(|relation| relation.oid);
            if oid == locked {
                return Ok(oid.and_then(|oid| self.catalog().relation(oid).cloned()));
            }
            if let Some(stale) = locked {
                self.unlock_relation(stale, mode);
            }
            match oid {
                Some(oid) if on_busy == OnBusy::Wait => self.lock_relation(oid, mode).await?,
                Some(oid) if !self.try_lock_relation(oid, mode)? => {
                    bail!(LOCK_NOT_AVAILABLE, "could not obtain lock on relation \"{name}\"")
                }
                _ => {}
            }
            locked = oid;
        }
    }

    /// Like [`Backend::try_open_relation`], for a relation that must exist and a check that does not wait.
    pub async fn open_relation(
        &self,
        name: &QualifiedName,
        mode: LockMode,
        check: impl Fn(&Catalog, &Relation) -> Result<()>,
    ) -> Result<Arc<Relation>> {
        let found =
            self.try_open_relation(name, mode, OnBusy::Wait, async |relation| check(&self.catalog(), relation)).await?;
        found.ok_or_else(|| self.not_found(name))
    }

    /// Finds and locks an object that is no relation, again and again until the name still means what was locked.
    pub async fn lock_named(&self, namespace: Namespace, name: &str, mode: LockMode) -> Result<Option<Object>> {
        let mut locked = None;
        loop {
            let found = self.catalog().find(namespace, name).cloned();
            let tag = found.as_ref().map(|object| self.object_tag(namespace, object.oid()));
            if tag == locked {
                return Ok(found);
            }
            if let Some(stale) = locked {
                self.xact.locker().release(stale, mode, Owner::Transaction);
            }
            if let Some(tag) = tag {
                self.lock(tag, mode).await?;
            }
            locked = tag;
        }
    }

    pub fn type_tag(&self, ty: Type) -> LockTag {
        self.object_tag(Namespace::Types(Oid::INVALID), ty.oid())
    }

    /// Keeps a type from being dropped until what now refers to it is committed.
    pub async fn depend_on_type(&self, ty: Type) -> Result<()> {
        if !LockMode::ALL.iter().any(|mode| self.xact.locker().holds(self.type_tag(ty), *mode)) {
            self.lock(self.type_tag(ty), LockMode::AccessShare).await?;
        }
        if self.catalog().definition_of(ty).is_err() {
            bail!(UNDEFINED_OBJECT, "referenced type was concurrently dropped");
        }
        Ok(())
    }

    /// When `analyze` stops at a lock, this waits for it and starts over, on the catalog as it is after the wait.
    pub async fn analyze<T>(&self, mut analyze: impl FnMut(&mut Analysis<'_>) -> Result<T, Stop>) -> Result<T> {
        let (mut awaited, mut warned) = (None::<RelationLock>, 0);
        loop {
            let mut analysis = Analysis::new(self);
            let outcome = analyze(&mut analysis);
            for warning in analysis.warnings.drain(..).skip(warned) {
                self.notice(warning);
                warned += 1;
            }
            if let Some(lock) = awaited.take() {
                // If the name still means that relation, the new attempt has locked it for itself.
                self.unlock_relation(lock.oid, lock.mode);
            }
            let lock = match outcome {
                Ok(done) => return Ok(done),
                Err(Stop::Failed(error)) => return Err(error),
                Err(Stop::MustWait(lock)) => lock,
            };
            self.acquire(lock).await?;
            awaited = Some(lock);
        }
    }

    pub async fn acquire(&self, lock: RelationLock) -> Result<()> {
        self.lock_relation(lock.oid, lock.mode).await.map_err(|error| match lock.at {
            Some(at) if error.code != SqlState::QUERY_CANCELED => error.at(at),
            _ => error,
        })
    }
}
