//! The catalogs of foreign-data wrappers, servers, user mappings and foreign tables.

use std::sync::Arc;

use tuplock_base::Oid;
use tuplock_catalog::foreign_data::{Server, UserMapping, Wrapper};
use tuplock_catalog::{Auxiliary, Catalog};
use tuplock_syntax::ast::AuxiliaryKind;

use super::acl_items::acl;
use super::values::pairs;

relation! { PG_FOREIGN_DATA_WRAPPER = table pg_foreign_data_wrapper 2328, |_, catalog|
    for (object, it) in wrappers(catalog) => {
        oid: OID = object.oid, fdwname: NAME = &*object.name, fdwowner: OID = object.owner,
        fdwhandler: OID = it.handler.unwrap_or(Oid::INVALID), fdwvalidator: OID = it.validator.unwrap_or(Oid::INVALID),
        fdwacl: ACLITEM_ARRAY = acl(catalog, &object.acl), fdwoptions: TEXT_ARRAY = pairs(&it.options),
    }
}

relation! { PG_FOREIGN_SERVER = table pg_foreign_server 1417, |_, catalog|
    for (object, it) in servers(catalog) => {
        oid: OID = object.oid, srvname: NAME = &*object.name, srvowner: OID = object.owner, srvfdw: OID = it.wrapper,
        srvtype: TEXT = it.kind.as_deref(), srvversion: TEXT = it.version.as_deref(),
        srvacl: ACLITEM_ARRAY = acl(catalog, &object.acl), srvoptions: TEXT_ARRAY = pairs(&it.options),
    }
}

relation! { PG_FOREIGN_TABLE = table pg_foreign_table 3118, |search, _|
    for (table, it) in search.relations().filter_map(|it| Some((it, it.as_foreign()?))) => {
        ftrelid: OID by Itself = table.oid, ftserver: OID = it.server, ftoptions: TEXT_ARRAY = pairs(&it.options),
    }
}

relation! { PG_USER_MAPPING = table pg_user_mapping 1418, |backend, catalog|
    for (object, it) in super::cluster::require_superuser(backend, "table pg_user_mapping").map(|()| mappings(catalog))? => {
        oid: OID = object.oid, umuser: OID = object.owner.unwrap_or(Oid::INVALID), umserver: OID = it.server,
        umoptions: TEXT_ARRAY = pairs(&it.options),
    }
}

relation! { PG_USER_MAPPINGS = view pg_user_mappings 12338, |backend, catalog|
    for (object, it) in mappings(catalog) => {
        umid: OID = object.oid, srvid: OID = it.server, srvname: NAME = catalog.name_of(it.server),
        umuser: OID = object.owner.unwrap_or(Oid::INVALID),
        usename: NAME = object.owner.map_or("public", |it| catalog.name_of(it)),
        umoptions: TEXT_ARRAY = pairs(&it.options).filter(|_| may_see_options(catalog, backend.current_user(), object, it)),
    }
}

pub fn wrappers(catalog: &Catalog) -> impl Iterator<Item = (&Arc<Auxiliary>, &Wrapper)> {
    catalog.auxiliaries(AuxiliaryKind::Wrapper).filter_map(|it| Some((it, it.as_wrapper()?)))
}

pub fn servers(catalog: &Catalog) -> impl Iterator<Item = (&Arc<Auxiliary>, &Server)> {
    catalog.auxiliaries(AuxiliaryKind::Server).filter_map(|it| Some((it, it.as_server()?)))
}

pub fn mappings(catalog: &Catalog) -> impl Iterator<Item = (&Arc<Auxiliary>, &UserMapping)> {
    catalog.auxiliaries(AuxiliaryKind::UserMapping).filter_map(|it| Some((it, it.as_user_mapping()?)))
}

/// The options of a mapping may hold a password.
pub fn may_see_options(catalog: &Catalog, user: Oid, object: &Auxiliary, mapping: &UserMapping) -> bool {
    let Some(server) = catalog.auxiliary(mapping.server) else { return false };
    let owns_server = server.owner.is_some_and(|it| catalog.has_privileges_of(user, it));
    catalog.is_superuser(user)
        || object
            .owner
            .map_or(owns_server, |it| it == user && (owns_server || catalog.require_use(user, server).is_ok()))
}
