//! PostgreSQL's system catalogs, and the functions that describe what they list.
//!
//! Nothing is stored in them: each read computes its rows from the [`Catalog`](crate::catalog::Catalog) that the
//! backend sees. A catalog has all of PostgreSQL's columns, and the rows of what tuplock has.

mod absent;
mod cluster;
mod columns;
mod comments;
mod constraints;
mod definitions;
mod privileges;
mod relations;
mod sizes;
mod values;
mod views;

use tuplock_types::{Signature, Type};

pub use cluster::frozen_below;

use super::{Body, SystemFunction, SystemRelation};

pub static RELATIONS: &[SystemRelation] = &[
    relations::PG_CLASS,
    relations::PG_NAMESPACE,
    relations::PG_INDEX,
    relations::PG_SEQUENCE,
    relations::PG_AM,
    relations::PG_EXTENSION,
    columns::PG_ATTRIBUTE,
    columns::PG_ATTRDEF,
    columns::PG_TYPE,
    columns::PG_COLLATION,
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
    absent::PG_INHERITS,
    absent::PG_POLICY,
    absent::PG_PUBLICATION,
    absent::PG_PUBLICATION_NAMESPACE,
    absent::PG_PUBLICATION_REL,
    absent::PG_REWRITE,
    absent::PG_STATISTIC_EXT,
    absent::PG_TRIGGER,
];

pub static FUNCTIONS: &[&[SystemFunction]] = &[
    absent::FUNCTIONS,
    cluster::FUNCTIONS,
    comments::FUNCTIONS,
    definitions::FUNCTIONS,
    privileges::FUNCTIONS,
    relations::FUNCTIONS,
    sizes::FUNCTIONS,
];

/// A function that reads the catalog, and so is stable.
const fn function(name: &'static str, args: &'static [Type], result: Type, body: Body) -> SystemFunction {
    SystemFunction { signature: Signature::new(name, args, result).stable(), body }
}
