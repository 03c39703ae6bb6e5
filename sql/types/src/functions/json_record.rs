//! Makes rows from JSON objects: `json_populate_record`, `json_to_record` and their kin.
//!
//! Where a call stands in `FROM`, it gets one more argument: a row of nulls, which says what the columns are.

use std::sync::Arc;

use tuplock_base::{Result, bail, error};

use super::json::{kind, parts, present};
use super::rows;
use crate::{Array, Builtin, Call, Datum, Env, Field, Record, Rows, Type};

pub const FUNCTIONS: &[Builtin] = functions! {
    "json_populate_record"(ANYELEMENT, JSON, BOOL) -> ANYELEMENT .called_on_null().stable().defaults(&["false"]) =
        populate_record;
    "jsonb_populate_record"(ANYELEMENT, JSONB) -> ANYELEMENT .called_on_null().stable() = populate_record;
};

pub const SET_FUNCTIONS: &[Builtin] = set_functions! {
    "json_populate_recordset"(ANYELEMENT, JSON, BOOL) -> ANYELEMENT .called_on_null().stable().defaults(&["false"]) =
        |a, call| Model::of(a, call, "populate_recordset")?.rows(&a[1]);
    "jsonb_populate_recordset"(ANYELEMENT, JSONB) -> ANYELEMENT .called_on_null().stable() =
        |a, call| Model::of(a, call, "populate_recordset")?.rows(&a[1]);
    "json_to_record"(JSON) -> RECORD .called_on_null().stable() = to_record;
    "jsonb_to_record"(JSONB) -> RECORD .called_on_null().stable() = to_record;
    "json_to_recordset"(JSON) -> RECORD .called_on_null().stable() = |a, call| Model::of(a, call, "to_recordset")?.rows(&a[0]);
    "jsonb_to_recordset"(JSONB) -> RECORD .called_on_null().stable() = |a, call| Model::of(a, call, "to_recordset")?.rows(&a[0]);
};

/// The shape of the rows that one call builds.
struct Model<'a> {
    function: String,
    fields: Arc<[Field]>,
    /// This row supplies the values of the fields that an object lacks.
    base: &'a Datum,
    env: &'a dyn Env,
}

pub fn populate_record(args: &[Datum], call: &Call) -> Result<Datum> {
    let model = Model::of(args, call, "populate_record")?;
    if args[1].is_null() { Ok(args[0].clone()) } else { model.row(&args[1]) }
}

fn to_record(args: &[Datum], call: &Call) -> Result<Rows> {
    rows([if args[0].is_null() { Datum::Null } else { Model::of(args, call, "to_record")?.row(&args[0])? }])
}

impl<'a> Model<'a> {
    fn of(args: &'a [Datum], call: &Call<'a>, verb: &str) -> Result<Model<'a>> {
        let has_base = call.args.len() > 1;
        let function = format!("{}_{verb}", call.args[usize::from(has_base)]);
        let (ty, base) = if has_base { (call.args[0].base(), &args[0]) } else { (Type::RECORD, &Datum::Null) };
        let fields = match (base, args.get(call.args.len())) {
            _ if ty.is_composite() => call.env.fields(ty)?,
            _ if ty != Type::RECORD => bail!(DATATYPE_MISMATCH, "first argument of {function} must be a row type"),
            (Datum::Record(model), _) | (_, Some(Datum::Record(model))) => model.fields().into(),
            _ => {
                let hint = "Provide a non-null record argument, or call the function in the FROM clause using a column \
                    definition list.";
                let error = error!(FEATURE_NOT_SUPPORTED, "could not determine row type for result of {function}");
                return Err(error.hint(hint));
            }
        };
        Ok(Model { function, fields, base, env: call.env })
    }

    fn rows(&self, json: &Datum) -> Result<Rows> {
        let function = &self.function;
        match (json.non_null().map(kind), json) {
            (None, _) => return rows([]),
            (Some("array"), _) => {}
            (_, Datum::Jsonb(_)) => bail!(INVALID_PARAMETER_VALUE, "cannot call {function} on a non-array"),
            (Some("object"), _) => bail!(INVALID_PARAMETER_VALUE, "cannot call {function} on an object"),
            _ => bail!(INVALID_PARAMETER_VALUE, "cannot call {function} on a scalar"),
        }
        let row = |(_, item): (_, Datum)| match kind(&item) {
            "object" => self.row(&item),
            _ => bail!(INVALID_PARAMETER_VALUE, "argument of {function} must be an array of objects"),
        };
        rows(parts(json)?.into_iter().map(row).collect::<Result<Vec<_>>>()?)
    }

    fn row(&self, json: &Datum) -> Result<Datum> {
        record(json, self.fields.clone(), self.base, self.env)
    }
}

fn record(json: &Datum, fields: Arc<[Field]>, base: &Datum, env: &dyn Env) -> Result<Datum> {
    match kind(json) {
        "object" => {}
        "array" => bail!(INVALID_PARAMETER_VALUE, "cannot call populate_composite on an array"),
        _ => bail!(INVALID_PARAMETER_VALUE, "cannot call populate_composite on a scalar"),
    }
    let members = parts(json)?;
    let values = fields.iter().enumerate().map(|(position, field)| {
        let old = base.non_null().and_then(|base| base.as_record().values().get(position)).unwrap_or(&Datum::Null);
        match members.iter().rfind(|member| member.0 == field.name) {
            Some((_, member)) => value(member, field, old, env),
            None => Ok(old.clone()),
        }
    });
    let values = values.collect::<Result<_>>()?;
    Ok(Record::new(fields, values)?.into())
}

pub fn value(json: &Datum, field: &Field, old: &Datum, env: &dyn Env) -> Result<Datum> {
    let ty = field.ty.base();
    let text = match (kind(json), ty.element()) {
        ("null", _) => return Ok(Datum::Null),
        _ if matches!(ty, Type::JSON | Type::JSONB) => match json {
            Datum::Jsonb(json) => json.to_string().into(),
            _ => json.clone(),
        },
        ("string", _) => present(json.clone(), Type::TEXT)?,
        (_, Some(element)) => return array(json, &Field { ty: element, ..field.clone() }, env),
        _ if ty.is_composite() => return record(json, env.fields(ty)?, old, env),
        _ => present(json.clone(), Type::TEXT)?,
    };
    field.ty.input_with_typmod(text.as_str(), field.typmod, env)
}

/// Builds an array with as many dimensions as its first element is deep.
fn array(json: &Datum, element: &Field, env: &dyn Env) -> Result<Datum> {
    if kind(json) != "array" {
        let hint = format!("See the value of key \"{}\".", element.name);
        return Err(error!(INVALID_TEXT_REPRESENTATION, "expected JSON array").hint(hint));
    }
    let items = parts(json)?;
    if items.first().is_none_or(|first| kind(&first.1) != "array") {
        let values = items.iter().map(|item| value(&item.1, element, &Datum::Null, env));
        return Ok(Array::new(element.ty, values.collect::<Result<Vec<_>>>()?).into());
    }
    let inner = items.iter().map(|item| array(&item.1, element, env)).collect::<Result<Vec<_>>>()?;
    Array::nest(element.ty, &inner).map(Datum::from).map_err(|_| {
        error!(INVALID_TEXT_REPRESENTATION, "malformed JSON array")
            .detail("Multidimensional arrays must have sub-arrays with matching dimensions.")
    })
}
