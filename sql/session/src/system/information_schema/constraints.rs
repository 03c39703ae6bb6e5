//! The views of constraints.

use std::sync::Arc;

use tuplock_analyze::deparse::Style;
use tuplock_backend::{Search, SystemRelation};
use tuplock_base::{Oid, Result};
use tuplock_catalog::{Catalog, Constraint, ConstraintKind, Privileges, ReferentialAction, Relation, Timing};

use super::privileges::BEYOND_SELECT;
use super::user_types::domains;
use super::{accessible, acts_as, database_name, owned, yes};
use crate::system::catalogs::definitions;
use crate::system::catalogs::values::column_number;

pub const RELATIONS: &[SystemRelation] = &[
    TABLE_CONSTRAINTS,
    KEY_COLUMN_USAGE,
    REFERENTIAL_CONSTRAINTS,
    CHECK_CONSTRAINTS,
    CONSTRAINT_COLUMN_USAGE,
    CONSTRAINT_TABLE_USAGE,
];

relation! { TABLE_CONSTRAINTS = view table_constraints 13531, |search, catalog|
    for (table, it) in constraints(search, BEYOND_SELECT) => {
        constraint_catalog: NAME = database_name(search), constraint_schema: NAME = catalog.name_of(table.schema),
        constraint_name: NAME = &*it.name, table_catalog: NAME = database_name(search),
        table_schema: NAME = catalog.name_of(table.schema), table_name: NAME by Name = &*table.name,
        constraint_type: VARCHAR = match it.kind {
            ConstraintKind::PrimaryKey { .. } => "PRIMARY KEY",
            ConstraintKind::Unique { .. } => "UNIQUE",
            ConstraintKind::ForeignKey(_) => "FOREIGN KEY",
            _ => "CHECK",
        },
        is_deferrable: VARCHAR = yes(it.timing != Timing::NotDeferrable),
        initially_deferred: VARCHAR = yes(it.timing == Timing::InitiallyDeferred), enforced: VARCHAR = yes(it.enforced),
        nulls_distinct: VARCHAR = match it.kind {
            ConstraintKind::Unique { index } => Some(yes(catalog.open(index)?.require_index()?.nulls_distinct)),
            _ => None,
        },
    }
}

relation! { KEY_COLUMN_USAGE = view key_column_usage 13449, |search, catalog|
    for (table, it, (place, column)) in constraints(search, Privileges::OF_COLUMN).flat_map(|(table, it)| {
        let columns = it.as_foreign_key().map(|key| key.columns.clone()).or_else(|| key_columns(catalog, it.index()?));
        columns.into_iter().flatten().enumerate().map(move |column| (table, it, column))
    }) => {
        constraint_catalog: NAME = database_name(search), constraint_schema: NAME = catalog.name_of(table.schema),
        constraint_name: NAME = &*it.name, table_catalog: NAME = database_name(search),
        table_schema: NAME = catalog.name_of(table.schema), table_name: NAME by Name = &*table.name,
        column_name: NAME = &*table.columns[column].name, ordinal_position: INT4 = column_number(place),
        position_in_unique_constraint: INT4 = it.as_foreign_key().and_then(|key| {
            key_columns(catalog, key.index)?.iter().position(|it| *it == key.referenced_columns[place]).map(column_number)
        }),
    }
}

relation! { REFERENTIAL_CONSTRAINTS = view referential_constraints 13459, |search, catalog|
    for (table, it, key, unique) in constraints(search, BEYOND_SELECT).filter_map(|(table, it)| {
        let key = it.as_foreign_key()?;
        Some((table, it, key, catalog.constraint_of_index(key.index).zip(catalog.relation(key.referenced))))
    }) => {
        constraint_catalog: NAME = database_name(search), constraint_schema: NAME = catalog.name_of(table.schema),
        constraint_name: NAME = &*it.name, unique_constraint_catalog: NAME = unique.map(|_| database_name(search)),
        unique_constraint_schema: NAME = unique.map(|it| catalog.name_of(it.1.schema)),
        unique_constraint_name: NAME = unique.map(|it| &*it.0.name),
        match_option: VARCHAR = if key.match_full { "FULL" } else { "NONE" },
        update_rule: VARCHAR = rule(key.on_update), delete_rule: VARCHAR = rule(key.on_delete),
    }
}

relation! { CHECK_CONSTRAINTS = view check_constraints 13381, |search, catalog|
    for (table, it) in constraints(search, Privileges::NONE).filter_map(|(_, it)| Some((catalog.row_of(it.table).ok()?, it)))
        .chain(domains(search).filter(|it| acts_as(search, it.0.owner)).flat_map(|(domain, _)| {
            catalog.constraints(domain.oid).filter_map(|it| Some((catalog.row_of(it.table).ok()?, &**it)))
        }))
        .filter(|(_, it)| matches!(it.kind, ConstraintKind::Check(_) | ConstraintKind::NotNull { .. })) => {
        constraint_catalog: NAME = database_name(search), constraint_schema: NAME = catalog.name_of(table.schema),
        constraint_name: NAME = &*it.name, check_clause: VARCHAR = clause(search, &table, it)?,
    }
}

relation! { CONSTRAINT_COLUMN_USAGE = view constraint_column_usage 13421, |search, catalog|
    for (table, own, it, column) in uses(search).flat_map(|(table, own, it)| {
        let columns = match it.as_foreign_key() {
            Some(key) => key.referenced_columns.clone(),
            None => it.index().and_then(|index| key_columns(catalog, index)).unwrap_or_else(|| catalog.columns_of(it)),
        };
        table.live_columns().filter(move |it| columns.contains(&it.0)).map(move |column| (table, own, it, column.1))
    }) => {
        table_catalog: NAME = database_name(search), table_schema: NAME = catalog.name_of(table.schema),
        table_name: NAME by Name = &*table.name, column_name: NAME = &*column.name,
        constraint_catalog: NAME = database_name(search), constraint_schema: NAME = catalog.name_of(own.schema),
        constraint_name: NAME = &*it.name,
    }
}

relation! { CONSTRAINT_TABLE_USAGE = view constraint_table_usage 13426, |search, catalog|
    for (table, own, it) in uses(search).filter(|it| it.2.index().is_some() || it.2.as_foreign_key().is_some()) => {
        table_catalog: NAME = database_name(search), table_schema: NAME = catalog.name_of(table.schema),
        table_name: NAME by Name = &*table.name, constraint_catalog: NAME = database_name(search),
        constraint_schema: NAME = catalog.name_of(own.schema), constraint_name: NAME = &*it.name,
    }
}

fn constraints<'a>(
    search: &'a Search<'_>,
    privileges: Privileges,
) -> impl Iterator<Item = (&'a Relation, &'a Constraint)> {
    let tables = accessible(search, "rp", privileges);
    tables.flat_map(|table| search.catalog.constraints(table.oid).filter(is_standard).map(move |it| (&**table, &**it)))
}

/// The standard knows no exclusion constraints.
fn is_standard(constraint: &&Arc<Constraint>) -> bool {
    !matches!(constraint.kind, ConstraintKind::Exclusion { .. })
}

/// Lists each table with the table and constraint that use it. A foreign key uses the table that it references.
fn uses<'a>(search: &'a Search<'_>) -> impl Iterator<Item = (&'a Relation, &'a Arc<Relation>, &'a Constraint)> {
    let catalog = &search.catalog;
    owned(search, "rp").flat_map(move |table| {
        let own = catalog.constraints(table.oid).filter(is_standard).filter(|it| it.as_foreign_key().is_none());
        let all = own.chain(catalog.foreign_keys_to(table.oid).map(|it| it.0));
        all.filter_map(move |it| Some((&**table, catalog.relation(it.table)?, &**it)))
    })
}

fn key_columns(catalog: &Catalog, index: Oid) -> Option<Vec<usize>> {
    catalog.relation(index)?.as_index()?.key_columns()
}

fn clause(search: &Search<'_>, table: &Relation, constraint: &Constraint) -> Result<Option<String>> {
    Ok(match &constraint.kind {
        ConstraintKind::Check(test) => definitions::stored_expression(search, constraint.table, test, Style::Plain)?,
        ConstraintKind::NotNull { .. } if table.is_composite_type() => Some("VALUE IS NOT NULL".into()),
        ConstraintKind::NotNull { column } => Some(format!("{} IS NOT NULL", table.columns[*column].name)),
        _ => None,
    })
}

fn rule(action: ReferentialAction) -> &'static str {
    match action {
        ReferentialAction::NoAction => "NO ACTION",
        ReferentialAction::Restrict => "RESTRICT",
        ReferentialAction::Cascade => "CASCADE",
        ReferentialAction::SetNull => "SET NULL",
        ReferentialAction::SetDefault => "SET DEFAULT",
    }
}
