//! `REINDEX`. The plain form lets others read the table, but since planning locks every index, hardly any can.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_backend::{Backend, OnBusy, OneNodeFeature};
use tuplock_base::{Error, Oid, Result, Severity, bail, error};
use tuplock_catalog::{
    IndexState, NameScope, Object, Persistence, Privileges, Relation, RelationKind, bootstrap, locks, names,
};
use tuplock_executor::partition::lock_descendants;
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::{self, QualifiedName, ReindexTarget};

use super::build::{self, Rows};
use super::{concurrently, toast};
use crate::lookup::{full_name, missing_database, require_maintainable};
use crate::{options, transaction};

struct Reindex<'a> {
    backend: &'a Rc<Backend>,
    concurrently: bool,
    verbose: bool,
}

pub async fn run(backend: &Rc<Backend>, statement: &ast::Reindex) -> Result<()> {
    let (mut reindex, mut tablespace) = (Reindex { backend, concurrently: false, verbose: false }, None);
    for option in &statement.options {
        match (option.name.as_str(), &option.value) {
            ("concurrently", _) => reindex.concurrently = options::flag(option)?,
            ("verbose", _) => reindex.verbose = options::flag(option)?,
            ("tablespace", Some(name)) => tablespace = Some(name.to_string()),
            ("tablespace", None) => bail!(SYNTAX_ERROR, "tablespace requires a parameter"),
            _ => return Err(options::unrecognized("REINDEX", option)),
        }
    }
    if reindex.concurrently {
        OneNodeFeature::ReindexConcurrently.require(backend)?;
        backend.transaction.block.forbid("REINDEX CONCURRENTLY")?;
    }
    if let Some(name) = &tablespace {
        crate::tablespace_lookup::named(backend, name)?;
        if backend.catalog().tablespaces().next().is_some() {
            return Err(tuplock_base::Error::unsupported("REINDEX into another tablespace"));
        }
    }
    match &statement.target {
        ReindexTarget::Index(name) => reindex.index(name).await,
        ReindexTarget::Table(name) => reindex.table(name).await,
        ReindexTarget::Schema(name) => {
            backend.transaction.block.forbid("REINDEX SCHEMA")?;
            let schema = backend.catalog().schema_named(name).cloned().ok_or_else(|| names::missing_schema(name))?;
            reindex.require_owner(Object::Schema(schema.clone()))?;
            reindex.tables(|table| table.schema == schema.oid).await
        }
        ReindexTarget::Database(name) => {
            backend.transaction.block.forbid("REINDEX DATABASE")?;
            reindex.require_own_database(name.as_deref())?;
            reindex.tables(|_| true).await
        }
        ReindexTarget::System(name) => {
            backend.transaction.block.forbid("REINDEX SYSTEM")?;
            reindex.of_catalogs()?;
            reindex.require_own_database(name.as_deref())
        }
    }
}

impl Reindex<'_> {
    /// The lock to take on a table or an index, given the lock that the plain form takes.
    fn mode(&self, plain: LockMode) -> LockMode {
        if self.concurrently { locks::INDEX_CONCURRENTLY } else { plain }
    }

    async fn index(&self, name: &QualifiedName) -> Result<()> {
        let backend = self.backend;
        if let Some(toast) = backend.find_toast(&backend.catalog(), name)? {
            toast.require_index()?;
            return toast::reindex(backend, name, &toast, self.has_phases(&toast)).await;
        }
        let lock_table = async |index: &Arc<Relation>| {
            let (catalog, table) = (backend.catalog(), index.require_index()?.table);
            let held = catalog.relation(table).map(|it| catalog.relation_privileges(backend.current_user(), it));
            if held.is_some_and(|held| !held.contains(Privileges::MAINTAIN)) {
                bail!(INSUFFICIENT_PRIVILEGE, "permission denied for index {}", index.name);
            }
            backend.lock_relation(table, self.mode(locks::CREATE_INDEX)).await
        };
        let index = backend.try_open_relation(name, self.mode(locks::REWRITE), OnBusy::Wait, lock_table).await?;
        let index = index.ok_or_else(|| backend.not_found(name))?;
        if index.is_partitioned() {
            return self.partitions(&index).await;
        }
        let table = backend.catalog().open(index.require_index()?.table)?.clone();
        self.rebuild(&table, &[index], None).await
    }

    async fn table(&self, name: &QualifiedName) -> Result<()> {
        let (backend, mode) = (self.backend, self.mode(locks::CREATE_INDEX));
        let check = |catalog: &_, it: &_| require_maintainable(catalog, backend.current_user(), it);
        if let Some(toast) = backend.find_toast(&backend.catalog(), name)? {
            check(&backend.catalog(), &toast)?;
            return toast::reindex(backend, name, &toast, self.has_phases(&toast)).await;
        }
        let table = backend.open_relation(name, mode, check).await?;
        if let RelationKind::System(_) = table.kind {
            return self.of_catalogs();
        }
        if table.is_partitioned() {
            return self.partitions(&table).await;
        }
        if !self.all_of(&table).await? {
            let which = if self.has_phases(&table) { "that can be reindexed concurrently" } else { "to reindex" };
            backend.notice(Error::notice(format!("table \"{}\" has no indexes {which}", table.name)));
        } else if self.has_phases(&table) {
            self.report("table", &full_name(backend, &table));
        }
        Ok(())
    }

    /// Reindexes the partitions of a table or an index, each in a transaction of its own.
    async fn partitions(&self, parent: &Relation) -> Result<()> {
        let (backend, noun) = (self.backend, parent.noun());
        backend.transaction.block.forbid(&format!("REINDEX {}", noun.to_uppercase())).map_err(|error| {
            error.context(format_args!("while reindexing partitioned {noun} \"{}\"", full_name(backend, parent)))
        })?;
        let below = lock_descendants(backend, parent.oid, locks::CREATE_INDEX).await?;
        if parent.is_table() {
            return self.each_table(below.iter().filter(|it| it.has_heap())).await;
        }
        for index in below.iter().filter(|it| !it.is_partitioned()) {
            transaction::commit_and_begin(backend).await?;
            let (_snapshot, table) = (backend.hold_snapshot()?, index.require_index()?.table);
            backend.lock_relation(table, self.mode(locks::CREATE_INDEX)).await?;
            backend.lock_relation(index.oid, self.mode(locks::REWRITE)).await?;
            let catalog = backend.catalog();
            if let Some(index) = catalog.relation(index.oid) {
                self.rebuild(catalog.open(table)?, std::slice::from_ref(index), None).await?;
            }
        }
        Ok(())
    }

    async fn tables(&self, is_wanted: impl Fn(&Relation) -> bool) -> Result<()> {
        let (backend, listed) = (self.backend, self.backend.catalog());
        self.each_table(
            listed.relations().filter(|it| it.has_heap() && is_wanted(it) && !backend.is_temporary_of_another(it)),
        )
        .await
    }

    /// Reindexes each table in a transaction of its own.
    async fn each_table(&self, tables: impl Iterator<Item = &Arc<Relation>>) -> Result<()> {
        let backend = self.backend;
        for table in tables {
            transaction::commit_and_begin(backend).await?;
            let _snapshot = backend.hold_snapshot()?;
            backend.lock_relation(table.oid, self.mode(locks::CREATE_INDEX)).await?;
            if let Some(table) = backend.catalog().relation(table.oid)
                && self.all_of(table).await?
            {
                self.report("table", &full_name(backend, table));
            }
        }
        Ok(())
    }

    /// Returns false if the table has no index to build.
    async fn all_of(&self, table: &Relation) -> Result<bool> {
        let backend = self.backend;
        let live = |table| {
            backend
                .catalog()
                .indexes(table)
                .filter(|(_, it)| it.state > IndexState::Dead)
                .map(|(it, _)| it.oid)
                .collect::<Vec<Oid>>()
        };
        let mut indexes = Vec::new();
        for oid in live(table.oid) {
            if self.has_phases(table) {
                backend.lock_relation(oid, locks::INDEX_CONCURRENTLY).await?;
            }
            let index = backend.catalog().open(oid)?.clone();
            if self.has_phases(table) && index.require_index()?.state != IndexState::Valid {
                let name = full_name(backend, &index);
                let warning = error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "skipping reindex of invalid index \"{name}\"");
                backend.notice(warning.hint("Use DROP INDEX or REINDEX INDEX.").severity(Severity::Warning));
            } else if self.has_phases(table) && index.require_index()?.is_exclusion() {
                let name = full_name(backend, &index);
                let warning = error!(
                    FEATURE_NOT_SUPPORTED,
                    "cannot reindex exclusion constraint index \"{name}\" concurrently, skipping"
                );
                backend.notice(warning.severity(Severity::Warning));
            } else {
                indexes.push(index);
            }
        }
        let has_any = !indexes.is_empty() || table.toast_oids().is_some();
        if has_any {
            self.rebuild(table, &indexes, table.toast_oids()).await?;
        }
        Ok(has_any)
    }

    /// A temporary table needs no concurrent phases, since no other session can write to it.
    fn has_phases(&self, table: &Relation) -> bool {
        self.concurrently && table.persistence != Persistence::Temporary
    }

    async fn rebuild(&self, table: &Relation, indexes: &[Arc<Relation>], toast: Option<[Oid; 2]>) -> Result<()> {
        let backend = self.backend;
        if backend.is_temporary_of_another(table) {
            bail!(FEATURE_NOT_SUPPORTED, "cannot reindex temporary tables of other sessions");
        }
        if self.has_phases(table) {
            concurrently::rebuild(backend, table.oid, indexes, toast).await?;
            indexes.iter().for_each(|index| self.report("index", &full_name(backend, index)));
            return Ok(());
        }
        backend.lock_relation(table.oid, locks::CREATE_INDEX).await?;
        if toast.is_some() {
            backend.lock_to_index_toast(table).await?;
        }
        for index in indexes {
            build::again(backend, index.oid, Rows::Unchecked).await?;
            self.report("index", &index.name);
        }
        Ok(())
    }

    /// The system catalogs store nothing, and have no indexes.
    fn of_catalogs(&self) -> Result<()> {
        if self.concurrently {
            bail!(FEATURE_NOT_SUPPORTED, "cannot reindex system catalogs concurrently");
        }
        Ok(())
    }

    fn require_own_database(&self, name: Option<&str>) -> Result<()> {
        let catalog = self.backend.catalog();
        let own = catalog.name_of(self.backend.database);
        if name.is_some_and(|name| name != own) {
            bail!(FEATURE_NOT_SUPPORTED, "can only reindex the currently open database");
        }
        self.require_owner(catalog.get(self.backend.database).cloned().ok_or_else(|| missing_database(own))?)
    }

    fn require_owner(&self, object: Object) -> Result<()> {
        let (catalog, user) = (self.backend.catalog(), self.backend.current_user());
        if catalog.has_privileges_of(user, bootstrap::MAINTAIN) {
            Ok(())
        } else {
            catalog.require_owner_of(user, &object)
        }
    }

    fn report(&self, noun: &str, name: &str) {
        if self.verbose {
            self.backend.inform(Error::notice(format!("{noun} \"{name}\" was reindexed")));
        }
    }
}
