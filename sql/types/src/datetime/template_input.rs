//! Reads text by a template, for `to_date` and `to_timestamp`.

use std::collections::BTreeMap;

use tuplock_base::{Error, Result, bail, error};

use super::calendar::{Civil, MONTHS, WEEKDAYS, iso_weekday, new_year};
use super::lexer::Problem;
use super::template::{Item, ROMAN_MONTHS, TemplateField, fraction_digits, items};
use super::{HOUR, JULIAN_EPOCH, MINUTE, SECOND};
use crate::io::is_space;
use crate::{TimeZone, Type};

const ISO_PATTERNS: &str = "IYYY IYY IY I IW ID IDDD";
const GREGORIAN_PATTERNS: &str = "Y,YYY YYYY YYY YY Y MONTH MON MM RM WW W DDD DD D DAY DY";
const NOT_DIGITS: &str = "A.D. A.M. AD AM B.C. BC DAY DY FX MONTH MON OF P.M. PM RM TZH TZ";

fn is_among(pattern: &str, patterns: &str) -> bool {
    patterns.split(' ').any(|it| it == pattern)
}

/// What a template has read so far.
#[derive(Default)]
struct Scanner<'a> {
    rest: &'a str,
    /// Each value is kept under the plainest pattern that gives it. Zero counts as not given.
    values: BTreeMap<&'static str, i64>,
    /// Whether the date is an ISO week date, once a pattern has shown that.
    is_iso: Option<bool>,
    /// After `FX`, each character of the template takes one of the text.
    is_exact: bool,
    /// How many more characters were skipped than the template had, since the last field.
    surplus: i32,
    /// Whether the last separator was a `-`, which may have been a sign.
    after_minus: bool,
    has_twelve_hours: bool,
    has_short_year: bool,
    /// The number of decimal places of the seconds.
    decimals: Option<usize>,
    offset_sign: Option<i64>,
    zone: Option<TimeZone>,
}

/// Reads a day, a time of day and perhaps a zone. As on PostgreSQL, any separator matches any other.
pub fn scan(text: &str, template: &str) -> Result<(i64, i64, Option<TimeZone>)> {
    let (mut scanner, items) = (Scanner { rest: text, ..Scanner::default() }, items(template));
    let is_separator = |c: char| is_space(c) || c.is_ascii_punctuation();
    for (index, item) in items.iter().enumerate() {
        if scanner.rest.is_empty() {
            break;
        }
        match item {
            Item::Field(TemplateField { pattern: "FX", .. }) => scanner.is_exact = true,
            Item::Field(_) => scanner.skip_spaces(),
            _ if index == 0 => scanner.skip_spaces(),
            _ => {}
        }
        match item {
            Item::Literal(c) if is_separator(*c) && !scanner.is_exact => {
                scanner.after_minus = scanner.rest.starts_with('-');
                scanner.surplus -= i32::from(!scanner.skip(is_separator));
            }
            Item::Literal(_) | Item::Quoted(_) if scanner.surplus > 0 && !scanner.is_exact => scanner.surplus -= 1,
            Item::Literal(_) | Item::Quoted(_) => _ = scanner.skip(|_| true),
            Item::Field(field) => {
                let adjoins = match items.get(index + 1) {
                    Some(Item::Field(next)) => !is_among(next.pattern, NOT_DIGITS),
                    Some(Item::Literal(c) | Item::Quoted(c)) => c.is_ascii_digit(),
                    None => false,
                };
                scanner.field(field, adjoins && !field.compact && field.ordinal.is_none())?;
                if !is_among(field.pattern, NOT_DIGITS) {
                    (0..field.ordinal.map_or(0, str::len)).for_each(|_| _ = scanner.skip(|_| true));
                }
                (scanner.surplus, scanner.after_minus) = (0, false);
                scanner.skip_spaces();
            }
        }
    }
    scanner.finish(text)
}

fn invalid(value: &str, field: &TemplateField) -> Error {
    error!(INVALID_DATETIME_FORMAT, "invalid value \"{value}\" for \"{}\"", field.written)
}

impl Scanner<'_> {
    fn skip(&mut self, test: fn(char) -> bool) -> bool {
        self.rest.strip_prefix(test).map(|rest| self.rest = rest).is_some()
    }

    fn skip_spaces(&mut self) {
        while !self.is_exact && self.skip(is_space) {
            (self.surplus, self.after_minus) = (self.surplus + 1, false);
        }
    }

    fn get(&self, key: &str) -> Option<i64> {
        self.values.get(key).copied().filter(|value| *value != 0)
    }

    fn set(&mut self, key: &'static str, value: i64, field: &TemplateField) -> Result<()> {
        if self.get(key).is_some_and(|known| known != value) {
            let name = field.written;
            return Err(error!(
                INVALID_DATETIME_FORMAT,
                "conflicting values for \"{name}\" field in formatting string"
            )
            .detail("This value contradicts a previous setting for the same field type."));
        }
        self.values.insert(key, value);
        Ok(())
    }

    /// Reads a number, and says how many characters it took. One that `adjoins` the next is exactly `width` long.
    fn number(&mut self, field: &TemplateField, width: usize, adjoins: bool) -> Result<(i64, usize)> {
        const USE_FM: &str = "If your source string is not fixed-width, try using the \"FM\" modifier.";
        let text = self.rest.trim_start_matches(is_space);
        let shown = &text[..text.ceil_char_boundary(width)];
        let sign = usize::from(text.starts_with(['+', '-']));
        let digits = if adjoins { shown } else { text }.bytes().skip(sign).take_while(u8::is_ascii_digit).count();
        let (name, length) = (field.written, sign + digits);
        if adjoins && text.len() < width {
            return Err(error!(INVALID_DATETIME_FORMAT, "source string too short for \"{name}\" formatting field")
                .detail(format!("Field requires {width} characters, but only {} remain.", text.len()))
                .hint(USE_FM));
        } else if digits == 0 {
            return Err(invalid(shown, field).detail("Value must be an integer."));
        } else if adjoins && length < width {
            let detail = format!("Field requires {width} characters, but only {length} could be parsed.");
            return Err(invalid(shown, field).detail(detail).hint(USE_FM));
        }
        let Ok(number) = text[..length].parse::<i32>() else {
            return Err(error!(DATETIME_FIELD_OVERFLOW, "value for \"{name}\" in source string is out of range")
                .detail(format!("Value must be in the range {} to {}.", i32::MIN, i32::MAX)));
        };
        let taken = self.rest.len() - text.len() + length;
        self.rest = &text[length..];
        Ok((number.into(), taken))
    }

    /// Reads the longest of `names` that comes next, and returns its position.
    fn choice(&mut self, field: &TemplateField, names: &[&str]) -> Result<i64> {
        let starts = |name: &str| self.rest.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name));
        let Some((index, name)) = (0..).zip(names).filter(|it| starts(it.1)).max_by_key(|it| it.1.len()) else {
            return Err(invalid(self.rest.split(is_space).next().unwrap_or_default(), field)
                .detail("The given value did not match any of the allowed values for this field."));
        };
        self.rest = &self.rest[name.len()..];
        Ok(index)
    }

    fn field(&mut self, field: &TemplateField, adjoins: bool) -> Result<()> {
        let (pattern, is_iso) = (field.pattern, is_among(field.pattern, ISO_PATTERNS));
        if (is_iso || is_among(pattern, GREGORIAN_PATTERNS)) && *self.is_iso.get_or_insert(is_iso) != is_iso {
            return Err(error!(INVALID_DATETIME_FORMAT, "invalid combination of date conventions")
                .hint("Do not mix Gregorian and ISO week date conventions in a formatting template."));
        }
        let width = fraction_digits(pattern).unwrap_or(match pattern {
            "HH12" | "HH24" | "TZH" | "TZM" | "OF" => 2,
            "ID" | "IDDD" => pattern.len() - 1,
            _ => pattern.len(),
        });
        let number = |scanner: &mut Self| scanner.number(field, width, adjoins);
        self.has_twelve_hours |= is_among(pattern, "HH HH12 AM PM A.M. P.M.");
        let (key, value) = match pattern {
            "FX" => return Ok(()),
            "Q" => return number(self).map(drop),
            "YYYY" | "YYY" | "YY" | "Y" | "IYYY" | "IYY" | "IY" | "I" => {
                self.has_short_year = width <= 2;
                // A short year means the matching year that is nearest to 2020.
                let year = match number(self)? {
                    (year, length) if width == 4 || length >= 4 => year,
                    (year @ (..70 | 100..520), _) => year + 2000,
                    (year @ ..100, _) => year + 1900,
                    (year, _) => year + 1000,
                };
                ("YYYY", year)
            }
            "Y,YYY" => {
                let thousands = self.number(field, width, false)?.0;
                if !self.skip(|c| c == ',') {
                    return Err(invalid(self.rest, field));
                }
                let is_long = self.rest.bytes().take_while(u8::is_ascii_digit).count() > 3;
                ("YYYY", thousands * 1000 + self.number(field, 3, is_long)?.0)
            }
            "MONTH" => ("MM", self.choice(field, &MONTHS)? + 1),
            "MON" => ("MM", self.choice(field, &MONTHS.map(|name| &name[..3]))? + 1),
            "RM" => ("MM", self.choice(field, &ROMAN_MONTHS)? + 1),
            "DAY" => ("D", self.choice(field, &WEEKDAYS)? + 1),
            "DY" => ("D", self.choice(field, &WEEKDAYS.map(|name| &name[..3]))? + 1),
            "ID" => ("D", Some(number(self)?.0 + 1).filter(|day| *day <= 7).unwrap_or(1)),
            "IDDD" => ("DDD", number(self)?.0),
            "IW" => ("WW", number(self)?.0),
            "HH12" | "HH24" => ("HH", number(self)?.0),
            "SSSSS" => ("SSSS", number(self)?.0),
            "MS" | "US" | "FF1" | "FF2" | "FF3" | "FF4" | "FF5" | "FF6" => {
                self.decimals = self.decimals.or(pattern.starts_with('F').then_some(width));
                let ((fraction, length), (key, most)) =
                    (number(self)?, if pattern == "MS" { ("MS", 3) } else { ("US", 6) });
                (key, fraction * 10i64.pow(6 - length.min(most) as u32))
            }
            "AM" | "PM" => ("PM", self.choice(field, &["am", "pm"])?),
            "A.M." | "P.M." => ("PM", self.choice(field, &["a.m.", "p.m."])?),
            "AD" | "BC" => ("BC", self.choice(field, &["ad", "bc"])?),
            "A.D." | "B.C." => ("BC", self.choice(field, &["a.d.", "b.c."])?),
            "TZ" if self.rest.starts_with(|c: char| c.is_ascii_alphabetic()) => return self.abbreviation(field),
            "TZH" | "OF" | "TZ" => {
                let is_signed = self.rest.starts_with(['+', '-', ' ']);
                let is_west = if is_signed { self.rest.starts_with('-') } else { self.after_minus && self.surplus > 0 };
                (self.offset_sign, self.rest) = (Some(if is_west { -1 } else { 1 }), &self.rest[is_signed.into()..]);
                let hours = number(self)?.0;
                if pattern != "TZH" && self.skip(|c| c == ':') {
                    number(self).and_then(|minutes| self.set("TZM", minutes.0, field))?;
                }
                ("TZH", hours)
            }
            _ => {
                self.offset_sign = self.offset_sign.or((pattern == "TZM").then_some(1));
                (pattern, number(self)?.0)
            }
        };
        self.set(key, value, field)
    }

    fn abbreviation(&mut self, field: &TemplateField) -> Result<()> {
        let letters = self.rest.bytes().take(10).take_while(u8::is_ascii_alphabetic).count();
        let found = (1..=letters).rev().find_map(|end| Some((TimeZone::abbreviated(&self.rest[..end])?, end)));
        let (zone, end) =
            found.ok_or_else(|| invalid(self.rest, field).detail("Time zone abbreviation is not recognized."))?;
        (self.zone, self.offset_sign, self.rest) = (Some(zone), None, &self.rest[end..]);
        Ok(())
    }

    /// Year 0 is 1 BC.
    fn year(&self) -> Option<i64> {
        let era = if self.get("BC").is_some() { -1 } else { 1 };
        let year = match (self.get("YYYY"), self.get("CC").map(|century| century * era)) {
            (Some(year), Some(century)) if self.has_short_year => {
                (century - century.signum()) * 100 + century.signum() * ((year - 1) % 100 + 1)
            }
            (Some(year), _) => year * era,
            (None, Some(century @ 1..)) => century * 100 - 99,
            (None, century) => century? * 100,
        };
        Some(year + i64::from(year < 0))
    }

    /// Returns the date in days, or `None` if a field is out of range.
    fn days(&self) -> Result<Option<i64>> {
        let mut is_whole = self.year().is_some() && self.get("MM").is_some();
        let mut date = Civil { year: self.year().unwrap_or(0), month: 1, day: 1 };
        let first_monday = |year: i64| new_year(year) + 4 - iso_weekday(new_year(year) + 3);
        let (is_iso, mut day_of_year) = (self.is_iso == Some(true), self.get("DDD"));
        if let Some(day) = self.get("J") {
            (date, is_whole) = (Civil::from_days(day - JULIAN_EPOCH), true);
        }
        match self.get("WW").map(|week| (week - 1) * 7) {
            Some(days) if is_iso => {
                let weekday = self.get("D").map_or(0, |day| if day > 1 { day - 2 } else { 6 });
                date = Civil::from_days(first_monday(date.year) + days + weekday);
            }
            days => day_of_year = days.map(|days| days + 1).or(day_of_year),
        }
        date.day = self.get("W").map(|week| week * 7 - 6).or(self.get("DD")).unwrap_or(date.day);
        date.month = self.get("MM").unwrap_or(date.month);
        if let Some(day) = day_of_year.filter(|_| date.month <= 1 || date.day <= 1) {
            if date.year == 0 && self.get("BC").is_none() {
                bail!(INVALID_DATETIME_FORMAT, "cannot calculate day of year without year information");
            }
            let found = Civil::from_days(if is_iso { first_monday(date.year) } else { new_year(date.year) } + day - 1);
            if is_iso {
                date = found;
            } else if found.year != date.year {
                return Ok(None);
            }
            let or = |given: i64, found: i64| if given <= 1 { found } else { given };
            (date.month, date.day, is_whole) = (or(date.month, found.month), or(date.day, found.day), true);
        }
        // Without a year, a day past the end of its month carries over.
        let is_valid =
            date.is_valid() || !is_whole && Civil { day: 1, ..date }.is_valid() && (1..=31).contains(&date.day);
        Ok((is_valid && i32::try_from(date.year).is_ok()).then(|| date.days()))
    }

    fn finish(self, text: &str) -> Result<(i64, i64, Option<TimeZone>)> {
        let value = |key: &str| self.get(key).unwrap_or(0);
        let mut hours = self.get("HH").unwrap_or(value("SSSS") / 3600);
        let minutes = self.get("MI").unwrap_or(value("SSSS") / 60 % 60);
        let (seconds, micros) = (self.get("SS").unwrap_or(value("SSSS") % 60), value("MS") + value("US"));
        if self.has_twelve_hours {
            if !(1..=12).contains(&hours) {
                return Err(error!(INVALID_DATETIME_FORMAT, "hour \"{hours}\" is invalid for the 12-hour clock")
                    .hint("Use the 24-hour clock, or give an hour between 1 and 12."));
            }
            hours = hours % 12 + 12 * value("PM");
        }
        let fits = |(value, limit): (i64, i64)| (0..limit).contains(&value);
        let is_time = [(hours, 24), (minutes, 60), (seconds, 60), (micros, SECOND)].into_iter().all(fits);
        let Some(days) = self.days()?.filter(|_| is_time) else {
            return Err(Problem::FieldOverflow.report(Type::TIMESTAMP, text));
        };
        let zone = match (self.offset_sign, value("TZH"), value("TZM")) {
            (Some(sign), hours @ 0..16, minutes @ 0..60) => TimeZone::fixed(sign * (hours * 60 + minutes) * 60),
            (Some(_), ..) => return Err(Problem::ZoneOverflow.report(Type::TIMESTAMP, text)),
            (None, ..) => self.zone,
        };
        // Halves are rounded away from the year 2000.
        let step = 10i64.pow(6 - self.decimals.unwrap_or(6) as u32);
        let micros = (micros + (step - i64::from(days < 0)) / 2) / step * step;
        Ok((days, hours * HOUR + minutes * MINUTE + seconds * SECOND + micros, zone))
    }
}
