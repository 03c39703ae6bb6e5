//! The oids of the roles, databases, schemas and languages that every server starts with.

use tuplock_base::Oid;

pub const SUPERUSER: Oid = Oid(10);
pub const POSTGRES: Oid = Oid(5);
pub const PG_CATALOG: Oid = Oid(11);
pub const PG_TOAST: Oid = Oid(99);
pub const PUBLIC_SCHEMA: Oid = Oid(2200);
pub const INFORMATION_SCHEMA: Oid = Oid(13_331);
/// The views of this schema have the oids that follow its own.
pub const TUPLOCK_SCHEMA: Oid = Oid(16_300);
pub const TUPLOCK_SCHEMA_NAME: &str = "tuplock";

pub const MONITOR: Oid = Oid(3373);
pub const READ_ALL_SETTINGS: Oid = Oid(3374);
pub const READ_ALL_STATS: Oid = Oid(3375);
pub const STAT_SCAN_TABLES: Oid = Oid(3377);
pub const SIGNAL_BACKEND: Oid = Oid(4200);
pub const CHECKPOINT: Oid = Oid(4544);
/// The only member of this role is the owner of the current database.
pub const DATABASE_OWNER: Oid = Oid(6171);
pub const READ_ALL_DATA: Oid = Oid(6181);
pub const WRITE_ALL_DATA: Oid = Oid(6182);
pub const MAINTAIN: Oid = Oid(6337);
pub const SIGNAL_AUTOVACUUM_WORKER: Oid = Oid(6392);

pub const INTERNAL: Oid = Oid(12);
pub const SQL: Oid = Oid(14);
pub const PLPGSQL: Oid = Oid(13_689);
/// Those from [`SQL`] on are trusted.
pub const LANGUAGES: [(Oid, &str); 4] = [(INTERNAL, "internal"), (Oid(13), "c"), (SQL, "sql"), (PLPGSQL, "plpgsql")];

/// Whether a schema is the system's own, which nobody may change.
pub fn is_system_schema(schema: Oid) -> bool {
    matches!(schema, PG_CATALOG | PG_TOAST | INFORMATION_SCHEMA | TUPLOCK_SCHEMA)
}

/// `pg_tuplock` is a second name that no user's schema can have, so it is safe even if the database's owner is hostile.
pub fn is_tuplock_schema(name: &str) -> bool {
    name == TUPLOCK_SCHEMA_NAME || name == "pg_tuplock"
}
