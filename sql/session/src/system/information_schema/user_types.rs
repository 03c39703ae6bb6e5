//! The views of domains and composite types.

use tuplock_analyze::deparse::Style;
use tuplock_backend::{Search, SystemRelation};
use tuplock_base::Result;
use tuplock_catalog::Object;
use tuplock_types::Typmod;

use super::data_types::DataType;
use super::tables::{columns, domain};
use super::{acts_as, database_name};
use crate::system::catalogs::definitions;
use crate::system::catalogs::relations::kind;
use crate::system::catalogs::values::column_number;

pub const RELATIONS: &[SystemRelation] =
    &[DOMAINS, DOMAIN_CONSTRAINTS, COLUMN_DOMAIN_USAGE, ATTRIBUTES, USER_DEFINED_TYPES];

relation! { DOMAINS = view domains 13440, |search, catalog|
    for (domain, ty) in domains(search) => {
        domain_catalog: NAME = database_name(search), domain_schema: NAME = catalog.name_of(domain.schema),
        domain_name: NAME by Name = &*domain.name, data_type: VARCHAR = ty.name(),
        character_maximum_length: INT4 = ty.characters(), character_octet_length: INT4 = ty.octets(),
        character_set_catalog: NAME, character_set_schema: NAME, character_set_name: NAME, collation_catalog: NAME,
        collation_schema: NAME, collation_name: NAME, numeric_precision: INT4 = ty.precision(),
        numeric_precision_radix: INT4 = ty.radix(), numeric_scale: INT4 = ty.scale(),
        datetime_precision: INT4 = ty.datetime_precision(), interval_type: VARCHAR = ty.interval_fields(),
        interval_precision: INT4, domain_default: VARCHAR = default(search, domain)?, udt_catalog: NAME = database_name(search),
        udt_schema: NAME = ty.udt_schema(catalog), udt_name: NAME = ty.udt_name(catalog), scope_catalog: NAME,
        scope_schema: NAME, scope_name: NAME, maximum_cardinality: INT4, dtd_identifier: NAME = "1",
    }
}

relation! { DOMAIN_CONSTRAINTS = view domain_constraints 13431, |search, catalog|
    for (domain, it) in domains(search).flat_map(|(domain, _)| catalog.constraints(domain.oid).map(move |it| (domain, it))) => {
        constraint_catalog: NAME = database_name(search), constraint_schema: NAME = catalog.name_of(domain.schema),
        constraint_name: NAME = &*it.name, domain_catalog: NAME = database_name(search),
        domain_schema: NAME = catalog.name_of(domain.schema), domain_name: NAME by Name = &*domain.name,
        is_deferrable: VARCHAR = "NO", initially_deferred: VARCHAR = "NO",
    }
}

relation! { ATTRIBUTES = view attributes 13366, |search, catalog|
    for (relation, position, it, ty) in columns(search.relations().filter(|it| kind(it) == 'c'))
        .map(|(relation, position, it)| (relation, position, it, DataType { ty: it.ty, typmod: it.typmod })) => {
        udt_catalog: NAME = database_name(search), udt_schema: NAME = catalog.name_of(relation.schema),
        udt_name: NAME by Name = &*relation.name, attribute_name: NAME = &*it.name,
        ordinal_position: INT4 = column_number(position), attribute_default: VARCHAR, is_nullable: VARCHAR = "YES",
        data_type: VARCHAR = ty.name(), character_maximum_length: INT4 = ty.characters(),
        character_octet_length: INT4 = ty.octets(), character_set_catalog: NAME, character_set_schema: NAME,
        character_set_name: NAME, collation_catalog: NAME, collation_schema: NAME, collation_name: NAME,
        numeric_precision: INT4 = ty.precision(), numeric_precision_radix: INT4 = ty.radix(),
        numeric_scale: INT4 = ty.scale(), datetime_precision: INT4 = ty.datetime_precision(),
        interval_type: VARCHAR = ty.interval_fields(), interval_precision: INT4,
        attribute_udt_catalog: NAME = database_name(search), attribute_udt_schema: NAME = ty.udt_schema(catalog),
        attribute_udt_name: NAME = ty.udt_name(catalog), scope_catalog: NAME, scope_schema: NAME, scope_name: NAME,
        maximum_cardinality: INT4, dtd_identifier: NAME = column_number(position).to_string(),
        is_derived_reference_attribute: VARCHAR = "NO",
    }
}

relation! { USER_DEFINED_TYPES = view user_defined_types 13583, |search, catalog|
    for it in search.relations().filter(|it| kind(it) == 'c') => {
        user_defined_type_catalog: NAME = database_name(search),
        user_defined_type_schema: NAME = catalog.name_of(it.schema), user_defined_type_name: NAME by Name = &*it.name,
        user_defined_type_category: VARCHAR = "STRUCTURED", is_instantiable: VARCHAR = "YES", is_final: VARCHAR,
        ordering_form: VARCHAR, ordering_category: VARCHAR, ordering_routine_catalog: NAME,
        ordering_routine_schema: NAME, ordering_routine_name: NAME, reference_type: VARCHAR, data_type: VARCHAR,
        character_maximum_length: INT4, character_octet_length: INT4, character_set_catalog: NAME,
        character_set_schema: NAME, character_set_name: NAME, collation_catalog: NAME, collation_schema: NAME,
        collation_name: NAME, numeric_precision: INT4, numeric_precision_radix: INT4, numeric_scale: INT4,
        datetime_precision: INT4, interval_type: VARCHAR, interval_precision: INT4, source_dtd_identifier: NAME,
        ref_dtd_identifier: NAME,
    }
}

relation! { COLUMN_DOMAIN_USAGE = view column_domain_usage 13401, |search, catalog|
    for (table, column, it) in columns(search.relations().filter(|it| "rpvf".contains(kind(it))))
        .filter_map(|(table, _, column)| Some((table, column, domain(catalog, column).filter(|it| acts_as(search, it.owner))?))) => {
        domain_catalog: NAME = database_name(search), domain_schema: NAME = catalog.name_of(it.schema),
        domain_name: NAME = &*it.name, table_catalog: NAME = database_name(search),
        table_schema: NAME = catalog.name_of(table.schema), table_name: NAME by Name = &*table.name,
        column_name: NAME = &*column.name,
    }
}

/// Lists each domain with its underlying type.
pub fn domains<'a>(search: &'a Search<'_>) -> impl Iterator<Item = (&'a tuplock_catalog::DataType, DataType)> {
    let all = search.objects().filter_map(Object::as_data_type).filter(|it| it.as_domain().is_some());
    all.map(|it| (&**it, DataType::new(&search.catalog, it.ty, Typmod::NONE)))
}

fn default(search: &Search<'_>, domain: &tuplock_catalog::DataType) -> Result<Option<String>> {
    let default = domain.as_domain().and_then(|it| it.default.as_ref());
    default.map_or(Ok(None), |it| definitions::stored_expression(search, domain.oid, it, Style::Plain))
}
