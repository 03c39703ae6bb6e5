//! Functions on types, sizes and log positions.

use tuplock_base::{Result, bail, error};

use super::count;
use crate::codec::plain_size;
use crate::numeric::{Decimal, Rounding};
use crate::{Builtin, Call, Datum, Numeric, Operator, Type, Typmod};

pub const OPERATORS: &[Operator] = operators! {
    "-"(PG_LSN, PG_LSN) -> NUMERIC = lsn_difference;
    "+"(PG_LSN, NUMERIC) -> PG_LSN = |a, _| move_lsn(&a[0], a[1].as_numeric(), "add NaN to");
    "+"(NUMERIC, PG_LSN) -> PG_LSN = |a, _| move_lsn(&a[1], a[0].as_numeric(), "add NaN to");
    "-"(PG_LSN, NUMERIC) -> PG_LSN = |a, _| move_lsn(&a[0], &a[1].as_numeric().negate()?, "subtract NaN from");
};

pub const FUNCTIONS: &[Builtin] = functions! {
    "pg_typeof"(ANY) -> REGTYPE .called_on_null().stable() = |_, call| Ok(call.args[0].oid().into());
    "format_type"(OID, INT4) -> TEXT .called_on_null().stable() = format_type;
    "oidvectortypes"(OIDVECTOR) -> TEXT .stable() = |a, call| {
        let names = a[0].as_array().values().iter().map(|oid| format_type(&[oid.clone(), Datum::Null], call));
        Ok(names.map(|name| Ok(name?.as_str().to_owned())).collect::<Result<Vec<_>>>()?.join(", ").into())
    };
    "pg_column_size"(ANY) -> INT4 .stable() = |a, call| count(plain_size(call.args[0], &a[0]));
    "num_nulls"(ANY) -> INT4 .variadic().called_on_null() =
        |a, _| count(a.iter().filter(|value| value.is_null()).count());
    "num_nonnulls"(ANY) -> INT4 .variadic().called_on_null() =
        |a, _| count(a.iter().filter_map(Datum::non_null).count());
    "pg_size_pretty"(INT8) -> TEXT = |a, _| size_pretty(&a[0].as_int().into());
    "pg_size_pretty"(NUMERIC) -> TEXT = |a, _| size_pretty(a[0].as_numeric());
    "pg_size_bytes"(TEXT) -> INT8 = size_bytes;
    "pg_lsn"(NUMERIC) -> PG_LSN = |a, _| move_lsn(&Datum::Unsigned(0), a[0].as_numeric(), "convert NaN to");
    "pg_wal_lsn_diff"(PG_LSN, PG_LSN) -> NUMERIC = lsn_difference;
};

const SIZE_UNITS: [&str; 6] = ["bytes", "kB", "MB", "GB", "TB", "PB"];

fn format_type(args: &[Datum], call: &Call) -> Result<Datum> {
    let Some(oid) = args[0].non_null().map(Datum::as_oid) else { return Ok(Datum::Null) };
    Ok(match (Type::from_oid(oid).filter(|ty| ty.is_builtin()), args[1].non_null()) {
        (Some(ty), Some(typmod)) => ty.format(Typmod(typmod.as_int() as i32)),
        (None, Some(typmod)) if let Some(ty) = Type::from_oid(oid) => {
            crate::spell_types(ty.format(Typmod(typmod.as_int() as i32)), call.env)
        }
        (Some(ty), None) => ty.to_string(),
        (None, _) if oid.0 == 0 => "-".into(),
        (None, _) => call.env.object_name(Type::REGTYPE, oid).unwrap_or("???".into()),
    }
    .into())
}

/// Uses the smallest unit in which the size is under 10,240.
fn size_pretty(bytes: &Numeric) -> Result<Datum> {
    let (mut size, mut unit) = (bytes.clone(), 0);
    while unit + 1 < SIZE_UNITS.len() && size.abs()? >= 10_240.into() {
        unit += 1;
        size = bytes.map_finite(|bytes| bytes.divide(&Decimal::new(1i64 << (10 * unit), 0), 0, Rounding::Nearest))?;
    }
    Ok(format!("{size} {}", SIZE_UNITS[unit]).into())
}

fn size_bytes(args: &[Datum], call: &Call) -> Result<Datum> {
    let text = args[0].as_str();
    let number = text.trim_end_matches(|c: char| !c.is_ascii_digit() && c != '.');
    let Ok(size) = Numeric::parse(number) else { bail!(INVALID_PARAMETER_VALUE, "invalid size: \"{text}\"") };
    let unit = text[number.len()..].trim();
    let name = if matches!(unit, "" | "b" | "B") { "bytes" } else { unit };
    let Some(power) = SIZE_UNITS.iter().position(|known| known.eq_ignore_ascii_case(name)) else {
        return Err(error!(INVALID_PARAMETER_VALUE, "invalid size: \"{text}\"")
            .detail(format!("Invalid size unit: \"{unit}\"."))
            .hint("Valid units are \"bytes\", \"B\", \"kB\", \"MB\", \"GB\", \"TB\", and \"PB\"."));
    };
    size.multiply(&(1 << (10 * power)).into())?.to_integer(call.result)
}

fn lsn_difference(args: &[Datum], _: &Call) -> Result<Datum> {
    Ok(Numeric::new(Decimal::new(i128::from(args[0].as_unsigned()) - i128::from(args[1].as_unsigned()), 0))?.into())
}

fn move_lsn(lsn: &Datum, bytes: &Numeric, doing: &str) -> Result<Datum> {
    let Some(offset) = bytes.finite() else {
        bail!(FEATURE_NOT_SUPPORTED, "cannot {} pg_lsn", if bytes.is_nan() { doing } else { "convert infinity to" });
    };
    let sum = offset.add(&Decimal::new(lsn.as_unsigned(), 0)).rescale(0, Rounding::Nearest).coefficient;
    u64::try_from(sum).map(Datum::Unsigned).map_err(|_| error!(INVALID_PARAMETER_VALUE, "pg_lsn out of range"))
}
