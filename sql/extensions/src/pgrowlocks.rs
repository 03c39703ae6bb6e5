//! pgrowlocks. Its function needs a backend, so it is among the system functions.

use tuplock_types::ExtensionDefinition;

pub const EXTENSION: ExtensionDefinition =
    ExtensionDefinition::new("pgrowlocks", "1.2", "show row-level locking information");
