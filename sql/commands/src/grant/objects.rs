//! Finds and locks what a `GRANT` or `REVOKE` names.

use tuplock_backend::{Backend, reg_names};
use tuplock_base::{Error, Oid, Result, SqlState, bail, error};
use tuplock_catalog::{Facet, NameScope, Namespace, Object, Privileges, bootstrap, built_in_functions, locks, names};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::{FunctionName, ObjectKind, QualifiedName};

use crate::{address, function, type_lookup};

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
    let found = backend.catalog().type_facet(ty).map(|(object, facet)| (object.clone(), facet));
    found.ok_or_else(|| Error::unsupported("privileges on built-in types"))
}

pub async fn lock_function(backend: &Backend, name: &FunctionName) -> Result<(Object, Facet)> {
    match function::open(backend, name, locks::GRANT).await {
        Err(error) if error.code == SqlState::UNDEFINED_FUNCTION => {}
        opened => return Ok((Object::Function(opened?), Facet::Whole)),
    }
    let catalog = backend.catalog();
    if catalog.extension_lacks(&name.name.name) {
        return Err(Error::unsupported(format!("the function {}", name.name.name)));
    }
    let oid = function::choose(backend, name, reg_names::overloads(backend, &name.name)?)?.oid;
    let extension =
        catalog.extension_with(oid).ok_or_else(|| Error::unsupported("privileges on built-in functions"))?;
    backend.lock(backend.object_tag(Namespace::Functions(Oid::INVALID), oid), locks::GRANT).await?;
    Ok((extension.clone(), Facet::Function(oid)))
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

pub fn all_in_schemas(backend: &Backend, kind: ObjectKind, schemas: &[String]) -> Result<Vec<(Object, Facet)>> {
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
        if matches!(kind, ObjectKind::Function | ObjectKind::Routine) {
            let members = built_in_functions::names(&catalog).map(|it| it.0);
            let here = members.filter(|it| catalog.schema_of_entry(*it) == Some(schema.oid));
            objects.extend(here.filter_map(|it| Some((catalog.extension_with(it)?.clone(), Facet::Function(it)))));
        }
        objects.extend(catalog.referrers(schema.oid).filter(is_meant).map(|it| (it.clone(), Facet::Whole)));
    }
    Ok(objects)
}
