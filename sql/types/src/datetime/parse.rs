//! Reads dates, times and timestamps, by the rules in the appendix "Date/Time Input Interpretation" of the manual.
//!
//! Fields may come in almost any order. A bare number goes to the first of year, month and day that makes sense given
//! those already seen and DateStyle: in `Jan 2 2003`, the 2 is a day because it is short and follows a month name.

use tuplock_base::{Result, error};

use super::calendar::{Civil, new_year};
use super::lexer::{self, Problem, Token, integer, is_weekday, month_number, split_fraction, to_micros};
use super::{DAY, Frame, HOUR, JULIAN_EPOCH, MINUTE, SECOND, checked_date, combine, from_local, now, split};
use crate::datum::UNIX_TO_POSTGRES;
use crate::io::Context;
use crate::{DateOrder, Datum, TimeZone, Type};

type Step = Result<(), Problem>;

struct Fields<'a> {
    cx: &'a Context<'a>,
    year: Option<i64>,
    month: Option<i64>,
    day: Option<i64>,
    day_of_year: Option<i64>,
    time: Option<i64>,
    /// The fraction of a second. A number in the date may have one, which counts if there is no time.
    fraction: i64,
    zone: Option<TimeZone>,
    /// The whole value, if it is an infinity or the epoch.
    special: Option<i64>,
    /// The hours to add: 0 for AM and 12 for PM.
    meridiem: Option<i64>,
    before_christ: Option<bool>,
    short_year: bool,
    named_month: bool,
    /// The date was computed, so its year needs no interpretation.
    settled: bool,
}

pub fn date(text: &str, cx: &Context) -> Result<Datum> {
    let report = |problem: Problem| problem.report(cx.ty, text);
    let fields = Fields::parse(text, cx).map_err(report)?;
    match fields.special {
        Some(special) => from_local(&Datum::Timestamp(special), cx.ty, cx.env),
        None => checked_date(fields.days().map_err(report)?)
            .map_err(|_| error!(DATETIME_FIELD_OVERFLOW, "date out of range: \"{text}\"")),
    }
}

pub fn time(text: &str, cx: &Context) -> Result<Datum> {
    let time = Fields::parse(text, cx).and_then(|fields| {
        if fields.has_any_date() {
            fields.days()?;
        }
        fields.time.ok_or(Problem::Syntax)
    });
    time.map(Datum::Time).map_err(|problem| problem.report(cx.ty, text))
}

pub fn timetz(text: &str, cx: &Context) -> Result<Datum> {
    let value = Fields::parse(text, cx).and_then(|fields| {
        let days = if fields.has_any_date() { fields.days()? } else { super::timetz::today(cx.env) };
        let time = fields.time.ok_or(Problem::Syntax)?;
        let zone = fields.zone.unwrap_or_else(|| cx.env.formats().time_zone);
        Ok(Datum::TimeTz(time, zone.offset_of_local(days.saturating_mul(DAY).saturating_add(time))))
    });
    value.map_err(|problem| problem.report(cx.ty, text))
}

pub fn timestamp(text: &str, cx: &Context) -> Result<Datum> {
    let report = |problem: Problem| problem.report(cx.ty, text);
    let fields = Fields::parse(text, cx).map_err(report)?;
    if let Some(special) = fields.special {
        return Ok(Datum::Timestamp(special));
    }
    let local = combine(fields.days().map_err(report)?, fields.time.unwrap_or(fields.fraction));
    let frame = Frame(Frame::of(cx.ty, cx.env).0.map(|session| fields.zone.unwrap_or(session)));
    let value = local.and_then(|local| frame.locate(local));
    value.map(Datum::Timestamp).map_err(|_| error!(DATETIME_FIELD_OVERFLOW, "timestamp out of range: \"{text}\""))
}

/// No field may be given twice.
fn set<T>(field: &mut Option<T>, value: T) -> Step {
    field.replace(value).map_or(Ok(()), |_| Err(Problem::Syntax))
}

impl<'a> Fields<'a> {
    fn parse(text: &str, cx: &'a Context) -> Result<Fields<'a>, Problem> {
        let mut fields = Fields {
            cx,
            year: None,
            month: None,
            day: None,
            day_of_year: None,
            time: None,
            fraction: 0,
            zone: None,
            special: None,
            meridiem: None,
            before_christ: None,
            short_year: false,
            named_month: false,
            settled: false,
        };
        let text = text.to_ascii_lowercase();
        let mut tokens = lexer::tokens(&text)?.into_iter();
        // A time may start with a date, but only if a clock or a zone's name shows that the field is a date.
        if let [Token::Joined(date), Token::Clock(_), ..] | [Token::Joined(date), .., Token::Joined(_)] =
            tokens.as_slice()
        {
            fields.joined_date(date)?;
            tokens.next();
        }
        while let Some(token) = tokens.next() {
            match (token, tokens.as_slice().first()) {
                (Token::Word("t"), Some(Token::Clock(_) | Token::Number(_) | Token::Joined(_))) => {}
                (Token::Word("j" | "jd" | "julian"), Some(&Token::Number(number))) => {
                    fields.julian(number)?;
                    tokens.next();
                }
                _ => fields.take(token)?,
            }
        }
        if let (Some(meridiem), Some(time)) = (fields.meridiem, &mut fields.time) {
            if *time >= 13 * HOUR {
                return Err(Problem::FieldOverflow);
            }
            *time = *time % (12 * HOUR) + meridiem * HOUR;
        }
        // The offset of a zone that is not fixed depends on the day.
        let lacks_day =
            fields.is_time() && fields.year.is_none() && fields.zone.as_ref().is_some_and(|it| !it.is_fixed());
        match fields.special {
            _ if fields.is_time() && fields.time > Some(DAY) => Err(Problem::FieldOverflow),
            _ if lacks_day => Err(Problem::Syntax),
            Some(_) if fields.has_any_date() || fields.time.is_some() || fields.zone.is_some() => Err(Problem::Syntax),
            _ => Ok(fields),
        }
    }

    fn has_any_date(&self) -> bool {
        self.year.or(self.month).or(self.day).is_some()
    }

    fn is_time(&self) -> bool {
        matches!(self.cx.ty, Type::TIME | Type::TIMETZ)
    }

    fn wants_time(&self) -> bool {
        self.is_time() || self.year.and(self.month).and(self.day).or(self.day_of_year).is_some()
    }

    fn take(&mut self, token: Token) -> Step {
        match token {
            Token::Clock(text) => match lexer::clock(text)? {
                time if time > DAY && !self.is_time() => Err(Problem::FieldOverflow),
                time => set(&mut self.time, time),
            },
            Token::Number(text) if self.wants_time() => self.packed_time(text),
            Token::Number(text) if text.contains('.') && !self.has_any_date() => self.joined_date(text),
            Token::Number(text) if text.find('.') > Some(2) => self.packed_time(text),
            Token::Number(text) if text.len() >= 6 && self.has_any_date() && self.time.is_none() => {
                Err(Problem::Syntax)
            }
            Token::Number(text) if text.len() >= 6 && !self.has_any_date() => {
                let (year, rest) = text.split_at(text.len() - 4);
                self.short_year = year.len() == 2;
                (self.year, self.month, self.day) =
                    (Some(integer(year)?), Some(integer(&rest[..2])?), Some(integer(&rest[2..])?));
                Ok(())
            }
            Token::Number(text) => self.date_number(text),
            Token::Joined(text) if self.month.and(self.day).is_some() || self.is_time() => {
                if !text.starts_with(|c: char| c.is_ascii_digit()) {
                    return set(
                        &mut self.zone,
                        TimeZone::named(text).ok_or_else(|| Problem::UnknownZone(text.into()))?,
                    );
                }
                let (time, offset) = text.split_once('-').filter(|_| self.time.is_none()).ok_or(Problem::Syntax)?;
                self.offset(-1, offset).and_then(|()| self.packed_time(time))
            }
            Token::Joined(text) => self.joined_date(text),
            Token::Signed { negative, text: "infinity" } => {
                set(&mut self.special, if negative { i64::MIN } else { i64::MAX })
            }
            Token::Signed { negative, text } => self.offset(if negative { -1 } else { 1 }, text),
            Token::Word(word) => self.word(word),
        }
    }

    fn word(&mut self, word: &str) -> Step {
        let env = self.cx.env;
        let session = || Frame::of(Type::TIMESTAMPTZ, env);
        let today = || split(session().to_local(now(env)));
        match word {
            "am" | "pm" => set(&mut self.meridiem, if word == "pm" { 12 } else { 0 }),
            "ad" | "bc" => set(&mut self.before_christ, word == "bc"),
            "infinity" => set(&mut self.special, i64::MAX),
            "epoch" => set(&mut self.special, -UNIX_TO_POSTGRES),
            "allballs" => set(&mut self.time, 0).and_then(|()| self.offset(1, "0")),
            "yesterday" => self.settle(today().0 - 1),
            "today" => self.settle(today().0),
            "tomorrow" => self.settle(today().0 + 1),
            "now" => {
                self.zone = TimeZone::fixed(session().offset(now(env)).into());
                self.settle(today().0).and_then(|()| set(&mut self.time, today().1))
            }
            "at" | "on" => Ok(()),
            _ if is_weekday(word) => Ok(()),
            _ => match month_number(word) {
                Some(month) => {
                    // In `2 Jan`, the 2 was taken for a month.
                    if !self.named_month && self.day.is_none() {
                        self.day = self.month.take_if(|number| (1..=31).contains(number));
                    }
                    self.named_month = true;
                    set(&mut self.month, month)
                }
                None => set(&mut self.zone, TimeZone::lookup(word).ok_or(Problem::Syntax)?),
            },
        }
    }

    fn settle(&mut self, days: i64) -> Step {
        let date = Civil::from_days(days);
        self.settled = true;
        set(&mut self.year, date.year).and(set(&mut self.month, date.month)).and(set(&mut self.day, date.day))
    }

    fn julian(&mut self, text: &str) -> Step {
        let (whole, fraction) = split_fraction(text)?;
        if whole != text {
            set(&mut self.time, (fraction * DAY as f64) as i64)?;
        }
        self.settle(integer(whole)? - JULIAN_EPOCH)
    }

    fn joined_date(&mut self, text: &str) -> Step {
        let parts = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|part| !part.is_empty());
        let (names, numbers): (Vec<_>, Vec<_>) = parts.partition(|part| part.starts_with(char::is_alphabetic));
        for name in names {
            self.named_month = true;
            set(&mut self.month, month_number(name).ok_or(Problem::Syntax)?)?;
        }
        numbers.into_iter().try_for_each(|number| self.date_number(number))?;
        self.year.and(self.month.and(self.day).or(self.day_of_year)).map(drop).ok_or(Problem::Syntax)
    }

    fn date_number(&mut self, text: &str) -> Step {
        let (whole, fraction) = split_fraction(text)?;
        self.fraction += to_micros(fraction, SECOND);
        let (value, long, order) = (integer(whole)?, text.len() > 2, self.cx.env.formats().date_style.order);
        let field = match (self.year, self.month, self.day) {
            _ if self.day_of_year.is_some() => return Err(Problem::Syntax),
            (Some(_), None, None) if text.len() == 3 && (1..=366).contains(&value) => &mut self.day_of_year,
            (None, month, None) if (month.is_none() || self.named_month) && (long || order == DateOrder::Ymd) => {
                self.short_year = !long;
                &mut self.year
            }
            (None, None, None) if order == DateOrder::Dmy => &mut self.day,
            (_, None, _) => &mut self.month,
            // In `02-Jan-2003` under YMD, the 02 was taken for a year.
            (Some(_), Some(_), None) if self.named_month && long && self.short_year => {
                (self.day, self.short_year) = (self.year.take(), false);
                &mut self.year
            }
            (_, Some(_), None) => &mut self.day,
            (_, Some(_), Some(_)) => {
                self.short_year = !long;
                &mut self.year
            }
        };
        set(field, value)
    }

    /// Reads `hhmm` or `hhmmss`.
    fn packed_time(&mut self, text: &str) -> Step {
        let (whole, fraction) = split_fraction(text)?;
        let packed = match whole.len() {
            _ if self.time.is_some() => return Err(Problem::Syntax),
            4 => integer(whole)? * 100,
            6 => integer(whole)?,
            _ => return Err(Problem::Syntax),
        };
        let (hours, minutes, seconds) = (packed / 10_000, packed / 100 % 100, packed % 100);
        // In a timestamp, excess minutes and seconds carry over.
        if self.is_time() && (minutes > 59 || seconds > 60) {
            return Err(Problem::FieldOverflow);
        }
        set(&mut self.time, hours * HOUR + minutes * MINUTE + seconds * SECOND + to_micros(fraction, SECOND))
    }

    /// Reads a zone's offset: `h`, `hhmm`, `h:m` or `h:m:s`.
    fn offset(&mut self, sign: i64, text: &str) -> Step {
        let (text, junk) = text.split_at(text.find(['-', '.']).unwrap_or(text.len()));
        if text.ends_with(':') && junk.strip_prefix('-').is_some_and(|it| integer(it).is_ok_and(|below| below > 0)) {
            return Err(Problem::ZoneOverflow);
        }
        let part = |digits: &str| match integer(digits) {
            _ if digits.is_empty() => Ok(0),
            Err(Problem::FieldOverflow) => Err(Problem::ZoneOverflow),
            other => other,
        };
        let (hours, minutes, seconds) = match text.split(':').map(part).collect::<Result<Vec<_>, _>>()?[..] {
            [packed] if text.len() > 2 && junk.is_empty() => (packed / 100, packed % 100, 0),
            [hours] => (hours, 0, 0),
            [hours, minutes] => (hours, minutes, 0),
            [hours, minutes, seconds] => (hours, minutes, seconds),
            _ => return Err(Problem::Syntax),
        };
        let zone = TimeZone::fixed(sign * (hours * 3600 + minutes * 60 + seconds));
        set(&mut self.zone, zone.filter(|_| hours < 16 && minutes < 60 && seconds < 60).ok_or(Problem::ZoneOverflow)?)?;
        if junk.is_empty() { Ok(()) } else { Err(Problem::Syntax) }
    }

    fn days(&self) -> Result<i64, Problem> {
        let year = self.year.map(|year| match year {
            _ if self.settled => Ok(year),
            1.. if self.before_christ == Some(true) => Ok(1 - year),
            _ if self.short_year && self.before_christ != Some(true) => Ok(year + if year < 70 { 2000 } else { 1900 }),
            1.. => Ok(year),
            _ => Err(Problem::FieldOverflow),
        });
        let outside = |field: Option<i64>, last: i64| field.is_some_and(|value| !(1..=last).contains(&value));
        match (year.transpose()?, self.month, self.day, self.day_of_year) {
            _ if outside(self.month, 12) || outside(self.day, 31) => Err(Problem::MonthOrDayOverflow),
            (Some(year), None, None, Some(day)) => Ok(new_year(year) + day - 1),
            (Some(year), Some(month), Some(day), None) => Some(Civil { year, month, day })
                .filter(|date| date.is_valid())
                .map(Civil::days)
                .ok_or(Problem::FieldOverflow),
            _ => Err(Problem::Syntax),
        }
    }
}
