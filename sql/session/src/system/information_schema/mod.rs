//! `information_schema`: the catalog in the terms of the SQL standard.
//!
//! A view lists only what the current user owns or has some privilege on. Its columns have the types that are under
//! PostgreSQL's domains, which are the ones that clients are told there too.

mod absent;
mod constraints;
mod data_types;
mod foreign_data;
mod privileges;
mod routine_usage;
mod routines;
mod tables;
mod user_types;

use std::sync::Arc;

use tuplock_backend::system::Body;
use tuplock_backend::{Search, SystemFunction, SystemRelation};
use tuplock_catalog::{Privileges, Relation};
use tuplock_types::{Datum, Type};

use data_types::DataType;

use super::catalogs::function;
use super::catalogs::relations::{is_other_temp_schema, kind};

pub static RELATIONS: &[&[SystemRelation]] = &[
    absent::RELATIONS,
    constraints::RELATIONS,
    foreign_data::RELATIONS,
    privileges::RELATIONS,
    routine_usage::RELATIONS,
    routines::RELATIONS,
    tables::RELATIONS,
    user_types::RELATIONS,
];

macro_rules! measures {
    ($($name:literal $result:ident $method:ident),*) => {
        [$(function($name, &[Type::OID, Type::INT4], Type::$result, Body::Plain(|_, args| {
            Ok(DataType::of_arguments(args).and_then(|it| it.$method()).into())
        })),)* EXPAND_ARRAY]
    };
}

/// PostgreSQL means these functions for its views alone, but drivers call them.
pub static FUNCTIONS: &[SystemFunction] = &measures!(
    "_pg_char_max_length" INT4 characters, "_pg_char_octet_length" INT4 octets,
    "_pg_numeric_precision" INT4 precision, "_pg_numeric_precision_radix" INT4 radix, "_pg_numeric_scale" INT4 scale,
    "_pg_datetime_precision" INT4 datetime_precision, "_pg_interval_type" TEXT interval_fields
);

const EXPAND_ARRAY: SystemFunction = function(
    "_pg_expandarray",
    &[Type::ANYARRAY],
    Type::RECORD,
    Body::Rows(&[("x", Type::ANYELEMENT), ("n", Type::INT4)], |_, args| {
        let row = |(value, number): (&Datum, i32)| vec![value.clone(), number.into()];
        Box::pin(async move { Ok(args[0].as_array().values().iter().zip(1..).map(row).collect()) })
    }),
);

fn yes(answer: bool) -> &'static str {
    if answer { "YES" } else { "NO" }
}

fn database_name<'a>(search: &'a Search<'_>) -> &'a str {
    search.catalog.name_of(search.database)
}

fn acts_as(search: &Search<'_>, role: tuplock_base::Oid) -> bool {
    search.catalog.has_privileges_of(search.current_user(), role)
}

/// Lists the relations of these kinds that the user owns, or has one of `privileges` on, if only on a column.
fn accessible<'a>(
    search: &'a Search<'_>,
    kinds: &'a str,
    privileges: Privileges,
) -> impl Iterator<Item = &'a Arc<Relation>> {
    let (catalog, user) = (&search.catalog, search.current_user());
    search.relations().filter(move |it| {
        kinds.contains(kind(it))
            && !is_other_temp_schema(search, catalog, it.schema)
            && (catalog.has_privileges_of(user, it.owner)
                || catalog.any_column_privileges(user, it).intersects(privileges))
    })
}

fn owned<'a>(search: &'a Search<'_>, kinds: &'a str) -> impl Iterator<Item = &'a Arc<Relation>> {
    accessible(search, kinds, Privileges::NONE)
}
