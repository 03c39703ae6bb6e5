//! Checks and messages that commands about different kinds of object share.

use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, Severity, bail, error};
use tuplock_catalog::{Catalog, Privileges, Relation, RelationKind};
use tuplock_syntax::ast::ObjectKind;

pub fn missing_database(name: &str) -> Error {
    error!(INVALID_CATALOG_NAME, "database \"{name}\" does not exist")
}

pub fn may_create_database(backend: &Backend) -> bool {
    backend.catalog().role(backend.current_user()).is_some_and(|role| role.superuser || role.create_database)
}

pub fn missing_extension(name: &str) -> Error {
    error!(UNDEFINED_OBJECT, "extension \"{name}\" does not exist")
}

/// Under `IF NOT EXISTS` the error is only a notice.
pub fn already_exists(backend: &Backend, mut error: Error, if_not_exists: bool) -> Result<()> {
    if !if_not_exists {
        return Err(error);
    }
    error.message.push_str(", skipping");
    backend.notice(error.severity(Severity::Notice));
    Ok(())
}

pub fn noun(kind: ObjectKind) -> &'static str {
    match kind {
        ObjectKind::Table => "table",
        ObjectKind::Index => "index",
        ObjectKind::Sequence => "sequence",
        ObjectKind::View => "view",
        ObjectKind::MaterializedView => "materialized view",
        ObjectKind::ForeignTable => "foreign table",
        ObjectKind::Auxiliary(kind) => kind.full_noun(),
        ObjectKind::Schema => "schema",
        ObjectKind::Database => "database",
        ObjectKind::Role => "role",
        ObjectKind::Function => "function",
        ObjectKind::Procedure => "procedure",
        ObjectKind::Aggregate => "aggregate",
        ObjectKind::Routine => "routine",
        ObjectKind::Type => "type",
        ObjectKind::Collation => "collation",
        ObjectKind::Domain => "domain",
        ObjectKind::Language => "language",
        ObjectKind::LargeObject => "large object",
        ObjectKind::Extension => "extension",
        ObjectKind::TextSearch(kind) => kind.noun(),
    }
}

/// Puts the article before a noun: `a table`, `an index`.
pub fn with_article(noun: &str) -> String {
    format!("{} {noun}", if noun == "index" { "an" } else { "a" })
}

/// The name as reports give it: `public.t`, unquoted.
pub fn full_name(backend: &Backend, relation: &Relation) -> String {
    format!("{}.{}", backend.catalog().name_of(relation.schema), relation.name)
}

/// What `CLUSTER`, `REINDEX TABLE` and `REFRESH` ask of a relation before they lock it.
pub fn require_maintainable(catalog: &Catalog, user: Oid, relation: &Relation) -> Result<()> {
    if !is_maintainable(relation) {
        bail!(WRONG_OBJECT_TYPE, "\"{}\" is not a table or materialized view", relation.name);
    }
    catalog.require_any(user, relation, Privileges::MAINTAIN)
}

/// The system catalogs count, though they store nothing and so leave nothing to do.
pub fn is_maintainable(relation: &Relation) -> bool {
    (relation.has_rows() || relation.is_table()) && !relation.is_foreign()
        || matches!(relation.kind, RelationKind::System(system) if !system.is_view)
}
