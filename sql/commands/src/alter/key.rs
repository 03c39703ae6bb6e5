//! Adds a primary key or unique constraint, on a new index or on one that exists.

use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_base::{Error, Result, SqlState, bail, error};
use tuplock_catalog::tree::Order;
use tuplock_catalog::{Constraint, Index, IndexState, Relation, locks};
use tuplock_syntax::ast;

use super::plan::Work;
use super::{Alteration, Reach, constraint, rename};
use crate::create;
use crate::table::constraint as table_constraint;
use crate::table::partition::index::{self, Fill};

impl Alteration<'_> {
    pub(super) async fn add_key(&self, written: &ast::Constraint, key: &ast::Key) -> Result<Vec<Arc<Constraint>>> {
        let (backend, table) = (self.backend, self.before.oid);
        if let Some(index) = &key.using_index {
            if self.before.is_partitioned() {
                bail!(
                    FEATURE_NOT_SUPPORTED,
                    "ALTER TABLE / ADD CONSTRAINT USING INDEX is not supported on partitioned tables"
                );
            }
            return self.add_key_on_index(written, index).await;
        }
        backend.lock_relation(table, locks::CREATE_INDEX).await?;
        create::require_create_beside(backend, &self.before)?;
        let added = match self.plan.work {
            _ if self.before.is_partitioned() => self.add_partitioned_key(written).await,
            // The rewrite will build the index, from rows that fit the new columns.
            Work::Rewrite => table_constraint::declare(backend, table, written).await,
            Work::Scan | Work::Nothing => table_constraint::add(backend, table, written).await,
        };
        // PostgreSQL finds a missing column only when it defines the index, and no longer has the text then.
        added.map_err(|error| if error.code == SqlState::UNDEFINED_COLUMN { error.without_position() } else { error })
    }

    async fn add_partitioned_key(&self, written: &ast::Constraint) -> Result<Vec<Arc<Constraint>>> {
        let added = table_constraint::declare(self.backend, self.before.oid, written).await?;
        let catalog = self.backend.catalog();
        for index in added.iter().filter_map(|it| catalog.relation(it.index()?)) {
            match (self.reach, self.plan.work) {
                (Reach::Only, _) => index::leave_incomplete(self.backend, index).await?,
                (_, Work::Rewrite) => index::descend(self.backend, index, Fill::Later).await?,
                _ => index::descend(self.backend, index, Fill::Now).await?,
            }
        }
        Ok(added)
    }

    async fn add_key_on_index(&self, written: &ast::Constraint, name: &str) -> Result<Vec<Arc<Constraint>>> {
        let (backend, table) = (self.backend, self.relation()?);
        let Some(relation) = backend.catalog().relation_in(table.schema, name).cloned() else {
            return Err(error!(UNDEFINED_OBJECT, "index \"{name}\" does not exist").at(written.at));
        };
        backend.lock_relation(relation.oid, locks::SELECT).await?;
        let index = relation.require_index()?;
        require_usable(backend, &table, &relation, index).map_err(|error| error.at(written.at))?;
        let is_primary = matches!(written.kind, ast::ConstraintKind::PrimaryKey(_));
        if let Some(new) = written.name.as_ref().filter(|new| *new != name) {
            backend.notice(Error::notice(format!(
                "ALTER TABLE / ADD CONSTRAINT USING INDEX will rename index \"{name}\" to \"{new}\""
            )));
            backend.lock_relation(relation.oid, locks::RENAME_INDEX).await?;
            rename::relation(backend, &relation, new).await?;
        }
        if is_primary {
            table_constraint::require_no_primary_key(backend, &table)?;
            if !index.nulls_distinct {
                bail!(INVALID_TABLE_DEFINITION, "primary keys cannot use NULLS NOT DISTINCT indexes");
            }
            for column in index.key_columns().unwrap_or_default() {
                self.require_usable_in_primary_key(&table.columns[column].name)?;
            }
        }
        table_constraint::add_on_index(backend, &table, backend.catalog().open(relation.oid)?, written).await
    }

    /// A `NOT NULL` constraint that the column already has must be as good as the one that the key would add.
    pub(super) fn require_usable_in_primary_key(&self, column: &str) -> Result<()> {
        let table = self.relation()?;
        let existing =
            table.column_named(column).and_then(|it| constraint::not_null_of(&self.backend.catalog(), &table, it));
        let (name, mark, hint) = match &existing {
            Some(it) if it.no_inherit => (&it.name, "NO INHERIT", constraint::INHERIT_HINT),
            Some(it) if !it.validated => (&it.name, "NOT VALID", constraint::VALIDATE_HINT),
            _ => return Ok(()),
        };
        let detail = format!(
            "The constraint \"{name}\" on column \"{column}\" of table \"{}\", marked {mark}, is incompatible with a primary key.",
            table.name
        );
        Err(error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "cannot create primary key on column \"{column}\"")
            .detail(detail)
            .hint(hint))
    }
}

/// The index must be just what the constraint would have built.
fn require_usable(backend: &Backend, table: &Relation, relation: &Relation, index: &Index) -> Result<()> {
    let name = &relation.name;
    if backend.catalog().constraint_of_index(relation.oid).is_some() {
        bail!(OBJECT_NOT_IN_PREREQUISITE_STATE, "index \"{name}\" is already associated with a constraint");
    }
    if index.table != table.oid {
        bail!(OBJECT_NOT_IN_PREREQUISITE_STATE, "index \"{name}\" does not belong to table \"{}\"", table.name);
    }
    if index.state != IndexState::Valid {
        bail!(OBJECT_NOT_IN_PREREQUISITE_STATE, "index \"{name}\" is not valid");
    }
    let unusual = index.keys.iter().position(|key| key.order != Order::ASCENDING || key.operator_class.is_some());
    let fault = match unusual {
        _ if !index.unique => format!("\"{name}\" is not a unique index"),
        _ if index.key_columns().is_none() => format!("index \"{name}\" contains expressions"),
        _ if index.predicate.is_some() => format!("\"{name}\" is a partial index"),
        Some(key) => format!("index \"{name}\" column number {} does not have default sorting behavior", key + 1),
        None => return Ok(()),
    };
    Err(error!(WRONG_OBJECT_TYPE, "{fault}")
        .detail("Cannot create a primary key or unique constraint using such an index."))
}
