//! Conversions between an hstore and arrays, rows and JSON.

use tuplock_base::{Error, Result, bail, error};
use tuplock_types::{Array, Call, Datum, Dimension, Env, Record, Type};

use super::pairs::{build, find, read};

pub fn null_key() -> Error {
    error!(NULL_VALUE_NOT_ALLOWED, "null value not allowed for hstore key")
}

fn wrong_subscripts() -> Error {
    error!(ARRAY_SUBSCRIPT_ERROR, "wrong number of array subscripts")
}

fn from_datums<'a>(pairs: impl Iterator<Item = (&'a Datum, &'a Datum)>) -> Result<Datum> {
    let text = |value: &'a Datum| value.non_null().map(Datum::as_str);
    build(pairs.map(|(key, value)| Ok((text(key).ok_or_else(null_key)?, text(value)))).collect::<Result<_>>()?)
}

pub fn from_pair(args: &[Datum], _: &Call) -> Result<Datum> {
    if args[0].is_null() { Ok(Datum::Null) } else { from_datums([(&args[0], &args[1])].into_iter()) }
}

pub fn from_array(array: &Datum) -> Result<Datum> {
    match array.as_array().dimensions() {
        [only] if only.length % 2 == 1 => bail!(ARRAY_SUBSCRIPT_ERROR, "array must have even number of elements"),
        [_, columns] if columns.length != 2 => bail!(ARRAY_SUBSCRIPT_ERROR, "array must have two columns"),
        [_, _, _, ..] => Err(wrong_subscripts()),
        _ => from_datums(array.as_array().values().as_chunks().0.iter().map(|[key, value]| (key, value))),
    }
}

pub fn from_arrays(args: &[Datum], _: &Call) -> Result<Datum> {
    let Some(keys) = args[0].non_null().map(Datum::as_array) else { return Ok(Datum::Null) };
    let values = args[1].non_null().map(Datum::as_array);
    if [keys].into_iter().chain(values).any(|it| it.dimensions().len() > 1) {
        return Err(wrong_subscripts());
    }
    if values.is_some_and(|it| it.dimensions() != keys.dimensions()) {
        bail!(ARRAY_SUBSCRIPT_ERROR, "arrays must have same bounds");
    }
    let value = |index: usize| values.map_or(&Datum::Null, |it| &it.values()[index]);
    from_datums(keys.values().iter().enumerate().map(|(index, key)| (key, value(index))))
}

pub fn flattened(hstore: &Datum) -> Vec<Datum> {
    read(hstore).into_iter().flat_map(|(key, value)| [key.into(), value.into()]).collect()
}

pub fn to_matrix(args: &[Datum], _: &Call) -> Result<Datum> {
    let values = flattened(&args[0]);
    let dimensions = [values.len() as i32 / 2, 2].map(|length| Dimension { lower: 1, length });
    Ok(Array::shaped(Type::TEXT, &dimensions, values)?.into())
}

/// Returns the first argument, or a row of nulls if that is null.
fn row(args: &[Datum], call: &Call) -> Result<Record> {
    // Only the type knows the modifiers of the fields.
    let fields = call.args[0].base().is_composite().then(|| call.env.fields(call.args[0].base())).transpose()?;
    match (&args[0], fields) {
        (Datum::Record(row), None) => Ok((**row).clone()),
        (_, None) => Err(Error::unsupported("hstore's functions on a null record")),
        (row, Some(fields)) => {
            let value = |at| row.non_null().and_then(|it| it.as_record().values().get(at).cloned()).into();
            Record::new(fields.clone(), (0..fields.len()).map(value).collect())
        }
    }
}

pub fn from_record(args: &[Datum], call: &Call) -> Result<Datum> {
    let row = row(args, call)?;
    let text = |(field, value): (&tuplock_types::Field, &Datum)| {
        value.non_null().map(|it| field.ty.to_text(it, call.env)).transpose()
    };
    let texts = row.fields().iter().zip(row.values()).map(text).collect::<Result<Vec<_>>>()?;
    build(row.fields().iter().zip(&texts).map(|(field, text)| (field.name.as_str(), text.as_deref())).collect())
}

pub fn populate_record(args: &[Datum], call: &Call) -> Result<Datum> {
    if !call.args[0].is_row() {
        bail!(DATATYPE_MISMATCH, "first argument must be a rowtype");
    }
    let Some(pairs) = args[1].non_null().map(read) else { return Ok(args[0].clone()) };
    let row = row(args, call)?;
    let values = row.fields().iter().zip(row.values()).map(|(field, old)| match find(&pairs, &field.name) {
        Some((_, Some(text))) => field.ty.input_with_typmod(text, field.typmod, call.env),
        Some(_) => Ok(Datum::Null),
        None => Ok(old.clone()),
    });
    Ok(Record::new(row.fields().into(), values.collect::<Result<_>>()?)?.into())
}

/// How values are written in JSON.
#[derive(Clone, Copy, PartialEq)]
pub enum Json {
    Strings,
    /// `t`, `f` and numbers lose their quotes.
    Loose,
}

impl Json {
    pub fn write(self, hstore: &Datum, ty: Type, env: &dyn Env) -> Result<Datum> {
        let quoted = |text: &str| tuplock_types::Json::String(text.into()).to_string();
        let is_number = |text: &str| {
            text.chars().all(|c| c.is_ascii_digit() || "+-.eE".contains(c)) && Type::JSON.input(text, env).is_ok()
        };
        let value = |value| match (self, value) {
            (_, None) => "null".into(),
            (Json::Loose, Some("t")) => "true".into(),
            (Json::Loose, Some("f")) => "false".into(),
            (Json::Loose, Some(text)) if is_number(text) => text.into(),
            (_, Some(text)) => quoted(text),
        };
        let members: Vec<_> = read(hstore).into_iter().map(|it| format!("{}: {}", quoted(it.0), value(it.1))).collect();
        ty.input(&format!("{{{}}}", members.join(", ")), env)
    }
}
