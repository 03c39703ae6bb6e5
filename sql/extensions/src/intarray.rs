//! intarray, with the oids from 8680 to 8749: arrays of integers without nulls, as lists and as sets.

use std::collections::BTreeSet;

use tuplock_base::{Result, bail};
use tuplock_types::{
    Array, BaseType, Call, Datum, Dimension, ExtensionDefinition, IndexMethod, Io, IoContext, OperatorClass,
    OptionValues, Type, functions,
};

use crate::boolean_query::{Query, syntax_error};
use crate::members::{Paired, SIGLEN, Types};

const QUERY_INT: BaseType = BaseType {
    has_ordering: false,
    storage: b'p',
    ..BaseType::new(
        Type::QUERY_INT,
        "query_int",
        Io { input, receive: |bytes, cx| input((Io::TEXT.receive)(bytes, cx)?.as_str(), cx), ..Io::TEXT },
    )
};

pub const EXTENSION: ExtensionDefinition = ExtensionDefinition {
    trusted: true,
    types: &[QUERY_INT, QUERY_INT.array("_query_int")],
    functions: &[
        PAIRED.functions,
        functions! {
            "intset"(INT4) -> INT4_ARRAY .oid(8682) = |a, _| list(integers(&a[0])?);
            "sort"(INT4_ARRAY) -> INT4_ARRAY .oid(8683) = |a, _| sort(&a[0], "asc");
            "sort"(INT4_ARRAY, TEXT) -> INT4_ARRAY .oid(8684) = |a, _| sort(&a[0], a[1].as_str());
            "sort_asc"(INT4_ARRAY) -> INT4_ARRAY .oid(8685) = |a, _| sort(&a[0], "asc");
            "sort_desc"(INT4_ARRAY) -> INT4_ARRAY .oid(8686) = |a, _| sort(&a[0], "desc");
            "uniq"(INT4_ARRAY) -> INT4_ARRAY .oid(8687) = |a, _| edit(&a[0], Vec::dedup);
            "subarray"(INT4_ARRAY, INT4) -> INT4_ARRAY .oid(8688) = subarray;
            "subarray"(INT4_ARRAY, INT4, INT4) -> INT4_ARRAY .oid(8689) = subarray;
        },
    ],
    operators: &[PAIRED.operators],
    operator_classes: &[
        OperatorClass {
            options: &[("numranges", OptionValues::Integer(1, 252))],
            ..OperatorClass::new(8690, IndexMethod::GIST, "gist__int_ops", Type::INT4_ARRAY)
        },
        OperatorClass {
            is_default: false,
            options: SIGLEN,
            ..OperatorClass::new(8692, IndexMethod::GIST, "gist__intbig_ops", Type::INT4_ARRAY)
        },
        OperatorClass {
            is_default: false,
            storage: Some(Type::INT4),
            ..OperatorClass::new(8694, IndexMethod::GIN, "gin__int_ops", Type::INT4_ARRAY)
        },
    ],
    ..ExtensionDefinition::new("intarray", "1.5", "functions, operators, and index support for 1-D arrays of integers")
};

const PAIRED: Paired = paired! {
    "@@" "boolop"(INT4_ARRAY, QUERY_INT) -> BOOL [8696] = |a, _| satisfies(&a[0], &a[1]);
    "~~" "rboolop"(QUERY_INT, INT4_ARRAY) -> BOOL [8698] = |a, _| satisfies(&a[1], &a[0]);
    "&&" "_int_overlap"(INT4_ARRAY, INT4_ARRAY) -> BOOL [8700] = |a, _| Ok((!set(&a[0])?.is_disjoint(&set(&a[1])?)).into());
    "@>" "_int_contains"(INT4_ARRAY, INT4_ARRAY) -> BOOL [8702] = |a, _| Ok(set(&a[0])?.is_superset(&set(&a[1])?).into());
    "<@" "_int_contained"(INT4_ARRAY, INT4_ARRAY) -> BOOL [8704] = |a, _| Ok(set(&a[0])?.is_subset(&set(&a[1])?).into());
    "#" "icount"(INT4_ARRAY) -> INT4 [8706] = |a, _| Ok((a[0].as_array().values().len() as i64).into());
    "#" "idx"(INT4_ARRAY, INT4) -> INT4 [8708] =
        |a, _| Ok(integers(&a[0])?.iter().position(|it| *it == a[1].as_int()).map_or(0, |it| it as i64 + 1).into());
    "+" "intarray_push_elem"(INT4_ARRAY, INT4) -> INT4_ARRAY [8710] = concatenate;
    "+" "intarray_push_array"(INT4_ARRAY, INT4_ARRAY) -> INT4_ARRAY [8712] = concatenate;
    "-" "intarray_del_elem"(INT4_ARRAY, INT4) -> INT4_ARRAY [8714] = |a, _| edit(&a[0], |all| all.retain(|it| *it != a[1].as_int()));
    "-" "intset_subtract"(INT4_ARRAY, INT4_ARRAY) -> INT4_ARRAY [8716] = |a, _| list(&set(&a[0])? - &set(&a[1])?);
    "|" "intset_union_elem"(INT4_ARRAY, INT4) -> INT4_ARRAY [8718] = |a, _| list(&set(&a[0])? | &set(&a[1])?);
    "|" "_int_union"(INT4_ARRAY, INT4_ARRAY) -> INT4_ARRAY [8720] = |a, _| list(&set(&a[0])? | &set(&a[1])?);
    "&" "_int_inter"(INT4_ARRAY, INT4_ARRAY) -> INT4_ARRAY [8722] = |a, _| list(&set(&a[0])? & &set(&a[1])?);
};

/// A single integer counts as an array of one.
fn integers(value: &Datum) -> Result<Vec<i64>> {
    let Datum::Array(array) = value else { return Ok(vec![value.as_int()]) };
    if array.values().iter().any(Datum::is_null) {
        bail!(NULL_VALUE_NOT_ALLOWED, "array must not contain nulls");
    }
    Ok(array.values().iter().map(Datum::as_int).collect())
}

fn set(value: &Datum) -> Result<BTreeSet<i64>> {
    Ok(integers(value)?.into_iter().collect())
}

fn list(values: impl IntoIterator<Item = i64>) -> Result<Datum> {
    Ok(Array::new(Type::INT4, values).into())
}

fn concatenate(args: &[Datum], _: &Call) -> Result<Datum> {
    let all = [integers(&args[0])?, integers(&args[1])?].concat();
    tuplock_types::check_size(all.len() * size_of::<Datum>())?;
    list(all)
}

/// The array keeps its lower bounds. If it loses elements, the rest lie along its first dimension.
fn edit(array: &Datum, change: impl FnOnce(&mut Vec<i64>)) -> Result<Datum> {
    let (mut values, mut dimensions) = (integers(array)?, array.as_array().dimensions().to_vec());
    change(&mut values);
    if values.is_empty() {
        return list(values);
    }
    if values.len() != array.as_array().values().len() {
        dimensions.iter_mut().for_each(|it| it.length = 1);
        dimensions[0] = Dimension { length: values.len() as i32, ..dimensions[0] };
    }
    Ok(Array::shaped(Type::INT4, &dimensions, values.into_iter().map(Datum::Int).collect())?.into())
}

fn sort(array: &Datum, direction: &str) -> Result<Datum> {
    match direction.to_ascii_lowercase().as_str() {
        "desc" => edit(array, |all| all.sort_unstable_by(|a, b| b.cmp(a))),
        direction if direction == "asc" || integers(array)?.len() < 2 => edit(array, |all| all.sort_unstable()),
        _ => bail!(INVALID_PARAMETER_VALUE, "second parameter must be \"ASC\" or \"DESC\""),
    }
}

/// A negative start counts from the end, and a negative length leaves out that many at the end.
fn subarray(args: &[Datum], _: &Call) -> Result<Datum> {
    let values = integers(&args[0])?;
    let count = values.len() as i64;
    let start = match args[1].as_int() {
        start @ ..0 => count + start,
        start => (start - 1).max(0),
    };
    let end = match args.get(2).map_or(0, Datum::as_int) {
        length @ ..=0 => count + length,
        length => start + length,
    };
    list(values.into_iter().take(end.max(0) as usize).skip(start.max(0) as usize))
}

fn parse(text: &str) -> Result<Query<i32>> {
    Query::parse(text, |text| {
        let (number, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '-').unwrap_or(text.len()));
        *text = rest;
        // As in C, a leading zero makes the number octal, and a lone minus is zero.
        let radix = if number.trim_start_matches('-').starts_with('0') { 8 } else { 10 };
        i32::from_str_radix(if number == "-" { "0" } else { number }, radix).map_err(|_| syntax_error())
    })
}

fn input(text: &str, _: &IoContext) -> Result<Datum> {
    Ok(parse(text)?.to_text()?.into())
}

fn satisfies(array: &Datum, query: &Datum) -> Result<Datum> {
    let set = set(array)?;
    Ok(parse(query.as_str())?.holds(|it| Ok(set.contains(&i64::from(*it))))?.into())
}
