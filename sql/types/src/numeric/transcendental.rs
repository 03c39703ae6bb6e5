//! Roots, logarithms and powers. They are computed in fixed point with guard digits, then rounded to the scale
//! that PostgreSQL picks from an estimate of the result.

use std::f64::consts::{LN_10, LOG10_E};

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive, Zero};
use tuplock_base::{Error, Result, bail, error};

use super::decimal::{inexact_scale, power_of_ten};
use super::{Decimal, MAX_INTEGER_DIGITS, Numeric, Rounding, overflow};
use crate::scalar::integer::division_by_zero;

const GUARD_DIGITS: i32 = 25;
/// `exp` overflows from here on.
const MAX_EXPONENT: f64 = 6000.0;
/// An integer power up to this size is computed exactly.
const MAX_EXACT_BITS: u64 = 1 << 20;
/// How often an argument is halved, or its root taken, to make a series converge quickly.
const REDUCTIONS: u32 = 16;

pub fn negative_root() -> Error {
    error!(INVALID_ARGUMENT_FOR_POWER_FUNCTION, "cannot take square root of a negative number")
}

pub fn check_logarithm(argument: f64) -> Result<()> {
    if argument <= 0.0 {
        let what = if argument == 0.0 { "zero" } else { "a negative number" };
        bail!(INVALID_ARGUMENT_FOR_LOGARITHM, "cannot take logarithm of {what}");
    }
    Ok(())
}

pub fn check_power(base: f64, exponent: f64) -> Result<()> {
    if base == 0.0 && exponent < 0.0 {
        bail!(INVALID_ARGUMENT_FOR_POWER_FUNCTION, "zero raised to a negative power is undefined");
    }
    if base < 0.0 && exponent.floor() < exponent {
        bail!(
            INVALID_ARGUMENT_FOR_POWER_FUNCTION,
            "a negative number raised to a non-integer power yields a complex result"
        );
    }
    Ok(())
}

impl Decimal {
    fn approximate_log10(&self) -> f64 {
        let (digits, magnitude) = self.significant_digits();
        let leading = digits.bytes().take(17).rev().fold(0.0, |rest, digit| rest / 10.0 + f64::from(digit - b'0'));
        leading.log10() + f64::from(magnitude - 1)
    }

    /// About how many places left of the point the logarithm starts.
    fn ln_weight(&self) -> i32 {
        let distance = self.subtract(&Decimal::new(1, 0));
        match distance.significant_digits() {
            _ if distance.sign() == 0 => 0,
            (digits, magnitude) if magnitude < 0 || magnitude == 0 && digits == "1" => magnitude - 1,
            _ => (self.approximate_log10() * LN_10).abs().log10() as i32,
        }
    }

    /// Computes the logarithm of a positive value, correct to more than `scale` places.
    fn ln(&self, scale: i32) -> Decimal {
        let (scale, tens) = (scale.max(0) + GUARD_DIGITS, self.magnitude() - 1);
        let one = power_of_ten(scale);
        let mantissa = Decimal::new(self.coefficient.clone(), self.scale + tens).rescale(scale, Rounding::Nearest);
        Decimal::new(fixed_ln(mantissa.coefficient, &one) + fixed_ln(&one * 10, &one) * tens, scale)
    }

    /// Raises e to this power, which is about `estimate`, and rounds to `scale` places.
    fn exp(&self, estimate: f64, scale: i32) -> Decimal {
        let working = scale + (estimate * LOG10_E).max(0.0) as i32 + GUARD_DIGITS;
        let one = power_of_ten(working);
        let x = self.rescale(working, Rounding::Nearest).coefficient / (1 << REDUCTIONS);
        let (mut sum, mut term, mut n) = (BigInt::ZERO, one.clone(), 0);
        while !term.is_zero() {
            sum += &term;
            n += 1;
            term = term * &x / &one / n;
        }
        let result = (0..REDUCTIONS).fold(sum, |value, _| &value * &value / &one);
        Decimal::new(result, working).rescale(scale, Rounding::Nearest)
    }
}

/// ln x = 2 (z + z³/3 + z⁵/5 + ...), where z = (x - 1) / (x + 1).
fn fixed_ln(x: BigInt, one: &BigInt) -> BigInt {
    let x = (0..REDUCTIONS).fold(x, |x, _| (x * one).sqrt());
    let mut power = (&x - one) * one / (&x + one);
    let square = &power * &power / one;
    let (mut sum, mut n) = (BigInt::ZERO, 1);
    while !power.is_zero() {
        sum += &power / n;
        power = power * &square / one;
        n += 2;
    }
    sum << (REDUCTIONS + 1)
}

impl Numeric {
    pub(crate) fn sqrt(&self) -> Result<Numeric> {
        if self.sign() < 0 {
            return Err(negative_root());
        }
        self.map_finite(|value| value.sqrt(inexact_scale(2 * value.groups().1 + 1, value.scale)))
    }

    pub(crate) fn exp(&self) -> Result<Numeric> {
        let estimate = self.to_f64();
        let Some(value) = self.finite() else { return Ok(if estimate < 0.0 { 0.into() } else { self.clone() }) };
        let scale = inexact_scale((estimate * LOG10_E).clamp(-2000.0, 2000.0) as i32, value.scale);
        match estimate {
            MAX_EXPONENT.. => Err(overflow()),
            _ if estimate <= -MAX_EXPONENT => Numeric::new(Decimal::new(0, scale)),
            _ => Numeric::new(value.exp(estimate, scale)),
        }
    }

    pub(crate) fn ln(&self) -> Result<Numeric> {
        check_logarithm(self.sign().into())?;
        self.map_finite(|value| {
            let scale = inexact_scale(value.ln_weight(), value.scale);
            value.ln(scale).rescale(scale, Rounding::Nearest)
        })
    }

    /// The logarithm of `value` to this base.
    pub(crate) fn log(&self, value: &Numeric) -> Result<Numeric> {
        if self.is_nan() || value.is_nan() {
            return Ok(Numeric::NAN);
        }
        check_logarithm(self.sign().into())?;
        check_logarithm(value.sign().into())?;
        let (Some(base), Some(value)) = (self.finite(), value.finite()) else {
            return if self.is_infinite() { value.divide(self) } else { Ok(value.clone()) };
        };
        if *self == 1.into() {
            return Err(division_by_zero());
        }
        let scale = inexact_scale(value.ln_weight() - base.ln_weight(), base.scale.max(value.scale));
        let working = scale - 2 * base.ln_weight().min(0);
        Numeric::new(value.ln(working).divide(&base.ln(working), scale, Rounding::Nearest))
    }

    pub(crate) fn power(&self, exponent: &Numeric) -> Result<Numeric> {
        let (Some(base), Some(power)) = (self.finite(), exponent.finite()) else {
            // Only a finite exponent's sign counts, and whether it is whole and odd, which a float may lose.
            let stand_in = exponent.finite().map(Decimal::trimmed).map_or(exponent.to_f64(), |power| {
                let size = if power.coefficient.bit(0) { 1.0 } else { 2.0 };
                f64::from(power.sign()) * if power.scale > 0 { 0.5 } else { size }
            });
            check_power(self.to_f64(), stand_in)?;
            return Numeric::from_float(self.to_f64().powf(stand_in), crate::Type::FLOAT8);
        };
        let whole = Some(power.clone().trimmed()).filter(|power| power.scale == 0).map(|power| power.coefficient);
        check_power(base.sign().into(), f64::from(power.sign()) * if whole.is_some() { 1.0 } else { 0.5 })?;
        let operand_scale = base.scale.max(power.scale);
        let small = whole.as_ref().and_then(BigInt::to_i32);
        if base.sign() == 0 {
            let scale = inexact_scale(0, if small.is_some() { operand_scale } else { 0 });
            return Numeric::new(Decimal::new(i32::from(power.sign() == 0), 0).rescale(scale, Rounding::Nearest));
        }
        let weight = base.approximate_log10() * exponent.to_f64().clamp(f64::MIN, f64::MAX);
        let mut estimate = weight.clamp(-2000.0, 2000.0);
        if small.is_none() && estimate == weight {
            // PostgreSQL goes by eight digits of the logarithm, which shows when the result is a power of ten.
            let size = Decimal::new(base.coefficient.abs(), base.scale);
            let places = (8 - size.ln_weight()).clamp(0, 1000);
            let product = size.ln(places).rescale(places, Rounding::Nearest).multiply(&power);
            estimate = Numeric::new(product.rescale(places, Rounding::Nearest))?.to_f64() * LOG10_E;
        }
        let scale = inexact_scale(estimate.clamp(-2000.0, 2000.0) as i32, operand_scale);
        let trimmed = base.clone().trimmed();
        match small {
            _ if weight > MAX_INTEGER_DIGITS.into() => Err(overflow()),
            _ if weight < -1001.0 => Numeric::new(Decimal::new(0, scale)),
            Some(n) if trimmed.coefficient.bits() * u64::from(n.unsigned_abs()) <= MAX_EXACT_BITS => {
                let exact = Decimal::new(trimmed.coefficient.pow(n.unsigned_abs()), trimmed.scale * n.abs());
                let one = Decimal::new(1, 0);
                let (dividend, divisor) = if n < 0 { (&one, &exact) } else { (&exact, &one) };
                Numeric::new(dividend.divide(divisor, scale, Rounding::Nearest))
            }
            _ => {
                let result = inexact_power(&base, &power, weight, scale)?;
                if base.sign() < 0 && whole.is_some_and(|n| n.is_odd()) { result.negate() } else { Ok(result) }
            }
        }
    }
}

/// Raises |base| to a power, as exp(power · ln |base|).
fn inexact_power(base: &Decimal, power: &Decimal, weight: f64, scale: i32) -> Result<Numeric> {
    if weight * LN_10 >= MAX_EXPONENT || power.magnitude() > MAX_EXPONENT as i32 {
        return Err(overflow());
    }
    let working = scale + weight.max(0.0) as i32 + power.magnitude().max(0);
    let exponent = Decimal::new(base.coefficient.abs(), base.scale).ln(working).multiply(power);
    // The estimated weight is too coarse for a base very near 1.
    match Numeric::new(exponent.rescale(3, Rounding::Nearest))?.to_f64() {
        MAX_EXPONENT.. => Err(overflow()),
        estimate if estimate <= -MAX_EXPONENT => Numeric::new(Decimal::new(0, scale)),
        estimate => Numeric::new(exponent.exp(estimate, scale)),
    }
}
