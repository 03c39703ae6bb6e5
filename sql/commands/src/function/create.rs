//! `CREATE FUNCTION` and `CREATE PROCEDURE`.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_analyze::function_inputs::{names, variables};
use tuplock_analyze::{Clause, bind};
use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_catalog::aggregate::AggregateKind;
use tuplock_catalog::bootstrap::PG_CATALOG;
use tuplock_catalog::default_privileges::Class;
use tuplock_catalog::tree::{Expr, ExprKind, NodeMut, Spelling, StoredQuery};
use tuplock_catalog::{Function, FunctionBody, NameScope, Namespace, Parameter};
use tuplock_executor::prepared;
use tuplock_executor::routine::result::check_result;
use tuplock_executor::routine::routines;
use tuplock_executor::routine::value::Output;
use tuplock_syntax::ast::{self, ObjectKind, ParameterMode, Statement};
use tuplock_types::{Coercion, Type, Typmod, oids};

use super::{apply_options, declared_type, store};
use crate::initial_privileges::for_new;
use crate::{create, role_lookup, view};

const MAX_INPUTS: usize = 100;

pub async fn create(backend: &Rc<Backend>, statement: &ast::CreateFunction) -> Result<()> {
    let schema = create::place_routine(backend, &statement.name).await?;
    let body = match (&statement.body, statement.language.as_deref()) {
        (Some(ast::FunctionBody::Text(_)) | None, None) => bail!(INVALID_FUNCTION_DEFINITION, "no language specified"),
        (Some(ast::FunctionBody::Text(source)), Some(name)) => language(name)?(source.text.as_str().into()),
        (None, _) => bail!(INVALID_FUNCTION_DEFINITION, "no function body specified"),
        (_, None | Some("sql")) => FunctionBody::Atomic([].into()),
        _ => bail!(INVALID_FUNCTION_DEFINITION, "inline SQL function body only valid for language SQL"),
    };
    backend.catalog().require_language(backend.current_user(), statement.language.as_deref().unwrap_or("sql"))?;
    let mut function = Function {
        is_procedure: statement.kind == ObjectKind::Procedure,
        parameters: parameters(backend, &statement.parameters, statement.kind)?,
        returns_set: statement.returns_set,
        rows: if statement.returns_set { 1000.0 } else { 0.0 },
        ..Function::new(Oid::INVALID, &statement.name.name, schema, backend.current_user(), body)
    };
    function.result = result(backend, statement, &function)?;
    let types = function.parameters.iter().map(|it| it.ty).chain([function.result]);
    backend.catalog().require_types(function.owner, types)?;
    apply_options(backend, &mut function, &statement.options)?;
    check_types(&function)?;
    match &statement.body {
        Some(ast::FunctionBody::Return(expr)) => {
            let query = bind_body(backend, &function, &[tuplock_syntax::select_of(expr.clone())]).await?.remove(0);
            function.body = FunctionBody::Return(query.into());
        }
        Some(ast::FunctionBody::Atomic { statements, returns }) => {
            let mut queries = bind_body(backend, &function, statements).await?;
            let returned = queries.iter_mut().zip(returns).filter(|it| *it.1);
            for value in returned.filter_map(|it| it.0.query.targets.first_mut()) {
                value.expr = value.expr.clone().spelled(Spelling::Return);
            }
            function.body = FunctionBody::Atomic(queries.into());
        }
        _ => {}
    }
    let function = save(backend, function, statement.or_replace).await?;
    match &statement.body {
        Some(ast::FunctionBody::Text(source)) if backend.session.settings.values().check_function_bodies => {
            routines(backend).validate(backend, &function).await.map_err(|error| in_source(error, source))
        }
        _ => Ok(()),
    }
}

/// Adds a function to the catalog, or puts it in the place of the one with its name and inputs.
pub(super) async fn save(backend: &Backend, mut function: Function, or_replace: bool) -> Result<Function> {
    let schema = function.schema;
    let old =
        backend.catalog().find(Namespace::Functions(schema), &function.key()).and_then(|it| it.as_function().cloned());
    let is_twin = |it: oids::Line| it.name == function.name && it.argument_types() == Some(function.input_types());
    let is_built_in = schema == PG_CATALOG && oids::functions().any(is_twin);
    match old {
        _ if (old.is_some() || is_built_in) && !or_replace => {
            bail!(DUPLICATE_FUNCTION, "function \"{}\" already exists with same argument types", function.name)
        }
        _ if is_built_in => return Err(Error::unsupported("changes to built-in functions")),
        Some(old) => {
            check_replacement(backend, &old, &function)?;
            function = Function { oid: old.oid, owner: old.owner, acl: old.acl.clone(), ..function };
            store(backend, function.clone()).await?;
        }
        None => {
            function.oid = backend.engine.new_oid();
            function.acl = for_new(backend, Class::Functions, function.owner, Some(schema)).await?;
            backend.editor().create(function.clone()).await?;
            role_lookup::depend_on(backend, [function.owner]).await?;
        }
    }
    Ok(function)
}

/// Returns the function that makes a body in this language from its text.
pub fn language(name: &str) -> Result<fn(Arc<str>) -> FunctionBody> {
    match name {
        "sql" => Ok(FunctionBody::Sql),
        "plpgsql" => Ok(FunctionBody::Plpgsql),
        "c" | "internal" => Err(Error::unsupported(format_args!("the language {name}"))),
        _ => bail!(UNDEFINED_OBJECT, "language \"{name}\" does not exist"),
    }
}

/// Moves the position of an error from a body to the statement that holds it.
pub fn in_source(mut error: Error, source: &ast::Source) -> Error {
    let Some(start) = source.at else { return error.within_query(&source.text) };
    error.position = error.position.map(|at| start + at);
    error
}

pub(super) fn parameters(backend: &Backend, written: &[ast::Parameter], kind: ObjectKind) -> Result<Vec<Parameter>> {
    let mut all: Vec<Parameter> = Vec::new();
    for ast::Parameter { name, mode, ty, default, at, .. } in written {
        let ty = declared_type(backend, ty)
            .map_err(|mut error| {
                error.message = error.message.replace('"', "");
                error.at(*at)
            })?
            .0;
        let must_be_written = mode.is_input() || kind == ObjectKind::Procedure;
        let has_defaults = all.iter().any(|it| it.default.is_some());
        let overlaps =
            |it: &Parameter| it.mode.is_input() && mode.is_input() || it.mode.is_output() && mode.is_output();
        let problem = match name {
            _ if must_be_written && all.iter().any(|it| it.mode == ParameterMode::Variadic) => {
                format!("VARIADIC parameter must be the last {}parameter", if mode.is_input() { "input " } else { "" })
            }
            _ if *mode == ParameterMode::Variadic
                && ty.element().is_none()
                && ![Type::ANYARRAY, Type::ANYCOMPATIBLEARRAY, Type::ANY].contains(&ty) =>
            {
                "VARIADIC parameter must be an array".into()
            }
            Some(name) if all.iter().any(|it| it.name.as_ref() == Some(name) && overlaps(it)) => {
                format!("parameter name \"{name}\" used more than once")
            }
            _ if default.is_some() && !mode.is_input() => "only input parameters can have default values".into(),
            _ if default.is_none() && has_defaults && mode.is_input() => {
                "input parameters after one with a default value must also have defaults".into()
            }
            _ if default.is_none() && has_defaults && must_be_written => {
                "procedure OUT parameters cannot appear after one with a default value".into()
            }
            _ => {
                let default = default.as_ref().map(|it| default_value(backend, it, ty)).transpose()?;
                all.push(Parameter { name: name.clone(), mode: *mode, ty, default });
                continue;
            }
        };
        return Err(error!(INVALID_FUNCTION_DEFINITION, "{problem}").at(*at));
    }
    if all.iter().filter(|it| it.mode.is_input()).count() > MAX_INPUTS {
        bail!(TOO_MANY_ARGUMENTS, "functions cannot have more than {MAX_INPUTS} arguments");
    }
    Ok(all)
}

fn default_value(backend: &Backend, written: &ast::Expr, ty: Type) -> Result<Expr> {
    let value = bind::standalone(backend, written, None, Clause::Default)?;
    if ty.is_polymorphic() {
        return Ok(value);
    }
    let found = value.ty;
    let mismatch = || error!(DATATYPE_MISMATCH, "argument of DEFAULT must be type {ty}, not type {found}");
    let value =
        bind::cast(backend, value, ty, Typmod::NONE, Coercion::Assignment).and_then(|it| it.ok_or_else(mismatch));
    value.map_err(|error| error.at(written.start()))
}

fn result(backend: &Backend, statement: &ast::CreateFunction, function: &Function) -> Result<Type> {
    let implied = match function.outputs().collect::<Vec<_>>()[..] {
        [] => function.is_procedure.then_some(Type::VOID),
        [only] if !function.is_procedure => Some(only.ty),
        _ => Some(Type::RECORD),
    };
    match (statement.result.as_ref().map(|it| declared_type(backend, it)).transpose()?, implied) {
        (Some((written, _)), Some(implied)) if written != implied => {
            bail!(INVALID_FUNCTION_DEFINITION, "function result type must be {implied} because of OUT parameters")
        }
        (Some((ty, _)), _) | (None, Some(ty)) => Ok(ty),
        (None, None) => bail!(INVALID_FUNCTION_DEFINITION, "function result type must be specified"),
    }
}

/// Checks that the function's language takes its pseudo-types.
pub(super) fn check_types(function: &Function) -> Result<()> {
    let is_compatible = Type::is_any_compatible;
    let is_range = |ty| {
        [Type::ANYRANGE, Type::ANYMULTIRANGE, Type::ANYCOMPATIBLERANGE, Type::ANYCOMPATIBLEMULTIRANGE].contains(&ty)
    };
    for ty in function.outputs().map(|it| it.ty).chain([function.result]).filter(|ty| ty.is_polymorphic()) {
        // An element type does not tell which range over it is meant.
        let decides = |input: Type| match ty {
            _ if is_range(ty) && !is_range(input) => false,
            _ => input.is_polymorphic() && is_compatible(input) == is_compatible(ty),
        };
        if !function.inputs().any(|it| decides(it.ty)) {
            let family = match is_compatible(ty) {
                false if is_range(ty) => "anyrange or anymultirange",
                true if is_range(ty) => "anycompatiblerange or anycompatiblemultirange",
                true => {
                    "anycompatible, anycompatiblearray, anycompatiblenonarray, anycompatiblerange, or anycompatiblemultirange"
                }
                false => "anyelement, anyarray, anynonarray, anyenum, anyrange, or anymultirange",
            };
            return Err(error!(INVALID_FUNCTION_DEFINITION, "cannot determine result data type")
                .detail(format!("A result of type {ty} requires at least one input of type {family}.")));
        }
    }
    let is_abstract = |ty: Type| ty.is_pseudo() && !ty.is_polymorphic();
    let (result, inputs) = (function.result, || function.inputs().map(|it| it.ty).filter(|ty| is_abstract(*ty)));
    let can_return = !is_abstract(result) || [Type::VOID, Type::RECORD].contains(&result);
    match (&function.body, inputs().next(), inputs().find(|ty| *ty != Type::RECORD)) {
        (FunctionBody::Aggregate(_), ..) => Ok(()),
        (FunctionBody::Plpgsql(_), ..) if result == Type::TRIGGER && !function.parameters.is_empty() => {
            Err(error!(INVALID_FUNCTION_DEFINITION, "trigger functions cannot have declared arguments")
                .hint("The arguments of the trigger can be accessed through TG_NARGS and TG_ARGV instead.")
                .context(format_args!("compilation of PL/pgSQL function \"{}\" near line 1", function.name)))
        }
        (FunctionBody::Plpgsql(_), ..) if result == Type::EVENT_TRIGGER && !function.parameters.is_empty() => {
            Err(error!(INVALID_FUNCTION_DEFINITION, "event trigger functions cannot have declared arguments")
                .context(format_args!("compilation of PL/pgSQL function \"{}\" near line 1", function.name)))
        }
        (FunctionBody::Plpgsql(_), ..) if !can_return && ![Type::TRIGGER, Type::EVENT_TRIGGER].contains(&result) => {
            bail!(FEATURE_NOT_SUPPORTED, "PL/pgSQL functions cannot return type {result}")
        }
        (FunctionBody::Plpgsql(_), _, Some(ty)) => {
            bail!(FEATURE_NOT_SUPPORTED, "PL/pgSQL functions cannot accept type {ty}")
        }
        (FunctionBody::Plpgsql(_), ..) => Ok(()),
        _ if !can_return => bail!(INVALID_FUNCTION_DEFINITION, "SQL functions cannot return type {result}"),
        (_, Some(ty), _) => bail!(INVALID_FUNCTION_DEFINITION, "SQL functions cannot have arguments of type {ty}"),
        _ => Ok(()),
    }
}

async fn bind_body(backend: &Backend, function: &Function, statements: &[ast::Statement]) -> Result<Vec<StoredQuery>> {
    if function.inputs().any(|it| it.ty.is_polymorphic()) {
        bail!(
            INVALID_FUNCTION_DEFINITION,
            "SQL function with unquoted function body cannot have polymorphic arguments"
        );
    }
    let mut queries = Vec::new();
    for statement in statements {
        queries.push(bind_statement(backend, function, statement).await?);
    }
    let columns = queries
        .last()
        .filter(|it| it.query.modify().is_none() || it.query.width > 0)
        .map(|it| view::fields(backend, it));
    check_result(&Output::of(backend, function, &function.input_types())?, columns.as_deref())
        .map_err(|error| error.context(format_args!("SQL function \"{}\"", function.name)))?;
    Ok(queries)
}

/// Calls that are already bound must stay valid.
fn check_replacement(backend: &Backend, old: &Function, new: &Function) -> Result<()> {
    let catalog = backend.catalog();
    if !catalog.has_privileges_of(backend.current_user(), old.owner) {
        bail!(INSUFFICIENT_PRIVILEGE, "must be owner of function {}", old.name);
    }
    let kind = |it: &Function| (it.is_procedure, it.as_aggregate().map(|it| it.kind));
    if kind(old) != kind(new) {
        let what = match (kind(old).1, kind(new).1) {
            (None, _) => format!("a {}", old.noun()),
            (_, None) => "an aggregate function".into(),
            (Some(AggregateKind::Normal), _) => "an ordinary aggregate function".into(),
            (Some(AggregateKind::OrderedSet), _) => "an ordered-set aggregate".into(),
            (Some(AggregateKind::Hypothetical), _) => "a hypothetical-set aggregate".into(),
        };
        return Err(
            error!(WRONG_OBJECT_TYPE, "cannot change routine kind").detail(format!("\"{}\" is {what}.", old.name))
        );
    }
    if old.as_aggregate().map(|it| it.direct) != new.as_aggregate().map(|it| it.direct) {
        bail!(INVALID_FUNCTION_DEFINITION, "cannot change number of direct arguments of an aggregate function");
    }
    let renamed =
        old.inputs().zip(new.inputs()).find_map(|(old, new)| old.name.as_ref().filter(|_| old.name != new.name));
    let defaults = |it: &Function| it.inputs().filter(|it| it.default.is_some()).count();
    let refuse = |what: &str| error!(INVALID_FUNCTION_DEFINITION, "cannot {what}");
    let error = match renamed {
        _ if old.result != new.result && old.is_procedure => refuse("change whether a procedure has output parameters"),
        _ if (old.result, old.returns_set) != (new.result, new.returns_set) => {
            refuse("change return type of existing function")
        }
        _ if old.result == Type::RECORD && old.output_fields() != new.output_fields() => {
            refuse("change return type of existing function").detail("Row type defined by OUT parameters is different.")
        }
        Some(name) => refuse(&format!("change name of input parameter \"{name}\"")),
        None if defaults(new) < defaults(old) => refuse("remove parameter defaults from existing function"),
        None => return Ok(()),
    };
    Err(error.hint(format!(
        "Use DROP {} {} first.",
        old.as_aggregate().map_or(old.noun(), |_| "aggregate").to_uppercase(),
        backend.function_signature(&catalog, old)
    )))
}

/// Binds a statement of `BEGIN ATOMIC`, or the query for `RETURN`. `$1` and its name are both the first parameter.
async fn bind_statement(backend: &Backend, function: &Function, statement: &Statement) -> Result<StoredQuery> {
    if !prepared::is_plannable(statement) {
        bail!(FEATURE_NOT_SUPPORTED, "{} is not yet supported in unquoted SQL function body", statement.tag());
    }
    let types = function.input_types();
    let variables = variables(backend, names(function), &types)?;
    let mut stored = backend.analyze(|analysis| bind::in_routine(analysis, statement, &variables)).await?;
    NodeMut::Query(&mut stored.query).walk(&mut |node| {
        if let NodeMut::Expr(Expr { kind: ExprKind::Param(position), .. }) = node {
            *position %= types.len();
        }
    });
    Ok(stored)
}
