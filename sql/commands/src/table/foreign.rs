//! What a foreign table has that other tables lack, and what it cannot have.

use std::rc::Rc;

use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_catalog::foreign_data::ForeignTable;
use tuplock_catalog::{Catalog, Part, Relation};
use tuplock_syntax::ast::{self, AuxiliaryKind, OptionChange};

use crate::foreign_options::Validation;

const PG_FOREIGN_TABLE: Oid = Oid(3118);
const PG_ATTRIBUTE: Oid = Oid(1249);

/// Makes a foreign table of one that is not in the catalog yet.
pub async fn declare(backend: &Rc<Backend>, table: &mut Relation, clause: &ast::ForeignClause) -> Result<()> {
    if backend.is_distributed() {
        return Err(Error::unsupported("foreign tables on a server with segments"));
    }
    let server = backend.catalog().auxiliary_named(AuxiliaryKind::Server, &clause.server)?;
    backend.catalog().require_use(backend.current_user(), &server)?;
    let options = Validation::by(backend, server.oid, PG_FOREIGN_TABLE).apply(backend, &[], &clause.options).await?;
    table.edit_table(|it| it.foreign = Some(ForeignTable { server: server.oid, options }));
    Ok(())
}

fn require_foreign(table: &Relation) -> Result<&ForeignTable> {
    table.as_foreign().ok_or_else(|| error!(WRONG_OBJECT_TYPE, "\"{}\" is not a foreign table", table.name))
}

pub async fn change_options(backend: &Rc<Backend>, table: &Relation, changes: &[OptionChange]) -> Result<()> {
    let old = require_foreign(table)?;
    let options = Validation::by(backend, old.server, PG_FOREIGN_TABLE).apply(backend, &old.options, changes).await?;
    let new = ForeignTable { server: old.server, options };
    let edit = move |it: &mut Relation| it.edit_table(|it| it.foreign = Some(new.clone()));
    backend.editor().edit(table.oid, Part::Definition, edit).await
}

pub async fn change_column_options(
    backend: &Rc<Backend>,
    oid: Oid,
    column: &str,
    changes: &[OptionChange],
) -> Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    let table = backend.catalog().open(oid)?.clone();
    let (validation, position) =
        (Validation::by(backend, require_foreign(&table)?.server, PG_ATTRIBUTE), table.require_column(column)?);
    let options = validation.apply(backend, &table.columns[position].foreign_options, changes).await?;
    super::column::edit(backend, oid, position, move |it| it.foreign_options.clone_from(&options)).await
}

/// Refuses a constraint that only the server of a foreign table could enforce.
pub fn require_allows(catalog: &Catalog, table: &Relation, constraint: &ast::Constraint) -> Result<()> {
    let kind = match constraint.kind {
        ast::ConstraintKind::PrimaryKey(_) => "primary key",
        ast::ConstraintKind::Unique(_) => "unique",
        ast::ConstraintKind::Exclusion(_) => "exclusion",
        ast::ConstraintKind::ForeignKey(_) if table.is_partitioned() => return require_none_below(catalog, table),
        ast::ConstraintKind::ForeignKey(_) => "foreign key",
        _ => return Ok(()),
    };
    if table.is_foreign() {
        return Err(
            error!(FEATURE_NOT_SUPPORTED, "{kind} constraints are not supported on foreign tables").at(constraint.at)
        );
    }
    Ok(())
}

fn require_none_below(catalog: &Catalog, table: &Relation) -> Result<()> {
    if catalog.family(table.oid).into_iter().filter_map(|it| catalog.relation(it)).any(|it| it.is_foreign()) {
        bail!(WRONG_OBJECT_TYPE, "foreign key constraints are not supported on foreign tables");
    }
    Ok(())
}

/// A foreign partition could not take its part in a unique key or a foreign key.
pub fn require_may_join(catalog: &Catalog, parent: &Relation, table: &Relation) -> Result<()> {
    if catalog.constraints(parent.oid).any(|it| it.as_foreign_key().is_some()) {
        require_none_below(catalog, table)?;
    }
    if !table.is_foreign() || !catalog.indexes(parent.oid).any(|(_, it)| it.unique || it.is_exclusion()) {
        return Ok(());
    }
    let (name, is_new) = (&parent.name, table.parents.contains(&parent.oid));
    Err(if is_new {
        error!(WRONG_OBJECT_TYPE, "cannot create foreign partition of partitioned table \"{name}\"")
            .detail(format!("Table \"{name}\" contains indexes that are unique."))
    } else {
        error!(
            WRONG_OBJECT_TYPE,
            "cannot attach foreign table \"{}\" as partition of partitioned table \"{name}\"", table.name
        )
        .detail(format!("Partitioned table \"{name}\" contains unique indexes."))
    })
}

/// An index of a partitioned table leaves out its foreign partitions, so it cannot enforce anything.
pub fn require_may_skip(catalog: &Catalog, index: &tuplock_catalog::Index) -> Result<()> {
    if index.unique || index.is_exclusion() {
        let name = catalog.name_of(index.table);
        return Err(error!(WRONG_OBJECT_TYPE, "cannot create unique index on partitioned table \"{name}\"")
            .detail(format!("Table \"{name}\" contains partitions that are foreign tables.")));
    }
    Ok(())
}
