//! The views of functions, procedures and triggers.

use std::sync::Arc;

use tuplock_analyze::deparse::{self, Style};
use tuplock_backend::reg_names::find;
use tuplock_backend::{Search, SystemRelation};
use tuplock_catalog::{Function, Object, Privileges, Relation, Trigger};
use tuplock_syntax::ast::{ParameterMode, TriggerEvent, Volatility};
use tuplock_types::Typmod;

use super::data_types::DataType;
use super::privileges::{BEYOND_SELECT, granted, of_roles};
use super::{accessible, acts_as, database_name, yes};
use crate::system::catalogs::functions::{self, language, source};
use crate::system::catalogs::values::{column_number, count};

pub const RELATIONS: &[SystemRelation] = &[
    ROUTINES,
    PARAMETERS,
    ROUTINE_PRIVILEGES,
    SystemRelation {
        rows: |search| of_roles(search, &ROUTINE_PRIVILEGES),
        ..ROUTINE_PRIVILEGES.alias("role_routine_grants", 13478)
    },
    TRIGGERS,
    TRIGGERED_UPDATE_COLUMNS,
];

relation! { ROUTINES = view routines 13497, |search, catalog|
    for (ty, function) in callable(search)
        .map(|it| ((!it.is_procedure).then(|| DataType { ty: it.result, typmod: Typmod::NONE }), it)) => {
        specific_catalog: NAME = database_name(search), specific_schema: NAME = catalog.name_of(function.schema),
        specific_name: NAME = specific_name(&function), routine_catalog: NAME = database_name(search),
        routine_schema: NAME = catalog.name_of(function.schema), routine_name: NAME by Name = &*function.name,
        routine_type: VARCHAR = is_plain(&function).then(|| function.noun().to_uppercase()), module_catalog: NAME, module_schema: NAME,
        module_name: NAME, udt_catalog: NAME, udt_schema: NAME, udt_name: NAME,
        data_type: VARCHAR = ty.map(|it| it.name()), character_maximum_length: INT4,
        character_octet_length: INT4, character_set_catalog: NAME, character_set_schema: NAME, character_set_name: NAME,
        collation_catalog: NAME, collation_schema: NAME, collation_name: NAME, numeric_precision: INT4,
        numeric_precision_radix: INT4, numeric_scale: INT4, datetime_precision: INT4, interval_type: VARCHAR,
        interval_precision: INT4, type_udt_catalog: NAME = ty.map(|_| database_name(search)),
        type_udt_schema: NAME = ty.map(|it| it.udt_schema(catalog)),
        type_udt_name: NAME = ty.map(|it| it.udt_name(catalog)), scope_catalog: NAME, scope_schema: NAME,
        scope_name: NAME, maximum_cardinality: INT4, dtd_identifier: NAME = ty.map(|_| "0"),
        routine_body: VARCHAR = if language(&function).1 == "sql" { "SQL" } else { "EXTERNAL" },
        routine_definition: VARCHAR = acts_as(search, function.owner).then(|| source(&function)), external_name: VARCHAR,
        external_language: VARCHAR = language(&function).1.to_uppercase(), parameter_style: VARCHAR = "GENERAL",
        is_deterministic: VARCHAR = yes(function.volatility == Volatility::Immutable),
        sql_data_access: VARCHAR = "MODIFIES", is_null_call: VARCHAR = ty.map(|_| yes(function.strict)),
        sql_path: VARCHAR, schema_level_routine: VARCHAR = "YES", max_dynamic_result_sets: INT4 = 0,
        is_user_defined_cast: VARCHAR, is_implicitly_invocable: VARCHAR,
        security_type: VARCHAR = if function.security_definer { "DEFINER" } else { "INVOKER" },
        to_sql_specific_catalog: NAME, to_sql_specific_schema: NAME, to_sql_specific_name: NAME,
        as_locator: VARCHAR = "NO", created: TIMESTAMPTZ, last_altered: TIMESTAMPTZ, new_savepoint_level: VARCHAR,
        is_udt_dependent: VARCHAR = "NO", result_cast_from_data_type: VARCHAR, result_cast_as_locator: VARCHAR,
        result_cast_char_max_length: INT4, result_cast_char_octet_length: INT4, result_cast_char_set_catalog: NAME,
        result_cast_char_set_schema: NAME, result_cast_char_set_name: NAME, result_cast_collation_catalog: NAME,
        result_cast_collation_schema: NAME, result_cast_collation_name: NAME, result_cast_numeric_precision: INT4,
        result_cast_numeric_precision_radix: INT4, result_cast_numeric_scale: INT4,
        result_cast_datetime_precision: INT4, result_cast_interval_type: VARCHAR, result_cast_interval_precision: INT4,
        result_cast_type_udt_catalog: NAME, result_cast_type_udt_schema: NAME, result_cast_type_udt_name: NAME,
        result_cast_scope_catalog: NAME, result_cast_scope_schema: NAME, result_cast_scope_name: NAME,
        result_cast_maximum_cardinality: INT4, result_cast_dtd_identifier: NAME,
    }
}

relation! { PARAMETERS = view parameters 13454, |search, catalog|
    for (position, it, ty, function) in callable(search).flat_map(|function| {
        let parameters = function.parameters.clone().into_iter().enumerate();
        parameters.map(move |(at, it)| (at, it.clone(), DataType { ty: it.ty, typmod: Typmod::NONE }, function.clone()))
    }) => {
        specific_catalog: NAME = database_name(search), specific_schema: NAME = catalog.name_of(function.schema),
        specific_name: NAME = specific_name(&function), ordinal_position: INT4 = column_number(position),
        parameter_mode: VARCHAR = mode(it.mode), is_result: VARCHAR = "NO", as_locator: VARCHAR = "NO",
        parameter_name: NAME = it.name.as_deref(), data_type: VARCHAR = ty.name(),
        character_maximum_length: INT4, character_octet_length: INT4, character_set_catalog: NAME,
        character_set_schema: NAME, character_set_name: NAME, collation_catalog: NAME, collation_schema: NAME,
        collation_name: NAME, numeric_precision: INT4, numeric_precision_radix: INT4, numeric_scale: INT4,
        datetime_precision: INT4, interval_type: VARCHAR, interval_precision: INT4,
        udt_catalog: NAME = database_name(search), udt_schema: NAME = ty.udt_schema(catalog),
        udt_name: NAME = ty.udt_name(catalog), scope_catalog: NAME, scope_schema: NAME, scope_name: NAME,
        maximum_cardinality: INT4, dtd_identifier: NAME = column_number(position).to_string(),
        parameter_default: VARCHAR = it.default.as_ref().filter(|_| acts_as(search, function.owner) && find(search, function.oid).is_some()).map(|it| deparse::standalone(search.backend, it)).transpose()?,
    }
}

relation! { ROUTINE_PRIVILEGES = view routine_privileges 13473, |search, catalog|
    for (function, it) in functions::all(search).flat_map(|function| {
        let all = granted(search, &Object::Function(function.clone()), Privileges::EXECUTE);
        all.into_iter().map(move |it| (function.clone(), it))
    }) => {
        grantor: NAME = it.grantor, grantee: NAME = it.grantee, specific_catalog: NAME = database_name(search),
        specific_schema: NAME = catalog.name_of(function.schema), specific_name: NAME = specific_name(&function),
        routine_catalog: NAME = database_name(search), routine_schema: NAME = catalog.name_of(function.schema),
        routine_name: NAME by Name = &*function.name, privilege_type: VARCHAR = it.privilege,
        is_grantable: VARCHAR = yes(it.is_grantable),
    }
}

relation! { TRIGGERS = view triggers 13560, |search, catalog|
    for (table, it, event) in triggers(search).flat_map(|(table, it)| {
        it.events.iter().filter(|event| **event != TriggerEvent::Truncate).map(move |event| (table, it, event))
    }) => {
        trigger_catalog: NAME = database_name(search), trigger_schema: NAME = catalog.name_of(table.schema),
        trigger_name: NAME = &*it.name, event_manipulation: VARCHAR = event.as_str(),
        event_object_catalog: NAME = database_name(search), event_object_schema: NAME = catalog.name_of(table.schema),
        event_object_table: NAME by Name = &*table.name, action_order: INT4 = order(search, it, *event),
        action_condition: VARCHAR = match acts_as(search, table.owner) && search.catalog().get(it.oid).is_some() {
            true => deparse::trigger_condition(search.backend, it, Style::Plain)?,
            false => None,
        },
        action_statement: VARCHAR = deparse::trigger_action(search.backend, it),
        action_orientation: VARCHAR = if it.for_each_row { "ROW" } else { "STATEMENT" },
        action_timing: VARCHAR = it.timing.as_str(), action_reference_old_table: NAME = it.old_table.as_deref(),
        action_reference_new_table: NAME = it.new_table.as_deref(), action_reference_old_row: NAME,
        action_reference_new_row: NAME, created: TIMESTAMPTZ,
    }
}

relation! { TRIGGERED_UPDATE_COLUMNS = view triggered_update_columns 13555, |search, catalog|
    for (table, it, column) in
        triggers(search).flat_map(|(table, it)| it.columns.iter().map(move |column| (table, it, *column))) => {
        trigger_catalog: NAME = database_name(search), trigger_schema: NAME = catalog.name_of(table.schema),
        trigger_name: NAME = &*it.name, event_object_catalog: NAME = database_name(search),
        event_object_schema: NAME = catalog.name_of(table.schema), event_object_table: NAME by Name = &*table.name,
        event_object_column: NAME = &*table.columns[column].name,
    }
}

fn callable<'a>(search: &'a Search<'_>) -> impl Iterator<Item = Arc<Function>> + 'a {
    let may_call =
        |it: &Function| search.catalog.function_privileges(search.current_user(), it).contains(Privileges::EXECUTE);
    functions::all(search).filter(move |it| acts_as(search, it.owner) || may_call(it))
}

/// Whether it is neither an aggregate nor a window function.
pub fn is_plain(function: &Function) -> bool {
    !functions::is_aggregate(function) && !tuplock_catalog::built_in_functions::is_window_function(function.oid)
}

pub fn specific_name(function: &Function) -> String {
    format!("{}_{}", function.name, function.oid)
}

fn mode(mode: ParameterMode) -> &'static str {
    match mode {
        ParameterMode::In | ParameterMode::Variadic => "IN",
        ParameterMode::Out | ParameterMode::Table => "OUT",
        ParameterMode::InOut => "INOUT",
    }
}

fn triggers<'a>(search: &'a Search<'_>) -> impl Iterator<Item = (&'a Relation, &'a Trigger)> {
    let tables = accessible(search, "rpvf", BEYOND_SELECT);
    tables.flat_map(|table| search.catalog.triggers(table.oid).map(move |it| (&**table, &**it)))
}

/// Returns the trigger's place among the triggers that fire on the same occasion.
fn order(search: &Search<'_>, trigger: &Trigger, event: TriggerEvent) -> i64 {
    let is_alike = |it: &&Arc<Trigger>| {
        (it.timing, it.for_each_row) == (trigger.timing, trigger.for_each_row) && it.events.contains(&event)
    };
    count(search.catalog.triggers(trigger.table).filter(is_alike).filter(|it| it.name <= trigger.name).count())
}
