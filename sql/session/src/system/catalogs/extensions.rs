//! The catalogs of extensions and languages.

use tuplock_backend::SystemFunction;
use tuplock_backend::system::Body;
use tuplock_base::Oid;
pub use tuplock_catalog::bootstrap::{INTERNAL, LANGUAGES, PLPGSQL, SQL};
use tuplock_catalog::bootstrap::{PG_CATALOG, SUPERUSER};
use tuplock_catalog::extension::PREINSTALLED;
use tuplock_catalog::{Catalog, Extension, Facet, Namespace, Object};
use tuplock_types::{Array, ExtensionDefinition, Type};

use super::function;

const PLPGSQL_EXTENSION: Oid = Oid(13_685);

pub const FUNCTIONS: &[SystemFunction] = &[function(
    "pg_available_extensions",
    &[],
    Type::RECORD,
    Body::Rows(&[("name", Type::NAME), ("default_version", Type::TEXT), ("comment", Type::TEXT)], |_, _| {
        Box::pin(async {
            Ok(available().map(|it| vec![it.name.into(), it.version.into(), it.comment.into()]).collect())
        })
    }),
)];

relation! { PG_EXTENSION = table pg_extension 3079, |_, catalog|
    for it in available().filter_map(|it| installed(catalog, it.name)) => {
        oid: OID = it.oid, extname: NAME = &*it.name, extowner: OID = it.owner, extnamespace: OID = it.schema,
        extrelocatable: BOOL = it.oid != PLPGSQL_EXTENSION, extversion: TEXT = it.version.as_str(),
        extconfig: OID_ARRAY, extcondition: TEXT_ARRAY,
    }
}

relation! { PG_AVAILABLE_EXTENSIONS = view pg_available_extensions 12081, |_, catalog|
    for it in available() => {
        name: NAME = it.name, default_version: TEXT = it.version,
        installed_version: TEXT = installed(catalog, it.name).map(|it| it.version), comment: TEXT = it.comment,
    }
}

relation! { PG_AVAILABLE_EXTENSION_VERSIONS = view pg_available_extension_versions 12085, |_, catalog|
    for it in available() => {
        name: NAME = it.name, version: TEXT = it.version, installed: BOOL = installed(catalog, it.name).is_some(),
        superuser: BOOL = true, trusted: BOOL = it.trusted, relocatable: BOOL = it.name != PREINSTALLED.name,
        schema: NAME = (it.name == PREINSTALLED.name).then_some("pg_catalog"),
        requires: NAME_ARRAY = (!it.requires.is_empty()).then(|| Array::new(Type::NAME, it.requires.iter().copied())),
        comment: TEXT = it.comment,
    }
}

relation! { PG_LANGUAGE = table pg_language 2612, |_, catalog|
    for (oid, name) in LANGUAGES => {
        oid: OID = oid, lanname: NAME = name, lanowner: OID = SUPERUSER, lanispl: BOOL = oid == PLPGSQL,
        lanpltrusted: BOOL = oid >= SQL, lanplcallfoid: OID = 0, laninline: OID = 0, lanvalidator: OID = 0,
        lanacl: ACLITEM_ARRAY = super::acl_items::acl_on(catalog, catalog.get(PG_CATALOG), Facet::Language(oid)),
    }
}

fn available() -> impl Iterator<Item = &'static ExtensionDefinition> {
    [&PREINSTALLED].into_iter().chain(ExtensionDefinition::installed().iter().copied())
}

pub fn preinstalled() -> Extension {
    let (name, version, comment) = (PREINSTALLED.name.into(), PREINSTALLED.version.into(), PREINSTALLED.comment.into());
    Extension {
        oid: PLPGSQL_EXTENSION,
        name,
        owner: SUPERUSER,
        schema: PG_CATALOG,
        version,
        facet_grants: Vec::new(),
        comment: Some(comment),
    }
}

fn installed(catalog: &Catalog, name: &str) -> Option<Extension> {
    let created = catalog.find(Namespace::Extensions, name).and_then(Object::as_extension).map(|it| (**it).clone());
    created.or_else(|| (name == PREINSTALLED.name).then(preinstalled))
}
