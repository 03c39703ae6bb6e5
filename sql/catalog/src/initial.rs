//! What a new server holds: the role `postgres`, the predefined roles, three databases, and the system relations in each.

use tuplock_base::Oid;
use tuplock_types::{Locale, Typmod};

use crate::bootstrap::{
    CHECKPOINT, DATABASE_OWNER, INFORMATION_SCHEMA, MAINTAIN, MONITOR, PG_CATALOG, PG_TOAST, POSTGRES, PUBLIC_SCHEMA,
    READ_ALL_DATA, READ_ALL_SETTINGS, READ_ALL_STATS, SIGNAL_AUTOVACUUM_WORKER, SIGNAL_BACKEND, STAT_SCAN_TABLES,
    SUPERUSER, TUPLOCK_SCHEMA, TUPLOCK_SCHEMA_NAME, WRITE_ALL_DATA,
};
use crate::declared::DeclaredRelation;
use crate::object::Membership;
use crate::overlay::ClusterCatalog;
use crate::privileges::{Grant, PUBLIC, Privileges};
use crate::system::{self, Home};
use crate::{Column, Database, Object, Objects, Relation, RelationKind, Role, Schema};

/// Each predefined role, with the roles that it is a member of.
const PREDEFINED_ROLES: &[(Oid, &str, &[Oid])] = &[
    (MONITOR, "pg_monitor", &[READ_ALL_SETTINGS, READ_ALL_STATS, STAT_SCAN_TABLES]),
    (READ_ALL_SETTINGS, "pg_read_all_settings", &[]),
    (READ_ALL_STATS, "pg_read_all_stats", &[]),
    (STAT_SCAN_TABLES, "pg_stat_scan_tables", &[]),
    (SIGNAL_BACKEND, "pg_signal_backend", &[]),
    (CHECKPOINT, "pg_checkpoint", &[]),
    (DATABASE_OWNER, "pg_database_owner", &[]),
    (READ_ALL_DATA, "pg_read_all_data", &[]),
    (WRITE_ALL_DATA, "pg_write_all_data", &[]),
    (MAINTAIN, "pg_maintain", &[]),
    (Oid(4569), "pg_read_server_files", &[]),
    (Oid(4570), "pg_write_server_files", &[]),
    (Oid(4571), "pg_execute_server_program", &[]),
    (SIGNAL_AUTOVACUUM_WORKER, "pg_signal_autovacuum_worker", &[]),
];

const DATABASES: [(Oid, &str, &str); 3] = [
    (Oid(1), "template1", "default template for new databases"),
    (Oid(4), "template0", "unmodifiable empty database"),
    (POSTGRES, "postgres", "default administrative connection database"),
];

pub fn cluster(has_segments: bool, locale: Locale) -> ClusterCatalog {
    let mut cluster = ClusterCatalog::default();
    cluster.shared.put(superuser().into());
    for &(oid, name, member_of) in PREDEFINED_ROLES {
        let membership = |&role| Membership { role, grantor: SUPERUSER, admin: false, inherit: true, set: true };
        let member_of = member_of.iter().map(membership).collect();
        cluster.shared.put(Role { oid, name: name.into(), inherit: true, member_of, ..Role::default() }.into());
    }
    let objects = database_objects(has_segments);
    for (oid, name, comment) in DATABASES {
        let is_template = name != "postgres";
        let grant = |grantee, privileges| Grant::plain(grantee, SUPERUSER, privileges);
        let database = Database {
            tablespace: crate::tablespace::DEFAULT,
            oid,
            name: name.into(),
            owner: SUPERUSER,
            acl: is_template
                .then(|| vec![grant(PUBLIC, Privileges::CONNECT), grant(SUPERUSER, Privileges::OF_DATABASE)]),
            is_template,
            locale,
            allows_connections: name != "template0",
            connection_limit: None,
            settings: Vec::new(),
            comment: Some(comment.into()),
        };
        cluster.shared.put(database.into());
        cluster.databases.insert(oid, objects.clone());
    }
    cluster
}

fn superuser() -> Role {
    Role {
        oid: SUPERUSER,
        name: "postgres".into(),
        superuser: true,
        inherit: true,
        create_role: true,
        create_database: true,
        login: true,
        replication: true,
        bypass_row_security: true,
        ..Role::default()
    }
}

/// The schemas of a new database.
pub fn schemas() -> impl Iterator<Item = Schema> {
    let all = [
        (PG_CATALOG, "pg_catalog", SUPERUSER, Some("system catalog schema")),
        (PG_TOAST, "pg_toast", SUPERUSER, Some("reserved schema for TOAST tables")),
        (PUBLIC_SCHEMA, "public", DATABASE_OWNER, Some("standard public schema")),
        (INFORMATION_SCHEMA, "information_schema", SUPERUSER, None),
    ];
    all.into_iter().map(|(oid, name, owner, comment)| {
        let acl =
            vec![Grant::plain(owner, owner, Privileges::OF_SCHEMA), Grant::plain(PUBLIC, owner, Privileges::USAGE)];
        Schema {
            oid,
            name: name.into(),
            owner,
            acl: (oid != PG_TOAST).then_some(acl),
            facet_grants: Vec::new(),
            comment: comment.map(Into::into),
        }
    })
}

fn database_objects(has_segments: bool) -> Objects {
    let mut objects = Objects::default();
    schemas().for_each(|schema| objects.put(schema.into()));
    crate::standard_domains::objects().for_each(|it| objects.put(it));
    let homes = [(Home::Schema(PG_CATALOG), PG_CATALOG), (Home::Schema(INFORMATION_SCHEMA), INFORMATION_SCHEMA)];
    for (home, schema) in homes.into_iter().chain(has_segments.then_some((Home::Segments, PG_CATALOG))) {
        system::installed().relations_in(home).for_each(|it| objects.put(system_relation(schema, it)));
    }
    objects
}

pub fn tuplock_schema(views: impl Iterator<Item = &'static DeclaredRelation>) -> Objects {
    let (mut objects, name) = (Objects::default(), TUPLOCK_SCHEMA_NAME.into());
    let acl = Some(vec![Grant::plain(PUBLIC, SUPERUSER, Privileges::USAGE)]);
    objects.put(
        Schema { oid: TUPLOCK_SCHEMA, name, owner: SUPERUSER, acl, facet_grants: Vec::new(), comment: None }.into(),
    );
    views.for_each(|view| objects.put(system_relation(TUPLOCK_SCHEMA, view)));
    objects
}

/// The system relations that `PUBLIC` may not read.
const PRIVATE: &[&str] = &[
    "pg_authid",
    "pg_config",
    "pg_file_settings",
    "pg_hba_file_rules",
    "pg_ident_file_mappings",
    "pg_largeobject",
    "pg_replication_origin_status",
    "pg_shadow",
    "pg_statistic",
    "pg_statistic_ext_data",
    "pg_user_mapping",
];

fn system_relation(schema: Oid, system: &'static DeclaredRelation) -> Object {
    let mut relation = Relation::new(system.oid, system.name.into(), schema, SUPERUSER, RelationKind::System(system));
    relation.columns = system.columns.iter().map(|(name, ty)| Column::new(*name, *ty, Typmod::NONE)).collect();
    relation.acl =
        PRIVATE.contains(&system.name).then(|| vec![Grant::plain(SUPERUSER, SUPERUSER, Privileges::OF_TABLE)]);
    relation.into()
}
