//! The comments that `COMMENT ON` has stored.

use tuplock_backend::system::Body;
use tuplock_backend::{Backend, SystemFunction};
use tuplock_base::Result;
use tuplock_catalog::{Object, bootstrap, text_search};
use tuplock_executor::active::catalog_of_statement;
use tuplock_types::{Datum, Type};

use super::function;
use super::values::column_number;

pub const FUNCTIONS: &[SystemFunction] = &[
    function("obj_description", &[Type::OID], Type::TEXT, Body::Plain(local_description)),
    function("obj_description", &[Type::OID, Type::NAME], Type::TEXT, Body::Plain(local_description)),
    function("shobj_description", &[Type::OID, Type::NAME], Type::TEXT, Body::Plain(shared_description)),
    function("col_description", &[Type::OID, Type::INT4], Type::TEXT, Body::Plain(column_description)),
];

relation! { PG_DESCRIPTION = table pg_description 2609, |search, _|
    for (object, column, text) in all(search.objects()) => {
        objoid: OID by Itself = object.listed_oid(), classoid: OID = object.namespace().class(), objsubid: INT4 = column,
        description: TEXT = text,
    }
}

relation! { PG_SHDESCRIPTION = table pg_shdescription 2396, |_, catalog|
    for (object, _, text) in all(catalog.shared.iter()) => {
        objoid: OID = object.oid(), classoid: OID = object.namespace().class(), description: TEXT = text,
    }
}

fn all<'a>(objects: impl Iterator<Item = &'a Object>) -> impl Iterator<Item = (&'a Object, i64, &'a str)> {
    objects.flat_map(|object| comments(object).map(move |(column, text)| (object, column, text)))
}

/// Lists the comment on an object, under number 0, and the comments on its columns.
fn comments(object: &Object) -> impl Iterator<Item = (i64, &str)> {
    let own = match object {
        Object::Database(it) => &it.comment,
        Object::Role(it) => &it.comment,
        Object::Schema(it) => &it.comment,
        Object::Relation(it) => &it.comment,
        Object::RowPolicy(it) => &it.comment,
        Object::LargeObject(it) => &it.comment,
        Object::Constraint(it) => &it.comment,
        Object::Function(it) => &it.comment,
        Object::Auxiliary(it) => &it.comment,
        Object::Rule(it) => &it.comment,
        Object::Trigger(it) => &it.comment,
        Object::Collation(it) => &it.comment,
        Object::DataType(it) => &it.comment,
        Object::Extension(it) => &it.comment,
        Object::TextSearch(it) => &it.comment,
        Object::DefaultPrivileges(_) => &None,
    };
    let columns = object.as_relation().into_iter().flat_map(|it| it.live_columns());
    let all = [(0, own)].into_iter().chain(columns.map(|(position, it)| (column_number(position), &it.comment)));
    all.filter_map(|(number, text)| Some((number, text.as_deref()?)))
}

fn comment(object: &Object, number: i64) -> Option<&str> {
    comments(object).find(|it| it.0 == number).map(|it| it.1)
}

/// The arguments are an oid, and perhaps the name of the catalog that lists it.
fn description(backend: &Backend, args: &[Datum], is_wanted: fn(&Object) -> bool) -> Datum {
    let catalog = catalog_of_statement(backend);
    let is_listed = |object: &Object| {
        let class = |name: &Datum| catalog.relation_in(bootstrap::PG_CATALOG, name.as_str()).map(|it| it.oid);
        args.get(1).is_none_or(|name| class(name) == Some(object.namespace().class()))
    };
    let built_in = || text_search::BUILT_IN.iter().find(|it| it.oid() == args[0].as_oid());
    catalog
        .get(args[0].as_oid())
        .or_else(built_in)
        .into_iter()
        .chain(catalog.large_object(args[0].as_oid()))
        .find(|it| is_wanted(it) && is_listed(it))
        .and_then(|it| comment(it, 0))
        .into()
}

fn local_description(backend: &Backend, args: &[Datum]) -> Result<Datum> {
    Ok(description(backend, args, |object| !object.namespace().is_shared()))
}

fn shared_description(backend: &Backend, args: &[Datum]) -> Result<Datum> {
    Ok(description(backend, args, |object| object.namespace().is_shared()))
}

fn column_description(backend: &Backend, args: &[Datum]) -> Result<Datum> {
    let catalog = catalog_of_statement(backend);
    let relation = catalog.get(args[0].as_oid()).filter(|it| it.as_relation().is_some());
    Ok(relation.and_then(|it| comment(it, args[1].as_int())).into())
}
