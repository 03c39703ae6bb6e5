//! Functions and operators on ranges.

use tuplock_base::{Result, bail, error};

use crate::range::Bound;
use crate::{Builtin, Call, Datum, Operator, Range};

type Bounds = [Bound; 2];

pub const OPERATORS: &[Operator] = operators! {
    "@>"(ANYRANGE, ANYRANGE) -> BOOL = |a, _| Ok(contains(&a[0], &a[1]).into());
    "<@"(ANYRANGE, ANYRANGE) -> BOOL = |a, _| Ok(contains(&a[1], &a[0]).into());
    "@>"(ANYRANGE, ANYELEMENT) -> BOOL = |a, _| Ok(holds(&a[0], &a[1]).into());
    "<@"(ANYELEMENT, ANYRANGE) -> BOOL = |a, _| Ok(holds(&a[1], &a[0]).into());
    "&&"(ANYRANGE, ANYRANGE) -> BOOL = |a, _| test(a, overlap);
    "<<"(ANYRANGE, ANYRANGE) -> BOOL = |a, _| test(a, |a, b| a[1] < b[0]);
    ">>"(ANYRANGE, ANYRANGE) -> BOOL = |a, _| test(a, |a, b| a[0] > b[1]);
    "&<"(ANYRANGE, ANYRANGE) -> BOOL = |a, _| test(a, |a, b| a[1] <= b[1]);
    "&>"(ANYRANGE, ANYRANGE) -> BOOL = |a, _| test(a, |a, b| a[0] >= b[0]);
    "-|-"(ANYRANGE, ANYRANGE) -> BOOL = |a, _| test(a, touch);
    "+"(ANYRANGE, ANYRANGE) -> ANYRANGE = union;
    "*"(ANYRANGE, ANYRANGE) -> ANYRANGE = intersection;
    "-"(ANYRANGE, ANYRANGE) -> ANYRANGE = difference;
};

macro_rules! range_functions {
    ($($name:literal $subtype:ident $range:ident)*; $($others:tt)*) => {
        functions! {
            $($name($subtype, $subtype) -> $range .called_on_null() = construct;
              $name($subtype, $subtype, TEXT) -> $range .called_on_null() = construct;)*
            $($others)*
        }
    };
}

pub const FUNCTIONS: &[Builtin] = range_functions! {
    "int4range" INT4 INT4RANGE "int8range" INT8 INT8RANGE "numrange" NUMERIC NUMRANGE "daterange" DATE DATERANGE
    "tsrange" TIMESTAMP TSRANGE "tstzrange" TIMESTAMPTZ TSTZRANGE;
    "lower"(ANYRANGE) -> ANYELEMENT = |a, _| Ok(bounds(&a[0]).map(|it| it[0].value.clone()).into());
    "upper"(ANYRANGE) -> ANYELEMENT = |a, _| Ok(bounds(&a[0]).map(|it| it[1].value.clone()).into());
    "isempty"(ANYRANGE) -> BOOL = |a, _| Ok(bounds(&a[0]).is_none().into());
    "lower_inc"(ANYRANGE) -> BOOL = |a, _| Ok(bounds(&a[0]).is_some_and(|it| it[0].is_inclusive()).into());
    "upper_inc"(ANYRANGE) -> BOOL = |a, _| Ok(bounds(&a[0]).is_some_and(|it| it[1].is_inclusive()).into());
    "lower_inf"(ANYRANGE) -> BOOL = |a, _| Ok(bounds(&a[0]).is_some_and(|it| it[0].infinity != 0).into());
    "upper_inf"(ANYRANGE) -> BOOL = |a, _| Ok(bounds(&a[0]).is_some_and(|it| it[1].infinity != 0).into());
    "range_merge"(ANYRANGE, ANYRANGE) -> ANYRANGE = merge;
};

fn construct(args: &[Datum], call: &Call) -> Result<Datum> {
    let flags = match args.get(2) {
        Some(Datum::Null) => bail!(DATA_EXCEPTION, "range constructor flags argument must not be null"),
        flags => flags.map_or("[)", Datum::as_str),
    };
    let [lower @ (b'[' | b'('), upper @ (b']' | b')')] = *flags.as_bytes() else {
        let hint = "Valid values are \"[]\", \"[)\", \"(]\", and \"()\".";
        return Err(error!(SYNTAX_ERROR, "invalid range bound flags").hint(hint));
    };
    Ok(Range::new(call.result, [(args[0].clone(), lower == b'['), (args[1].clone(), upper == b']')])?.into())
}

fn bounds(range: &Datum) -> Option<&Bounds> {
    range.as_range().0.as_ref()
}

fn both(args: &[Datum]) -> Option<(&Bounds, &Bounds)> {
    bounds(&args[0]).zip(bounds(&args[1]))
}

/// Applies a test to the bounds of two ranges. The result is false if either range is empty.
fn test(args: &[Datum], test: fn(&Bounds, &Bounds) -> bool) -> Result<Datum> {
    Ok(both(args).is_some_and(|(a, b)| test(a, b)).into())
}

fn overlap(a: &Bounds, b: &Bounds) -> bool {
    a[0] <= b[1] && b[0] <= a[1]
}

fn touch(a: &Bounds, b: &Bounds) -> bool {
    a[1].next(1) == b[0] || b[1].next(1) == a[0]
}

fn contains(whole: &Datum, part: &Datum) -> bool {
    bounds(part).is_none_or(|part| bounds(whole).is_some_and(|whole| whole[0] <= part[0] && part[1] <= whole[1]))
}

fn holds(range: &Datum, value: &Datum) -> bool {
    bounds(range).is_some_and(|[lower, upper]| (lower..=upper).contains(&&Bound::at(value)))
}

fn merge(args: &[Datum], _: &Call) -> Result<Datum> {
    Ok(match both(args) {
        Some(([a, b], [c, d])) => Range::between(c.min(a).clone(), b.max(d).clone()).into(),
        None => args[usize::from(bounds(&args[0]).is_none())].clone(),
    })
}

fn union(args: &[Datum], call: &Call) -> Result<Datum> {
    if both(args).is_some_and(|(a, b)| !overlap(a, b) && !touch(a, b)) {
        bail!(DATA_EXCEPTION, "result of range union would not be contiguous");
    }
    merge(args, call)
}

pub fn intersection(args: &[Datum], _: &Call) -> Result<Datum> {
    Ok(both(args).map_or(Range(None), |([a, b], [c, d])| Range::between(c.max(a).clone(), b.min(d).clone())).into())
}

fn difference(args: &[Datum], _: &Call) -> Result<Datum> {
    let Some((a, b)) = both(args).filter(|(a, b)| overlap(a, b)) else { return Ok(args[0].clone()) };
    let rest = match (a[0] < b[0], b[1] < a[1]) {
        (true, true) => bail!(DATA_EXCEPTION, "result of range difference would not be contiguous"),
        (true, false) => Range::between(a[0].clone(), b[0].next(-1)),
        (false, true) => Range::between(b[1].next(1), a[1].clone()),
        (false, false) => Range(None),
    };
    Ok(rest.into())
}
