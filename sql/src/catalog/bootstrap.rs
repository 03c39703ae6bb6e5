//! What a new server holds: the role `postgres`, the predefined roles, three databases, and the system relations in each.

use std::sync::LazyLock;

use tuplock_base::Oid;
use tuplock_types::Typmod;

use super::acl::{Grant, PUBLIC, Privileges};
use super::object::Membership;
use super::overlay::Cluster;
use super::{Catalog, Column, Database, Object, Objects, Relation, RelationKind, Role, Schema};
use crate::system::{self, SystemRelation};

pub const SUPERUSER: Oid = Oid(10);
pub const POSTGRES: Oid = Oid(5);
pub const PG_CATALOG: Oid = Oid(11);
pub const PUBLIC_SCHEMA: Oid = Oid(2200);
pub const INFORMATION_SCHEMA: Oid = Oid(13_331);
/// Its views have the oids that follow.
pub const TUPLOCK_SCHEMA: Oid = Oid(16_300);

const MONITOR: Oid = Oid(3373);
pub const READ_ALL_SETTINGS: Oid = Oid(3374);
pub const READ_ALL_STATS: Oid = Oid(3375);
pub const STAT_SCAN_TABLES: Oid = Oid(3377);
pub const SIGNAL_BACKEND: Oid = Oid(4200);
pub const CHECKPOINT: Oid = Oid(4544);
/// Its one member is the owner of the current database.
pub const DATABASE_OWNER: Oid = Oid(6171);
pub const READ_ALL_DATA: Oid = Oid(6181);
pub const WRITE_ALL_DATA: Oid = Oid(6182);
pub const MAINTAIN: Oid = Oid(6337);
pub const SIGNAL_AUTOVACUUM_WORKER: Oid = Oid(6392);

/// Each with the roles that it is a member of.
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
    (SIGNAL_AUTOVACUUM_WORKER, "pg_signal_autovacuum_worker", &[]),
];

const DATABASES: [(Oid, &str, &str); 3] = [
    (Oid(1), "template1", "default template for new databases"),
    (Oid(4), "template0", "unmodifiable empty database"),
    (POSTGRES, "postgres", "default administrative connection database"),
];

pub fn cluster(has_segments: bool) -> Cluster {
    let mut cluster = Cluster::default();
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
            oid,
            name: name.into(),
            owner: SUPERUSER,
            acl: is_template
                .then(|| vec![grant(PUBLIC, Privileges::CONNECT), grant(SUPERUSER, Privileges::OF_DATABASE)]),
            is_template,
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

/// Whether a schema is the system's own, which nobody may change.
pub fn is_system_schema(schema: Oid) -> bool {
    matches!(schema, PG_CATALOG | INFORMATION_SCHEMA | TUPLOCK_SCHEMA)
}

/// As a new database has them.
pub fn schemas() -> impl Iterator<Item = Schema> {
    let all = [
        (PG_CATALOG, "pg_catalog", SUPERUSER, Some("system catalog schema")),
        (PUBLIC_SCHEMA, "public", DATABASE_OWNER, Some("standard public schema")),
        (INFORMATION_SCHEMA, "information_schema", SUPERUSER, None),
    ];
    all.into_iter().map(|(oid, name, owner, comment)| {
        let acl =
            vec![Grant::plain(owner, owner, Privileges::OF_SCHEMA), Grant::plain(PUBLIC, owner, Privileges::USAGE)];
        Schema { oid, name: name.into(), owner, acl: Some(acl), comment: comment.map(Into::into) }
    })
}

fn database_objects(has_segments: bool) -> Objects {
    let mut objects = Objects::default();
    schemas().for_each(|schema| objects.put(schema.into()));
    let of_segments = system::segments::RELATIONS.iter().filter(|_| has_segments).map(|it| (PG_CATALOG, it));
    system::relations().chain(of_segments).for_each(|(schema, system)| objects.put(system_relation(schema, system)));
    objects
}

/// The schema `tuplock` and its views. They are found by oid and by qualified name, and are in no list.
pub fn unlisted() -> &'static Catalog {
    static UNLISTED: LazyLock<Catalog> = LazyLock::new(|| {
        let (mut catalog, name) = (Catalog::default(), system::history::SCHEMA.into());
        let acl = Some(vec![Grant::plain(PUBLIC, SUPERUSER, Privileges::USAGE)]);
        catalog.put(Schema { oid: TUPLOCK_SCHEMA, name, owner: SUPERUSER, acl, comment: None }.into());
        system::history::RELATIONS.iter().for_each(|system| catalog.put(system_relation(TUPLOCK_SCHEMA, system)));
        catalog
    });
    &UNLISTED
}

fn system_relation(schema: Oid, system: &'static SystemRelation) -> Object {
    let mut relation = Relation::new(system.oid, system.name.into(), schema, SUPERUSER, RelationKind::System(system));
    relation.columns = system.columns.iter().map(|(name, ty)| Column::new(*name, *ty, Typmod::NONE)).collect();
    relation.into()
}
