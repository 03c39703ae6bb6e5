//! Arithmetic on integers. It is done in 64 bits, and the result is then fitted to its type.

use tuplock_base::Result;

use crate::scalar::integer::{division_by_zero, fit};
use crate::{Builtin, Call, Datum, Operator, Type};

macro_rules! integer_operators {
    (mixed: $($name:literal $body:ident)*; same: $($same_name:literal $same_body:expr),*;
     shift: $($shift_name:literal $shift_body:ident)*; prefix: $($prefix_name:literal $prefix_body:expr),*;) => {
        operators! {
            $($name(INT4, INT4) -> INT4 = $body; $name(INT8, INT8) -> INT8 = $body; $name(INT2, INT2) -> INT2 = $body;
              $name(INT2, INT4) -> INT4 = $body; $name(INT4, INT2) -> INT4 = $body;
              $name(INT2, INT8) -> INT8 = $body; $name(INT8, INT2) -> INT8 = $body;
              $name(INT4, INT8) -> INT8 = $body; $name(INT8, INT4) -> INT8 = $body;)*
            $($same_name(INT2, INT2) -> INT2 = $same_body; $same_name(INT4, INT4) -> INT4 = $same_body;
              $same_name(INT8, INT8) -> INT8 = $same_body;)*
            $($shift_name(INT2, INT4) -> INT2 = $shift_body; $shift_name(INT4, INT4) -> INT4 = $shift_body;
              $shift_name(INT8, INT4) -> INT8 = $shift_body;)*
            $($prefix_name(INT2) -> INT2 = $prefix_body; $prefix_name(INT4) -> INT4 = $prefix_body;
              $prefix_name(INT8) -> INT8 = $prefix_body;)*
        }
    };
}

pub const OPERATORS: &[Operator] = integer_operators! {
    mixed: "+" add "-" subtract "*" multiply "/" divide;
    same: "%" modulo, "&" and, "|" or, "#" xor;
    shift: "<<" shift_left ">>" shift_right;
    prefix: "+" super::first, "-" negate, "@" abs, "~" |a, _| Ok((!a[0].as_int()).into());
};

pub const FUNCTIONS: &[Builtin] = functions! {
    "abs"(INT2) -> INT2 = abs;
    "abs"(INT4) -> INT4 = abs;
    "abs"(INT8) -> INT8 = abs;
    "mod"(INT2, INT2) -> INT2 = modulo;
    "mod"(INT4, INT4) -> INT4 = modulo;
    "mod"(INT8, INT8) -> INT8 = modulo;
    "gcd"(INT4, INT4) -> INT4 = |a, call| fit(gcd(a).try_into().ok(), call.result);
    "gcd"(INT8, INT8) -> INT8 = |a, call| fit(gcd(a).try_into().ok(), call.result);
    "lcm"(INT4, INT4) -> INT4 = lcm;
    "lcm"(INT8, INT8) -> INT8 = lcm;
    "to_hex"(INT4) -> TEXT = |a, _| Ok(format!("{:x}", a[0].as_int() as u32).into());
    "to_hex"(INT8) -> TEXT = |a, _| Ok(format!("{:x}", a[0].as_int()).into());
    "to_oct"(INT4) -> TEXT = |a, _| Ok(format!("{:o}", a[0].as_int() as u32).into());
    "to_oct"(INT8) -> TEXT = |a, _| Ok(format!("{:o}", a[0].as_int()).into());
    "to_bin"(INT4) -> TEXT = |a, _| Ok(format!("{:b}", a[0].as_int() as u32).into());
    "to_bin"(INT8) -> TEXT = |a, _| Ok(format!("{:b}", a[0].as_int()).into());
};

fn add(args: &[Datum], call: &Call) -> Result<Datum> {
    fit(args[0].as_int().checked_add(args[1].as_int()), call.result)
}

fn subtract(args: &[Datum], call: &Call) -> Result<Datum> {
    fit(args[0].as_int().checked_sub(args[1].as_int()), call.result)
}

fn multiply(args: &[Datum], call: &Call) -> Result<Datum> {
    fit(args[0].as_int().checked_mul(args[1].as_int()), call.result)
}

fn divide(args: &[Datum], call: &Call) -> Result<Datum> {
    match args[1].as_int() {
        0 => Err(division_by_zero()),
        divisor => fit(args[0].as_int().checked_div(divisor), call.result),
    }
}

fn modulo(args: &[Datum], _: &Call) -> Result<Datum> {
    match args[1].as_int() {
        0 => Err(division_by_zero()),
        divisor => Ok(args[0].as_int().wrapping_rem(divisor).into()),
    }
}

fn negate(args: &[Datum], call: &Call) -> Result<Datum> {
    fit(args[0].as_int().checked_neg(), call.result)
}

fn abs(args: &[Datum], call: &Call) -> Result<Datum> {
    fit(args[0].as_int().checked_abs(), call.result)
}

pub fn and(args: &[Datum], _: &Call) -> Result<Datum> {
    Ok((args[0].as_int() & args[1].as_int()).into())
}

pub fn or(args: &[Datum], _: &Call) -> Result<Datum> {
    Ok((args[0].as_int() | args[1].as_int()).into())
}

pub fn xor(args: &[Datum], _: &Call) -> Result<Datum> {
    Ok((args[0].as_int() ^ args[1].as_int()).into())
}

fn shift_left(args: &[Datum], call: &Call) -> Result<Datum> {
    let (value, by) = (args[0].as_int(), args[1].as_int() as u32);
    Ok(match call.result {
        Type::INT2 => ((value as i32).wrapping_shl(by) as i16).into(),
        Type::INT4 => (value as i32).wrapping_shl(by).into(),
        _ => value.wrapping_shl(by).into(),
    })
}

fn shift_right(args: &[Datum], call: &Call) -> Result<Datum> {
    let width = if call.result == Type::INT8 { 64 } else { 32 };
    Ok((args[0].as_int() >> args[1].as_int().rem_euclid(width)).into())
}

fn gcd(args: &[Datum]) -> u64 {
    num_integer::gcd(args[0].as_int().unsigned_abs(), args[1].as_int().unsigned_abs())
}

fn lcm(args: &[Datum], call: &Call) -> Result<Datum> {
    let multiple = (args[0].as_int().unsigned_abs() / gcd(args).max(1)).checked_mul(args[1].as_int().unsigned_abs());
    fit(multiple.and_then(|multiple| multiple.try_into().ok()), call.result)
}
