//! Row values. The type `record` says nothing of their fields, so each value carries them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;
use tuplock_base::{Result, bail};

use crate::datum::check_size;
use crate::io::{Context, Io, is_space, put};
use crate::{Datum, Type};

/// Values are compared, printed and dropped recursively, so their nesting has a bound.
const MAX_DEPTH: u8 = 64;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    pub name: SmolStr,
    pub ty: Type,
}

impl Field {
    pub fn new(name: &str, ty: Type) -> Field {
        Field { name: name.into(), ty }
    }

    /// The fields of `ROW(...)`: f1, f2 and so on.
    pub fn numbered(types: impl IntoIterator<Item = Type>) -> Arc<[Field]> {
        types.into_iter().enumerate().map(|(index, ty)| Field::new(&format!("f{}", index + 1), ty)).collect()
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
        Datum::Array(array) if array.element() == Type::RECORD => depth(array.values()),
        _ => 0,
    });
    depths.max().unwrap_or(0)
}

pub(crate) const IO: Io = Io { input: |_, _| refuse_input(), output, receive: |_, _| refuse_input(), send };

fn refuse_input() -> Result<Datum> {
    bail!(FEATURE_NOT_SUPPORTED, "input of anonymous composite types is not implemented")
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
        let quoted = text.is_empty() || text.iter().any(|&byte| b"\"\\(),".contains(&byte) || is_space(byte.into()));
        out.extend(quoted.then_some(b'"'));
        for &byte in &text {
            out.extend(matches!(byte, b'"' | b'\\').then_some(byte));
            out.push(byte);
        }
        out.extend(quoted.then_some(b'"'));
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
