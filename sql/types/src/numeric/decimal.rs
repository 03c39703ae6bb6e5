//! Arithmetic on finite decimals of any size.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, Zero};

/// An inexact result has at least this many significant digits, to be no worse than a float8.
const MIN_SIGNIFICANT_DIGITS: i32 = 16;
const MAX_INEXACT_SCALE: i32 = 1000;

/// `coefficient` divided by ten to the power `scale`, which may be negative.
#[derive(Clone, Debug)]
pub struct Decimal {
    pub coefficient: BigInt,
    pub scale: i32,
}

#[derive(Clone, Copy, Debug)]
pub enum Rounding {
    /// Halves go away from zero.
    Nearest,
    Truncate,
    Floor,
    Ceiling,
}

pub fn power_of_ten(exponent: i32) -> BigInt {
    BigInt::from(10).pow(exponent.unsigned_abs())
}

/// The scale of an inexact result whose first digit is about `weight` places left of the point.
pub fn inexact_scale(weight: i32, operand_scale: i32) -> i32 {
    (MIN_SIGNIFICANT_DIGITS - weight).max(operand_scale).clamp(0, MAX_INEXACT_SCALE)
}

fn divide(dividend: &BigInt, divisor: &BigInt, rounding: Rounding) -> BigInt {
    let (quotient, remainder) = dividend.div_rem(divisor);
    let direction = remainder.signum() * divisor.signum();
    let away = match rounding {
        Rounding::Nearest => remainder.abs() * 2 >= divisor.abs(),
        Rounding::Truncate => false,
        Rounding::Floor => direction.is_negative(),
        Rounding::Ceiling => direction.is_positive(),
    };
    if away { quotient + direction } else { quotient }
}

impl Decimal {
    pub fn new(coefficient: impl Into<BigInt>, scale: i32) -> Decimal {
        Decimal { coefficient: coefficient.into(), scale }
    }

    pub fn sign(&self) -> i32 {
        i32::from(self.coefficient.is_positive()) - i32::from(self.coefficient.is_negative())
    }

    /// Returns the digits without trailing zeros, and the [magnitude](Self::magnitude). Zero has no digits.
    pub fn significant_digits(&self) -> (String, i32) {
        if self.coefficient.is_zero() {
            return (String::new(), 0);
        }
        let mut digits = self.coefficient.magnitude().to_string();
        let magnitude = digits.len() as i32 - self.scale;
        digits.truncate(digits.trim_end_matches('0').len());
        (digits, magnitude)
    }

    /// The number of digits before the point: 2 for 12.5, 0 for 0.5 and for 0, -1 for 0.05.
    pub fn magnitude(&self) -> i32 {
        self.significant_digits().1
    }

    /// Returns PostgreSQL's own form, which shows in sizes, scales and on the wire: digits in base 10,000 without zeros
    /// at either end, and the power of 10,000 that the first is worth.
    pub fn groups(&self) -> (Vec<u16>, i32) {
        let (digits, magnitude) = self.significant_digits();
        if digits.is_empty() {
            return (Vec::new(), 0);
        }
        let padded = "0".repeat((-magnitude).rem_euclid(4) as usize) + &digits;
        let group = |chunk: &[u8]| (0..4).fold(0, |sum, i| sum * 10 + chunk.get(i).map_or(0, |d| u16::from(d - b'0')));
        (padded.as_bytes().chunks(4).map(group).collect(), (magnitude - 1).div_euclid(4))
    }

    pub fn rescale(&self, scale: i32, rounding: Rounding) -> Decimal {
        let factor = power_of_ten(scale - self.scale);
        match scale >= self.scale {
            true => Decimal::new(&self.coefficient * factor, scale),
            false => Decimal::new(divide(&self.coefficient, &factor, rounding), scale),
        }
    }

    /// Drops the zeros at the end of the fraction.
    pub fn trimmed(self) -> Decimal {
        let (digits, magnitude) = self.significant_digits();
        self.rescale((digits.len() as i32 - magnitude).max(0), Rounding::Truncate)
    }

    /// Applies an operation to the coefficients at their common scale.
    pub fn combine(&self, other: &Decimal, operation: fn(BigInt, BigInt) -> BigInt) -> Decimal {
        let scale = self.scale.max(other.scale);
        let raise = |value: &Decimal| value.rescale(scale, Rounding::Truncate).coefficient;
        Decimal::new(operation(raise(self), raise(other)), scale)
    }

    pub fn add(&self, other: &Decimal) -> Decimal {
        self.combine(other, |a, b| a + b)
    }

    pub fn subtract(&self, other: &Decimal) -> Decimal {
        self.combine(other, |a, b| a - b)
    }

    pub fn multiply(&self, other: &Decimal) -> Decimal {
        Decimal::new(&self.coefficient * &other.coefficient, self.scale + other.scale)
    }

    /// The divisor must not be zero.
    pub fn divide(&self, divisor: &Decimal, scale: i32, rounding: Rounding) -> Decimal {
        let shift = scale + divisor.scale - self.scale;
        let dividend = &self.coefficient * power_of_ten(shift.max(0));
        Decimal::new(divide(&dividend, &(&divisor.coefficient * power_of_ten(shift.min(0))), rounding), scale)
    }

    /// PostgreSQL guesses the size of a quotient from the first group of each operand.
    pub fn quotient_scale(&self, divisor: &Decimal) -> i32 {
        let ((a, a_weight), (b, b_weight)) = (self.groups(), divisor.groups());
        let weight = a_weight - b_weight - i32::from(a.first() <= b.first());
        inexact_scale(4 * weight, self.scale.max(divisor.scale))
    }

    /// The value must not be negative.
    pub fn sqrt(&self, scale: i32) -> Decimal {
        let root = self.rescale(2 * (scale + 1), Rounding::Truncate).coefficient.sqrt();
        Decimal::new(root, scale + 1).rescale(scale, Rounding::Nearest)
    }
}
