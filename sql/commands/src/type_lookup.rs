//! Finds and locks the type that a command names.

use tuplock_analyze::bind;
use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_catalog::{NameScope, Object, locks};
use tuplock_lockmgr::{LockMode, Owner};
use tuplock_syntax::ast::{self, ObjectKind, QualifiedName};
use tuplock_types::Type;

pub fn find(backend: &Backend, name: &QualifiedName) -> Result<Type> {
    let written = ast::TypeName { name: name.clone(), modifiers: Vec::new(), array_dimensions: 0 };
    Ok(bind::type_name(backend, &written).map_err(Error::without_position)?.0)
}

/// The object that defines a type, for a statement that changes it.
pub fn definition(backend: &Backend, ty: Type, verb: &str) -> Result<Object> {
    if ty.is_builtin() && verb == "drop" && ty.element().is_none() {
        bail!(DEPENDENT_OBJECTS_STILL_EXIST, "cannot drop type {ty} because it is required by the database system");
    }
    match ty.element() {
        _ if ty.is_registered() && !ty.is_builtin() => Err(Error::unsupported("changes to the types of extensions")),
        _ if ty.oid() < Oid::FIRST_USER => Err(Error::unsupported("changes to built-in types")),
        Some(element) if verb == "drop" => {
            Err(error!(DEPENDENT_OBJECTS_STILL_EXIST, "cannot drop type {ty} because type {element} requires it")
                .hint(format!("You can drop type {element} instead.")))
        }
        Some(element) => Err(error!(WRONG_OBJECT_TYPE, "cannot alter array type {ty}")
            .hint(format!("You can alter type {element}, which will alter the array type as well."))),
        None => backend.catalog().definition_of(ty).cloned(),
    }
}

pub fn require_owner(backend: &Backend, object: &Object, ty: Type) -> Result<()> {
    let denied = |_| error!(INSUFFICIENT_PRIVILEGE, "must be owner of type {ty}");
    backend.catalog().require_owner_of(backend.current_user(), object).map_err(denied)
}

/// Finds and locks a type for `DROP` or `COMMENT`, and gives the object that defines it.
pub async fn lock_type(backend: &Backend, kind: ObjectKind, name: &QualifiedName, mode: LockMode) -> Result<Object> {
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

pub fn require_free_type_name(backend: &Backend, schema: Oid, name: &str) -> Result<()> {
    let catalog = backend.catalog();
    let is_of_extension = catalog.type_in(schema, name).is_some_and(|ty| ty.is_registered() && !ty.is_builtin());
    if catalog.type_named(schema, name).is_some() || is_of_extension {
        bail!(DUPLICATE_OBJECT, "type \"{name}\" already exists");
    }
    Ok(())
}
