//! The templates of `to_char`, `to_date` and `to_timestamp`, such as `YYYY-MM-DD HH24:MI`.

use tuplock_base::{Result, error};

use super::calendar::{Civil, MONTHS, WEEKDAYS, common_year, iso_week, iso_weekday, period, weekday};
use super::{Frame, HOUR, Interval, JULIAN_EPOCH, MINUTE, SECOND, split};
use crate::zone::format_offset;

/// Where one pattern is a prefix of another, the longer comes first.
const PATTERNS: &str = "A.D. A.M. AD AM B.C. BC CC DAY DDD DD DY D FF1 FF2 FF3 FF4 FF5 FF6 FX HH24 HH12 HH IDDD ID \
    IW IYYY \
    IYY IY I J MI MM MONTH MON MS OF P.M. PM Q RM SSSSS SSSS SS TZH TZM TZ US WW W Y,YYY YYYY YYY YY Y";
pub(super) const ROMAN_MONTHS: [&str; 12] = ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"];

pub(super) enum Item<'a> {
    Literal(char),
    Quoted(char),
    Field(TemplateField<'a>),
}

pub(super) struct TemplateField<'a> {
    pub pattern: &'static str,
    /// The pattern as it was written. Names are printed in the same case.
    pub written: &'a str,
    /// The pattern has the prefix FM, which turns padding off.
    pub compact: bool,
    /// The suffix TH or th.
    pub ordinal: Option<&'a str>,
}

pub(super) fn items(mut template: &str) -> Vec<Item<'_>> {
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
            items.push(Item::Field(TemplateField { pattern, written, compact: prefix.is_some(), ordinal }));
            template = &rest[ordinal.map_or(0, str::len)..];
        } else if prefix.is_some() {
            template = rest;
        } else {
            let mut chars = template[first.len_utf8()..].chars();
            match first {
                '"' => {
                    while let Some(c) = chars.next().filter(|&c| c != '"') {
                        items.push(Item::Quoted(if c == '\\' { chars.next().unwrap_or(c) } else { c }));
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
    /// The date as a number of days. An interval has none.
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
                Item::Literal(c) | Item::Quoted(c) => text.push(c),
                Item::Field(field) => match self.number(field.pattern)? {
                    Some((number, width)) => {
                        // Only some fields get an extra place for a minus sign.
                        let is_signed = match field.pattern {
                            "DD" | "DDD" | "WW" => false,
                            "IYYY" | "IYY" | "IY" | "I" => self.days.is_none() && self.date.year < 0,
                            pattern => number < 0 && fraction_digits(pattern).is_none(),
                        };
                        text += &field.number(number, width + usize::from(is_signed))
                    }
                    None => text += &field.name(self.name(field.pattern)?),
                },
            }
        }
        Ok(text)
    }

    /// The value and width of a numeric pattern.
    fn number(&self, pattern: &str) -> Result<Option<(i64, usize)>> {
        let (Subject { date, time, .. }, length) = (self, pattern.len());
        // The fields of an interval are taken for a date, in which months and days carry over.
        let (years, months) = ((date.month - 1).div_euclid(12), (date.month - 1).rem_euclid(12));
        let day = Civil { year: date.year + years, month: months + 1, day: date.day }.days();
        let day_of_year =
            if self.days.is_some() { date.day_of_year() } else { (date.year * 12 + date.month) * 30 + date.day };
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
            "IYYY" | "IYY" | "IY" | "I" => year(iso_week(day).0.clamp(date.year - 1, date.year + 1)),
            "CC" => (if self.days.is_some() { period(date.year, 100) } else { date.year / 100 }, 2),
            "Q" if date.month == 0 => return Ok(None),
            "Q" => ((date.month - 1) / 3 + 1, 1),
            "MM" => (date.month, 2),
            "DD" => (date.day, 2),
            "DDD" => (day_of_year, 3),
            "IDDD" => ((iso_week(day).1 - 1) * 7 + iso_weekday(day), 3),
            "D" => (weekday(self.days()?) + 1, 1),
            "ID" => (iso_weekday(self.days()?), 1),
            "W" => ((date.day - 1) / 7 + 1, 1),
            "WW" => ((day_of_year - 1) / 7 + 1, 2),
            "IW" => (iso_week(day).1, 2),
            "J" => (day + JULIAN_EPOCH, 1),
            _ => match fraction_digits(pattern) {
                Some(digits) => (time % SECOND / 10i64.pow(6 - digits as u32), digits),
                None => return Ok(None),
            },
        }))
    }

    /// Returns the text and width of a pattern that is not numeric.
    fn name(&self, pattern: &str) -> Result<(String, usize)> {
        let dotted = |letters: &str| match pattern.contains('.') {
            true => (letters.chars().flat_map(|letter| [letter, '.']).collect(), 0),
            false => (letters.into(), 0),
        };
        match pattern {
            "AM" | "PM" | "A.M." | "P.M." => return Ok(dotted(if self.time / HOUR % 24 >= 12 { "PM" } else { "AM" })),
            "RM" if self.days.is_none() && (self.date.year, self.date.month) == (0, 0) => {
                return Ok((String::new(), 0));
            }
            "RM" => {
                let month =
                    self.date.month - i64::from(self.date.month >= 0 && self.date.year >= 0 || self.days.is_some());
                return Ok((ROMAN_MONTHS[month.rem_euclid(12) as usize].into(), 4));
            }
            "FX" | "Q" => return Ok((String::new(), 0)),
            _ => {}
        }
        let (weekday, month) = (WEEKDAYS[weekday(self.days()?) as usize], self.date.month as usize - 1);
        let offset = format_offset(self.offset);
        Ok(match pattern {
            "MONTH" => (MONTHS[month].into(), 9),
            "MON" => (MONTHS[month][..3].into(), 0),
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

pub(super) fn fraction_digits(pattern: &str) -> Option<usize> {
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

impl TemplateField<'_> {
    fn number(&self, number: i64, width: usize) -> String {
        let width = if self.compact && fraction_digits(self.pattern).is_none() { 0 } else { width };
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
