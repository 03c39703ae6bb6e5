//! What is built in, in the form of the functions that users define, so that `pg_proc` can list both alike.
//!
//! Their oids are their places in these lists, and not PostgreSQL's.

use std::sync::{Arc, LazyLock};

use tuplock_base::Oid;
use tuplock_syntax::ast::{Parallel, ParameterMode, Volatility};
use tuplock_types::{Builtin, Category, Signature, Type, all_builtins};

use crate::backend::Backend;
use crate::catalog::bootstrap::{PG_CATALOG, SUPERUSER};
use crate::catalog::function::{Function, FunctionBody, Parameter};
use crate::system;
use crate::tree::{Expr, Routine};

/// What the names of a type's functions for input and output end in.
const CONVERSIONS: [&str; 4] = ["in", "out", "recv", "send"];
/// The functions that many types share.
const SHARED: [&str; 3] = ["array_", "enum_", "domain_"];
/// The types with an underscore before those endings, beside the pseudo-types and those with one in their name.
const SEPARATED: &str = "date inet interval json jsonb numeric time timestamp timestamptz uuid";

/// Clients tell an array type by the name of its input function, so those are listed, though they cannot be called.
static ALL: LazyLock<Vec<(String, Option<Routine>)>> = LazyLock::new(|| {
    let stems = SHARED.map(String::from).into_iter().chain(with_own_conversions().map(stem));
    let conversions = stems.flat_map(|stem| CONVERSIONS.map(|ending| (format!("{stem}{ending}"), None)));
    let routines = all_builtins().map(Routine::Builtin).chain(system::catalog_functions().map(Routine::System));
    conversions.chain(routines.map(|it| (it.signature().name.into(), Some(it)))).collect()
});

fn with_own_conversions() -> impl Iterator<Item = Type> {
    Type::all().filter(|ty| !ty.name().starts_with('_'))
}

fn stem(ty: Type) -> String {
    let name = ty.name();
    let is_separated =
        ty.category() == Category::Pseudo || name.contains('_') || SEPARATED.split(' ').any(|it| it == name);
    format!("{name}{}", if is_separated { "_" } else { "" })
}

/// `typinput`, `typoutput`, `typreceive` and `typsend`.
pub fn conversions(ty: Type) -> [Oid; 4] {
    let own = |ty| with_own_conversions().position(|it| it == ty).map(|place| SHARED.len() + place);
    let place = match own(if ty.is_composite() { Type::RECORD } else { ty }) {
        Some(place) => place,
        None if ty.is_enum() => 1,
        None if ty.is_domain() => 2,
        None => 0,
    };
    std::array::from_fn(|which| Oid((1 + place * CONVERSIONS.len() + which) as u32))
}

pub fn names() -> impl Iterator<Item = (Oid, &'static str)> {
    (1..).map(Oid).zip(ALL.iter().map(|it| it.0.as_str()))
}

fn entry(oid: Oid) -> Option<&'static (String, Option<Routine>)> {
    ALL.get((oid.0 as usize).checked_sub(1)?)
}

pub fn is_aggregate(oid: Oid) -> bool {
    matches!(entry(oid), Some((_, Some(Routine::Builtin(Builtin::Aggregate(_) | Builtin::OrderedSet(_))))))
}

pub fn is_window_function(oid: Oid) -> bool {
    matches!(entry(oid), Some((_, Some(Routine::Builtin(Builtin::Window(_))))))
}

/// Those that many types share are told which one is meant.
fn conversion_signature(oid: Oid) -> Signature {
    let (place, which) = ((oid.0 as usize - 1) / CONVERSIONS.len(), (oid.0 as usize - 1) % CONVERSIONS.len());
    let is_shared = place < SHARED.len();
    match which {
        0 if is_shared => Signature::new("", &[Type::CSTRING, Type::OID, Type::INT4], Type::ANY),
        0 => Signature::new("", &[Type::CSTRING], Type::ANY),
        1 => Signature::new("", &[Type::ANY], Type::CSTRING),
        2 if is_shared => Signature::new("", &[Type::INTERNAL, Type::OID, Type::INT4], Type::ANY),
        2 => Signature::new("", &[Type::INTERNAL], Type::ANY),
        _ => Signature::new("", &[Type::ANY], Type::BYTEA),
    }
}

pub fn function(backend: &Backend, oid: Oid) -> Option<Arc<Function>> {
    let (name, routine) = entry(oid)?;
    let (signature, columns) = (
        routine.map_or_else(|| conversion_signature(oid), |it| *it.signature()),
        routine.and_then(|it| it.set_columns()),
    );
    let input = |(position, &ty): (usize, &Type)| {
        let is_variadic = signature.variadic && position + 1 == signature.args.len();
        let default = (position + signature.defaults.len()).checked_sub(signature.args.len());
        Parameter {
            name: signature.arg_names.get(position).map(|it| it.to_string()),
            mode: if is_variadic { ParameterMode::Variadic } else { ParameterMode::In },
            ty: ty.array().filter(|_| is_variadic).unwrap_or(ty),
            default: default.and_then(|it| Some(Expr::constant(ty.input(signature.defaults[it], backend).ok()?, ty))),
        }
    };
    let output =
        |&(name, ty): &(&str, Type)| Parameter { name: Some(name.into()), mode: ParameterMode::Out, ty, default: None };
    Some(Arc::new(Function {
        oid,
        name: name.clone(),
        schema: PG_CATALOG,
        owner: SUPERUSER,
        acl: None,
        is_procedure: false,
        parameters: signature
            .args
            .iter()
            .enumerate()
            .map(input)
            .chain(columns.into_iter().flatten().map(output))
            .collect(),
        result: signature.result,
        returns_set: columns.is_some(),
        body: FunctionBody::Sql(name.as_str().into()),
        volatility: [Volatility::Immutable, Volatility::Stable, Volatility::Volatile][signature.volatility as usize],
        strict: signature.strict,
        security_definer: false,
        leakproof: false,
        parallel: Parallel::Safe,
        cost: 1.0,
        rows: if columns.is_some() { 1000.0 } else { 0.0 },
        settings: Vec::new(),
        comment: None,
    }))
}
