//! Arithmetic on dates and times, the current time, and the functions that build and format them.

use tuplock_base::{Error, Result, bail, error};

use crate::datetime::calendar::{Civil, days_in_month};
use crate::datetime::template::Subject;
use crate::datetime::template_input::scan;
use crate::datetime::{
    DAY, Frame, HOUR, MINUTE, SECOND, checked_date, checked_timestamp, combine, date_infinity, date_to_timestamp,
    infinite_timestamp, infinity, interval_out_of_range, now, shift, split, timetz,
};
use crate::datum::UNIX_TO_POSTGRES;
use crate::scalar::float::{self, whole};
use crate::{Builtin, Call, Datum, Implementation, Interval, Operator, TimeZone, Type};

pub const OPERATORS: &[Operator] = operators! {
    "+"(DATE, INT4) -> DATE = |a, _| add_days(&a[0], a[1].as_int());
    "+"(INT4, DATE) -> DATE = |a, _| add_days(&a[1], a[0].as_int());
    "-"(DATE, INT4) -> DATE = |a, _| add_days(&a[0], -a[1].as_int());
    "-"(DATE, DATE) -> INT4 = days_between;
    "+"(DATE, TIME) -> TIMESTAMP = |a, call| add(&a[0], Interval::from_micros(a[1].as_time()), call);
    "+"(TIME, DATE) -> TIMESTAMP = |a, call| add(&a[1], Interval::from_micros(a[0].as_time()), call);
    "+"(DATE, TIMETZ) -> TIMESTAMPTZ = |a, _| on_day(&a[0], &a[1]);
    "+"(TIMETZ, DATE) -> TIMESTAMPTZ = |a, _| on_day(&a[1], &a[0]);
    "+"(TIMETZ, INTERVAL) -> TIMETZ = plus;
    "+"(INTERVAL, TIMETZ) -> TIMETZ = added_to;
    "-"(TIMETZ, INTERVAL) -> TIMETZ = minus;
    "+"(DATE, INTERVAL) -> TIMESTAMP = plus;
    "+"(TIME, INTERVAL) -> TIME = plus;
    "+"(TIMESTAMP, INTERVAL) -> TIMESTAMP = plus;
    "+"(TIMESTAMPTZ, INTERVAL) -> TIMESTAMPTZ .stable() = plus;
    "+"(INTERVAL, INTERVAL) -> INTERVAL = plus;
    "+"(INTERVAL, DATE) -> TIMESTAMP = added_to;
    "+"(INTERVAL, TIME) -> TIME = added_to;
    "+"(INTERVAL, TIMESTAMP) -> TIMESTAMP = added_to;
    "+"(INTERVAL, TIMESTAMPTZ) -> TIMESTAMPTZ .stable() = added_to;
    "-"(DATE, INTERVAL) -> TIMESTAMP = minus;
    "-"(TIME, INTERVAL) -> TIME = minus;
    "-"(TIMESTAMP, INTERVAL) -> TIMESTAMP = minus;
    "-"(TIMESTAMPTZ, INTERVAL) -> TIMESTAMPTZ .stable() = minus;
    "-"(INTERVAL, INTERVAL) -> INTERVAL = |a, _| Ok(a[0].as_interval().subtract(a[1].as_interval())?.into());
    "-"(TIME, TIME) -> INTERVAL = |a, _| Ok(Interval::from_micros(a[0].as_time() - a[1].as_time()).into());
    "-"(TIMESTAMP, TIMESTAMP) -> INTERVAL = difference;
    "-"(TIMESTAMPTZ, TIMESTAMPTZ) -> INTERVAL = difference;
    "-"(INTERVAL) -> INTERVAL = |a, _| Ok(a[0].as_interval().negate()?.into());
    "*"(INTERVAL, FLOAT8) -> INTERVAL = |a, _| Ok(a[0].as_interval().multiply(a[1].as_float())?.into());
    "*"(FLOAT8, INTERVAL) -> INTERVAL = |a, _| Ok(a[1].as_interval().multiply(a[0].as_float())?.into());
    "/"(INTERVAL, FLOAT8) -> INTERVAL = |a, _| Ok(a[0].as_interval().divide(a[1].as_float())?.into());
};

const NOW: Implementation = |_, call| Ok(Datum::Timestamp(now(call.env)));

pub const FUNCTIONS: &[Builtin] = functions! {
    "now"() -> TIMESTAMPTZ .stable() = NOW;
    "transaction_timestamp"() -> TIMESTAMPTZ .stable() = NOW;
    "statement_timestamp"() -> TIMESTAMPTZ .stable() = |_, call| Ok(Datum::from_unix_micros(call.env.statement_time()));
    "clock_timestamp"() -> TIMESTAMPTZ .volatile() = |_, call| Ok(Datum::from_unix_micros(call.env.clock_time()));
    "timeofday"() -> TEXT .volatile() = time_of_day;
    "age"(TIMESTAMP, TIMESTAMP) -> INTERVAL = |a, call| age(a[0].as_timestamp(), a[1].as_timestamp(), call);
    "age"(TIMESTAMPTZ, TIMESTAMPTZ) -> INTERVAL = |a, call| age(a[0].as_timestamp(), a[1].as_timestamp(), call);
    "age"(TIMESTAMP) -> INTERVAL .stable() = age_today;
    "age"(TIMESTAMPTZ) -> INTERVAL .stable() = age_today;
    "isfinite"(DATE) -> BOOL = |a, _| Ok((date_infinity(a[0].as_date()) == 0).into());
    "isfinite"(TIMESTAMP) -> BOOL = |a, _| Ok((infinity(a[0].as_timestamp()) == 0).into());
    "isfinite"(TIMESTAMPTZ) -> BOOL = |a, _| Ok((infinity(a[0].as_timestamp()) == 0).into());
    "isfinite"(INTERVAL) -> BOOL = |a, _| Ok((a[0].as_interval().infinity() == 0).into());
    "justify_hours"(INTERVAL) -> INTERVAL = |a, _| Ok(a[0].as_interval().justify_hours()?.into());
    "justify_days"(INTERVAL) -> INTERVAL = |a, _| Ok(a[0].as_interval().justify_days()?.into());
    "justify_interval"(INTERVAL) -> INTERVAL = |a, _| Ok(a[0].as_interval().justify()?.into());
    "timezone"(TEXT, TIMESTAMP) -> TIMESTAMPTZ = at_time_zone;
    "timezone"(TEXT, TIMESTAMPTZ) -> TIMESTAMP = at_time_zone;
    "timezone"(INTERVAL, TIMESTAMP) -> TIMESTAMPTZ = at_time_zone;
    "timezone"(INTERVAL, TIMESTAMPTZ) -> TIMESTAMP = at_time_zone;
    "timezone"(TIMESTAMP) -> TIMESTAMPTZ .stable() = at_time_zone;
    "timezone"(TIMESTAMPTZ) -> TIMESTAMP .stable() = at_time_zone;
    "timezone"(TEXT, TIMETZ) -> TIMETZ .stable() = at_time_zone;
    "timezone"(INTERVAL, TIMETZ) -> TIMETZ = at_time_zone;
    "timezone"(TIMETZ) -> TIMETZ .stable() = at_time_zone;
    "date_add"(TIMESTAMPTZ, INTERVAL) -> TIMESTAMPTZ .stable() = plus;
    "date_add"(TIMESTAMPTZ, INTERVAL, TEXT) -> TIMESTAMPTZ = |a, _| add_in_zone(a, a[1].as_interval());
    "date_subtract"(TIMESTAMPTZ, INTERVAL) -> TIMESTAMPTZ .stable() = minus;
    "date_subtract"(TIMESTAMPTZ, INTERVAL, TEXT) -> TIMESTAMPTZ = |a, _| add_in_zone(a, a[1].as_interval().negate()?);
    "overlaps"(TIME, TIME, TIME, TIME) -> BOOL .called_on_null() = overlaps;
    "overlaps"(TIME, TIME, TIME, INTERVAL) -> BOOL .called_on_null() = overlaps;
    "overlaps"(TIME, INTERVAL, TIME, TIME) -> BOOL .called_on_null() = overlaps;
    "overlaps"(TIME, INTERVAL, TIME, INTERVAL) -> BOOL .called_on_null() = overlaps;
    "overlaps"(TIMESTAMP, TIMESTAMP, TIMESTAMP, TIMESTAMP) -> BOOL .called_on_null() = overlaps;
    "overlaps"(TIMESTAMP, TIMESTAMP, TIMESTAMP, INTERVAL) -> BOOL .called_on_null() = overlaps;
    "overlaps"(TIMESTAMP, INTERVAL, TIMESTAMP, TIMESTAMP) -> BOOL .called_on_null() = overlaps;
    "overlaps"(TIMESTAMP, INTERVAL, TIMESTAMP, INTERVAL) -> BOOL .called_on_null() = overlaps;
    "overlaps"(TIMESTAMPTZ, TIMESTAMPTZ, TIMESTAMPTZ, TIMESTAMPTZ) -> BOOL .called_on_null() = overlaps;
    "overlaps"(TIMESTAMPTZ, TIMESTAMPTZ, TIMESTAMPTZ, INTERVAL) -> BOOL .called_on_null().stable() = overlaps;
    "overlaps"(TIMESTAMPTZ, INTERVAL, TIMESTAMPTZ, TIMESTAMPTZ) -> BOOL .called_on_null().stable() = overlaps;
    "overlaps"(TIMESTAMPTZ, INTERVAL, TIMESTAMPTZ, INTERVAL) -> BOOL .called_on_null().stable() = overlaps;
    "overlaps"(TIMETZ, TIMETZ, TIMETZ, TIMETZ) -> BOOL .called_on_null() = overlaps;
    "make_date"(INT4, INT4, INT4) -> DATE .named(&["year", "month", "day"]) = make_date;
    "make_time"(INT4, INT4, FLOAT8) -> TIME .named(&["hour", "min", "sec"]) = |a, _| make_time(a).map(Datum::Time);
    "make_timestamp"(INT4, INT4, INT4, INT4, INT4, FLOAT8) -> TIMESTAMP = make_timestamp;
    "make_timestamptz"(INT4, INT4, INT4, INT4, INT4, FLOAT8) -> TIMESTAMPTZ .stable() = make_timestamp;
    "make_timestamptz"(INT4, INT4, INT4, INT4, INT4, FLOAT8, TEXT) -> TIMESTAMPTZ .stable() = make_timestamp;
    "make_interval"(INT4, INT4, INT4, INT4, INT4, INT4, FLOAT8) -> INTERVAL
        .named(&["years", "months", "weeks", "days", "hours", "mins", "secs"]).defaults(&["0"; 7]) = make_interval;
    "date_bin"(INTERVAL, TIMESTAMP, TIMESTAMP) -> TIMESTAMP = date_bin;
    "date_bin"(INTERVAL, TIMESTAMPTZ, TIMESTAMPTZ) -> TIMESTAMPTZ = date_bin;
    "to_timestamp"(FLOAT8) -> TIMESTAMPTZ = from_epoch;
    "to_timestamp"(TEXT, TEXT) -> TIMESTAMPTZ .stable() = to_timestamp;
    "to_date"(TEXT, TEXT) -> DATE .stable() = |a, _| checked_date(scan(a[0].as_str(), a[1].as_str())?.0);
    "to_char"(TIMESTAMP, TEXT) -> TEXT .stable() = to_char;
    "to_char"(TIMESTAMPTZ, TEXT) -> TEXT .stable() = to_char;
    "to_char"(INTERVAL, TEXT) -> TEXT .stable() = to_char;
};

fn add_days(date: &Datum, days: i64) -> Result<Datum> {
    if date_infinity(date.as_date()) != 0 { Ok(date.clone()) } else { checked_date(i64::from(date.as_date()) + days) }
}

fn days_between(args: &[Datum], _: &Call) -> Result<Datum> {
    if args.iter().any(|date| date_infinity(date.as_date()) != 0) {
        bail!(DATETIME_FIELD_OVERFLOW, "cannot subtract infinite dates");
    }
    Ok((args[0].as_date() - args[1].as_date()).into())
}

fn add(value: &Datum, interval: Interval, call: &Call) -> Result<Datum> {
    match *value {
        Datum::Date(_) => add(&date_to_timestamp(value, call.result, call.env)?, interval, call),
        Datum::Time(_) if interval.infinity() != 0 => {
            bail!(DATETIME_FIELD_OVERFLOW, "cannot add infinite interval to time")
        }
        Datum::Time(time) => Ok(Datum::Time((time + interval.micros % DAY).rem_euclid(DAY))),
        Datum::TimeTz(time, offset) => Ok(Datum::TimeTz(add(&Datum::Time(time), interval, call)?.as_time(), offset)),
        Datum::Interval(other) => Ok(other.add(interval)?.into()),
        _ => Frame::of(call.result, call.env).add(value.as_timestamp(), interval).map(Datum::Timestamp),
    }
}

fn on_day(date: &Datum, time: &Datum) -> Result<Datum> {
    let (time, offset) = time.as_timetz();
    match date_infinity(date.as_date()) {
        0 => combine(date.as_date().into(), time - i64::from(offset) * SECOND)
            .map_err(|_| error!(DATETIME_FIELD_OVERFLOW, "date out of range for timestamp")),
        sign => Ok(infinite_timestamp(sign)),
    }
    .map(Datum::Timestamp)
}

fn add_in_zone(args: &[Datum], interval: Interval) -> Result<Datum> {
    Frame(Some(TimeZone::require(args[2].as_str())?)).add(args[0].as_timestamp(), interval).map(Datum::Timestamp)
}

/// A period includes its start but not its end. With one end unknown, the other counts as its start.
fn overlaps(args: &[Datum], call: &Call) -> Result<Datum> {
    let period = |first: usize| -> Result<[Datum; 2]> {
        let mut ends = [args[first].clone(), args[first + 1].clone()];
        if let Datum::Interval(length) = ends[1] {
            let call = Call { result: call.args[0], ..*call };
            ends[1] = ends[0].non_null().map_or(Ok(Datum::Null), |start| add(start, length, &call))?;
        }
        ends.sort();
        Ok(ends)
    };
    let mut periods = [period(0)?, period(2)?];
    periods.sort();
    let [[start, end], [later_start, later_end]] = periods;
    Ok(match end.non_null() {
        _ if later_start.is_null() => None,
        Some(end) if start != later_start && later_start < *end => Some(true),
        Some(_) => later_end.non_null().map(|_| start == later_start),
        None => None,
    }
    .into())
}

pub fn plus(args: &[Datum], call: &Call) -> Result<Datum> {
    add(&args[0], args[1].as_interval(), call)
}

fn added_to(args: &[Datum], call: &Call) -> Result<Datum> {
    add(&args[1], args[0].as_interval(), call)
}

fn minus(args: &[Datum], call: &Call) -> Result<Datum> {
    if matches!(call.result, Type::TIME | Type::TIMETZ) && args[1].as_interval().infinity() != 0 {
        bail!(DATETIME_FIELD_OVERFLOW, "cannot subtract infinite interval from time");
    }
    add(&args[0], args[1].as_interval().negate()?, call)
}

/// Returns the difference of two timestamps if either is infinite, and `None` otherwise.
fn infinite_difference(end: i64, start: i64) -> Option<Result<Datum>> {
    match (infinity(end), infinity(start)) {
        (0, 0) => None,
        (a, b) if a == b => Some(Err(interval_out_of_range())),
        (a, b) => Some(Ok(Interval::infinite(a - b).into())),
    }
}

fn difference(args: &[Datum], _: &Call) -> Result<Datum> {
    let (end, start) = (args[0].as_timestamp(), args[1].as_timestamp());
    infinite_difference(end, start)
        .unwrap_or_else(|| Ok(Interval::checked([0, 0, i128::from(end) - i128::from(start)])?.justify_hours()?.into()))
}

/// Subtracts field by field, borrowing the days of the earlier month.
fn age(end: i64, start: i64, call: &Call) -> Result<Datum> {
    if let Some(infinite) = infinite_difference(end, start) {
        return infinite;
    }
    let frame = Frame::of(call.args[0], call.env);
    let [(earlier, earlier_time), (later, later_time)] = [end.min(start), end.max(start)].map(|timestamp| {
        let (days, time) = split(frame.to_local(timestamp));
        (Civil::from_days(days), time)
    });
    let mut months = (later.year - earlier.year) * 12 + later.month - earlier.month;
    let mut days = later.day - earlier.day - i64::from(later_time < earlier_time);
    if days < 0 {
        (months, days) = (months - 1, days + days_in_month(earlier.year, earlier.month));
    }
    let parts = [months, days, (later_time - earlier_time).rem_euclid(DAY)];
    Ok(Interval::checked(parts.map(|part| i128::from(if end < start { -part } else { part })))?.into())
}

fn age_today(args: &[Datum], call: &Call) -> Result<Datum> {
    age(Frame::of(call.args[0], call.env).locate(timetz::today(call.env) * DAY)?, args[0].as_timestamp(), call)
}

fn time_of_day(_: &[Datum], call: &Call) -> Result<Datum> {
    let now = Subject::timestamp(call.env.clock_time() - UNIX_TO_POSTGRES, &Frame::of(Type::TIMESTAMPTZ, call.env));
    Ok(now.format("Dy Mon DD HH24:MI:SS.US YYYY TZ")?.into())
}

fn at_time_zone(args: &[Datum], call: &Call) -> Result<Datum> {
    if matches!(args[args.len() - 1], Datum::Timestamp(value) if infinity(value) != 0) {
        return Ok(args[args.len() - 1].clone());
    }
    let zone = match &args[0] {
        Datum::Text(name) => TimeZone::require(name)?,
        Datum::Interval(offset) => {
            let problem = if offset.infinity() != 0 { "must be finite" } else { "must not include months or days" };
            if offset.months != 0 || offset.days != 0 {
                bail!(
                    INVALID_PARAMETER_VALUE,
                    "interval time zone \"{}\" {problem}",
                    Type::INTERVAL.to_text(&args[0], call.env)?
                );
            }
            TimeZone::fixed(offset.micros / SECOND).ok_or_else(|| Error::unsupported("offsets of decades"))?
        }
        _ => call.env.formats().time_zone,
    };
    if call.result == Type::TIMETZ {
        return Ok(timetz::moved(&args[args.len() - 1], zone.offset_at(now(call.env))));
    }
    let (frame, value) = (Frame(Some(zone)), args[args.len() - 1].as_timestamp());
    if call.result == Type::TIMESTAMP { shift(frame.to_local(value), 0) } else { frame.locate(value) }
        .map(Datum::Timestamp)
}

/// A negative year is BC.
fn make_date(args: &[Datum], _: &Call) -> Result<Datum> {
    let (given, month, day) = (args[0].as_int(), args[1].as_int(), args[2].as_int());
    let date = Civil { year: given + i64::from(given < 0), month, day };
    if given == 0 || !date.is_valid() {
        bail!(DATETIME_FIELD_OVERFLOW, "date field value out of range: {}-{month:02}-{day:02}", date.year);
    }
    checked_date(date.days())
        .map_err(|_| error!(DATETIME_FIELD_OVERFLOW, "date out of range: {}-{month:02}-{day:02}", date.year))
}

fn make_time(args: &[Datum]) -> Result<i64> {
    let (hours, minutes, seconds) = (args[0].as_int(), args[1].as_int(), args[2].as_float());
    let valid = (0..=24).contains(&hours) && (0..60).contains(&minutes) && (0.0..=60.0).contains(&seconds);
    let time = valid.then(|| hours * HOUR + minutes * MINUTE + (seconds * 1e6).round_ties_even() as i64);
    time.filter(|&time| time <= DAY).ok_or_else(|| {
        let seconds = float::format(seconds, Type::FLOAT4, 0);
        error!(DATETIME_FIELD_OVERFLOW, "time field value out of range: {hours}:{minutes:02}:{seconds:0>2}")
    })
}

fn make_timestamp(args: &[Datum], call: &Call) -> Result<Datum> {
    let local = combine(make_date(args, call)?.as_date().into(), make_time(&args[3..])?)?;
    let frame = match args.get(6).map(Datum::as_str) {
        // A bare offset has the ISO sign here, as in a timestamp, and not the POSIX one.
        Some(offset) if offset.starts_with(['+', '-']) => {
            let midnight = Type::TIMESTAMPTZ.input(&format!("2000-01-01 00:00{offset}"), call.env)?;
            return shift(local, midnight.as_timestamp()).map(Datum::Timestamp);
        }
        Some(name) => Frame(Some(TimeZone::require(name)?)),
        None => Frame::of(call.result, call.env),
    };
    frame.locate(local).map(Datum::Timestamp)
}

fn make_interval(args: &[Datum], _: &Call) -> Result<Datum> {
    let [years, months, weeks, days, hours, minutes] = [0, 1, 2, 3, 4, 5].map(|index| i128::from(args[index].as_int()));
    let (months, days) = (years * 12 + months, weeks * 7 + days);
    Interval::checked([months, days, 0])?;
    let micros = float::fit(args[6].as_float() * 1e6, Type::FLOAT8, &[args[6].as_float()])?;
    let micros = whole(micros.as_float().round_ties_even()).ok_or_else(interval_out_of_range)?;
    let time = (hours * 60 + minutes) * i128::from(MINUTE) + i128::from(micros);
    Ok(Interval::checked([months, days, time])?.into())
}

fn date_bin(args: &[Datum], _: &Call) -> Result<Datum> {
    let (stride, value, origin) = (args[0].as_interval(), args[1].as_timestamp(), args[2].as_timestamp());
    match stride.span() {
        _ if infinity(value) != 0 => Ok(args[1].clone()),
        _ if infinity(origin) != 0 => bail!(DATETIME_FIELD_OVERFLOW, "origin out of range"),
        _ if stride.infinity() != 0 => {
            bail!(DATETIME_FIELD_OVERFLOW, "timestamps cannot be binned into infinite intervals")
        }
        _ if stride.months != 0 => {
            bail!(FEATURE_NOT_SUPPORTED, "timestamps cannot be binned into intervals containing months or years")
        }
        stride if i64::try_from(stride).is_err() => Err(interval_out_of_range()),
        ..=0 => bail!(DATETIME_FIELD_OVERFLOW, "stride must be greater than zero"),
        _ if value.checked_sub(origin).is_none() => Err(interval_out_of_range()),
        stride => {
            let start = i128::from(value) - (i128::from(value) - i128::from(origin)).rem_euclid(stride);
            checked_timestamp(start.try_into().ok()).map(Datum::Timestamp)
        }
    }
}

fn from_epoch(args: &[Datum], _: &Call) -> Result<Datum> {
    let seconds = args[0].as_float();
    if seconds.is_nan() {
        bail!(DATETIME_FIELD_OVERFLOW, "timestamp cannot be NaN");
    }
    if seconds.is_infinite() {
        return Ok(Datum::Timestamp(infinite_timestamp(seconds.signum() as i32)));
    }
    let micros = whole(((seconds - (UNIX_TO_POSTGRES / SECOND) as f64) * 1e6).round_ties_even());
    checked_timestamp(micros).map(Datum::Timestamp).map_err(|_| {
        error!(DATETIME_FIELD_OVERFLOW, "timestamp out of range: \"{}\"", float::format(seconds, Type::FLOAT8, -9))
    })
}

fn to_timestamp(args: &[Datum], call: &Call) -> Result<Datum> {
    let (days, time, zone) = scan(args[0].as_str(), args[1].as_str())?;
    Frame(Some(zone.unwrap_or_else(|| call.env.formats().time_zone))).locate(combine(days, time)?).map(Datum::Timestamp)
}

fn to_char(args: &[Datum], call: &Call) -> Result<Datum> {
    let subject = match args[0] {
        _ if args[1].as_str().is_empty() => return Ok(Datum::Null),
        Datum::Interval(interval) if interval.infinity() == 0 => Subject::interval(interval),
        Datum::Timestamp(value) if infinity(value) == 0 => {
            Subject::timestamp(value, &Frame::of(call.args[0], call.env))
        }
        _ => return Ok(Datum::Null),
    };
    Ok(subject.format(args[1].as_str())?.into())
}
