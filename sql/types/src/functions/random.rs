//! Random numbers and UUIDs.

use tuplock_base::{Result, bail};

use crate::{Builtin, Call, Datum, Env, Type};

pub const FUNCTIONS: &[Builtin] = functions! {
    "random"() -> FLOAT8 .volatile() = |_, call| Ok(fraction(call.env).into());
    "random"(INT4, INT4) -> INT4 .volatile().named(&["min", "max"]) = random_between;
    "random"(INT8, INT8) -> INT8 .volatile().named(&["min", "max"]) = random_between;
    "random_normal"(FLOAT8, FLOAT8) -> FLOAT8 .volatile().named(&["mean", "stddev"]).defaults(&["0", "1"]) = normal;
    "gen_random_uuid"() -> UUID .volatile() = |_, call| random_uuid(call.env);
    "uuidv4"() -> UUID .volatile() = |_, call| random_uuid(call.env);
    "uuidv7"() -> UUID .volatile() = |_, call| uuid_v7(call.env.clock_time(), call);
    "uuidv7"(INTERVAL) -> UUID .volatile().named(&["shift"]) = shifted_uuid_v7;
    "uuid_extract_version"(UUID) -> INT2 = |a, _| Ok(version(&a[0]).into());
    "uuid_extract_timestamp"(UUID) -> TIMESTAMPTZ = uuid_timestamp;
};

fn fraction(env: &dyn Env) -> f64 {
    (env.random() >> 12) as f64 / (1u64 << 52) as f64
}

/// Draws from a normal distribution, by the method of Box and Muller.
fn normal(args: &[Datum], call: &Call) -> Result<Datum> {
    let (radius, angle) = ((-2.0 * (1.0 - fraction(call.env)).ln()).sqrt(), std::f64::consts::TAU * fraction(call.env));
    Ok((args[0].as_float() + args[1].as_float() * radius * angle.sin()).into())
}

fn random_between(args: &[Datum], call: &Call) -> Result<Datum> {
    let (low, high) = (args[0].as_int(), args[1].as_int());
    if low > high {
        bail!(INVALID_PARAMETER_VALUE, "lower bound must be less than or equal to upper bound");
    }
    let offset = (u128::from(call.env.random()) * (u128::from(high.abs_diff(low)) + 1)) >> 64;
    Ok(low.wrapping_add(offset as i64).into())
}

/// Builds a UUID from `bits`, with the version and the two bits of the variant set.
pub fn versioned_uuid(version: u128, bits: u128) -> Datum {
    Datum::Uuid((bits & !(0xf << 76 | 0b11 << 62) | version << 76 | 0b10 << 62).to_be_bytes())
}

/// Returns a UUID of version 4.
pub fn random_uuid(env: &dyn Env) -> Result<Datum> {
    Ok(versioned_uuid(4, env.entropy()?))
}

/// The UUID has milliseconds since 1970, then twelve bits of a millisecond's fraction. Its low half is random.
fn uuid_v7(unix_micros: i64, call: &Call) -> Result<Datum> {
    let micros = unix_micros as u64;
    let time = ((micros / 1000) << 16) | (micros % 1000 * 4096 / 1000);
    Ok(versioned_uuid(7, u128::from(time) << 64 | call.env.entropy()? >> 64))
}

fn shifted_uuid_v7(args: &[Datum], call: &Call) -> Result<Datum> {
    let now = Datum::from_unix_micros(call.env.clock_time());
    let adding = Call { args: &[Type::TIMESTAMPTZ, Type::INTERVAL], result: Type::TIMESTAMPTZ, ..*call };
    let shifted = super::datetime::plus(&[now, args[0].clone()], &adding)?;
    uuid_v7(shifted.as_timestamp().wrapping_sub(Datum::from_unix_micros(0).as_timestamp()), call)
}

fn version(uuid: &Datum) -> Option<i16> {
    (uuid.as_uuid()[8] >> 6 == 2).then(|| (uuid.as_uuid()[6] >> 4).into())
}

fn uuid_timestamp(args: &[Datum], _: &Call) -> Result<Datum> {
    /// Version 1 counts tenths of a microsecond from 1582-10-15.
    const GREGORIAN_TO_UNIX: i64 = 12_219_292_800_000_000;
    let high = (u128::from_be_bytes(*args[0].as_uuid()) >> 64) as u64;
    Ok(match version(&args[0]) {
        Some(1) => {
            let ticks = (high & 0xfff) << 48 | (high >> 16 & 0xffff) << 32 | high >> 32;
            Datum::from_unix_micros(ticks as i64 / 10 - GREGORIAN_TO_UNIX)
        }
        Some(7) => Datum::from_unix_micros((high >> 16) as i64 * 1000),
        _ => Datum::Null,
    })
}
