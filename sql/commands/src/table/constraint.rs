//! Adds a constraint to a table that the caller has locked.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_analyze::{Clause, bind};
use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_catalog::tree::SystemColumn;
use tuplock_catalog::{ColumnDefault, Constraint, ConstraintKind, Relation, Timing};
use tuplock_syntax::ast;

use super::{column, distribution, exclusion, foreign_key, partition};
use crate::create;
use crate::index::{self, Definition};

/// Returns what it added: a primary key brings `NOT NULL` constraints, and one that a column has already adds none.
///
/// An index is built, and so checked. Testing the table's rows against any other constraint is left to the caller.
pub async fn add(backend: &Rc<Backend>, table: Oid, written: &ast::Constraint) -> Result<Vec<Arc<Constraint>>> {
    let added = declare(backend, table, written).await?;
    let catalog = backend.catalog();
    for index in added.iter().filter_map(|it| it.index()) {
        index::build::blocking(backend, catalog.open(table)?, catalog.open(index)?).await?;
    }
    Ok(added)
}

/// Like [`add`], but leaves an index empty.
pub async fn declare(backend: &Backend, table: Oid, written: &ast::Constraint) -> Result<Vec<Arc<Constraint>>> {
    let (table, kept) = (backend.catalog().open(table)?.clone(), distribution::constraint(backend, written)?);
    let written = kept.as_ref().unwrap_or(written);
    super::foreign::require_allows(&backend.catalog(), &table, written)?;
    let (kind, columns, label) = match &written.kind {
        ast::ConstraintKind::PrimaryKey(key) | ast::ConstraintKind::Unique(key) => {
            return add_key(backend, &table, written, key).await;
        }
        ast::ConstraintKind::Exclusion(clause) => {
            let definition = exclusion::define(backend, &table, written.name.clone(), clause)?;
            return add_with_index(backend, &table, written, &clause.key, definition).await;
        }
        ast::ConstraintKind::NotNull { column } => {
            return add_not_null(backend, &table, written, table.require_column(column)?).await;
        }
        ast::ConstraintKind::Check(expr) => {
            let test = bind::standalone(backend, expr, Some(&table), Clause::Check)?;
            let mut columns = test.row_columns();
            let mut system = columns.iter().filter_map(|column| SystemColumn::at(*column));
            if let Some(system) = system.find(|it| *it != SystemColumn::TableOid) {
                bail!(
                    INVALID_COLUMN_REFERENCE,
                    "system column \"{}\" reference in check constraint is invalid",
                    system.name()
                );
            }
            columns.dedup();
            (ConstraintKind::Check(test), if columns.len() == 1 { columns } else { Vec::new() }, "check")
        }
        ast::ConstraintKind::ForeignKey(key) => {
            let name = |columns: &[usize]| name(backend, &table, written, columns, "fkey");
            let key = foreign_key::resolve(backend, &table, key, name).await?;
            let columns = key.columns.clone();
            (ConstraintKind::ForeignKey(key), columns, "fkey")
        }
        _ => return Ok(Vec::new()),
    };
    let added = record(backend, &table, name(backend, &table, written, &columns, label), kind, written).await?;
    let below = if added.as_foreign_key().is_some() {
        partition::foreign_key::descend(backend, &added).await?
    } else {
        Vec::new()
    };
    Ok([vec![added], below].concat())
}

/// `NOT NULL` as if it had been written on this column.
pub fn not_null(column: &str) -> ast::Constraint {
    ast::Constraint {
        name: None,
        kind: ast::ConstraintKind::NotNull { column: column.into() },
        deferrable: false,
        initially_deferred: false,
        not_valid: false,
        no_inherit: false,
        enforced: true,
        at: 0,
    }
}

async fn add_not_null(
    backend: &Backend,
    table: &Relation,
    written: &ast::Constraint,
    column: usize,
) -> Result<Vec<Arc<Constraint>>> {
    if table.columns[column].not_null {
        return Ok(Vec::new());
    }
    column::edit(backend, table.oid, column, |it| it.not_null = true).await?;
    let name = name(backend, table, written, &[column], "not_null");
    Ok(vec![record(backend, table, name, ConstraintKind::NotNull { column }, written).await?])
}

async fn add_key(
    backend: &Backend,
    table: &Arc<Relation>,
    written: &ast::Constraint,
    key: &ast::Key,
) -> Result<Vec<Arc<Constraint>>> {
    if key.using_index.is_some() {
        return Err(error!(FEATURE_NOT_SUPPORTED, "cannot use an existing index in CREATE TABLE").at(written.at));
    }
    let is_primary = matches!(written.kind, ast::ConstraintKind::PrimaryKey(_));
    let mut definition = Definition::new(
        table,
        exclusion::method_of(key),
        written.name.clone(),
        if is_primary { "pkey" } else { "key" },
        &key.options,
    )?;
    (definition.index.unique, definition.index.nulls_distinct) = (true, !key.nulls_not_distinct);
    if let Some(period) = key.columns.last().filter(|_| key.without_overlaps) {
        exclusion::require_period(table, key_column(table, period, written)?).map_err(|error| error.at(written.at))?;
        definition.index.exclusion = exclusion::temporal_operators(key)?;
    }
    for (position, name) in key.columns.iter().enumerate() {
        if key.columns[..position].contains(name) {
            let kind = if is_primary { "primary key" } else { "unique" };
            return Err(error!(DUPLICATE_COLUMN, "column \"{name}\" appears twice in {kind} constraint").at(written.at));
        }
        definition.add_column(backend, table, key_column(table, name, written)?)?;
    }
    add_with_index(backend, table, written, key, definition).await
}

fn key_column(table: &Relation, name: &str, written: &ast::Constraint) -> Result<usize> {
    let missing = || error!(UNDEFINED_COLUMN, "column \"{name}\" named in key does not exist").at(written.at);
    table.column_named(name).ok_or_else(missing)
}

/// `definition` has the index's keys, and gets the rest from `key`.
async fn add_with_index(
    backend: &Backend,
    table: &Relation,
    written: &ast::Constraint,
    key: &ast::Key,
    mut definition: Definition,
) -> Result<Vec<Arc<Constraint>>> {
    definition.tablespace = crate::tablespace_lookup::choose(backend, key.tablespace.as_deref(), table)?;
    for name in &key.include {
        definition.include(table, key_column(table, name, written)?);
    }
    let is_primary = matches!(written.kind, ast::ConstraintKind::PrimaryKey(_));
    if is_primary {
        require_no_primary_key(backend, table)?;
    }
    if definition
        .index
        .columns_read()
        .iter()
        .any(|it| matches!(table.columns[*it].default, Some(ColumnDefault::Virtual(_))))
    {
        let kind = if is_primary { "primary keys" } else { "unique constraints" };
        bail!(FEATURE_NOT_SUPPORTED, "{kind} on virtual generated columns are not supported");
    }
    let index = index::add(backend, table, definition).await?;
    add_on_index(backend, table, &index, written).await
}

/// Makes a constraint of an index that exists, under that index's name.
pub async fn add_on_index(
    backend: &Backend,
    table: &Relation,
    index: &Relation,
    written: &ast::Constraint,
) -> Result<Vec<Arc<Constraint>>> {
    let (mut added, mut kind) = (Vec::new(), ConstraintKind::Unique { index: index.oid });
    if matches!(written.kind, ast::ConstraintKind::Exclusion(_)) {
        kind = ConstraintKind::Exclusion { index: index.oid };
    } else if matches!(written.kind, ast::ConstraintKind::PrimaryKey(_)) {
        kind = ConstraintKind::PrimaryKey { index: index.oid };
        for column in index.as_index().and_then(|it| it.key_columns()).unwrap_or_default() {
            let table = backend.catalog().open(table.oid)?.clone();
            added.extend(add_not_null(backend, &table, &not_null(&table.columns[column].name), column).await?);
        }
    }
    added.push(record(backend, table, index.name.clone(), kind, written).await?);
    Ok(added)
}

pub fn require_no_primary_key(backend: &Backend, table: &Relation) -> Result<()> {
    if backend.catalog().primary_key(table.oid).is_some() {
        return Err(second_primary_key(&table.name));
    }
    Ok(())
}

pub fn second_primary_key(table: &str) -> Error {
    error!(INVALID_TABLE_DEFINITION, "multiple primary keys for table \"{table}\" are not allowed")
}

pub fn require_free_name(backend: &Backend, table: &Relation, name: &str) -> Result<()> {
    if backend.catalog().constraint_named(table.oid, name).is_some() {
        bail!(DUPLICATE_OBJECT, "constraint \"{name}\" for relation \"{}\" already exists", table.name);
    }
    Ok(())
}

/// The written name, or one that no constraint in the schema has.
fn name(backend: &Backend, table: &Relation, written: &ast::Constraint, columns: &[usize], label: &str) -> String {
    written.name.clone().unwrap_or_else(|| {
        let catalog = backend.catalog();
        let name =
            |column: usize| SystemColumn::at(column).map_or_else(|| &*table.columns[column].name, |it| it.name());
        let columns: Vec<&str> = columns.iter().map(|column| name(*column)).collect();
        create::choose_name(&table.name, &columns, label, |name| catalog.has_constraint_in(table.schema, name))
    })
}

async fn record(
    backend: &Backend,
    table: &Relation,
    name: String,
    kind: ConstraintKind,
    written: &ast::Constraint,
) -> Result<Arc<Constraint>> {
    require_free_name(backend, table, &name)?;
    if written.no_inherit && table.is_partitioned() {
        match kind {
            ConstraintKind::NotNull { .. } => {
                bail!(FEATURE_NOT_SUPPORTED, "not-null constraints on partitioned tables cannot be NO INHERIT")
            }
            _ => bail!(
                INVALID_TABLE_DEFINITION,
                "cannot add NO INHERIT constraint to partitioned table \"{}\"",
                table.name
            ),
        }
    }
    let timing = match (written.deferrable, written.initially_deferred) {
        (_, true) => Timing::InitiallyDeferred,
        (true, false) => Timing::InitiallyImmediate,
        (false, false) => Timing::NotDeferrable,
    };
    let (validated, enforced) = (!written.not_valid, written.enforced);
    let constraint = Constraint {
        oid: backend.engine.new_oid(),
        name,
        table: table.oid,
        kind,
        timing,
        validated,
        enforced,
        no_inherit: written.no_inherit,
        only_inherited: false,
        parent: None,
        comment: None,
    };
    backend.editor().create(constraint.clone()).await?;
    foreign_key::lock_to_enforce(backend, &constraint).await?;
    Ok(Arc::new(constraint))
}
