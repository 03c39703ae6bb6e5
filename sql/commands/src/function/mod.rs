//! `ALTER` and `DROP` of functions and procedures, and how a statement names one.

mod aggregate;
mod create;
pub mod support;

use std::sync::Arc;

use tuplock_analyze::bind;
use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, SqlState, bail, error};
use tuplock_catalog::{Function, NameScope, Namespace, Part, Privileges, locks, names};
use tuplock_lockmgr::{LockMode, Owner};
use tuplock_syntax::ast::{self, DeclaredType, FunctionChange, FunctionName, FunctionOption, ObjectKind};
use tuplock_types::{Type, Typmod};

pub use aggregate::create_aggregate;
pub use create::{create, in_source, language};

use crate::{defaults, drop as dropping, lookup, owner, role_lookup};

pub async fn drop(backend: &Backend, statement: &ast::DropFunctions) -> Result<()> {
    let mut found = Vec::new();
    for name in &statement.functions {
        let is_missing = |error: &Error| {
            [SqlState::UNDEFINED_FUNCTION, SqlState::UNDEFINED_OBJECT, SqlState::INVALID_SCHEMA_NAME]
                .contains(&error.code)
        };
        match open(backend, name, locks::DROP).await {
            Ok(function) if name.kind == ObjectKind::Function && function.as_aggregate().is_some() => {
                return Err(is_aggregate(name).hint("Use DROP AGGREGATE to drop aggregate functions."));
            }
            Ok(function) => {
                let (catalog, user) = (backend.catalog(), backend.current_user());
                if !catalog.schema(function.schema).is_some_and(|it| catalog.has_privileges_of(user, it.owner)) {
                    require_owner(backend, &function, name)?;
                }
                found.push(function.oid);
            }
            Err(error) if statement.if_exists && is_missing(&error) => {
                let written = name.parameters.iter().flatten().map(|it| match &it.ty {
                    DeclaredType::Named(ty) => {
                        format!("{}{}", ty.name, if ty.array_dimensions > 0 { "[]" } else { "" })
                    }
                    DeclaredType::OfColumn { table, column } => format!("{table}.{column}%TYPE"),
                });
                let (noun, written) = (lookup::noun(name.kind), written.collect::<Vec<_>>().join(","));
                backend.notice(Error::notice(match error.code {
                    SqlState::UNDEFINED_FUNCTION => format!("{noun} {}({written}) does not exist, skipping", name.name),
                    _ => format!("{error}, skipping"),
                }));
            }
            Err(error) => return Err(error),
        }
    }
    dropping::objects(backend, &found, statement.behavior).await
}

pub async fn alter(backend: &Backend, statement: &ast::AlterFunction) -> Result<()> {
    let name = &statement.function;
    let mut function = Function::clone(&*match statement.change {
        FunctionChange::Options(_) => find(backend, name)?,
        _ => open(backend, name, locks::ALTER).await?,
    });
    require_owner(backend, &function, name)?;
    match &statement.change {
        FunctionChange::Options(_) if function.as_aggregate().is_some() => return Err(is_aggregate(name)),
        FunctionChange::Options(options) => apply_options(backend, &mut function, options)?,
        FunctionChange::Owner(owner) => {
            return owner::set_owner(backend, &function.into(), role_lookup::resolve(backend, owner)?).await;
        }
        FunctionChange::Rename(name) => {
            function.name.clone_from(name);
            require_room(backend, &function)?;
        }
        FunctionChange::SetSchema(name) => {
            let schema = backend.lock_named(Namespace::Schemas, name, LockMode::AccessShare).await?;
            let schema = schema.ok_or_else(|| names::missing_schema(name))?.oid();
            if std::mem::replace(&mut function.schema, schema) == schema {
                return Ok(());
            }
            require_room(backend, &function)?;
        }
    }
    store(backend, function).await
}

fn is_aggregate(name: &FunctionName) -> Error {
    error!(WRONG_OBJECT_TYPE, "\"{}\" is an aggregate function", name.name)
}

/// Replaces the definition of a function, which keeps its comment.
async fn store(backend: &Backend, function: Function) -> Result<()> {
    let oid = function.oid;
    let edit = move |it: &mut Function| *it = Function { comment: it.comment.take(), ..function.clone() };
    backend.editor().edit(oid, Part::Main, edit).await
}

/// Checks that a function may take a new name or schema.
fn require_room(backend: &Backend, function: &Function) -> Result<()> {
    let catalog = backend.catalog();
    let Some(schema) = catalog.schema(function.schema) else { return Ok(()) };
    catalog.require_on_schema(backend.current_user(), schema, Privileges::CREATE)?;
    if catalog.find(Namespace::Functions(schema.oid), &function.key()).is_some() {
        let signature = signature(&function.name, &function.input_types());
        bail!(DUPLICATE_FUNCTION, "function {signature} already exists in schema \"{}\"", schema.name);
    }
    Ok(())
}

fn apply_options(backend: &Backend, function: &mut Function, options: &[FunctionOption]) -> Result<()> {
    for option in options {
        match option {
            FunctionOption::SecurityDefiner(on) => function.security_definer = *on,
            FunctionOption::Set(set) => function.settings = defaults::changed(backend, &function.settings, set)?,
            _ if function.is_procedure => {
                bail!(INVALID_FUNCTION_DEFINITION, "invalid attribute in procedure definition")
            }
            FunctionOption::Volatility(volatility) => function.volatility = *volatility,
            FunctionOption::Strict(on) => function.strict = *on,
            FunctionOption::Leakproof(true) if !backend.is_superuser() => {
                bail!(INSUFFICIENT_PRIVILEGE, "only superuser can define a leakproof function")
            }
            FunctionOption::Leakproof(on) => function.leakproof = *on,
            FunctionOption::Parallel(parallel) => function.parallel = *parallel,
            FunctionOption::Cost(cost) => function.cost = *cost,
            FunctionOption::Rows(_) if !function.returns_set => {
                bail!(INVALID_PARAMETER_VALUE, "ROWS is not applicable when function does not return a set")
            }
            FunctionOption::Rows(rows) => function.rows = *rows,
        }
    }
    Ok(())
}

/// Finds and locks a function, again and again until the name still means what was locked.
pub async fn open(backend: &Backend, name: &FunctionName, mode: LockMode) -> Result<Arc<Function>> {
    let mut locked = None;
    loop {
        let function = find(backend, name)?;
        let tag = backend.object_tag(Namespace::Functions(Oid::INVALID), function.oid);
        match locked.replace(tag) {
            Some(same) if same == tag => return Ok(function),
            Some(stale) => _ = backend.xact.locker().release(stale, mode, Owner::Transaction),
            None => {}
        }
        backend.lock(tag, mode).await?;
    }
}

pub async fn open_owned(backend: &Backend, name: &FunctionName, mode: LockMode) -> Result<Arc<Function>> {
    let function = open(backend, name, mode).await?;
    require_owner(backend, &function, name).map(|()| function)
}

fn require_owner(backend: &Backend, function: &Function, name: &FunctionName) -> Result<()> {
    if !backend.catalog().has_privileges_of(backend.current_user(), function.owner) {
        bail!(INSUFFICIENT_PRIVILEGE, "must be owner of {} {}", lookup::noun(name.kind), name.name);
    }
    Ok(())
}

fn find(backend: &Backend, written: &FunctionName) -> Result<Arc<Function>> {
    choose(backend, written, backend.find_functions(&backend.catalog(), &written.name)?)
}

/// The inputs tell overloads apart. A procedure may also be named by all its parameters, if none has a mode.
pub fn choose(backend: &Backend, written: &FunctionName, mut found: Vec<Arc<Function>>) -> Result<Arc<Function>> {
    let (name, noun) = (&written.name, if written.kind == ObjectKind::Procedure { "procedure" } else { "function" });
    let is_of_kind = |it: &Arc<Function>| written.kind == ObjectKind::Routine || it.noun() == noun;
    let Some(parameters) = &written.parameters else {
        found.retain(is_of_kind);
        let noun = if found.is_empty() { noun } else { lookup::noun(written.kind) };
        return match (found.pop(), found.is_empty()) {
            (Some(only), true) => Ok(only),
            (Some(_), false) => Err(error!(AMBIGUOUS_FUNCTION, "{noun} name \"{name}\" is not unique")
                .hint(format!("Specify the argument list to select the {noun} unambiguously."))),
            (None, _) => bail!(UNDEFINED_FUNCTION, "could not find a {noun} named \"{name}\""),
        };
    };
    let inputs = parameters.iter().filter(|it| it.mode.is_input());
    let types: Vec<Type> = inputs.map(|it| Ok(declared_type(backend, &it.ty)?.0)).collect::<Result<_>>()?;
    let may_be_all = written.kind != ObjectKind::Function && !parameters.iter().any(|it| it.has_written_mode);
    let has_all = |it: &&Arc<Function>| may_be_all && it.parameters.iter().map(|it| &it.ty).eq(&types);
    let (by_inputs, by_all) = (found.iter().find(|it| it.input_types() == types), found.iter().find(has_all));
    if by_inputs.zip(by_all).is_some_and(|(one, other)| one.oid != other.oid && one.schema == other.schema) {
        bail!(AMBIGUOUS_FUNCTION, "{} name \"{name}\" is not unique", lookup::noun(written.kind));
    }
    match by_inputs.or(by_all) {
        found if written.kind == ObjectKind::Aggregate => {
            let signature = if types.is_empty() { format!("{name}(*)") } else { signature(name, &types) };
            match found {
                Some(function) if function.as_aggregate().is_some() => Ok(function.clone()),
                Some(_) => bail!(WRONG_OBJECT_TYPE, "function {signature} is not an aggregate"),
                None => bail!(UNDEFINED_FUNCTION, "aggregate {signature} does not exist"),
            }
        }
        Some(function) if is_of_kind(function) => Ok(function.clone()),
        Some(_) => bail!(WRONG_OBJECT_TYPE, "{} is not a {noun}", signature(name, &types)),
        None => bail!(UNDEFINED_FUNCTION, "{noun} {} does not exist", signature(name, &types)),
    }
}

fn signature(name: &impl std::fmt::Display, types: &[Type]) -> String {
    format!("{name}({})", types.iter().map(Type::to_string).collect::<Vec<_>>().join(", "))
}

pub(crate) fn declared_type(backend: &Backend, ty: &DeclaredType) -> Result<(Type, Typmod)> {
    let (table, column) = match ty {
        DeclaredType::Named(name) => return bind::type_name(backend, name).map_err(Error::without_position),
        DeclaredType::OfColumn { table, column } => (table, column),
    };
    let relation = backend.find_relation(&backend.catalog(), table)?.ok_or_else(|| backend.not_found(table))?;
    let found = &relation.columns[relation.require_column(column)?];
    backend.notice(Error::notice(format!("type reference {table}.{column}%TYPE converted to {}", found.ty)));
    Ok((found.ty, found.typmod))
}
