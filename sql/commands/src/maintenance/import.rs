//! `pg_restore_relation_stats`, `pg_restore_attribute_stats` and their `pg_clear_` twins.
//!
//! Unlike those of `ANALYZE`, the counts that these set in `pg_class` are undone with their transaction.

use std::sync::Arc;

use tuplock_backend::imported::{Arguments, ColumnName, OF_COLUMN, OF_RELATION, restored_column, restored_counts};
use tuplock_backend::{Backend, OnBusy};
use tuplock_base::{Error, Result, error};
use tuplock_catalog::{NameScope, Privileges, Relation, RelationKind, Statistics, locks};
use tuplock_syntax::ast::QualifiedName;
use tuplock_types::{Datum, Type};

use super::{owns_database, warn};

/// Returns whether all arguments were taken.
pub async fn restore_relation(backend: &Backend, types: &[Type], values: &[Datum]) -> Result<bool> {
    let mut arguments = Arguments::from_pairs(OF_RELATION, types, values)?;
    let is_well_formed = report(backend, &mut arguments);
    let relation = open(backend, &arguments).await?;
    let counts = restored_counts(relation.shown_statistics(), &mut arguments);
    let is_valid = report(backend, &mut arguments);
    set_counts(backend, &relation, counts).await.map(|()| is_well_formed && is_valid)
}

pub async fn clear_relation(backend: &Backend, values: &[Datum]) -> Result<()> {
    let relation = open(backend, &Arguments::from_positions(&["schemaname", "relname"], values)).await?;
    set_counts(backend, &relation, Statistics::default()).await
}

/// Returns whether all arguments were taken.
pub async fn restore_column(backend: &Backend, types: &[Type], values: &[Datum]) -> Result<bool> {
    let mut arguments = Arguments::from_pairs(OF_COLUMN, types, values)?;
    let is_well_formed = report(backend, &mut arguments);
    let relation = open(backend, &arguments).await?;
    let (position, coverage) = (ColumnName::of(&arguments)?.position_in(&relation, "modify")?, arguments.coverage()?);
    let old = relation.columns[position].statistics_of(coverage).map(|it| Arc::unwrap_or_clone(it.clone()));
    let found = restored_column(backend, &relation, position, old.unwrap_or_default(), &mut arguments);
    backend.editor().set_column_statistics(relation.oid, coverage, vec![(position, Some(Arc::new(found)))])?;
    Ok(report(backend, &mut arguments) && is_well_formed)
}

pub async fn clear_column(backend: &Backend, values: &[Datum]) -> Result<()> {
    let arguments = Arguments::from_positions(&["schemaname", "relname", "attname", "inherited"], values);
    arguments.relation()?;
    let (name, coverage) = (ColumnName::Name(arguments.require("attname")?.as_str()), arguments.coverage()?);
    let relation = open(backend, &arguments).await?;
    let position = name.position_in(&relation, "clear")?;
    let removed = relation.columns[position].statistics_of(coverage).map(|_| (position, None));
    backend.editor().set_column_statistics(relation.oid, coverage, removed.into_iter().collect())
}

/// Sends the warnings so far, and returns whether there were none.
fn report(backend: &Backend, arguments: &mut Arguments) -> bool {
    let is_clean = arguments.warnings.is_empty();
    arguments.warnings.drain(..).for_each(|warning| warn(backend, warning));
    is_clean
}

async fn set_counts(backend: &Backend, relation: &Relation, counts: Statistics) -> Result<()> {
    if counts == relation.shown_statistics() {
        return Ok(());
    }
    backend.editor().set_counts(relation.oid, counts).await
}

/// Takes the lock of `ANALYZE`. An index is locked after its table, whose privileges count for it.
async fn open(backend: &Backend, arguments: &Arguments) -> Result<Arc<Relation>> {
    let (schema, name) = arguments.relation()?;
    let name = QualifiedName { schema: Some(schema), ..QualifiedName::bare(name, 0) };
    let before_lock = async |relation: &Arc<Relation>| {
        let catalog = backend.catalog();
        let table = relation.as_index().map_or(Ok(relation), |index| catalog.open(index.table))?;
        if matches!(table.kind, RelationKind::System(it) if !it.is_view) {
            return Err(Error::unsupported("importing statistics for a system catalog"));
        } else if !table.has_rows() {
            let error = error!(WRONG_OBJECT_TYPE, "cannot modify statistics for relation \"{}\"", table.name);
            return Err(error.detail(table.wrong_kind_detail()));
        } else if !owns_database(backend) {
            catalog.require_any(backend.current_user(), table, Privileges::MAINTAIN)?;
        }
        if table.oid == relation.oid { Ok(()) } else { backend.lock_relation(table.oid, locks::VACUUM).await }
    };
    let found = backend.try_open_relation(&name, locks::VACUUM, OnBusy::Wait, before_lock).await?;
    found.ok_or_else(|| backend.not_found(&name))
}
