//! Prints dates and timestamps in each DateStyle.

use tuplock_base::Result;

use super::calendar::{Civil, MONTHS, WEEKDAYS, common_year, weekday};
use super::{Frame, SECOND, date_infinity, infinity, split};
use crate::io::{Context, put};
use crate::zone::format_offset;
use crate::{DateFormat, DateOrder, DateStyle, Datum, Env, Type};

/// Prints the fraction of a second: `.5` for a half, and nothing for zero.
pub fn fraction(micros: u64) -> String {
    format!(".{:06}", micros % SECOND as u64).trim_end_matches('0').trim_end_matches('.').into()
}

/// Prints `hh:mm:ss.f`.
pub fn clock(micros: u64) -> String {
    let seconds = micros / SECOND as u64;
    format!("{:02}:{:02}:{:02}{}", seconds / 3600, seconds / 60 % 60, seconds % 60, fraction(micros))
}

fn infinite(sign: i32) -> &'static str {
    if sign < 0 { "-infinity" } else { "infinity" }
}

fn era(date: Civil) -> &'static str {
    if date.year > 0 { "" } else { " BC" }
}

fn numeric_date(date: Civil, style: DateStyle) -> String {
    let (year, month, day) = (common_year(date.year).abs(), date.month, date.day);
    let (first, second) = if style.order == DateOrder::Dmy { (day, month) } else { (month, day) };
    match style.format {
        DateFormat::Iso => format!("{year:04}-{month:02}-{day:02}"),
        DateFormat::Sql => format!("{first:02}/{second:02}/{year:04}"),
        DateFormat::Postgres => format!("{first:02}-{second:02}-{year:04}"),
        DateFormat::German => format!("{day:02}.{month:02}.{year:04}"),
    }
}

fn styled_date(days: i32, style: DateStyle) -> String {
    let date = Civil::from_days(days.into());
    match date_infinity(days) {
        0 => numeric_date(date, style) + era(date),
        sign => infinite(sign).into(),
    }
}

pub fn date(value: &Datum, cx: &Context, out: &mut Vec<u8>) -> Result<()> {
    put(out, styled_date(value.as_date(), cx.env.formats().date_style))
}

pub fn timestamp(value: &Datum, cx: &Context, out: &mut Vec<u8>) -> Result<()> {
    let (timestamp, style, frame) = (value.as_timestamp(), cx.env.formats().date_style, Frame::of(cx.ty, cx.env));
    if infinity(timestamp) != 0 {
        return put(out, infinite(infinity(timestamp)));
    }
    let (days, time) = split(frame.to_local(timestamp));
    let (date, clock) = (Civil::from_days(days), clock(time as u64));
    let zone = match frame.0 {
        None => String::new(),
        Some(zone) if style.format == DateFormat::Iso => format_offset(zone.offset_at(timestamp)),
        Some(zone) => format!(" {}", zone.abbreviation_at(timestamp)),
    };
    if style.format != DateFormat::Postgres {
        return put(out, format!("{} {clock}{zone}{}", numeric_date(date, style), era(date)));
    }
    let (weekday, month, day) =
        (&WEEKDAYS[weekday(days) as usize][..3], &MONTHS[date.month as usize - 1][..3], date.day);
    let day = if style.order == DateOrder::Dmy { format!("{day:02} {month}") } else { format!("{month} {day:02}") };
    put(out, format!("{weekday} {day} {clock} {:04}{zone}{}", common_year(date.year).abs(), era(date)))
}

/// Prints a date or timestamp as JSON has it, whatever the DateStyle.
pub fn iso_8601(value: &Datum, ty: Type, env: &dyn Env) -> String {
    let timestamp = match *value {
        Datum::Date(days) => return styled_date(days, DateStyle::default()),
        _ if infinity(value.as_timestamp()) != 0 => return infinite(infinity(value.as_timestamp())).into(),
        _ => value.as_timestamp(),
    };
    let frame = Frame::of(ty, env);
    let (days, time) = split(frame.to_local(timestamp));
    let date = Civil::from_days(days);
    let offset = frame.0.map(|zone| format_offset(zone.offset_at(timestamp))).unwrap_or_default();
    let minutes = if offset.len() == 3 { ":00" } else { "" };
    format!("{}T{}{offset}{minutes}{}", numeric_date(date, DateStyle::default()), clock(time as u64), era(date))
}
