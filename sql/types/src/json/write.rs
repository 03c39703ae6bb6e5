//! Writes SQL values as JSON text.

use tuplock_base::{Result, bail};

use crate::datetime::iso_8601;
use crate::datum::check_size;
use crate::{Call, Cast, CastRule, Coercion, Datum, Env, Type};

pub fn string(text: &str, out: &mut String) {
    out.push('"');
    for c in text.chars() {
        match "\"\\\u{8}\u{c}\n\r\t".find(c) {
            Some(index) => out.extend(['\\', b"\"\\bfnrt"[index].into()]),
            None if c < ' ' => out.push_str(&format!("\\u{:04x}", c as u8)),
            None => out.push(c),
        }
    }
    out.push('"');
}

pub fn value(datum: &Datum, ty: Type, env: &dyn Env, out: &mut String) -> Result<()> {
    check_size(out.len())?;
    let ty = ty.base();
    match (datum, ty) {
        (Datum::Null, _) => out.push_str("null"),
        (Datum::Bool(value), _) => out.push_str(if *value { "true" } else { "false" }),
        (_, Type::JSON | Type::JSONB) => out.push_str(&ty.to_text(datum, env)?),
        (Datum::Float(_), _) | (_, Type::NUMERIC | Type::INT2 | Type::INT4 | Type::INT8) => {
            let text = ty.to_text(datum, env)?;
            if text.ends_with(|c: char| c.is_ascii_digit()) { out.push_str(&text) } else { string(&text, out) }
        }
        (Datum::Date(_) | Datum::Timestamp(_), _) => string(&iso_8601(datum, ty, env), out),
        (Datum::Array(array), _) if array.values().is_empty() => out.push_str("[]"),
        (Datum::Array(array), _) => {
            for (offset, item) in array.values().iter().enumerate() {
                out.extend((offset > 0).then_some(','));
                out.push_str(&"[".repeat(array.boundaries_at(offset)));
                value(item, array.element(), env, out)?;
                out.push_str(&"]".repeat(array.boundaries_at(offset + 1)));
            }
        }
        (Datum::Record(record), _) => {
            out.push('{');
            for (index, (field, item)) in record.entries().enumerate() {
                out.extend((index > 0).then_some(','));
                string(&field.name, out);
                out.push(':');
                value(item, field.ty, env, out)?;
            }
            out.push('}');
        }
        _ if let Some(cast) = own_cast(ty) => out.push_str(cast.apply(datum, env)?.as_str()),
        _ => {
            let text = ty.to_text(datum, env)?;
            // An escaped control character can take six bytes.
            check_size(out.len() + text.len() + 5 * text.bytes().filter(|byte| *byte < b' ').count())?;
            string(&text, out);
        }
    }
    Ok(())
}

/// An extension's type may have a function that casts it to `json`.
fn own_cast(ty: Type) -> Option<Cast> {
    (!ty.is_builtin()).then(|| CastRule::find(ty, Type::JSON))?.and(Cast::find(ty, Type::JSON, Coercion::Explicit))
}

/// Writes `key : value` from the arguments at `index` and after it. The key is not NULL.
pub fn member(args: &[Datum], index: usize, call: &Call, out: &mut String) -> Result<()> {
    key(&args[index], call.args[index], call, out)?;
    out.push_str(" : ");
    value(&args[index + 1], call.args[index + 1], call.env, out)
}

pub fn key(key: &Datum, ty: Type, call: &Call, out: &mut String) -> Result<()> {
    let ty = ty.base();
    if matches!(key, Datum::Array(_) | Datum::Record(_))
        || matches!(ty, Type::JSON | Type::JSONB)
        || own_cast(ty).is_some()
    {
        bail!(INVALID_PARAMETER_VALUE, "key value must be scalar, not array, composite, or json");
    }
    let mut text = String::new();
    value(key, ty, call.env, &mut text)?;
    if text.starts_with('"') {
        out.push_str(&text)
    } else {
        string(&text, out)
    }
    Ok(())
}

/// Converts JSON text from this module to the call's result type, json or jsonb.
pub fn finish(text: String, call: &Call) -> Result<Datum> {
    if call.result == Type::JSON { Ok(text.into()) } else { call.result.input(&text, call.env) }
}
