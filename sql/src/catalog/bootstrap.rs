//! What a new server holds: the role `postgres`, three databases, and the system relations in each.

use tuplock_base::Oid;
use tuplock_types::Typmod;

use super::acl::{Grant, PUBLIC, Privileges};
use super::overlay::Cluster;
use super::{Column, Database, Objects, Relation, RelationKind, Role, Schema};
use crate::system;

pub const SUPERUSER: Oid = Oid(10);
pub const PG_CATALOG: Oid = Oid(11);
pub const PUBLIC_SCHEMA: Oid = Oid(2200);

pub fn cluster() -> Cluster {
    let mut cluster = Cluster::default();
    cluster.shared.put(superuser().into());
    let objects = database_objects();
    for (oid, name) in [(Oid(1), "template1"), (Oid(4), "template0"), (Oid(5), "postgres")] {
        let database = Database {
            oid,
            name: name.into(),
            owner: SUPERUSER,
            acl: None,
            is_template: name != "postgres",
            allows_connections: name != "template0",
            connection_limit: None,
            settings: Vec::new(),
            comment: None,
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

fn database_objects() -> Objects {
    let mut objects = Objects::default();
    let grant = |grantee, privileges| Grant { grantee, grantor: SUPERUSER, privileges, grantable: Privileges::NONE };
    for (oid, name) in [(PG_CATALOG, "pg_catalog"), (PUBLIC_SCHEMA, "public")] {
        let acl = vec![grant(SUPERUSER, Privileges::USAGE | Privileges::CREATE), grant(PUBLIC, Privileges::USAGE)];
        objects.put(Schema { oid, name: name.into(), owner: SUPERUSER, acl: Some(acl), comment: None }.into());
    }
    for system in system::relations() {
        let mut relation =
            Relation::new(system.oid, system.name.into(), PG_CATALOG, SUPERUSER, RelationKind::System(system));
        relation.columns = system.columns.iter().map(|(name, ty)| Column::new(*name, *ty, Typmod::NONE)).collect();
        objects.put(relation.into());
    }
    objects
}
