//! The catalogs of types.

use tuplock_analyze::deparse::Style;
use tuplock_backend::system::Body;
use tuplock_backend::{Backend, Search, SystemFunction};
use tuplock_base::{Oid, Result};
use tuplock_catalog::bootstrap::SUPERUSER;
use tuplock_catalog::data_type::RangeType;
use tuplock_catalog::{Catalog, ConstraintKind, Domain, NameScope, Object};
use tuplock_types::oids::conversions;
use tuplock_types::{Candidate, Datum, IndexMethod, OperatorClass, Type, builtins, oids};

use super::definitions::{self, Tree};
use super::function;
use super::values::letter;

pub const FUNCTIONS: &[SystemFunction] = &[
    function("pg_type_is_visible", &[Type::OID], Type::BOOL, Body::Plain(is_visible)),
    function("pg_basetype", &[Type::REGTYPE], Type::REGTYPE, Body::Plain(base_type)),
];

relation! { PG_TYPE = table pg_type 1247, |search, catalog|
    for TypeRow { ty, object, domain } in entries(search) => {
        oid: OID by Itself = ty.oid(), typname: NAME by Name = name(catalog, ty, object),
        typnamespace: OID = object.and_then(Object::defined_type).map(|it| it.1).or_else(|| catalog.schema_of_entry(ty.oid())),
        typowner: OID = object.and_then(Object::owner).unwrap_or(SUPERUSER),
        typlen: INT2 = ty.length(), typbyval: BOOL = is_by_value(ty), typtype: CHAR = letter(kind(ty)),
        typcategory: CHAR = letter((ty.category() as u8).into()), typispreferred: BOOL = ty.is_preferred(),
        typisdefined: BOOL = true, typdelim: CHAR = letter(ty.delimiter()),
        typrelid: OID = object.filter(|_| ty.is_composite()).map_or(Oid::INVALID, Object::oid), typsubscript: REGPROC = 0,
        typelem: OID = ty.element().or(ty.part_type()).or((ty == Type::NAME).then_some(Type::CHAR)).map_or(Oid::INVALID, Type::oid),
        typarray: OID = ty.array().map_or(Oid::INVALID, Type::oid),
        typinput: REGPROC = conversions(ty)[0], typoutput: REGPROC = conversions(ty)[1],
        typreceive: REGPROC = conversions(ty)[2], typsend: REGPROC = conversions(ty)[3],
        typmodin: REGPROC = 0, typmodout: REGPROC = 0, typanalyze: REGPROC = 0,
        typalign: CHAR = letter(ty.alignment().into()), typstorage: CHAR = letter(ty.storage().into()),
        typnotnull: BOOL = domain.is_some()
            && catalog.constraints(ty.oid()).any(|it| matches!(it.kind, ConstraintKind::NotNull { .. })),
        typbasetype: OID = domain.map_or(Oid::INVALID, |it| it.over.oid()),
        typtypmod: INT4 = domain.map_or(-1, |it| it.typmod.0),
        typndims: INT4 = i32::from(domain.is_some_and(|it| it.over.element().is_some())),
        typcollation: OID = catalog.collation_of_type(ty),
        typdefaultbin: PG_NODE_TREE = domain.and_then(|it| it.default.as_ref()).map(|_| Tree::Default(ty.oid(), 0).to_string()),
        typdefault: TEXT = default_text(search, ty, domain)?,
        typacl: ACLITEM_ARRAY = catalog.type_facet(ty).filter(|_| ty.is_domain() || ty.element().is_none())
            .and_then(|(object, facet)| super::acl_items::acl_on(catalog, Some(object), facet)),
    }
}

relation! { PG_ENUM = table pg_enum 3501, |_, catalog|
    for (ty, label, order) in catalog.local.iter().filter_map(Object::as_data_type).flat_map(|it| {
        let labels = it.labels().map_or(&[][..], |labels| labels);
        labels.iter().zip(sort_orders(labels)).map(|(label, order)| (it.oid, label, order))
    }) => {
        oid: OID = label.oid, enumtypid: OID = ty, enumsortorder: FLOAT4 = order,
        enumlabel: NAME = label.name.as_str(),
    }
}

/// Returns the labels' ranks. As on PostgreSQL, all are renumbered if a `real` cannot tell two of them apart.
fn sort_orders(labels: &[tuplock_types::Label]) -> Vec<f32> {
    let ranks: Vec<f32> = labels.iter().map(|label| label.rank.as_numeric().to_f64() as f32).collect();
    if ranks.is_sorted_by(|a, b| a < b) { ranks } else { (1..=ranks.len()).map(|number| number as f32).collect() }
}

relation! { PG_RANGE = table pg_range 3541, |_, catalog|
    for (range, own) in Type::all().filter_map(|ty| Some((ty, built_in_range(ty)?)))
        .chain(catalog.local.iter().filter_map(Object::as_data_type).filter_map(|it| Some((it.ty, it.as_range()?)))) => {
        rngtypid: OID = range.oid(), rngsubtype: OID = range.subtype().map(Type::oid),
        rngmultitypid: OID = range.multirange_type().map(Type::oid), rngcollation: OID = own.collation,
        rngsubopc: OID = own.operator_class, rngcanonical: REGPROC = support_function(range, "canonical").unwrap_or(Oid::INVALID),
        rngsubdiff: REGPROC = own.difference.unwrap_or(Oid::INVALID),
    }
}

fn built_in_range(ty: Type) -> Option<RangeType> {
    let operator_class = OperatorClass::default_for(IndexMethod::BTREE, ty.subtype()?, |_| true).ok()?.oid;
    Some(RangeType { operator_class, collation: Oid::INVALID, difference: support_function(ty, "subdiff") })
}

/// Finds a function such as `int4range_canonical`.
fn support_function(range: Type, suffix: &str) -> Option<Oid> {
    oids::function(builtins(&format!("{}_{suffix}", range.name())).next()?.signature())
}

struct TypeRow<'a> {
    ty: Type,
    /// The catalog object that defines the type or its elements.
    object: Option<&'a Object>,
    domain: Option<&'a Domain>,
}

fn entries<'a>(search: &'a Search<'_>) -> impl Iterator<Item = TypeRow<'a>> {
    let catalog = &*search.catalog;
    let own = search.definers().into_iter().filter_map(|object| Some((object.defined_type()?.0, Some(object))));
    let own = own.flat_map(|(ty, object)| [ty].into_iter().chain(ty.array()).map(move |ty| (ty, object)));
    let all = Type::all()
        .filter(|ty| search.admits(ty.oid(), ty.name()) && catalog.has_entry(ty.oid()))
        .map(|ty| (ty, None))
        .chain(own);
    all.map(|(ty, object)| TypeRow { ty, object, domain: catalog.domains(ty).next().map(|it| it.1) })
}

pub fn typname(catalog: &Catalog, ty: Type) -> String {
    name(catalog, ty, catalog.definition_of(ty).ok())
}

/// An array type's name starts with as many underscores as it takes to make the name unique.
fn name(catalog: &Catalog, ty: Type, object: Option<&Object>) -> String {
    let Some((object, (own, schema))) = object.zip(object.and_then(Object::defined_type)) else {
        return ty.name().into();
    };
    let mut name = object.name().to_owned();
    while ty != own && catalog.type_named(schema, &name).is_some() {
        name.insert(0, '_');
    }
    name
}

fn kind(ty: Type) -> char {
    match () {
        () if ty.is_domain() => 'd',
        () if ty.is_enum() => 'e',
        () if ty.is_composite() => 'c',
        () if ty.is_pseudo() => 'p',
        () if ty.is_multirange() => 'm',
        () if ty.subtype().is_some() => 'r',
        () => 'b',
    }
}

pub fn is_by_value(ty: Type) -> bool {
    matches!(ty.length(), 1 | 2 | 4 | 8) && ty.base() != Type::MACADDR8
}

fn default_text(backend: &Backend, ty: Type, domain: Option<&Domain>) -> Result<Option<String>> {
    let Some(default) = domain.and_then(|it| it.default.as_ref()) else { return Ok(None) };
    definitions::stored_expression(backend, ty.oid(), default, Style::Plain)
}

fn is_visible(backend: &Backend, args: &[Datum]) -> Result<Datum> {
    let catalog = backend.catalog();
    Ok(catalog.type_by_oid(args[0].as_oid()).map(|ty| backend.is_type_visible(&catalog, ty)).into())
}

fn base_type(backend: &Backend, args: &[Datum]) -> Result<Datum> {
    Ok(backend.catalog().type_by_oid(args[0].as_oid()).map(|ty| ty.base().oid()).into())
}
