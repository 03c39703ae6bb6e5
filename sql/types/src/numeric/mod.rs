//! The type numeric: exact decimals, NaN and the infinities.
//!
//! A finite value is an integer coefficient and a scale, the number of digits after the point: 1.50 is 150 at
//! scale 2. The scale is part of what the user sees, so each operation chooses it by PostgreSQL's rule, but it plays
//! no part in comparisons. A coefficient that fits 64 bits is kept inline, and added and compared there.

mod decimal;
mod io;
mod transcendental;

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use num_traits::ToPrimitive;
use tuplock_base::{Error, Result, bail, error};

use crate::scalar::integer::{division_by_zero, fit};
use crate::{Datum, Type};
pub(crate) use decimal::{Decimal, Rounding};
pub(crate) use io::IO;
pub(crate) use transcendental::{check_logarithm, check_power, negative_root};

const MAX_INTEGER_DIGITS: i32 = 131_072;
const MAX_SCALE: i32 = 16_383;

#[derive(Clone, Debug)]
pub struct Numeric(pub(crate) Repr);

#[derive(Clone, Debug)]
pub(crate) enum Repr {
    Small { coefficient: i64, scale: u16 },
    Big(Arc<Decimal>),
    Infinite { negative: bool },
    NaN,
}

fn overflow() -> Error {
    error!(NUMERIC_VALUE_OUT_OF_RANGE, "value overflows numeric format")
}

impl From<i64> for Numeric {
    fn from(coefficient: i64) -> Numeric {
        Numeric::scaled(coefficient, 0)
    }
}

impl Numeric {
    pub(crate) const NAN: Numeric = Numeric(Repr::NaN);

    /// Returns `coefficient` divided by ten to the power `scale`.
    pub fn scaled(coefficient: i64, scale: u16) -> Numeric {
        Numeric(Repr::Small { coefficient, scale })
    }

    pub(crate) fn infinity(sign: i32) -> Numeric {
        Numeric(Repr::Infinite { negative: sign < 0 })
    }

    pub(crate) fn new(value: Decimal) -> Result<Numeric> {
        // A digit is more than three bits, so most values need no count.
        let large = value.coefficient.bits() as i64 / 3 - i64::from(value.scale) >= MAX_INTEGER_DIGITS.into();
        if value.scale > MAX_SCALE || large && value.magnitude() > MAX_INTEGER_DIGITS {
            return Err(overflow());
        }
        let value = if value.scale < 0 { value.rescale(0, Rounding::Truncate) } else { value };
        Ok(match value.coefficient.to_i64() {
            Some(coefficient) => Numeric::scaled(coefficient, value.scale as u16),
            None => Numeric(Repr::Big(Arc::new(value))),
        })
    }

    pub(crate) fn finite(&self) -> Option<Decimal> {
        match &self.0 {
            Repr::Small { coefficient, scale } => Some(Decimal::new(*coefficient, (*scale).into())),
            Repr::Big(value) => Some(Decimal::clone(value)),
            _ => None,
        }
    }

    pub(crate) fn is_nan(&self) -> bool {
        matches!(self.0, Repr::NaN)
    }

    pub(crate) fn is_infinite(&self) -> bool {
        matches!(self.0, Repr::Infinite { .. })
    }

    /// Returns -1, 0 or 1. The sign of NaN is 1, since it sorts last.
    pub(crate) fn sign(&self) -> i32 {
        match &self.0 {
            Repr::Small { coefficient, .. } => coefficient.signum() as i32,
            Repr::Big(value) => value.sign(),
            Repr::Infinite { negative: true } => -1,
            _ => 1,
        }
    }

    /// Places the kinds of value in their order: -Infinity, finite, Infinity, NaN.
    pub(crate) fn rank(&self) -> u8 {
        match self.0 {
            Repr::Infinite { negative: true } => 0,
            Repr::Small { .. } | Repr::Big(_) => 1,
            Repr::Infinite { negative: false } => 2,
            Repr::NaN => 3,
        }
    }

    /// Returns two inline coefficients at their common scale, and that scale.
    fn aligned(&self, other: &Numeric) -> Option<(i64, i64, u16)> {
        let (&Repr::Small { coefficient: a, scale: a_scale }, &Repr::Small { coefficient: b, scale: b_scale }) =
            (&self.0, &other.0)
        else {
            return None;
        };
        let scale = a_scale.max(b_scale);
        let raise = |value: i64, from: u16| value.checked_mul(10i64.checked_pow((scale - from).into())?);
        Some((raise(a, a_scale)?, raise(b, b_scale)?, scale))
    }

    pub(crate) fn map_finite(&self, change: impl FnOnce(Decimal) -> Decimal) -> Result<Numeric> {
        self.finite().map_or_else(|| Ok(self.clone()), |value| Numeric::new(change(value)))
    }

    pub(crate) fn negate(&self) -> Result<Numeric> {
        match self.0 {
            Repr::Infinite { .. } => Ok(Numeric::infinity(-self.sign())),
            Repr::Small { coefficient, scale } if coefficient != i64::MIN => Ok(Numeric::scaled(-coefficient, scale)),
            _ => self.map_finite(|value| Decimal::new(-value.coefficient, value.scale)),
        }
    }

    pub(crate) fn abs(&self) -> Result<Numeric> {
        if self.sign() < 0 { self.negate() } else { Ok(self.clone()) }
    }

    pub(crate) fn add(&self, other: &Numeric) -> Result<Numeric> {
        if let Some((a, b, scale)) = self.aligned(other)
            && let Some(sum) = a.checked_add(b)
        {
            return Ok(Numeric::scaled(sum, scale));
        }
        match (self.finite(), other.finite()) {
            (Some(a), Some(b)) => Numeric::new(a.add(&b)),
            (Some(_), None) => Ok(other.clone()),
            (None, None) if self != other => Ok(Numeric::NAN),
            (None, _) => Ok(self.clone()),
        }
    }

    pub(crate) fn subtract(&self, other: &Numeric) -> Result<Numeric> {
        self.add(&other.negate()?)
    }

    pub(crate) fn multiply(&self, other: &Numeric) -> Result<Numeric> {
        let sign = self.sign() * other.sign();
        match (self.finite(), other.finite()) {
            (Some(a), Some(b)) => {
                Numeric::new(a.multiply(&b).rescale(MAX_SCALE.min(a.scale + b.scale), Rounding::Nearest))
            }
            _ if self.is_nan() || other.is_nan() || sign == 0 => Ok(Numeric::NAN),
            _ => Ok(Numeric::infinity(sign)),
        }
    }

    pub(crate) fn divide(&self, other: &Numeric) -> Result<Numeric> {
        self.quotient(other, |a, b| a.divide(b, a.quotient_scale(b), Rounding::Nearest))
    }

    pub(crate) fn divide_truncating(&self, other: &Numeric) -> Result<Numeric> {
        self.quotient(other, |a, b| a.divide(b, 0, Rounding::Truncate))
    }

    fn quotient(&self, other: &Numeric, divide: fn(&Decimal, &Decimal) -> Decimal) -> Result<Numeric> {
        match (self.finite(), other.finite()) {
            _ if self.is_nan() || other.is_nan() => Ok(Numeric::NAN),
            _ if other.sign() == 0 => Err(division_by_zero()),
            (Some(a), Some(b)) => Numeric::new(divide(&a, &b)),
            (Some(_), None) => Ok(0.into()),
            (None, Some(_)) => Ok(Numeric::infinity(self.sign() * other.sign())),
            (None, None) => Ok(Numeric::NAN),
        }
    }

    pub(crate) fn modulo(&self, other: &Numeric) -> Result<Numeric> {
        match (self.finite(), other.finite()) {
            _ if self.is_nan() || other.is_nan() => Ok(Numeric::NAN),
            _ if other.sign() == 0 => Err(division_by_zero()),
            (Some(a), Some(b)) => Numeric::new(a.combine(&b, |a, b| a % b)),
            (Some(_), None) => Ok(self.clone()),
            (None, _) => Ok(Numeric::NAN),
        }
    }

    /// Keeps `scale` digits after the point. A negative scale rounds to tens, hundreds and so on.
    pub(crate) fn round(&self, scale: i32, rounding: Rounding) -> Result<Numeric> {
        self.map_finite(|value| value.rescale(scale.clamp(-MAX_INTEGER_DIGITS - 1, MAX_SCALE), rounding))
    }

    /// Fits the value to `numeric(precision, scale)`.
    pub(crate) fn fit(&self, precision: i32, scale: i32) -> Result<Numeric> {
        let digits = precision - scale;
        let rounded = match self.0 {
            Repr::Small { scale: own, .. } if i32::from(own) == scale => self.clone(),
            _ => self.round(scale, Rounding::Nearest)?,
        };
        let problem = match rounded.finite() {
            _ if self.is_infinite() => "cannot hold an infinite value".into(),
            Some(value) if value.sign() != 0 && value.magnitude() > digits => {
                let limit = if digits == 0 { "1".into() } else { format!("10^{digits}") };
                format!("must round to an absolute value less than {limit}")
            }
            _ => return Ok(rounded),
        };
        Err(error!(NUMERIC_VALUE_OUT_OF_RANGE, "numeric field overflow")
            .detail(format!("A field with precision {precision}, scale {scale} {problem}.")))
    }

    pub(crate) fn to_integer(&self, ty: Type) -> Result<Datum> {
        match self.finite() {
            Some(value) => fit(value.rescale(0, Rounding::Nearest).coefficient.to_i64(), ty),
            None => {
                let what = if self.is_nan() { "NaN" } else { "infinity" };
                bail!(FEATURE_NOT_SUPPORTED, "cannot convert {what} to {ty}")
            }
        }
    }

    /// Returns the nearest float, which is infinite if the value is too large.
    pub fn to_f64(&self) -> f64 {
        self.to_string().parse().unwrap_or(f64::NAN)
    }

    /// Keeps as many digits as a float of the type is sure to hold.
    pub(crate) fn from_float(value: f64, ty: Type) -> Result<Numeric> {
        let decimals = if ty == Type::FLOAT4 { 5 } else { 14 };
        Numeric::parse(&format!("{value:.decimals$e}"))?.map_finite(Decimal::trimmed)
    }
}

impl Ord for Numeric {
    fn cmp(&self, other: &Numeric) -> Ordering {
        if let Some((a, b, _)) = self.aligned(other) {
            return a.cmp(&b);
        }
        match (self.finite(), other.finite()) {
            (Some(a), Some(b)) => a.subtract(&b).sign().cmp(&0),
            _ => self.rank().cmp(&other.rank()),
        }
    }
}

impl PartialOrd for Numeric {
    fn partial_cmp(&self, other: &Numeric) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Numeric {
    fn eq(&self, other: &Numeric) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Numeric {}

impl Hash for Numeric {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.rank(), self.sign(), self.finite().map(|value| value.significant_digits())).hash(state);
    }
}
