//! The types' functions for input and output, such as `int4in`, `date_out` and `float8send`. Queries call them for a
//! cast that does not exist, or to see the bytes of a value. They are made when one is first asked for.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use tuplock_base::{Error, Oid, Result};

use crate::{Builtin, Call, Category, Datum, Function, Implementation, Signature, Type, Volatility, oids};

static BY_NAME: LazyLock<BTreeMap<&'static str, Builtin>> = LazyLock::new(|| {
    let lines: BTreeMap<Oid, oids::Line> = oids::functions().map(|line| (line.oid, line)).collect();
    let mut all = BTreeMap::new();
    for ty in Type::all().filter(|ty| ty.is_builtin()).chain([Type::enumeration(Oid::FIRST_USER)]) {
        // One function serves all arrays, and so on. Only its argument can tell it the type, so it cannot read input.
        let is_shared = ty.is_row() || ty.is_enum() || ty.array_element().or(ty.range_type()).is_some();
        if ty.is_pseudo() && !is_shared || matches!(ty, Type::PG_NODE_TREE | Type::GTSVECTOR) {
            continue;
        }
        let [reader, writer, _, sender] = oids::conversions(ty);
        let uses_encoding = is_shared || ty.category() == Category::String || ty == Type::XML;
        let roles: [(Oid, Type, Implementation, bool); 3] = [
            (reader, ty, input, ty.has_stable_input() || ty == Type::XML),
            (writer, Type::CSTRING, output, ty.has_stable_output()),
            (sender, Type::BYTEA, send, uses_encoding),
        ];
        for (oid, result, implementation, is_stable) in roles.into_iter().skip(is_shared.into()) {
            let Some((line, args)) = lines.get(&oid).and_then(|it| Some((it, it.argument_types()?))) else { continue };
            all.entry(line.name).or_insert_with(|| {
                let volatility = if is_stable { Volatility::Stable } else { Volatility::Immutable };
                let signature = Signature { volatility, ..Signature::new(line.name, args.leak(), result) };
                Builtin::Scalar(Function { signature, implementation })
            });
        }
    }
    all
});

pub(crate) fn named(name: &str) -> Option<&'static Builtin> {
    ["in", "out", "send"].iter().any(|suffix| name.ends_with(suffix)).then(|| BY_NAME.get(name))?
}

pub fn conversion_functions() -> impl Iterator<Item = &'static Builtin> {
    BY_NAME.values()
}

/// A type that takes a modifier gets it as the third argument.
fn input(args: &[Datum], call: &Call) -> Result<Datum> {
    if args.get(2).is_some_and(|typmod| typmod.as_int() >= 0) {
        return Err(Error::unsupported("a type modifier in a call of an input function"));
    }
    call.result.input(args[0].as_str(), call.env)
}

fn output(args: &[Datum], call: &Call) -> Result<Datum> {
    Ok(call.args[0].to_text(&args[0], call.env)?.into())
}

fn send(args: &[Datum], call: &Call) -> Result<Datum> {
    let mut bytes = Vec::new();
    call.args[0].send(&args[0], call.env, &mut bytes)?;
    Ok(Datum::Bytea(bytes.into()))
}
