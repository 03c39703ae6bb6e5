//! The functions of SQL/JSON, such as `JSON_OBJECT` and `JSON_VALUE`.

use rustc_hash::FxHashSet;
use tuplock_base::{Error, Result, SqlState, bail, error};
use tuplock_syntax::ast::{JsonBehavior, JsonForm, JsonKind, JsonWanted};

use super::json::{build_array, build_object, kind, parts, present};
use super::json_record;
use crate::json::{parse, path, write};
use crate::{Call, Datum, Field, Json, Type, Typmod, utf8};

/// Computes a form whose result has this typmod.
pub fn sql_json(form: JsonForm, args: &[Datum], call: &Call, typmod: Typmod) -> Result<Datum> {
    let building = Call { result: Type::JSON, ..*call };
    let built = match form {
        JsonForm::Object { absent_on_null, unique } => object(args, call, absent_on_null, unique)?,
        JsonForm::Array { absent_on_null } => {
            let (values, types) = kept(args, call, 1, absent_on_null);
            build_array(&values, &Call { args: &types, ..building })?
        }
        _ if args[0].is_null() => return Ok(Datum::Null),
        JsonForm::Scalar => {
            let mut text = String::new();
            write::value(&args[0], call.args[0], call.env, &mut text).map(|()| text.into())?
        }
        JsonForm::Parse { unique: true } if has_repeated_keys(&document(args, call)?)? => return Err(repeated_key()),
        JsonForm::Parse { .. } | JsonForm::Serialize | JsonForm::Aggregate(_) => document(args, call)?,
        JsonForm::Is { kind, unique } => return is_json(document(args, call), kind, unique).map(Datum::from),
        JsonForm::Path { wanted, on_empty, on_error } => {
            return follow(args, call, typmod, wanted, [on_empty, on_error].map(|it| it == JsonBehavior::Error));
        }
    };
    converted(built.as_str(), call, typmod)
}

fn converted(text: &str, call: &Call, typmod: Typmod) -> Result<Datum> {
    match call.result.base() {
        Type::BYTEA => Ok(text.as_bytes().to_vec().into()),
        _ => call.result.input_with_typmod(text, typmod, call.env),
    }
}

/// Returns the first argument as `json`.
fn document(args: &[Datum], call: &Call) -> Result<Datum> {
    let text = match call.args[0].base() {
        Type::BYTEA => utf8(args[0].as_bytes())?.into(),
        ty => ty.to_text(&args[0], call.env)?,
    };
    parse::check(&text).map(|()| text.into())
}

/// Returns the arguments and their types. `drops_nulls` leaves out each group of `width` that ends in a null.
fn kept(args: &[Datum], call: &Call, width: usize, drops_nulls: bool) -> (Vec<Datum>, Vec<Type>) {
    let is_kept = |index: &usize| !(drops_nulls && args[index / width * width + width - 1].is_null());
    (0..args.len()).filter(is_kept).map(|index| (args[index].clone(), call.args[index])).unzip()
}

fn object(args: &[Datum], call: &Call, absent_on_null: bool, unique: bool) -> Result<Datum> {
    let building = Call { result: Type::JSON, ..*call };
    let mut seen = SeenKeys::default();
    for (key, ty) in args.iter().zip(call.args).step_by(2) {
        if key.is_null() {
            // This fails in the words of the result's type.
            build_object(args, if call.result == Type::JSONB { call } else { &building })?;
        } else if unique {
            seen.add(key, *ty, call)?;
        }
    }
    let (values, types) = kept(args, call, 2, absent_on_null);
    build_object(&values, &Call { args: &types, ..building })
}

/// The keys of an object that must not repeat one.
#[derive(Default)]
pub struct SeenKeys(FxHashSet<String>);

impl SeenKeys {
    pub fn add(&mut self, key: &Datum, ty: Type, call: &Call) -> Result<()> {
        let mut text = String::new();
        write::key(key, ty, call, &mut text)?;
        match self.0.replace(text) {
            Some(_) if call.result == Type::JSONB => Err(repeated_key()),
            Some(key) => bail!(DUPLICATE_JSON_OBJECT_KEY_VALUE, "duplicate JSON object key value: {key}"),
            None => Ok(()),
        }
    }
}

fn repeated_key() -> Error {
    error!(DUPLICATE_JSON_OBJECT_KEY_VALUE, "duplicate JSON object key value")
}

fn has_repeated_keys(json: &Datum) -> Result<bool> {
    let (is_object, mut seen) = (kind(json) == "object", FxHashSet::default());
    if is_object || kind(json) == "array" {
        for (key, part) in parts(json)? {
            if is_object && !seen.insert(key) || has_repeated_keys(&part)? {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

fn is_json(document: Result<Datum>, wanted: JsonKind, unique: bool) -> Result<bool> {
    let document = match document {
        Err(error) if error.code == SqlState::INVALID_TEXT_REPRESENTATION => return Ok(false),
        document => document?,
    };
    let found = match kind(&document) {
        "object" => JsonKind::Object,
        "array" => JsonKind::Array,
        _ => JsonKind::Scalar,
    };
    Ok([JsonKind::Value, found].contains(&wanted) && !(unique && has_repeated_keys(&document)?))
}

/// `raises` says whether finding nothing is an error, and whether an error is passed on.
fn follow(args: &[Datum], call: &Call, typmod: Typmod, wanted: JsonWanted, raises: [bool; 2]) -> Result<Datum> {
    if args[1].is_null() {
        return Ok(Datum::Null);
    }
    let root = if let Datum::Jsonb(_) = args[0] {
        args[0].clone()
    } else {
        parse::tree(document(args, call)?.as_str())?.into()
    };
    let variables = build_object(&args[4..], &Call { args: &call.args[4..], result: Type::JSONB, ..*call })?;
    let found = path::query(&[root, args[1].clone(), variables, false.into()], call);
    let outcome = match found {
        Ok(items) if wanted == JsonWanted::Existence => Ok((!items.is_empty()).into()),
        Ok(items) if items.is_empty() && raises[0] => {
            bail!(NO_SQL_JSON_ITEM, "no SQL/JSON item found for specified path")
        }
        Ok(items) if items.is_empty() => return Ok(args[2].clone()),
        Ok(items) if wanted == JsonWanted::Scalar => scalar(&items, call, typmod),
        Ok(items) => item(items, wanted, call, typmod),
        Err(error) => Err(error),
    };
    match outcome {
        Err(error) if !raises[1] && error.code.as_str().starts_with("22") => Ok(args[3].clone()),
        outcome => outcome,
    }
}

fn scalar(items: &[Json], call: &Call, typmod: Typmod) -> Result<Datum> {
    const PROBLEM: &str = "JSON path expression in JSON_VALUE must return single scalar item";
    let text = match items {
        [Json::Null] => return Ok(Datum::Null),
        [only] if !only.is_scalar() => bail!(SQL_JSON_SCALAR_REQUIRED, "{PROBLEM}"),
        [only] if matches!(call.result.base(), Type::JSON | Type::JSONB) => only.to_string().into(),
        [Json::Bool(truth)] => Datum::text(if *truth { "t" } else { "f" }),
        [only] => present(only.clone().into(), Type::TEXT)?,
        _ => bail!(MORE_THAN_ONE_SQL_JSON_ITEM, "{PROBLEM}"),
    };
    call.result.input_with_typmod(text.as_str(), typmod, call.env)
}

fn item(items: Vec<Json>, wanted: JsonWanted, call: &Call, typmod: Typmod) -> Result<Datum> {
    let item = match (&items[..], wanted) {
        (_, JsonWanted::Wrapped) | ([_, _, ..], JsonWanted::WrappedIfSeveral) => Json::Array(items.into()),
        ([Json::String(text)], JsonWanted::Unquoted) => return converted(text, call, typmod),
        ([only], _) => only.clone(),
        _ => {
            let problem = "JSON path expression in JSON_QUERY must return single item when no wrapper is requested";
            let hint = "Use the WITH WRAPPER clause to wrap SQL/JSON items into an array.";
            return Err(error!(MORE_THAN_ONE_SQL_JSON_ITEM, "{problem}").hint(hint));
        }
    };
    item.check_nesting(0)?;
    let ty = call.result.base();
    if !item.is_scalar() && (ty.is_composite() || ty.element().is_some()) {
        return json_record::value(
            &item.into(),
            &Field { typmod, ..Field::new("", call.result) },
            &Datum::Null,
            call.env,
        );
    }
    converted(&item.to_string(), call, typmod)
}
