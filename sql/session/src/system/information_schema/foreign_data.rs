//! The views of foreign-data wrappers, servers, user mappings and foreign tables.

use std::sync::Arc;

use tuplock_backend::{Search, SystemRelation};
use tuplock_catalog::foreign_data::ForeignTable;
use tuplock_catalog::{Auxiliary, Privileges, Relation};

use super::{accessible, acts_as, database_name};
use crate::system::catalogs::foreign_data::{mappings, may_see_options, servers, wrappers};

pub const RELATIONS: &[SystemRelation] = &[
    WRAPPERS,
    WRAPPER_OPTIONS,
    SERVERS,
    SERVER_OPTIONS,
    TABLES,
    TABLE_OPTIONS,
    COLUMN_OPTIONS,
    MAPPINGS,
    MAPPING_OPTIONS,
];

fn is_usable(search: &Search<'_>, object: &Auxiliary) -> bool {
    object.owner.is_some_and(|it| acts_as(search, it))
        || search.catalog.require_use(search.current_user(), object).is_ok()
}

fn tables<'a>(search: &'a Search<'_>) -> impl Iterator<Item = (&'a Arc<Relation>, &'a ForeignTable)> {
    accessible(search, "f", Privileges::OF_TABLE).filter_map(|it| Some((it, it.as_foreign()?)))
}

relation! { WRAPPERS = view foreign_data_wrappers 13635, |search, catalog|
    for (object, _) in wrappers(catalog).filter(|it| is_usable(search, it.0)) => {
        foreign_data_wrapper_catalog: NAME = database_name(search), foreign_data_wrapper_name: NAME = &*object.name,
        authorization_identifier: NAME = object.owner.map(|it| catalog.name_of(it)), library_name: VARCHAR,
        foreign_data_wrapper_language: VARCHAR = "c",
    }
}

relation! { WRAPPER_OPTIONS = view foreign_data_wrapper_options 13631, |search, catalog|
    for (object, option) in wrappers(catalog).filter(|it| is_usable(search, it.0))
        .flat_map(|(object, it)| it.options.iter().map(move |option| (object, option))) => {
        foreign_data_wrapper_catalog: NAME = database_name(search), foreign_data_wrapper_name: NAME = &*object.name,
        option_name: NAME = &*option.0, option_value: VARCHAR = &*option.1,
    }
}

relation! { SERVERS = view foreign_servers 13647, |search, catalog|
    for (object, it) in servers(catalog).filter(|it| is_usable(search, it.0)) => {
        foreign_server_catalog: NAME = database_name(search), foreign_server_name: NAME = &*object.name,
        foreign_data_wrapper_catalog: NAME = database_name(search),
        foreign_data_wrapper_name: NAME = catalog.name_of(it.wrapper), foreign_server_type: VARCHAR = it.kind.as_deref(),
        foreign_server_version: VARCHAR = it.version.as_deref(),
        authorization_identifier: NAME = object.owner.map(|it| catalog.name_of(it)),
    }
}

relation! { SERVER_OPTIONS = view foreign_server_options 13643, |search, catalog|
    for (object, option) in servers(catalog).filter(|it| is_usable(search, it.0))
        .flat_map(|(object, it)| it.options.iter().map(move |option| (object, option))) => {
        foreign_server_catalog: NAME = database_name(search), foreign_server_name: NAME = &*object.name,
        option_name: NAME = &*option.0, option_value: VARCHAR = &*option.1,
    }
}

relation! { TABLES = view foreign_tables 13660, |search, catalog|
    for (table, it) in tables(search) => {
        foreign_table_catalog: NAME = database_name(search), foreign_table_schema: NAME = catalog.name_of(table.schema),
        foreign_table_name: NAME = &*table.name, foreign_server_catalog: NAME = database_name(search),
        foreign_server_name: NAME = catalog.name_of(it.server),
    }
}

relation! { TABLE_OPTIONS = view foreign_table_options 13656, |search, catalog|
    for (table, option) in tables(search).flat_map(|(table, it)| it.options.iter().map(move |option| (table, option))) => {
        foreign_table_catalog: NAME = database_name(search), foreign_table_schema: NAME = catalog.name_of(table.schema),
        foreign_table_name: NAME = &*table.name, option_name: NAME = &*option.0, option_value: VARCHAR = &*option.1,
    }
}

relation! { COLUMN_OPTIONS = view column_options 13623, |search, catalog|
    for (table, column, option) in tables(search).flat_map(|(table, _)| table.columns.iter().map(move |it| (table, it)))
        .flat_map(|(table, it)| it.foreign_options.iter().map(move |option| (table, it, option))) => {
        table_catalog: NAME = database_name(search), table_schema: NAME = catalog.name_of(table.schema),
        table_name: NAME = &*table.name, column_name: NAME = &*column.name, option_name: NAME = &*option.0,
        option_value: VARCHAR = &*option.1,
    }
}

relation! { MAPPINGS = view user_mappings 13674, |search, catalog|
    for (object, it) in mappings(catalog).filter(|it| catalog.auxiliary(it.1.server).is_some_and(|it| is_usable(search, it))) => {
        authorization_identifier: NAME = object.owner.map_or("PUBLIC", |it| catalog.name_of(it)),
        foreign_server_catalog: NAME = database_name(search), foreign_server_name: NAME = catalog.name_of(it.server),
    }
}

relation! { MAPPING_OPTIONS = view user_mapping_options 13669, |search, catalog|
    for (object, it, option) in mappings(catalog)
        .filter(|it| catalog.auxiliary(it.1.server).is_some_and(|it| is_usable(search, it)))
        .flat_map(|(object, it)| it.options.iter().map(move |option| (object, it, option))) => {
        authorization_identifier: NAME = object.owner.map_or("PUBLIC", |it| catalog.name_of(it)),
        foreign_server_catalog: NAME = database_name(search), foreign_server_name: NAME = catalog.name_of(it.server),
        option_name: NAME = &*option.0,
        option_value: VARCHAR = may_see_options(catalog, search.current_user(), object, it).then_some(&*option.1),
    }
}
