//! What only jsonb has: containment, existence and changes.

use tuplock_base::{Result, bail, error};

use super::json::array_offset;
use crate::{Builtin, Call, Datum, Json, Operator};

pub const OPERATORS: &[Operator] = operators! {
    "@>"(JSONB, JSONB) -> BOOL = |a, call| Ok(contains_at_top(a[0].as_jsonb(), a[1].as_jsonb(), call)?.into());
    "<@"(JSONB, JSONB) -> BOOL = |a, call| Ok(contains_at_top(a[1].as_jsonb(), a[0].as_jsonb(), call)?.into());
    "?"(JSONB, TEXT) -> BOOL = |a, _| Ok(has(a[0].as_jsonb(), a[1].as_str()).into());
    "?|"(JSONB, TEXT_ARRAY) -> BOOL = has_any;
    "?&"(JSONB, TEXT_ARRAY) -> BOOL = has_all;
    "||"(JSONB, JSONB) -> JSONB = concatenate;
    "-"(JSONB, TEXT) -> JSONB = |a, _| without(a[0].as_jsonb(), &[a[1].as_str()]);
    "-"(JSONB, TEXT_ARRAY) -> JSONB = |a, _| without(a[0].as_jsonb(), &strings(require_list(&a[1])?).collect::<Vec<_>>());
    "-"(JSONB, INT4) -> JSONB = without_index;
    "#-"(JSONB, TEXT_ARRAY) -> JSONB = |a, _| edit(a, Edit::Delete);
};

pub const FUNCTIONS: &[Builtin] = functions! {
    "jsonb_exists"(JSONB, TEXT) -> BOOL = |a, _| Ok(has(a[0].as_jsonb(), a[1].as_str()).into());
    "jsonb_set"(JSONB, TEXT_ARRAY, JSONB, BOOL) -> JSONB
        .named(&["jsonb_in", "path", "replacement", "create_if_missing"]).defaults(&["true"]) =
        |a, _| edit(a, if a[3].as_bool() { Edit::Set } else { Edit::Replace });
    "jsonb_insert"(JSONB, TEXT_ARRAY, JSONB, BOOL) -> JSONB
        .named(&["jsonb_in", "path", "replacement", "insert_after"]).defaults(&["false"]) =
        |a, _| edit(a, if a[3].as_bool() { Edit::InsertAfter } else { Edit::InsertBefore });
    "jsonb_set_lax"(JSONB, TEXT_ARRAY, JSONB, BOOL, TEXT) -> JSONB .called_on_null()
        .named(&["jsonb_in", "path", "replacement", "create_if_missing", "null_value_treatment"])
        .defaults(&["true", "use_json_null"]) = set_lax;
    "jsonb_exists_any"(JSONB, TEXT_ARRAY) -> BOOL = has_any;
    "jsonb_exists_all"(JSONB, TEXT_ARRAY) -> BOOL = has_all;
    "jsonb_contains"(JSONB, JSONB) -> BOOL = |a, call| Ok(contains_at_top(a[0].as_jsonb(), a[1].as_jsonb(), call)?.into());
    "jsonb_concat"(JSONB, JSONB) -> JSONB = concatenate;
    "jsonb_delete"(JSONB, INT4) -> JSONB = without_index;
    "jsonb_delete"(JSONB, TEXT) -> JSONB .variadic().called_on_null() = |a, _| match a {
        [Datum::Null, ..] | [_, Datum::Null] => Ok(Datum::Null),
        _ => without(a[0].as_jsonb(), &a[1..].iter().filter_map(Datum::non_null).map(Datum::as_str).collect::<Vec<_>>()),
    };
    "jsonb_pretty"(JSONB) -> TEXT = pretty;
};

fn strings(array: &Datum) -> impl Iterator<Item = &str> {
    array.as_array().values().iter().filter_map(Datum::non_null).map(Datum::as_str)
}

/// Returns the elements of an array. Anything else counts as an array of one.
fn items(json: &Json) -> &[Json] {
    match json {
        Json::Array(items) => items,
        _ => std::slice::from_ref(json),
    }
}

fn contains_at_top(whole: &Json, part: &Json, call: &Call) -> Result<bool> {
    if part.is_scalar() { Ok(items(whole).contains(part)) } else { contains(whole, part, call) }
}

fn contains(whole: &Json, part: &Json, call: &Call) -> Result<bool> {
    let first_miss = match (whole, part) {
        (Json::Object(_), Json::Object(members)) => members
            .iter()
            .map(|(key, part)| whole.get(key).map_or(Ok(false), |whole| contains(whole, part, call)))
            .find(|it| *it != Ok(true)),
        (Json::Array(all), Json::Array(some)) => {
            some.iter().map(|part| is_among(all, part, call)).find(|it| *it != Ok(true))
        }
        _ => return Ok(whole == part),
    };
    first_miss.unwrap_or(Ok(true))
}

fn is_among(all: &[Json], part: &Json, call: &Call) -> Result<bool> {
    call.env.check_interrupts()?;
    all.iter().map(|whole| contains(whole, part, call)).find(|it| *it != Ok(false)).unwrap_or(Ok(false))
}

fn has(json: &Json, key: &str) -> bool {
    json.get(key).is_some() || items(json).contains(&Json::String(key.into()))
}

fn has_any(args: &[Datum], _: &Call) -> Result<Datum> {
    Ok(strings(&args[1]).any(|key| has(args[0].as_jsonb(), key)).into())
}

fn has_all(args: &[Datum], _: &Call) -> Result<Datum> {
    Ok(strings(&args[1]).all(|key| has(args[0].as_jsonb(), key)).into())
}

fn require_list(array: &Datum) -> Result<&Datum> {
    if array.as_array().dimensions().len() > 1 {
        bail!(ARRAY_SUBSCRIPT_ERROR, "wrong number of array subscripts");
    }
    Ok(array)
}

fn concatenate(args: &[Datum], _: &Call) -> Result<Datum> {
    let joined = match (args[0].as_jsonb(), args[1].as_jsonb()) {
        (Json::Object(a), Json::Object(b)) => Json::object([&**a, &**b].concat()),
        (a, b) => Json::Array([items(a), items(b)].concat().into()),
    };
    joined.check_nesting(0).map(|()| joined.into())
}

fn without(json: &Json, keys: &[&str]) -> Result<Datum> {
    let kept = |item: &&Json| !matches!(item, Json::String(text) if keys.contains(&text.as_str()));
    match json {
        Json::Object(members) => {
            Ok(Json::Object(members.iter().filter(|m| !keys.contains(&&*m.0)).cloned().collect()).into())
        }
        Json::Array(items) => Ok(Json::Array(items.iter().filter(kept).cloned().collect()).into()),
        _ => bail!(INVALID_PARAMETER_VALUE, "cannot delete from scalar"),
    }
}

fn without_index(args: &[Datum], _: &Call) -> Result<Datum> {
    match args[0].as_jsonb() {
        json @ Json::Array(_) => {
            Ok(edited(json, &[args[1].as_int().to_string().into()], 0, Edit::Delete, &Json::Null)?.into())
        }
        Json::Object(_) => bail!(INVALID_PARAMETER_VALUE, "cannot delete from object using integer index"),
        _ => bail!(INVALID_PARAMETER_VALUE, "cannot delete from scalar"),
    }
}

/// What to do at the end of a path.
#[derive(Clone, Copy, PartialEq)]
enum Edit {
    Delete,
    /// The value is set only if the place exists.
    Replace,
    Set,
    InsertBefore,
    InsertAfter,
}

fn edit(args: &[Datum], edit: Edit) -> Result<Datum> {
    let (json, path) = (args[0].as_jsonb(), require_list(&args[1])?.as_array().values());
    if json.is_scalar() {
        bail!(INVALID_PARAMETER_VALUE, "cannot {} path in scalar", if edit == Edit::Delete { "delete" } else { "set" });
    }
    if matches!(edit, Edit::Delete | Edit::Replace) && items(json).is_empty() {
        return Ok(args[0].clone());
    }
    let result = edited(json, path, 0, edit, args.get(2).map_or(&Json::Null, Datum::as_jsonb))?;
    result.check_nesting(0).map(|()| result.into())
}

fn edited(json: &Json, path: &[Datum], level: usize, edit: Edit, new: &Json) -> Result<Json> {
    let (key, last) = match path.get(level) {
        None => return Ok(json.clone()),
        Some(Datum::Null) => bail!(NULL_VALUE_NOT_ALLOWED, "path element at position {} is null", level + 1),
        Some(key) => (key.as_str(), level + 1 == path.len()),
    };
    let creates = last && !matches!(edit, Edit::Delete | Edit::Replace);
    Ok(match json {
        Json::Object(members) => {
            let mut members = members.to_vec();
            match (members.iter().position(|member| member.0 == key), edit) {
                (Some(at), _) if !last => members[at].1 = edited(&members[at].1, path, level + 1, edit, new)?,
                (Some(at), Edit::Delete) => _ = members.remove(at),
                (Some(at), Edit::Replace | Edit::Set) => members[at].1 = new.clone(),
                (Some(_), _) => {
                    let hint = "Try using the function jsonb_set to replace key value.";
                    return Err(error!(INVALID_PARAMETER_VALUE, "cannot replace existing key").hint(hint));
                }
                (None, _) => members.extend(creates.then(|| (key.into(), new.clone()))),
            }
            Json::object(members)
        }
        Json::Array(items) => {
            let Ok(index) = key.parse::<i32>() else {
                bail!(
                    INVALID_TEXT_REPRESENTATION,
                    "path element at position {} is not an integer: \"{key}\"",
                    level + 1
                );
            };
            let mut items = items.to_vec();
            match (array_offset(index.into(), items.len()), edit) {
                (Some(at), _) if !last => items[at] = edited(&items[at], path, level + 1, edit, new)?,
                (Some(at), Edit::Delete) => _ = items.remove(at),
                (Some(at), Edit::Replace | Edit::Set) => items[at] = new.clone(),
                (Some(at), _) => items.insert(at + usize::from(edit == Edit::InsertAfter), new.clone()),
                (None, _) if creates => items.insert(if index < 0 { 0 } else { items.len() }, new.clone()),
                (None, _) => {}
            }
            Json::Array(items.into())
        }
        _ => json.clone(),
    })
}

fn set_lax(args: &[Datum], _: &Call) -> Result<Datum> {
    let (Some(_), Some(_), Some(creates)) = (args[0].non_null(), args[1].non_null(), args[3].non_null()) else {
        return Ok(Datum::Null);
    };
    let set = if creates.is_true() { Edit::Set } else { Edit::Replace };
    match args[4].non_null().map(Datum::as_str) {
        Some(_) if !args[2].is_null() => edit(args, set),
        Some("use_json_null") => edit(&args[..2], set),
        Some("delete_key") => edit(&args[..2], Edit::Delete),
        Some("return_target") => Ok(args[0].clone()),
        Some("raise_exception") => Err(error!(NULL_VALUE_NOT_ALLOWED, "JSON value must not be null")
            .detail("Exception was raised because null_value_treatment is \"raise_exception\".")
            .hint(
                "To avoid, either change the null_value_treatment argument or ensure that an SQL NULL is not passed.",
            )),
        _ => bail!(
            INVALID_PARAMETER_VALUE,
            "null_value_treatment must be \"delete_key\", \"return_target\", \"use_json_null\", or \"raise_exception\""
        ),
    }
}

fn pretty(args: &[Datum], _: &Call) -> Result<Datum> {
    let mut text = String::new();
    args[0].as_jsonb().write(Some(0), &mut text);
    Ok(text.into())
}

/// Returns the value after `json[a][b] = new`. What is missing on the way is made: an array if its key is a number.
pub fn with_jsonb_element(json: &Datum, keys: &[Datum], new: &Datum) -> Result<Datum> {
    let text = |key: &Datum| match key {
        Datum::Null => bail!(NULL_VALUE_NOT_ALLOWED, "jsonb subscript in assignment must not be null"),
        Datum::Int(index) => Ok(index.to_string()),
        _ => Ok(key.as_str().into()),
    };
    let empty = if let [Datum::Int(_), ..] = keys { Json::Array([].into()) } else { Json::object(Vec::new()) };
    let (json, new) =
        (json.non_null().map_or(&empty, Datum::as_jsonb), new.non_null().map_or(&Json::Null, Datum::as_jsonb));
    new.check_nesting(keys.len())?;
    crate::json::check_depth(keys.len())?;
    assigned(Some(json), &keys.iter().map(text).collect::<Result<Vec<_>>>()?, 0, new).map(Datum::from)
}

fn assigned(json: Option<&Json>, keys: &[String], level: usize, new: &Json) -> Result<Json> {
    let Some(key) = keys.get(level) else { return Ok(new.clone()) };
    let (position, index) = (level + 1, key.parse::<i32>().ok());
    let (mut items, at) = match (json, index) {
        (Some(Json::Object(_)), _) | (None, None) => {
            let mut members = if let Some(Json::Object(members)) = json { members.to_vec() } else { Vec::new() };
            members.push((key.into(), assigned(json.and_then(|it| it.get(key)), keys, level + 1, new)?));
            return Ok(Json::object(members));
        }
        (None, Some(index)) => (Vec::new(), index.max(0) as usize),
        (Some(Json::Array(items)), Some(index @ 0..)) => (items.to_vec(), index as usize),
        (Some(Json::Array(items)), Some(index)) => match array_offset(index.into(), items.len()) {
            Some(at) => (items.to_vec(), at),
            None => bail!(INVALID_PARAMETER_VALUE, "path element at position {position} is out of range: {index}"),
        },
        (Some(Json::Array(_)), None) => {
            bail!(INVALID_TEXT_REPRESENTATION, "path element at position {position} is not an integer: \"{key}\"")
        }
        (Some(_), _) => {
            let detail = "The path assumes key is a composite object, but it is a scalar value.";
            return Err(error!(INVALID_PARAMETER_VALUE, "cannot replace existing key").detail(detail));
        }
    };
    let item = assigned(items.get(at), keys, level + 1, new)?;
    crate::check_size(at * size_of::<Json>())?;
    tuplock_base::memory::admit(at * size_of::<Json>())?;
    items.resize(items.len().max(at + 1), Json::Null);
    items[at] = item;
    Ok(Json::Array(items.into()))
}
