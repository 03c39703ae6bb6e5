//! The templates of `to_char`, `to_date` and `to_timestamp`, such as `YYYY-MM-DD HH24:MI`.

use tuplock_base::{Error, Result, bail, error};

use super::calendar::{Civil, MONTHS, WEEKDAYS, common_year, iso_week, iso_weekday, new_year, period, weekday};
use super::lexer::Problem;
use super::{Frame, HOUR, Interval, JULIAN_EPOCH, MINUTE, SECOND, split};
use crate::zone::format_offset;
use crate::{TimeZone, Type};

/// Where one is a prefix of another, the longer comes first.
const PATTERNS: &str = "A.D. A.M. AD AM B.C. BC CC DAY DDD DD DY D FF1 FF2 FF3 FF4 FF5 FF6 FX HH24 HH12 HH IDDD ID \
    IW IYYY \
    IYY IY I J MI MM MONTH MON MS OF P.M. PM Q RM SSSSS SSSS SS TZH TZM TZ US WW W Y,YYY YYYY YYY YY Y";
const ROMAN_MONTHS: [&str; 12] = ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"];

enum Item<'a> {
    Literal(char),
    Field(Field<'a>),
}

struct Field<'a> {
    pattern: &'static str,
    /// The pattern in the case it was written in, which names follow.
    written: &'a str,
    /// The prefix FM: no padding.
    compact: bool,
    /// The suffix TH or th.
    ordinal: Option<&'a str>,
}

fn items(mut template: &str) -> Vec<Item<'_>> {
    let mut items = Vec::new();
    while let Some(first) = template.chars().next() {
        let prefix = ["FM", "fm", "TM", "tm"].into_iter().find_map(|prefix| template.strip_prefix(prefix));
        let rest = prefix.unwrap_or(template);
        let matches = |pattern: &&str| {
            rest.get(..pattern.len()).is_some_and(|written| {
                written == *pattern
                    || written == pattern.to_ascii_lowercase()
                    || ["Day", "Dy", "Month", "Mon"].contains(&written) && written.eq_ignore_ascii_case(pattern)
            })
        };
        if let Some(pattern) = PATTERNS.split(' ').find(matches) {
            let (written, rest) = rest.split_at(pattern.len());
            let ordinal = rest.get(..2).filter(|suffix| matches!(*suffix, "TH" | "th"));
            items.push(Item::Field(Field { pattern, written, compact: prefix.is_some(), ordinal }));
            template = &rest[ordinal.map_or(0, str::len)..];
        } else if prefix.is_some() {
            template = rest;
        } else {
            let mut chars = template[first.len_utf8()..].chars();
            match first {
                '"' => {
                    while let Some(c) = chars.next().filter(|&c| c != '"') {
                        items.push(Item::Literal(if c == '\\' { chars.next().unwrap_or(c) } else { c }));
                    }
                }
                '\\' if chars.as_str().starts_with('"') => items.extend(chars.next().map(Item::Literal)),
                _ => items.push(Item::Literal(first)),
            }
            template = chars.as_str();
        }
    }
    items
}

/// What a template shows: a moment, or the fields of an interval.
pub struct Subject {
    date: Civil,
    time: i64,
    /// An interval has none.
    days: Option<i64>,
    offset: i32,
    zone: String,
}

impl Subject {
    pub fn timestamp(timestamp: i64, frame: &Frame) -> Subject {
        let (days, time) = split(frame.to_local(timestamp));
        let zone = frame.0.as_ref().map(|zone| zone.abbreviation_at(timestamp).into()).unwrap_or_default();
        Subject { date: Civil::from_days(days), time, days: Some(days), offset: frame.offset(timestamp), zone }
    }

    pub fn interval(interval: Interval) -> Subject {
        let [year, month, day, ..] = interval.fields();
        Subject { date: Civil { year, month, day }, time: interval.micros, days: None, offset: 0, zone: String::new() }
    }

    fn days(&self) -> Result<i64> {
        self.days.ok_or_else(|| {
            error!(INVALID_DATETIME_FORMAT, "invalid format specification for an interval value")
                .hint("Intervals are not tied to specific calendar dates.")
        })
    }

    pub fn format(&self, template: &str) -> Result<String> {
        let mut text = String::new();
        for item in items(template) {
            match item {
                Item::Literal(c) => text.push(c),
                Item::Field(field) => match self.number(field.pattern)? {
                    Some((number, width)) => text += &field.number(number, width),
                    None => text += &field.name(self.name(field.pattern)?),
                },
            }
        }
        Ok(text)
    }

    /// The value and width of a numeric pattern.
    fn number(&self, pattern: &str) -> Result<Option<(i64, usize)>> {
        let (Subject { date, time, .. }, length) = (self, pattern.len());
        let year = |year: i64| {
            let year = if self.days.is_some() { common_year(year).abs() } else { year };
            (if length < 4 { year % 10i64.pow(length as u32) } else { year }, length)
        };
        Ok(Some(match pattern {
            "HH" | "HH12" => (Some(time / HOUR % 12).filter(|&hour| hour != 0).unwrap_or(12), 2),
            "HH24" => (time / HOUR, 2),
            "MI" => (time % HOUR / MINUTE, 2),
            "SS" => (time % MINUTE / SECOND, 2),
            "SSSS" | "SSSSS" => (time / SECOND, 1),
            "YYYY" | "YYY" | "YY" | "Y" | "Y,YYY" => year(date.year),
            "IYYY" | "IYY" | "IY" | "I" if self.days.is_none() => {
                return Err(Error::unsupported("the ISO year of an interval"));
            }
            "IYYY" | "IYY" | "IY" | "I" => year(iso_week(self.days()?).0),
            "CC" => (if self.days.is_some() { period(date.year, 100) } else { date.year / 100 }, 2),
            "Q" => ((date.month - 1) / 3 + 1, 1),
            "MM" => (date.month, 2),
            "DD" => (date.day, 2),
            "DDD" if self.days.is_none() => ((date.year * 12 + date.month) * 30 + date.day, 3),
            "DDD" => (date.day_of_year(), 3),
            "IDDD" => ((iso_week(self.days()?).1 - 1) * 7 + iso_weekday(self.days()?), 3),
            "D" => (weekday(self.days()?) + 1, 1),
            "ID" => (iso_weekday(self.days()?), 1),
            "W" => ((date.day - 1) / 7 + 1, 1),
            "WW" => ((self.days()? - new_year(date.year)) / 7 + 1, 2),
            "IW" => (iso_week(self.days()?).1, 2),
            "J" => (self.days()? + JULIAN_EPOCH, 1),
            _ => match fraction_digits(pattern) {
                Some(digits) => (time % SECOND / 10i64.pow(6 - digits as u32), digits),
                None => return Ok(None),
            },
        }))
    }

    /// The text and width of any other pattern.
    fn name(&self, pattern: &str) -> Result<(String, usize)> {
        let dotted = |letters: &str| match pattern.contains('.') {
            true => (letters.chars().flat_map(|letter| [letter, '.']).collect(), 0),
            false => (letters.into(), 0),
        };
        match pattern {
            "AM" | "PM" | "A.M." | "P.M." => return Ok(dotted(if self.time / HOUR % 24 >= 12 { "PM" } else { "AM" })),
            "FX" => return Ok((String::new(), 0)),
            _ => {}
        }
        let (weekday, month) = (WEEKDAYS[weekday(self.days()?) as usize], self.date.month as usize - 1);
        let offset = format_offset(self.offset);
        Ok(match pattern {
            "MONTH" => (MONTHS[month].into(), 9),
            "MON" => (MONTHS[month][..3].into(), 0),
            "RM" => (ROMAN_MONTHS[month].into(), 4),
            "DAY" => (weekday.into(), 9),
            "DY" => (weekday[..3].into(), 0),
            "TZ" => (self.zone.clone(), 0),
            "TZH" => (offset[..3].into(), 0),
            "TZM" => (offset.get(4..6).unwrap_or("00").into(), 0),
            "OF" => (offset[..offset.len().min(6)].into(), 0),
            _ => dotted(if self.date.year > 0 { "AD" } else { "BC" }),
        })
    }
}

fn fraction_digits(pattern: &str) -> Option<usize> {
    match pattern {
        "MS" => Some(3),
        "US" => Some(6),
        _ => pattern.strip_prefix("FF")?.parse().ok(),
    }
}

/// The `st`, `nd`, `rd` or `th` after some digits, in the case of the pattern `TH` or `th`.
pub fn ordinal_suffix(digits: &str, pattern: &str) -> String {
    let suffix = match digits.as_bytes() {
        [.., b'1', _] => "th",
        [.., b'1'] => "st",
        [.., b'2'] => "nd",
        [.., b'3'] => "rd",
        _ => "th",
    };
    if pattern == "TH" { suffix.to_ascii_uppercase() } else { suffix.into() }
}

impl Field<'_> {
    fn number(&self, number: i64, width: usize) -> String {
        let width =
            if self.compact && fraction_digits(self.pattern).is_none() { 0 } else { width + usize::from(number < 0) };
        let digits = match self.pattern {
            "Y,YYY" => format!("{},{:03}", number / 1000, number % 1000),
            _ => format!("{number:0width$}"),
        };
        let suffix = self.ordinal.map(|pattern| ordinal_suffix(&digits, pattern)).unwrap_or_default();
        digits + &suffix
    }

    fn name(&self, (name, width): (String, usize)) -> String {
        let name = match self.written {
            written if written == self.pattern => name.to_ascii_uppercase(),
            written if written.starts_with(char::is_lowercase) => name.to_ascii_lowercase(),
            _ => name,
        };
        if self.compact { name } else { format!("{name:width$}") }
    }
}

/// What a template has read so far.
struct Scanner<'a> {
    rest: &'a str,
    date: Civil,
    day_of_year: Option<i64>,
    julian: Option<i64>,
    /// Hours, minutes, seconds and microseconds.
    clock: [i64; 4],
    /// On a 12-hour clock: 0 for AM and 12 for PM.
    meridiem: Option<i64>,
    before_christ: bool,
    /// The sign, and the seconds.
    offset: Option<(i64, i64)>,
    zone: Option<TimeZone>,
}

/// Reads a day, a time of day and perhaps a zone. As on PostgreSQL, any separator matches any other.
pub fn scan(text: &str, template: &str) -> Result<(i64, i64, Option<TimeZone>)> {
    let mut scanner = Scanner {
        rest: text,
        date: Civil { year: 0, month: 1, day: 1 },
        day_of_year: None,
        julian: None,
        clock: [0; 4],
        meridiem: None,
        before_christ: false,
        offset: None,
        zone: None,
    };
    let items = items(template);
    for (index, item) in items.iter().enumerate() {
        let next = items.get(index + 1);
        match item {
            _ if scanner.rest.is_empty() => break,
            Item::Literal(c) if c.is_alphanumeric() => scanner.skip(|_| true),
            Item::Literal(_) if matches!(next, Some(Item::Field(Field { pattern: "TZH" | "OF", .. }))) => {
                scanner.skip(|c| c == ' ')
            }
            Item::Literal(_) => scanner.skip(|c| !c.is_alphanumeric()),
            Item::Field(field) => {
                const NOT_DIGITS: [&str; 7] = ["MON", "MONTH", "AM", "PM", "TZH", "OF", "TZ"];
                let adjoins = matches!(next, Some(Item::Field(next)) if !NOT_DIGITS.contains(&next.pattern));
                scanner.rest = scanner.rest.trim_start();
                scanner.field(field, adjoins && !field.compact && field.ordinal.is_none())?;
                (0..field.ordinal.map_or(0, str::len)).for_each(|_| scanner.skip(|_| true));
            }
        }
    }
    scanner.finish(text)
}

impl Scanner<'_> {
    fn skip(&mut self, test: fn(char) -> bool) {
        self.rest = self.rest.strip_prefix(test).unwrap_or(self.rest);
    }

    /// Reads digits, no more than `limit` if there is one, and says how many.
    fn number(&mut self, field: &Field, width: usize, limit: Option<usize>) -> Result<(i64, usize)> {
        let count = self.rest.bytes().take(limit.unwrap_or(usize::MAX)).take_while(u8::is_ascii_digit).count();
        if count == 0 {
            let shown: String = self.rest.chars().take(width).collect();
            return Err(error!(INVALID_DATETIME_FORMAT, "invalid value \"{shown}\" for \"{}\"", field.written)
                .detail("Value must be an integer."));
        }
        let (digits, rest) = self.rest.split_at(count);
        self.rest = rest;
        match digits.parse::<i32>() {
            Ok(number) => Ok((number.into(), count)),
            Err(_) => {
                bail!(DATETIME_FIELD_OVERFLOW, "value for \"{}\" in source string is out of range", field.written)
            }
        }
    }

    fn choice(&mut self, field: &Field, names: &[&str]) -> Result<i64> {
        let starts = |name: &&str| self.rest.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name));
        let Some(index) = names.iter().position(starts) else {
            let word = self.rest.split_whitespace().next().unwrap_or_default();
            return Err(error!(INVALID_DATETIME_FORMAT, "invalid value \"{word}\" for \"{}\"", field.written)
                .detail("The given value did not match any of the allowed values for this field."));
        };
        self.rest = &self.rest[names[index].len()..];
        Ok(index as i64)
    }

    /// A number that `adjoins` the next has a fixed width.
    fn field(&mut self, field: &Field, adjoins: bool) -> Result<()> {
        let pattern = field.pattern;
        let width = fraction_digits(pattern).unwrap_or(if pattern.starts_with(['Y', 'D']) { pattern.len() } else { 2 });
        let number = |scanner: &mut Self| scanner.number(field, width, adjoins.then_some(width));
        match pattern {
            "YYYY" => self.date.year = number(self)?.0,
            "YYY" | "YY" | "Y" => {
                // A short year is the nearest to 2020.
                self.date.year = match number(self)? {
                    (year, 4..) => year,
                    (year @ (..70 | 100..520), _) => year + 2000,
                    (year @ ..100, _) => year + 1900,
                    (year, _) => year + 1000,
                }
            }
            "MM" => self.date.month = number(self)?.0.max(1),
            "MONTH" => self.date.month = self.choice(field, &MONTHS)? + 1,
            "MON" => self.date.month = self.choice(field, &MONTHS.map(|name| &name[..3]))? + 1,
            "DD" => self.date.day = number(self)?.0.max(1),
            "DDD" => self.day_of_year = Some(number(self)?.0),
            "J" => self.julian = Some(number(self)?.0),
            "DAY" => _ = self.choice(field, &WEEKDAYS)?,
            "DY" => _ = self.choice(field, &WEEKDAYS.map(|name| &name[..3]))?,
            "D" | "Q" => _ = number(self)?,
            "HH24" => self.clock[0] = number(self)?.0,
            "HH" | "HH12" => (self.clock[0], self.meridiem) = (number(self)?.0, self.meridiem.or(Some(0))),
            "MI" => self.clock[1] = number(self)?.0,
            "SS" => self.clock[2] = number(self)?.0,
            "MS" | "US" | "FF1" | "FF2" | "FF3" | "FF4" | "FF5" | "FF6" => {
                let (fraction, count) = number(self)?;
                self.clock[3] += fraction * 10i64.pow(6 - count.min(if pattern == "MS" { 3 } else { 6 }) as u32);
            }
            "AM" | "PM" | "A.M." | "P.M." => {
                self.meridiem = Some(self.choice(field, &["am", "pm", "a.m.", "p.m."])? % 2 * 12)
            }
            "AD" | "BC" | "A.D." | "B.C." => {
                self.before_christ = self.choice(field, &["ad", "bc", "a.d.", "b.c."])? % 2 == 1
            }
            "TZ" if self.rest.starts_with(char::is_alphabetic) => {
                let (name, rest) = self.rest.split_at(self.rest.bytes().take_while(u8::is_ascii_alphabetic).count());
                (self.zone, self.rest) = (Some(TimeZone::require(name)?), rest);
            }
            "TZH" | "OF" | "TZ" => {
                let sign = if self.rest.starts_with('-') { -1 } else { 1 };
                self.skip(|c| matches!(c, '+' | '-'));
                let mut seconds = self.number(field, 2, Some(2))?.0 * 3600;
                if let Some(rest) = self.rest.strip_prefix(':').filter(|_| pattern != "TZH") {
                    self.rest = rest;
                    seconds += number(self)?.0 * 60;
                }
                self.offset = Some((sign, seconds));
            }
            "TZM" => self.offset.get_or_insert((1, 0)).1 += number(self)?.0 * 60,
            _ => return Err(Error::unsupported(format_args!("the pattern {pattern} in to_date and to_timestamp"))),
        }
        Ok(())
    }

    fn finish(self, text: &str) -> Result<(i64, i64, Option<TimeZone>)> {
        let [mut hours, minutes, seconds, micros] = self.clock;
        if let Some(meridiem) = self.meridiem {
            if hours > 12 {
                return Err(error!(INVALID_DATETIME_FORMAT, "hour \"{hours}\" is invalid for the 12-hour clock")
                    .hint("Use the 24-hour clock, or give an hour between 1 and 12."));
            }
            hours = hours % 12 + meridiem;
        }
        let date = Civil { year: if self.before_christ { 1 - self.date.year } else { self.date.year }, ..self.date };
        if !date.is_valid()
            || hours > 23
            || minutes > 59
            || seconds > 59
            || micros >= SECOND
            || self.day_of_year > Some(366)
        {
            return Err(Problem::FieldOverflow.report(Type::TIMESTAMP, text));
        }
        let days = self.day_of_year.map_or(date.days(), |day| new_year(date.year) + day - 1);
        let zone = match self.offset {
            Some((sign, seconds @ ..57_600)) => TimeZone::fixed(sign * seconds),
            Some(_) => return Err(Problem::ZoneOverflow.report(Type::TIMESTAMP, text)),
            None => self.zone,
        };
        Ok((
            self.julian.map_or(days, |day| day - JULIAN_EPOCH),
            hours * HOUR + minutes * MINUTE + seconds * SECOND + micros,
            zone,
        ))
    }
}
