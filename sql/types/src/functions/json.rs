//! The functions that json and jsonb share: building values and taking them apart.

use std::sync::Arc;

use smol_str::SmolStr;
use tuplock_base::{Result, bail, error};

use super::{count, rows};
use crate::json::{parse, write};
use crate::{Builtin, Call, Datum, Field, Json, Operator, Record, Rows, Type};

pub const OPERATORS: &[Operator] = operators! {
    "->"(JSON, TEXT) -> JSON = child;
    "->"(JSON, INT4) -> JSON = child;
    "->>"(JSON, TEXT) -> TEXT = child;
    "->>"(JSON, INT4) -> TEXT = child;
    "#>"(JSON, TEXT_ARRAY) -> JSON = |a, call| descend(&a[0], a[1].as_array().values(), call);
    "#>>"(JSON, TEXT_ARRAY) -> TEXT = |a, call| descend(&a[0], a[1].as_array().values(), call);
    "->"(JSONB, TEXT) -> JSONB = child;
    "->"(JSONB, INT4) -> JSONB = child;
    "->>"(JSONB, TEXT) -> TEXT = child;
    "->>"(JSONB, INT4) -> TEXT = child;
    "#>"(JSONB, TEXT_ARRAY) -> JSONB = |a, call| descend(&a[0], a[1].as_array().values(), call);
    "#>>"(JSONB, TEXT_ARRAY) -> TEXT = |a, call| descend(&a[0], a[1].as_array().values(), call);
};

pub const FUNCTIONS: &[Builtin] = functions! {
    "to_json"(ANYELEMENT) -> JSON .stable() = to_json;
    "to_jsonb"(ANYELEMENT) -> JSONB .stable() = to_json;
    "row_to_json"(RECORD) -> JSON .stable() = to_json;
    "array_to_json"(ANYARRAY) -> JSON .stable() = to_json;
    "row_to_json"(RECORD, BOOL) -> JSON .stable() = to_json_lines;
    "array_to_json"(ANYARRAY, BOOL) -> JSON .stable() = to_json_lines;
    "json_object"(TEXT_ARRAY) -> JSON = object;
    "json_object"(TEXT_ARRAY, TEXT_ARRAY) -> JSON = object;
    "jsonb_object"(TEXT_ARRAY) -> JSONB = object;
    "jsonb_object"(TEXT_ARRAY, TEXT_ARRAY) -> JSONB = object;
    "json_strip_nulls"(JSON, BOOL) -> JSON .named(&["target", "strip_in_arrays"]).defaults(&["false"]) = strip_nulls;
    "jsonb_strip_nulls"(JSONB, BOOL) -> JSONB .named(&["target", "strip_in_arrays"]).defaults(&["false"]) = strip_nulls;
    "json_build_array"() -> JSON .stable() = build_array;
    "json_build_array"(ANY) -> JSON .variadic().called_on_null().stable() = build_array;
    "jsonb_build_array"() -> JSONB .stable() = build_array;
    "jsonb_build_array"(ANY) -> JSONB .variadic().called_on_null().stable() = build_array;
    "json_build_object"() -> JSON .stable() = build_object;
    "json_build_object"(ANY) -> JSON .variadic().called_on_null().stable() = build_object;
    "jsonb_build_object"() -> JSONB .stable() = build_object;
    "jsonb_build_object"(ANY) -> JSONB .variadic().called_on_null().stable() = build_object;
    "json_typeof"(JSON) -> TEXT = |a, _| Ok(kind(&a[0]).into());
    "jsonb_typeof"(JSONB) -> TEXT = |a, _| Ok(kind(&a[0]).into());
    "json_array_length"(JSON) -> INT4 = array_length;
    "jsonb_array_length"(JSONB) -> INT4 = array_length;
    "json_extract_path"(JSON, TEXT) -> JSON .variadic() = |a, call| descend(&a[0], &a[1..], call);
    "json_extract_path_text"(JSON, TEXT) -> TEXT .variadic() = |a, call| descend(&a[0], &a[1..], call);
    "jsonb_extract_path"(JSONB, TEXT) -> JSONB .variadic() = |a, call| descend(&a[0], &a[1..], call);
    "jsonb_extract_path_text"(JSONB, TEXT) -> TEXT .variadic() = |a, call| descend(&a[0], &a[1..], call);
};

pub const SET_FUNCTIONS: &[Builtin] = set_functions! {
    "json_array_elements"(JSON) -> JSON ["value" JSON] = elements;
    "json_array_elements_text"(JSON) -> TEXT ["value" TEXT] = elements;
    "jsonb_array_elements"(JSONB) -> JSONB ["value" JSONB] = elements;
    "jsonb_array_elements_text"(JSONB) -> TEXT ["value" TEXT] = elements;
    "json_each"(JSON) -> RECORD ["key" TEXT, "value" JSON] = |a, _| each(&a[0], Type::JSON);
    "json_each_text"(JSON) -> RECORD ["key" TEXT, "value" TEXT] = |a, _| each(&a[0], Type::TEXT);
    "jsonb_each"(JSONB) -> RECORD ["key" TEXT, "value" JSONB] = |a, _| each(&a[0], Type::JSONB);
    "jsonb_each_text"(JSONB) -> RECORD ["key" TEXT, "value" TEXT] = |a, _| each(&a[0], Type::TEXT);
    "json_object_keys"(JSON) -> TEXT = keys;
    "jsonb_object_keys"(JSONB) -> TEXT = keys;
};

fn to_json(args: &[Datum], call: &Call) -> Result<Datum> {
    let mut out = String::new();
    write::value(&args[0], call.args[0], call.env, &mut out)?;
    write::finish(out, call)
}

/// Converts to JSON, with each outermost item on a line of its own if the second argument is true.
fn to_json_lines(args: &[Datum], call: &Call) -> Result<Datum> {
    let json = to_json(args, call)?;
    join_parts(&json, if args[1].is_true() { ",\n " } else { "," }, &|part| Ok(Some(part))).map(Datum::from)
}

/// Builds the text of an object or array from the parts that `change` keeps.
pub fn join_parts(json: &Datum, separator: &str, change: &dyn Fn(Datum) -> Result<Option<Datum>>) -> Result<String> {
    let (is_object, mut items) = (kind(json) == "object", Vec::new());
    for (key, part) in parts(json)? {
        let (Some(part), mut item) = (change(part)?, String::new()) else { continue };
        if is_object {
            write::string(&key, &mut item);
            item.push(':');
        }
        items.push(item + part.as_str());
    }
    Ok(if is_object { format!("{{{}}}", items.join(separator)) } else { format!("[{}]", items.join(separator)) })
}

fn strip_nulls(args: &[Datum], call: &Call) -> Result<Datum> {
    fn strip(json: &Datum, in_arrays: bool) -> Result<String> {
        let keeps_nulls = kind(json) == "array" && !in_arrays;
        match (kind(json), json) {
            ("object" | "array", _) => join_parts(json, ",", &|part| {
                (keeps_nulls || kind(&part) != "null").then(|| strip(&part, in_arrays).map(Datum::from)).transpose()
            }),
            (_, Datum::Jsonb(scalar)) => Ok(scalar.to_string()),
            ("string", _) => Ok(parse::tree(json.as_str())?.to_string()),
            _ => Ok(json.as_str().trim().into()),
        }
    }
    write::finish(strip(&args[0], args[1].is_true())?, call)
}

/// Builds an object from one array of alternating keys and values, or from an array of each.
fn object(args: &[Datum], call: &Call) -> Result<Datum> {
    let lengths = |array: &Datum| array.as_array().dimensions().iter().map(|it| it.length).collect::<Vec<_>>();
    let shapes: Vec<_> = args.iter().map(lengths).collect();
    let problem = match shapes.iter().map(Vec::as_slice).collect::<Vec<_>>()[..] {
        [[length]] if length % 2 == 1 => "array must have even number of elements",
        [[_, width]] if *width != 2 => "array must have two columns",
        [[keys], [values]] if keys != values => "mismatched array dimensions",
        [[] | [_] | [_, _]] | [[], []] | [[_], [_]] => "",
        _ => "wrong number of array subscripts",
    };
    if !problem.is_empty() {
        bail!(ARRAY_SUBSCRIPT_ERROR, "{problem}");
    }
    let arrays: Vec<_> = args.iter().map(|array| array.as_array().values()).collect();
    let items: Vec<Datum> = (0..arrays[0].len()).flat_map(|at| arrays.iter().map(move |it| it[at].clone())).collect();
    if items.iter().step_by(2).any(Datum::is_null) {
        bail!(NULL_VALUE_NOT_ALLOWED, "null value not allowed for object key");
    }
    build_object(&items, &Call { args: &vec![Type::TEXT; items.len()], ..*call })
}

pub fn build_array(args: &[Datum], call: &Call) -> Result<Datum> {
    let mut out = String::from("[");
    for (index, value) in args.iter().enumerate() {
        out += if index > 0 { ", " } else { "" };
        write::value(value, call.args[index], call.env, &mut out)?;
    }
    write::finish(out + "]", call)
}

pub fn build_object(args: &[Datum], call: &Call) -> Result<Datum> {
    if args.len() % 2 == 1 {
        let hint =
            format!("The arguments of {}_build_object() must consist of alternating keys and values.", call.result);
        return Err(error!(INVALID_PARAMETER_VALUE, "argument list must have even number of elements").hint(hint));
    }
    let mut out = String::from("{");
    for index in (0..args.len()).step_by(2) {
        out += if index > 0 { ", " } else { "" };
        match (&args[index], call.result) {
            (Datum::Null, Type::JSON) => bail!(NULL_VALUE_NOT_ALLOWED, "null value not allowed for object key"),
            (Datum::Null, _) => bail!(INVALID_PARAMETER_VALUE, "argument {}: key must not be null", index + 1),
            _ => write::member(args, index, call, &mut out)?,
        }
    }
    write::finish(out + "}", call)
}

pub fn kind(value: &Datum) -> &'static str {
    let Datum::Text(text) = value else { return value.as_jsonb().kind() };
    match text.trim_start().bytes().next() {
        Some(b'{') => "object",
        Some(b'[') => "array",
        Some(b'"') => "string",
        Some(b't' | b'f') => "boolean",
        Some(b'n') => "null",
        _ => "number",
    }
}

/// Lists the members of an object, or the elements of an array with empty keys.
pub fn parts(value: &Datum) -> Result<Vec<(SmolStr, Datum)>> {
    let Datum::Jsonb(json) = value else {
        return Ok(parse::parts(value.as_str())?.into_iter().map(|(key, text)| (key, text.into())).collect());
    };
    Ok(match &**json {
        Json::Array(items) => items.iter().map(|item| (SmolStr::default(), item.clone().into())).collect(),
        Json::Object(members) => members.iter().map(|(key, value)| (key.clone(), value.clone().into())).collect(),
        _ => Vec::new(),
    })
}

/// Converts a part to the function's result type. As text, a string loses its quotes and a null is NULL.
pub fn present(part: Datum, ty: Type) -> Result<Datum> {
    match (&part, kind(&part)) {
        _ if ty != Type::TEXT => Ok(part),
        (_, "null") => Ok(Datum::Null),
        (Datum::Text(text), "string") => present(parse::tree(text)?.into(), ty),
        (Datum::Text(text), _) => Ok(text.trim().into()),
        _ => match part.as_jsonb() {
            Json::String(text) => Ok(Datum::Text(text.clone())),
            json => Ok(json.to_string().into()),
        },
    }
}

/// A negative index counts from the end.
pub fn array_offset(index: i64, length: usize) -> Option<usize> {
    usize::try_from(if index < 0 { index + length as i64 } else { index }).ok().filter(|&offset| offset < length)
}

fn step(value: &Datum, key: Option<&str>, index: Option<i64>) -> Result<Vec<Datum>> {
    Ok(match (kind(value), value, key, index) {
        ("object", Datum::Jsonb(json), Some(key), _) => json.get(key).cloned().map(Datum::from).into_iter().collect(),
        ("object", _, Some(key), _) => {
            parts(value)?.into_iter().filter(|part| part.0 == key).map(|part| part.1).collect()
        }
        ("array", _, _, Some(index)) => {
            let mut parts = parts(value)?;
            array_offset(index, parts.len()).map(|offset| parts.swap_remove(offset).1).into_iter().collect()
        }
        _ => Vec::new(),
    })
}

fn child(args: &[Datum], call: &Call) -> Result<Datum> {
    let found = match (&args[0], &args[1]) {
        // jsonb keeps a lone scalar as an array of one.
        (Datum::Jsonb(json), Datum::Int(0 | -1)) if json.is_scalar() => Some(args[0].clone()),
        (value, Datum::Int(index)) => step(value, None, Some(*index))?.pop(),
        (value, key) => step(value, Some(key.as_str()), None)?.pop(),
    };
    found.map_or(Ok(Datum::Null), |part| present(part, call.result))
}

/// Follows a path. A json object may repeat a key, so each copy is followed and the last part reached wins.
fn descend(value: &Datum, path: &[Datum], call: &Call) -> Result<Datum> {
    let mut reached = vec![value.clone()];
    for key in path {
        let key = key.non_null().map(Datum::as_str);
        let index = key.and_then(|key| key.parse::<i32>().ok()).map(i64::from);
        for value in std::mem::take(&mut reached) {
            reached.extend(step(&value, key, index)?);
        }
    }
    reached.pop().map_or(Ok(Datum::Null), |part| present(part, call.result))
}

fn array_length(args: &[Datum], _: &Call) -> Result<Datum> {
    match kind(&args[0]) {
        "array" => count(parts(&args[0])?.len()),
        "object" => bail!(INVALID_PARAMETER_VALUE, "cannot get array length of a non-array"),
        _ => bail!(INVALID_PARAMETER_VALUE, "cannot get array length of a scalar"),
    }
}

fn elements(args: &[Datum], call: &Call) -> Result<Rows> {
    let (ty, suffix) = (call.result, if call.result == Type::TEXT { "_text" } else { "" });
    match (kind(&args[0]), call.args[0]) {
        ("array", _) => Ok(Box::new(parts(&args[0])?.into_iter().map(move |part| present(part.1, ty)))),
        ("object", Type::JSON) => {
            bail!(INVALID_PARAMETER_VALUE, "cannot call json_array_elements{suffix} on a non-array")
        }
        (_, Type::JSON) => bail!(INVALID_PARAMETER_VALUE, "cannot call json_array_elements{suffix} on a scalar"),
        ("object", _) => bail!(INVALID_PARAMETER_VALUE, "cannot extract elements from an object"),
        _ => bail!(INVALID_PARAMETER_VALUE, "cannot extract elements from a scalar"),
    }
}

fn each(value: &Datum, ty: Type) -> Result<Rows> {
    let suffix = if ty == Type::TEXT { "_text" } else { "" };
    match (kind(value), value) {
        ("object", _) => {}
        (_, Datum::Jsonb(_)) => bail!(INVALID_PARAMETER_VALUE, "cannot call jsonb_each{suffix} on a non-object"),
        ("array", _) => bail!(INVALID_PARAMETER_VALUE, "cannot deconstruct an array as an object"),
        _ => bail!(INVALID_PARAMETER_VALUE, "cannot deconstruct a scalar"),
    }
    let fields: Arc<[Field]> = [Field::new("key", Type::TEXT), Field::new("value", ty)].into();
    let row = move |(key, part)| Ok(Record::new(fields.clone(), vec![Datum::Text(key), present(part, ty)?])?.into());
    Ok(Box::new(parts(value)?.into_iter().map(row)))
}

fn keys(args: &[Datum], call: &Call) -> Result<Rows> {
    match kind(&args[0]) {
        "object" => rows(parts(&args[0])?.into_iter().map(|part| Datum::Text(part.0))),
        "array" => bail!(INVALID_PARAMETER_VALUE, "cannot call {}_object_keys on an array", call.args[0]),
        _ => bail!(INVALID_PARAMETER_VALUE, "cannot call {}_object_keys on a scalar", call.args[0]),
    }
}
