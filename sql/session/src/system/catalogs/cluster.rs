//! The catalogs that all databases share.

use std::collections::BTreeSet;
use std::sync::Arc;

use tuplock_backend::system::Body;
use tuplock_backend::{Backend, SystemFunction};
use tuplock_base::{Oid, Result, bail};
use tuplock_catalog::parts::part_oid;
use tuplock_catalog::{Catalog, Membership, Object, Relation, Role, bootstrap, tablespace};
use tuplock_types::{Array, Datum, Encoding, Type};

use super::acl_items::acl;
use super::values::{connection_limit, letter, options, pairs};
use super::{comments, function, relations};

/// The views show this text whether or not a role has a password.
const HIDDEN_PASSWORD: &str = "********";

pub const FUNCTIONS: &[SystemFunction] = &[
    function("pg_tablespace_location", &[Type::OID], Type::TEXT, Body::Plain(tablespace_location)),
    function("pg_get_userbyid", &[Type::OID], Type::NAME, Body::Plain(user_by_id)),
];

relation! { PG_DATABASE = table pg_database 1262, |backend, catalog|
    for (it, frozen) in
        catalog.shared.iter().filter_map(Object::as_database).map(|it| (it, frozen_below(backend, it.oid))) => {
        oid: OID = it.oid, datname: NAME = &*it.name, datdba: OID = it.owner, encoding: INT4 = Encoding::UTF8.number(),
        datlocprovider: CHAR = letter(it.locale.definition().provider.letter()), datistemplate: BOOL = it.is_template,
        datallowconn: BOOL = it.allows_connections, dathasloginevt: BOOL = false,
        datconnlimit: INT4 = connection_limit(it.connection_limit), datfrozenxid: XID = frozen.0 as u32,
        datminmxid: XID = frozen.1 as u32, dattablespace: OID = it.tablespace, datcollate: TEXT = it.locale.definition().collate, datctype: TEXT = it.locale.definition().ctype,
        datlocale: TEXT = it.locale.definition().locale, daticurules: TEXT,
        datcollversion: TEXT = it.locale.definition().version(),
        datacl: ACLITEM_ARRAY = acl(catalog, &it.acl),
    }
}

relation! { PG_TABLESPACE = table pg_tablespace 1213, |_, catalog|
    for (oid, it) in tablespace::BUILT_IN.iter().map(|it| (it.0, None)).chain(catalog.tablespaces().map(|it| (it.0.oid, Some(it)))) => {
        oid: OID = oid, spcname: NAME = catalog.tablespace_name(oid),
        spcowner: OID = it.and_then(|it| it.0.owner).unwrap_or(bootstrap::SUPERUSER),
        spcacl: ACLITEM_ARRAY = it.map_or(Datum::Null, |it| acl(catalog, &it.0.acl).into()),
        spcoptions: TEXT_ARRAY = it.and_then(|it| pairs(&it.1.options)),
    }
}

pub fn tablespace_of(relation: &Relation) -> Option<Oid> {
    if is_shared(relation) { Some(tablespace::GLOBAL) } else { relation.tablespace }
}

fn tablespace_location(backend: &Backend, args: &[Datum]) -> Result<Datum> {
    let catalog = backend.catalog();
    let found = catalog.tablespaces().find(|it| it.0.oid == args[0].as_oid());
    Ok(found.map_or("", |it| &it.1.location).into())
}

relation! { PG_AUTHID = table pg_authid 1260, |backend, catalog|
    for it in require_superuser(backend, "table pg_authid").map(|()| roles(catalog))? => {
        oid: OID = it.oid, rolname: NAME = &*it.name, rolsuper: BOOL = it.superuser, rolinherit: BOOL = it.inherit,
        rolcreaterole: BOOL = it.create_role, rolcreatedb: BOOL = it.create_database, rolcanlogin: BOOL = it.login,
        rolreplication: BOOL = it.replication, rolbypassrls: BOOL = it.bypass_row_security,
        rolconnlimit: INT4 = connection_limit(it.connection_limit), rolpassword: TEXT = it.password.as_deref(),
        rolvaliduntil: TIMESTAMPTZ = it.valid_until.clone(),
    }
}

relation! { PG_ROLES = view pg_roles 12000, |_, catalog|
    for it in roles(catalog) => {
        rolname: NAME = &*it.name, rolsuper: BOOL = it.superuser, rolinherit: BOOL = it.inherit,
        rolcreaterole: BOOL = it.create_role, rolcreatedb: BOOL = it.create_database, rolcanlogin: BOOL = it.login,
        rolreplication: BOOL = it.replication, rolconnlimit: INT4 = connection_limit(it.connection_limit),
        rolpassword: TEXT = HIDDEN_PASSWORD, rolvaliduntil: TIMESTAMPTZ = it.valid_until.clone(),
        rolbypassrls: BOOL = it.bypass_row_security, rolconfig: TEXT_ARRAY = role_settings(it, Oid::INVALID),
        oid: OID = it.oid,
    }
}

relation! { PG_USER = view pg_user 12014, |_, catalog|
    for it in roles(catalog).filter(|it| it.login) => {
        usename: NAME = &*it.name, usesysid: OID = it.oid, usecreatedb: BOOL = it.create_database,
        usesuper: BOOL = it.superuser, userepl: BOOL = it.replication, usebypassrls: BOOL = it.bypass_row_security,
        passwd: TEXT = HIDDEN_PASSWORD, valuntil: TIMESTAMPTZ = it.valid_until.clone(),
        useconfig: TEXT_ARRAY = role_settings(it, Oid::INVALID),
    }
}

relation! { PG_SHADOW = view pg_shadow 12005, |backend, catalog|
    for it in require_superuser(backend, "view pg_shadow").map(|()| roles(catalog).filter(|it| it.login))? => {
        usename: NAME = &*it.name, usesysid: OID = it.oid, usecreatedb: BOOL = it.create_database,
        usesuper: BOOL = it.superuser, userepl: BOOL = it.replication, usebypassrls: BOOL = it.bypass_row_security,
        passwd: TEXT = it.password.as_deref(), valuntil: TIMESTAMPTZ = it.valid_until.clone(),
        useconfig: TEXT_ARRAY = role_settings(it, Oid::INVALID),
    }
}

relation! { PG_GROUP = view pg_group 12010, |_, catalog|
    for it in roles(catalog).filter(|it| !it.login) => {
        groname: NAME = &*it.name, grosysid: OID = it.oid,
        grolist: OID_ARRAY = Array::new(Type::OID,
            roles(catalog).filter(|member| member.member_of.iter().any(|of| of.role == it.oid)).map(|member| member.oid)),
    }
}

relation! { PG_AUTH_MEMBERS = table pg_auth_members 1261, |_, catalog|
    for (member, (position, it)) in roles(catalog).flat_map(|it| memberships(it)) => {
        oid: OID = part_oid(member, position), roleid: OID = it.role, member: OID = member, grantor: OID = it.grantor,
        admin_option: BOOL = it.admin, inherit_option: BOOL = it.inherit, set_option: BOOL = it.set,
    }
}

relation! { PG_DB_ROLE_SETTING = table pg_db_role_setting 2964, |_, catalog|
    for (database, role, settings) in all_settings(catalog) => {
        setdatabase: OID = database, setrole: OID = role, setconfig: TEXT_ARRAY = settings,
    }
}

pub fn is_shared(relation: &Relation) -> bool {
    [PG_DATABASE, PG_TABLESPACE, PG_AUTHID, PG_AUTH_MEMBERS, PG_DB_ROLE_SETTING, comments::PG_SHDESCRIPTION]
        .iter()
        .any(|it| it.oid == relation.oid)
}

fn roles(catalog: &Catalog) -> impl Iterator<Item = &Arc<Role>> {
    catalog.shared.iter().filter_map(Object::as_role)
}

fn memberships(member: &Role) -> impl Iterator<Item = (Oid, (usize, &Membership))> {
    std::iter::repeat(member.oid).zip(member.member_of.iter().enumerate())
}

pub(super) fn require_superuser(backend: &Backend, relation: &str) -> Result<()> {
    if !backend.is_superuser() {
        bail!(INSUFFICIENT_PRIVILEGE, "permission denied for {relation}");
    }
    Ok(())
}

fn role_settings(role: &Role, database: Oid) -> Option<Array> {
    options(role.settings.iter().filter(|it| it.0 == database).map(|(_, name, value)| (name, value)))
}

/// Lists the stored settings by database and role. Either oid may be invalid.
fn all_settings(catalog: &Catalog) -> Vec<(Oid, Oid, Array)> {
    let databases = catalog.shared.iter().filter_map(Object::as_database);
    let mut all: Vec<_> = databases.filter_map(|it| Some((it.oid, Oid::INVALID, pairs(&it.settings)?))).collect();
    for role in roles(catalog) {
        let databases: BTreeSet<Oid> = role.settings.iter().map(|it| it.0).collect();
        all.extend(databases.into_iter().filter_map(|it| Some((it, role.oid, role_settings(role, it)?))));
    }
    all
}

/// Returns the oldest xid and multixact that the rows of a database may hold.
pub fn frozen_below(backend: &Backend, database: Oid) -> (u64, u64) {
    let (catalog, next) = (backend.engine.catalog.cluster().catalog(database), backend.xact.node().counters());
    let limits = catalog.relations().filter_map(|it| relations::frozen_below(backend, it));
    limits.fold((next.next_xid.0, next.next_multixact.0), |oldest, it| (oldest.0.min(it.0), oldest.1.min(it.1)))
}

fn user_by_id(backend: &Backend, args: &[Datum]) -> Result<Datum> {
    let oid = args[0].as_oid();
    Ok(backend.catalog().role(oid).map_or_else(|| format!("unknown (OID={oid})"), |it| it.name.clone()).into())
}
