//! Row values, of a composite type or of `record`. The latter says nothing of their fields, so each value carries them.

use std::sync::Arc;

use smol_str::SmolStr;
use tuplock_base::{Oid, Result, bail, error};

use crate::datum::check_size;
use crate::io::{Context, Io, is_space, put, take};
use crate::{Cast, Coercion, Datum, Env, Type, Typmod};

/// Values are compared, printed and dropped recursively, so their nesting has a bound.
const MAX_DEPTH: u8 = 64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: SmolStr,
    pub ty: Type,
    /// The typmod is used only to make values. A stored row does not keep it.
    pub typmod: Typmod,
}

impl Field {
    pub fn new(name: &str, ty: Type) -> Field {
        Field { name: name.into(), ty, typmod: Typmod::NONE }
    }

    /// The fields of `ROW(...)`: f1, f2 and so on.
    pub fn numbered(types: impl IntoIterator<Item = Type>) -> Arc<[Field]> {
        types.into_iter().enumerate().map(|(index, ty)| Field::new(&format!("f{}", index + 1), ty)).collect()
    }

    /// The casts that make values of these types into the fields of the composite type `to`.
    pub fn casts(types: &[Type], fields: &[Field], to: Type, coercion: Coercion) -> Result<Vec<Cast>> {
        let refused = |detail: String| error!(CANNOT_COERCE, "cannot cast type record to {to}").detail(detail);
        let casts = (1..).zip(types).zip(fields).map(|((number, from), field)| {
            Cast::find(*from, field.ty, coercion)
                .ok_or_else(|| refused(format!("Cannot cast type {from} to {} in column {number}.", field.ty)))
        });
        let casts = casts.collect::<Result<_>>()?;
        if types.len() != fields.len() {
            return Err(refused(format!(
                "Input has too {} columns.",
                if types.len() < fields.len() { "few" } else { "many" }
            )));
        }
        Ok(casts)
    }
}

#[derive(Clone, Debug)]
pub struct Record {
    fields: Arc<[Field]>,
    values: Vec<Datum>,
    depth: u8,
}

impl Record {
    /// Takes one value for each field. Fails if records nest too deeply.
    pub fn new(fields: Arc<[Field]>, values: Vec<Datum>) -> Result<Record> {
        debug_assert_eq!(fields.len(), values.len());
        let depth = depth(&values) + 1;
        if depth > MAX_DEPTH {
            bail!(STATEMENT_TOO_COMPLEX, "stack depth limit exceeded");
        }
        Ok(Record { fields, values, depth })
    }

    /// The values must nest as deeply as its own.
    pub(crate) fn with_values(&self, values: Vec<Datum>) -> Record {
        Record { fields: self.fields.clone(), values, depth: self.depth }
    }

    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    pub fn values(&self) -> &[Datum] {
        &self.values
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (&Field, &Datum)> {
        self.fields.iter().zip(&self.values)
    }
}

fn depth(values: &[Datum]) -> u8 {
    let depths = values.iter().map(|value| match value {
        Datum::Record(record) => record.depth,
        Datum::Array(array) if array.element().innermost().is_row() => depth(array.values()),
        _ => 0,
    });
    depths.max().unwrap_or(0)
}

pub(crate) const IO: Io = Io { input, output, receive, send };

fn fields_to_read(cx: &Context) -> Result<Arc<[Field]>> {
    if cx.ty == Type::RECORD {
        bail!(FEATURE_NOT_SUPPORTED, "input of anonymous composite types is not implemented");
    }
    cx.env.fields(cx.ty)
}

fn input(text: &str, cx: &Context) -> Result<Datum> {
    let malformed =
        |detail: &str| error!(INVALID_TEXT_REPRESENTATION, "malformed record literal: \"{text}\"").detail(detail);
    let (fields, mut values) = (fields_to_read(cx)?, Vec::new());
    let mut rest =
        text.trim_start_matches(is_space).strip_prefix('(').ok_or_else(|| malformed("Missing left parenthesis."))?;
    for field in fields.iter() {
        if !values.is_empty() {
            rest = rest.strip_prefix(',').ok_or_else(|| malformed("Too few columns."))?;
        }
        let text = take_item(&mut rest, ",)").ok_or_else(|| malformed("Unexpected end of input."))?;
        values.push(text.map_or(Ok(Datum::Null), |text| field.ty.input_with_typmod(&text, field.typmod, cx.env))?);
    }
    match rest.strip_prefix(')') {
        None => Err(malformed("Too many columns.")),
        Some(rest) if !rest.chars().all(is_space) => Err(malformed("Junk after right parenthesis.")),
        Some(_) => Ok(Record::new(fields, values)?.into()),
    }
}

/// Takes an item, which may be absent, from the front. Returns `None` if the text ends before one of `ends` comes.
pub(crate) fn take_item(rest: &mut &str, ends: &str) -> Option<Option<String>> {
    let (mut item, mut quoted, mut chars) = (None, false, rest.chars());
    loop {
        *rest = chars.as_str();
        let c = chars.next()?;
        if !quoted && ends.contains(c) {
            return Some(item);
        }
        let text: &mut String = item.get_or_insert_default();
        match c {
            '"' if !(quoted && chars.as_str().starts_with('"')) => quoted = !quoted,
            '"' | '\\' => text.push(chars.next()?),
            _ => text.push(c),
        }
    }
}

/// Writes an item, in quotes if it is empty or has a space or one of `special`.
pub(crate) fn put_item(text: &[u8], special: &[u8], out: &mut Vec<u8>) {
    let quoted = text.is_empty() || text.iter().any(|&byte| special.contains(&byte) || is_space(byte.into()));
    out.extend(quoted.then_some(b'"'));
    for &byte in text {
        out.extend(matches!(byte, b'"' | b'\\').then_some(byte));
        out.push(byte);
    }
    out.extend(quoted.then_some(b'"'));
}

fn receive(bytes: &mut &[u8], cx: &Context) -> Result<Datum> {
    let (fields, count) = (fields_to_read(cx)?, i32::from_be_bytes(take(bytes)?));
    if count as usize != fields.len() {
        bail!(DATATYPE_MISMATCH, "wrong number of columns: {count}, expected {}", fields.len());
    }
    let mut values = Vec::new();
    for (number, Field { ty, typmod, .. }) in (1..).zip(fields.iter()) {
        let (oid, length) = (Oid(u32::from_be_bytes(take(bytes)?)), i32::from_be_bytes(take(bytes)?));
        if oid != ty.oid() && oid < Oid::FIRST_USER && ty.is_builtin() {
            let (name, expected) = (Type::from_oid(oid).map_or("???".into(), |ty| ty.to_string()), ty.oid());
            bail!(
                DATATYPE_MISMATCH,
                "binary data has type {oid} ({name}) instead of expected {expected} ({ty}) in record column {number}"
            );
        }
        values.push(match usize::try_from(length).ok().and_then(|length| bytes.split_off(..length)) {
            _ if length == -1 => Datum::Null,
            None => bail!(INVALID_BINARY_REPRESENTATION, "insufficient data left in message"),
            Some(item) => ty.apply_typmod(ty.receive(item, cx.env)?, *typmod, Coercion::Assignment)?,
        });
    }
    Ok(Record::new(fields, values)?.into())
}

/// Casts a record to a composite type, field by field.
pub(crate) fn convert(value: &Datum, to: Type, env: &dyn Env) -> Result<Datum> {
    let (record, fields) = (value.as_record(), env.fields(to)?);
    let types: Vec<Type> = record.fields.iter().map(|field| field.ty).collect();
    let values = Field::casts(&types, &fields, to, Coercion::Assignment)?.into_iter().zip(&record.values).zip(&*fields);
    let values = values.map(|((cast, value), field)| {
        field.ty.apply_typmod(field.ty.fit_domain(cast.apply(value, env)?, env)?, field.typmod, Coercion::Assignment)
    });
    let values = values.collect::<Result<_>>()?;
    Ok(Record::new(fields, values)?.into())
}

/// Casts the row of a table to the row type of its parent, whose columns it has under the same names.
pub(crate) fn narrow(value: &Datum, to: Type, env: &dyn Env) -> Result<Datum> {
    let (record, fields) = (value.as_record(), env.fields(to)?);
    let own = |field: &Field| record.entries().find(|it| it.0.name == field.name && it.0.ty == field.ty);
    let values = fields.iter().map(|field| own(field).map_or(Datum::Null, |it| it.1.clone())).collect();
    Ok(Record::new(fields, values)?.into())
}

fn output(value: &Datum, cx: &Context, out: &mut Vec<u8>) -> Result<()> {
    let start = out.len();
    let mut text = Vec::new();
    out.push(b'(');
    for (index, (field, value)) in value.as_record().entries().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        if value.is_null() {
            continue;
        }
        text.clear();
        field.ty.output(value, cx.env, &mut text)?;
        check_size(out.len() - start + 2 * text.len())?;
        put_item(&text, b"\"\\(),", out);
    }
    put(out, ")")
}

fn send(value: &Datum, cx: &Context, out: &mut Vec<u8>) -> Result<()> {
    let record = value.as_record();
    out.extend((record.values.len() as i32).to_be_bytes());
    for (field, value) in record.entries() {
        out.extend(field.ty.oid().0.to_be_bytes());
        field.ty.send_with_length(value, cx.env, out)?;
    }
    Ok(())
}
