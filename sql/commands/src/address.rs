//! Finds and locks the object that a statement names by its kind and name.

use tuplock_backend::Backend;
use tuplock_base::{Error, Result, bail};
use tuplock_catalog::{Namespace, Object, large_object, names};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::{ObjectKind, QualifiedName};

use crate::lookup::{missing_database, missing_extension, noun, with_article};
use crate::role_lookup;
use crate::type_lookup::lock_type;

/// It checks no privilege, since PostgreSQL's `COMMENT` and `GRANT` do that only once they hold the lock.
pub async fn lock(backend: &Backend, kind: ObjectKind, name: &QualifiedName, mode: LockMode) -> Result<Object> {
    let (namespace, missing): (_, fn(&str) -> Error) = match kind {
        ObjectKind::Type | ObjectKind::Domain => return lock_type(backend, kind, name, mode).await,
        ObjectKind::TextSearch(kind) => return crate::text_search::lock(backend, kind, name, mode).await,
        ObjectKind::Collation => return crate::collation::lock(backend, name, mode).await,
        ObjectKind::LargeObject => return lock_large_object(backend, &name.name, mode).await,
        ObjectKind::Auxiliary(kind) => {
            let found =
                backend.lock_named(Namespace::Auxiliary(kind, tuplock_base::Oid::INVALID), &name.name, mode).await?;
            return found
                .map_or_else(|| backend.catalog().auxiliary_named(kind, &name.name).map(Object::Auxiliary), Ok);
        }
        ObjectKind::Schema => (Namespace::Schemas, names::missing_schema),
        ObjectKind::Database => (Namespace::Databases, missing_database),
        ObjectKind::Role => (Namespace::Roles, role_lookup::missing),
        ObjectKind::Extension => (Namespace::Extensions, missing_extension),
        _ => {
            let relation = backend.open_relation(name, mode, |_, _| Ok(())).await?;
            if relation.noun() != noun(kind) {
                bail!(WRONG_OBJECT_TYPE, "\"{}\" is not {}", relation.name, with_article(noun(kind)));
            }
            return Ok(Object::Relation(relation));
        }
    };
    backend.lock_named(namespace, &name.name, mode).await?.ok_or_else(|| missing(&name.name))
}

pub async fn lock_large_object(backend: &Backend, number: &str, mode: LockMode) -> Result<Object> {
    let number = tuplock_types::Type::OID.input(number, backend)?.as_oid();
    backend.lock(backend.object_tag(Namespace::LargeObjects, number), mode).await?;
    let found = backend.catalog().large_object(number).cloned();
    found.ok_or_else(|| large_object::missing(number))
}
