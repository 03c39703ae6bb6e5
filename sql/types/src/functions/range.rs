//! Functions and operators on ranges and multiranges. Most take either as a list of ranges in order.

use tuplock_base::{Result, bail, error};

use super::hash::hash;
use super::rows;
use crate::range::Bound;
use crate::routine::Paired;
use crate::{Accumulator, Builtin, Call, Datum, Multirange, Range, Type, check_size};

type Bounds<'a> = [&'a Bound; 2];

/// Each symmetric line names the functions for two ranges, a range and a multirange, the reverse, and two multiranges.
macro_rules! range_operators {
    ($($symbol:literal [$rr:literal $rm:literal $mr:literal $mm:literal] = $body:expr;)* @ $($others:tt)*) => {
        named_operators! {
            $($symbol $rr(ANYRANGE, ANYRANGE) -> BOOL = $body;
              $symbol $rm(ANYRANGE, ANYMULTIRANGE) -> BOOL = $body;
              $symbol $mr(ANYMULTIRANGE, ANYRANGE) -> BOOL = $body;
              $symbol $mm(ANYMULTIRANGE, ANYMULTIRANGE) -> BOOL = $body;)*
            $($others)*
        }
    };
}

pub const OPERATORS: Paired = range_operators! {
    "@>" ["range_contains" "range_contains_multirange" "multirange_contains_range" "multirange_contains_multirange"] =
        |a, _| Ok(contains(&a[0], &a[1]).into());
    "<@" ["range_contained_by" "range_contained_by_multirange" "multirange_contained_by_range"
        "multirange_contained_by_multirange"] = |a, _| Ok(contains(&a[1], &a[0]).into());
    "&&" ["range_overlaps" "range_overlaps_multirange" "multirange_overlaps_range" "multirange_overlaps_multirange"] =
        |a, _| Ok(members(&a[0]).any(|it| overlapping(&a[1], it).next().is_some()).into());
    "<<" ["range_before" "range_before_multirange" "multirange_before_range" "multirange_before_multirange"] =
        |a, _| test(a, |a, b| a[1] < b[0]);
    ">>" ["range_after" "range_after_multirange" "multirange_after_range" "multirange_after_multirange"] =
        |a, _| test(a, |a, b| a[0] > b[1]);
    "&<" ["range_overleft" "range_overleft_multirange" "multirange_overleft_range" "multirange_overleft_multirange"] =
        |a, _| test(a, |a, b| a[1] <= b[1]);
    "&>" ["range_overright" "range_overright_multirange" "multirange_overright_range" "multirange_overright_multirange"] =
        |a, _| test(a, |a, b| a[0] >= b[0]);
    "-|-" ["range_adjacent" "range_adjacent_multirange" "multirange_adjacent_range" "multirange_adjacent_multirange"] =
        |a, _| test(a, |a, b| a[1].next(1) == *b[0] || b[1].next(1) == *a[0]);
    @
    "@>" "range_contains_elem"(ANYRANGE, ANYELEMENT) -> BOOL = |a, _| Ok(holds(&a[0], &a[1]).into());
    "@>" "multirange_contains_elem"(ANYMULTIRANGE, ANYELEMENT) -> BOOL = |a, _| Ok(holds(&a[0], &a[1]).into());
    "<@" "elem_contained_by_range"(ANYELEMENT, ANYRANGE) -> BOOL = |a, _| Ok(holds(&a[1], &a[0]).into());
    "<@" "elem_contained_by_multirange"(ANYELEMENT, ANYMULTIRANGE) -> BOOL = |a, _| Ok(holds(&a[1], &a[0]).into());
    "+" "range_union"(ANYRANGE, ANYRANGE) -> ANYRANGE = |a, _| contiguous(union(a), "union").map(|_| merge(a));
    "+" "multirange_union"(ANYMULTIRANGE, ANYMULTIRANGE) -> ANYMULTIRANGE = |a, _| Ok(union(a).into());
    "*" "range_intersect"(ANYRANGE, ANYRANGE) -> ANYRANGE = intersection;
    "*" "multirange_intersect"(ANYMULTIRANGE, ANYMULTIRANGE) -> ANYMULTIRANGE = intersection;
    "-" "range_minus"(ANYRANGE, ANYRANGE) -> ANYRANGE = |a, _| contiguous(difference(a), "difference");
    "-" "multirange_minus"(ANYMULTIRANGE, ANYMULTIRANGE) -> ANYMULTIRANGE = |a, _| Ok(difference(a).into());
};

macro_rules! range_functions {
    ($($name:literal $multiname:literal $difference:literal $subtype:ident $range:ident $multirange:ident)*;
     $($either:ident)*; $($others:tt)*) => {
        functions! {
            $($name($subtype, $subtype) -> $range .called_on_null() = |a, call| construct_range(call.result, a);
              $name($subtype, $subtype, TEXT) -> $range .called_on_null() = |a, call| construct_range(call.result, a);
              $multiname() -> $multirange = |a, _| construct_multirange(a);
              $multiname($range) -> $multirange .variadic().called_on_null() = |a, _| match a {
                  [Datum::Null] => Ok(Datum::Null),
                  _ => construct_multirange(a),
              };
              $difference($subtype, $subtype) -> FLOAT8 = |a, _| Ok(Bound::at(&a[1]).distance_to(&Bound::at(&a[0])).into());)*
            $("lower"($either) -> ANYELEMENT = |a, _| Ok(ends(&a[0]).map(|it| it[0].value.clone()).into());
              "upper"($either) -> ANYELEMENT = |a, _| Ok(ends(&a[0]).map(|it| it[1].value.clone()).into());
              "isempty"($either) -> BOOL = |a, _| Ok(ends(&a[0]).is_none().into());
              "lower_inc"($either) -> BOOL = |a, _| Ok(ends(&a[0]).is_some_and(|it| it[0].is_inclusive()).into());
              "upper_inc"($either) -> BOOL = |a, _| Ok(ends(&a[0]).is_some_and(|it| it[1].is_inclusive()).into());
              "lower_inf"($either) -> BOOL = |a, _| Ok(ends(&a[0]).is_some_and(|it| it[0].infinity != 0).into());
              "upper_inf"($either) -> BOOL = |a, _| Ok(ends(&a[0]).is_some_and(|it| it[1].infinity != 0).into());)*
            $($others)*
        }
    };
}

pub const FUNCTIONS: &[Builtin] = range_functions! {
    "int4range" "int4multirange" "int4range_subdiff" INT4 INT4RANGE INT4MULTIRANGE
    "int8range" "int8multirange" "int8range_subdiff" INT8 INT8RANGE INT8MULTIRANGE
    "numrange" "nummultirange" "numrange_subdiff" NUMERIC NUMRANGE NUMMULTIRANGE
    "daterange" "datemultirange" "daterange_subdiff" DATE DATERANGE DATEMULTIRANGE
    "tsrange" "tsmultirange" "tsrange_subdiff" TIMESTAMP TSRANGE TSMULTIRANGE
    "tstzrange" "tstzmultirange" "tstzrange_subdiff" TIMESTAMPTZ TSTZRANGE TSTZMULTIRANGE;
    ANYRANGE ANYMULTIRANGE;
    "multirange"(ANYRANGE) -> ANYMULTIRANGE = |a, _| construct_multirange(a);
    "range_merge"(ANYRANGE, ANYRANGE) -> ANYRANGE = |a, _| Ok(merge(a));
    "range_merge"(ANYMULTIRANGE) -> ANYRANGE = |a, _| Ok(a[0].extent().into());
    "range_cmp"(ANYRANGE, ANYRANGE) -> INT4 = |a, _| Ok((a[0].compare(&a[1]) as i32).into());
    "multirange_cmp"(ANYMULTIRANGE, ANYMULTIRANGE) -> INT4 = |a, _| Ok((a[0].compare(&a[1]) as i32).into());
    "hash_range"(ANYRANGE) -> INT4 = hash;
    "hash_multirange"(ANYMULTIRANGE) -> INT4 = hash;
    "hash_range_extended"(ANYRANGE, INT8) -> INT8 = hash;
    "hash_multirange_extended"(ANYMULTIRANGE, INT8) -> INT8 = hash;
    // A value is canonical as soon as it is made.
    "int4range_canonical"(INT4RANGE) -> INT4RANGE = super::first;
    "int8range_canonical"(INT8RANGE) -> INT8RANGE = super::first;
    "daterange_canonical"(DATERANGE) -> DATERANGE = super::first;
};

pub const SET_FUNCTIONS: &[Builtin] = set_functions! {
    "unnest"(ANYMULTIRANGE) -> ANYRANGE = |a, _| rows(a[0].as_ranges().iter().cloned().map(Datum::from).collect::<Vec<_>>());
};

pub const AGGREGATES: &[Builtin] = aggregates! {
    "range_agg"(ANYRANGE) -> ANYMULTIRANGE = Union(None);
    "range_agg"(ANYMULTIRANGE) -> ANYMULTIRANGE = Union(None);
};

/// The state of `range_agg`.
struct Union(Option<Vec<Range>>);

impl Accumulator for Union {
    fn add(&mut self, args: &[Datum], _: &Call) -> Result<()> {
        let ranges = self.0.get_or_insert_default();
        ranges.extend_from_slice(args[0].as_ranges());
        check_size(size_of_val(&ranges[..]))
    }

    fn finish(&self, _: &Call) -> Result<Datum> {
        Ok(self.0.clone().map(Multirange::new).into())
    }
}

impl Type {
    /// Calls a constructor of this range or multirange type.
    pub fn construct(self, args: &[Datum]) -> Result<Datum> {
        match args {
            _ if !self.is_multirange() => construct_range(self, args),
            [Datum::Array(ranges)] if ranges.dimensions().len() > 1 => {
                bail!(CARDINALITY_VIOLATION, "multiranges cannot be constructed from multidimensional arrays")
            }
            [Datum::Array(ranges)] => construct_multirange(ranges.values()),
            _ => construct_multirange(args),
        }
    }
}

/// Builds a range from two bounds, and optionally the brackets that say which of them it includes.
fn construct_range(ty: Type, args: &[Datum]) -> Result<Datum> {
    let flags = match args.get(2) {
        Some(Datum::Null) => bail!(DATA_EXCEPTION, "range constructor flags argument must not be null"),
        flags => flags.map_or("[)", Datum::as_str),
    };
    let [lower @ (b'[' | b'('), upper @ (b']' | b')')] = *flags.as_bytes() else {
        let hint = "Valid values are \"[]\", \"[)\", \"(]\", and \"()\".";
        return Err(error!(SYNTAX_ERROR, "invalid range bound flags").hint(hint));
    };
    Ok(Range::new(ty, [(args[0].clone(), lower == b'['), (args[1].clone(), upper == b']')])?.into())
}

fn construct_multirange(ranges: &[Datum]) -> Result<Datum> {
    if ranges.iter().any(Datum::is_null) {
        bail!(NULL_VALUE_NOT_ALLOWED, "multirange values cannot contain null members");
    }
    Ok(union(ranges).into())
}

fn members(value: &Datum) -> impl Iterator<Item = Bounds<'_>> {
    value.as_ranges().iter().filter_map(|it| Some(it.ends()?.each_ref()))
}

/// Yields the members that have a value in common with some bounds.
fn overlapping<'a>(value: &'a Datum, [lower, upper]: Bounds<'a>) -> impl Iterator<Item = Bounds<'a>> {
    let ranges = value.as_ranges();
    let first = ranges.partition_point(|it| it.ends().is_some_and(|it| it[1] < *lower));
    ranges[first..].iter().filter_map(|it| Some(it.ends()?.each_ref())).take_while(move |it| it[0] <= upper)
}

fn ends(value: &Datum) -> Option<Bounds<'_>> {
    let ranges = value.as_ranges();
    Some([&ranges.first()?.ends()?[0], &ranges.last()?.ends()?[1]])
}

/// Applies a test to the outermost bounds of two values. The result is false if either is empty.
fn test(args: &[Datum], test: fn(Bounds, Bounds) -> bool) -> Result<Datum> {
    Ok(ends(&args[0]).zip(ends(&args[1])).is_some_and(|(a, b)| test(a, b)).into())
}

fn contains(whole: &Datum, part: &Datum) -> bool {
    members(part).all(|part| overlapping(whole, part).next().is_some_and(|it| it[0] <= part[0] && part[1] <= it[1]))
}

fn holds(ranges: &Datum, value: &Datum) -> bool {
    overlapping(ranges, [&Bound::at(value); 2]).next().is_some()
}

fn contiguous(result: Multirange, operation: &str) -> Result<Datum> {
    match result.ranges() {
        [] => Ok(Range(None).into()),
        [only] => Ok(only.clone().into()),
        _ => bail!(DATA_EXCEPTION, "result of range {operation} would not be contiguous"),
    }
}

/// Returns the least range that holds both. Of two equal bounds, such as 1 and 1.0, it takes the second.
fn merge(args: &[Datum]) -> Datum {
    match (ends(&args[0]), ends(&args[1])) {
        (Some([a, b]), Some([c, d])) => Range::between(c.min(a).clone(), b.max(d).clone()).into(),
        (Some(_), None) => args[0].clone(),
        (None, _) => args[1].clone(),
    }
}

fn union(args: &[Datum]) -> Multirange {
    Multirange::new(args.iter().flat_map(Datum::as_ranges).cloned())
}

pub fn intersection(args: &[Datum], _: &Call) -> Result<Datum> {
    let common = Multirange::new(members(&args[0]).flat_map(|[a, b]| {
        overlapping(&args[1], [a, b]).map(move |[c, d]| Range::between(c.max(a).clone(), b.min(d).clone()))
    }));
    if matches!(args[0], Datum::Range(_)) { contiguous(common, "intersection") } else { Ok(common.into()) }
}

fn difference(args: &[Datum]) -> Multirange {
    let mut rest = Vec::new();
    for [lower, upper] in members(&args[0]) {
        let mut start = Some(lower.clone());
        for [from, to] in overlapping(&args[1], [lower, upper]) {
            rest.extend(start.filter(|it| it < from).map(|it| Range::between(it, from.next(-1))));
            start = (to < upper).then(|| to.next(1));
        }
        rest.extend(start.map(|it| Range::between(it, upper.clone())));
    }
    Multirange::new(rest)
}
