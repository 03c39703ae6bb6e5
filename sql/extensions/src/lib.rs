//! The extensions that `CREATE EXTENSION` can create. Each is one module, which only describes what it adds.
//!
//! Rows can hold the oids of an extension's members, so those never change. Each extension takes its own run of
//! [`tuplock_types::EXTENSION_OIDS`].

mod pgcrypto;
mod pgrowlocks;
mod uuid_ossp;

use tuplock_base::Result;
use tuplock_types::ExtensionDefinition;

const ALL: &[&ExtensionDefinition] = &[&pgrowlocks::EXTENSION, &pgcrypto::EXTENSION, &uuid_ossp::EXTENSION];

/// Installs these extensions and `further` ones for the process. A program that has further ones calls this before it
/// starts its first engine.
pub fn install(further: &[&'static ExtensionDefinition]) -> Result<()> {
    ExtensionDefinition::install(&[ALL, further].concat())
}
