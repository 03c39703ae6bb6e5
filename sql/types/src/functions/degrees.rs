//! Trigonometry in degrees. It is scaled so that the angles of 30, 45, 60 and 90 degrees give exact results.

use super::float::{FINITE, within};
use crate::Builtin;

pub const FUNCTIONS: &[Builtin] = functions! {
    "sind"(FLOAT8) -> FLOAT8 = |a, _| within(FINITE, a, |x| sine_and_cosine(x).0);
    "cosd"(FLOAT8) -> FLOAT8 = |a, _| within(FINITE, a, |x| sine_and_cosine(x).1);
    "tand"(FLOAT8) -> FLOAT8 = |a, _| within(FINITE, a, |x| ratio(x, |(sine, cosine)| sine / cosine));
    "cotd"(FLOAT8) -> FLOAT8 = |a, _| within(FINITE, a, |x| ratio(x, |(sine, cosine)| cosine / sine));
    "asind"(FLOAT8) -> FLOAT8 = |a, _| within(-1.0..=1.0, a, |x| arcsine(x.abs()).copysign(x));
    "acosd"(FLOAT8) -> FLOAT8 = |a, _| within(-1.0..=1.0, a, |x| match x {
        ..0.0 => 90.0 + arcsine(-x),
        ..=0.5 => 90.0 - arcsine(x),
        _ => x.acos() / 0.5f64.acos() * 60.0,
    });
    "atand"(FLOAT8) -> FLOAT8 = |a, _| Ok((a[0].as_float().atan() / 1f64.atan() * 45.0).into());
    "atan2d"(FLOAT8, FLOAT8) -> FLOAT8 = |a, _| Ok((a[0].as_float().atan2(a[1].as_float()) / 1f64.atan() * 45.0).into());
};

/// The angle is from 0 to 90 degrees.
fn sine(angle: f64) -> f64 {
    let versine = |angle: f64| 1.0 - angle.to_radians().cos();
    if angle <= 30.0 {
        angle.to_radians().sin() / 30f64.to_radians().sin() / 2.0
    } else {
        1.0 - versine(90.0 - angle) / versine(60.0) / 2.0
    }
}

fn sine_and_cosine(angle: f64) -> (f64, f64) {
    let turn = (angle % 360.0).abs();
    let half = if turn > 180.0 { 360.0 - turn } else { turn };
    let quarter = if half > 90.0 { 180.0 - half } else { half };
    let signed = |value: f64, is_negative: bool| if is_negative { -value } else { value };
    let versine = |angle: f64| 1.0 - angle.to_radians().cos();
    let cosine = if quarter <= 60.0 { 1.0 - versine(quarter) / versine(60.0) / 2.0 } else { sine(90.0 - quarter) };
    (signed(sine(quarter), (angle % 360.0).is_sign_negative() != (turn > 180.0)), signed(cosine, half > 90.0))
}

/// Adding zero turns -0 into 0.
fn ratio(angle: f64, divide: fn((f64, f64)) -> f64) -> f64 {
    divide(sine_and_cosine(angle)) / divide(sine_and_cosine(45.0)) + 0.0
}

/// The argument is from 0 to 1.
fn arcsine(x: f64) -> f64 {
    if x <= 0.5 { x.asin() / 0.5f64.asin() * 30.0 } else { 90.0 - x.acos() / 0.5f64.acos() * 60.0 }
}
