//! Finds objects by name and locks them, for commands.

use std::sync::Arc;

use tuplock_base::{Error, Oid, Result, bail};
use tuplock_catalog::names::NameScope;
use tuplock_catalog::{Catalog, Namespace, Object, Relation};
use tuplock_lockmgr::{LockMode, LockTag, Owner};
use tuplock_syntax::ast::QualifiedName;
use tuplock_types::{Type, spell_types};

use crate::backend::Backend;

/// What to do when the lock is not free.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnBusy {
    Wait,
    Fail,
}

impl Backend {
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

    /// Names the types in a report, which must happen while its transaction's catalog is still there.
    pub fn spell_types(&self, report: &mut Error) {
        let report = &mut **report;
        let optional = [&mut report.detail, &mut report.hint, &mut report.context];
        for text in optional.into_iter().flatten().chain([&mut report.message]) {
            *text = spell_types(std::mem::take(text), self);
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
}
