//! Dates, times, timestamps and intervals.
//!
//! Dates count days, and timestamps microseconds, from 2000-01-01 in the proleptic Gregorian calendar. A timestamptz
//! is in UTC; calendar arithmetic on it goes to local time and back. The extreme integers are the infinities, and
//! pass through every conversion unchanged.

pub mod calendar;
mod interval;
mod interval_input;
mod interval_output;
mod lexer;
mod output;
mod parse;
pub mod posix_zone;
pub mod template;
pub mod template_input;
pub mod timetz;
mod unit;

use tuplock_base::{Error, Result, bail, error};

use crate::io::{Io, put, take};
use crate::{Datum, Env, TimeZone, Type};
use calendar::{Civil, days_in_month};
pub use interval::{Interval, interval_out_of_range};
pub use interval_input::parse_interval;
pub use output::iso_8601;
pub use unit::Unit;

pub const SECOND: i64 = 1_000_000;
pub const MINUTE: i64 = 60 * SECOND;
pub const HOUR: i64 = 60 * MINUTE;
pub const DAY: i64 = 24 * HOUR;

/// The Julian day of 2000-01-01. Julian day 0, in 4714 BC, is the first valid date.
pub const JULIAN_EPOCH: i64 = 2_451_545;
/// Valid dates end before 5874898-01-01.
const END_OF_DATES: i64 = 2_145_031_949;
/// Valid timestamps end before 294277-01-01.
const END_OF_TIMESTAMPS: i64 = 106_751_983 * DAY;

pub const DATE_IO: Io = Io {
    input: parse::date,
    output: output::date,
    receive: |bytes, _| match i32::from_be_bytes(take(bytes)?) {
        days @ (i32::MIN | i32::MAX) => Ok(Datum::Date(days)),
        days => checked_date(days.into()),
    },
    send: |value, _, out| put(out, value.as_date().to_be_bytes()),
};

pub const TIME_IO: Io = Io {
    input: parse::time,
    output: |value, _, out| put(out, output::clock(value.as_time().unsigned_abs())),
    receive: |bytes, _| match i64::from_be_bytes(take(bytes)?) {
        micros @ 0..=DAY => Ok(Datum::Time(micros)),
        _ => bail!(DATETIME_FIELD_OVERFLOW, "time out of range"),
    },
    send: |value, _, out| put(out, value.as_time().to_be_bytes()),
};

pub const TIMESTAMP_IO: Io = Io {
    input: parse::timestamp,
    output: output::timestamp,
    receive: |bytes, _| Ok(Datum::Timestamp(shift(i64::from_be_bytes(take(bytes)?), 0)?)),
    send: |value, _, out| put(out, value.as_timestamp().to_be_bytes()),
};

pub const INTERVAL_IO: Io = Io {
    input: |text, cx| Ok(parse_interval(text, cx.typmod, cx.env.formats().interval_style)?.into()),
    output: |value, cx, out| put(out, value.as_interval().format(cx.env.formats().interval_style)),
    receive: |bytes, _| {
        let micros = i64::from_be_bytes(take(bytes)?);
        Ok(Interval { micros, days: i32::from_be_bytes(take(bytes)?), months: i32::from_be_bytes(take(bytes)?) }.into())
    },
    send: |value, _, out| {
        let Interval { months, days, micros } = value.as_interval();
        put(out, [&micros.to_be_bytes()[..], &days.to_be_bytes(), &months.to_be_bytes()].concat())
    },
};

/// Returns 1 for infinity, -1 for -infinity, and 0 for a finite timestamp.
pub fn infinity(timestamp: i64) -> i32 {
    i32::from(timestamp == i64::MAX) - i32::from(timestamp == i64::MIN)
}

pub fn date_infinity(days: i32) -> i32 {
    i32::from(days == i32::MAX) - i32::from(days == i32::MIN)
}

pub fn infinite_timestamp(sign: i32) -> i64 {
    if sign < 0 { i64::MIN } else { i64::MAX }
}

pub fn timestamp_out_of_range() -> Error {
    error!(DATETIME_FIELD_OVERFLOW, "timestamp out of range")
}

pub fn checked_date(days: i64) -> Result<Datum> {
    if !(-JULIAN_EPOCH..END_OF_DATES).contains(&days) {
        bail!(DATETIME_FIELD_OVERFLOW, "date out of range");
    }
    Ok(Datum::Date(days as i32))
}

pub fn checked_timestamp(micros: Option<i64>) -> Result<i64> {
    micros.filter(|micros| (-JULIAN_EPOCH * DAY..END_OF_TIMESTAMPS).contains(micros)).ok_or_else(timestamp_out_of_range)
}

pub fn combine(days: i64, time: i64) -> Result<i64> {
    checked_timestamp(days.checked_mul(DAY).and_then(|midnight| midnight.checked_add(time)))
}

/// Splits a timestamp into the day and the time of day.
pub fn split(timestamp: i64) -> (i64, i64) {
    (timestamp.div_euclid(DAY), timestamp.rem_euclid(DAY))
}

pub fn shift(timestamp: i64, micros: i64) -> Result<i64> {
    if infinity(timestamp) != 0 { Ok(timestamp) } else { checked_timestamp(timestamp.checked_add(micros)) }
}

pub fn now(env: &dyn Env) -> i64 {
    Datum::from_unix_micros(env.transaction_time()).as_timestamp()
}

/// Rounds microseconds to `digits` places of a second, halves away from zero.
pub fn round_fraction(micros: i64, digits: i32) -> Option<i64> {
    let unit = 10i64.pow(6 - digits as u32);
    Some(micros.checked_add(micros.signum() * (unit / 2))? / unit * unit)
}

/// How the values of a timestamp type relate to local time: through a zone, or not at all.
pub struct Frame(pub Option<TimeZone>);

impl Frame {
    pub fn of(ty: Type, env: &dyn Env) -> Frame {
        Frame((ty == Type::TIMESTAMPTZ).then(|| env.formats().time_zone))
    }

    pub fn offset(&self, timestamp: i64) -> i32 {
        self.0.as_ref().map_or(0, |zone| zone.offset_at(timestamp))
    }

    /// The result may lie a few hours outside the valid range.
    pub fn to_local(&self, timestamp: i64) -> i64 {
        if infinity(timestamp) != 0 { timestamp } else { timestamp + i64::from(self.offset(timestamp)) * SECOND }
    }

    pub fn locate(&self, local: i64) -> Result<i64> {
        shift(local, self.0.as_ref().map_or(0, |zone| -i64::from(zone.offset_of_local(local)) * SECOND))
    }

    /// Adds the months, then the days, in local time, and then the rest.
    pub fn add(&self, mut timestamp: i64, interval: Interval) -> Result<i64> {
        match (infinity(timestamp), interval.infinity()) {
            (0, 0) => {}
            (a, b) if a + b == 0 => return Err(timestamp_out_of_range()),
            (a, b) => return Ok(infinite_timestamp(a + b)),
        }
        if interval.months != 0 {
            let (days, time) = split(self.to_local(timestamp));
            let date = Civil::from_days(days);
            let months = date.year * 12 + date.month - 1 + i64::from(interval.months);
            let (year, month) = (months.div_euclid(12), months.rem_euclid(12) + 1);
            let date = Civil { year, month, day: date.day.min(days_in_month(year, month)) };
            timestamp = self.locate(combine(date.days(), time)?)?;
        }
        if interval.days != 0 {
            let (days, time) = split(self.to_local(timestamp));
            timestamp = self.locate(combine(days + i64::from(interval.days), time)?)?;
        }
        shift(timestamp, interval.micros)
    }
}

pub fn date_to_timestamp(value: &Datum, to: Type, env: &dyn Env) -> Result<Datum> {
    let local = match date_infinity(value.as_date()) {
        0 => combine(value.as_date().into(), 0)
            .map_err(|_| error!(DATETIME_FIELD_OVERFLOW, "date out of range for timestamp"))?,
        sign => infinite_timestamp(sign),
    };
    Ok(Datum::Timestamp(Frame::of(to, env).locate(local)?))
}

/// Casts a date or a timestamp only to compare it, for which it may lie just outside the valid range.
pub fn widen_to_compare(value: &Datum, to: Type, env: &dyn Env) -> Datum {
    let local = match *value {
        Datum::Date(days) if date_infinity(days) != 0 => infinite_timestamp(date_infinity(days)),
        Datum::Date(days) => i64::from(days).saturating_mul(DAY).min(END_OF_TIMESTAMPS + 2 * DAY),
        _ => value.as_timestamp(),
    };
    let outside = if local > 0 { local.max(END_OF_TIMESTAMPS) } else { -JULIAN_EPOCH * DAY - 1 };
    Datum::Timestamp(Frame::of(to, env).locate(local).unwrap_or(outside))
}

/// Casts a timestamp to a date, a time or a timestamptz.
pub fn from_local(value: &Datum, to: Type, env: &dyn Env) -> Result<Datum> {
    let local = value.as_timestamp();
    Ok(match (to, infinity(local)) {
        (Type::DATE, 0) => Datum::Date(split(local).0 as i32),
        (Type::DATE, sign) => Datum::Date(if sign < 0 { i32::MIN } else { i32::MAX }),
        (Type::TIME, 0) => Datum::Time(split(local).1),
        (Type::TIME, _) => Datum::Null,
        _ => Datum::Timestamp(Frame::of(to, env).locate(local)?),
    })
}

/// Casts a timestamptz to a date, a time or a timestamp.
pub fn from_utc(value: &Datum, to: Type, env: &dyn Env) -> Result<Datum> {
    from_local(&Datum::Timestamp(Frame::of(Type::TIMESTAMPTZ, env).to_local(value.as_timestamp())), to, env)
}

pub fn interval_to_time(value: &Datum, _: Type, _: &dyn Env) -> Result<Datum> {
    if value.as_interval().infinity() != 0 {
        bail!(DATETIME_FIELD_OVERFLOW, "cannot convert infinite interval to time");
    }
    Ok(Datum::Time(value.as_interval().micros.rem_euclid(DAY)))
}
