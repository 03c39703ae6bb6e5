//! pgcrypto. It has no members, since the one function that tuplock has of it is also built in.

use tuplock_types::ExtensionDefinition;

pub const EXTENSION: ExtensionDefinition = ExtensionDefinition {
    trusted: true,
    only: Some("gen_random_uuid()"),
    ..ExtensionDefinition::new("pgcrypto", "1.4", "cryptographic functions")
};
