//! uuid-ossp, with the oids from 8000 to 8019.

use tuplock_types::{ExtensionDefinition, functions, random_uuid};

pub const EXTENSION: ExtensionDefinition = ExtensionDefinition {
    trusted: true,
    only: Some("uuid_generate_v4()"),
    functions: &[functions! {
        "uuid_generate_v4"() -> UUID .oid(8000).volatile() = |_, call| random_uuid(call.env);
    }],
    ..ExtensionDefinition::new("uuid-ossp", "1.1", "generate universally unique identifiers (UUIDs)")
};
