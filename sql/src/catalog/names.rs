//! Finds relations by name, along the search path, and locks them.

use std::sync::Arc;

use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_lockmgr::{LockMode, Owner};
use tuplock_syntax::ast::QualifiedName;
use tuplock_syntax::quote_identifier;

use super::acl::Privileges;
use super::{Catalog, Namespace, Object, Persistence, Relation, Schema, bootstrap};
use crate::backend::Backend;

/// What to do when the lock is not free.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnBusy {
    Wait,
    Fail,
}

pub fn missing_relation(name: &QualifiedName) -> Error {
    error!(UNDEFINED_TABLE, "relation \"{name}\" does not exist")
}

pub fn missing_schema(name: &str) -> Error {
    error!(INVALID_SCHEMA_NAME, "schema \"{name}\" does not exist")
}

impl Backend {
    /// The name of this session's schema for temporary tables, which exists once it has made one.
    pub fn temp_schema_name(&self) -> String {
        format!("pg_temp_{}", self.proc.pid())
    }

    pub fn is_temporary_of_another(&self, relation: &Relation) -> bool {
        relation.persistence == Persistence::Temporary
            && self.catalog().name_of(relation.schema) != self.temp_schema_name()
    }

    /// `pg_temp` means the session's own temporary schema.
    pub fn find_schema<'c>(&self, catalog: &'c Catalog, name: &str) -> Option<&'c Arc<Schema>> {
        if name == "pg_temp" { catalog.schema_named(&self.temp_schema_name()) } else { catalog.schema_named(name) }
    }

    /// The schemas in `search_path` that exist and that the user may use.
    pub fn explicit_search_path(&self, catalog: &Catalog) -> Vec<Oid> {
        let (user, values) = (self.current_user(), self.session.settings.values());
        let mut path = Vec::new();
        for name in values.search_path.iter() {
            let schema = self.find_schema(catalog, if name == "$user" { catalog.name_of(user) } else { name });
            let usable = schema
                .filter(|it| !path.contains(&it.oid) && catalog.require_on_schema(user, it, Privileges::USAGE).is_ok());
            path.extend(usable.map(|schema| schema.oid));
        }
        path
    }

    /// Where names are looked for. The temporary schema and `pg_catalog` come first, unless the setting places them.
    pub fn search_path(&self, catalog: &Catalog) -> Vec<Oid> {
        let mut path = self.explicit_search_path(catalog);
        let temporary = self.session.has_temp_schema.get().then(|| self.find_schema(catalog, "pg_temp")).flatten();
        for implicit in [bootstrap::PG_CATALOG].into_iter().chain(temporary.map(|it| it.oid)) {
            if !path.contains(&implicit) {
                path.insert(0, implicit);
            }
        }
        path
    }

    /// Takes no lock.
    pub fn find_relation(&self, catalog: &Catalog, name: &QualifiedName) -> Result<Option<Arc<Relation>>> {
        if name.database.as_ref().is_some_and(|database| database != catalog.name_of(self.database)) {
            bail!(FEATURE_NOT_SUPPORTED, "cross-database references are not implemented: \"{name}\"");
        }
        let Some(schema) = &name.schema else {
            return Ok(self
                .search_path(catalog)
                .into_iter()
                .find_map(|schema| catalog.relation_in(schema, &name.name))
                .cloned());
        };
        let unlisted = || {
            let of_history = crate::system::history::is_schema(schema).then(bootstrap::unlisted)?;
            of_history.relation_in(bootstrap::TUPLOCK_SCHEMA, &name.name).cloned()
        };
        let Some(schema) = self.find_schema(catalog, schema) else { return Ok(unlisted()) };
        if schema.name != self.temp_schema_name() {
            catalog.require_on_schema(self.current_user(), schema, Privileges::USAGE)?;
        }
        Ok(catalog.relation_in(schema.oid, &name.name).cloned().or_else(unlisted))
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

    /// A command's error for a name that means nothing.
    pub fn not_found(&self, name: &QualifiedName) -> Error {
        match &name.schema {
            Some(schema) if self.find_schema(&self.catalog(), schema).is_none() => missing_schema(schema),
            _ => missing_relation(name),
        }
    }

    /// As `regclass` prints it: quoted, and with its schema unless the search path finds it.
    pub fn relation_name(&self, catalog: &Catalog, relation: &Relation) -> String {
        let first =
            self.search_path(catalog).into_iter().find(|schema| catalog.relation_in(*schema, &relation.name).is_some());
        if first == Some(relation.schema) {
            quote_identifier(&relation.name).into()
        } else {
            catalog.qualified_name(relation)
        }
    }
}

impl Catalog {
    /// Quoted, and with its schema.
    pub fn qualified_name(&self, relation: &Relation) -> String {
        format!("{}.{}", quote_identifier(self.name_of(relation.schema)), quote_identifier(&relation.name))
    }
}
