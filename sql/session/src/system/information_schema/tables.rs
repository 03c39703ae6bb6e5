//! The views of schemas, tables, views, sequences and columns.

use std::sync::Arc;

use tuplock_analyze::deparse::Style;
use tuplock_analyze::rewrite::{Means, possible_changes};
use tuplock_backend::{Search, SystemRelation};
use tuplock_base::{Oid, Result};
use tuplock_catalog::collation;
use tuplock_catalog::{
    Catalog, Column, ColumnDefault, ConstraintKind, Object, Persistence, Privileges, Relation, Sequence,
};
use tuplock_syntax::ast::{TriggerEvent, TriggerTiming};
use tuplock_types::{Type, Typmod};

use super::data_types::DataType;
use super::{accessible, acts_as, database_name, owned, yes};
use crate::system::catalogs::columns::default_of;
use crate::system::catalogs::definitions::{self, stored_query};
use crate::system::catalogs::relations::kind;
use crate::system::catalogs::values::column_number;

pub const RELATIONS: &[SystemRelation] = &[
    CATALOG_NAME,
    CHARACTER_SETS,
    COLLATIONS_VIEW,
    SCHEMATA,
    TABLES,
    VIEWS,
    SEQUENCES,
    COLUMNS,
    COLUMN_UDT_USAGE,
    COLUMN_COLUMN_USAGE,
    ELEMENT_TYPES,
    VIEW_TABLE_USAGE,
    VIEW_COLUMN_USAGE,
];

relation! { CATALOG_NAME = view information_schema_catalog_name 13348, |search, _|
    for name in [database_name(search)] => { catalog_name: NAME = name }
}

relation! { CHARACTER_SETS = view character_sets 13371, |search, _|
    for name in ["UTF8"] => {
        character_set_catalog: NAME, character_set_schema: NAME, character_set_name: NAME = name,
        character_repertoire: NAME = "UCS", form_of_use: NAME = name, default_collate_catalog: NAME = database_name(search),
        default_collate_schema: NAME = "pg_catalog", default_collate_name: NAME = "C",
    }
}

relation! { COLLATIONS_VIEW = view collations 13386, |search, _|
    for it in search.catalog.collations(|_, _| true) => {
        collation_catalog: NAME = database_name(search), collation_schema: NAME = search.catalog.name_of(it.schema),
        collation_name: NAME = &*it.name, pad_attribute: VARCHAR = "NO PAD",
    }
}

relation! { SCHEMATA = view schemata 13502, |search, catalog|
    for it in search.objects().filter_map(Object::as_schema).filter(|it| {
        acts_as(search, it.owner) || !catalog.schema_privileges(search.current_user(), it).is_empty()
    }) => {
        catalog_name: NAME = database_name(search), schema_name: NAME by Name = &*it.name,
        schema_owner: NAME = catalog.name_of(it.owner), default_character_set_catalog: NAME,
        default_character_set_schema: NAME, default_character_set_name: NAME, sql_path: VARCHAR,
    }
}

relation! { TABLES = view tables 13545, |search, catalog|
    for it in accessible(search, "rpvf", Privileges::OF_TABLE) => {
        table_catalog: NAME = database_name(search), table_schema: NAME = catalog.name_of(it.schema),
        table_name: NAME by Name = &*it.name,
        table_type: VARCHAR = match kind(it) {
            _ if it.persistence == Persistence::Temporary => "LOCAL TEMPORARY",
            'v' => "VIEW",
            'f' => "FOREIGN",
            _ => "BASE TABLE",
        },
        self_referencing_column_name: NAME, reference_generation: VARCHAR,
        user_defined_type_catalog: NAME = it.of_type().map(|_| database_name(search)),
        user_defined_type_schema: NAME = it.of_type().and_then(|it| catalog.relation(it)).map(|it| catalog.name_of(it.schema)),
        user_defined_type_name: NAME = it.of_type().map(|it| catalog.name_of(it)),
        is_insertable_into: VARCHAR = yes(is_insertable(catalog, it)), is_typed: VARCHAR = yes(it.of_type().is_some()),
        commit_action: VARCHAR,
    }
}

relation! { VIEWS = view views 13603, |search, catalog|
    for it in accessible(search, "v", Privileges::OF_TABLE) => {
        table_catalog: NAME = database_name(search), table_schema: NAME = catalog.name_of(it.schema),
        table_name: NAME by Name = &*it.name,
        view_definition: VARCHAR = definitions::view(search, it, Style::Plain)?.filter(|_| acts_as(search, it.owner)),
        check_option: VARCHAR = it.option("check_option").unwrap_or("none").to_uppercase(),
        is_updatable: VARCHAR = yes(is_updatable(catalog, it, None)),
        is_insertable_into: VARCHAR = yes(is_insertable(catalog, it)),
        is_trigger_updatable: VARCHAR = has_substitute(catalog, it, TriggerEvent::Update),
        is_trigger_deletable: VARCHAR = has_substitute(catalog, it, TriggerEvent::Delete),
        is_trigger_insertable_into: VARCHAR = has_substitute(catalog, it, TriggerEvent::Insert),
    }
}

relation! { SEQUENCES = view sequences 13506, |search, catalog|
    for (relation, it, ty) in accessible(search, "S", Privileges::OF_SEQUENCE).filter_map(|relation| {
        let it = relation.as_sequence().filter(|it| !is_of_identity(catalog, relation.oid, it))?;
        Some((relation, it, DataType::new(catalog, it.ty, Typmod::NONE)))
    }) => {
        sequence_catalog: NAME = database_name(search), sequence_schema: NAME = catalog.name_of(relation.schema),
        sequence_name: NAME by Name = &*relation.name, data_type: VARCHAR = ty.name(),
        numeric_precision: INT4 = ty.precision(), numeric_precision_radix: INT4 = ty.radix(),
        numeric_scale: INT4 = ty.scale(), start_value: VARCHAR = it.start.to_string(),
        minimum_value: VARCHAR = it.min.to_string(), maximum_value: VARCHAR = it.max.to_string(),
        increment: VARCHAR = it.increment.to_string(), cycle_option: VARCHAR = yes(it.cycle),
    }
}

relation! { COLUMNS = view columns 13416, |search, catalog|
    for (table, position, it, ty, identity) in accessible_columns(search).map(|(table, position, it)| {
        (table, position, it, DataType::new(catalog, it.ty, it.typmod), identity(catalog, it))
    }) => {
        table_catalog: NAME = database_name(search), table_schema: NAME = catalog.name_of(table.schema),
        table_name: NAME by Name = &*table.name, column_name: NAME = &*it.name,
        ordinal_position: INT4 = column_number(position),
        column_default: VARCHAR = expression(search, table, it)?.filter(|_| !it.is_generated()),
        is_nullable: VARCHAR = yes(!it.not_null && !is_not_null_domain(catalog, it)), data_type: VARCHAR = ty.name(),
        character_maximum_length: INT4 = ty.characters(), character_octet_length: INT4 = ty.octets(),
        numeric_precision: INT4 = ty.precision(), numeric_precision_radix: INT4 = ty.radix(),
        numeric_scale: INT4 = ty.scale(), datetime_precision: INT4 = ty.datetime_precision(),
        interval_type: VARCHAR = ty.interval_fields(), interval_precision: INT4, character_set_catalog: NAME,
        character_set_schema: NAME, character_set_name: NAME, collation_catalog: NAME = collation(&search.catalog, it).map(|_| database_name(search)),
        collation_schema: NAME = collation(&search.catalog, it).map(|it| search.catalog.name_of(it.schema)),
        collation_name: NAME = collation(&search.catalog, it).map(|it| it.name.clone()),
        domain_catalog: NAME = domain(catalog, it).map(|_| database_name(search)),
        domain_schema: NAME = domain(catalog, it).map(|it| catalog.name_of(it.schema)),
        domain_name: NAME = domain(catalog, it).map(|it| &*it.name),
        udt_catalog: NAME = database_name(search), udt_schema: NAME = ty.udt_schema(catalog),
        udt_name: NAME = ty.udt_name(catalog), scope_catalog: NAME, scope_schema: NAME, scope_name: NAME,
        maximum_cardinality: INT4, dtd_identifier: NAME = column_number(position).to_string(),
        is_self_referencing: VARCHAR = "NO", is_identity: VARCHAR = yes(identity.is_some()),
        identity_generation: VARCHAR = identity.map(|it| if it.0 { "ALWAYS" } else { "BY DEFAULT" }),
        identity_start: VARCHAR = identity.map(|it| it.1.start.to_string()),
        identity_increment: VARCHAR = identity.map(|it| it.1.increment.to_string()),
        identity_maximum: VARCHAR = identity.map(|it| it.1.max.to_string()),
        identity_minimum: VARCHAR = identity.map(|it| it.1.min.to_string()),
        identity_cycle: VARCHAR = yes(identity.is_some_and(|it| it.1.cycle)),
        is_generated: VARCHAR = if it.is_generated() { "ALWAYS" } else { "NEVER" },
        generation_expression: VARCHAR = expression(search, table, it)?.filter(|_| it.is_generated()),
        is_updatable: VARCHAR = yes(is_updatable(catalog, table, Some(position))),
    }
}

relation! { COLUMN_UDT_USAGE = view column_udt_usage 13411, |search, catalog|
    for (table, it, ty) in
        columns(owned(search, "rpvf")).map(|(table, _, it)| (table, it, DataType::new(catalog, it.ty, it.typmod))) => {
        udt_catalog: NAME = database_name(search), udt_schema: NAME = ty.udt_schema(catalog),
        udt_name: NAME = ty.udt_name(catalog), table_catalog: NAME = database_name(search),
        table_schema: NAME = catalog.name_of(table.schema), table_name: NAME by Name = &*table.name,
        column_name: NAME = &*it.name,
    }
}

relation! { COLUMN_COLUMN_USAGE = view column_column_usage 13396, |search, catalog|
    for (table, read, it) in columns(owned(search, "rp")).flat_map(|(table, _, it)| {
        let read = default_of(it).map(|it| it.row_columns()).unwrap_or_default();
        table.live_columns().filter(move |it| read.contains(&it.0)).map(move |(_, read)| (table, read, it))
    }) => {
        table_catalog: NAME = database_name(search), table_schema: NAME = catalog.name_of(table.schema),
        table_name: NAME by Name = &*table.name, column_name: NAME = &*read.name, dependent_column: NAME = &*it.name,
    }
}

// This view lists only the columns of tables.
relation! { ELEMENT_TYPES = view element_types 13613, |search, catalog|
    for (table, number, ty) in accessible_columns(search).filter_map(|(table, position, it)| {
        Some((table, column_number(position), DataType::new(catalog, Type::element(it.ty)?, Typmod::NONE)))
    }) => {
        object_catalog: NAME = database_name(search), object_schema: NAME = catalog.name_of(table.schema),
        object_name: NAME by Name = &*table.name, object_type: VARCHAR = "TABLE",
        collection_type_identifier: NAME = number.to_string(), data_type: VARCHAR = ty.name(),
        character_maximum_length: INT4, character_octet_length: INT4, character_set_catalog: NAME,
        character_set_schema: NAME, character_set_name: NAME, collation_catalog: NAME, collation_schema: NAME,
        collation_name: NAME, numeric_precision: INT4, numeric_precision_radix: INT4, numeric_scale: INT4,
        datetime_precision: INT4, interval_type: VARCHAR, interval_precision: INT4,
        udt_catalog: NAME = database_name(search), udt_schema: NAME = ty.udt_schema(catalog),
        udt_name: NAME = ty.udt_name(catalog), scope_catalog: NAME, scope_schema: NAME, scope_name: NAME,
        maximum_cardinality: INT4, dtd_identifier: NAME = format!("a{number}"),
    }
}

relation! { VIEW_TABLE_USAGE = view view_table_usage 13598, |search, catalog|
    for (view, table) in tables_of_views(search) => {
        view_catalog: NAME = database_name(search), view_schema: NAME = catalog.name_of(view.schema),
        view_name: NAME by Name = &*view.name, table_catalog: NAME = database_name(search),
        table_schema: NAME = catalog.name_of(table.schema), table_name: NAME = &*table.name,
    }
}

relation! { VIEW_COLUMN_USAGE = view view_column_usage 13588, |search, catalog|
    for (view, table, column) in tables_of_views(search).flat_map(|(view, table)| {
        let is_read = |position| stored_query(view).is_some_and(|it| it.node().needs_column(table, position));
        table.live_columns().filter(move |it| is_read(it.0)).map(move |it| (view, table, it.1))
    }) => {
        view_catalog: NAME = database_name(search), view_schema: NAME = catalog.name_of(view.schema),
        view_name: NAME by Name = &*view.name, table_catalog: NAME = database_name(search),
        table_schema: NAME = catalog.name_of(table.schema), table_name: NAME = &*table.name,
        column_name: NAME = &*column.name,
    }
}

pub fn columns<'a>(
    tables: impl Iterator<Item = &'a Arc<Relation>>,
) -> impl Iterator<Item = (&'a Relation, usize, &'a Column)> {
    tables.flat_map(|table| table.live_columns().map(move |(position, column)| (&**table, position, column)))
}

fn accessible_columns<'a>(search: &'a Search<'_>) -> impl Iterator<Item = (&'a Relation, usize, &'a Column)> {
    columns(accessible(search, "rpvf", Privileges::OF_COLUMN)).filter(|(table, position, _)| {
        let held = || search.catalog.column_privileges(search.current_user(), table, *position);
        table.facet_grants.is_empty() || acts_as(search, table.owner) || held().intersects(Privileges::OF_COLUMN)
    })
}

pub fn domain<'a>(catalog: &'a Catalog, column: &Column) -> Option<&'a tuplock_catalog::DataType> {
    catalog.domains(column.ty).next().map(|it| it.0)
}

fn is_not_null_domain(catalog: &Catalog, column: &Column) -> bool {
    let mut constraints = domain(catalog, column).into_iter().flat_map(|it| catalog.constraints(it.oid));
    constraints.any(|it| matches!(it.kind, ConstraintKind::NotNull { .. }))
}

fn collation(catalog: &Catalog, column: &Column) -> Option<std::sync::Arc<collation::Collation>> {
    catalog.collation(
        Some(column.collation()).filter(|it| ![collation::DEFAULT, tuplock_base::Oid::INVALID].contains(it))?,
    )
}

fn expression(search: &Search<'_>, table: &Relation, column: &Column) -> Result<Option<String>> {
    default_of(column).map_or(Ok(None), |expr| definitions::stored_expression(search, table.oid, expr, Style::Plain))
}

fn has_substitute(catalog: &Catalog, view: &Relation, event: TriggerEvent) -> &'static str {
    yes(catalog.triggers(view.oid).any(|it| it.timing == TriggerTiming::InsteadOf && it.events.contains(&event)))
}

/// Returns whether an identity column is `GENERATED ALWAYS`, and its sequence.
fn identity<'a>(catalog: &'a Catalog, column: &Column) -> Option<(bool, &'a Sequence)> {
    let Some(ColumnDefault::Identity { sequence, always }) = column.default else { return None };
    Some((always, catalog.relation(sequence)?.as_sequence()?))
}

fn is_of_identity(catalog: &Catalog, oid: Oid, sequence: &Sequence) -> bool {
    let default =
        sequence.owned_by.and_then(|(table, column)| catalog.relation(table)?.columns[column].default.as_ref());
    matches!(default, Some(ColumnDefault::Identity { sequence, .. }) if *sequence == oid)
}

/// Lists each view with the tables that it reads, but only those that the user owns.
fn tables_of_views<'a>(search: &'a Search<'_>) -> impl Iterator<Item = (&'a Arc<Relation>, &'a Arc<Relation>)> {
    search.relations().filter(|it| kind(it) == 'v').flat_map(move |view| {
        let mut oids = stored_query(view).map(|it| it.objects()).unwrap_or_default();
        oids.sort_unstable();
        oids.dedup();
        let tables =
            oids.into_iter().filter(|oid| *oid >= Oid::FIRST_USER).filter_map(|oid| search.catalog.relation(oid));
        tables.filter(|it| "rpvf".contains(kind(it)) && acts_as(search, it.owner)).map(move |table| (view, table))
    })
}

fn is_insertable(catalog: &Catalog, relation: &Relation) -> bool {
    possible_changes(catalog, relation, None, Means::Rules).contains(&TriggerEvent::Insert)
}

fn is_updatable(catalog: &Catalog, relation: &Relation, column: Option<usize>) -> bool {
    crate::system::catalogs::properties::is_updatable(&possible_changes(catalog, relation, column, Means::Rules))
}
