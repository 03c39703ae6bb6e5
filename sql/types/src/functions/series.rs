//! Series of numbers and timestamps.

use std::iter;

use tuplock_base::{Error, Result, bail, error};

use crate::datetime::Frame;
use crate::{Builtin, Call, Datum, Numeric, Rows, TimeZone};

pub const SET_FUNCTIONS: &[Builtin] = set_functions! {
    "generate_series"(INT4, INT4) -> INT4 = integers;
    "generate_series"(INT4, INT4, INT4) -> INT4 = integers;
    "generate_series"(INT8, INT8) -> INT8 = integers;
    "generate_series"(INT8, INT8, INT8) -> INT8 = integers;
    "generate_series"(NUMERIC, NUMERIC) -> NUMERIC = numerics;
    "generate_series"(NUMERIC, NUMERIC, NUMERIC) -> NUMERIC = numerics;
    "generate_series"(TIMESTAMP, TIMESTAMP, INTERVAL) -> TIMESTAMP = timestamps;
    "generate_series"(TIMESTAMPTZ, TIMESTAMPTZ, INTERVAL) -> TIMESTAMPTZ .stable() = timestamps;
    "generate_series"(TIMESTAMPTZ, TIMESTAMPTZ, INTERVAL, TEXT) -> TIMESTAMPTZ = timestamps;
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

fn numerics(args: &[Datum], _: &Call) -> Result<Rows> {
    for (value, name) in args.iter().map(Datum::as_numeric).zip(["start value", "stop value", "step size"]) {
        if value.is_nan() || value.is_infinite() {
            bail!(INVALID_PARAMETER_VALUE, "{name} cannot be {}", if value.is_nan() { "NaN" } else { "infinity" });
        }
    }
    let step = args.get(2).map_or(1.into(), |step| step.as_numeric().clone());
    // A sum that is too large for a numeric lies past the end.
    let beyond = Numeric::parse(if step.sign() < 0 { "-inf" } else { "inf" })?;
    series(args, step.sign(), move |value| Ok(value.as_numeric().add(&step).unwrap_or_else(|_| beyond.clone()).into()))
}

fn timestamps(args: &[Datum], call: &Call) -> Result<Rows> {
    let zone = args.get(3).map(|name| TimeZone::require(name.as_str())).transpose()?;
    let (frame, step) = (Frame(zone.or(Frame::of(call.result, call.env).0)), args[2].as_interval());
    if step.infinity() != 0 {
        bail!(INVALID_PARAMETER_VALUE, "step size cannot be infinite");
    }
    series(args, step.span().signum() as i32, move |value| Ok(Datum::Timestamp(frame.add(value.as_timestamp(), step)?)))
}

/// Steps from the first argument until it passes the second, in the direction of `sign`.
fn series(args: &[Datum], sign: i32, next: impl Fn(&Datum) -> Result<Datum> + 'static) -> Result<Rows> {
    if sign == 0 {
        return Err(zero_step());
    }
    let stop = args[1].clone();
    let values = iter::successors(Some(Ok(args[0].clone())), move |value| value.as_ref().ok().map(&next));
    Ok(Box::new(
        values.take_while(move |value| !value.as_ref().is_ok_and(|value| value.compare(&stop) == sign.cmp(&0))),
    ))
}
