//! The values of `vector` and `halfvec`. Both hold little-endian floats of single precision.

use half::f16;
use tuplock_base::{Error, Result, bail, error};
use tuplock_types::{BaseType, Datum, Env, Io, IoContext, Type, TypmodRules, float_rank, format_float, is_space, take};

use crate::members::{Types, put};

const MAX_DIMENSIONS: usize = 16_000;

pub const fn entry(ty: Type, name: &'static str) -> BaseType {
    BaseType {
        storage: b'e',
        sort_key: Some(sort_key),
        modifier: Some(&TypmodRules { check: check_modifier, require_fit: require_dimensions }),
        ..BaseType::new(ty, name, Io { input, output, receive, send })
    }
}

fn check_modifier(ty: Type, dimensions: i32) -> Result<()> {
    match usize::try_from(dimensions) {
        Ok(1..=MAX_DIMENSIONS) => Ok(()),
        Ok(1..) => bail!(INVALID_PARAMETER_VALUE, "dimensions for type {} cannot exceed {MAX_DIMENSIONS}", ty.name()),
        _ => bail!(INVALID_PARAMETER_VALUE, "dimensions for type {} must be at least 1", ty.name()),
    }
}

pub fn require_dimensions(vector: &Datum, expected: i32) -> Result<()> {
    match elements(vector).len() {
        found if found == expected as usize => Ok(()),
        found => bail!(DATA_EXCEPTION, "expected {expected} dimensions, not {found}"),
    }
}

pub fn elements(vector: &Datum) -> impl ExactSizeIterator<Item = f32> + Clone {
    vector.as_bytes().as_chunks().0.iter().map(|it| f32::from_le_bytes(*it))
}

pub fn sort_key(vector: &Datum) -> Datum {
    // A float4 fills no more than the first five bytes of a float8.
    elements(vector).flat_map(|it| float_rank(it.into()).to_be_bytes().into_iter().take(5)).collect::<Vec<_>>().into()
}

/// Returns the nearest number that the type can hold.
pub fn rounded(ty: Type, number: f32) -> f32 {
    if ty == Type::HALFVEC { f16::from_f32(number).to_f32() } else { number }
}

pub fn build(ty: Type, numbers: impl IntoIterator<Item = f32>) -> Result<Datum> {
    try_build(ty, numbers.into_iter().map(Ok))
}

pub fn try_build(ty: Type, numbers: impl Iterator<Item = Result<f32>>) -> Result<Datum> {
    let (name, mut bytes) = (ty.name(), Vec::new());
    for number in numbers {
        if bytes.len() == 4 * MAX_DIMENSIONS {
            bail!(PROGRAM_LIMIT_EXCEEDED, "{name} cannot have more than {MAX_DIMENSIONS} dimensions");
        }
        match number? {
            number if number.is_nan() => bail!(DATA_EXCEPTION, "NaN not allowed in {name}"),
            number if number.is_infinite() => bail!(DATA_EXCEPTION, "infinite value not allowed in {name}"),
            number if rounded(ty, number).is_infinite() => return Err(out_of_range(ty, &text_of(number))),
            number => bytes.extend(rounded(ty, number).to_le_bytes()),
        }
    }
    if bytes.is_empty() {
        bail!(DATA_EXCEPTION, "{name} must have at least 1 dimension");
    }
    Ok(bytes.into())
}

fn out_of_range(ty: Type, number: &str) -> Error {
    error!(NUMERIC_VALUE_OUT_OF_RANGE, "\"{number}\" is out of range for type {}", ty.name())
}

fn text_of(number: f32) -> String {
    format_float(number.into(), Type::FLOAT4, 1)
}

pub fn from_array(array: &Datum, to: Type, _: &dyn Env) -> Result<Datum> {
    if array.as_array().dimensions().len() > 1 {
        bail!(DATA_EXCEPTION, "array must be 1-D");
    }
    let number = |value: &Datum| match value {
        Datum::Null => bail!(NULL_VALUE_NOT_ALLOWED, "array must not contain nulls"),
        Datum::Int(number) => Ok(*number as f32),
        Datum::Numeric(number) => Ok(number.to_f64() as f32),
        _ => Ok(value.as_float() as f32),
    };
    try_build(to, array.as_array().values().iter().map(number))
}

fn input(text: &str, cx: &IoContext) -> Result<Datum> {
    let invalid = || error!(INVALID_TEXT_REPRESENTATION, "invalid input syntax for type {}: \"{text}\"", cx.ty.name());
    let Some(rest) = text.trim_matches(is_space).strip_prefix('[') else {
        return Err(invalid().detail("Vector contents must start with \"[\"."));
    };
    let (list, junk) = rest.split_once(']').map_or((rest, None), |(list, junk)| (list, Some(junk)));
    let is_empty = junk.is_some() && list.chars().all(is_space);
    let numbers = list.split(',').filter(|_| !is_empty).map(|it| {
        match (it.trim_matches(is_space), it.trim_matches(is_space).parse()) {
            (text, Ok(number)) if rounded(cx.ty, number).is_infinite() && !text.contains(['i', 'I']) => {
                Err(out_of_range(cx.ty, text))
            }
            (_, number) => number.map_err(|_| invalid()),
        }
    });
    let vector = try_build(cx.ty, numbers)?;
    match junk {
        Some("") => Ok(vector),
        Some(_) => Err(invalid().detail("Junk after closing right brace.")),
        None => Err(invalid()),
    }
}

fn output(vector: &Datum, _: &IoContext, out: &mut Vec<u8>) -> Result<()> {
    put(out, format!("[{}]", elements(vector).map(text_of).collect::<Vec<_>>().join(",")))
}

fn receive(bytes: &mut &[u8], cx: &IoContext) -> Result<Datum> {
    let (dimensions, unused) = (i16::from_be_bytes(take(bytes)?), i16::from_be_bytes(take(bytes)?));
    if unused != 0 {
        bail!(DATA_EXCEPTION, "expected unused to be 0, not {unused}");
    }
    let number = |_| match cx.ty {
        Type::HALFVEC => take(bytes).map(|it| f16::from_be_bytes(it).to_f32()),
        _ => take(bytes).map(f32::from_be_bytes),
    };
    try_build(cx.ty, (0..dimensions).map(number))
}

fn send(vector: &Datum, cx: &IoContext, out: &mut Vec<u8>) -> Result<()> {
    out.extend([(elements(vector).len() as i16).to_be_bytes(), [0; 2]].concat());
    elements(vector).try_for_each(|number| match cx.ty {
        Type::HALFVEC => put(out, f16::from_f32(number).to_be_bytes()),
        _ => put(out, number.to_be_bytes()),
    })
}
