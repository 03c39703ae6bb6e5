//! PostgreSQL's system catalogs, and the functions that describe what they list.
//!
//! Nothing is stored in them: each read computes its rows from the [`Catalog`](tuplock_catalog::Catalog) that the
//! backend sees. A catalog has all of PostgreSQL's columns, and the rows of what tuplock has.

mod absent;
pub mod acl_items;
mod aggregates;
pub mod cluster;
mod collations;
mod column_statistics;
pub mod columns;
mod comments;
mod constraints;
pub mod definitions;
mod dependencies;
mod event_triggers;
mod extended_statistics;
mod extensions;
pub mod foreign_data;
pub mod functions;
pub mod names;
mod operators;
mod partitions;
mod policies;
mod privileges;
pub mod properties;
mod publications;
pub mod relations;
mod rules;
mod sizes;
mod text_search;
mod triggers;
pub mod types;
pub mod values;
mod views;

use tuplock_backend::system::Body;
use tuplock_backend::{SystemFunction, SystemRelation};
use tuplock_types::{Signature, Type};

pub use absent::RELATIONS as ABSENT;
pub use cluster::frozen_below;

pub static RELATIONS: &[SystemRelation] = &[
    relations::PG_CLASS,
    relations::PG_NAMESPACE,
    relations::PG_INDEX,
    relations::PG_SEQUENCE,
    partitions::PG_INHERITS,
    partitions::PG_PARTITIONED_TABLE,
    policies::PG_POLICY,
    policies::PG_POLICIES,
    operators::PG_AM,
    extensions::PG_EXTENSION,
    columns::PG_ATTRIBUTE,
    columns::PG_ATTRDEF,
    types::PG_TYPE,
    types::PG_ENUM,
    types::PG_RANGE,
    collations::PG_COLLATION,
    constraints::PG_CONSTRAINT,
    comments::PG_DESCRIPTION,
    comments::PG_SHDESCRIPTION,
    cluster::PG_DATABASE,
    cluster::PG_TABLESPACE,
    cluster::PG_AUTHID,
    cluster::PG_ROLES,
    cluster::PG_USER,
    cluster::PG_AUTH_MEMBERS,
    cluster::PG_DB_ROLE_SETTING,
    views::PG_TABLES,
    views::PG_INDEXES,
    views::PG_VIEWS,
    views::PG_MATVIEWS,
    views::PG_SEQUENCES,
    dependencies::PG_DEPEND,
    dependencies::PG_SHDEPEND,
    rules::PG_REWRITE,
    rules::PG_RULES,
    acl_items::PG_INIT_PRIVS,
    acl_items::PG_DEFAULT_ACL,
    extensions::PG_AVAILABLE_EXTENSIONS,
    extensions::PG_AVAILABLE_EXTENSION_VERSIONS,
    extensions::PG_LANGUAGE,
    operators::PG_OPCLASS,
    operators::PG_OPFAMILY,
    operators::PG_CAST,
    operators::PG_OPERATOR,
    functions::PG_PROC,
    aggregates::PG_AGGREGATE,
    triggers::PG_TRIGGER,
    cluster::PG_SHADOW,
    cluster::PG_GROUP,
    column_statistics::PG_STATISTIC,
    column_statistics::PG_STATS,
    extended_statistics::PG_STATISTIC_EXT,
    extended_statistics::PG_STATS_EXT,
    column_statistics::PG_STATS_EXT_EXPRS,
    event_triggers::PG_EVENT_TRIGGER,
    foreign_data::PG_FOREIGN_DATA_WRAPPER,
    foreign_data::PG_FOREIGN_SERVER,
    foreign_data::PG_FOREIGN_TABLE,
    foreign_data::PG_USER_MAPPING,
    foreign_data::PG_USER_MAPPINGS,
    publications::PG_PUBLICATION,
    publications::PG_PUBLICATION_NAMESPACE,
    publications::PG_PUBLICATION_REL,
    publications::PG_PUBLICATION_TABLES,
    text_search::PG_TS_CONFIG,
    text_search::PG_TS_CONFIG_MAP,
    text_search::PG_TS_DICT,
    text_search::PG_TS_PARSER,
    text_search::PG_TS_TEMPLATE,
];

pub static FUNCTIONS: &[&[SystemFunction]] = &[
    absent::FUNCTIONS,
    acl_items::FUNCTIONS,
    rules::FUNCTIONS,
    operators::FUNCTIONS,
    extensions::FUNCTIONS,
    extended_statistics::FUNCTIONS,
    event_triggers::FUNCTIONS,
    functions::FUNCTIONS,
    collations::FUNCTIONS,
    names::FUNCTIONS,
    properties::FUNCTIONS,
    properties::SET_FUNCTIONS,
    triggers::FUNCTIONS,
    cluster::FUNCTIONS,
    comments::FUNCTIONS,
    definitions::FUNCTIONS,
    privileges::FUNCTIONS,
    privileges::COLUMN_FUNCTIONS,
    privileges::LARGE_OBJECT_FUNCTIONS,
    relations::FUNCTIONS,
    types::FUNCTIONS,
    sizes::FUNCTIONS,
    partitions::FUNCTIONS,
    text_search::FUNCTIONS,
];

/// Defines a function that reads the catalog, and so is stable.
pub(super) const fn function(name: &'static str, args: &'static [Type], result: Type, body: Body) -> SystemFunction {
    SystemFunction { signature: Signature::new(name, args, result).stable(), body }
}
