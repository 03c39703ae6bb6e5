//! Gives a relation, column or constraint another name, or a relation another schema.

use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_catalog::{Catalog, Constraint, Object, Part, Persistence, Relation, locks};
use tuplock_executor::partition::lock_descendants;
use tuplock_syntax::ast::{self, QualifiedName};

use super::children::{Reach, shared_with_outsider};
use super::column;
use crate::{create, table};

/// An index and the constraint that owns it always have the same name.
pub async fn relation(backend: &Backend, relation: &Relation, name: &str) -> Result<()> {
    if backend.catalog().relation_in(relation.schema, name).is_some() {
        bail!(DUPLICATE_TABLE, "relation \"{name}\" already exists");
    }
    if relation.row_type().is_some() {
        crate::type_lookup::require_free_type_name(backend, relation.schema, name)?;
    }
    let new = name.to_owned();
    backend.editor().edit_still(relation.oid, move |it: &mut Relation| it.name.clone_from(&new)).await?;
    match backend.catalog().constraint_of_index(relation.oid) {
        Some(constraint) => constraint_alone(backend, constraint, name).await,
        None => Ok(()),
    }
}

pub async fn column(backend: &Backend, relation: &Relation, reach: Reach, from: &str, to: &str) -> Result<()> {
    if relation.column_named(from).is_none() && !column::is_system(relation, from) {
        bail!(UNDEFINED_COLUMN, "column \"{from}\" does not exist");
    }
    column::find(relation, from, "rename")?;
    let below =
        heirs(backend, relation, reach, ("column", from), |_, table| table.column_named(from).is_some()).await?;
    for table in below.iter().map(Arc::as_ref).chain([relation]) {
        let new = to.to_owned();
        column::require_free_name(table, to)?;
        table::column::edit(backend, table.oid, table.require_column(from)?, move |it| it.name.clone_from(&new))
            .await?;
    }
    Ok(())
}

/// The tables that inherit a column or constraint from this one, and so must rename it too.
async fn heirs(
    backend: &Backend,
    table: &Relation,
    reach: Reach,
    (noun, name): (&str, &str),
    has_it: impl Fn(&Catalog, &Relation) -> bool,
) -> Result<Vec<Arc<Relation>>> {
    if !table.is_table() {
        return Ok(Vec::new());
    }
    if reach == Reach::Only && backend.catalog().has_children(table.oid) {
        bail!(INVALID_TABLE_DEFINITION, "inherited {noun} \"{name}\" must be renamed in child tables too");
    }
    let (below, catalog) = (lock_descendants(backend, table.oid, locks::ALTER).await?, backend.catalog());
    if catalog.parents(table).any(|it| has_it(&catalog, it))
        || shared_with_outsider(&catalog, table, &below, |it| has_it(&catalog, it)).is_some()
    {
        bail!(INVALID_TABLE_DEFINITION, "cannot rename inherited {noun} \"{name}\"");
    }
    Ok(below)
}

pub async fn constraint(backend: &Backend, table: &Relation, reach: Reach, from: &str, to: &str) -> Result<()> {
    let Some(constraint) = backend.catalog().constraint_named(table.oid, from).cloned() else {
        bail!(UNDEFINED_OBJECT, "constraint \"{from}\" for table \"{}\" does not exist", table.name);
    };
    if constraint.is_inheritable() {
        let has_it = |catalog: &Catalog, table: &Relation| {
            catalog.counterpart(&constraint, table).is_some_and(|it| !it.no_inherit)
        };
        for child in heirs(backend, table, reach, ("constraint", from), has_it).await? {
            if let Some(own) = backend.catalog().counterpart(&constraint, &child).filter(|it| it.name == from) {
                constraint_alone(backend, own, to).await?;
            }
        }
    }
    let Some(index) = constraint.index() else { return constraint_alone(backend, &constraint, to).await };
    backend.lock_relation(index, locks::RENAME_INDEX).await?;
    relation(backend, backend.catalog().open(index)?, to).await
}

async fn constraint_alone(backend: &Backend, constraint: &Constraint, name: &str) -> Result<()> {
    table::constraint::require_free_name(backend, backend.catalog().open(constraint.table)?, name)?;
    let new = name.to_owned();
    backend.editor().edit(constraint.oid, Part::Main, move |it: &mut Constraint| it.name.clone_from(&new)).await
}

/// A table takes its indexes and its own sequences along.
pub async fn set_schema(backend: &Backend, relation: &Relation, schema: &str) -> Result<()> {
    if let Some((table, _)) = relation.as_sequence().and_then(|it| it.owned_by) {
        let detail =
            format!("Sequence \"{}\" is linked to table \"{}\".", relation.name, backend.catalog().name_of(table));
        return Err(error!(FEATURE_NOT_SUPPORTED, "cannot move an owned sequence into another schema").detail(detail));
    }
    let name = QualifiedName { schema: Some(schema.into()), ..QualifiedName::bare(&relation.name, 0) };
    let target = create::place(backend, &name, ast::Persistence::Permanent).await.map_err(Error::without_position)?;
    if [relation.persistence, target.persistence].contains(&Persistence::Temporary) {
        bail!(FEATURE_NOT_SUPPORTED, "cannot move objects into or out of temporary schemas");
    }
    move_alone(backend, relation.oid, target.schema).await?;
    for (index, _) in backend.catalog().indexes(relation.oid) {
        move_alone(backend, index.oid, target.schema).await?;
    }
    for sequence in owned_sequences(&backend.catalog(), relation.oid) {
        backend.lock_relation(sequence.oid, locks::ALTER).await?;
        move_alone(backend, sequence.oid, target.schema).await?;
    }
    Ok(())
}

pub fn owned_sequences(catalog: &Catalog, table: Oid) -> impl Iterator<Item = &Arc<Relation>> {
    catalog.referrers(table).filter_map(Object::as_relation).filter(|it| it.as_sequence().is_some())
}

async fn move_alone(backend: &Backend, oid: Oid, schema: Oid) -> Result<()> {
    let catalog = backend.catalog();
    let name = catalog.name_of(oid);
    match catalog.relation_in(schema, name) {
        Some(there) if there.oid == oid => Ok(()),
        Some(_) => {
            bail!(DUPLICATE_TABLE, "relation \"{name}\" already exists in schema \"{}\"", catalog.name_of(schema))
        }
        None if catalog.type_named(schema, name).is_some() && catalog.open(oid)?.row_type().is_some() => {
            bail!(DUPLICATE_OBJECT, "type \"{name}\" already exists in schema \"{}\"", catalog.name_of(schema))
        }
        None => backend.editor().edit(oid, Part::Main, move |it: &mut Relation| it.schema = schema).await,
    }
}
