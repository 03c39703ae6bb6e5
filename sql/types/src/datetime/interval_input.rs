//! Reads intervals: `1 year 2 days ago`, the SQL standard's `1-2 3 4:05:06`, and ISO 8601's `P1Y2DT3H`.
//!
//! Fields are read from the right, since a unit follows its number. A number with no unit is days if hours or a
//! clock follow it; at the very end it takes the last field of the typmod.

use tuplock_base::Result;

use super::lexer::{self, Problem, Token, split_fraction, to_micros};
use super::{DAY, Interval, Unit};
use crate::scalar::integer::split_sign;
use crate::typmod::field;
use crate::{IntervalStyle, Type, Typmod};

#[derive(Default)]
struct Sum {
    years: i128,
    months: i128,
    days: i128,
    micros: i128,
    /// This has a bit for each unit that was given.
    seen: u32,
}

pub fn parse_interval(text: &str, typmod: Typmod, style: IntervalStyle) -> Result<Interval> {
    let lower = text.to_ascii_lowercase();
    let sum = match lexer::tokens(&lower) {
        _ if text.starts_with('P') => iso_8601(&text[1..]),
        Ok(tokens) => match tokens[..] {
            [Token::Word("infinity")] => return Ok(Interval::infinite(1)),
            [Token::Signed { negative, text: "infinity" }] => {
                return Ok(Interval::infinite(if negative { -1 } else { 1 }));
            }
            _ => traditional(&tokens, typmod, style),
        },
        Err(problem) => Err(problem),
    };
    let sum = sum.and_then(|sum| if sum.seen == 0 { Err(Problem::Syntax) } else { Ok(sum) });
    let Sum { years, months, days, micros, .. } = sum.map_err(|problem| problem.report(Type::INTERVAL, text))?;
    let parts = [years * 12 + months, days, micros];
    // Only as input do the extremes of all three parts count as infinity.
    [1, -1]
        .map(Interval::infinite)
        .into_iter()
        .find(|it| it.parts() == parts)
        .map_or_else(|| Interval::checked(parts), Ok)
}

impl Sum {
    fn mark(&mut self, unit: Unit) -> Result<(), Problem> {
        let repeated = self.seen & 1 << unit as u32 != 0;
        self.seen |= 1 << unit as u32;
        if repeated { Err(Problem::Syntax) } else { Ok(()) }
    }

    /// Adds a number of units. A fraction of a second counts as its milliseconds and microseconds.
    fn add(&mut self, sign: i64, number: &str, unit: Unit) -> Result<(), Problem> {
        let (whole, fraction) = split_fraction(number)?;
        if !whole.bytes().all(|byte| byte.is_ascii_digit()) || number.is_empty() {
            return Err(Problem::Syntax);
        }
        let whole = if whole.is_empty() { 0 } else { whole.parse::<u64>().map_err(|_| Problem::FieldOverflow)? };
        self.spill(i128::from(sign) * i128::from(whole), sign as f64 * fraction, unit)?;
        if unit == Unit::Second && fraction != 0.0 {
            self.mark(Unit::Millisecond).and(self.mark(Unit::Microsecond))?;
        }
        Ok(())
    }

    /// A fraction of a year is rounded to months; other fractions spill all the way down.
    fn spill(&mut self, whole: i128, fraction: f64, unit: Unit) -> Result<(), Problem> {
        let mut spilled_days = 0.0;
        match (unit, unit.micros(), unit.months()) {
            (_, Some(micros), _) => self.micros += whole * i128::from(micros) + i128::from(to_micros(fraction, micros)),
            (Unit::Day, ..) => (self.days, spilled_days) = (self.days + whole, fraction),
            (Unit::Week, ..) => (self.days, spilled_days) = (self.days + whole * 7, fraction * 7.0),
            (Unit::Month, ..) => (self.months, spilled_days) = (self.months + whole, fraction * 30.0),
            (_, _, Some(months @ 12..)) => {
                self.years += whole * i128::from(months / 12);
                self.months += (fraction * months as f64).round_ties_even() as i128;
            }
            _ => return Err(Problem::Syntax),
        }
        self.days += spilled_days as i128;
        self.micros += i128::from(to_micros(spilled_days.fract(), DAY));
        let calendar_count = if unit.micros().is_some() { 0 } else { whole };
        let counts = [self.years, self.months, self.days, calendar_count];
        if counts.iter().any(|it| i32::try_from(*it).is_err()) || i64::try_from(self.micros).is_err() {
            return Err(Problem::FieldOverflow);
        }
        self.mark(unit)
    }

    fn add_clock(&mut self, micros: i64) -> Result<(), Problem> {
        self.micros += i128::from(micros);
        [Unit::Hour, Unit::Minute, Unit::Second, Unit::Millisecond, Unit::Microsecond]
            .into_iter()
            .try_for_each(|u| self.mark(u))
    }
}

fn traditional(tokens: &[Token], typmod: Typmod, style: IntervalStyle) -> Result<Sum, Problem> {
    let (tokens, ago) = tokens.strip_suffix(&[Token::Word("ago")]).map_or((tokens, 1), |rest| (rest, -1));
    // In the standard, a lone leading minus covers every field.
    let all_negative = style == IntervalStyle::SqlStandard
        && matches!(tokens.first(), Some(Token::Signed { negative: true, .. }))
        && !tokens[1..].iter().any(|token| matches!(token, Token::Signed { .. }));
    let last_unit = match typmod.last_interval_field() {
        field::YEAR => Unit::Year,
        field::MONTH => Unit::Month,
        field::DAY => Unit::Day,
        field::HOUR => Unit::Hour,
        field::MINUTE => Unit::Minute,
        _ => Unit::Second,
    };
    let (mut sum, mut unit, mut unit_awaits_number) = (Sum::default(), (ago == 1).then_some(last_unit), false);
    for &token in tokens.iter().rev() {
        let (negative, text) = match token {
            Token::Word("at" | "on") if !unit_awaits_number => {
                unit = Some(last_unit);
                continue;
            }
            Token::Word(word) => {
                let word = if word == "mm" { "m" } else { word };
                unit = Some(Unit::parse(word).filter(|_| !unit_awaits_number).ok_or(Problem::Syntax)?);
                unit_awaits_number = true;
                continue;
            }
            Token::Signed { negative, text } => (negative, text),
            Token::Number(text) | Token::Clock(text) | Token::Joined(text) => (all_negative, text),
        };
        let sign = if negative { -ago } else { ago };
        if text.contains(':') {
            let no_hours = typmod.interval_fields() == field::MINUTE | field::SECOND && text.matches(':').count() == 1;
            let micros = if no_hours { lexer::clock(&format!("0:{text}")) } else { lexer::clock(text) };
            let is_signed = matches!(token, Token::Signed { .. });
            sum.add_clock(sign * micros.map_err(|problem| if is_signed { Problem::Syntax } else { problem })?)?;
            unit = Some(Unit::Day);
        } else if let Some((years, months)) = text.split_once('-') {
            let years = lexer::integer(years)?;
            let (is_below_zero, months) = split_sign(months);
            let (months, junk) = months.split_at(months.find(|c: char| !c.is_ascii_digit()).unwrap_or(months.len()));
            let months = if months.is_empty() { 0 } else { lexer::integer(months)? };
            if months >= 12 || is_below_zero && months > 0 {
                return Err(Problem::FieldOverflow);
            } else if !junk.is_empty() {
                return Err(Problem::Syntax);
            }
            unit = Some(Unit::Month);
            sum.add(sign, &(years * 12 + months).to_string(), Unit::Month)?;
        } else {
            sum.add(sign, text, unit.ok_or(Problem::Syntax)?)?;
            unit = if unit == Some(Unit::Hour) { Some(Unit::Day) } else { unit };
        }
        unit_awaits_number = false;
    }
    if unit_awaits_number { Err(Problem::Syntax) } else { Ok(sum) }
}

/// PostgreSQL reads the number as a float, so it keeps only about fifteen digits.
fn iso_8601_number(text: &str) -> Result<f64, Problem> {
    match text.parse::<f64>() {
        Ok(_) if !text.starts_with(|first: char| first.is_ascii_digit() || "-.".contains(first)) => {
            Err(Problem::Syntax)
        }
        Ok(number) if number.abs() <= 1e15 => Ok(number),
        Ok(_) => Err(Problem::FieldOverflow),
        Err(_) => Err(Problem::Syntax),
    }
}

/// Reads what follows the `P`: `1Y2M3DT4H5M6S`, `0001-02-03T04:05:06` or `00010203T040506`.
fn iso_8601(text: &str) -> Result<Sum, Problem> {
    use Unit::{Day, Hour, Minute, Month, Second, Week, Year};
    let mut sum = Sum::default();
    for (index, half) in text.split('T').enumerate().filter(|half| !half.1.is_empty()) {
        let (separator, packed_length, units): (_, _, &[_]) = match index {
            0 => ('-', 8, &[('Y', Year), ('M', Month), ('D', Day), ('W', Week)]),
            _ => (':', 6, &[('H', Hour), ('M', Minute), ('S', Second)]),
        };
        let mut fields = Vec::new();
        if half.ends_with(|c: char| c.is_ascii_uppercase()) {
            for field in half.split_inclusive(|c: char| c.is_ascii_uppercase()) {
                let unit = units.iter().find(|unit| field.ends_with(unit.0)).ok_or(Problem::Syntax)?;
                fields.push((&field[..field.len() - 1], unit.1));
            }
        } else if half.len() == packed_length && half.bytes().all(|byte| byte.is_ascii_digit()) {
            let (first, rest) = half.split_at(packed_length - 4);
            fields.extend([first, &rest[..2], &rest[2..]].into_iter().zip(units.iter().map(|unit| unit.1)));
        } else {
            // A minus where a number starts is its sign.
            let mut at_start = true;
            let is_separator = |c: char| {
                at_start = !at_start && c == separator;
                at_start
            };
            fields.extend(half.splitn(3, is_separator).zip(units.iter().map(|unit| unit.1)));
        }
        for (number, unit) in fields {
            let number = iso_8601_number(number)?;
            sum.seen = 0;
            sum.spill(number as i128, number.fract(), unit)?;
        }
    }
    Ok(sum)
}
