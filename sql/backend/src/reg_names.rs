//! Functions and collations by their names, as `regproc`, `regprocedure` and `regcollation` read and print them.

use std::sync::Arc;

use tuplock_base::{Oid, Result, bail, error};
use tuplock_catalog::{Function, NameScope, built_in_functions};
use tuplock_syntax::ast::QualifiedName;
use tuplock_syntax::{parse_qualified_name, quote_identifier};
use tuplock_types::{Type, spell_types};

use crate::backend::Backend;
use crate::reg_operators;

pub fn name_of(backend: &Backend, reg: Type, oid: Oid) -> Option<String> {
    if matches!(reg, Type::REGOPER | Type::REGOPERATOR) {
        return reg_operators::name_of(backend, reg, oid);
    } else if reg == Type::REGCOLLATION {
        return backend.collation_name(&backend.catalog(), oid);
    }
    let (catalog, function) = (backend.catalog(), find(backend, oid)?);
    let namesakes = overloads(backend, &QualifiedName::bare(&function.name, 0)).ok()?;
    let is_found = namesakes.iter().any(|it| it.oid == oid) && (reg == Type::REGPROCEDURE || namesakes.len() == 1);
    let mut name = quote_identifier(&function.name).into_owned();
    if !is_found {
        name = format!("{}.{name}", quote_identifier(catalog.name_of(function.schema)));
    }
    let types: Vec<_> = function.inputs().map(|it| it.ty.to_string()).collect();
    Some(if reg == Type::REGPROC { name } else { name + &spell_types(format!("({})", types.join(",")), backend) })
}

pub fn oid_of(backend: &Backend, reg: Type, text: &str) -> Result<Oid> {
    let missing = || error!(UNDEFINED_FUNCTION, "function \"{text}\" does not exist");
    match reg {
        Type::REGCOLLATION => tuplock_catalog::collation::find(backend, &parse_qualified_name(text)?).map(|it| it.oid),
        Type::REGOPER | Type::REGOPERATOR => reg_operators::oid_of(backend, reg, text),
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

/// The built-in functions and the users' functions that a name may mean.
pub fn overloads(backend: &Backend, name: &QualifiedName) -> Result<Vec<Arc<Function>>> {
    let catalog = backend.catalog();
    let schemas = backend.function_schemas(&catalog, name)?;
    let own = built_in_functions::names(&catalog)
        .filter(|it| it.1 == name.name)
        .filter_map(|it| built_in_functions::function(backend, &catalog, it.0))
        .filter(|it| schemas.contains(&it.schema));
    Ok(own.chain(backend.find_functions(&catalog, name)?).collect())
}

/// Splits `name(type, type)`. Quotes and inner parentheses hide what is in them.
pub(crate) fn signature(text: &str) -> Result<(&str, Vec<&str>)> {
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

/// The function may be a user's or a built-in one.
pub fn find(backend: &Backend, oid: Oid) -> Option<Arc<Function>> {
    let catalog = backend.catalog();
    catalog.function(oid).cloned().or_else(|| built_in_functions::function(backend, &catalog, oid))
}
