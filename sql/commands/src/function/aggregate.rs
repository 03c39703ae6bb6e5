//! `CREATE AGGREGATE`.

use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_catalog::aggregate::{Aggregate, AggregateKind, StateUse, Steps};
use tuplock_catalog::{Function, FunctionBody, Parameter};
use tuplock_syntax::ast::{CreateAggregate, ObjectKind, Parallel, ParameterMode, QualifiedName, Volatility};
use tuplock_types::Type;

use super::create::{check_types, parameters, save};
use super::support;
use crate::attributes::Attributes;
use crate::{auxiliary, create};

const KNOWN: &str = "basetype sfunc sfunc1 stype stype1 sspace initcond initcond1 finalfunc finalfunc_extra \
    finalfunc_modify combinefunc serialfunc deserialfunc msfunc minvfunc mstype msspace minitcond mfinalfunc \
    mfinalfunc_extra mfinalfunc_modify sortop hypothetical parallel";

/// What the steps of an aggregate are checked against.
struct Definer<'a> {
    backend: &'a Backend,
    attributes: Attributes<'a>,
    kind: AggregateKind,
    inputs: Vec<Type>,
    direct: usize,
}

pub async fn create_aggregate(backend: &Backend, statement: &CreateAggregate) -> Result<()> {
    let schema = create::place_routine(backend, &statement.name).await?;
    let attributes = Attributes(&statement.attributes);
    attributes.warn_of_unknown(backend, "aggregate", KNOWN);
    let kind = match (statement.direct, attributes.flag("hypothetical")?) {
        (None, Some(true)) => bail!(INVALID_FUNCTION_DEFINITION, "only ordered-set aggregates can be hypothetical"),
        (None, _) => AggregateKind::Normal,
        (_, Some(true)) => AggregateKind::Hypothetical,
        _ => AggregateKind::OrderedSet,
    };
    require_complete(attributes)?;
    let parameters = inputs(backend, statement)?;
    backend.catalog().require_types(backend.current_user(), parameters.iter().map(|it| it.ty))?;
    let inputs = parameters.iter().map(|it| it.ty).collect();
    let definer = Definer { backend, attributes, kind, inputs, direct: statement.direct.unwrap_or(0) };
    let parallel = match attributes.text("parallel")? {
        Some("safe") => Parallel::Safe,
        Some("restricted") => Parallel::Restricted,
        Some("unsafe") | None => Parallel::Unsafe,
        _ => bail!(SYNTAX_ERROR, "parameter \"parallel\" must be SAFE, RESTRICTED, or UNSAFE"),
    };
    definer.check_direct_arguments(&parameters)?;
    let shell = |aggregate, result| Function {
        parameters: parameters.clone(),
        result,
        volatility: Volatility::Immutable,
        parallel,
        cost: 1.0,
        ..Function::new(Oid::INVALID, &statement.name.name, schema, backend.current_user(), aggregate)
    };
    for state in ["stype", "mstype"].map(|name| attributes.ty(backend, name)) {
        let Some(state) = state?.filter(|it| it.is_polymorphic()) else { continue };
        let only_types = Function {
            parameters: parameters.iter().filter(|it| it.ty.is_polymorphic()).cloned().collect(),
            ..shell(FunctionBody::Sql("".into()), state)
        };
        check_types(&only_types).map_err(|mut error| {
            error.message = "cannot determine transition data type".into();
            error
        })?;
    }
    let (aggregate, result) = definer.aggregate()?;
    backend.catalog().require_types(backend.current_user(), [result])?;
    let function = shell(FunctionBody::Aggregate(Arc::new(aggregate.clone())), result);
    check_types(&function)?;
    save(backend, function, statement.or_replace).await?;
    require_runnable(backend, &aggregate)
}

fn require_complete(attributes: Attributes<'_>) -> Result<()> {
    let has = |name: &&str| attributes.find(name).is_some();
    if let Some(name) = ["stype", "sfunc"].into_iter().find(|it| !has(it)) {
        bail!(INVALID_FUNCTION_DEFINITION, "aggregate {name} must be specified");
    }
    if has(&"mstype") {
        if let Some(name) = ["msfunc", "minvfunc"].into_iter().find(|it| !has(it)) {
            bail!(INVALID_FUNCTION_DEFINITION, "aggregate {name} must be specified when mstype is specified");
        }
    } else if let Some(name) = ["msfunc", "minvfunc", "mfinalfunc", "msspace", "minitcond"].into_iter().find(has) {
        bail!(INVALID_FUNCTION_DEFINITION, "aggregate {name} must not be specified without mstype");
    }
    if has(&"serialfunc") != has(&"deserialfunc") {
        bail!(
            INVALID_FUNCTION_DEFINITION,
            "must specify both or neither of serialization and deserialization functions"
        );
    }
    Ok(())
}

fn inputs(backend: &Backend, statement: &CreateAggregate) -> Result<Vec<Parameter>> {
    let attributes = Attributes(&statement.attributes);
    match (&statement.parameters, attributes.text("basetype")?) {
        (Some(written), None) => parameters(backend, written, ObjectKind::Aggregate),
        (Some(_), _) => {
            bail!(INVALID_FUNCTION_DEFINITION, "basetype is redundant with aggregate input type specification")
        }
        (None, None) => bail!(INVALID_FUNCTION_DEFINITION, "aggregate input type must be specified"),
        (None, Some(name)) if name.eq_ignore_ascii_case("any") => Ok(Vec::new()),
        (None, _) => {
            let input = |ty| Parameter { name: None, mode: ParameterMode::In, ty, default: None };
            Ok(attributes.ty(backend, "basetype")?.map(input).into_iter().collect())
        }
    }
}

/// This comes last, so that what PostgreSQL refuses has its error.
fn require_runnable(backend: &Backend, aggregate: &Aggregate) -> Result<()> {
    if aggregate.plain.built_in_twin().is_some() && aggregate.plain.initial.is_none() {
        return Ok(());
    }
    for steps in [&aggregate.plain].into_iter().chain(&aggregate.moving) {
        for oid in [Some(steps.transition), steps.inverse, steps.finish].into_iter().flatten() {
            tuplock_backend::reg_names::find(backend, oid)
                .map_or(Ok(()), |it| support::require_callable(backend, &it))?;
        }
    }
    Ok(())
}

impl Definer<'_> {
    fn check_direct_arguments(&self, parameters: &[Parameter]) -> Result<()> {
        let variadic = parameters.iter().find(|it| it.mode == ParameterMode::Variadic);
        if self.kind != AggregateKind::Normal && variadic.is_some_and(|it| it.ty != Type::ANY) {
            bail!(FEATURE_NOT_SUPPORTED, "a variadic ordered-set aggregate must use VARIADIC type ANY");
        }
        let (direct, aggregated) = self.inputs.split_at(self.direct);
        if self.kind == AggregateKind::Hypothetical
            && !aggregated.is_empty()
            && (variadic.is_some() || !direct.ends_with(aggregated))
        {
            bail!(
                INVALID_FUNCTION_DEFINITION,
                "a hypothetical-set aggregate must have direct arguments matching its aggregated arguments"
            );
        }
        Ok(())
    }

    /// Also returns the aggregate's result type.
    fn aggregate(&self) -> Result<(Aggregate, Type)> {
        let (backend, attributes) = (self.backend, self.attributes);
        let (plain, result) = self.steps("")?;
        let moving = attributes.find("mstype").map(|_| self.steps("m")).transpose()?;
        let state = plain.state;
        if attributes.find("serialfunc").is_some() && state != Type::INTERNAL {
            bail!(
                INVALID_FUNCTION_DEFINITION,
                "serialization functions may be specified only when the aggregate transition data type is internal"
            );
        }
        let optional = |attribute, what, inputs: &[Type], result| -> Result<Option<Oid>> {
            attributes.name(attribute)?.map(|name| Ok(self.returning(what, name, inputs, result)?.oid)).transpose()
        };
        let combine = optional("combinefunc", "combine", &[state, state], state)?;
        let serialize = optional("serialfunc", "serialization", &[Type::INTERNAL], Type::BYTEA)?;
        let deserialize = optional("deserialfunc", "deserialization", &[Type::BYTEA, Type::INTERNAL], Type::INTERNAL)?;
        if result == Type::INTERNAL && !self.inputs.contains(&Type::INTERNAL) {
            return Err(error!(INVALID_FUNCTION_DEFINITION, "unsafe use of pseudo-type \"internal\"")
                .detail("A result of type internal requires at least one input of type internal."));
        }
        if let Some((_, other)) = moving.as_ref().filter(|it| it.1 != result) {
            bail!(
                INVALID_FUNCTION_DEFINITION,
                "moving-aggregate implementation returns type {other}, but plain implementation returns type {result}"
            );
        }
        let sort_operator = match (attributes.name("sortop")?, &self.inputs[..]) {
            (None, _) => None,
            (Some(name), &[ty]) => Some(auxiliary::require_operator(backend, name, &[ty, ty])?),
            _ => {
                bail!(INVALID_FUNCTION_DEFINITION, "sort operator can only be specified for single-argument aggregates")
            }
        };
        let (kind, direct, moving) = (self.kind, self.direct, moving.map(|it| it.0));
        Ok((Aggregate { kind, direct, plain, moving, combine, serialize, deserialize, sort_operator }, result))
    }

    fn returning(&self, what: &str, name: &QualifiedName, inputs: &[Type], wanted: Type) -> Result<Arc<Function>> {
        let (function, result) = support::step(self.backend, name, inputs)?;
        if result != wanted {
            bail!(DATATYPE_MISMATCH, "return type of {what} function {name} is not {wanted}");
        }
        Ok(function)
    }

    /// Reads the attributes whose names have this prefix. Also returns the type of their result.
    fn steps(&self, prefix: &str) -> Result<(Steps, Type)> {
        let (backend, attributes, own) = (self.backend, self.attributes, |name: &str| format!("{prefix}{name}"));
        let incomplete = || error!(INVALID_FUNCTION_DEFINITION, "aggregate {} must be specified", own("sfunc"));
        let state = attributes.ty(backend, &own("stype"))?.ok_or_else(incomplete)?;
        if state.is_pseudo() && !state.is_polymorphic() && !(state == Type::INTERNAL && backend.is_superuser()) {
            bail!(INVALID_FUNCTION_DEFINITION, "aggregate transition data type cannot be {state}");
        }
        backend.catalog().require_types(backend.current_user(), [state])?;
        let initial = attributes.text(&own("initcond"))?;
        if let Some(text) = initial.filter(|_| !state.is_pseudo()) {
            state.input(text, backend).map_err(Error::without_position)?;
        }
        // A variadic direct argument is also the aggregated one.
        let aggregated = &self.inputs[self.direct.min(self.inputs.len().saturating_sub(1))..];
        let inputs = [&[state], aggregated].concat();
        let name = attributes.name(&own("sfunc"))?.ok_or_else(incomplete)?;
        let transition = self.returning("transition", name, &inputs, state)?;
        let can_start = self.inputs.first().is_some_and(|ty| support::is_binary_coercible(*ty, state))
            && aggregated.first().is_some_and(|ty| support::is_binary_coercible(*ty, state));
        if transition.strict && initial.is_none() && !can_start {
            bail!(
                INVALID_FUNCTION_DEFINITION,
                "must not omit initial value when transition function is strict and transition type is not compatible with input type"
            );
        }
        let inverse = attributes.name(&own("invfunc"))?.filter(|_| !prefix.is_empty());
        let inverse = inverse.map(|name| self.returning("inverse transition", name, &inputs, state)).transpose()?;
        if inverse.as_ref().is_some_and(|it| it.strict != transition.strict) {
            bail!(
                INVALID_FUNCTION_DEFINITION,
                "strictness of aggregate's forward and inverse transition functions must match"
            );
        }
        let finish_takes_extra = attributes.flag(&own("finalfunc_extra"))?.unwrap_or(false);
        let inputs =
            [&[state], &self.inputs[..if finish_takes_extra { self.inputs.len() } else { self.direct }]].concat();
        let finish =
            attributes.name(&own("finalfunc"))?.map(|name| support::step(backend, name, &inputs)).transpose()?;
        if finish_takes_extra && finish.as_ref().is_some_and(|it| it.0.strict) {
            bail!(INVALID_FUNCTION_DEFINITION, "final function with extra arguments must not be declared STRICT");
        }
        let (modify, space) = (own("finalfunc_modify"), own("sspace"));
        let finish_modifies = match attributes.text(&modify)? {
            None if self.kind != AggregateKind::Normal => StateUse::ReadWrite,
            None | Some("read_only") => StateUse::ReadOnly,
            Some("shareable") => StateUse::Shareable,
            Some("read_write") => StateUse::ReadWrite,
            _ => bail!(SYNTAX_ERROR, "parameter \"{modify}\" must be READ_ONLY, SHAREABLE, or READ_WRITE"),
        };
        let bytes = attributes.text(&space)?.map_or(Ok(0), str::parse::<i32>);
        let steps = Steps {
            state,
            space: bytes.map_err(|_| error!(SYNTAX_ERROR, "{space} requires an integer value"))?,
            initial: initial.map(String::from),
            transition: transition.oid,
            inverse: inverse.map(|it| it.oid),
            finish: finish.as_ref().map(|it| it.0.oid),
            finish_takes_extra,
            finish_modifies,
        };
        Ok((steps, finish.map_or(state, |it| it.1)))
    }
}
