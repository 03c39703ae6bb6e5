//! The extensions that can be created.

pub struct Available {
    pub name: &'static str,
    pub version: &'static str,
    pub comment: &'static str,
    /// Whoever may create a schema may create it. The others need a superuser.
    pub trusted: bool,
    /// Its only functions here, if PostgreSQL's has more.
    pub only: Option<&'static str>,
}

pub const AVAILABLE: &[Available] = &[
    Available {
        name: "pgrowlocks",
        version: "1.2",
        comment: "show row-level locking information",
        trusted: false,
        only: None,
    },
    Available {
        name: "pgcrypto",
        version: "1.4",
        comment: "cryptographic functions",
        trusted: true,
        only: Some("gen_random_uuid()"),
    },
    Available {
        name: "uuid-ossp",
        version: "1.1",
        comment: "generate universally unique identifiers (UUIDs)",
        trusted: true,
        only: Some("uuid_generate_v4()"),
    },
];

/// Every PostgreSQL database has it, so schemas ask for it with `IF NOT EXISTS` whether they use it or not.
pub const PREINSTALLED: Available =
    Available { name: "plpgsql", version: "1.0", comment: "PL/pgSQL procedural language", trusted: true, only: None };
