//! Series of numbers and timestamps.

use std::iter;

use tuplock_base::{Error, Result, error};

use crate::{Builtin, Call, Datum, Rows};

pub const FUNCTIONS: &[Builtin] = set_functions! {
    "generate_series"(INT4, INT4) -> INT4 = integers;
    "generate_series"(INT4, INT4, INT4) -> INT4 = integers;
    "generate_series"(INT8, INT8) -> INT8 = integers;
    "generate_series"(INT8, INT8, INT8) -> INT8 = integers;
};

fn zero_step() -> Error {
    error!(INVALID_PARAMETER_VALUE, "step size cannot equal zero")
}

fn integers(args: &[Datum], _: &Call) -> Result<Rows> {
    let (start, stop, step) = (args[0].as_int(), args[1].as_int(), args.get(2).map_or(1, Datum::as_int));
    if step == 0 {
        return Err(zero_step());
    }
    let series = iter::successors(Some(start), move |value| value.checked_add(step));
    let within = move |value: &i64| if step > 0 { *value <= stop } else { *value >= stop };
    Ok(Box::new(series.take_while(within).map(|value| Ok(value.into()))))
}
