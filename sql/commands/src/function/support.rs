//! Finds the functions, users' or built in, that the definition of an aggregate, an operator or a cast names.

use std::sync::Arc;

use tuplock_backend::{Backend, reg_names};
use tuplock_base::{Error, Result, bail, error};
use tuplock_catalog::tree::Routine;
use tuplock_catalog::{Function, built_in_functions};
use tuplock_syntax::ast::QualifiedName;
use tuplock_types::{CallSite, Cast, Coercion, Type, builtins, choose_overload, concrete_type, oids};

use super::signature;

fn missing(name: &QualifiedName, types: &[Type]) -> Error {
    let is_lacking = builtins(&name.name).next().is_none() && !types.iter().any(|it| it.is_polymorphic());
    if is_lacking
        && name.schema.as_deref().is_none_or(|it| it == "pg_catalog")
        && oids::has_function_for(&name.name, types)
    {
        return Error::unsupported(format_args!("the function {}", name.name));
    }
    error!(UNDEFINED_FUNCTION, "function {} does not exist", signature(name, types))
}

pub fn is_plain(function: &Function) -> bool {
    let is_built_in_other =
        built_in_functions::is_aggregate(function.oid) || built_in_functions::is_window_function(function.oid);
    !function.is_procedure && function.as_aggregate().is_none() && !is_built_in_other
}

pub fn is_binary_coercible(from: Type, to: Type) -> bool {
    let is_taken =
        || choose_overload(CallSite { name: "", args: &[from], arg_names: &[] }, vec![vec![to]], &[]).is_ok();
    from == to
        || to.is_pseudo() && is_taken()
        || Cast::find(from, to, Coercion::Implicit).is_some_and(|it| it.is_binary_coercible())
}

/// Finds the function that takes exactly these types.
pub fn exact(backend: &Backend, name: &QualifiedName, types: &[Type]) -> Result<Arc<Function>> {
    let found = reg_names::overloads(backend, name)?.into_iter().find(|it| it.input_types() == types);
    let function = found.ok_or_else(|| missing(name, types))?;
    backend.catalog().require_execute(backend.current_user(), &function).map(|()| function)
}

/// Refuses a function that is only listed, or whose variadic arguments arrive unpacked.
pub fn require_callable(backend: &Backend, function: &Function) -> Result<()> {
    let routine = Routine::by_oid(&backend.catalog(), function.oid).filter(|_| is_plain(function));
    match routine.map(Routine::signature) {
        Some(signature) if !signature.variadic || signature.args.last() == Some(&Type::ANY) => Ok(()),
        _ => Err(Error::unsupported(format_args!("the function {} in a definition", function.name))),
    }
}

/// Finds a step of an aggregate, which must take these types with no conversion. They may be polymorphic themselves.
/// Also returns its result for them.
pub fn step(backend: &Backend, name: &QualifiedName, given: &[Type]) -> Result<(Arc<Function>, Type)> {
    // A polymorphic type that is passed on as it is says nothing about the others, unless it is an element type.
    let hiding = |declared: &[Type], kept: &[Type]| -> Vec<Type> {
        let is_hidden = |ty: Type, other: Type| ty == other && ty.is_polymorphic() && !kept.contains(&ty);
        given.iter().zip(declared).map(|(ty, other)| if is_hidden(*ty, *other) { Type::UNKNOWN } else { *ty }).collect()
    };
    let choose = |args: &[Type], all| choose_overload(CallSite { name: "", args, arg_names: &[] }, all, &[]).ok();
    let mut all = reg_names::overloads(backend, name)?;
    all.retain(|it| {
        let declared = it.input_types();
        let args = hiding(&declared, &[Type::ANYELEMENT, Type::ANYCOMPATIBLE]);
        declared == given || declared.len() == given.len() && choose(&args, vec![declared]).is_some()
    });
    let chosen = if all.len() == 1 { Some(0) } else { choose(given, all.iter().map(|it| it.input_types()).collect()) };
    let function =
        chosen.map(|it| all.swap_remove(it)).filter(|it| is_plain(it)).ok_or_else(|| missing(name, given))?;
    if function.returns_set {
        bail!(DATATYPE_MISMATCH, "function {} returns a set", signature(name, given));
    }
    let declared = function.input_types();
    let args = hiding(&declared, &[]);
    let is_decided = declared.iter().zip(&args).any(|(ty, arg)| ty.is_polymorphic() && *arg != Type::UNKNOWN);
    let concrete = |ty: Type| if is_decided { concrete_type(&declared, &args, ty) } else { Ok(ty) };
    let wanted = declared.iter().map(|ty| concrete(*ty)).collect::<Result<Vec<_>>>()?;
    if !args.iter().zip(&wanted).all(|(from, to)| *from == Type::UNKNOWN || is_binary_coercible(*from, *to)) {
        bail!(DATATYPE_MISMATCH, "function {} requires run-time type coercion", signature(name, &wanted));
    }
    backend.catalog().require_execute(backend.current_user(), &function)?;
    Ok((function.clone(), concrete(function.result)?))
}
