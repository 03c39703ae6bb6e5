//! Compares rows by the bytes of their fields, which works also for fields that have no equality, such as `json`.

use std::cmp::Ordering;

use tuplock_base::Result;

use crate::comparison::check_columns;
use crate::{Datum, Operator, row};

pub const OPERATORS: &[Operator] = operators! {
    "*="(RECORD, RECORD) -> BOOL = |a, _| Ok(compare(a)?.is_eq().into());
    "*<>"(RECORD, RECORD) -> BOOL = |a, _| Ok(compare(a)?.is_ne().into());
    "*<"(RECORD, RECORD) -> BOOL = |a, _| Ok(compare(a)?.is_lt().into());
    "*<="(RECORD, RECORD) -> BOOL = |a, _| Ok(compare(a)?.is_le().into());
    "*>"(RECORD, RECORD) -> BOOL = |a, _| Ok(compare(a)?.is_gt().into());
    "*>="(RECORD, RECORD) -> BOOL = |a, _| Ok(compare(a)?.is_ge().into());
};

fn compare(args: &[Datum]) -> Result<Ordering> {
    let (a, b) = (args[0].as_record(), args[1].as_record());
    let mut orders = a.values().iter().zip(b.values()).map(|(a, b)| compare_fields(a, b)).enumerate();
    let first_unlike = orders.find(|it| it.1.is_ne());
    check_columns(a, b, first_unlike.map(|it| it.0), |_| Ok(()))?;
    Ok(first_unlike.map_or(Ordering::Equal, |it| it.1))
}

fn compare_fields(a: &Datum, b: &Datum) -> Ordering {
    match (a, b) {
        (Datum::Int(a), Datum::Int(b)) => a.cast_unsigned().cmp(&b.cast_unsigned()),
        (Datum::Null | Datum::Bool(_) | Datum::Text(_) | Datum::Bytea(_), _) | (_, Datum::Null) => a.compare(b),
        _ => row::to_bytes(std::slice::from_ref(a)).cmp(&row::to_bytes(std::slice::from_ref(b))),
    }
}
