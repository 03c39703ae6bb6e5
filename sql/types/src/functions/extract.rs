//! `extract`, `date_part` and `date_trunc`.

use tuplock_base::{Error, Result, error};

use crate::datetime::calendar::{Civil, common_year, iso_week, iso_weekday, new_year, period, weekday};
use crate::datetime::{
    DAY, Frame, HOUR, JULIAN_EPOCH, MINUTE, Unit, combine, date_infinity, infinity, shift, split, timetz,
};
use crate::datum::UNIX_TO_POSTGRES;
use crate::numeric::Decimal;
use crate::{Builtin, Call, Datum, Interval, Numeric, TimeZone, Type, datetime};

pub const FUNCTIONS: &[Builtin] = functions! {
    "extract"(TEXT, DATE) -> NUMERIC = extract;
    "extract"(TEXT, TIME) -> NUMERIC = extract;
    "extract"(TEXT, TIMETZ) -> NUMERIC = extract;
    "extract"(TEXT, TIMESTAMP) -> NUMERIC = extract;
    "extract"(TEXT, TIMESTAMPTZ) -> NUMERIC .stable() = extract;
    "extract"(TEXT, INTERVAL) -> NUMERIC = extract;
    "date_part"(TEXT, DATE) -> FLOAT8 = |a, call| {
        let midnight = datetime::date_to_timestamp(&a[1], Type::TIMESTAMP, call.env)?;
        date_part(&[a[0].clone(), midnight], &Call { args: &[Type::TEXT, Type::TIMESTAMP], ..*call })
    };
    "date_part"(TEXT, TIME) -> FLOAT8 = date_part;
    "date_part"(TEXT, TIMETZ) -> FLOAT8 = date_part;
    "date_part"(TEXT, TIMESTAMP) -> FLOAT8 = date_part;
    "date_part"(TEXT, TIMESTAMPTZ) -> FLOAT8 .stable() = date_part;
    "date_part"(TEXT, INTERVAL) -> FLOAT8 = date_part;
    "date_trunc"(TEXT, TIMESTAMP) -> TIMESTAMP = truncate_timestamp;
    "date_trunc"(TEXT, TIMESTAMPTZ) -> TIMESTAMPTZ .stable() = truncate_timestamp;
    "date_trunc"(TEXT, TIMESTAMPTZ, TEXT) -> TIMESTAMPTZ = truncate_timestamp;
    "date_trunc"(TEXT, INTERVAL) -> INTERVAL = truncate_interval;
};

fn unrecognized(args: &[Datum], call: &Call) -> Error {
    error!(
        INVALID_PARAMETER_VALUE,
        "unit \"{}\" not recognized for type {}",
        args[0].as_str().to_ascii_lowercase(),
        call.args[1]
    )
}

fn unsupported(args: &[Datum], call: &Call) -> Error {
    error!(
        FEATURE_NOT_SUPPORTED,
        "unit \"{}\" not supported for type {}",
        args[0].as_str().to_ascii_lowercase(),
        call.args[1]
    )
}

fn date_part(args: &[Datum], call: &Call) -> Result<Datum> {
    Ok(extract(args, call)?.non_null().map(|part| part.as_numeric().to_f64()).into())
}

fn extract(args: &[Datum], call: &Call) -> Result<Datum> {
    let unit = Unit::parse(args[0].as_str()).ok_or_else(|| unrecognized(args, call))?;
    // An infinite value stands in as zero, to see whether its type has the unit.
    let (part, sign) = match args[1] {
        Datum::Time(time) if unit == Unit::Epoch => (Some(Decimal::new(time, 6)), 0),
        Datum::Time(time) => (time_part(unit, time), 0),
        Datum::TimeTz(time, offset) if unit == Unit::Epoch => {
            (Some(Decimal::new(timetz::sort_key(time, offset)[0], 6)), 0)
        }
        Datum::TimeTz(time, offset) => (time_part(unit, time).or_else(|| zone_part(unit, offset)), 0),
        Datum::Date(days) => (calendar_part(unit, days.into()), date_infinity(days)),
        Datum::Interval(interval) => (interval_part(unit, interval), interval.infinity()),
        Datum::Timestamp(i64::MIN | i64::MAX) if zone_part(unit, 0).is_some() => return Ok(Datum::Null),
        _ => {
            let (timestamp, frame) = (args[1].as_timestamp(), Frame::of(call.args[1], call.env));
            (timestamp_part(unit, if infinity(timestamp) == 0 { timestamp } else { 0 }, &frame)?, infinity(timestamp))
        }
    };
    let grows = matches!(unit, Unit::Epoch | Unit::Julian | Unit::IsoYear)
        || unit.months() >= Some(12)
        || call.args[1] == Type::INTERVAL && matches!(unit, Unit::Hour | Unit::Day);
    match (part.ok_or_else(|| unsupported(args, call))?, sign) {
        (part, 0) => Ok(Numeric::new(part)?.into()),
        (_, sign) => Ok(grows.then(|| Numeric::infinity(sign)).into()),
    }
}

fn time_part(unit: Unit, time: i64) -> Option<Decimal> {
    Some(match unit {
        Unit::Microsecond => Decimal::new(time % MINUTE, 0),
        Unit::Millisecond => Decimal::new(time % MINUTE, 3),
        Unit::Second => Decimal::new(time % MINUTE, 6),
        Unit::Minute => Decimal::new(time % HOUR / MINUTE, 0),
        Unit::Hour => Decimal::new(time / HOUR, 0),
        _ => return None,
    })
}

fn zone_part(unit: Unit, seconds: i32) -> Option<Decimal> {
    Some(match unit {
        Unit::Zone => Decimal::new(seconds, 0),
        Unit::ZoneHour => Decimal::new(seconds / 3600, 0),
        Unit::ZoneMinute => Decimal::new(seconds / 60 % 60, 0),
        _ => return None,
    })
}

fn calendar_part(unit: Unit, days: i64) -> Option<Decimal> {
    let date = Civil::from_days(days);
    let part = match unit {
        Unit::Day => date.day,
        Unit::Week => iso_week(days).1,
        Unit::Month => date.month,
        Unit::Quarter => (date.month - 1) / 3 + 1,
        Unit::Year => common_year(date.year),
        Unit::Decade => date.year.div_euclid(10),
        Unit::Century => period(date.year, 100),
        Unit::Millennium => period(date.year, 1000),
        Unit::Epoch => (days + UNIX_TO_POSTGRES / DAY) * 86_400,
        Unit::Julian => days + JULIAN_EPOCH,
        Unit::DayOfWeek => weekday(days),
        Unit::IsoDayOfWeek => iso_weekday(days),
        Unit::DayOfYear => date.day_of_year(),
        Unit::IsoYear => common_year(iso_week(days).0),
        _ => return None,
    };
    Some(Decimal::new(part, 0))
}

fn timestamp_part(unit: Unit, timestamp: i64, frame: &Frame) -> Result<Option<Decimal>> {
    let (days, time) = split(frame.to_local(timestamp));
    Ok(match unit {
        Unit::Epoch => Some(Decimal::new(i128::from(timestamp) + i128::from(UNIX_TO_POSTGRES), 6)),
        Unit::Julian => Numeric::scaled(time, 0).divide(&DAY.into())?.add(&(days + JULIAN_EPOCH).into())?.finite(),
        Unit::Zone | Unit::ZoneHour | Unit::ZoneMinute => {
            frame.0.as_ref().and_then(|_| zone_part(unit, frame.offset(timestamp)))
        }
        _ => time_part(unit, time).or_else(|| calendar_part(unit, days)),
    })
}

fn interval_part(unit: Unit, interval: Interval) -> Option<Decimal> {
    let [years, months, days, ..] = interval.fields();
    let part = match unit {
        // A year counts as 365.25 days here.
        Unit::Epoch => return Some(Decimal::new(interval.span() + i128::from(years) * i128::from(DAY * 21 / 4), 6)),
        Unit::Day => days,
        Unit::Week => days / 7,
        Unit::Month => months,
        Unit::Quarter => months / 3 + if interval.months < 0 { -1 } else { 1 },
        _ if unit.micros().is_some() => return time_part(unit, interval.micros),
        _ => i64::from(interval.months) / unit.months()?,
    };
    Some(Decimal::new(part, 0))
}

fn truncation_unit(args: &[Datum], call: &Call) -> Result<Unit> {
    match Unit::parse(args[0].as_str()) {
        Some(Unit::Zone | Unit::ZoneHour | Unit::ZoneMinute) => Err(unsupported(args, call)),
        Some(unit) if unit as u8 <= Unit::Millennium as u8 => Ok(unit),
        _ => Err(unrecognized(args, call)),
    }
}

fn truncate_timestamp(args: &[Datum], call: &Call) -> Result<Datum> {
    let frame = match args.get(2) {
        Some(zone) => Frame(Some(TimeZone::require(zone.as_str())?)),
        None => Frame::of(call.result, call.env),
    };
    let (unit, timestamp) = (truncation_unit(args, call)?, args[1].as_timestamp());
    if infinity(timestamp) != 0 {
        return Ok(args[1].clone());
    }
    let (days, time) = split(frame.to_local(timestamp));
    let date = Civil::from_days(days);
    let first_day = match (unit, unit.micros(), unit.months()) {
        (_, Some(length), _) => return shift(timestamp, -(time % length)).map(Datum::Timestamp),
        (Unit::Week, ..) => days + 1 - iso_weekday(days),
        (Unit::Decade, ..) => new_year(date.year - date.year.rem_euclid(10)),
        (_, _, Some(months @ 12..)) => new_year(date.year - (date.year - 1).rem_euclid(months / 12)),
        (_, _, Some(months)) => Civil { month: date.month - (date.month - 1) % months, day: 1, ..date }.days(),
        _ => days,
    };
    frame.locate(combine(first_day, 0)?).map(Datum::Timestamp)
}

fn truncate_interval(args: &[Datum], call: &Call) -> Result<Datum> {
    let unit = truncation_unit(args, call)?;
    if unit == Unit::Week {
        return Err(unsupported(args, call).detail("Months usually have fractional weeks."));
    }
    let truncated = args[1].as_interval().regroup(|[months, days, micros]| match (unit.micros(), unit.months()) {
        (Some(length), _) => [months, days, micros - micros % i128::from(length)],
        (_, Some(length)) => [months - months % i128::from(length), 0, 0],
        _ => [months, days, 0],
    });
    Ok(truncated?.into())
}
