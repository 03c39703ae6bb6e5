//! The type timetz: a time of day, and an offset in seconds east of Greenwich.

use tuplock_base::{Result, bail};

use super::{DAY, Frame, SECOND, infinity, now, output, parse, split};
use crate::io::{Io, put, take};
use crate::zone::format_offset;
use crate::{Datum, Env, Type};

pub const IO: Io = Io {
    input: parse::timetz,
    output: |value, _, out| {
        let (time, offset) = value.as_timetz();
        put(out, output::clock(time as u64) + &format_offset(offset))
    },
    receive: |bytes, _| match (i64::from_be_bytes(take(bytes)?), i32::from_be_bytes(take(bytes)?)) {
        (time @ 0..=DAY, west @ -57_599..=57_599) => Ok(Datum::TimeTz(time, -west)),
        (0..=DAY, _) => bail!(INVALID_TIME_ZONE_DISPLACEMENT_VALUE, "time zone displacement out of range"),
        _ => bail!(DATETIME_FIELD_OVERFLOW, "time out of range"),
    },
    send: |value, _, out| {
        let (time, offset) = value.as_timetz();
        put(out, [&time.to_be_bytes()[..], &(-offset).to_be_bytes()].concat())
    },
};

/// Values order by the time in UTC, and then by the zone.
pub fn sort_key(time: i64, offset: i32) -> [i64; 2] {
    [time - i64::from(offset) * SECOND, -i64::from(offset)]
}

/// The day that the session's clock shows.
pub fn today(env: &dyn Env) -> i64 {
    split(Frame::of(Type::TIMESTAMPTZ, env).to_local(now(env))).0
}

pub fn from_time(value: &Datum, _: Type, env: &dyn Env) -> Result<Datum> {
    Ok(Datum::TimeTz(value.as_time(), env.formats().time_zone.offset_of_local(today(env) * DAY + value.as_time())))
}

pub fn from_timestamp(value: &Datum, _: Type, env: &dyn Env) -> Result<Datum> {
    let (frame, utc) = (Frame::of(Type::TIMESTAMPTZ, env), value.as_timestamp());
    Ok((infinity(utc) == 0).then(|| Datum::TimeTz(split(frame.to_local(utc)).1, frame.offset(utc))).into())
}

/// Returns the same moment under another offset.
pub fn moved(value: &Datum, offset: i32) -> Datum {
    let (time, old) = value.as_timetz();
    Datum::TimeTz((time + i64::from(offset - old) * SECOND).rem_euclid(DAY), offset)
}
