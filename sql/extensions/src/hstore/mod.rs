//! hstore, with the oids from 8580 to 8679: a set of keys, each with a text or null.

mod convert;
mod io;
mod pairs;

use tuplock_base::{Result, bail};
use tuplock_types::CastMethod::Function;
use tuplock_types::Coercion::Explicit;
use tuplock_types::{
    Array, BaseType, Builtin, Call, Datum, ExtensionDefinition, Field, IndexMethod, Operator, OperatorClass, Record,
    Rows, Type, functions, operators, set_functions,
};

use crate::members::{Paired, SIGLEN, Types, cast, hash};
use convert::Json::{Loose, Strings};
use pairs::{Pair, build, find, read};

const HSTORE: BaseType =
    BaseType { subscript: Some(("fetchval", with_key)), ..BaseType::new(Type::HSTORE, "hstore", io::IO) };

pub const EXTENSION: ExtensionDefinition = ExtensionDefinition {
    trusted: true,
    types: &[HSTORE, HSTORE.array("_hstore")],
    casts: &[
        cast(8582, Type::TEXT_ARRAY, Type::HSTORE, Explicit, Function(|it, _, _| convert::from_array(it))),
        cast(8583, Type::HSTORE, Type::JSON, Explicit, Function(|it, to, env| Strings.write(it, to, env))),
        cast(8584, Type::HSTORE, Type::JSONB, Explicit, Function(|it, to, env| Strings.write(it, to, env))),
    ],
    functions: &[
        comparison_functions!(HSTORE, 8585, Datum::compare, [
            "hstore_eq" "hstore_ne" "hstore_lt" "hstore_le" "hstore_gt" "hstore_ge" "hstore_cmp"
        ]),
        PAIRED.functions,
        FUNCTIONS,
        set_functions! {
            "skeys"(HSTORE) -> TEXT .oid(8592) = |a, _| rows(&a[0], |(key, _)| Ok(key.into()));
            "svals"(HSTORE) -> TEXT .oid(8593) = |a, _| rows(&a[0], |(_, value)| Ok(value.into()));
            "each"(HSTORE) -> RECORD ["key" TEXT, "value" TEXT] .oid(8594).named(&["hs"]) = each;
        },
    ],
    operators: &[
        // Its order has operators of other names.
        COMPARISONS.split_at(2).0,
        operators! {
            "#<#"(HSTORE, HSTORE) -> BOOL .oid(8595) = |a, _| Ok((a[0] < a[1]).into());
            "#<=#"(HSTORE, HSTORE) -> BOOL .oid(8596) = |a, _| Ok((a[0] <= a[1]).into());
            "#>#"(HSTORE, HSTORE) -> BOOL .oid(8597) = |a, _| Ok((a[0] > a[1]).into());
            "#>=#"(HSTORE, HSTORE) -> BOOL .oid(8598) = |a, _| Ok((a[0] >= a[1]).into());
        },
        PAIRED.operators,
    ],
    operator_classes: &[
        OperatorClass::new(8599, IndexMethod::BTREE, "btree_hstore_ops", Type::HSTORE),
        OperatorClass::new(8601, IndexMethod::HASH, "hash_hstore_ops", Type::HSTORE),
        OperatorClass {
            options: SIGLEN,
            ..OperatorClass::new(8603, IndexMethod::GIST, "gist_hstore_ops", Type::HSTORE)
        },
        OperatorClass {
            storage: Some(Type::TEXT),
            ..OperatorClass::new(8605, IndexMethod::GIN, "gin_hstore_ops", Type::HSTORE)
        },
    ],
    ..ExtensionDefinition::new("hstore", "1.8", "data type for storing sets of (key, value) pairs")
};

const COMPARISONS: &[Operator] = &Operator::comparisons(&[Type::HSTORE, Type::HSTORE], 8607);

const PAIRED: Paired = paired! {
    "->" "fetchval"(HSTORE, TEXT) -> TEXT [8613] = |a, _| Ok(value(&read(&a[0]), &a[1]));
    "->" "slice_array"(HSTORE, TEXT_ARRAY) -> TEXT_ARRAY [8615] = |a, _| {
        let (pairs, keys) = (read(&a[0]), a[1].as_array());
        let values = keys.values().iter().map(|key| tuplock_base::memory::check().map(|()| value(&pairs, key)));
        Ok(Array::shaped(Type::TEXT, keys.dimensions(), values.collect::<Result<_>>()?)?.into())
    };
    "?" "exist"(HSTORE, TEXT) -> BOOL [8617] = exists;
    "?|" "exists_any"(HSTORE, TEXT_ARRAY) -> BOOL [8619] = |a, _| Ok((!slice(a).is_empty()).into());
    "?&" "exists_all"(HSTORE, TEXT_ARRAY) -> BOOL [8621] = |a, _| Ok((slice(a).len() == keys(&a[1]).len()).into());
    "-" "delete"(HSTORE, TEXT) -> HSTORE [8623] = |a, _| without(&a[0], |pair| pair.0 == a[1].as_str());
    "-" "delete"(HSTORE, TEXT_ARRAY) -> HSTORE [8625] = |a, _| {
        let doomed = slice(a);
        without(&a[0], |pair| has(&doomed, pair))
    };
    "-" "delete"(HSTORE, HSTORE) -> HSTORE [8627] = |a, _| {
        let doomed = read(&a[1]);
        without(&a[0], |pair| has(&doomed, pair))
    };
    "||" "hs_concat"(HSTORE, HSTORE) -> HSTORE [8629] = |a, _| build([read(&a[1]), read(&a[0])].concat());
    "@>" "hs_contains"(HSTORE, HSTORE) -> BOOL [8631] = |a, _| contains(&a[0], &a[1]);
    "<@" "hs_contained"(HSTORE, HSTORE) -> BOOL [8633] = |a, _| contains(&a[1], &a[0]);
    "%%" "hstore_to_array"(HSTORE) -> TEXT_ARRAY [8635] = |a, _| Ok(Array::new(Type::TEXT, convert::flattened(&a[0])).into());
    "%#" "hstore_to_matrix"(HSTORE) -> TEXT_ARRAY [8637] = convert::to_matrix;
    "#=" "populate_record"(ANYELEMENT, HSTORE) -> ANYELEMENT [8639].called_on_null() = convert::populate_record;
};

const FUNCTIONS: &[Builtin] = functions! {
    "hstore"(TEXT, TEXT) -> HSTORE .oid(8641).called_on_null() = convert::from_pair;
    "tconvert"(TEXT, TEXT) -> HSTORE .oid(8642).called_on_null() = convert::from_pair;
    "hstore"(TEXT_ARRAY) -> HSTORE .oid(8643) = |a, _| convert::from_array(&a[0]);
    "hstore"(TEXT_ARRAY, TEXT_ARRAY) -> HSTORE .oid(8644).called_on_null() = convert::from_arrays;
    "hstore"(RECORD) -> HSTORE .oid(8645).called_on_null() = convert::from_record;
    "slice"(HSTORE, TEXT_ARRAY) -> HSTORE .oid(8646) = |a, _| build(slice(a));
    "isexists"(HSTORE, TEXT) -> BOOL .oid(8647) = exists;
    "defined"(HSTORE, TEXT) -> BOOL .oid(8648) = is_defined;
    "isdefined"(HSTORE, TEXT) -> BOOL .oid(8649) = is_defined;
    "akeys"(HSTORE) -> TEXT_ARRAY .oid(8650) = |a, _| Ok(Array::new(Type::TEXT, read(&a[0]).iter().map(|it| it.0)).into());
    "avals"(HSTORE) -> TEXT_ARRAY .oid(8651) = |a, _| Ok(Array::new(Type::TEXT, read(&a[0]).iter().map(|it| it.1)).into());
    "hstore_to_json"(HSTORE) -> JSON .oid(8652) = |a, call| Strings.write(&a[0], Type::JSON, call.env);
    "hstore_to_jsonb"(HSTORE) -> JSONB .oid(8653) = |a, call| Strings.write(&a[0], Type::JSONB, call.env);
    "hstore_to_json_loose"(HSTORE) -> JSON .oid(8654) = |a, call| Loose.write(&a[0], Type::JSON, call.env);
    "hstore_to_jsonb_loose"(HSTORE) -> JSONB .oid(8655) = |a, call| Loose.write(&a[0], Type::JSONB, call.env);
    "hstore_hash"(HSTORE) -> INT4 .oid(8656) = |a, _| hash(a, |seed| pairs::hash(&a[0], seed));
    "hstore_hash_extended"(HSTORE, INT8) -> INT8 .oid(8657) = |a, _| hash(a, |seed| pairs::hash(&a[0], seed));
};

fn value(pairs: &[Pair], key: &Datum) -> Datum {
    key.non_null().and_then(|key| find(pairs, key.as_str())?.1).into()
}

fn has(pairs: &[Pair], pair: &Pair) -> bool {
    find(pairs, pair.0) == Some(*pair)
}

fn exists(args: &[Datum], _: &Call) -> Result<Datum> {
    Ok(find(&read(&args[0]), args[1].as_str()).is_some().into())
}

fn is_defined(args: &[Datum], _: &Call) -> Result<Datum> {
    Ok((!value(&read(&args[0]), &args[1]).is_null()).into())
}

fn contains(all: &Datum, part: &Datum) -> Result<Datum> {
    let all = read(all);
    Ok(read(part).iter().all(|pair| has(&all, pair)).into())
}

fn keys(array: &Datum) -> std::collections::BTreeSet<&str> {
    array.as_array().values().iter().filter_map(Datum::non_null).map(Datum::as_str).collect()
}

/// Returns the pairs of the first argument whose keys are in the second.
fn slice(args: &[Datum]) -> Vec<Pair<'_>> {
    let keys = keys(&args[1]);
    read(&args[0]).into_iter().filter(|pair| keys.contains(pair.0)).collect()
}

fn without(hstore: &Datum, is_deleted: impl Fn(&Pair) -> bool) -> Result<Datum> {
    build(read(hstore).into_iter().filter(|pair| !is_deleted(pair)).collect())
}

fn rows(hstore: &Datum, row: impl Fn(Pair) -> Result<Datum>) -> Result<Rows> {
    Ok(Box::new(read(hstore).into_iter().map(row).collect::<Vec<_>>().into_iter()))
}

fn each(args: &[Datum], _: &Call) -> Result<Rows> {
    let fields: std::sync::Arc<[Field]> = ["key", "value"].map(|name| Field::new(name, Type::TEXT)).into();
    rows(&args[0], |(key, value)| Ok(Record::new(fields.clone(), vec![key.into(), value.into()])?.into()))
}

fn with_key(hstore: &Datum, keys: &[Datum], value: &Datum) -> Result<Datum> {
    let [Datum::Text(key)] = keys else {
        bail!(NULL_VALUE_NOT_ALLOWED, "hstore subscript in assignment must not be null")
    };
    let new = (key.as_str(), value.non_null().map(Datum::as_str));
    build([vec![new], hstore.non_null().map(read).unwrap_or_default()].concat())
}
