//! `pg_collation`, and the functions on collations.

use tuplock_backend::SystemFunction;
use tuplock_catalog::collation::{self, DEFAULT};
use tuplock_types::Encoding;

use super::values::letter;

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "pg_collation_is_visible"(OID) -> BOOL .stable() = |backend, args| {
        backend.catalog().collation(args[0].as_oid()).map(|it| collation::is_visible(backend, &it))
    };
    "pg_collation_actual_version"(OID) -> TEXT .volatile() = |backend, args| {
        backend.catalog().collation(args[0].as_oid()).and_then(|it| it.definition.version())
    };
    "pg_database_collation_actual_version"(OID) -> TEXT .volatile() = |backend, args| {
        backend.catalog().database(args[0].as_oid()).and_then(|it| it.locale.definition().version())
    };
};

relation! { PG_COLLATION = table pg_collation 3456, |search, catalog|
    for it in catalog.collations(|oid, name| search.admits(oid, name)) => {
        oid: OID by Itself = it.oid, collname: NAME by Name = &*it.name, collnamespace: OID = it.schema,
        collowner: OID = it.owner,
        collprovider: CHAR = letter(if it.oid == DEFAULT { 'd' } else { it.definition.provider.letter() }),
        collisdeterministic: BOOL = it.definition.deterministic,
        collencoding: INT4 = if it.has_encoding() { Encoding::UTF8.number() } else { -1 },
        collcollate: TEXT = it.definition.collate.as_deref().filter(|_| it.oid != DEFAULT),
        collctype: TEXT = it.definition.ctype.as_deref().filter(|_| it.oid != DEFAULT),
        colllocale: TEXT = it.definition.locale.as_deref(), collicurules: TEXT, collversion: TEXT = it.version.as_deref(),
    }
}
