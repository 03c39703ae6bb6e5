//! Intervals and their arithmetic.

use tuplock_base::{Error, Result, error};

use super::{DAY, HOUR, MINUTE, SECOND, round_fraction};
use crate::scalar::float::whole;
use crate::scalar::integer::division_by_zero;
use crate::typmod::field;

/// The three parts are kept apart, since a month and a day have no fixed length. Only comparisons take a month as
/// 30 days and a day as 24 hours. With every part at its extreme, it is infinite.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Interval {
    pub months: i32,
    pub days: i32,
    pub micros: i64,
}

pub fn interval_out_of_range() -> Error {
    error!(DATETIME_FIELD_OVERFLOW, "interval out of range")
}

impl Interval {
    pub fn from_micros(micros: i64) -> Interval {
        Interval { months: 0, days: 0, micros }
    }

    pub(crate) fn infinite(sign: i32) -> Interval {
        match sign {
            ..0 => Interval { months: i32::MIN, days: i32::MIN, micros: i64::MIN },
            _ => Interval { months: i32::MAX, days: i32::MAX, micros: i64::MAX },
        }
    }

    /// Returns 1 for infinity, -1 for -infinity, and 0 for a finite interval.
    pub(crate) fn infinity(self) -> i32 {
        i32::from(self == Interval::infinite(1)) - i32::from(self == Interval::infinite(-1))
    }

    /// Builds a finite interval from months, days and microseconds, or fails if they do not fit.
    pub(crate) fn checked([months, days, micros]: [i128; 3]) -> Result<Interval> {
        match (months.try_into(), days.try_into(), micros.try_into()) {
            (Ok(months), Ok(days), Ok(micros)) => Some(Interval { months, days, micros }).filter(|i| i.infinity() == 0),
            _ => None,
        }
        .ok_or_else(interval_out_of_range)
    }

    pub(crate) fn parts(self) -> [i128; 3] {
        [self.months.into(), self.days.into(), self.micros.into()]
    }

    /// The length in microseconds, as comparisons see it.
    pub fn span(self) -> i128 {
        let [months, days, micros] = self.parts();
        (months * 30 + days) * i128::from(DAY) + micros
    }

    pub(crate) fn negate(self) -> Result<Interval> {
        match self.infinity() {
            0 => Interval::checked(self.parts().map(|part| -part)),
            sign => Ok(Interval::infinite(-sign)),
        }
    }

    pub(crate) fn add(self, other: Interval) -> Result<Interval> {
        match (self.infinity(), other.infinity()) {
            (0, 0) => Interval::checked([0, 1, 2].map(|part| self.parts()[part] + other.parts()[part])),
            (a, b) if a + b == 0 => Err(interval_out_of_range()),
            (a, b) => Ok(Interval::infinite(a + b)),
        }
    }

    /// The difference can fit although the negation of `other` does not.
    pub(crate) fn subtract(self, other: Interval) -> Result<Interval> {
        match (self.infinity(), other.infinity()) {
            (0, 0) => Interval::checked([0, 1, 2].map(|part| self.parts()[part] - other.parts()[part])),
            (_, 0) => Ok(self),
            _ => self.add(other.negate()?),
        }
    }

    pub(crate) fn multiply(self, factor: f64) -> Result<Interval> {
        if self.infinity() == 0 && factor.is_finite() {
            return self.scale(|part| part * factor);
        }
        match self.span().signum() as f64 * factor {
            sign if sign.is_nan() || sign == 0.0 => Err(interval_out_of_range()),
            sign => Ok(Interval::infinite(sign.signum() as i32)),
        }
    }

    pub(crate) fn divide(self, divisor: f64) -> Result<Interval> {
        match self.infinity() {
            _ if divisor == 0.0 => Err(division_by_zero()),
            0 => self.scale(|part| part / divisor),
            _ => self.multiply(1.0 / divisor),
        }
    }

    /// Scales each part. A fraction of a month spills into days, and a fraction of a day into the time.
    fn scale(self, scale: impl Fn(f64) -> f64) -> Result<Interval> {
        let tidy = |value: f64| (value * 1e6).round_ties_even() / 1e6;
        let (months, days) = (scale(self.months.into()), scale(self.days.into()));
        let spilled_days = tidy(months.fract() * 30.0);
        let spilled_seconds = tidy((days.fract() + spilled_days.fract()) * 86_400.0);
        let days = days.trunc() + spilled_days.trunc() + (spilled_seconds / 86_400.0).trunc();
        let micros = (scale(self.micros as f64) + spilled_seconds % 86_400.0 * SECOND as f64).round_ties_even();
        match [months, days, micros].map(whole) {
            [Some(months), Some(days), Some(micros)] => Interval::checked([months, days, micros].map(i128::from)),
            _ => Err(interval_out_of_range()),
        }
    }

    /// Turns each 24 hours into a day, and gives both parts one sign.
    pub(crate) fn justify_hours(self) -> Result<Interval> {
        let day = i128::from(DAY);
        self.regroup(|[months, days, micros]| [months, (days * day + micros) / day, (days * day + micros) % day])
    }

    pub(crate) fn justify_days(self) -> Result<Interval> {
        self.regroup(|[months, days, micros]| [(months * 30 + days) / 30, (months * 30 + days) % 30, micros])
    }

    pub(crate) fn justify(self) -> Result<Interval> {
        let (span, day) = (self.span(), i128::from(DAY));
        self.regroup(|_| [span / day / 30, span / day % 30, span % day])
    }

    pub(crate) fn regroup(self, change: impl FnOnce([i128; 3]) -> [i128; 3]) -> Result<Interval> {
        if self.infinity() == 0 { Interval::checked(change(self.parts())) } else { Ok(self) }
    }

    /// Drops what is finer than the last field, and rounds the seconds.
    pub(crate) fn fit(self, last_field: i32, fraction_digits: i32) -> Result<Interval> {
        let Interval { months, micros, .. } = self;
        Ok(match last_field {
            _ if self.infinity() != 0 => self,
            field::YEAR => Interval { months: months / 12 * 12, days: 0, micros: 0 },
            field::MONTH => Interval { months, days: 0, micros: 0 },
            field::DAY => Interval { micros: 0, ..self },
            field::HOUR => Interval { micros: micros / HOUR * HOUR, ..self },
            field::MINUTE => Interval { micros: micros / MINUTE * MINUTE, ..self },
            _ => {
                Interval { micros: round_fraction(micros, fraction_digits).ok_or_else(interval_out_of_range)?, ..self }
            }
        })
    }
}
