//! Finds and locks what a `GRANT` or `REVOKE` names.

use tuplock_backend::Backend;
use tuplock_base::{Result, bail, error};
use tuplock_catalog::{Facet, NameScope, Object, Privileges, bootstrap, locks, names};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::{ObjectKind, QualifiedName};

use crate::{address, type_lookup};

pub async fn lock_named(backend: &Backend, kind: ObjectKind, names: &[QualifiedName]) -> Result<Vec<(Object, Facet)>> {
    let mut objects = Vec::new();
    for name in names {
        objects.push(match kind {
            ObjectKind::Type | ObjectKind::Domain => lock_type(backend, kind, name).await?,
            ObjectKind::Language => language(backend, &name.name)?,
            ObjectKind::Table | ObjectKind::Sequence => {
                (Object::Relation(backend.open_relation(name, locks::GRANT, |_, _| Ok(())).await?), Facet::Whole)
            }
            _ => (address::lock(backend, kind, name, LockMode::AccessShare).await?, Facet::Whole),
        });
    }
    Ok(objects)
}

async fn lock_type(backend: &Backend, kind: ObjectKind, name: &QualifiedName) -> Result<(Object, Facet)> {
    let ty = type_lookup::find(backend, name)?;
    if kind == ObjectKind::Domain && !ty.is_domain() {
        bail!(WRONG_OBJECT_TYPE, "\"{name}\" is not a domain");
    }
    if ty.element().is_some() && !ty.is_domain() {
        return Err(error!(INVALID_GRANT_OPERATION, "cannot set privileges of array types")
            .hint("Set the privileges of the element type instead."));
    }
    backend.lock(backend.type_tag(ty), locks::GRANT).await?;
    let object = type_lookup::definition(backend, ty, "alter")?;
    let facet = Facet::of_type(&object);
    Ok((object, facet))
}

fn language(backend: &Backend, name: &str) -> Result<(Object, Facet)> {
    let (catalog, found) = (backend.catalog(), bootstrap::LANGUAGES.iter().find(|it| it.1 == name));
    match found.zip(catalog.get(bootstrap::PG_CATALOG)) {
        Some(((oid, _), keeper)) if *oid >= bootstrap::SQL => Ok((keeper.clone(), Facet::Language(*oid))),
        Some(_) => Err(error!(WRONG_OBJECT_TYPE, "language \"{name}\" is not trusted").detail(
            "GRANT and REVOKE are not allowed on untrusted languages, because only superusers can use untrusted languages.",
        )),
        None => bail!(UNDEFINED_OBJECT, "language \"{name}\" does not exist"),
    }
}

pub fn all_in_schemas(backend: &Backend, kind: ObjectKind, schemas: &[String]) -> Result<Vec<Object>> {
    let (catalog, mut objects) = (backend.catalog(), Vec::new());
    let is_meant = |object: &&Object| match (object, kind) {
        (Object::Relation(it), ObjectKind::Table | ObjectKind::Sequence) => {
            it.as_index().is_none()
                && !it.is_composite_type()
                && it.as_sequence().is_some() == (kind == ObjectKind::Sequence)
        }
        (Object::Function(it), _) => kind == ObjectKind::Routine || crate::lookup::noun(kind) == it.noun(),
        _ => false,
    };
    for name in schemas {
        let schema = backend.find_schema(&catalog, name).ok_or_else(|| names::missing_schema(name))?;
        catalog.require_on_schema(backend.current_user(), schema, Privileges::USAGE)?;
        objects.extend(catalog.referrers(schema.oid).filter(is_meant).cloned());
    }
    Ok(objects)
}
