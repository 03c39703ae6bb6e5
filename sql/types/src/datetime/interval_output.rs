//! Prints intervals in each IntervalStyle.

use super::output::{clock, fraction};
use super::{HOUR, Interval, MINUTE, SECOND};
use crate::IntervalStyle;

/// Prints microseconds as seconds, with their sign.
fn seconds(micros: i64) -> String {
    format!("{}{}{}", if micros < 0 { "-" } else { "" }, micros.abs() / SECOND, fraction(micros.unsigned_abs()))
}

fn plural(count: i64) -> &'static str {
    if count == 1 { "" } else { "s" }
}

impl Interval {
    pub(crate) fn format(self, style: IntervalStyle) -> String {
        match style {
            _ if self.infinity() > 0 => "infinity".into(),
            _ if self.infinity() < 0 => "-infinity".into(),
            IntervalStyle::Postgres => self.postgres(),
            IntervalStyle::PostgresVerbose => self.verbose(),
            IntervalStyle::SqlStandard => self.sql_standard(),
            IntervalStyle::Iso8601 => self.iso_8601(),
        }
    }

    /// Splits the interval into years, months, days, hours, minutes and microseconds.
    pub(crate) fn fields(self) -> [i64; 6] {
        let (months, micros) = (i64::from(self.months), self.micros);
        [months / 12, months % 12, self.days.into(), micros / HOUR, micros % HOUR / MINUTE, micros % MINUTE]
    }

    /// Prints `1 year -2 days +03:00:00`. A plus appears only after a minus.
    fn postgres(self) -> String {
        let (mut words, mut plus) = (Vec::new(), "");
        for (count, unit) in self.fields().into_iter().zip(["year", "mon", "day"]).filter(|field| field.0 != 0) {
            words.push(format!("{}{count} {unit}{}", if count > 0 { plus } else { "" }, plural(count)));
            plus = if count < 0 { "+" } else { "" };
        }
        if self.micros != 0 || words.is_empty() {
            words.push(format!("{}{}", if self.micros < 0 { "-" } else { plus }, clock(self.micros.unsigned_abs())));
        }
        words.join(" ")
    }

    /// Prints `@ 1 year -2 days 3 hours ago`. The sign of the first field decides the `ago`.
    fn verbose(self) -> String {
        let Some(sign) = self.fields().into_iter().map(i64::signum).find(|&sign| sign != 0) else {
            return "@ 0".into();
        };
        let fields = self.fields().map(|count| count * sign);
        let mut text = String::from("@");
        for (count, unit) in fields.into_iter().zip(["year", "mon", "day", "hour", "min"]).filter(|field| field.0 != 0)
        {
            text += &format!(" {count} {unit}{}", plural(count));
        }
        if fields[5] != 0 {
            text += &format!(" {} sec{}", seconds(fields[5]), if fields[5].abs() == SECOND { "" } else { "s" });
        }
        text + if sign < 0 { " ago" } else { "" }
    }

    /// Prints `1-2` or `3 4:05:06`. An interval that the standard cannot express gets a sign on each part.
    fn sql_standard(self) -> String {
        let (parts, [years, months, days, ..]) = (self.parts(), self.fields().map(i64::abs));
        let time = clock(self.micros.unsigned_abs());
        let time = time.strip_prefix('0').unwrap_or(&time);
        let (negative, positive) = (parts.iter().any(|&part| part < 0), parts.iter().any(|&part| part > 0));
        let minus = if negative { "-" } else { "" };
        match parts {
            [0, 0, 0] => "0".into(),
            [_, 0, 0] => format!("{minus}{years}-{months}"),
            [0, 0, _] => format!("{minus}{time}"),
            [0, _, _] if !(negative && positive) => format!("{minus}{days} {time}"),
            _ => {
                let [a, b, c] = parts.map(|part| if part < 0 { '-' } else { '+' });
                format!("{a}{years}-{months} {b}{days} {c}{time}")
            }
        }
    }

    /// Prints `P1Y2M3DT4H5M6S`.
    fn iso_8601(self) -> String {
        if self == Interval::default() {
            return "PT0S".into();
        }
        let mut text = String::from("P");
        for (count, letter) in self.fields().into_iter().zip("YMDHMS".chars()) {
            text.extend((letter == 'H' && self.micros != 0).then_some('T'));
            if count != 0 {
                text += &if letter == 'S' { seconds(count) } else { count.to_string() };
                text.push(letter);
            }
        }
        text
    }
}
