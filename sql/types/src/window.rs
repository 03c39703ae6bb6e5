//! Window functions, and the arithmetic of `RANGE` frames. The executor computes the functions, since they read other rows.

use std::cmp::Ordering;

use tuplock_base::{Result, bail, error};

use crate::{Builtin, Call, Cast, Coercion, Datum, Env, Interval, Signature, Type, operators};

#[derive(Debug)]
pub struct WindowFunction {
    pub signature: Signature,
    pub kind: WindowKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WindowKind {
    RowNumber,
    Rank,
    DenseRank,
    PercentRank,
    CumeDist,
    Ntile,
    Lag,
    Lead,
    FirstValue,
    LastValue,
    NthValue,
}

macro_rules! window_functions {
    ($($name:literal $args:tt -> $result:ident = $kind:ident;)*) => {
        &[$(Builtin::Window(WindowFunction { signature: signature!($name $args -> $result), kind: WindowKind::$kind })),*]
    };
}

pub const FUNCTIONS: &[Builtin] = window_functions! {
    "row_number"() -> INT8 = RowNumber;
    "rank"() -> INT8 = Rank;
    "dense_rank"() -> INT8 = DenseRank;
    "percent_rank"() -> FLOAT8 = PercentRank;
    "cume_dist"() -> FLOAT8 = CumeDist;
    "ntile"(INT4) -> INT4 = Ntile;
    "lag"(ANYELEMENT) -> ANYELEMENT = Lag;
    "lag"(ANYELEMENT, INT4) -> ANYELEMENT = Lag;
    "lag"(ANYCOMPATIBLE, INT4, ANYCOMPATIBLE) -> ANYCOMPATIBLE = Lag;
    "lead"(ANYELEMENT) -> ANYELEMENT = Lead;
    "lead"(ANYELEMENT, INT4) -> ANYELEMENT = Lead;
    "lead"(ANYCOMPATIBLE, INT4, ANYCOMPATIBLE) -> ANYCOMPATIBLE = Lead;
    "first_value"(ANYELEMENT) -> ANYELEMENT = FirstValue;
    "last_value"(ANYELEMENT) -> ANYELEMENT = LastValue;
    "nth_value"(ANYELEMENT, INT4) -> ANYELEMENT = NthValue;
};

impl WindowKind {
    pub fn reads_frame(self) -> bool {
        matches!(self, WindowKind::FirstValue | WindowKind::LastValue | WindowKind::NthValue)
    }
}

/// The types that the offset of a `RANGE` frame over such values may have, narrowest first.
pub fn range_offset_types(key: Type) -> &'static [Type] {
    match key {
        Type::INT2 | Type::INT4 => &[Type::INT2, Type::INT4, Type::INT8],
        Type::INT8 => &[Type::INT8],
        Type::FLOAT4 | Type::FLOAT8 => &[Type::FLOAT8],
        Type::NUMERIC => &[Type::NUMERIC],
        Type::DATE | Type::TIME | Type::TIMETZ | Type::TIMESTAMP | Type::TIMESTAMPTZ | Type::INTERVAL => {
            &[Type::INTERVAL]
        }
        _ => &[],
    }
}

/// The edge of a `RANGE` frame, at some offset from a value. It need not be a value that the type can hold.
pub enum RangeEdge {
    /// The edge for integers, and for times, which do not wrap at midnight here.
    Count(i128),
    Value(Datum),
    /// The edge for dates.
    Timestamp(Datum),
    /// An infinite offset from the opposite infinity. Every value but NaN counts as lying on this edge.
    Everywhere,
}

fn count(value: &Datum) -> Option<i128> {
    match value {
        Datum::Int(count) | Datum::Time(count) => Some((*count).into()),
        Datum::TimeTz(micros, east) => Some(i128::from(*micros) - i128::from(*east) * 1_000_000),
        _ => None,
    }
}

fn is_nan(value: &Datum) -> bool {
    match value {
        Datum::Float(value) => value.is_nan(),
        Datum::Numeric(value) => value.is_nan(),
        _ => false,
    }
}

fn to_timestamp(date: &Datum, env: &dyn Env) -> Result<Datum> {
    Cast::find(Type::DATE, Type::TIMESTAMP, Coercion::Implicit).map_or(Ok(Datum::Null), |cast| cast.apply(date, env))
}

impl RangeEdge {
    /// `side` says where the edge lies from `base`, which has the type `ty`.
    pub fn new(base: &Datum, ty: Type, offset: &Datum, side: Ordering, env: &dyn Env) -> Result<RangeEdge> {
        let is_valid = match offset {
            Datum::Int(offset) => *offset >= 0,
            Datum::Float(offset) => *offset >= 0.0,
            Datum::Numeric(offset) => !offset.is_nan() && offset.sign() >= 0,
            Datum::Interval(offset) if count(base).is_some() => offset.micros >= 0,
            _ => *offset >= Datum::Interval(Interval::from_micros(0)),
        };
        if !is_valid {
            bail!(INVALID_PRECEDING_OR_FOLLOWING_SIZE, "invalid preceding or following size in window function");
        }
        let apply = |base: &Datum, ty: Type| {
            let types = [ty, range_offset_types(ty).first().copied().unwrap_or(ty)];
            let operator = operators(if side.is_lt() { "-" } else { "+" }).iter().find(|it| it.signature.args == types);
            let operator = operator.ok_or_else(|| error!(INTERNAL_ERROR, "no offset can be added to a {ty}"))?;
            (operator.implementation)(
                &[base.clone(), offset.clone()],
                &Call { env, args: &types, result: ty, collator: None },
            )
        };
        let edge = match (count(base), base, offset) {
            (Some(base), _, Datum::Int(step) | Datum::Interval(Interval { micros: step, .. })) => {
                return Ok(RangeEdge::Count(base + side as i128 * i128::from(*step)));
            }
            (_, Datum::Date(_), _) => {
                return apply(&to_timestamp(base, env)?, Type::TIMESTAMP).map(RangeEdge::Timestamp);
            }
            (_, Datum::Float(base), Datum::Float(step)) => Datum::Float(base + f64::from(side as i8) * step),
            _ => match apply(base, ty) {
                Err(_) if matches!(offset, Datum::Interval(it) if it.infinity() != 0) => {
                    return Ok(RangeEdge::Everywhere);
                }
                edge => edge?,
            },
        };
        Ok(if is_nan(&edge) && !is_nan(base) { RangeEdge::Everywhere } else { RangeEdge::Value(edge) })
    }

    /// Compares a value that is not null with the edge.
    pub fn locate(&self, value: &Datum, env: &dyn Env) -> Result<Ordering> {
        Ok(match self {
            RangeEdge::Count(edge) => count(value).cmp(&Some(*edge)),
            RangeEdge::Value(edge) => value.compare(edge),
            RangeEdge::Timestamp(edge) => to_timestamp(value, env)?.compare(edge),
            RangeEdge::Everywhere if is_nan(value) => Ordering::Greater,
            RangeEdge::Everywhere => Ordering::Equal,
        })
    }
}
