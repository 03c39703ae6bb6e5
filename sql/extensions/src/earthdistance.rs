//! earthdistance, with the oids from 8880 to 8899: distances on a spherical Earth, whose places are cubes.
//!
//! On PostgreSQL `earth` is a domain over `cube`. The registry has no domains, so here it is a type that checks its
//! values and casts to and from `cube` by itself.

use std::f64::consts::PI;

use tuplock_base::{Result, error};
use tuplock_types::CastMethod::{Function, Relabel};
use tuplock_types::Coercion::Implicit;
use tuplock_types::{BaseType, Datum, ExtensionDefinition, Io, Type, functions};

use crate::cube::{CUBE, Cube};
use crate::members::{Paired, Types, cast};

/// The radius in metres.
const RADIUS: f64 = 6_378_168.0;
const RADIUS_IN_MILES: f64 = 3_958.747_716;
const DEGREE: f64 = PI / 180.0;

const IO: Io = Io {
    input: |text, cx| on_surface((CUBE.io.input)(text, cx)?),
    receive: |bytes, cx| on_surface((CUBE.io.receive)(bytes, cx)?),
    ..CUBE.io
};

const EARTH: BaseType = BaseType { ty: Type::EARTH, name: "earth", sql_name: "earth", io: IO, ..CUBE };

const ON_POINTS: Paired = paired! {
    "<@>" "geo_distance"(POINT, POINT) -> FLOAT8 [8892] = |a, _| Ok(miles_between(&a[0], &a[1]).into());
};

pub const EXTENSION: ExtensionDefinition = ExtensionDefinition {
    requires: &["cube"],
    operators: &[ON_POINTS.operators],
    types: &[EARTH, EARTH.array("_earth")],
    casts: &[
        cast(8882, Type::EARTH, Type::CUBE, Implicit, Relabel),
        cast(8883, Type::CUBE, Type::EARTH, Implicit, Function(|it, _, _| on_surface(it.clone()))),
    ],
    functions: &[
        ON_POINTS.functions,
        functions! {
            "earth"() -> FLOAT8 .oid(8884) = |_, _| Ok(RADIUS.into());
            "sec_to_gc"(FLOAT8) -> FLOAT8 .oid(8885) = |a, _| Ok(arc(a[0].as_float()).into());
            "gc_to_sec"(FLOAT8) -> FLOAT8 .oid(8886) = |a, _| Ok(chord(a[0].as_float()).into());
            "ll_to_earth"(FLOAT8, FLOAT8) -> EARTH .oid(8887) = |a, _| {
                let (latitude, longitude) = (a[0].as_float() * DEGREE, a[1].as_float() * DEGREE);
                let from_axis = RADIUS * latitude.cos();
                on_surface(Cube::point(&[from_axis * longitude.cos(), from_axis * longitude.sin(), RADIUS * latitude.sin()]).into())
            };
            "latitude"(EARTH) -> FLOAT8 .oid(8888) = |a, _| Ok(((axis(&a[0], 2) / RADIUS).clamp(-1.0, 1.0).asin() / DEGREE).into());
            "longitude"(EARTH) -> FLOAT8 .oid(8889) = |a, _| Ok((axis(&a[0], 1).atan2(axis(&a[0], 0)) / DEGREE).into());
            "earth_distance"(EARTH, EARTH) -> FLOAT8 .oid(8890) = |a, _| Ok(arc(Cube::read(&a[0]).distance(&Cube::read(&a[1]))).into());
            "earth_box"(EARTH, FLOAT8) -> CUBE .oid(8891) = |a, _| Ok(Cube::read(&a[0]).enlarged(chord(a[1].as_float()), 3).into());
        },
    ],
    ..ExtensionDefinition::new("earthdistance", "1.2", "calculate great-circle distances on the surface of the Earth")
};

fn on_surface(value: Datum) -> Result<Datum> {
    let cube = Cube::read(&value);
    let broken = match (cube.distance(&Cube(Vec::new())) / RADIUS - 1.0).abs() {
        _ if cube.0.len() > 3 => "not_3d",
        _ if !cube.is_point() => "not_point",
        ..1e-6 => return Ok(value),
        _ => "on_surface",
    };
    Err(error!(CHECK_VIOLATION, "value for domain earth violates check constraint \"{broken}\"").constraint(broken))
}

fn axis(place: &Datum, dimension: usize) -> f64 {
    Cube::read(place).span(dimension)[0]
}

/// Turns a distance through the Earth into one along its surface.
fn arc(chord: f64) -> f64 {
    2.0 * RADIUS * (chord / (2.0 * RADIUS)).clamp(0.0, 1.0).asin()
}

fn chord(arc: f64) -> f64 {
    2.0 * RADIUS * (arc / (2.0 * RADIUS)).clamp(0.0, PI / 2.0).sin()
}

/// Each point is a longitude and a latitude, in degrees.
fn miles_between(from: &Datum, to: &Datum) -> f64 {
    let radians =
        |point: &Datum| [0, 1].map(|axis| point.part(axis).map_or(0.0, |it| it.as_float()) / 360.0 * (2.0 * PI));
    let ([from_x, from_y], [to_x, to_y]) = (radians(from), radians(to));
    let across = (from_x - to_x).abs();
    let (along, across) = (((from_y - to_y).abs() / 2.0).sin(), (across.min(2.0 * PI - across) / 2.0).sin());
    2.0 * RADIUS_IN_MILES * (along * along + from_y.cos() * to_y.cos() * across * across).sqrt().clamp(0.0, 1.0).asin()
}
