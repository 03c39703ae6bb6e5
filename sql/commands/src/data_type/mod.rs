//! `CREATE TYPE`, `CREATE DOMAIN`, and the changes that apply to every kind of type.

mod domain;
mod enumeration;
mod range;

use std::rc::Rc;

use tuplock_analyze::bind;
use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_catalog::data_type::definer;
use tuplock_catalog::{Column, DataType, Object, Part, Relation, RelationKind, TypeKind, locks};
use tuplock_syntax::ast::{self, AlterType, CreateType, ObjectKind, QualifiedName, TypeChange, TypeDefinition};
use tuplock_types::Type;

pub use domain::open_constraint;

use crate::table::column;
use crate::type_lookup::{definition, find, require_free_type_name, require_owner};
use crate::{alter, create, drop, owner, role_lookup};

pub async fn create(backend: &Rc<Backend>, statement: &CreateType) -> Result<()> {
    let placement = create::place(backend, &statement.name, ast::Persistence::Permanent).await;
    let (placement, name) = (placement.map_err(Error::without_position)?, &statement.name.name);
    require_free_type_name(backend, placement.schema, name)?;
    let attributes = match &statement.definition {
        TypeDefinition::Enum(labels) => return enumeration::create(backend, placement.schema, name, labels).await,
        TypeDefinition::Domain(column) => return domain::create(backend, placement.schema, name, column).await,
        TypeDefinition::Range(options) => return range::create(backend, placement.schema, name, options).await,
        TypeDefinition::Composite(attributes) => attributes,
    };
    let mut columns = Vec::new();
    for attribute in attributes {
        let (ty, typmod) = bind::type_name(backend.as_ref(), &attribute.type_name).map_err(Error::without_position)?;
        attribute.collation.iter().try_for_each(|name| column::check_collation(backend, ty, name))?;
        columns.push(Column::new(&attribute.name.name, ty, typmod));
    }
    column::check_all(&columns)?;
    create::add(backend, Relation { columns, ..placement.relation(backend, name, RelationKind::Composite) })
        .await
        .map(drop)
}

/// Allocates the oid for an enum or a domain. The oid before it is for the array type.
fn new_oid(backend: &Backend) -> Oid {
    Oid(backend.engine.new_oids(2).0 + 1)
}

async fn add(backend: &Backend, schema: Oid, name: &str, ty: Type, kind: TypeKind) -> Result<()> {
    let owner = backend.current_user();
    backend
        .editor()
        .create(DataType { oid: ty.oid(), name: name.into(), schema, owner, ty, kind, comment: None })
        .await?;
    backend.depend_on_type(ty).await?;
    role_lookup::depend_on(backend, [owner]).await
}

pub async fn alter(backend: &Rc<Backend>, statement: &AlterType) -> Result<()> {
    use TypeChange::*;
    if let Attributes(change) = &statement.change {
        return alter_attributes(backend, &statement.name, change.clone()).await;
    }
    let ty = find(backend, &statement.name)?;
    if statement.kind == ObjectKind::Domain && !ty.is_domain() {
        bail!(WRONG_OBJECT_TYPE, "{ty} is not a domain");
    }
    if matches!(statement.change, AddValue { .. } | RenameValue { .. }) && !ty.is_enum() {
        bail!(WRONG_OBJECT_TYPE, "{ty} is not an enum");
    }
    let object = definition(backend, ty, "alter")?;
    require_owner(backend, &object, ty)?;
    if object.as_relation().is_some_and(|it| !it.is_composite_type()) {
        return Err(error!(WRONG_OBJECT_TYPE, "{ty} is a table's row type").hint("Use ALTER TABLE instead."));
    }
    let (oid, schema) = (object.oid(), object.defined_type().map_or(Oid::INVALID, |it| it.1));
    let (schema, name) = match &statement.change {
        Rename(name) => {
            require_free_type_name(backend, schema, name)?;
            (schema, name.clone())
        }
        SetSchema(name) => (new_schema(backend, &object, schema, name).await?, object.name().to_owned()),
        Owner(_) if let Some(range) = ty.range_type().filter(|it| *it != ty) => {
            return Err(error!(WRONG_OBJECT_TYPE, "cannot alter multirange type {ty}")
                .hint(format!("You can alter type {range}, which will alter the multirange type as well.")));
        }
        Owner(role) => return owner::set_owner(backend, &object, role_lookup::resolve(backend, role)?).await,
        AddValue { label, if_not_exists, neighbor } => {
            return enumeration::add_value(backend, ty, label, *if_not_exists, neighbor.as_ref()).await;
        }
        RenameValue { from, to } => return enumeration::rename_value(backend, ty, from, to).await,
        change => return domain::alter(backend, ty, change).await,
    };
    let Object::Relation(relation) = &object else {
        let edit = move |it: &mut DataType| (it.schema, it.name) = (schema, name.clone());
        return backend.editor().edit(oid, Part::Main, edit).await;
    };
    if relation.name != name {
        backend.lock_relation(oid, locks::ALTER).await?;
    }
    if backend.catalog().relation_in(schema, &name).is_some_and(|it| it.oid != oid) {
        bail!(DUPLICATE_TABLE, "relation \"{name}\" already exists");
    }
    backend.editor().edit(oid, Part::Main, move |it: &mut Relation| (it.schema, it.name) = (schema, name.clone())).await
}

async fn new_schema(backend: &Backend, object: &Object, old: Oid, schema: &str) -> Result<Oid> {
    let name = QualifiedName { schema: Some(schema.into()), ..QualifiedName::bare(object.name(), 0) };
    let new = create::place(backend, &name, ast::Persistence::Permanent).await.map_err(Error::without_position)?.schema;
    let catalog = backend.catalog();
    if [old, new].iter().any(|oid| catalog.name_of(*oid).starts_with("pg_temp_")) {
        bail!(FEATURE_NOT_SUPPORTED, "cannot move objects into or out of temporary schemas");
    }
    if new != old && catalog.type_named(new, object.name()).is_some() {
        bail!(DUPLICATE_OBJECT, "type \"{}\" already exists in schema \"{schema}\"", object.name());
    }
    Ok(new)
}

async fn alter_attributes(backend: &Rc<Backend>, name: &QualifiedName, change: ast::RelationChange) -> Result<()> {
    let relation = ast::Relation { name: name.clone(), only: false };
    Box::pin(alter::run(backend, &ast::AlterRelation { kind: ObjectKind::Type, relation, if_exists: false, change }))
        .await
}

/// Checks a relation whose columns a statement has changed. A stored row holds the names and types of its fields, so
/// those of a row type cannot change while a table has such a column.
pub fn check_row_type(backend: &Backend, before: &Relation) -> Result<()> {
    let catalog = backend.catalog();
    let Some((after, ty)) = catalog.relation(before.oid).zip(before.row_type()) else { return Ok(()) };
    if after.fields() == before.fields() {
        return Ok(());
    }
    let mut members: Vec<Type> = after.live_columns().map(|(_, it)| it.ty).collect();
    while let Some(member) = members.pop() {
        match definer(member).and_then(|oid| catalog.get(oid)) {
            Some(object) if object.oid() == after.oid => {
                bail!(INVALID_TABLE_DEFINITION, "composite type {ty} cannot be made a member of itself")
            }
            Some(Object::Relation(it)) => members.extend(it.live_columns().map(|(_, it)| it.ty)),
            Some(Object::DataType(it)) => members.extend(it.as_domain().map(|it| it.over)),
            _ => {}
        }
    }
    let Some((table, column)) =
        catalog.columns_holding(after.oid).into_iter().min_by_key(|(table, column)| table.columns[*column].ty == ty)
    else {
        return require_fields_in_place(backend, before, after);
    };
    let (column, name) = (format!("column \"{}.{}\"", table.name, table.columns[column].name), &after.name);
    let is_retyped = after.columns.iter().zip(&before.columns).any(|(a, b)| (a.ty, a.typmod) != (b.ty, b.typmod));
    Err(match (is_retyped, after.is_composite_type()) {
        (true, true) => error!(FEATURE_NOT_SUPPORTED, "cannot alter type \"{name}\" because {column} uses it"),
        (true, false) => {
            error!(FEATURE_NOT_SUPPORTED, "cannot alter table \"{name}\" because {column} uses its row type")
        }
        (false, _) => Error::unsupported(format!("changing the fields of {ty} while {column} uses it")),
    })
}

/// A stored expression knows a field by its position and its type, so those must stay as they are.
fn require_fields_in_place(backend: &Backend, before: &Relation, after: &Relation) -> Result<()> {
    let is_kept = |(position, old): &(usize, &Column)| {
        let new = &after.columns[*position];
        !new.dropped && new.ty == old.ty
    };
    let (catalog, kept) = (backend.catalog(), before.live_columns().take_while(is_kept).count());
    let is_stale = |user: &&Object| user.trees().into_iter().any(|tree| tree.fields_assumed(after.oid) > kept);
    let Some(user) = catalog.referrers(after.oid).find(is_stale) else { return Ok(()) };
    let user = drop::describe(backend, drop::Target::Object(user.oid()));
    Err(Error::unsupported(format!("changing the fields of {} while {user} uses them", after.name)))
}
