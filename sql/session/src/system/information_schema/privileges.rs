//! The views of roles and grants.

use std::sync::Arc;

use tuplock_backend::{Search, SystemRelation};
use tuplock_base::Oid;
use tuplock_catalog::privileges::PUBLIC;
use tuplock_catalog::{Column, Facet, Grants, Object, Privileges, Relation, bootstrap};

use super::{acts_as, database_name, yes};
use crate::system::catalogs::acl_items;
use crate::system::catalogs::relations::kind;

pub const RELATIONS: &[SystemRelation] = &[
    ENABLED_ROLES,
    APPLICABLE_ROLES,
    ADMINISTRABLE_ROLES,
    TABLE_PRIVILEGES,
    COLUMN_PRIVILEGES,
    USAGE_PRIVILEGES,
    UDT_PRIVILEGES,
    SystemRelation {
        rows: |search| of_roles(search, &UDT_PRIVILEGES),
        ..UDT_PRIVILEGES.alias("role_udt_grants", 13570)
    },
    SystemRelation {
        rows: |search| of_roles(search, &TABLE_PRIVILEGES),
        ..TABLE_PRIVILEGES.alias("role_table_grants", 13541)
    },
    SystemRelation {
        rows: |search| of_roles(search, &COLUMN_PRIVILEGES),
        ..COLUMN_PRIVILEGES.alias("role_column_grants", 13464)
    },
    SystemRelation {
        rows: |search| of_roles(search, &USAGE_PRIVILEGES),
        ..USAGE_PRIVILEGES.alias("role_usage_grants", 13579)
    },
];

/// `SELECT` alone does not show a table's constraints and triggers.
pub const BEYOND_SELECT: Privileges = Privileges(Privileges::OF_TABLE.0 & !Privileges::SELECT.0);

relation! { ENABLED_ROLES = view enabled_roles 13445, |search, catalog|
    for it in catalog.shared.iter().filter_map(Object::as_role).filter(|it| acts_as(search, it.oid)) => {
        role_name: NAME = &*it.name,
    }
}

relation! { APPLICABLE_ROLES = view applicable_roles 13357, |search, catalog|
    for (member, role, admin) in memberships(search) => {
        grantee: NAME = catalog.name_of(member), role_name: NAME = catalog.name_of(role), is_grantable: VARCHAR = yes(admin),
    }
}

relation! { ADMINISTRABLE_ROLES = view administrable_role_authorizations 13362, |search, catalog|
    for (member, role, admin) in memberships(search).filter(|it| it.2) => {
        grantee: NAME = catalog.name_of(member), role_name: NAME = catalog.name_of(role), is_grantable: VARCHAR = yes(admin),
    }
}

relation! { TABLE_PRIVILEGES = view table_privileges 13536, |search, catalog|
    for (table, it) in on_relations(search, "rpvf", Privileges::OF_TABLE - Privileges::MAINTAIN) => {
        grantor: NAME = it.grantor, grantee: NAME = it.grantee, table_catalog: NAME = database_name(search),
        table_schema: NAME = catalog.name_of(table.schema), table_name: NAME by Name = &*table.name,
        privilege_type: VARCHAR = it.privilege, is_grantable: VARCHAR = yes(it.is_grantable),
        with_hierarchy: VARCHAR = yes(it.privilege == "SELECT"),
    }
}

relation! { COLUMN_PRIVILEGES = view column_privileges 13406, |search, catalog|
    for (table, it, column) in on_columns(search) => {
        grantor: NAME = it.grantor, grantee: NAME = it.grantee, table_catalog: NAME = database_name(search),
        table_schema: NAME = catalog.name_of(table.schema), table_name: NAME by Name = &*table.name,
        column_name: NAME = &*column.name, privilege_type: VARCHAR = it.privilege,
        is_grantable: VARCHAR = yes(it.is_grantable),
    }
}

relation! { UDT_PRIVILEGES = view udt_privileges 13565, |search, catalog|
    for (relation, it) in on_row_types(search) => {
        grantor: NAME = it.grantor, grantee: NAME = it.grantee, udt_catalog: NAME = database_name(search),
        udt_schema: NAME = catalog.name_of(relation.schema), udt_name: NAME by Name = &*relation.name,
        privilege_type: VARCHAR = "TYPE USAGE", is_grantable: VARCHAR = yes(it.is_grantable),
    }
}

// This view lists only the privileges on sequences and domains.
relation! { USAGE_PRIVILEGES = view usage_privileges 13574, |search, catalog|
    for (object, schema, kind, it) in on_usable(search) => {
        grantor: NAME = it.grantor, grantee: NAME = it.grantee, object_catalog: NAME = database_name(search),
        object_schema: NAME = catalog.name_of(schema), object_name: NAME by Name = object.name(),
        object_type: VARCHAR = kind, privilege_type: VARCHAR = it.privilege,
        is_grantable: VARCHAR = yes(it.is_grantable),
    }
}

#[derive(Clone, Copy, PartialEq)]
pub struct Granted<'a> {
    pub grantor: &'a str,
    pub grantee: &'a str,
    pub privilege: &'static str,
    pub is_grantable: bool,
}

/// Lists the privileges on an object that the user has granted or been granted.
pub fn granted<'a>(search: &'a Search<'_>, object: &Object, among: Privileges) -> Vec<Granted<'a>> {
    granted_on(search, object, Facet::Whole, among)
}

fn granted_on<'a>(search: &'a Search<'_>, object: &Object, facet: Facet, among: Privileges) -> Vec<Granted<'a>> {
    let (catalog, mut all) = (&search.catalog, Vec::new());
    for mut grant in Grants::on(catalog, object, facet).list {
        if grant.grantee == PUBLIC || acts_as(search, grant.grantor) || acts_as(search, grant.grantee) {
            grant.privileges = grant.privileges & among;
            let is_owner = object.owner().is_some_and(|owner| catalog.has_privileges_of(grant.grantee, owner));
            let grantor = catalog.name_of(grant.grantor);
            let grantee = if grant.grantee == PUBLIC { "PUBLIC" } else { catalog.name_of(grant.grantee) };
            let one = |(privilege, option)| Granted { grantor, grantee, privilege, is_grantable: option || is_owner };
            all.extend(acl_items::named(&grant).map(one));
        }
    }
    all
}

/// Returns the rows of a view of privileges, without those that the user has only through `PUBLIC`.
pub fn of_roles(search: &Search<'_>, view: &SystemRelation) -> tuplock_base::Result<tuplock_backend::system::Rows> {
    let is_enabled = |name: &tuplock_types::Datum| {
        search.catalog.role_named(name.as_str()).is_some_and(|it| acts_as(search, it.oid))
    };
    let mut rows = (view.rows)(&search.with_all_columns())?;
    rows.retain(|row| row[..2].iter().any(is_enabled));
    Ok(rows)
}

fn on_relations<'a>(
    search: &'a Search<'_>,
    kinds: &'a str,
    among: Privileges,
) -> impl Iterator<Item = (&'a Arc<Relation>, Granted<'a>)> {
    let relations =
        search.objects().filter_map(|it| Some((it, it.as_relation().filter(|it| kinds.contains(kind(it)))?)));
    relations
        .flat_map(move |(object, relation)| granted(search, object, among).into_iter().map(move |it| (relation, it)))
}

fn on_row_types<'a>(search: &'a Search<'_>) -> impl Iterator<Item = (&'a Arc<Relation>, Granted<'a>)> {
    let relations =
        search.objects().filter_map(|it| Some((it, it.as_relation().filter(|it| it.row_type().is_some())?)));
    relations.flat_map(|(object, relation)| {
        granted_on(search, object, Facet::RowType, Privileges::USAGE).into_iter().map(move |it| (relation, it))
    })
}

fn on_columns<'a>(search: &'a Search<'_>) -> Vec<(&'a Arc<Relation>, Granted<'a>, &'a Column)> {
    let mut all = Vec::new();
    for object in search.objects() {
        let Some(table) = object.as_relation().filter(|it| "rpvf".contains(kind(it))) else { continue };
        let on_table = granted(search, object, Privileges::OF_COLUMN);
        for (position, column) in table.live_columns() {
            let mut own = granted_on(search, object, Facet::Column(position), Privileges::OF_COLUMN);
            own.retain(|it| !on_table.contains(it));
            all.extend(on_table.iter().chain(&own).map(|it| (table, *it, column)));
        }
    }
    all
}

/// Lists the privileges on sequences and on domains, each with its object and the schema of that.
fn on_usable<'a>(search: &'a Search<'_>) -> impl Iterator<Item = (&'a Object, Oid, &'static str, Granted<'a>)> {
    let usable = search.objects().filter_map(|object| match object {
        Object::Relation(it) if it.as_sequence().is_some() => Some((object, it.schema, "SEQUENCE")),
        Object::DataType(it) if it.as_domain().is_some() => Some((object, it.schema, "DOMAIN")),
        _ => None,
    });
    usable.flat_map(|(object, schema, kind)| {
        granted(search, object, Privileges::USAGE).into_iter().map(move |it| (object, schema, kind, it))
    })
}

/// Lists each member and role, and whether the member administers the role.
fn memberships<'a>(search: &'a Search<'_>) -> impl Iterator<Item = (Oid, Oid, bool)> + 'a {
    let roles = search.catalog.shared.iter().filter_map(Object::as_role);
    let granted = roles.flat_map(|member| member.member_of.iter().map(|it| (member.oid, it.role, it.admin)));
    let implicit = search.catalog.database(search.database).map(|it| (it.owner, bootstrap::DATABASE_OWNER, false));
    granted.chain(implicit).filter(|it| acts_as(search, it.0))
}
