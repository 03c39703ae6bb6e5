//! `CREATE TYPE`, `CREATE DOMAIN`, and the changes that apply to every kind of type.

mod domain;
mod enumeration;

use std::rc::Rc;

use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_lockmgr::{LockMode, Owner};
use tuplock_syntax::ast::{self, AlterType, CreateType, ObjectKind, QualifiedName, TypeChange, TypeDefinition};
use tuplock_types::Type;

pub use domain::open_constraint;

use crate::backend::Backend;
use crate::catalog::data_type::definer;
use crate::catalog::overlay::Part;
use crate::catalog::{Column, DataType, Object, Relation, RelationKind, TypeKind};
use crate::commands::table::column;
use crate::commands::{alter, create, drop, owner, role};
use crate::{bind, locks};

pub async fn create(backend: &Rc<Backend>, statement: &CreateType) -> Result<()> {
    let placement = create::place(backend, &statement.name, ast::Persistence::Permanent).await;
    let (placement, name) = (placement.map_err(Error::without_position)?, &statement.name.name);
    require_free_name(backend, placement.schema, name)?;
    let attributes = match &statement.definition {
        TypeDefinition::Enum(labels) => return enumeration::create(backend, placement.schema, name, labels).await,
        TypeDefinition::Domain(column) => return domain::create(backend, placement.schema, name, column).await,
        TypeDefinition::Composite(attributes) => attributes,
    };
    let mut columns = Vec::new();
    for attribute in attributes {
        let (ty, typmod) = bind::type_name(backend, &attribute.type_name).map_err(Error::without_position)?;
        attribute.collation.iter().try_for_each(|name| column::check_collation(ty, name))?;
        columns.push(Column::new(&attribute.name.name, ty, typmod));
    }
    column::check_all(&columns)?;
    create::add(backend, Relation { columns, ..placement.relation(backend, name, RelationKind::Composite) })
        .await
        .map(drop)
}

/// The oid for an enum or a domain. The one before is its array's.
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
    role::depend_on(backend, [owner]).await
}

pub fn require_free_name(backend: &Backend, schema: Oid, name: &str) -> Result<()> {
    if backend.catalog().type_named(schema, name).is_some() {
        bail!(DUPLICATE_OBJECT, "type \"{name}\" already exists");
    }
    Ok(())
}

fn find(backend: &Backend, name: &QualifiedName) -> Result<Type> {
    let written = ast::TypeName { name: name.clone(), modifiers: Vec::new(), array_dimensions: 0 };
    Ok(bind::type_name(backend, &written).map_err(Error::without_position)?.0)
}

/// The object that defines a type, for a statement that changes it.
fn definition(backend: &Backend, ty: Type, verb: &str) -> Result<Object> {
    if ty.is_builtin() && verb == "drop" && ty.element().is_none() {
        bail!(DEPENDENT_OBJECTS_STILL_EXIST, "cannot drop type {ty} because it is required by the database system");
    }
    match ty.element() {
        _ if ty.is_builtin() => Err(Error::unsupported("changes to built-in types")),
        Some(element) if verb == "drop" => {
            Err(error!(DEPENDENT_OBJECTS_STILL_EXIST, "cannot drop type {ty} because type {element} requires it")
                .hint(format!("You can drop type {element} instead.")))
        }
        Some(element) => Err(error!(WRONG_OBJECT_TYPE, "cannot alter array type {ty}")
            .hint(format!("You can alter type {element}, which will alter the array type as well."))),
        None => backend.catalog().definition_of(ty).cloned(),
    }
}

/// Finds and locks a type for `DROP` or `COMMENT`, and gives the object that defines it.
pub async fn lock(backend: &Backend, kind: ObjectKind, name: &QualifiedName, mode: LockMode) -> Result<Object> {
    let mut locked = None;
    let ty = loop {
        let found = find(backend, name);
        if let Some(stale) = locked.filter(|locked| found.as_ref().ok() != Some(locked)) {
            backend.xact.locker().release(backend.type_tag(stale), mode, Owner::Transaction);
        }
        let ty = found?;
        if kind == ObjectKind::Domain && !ty.is_domain() {
            bail!(WRONG_OBJECT_TYPE, "\"{name}\" is not a domain");
        }
        if locked.replace(ty) == Some(ty) {
            break ty;
        }
        backend.lock(backend.type_tag(ty), mode).await?;
    };
    let object = definition(backend, ty, if mode == locks::DROP { "drop" } else { "alter" })?;
    require_owner(backend, &object, ty)?;
    match object.as_relation().filter(|it| !it.is_composite_type()) {
        Some(relation) if mode == locks::DROP => {
            let relation = format!("{} {}", relation.noun(), backend.relation_name(&backend.catalog(), relation));
            Err(error!(DEPENDENT_OBJECTS_STILL_EXIST, "cannot drop type {ty} because {relation} requires it")
                .hint(format!("You can drop {relation} instead.")))
        }
        Some(_) => Err(Error::unsupported("comments on the row type of a relation")),
        None => Ok(object),
    }
}

fn require_owner(backend: &Backend, object: &Object, ty: Type) -> Result<()> {
    let denied = |_| error!(INSUFFICIENT_PRIVILEGE, "must be owner of type {ty}");
    backend.catalog().require_owner_of(backend.current_user(), object).map_err(denied)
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
            require_free_name(backend, schema, name)?;
            (schema, name.clone())
        }
        SetSchema(name) => (new_schema(backend, &object, schema, name).await?, object.name().to_owned()),
        Owner(role) => return owner::set_owner(backend, &object, role::resolve(backend, role)?).await,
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
