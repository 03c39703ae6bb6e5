//! `CREATE TYPE`, `CREATE DOMAIN`, and the changes that apply to every kind of type.

mod domain;
mod enumeration;
mod range;
mod row_type;

use std::rc::Rc;

use tuplock_analyze::bind;
use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_catalog::default_privileges::Class;
use tuplock_catalog::{Column, DataType, Object, Part, Relation, RelationKind, TypeKind, locks};
use tuplock_syntax::ast::{self, AlterType, CreateType, ObjectKind, QualifiedName, TypeChange, TypeDefinition};
use tuplock_types::Type;

pub use domain::open_constraint;
pub use row_type::{follow_columns, require_no_member_of_itself};

use crate::initial_privileges::for_new;
use crate::table::column;
use crate::type_lookup::{definition, find, require_free_type_name, require_owner};
use crate::{alter, create, owner, role_lookup};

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
        let collation = column::collation(backend, ty, attribute.collation.as_ref())?;
        columns.push(Column { collation, ..Column::new(&attribute.name.name, ty, typmod) });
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
    let acl = for_new(backend, Class::Types, owner, Some(schema)).await?;
    backend
        .editor()
        .create(DataType { oid: ty.oid(), name: name.into(), schema, owner, acl, ty, kind, comment: None })
        .await?;
    backend.depend_on_type(ty).await?;
    role_lookup::depend_on(backend, [owner]).await
}

pub async fn alter(backend: &Rc<Backend>, statement: &AlterType) -> Result<()> {
    use TypeChange::*;
    if let Attributes(change, behavior) = &statement.change {
        return alter_attributes(backend, &statement.name, change.clone(), *behavior).await;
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

async fn alter_attributes(
    backend: &Rc<Backend>,
    name: &QualifiedName,
    change: ast::RelationChange,
    behavior: ast::DropBehavior,
) -> Result<()> {
    let relation = ast::Relation { name: name.clone(), only: false };
    let statement = ast::AlterRelation { kind: ObjectKind::Type, relation, if_exists: false, change };
    Box::pin(alter::run(backend, &statement)).await?;
    Box::pin(alter::typed::follow(backend, &statement, behavior)).await
}
