//! Functions and collations by their names, as `regproc`, `regprocedure` and `regcollation` read and print them.

use std::sync::Arc;

use tuplock_base::{Oid, Result, SqlState, bail, error};
use tuplock_syntax::ast::QualifiedName;
use tuplock_syntax::{parse_qualified_name, quote_identifier};
use tuplock_types::{Datum, Type, spell_types};

pub use super::columns::COLLATIONS;
use super::{builtins, functions};
use crate::backend::Backend;
use crate::catalog::{Function, Namespace, bootstrap};
use crate::system::{OF_EXTENSIONS, SystemFunction, information_schema};

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "to_regproc"(TEXT) -> REGPROC .stable() = |backend, args| if_found(backend, Type::REGPROC, &args[0])?;
    "to_regprocedure"(TEXT) -> REGPROCEDURE .stable() = |backend, args| if_found(backend, Type::REGPROCEDURE, &args[0])?;
    "to_regcollation"(TEXT) -> REGCOLLATION .stable() = |backend, args| if_found(backend, Type::REGCOLLATION, &args[0])?;
    "pg_collation_is_visible"(OID) -> BOOL .stable() = |backend, args| {
        name_of(backend, Type::REGCOLLATION, args[0].as_oid()).map(|_| true)
    };
};

pub fn name_of(backend: &Backend, reg: Type, oid: Oid) -> Option<String> {
    if reg == Type::REGCOLLATION {
        return COLLATIONS.iter().find(|it| it.0 == oid.0).map(|it| quote_identifier(it.1).into());
    }
    let (catalog, function) = (backend.catalog(), functions::find(backend, oid)?);
    let namesakes = overloads(backend, &QualifiedName::bare(&function.name, 0)).ok()?;
    let is_found = namesakes.iter().any(|it| it.oid == oid) && (reg == Type::REGPROCEDURE || namesakes.len() == 1);
    let mut name = quote_identifier(&function.name).into_owned();
    if !is_found {
        name = format!("{}.{name}", quote_identifier(catalog.name_of(function.schema)));
    }
    let types: Vec<_> = function.inputs().map(|it| it.ty.to_string()).collect();
    Some(if reg == Type::REGPROC { name } else { name + &spell_types(format!("({})", types.join(",")), backend) })
}

/// Quoted, and with its schema unless the search path finds it.
pub fn function_name(backend: &Backend, function: &SystemFunction) -> String {
    let (catalog, name) = (backend.catalog(), function.signature.name);
    let extension = OF_EXTENSIONS.iter().find(|it| it.1.signature.name == name);
    let is_standard = information_schema::FUNCTIONS.iter().any(|it| it.signature.name == name);
    let schema = match extension.and_then(|it| catalog.find(Namespace::Extensions, it.0)?.as_extension()) {
        Some(extension) => Some(extension.schema).filter(|it| !backend.search_path(&catalog).contains(it)),
        None => is_standard.then_some(bootstrap::INFORMATION_SCHEMA),
    };
    let names = schema.map(|it| catalog.name_of(it)).into_iter().chain([name]);
    names.map(quote_identifier).collect::<Vec<_>>().join(".")
}

pub fn oid_of(backend: &Backend, reg: Type, text: &str) -> Result<Oid> {
    let missing = || error!(UNDEFINED_FUNCTION, "function \"{text}\" does not exist");
    match reg {
        Type::REGCOLLATION => {
            let name = parse_qualified_name(text)?;
            let found = COLLATIONS.iter().find(|it| it.1 == name.name).map(|it| Oid(it.0));
            found.ok_or_else(|| error!(UNDEFINED_OBJECT, "collation \"{name}\" for encoding \"UTF8\" does not exist"))
        }
        Type::REGPROC => match &overloads(backend, &parse_qualified_name(text)?)?[..] {
            [] => Err(missing()),
            [only] => Ok(only.oid),
            _ => bail!(AMBIGUOUS_FUNCTION, "more than one function named \"{text}\""),
        },
        _ => {
            let (name, types) = signature(text)?;
            let types = types
                .into_iter()
                .map(|it| Ok(Type::REGTYPE.input(it, backend)?.as_oid()))
                .collect::<Result<Vec<_>>>()?;
            let takes_them = |it: &&Arc<Function>| it.inputs().map(|it| it.ty.oid()).eq(types.iter().copied());
            overloads(backend, &parse_qualified_name(name)?)?
                .iter()
                .find(takes_them)
                .map(|it| it.oid)
                .ok_or_else(missing)
        }
    }
}

fn if_found(backend: &Backend, reg: Type, name: &Datum) -> Result<Option<Oid>> {
    const MISSING: [SqlState; 4] = [
        SqlState::UNDEFINED_FUNCTION,
        SqlState::AMBIGUOUS_FUNCTION,
        SqlState::UNDEFINED_OBJECT,
        SqlState::INVALID_SCHEMA_NAME,
    ];
    match oid_of(backend, reg, name.as_str()) {
        Err(error) if MISSING.contains(&error.code) => Ok(None),
        found => found.map(Some),
    }
}

fn overloads(backend: &Backend, name: &QualifiedName) -> Result<Vec<Arc<Function>>> {
    let catalog = backend.catalog();
    let is_searched = backend.function_schemas(&catalog, name)?.contains(&bootstrap::PG_CATALOG);
    let own = builtins::names()
        .filter(|it| is_searched && it.1 == name.name)
        .filter_map(|it| builtins::function(backend, it.0));
    Ok(own.chain(backend.find_functions(&catalog, name)?).collect())
}

/// Splits `name(type, type)`. Quotes and inner parentheses hide what is in them.
fn signature(text: &str) -> Result<(&str, Vec<&str>)> {
    let (mut is_quoted, mut depth) = (false, 0);
    let mut parts = text.split(|it| {
        is_quoted ^= it == '"';
        match it {
            _ if is_quoted => false,
            '(' | ')' => {
                depth += if it == '(' { 1 } else { -1 };
                depth == i32::from(it == '(')
            }
            _ => it == ',' && depth == 1,
        }
    });
    let (name, mut types) = (parts.next().unwrap_or_default(), parts.map(str::trim).collect::<Vec<_>>());
    match types.pop() {
        None => bail!(INVALID_TEXT_REPRESENTATION, "expected a left parenthesis"),
        Some("") if !types.is_empty() => Ok((name, if types == [""] { Vec::new() } else { types })),
        Some(_) => bail!(INVALID_TEXT_REPRESENTATION, "expected a right parenthesis"),
    }
}
