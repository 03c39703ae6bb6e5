//! The range types.
//!
//! A bound is a place on the line of values: at one, just before or after it, or at either end. So `(1,5)` runs from
//! just after 1 to just before 5, and bounds of any kind can be compared. A built-in range of integers or dates is
//! always kept as `[first,next)`.

use std::cmp::Ordering;
use std::sync::Arc;

use tuplock_base::{Error, Result, bail, error};

use crate::datetime::{checked_date, date_infinity};
use crate::io::{Context, Io, is_space, put, take, trim};
use crate::record::{put_item, take_item};
use crate::scalar::integer;
use crate::{Datum, Numeric, Type};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bound {
    /// This is -1 or 1 at either end of the line, where the value is NULL.
    pub infinity: i8,
    pub value: Datum,
    /// This is -1 just before the value, and 1 just after it.
    pub nudge: i8,
}

/// A range holds its lower and upper bound, unless it is empty.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Range(pub(crate) Option<[Bound; 2]>);

/// Each built-in range type is listed with the type of its bounds, and its multirange type.
const BUILT_IN: [[Type; 3]; 6] = [
    [Type::INT4RANGE, Type::INT4, Type::INT4MULTIRANGE],
    [Type::INT8RANGE, Type::INT8, Type::INT8MULTIRANGE],
    [Type::NUMRANGE, Type::NUMERIC, Type::NUMMULTIRANGE],
    [Type::DATERANGE, Type::DATE, Type::DATEMULTIRANGE],
    [Type::TSRANGE, Type::TIMESTAMP, Type::TSMULTIRANGE],
    [Type::TSTZRANGE, Type::TIMESTAMPTZ, Type::TSTZMULTIRANGE],
];

/// The flags of the binary form.
const EMPTY: u8 = 1;
const INCLUSIVE: [u8; 2] = [2, 4];
const INFINITE: [u8; 2] = [8, 16];

pub(crate) const IO: Io = Io { input, output: |value, cx, out| write(value.as_range(), cx, out), receive, send };

impl Type {
    /// The type of a range's bounds.
    pub fn subtype(self) -> Option<Type> {
        self.range_family().filter(|it| it[0] == self).map(|it| it[1])
    }

    /// The type of a multirange's members. A range type gives itself.
    pub fn range_type(self) -> Option<Type> {
        Some(self.range_family()?[0])
    }

    /// The multirange type over a range type. A multirange type gives itself.
    pub fn multirange_type(self) -> Option<Type> {
        Some(self.range_family()?[2])
    }

    pub fn is_multirange(self) -> bool {
        self.multirange_type() == Some(self)
    }

    fn range_family(self) -> Option<[Type; 3]> {
        BUILT_IN.into_iter().find(|it| it[0] == self || it[2] == self).or_else(|| self.user_range_family())
    }
}

fn subtype(cx: &Context) -> Type {
    cx.ty.range_type().and_then(Type::subtype).expect("only range types have this I/O")
}

impl Bound {
    pub fn at(value: &Datum) -> Bound {
        Bound { infinity: 0, value: value.clone(), nudge: 0 }
    }

    pub fn is_inclusive(&self) -> bool {
        self.infinity == 0 && self.nudge == 0
    }

    /// The distance is in seconds for timestamps, infinite if either bound is, and 1 for a type that has no measure.
    pub fn distance_to(&self, other: &Bound) -> f64 {
        match (&self.value, &other.value) {
            (Datum::Int(a), Datum::Int(b)) => *b as f64 - *a as f64,
            (Datum::Float(a), Datum::Float(b)) => b - a,
            (Datum::Date(a), Datum::Date(b)) => f64::from(*b) - f64::from(*a),
            (Datum::Timestamp(a), Datum::Timestamp(b)) => (*b as f64 - *a as f64) / 1e6,
            (Datum::Numeric(a), Datum::Numeric(b)) => match (a.finite(), b.finite()) {
                (Some(a), Some(b)) => Numeric::new(b.subtract(&a)).map_or(f64::INFINITY, |it| it.to_f64()),
                _ => b.to_f64() - a.to_f64(),
            },
            (Datum::Null, _) | (_, Datum::Null) => f64::INFINITY,
            _ => 1.0,
        }
    }

    /// Returns the next place in a direction, where the bound of an adjacent range would lie.
    pub fn next(&self, direction: i8) -> Bound {
        Bound { nudge: self.nudge + direction, ..self.clone() }
    }
}

impl Range {
    /// Builds a range. Each bound is a value, or NULL for no bound, and whether that value is included.
    pub(crate) fn new(ty: Type, [lower, upper]: [(Datum, bool); 2]) -> Result<Range> {
        if ty.has_own_order() && !(lower.0.is_null() && upper.0.is_null()) {
            return Err(Error::unsupported("the bounds of a range whose subtype or collation has its own order"));
        }
        if !lower.0.is_null() && lower.0 > upper.0 {
            bail!(DATA_EXCEPTION, "range lower bound must be less than or equal to range upper bound");
        }
        let bound = |(value, inclusive): (Datum, bool), outward: i8| match value {
            Datum::Null => Bound { infinity: outward, value, nudge: 0 },
            _ => Bound { infinity: 0, value, nudge: if inclusive { 0 } else { -outward } },
        };
        let Range(Some(mut bounds)) = Range::between(bound(lower, -1), bound(upper, 1)) else { return Ok(Range(None)) };
        for (bound, _) in bounds.iter_mut().zip([1, 0]).filter(|(bound, odd)| bound.nudge == *odd && ty.is_builtin()) {
            bound.value = match bound.value {
                Datum::Int(value) => integer::fit(value.checked_add(1), ty.subtype().unwrap_or(ty))?,
                Datum::Date(days) if date_infinity(days) == 0 => checked_date(i64::from(days) + 1)?,
                _ => continue,
            };
            bound.nudge -= 1;
        }
        let [lower, upper] = bounds;
        Ok(Range::between(lower, upper))
    }

    /// Returns the lower and the upper bound, unless the range is empty.
    pub fn ends(&self) -> Option<&[Bound; 2]> {
        self.0.as_ref()
    }

    pub(crate) fn flags(&self) -> u8 {
        let Some(bounds) = &self.0 else { return EMPTY };
        let flags = |side: usize| {
            INCLUSIVE[side] * u8::from(bounds[side].is_inclusive())
                + INFINITE[side] * u8::from(bounds[side].infinity != 0)
        };
        flags(0) | flags(1)
    }

    pub(crate) fn between(lower: Bound, upper: Bound) -> Range {
        Range((lower <= upper).then_some([lower, upper]))
    }

    /// Returns the distance between the bounds. An empty range has none.
    pub fn length(&self) -> Option<f64> {
        let [lower, upper] = self.0.as_ref()?;
        Some(lower.distance_to(upper))
    }

    pub fn compare_ends(&self, other: &Range) -> Ordering {
        self.0.as_ref().map(|it| &it[1]).cmp(&other.0.as_ref().map(|it| &it[1]))
    }

    /// Returns the range from this one's start to the end of another.
    pub fn until_end_of(&self, other: &Range) -> Range {
        match (&self.0, &other.0) {
            (Some([lower, _]), Some([_, upper])) => Range::between(lower.clone(), upper.clone()),
            _ => Range(None),
        }
    }

    /// Returns values that order as the range does, for the codecs.
    pub(crate) fn to_values(&self) -> Vec<Datum> {
        let values = |it: &Bound| [i64::from(it.infinity).into(), it.value.clone(), i64::from(it.nudge).into()];
        self.0.iter().flatten().flat_map(values).collect()
    }

    pub(crate) fn from_values(mut values: impl Iterator<Item = Datum>) -> Range {
        let mut bound = || {
            Some(Bound {
                infinity: values.next()?.as_int() as i8,
                value: values.next()?,
                nudge: values.next()?.as_int() as i8,
            })
        };
        Range(bound().zip(bound()).map(Into::into))
    }
}

impl From<Range> for Datum {
    fn from(range: Range) -> Datum {
        Datum::Range(Arc::new(range))
    }
}

fn input(text: &str, cx: &Context) -> Result<Datum> {
    let malformed =
        |detail: &str| error!(INVALID_TEXT_REPRESENTATION, "malformed range literal: \"{text}\"").detail(detail);
    let whole = text.trim_start_matches(is_space);
    if whole.get(..5).is_some_and(|word| word.eq_ignore_ascii_case("empty")) {
        return if trim(&whole[5..]).is_empty() {
            Ok(Range(None).into())
        } else {
            Err(malformed("Junk after \"empty\" key word."))
        };
    }
    let mut rest = whole.strip_prefix(['[', '(']).ok_or_else(|| malformed("Missing left parenthesis or bracket."))?;
    let item = |rest: &mut &str| take_item(rest, ",)]").ok_or_else(|| malformed("Unexpected end of input."));
    let lower = item(&mut rest)?;
    rest = rest.strip_prefix(',').ok_or_else(|| malformed("Missing comma after lower bound."))?;
    let upper = item(&mut rest)?;
    if !trim(rest.strip_prefix([']', ')']).ok_or_else(|| malformed("Too many commas."))?).is_empty() {
        return Err(malformed("Junk after right parenthesis or bracket."));
    }
    let read = |item: Option<String>| item.map_or(Ok(Datum::Null), |text| subtype(cx).input(&text, cx.env));
    Ok(Range::new(cx.ty, [(read(lower)?, whole.starts_with('[')), (read(upper)?, rest.starts_with(']'))])?.into())
}

pub(crate) fn write(range: &Range, cx: &Context, out: &mut Vec<u8>) -> Result<()> {
    let Some([lower, upper]) = &range.0 else { return put(out, "empty") };
    for (before, bound) in [(if lower.is_inclusive() { b'[' } else { b'(' }, lower), (b',', upper)] {
        out.push(before);
        if let Some(value) = bound.value.non_null() {
            put_item(subtype(cx).to_text(value, cx.env)?.as_bytes(), b"\"\\()[],", out);
        }
    }
    put(out, if upper.is_inclusive() { "]" } else { ")" })
}

fn receive(bytes: &mut &[u8], cx: &Context) -> Result<Datum> {
    let [flags] = take(bytes)?;
    if flags & EMPTY != 0 {
        return Ok(Range(None).into());
    }
    let mut bound = |side: usize| {
        if flags & INFINITE[side] != 0 {
            return Ok((Datum::Null, false));
        }
        let length = u32::from_be_bytes(take(bytes)?) as usize;
        let Some(item) = bytes.split_off(..length) else {
            bail!(PROTOCOL_VIOLATION, "insufficient data left in message")
        };
        Ok((subtype(cx).receive(item, cx.env)?, flags & INCLUSIVE[side] != 0))
    };
    Ok(Range::new(cx.ty, [bound(0)?, bound(1)?])?.into())
}

fn send(value: &Datum, cx: &Context, out: &mut Vec<u8>) -> Result<()> {
    put(out, [value.as_range().flags()])?;
    let Some(bounds) = &value.as_range().0 else { return Ok(()) };
    bounds.iter().filter_map(|it| it.value.non_null()).try_for_each(|it| subtype(cx).send_with_length(it, cx.env, out))
}
