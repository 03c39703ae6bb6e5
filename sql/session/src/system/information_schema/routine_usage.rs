//! The views of what routines use, and of what uses routines. A body that is a string uses nothing.

use std::collections::BTreeSet;

use tuplock_backend::{Search, SystemRelation};
use tuplock_base::Oid;
use tuplock_catalog::{Constraint, ConstraintKind, Function, Relation};

use super::routines::{is_plain, specific_name};
use super::{acts_as, database_name};
use crate::system::catalogs::definitions::stored_query;
use crate::system::catalogs::relations::kind;

pub const RELATIONS: &[SystemRelation] = &[
    ROUTINE_TABLE_USAGE,
    ROUTINE_COLUMN_USAGE,
    ROUTINE_SEQUENCE_USAGE,
    ROUTINE_ROUTINE_USAGE,
    VIEW_ROUTINE_USAGE,
    CHECK_CONSTRAINT_ROUTINE_USAGE,
];

relation! { ROUTINE_TABLE_USAGE = view routine_table_usage 13492, |search, catalog|
    for (function, table) in used_relations(search, "rvfp") => {
        specific_catalog: NAME = database_name(search), specific_schema: NAME = catalog.name_of(function.schema),
        specific_name: NAME = specific_name(function), routine_catalog: NAME = database_name(search),
        routine_schema: NAME = catalog.name_of(function.schema), routine_name: NAME = &*function.name,
        table_catalog: NAME = database_name(search), table_schema: NAME = catalog.name_of(table.schema),
        table_name: NAME = &*table.name,
    }
}

relation! { ROUTINE_COLUMN_USAGE = view routine_column_usage 13468, |search, catalog|
    for (function, table, column) in used_relations(search, "rvfp").flat_map(|(function, table)| {
        let is_read = move |position| function.body.queries().iter().any(|it| it.node().needs_column(table, position));
        table.live_columns().filter(move |it| is_read(it.0)).map(move |it| (function, table, it.1))
    }) => {
        specific_catalog: NAME = database_name(search), specific_schema: NAME = catalog.name_of(function.schema),
        specific_name: NAME = specific_name(function), routine_catalog: NAME = database_name(search),
        routine_schema: NAME = catalog.name_of(function.schema), routine_name: NAME = &*function.name,
        table_catalog: NAME = database_name(search), table_schema: NAME = catalog.name_of(table.schema),
        table_name: NAME = &*table.name, column_name: NAME = &*column.name,
    }
}

relation! { ROUTINE_SEQUENCE_USAGE = view routine_sequence_usage 13487, |search, catalog|
    for (function, it) in used_relations(search, "S") => {
        specific_catalog: NAME = database_name(search), specific_schema: NAME = catalog.name_of(function.schema),
        specific_name: NAME = specific_name(function), routine_catalog: NAME = database_name(search),
        routine_schema: NAME = catalog.name_of(function.schema), routine_name: NAME = &*function.name,
        sequence_catalog: NAME = database_name(search), sequence_schema: NAME = catalog.name_of(it.schema),
        sequence_name: NAME = &*it.name,
    }
}

relation! { ROUTINE_ROUTINE_USAGE = view routine_routine_usage 13482, |search, catalog|
    for (function, it) in functions(search)
        .flat_map(|function| owned_functions(search, used_by(search, function)).map(move |it| (function, it)))
        .filter(|(function, it)| is_plain(function) && is_plain(it)) => {
        specific_catalog: NAME = database_name(search), specific_schema: NAME = catalog.name_of(function.schema),
        specific_name: NAME = specific_name(function), routine_catalog: NAME = database_name(search),
        routine_schema: NAME = catalog.name_of(it.schema), routine_name: NAME = specific_name(it),
    }
}

relation! { VIEW_ROUTINE_USAGE = view view_routine_usage 13593, |search, catalog|
    for (table, function) in search.relations().filter(|it| kind(it) == 'v').flat_map(|view| {
        let oids = stored_query(view).into_iter().flat_map(|it| it.objects());
        owned_functions(search, oids.collect()).map(move |it| (view, it))
    }) => {
        table_catalog: NAME = database_name(search), table_schema: NAME = catalog.name_of(table.schema),
        table_name: NAME = &*table.name, specific_catalog: NAME = database_name(search), specific_schema: NAME = catalog.name_of(function.schema),
        specific_name: NAME = specific_name(function),
    }
}

relation! { CHECK_CONSTRAINT_ROUTINE_USAGE = view check_constraint_routine_usage 13376, |search, catalog|
    for (constraint, function) in called_by_checks(search) => {
        constraint_catalog: NAME = database_name(search),
        constraint_schema: NAME = catalog.get(constraint.table).and_then(|it| it.defined_type()).map(|it| catalog.name_of(it.1)),
        constraint_name: NAME = &*constraint.name,
        specific_catalog: NAME = database_name(search), specific_schema: NAME = catalog.name_of(function.schema),
        specific_name: NAME = specific_name(function),
    }
}

fn functions<'a>(search: &'a Search<'_>) -> impl Iterator<Item = &'a Function> {
    search.catalog.local.iter().filter_map(|it| Some(&**it.as_function()?))
}

fn used_by(search: &Search<'_>, function: &Function) -> BTreeSet<Oid> {
    let object = search.catalog.get(function.oid);
    object.into_iter().flat_map(|it| it.references()).filter(|oid| *oid >= Oid::FIRST_USER).collect()
}

fn used_relations<'a>(search: &'a Search<'_>, kinds: &'a str) -> impl Iterator<Item = (&'a Function, &'a Relation)> {
    functions(search).flat_map(move |function| {
        let relations = used_by(search, function).into_iter().filter_map(|oid| search.catalog.relation(oid));
        relations
            .filter(move |it| kinds.contains(kind(it)) && acts_as(search, it.owner))
            .map(move |it| (function, &**it))
    })
}

fn owned_functions<'a>(search: &'a Search<'_>, oids: BTreeSet<Oid>) -> impl Iterator<Item = &'a Function> {
    oids.into_iter()
        .filter_map(move |oid| Some(&**search.catalog.function(oid)?))
        .filter(move |it| acts_as(search, it.owner))
}

fn called_by_checks<'a>(search: &'a Search<'_>) -> impl Iterator<Item = (&'a Constraint, &'a Function)> {
    search.catalog.local.iter().filter_map(|it| it.as_constraint()).flat_map(move |constraint| {
        let named = if let ConstraintKind::Check(test) = &constraint.kind { test.named_objects() } else { Vec::new() };
        owned_functions(search, named.into_iter().collect()).map(move |it| (&**constraint, it))
    })
}
