//! Finds and locks the object that a statement names by its kind and name.

use tuplock_base::{Error, Result, bail};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::{ObjectKind, QualifiedName};

use super::data_type;
use super::drop::{noun, with_article};
use super::{database, extension, role};
use crate::backend::Backend;
use crate::catalog::{Namespace, Object, names};

/// It checks no privilege, since PostgreSQL's `COMMENT` and `GRANT` do that only once they hold the lock.
pub async fn lock(backend: &Backend, kind: ObjectKind, name: &QualifiedName, mode: LockMode) -> Result<Object> {
    let (namespace, missing): (_, fn(&str) -> Error) = match kind {
        ObjectKind::Type | ObjectKind::Domain => return data_type::lock(backend, kind, name, mode).await,
        ObjectKind::Schema => (Namespace::Schemas, names::missing_schema),
        ObjectKind::Database => (Namespace::Databases, database::missing),
        ObjectKind::Role => (Namespace::Roles, role::missing),
        ObjectKind::Extension => (Namespace::Extensions, extension::missing),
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
