//! cube, with the oids from 8800 to 8879: boxes and points in up to 100 dimensions.

mod io;
mod shape;

use std::cmp::Ordering;

use tuplock_base::{Result, bail};
use tuplock_types::{
    BaseType, Builtin, Call, Datum, ExtensionDefinition, IndexMethod, Operator, OperatorClass, Type, functions,
    operators,
};

use crate::members::{Paired, Types};
pub use shape::Cube;
use shape::{MAX_DIMENSIONS, too_many};

pub const CUBE: BaseType = BaseType {
    alignment: b'd',
    storage: b'p',
    sort_key: Some(|it| Cube::read(it).sort_key()),
    ..BaseType::new(Type::CUBE, "cube", io::IO)
};

pub const EXTENSION: ExtensionDefinition = ExtensionDefinition {
    trusted: true,
    types: &[CUBE, CUBE.array("_cube")],
    functions: &[
        comparison_functions!(CUBE, 8802, order, ["cube_eq" "cube_ne" "cube_lt" "cube_le" "cube_gt" "cube_ge" "cube_cmp"]),
        FUNCTIONS,
        PAIRED.functions,
    ],
    operators: &[
        // Cubes of unlike dimensions have no consistent order, so the sort key cannot stand in for `<` and its kin.
        COMPARISONS.split_at(2).0,
        operators! {
            "<"(CUBE, CUBE) -> BOOL .oid(8809) = |a, _| Ok(order(&a[0], &a[1]).is_lt().into());
            "<="(CUBE, CUBE) -> BOOL .oid(8810) = |a, _| Ok(order(&a[0], &a[1]).is_le().into());
            ">"(CUBE, CUBE) -> BOOL .oid(8811) = |a, _| Ok(order(&a[0], &a[1]).is_gt().into());
            ">="(CUBE, CUBE) -> BOOL .oid(8812) = |a, _| Ok(order(&a[0], &a[1]).is_ge().into());
        },
        PAIRED.operators,
    ],
    operator_classes: &[
        OperatorClass::new(8813, IndexMethod::BTREE, "cube_ops", Type::CUBE),
        OperatorClass::new(8815, IndexMethod::GIST, "gist_cube_ops", Type::CUBE),
    ],
    ..ExtensionDefinition::new("cube", "1.5", "data type for multidimensional cubes")
};

const COMPARISONS: &[Operator] = &Operator::comparisons(&[Type::CUBE, Type::CUBE], 8817);

const FUNCTIONS: &[Builtin] = functions! {
    "cube"(FLOAT8) -> CUBE .oid(8823) = |a, _| extend(Cube(Vec::new()), a);
    "cube"(FLOAT8, FLOAT8) -> CUBE .oid(8824) = |a, _| extend(Cube(Vec::new()), a);
    "cube"(CUBE, FLOAT8) -> CUBE .oid(8825) = |a, _| extend(Cube::read(&a[0]), &a[1..]);
    "cube"(CUBE, FLOAT8, FLOAT8) -> CUBE .oid(8826) = |a, _| extend(Cube::read(&a[0]), &a[1..]);
    "cube"(FLOAT8_ARRAY) -> CUBE .oid(8827) = |a, _| from_corners(&a[0], &a[0], "array is too long");
    "cube"(FLOAT8_ARRAY, FLOAT8_ARRAY) -> CUBE .oid(8828) = |a, _| from_corners(&a[0], &a[1], "can't extend cube");
    "cube_dim"(CUBE) -> INT4 .oid(8829) = |a, _| Ok((Cube::read(&a[0]).0.len() as i64).into());
    "cube_is_point"(CUBE) -> BOOL .oid(8830) = |a, _| Ok(Cube::read(&a[0]).is_point().into());
    "cube_ll_coord"(CUBE, INT4) -> FLOAT8 .oid(8831) = |a, _| Ok(Cube::read(&a[0]).span((a[1].as_int() - 1) as usize)[0].into());
    "cube_ur_coord"(CUBE, INT4) -> FLOAT8 .oid(8832) = |a, _| Ok(Cube::read(&a[0]).span((a[1].as_int() - 1) as usize)[1].into());
    "cube_size"(CUBE) -> FLOAT8 .oid(8833) =
        |a, _| Ok(Cube::read(&a[0]).0.iter().map(|[a, b]| (a - b).abs()).reduce(|a, b| a * b).unwrap_or(0.0).into());
    "cube_subset"(CUBE, INT4_ARRAY) -> CUBE .oid(8834) = subset;
    "cube_union"(CUBE, CUBE) -> CUBE .oid(8835) = |a, _| combine(a, |a, b| [a[0].min(b[0]), a[1].max(b[1])]);
    "cube_inter"(CUBE, CUBE) -> CUBE .oid(8836) = |a, _| combine(a, |a, b| [a[0].max(b[0]), a[1].min(b[1])]);
    "cube_enlarge"(CUBE, FLOAT8, INT4) -> CUBE .oid(8837) =
        |a, _| Ok(Cube::read(&a[0]).enlarged(a[1].as_float(), a[2].as_int()).into());
};

const PAIRED: Paired = paired! {
    "&&" "cube_overlap"(CUBE, CUBE) -> BOOL [8838] = |a, _| Ok(gaps(a).all(|it| it == 0.0).into());
    "@>" "cube_contains"(CUBE, CUBE) -> BOOL [8840] = |a, _| Ok(Cube::read(&a[0]).contains(&Cube::read(&a[1])).into());
    "<@" "cube_contained"(CUBE, CUBE) -> BOOL [8842] = |a, _| Ok(Cube::read(&a[1]).contains(&Cube::read(&a[0])).into());
    "<->" "cube_distance"(CUBE, CUBE) -> FLOAT8 [8844] = |a, _| Ok(Cube::read(&a[0]).distance(&Cube::read(&a[1])).into());
    "<#>" "distance_taxicab"(CUBE, CUBE) -> FLOAT8 [8846] = |a, _| Ok(gaps(a).fold(0.0, |sum, it| sum + it).into());
    "<=>" "distance_chebyshev"(CUBE, CUBE) -> FLOAT8 [8848] = |a, _| Ok(gaps(a).fold(0.0, f64::max).into());
    "->" "cube_coord"(CUBE, INT4) -> FLOAT8 [8850] = coordinate;
    "~>" "cube_coord_llur"(CUBE, INT4) -> FLOAT8 [8852] = bound;
};

fn order(a: &Datum, b: &Datum) -> Ordering {
    Cube::read(a).compare(&Cube::read(b))
}

fn gaps(args: &[Datum]) -> impl Iterator<Item = f64> {
    Cube::read(&args[0]).gaps(&Cube::read(&args[1])).into_iter()
}

fn combine(args: &[Datum], spans: fn([f64; 2], [f64; 2]) -> [f64; 2]) -> Result<Datum> {
    Ok(Cube(Cube::read(&args[0]).each_dimension(&Cube::read(&args[1]), spans)).into())
}

/// Adds a dimension, from one coordinate or two.
fn extend(mut cube: Cube, ends: &[Datum]) -> Result<Datum> {
    if cube.0.len() == MAX_DIMENSIONS {
        return Err(too_many("can't extend cube"));
    }
    cube.0.push([ends[0].as_float(), ends[ends.len() - 1].as_float()]);
    Ok(cube.into())
}

fn elements<'a>(array: &'a Datum, too_long: &str) -> Result<&'a [Datum]> {
    match array.as_array().values() {
        values if values.iter().any(Datum::is_null) => {
            bail!(ARRAY_SUBSCRIPT_ERROR, "cannot work with arrays containing NULLs")
        }
        values if values.len() > MAX_DIMENSIONS => Err(too_many(too_long)),
        values => Ok(values),
    }
}

fn from_corners(a: &Datum, b: &Datum, too_long: &str) -> Result<Datum> {
    let (a, b) = (elements(a, too_long)?, elements(b, too_long)?);
    if a.len() != b.len() {
        bail!(ARRAY_SUBSCRIPT_ERROR, "UR and LL arrays must be of same length");
    }
    Ok(Cube(a.iter().zip(b).map(|(a, b)| [a.as_float(), b.as_float()]).collect()).into())
}

fn subset(args: &[Datum], _: &Call) -> Result<Datum> {
    let cube = Cube::read(&args[0]);
    let chosen =
        elements(&args[1], "array is too long")?.iter().map(|it| cube.0.get((it.as_int() - 1) as usize).copied());
    let Some(chosen) = chosen.collect() else { bail!(ARRAY_SUBSCRIPT_ERROR, "Index out of bounds") };
    Ok(Cube(chosen).into())
}

/// Counts through the first corner as it was written, and then through the second.
fn coordinate(args: &[Datum], _: &Call) -> Result<Datum> {
    let (cube, index) = (Cube::read(&args[0]), args[1].as_int());
    match cube.corner(0).chain(cube.corner(1)).nth((index - 1) as usize) {
        Some(coordinate) => Ok(coordinate.into()),
        None => bail!(ARRAY_SUBSCRIPT_ERROR, "cube index {index} is out of bounds"),
    }
}

/// Counts through the lower and the upper bound of each dimension. A negative index negates the result.
fn bound(args: &[Datum], _: &Call) -> Result<Datum> {
    let Some(index) = (args[1].as_int().unsigned_abs() as usize).checked_sub(1) else {
        bail!(ARRAY_SUBSCRIPT_ERROR, "zero cube index is not defined");
    };
    Ok((Cube::read(&args[0]).span(index / 2)[index % 2] * args[1].as_int().signum() as f64).into())
}
