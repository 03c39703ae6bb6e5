//! The functions of the registry, in the form of those that users define, so that `pg_proc` can list both alike.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use tuplock_base::Oid;
use tuplock_syntax::ast::{Parallel, ParameterMode, Volatility};
use tuplock_types::text_search::{TEMPLATES, parser};
use tuplock_types::{Builtin, Env, Signature, Type, all_builtins, conversion_functions, oids, operator_functions};

use crate::Catalog;
use crate::bootstrap::SUPERUSER;
use crate::function::{Function, FunctionBody, Parameter};
use crate::tree::{Expr, Routine};

enum Listed {
    Routine(Routine),
    /// A type's function for input, a part of text search, or the function of a key's trigger. It cannot be called, but
    /// is listed because clients recognize an array type by the name of such a function.
    Conversion {
        name: &'static str,
        args: Vec<Type>,
        result: Type,
    },
    /// A step of a built-in aggregate, or an estimator of selectivity. It cannot be called, but definitions name it.
    Support {
        name: &'static str,
        args: Vec<Type>,
        result: Type,
    },
}

/// The functions in `pg_catalog` that need a backend, once they are installed.
pub(crate) static OF_SERVER: std::sync::OnceLock<Vec<&'static crate::DeclaredFunction>> = std::sync::OnceLock::new();

static ALL: LazyLock<BTreeMap<Oid, Listed>> = LazyLock::new(|| {
    let routines = operator_functions()
        .chain(all_builtins())
        .chain(conversion_functions())
        .map(Routine::Builtin)
        .chain(OF_SERVER.get().into_iter().flatten().copied().map(Routine::System));
    let mut all: BTreeMap<_, _> =
        routines.filter_map(|it| Some((oids::function(it.signature())?, Listed::Routine(it)))).collect();
    let some_enum = Type::enumeration(Oid::FIRST_USER);
    let some_domain = Type::domain(Oid::FIRST_USER, Type::TEXT);
    let mut results = BTreeMap::new();
    for ty in Type::all().chain([some_enum]).chain(some_domain) {
        let shown = match ty {
            _ if ty.is_domain() => Type::ANY,
            _ if ty.is_enum() => Type::ANYENUM,
            _ if ty.name().starts_with('_') => Type::ANYARRAY,
            _ if ty.is_multirange() => Type::ANYMULTIRANGE,
            _ if ty.subtype().is_some() => Type::ANYRANGE,
            _ => ty,
        };
        results.extend(oids::conversions(ty).into_iter().zip([shown, Type::CSTRING, shown, Type::BYTEA]));
    }
    let of_text_search = TEMPLATES.iter().flat_map(|it| it.2).chain(parser::FUNCTIONS);
    results.extend(of_text_search.map(|oid| (Oid(oid), Type::INTERNAL)));
    results.extend(crate::key_triggers::functions().map(|oid| (oid, Type::TRIGGER)));
    for line in oids::functions() {
        if let Some((&result, args)) = results.get(&line.oid).and_then(|it| Some((it, line.argument_types()?))) {
            all.entry(line.oid).or_insert(Listed::Conversion { name: line.name, args, result });
        } else if let Some(args) = line.argument_types()
            && let Some(result) = crate::aggregate::result_of_support_function(line.name, &args)
        {
            all.entry(line.oid).or_insert(Listed::Support { name: line.name, args, result });
        }
    }
    all
});

impl Listed {
    fn name(&self) -> &'static str {
        match self {
            Listed::Routine(routine) => routine.signature().name,
            Listed::Conversion { name, .. } | Listed::Support { name, .. } => name,
        }
    }
}

pub fn names(catalog: &Catalog) -> impl Iterator<Item = (Oid, &'static str)> {
    ALL.iter().filter(|it| catalog.has_entry(*it.0)).map(|(oid, it)| (*oid, it.name()))
}

pub fn name(oid: Oid) -> Option<&'static str> {
    ALL.get(&oid).map(Listed::name)
}

/// Returns `None` for a function that is only listed.
pub fn routine(oid: Oid) -> Option<Routine> {
    if let Listed::Routine(routine) = ALL.get(&oid)? { Some(*routine) } else { None }
}

pub fn is_aggregate(oid: Oid) -> bool {
    matches!(ALL.get(&oid), Some(Listed::Routine(Routine::Builtin(Builtin::Aggregate(_) | Builtin::OrderedSet(_)))))
}

pub fn is_window_function(oid: Oid) -> bool {
    matches!(ALL.get(&oid), Some(Listed::Routine(Routine::Builtin(Builtin::Window(_)))))
}

pub fn function(env: &dyn Env, catalog: &Catalog, oid: Oid) -> Option<Arc<Function>> {
    let (signature, columns) = match ALL.get(&oid)? {
        Listed::Routine(routine) => (*routine.signature(), routine.set_columns()),
        Listed::Conversion { name, args, result } => (Signature::new(name, args, *result), None),
        Listed::Support { name, args, result } => (Signature::new(name, args, *result).called_on_null(), None),
    };
    let input = |(position, &ty): (usize, &Type)| {
        let is_variadic = signature.variadic && position + 1 == signature.args.len();
        let default = (position + signature.defaults.len()).checked_sub(signature.args.len());
        Parameter {
            name: signature.arg_names.get(position).map(|it| it.to_string()),
            mode: if is_variadic { ParameterMode::Variadic } else { ParameterMode::In },
            ty: ty.array().filter(|_| is_variadic).unwrap_or(ty),
            default: default.and_then(|it| Some(Expr::constant(ty.input(signature.defaults[it], env).ok()?, ty))),
        }
    };
    let output =
        |&(name, ty): &(&str, Type)| Parameter { name: Some(name.into()), mode: ParameterMode::Out, ty, default: None };
    Some(Arc::new(Function {
        oid,
        name: signature.name.into(),
        schema: catalog.schema_of_entry(oid)?,
        owner: SUPERUSER,
        acl: catalog.grants_on_member(oid).map(<[_]>::to_vec),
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
        body: FunctionBody::Sql(signature.name.into()),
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
