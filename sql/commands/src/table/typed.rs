//! A new table that has the columns of a composite type.

use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_base::{Result, bail, error};
use tuplock_catalog::data_type::definer;
use tuplock_catalog::{Column, Relation, locks};
use tuplock_syntax::ast::{ColumnDefinition, ConstraintKind, QualifiedName};

use crate::type_lookup;

pub async fn open_type(backend: &Backend, name: &QualifiedName) -> Result<Arc<Relation>> {
    let ty = type_lookup::find(backend, name)?;
    let Some(oid) = definer(ty).filter(|_| ty.is_composite()) else {
        bail!(WRONG_OBJECT_TYPE, "type {ty} is not a composite type");
    };
    backend.lock_relation(oid, locks::SELECT).await?;
    let relation = backend.catalog().open(oid)?.clone();
    if !relation.is_composite_type() {
        return Err(error!(WRONG_OBJECT_TYPE, "type {ty} is the row type of another table")
            .detail("A typed table must use a stand-alone composite type created with CREATE TYPE."));
    }
    Ok(relation)
}

/// Gives a new table the columns of its type.
pub async fn take_columns(backend: &Backend, table: &mut Relation, name: &QualifiedName) -> Result<()> {
    let of = open_type(backend, name).await?;
    backend.catalog().require_types(backend.current_user(), of.row_type())?;
    let column =
        |(_, it): (usize, &Column)| Column { collation: it.collation, ..Column::new(&it.name, it.ty, it.typmod) };
    table.columns = of.live_columns().map(column).collect();
    table.edit_table(|it| it.of_type = Some(of.oid));
    Ok(())
}

/// Checks what `CREATE TABLE` says of one column.
pub fn check_options(table: &Relation, definition: &ColumnDefinition) -> Result<()> {
    for constraint in definition.constraints.iter().filter(|_| table.of_type().is_some()) {
        match constraint.kind {
            ConstraintKind::Identity(_) => {
                bail!(FEATURE_NOT_SUPPORTED, "identity columns are not supported on typed tables")
            }
            ConstraintKind::Generated { .. } => {
                bail!(FEATURE_NOT_SUPPORTED, "generated columns are not supported on typed tables")
            }
            _ => {}
        }
    }
    Ok(())
}
