//! `CREATE CAST`.

use std::sync::Arc;

use tuplock_backend::{Backend, reg_names};
use tuplock_base::{Error, Result, Severity, bail, error};
use tuplock_catalog::auxiliary::{Body, Conversion, UserCast};
use tuplock_catalog::{Auxiliary, Function};
use tuplock_syntax::ast::{CastContext, CastMethod, CreateCast, FunctionName};
use tuplock_types::{CastRule, Category, Coercion, Type, oids};

use super::type_named;
use crate::function::{declared_type, support};

pub async fn create(backend: &Backend, statement: &CreateCast) -> Result<()> {
    let (from, to) = (type_named(backend, &statement.from)?, type_named(backend, &statement.to)?);
    let sides = [("source", from), ("target", to)];
    if let Some((side, ty)) = sides.iter().find(|it| it.1.is_pseudo()) {
        bail!(WRONG_OBJECT_TYPE, "{side} data type {} is a pseudo-type", ty.name());
    }
    require_owner(backend, from, to)?;
    backend.catalog().require_types(backend.current_user(), [from, to])?;
    if let Some((side, _)) = sides.iter().find(|it| it.1.is_domain()) {
        let warning = error!(WRONG_OBJECT_TYPE, "cast will be ignored because the {side} data type is a domain");
        backend.notice(warning.severity(Severity::Warning));
    }
    let (method, arguments) = match &statement.method {
        CastMethod::Function(name) => {
            let function = function(backend, name)?;
            check_function(&function, from, to)?;
            support::require_callable(backend, &function)?;
            (Conversion::Function(function.oid), function.inputs().count())
        }
        CastMethod::InOut => (Conversion::InOut, 1),
        CastMethod::Binary => check_binary(backend, from, to).map(|()| (Conversion::Binary, 1))?,
    };
    match (from == to, arguments) {
        (true, 1) => bail!(INVALID_OBJECT_DEFINITION, "source data type and target data type are the same"),
        _ if is_built_in(backend, from, to) || backend.catalog().user_cast(from, to).is_some() => {
            bail!(DUPLICATE_OBJECT, "cast from type {from} to type {to} already exists")
        }
        (true, _) => return Err(Error::unsupported("a cast that only applies a type modifier")),
        _ => {}
    }
    let coercion = match statement.context {
        CastContext::Implicit => Coercion::Implicit,
        CastContext::Assignment => Coercion::Assignment,
        CastContext::Explicit => Coercion::Explicit,
    };
    super::add(backend, backend.engine.new_oid(), "", None, Body::Cast(UserCast { from, to, coercion, method })).await
}

fn is_built_in(backend: &Backend, from: Type, to: Type) -> bool {
    let of_postgresql = from.is_builtin() && to.is_builtin() && oids::cast(from, to).is_some();
    of_postgresql || CastRule::find(from, to).is_some_and(|it| backend.catalog().has_entry(it.oid))
}

pub fn find(backend: &Backend, from: Type, to: Type) -> Result<Arc<Auxiliary>> {
    if is_built_in(backend, from, to) {
        return Err(Error::unsupported("changes to built-in casts"));
    }
    let missing = || error!(UNDEFINED_OBJECT, "cast from type {from} to type {to} does not exist");
    backend.catalog().user_cast(from, to).cloned().ok_or_else(missing)
}

pub fn require_owner(backend: &Backend, from: Type, to: Type) -> Result<()> {
    let (catalog, user) = (backend.catalog(), backend.current_user());
    let owns = |ty| catalog.definition_of(ty).is_ok_and(|it| catalog.require_owner_of(user, it).is_ok());
    if !backend.is_superuser() && !owns(from) && !owns(to) {
        bail!(INSUFFICIENT_PRIVILEGE, "must be owner of type {from} or type {to}");
    }
    Ok(())
}

fn function(backend: &Backend, FunctionName { name, parameters, .. }: &FunctionName) -> Result<Arc<Function>> {
    let Some(parameters) = parameters else {
        return match &reg_names::overloads(backend, name)?[..] {
            [] => bail!(UNDEFINED_FUNCTION, "could not find a function named \"{name}\""),
            [only] => Ok(only.clone()),
            _ => Err(error!(AMBIGUOUS_FUNCTION, "function name \"{name}\" is not unique")
                .hint("Specify the argument list to select the function unambiguously.")),
        };
    };
    let inputs = parameters.iter().filter(|it| it.mode.is_input()).map(|it| Ok(declared_type(backend, &it.ty)?.0));
    support::exact(backend, name, &inputs.collect::<Result<Vec<_>>>()?)
}

fn check_function(function: &Function, from: Type, to: Type) -> Result<()> {
    let problem = match function.input_types()[..] {
        [] | [_, _, _, _, ..] => "cast function must take one to three arguments",
        [first, ..] if !support::is_binary_coercible(from, first) => {
            "argument of cast function must match or be binary-coercible from source data type"
        }
        [_, second, ..] if second != Type::INT4 => "second argument of cast function must be type integer",
        [_, _, third] if third != Type::BOOL => "third argument of cast function must be type boolean",
        _ if !support::is_binary_coercible(function.result, to) => {
            "return data type of cast function must match or be binary-coercible to target data type"
        }
        _ if !support::is_plain(function) => "cast function must be a normal function",
        _ if function.returns_set => "cast function must not return a set",
        _ => return Ok(()),
    };
    bail!(INVALID_OBJECT_DEFINITION, "{problem}")
}

fn check_binary(backend: &Backend, from: Type, to: Type) -> Result<()> {
    if !backend.is_superuser() {
        bail!(INSUFFICIENT_PRIVILEGE, "must be superuser to create a cast WITHOUT FUNCTION");
    }
    let either = |test: fn(Type) -> bool| test(from) || test(to);
    let problem = match () {
        () if (from.length(), from.alignment()) != (to.length(), to.alignment()) => {
            "source and target data types are not physically compatible"
        }
        () if either(Type::is_composite) => "composite data types are not binary-compatible",
        () if either(|it| it.element().is_some()) => "array data types are not binary-compatible",
        () if either(|it| it.subtype().is_some()) => "range data types are not binary-compatible",
        () if either(Type::is_enum) => "enum data types are not binary-compatible",
        () if either(Type::is_domain) => "domain data types must not be marked binary-compatible",
        () if from != to && either(|it| it.category() != Category::String && it != Type::JSON) => {
            return Err(Error::unsupported("a cast WITHOUT FUNCTION between types that do not store text"));
        }
        () => return Ok(()),
    };
    bail!(INVALID_OBJECT_DEFINITION, "{problem}")
}
