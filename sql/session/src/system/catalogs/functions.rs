//! `pg_proc`, and the functions that describe what it lists.

use std::sync::Arc;

use tuplock_analyze::deparse::{self, Defaults};
use tuplock_backend::reg_names::find;
use tuplock_backend::{Backend, Search, SystemFunction};
use tuplock_base::{Oid, Result, bail};
use tuplock_catalog::{Function, FunctionBody, NameScope, Object, Parameter};
use tuplock_syntax::ast::{Parallel, ParameterMode, Volatility};
use tuplock_types::{Array, Datum, Type};

use super::acl_items::acl;
use super::definitions::Tree;
use super::extensions::{INTERNAL, PLPGSQL, SQL};
use super::values::{count, letter, pairs};

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "pg_get_functiondef"(OID) -> TEXT .stable() = |backend, args| {
        describe(backend, args, |it| match is_aggregate(it) {
            true => bail!(WRONG_OBJECT_TYPE, "\"{}\" is an aggregate function", it.name),
            false => deparse::function(backend, it, language(it).1).map(Some),
        })?
    };
    "pg_get_function_arguments"(OID) -> TEXT .stable() = |backend, args| {
        describe(backend, args, |it| deparse::parameters(backend, it, Defaults::Shown).map(Some))?
    };
    "pg_get_function_identity_arguments"(OID) -> TEXT .stable() = |backend, args| {
        describe(backend, args, |it| deparse::parameters(backend, it, Defaults::Hidden).map(Some))?
    };
    "pg_get_function_result"(OID) -> TEXT .stable() = |backend, args| describe(backend, args, |it| deparse::result(backend, it))?;
    "pg_get_function_sqlbody"(OID) -> TEXT .stable() = |backend, args| describe(backend, args, |it| deparse::bound_body(backend, it))?;
    "pg_get_function_arg_default"(OID, INT4) -> TEXT .stable() = |backend, args| describe(backend, args, |it| {
        let parameter = usize::try_from(args[1].as_int() - 1).ok().and_then(|position| it.parameters.get(position));
        parameter.and_then(|it| it.default.as_ref()).map(|it| deparse::standalone(backend, it)).transpose()
    })?;
    "pg_function_is_visible"(OID) -> BOOL .stable() = |backend, args| {
        let is_visible = |it: Arc<Function>| {
            match it.oid < Oid::FIRST_USER {
                true => backend.reaches_entry(&backend.catalog(), it.oid, None),
                false => backend.function_name(&backend.catalog(), &it) == tuplock_syntax::quote_identifier(&it.name),
            }
        };
        find(backend, args[0].as_oid()).map(is_visible)
    };
};

relation! { PG_PROC = table pg_proc 1255, |search, catalog|
    for it in all(search) => {
        oid: OID by Itself = it.oid, proname: NAME by Name = &*it.name, pronamespace: OID = it.schema,
        proowner: OID = it.owner, prolang: OID = language(&it).0, procost: FLOAT4 = it.cost, prorows: FLOAT4 = it.rows,
        provariadic: OID = it.inputs().find(|it| it.mode == ParameterMode::Variadic).map_or(Oid::INVALID, |it| it.ty.element().unwrap_or(it.ty).oid()),
        prosupport: REGPROC = 0,
        prokind: CHAR = letter(if it.is_procedure { 'p' } else if is_aggregate(&it) { 'a' } else if tuplock_catalog::built_in_functions::is_window_function(it.oid) { 'w' } else { 'f' }),
        prosecdef: BOOL = it.security_definer, proleakproof: BOOL = it.leakproof, proisstrict: BOOL = it.strict,
        proretset: BOOL = it.returns_set,
        provolatile: CHAR = letter(match it.volatility {
            Volatility::Immutable => 'i',
            Volatility::Stable => 's',
            Volatility::Volatile => 'v',
        }),
        proparallel: CHAR = letter(match it.parallel {
            Parallel::Safe => 's',
            Parallel::Restricted => 'r',
            Parallel::Unsafe => 'u',
        }),
        pronargs: INT2 = count(it.inputs().count()), pronargdefaults: INT2 = count(defaults(&it)),
        prorettype: OID = it.result.oid(), proargtypes: OIDVECTOR = Array::vector(Type::OID, it.inputs().map(|it| it.ty.oid())),
        proallargtypes: OID_ARRAY = each(&it, has_mode, Type::OID, |it| it.ty.oid().into()),
        proargmodes: CHAR_ARRAY = each(&it, has_mode, Type::CHAR, |it| letter(mode(it.mode))),
        proargnames: TEXT_ARRAY = each(&it, |it| it.name.is_some(), Type::TEXT, |it| it.name.as_deref().unwrap_or("").into()),
        proargdefaults: PG_NODE_TREE = (defaults(&it) > 0).then(|| Tree::Arguments(it.oid).to_string()),
        protrftypes: OID_ARRAY, prosrc: TEXT = source(&it), probin: TEXT,
        prosqlbody: PG_NODE_TREE = matches!(it.body, FunctionBody::Return(_) | FunctionBody::Atomic(_)).then(|| format!("{{BODY {}}}", it.oid)),
        proconfig: TEXT_ARRAY = pairs(&it.settings), proacl: ACLITEM_ARRAY = acl(catalog, &it.acl),
    }
}

pub fn all<'a>(search: &'a Search<'_>) -> impl Iterator<Item = Arc<Function>> + 'a {
    let own = tuplock_catalog::built_in_functions::names(&search.catalog)
        .filter(|it| search.admits(it.0, it.1))
        .filter_map(|it| tuplock_catalog::built_in_functions::function(search.backend, &search.catalog, it.0));
    own.chain(search.objects().filter_map(Object::as_function).cloned())
}

pub fn language(function: &Function) -> (Oid, &'static str) {
    match function.body {
        _ if function.oid < Oid::FIRST_USER => (INTERNAL, "internal"),
        FunctionBody::Constructor | FunctionBody::Aggregate(_) => (INTERNAL, "internal"),
        FunctionBody::Plpgsql(_) => (PLPGSQL, "plpgsql"),
        _ => (SQL, "sql"),
    }
}

/// Returns the text of a function's body, which is empty if the body is stored bound.
pub fn source(function: &Function) -> &str {
    match &function.body {
        FunctionBody::Sql(text) | FunctionBody::Plpgsql(text) => text,
        FunctionBody::Aggregate(_) => "aggregate_dummy",
        FunctionBody::Return(_) | FunctionBody::Atomic(_) | FunctionBody::Constructor => "",
    }
}

pub fn is_aggregate(function: &Function) -> bool {
    function.as_aggregate().is_some() || tuplock_catalog::built_in_functions::is_aggregate(function.oid)
}

fn describe(
    backend: &Backend,
    args: &[Datum],
    print: impl Fn(&Function) -> Result<Option<String>>,
) -> Result<Option<String>> {
    find(backend, args[0].as_oid()).map_or(Ok(None), |it| print(&it))
}

fn defaults(function: &Function) -> usize {
    function.parameters.iter().filter(|it| it.default.is_some()).count()
}

fn has_mode(parameter: &Parameter) -> bool {
    parameter.mode != ParameterMode::In
}

/// Builds an array with a value for each parameter, if any parameter passes the test.
fn each(function: &Function, test: fn(&Parameter) -> bool, ty: Type, value: fn(&Parameter) -> Datum) -> Option<Array> {
    function.parameters.iter().any(test).then(|| Array::new(ty, function.parameters.iter().map(value)))
}

fn mode(mode: ParameterMode) -> char {
    match mode {
        ParameterMode::In => 'i',
        ParameterMode::Out => 'o',
        ParameterMode::InOut => 'b',
        ParameterMode::Variadic => 'v',
        ParameterMode::Table => 't',
    }
}
