//! The extensions that `CREATE EXTENSION` can create. Each is one module, which only describes what it adds.
//!
//! Rows can hold the oids of an extension's members, so those never change. Each extension takes its own run of
//! [`tuplock_types::EXTENSION_OIDS`]. As everywhere under the C locale, only ASCII has letters and case.

#[macro_use]
mod members;

mod bloom;
mod boolean_query;
mod btree_gin;
mod btree_gist;
mod citext;
mod cube;
mod earthdistance;
mod foreign_data;
mod fuzzystrmatch;
mod hstore;
mod intarray;
mod ltree;
mod moddatetime;
mod pg_trgm;
mod pgcrypto;
mod pgrowlocks;
mod unaccent;
mod uuid_ossp;
mod vector;

use tuplock_base::Result;
use tuplock_types::ExtensionDefinition;

static ALL: &[&ExtensionDefinition] = &[
    &bloom::EXTENSION,
    &btree_gin::EXTENSION,
    &btree_gist::EXTENSION,
    &citext::EXTENSION,
    &cube::EXTENSION,
    &earthdistance::EXTENSION,
    &foreign_data::FILE_FDW,
    &foreign_data::POSTGRES_FDW,
    &fuzzystrmatch::EXTENSION,
    &hstore::EXTENSION,
    &intarray::EXTENSION,
    &ltree::EXTENSION,
    &moddatetime::EXTENSION,
    &pg_trgm::EXTENSION,
    &pgcrypto::EXTENSION,
    &pgrowlocks::EXTENSION,
    &unaccent::EXTENSION,
    &uuid_ossp::EXTENSION,
    &vector::EXTENSION,
];

/// Installs these extensions and `further` ones for the process. A program that has further ones calls this before it
/// starts its first engine.
pub fn install(further: &[&'static ExtensionDefinition]) -> Result<()> {
    ExtensionDefinition::install(&[ALL, further].concat())
}
